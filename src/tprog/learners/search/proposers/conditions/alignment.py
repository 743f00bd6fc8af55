"""Lining a part of a sequence up with the parts before it, position by position."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from tprog.learners.search.config import BITS
from tprog.learners.search.primitives import (
    add_up,
    attend,
    choose,
    formula,
    read_at,
    read_digits,
    settled,
    symbol,
    total,
)
from tprog.learners.search.proposers.conditions.shape import after_marker, before_marker
from tprog.learners.search.substitution import substitute
from tprog.learners.search.terms import POSITION, START_CODE, TOKEN, ProgramTerm

# Below the keys that heads compare, which are mostly counts and positions.
_NO_KEY = -30


class Source(NamedTuple):
    """The stretch that opens a sequence, where `inside` is set. A part lies `distance` after it."""

    inside: ProgramTerm
    distance: ProgramTerm


def place_of(marker: int) -> ProgramTerm:
    """The marker's position."""
    return formula(add_up(before_marker(marker), "all"), "+", 1)


def _moved(value: ProgramTerm, distance: ProgramTerm) -> ProgramTerm:
    """The value from so far back. The shape pays for the distance, so it costs nothing here.

    On members alone, the search would find shorter ways to it that no reader could follow.
    """
    return read_at(settled(formula(POSITION, "-", distance), 0.0), value)


def carried_over(term: ProgramTerm, source: Source) -> ProgramTerm:
    """At each position of the part, what the term gives opposite it if the source stands alone.

    Sums, and most heads, are kept from looking past the source. The rest is a guess to be tested.
    """
    confined: dict[ProgramTerm, ProgramTerm] = {}
    for part in term.parts:
        rebuilt = substitute(part, {arg: confined[arg] for arg in part.args})
        looks_ahead = part.op in ("attend", "sum") and part.detail.span in ("all", "after")
        confined[part] = _confined(rebuilt, source.inside) if looks_ahead else rebuilt
    return _moved(confined[term], source.distance)


def _confined(term: ProgramTerm, inside: ProgramTerm) -> ProgramTerm:
    query, key, value = term.args
    head = term.detail
    if term.op == "sum":
        return total(query, key, inside if value.is_constant else choose(inside, value, 0), head)
    if not key.is_number and head.op == "==":
        return attend(query, choose(inside, key, symbol(START_CODE)), value, head)
    avoids_low_keys = head.op in ("==", ">", ">=") or head.prefer == "largest"
    if key.is_number and key != POSITION and avoids_low_keys:
        return attend(query, choose(inside, key, _NO_KEY), value, head)
    return term


class Fields:
    """The stretches between some `markers`, which are in order. The part is the last stretch."""

    def __init__(self, markers: Sequence[int], vocabulary: Sequence[str]) -> None:
        self._markers = markers
        self._digits = read_digits(TOKEN, vocabulary)

    def columns(self) -> list[ProgramTerm]:
        """What each earlier field has as far in as a position is in the part, and how far that is.

        Digits are read as numbers, which are 0 past the end of their field, and are added up too.
        """
        found = [settled(moved, BITS.variable) for _, moved in self._lined_up()]
        if self._digits and len(found) > 1:
            found.insert(0, reduce(lambda left, right: formula(left, "+", right), found))
        return [*found, formula(POSITION, "-", place_of(self._markers[-1]))]

    def digits_fit(self) -> list[ProgramTerm]:
        """That no field has a digit other than 0 beyond the columns that the part has."""
        if self._digits is None:
            return []
        return [
            formula(add_up(moved, "all"), "==", add_up(field, "all"))
            for field, moved in self._lined_up()
        ]

    def _lined_up(self) -> Iterator[tuple[ProgramTerm, ProgramTerm]]:
        """Each earlier field where it stands, and moved to where the part begins."""
        last = self._markers[-1]
        for opening, closing in zip([None, *self._markers], self._markers, strict=False):
            inside = before_marker(closing)
            distance = place_of(last)
            if opening is not None:
                inside = formula(after_marker(opening), "min", inside)
                distance = formula(distance, "-", place_of(opening))
            field = choose(inside, self._digits, 0) if self._digits else TOKEN
            yield field, _moved(field, distance)
