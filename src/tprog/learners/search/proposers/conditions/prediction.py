"""Predicting a part of a member from the rest, by a nested search on the members alone.

That task has a label for each token of the part, which says far more than yes or no. In its inputs
the part's tokens are shuffled among the members, so that no program can read its answer off them.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tprog.data.dataset import Dataset, Problem
from tprog.learners.search.encoding import Goal
from tprog.learners.search.primitives import (
    choose,
    constant_like,
    formula,
    member,
    neighbour,
    read_digits,
    symbol,
)
from tprog.learners.search.proposers.base import DirectContext
from tprog.learners.search.proposers.conditions import shape
from tprog.learners.search.proposers.conditions.alignment import Source, carried_over
from tprog.learners.search.proposers.conditions.parts import Part, slots_of, symbols_of
from tprog.learners.search.proposers.conditions.sequences import LabelledSequences
from tprog.learners.search.scoring import ScoredTerm
from tprog.learners.search.terms import POSITION, START_CODE, TOKEN, ProgramTerm
from tprog.program.values import Kind

# From a member's first slot and the one after its last, to an input and its target.
_Example = Callable[[int, int], tuple[list[str], Any]]


class PartPredictor:
    """Finds the condition that a part is as the rest of the sequence says it should be."""

    def __init__(self, context: DirectContext, sequences: LabelledSequences, part: Part) -> None:
        self._context = context
        self._sequences = sequences
        self._part = part
        self._members = sequences.members(part.label)
        self._asked = slots_of(sequences, part)
        vocabulary = sequences.data.vocabulary
        self._labels = tuple(vocabulary[code] for code in symbols_of(sequences, part))
        self._words = np.array([*vocabulary, ""], object)[sequences.tokens]
        self._answers = np.where(self._asked, self._words, np.array(None))

    def condition(self, work: float) -> ProgramTerm | None:
        """None if no rule that fits the members is found with that work."""
        part = self._part
        seeds = list(part.seeds)
        if part.source:
            # The search is at its best where each label stands at its own input.
            alone = self._solve(self._aligned_problem(part.source), work, [])
            if alone is None:
                return None
            seeds += [carried_over(alone[0].term, part.source), part.source.distance]
            work = min(work, self._sequences.config.first_part_work)
        solved = self._solve(self._tail_problem() if part.tail else self._problem(), work, seeds)
        if solved is None:
            return None
        for expected in _expectations(*solved, part.tail):
            agrees = self._agreement(expected)
            if agrees and self._is_borne_out(agrees):
                return agrees
        return None

    def _is_borne_out(self, agrees: ProgramTerm) -> bool:
        fails = ~self._sequences.fact(agrees).holds[self._members]
        return bool(fails.mean() <= self._sequences.tolerance)

    def _solve(
        self, problem: Problem, work: float, seeds: list[ProgramTerm]
    ) -> tuple[ScoredTerm, Goal] | None:
        data = self._sequences.encode(problem, self._context.rng).data
        if data.train_count < self._sequences.config.least_members:
            return None
        found = self._context.solve(data, work, seeds)
        # A long answer to few examples may only list them.
        labels = np.count_nonzero(data.goal.classes >= 0)
        is_telling = found.term.bits < labels
        fits = found.errors <= self._sequences.tolerance * labels
        is_usable = fits and is_telling and not found.term.limits_length
        return (found, data.goal) if is_usable else None

    def _problem(self) -> Problem:
        shown = self._words.copy()
        shown[self._asked] = self._context.rng.permutation(shown[self._asked])
        return self._of_members(
            "tagging",
            lambda start, end: (shown[start:end].tolist(), self._answers[start:end].tolist()),
        )

    def _aligned_problem(self, source: Source) -> Problem:
        """The source alone as the input, with the part as its labels."""
        inside = self._sequences.in_slots(source.inside) != 0

        def example(start: int, end: int) -> tuple[list[str], Any]:
            length = np.count_nonzero(inside[start:end])
            labels = self._answers[end - length : end].tolist()
            return self._words[start : start + length].tolist(), labels

        return self._of_members("tagging", example)

    def _tail_problem(self) -> Problem:
        tail = self._part.tail
        return self._of_members(
            "classification",
            lambda start, end: (self._words[start:end][:-tail].tolist(), self._answers[end - 1]),
        )

    def _of_members(self, kind: Kind, example: _Example) -> Problem:
        sequences = self._sequences
        is_asked = np.logical_or.reduceat(self._asked, sequences.spans[:, 0])
        splits = []
        for chosen in (sequences.is_training, ~sequences.is_training):
            examples = [example(*span) for span in sequences.spans[chosen & is_asked].tolist()]
            inputs = [tokens for tokens, _ in examples]
            splits.append(Dataset(kind, inputs, [target for _, target in examples]))
        # The answer for a tail is read before it, so it must not look ahead.
        return Problem(splits[0], splits[1], self._labels, causal=self._part.tail > 0)

    def _agreement(self, expected: ProgramTerm) -> ProgramTerm | None:
        """That the part's tokens are as expected. A marker among them may stand for one symbol."""
        sequences = self._sequences
        inside = self._part.inside
        actual = read_digits(TOKEN, sequences.data.vocabulary) if expected.is_number else TOKEN
        if actual is None:
            return None
        slots = (sequences.in_slots(inside) != 0) & self._members[sequences.data.owners]
        for marker in shape.markers(sequences, self._members):
            values = sequences.in_slots(expected)[slots & (sequences.tokens == marker)]
            if len(values):
                actual = choose(member(TOKEN, [marker]), constant_like(expected, values[0]), actual)
        if self._part.tail:
            return formula(actual, "==", expected)
        return shape.nowhere(formula(inside, "min", formula(actual, "!=", expected)))


def _expectations(found: ScoredTerm, goal: Goal, tail: int) -> Iterator[ProgramTerm]:
    """The prediction, and then the same with the answers that the nested search did not spell out.

    Those are for a symbol that is no label, and for a member with nothing before its tail.
    """
    expected = neighbour(found.term, -tail) if tail else found.term
    yield expected
    spelling = goal.spelling(expected.is_number).tolist()
    if not expected.is_number:
        default = symbol(spelling[found.default])
        yield choose(formula(expected, "==", symbol(START_CODE)), default, expected)
        expected = choose(member(expected, spelling), expected, default)
        yield expected
    for value in spelling if tail else ():
        yield choose(formula(POSITION, ">", tail), expected, constant_like(expected, value))
