"""Held-out examples, and how two models compare on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.spans import f1_losses, marks_entities
from tprog.program.interpreter import probabilities
from tprog.program.program import Program

_FOLDS = 5
# Folds of the training data join the validation data until this many examples are held out...
_ENOUGH_SEQUENCES = 5_000
_ENOUGH_TOKENS = 40_000
# ...or until all trials together have this many tokens, counted once for every eight labels.
_MAX_WORK = 1_500_000
# Above this loss a task is hard: many answers are in doubt.
HARD_LOSS = 0.1
_FEW_TEXTS = 1_000
# Logits are scores, in margins, times a sharpness in this range.
_SHARPNESS = 0.5, 12.0


@dataclass(frozen=True)
class Trial:
    """Examples to fit, and the `sequences` held out with their scored examples, `held`."""

    fit: np.ndarray
    held: np.ndarray
    sequences: np.ndarray

    @classmethod
    def of(cls, corpus: EncodedText, folds: np.ndarray, fold: int) -> Self:
        """Hold out the sequences of one fold, and fit the rest of the training data."""
        is_held = folds[corpus.sequence_of_example] == fold
        held = corpus.scored[is_held[corpus.scored]]
        sequences = np.unique(corpus.sequence_of_example[held])
        return cls(corpus.train[~is_held[corpus.train]], held, sequences)


@dataclass(frozen=True)
class Verdict:
    """Half the Brier score of each held-out example, at the best `sharpness`.

    It tracks the error rate with much less noise, which matters when few examples are held out.
    `score` is the accuracy. For a tagger of entities, as a program, both come from entity F1.
    """

    losses: np.ndarray
    sharpness: float
    score: float

    @property
    def loss(self) -> float:
        return float(self.losses.sum()) / max(len(self.losses), 1)

    def doubt(self, other: "Verdict") -> float:
        """The standard error of the difference between two losses."""
        if len(self.losses) < 2:
            return 1.0
        return float(np.std(self.losses - other.losses, ddof=1) / np.sqrt(len(self.losses)))


@dataclass(frozen=True)
class CrossValidation:
    """The first trial fits all the training data and holds out the validation data."""

    corpus: EncodedText
    costs: np.ndarray
    trials: Sequence[Trial]

    @classmethod
    def of(cls, corpus: EncodedText, costs: np.ndarray) -> Self:
        folds = corpus.training_folds(_FOLDS)
        trials = [Trial.of(corpus, folds, -1)]
        enough = _ENOUGH_TOKENS if corpus.tagging else _ENOUGH_SEQUENCES
        work = len(corpus.ids) * max(1, corpus.label_count / 8)
        for fold in range(_FOLDS):
            held = sum(len(trial.held) for trial in trials)
            if held >= enough or (work * (len(trials) + 1) > _MAX_WORK and held >= enough / 10):
                break
            trial = Trial.of(corpus, folds, fold)
            if len(trial.fit) and len(trial.held):
                trials.append(trial)
        return cls(corpus, costs, trials)

    def first_only(self) -> Self:
        return self if len(self.trials) == 1 else replace(self, trials=self.trials[:1])

    def is_noisy(self, loss: float) -> bool:
        """Whether models with about this loss differ mostly by chance."""
        return self.corpus.is_scarce and len(self.corpus.train) < _FEW_TEXTS and loss > HARD_LOSS

    def verdict(self, scores: Sequence[np.ndarray]) -> Verdict:
        """From each trial's (held, labels) scores."""
        held = np.concatenate([trial.held for trial in self.trials])
        logits = np.concatenate(scores).astype(np.float32)
        logits = np.ascontiguousarray((logits - logits.max(axis=1, keepdims=True)).T)
        right = (self.corpus.targets[held], np.arange(len(held)))
        costs = self.costs[held]

        def losses(log_sharpness: float) -> np.ndarray:
            errors = np.exp(logits * np.float32(np.exp(log_sharpness)))
            errors /= errors.sum(axis=0)
            errors[right] -= 1
            return costs * np.square(errors).sum(axis=0) / 2

        best = minimize_scalar(
            lambda x: losses(x).sum(), bounds=np.log(_SHARPNESS), options={"xatol": 0.05}
        ).x
        hits = int(np.count_nonzero(logits.argmax(axis=0) == right[0]))
        return Verdict(losses(best), float(np.exp(best)), hits / max(len(held), 1))

    def answers(self, scores: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """All held-out examples in the order of the text, and the label that each is given."""
        held = np.concatenate([trial.held for trial in self.trials])
        order = np.argsort(held)
        return held[order], np.concatenate(scores).argmax(axis=1)[order]

    def verdict_on_programs(self, programs: Sequence[Program]) -> Verdict:
        """From running each trial's program."""
        scores = list(map(self._scores, programs, self.trials))
        verdict = self.verdict(scores)
        if not (marks_entities(self.corpus) and len(verdict.losses)):
            return verdict
        losses = f1_losses(self.corpus, *self.answers(scores))
        return Verdict(losses, verdict.sharpness, 1 - float(losses.mean()))

    def _scores(self, program: Program, trial: Trial) -> np.ndarray:
        corpus = self.corpus
        if not len(trial.held):
            return np.zeros((0, corpus.label_count))
        chances = np.vstack(probabilities(program, [corpus.sequences[i] for i in trial.sequences]))
        targets = corpus.targets[np.isin(corpus.sequence_of_example, trial.sequences)]
        return np.log(chances[targets >= 0] + 1e-30)
