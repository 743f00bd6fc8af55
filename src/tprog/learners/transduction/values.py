"""The cheapest term that has given values at given positions."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from tprog.learners.transduction.conditions import Conditions
from tprog.learners.transduction.config import PRICES
from tprog.learners.transduction.sheet import Sheet
from tprog.learners.transduction.terms import (
    FIRST_WORD,
    NOTHING,
    Term,
    as_numbers,
    choose,
    constant,
    formula,
    only_where,
    table,
)
from tprog.program.syntax import Operator

# Only so many of the cheapest columns are multiplied, tabulated or added to another.
_COMBINED = 40
# A choice tries so many terms for its first branch, each right on at least this share.
_FIRST_BRANCHES = 3
_LEAST_BRANCH_SHARE = 0.2
_CHOICES = 12
_LARGEST_MODULUS = 100


def is_function(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each row of keys, whether some key recurs, and equal keys always want the same."""
    order = np.argsort(keys, axis=1)
    is_repeat = np.diff(np.take_along_axis(keys, order, axis=1), axis=1) == 0
    clashes = is_repeat & (np.diff(wanted[order], axis=1) != 0)
    return is_repeat.any(axis=1) & ~clashes.any(axis=1)


def is_line(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each row of keys, whether what is wanted is a multiple of it, give or take a constant."""
    run = as_numbers(keys) - as_numbers(keys[:, :1])
    rise = as_numbers(wanted) - as_numbers(wanted[:1])
    other = np.abs(rise).argmax()
    return (run[:, other] != 0) & (run * rise[other] == run[:, [other]] * rise).all(axis=1)


class ValueSolver:
    def __init__(self, sheet: Sheet, conditions: Conditions, terms: list[Term]) -> None:
        self.sheet = sheet
        self.conditions = conditions
        self.terms = terms
        self.codes = np.array([term.values for term in self.terms])
        self.numbers = as_numbers(self.codes)
        self.bits = np.array([term.bits for term in self.terms])
        self._tests = np.flatnonzero(~conditions.once)[1:]
        self._holds = np.ascontiguousarray(conditions.holds[self._tests].T)

    def solve(self, places: np.ndarray, wanted: np.ndarray, room: float, depth: int) -> Term | None:
        """One of under `room` bits, with choices nested at most `depth` deep."""
        if not len(places):
            return None
        matches = self.codes[:, places] == wanted
        best = None
        for term in self._plain(places, wanted, matches):
            if term.bits < room and np.array_equal(term.values[places], wanted):
                best = term
                room = term.bits
        if depth and room > PRICES.choice + self.conditions.bits[self._tests[0]] + 2:
            return self._choice(places, wanted, matches, room, depth) or best
        return best

    def total(self, wanted: np.ndarray) -> Term | None:
        """A count or sum of the tokens that a condition holds for, with each example's value."""
        sheet = self.sheet
        conditions = self.conditions
        sums = sheet.per_example(conditions.holds * sheet.token.numbers[: sheet.labelled])
        for totals, adds_tokens in ((conditions.counts, False), (sums, True)):
            for index in self._tests[(totals[self._tests] == wanted).all(axis=1)][:1].tolist():
                if test := conditions.term(index):
                    term = only_where(test, sheet.token) if adds_tokens else test
                    return sheet.total(term, "all", "forward", PRICES.total)
        return None

    def _plain(self, places: np.ndarray, wanted: np.ndarray, matches: np.ndarray) -> Iterator[Term]:
        """Likely terms, which are still to be checked."""
        if (wanted == wanted[0]).all():  # a column that happens to agree would only obscure it
            yield self.sheet.symbol(int(wanted[0]))
            return
        exact = np.flatnonzero(matches.all(axis=1))
        if len(exact):
            yield self.terms[exact[0]]
        if wanted.min() == 0 and wanted.max() == 1:
            agree = (self._holds[places] == wanted[:, None]).all(axis=0)
            if agree.any() and (flag := self.conditions.term(self._tests[agree.argmax()])):
                yield flag
        if wanted.max() < FIRST_WORD:
            yield from self._arithmetic(places, wanted)
        yield from self._tables(places, wanted)

    def _arithmetic(self, places: np.ndarray, wanted: np.ndarray) -> Iterator[Term]:
        numbers = self.numbers[:, places]
        other = int(np.argmax(wanted != wanted[0]))
        run = numbers[:, other] - numbers[:, 0]
        slopes = (wanted[other] - wanted[0]) // np.where(run, run, 1)
        rest = wanted - slopes[:, None] * numbers
        for index in np.flatnonzero((rest == rest[:, :1]).all(axis=1))[:2].tolist():
            yield self._line(self.terms[index], int(slopes[index]), int(rest[index, 0]))
        # Two columns and a constant: their steps from the first place must add up.
        steps = numbers - numbers[:, :1]
        with_steps = {row.tobytes(): i for i, row in reversed(list(enumerate(steps)))}
        goal = wanted - wanted[0]
        for index, term in enumerate(self.terms[:_COMBINED]):
            for op, needed in (("+", goal - steps[index]), ("-", goal + steps[index])):
                if (found := with_steps.get(needed.tobytes())) is not None:
                    pair = formula(self.terms[found], op, term, PRICES.arithmetic)  # type: ignore[arg-type]
                    yield self._line(pair, 1, int(wanted[0] - pair.values[places[0]]))
        yield from self._extremes(numbers, wanted)
        yield from self._window(places, wanted)
        modulus = int(wanted.max()) + 1
        if wanted.min() >= 0 and modulus <= _LARGEST_MODULUS:
            divisor = constant(modulus, self.sheet.size)
            for slope in (1, -1):
                rest = (wanted - slope * numbers[:_COMBINED]) % modulus
                for index in np.flatnonzero((rest == rest[:, :1]).all(axis=1))[:1].tolist():
                    shifted = self._line(self.terms[index], slope, int(rest[index, 0]))
                    yield formula(shifted, "%", divisor, PRICES.arithmetic)

    def _extremes(self, numbers: np.ndarray, wanted: np.ndarray) -> Iterator[Term]:
        """The larger or smaller of two columns, or of a column and a constant."""
        ways: dict[Operator, int] = {"max": 1, "min": -1}
        for op, sign in ways.items():
            bounded = np.flatnonzero((sign * numbers <= sign * wanted).all(axis=1))[:_COMBINED]
            limit = sign * int((sign * wanted).min())
            terms = [*(self.terms[index] for index in bounded), constant(limit, self.sheet.size)]
            misses = np.vstack([numbers[bounded] != wanted, limit != wanted]).astype(np.float32)
            for first, second in np.argwhere(np.triu(misses @ misses.T == 0, 1))[
                :_CHOICES
            ].tolist():
                yield formula(terms[first], op, terms[second], PRICES.arithmetic)

    def _window(self, places: np.ndarray, wanted: np.ndarray) -> Iterator[Term]:
        """Whole multiples of the numbers around a position, added up."""
        sheet = self.sheet
        terms = [sheet.terms[name] for name in sheet.columns.window]
        if len(places) < 2 * len(terms) or sheet.token not in self.terms:
            return
        numbers = np.stack([term.numbers[places] for term in terms], axis=1)
        weights = np.linalg.lstsq(numbers, wanted, rcond=None)[0].round().astype(int)
        if weights.any() and np.array_equal(numbers @ weights, wanted):
            pairs = zip(terms, weights.tolist(), strict=True)
            parts = [self._line(term, weight, 0) for term, weight in pairs if weight]
            yield reduce(lambda left, right: formula(left, "+", right, PRICES.arithmetic), parts)

    def _line(self, term: Term, slope: int, offset: int) -> Term:
        size = self.sheet.size
        if slope == -1:
            return formula(constant(offset, size), "-", term, PRICES.arithmetic)
        if slope != 1:
            term = formula(term, "*", constant(slope, size), PRICES.arithmetic)
        if offset:
            op = "+" if offset > 0 else "-"
            return formula(term, op, constant(abs(offset), size), PRICES.arithmetic)  # type: ignore[arg-type]
        return term

    def _tables(self, places: np.ndarray, wanted: np.ndarray) -> Iterator[Term]:
        """Each entry costs what its token would, and more, so a table only wins by being reused."""
        keys = self.codes[:_COMBINED, places]
        for index in np.flatnonzero(is_function(keys, wanted)).tolist():
            key = self.terms[index]
            if key.sort == "token" and NOTHING not in keys[index]:
                rows = dict(zip(keys[index].tolist(), wanted.tolist(), strict=True))
                bits = PRICES.table + len(rows) * (1 + self.sheet.token_bits)
                yield table(key, rows, NOTHING, "token", bits)

    def _choice(
        self, places: np.ndarray, wanted: np.ndarray, matches: np.ndarray, room: float, depth: int
    ) -> Term | None:
        best = None
        for then, otherwise in self._branches(places, wanted, matches, room, depth):
            if PRICES.choice + then.bits + otherwise.bits >= room:
                continue
            holds = self._holds[places[otherwise.values[places] != wanted]].all(axis=0)
            holds &= ~self._holds[places[then.values[places] != wanted]].any(axis=0)
            if holds.any() and (test := self.conditions.term(self._tests[holds.argmax()])):
                term = choose(test, then, otherwise, PRICES.choice)
                if term.bits < room and np.array_equal(term.values[places], wanted):
                    best = term
                    room = term.bits
        return best

    def _branches(
        self, places: np.ndarray, wanted: np.ndarray, matches: np.ndarray, room: float, depth: int
    ) -> Iterator[tuple[Term, Term]]:
        """Pairs of terms of which one or the other is right at every place."""
        codes, sightings = np.unique(wanted, return_counts=True)
        common = codes[np.argsort(-sightings, kind="stable")[:2]]
        terms = [*self.terms, *map(self.sheet.symbol, common.tolist())]
        bits = np.array([term.bits for term in terms])
        misses = ~np.vstack([matches, wanted == common[:, None]])
        shares = 1 - misses.mean(axis=1)
        useful = np.flatnonzero((shares >= _LEAST_BRANCH_SHARE) & (shares < 1))
        wrong = misses.astype(np.float32)
        firsts, seconds = np.nonzero((wrong[useful] @ wrong.T == 0) & (shares < 1))
        firsts = useful[firsts]
        for pair in np.argsort(bits[firsts] + bits[seconds], kind="stable")[:_CHOICES].tolist():
            yield terms[seconds[pair]], terms[firsts[pair]]
        worth = shares[useful] * len(places) * self.sheet.token_bits - 2 * bits[useful]
        for index in useful[np.argsort(-worth, kind="stable")[:_FIRST_BRANCHES]].tolist():
            left = misses[index]
            spare = room - PRICES.choice - bits[index] - self.conditions.bits[self._tests[0]]
            if other := self.solve(places[left], wanted[left], spare, depth - 1):
                yield other, terms[index]
