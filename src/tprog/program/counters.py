"""The arithmetic that a scan's table spells out, as that of a carry or of a remainder."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, assert_never

from tprog.program import syntax as s
from tprog.program.idioms import Idioms
from tprog.program.values import Value

# Checking every move of a larger table would slow the printing of it.
_MOST_STATES = 64
_MOST_INPUTS = 256
# Two states that each symbol sets or leaves are a switch, and no count.
_LEAST_LEVELS = 3


@dataclass(frozen=True)
class Counter:
    """A scan over the states from 0 to `top`, whose next is `factor * state + step`, made to fit.

    That is by the remainder or the quotient by `base`, or by stopping at either end. The step is
    the number that is read, or else the entry of `steps`; without an entry the state stays.
    """

    ending: Literal["%", "//", "clamp"]
    top: int
    base: int
    factor: int = 1
    steps: dict[Value, int] | None = None

    def after(self, state: int, read: Value) -> int:
        step = read if self.steps is None else self.steps.get(read)
        if not isinstance(step, int):
            return state
        total = self.factor * state + step
        match self.ending:
            case "%":
                return total % self.base
            case "//":
                return total // self.base
            case "clamp":
                return min(max(total, 0), self.top)
            case _:
                assert_never(self.ending)


def as_counter(idioms: Idioms, scan: s.Scan) -> Counter | None:
    size = len(scan.states)
    states = range(size)
    if len(scan.inputs) > 1 or not 1 < size <= _MOST_STATES or set(scan.states) != set(states):
        return None
    moves = {key: after for key, after in scan.rows if isinstance(after, int)}
    listed = list(dict.fromkeys(key[1] for key in moves))
    if len(listed) > _MOST_INPUTS:
        return None

    def fits(counter: Counter, values: list[Value]) -> bool:
        return all(
            counter.after(state, value) == moves.get((state, value), state)
            for state in states
            for value in values
        )

    (read,) = scan.inputs
    if not idioms.types[read].is_number:
        return next((each for each in _of_symbols(moves, listed, size) if fits(each, listed)), None)
    numbers = idioms.possible[read].listed(_MOST_INPUTS)
    if numbers is None:
        return None
    guesses = _of_numbers(size, largest=idioms.possible[read].ends()[1])
    return next((each for each in guesses if fits(each, list(numbers))), None)


def _of_numbers(size: int, largest: int) -> Iterator[Counter]:
    top = size - 1
    for base in range(2, min(largest + top, _MOST_INPUTS) + 1):
        yield Counter("//", top, base)
    for factor in range(1, size):
        yield Counter("%", top, size, factor)
    if size >= _LEAST_LEVELS:
        yield Counter("clamp", top, size)


def _of_symbols(moves: dict[s.Key, int], symbols: list[Value], size: int) -> Iterator[Counter]:
    top = size - 1
    from_zero = {symbol: moves.get((0, symbol), 0) for symbol in symbols}
    # Going round, the shorter way is the one that a reader expects.
    turns = {symbol: step - size if 2 * step > size else step for symbol, step in from_zero.items()}
    yield Counter("%", top, size, steps=turns)
    for factor in range(2, size):
        yield Counter("%", top, size, factor, from_zero)
    if size >= _LEAST_LEVELS:
        steps = {each: from_zero[each] or moves.get((top, each), top) - top for each in symbols}
        yield Counter("clamp", top, size, steps=steps)
