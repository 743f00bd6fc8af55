"""The weighted grammar: which primitives and macros the enumeration applies, and at what cost.

A production is a term with holes. Its cost says how seldom programs need it: one unit more halves
or thirds the number of variables that it gets tried on. Costs order the enumeration, and ties go
to the production listed first. They play no part in a program's score.

`Production(cost, term)` is a primitive, and `m.name.costing(cost, ...)` a macro.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from tprog.learners.search import macros as m
from tprog.learners.search.config import SearchConfig
from tprog.learners.search.macros import MACROS, Production
from tprog.learners.search.primitives import (
    LENGTH,
    add_up,
    at_nearest,
    attend,
    choose,
    count,
    extreme,
    formula,
    hole,
    member,
    negate,
    neighbour,
    product,
    read_at,
    symbol,
    total,
    varying,
)
from tprog.learners.search.terms import POSITION, START_CODE, TOKEN, HeadSpec, ProgramTerm, Sort
from tprog.learners.search.tricks import uses_any
from tprog.program.syntax import Span

Productions = Iterator[Production]
_ORDERED: tuple[Sort, ...] = ("token", "number")
_NUMBERS: tuple[Sort, ...] = ("number", "flag")
_VALUES: tuple[Sort, ...] = ("token", "number", "flag")
_ANY: tuple[Sort, ...] = (*_VALUES, "symbol")


def productions(
    vocabulary: Sequence[str], moduli: Sequence[int], causal: bool, config: SearchConfig
) -> list[Production]:
    """The grammar, cheapest first. `moduli` are the periods that the labels suggest."""
    lists_tokens = len(vocabulary) <= config.grammar.most_listed_tokens
    families = chain(
        _by_position(), _counts(), _sums(), _extremes(), _searches(), _flagged(), _orders(),
        _windows(), _nesting(), _arithmetic(vocabulary, lists_tokens), _with_constants(moduli),
        _comparisons(vocabulary, lists_tokens), _ties(vocabulary) if lists_tokens else (),
    )  # fmt: skip
    return allowed(families, causal, config)


def products(causal: bool, config: SearchConfig) -> list[Production]:
    """Productions that need a table, and so a length limit where a number grows with the input."""
    x = hole(0, "number")
    y = hole(1, "number")
    offers = [Production(6, product(x, op, LENGTH)) for op in ("*", "//", "%")]
    offers += [Production(cost, product(x, op, y)) for cost, op in ((7, "*"), (8, "//"), (8, "%"))]
    return allowed(offers, causal, config)


def allowed(offers: Iterable[Production], causal: bool, config: SearchConfig) -> list[Production]:
    """Each term once, at its lowest cost; if `causal`, only those that never look ahead."""
    if unknown := config.macros_off - MACROS.keys():
        raise ValueError(f"No macro is named {', '.join(sorted(unknown))}")
    cheapest: dict[ProgramTerm, Production] = {}
    for offer in sorted(offers, key=lambda offer: offer.cost):
        is_off = offer.macro in config.macros_off or uses_any(config.avoided, offer.term)
        if not is_off and (offer.term.is_causal or not causal):
            cheapest.setdefault(offer.term, offer)
    return list(cheapest.values())


def _by_position() -> Productions:
    """Reading at a fixed or computed position."""
    place = hole(1, "number")
    for sort in _ANY:
        x = varying(0, sort)
        for cost, offset in ((3, -1), (3, 1), (4, -2), (5, 2), (6, -3), (7, 3), (8, -4)):
            yield Production(cost, neighbour(x, offset))
        for cost, offset in ((5, -1), (5, 1), (6, -2), (6, 2), (7, -3), (7, 3)):
            yield m.rotated.costing(cost, x, "+", offset, forward=offset > 0)
        yield m.rotated.costing(6, x, "+", place, forward=True)
        yield m.rotated.costing(7, x, "-", place, forward=False)
        yield m.mirrored.costing(4, x)
        yield m.shifted.costing(6, x, "+", m.half_length())
        yield m.shifted.costing(6, x, "-", m.half_length())
        yield Production(4, read_at(1, x, span="upto"))
        yield m.near_the_end.costing(4, x, 0)
        yield Production(7, read_at(2, x))
        yield m.near_the_end.costing(7, x, -1)
        yield Production(3, read_at(place, x))
        yield Production(5, read_at(place, x, span="upto"))
        yield Production(4, read_at(place, x, offset=1))
        yield Production(6, read_at(place, x, offset=-1))
        yield m.shifted.costing(5, x, "-", place, "upto")
        yield m.shifted.costing(5, x, "+", place)
        if sort != "flag":
            yield m.with_neighbours.costing(4, x, "!=", -1)
            yield m.with_neighbours.costing(5, x, "!=", 1)


def _counts() -> Productions:
    """Counting, or adding up over, the positions whose key is like this one's."""
    for sort in _ANY:
        x = varying(0, sort)
        extra = 2 if sort == "flag" else 0  # `_sums` counts flags more directly.
        yield Production(3 + extra, count(x, "==", x))
        yield Production(4 + extra, count(x, "==", x, "upto"))
        yield Production(5 + extra, count(x, "==", x, "before"))
        yield Production(5 + extra, count(x, "==", x, "after"))
        yield m.no_duplicate.costing(4 + extra, x, "before")
        yield m.no_duplicate.costing(5 + extra, x, "after")
        yield m.run_number.costing(5 + extra, x)
        yield m.run_length.costing(6 + extra, x, "all")
        yield m.run_length.costing(6, x, "before")
        yield m.run_length.costing(6, x, "after")
        for value_sort in _NUMBERS:
            value = varying(1, value_sort)
            yield Production(5 + extra, total(x, x, value, HeadSpec("==")))
            yield Production(5 + extra, total(x, x, value, HeadSpec("==", "upto")))
        if sort in _ORDERED:
            yield from _ordered_counts(x)


def _ordered_counts(x: ProgramTerm) -> Productions:
    yield m.distinct_keys.costing(5, x, "upto")
    yield m.distinct_keys.costing(5, x, "all")
    for cost, op in ((5, "=="), (6, "<"), (6, ">")):
        yield m.distinct_tokens_by_key.costing(cost, x, op)
    for cost, op in ((5, "<"), (5, ">"), (6, "<="), (6, ">=")):
        yield Production(cost, count(x, op, x))
        yield Production(cost + 1, count(x, op, x, "before"))
        yield Production(cost + 1, count(x, op, x, "after"))
    query = hole(1, x.sort)
    for cost, op in ((6, "=="), (7, "<"), (7, ">")):
        yield Production(cost, count(query, op, x))
        yield Production(cost + 1, count(query, op, x, "upto"))
        yield Production(7, total(x, x, varying(1, "flag"), HeadSpec(op)))


def _sums() -> Productions:
    """Running and whole sums."""
    x = varying(0, "number")
    flag = varying(0, "flag")
    other = varying(1, "flag")
    spans: tuple[tuple[int, Span], ...] = ((3, "upto"), (3, "all"), (4, "after"), (5, "before"))
    for cost, span in spans:
        yield Production(cost, add_up(flag, span))
        yield Production(cost + 1, add_up(x, span))
        yield m.any_flag.costing(cost + 1, flag, span)
        yield m.balance.costing(cost + 1, flag, span)
        yield m.count_difference.costing(cost + 1, flag, other, span)
        yield m.parity.costing(cost + 2, flag, span)
        yield m.masked_sum.costing(cost + 2, other, x, span)
        yield m.signed_sum.costing(cost + 2, other, x, span)


def _extremes() -> Productions:
    """The smallest or largest key in a span, or another value at its position."""
    spans: tuple[tuple[int, Span], ...] = ((4, "all"), (4, "upto"), (6, "before"), (6, "after"))
    for sort in _ORDERED:
        key = varying(0, sort)
        for largest in (True, False):
            for cost, span in spans:
                yield Production(cost, extreme(key, key, largest, span))
            for value_sort in _ORDERED:
                value = varying(1, value_sort)
                yield Production(5, extreme(key, value, largest))
                yield Production(6, extreme(key, value, largest, "upto"))


def _ties(vocabulary: Sequence[str]) -> Productions:
    """As `_extremes`, but the order of the tokens breaks ties, and not their distance."""
    key = varying(0, "number")
    spans: tuple[Span, ...] = ("all", "upto")
    for span in spans:
        for cost, largest, ties in ((5, True, "<"), (7, True, ">"), (7, False, "<")):
            yield m.best_token.costing(cost, key, largest, ties, span, vocabulary)


def _searches() -> Productions:
    """The nearest position whose key stands in some relation to this one's, or to a query."""
    # A relation, and its costs looking back and looking ahead.
    relations = (("==", 4, 5), ("!=", 4, 5), (">", 6, 6), ("<", 6, 6), (">=", 7, 7), ("<=", 7, 7))
    queried = (
        (5, HeadSpec("==", "before")),
        (6, HeadSpec("==")),
        (7, HeadSpec("==", "after")),
        (6, HeadSpec(">=", prefer="smallest")),
        (7, HeadSpec(">", prefer="smallest")),
        (7, HeadSpec("<", prefer="largest")),
        (8, HeadSpec("<", "upto", "largest")),
        (8, HeadSpec(">", "upto", "smallest")),
    )
    for sort in _ORDERED:
        key = varying(0, sort)
        for op, back, ahead in relations:
            earlier = attend(key, key, POSITION, HeadSpec(op, "before"))
            yield m.distance_back.costing(back + 1, earlier)
            yield m.distance_back_or_zero.costing(back + 2, earlier)
            for value_sort in _ORDERED:
                value = varying(1, value_sort)
                yield Production(back, attend(key, key, value, HeadSpec(op, "before")))
                yield Production(ahead, attend(key, key, value, HeadSpec(op, "after")))
        yield m.outermost_occurrence.costing(6, key, first=True)
        yield m.outermost_occurrence.costing(7, key, first=False)
        for value_sort in _ORDERED:
            for cost, head in queried:
                yield Production(cost, attend(hole(1, sort), key, varying(2, value_sort), head))


def _flagged() -> Productions:
    """Reading at the latest, next, first or last position where a flag is set."""
    flag = varying(0, "flag")
    latest = m.filled_from(flag, POSITION, "before")
    yield m.distance_back.costing(4, latest)
    yield m.distance_to_next.costing(6, flag)
    yield m.distance_to_nearest.costing(6, flag)
    yield m.distance_back_or_zero.costing(6, latest)
    yield m.streak.costing(4, flag)
    yield m.longest_streak.costing(5, flag)
    for sort in _VALUES:
        x = varying(1, sort)
        yield m.filled_from.costing(4, flag, x, "before")
        yield Production(4, at_nearest(flag, x, "before"))
        yield Production(5, at_nearest(flag, x, "after"))
        yield Production(6, at_nearest(flag, x, "all"))
        yield m.filled_from.costing(6, flag, x, "after")
        yield m.at_first_flag.costing(5, flag, x)
        yield m.at_last_flag.costing(6, flag, x)
        if sort in _NUMBERS:
            yield m.segment_sum.costing(5, flag, x, "upto")
            yield m.segment_sum.costing(7, flag, x, "all")


def _orders() -> Productions:
    """Ranks, and values arranged by a key."""
    for sort in _VALUES:
        key = varying(0, sort)
        for op in ("<", ">"):
            yield m.sorted_keys.costing(4, key, op)
            yield m.stable_rank.costing(6, key, op)
            yield m.sorted_by.costing(4, key, op, TOKEN)
            yield m.sorted_by.costing(7, key, op, varying(1, "number"))
    flag = varying(0, "flag")
    yield m.at_running_count.costing(4, flag)
    yield m.filtered.costing(4, flag)
    yield m.without_repeats.costing(3, varying(0, "token"))


def _windows() -> Productions:
    """Two or three adjacent values combined."""
    x = varying(0, "number")
    for value, op in ((x, "+"), (x, "max"), (x, "min"), (varying(0, "flag"), "+")):
        yield m.with_neighbours.costing(5, value, op, -1)
        yield m.with_neighbours.costing(6, value, op, 1)
        yield m.with_neighbours.costing(6, value, op, -1, -2)
        yield m.with_neighbours.costing(6, value, op, -1, 1)
        yield m.both_neighbours.costing(6, value, op)
    yield m.with_neighbours.costing(5, x, "-", -1)
    for sort in _ORDERED:
        y = varying(0, sort)
        for op in ("<", ">"):
            yield m.with_neighbours.costing(5, y, op, -1)
            yield m.with_neighbours.costing(6, y, op, 1)
        yield m.agreements.costing(5, y, varying(1, sort))


def _nesting() -> Productions:
    opens = varying(0, "flag")
    for cost, value in ((4, TOKEN), (6, POSITION)):
        yield m.matching_opener.costing(cost, opens, value)
        yield m.enclosing_opener.costing(cost + 1, opens, value)
        yield m.matching_closer.costing(cost + 2, opens, value)
    yield m.floored.costing(6, add_up(varying(0, "number"), "upto"))
    yield m.floored.costing(6, m.balance(opens, "upto"))


def _arithmetic(vocabulary: Sequence[str], lists_tokens: bool) -> Productions:
    """Logic and arithmetic at one position. Of flags, `min` is "and" and `max` is "or"."""
    a = hole(0, "number")
    b = hole(1, "number")
    flag = hole(0, "flag")
    other = hole(1, "flag")
    yield Production(1, negate(flag))
    for cost, op in ((3, "min"), (4, "max"), (4, "!=")):
        yield Production(cost, formula(flag, op, other))
    for cost, op in ((3, "+"), (3, "-"), (5, "min"), (5, "max")):
        yield Production(cost, formula(a, op, b))
    yield m.absolute_difference.costing(5, a, b)
    yield m.absolute.costing(4, a)
    if lists_tokens:
        yield m.paired_with_token.costing(6, a, "+", vocabulary)
        yield m.paired_with_token.costing(6, a, "-", vocabulary)
    yield Production(5, formula(a, "+", other))
    yield Production(5, formula(a, "-", other))
    yield Production(5, formula(flag, "+", other))
    yield Production(3, choose(other, a, 0))
    yield m.signed.costing(6, other, a)


def _with_constants(moduli: Sequence[int]) -> Productions:
    a = hole(0, "number")
    for cost, op, constant in (
        (3, "%", 2), (4, "%", 3), (5, "//", 2), (5, "+", 1), (5, "-", 1), (5, "*", 2),
        (3, "==", 0), (4, "==", 1), (5, "==", 2), (4, "<", 0), (4, ">", 0), (4, ">", 1),
        (5, ">", 2), (6, ">", 3), (6, ">", 4), (6, "max", 0),
    ):  # fmt: skip
        yield Production(cost, formula(a, op, constant))
    for modulus in moduli:
        yield Production(3, formula(a, "%", modulus))
        yield Production(6, formula(a, "//", modulus))
        yield Production(6, formula(a, ">=", modulus))
        yield Production(5, formula(modulus - 1, "-", a))


def _comparisons(vocabulary: Sequence[str], lists_tokens: bool) -> Productions:
    for sort in _ORDERED:
        x = hole(0, sort)
        y = hole(1, sort)
        yield Production(3, formula(x, "==", y))
        yield Production(3, formula(x, "<", y))
        yield Production(6, choose(hole(2, "flag"), x, y))
    word = hole(0, "token")
    # A head that matches nothing gives the start marker.
    yield Production(5, formula(word, "==", symbol(START_CODE)))
    yield Production(4, formula(word, "==", hole(1, "symbol")))
    if lists_tokens:
        cost = 2 + len(vocabulary).bit_length()
        for code in range(len(vocabulary)):
            yield Production(cost, member(word, [code]))
