"""A finite-state scan in RASP, which has no loops."""

from tprog.export.rasp.scope import MAX_POSITIONS, Scope
from tprog.program import syntax as s
from tprog.program.values import Value


def scan_states(scope: Scope, scan: s.Scan) -> str:
    """Each position holds the state that a window ending there reaches from every state.

    Composing that with the window just beyond doubles the width, until it covers any input.
    """
    places = {state: place for place, state in enumerate(scan.states)}
    inputs = [scope.names[name] for name in scan.inputs]
    reached = []
    for state, place in places.items():
        cells: dict[s.Key, Value] = {k[1:]: places[to] for k, to in scan.rows if k[0] == state}
        reached.append(scope.named(f"from_{place}", scope.lookup(inputs, cells, place)))
    numbers = scope.listing("states", list(map(str, places.values())))
    limit = scope.program.max_length
    slots = min(MAX_POSITIONS, limit + scope.program.marker_count) if limit else MAX_POSITIONS
    levels = (slots - 1).bit_length()
    scope.cost.add_table(scan.name, scan.inputs, levels * len(places) ** 2)
    for level in range(levels):
        beyond = _read_earlier(scope, scan, 2**level)
        options = scope.listing("moves", reached)
        reached = [
            scope.named(
                f"from_{place}_over_{2 ** (level + 1)}",
                f"pick(aggregate({beyond}, {name}, {place}), {numbers}, {options})",
            )
            for place, name in enumerate(reached)
        ]
    final = reached[0]
    if not scan.inclusive:
        final = f"aggregate({_read_earlier(scope, scan, 1)}, {final}, 0)"
    return scope.lookup([final], {(i,): state for state, i in places.items() if i}, scan.start)


def _read_earlier(scope: Scope, scan: s.Scan, steps: int) -> str:
    """The selector of the position that a scan read so many steps before this one."""
    at = f"select(indices, indices {'+' if scan.backward else '-'} {steps}, ==)"
    return scope.named("beyond", f"{at} and same_window" if scope.program.windowed else at)
