"""The stages of learning from text, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isfinite
from numbers import Real
from typing import Any, Protocol

import numpy as np
from threadpoolctl import threadpool_limits

from tprog.data.dataset import Problem
from tprog.errors import TprogError, did_you_mean
from tprog.monitor import Monitor
from tprog.search.found import Found, build_front
from tprog.search.text.context import fit_context
from tprog.search.text.corpus import Corpus
from tprog.search.text.embedding import Embedding
from tprog.search.text.judge import Judge
from tprog.search.text.linear import Fitter
from tprog.search.text.shrinking import choose, remake, shrink, validate
from tprog.search.text.tuning import tune
from tprog.search.text.writer import write_constant

ClassWeight = str | Mapping[Any, float] | None


class WordVectors(Protocol):
    @property
    def words(self) -> Sequence[str]: ...
    @property
    def matrix(self) -> np.ndarray: ...


def learn_text(
    problem: Problem,
    *,
    seed: int,
    vectors: WordVectors | None = None,
    max_entries: int | None = None,
    class_weight: ClassWeight = None,
    jobs: int = 1,
    monitor: Monitor,
) -> Found:
    """A classifier or tagger that adds up the votes of words, their forms and their neighbours.

    `class_weight` is "balanced", or what an error on each label costs; unlisted labels cost 1.
    """
    # Loaded first so that the limit covers it: sums must not depend on the number of threads.
    import sklearn.cluster  # noqa: F401

    corpus = Corpus.of(problem, vectors.words if vectors else ())
    with threadpool_limits(1):
        costs = _costs(corpus, class_weight)
        embedding = Embedding.none(corpus)
        if vectors:
            embedding = Embedding.of(corpus, vectors.words, vectors.matrix)
        return _learn(Judge.of(corpus, costs), Fitter(costs, embedding, seed, jobs, monitor), max_entries)


def _learn(judge: Judge, fitter: Fitter, max_entries: int | None) -> Found:
    corpus, monitor = judge.corpus, fitter.monitor
    constant = write_constant(corpus, fitter.costs, corpus.train)
    setting = tune(judge, fitter)
    contexts = fit_context(setting, judge, fitter)
    candidates = list(shrink(setting.models, contexts, judge, fitter, max_entries))
    if not candidates:
        return Found(constant, (constant,))
    best = choose(candidates)
    scored = [(constant, validate(constant, judge))]
    # A smaller program that validates as well as the chosen one lost to it on all held-out data.
    scored += [
        (other.program, other.score)
        for other in candidates
        if other is best or other.entries > best.entries or other.score < best.score
    ]
    refitted = None
    if len(corpus.scored) > len(corpus.train) and not monitor.should_stop():
        monitor.stage("Refitting on training and validation data", len(best.path))
        model = fitter.fit(setting.design, corpus.scored, setting.strength)
        refitted = remake(best, model, fitter, max_entries)
    return Found(best.program, build_front(scored, max_entries), refitted)


def _costs(corpus: Corpus, class_weight: ClassWeight) -> np.ndarray:
    """What an error on each example costs; 1 on average."""
    labels = corpus.problem.labels
    counts = np.bincount(corpus.targets[corpus.train], minlength=len(labels))
    weights = np.ones(len(labels))
    if class_weight == "balanced":
        weights /= counts.clip(1)
    elif isinstance(class_weight, Mapping):
        spelt = [str(label) for label in labels]
        for label, weight in class_weight.items():
            if label not in labels and str(label) not in spelt:
                raise TprogError(
                    f"The class weights name {label!r}, which is not a label. "
                    + did_you_mean(str(label), spelt)
                )
            if not isinstance(weight, Real) or not isfinite(weight) or weight < 0:
                raise TprogError(f"The class weight of {label!r} must be 0 or more, not {weight!r}.")
            weights[labels.index(label) if label in labels else spelt.index(str(label))] = weight
    elif class_weight is not None:
        raise TprogError(
            f'Class weights are "balanced" or a weight for each label, not {class_weight!r}.'
        )
    if not weights @ counts:
        raise TprogError("No training example has a label with a class weight above 0.")
    return (weights * counts.sum() / (weights @ counts))[corpus.targets]
