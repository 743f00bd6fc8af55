"""Choosing features and regularisation on held-out examples."""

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
# A change must gain so many standard errors. Pruning undoes much of a wrong one, so few will do,
# but where comparisons are noisy nothing is pruned.
_SURE = 0.5
_SURE_IF_NOISY = 1.5
# Where comparisons are noisy, the first group stays unless it adds this share.
_SCARCE_ALLOWANCE = 0.05
_STRENGTH_STEP = 2.0
# The strength on scarce data, for each label and at most: the more labels, the closer the best fit.
_SCARCE_STRENGTH_A_LABEL = 0.5
_MOST_SCARCE_STRENGTH = 4.0
_MAX_STRENGTH_STEPS = 4
# The sizes of naive Bayes to try. It starts in use unless a label is rare, which it would overrate,
# or texts are long, whose many words are far from independent.
_USUAL_BAYES = 0.3
_SCARCE_BAYES = 0.55
_BAYES = 0.0, 0.15, _USUAL_BAYES, _SCARCE_BAYES
_ENOUGH_FOR_BAYES = 30
_LONG_FOR_BAYES = 100
# For the progress bar: about how many regularisations are tried.
_USUAL_CLIMB = 5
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
    fitter.monitor.stage("Choosing features", 1 + len(others) + _USUAL_CLIMB)
    strength = 1.0
    bayes = _USUAL_BAYES
    if corpus.is_scarce:
        strength = min(_SCARCE_STRENGTH_A_LABEL * corpus.label_count, _MOST_SCARCE_STRENGTH)
        # On few texts it would crowd out the vectors, which know more about a rare word.
        bayes = 0 if fitter.embedding.atoms else _SCARCE_BAYES
    rarest = np.bincount(corpus.targets[corpus.train], minlength=corpus.label_count).min()
    is_long = corpus.lengths.mean() > _LONG_FOR_BAYES
    if rarest < _ENOUGH_FOR_BAYES or is_long or not corpus.votes_once:
        bayes = 0
    design = Design(corpus, ()).extended(first)
    return _attempt(design, Regularisation(strength, bayes), validation, fitter)


def tune(best: Setting, validation: CrossValidation, fitter: Fitter) -> Setting:
    """Add each group of features that helps, then walk the regularisation up or down."""
    monitor = fitter.monitor
    for number, group in enumerate(candidate_groups(validation.corpus)[1:]):
        if monitor.should_stop():
            return best
        wider = _attempt(best.design.extended(group), best.regularisation, validation, fitter)
        if not validation.is_noisy(best.verdict.loss):
            is_better = improves(wider.verdict, best.verdict, _WORTHWHILE, _SURE)
        elif number == 0:
            is_better = not improves(best.verdict, wider.verdict, _SCARCE_ALLOWANCE)
        else:
            is_better = improves(wider.verdict, best.verdict, _WORTHWHILE, _SURE_IF_NOISY)
        if is_better and not monitor.should_stop():
            best = wider
    if validation.is_noisy(best.verdict.loss):
        return best
    if validation.corpus.votes_once:
        now = best.regularisation
        ladder = [replace(now, bayes=bayes) for bayes in _BAYES]
        best = _climb(best, ladder, validation, fitter)
    now = best.regularisation
    powers = range(-_MAX_STRENGTH_STEPS, _MAX_STRENGTH_STEPS + 1)
    ladder = [replace(now, strength=now.strength * _STRENGTH_STEP**power) for power in powers]
    return _climb(best, ladder, validation, fitter)


def _climb(
    start: Setting, ladder: list[Regularisation], validation: CrossValidation, fitter: Fitter
) -> Setting:
    """From the rung of `start`, go up for as long as each step improves, or else down."""
    rung = ladder.index(start.regularisation)
    best = start
    for steps in (ladder[rung + 1 :], reversed(ladder[:rung])):
        for step in steps:
            if fitter.monitor.should_stop():
                return best
            other = _attempt(best.design, step, validation, fitter)
            if fitter.monitor.should_stop() or not improves(other.verdict, best.verdict, 0, _SURE):
                break
            best = other
        if best is not start:
            break
    return best


def improves(new: Verdict, old: Verdict, share: float, standard_errors: float = 1) -> bool:
    """Whether the loss falls by `share` of itself, and by so many `standard_errors`."""
    return old.loss - new.loss > max(
        share * old.loss, _NOTICEABLE, standard_errors * new.doubt(old)
    )


def _attempt(
    design: Design, regularisation: Regularisation, validation: CrossValidation, fitter: Fitter
) -> Setting:
    models = fitter.fit_each(design, [trial.fit for trial in validation.trials], regularisation)
    scores = [
        model.scores(trial.held) for model, trial in zip(models, validation.trials, strict=True)
    ]
    fitter.monitor.advance()
    return Setting(design, regularisation, models, validation.verdict(scores))
