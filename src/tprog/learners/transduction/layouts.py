"""The output's length as a goal of its own: which positions emit, given only how many tokens do.

Once a layout has the right length in every example, each output token has its position, and what
the positions emit is a question of tagging.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tprog.learners.transduction.columns import POSITION
from tprog.learners.transduction.conditions import Conditions, joined
from tprog.learners.transduction.config import LIMITS, PRICES
from tprog.learners.transduction.sheet import Sheet
from tprog.learners.transduction.terms import (
    Order,
    Term,
    choose,
    constant,
    formula,
    only_where,
    table,
)
from tprog.learners.transduction.values import is_function, is_line
from tprog.program.syntax import Operator, Span

_MOST_CELLS = 4
_FIRST_OF_PAIRS = 30
_NARROWING = 10
_LONGEST_SLICE = 5
_SLICED = 200
_GATED_COUNTS = 12
# How a count of the tokens on one side says that this one is near that end, or far from it.
_NEAR_AND_FAR: dict[Span, tuple[Operator, Operator]] = {"upto": ("<=", ">"), "after": ("<", ">=")}


class Layout(NamedTuple):
    """For each cell, how often it is emitted: None for once at every position."""

    times: tuple[Term | None, ...]
    bits: float


class Layouts:
    def __init__(self, sheet: Sheet, conditions: Conditions) -> None:
        self.sheet = sheet
        self.conditions = conditions
        self._with_counts: dict[bytes, list[int]] = {}
        for index in np.flatnonzero(~conditions.once).tolist():
            self._with_counts.setdefault(conditions.counts[index].tobytes(), []).append(index)
        self._repeats = list(self._counts())
        times = np.array([np.maximum(term.numbers, 0) for term in self._repeats])
        self._repeat_totals = sheet.per_example(times)

    def of_length(self, lengths: np.ndarray) -> list[Layout]:
        found = [*self._alike(lengths), *self._pairs(lengths), *self._repeated(lengths)]
        found.sort(key=lambda layout: layout.bits)
        return [*found[: LIMITS.layouts], *self._by_token(lengths)]

    def narrowed(self, lengths: np.ndarray, wanted: np.ndarray) -> list[Layout]:
        """Any condition together with a cheap one, if the tokens that they keep tell the output.

        There are too many such pairs to list, and too many of them have the right length.
        """
        conditions = self.conditions
        roomy = np.flatnonzero((conditions.counts >= lengths).all(axis=1) & ~conditions.once)[1:]
        pairs = []
        for cheap in roomy[:_NARROWING].tolist():
            both = conditions.holds[roomy] & conditions.holds[cheap]
            fits = (self.sheet.per_example(both) == lengths).all(axis=1)
            for order in ("forward", "backward") if fits.any() else ():
                visited = self.sheet.orders[order]
                places = visited[np.nonzero(both[fits][:, visited])[1]].reshape(-1, len(wanted))
                tells = is_function(self.sheet.token.values[places], wanted)
                pairs += [(cheap, other) for other in roomy[fits][tells][:2].tolist()]
        tests = (joined(conditions.term(a), "min", conditions.term(b)) for a, b in pairs)
        found = [Layout((test,), test.bits) for test in tests if test]
        return sorted(found, key=lambda layout: layout.bits)[: LIMITS.layouts]

    def sliced(self, lengths: np.ndarray, wanted: np.ndarray, order: Order) -> list[Layout]:
        """A filter, then this order, then a slice: a few tokens kept or dropped at one end."""
        sheet = self.sheet
        conditions = self.conditions
        visited = sheet.orders[order]
        found = []
        for size in range(1, _LONGEST_SLICE + 1):
            for keeps in (True, False):
                kept = np.minimum(conditions.counts, size)
                fits = ((kept if keeps else conditions.counts - kept) == lengths).all(axis=1)
                tests = np.flatnonzero(fits & ~conditions.once)[:_SLICED]
                holds = conditions.holds[tests][:, visited]
                running = np.cumsum(holds, axis=1)
                running -= (running - holds)[:, sheet.starts[sheet.owner]]
                after = conditions.counts[tests][:, sheet.owner] - running
                for at_start, is_near in ((True, running <= size), (False, after < size)):
                    places = visited[np.nonzero(holds & (is_near == keeps))[1]]
                    tokens = sheet.token.values[places].reshape(-1, len(wanted))
                    tells = (tokens == wanted).all(axis=1) | is_line(tokens, wanted)
                    found += [
                        self._slice(test, order, size, keeps, at_start)
                        for test in tests[tells][:2].tolist()
                    ]
        return sorted(found, key=lambda layout: layout.bits)[: LIMITS.layouts]

    def _slice(self, index: int, order: Order, size: int, keeps: bool, at_start: bool) -> Layout:
        sheet = self.sheet
        test = self.conditions.term(index)
        span: Span = "upto" if at_start else "after"
        near, far = _NEAR_AND_FAR[span]
        count = sheet.total(test or constant(1, sheet.size), span, order, 0)
        limit = constant(size, sheet.size)
        inside = formula(count, near if keeps else far, limit, 0)
        bits = self.conditions.bits[index] + PRICES.slice + limit.bits
        return Layout((joined(test, "min", inside),), bits)

    def matching(self, lengths: np.ndarray) -> list[int]:
        """Conditions that hold so often, without those that only the probes tell apart."""
        distinct: dict[bytes, int] = {}
        for index in self._with_counts.get(lengths.tobytes(), [])[: 8 * LIMITS.layouts]:
            distinct.setdefault(self.conditions.holds[index].tobytes(), index)
        return list(distinct.values())[: LIMITS.layouts]

    def _alike(self, lengths: np.ndarray) -> Iterator[Layout]:
        for cells in range(1, _MOST_CELLS + 1):
            for index in () if (lengths % cells).any() else self.matching(lengths // cells):
                bits = self.conditions.bits[index] + (cells - 1) * PRICES.cell
                yield Layout((self.conditions.term(index),) * cells, bits)

    def _pairs(self, lengths: np.ndarray) -> Iterator[Layout]:
        conditions = self.conditions
        for first in np.flatnonzero(~conditions.once)[:_FIRST_OF_PAIRS].tolist():
            for second in self.matching(lengths - conditions.counts[first])[:2]:
                if second > first and (conditions.holds[first] & conditions.holds[second]).any():
                    bits = conditions.bits[first] + conditions.bits[second] + PRICES.cell
                    times = (conditions.term(first), conditions.term(second))
                    yield Layout(times, bits)
                    yield Layout(times[::-1], bits)

    def _counts(self) -> Iterator[Term]:
        """Numbers that may say how often a position emits."""
        sheet = self.sheet
        yield from sheet.values
        for index in np.flatnonzero(~self.conditions.once)[1:_FIRST_OF_PAIRS].tolist():
            if test := self.conditions.term(index):
                for term in sheet.values[:_GATED_COUNTS]:
                    yield only_where(test, term)

    def _repeated(self, lengths: np.ndarray) -> Iterator[Layout]:
        if lengths.min() == lengths.max() > _MOST_CELLS:
            one, often, zero = (constant(n, self.sheet.size) for n in (1, int(lengths[0]), 0))
            is_first = formula(self.sheet.terms[POSITION], "==", one, 0)
            yield Layout((choose(is_first, often, zero, 0),), often.bits + PRICES.repeat)
        for index in np.flatnonzero((self._repeat_totals == lengths).all(axis=1))[:2].tolist():
            yield Layout((self._repeats[index],), self._repeats[index].bits + PRICES.repeat)

    def _by_token(self, lengths: np.ndarray) -> Iterator[Layout]:
        """Each symbol emits its own number of tokens, found by least squares."""
        sheet = self.sheet
        symbols = np.unique(sheet.token.values[: sheet.labelled])
        if len(symbols) >= len(lengths):
            return
        counts = sheet.per_example(sheet.token.values == symbols[:, None]).T
        sizes = np.linalg.lstsq(counts, lengths, rcond=None)[0].round().astype(int)
        fits = np.array_equal(counts @ sizes, lengths) and sizes.min() >= 0
        if not fits or sizes.min() == sizes.max() or sizes.max() > 2 * _MOST_CELLS:
            return
        flags = [
            table(sheet.token, dict.fromkeys(symbols[sizes > cell].tolist(), 1), 0, "count", 0)
            for cell in range(sizes.min(), sizes.max())
        ]
        yield Layout((*[None] * sizes.min(), *flags), PRICES.table + 2 * len(symbols))
