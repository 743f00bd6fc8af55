"""A tagger's second vote, in which the neighbours' first guesses correct the first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.features import Design
from tprog.learners.text.linear import Fitter, Model, Regularisation
from tprog.learners.text.pruning import prune
from tprog.learners.text.spans import (
    OUTSIDE,
    f1_losses,
    inside_tags,
    marks_entities,
    without_strays,
)
from tprog.learners.text.templates import context_group, guess_pairs
from tprog.learners.text.trials import CrossValidation, Trial
from tprog.learners.text.tuning import Setting, improves

_FOLDS = 3
_REGULARISATION = Regularisation(strength=0.1)
# Scores on unseen text fall short of the margin; unscaled, guesses would be used to make that up.
_BOOST = np.float32(1.25)
_ITEMS_PER_LABEL = 25
# The second vote adds up the tables of the first again, so it must remove this share of the loss.
_WORTHWHILE = 0.01
# A guess leans so many margins towards an entity, since a doubtful one still tells its type.
_EAGER_GUESS = 0.5
_SHIFTS = (0.0, 0.1, 0.2, 0.3, 0.45, 0.6)


def fit_context(
    setting: Setting, validation: CrossValidation, fitter: Fitter
) -> list[Model] | None:
    """For each trial, votes to add to the first model's; None if they do not help.

    They are fitted on guesses about text that the guesser has not seen, as new text will be.
    """
    corpus = validation.corpus
    monitor = fitter.monitor
    if not corpus.tagging or monitor.should_stop():
        return None
    monitor.stage("Weighing the neighbours' guesses", _FOLDS + 1)
    folds = corpus.training_folds(_FOLDS)
    scores = setting.models[0].scores(np.arange(len(corpus.targets)))
    for fold in range(_FOLDS):
        examples = Trial.of(corpus, folds, fold).fit
        guesser = fitter.fit(setting.design, examples, setting.regularisation)
        if monitor.should_stop():
            return None
        unseen = np.flatnonzero(folds[corpus.sequence_of_example] == fold)
        scores[unseen] = guesser.scores(unseen)
        monitor.advance()

    guessed = corpus.with_guesses((scores - guess_handicaps(corpus)).argmax(axis=1))
    design = Design(guessed, ()).extended(context_group(corpus))
    models = _second_votes(design, scores, validation, fitter)
    if marks_entities(corpus):
        paired = _second_votes(design.extended(guess_pairs(corpus)), scores, validation, fitter)
        if min(_entity_losses(paired, validation)) < min(_entity_losses(models, validation)):
            models = paired
    monitor.advance()
    if monitor.should_stop():
        return None
    # Whole entities gain more than single tokens show, so there the programs' F1 decides.
    if marks_entities(corpus):
        return models
    before = validation.verdict([scores[trial.held] for trial in validation.trials])
    after = validation.verdict(
        [m.scores(t.held) for m, t in zip(models, validation.trials, strict=True)]
    )
    return models if improves(after, before, _WORTHWHILE) else None


def guess_handicaps(corpus: EncodedText) -> np.ndarray:
    """The margins that the first guess takes from each label."""
    is_outside = np.array(corpus.choices) == OUTSIDE
    return np.where(is_outside & marks_entities(corpus), _EAGER_GUESS, 0)


def eagerness(models: Sequence[Model], validation: CrossValidation) -> float:
    """How many margins to take from the label "O", for the best entity F1."""
    if not marks_entities(validation.corpus):
        return 0.0
    return _SHIFTS[np.argmin(_entity_losses(models, validation))]


def _second_votes(
    design: Design, scores: np.ndarray, validation: CrossValidation, fitter: Fitter
) -> list[Model]:
    """For each trial, votes to add to `scores`."""
    models = []
    for trial in validation.trials:
        model = fitter.fit(design, trial.fit, _REGULARISATION, head_start=scores * _BOOST)
        model = prune(model, _ITEMS_PER_LABEL * design.corpus.label_count, fitter).model
        models.append(replace(model, weights=model.weights / _BOOST, head_start=scores))
    return models


def _entity_losses(models: Sequence[Model], validation: CrossValidation) -> list[float]:
    """1 - F1 on the held-out examples, with each of `_SHIFTS` taken from the label "O"."""
    corpus = validation.corpus
    scores = [m.scores(trial.held) for m, trial in zip(models, validation.trials, strict=True)]
    if not any(map(len, scores)):
        return [0.0] * len(_SHIFTS)
    outside = np.array(corpus.choices) == OUTSIDE
    is_iob2 = bool(inside_tags(corpus))

    def loss(shift: float) -> float:
        held, answers = validation.answers([each - shift * outside for each in scores])
        if is_iob2:
            answers = without_strays(corpus, held, answers)
        return f1_losses(corpus, held, answers).mean()

    return list(map(loss, _SHIFTS))
