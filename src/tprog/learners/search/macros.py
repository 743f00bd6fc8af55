"""Macros: named compositions of primitives that the enumeration tries as one step.

A macro adds nothing to what can be expressed. It makes a program of several variables as cheap to
reach as one, so it is prior knowledge about which programs are likely. These were chosen with the
built-in tasks and the benchmarks' small tasks in view, and some are most of such a task's answer.
`SearchConfig.macros_off` switches any off by name; `benchmarks/ablation.py` measures the effect.

To add one, write a function with `@macro` and one sentence, and give it a cost in `grammar`.
"""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, ParamSpec

from tprog.learners.search.primitives import (
    LENGTH,
    add_up,
    at_nearest,
    attend,
    choose,
    count,
    extreme,
    formula,
    neighbour,
    read_at,
    symbol,
    token_number,
    total,
)
from tprog.learners.search.terms import POSITION, START_CODE, TOKEN, HeadSpec, ProgramTerm
from tprog.program.syntax import Span

# Stands for "no key" among numbers; keys seldom go so low.
_NO_NUMBER = -30

P = ParamSpec("P")


class Production(NamedTuple):
    """A term for the enumeration to try with every filling of its holes, and its macro, if any."""

    cost: int
    term: ProgramTerm
    macro: str | None = None


class Macro(Generic[P]):
    """Call it for its term, or call `costing` for a production that carries its name."""

    def __init__(self, expand: Callable[P, ProgramTerm]) -> None:
        self.name = expand.__name__
        self.__doc__ = expand.__doc__
        self._expand = expand

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> ProgramTerm:
        return self._expand(*args, **kwargs)

    def costing(self, cost: int, /, *args: P.args, **kwargs: P.kwargs) -> Production:
        return Production(cost, self._expand(*args, **kwargs), self.name)


MACROS: dict[str, Macro] = {}


def macro(expand: Callable[P, ProgramTerm]) -> Macro[P]:
    made = Macro(expand)
    MACROS[made.name] = made
    return made


# Positions


@macro
def position_from_end() -> ProgramTerm:
    """The position counted from the right, from 1."""
    return formula(add_up(1, "after"), "+", 1)


@macro
def half_length() -> ProgramTerm:
    """Half the length, rounded down."""
    return formula(LENGTH, "//", 2)


@macro
def half_position() -> ProgramTerm:
    """Half the position, rounded up: 1, 1, 2, 2 and so on."""
    return formula(formula(POSITION, "+", 1), "//", 2)


@macro
def in_first_half() -> ProgramTerm:
    """Whether the position is in the first half of the sequence."""
    return formula(POSITION, "<=", half_length())


@macro
def rotated(value: ProgramTerm, op: str, distance: ProgramTerm | int, forward: bool) -> ProgramTerm:
    """The value some distance away, where running off one end comes back at the other."""
    place = formula(POSITION, op, distance)
    if forward:
        wrapped = choose(formula(place, ">", LENGTH), formula(place, "-", LENGTH), place)
    else:
        wrapped = choose(formula(place, "<", 1), formula(place, "+", LENGTH), place)
    return read_at(wrapped, value)


@macro
def mirrored(value: ProgramTerm) -> ProgramTerm:
    """The value at the mirror-image position, which reverses a sequence."""
    return read_at(position_from_end(), value)


@macro
def shifted(value: ProgramTerm, op: str, distance: ProgramTerm, span: Span = "all") -> ProgramTerm:
    """The value a computed distance ahead or back."""
    return read_at(formula(POSITION, op, distance), value, span=span)


@macro
def near_the_end(value: ProgramTerm, offset: int) -> ProgramTerm:
    """The last value, or one just before it."""
    return read_at(LENGTH, value, offset)


# Windows


@macro
def with_neighbours(value: ProgramTerm, op: str, *offsets: int) -> ProgramTerm:
    """The value compared or combined with that of one or two positions near it."""
    result = value
    for offset in offsets:
        result = formula(result, op, neighbour(value, offset))
    return result


@macro
def both_neighbours(value: ProgramTerm, op: str) -> ProgramTerm:
    """The values on either side combined, without this one."""
    return formula(neighbour(value, -1), op, neighbour(value, 1))


@macro
def bigram(vocabulary: Sequence[str]) -> ProgramTerm:
    """One number for each pair of the previous token and this one."""
    return paired_with_token(neighbour(token_number(vocabulary), -1), "+", vocabulary)


# Counts


@macro
def no_duplicate(key: ProgramTerm, span: Span) -> ProgramTerm:
    """Whether this is the first occurrence of its key, or the last."""
    return formula(count(key, "==", key, span), "==", 0)


@macro
def distinct_keys(key: ProgramTerm, span: Span) -> ProgramTerm:
    """How many different keys there are, so far or in all."""
    return add_up(no_duplicate(key, "before"), span)


@macro
def distinct_tokens_by_key(key: ProgramTerm, op: str) -> ProgramTerm:
    """How many different tokens have a key equal to this one's, or smaller, or larger."""
    return total(key, key, no_duplicate(TOKEN, "before"), HeadSpec(op))


@macro
def run_number(key: ProgramTerm) -> ProgramTerm:
    """Which run of equal keys this position is in."""
    return add_up(with_neighbours(key, "!=", -1), "upto")


@macro
def run_length(key: ProgramTerm, span: Span) -> ProgramTerm:
    """The length of this run of equal keys, or of its part before or after this position."""
    run = run_number(key)
    return count(run, "==", run, span)


@macro
def agreements(left: ProgramTerm, right: ProgramTerm) -> ProgramTerm:
    """At how many positions so far two variables are equal."""
    return add_up(formula(left, "==", right), "upto")


# Sums


@macro
def any_flag(flag: ProgramTerm, span: Span) -> ProgramTerm:
    """Whether the flag is set anywhere in the span."""
    return formula(add_up(flag, span), ">", 0)


@macro
def parity(flag: ProgramTerm, span: Span) -> ProgramTerm:
    """Whether the flag is set an odd number of times."""
    return formula(add_up(flag, span), "%", 2)


@macro
def balance(flag: ProgramTerm, span: Span) -> ProgramTerm:
    """One up for each flag and one down for anything else, as for the depth of brackets."""
    return add_up(choose(flag, 1, -1), span)


@macro
def count_difference(flag: ProgramTerm, other: ProgramTerm, span: Span) -> ProgramTerm:
    """How many more times one flag is set than another."""
    return add_up(formula(flag, "-", other), span)


@macro
def masked_sum(flag: ProgramTerm, value: ProgramTerm, span: Span) -> ProgramTerm:
    """The sum of the flagged values."""
    return add_up(choose(flag, value, 0), span)


@macro
def signed_sum(flag: ProgramTerm, value: ProgramTerm, span: Span) -> ProgramTerm:
    """The flagged values less the others."""
    return add_up(signed(flag, value), span)


@macro
def segment_sum(flag: ProgramTerm, value: ProgramTerm, span: Span) -> ProgramTerm:
    """The sum within a segment, where each flag starts a new one."""
    segment = add_up(flag, "upto")
    return total(segment, segment, value, HeadSpec("==", span))


@macro
def floored(level: ProgramTerm) -> ProgramTerm:
    """A running sum as it would be if it could never fall below 0."""
    lowest = extreme(level, level, largest=False, span="upto")
    return formula(level, "-", formula(lowest, "min", 0))


# Nesting, where a flag opens a level and anything else closes one


def _depths(opens: ProgramTerm) -> tuple[ProgramTerm, ProgramTerm]:
    """The depth after each position, and the depth just outside its bracket."""
    depth = balance(opens, "upto")
    return depth, formula(depth, "-", opens)


@macro
def matching_opener(opens: ProgramTerm, value: ProgramTerm) -> ProgramTerm:
    """At a closing bracket, the value at the bracket that it closes."""
    depth, outside = _depths(opens)
    return attend(depth, outside, value, HeadSpec("==", "before"))


@macro
def enclosing_opener(opens: ProgramTerm, value: ProgramTerm) -> ProgramTerm:
    """The value at the nearest bracket that lies one level further out."""
    depth, outside = _depths(opens)
    return attend(depth, outside, value, HeadSpec("==", "upto", offset=-1))


@macro
def matching_closer(opens: ProgramTerm, value: ProgramTerm) -> ProgramTerm:
    """At an opening bracket, the value at the bracket that closes it."""
    depth, outside = _depths(opens)
    return attend(outside, depth, value, HeadSpec("==", "after"))


# Distances and flagged positions


@macro
def distance_back(place: ProgramTerm) -> ProgramTerm:
    """How far back a position that a head found is."""
    return formula(POSITION, "-", place)


@macro
def distance_back_or_zero(place: ProgramTerm) -> ProgramTerm:
    """How far back a position that a head found is, or 0 if it found none."""
    return choose(place, distance_back(place), 0)


@macro
def distance_to_next(flag: ProgramTerm) -> ProgramTerm:
    """How far ahead the next flag is."""
    return formula(at_nearest(flag, POSITION, "after"), "-", POSITION)


@macro
def distance_to_nearest(flag: ProgramTerm) -> ProgramTerm:
    """How far away the nearest flag is on either side, or -1 if there is none."""
    nearest = filled_from(flag, POSITION, "all")
    return choose(nearest, absolute_difference(POSITION, nearest), -1)


@macro
def outermost_occurrence(key: ProgramTerm, first: bool) -> ProgramTerm:
    """The position at which this key first occurs, or last."""
    others = count(key, "==", key, "before" if first else "after")
    masked = choose(others, _NO_NUMBER if key.is_number else symbol(START_CODE), key)
    return attend(key, masked, POSITION, HeadSpec("==", "upto" if first else "all"))


@macro
def streak(flag: ProgramTerm) -> ProgramTerm:
    """For how many positions in a row, up to this one, the flag has been set."""
    last_unset = attend(0, flag, POSITION, HeadSpec("==", "before"))
    return choose(flag, distance_back(last_unset), 0)


@macro
def longest_streak(flag: ProgramTerm) -> ProgramTerm:
    """The longest streak of the flag so far."""
    return extreme(streak(flag), streak(flag), largest=True, span="upto")


@macro
def filled_from(flag: ProgramTerm, value: ProgramTerm, span: Span) -> ProgramTerm:
    """The value if the flag is set here, and otherwise that of the nearest flagged position."""
    return choose(flag, value, at_nearest(flag, value, span))


@macro
def at_first_flag(flag: ProgramTerm, value: ProgramTerm) -> ProgramTerm:
    """The value at the first flagged position."""
    one_so_far = formula(add_up(flag, "upto"), "==", 1)
    return at_nearest(formula(flag, "min", one_so_far), value, "all")


@macro
def at_last_flag(flag: ProgramTerm, value: ProgramTerm) -> ProgramTerm:
    """The value at the last flagged position."""
    return extreme(choose(flag, POSITION, 0), value, largest=True)


# Orders, ascending for "<" and descending for ">"


@macro
def sorted_keys(key: ProgramTerm, op: str) -> ProgramTerm:
    """The keys in order, which by itself is a whole sorting program."""
    last_place = count(key, f"{op}=", key)
    return attend(POSITION, last_place, key, HeadSpec(">=", prefer="smallest"))


@macro
def stable_rank(key: ProgramTerm, op: str) -> ProgramTerm:
    """Where this position goes in a stable sort by the key."""
    return formula(count(key, op, key), "+", count(key, "==", key, "upto"))


@macro
def sorted_by(key: ProgramTerm, op: str, value: ProgramTerm) -> ProgramTerm:
    """The values in the order of their keys."""
    return attend(POSITION, stable_rank(key, op), value, HeadSpec("=="))


@macro
def best_token(
    key: ProgramTerm, largest: bool, ties: str, span: Span, vocabulary: Sequence[str]
) -> ProgramTerm:
    """The token with the largest or smallest key; of several, the first in the order `ties`."""
    op = "-" if largest == (ties == "<") else "+"
    return extreme(paired_with_token(key, op, vocabulary), TOKEN, largest, span)


@macro
def at_running_count(flag: ProgramTerm) -> ProgramTerm:
    """At position n, the nearest token at which the flag has been set n times."""
    return attend(POSITION, add_up(flag, "upto"), TOKEN, HeadSpec("=="))


@macro
def filtered(flag: ProgramTerm, value: ProgramTerm = TOKEN) -> ProgramTerm:
    """The flagged values, moved to the front."""
    return attend(POSITION, choose(flag, add_up(flag, "upto"), 0), value, HeadSpec("=="))


@macro
def without_repeats(value: ProgramTerm) -> ProgramTerm:
    """The distinct values, in the order of their first occurrences."""
    return filtered(no_duplicate(value, "before"), value)


# Arithmetic at one position


@macro
def absolute(value: ProgramTerm) -> ProgramTerm:
    """The number without its sign."""
    return formula(value, "max", formula(0, "-", value))


@macro
def absolute_difference(left: ProgramTerm, right: ProgramTerm) -> ProgramTerm:
    """How far apart two numbers are."""
    return formula(formula(left, "-", right), "max", formula(right, "-", left))


@macro
def signed(flag: ProgramTerm, value: ProgramTerm) -> ProgramTerm:
    """The number where the flag is set, and its negative elsewhere."""
    return choose(flag, value, formula(0, "-", value))


@macro
def paired_with_token(value: ProgramTerm, op: str, vocabulary: Sequence[str]) -> ProgramTerm:
    """One key that orders by a number first, and then by the token."""
    return formula(formula(value, "*", len(vocabulary) + 1), op, token_number(vocabulary))
