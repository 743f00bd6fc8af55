"""The ways to make a new variable from known ones, and what each costs the enumeration.

A move is a term with holes. Its cost says how seldom programs need it: one unit more halves or
thirds the number of variables that it gets tried on. Costs order the search and nothing else.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from tprog.program.syntax import Span
from tprog.program.text import shape_of
from tprog.search.corpus import as_integer
from tprog.search.terms import (
    POSITION,
    START_CODE,
    TOKEN,
    Listing,
    Look,
    Sort,
    Term,
    attend,
    choose,
    formula,
    hole,
    member,
    negate,
    product,
    symbol,
    total,
)


class Priced(NamedTuple):
    cost: int
    term: Term


Offers = Iterator[tuple[int, Term]]
_VALUES: tuple[Sort, ...] = ("token", "number", "flag")
_ORDERED: tuple[Sort, ...] = ("token", "number")


def count(query: Term | int, op: str, key: Term, span: Span = "all") -> Term:
    return total(query, key, 1, Look(op, span))


def add_up(value: Term | int, span: Span) -> Term:
    return total(0, POSITION, value, Look("any", span))


LENGTH = add_up(1, "all")
FROM_END = formula(add_up(1, "after"), "+", 1)
HALF = formula(LENGTH, "//", 2)


def neighbour(value: Term, offset: int) -> Term:
    look = Look("==", "before" if offset < 0 else "after", offset=offset)
    return attend(POSITION, POSITION, value, look)


def read_at(place: Term | int, value: Term, offset: int = 0, span: Span = "all") -> Term:
    return attend(place, POSITION, value, Look("==", span, offset=offset))


def extreme(key: Term, value: Term, largest: bool, span: Span = "all") -> Term:
    return attend(0, key, value, Look("any", span, "largest" if largest else "smallest"))


def where(flag: Term, value: Term, span: Span) -> Term:
    return attend(1, flag, value, Look("==", span))


def round_the_end(place: Term, forward: bool) -> Term:
    """A position that has run off one end of the sequence comes back at the other."""
    if forward:
        return choose(formula(place, ">", LENGTH), formula(place, "-", LENGTH), place)
    return choose(formula(place, "<", 1), formula(place, "+", LENGTH), place)


def distance_to(place: Term) -> Term:
    """How far back a position that a head found is, or 0 if it found none."""
    return choose(place, formula(POSITION, "-", place), 0)


def stable_rank(key: Term, op: str) -> Term:
    return formula(count(key, op, key), "+", count(key, "==", key, "upto"))


def arrange(key: Term, op: str, value: Term) -> Term:
    """The values in the order of their keys."""
    return attend(POSITION, stable_rank(key, op), value, Look("=="))


def seeds(vocabulary: Sequence[str], causal: bool) -> list[Priced]:
    """The variables that everything else is made from."""
    offers = [(0, TOKEN), (1, POSITION), (2, LENGTH), (3, FROM_END), *_token_views(vocabulary)]
    offers += [
        (4, HALF),
        (5, formula(formula(POSITION, "+", 1), "//", 2)),
        (4, formula(POSITION, "%", 2)),
    ]
    return _allowed(offers, causal)


def read_digits(word: Term, vocabulary: Sequence[str]) -> Term | None:
    """The number that a token spells, or 0; None if no token spells another number than 0."""
    values = [as_integer(text) for text in vocabulary]
    rows = tuple(((code,), value) for code, value in enumerate(values) if value)
    sort: Sort = "flag" if {value for _, value in rows} == {1} else "number"
    return Term("table", sort, (word,), Listing(rows, 0, plain=True)) if rows else None


def _token_views(vocabulary: Sequence[str]) -> Offers:
    codes = range(len(vocabulary))
    if digits := read_digits(TOKEN, vocabulary):
        yield 1, digits
    shapes = [shape_of(word)[:1] if word[:1].isalnum() else "" for word in vocabulary]
    for shape in dict.fromkeys(shapes):
        yield 2, member(TOKEN, [code for code in codes if shapes[code] == shape])
    # Unicode marks the characters that open a bracket; "<" and ">" are used so too.
    for kind, sign in (("Ps", "<"), ("Pe", ">")):
        if found := [c for c in codes if _is_bracket(vocabulary[c], kind, sign)]:
            yield 2, member(TOKEN, found)
    for code in codes if len(codes) <= 128 else ():
        alike = shapes.count(shapes[code])
        yield 2 + (alike > 3) + (alike > 6) + (alike > 30), member(TOKEN, [code])
    if len(codes) <= 6:
        for pair in combinations(codes, 2):
            yield 4 + (len(codes) > 4), member(TOKEN, pair)


def _is_bracket(word: str, category: str, sign: str) -> bool:
    return word == sign or (len(word) == 1 and unicodedata.category(word) == category)


def all_moves(vocabulary: Sequence[str], moduli: Sequence[int], causal: bool) -> list[Priced]:
    families = (_by_position(), _counts(), _sums(), _extremes(), _searches(), _flagged(), _orders())
    offers = [offer for family in (*families, _windows(), _nesting()) for offer in family]
    return _allowed([*offers, *_local(vocabulary, moduli)], causal)


def _allowed(offers: Sequence[tuple[int, Term]], causal: bool) -> list[Priced]:
    cheapest: dict[Term, int] = {}
    for cost, term in sorted(offers, key=lambda offer: offer[0]):
        if term.is_causal or not causal:
            cheapest.setdefault(term, cost)
    return [Priced(cost, term) for term, cost in cheapest.items()]


def _varying(index: int, sort: Sort) -> Term:
    return hole(index, sort, varying=True)


def _by_position() -> Offers:
    for sort in (*_VALUES, "symbol"):
        x, place = _varying(0, sort), hole(1, "number")
        for cost, offset in ((3, -1), (3, 1), (4, -2), (5, 2), (6, -3), (7, 3), (8, -4)):
            yield cost, neighbour(x, offset)
        for cost, offset in ((5, -1), (5, 1), (6, -2), (6, 2), (7, -3), (7, 3)):
            yield cost, read_at(round_the_end(formula(POSITION, "+", offset), offset > 0), x)
        yield 6, read_at(round_the_end(formula(POSITION, "+", place), True), x)
        yield 7, read_at(round_the_end(formula(POSITION, "-", place), False), x)
        yield 4, read_at(FROM_END, x)
        yield 6, read_at(formula(POSITION, "+", HALF), x)
        yield 6, read_at(formula(POSITION, "-", HALF), x)
        yield 4, read_at(1, x, span="upto")
        yield 4, read_at(LENGTH, x)
        yield 7, read_at(2, x)
        yield 7, read_at(LENGTH, x, -1)
        yield 3, read_at(place, x)
        yield 5, read_at(place, x, span="upto")
        yield 4, read_at(place, x, 1)
        yield 6, read_at(place, x, -1)
        yield 5, read_at(formula(POSITION, "-", place), x, span="upto")
        yield 5, read_at(formula(POSITION, "+", place), x)
        if sort != "flag":
            yield 4, formula(x, "!=", neighbour(x, -1))
            yield 5, formula(x, "!=", neighbour(x, 1))


def _windows() -> Offers:
    x = _varying(0, "number")
    for value, ops in ((x, ("+", "max", "min")), (_varying(0, "flag"), ("+",))):
        for op in ops:
            pair = formula(value, op, neighbour(value, -1))
            yield 5, pair
            yield 6, formula(value, op, neighbour(value, 1))
            yield 6, formula(pair, op, neighbour(value, -2))
            yield 6, formula(pair, op, neighbour(value, 1))
            yield 6, formula(neighbour(value, -1), op, neighbour(value, 1))
    yield 5, formula(x, "-", neighbour(x, -1))
    for sort in _ORDERED:
        y, other = _varying(0, sort), _varying(1, sort)
        for op in ("<", ">"):
            yield 5, formula(y, op, neighbour(y, -1))
            yield 6, formula(y, op, neighbour(y, 1))
        yield 5, add_up(formula(y, "==", other), "upto")


def _nesting() -> Offers:
    """A flag that opens a level, where anything else closes one; and a sum with a floor."""
    flag, x = _varying(0, "flag"), _varying(0, "number")
    depth = add_up(choose(flag, 1, -1), "upto")
    outer = formula(depth, "-", flag)
    for cost, value in ((4, TOKEN), (6, POSITION)):
        yield cost, attend(depth, outer, value, Look("==", "before"))
        yield cost + 1, attend(depth, outer, value, Look("==", "upto", offset=-1))
        yield cost + 2, attend(outer, depth, value, Look("==", "after"))
    for cost, level in ((6, add_up(x, "upto")), (6, depth)):
        yield cost, formula(level, "-", formula(extreme(level, level, False, "upto"), "min", 0))


def products(causal: bool) -> list[Priced]:
    """Moves that need a table, and so a length limit where a number grows with the input."""
    x, y = hole(0, "number"), hole(1, "number")
    offers = [(6, product(x, op, LENGTH)) for op in ("*", "//", "%")]
    offers += [(7, product(x, "*", y)), (8, product(x, "//", y)), (8, product(x, "%", y))]
    return _allowed(offers, causal)


def _counts() -> Offers:
    for sort in (*_VALUES, "symbol"):
        x, query = _varying(0, sort), hole(1, sort)
        extra = 2 * (sort == "flag")
        is_first = formula(count(x, "==", x, "before"), "==", 0)
        yield 3 + extra, count(x, "==", x)
        yield 4 + extra, count(x, "==", x, "upto")
        yield 5 + extra, count(x, "==", x, "before")
        yield 5 + extra, count(x, "==", x, "after")
        yield 4 + extra, is_first
        yield 5 + extra, formula(count(x, "==", x, "after"), "==", 0)
        runs = add_up(formula(x, "!=", neighbour(x, -1)), "upto")
        yield 5 + extra, runs
        yield 6 + extra, count(runs, "==", runs)
        yield 6, count(runs, "==", runs, "before")
        yield 6, count(runs, "==", runs, "after")
        for value_sort in ("number", "flag"):
            value = _varying(1, value_sort)
            yield 5 + extra, total(x, x, value, Look("=="))
            yield 5 + extra, total(x, x, value, Look("==", "upto"))
        if sort not in _ORDERED:
            continue
        yield 5, add_up(is_first, "upto")
        yield 5, add_up(is_first, "all")
        new_token = formula(count(TOKEN, "==", TOKEN, "before"), "==", 0)
        for cost, op in ((5, "=="), (6, "<"), (6, ">")):
            yield cost, total(x, x, new_token, Look(op))
        for op in ("<", ">", "<=", ">="):
            yield 4 + len(op), count(x, op, x)
            yield 5 + len(op), count(x, op, x, "before")
            yield 5 + len(op), count(x, op, x, "after")
        for op in ("==", "<", ">"):
            yield 6 + (op != "=="), count(query, op, x)
            yield 7 + (op != "=="), count(query, op, x, "upto")
            yield 7, total(x, x, _varying(1, "flag"), Look(op))


def _sums() -> Offers:
    x, flag, other = _varying(0, "number"), _varying(0, "flag"), _varying(1, "flag")
    spans: tuple[tuple[int, Span], ...] = ((3, "upto"), (3, "all"), (4, "after"), (5, "before"))
    for cost, span in spans:
        yield cost, add_up(flag, span)
        yield cost + 1, add_up(x, span)
        yield cost + 1, formula(add_up(flag, span), ">", 0)
        yield cost + 1, add_up(choose(flag, 1, -1), span)
        yield cost + 1, add_up(formula(flag, "-", other), span)
        yield cost + 2, formula(add_up(flag, span), "%", 2)


def _extremes() -> Offers:
    spans: tuple[tuple[int, Span], ...] = ((4, "all"), (4, "upto"), (6, "before"), (6, "after"))
    for sort in _ORDERED:
        key = _varying(0, sort)
        for largest in (True, False):
            for cost, span in spans:
                yield cost, extreme(key, key, largest, span)
            for value_sort in _ORDERED:
                value = _varying(1, value_sort)
                yield 5, extreme(key, value, largest)
                yield 6, extreme(key, value, largest, "upto")


def _searches() -> Offers:
    """The nearest position whose key stands in some relation to this one's."""
    for sort in _ORDERED:
        key = _varying(0, sort)
        for cost, op in ((4, "=="), (4, "!="), (6, ">"), (6, "<"), (7, ">="), (7, "<=")):
            earlier = attend(key, key, POSITION, Look(op, "before"))
            yield cost + 1, formula(POSITION, "-", earlier)
            yield cost + 2, distance_to(earlier)
            for value_sort in _ORDERED:
                value = _varying(1, value_sort)
                yield cost, attend(key, key, value, Look(op, "before"))
                yield cost + (cost < 6), attend(key, key, value, Look(op, "after"))
        for span, cost in (("upto", 6), ("all", 7)):
            # Of the positions with this key, the one that is its first or its last.
            rank = count(key, "==", key, "before" if span == "upto" else "after")
            marked = choose(rank, -30 if key.is_number else symbol(START_CODE), key)
            yield cost, attend(key, marked, POSITION, Look("==", span))  # type: ignore[arg-type]
        for value_sort in _ORDERED:
            query, value = hole(1, sort), _varying(2, value_sort)
            yield 5, attend(query, key, value, Look("==", "before"))
            yield 6, attend(query, key, value, Look("=="))
            yield 7, attend(query, key, value, Look("==", "after"))
            yield 6, attend(query, key, value, Look(">=", prefer="smallest"))
            yield 7, attend(query, key, value, Look(">", prefer="smallest"))
            yield 7, attend(query, key, value, Look("<", prefer="largest"))
            yield 8, attend(query, key, value, Look("<", "upto", "largest"))
            yield 8, attend(query, key, value, Look(">", "upto", "smallest"))


def _flagged() -> Offers:
    """Reading at the latest, next, first or last position where a flag is set."""
    flag = _varying(0, "flag")
    since = choose(flag, POSITION, where(flag, POSITION, "before"))
    yield 4, formula(POSITION, "-", since)
    yield 6, formula(where(flag, POSITION, "after"), "-", POSITION)
    nearest = choose(flag, POSITION, where(flag, POSITION, "all"))
    gap = formula(formula(POSITION, "-", nearest), "max", formula(nearest, "-", POSITION))
    yield 6, choose(nearest, gap, -1)
    yield 6, distance_to(since)
    first = formula(add_up(flag, "upto"), "==", 1)
    for sort in _VALUES:
        x = _varying(1, sort)
        yield 4, choose(flag, x, where(flag, x, "before"))
        yield 4, where(flag, x, "before")
        yield 5, where(flag, x, "after")
        yield 6, where(flag, x, "all")
        yield 6, choose(flag, x, where(flag, x, "after"))
        yield 5, where(formula(flag, "min", first), x, "all")
        yield 6, extreme(choose(flag, POSITION, 0), x, largest=True)
        segment = add_up(flag, "upto")
        if sort != "token":
            yield 5, total(segment, segment, x, Look("==", "upto"))
            yield 7, total(segment, segment, x, Look("=="))


def _orders() -> Offers:
    for sort in _VALUES:
        key = _varying(0, sort)
        for op in ("<", ">"):
            rank = count(key, f"{op}=", key)
            yield 4, attend(POSITION, rank, key, Look(">=", prefer="smallest"))
            yield 6, stable_rank(key, op)
            yield 4, arrange(key, op, TOKEN)
            yield 7, arrange(key, op, _varying(1, "number"))
    flag = _varying(0, "flag")
    yield 4, attend(POSITION, add_up(flag, "upto"), TOKEN, Look("=="))
    # The n-th flagged token: of the positions with one running count, it is the flagged one.
    yield 4, attend(POSITION, choose(flag, add_up(flag, "upto"), 0), TOKEN, Look("=="))


def _local(vocabulary: Sequence[str], moduli: Sequence[int]) -> Offers:
    a, b, flag, other = hole(0, "number"), hole(1, "number"), hole(0, "flag"), hole(1, "flag")
    yield 1, negate(flag)
    yield 3, formula(flag, "min", other)
    yield 4, formula(flag, "max", other)
    yield 4, formula(flag, "!=", other)
    for cost, op in ((3, "+"), (3, "-"), (5, "min"), (5, "max")):
        yield cost, formula(a, op, b)
    yield 5, formula(formula(a, "-", b), "max", formula(b, "-", a))
    yield 5, formula(a, "+", other)
    yield 5, formula(a, "-", other)
    yield 5, formula(flag, "+", other)
    yield 3, choose(other, a, 0)
    yield 6, choose(other, a, formula(0, "-", a))
    for cost, op, constant in (
        (3, "%", 2), (4, "%", 3), (5, "//", 2), (5, "+", 1), (5, "-", 1), (5, "*", 2),
        (3, "==", 0), (4, "==", 1), (5, "==", 2), (4, "<", 0), (4, ">", 0), (4, ">", 1),
        (5, ">", 2), (6, ">", 3), (6, ">", 4), (6, "max", 0),
    ):  # fmt: skip
        yield cost, formula(a, op, constant)
    for modulus in moduli:
        yield 3, formula(a, "%", modulus)
        yield 6, formula(a, "//", modulus)
        yield 6, formula(a, ">=", modulus)
        yield 5, formula(modulus - 1, "-", a)
    for sort in _ORDERED:
        x, y = hole(0, sort), hole(1, sort)
        yield 3, formula(x, "==", y)
        yield 3, formula(x, "<", y)
        yield 6, choose(hole(2, "flag"), x, y)
    word = hole(0, "token")
    yield 5, formula(word, "==", symbol(START_CODE))
    yield 4, formula(word, "==", hole(1, "symbol"))
    for code in range(len(vocabulary)) if len(vocabulary) <= 64 else ():
        yield 2 + len(vocabulary).bit_length(), member(word, [code])
