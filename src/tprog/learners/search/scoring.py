"""Scoring by minimum description length: the bits to state a term and then correct its errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tprog.learners.search.encoding import Goal
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.primitives import number, symbol
from tprog.learners.search.terms import ProgramTerm
from tprog.learners.search.tricks import uses_any


@dataclass(frozen=True)
class ScoredTerm:
    """A term with its record on all the data. `bits` is infinite if it may not be the answer.

    `default` is the class for symbols that spell none. `errors` includes `valid_errors`.
    """

    term: ProgramTerm
    default: int
    errors: int
    valid_errors: int
    bits: float

    @property
    def is_exact(self) -> bool:
        return self.errors == 0

    @property
    def cost(self) -> tuple[float, int]:
        """Of two descriptions of one length, that with fewer variables is the easier to read."""
        return self.bits, len(self.term.variables)


class DescriptionScorer:
    """Scores terms against one goal on all the data, and keeps the `best` and every score.

    `cells` are the labelled cells; `classes` and `is_training` go with them. `constant` is the
    commonest class, which is the answer to beat.
    """

    def __init__(self, evaluator: TermEvaluator, goal: Goal) -> None:
        self.evaluator = evaluator
        self.goal = goal
        self.data = evaluator.data
        self.budget = evaluator.budget
        self.config = evaluator.config
        self.cells, self.classes = evaluator.labelled(goal)
        self.is_training = evaluator.owners[self.cells] < self.data.train_count
        self.scored: dict[ProgramTerm, ScoredTerm] = {}
        commonest = _commonest(self.classes[self.is_training])
        self.constant = self.measure(self.constant_for(commonest, goal.is_numeric))
        self.best = self.constant

    def constant_for(self, label: int, is_number: bool) -> ProgramTerm:
        """The constant that answers with a class."""
        value = int(self.goal.spelling(is_number)[label])
        return number(value) if is_number else symbol(value)

    def error_bits(self, errors: float) -> float:
        """The bits to say where the errors are and what belongs there, and a charge for any."""
        config = self.config.scoring
        cells = len(self.cells)
        other_classes = max(self.goal.class_count - 1, 1)
        # Choosing k of n cells takes about log2(e n / k) bits for each.
        each = math.log2(math.e * cells * other_classes / max(errors, 1))
        inexactness = min(config.inexact_bits, cells / config.cells_per_inexact_bit)
        return errors * each + inexactness * math.log2(1 + errors)

    def measure(self, term: ProgramTerm) -> ScoredTerm:
        """Score a term without letting it become the best."""
        self.budget.charge(calls=3, ns=9 * len(self.cells))
        guesses = self.goal.read(self.evaluator.values(term)[self.cells], term.is_number)
        default = 0
        if not term.is_number:
            unspelt = np.flatnonzero(guesses < 0)
            default = _commonest(self.classes[unspelt[self.is_training[unspelt]]])
            guesses[unspelt] = default
        wrong = guesses != self.classes
        errors = int(np.count_nonzero(wrong))
        valid_errors = int(np.count_nonzero(wrong & ~self.is_training))
        bits = term.bits + self.error_bits(errors) if self._may_answer(term) else math.inf
        return ScoredTerm(term, default, errors, valid_errors, bits)

    def submit(self, term: ProgramTerm) -> ScoredTerm:
        """Score a term, which becomes the best if its description is the shortest so far."""
        return self.enter(self.scored.get(term) or self.measure(term))

    def enter(self, scored: ScoredTerm) -> ScoredTerm:
        """Submit a term that is scored already, perhaps by another scorer of the same goal."""
        self.scored[scored.term] = scored
        if self._beats(scored, self.best):
            self.best = scored
        return scored

    def _beats(self, new: ScoredTerm, old: ScoredTerm) -> bool:
        config = self.config.scoring
        if new.is_exact and old.is_exact and new.term.limits_length != old.term.limits_length:
            handicap = config.limit_handicap if new.term.limits_length else -config.limit_handicap
            return new.bits + handicap < old.bits
        exactness_counts = len(self.cells) >= config.least_labels_to_trust_exact
        loses_exactness = exactness_counts and old.is_exact and not new.is_exact
        return new.cost < old.cost and not loses_exactness

    def guesses(
        self, term: ProgramTerm, default: int, sample: TermEvaluator, cells: np.ndarray
    ) -> np.ndarray:
        """The classes that a term gives at some cells; -1 for a number that is no label."""
        guesses = self.goal.read(sample.values(term)[cells], term.is_number)
        return guesses if term.is_number else np.where(guesses < 0, default, guesses)

    def best_guesses(self, sample: TermEvaluator, cells: np.ndarray) -> np.ndarray:
        return self.guesses(self.best.term, self.best.default, sample, cells)

    def counterexamples(self) -> np.ndarray:
        """The training sequences in which the best term makes an error."""
        wrong = self.best_guesses(self.evaluator, self.cells) != self.classes
        return np.unique(self.evaluator.owners[self.cells[wrong & self.is_training]])

    @property
    def share_unexplained(self) -> float:
        """The best term's errors as a share of the constant's."""
        return self.best.errors / max(self.constant.errors, 1)

    def hides_a_limit(self, inputs: Sequence[ProgramTerm]) -> bool:
        """Whether remainders of one growing number together only spell the values seen.

        A table of them would claim a period that the data never shows.
        """
        periods: dict[ProgramTerm, int] = {}
        for term in inputs:
            if term.op == "formula" and term.detail == "%" and not term.args[0].bounded:
                growing, modulus = term.args
                periods[growing] = math.lcm(periods.get(growing, 1), modulus.detail)
        return any(
            np.ptp(self.evaluator.values(growing)) < period for growing, period in periods.items()
        )

    def _may_answer(self, term: ProgramTerm) -> bool:
        if self.data.profile.open_ended and term.limits_length:
            return False
        if uses_any(self.config.avoided, term):
            return False
        return not any(self.hides_a_limit(part.args) for part in term.parts if part.op == "table")


def _commonest(classes: np.ndarray) -> int:
    return int(np.bincount(classes, minlength=1).argmax())
