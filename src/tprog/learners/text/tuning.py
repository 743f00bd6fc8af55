"""Choosing features and regularisation on held-out examples."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from tprog.learners.text.features import Design
from tprog.learners.text.linear import Fitter, Model, Regularisation
from tprog.learners.text.templates import candidate_groups
from tprog.learners.text.trials import CrossValidation, Verdict

# More features must remove this share of the loss, and this much of it, to pay for their lines.
_WORTHWHILE = 0.005
_NOTICEABLE = 2e-4
# Where comparisons are noisy, the first group stays unless it adds this share.
_SCARCE_ALLOWANCE = 0.05
_STRENGTH_STEP = 3.0
# The strength on scarce data, for each label and at most: the more labels, the closer the best fit.
_SCARCE_STRENGTH_A_LABEL = 0.5
_MOST_SCARCE_STRENGTH = 4.0
_MAX_STRENGTH_STEPS = 3
_BAYES_STEPS = 0.15, 0.3, 0.55
# Tuning does not catch up with a rival from so many times its errors, and so many more.
_HOPELESS_FACTOR = 3
_HOPELESS_ERRORS = 20


@dataclass(frozen=True)
class Setting:
    """A design and its regularisation, with the model that they gave in each trial."""

    design: Design
    regularisation: Regularisation
    models: list[Model]
    verdict: Verdict


def is_hopeless(rival_error_rate: float, validation: CrossValidation, fitter: Fitter) -> bool:
    """Whether one fit with every feature is far behind a rival on the validation data."""
    corpus = validation.corpus
    trial = validation.trials[0]
    design = reduce(Design.extended, candidate_groups(corpus), Design(corpus, ()))
    guesses = fitter.fit(design, trial.fit, Regularisation()).scores(trial.held).argmax(axis=1)
    errors = np.count_nonzero(guesses != corpus.targets[trial.held])
    return int(errors) > _HOPELESS_FACTOR * rival_error_rate * len(trial.held) + _HOPELESS_ERRORS


def first_setting(validation: CrossValidation, fitter: Fitter) -> Setting:
    corpus = validation.corpus
    first, *others = candidate_groups(corpus)
    fitter.monitor.stage("Choosing features", len(others) + 2 + _MAX_STRENGTH_STEPS + len(_BAYES_STEPS))
    strength = 1.0
    if corpus.is_scarce:
        strength = min(_SCARCE_STRENGTH_A_LABEL * corpus.label_count, _MOST_SCARCE_STRENGTH)
    return _attempt(Design(corpus, ()).extended(first), Regularisation(strength), validation, fitter)


def tune(best: Setting, validation: CrossValidation, fitter: Fitter) -> Setting:
    """Add each group of features that helps, then walk the strength up or down."""
    monitor = fitter.monitor
    for number, group in enumerate(candidate_groups(validation.corpus)[1:]):
        if monitor.should_stop():
            return best
        wider = _attempt(best.design.extended(group), best.regularisation, validation, fitter)
        if number == 0 and validation.is_noisy(best.verdict.loss):
            is_better = not improves(best.verdict, wider.verdict, _SCARCE_ALLOWANCE)
        else:
            is_better = improves(wider.verdict, best.verdict, _WORTHWHILE)
        if is_better and not monitor.should_stop():
            best = wider
    if validation.is_noisy(best.verdict.loss):
        return best
    if validation.corpus.votes_once:
        steps = (replace(best.regularisation, bayes=bayes) for bayes in _BAYES_STEPS)
        best = _walk(best, steps, validation, fitter)
    start = best.regularisation
    for factor in (_STRENGTH_STEP, 1 / _STRENGTH_STEP):
        strengths = (start.strength * factor**n for n in range(1, _MAX_STRENGTH_STEPS + 1))
        best = _walk(best, (replace(start, strength=s) for s in strengths), validation, fitter)
        if best.regularisation != start:
            break
    return best


def _walk(
    best: Setting, steps: Iterable[Regularisation], validation: CrossValidation, fitter: Fitter
) -> Setting:
    """Take the steps in turn, for as long as each improves on the last."""
    for step in steps:
        if fitter.monitor.should_stop():
            break
        other = _attempt(best.design, step, validation, fitter)
        if fitter.monitor.should_stop() or not improves(other.verdict, best.verdict, 0):
            break
        best = other
    return best


def improves(new: Verdict, old: Verdict, share: float) -> bool:
    """Whether the loss falls by `share` of itself, and by more than chance would often give."""
    return old.loss - new.loss > max(share * old.loss, _NOTICEABLE, new.doubt(old))


def _attempt(
    design: Design, regularisation: Regularisation, validation: CrossValidation, fitter: Fitter
) -> Setting:
    models = fitter.fit_each(design, [trial.fit for trial in validation.trials], regularisation)
    scores = [
        model.scores(trial.held) for model, trial in zip(models, validation.trials, strict=True)
    ]
    fitter.monitor.advance()
    return Setting(design, regularisation, models, validation.verdict(scores))
