"""The stages of learning from text, in order."""

from dataclasses import replace

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from tprog.data.dataset import Problem
from tprog.learners.base import NO_CONTEXT, Candidate, Context, HeldOut
from tprog.learners.costs import label_costs
from tprog.learners.text.context import fit_context
from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.embedding import Embedding
from tprog.learners.text.linear import Fitter
from tprog.learners.text.shrinking import Shrunk, choose, remake, shrink
from tprog.learners.text.trials import CrossValidation
from tprog.learners.text.tuning import first_setting, is_hopeless, tune
from tprog.learners.text.updating import update
from tprog.settings import Settings
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor, SubMonitor

# Under a time limit, the share that may go on finding a better model than the first.
_TUNING_SHARE = 0.5
# The table of sizes has a program of more entries only if it is within this factor of the best.
_SLOW_ENTRIES = 100_000
_MOST_GROWTH = 2.5
# Rough memory use: for each token, and for each label of each example and of each feature.
_TOKEN_BYTES = 300
_EXAMPLE_BYTES = 20
_FEATURE_BYTES = 50


def learn(
    problem: Problem, settings: Settings, monitor: Monitor, context: Context = NO_CONTEXT
) -> list[Candidate]:
    """Classifiers or taggers that add up the votes of words, their forms and their neighbours.

    The first is the best trade of accuracy for size; the others are of other sizes.
    """
    if problem.is_unsplit:  # only folds of the training data can judge a fit
        problem = replace(problem, valid=problem.valid.take([]))
    vectors = context.vectors
    corpus = EncodedText.of(
        problem, vectors.words if vectors else (), settings.rules or (), bool(settings.whole_words)
    )
    _check_size(corpus)
    # Sums must not depend on how many threads the libraries would split them over.
    with threadpool_limits(1):
        fitted = corpus.with_fragments(corpus.train)
        counts = np.bincount(corpus.targets[fitted], minlength=corpus.label_count)
        costs = label_costs(problem.labels, counts, settings.class_weight)[corpus.targets]
        embedding = Embedding.of(corpus, vectors)
        fitter = Fitter(costs, embedding, settings.seed, settings.job_count, monitor)
        if context.start:
            return [update(context.start[0], corpus, fitter)]
        validation = CrossValidation.of(corpus, costs)
        return _candidates(validation, fitter, settings.max_entries, context.rival_error_rate)


def _candidates(
    validation: CrossValidation, fitter: Fitter, wanted_size: int | None, rival: float | None
) -> list[Candidate]:
    corpus = validation.corpus
    monitor = fitter.monitor
    brief = SubMonitor(monitor)
    if (left := monitor.seconds_left()) is not None:
        brief.limit_time(left * _TUNING_SHARE)
    hasty = replace(fitter, monitor=brief)
    if rival is not None and is_hopeless(rival, validation, fitter):
        return []
    setting = tune(first_setting(validation, fitter), validation, hasty)
    contexts = fit_context(setting, validation, hasty)
    if brief.stopped_by:
        monitor.cut_short(brief.stopped_by)
    sizes = list(shrink(setting, contexts, validation, fitter, wanted_size))
    if not sizes:
        return []
    best = choose(sizes)
    refitted = None
    if len(corpus.scored) > len(corpus.train) and not monitor.should_stop():
        monitor.stage("Refitting on training and validation data", len(best.path))
        model = fitter.fit(setting.design, corpus.scored, setting.regularisation)
        refitted = remake(best, model, fitter, wanted_size)

    def candidate(size: Shrunk) -> Candidate:
        trials = size.validation.trials
        held = sum(len(trial.sequences) for trial in trials)
        figures = HeldOut(size.verdict.score, size.verdict.loss, held, len(trials))
        is_rival = size.validation is best.validation
        is_best = size is best
        final = refitted if is_best else None
        held_out = figures if is_rival else None
        return Candidate(size.program, is_best, final, held_out=held_out)

    # Tidying and scoring a large program is slow, so one that gains nothing is not offered.
    others = (s for s in sizes if s.entries < best.entries or _is_worth_showing(s, best))
    return list(map(candidate, [best, *others]))


def _is_worth_showing(larger: Shrunk, best: Shrunk) -> bool:
    is_in_reach = larger.entries <= max(_SLOW_ENTRIES, _MOST_GROWTH * best.entries)
    return is_in_reach and larger.verdict.score > best.verdict.score


def _check_size(corpus: EncodedText) -> None:
    if not len(corpus.train):
        raise TprogError("No training example has a label.")
    features = len(corpus.words) * (5 if corpus.tagging else 2)
    cells = corpus.label_count * (_EXAMPLE_BYTES * len(corpus.targets) + _FEATURE_BYTES * features)
    needed = cells + _TOKEN_BYTES * len(corpus.ids)
    memory = psutil.virtual_memory().total
    if needed > memory:
        raise TprogError(
            f"{len(corpus.ids):,} tokens with {corpus.label_count:,} labels need about "
            f"{needed / 2**30:,.0f} GB, and this machine has {memory / 2**30:,.0f} GB. "
            "Check the label column, merge rare labels, or learn from a sample."
        )
