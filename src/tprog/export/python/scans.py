"""Code for a finite automaton: a loop over its table of moves, or over the arithmetic of it."""

from collections.abc import Callable, Sequence

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Expr
from tprog.export.python.layout import INDENT, Code, Group
from tprog.export.python.pointwise import domain
from tprog.export.python.scope import Definition, Scope
from tprog.export.python.selections import loop
from tprog.program import syntax as s
from tprog.program.counters import Counter, as_counter
from tprog.program.values import UNKNOWN, Value, value_order

# A table of at most so many moves lists those that stay put too, so that it reads as a whole.
_MOST_MOVES_IN_FULL = 200


def define_scan(scope: Scope, scan: s.Scan, last_only: bool) -> Definition:
    """With `last_only`, a definition may give only the value at the last token."""
    keeps_no_list = last_only and scan.inclusive and not scan.backward
    state = _one_value(scope, scan, keeps_no_list)
    inputs = [scope.each(each) for each in scan.inputs]
    if counter := as_counter(scope.idioms, scan):
        moving = _by_arithmetic(scope, counter, state, inputs[0])
    else:
        moving = [f"{state} = {_by_table(scope, scan, state, inputs)}"]
    reads = e.reads_of(inputs)
    start = f"{state} = {scope.value(scan.start)}"
    result = Expr(state, held="int")
    if keeps_no_list:
        return Definition(result, "last", [start, *loop(scope, reads, moving, False)])
    name = scope.list_of(scan.name)
    noting = f"{name}.append({state})"
    body = [*moving, noting] if scan.inclusive else [noting, *moving]
    return Definition(result, "statements", [start, *_filling(scope, name, scan, reads, body)])


def _by_table(scope: Scope, scan: s.Scan, state: str, inputs: list[Expr]) -> Expr:
    moves = dict(scan.rows)
    keys = _keys(scope, scan, [key[1:] for key in moves])

    def move(now: Value, key: s.Key) -> str | None:
        if (now, *key) in moves or len(keys) * len(scan.states) <= _MOST_MOVES_IN_FULL:
            return scope.value(moves.get((now, *key), now))
        return None

    table, is_complete = _table(scope, scan, f"next_{scan.name}", keys, move)
    return _entry(f"{table}[{state}]", inputs, None if is_complete else state)


def _by_arithmetic(scope: Scope, counter: Counter, state: str, read: Expr) -> list[str]:
    """The statements of one move."""
    step = read
    guard = None
    if counter.steps is not None:
        symbols = sorted(counter.steps, key=value_order)
        entries = [f"{scope.value(symbol)}: {counter.steps[symbol]}" for symbol in symbols]
        steps = scope.listing("step_of", Group("{", entries, "}", packed=True))
        step = e.applied(f"{steps}.get", read, "0")
        if counter.factor != 1:  # a step of 0 would not leave the state as it is
            guard = e.compared(read, "in", Expr(steps))
            step = e.indexed(steps, read)
    scaled = Expr(state)
    if counter.factor != 1:
        scaled = e.arithmetic(e.number(counter.factor), "*", scaled)
    total = e.arithmetic(scaled, "+", step)
    if counter.ending == "clamp":
        moving = f"{state} = min(max({total}, 0), {counter.top})"
    else:
        moving = f"{state} = {e.arithmetic(total, counter.ending, e.number(counter.base))}"
    return [f"if {guard}:", INDENT + moving] if guard else [moving]


def _one_value(scope: Scope, variable: s.Scan | s.Table, keeps_no_list: bool) -> str:
    """What the loop calls the variable's value at one position."""
    name = scope.names[variable.name]
    if keeps_no_list or scope.list_of(variable.name) != name:
        return name
    return scope.local(f"{name}_now")


def transducer_of(scope: Scope, table: s.Table) -> s.Scan | None:
    """The scan whose state and input decide this table, which is then what each move writes."""
    for name, other in (table.inputs, table.inputs[::-1]) if len(table.inputs) == 2 else ():
        scan = scope.idioms.variable(name)
        if isinstance(scan, s.Scan) and scan.inputs == (other,) and not scan.inclusive:
            return scan
    return None


def define_transducer(scope: Scope, table: s.Table, scan: s.Scan) -> Definition:
    """One loop, with what is written and the next state side by side in one table."""
    name = scope.list_of(table.name)
    state = scope.names[scan.name]
    moves = dict(scan.rows)
    state_first = table.inputs[0] == scan.name
    written = {key if state_first else key[::-1]: value for key, value in table.rows}
    keys = _keys(scope, scan, [key[1:] for key in (*moves, *written)])

    def move(now: Value, key: s.Key) -> str:
        return scope.key((written.get((now, *key), table.default), moves.get((now, *key), now)))

    listing, is_complete = _table(scope, scan, f"{table.name}_and_{scan.name}", keys, move)
    staying = None if is_complete else f"({scope.value(table.default)}, {state})"
    found = _entry(f"{listing}[{state}]", [scope.each(scan.inputs[0])], staying)
    output = _one_value(scope, table, keeps_no_list=False)
    body = [f"{output}, {state} = {found}", f"{name}.append({output})"]
    filling = _filling(scope, name, scan, found.reads, body)
    statements = [f"{state} = {scope.value(scan.start)}", *filling]
    return Definition(Expr(name, held="int"), "statements", statements)


def _keys(scope: Scope, scan: s.Scan, listed: list[s.Key]) -> list[s.Key]:
    """The inputs to list for each state: those that have a move, and all others if they are few."""
    possible = domain(scope, scan.inputs) or []
    if len(possible) * len(scan.states) > _MOST_MOVES_IN_FULL:
        possible = []
    keys = {*listed, *(key for key in possible if all(isinstance(x, str | int) for x in key))}
    return sorted(keys, key=lambda key: list(map(value_order, key)))


def _table(
    scope: Scope,
    scan: s.Scan,
    wish: str,
    keys: list[s.Key],
    move: Callable[[Value, s.Key], str | None],
) -> tuple[str, bool]:
    """The name of a dict with a row for each state, and whether it lists every move."""
    possible = domain(scope, scan.inputs)
    is_complete = possible is not None and set(possible) <= set(keys)
    is_complete = is_complete and not any(UNKNOWN in key for key in possible or ())
    rows = []
    for state in sorted(scan.states, key=value_order):
        moves = {key: move(state, key) for key in keys}
        is_complete = is_complete and None not in moves.values()
        entries = [f"{scope.key(key)}: {found}" for key, found in moves.items() if found]
        rows.append(Group(f"{scope.value(state)}: {{", entries, "}", packed=True))
    return scope.listing(wish, Group("{", rows, "}", always_broken=len(rows) > 2)), is_complete


def _entry(row: str, inputs: list[Expr], default: str | None) -> Expr:
    if default is None:
        return e.indexed(row, *inputs)
    return e.applied(f"{row}.get", e.together(inputs), default)


def _filling(
    scope: Scope, name: str, scan: s.Scan, reads: Sequence[str], body: list[str]
) -> list[Code]:
    statements = [f"{name} = []", *loop(scope, reads, body, scan.backward)]
    return [*statements, f"{name}.reverse()"] if scan.backward else statements
