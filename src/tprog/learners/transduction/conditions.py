"""Which positions a piece may emit from: comparisons of columns, and pairs of those."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from tprog.learners.transduction.columns import POSITION
from tprog.learners.transduction.config import LIMITS, PRICES
from tprog.learners.transduction.sheet import Sheet
from tprog.learners.transduction.terms import NOTHING, Term, as_numbers, constant, formula, table
from tprog.program.operators import OPERATORS
from tprog.program.syntax import COMPARISONS, Operator

_LARGEST_COUNT = 10
# Words and letters are compared with the constants that they equal at least so often.
_LEAST_SIGHTINGS = 2
_MOST_CONSTANTS = 40
# Only cheap columns of tokens are compared with constants, and dear numbers only with a few.
_CHEAP = 6
_DEAR = 8
_FEW = 4
_FLAGS_FOR_ONCE = 300
_MOST_FIELDS = 4


class _Offer(NamedTuple):
    """A condition whose term is only made if it is used."""

    bits: float
    holds: np.ndarray
    make: Callable[[], Term | None]
    is_scalar: bool = False
    once: bool = False


class Conditions:
    """Distinct conditions, the cheapest first. The very first holds everywhere, and has no term.

    One that is `once` holds at most at the last token.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        always = _Offer(0, np.ones(sheet.size, bool), lambda: None)
        plain = _distinct([always, *self._comparisons(), *self._memberships()])
        once = [
            _Offer(PRICES.once + each.bits, each.holds & sheet.is_last, each.make, once=True)
            for each in [always, *(each for each in plain if each.is_scalar)][:_FLAGS_FOR_ONCE]
        ]
        cheapest = _distinct([*plain, *once, *_pairs(plain[1:])])[: LIMITS.conditions]
        self._offers = _distinct([*cheapest, *self._ranges(), *self._fields()])
        self.bits = np.array([each.bits for each in self._offers])
        self.holds = np.array([each.holds[: sheet.labelled] for each in self._offers])
        self.once = np.array([each.once for each in self._offers])
        self.is_scalar = np.array([each.is_scalar for each in self._offers])
        self.counts = sheet.per_example(self.holds)

    def term(self, index: int) -> Term | None:
        return self._offers[index].make()

    def all_of(self, indices: Iterable[int]) -> Term | None:
        return reduce(lambda left, right: joined(left, "min", right), map(self.term, indices))

    def _comparisons(self) -> Iterator[_Offer]:
        sheet = self.sheet
        terms = sorted(sheet.terms.values(), key=lambda term: term.bits)
        for place, left in enumerate(terms):
            room = LIMITS.dearest_comparison - left.bits - PRICES.comparison
            others = [right for right in terms[place + 1 :] if right.bits <= room]
            if not sheet.columns.is_numeric:
                others = [right for right in others if self._alike(left, right)]
            rights = [*others, *self._constants(left)]
            yield from self._against(left, rights) if rights else ()

    @staticmethod
    def _alike(left: Term, right: Term) -> bool:
        return (left.sort == "token") == (right.sort == "token")

    def _constants(self, term: Term) -> list[Term]:
        sheet = self.sheet
        codes, sightings = np.unique(term.values[: sheet.labelled], return_counts=True)
        if term.sort != "token":
            small = np.arange(max(codes[0], -1), min(codes[-1], _LARGEST_COUNT) + 1).tolist()
            return [
                constant(code, sheet.size) for code in small[: None if term.bits < _DEAR else _FEW]
            ]
        if term.bits > _CHEAP:
            return []
        commonest = np.argsort(-sightings, kind="stable")[:_MOST_CONSTANTS]
        seen = codes[commonest[sightings[commonest] >= _LEAST_SIGHTINGS]]
        symbols = [sheet.symbol(code) for code in seen.tolist() if code != NOTHING]
        if not sheet.columns.is_numeric:
            return symbols
        # People choose round thresholds.
        round_ones = [code for code in range(10, 101, 10) if code <= codes[-1]]
        return [
            *symbols,
            *(constant(code, sheet.size, "amount") for code in range(_LARGEST_COUNT)),
            *(constant(code, sheet.size, "amount", 5) for code in round_ones),
        ]

    def _against(self, left: Term, rights: Sequence[Term]) -> Iterator[_Offer]:
        codes = np.array([right.values for right in rights])
        numbers = as_numbers(codes)
        as_symbols = np.array([left.sort == right.sort == "token" for right in rights])
        equal = np.where(as_symbols[:, None], left.values == codes, left.numbers == numbers)
        for op in COMPARISONS:
            is_equality = op in ("==", "!=")
            if is_equality:
                holds = equal if op == "==" else ~equal
            else:
                holds = OPERATORS[op].apply(left.numbers, numbers)
            for right, row in zip(rights, holds, strict=True):
                if left.sort == "token" and not (is_equality or self.sheet.columns.is_numeric):
                    continue
                bits = _comparison_bits(left, op, right)
                make = partial(formula, left, op, right, bits)  # type: ignore[arg-type]
                is_scalar = left.is_scalar and right.is_scalar
                yield _Offer(bits + left.bits + right.bits, row, make, is_scalar)

    def _memberships(self) -> Iterator[_Offer]:
        """The tokens that some output holds, listed by themselves or by the others."""
        sheet = self.sheet
        seen = np.unique(sheet.token.values[: sheet.labelled])
        is_kept = np.isin(seen, sheet.output)
        for listed, flag in ((seen[is_kept], 1), (seen[~is_kept], 0)):
            # Each token is in or out, so a list costs at most about a bit for each.
            bits = PRICES.table + min(len(listed) * sheet.token_bits, len(seen) + len(listed))
            term = table(sheet.token, dict.fromkeys(listed.tolist(), flag), 1 - flag, "count", bits)
            yield _offer(term)

    def _ranges(self) -> Iterator[_Offer]:
        """The positions between two fixed places."""
        position = self.sheet.terms[POSITION]
        to_come = self.sheet.terms[self.sheet.columns.to_come]
        highs = [*self._bounds(position, "<="), *self._bounds(to_come, ">=")]
        for low, high in product(self._bounds(position, ">"), highs):
            yield _between(low, high)

    def _fields(self) -> Iterator[_Offer]:
        """The fields between separators, counted from either end, and their first tokens."""
        sheet = self.sheet
        landmarks = sheet.columns.landmarks
        for landmark in landmarks:
            separator = sheet.symbol(sheet.codes.code(landmark.symbol))
            within = _offer(formula(sheet.token, "!=", separator, PRICES.comparison))
            at_start = self._compared(sheet.terms[landmark.since], "==", 1)
            beyond = self._compared(sheet.terms[landmark.before], ">", 0)
            yield beyond._replace(bits=beyond.bits - PRICES.unequal_count)
            for other in landmarks:
                short_of = self._compared(sheet.terms[other.so_far], "==", 0)
                yield _between(beyond, short_of)
            for name in (landmark.so_far, landmark.to_come):
                fields = [self._compared(sheet.terms[name], "==", n) for n in range(_MOST_FIELDS)]
                for field in (*fields, self._compared(sheet.terms[name], ">", 0)):
                    yield _joined(field, "min", within)
                    yield _joined(field, "min", at_start)

    def _bounds(self, term: Term, op: Operator) -> list[_Offer]:
        return [self._compared(term, op, limit) for limit in range(1, _LARGEST_COUNT)]

    def _compared(self, term: Term, op: Operator, number: int) -> _Offer:
        return _offer(formula(term, op, constant(number, self.sheet.size), PRICES.comparison))


def _comparison_bits(left: Term, op: str, right: Term) -> float:
    counts = [term for term in (left, right) if term.sort == "count"]
    if right.op == "constant":
        return PRICES.comparison + (PRICES.unequal_count if counts and op == "!=" else 0)
    if len(counts) == 2 and not (left.is_scalar or right.is_scalar):
        return PRICES.comparison + PRICES.moving_counts
    return PRICES.comparison + (PRICES.across_sorts if len(counts) == 1 else 0)


def _offer(term: Term) -> _Offer:
    return _Offer(term.bits, term.values > 0, lambda: term)


def joined(first: Term | None, op: Operator, second: Term | None) -> Term | None:
    """Both conditions ("min") or either ("max"). None holds everywhere."""
    if first is None or second is None:
        return (first or second) if op == "min" else None
    return formula(first, op, second, PRICES.both if op == "min" else PRICES.either)


def _joined(first: _Offer, op: Operator, second: _Offer) -> _Offer:
    holds = first.holds & second.holds if op == "min" else first.holds | second.holds
    bits = first.bits + second.bits + (PRICES.both if op == "min" else PRICES.either)
    return _Offer(bits, holds, lambda: joined(first.make(), op, second.make()))


def _between(start: _Offer, stop: _Offer) -> _Offer:
    """Two bounds on the position are one slice, which costs less than any two conditions."""
    both = _joined(start, "min", stop)
    return both._replace(bits=both.bits - PRICES.shared_bound)


def _pairs(plain: Sequence[_Offer]) -> Iterator[_Offer]:
    cheapest = [each for each in plain if not each.is_scalar][: LIMITS.paired_conditions]
    for first, second in combinations(cheapest, 2):
        yield _joined(first, "min", second)
    for first, second in combinations(cheapest[: len(cheapest) // 2], 2):
        yield _joined(first, "max", second)


def _distinct(offers: Sequence[_Offer]) -> list[_Offer]:
    kept: dict[bytes, _Offer] = {}
    for each in sorted(offers, key=lambda offer: offer.bits):
        kept.setdefault(each.holds.tobytes(), each)
    kept.pop(bytes(len(offers[0].holds)), None)
    return list(kept.values())
