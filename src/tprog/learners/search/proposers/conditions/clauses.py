"""From a few facts to a short list of conditions: clauses that members meet, by greedy cover."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tprog.learners.search.encoding import Goal
from tprog.learners.search.primitives import choose, formula, negate, number, symbol
from tprog.learners.search.proposers.conditions.sequences import Fact, LabelledSequences
from tprog.learners.search.proposers.conditions.splitting import truth_codes
from tprog.learners.search.terms import ProgramTerm

# A list of conditions, each met if any of its flags is set.
Clauses = list[tuple[ProgramTerm, ...]]


class _Clause(NamedTuple):
    """It rules out the sequences whose truth codes have these `values` in the bits of `mask`."""

    mask: int
    values: int

    def rules_out(self, codes: np.ndarray) -> np.ndarray:
        return codes & self.mask == self.values


def conditions_for(
    sequences: LabelledSequences,
    facts: Sequence[Fact],
    label: int,
    among: np.ndarray,
    tolerance: float = 0.0,
) -> Clauses:
    """Conditions that the class `label` meets, and the other sequences `among` some do not.

    Where the facts leave both classes together, the commoner counts. A condition may also fail
    members, up to the `tolerance` as a share of the others that it rules out.
    """
    rows = among & sequences.is_training
    codes, groups = np.unique(truth_codes(facts, len(sequences))[rows], return_inverse=True)
    # For each code, by how many its members outnumber the others.
    surplus = np.bincount(groups, np.where(sequences.classes[rows] == label, 1, -1), len(codes))
    clauses = list(
        dict.fromkeys(_clauses(codes, surplus, len(facts), sequences.config.clause_size))
    )
    sequences.budget.charge(calls=2 * len(clauses) + len(codes) * len(facts) / 4)
    chosen = _cover(clauses, codes, surplus, tolerance)
    return [_flags(clause, facts) for clause in sorted(chosen, key=_reading_order)]


def _clauses(codes: np.ndarray, surplus: np.ndarray, facts: int, size: int) -> Iterator[_Clause]:
    """All clauses up to a size that rule something out, and longer ones that spare members."""
    outsiders = codes[surplus < 0]
    members = codes[surplus > 0]
    for length in range(1, size + 1):
        for places in combinations(range(facts), length):
            mask = sum(1 << place for place in places)
            yield from (_Clause(mask, values) for values in np.unique(outsiders & mask).tolist())
    for code in outsiders.tolist():
        # Drop the facts that this code does not need, those that are false of it first.
        mask = (1 << facts) - 1
        for place in sorted(range(facts), key=lambda place: code >> place & 1):
            wider = mask ^ 1 << place
            if wider and not (members & wider == code & wider).any():
                mask = wider
        if mask:
            yield _Clause(mask, code & mask)


def _cover(
    clauses: Sequence[_Clause], codes: np.ndarray, surplus: np.ndarray, tolerance: float
) -> list[_Clause]:
    """Take the clause that mends most errors for its length, and last drop any made needless."""
    if not clauses:
        return []
    ruled_out = np.array([clause.rules_out(codes) for clause in clauses])
    literals = np.array([clause.mask.bit_count() for clause in clauses])
    harm = ruled_out @ np.maximum(surplus, 0)
    left = np.maximum(-surplus, 0)
    chosen: list[int] = []
    while True:
        mended = ruled_out @ left
        worth = np.where(harm <= tolerance * mended, (mended - harm) / literals, 0)
        if worth.max() <= 0:
            break
        chosen.append(int(worth.argmax()))
        left[ruled_out[chosen[-1]]] = 0
    for index in sorted(chosen, key=lambda index: -literals[index]):
        others = [other for other in chosen if other != index]
        if not (ruled_out[index] & ~ruled_out[others].any(axis=0) & (surplus < 0)).any():
            chosen = others
    return [clauses[index] for index in chosen]


def _reading_order(clause: _Clause) -> tuple[int, int]:
    return clause.mask.bit_count(), clause.mask


def _flags(clause: _Clause, facts: Sequence[Fact]) -> tuple[ProgramTerm, ...]:
    """First the facts that must fail, so that it reads as an implication."""
    places = [place for place in range(len(facts)) if clause.mask >> place & 1]
    failing = [opposite(facts[place].term) for place in places if clause.values >> place & 1]
    holding = [facts[place].term for place in places if not clause.values >> place & 1]
    return (*failing, *holding)


def opposite(flag: ProgramTerm) -> ProgramTerm:
    """Not; for a count above 0, that it is 0."""
    if flag.op == "formula" and flag.detail == ">" and flag.args[1] == number(0):
        count = flag.args[0]
        if count.range[0] >= 0:
            return formula(count, "==", 0)
    return negate(flag)


def any_of(flags: Sequence[ProgramTerm]) -> ProgramTerm:
    return reduce(lambda left, right: formula(left, "max", right), flags)


def all_met(clauses: Clauses) -> ProgramTerm:
    return all_of([any_of(clause) for clause in clauses])


def all_of(conditions: Sequence[ProgramTerm]) -> ProgramTerm:
    return reduce(lambda left, right: formula(left, "min", right), conditions)


def conditions_of(flag: ProgramTerm) -> list[ProgramTerm]:
    """What `all_of` joined."""
    if flag.op == "formula" and flag.detail == "min":
        return [*conditions_of(flag.args[0]), flag.args[1]]
    return [flag]


def as_answer(is_member: ProgramTerm, label: int, goal: Goal) -> ProgramTerm:
    """The term that gives the class `label` where the flag is set, and the other elsewhere."""
    spelling = goal.spelling(goal.is_numeric).tolist()
    if goal.is_numeric and (spelling[label], spelling[1 - label]) == (1, 0):
        return is_member
    constant = number if goal.is_numeric else symbol
    return choose(is_member, constant(spelling[label]), constant(spelling[1 - label]))
