"""From a finite-state transducer to a scan, and tables of what each move emits."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, product
from math import inf
from typing import Any

from tprog.data.dataset import Problem
from tprog.learners.transduction.columns import POSITION, TOKEN
from tprog.learners.transduction.lowering import assembled
from tprog.learners.transduction.machines import Chunk, Machine, Reading
from tprog.program import syntax as s
from tprog.program.program import Program
from tprog.program.spelling import spelt
from tprog.program.values import UNKNOWN, Symbol, Value

_STATE = "state"
_KIND = "kind"


def lower(machine: Machine, vocabulary: Sequence[str], problem: Problem) -> Program:
    variables: list[s.Variable] = [s.Token(TOKEN, tuple(vocabulary), open=True)]
    names: dict[str | None, str] = {symbol: symbol for symbol in sorted(machine.named)}
    inputs = (_STATE, TOKEN)
    if not machine.named.issuperset(vocabulary):
        other = "other"
        while other in names:
            other += "'"
        variables.append(s.Table.of(_KIND, TOKEN, names, other))
        names[None] = other
        inputs = (_STATE, _KIND)
    moves = {
        (state, symbol): machine.moves.get((state, symbol), ((None,), state))
        for state, symbol in product(range(machine.states), names)
    }
    targets = {(state, names[symbol]): after for (state, symbol), (_, after) in moves.items()}
    backward = machine.backward
    variables.append(s.Scan.of(_STATE, inputs[1], targets, 0, backward=backward, inclusive=False))

    step = -1 if backward else 1
    chunks = _plainest({reading: chunk[::step] for reading, (chunk, _) in moves.items()})
    keyed = {(state, names[symbol]): chunk for (state, symbol), chunk in chunks.items()}
    pieces = [s.Piece(tuple(_cells("write", inputs, keyed, variables)))]
    if any(machine.endings.values()):
        variables.append(s.Scan.of("new_state", inputs[1], targets, 0, backward=backward))
        last = "new_state"
        if backward:
            at_first = s.Selector(1, POSITION, s.Relation("=="))
            variables += [s.Position(POSITION), s.Attend("last_state", at_first, last)]
            last = "last_state"
        endings = {(state,): ending[::step] for state, ending in machine.endings.items()}
        pieces.append(
            s.Piece(
                tuple(
                    _cells("start_with" if backward else "end_with", (last,), endings, variables)
                ),
                once=True,
            )
        )
    readout = s.Emit(tuple(pieces[::step]), machine.endings.get(0, ())[::step])
    return assembled(variables, readout, (variable.name for variable in variables), problem)


def _plainest(chunks: dict[Reading, Chunk]) -> dict[Reading, Chunk]:
    """With the copies of named symbols spelt out, if that takes fewer cells."""
    explicit = {
        (state, symbol): tuple(symbol if item is None else item for item in chunk)
        for (state, symbol), chunk in chunks.items()
    }
    return min(chunks, explicit, key=lambda each: len(set().union(*map(_slots, each.values()))))


def _slots(chunk: Chunk) -> dict[tuple[int, float], str | None]:
    """Each item by the copies before it and its place after those, so that copies line up."""
    slots: dict[tuple[int, float], str | None] = {}
    copies = 0
    place = 0
    for item in chunk:
        slots[copies, inf if item is None else place] = item
        place += 1
        if item is None:
            copies += 1
            place = 0
    return slots


def _cells(
    verb: str, inputs: tuple[str, ...], chunks: Mapping[Any, Chunk], variables: list[s.Variable]
) -> Iterator[s.Cell]:
    """The cells that emit these chunks. Their tables are added to `variables`."""

    def table(noun: str, rows: Mapping[s.Key, Value], default: Value) -> str:
        wish = f"{verb}_{noun}"
        taken = {variable.name for variable in variables}
        names = chain([wish], (f"{wish}_{number}" for number in count(2)))
        name = next(name for name in names if name not in taken)
        variables.append(s.Table.of(name, inputs, rows, default))
        return name

    slots = {key: _slots(chunk) for key, chunk in chunks.items()}
    for slot in sorted(set().union(*slots.values())):
        items = {key: each[slot] for key, each in slots.items() if slot in each}
        item, *others = set(items.values())
        if others:
            yield s.Cell(table("symbol", {key: str(each) for key, each in items.items()}, UNKNOWN))
        elif item is not None:
            yield s.Cell(Symbol(item), table(spelt(Symbol(item)), dict.fromkeys(items, 1), 0))
        elif len(items) < len(chunks):
            yield s.Cell(TOKEN, table("token", dict.fromkeys(items, 1), 0))
        else:
            yield s.Cell(TOKEN)
