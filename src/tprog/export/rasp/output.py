"""The s-op `output`, which holds the answer."""

from collections.abc import Sequence
from typing import assert_never

from tprog.export.rasp.scope import MAX_POSITIONS, Scope
from tprog.export.rasp.source import literal
from tprog.export.rasp.votes import winner
from tprog.program import syntax as s
from tprog.program.bounds import bounds
from tprog.program.graph import inputs_of
from tprog.program.values import Label, Marker, Value, constant_value
from tprog.support.errors import TprogError


def define_output(scope: Scope) -> None:
    program = scope.program
    readout = scope.program.readout
    assign = scope.source.assign
    scope.subject = "output"
    scope.owner = ""
    scope.reads = inputs_of(readout)
    scope.source.add("")
    if program.kind == "classification":
        flags = ("everywhere(True)", "not at_start", "not (at_start or at_end)")
        assign("is_token", flags[program.marker_count])
    match readout:
        case s.Return():
            assign("output", _returned(scope, readout))
            if program.kind == "classification":
                _at_last_token(scope, readout.default)
        case s.Scores(bias, terms):
            pooling = readout.pooling if program.kind == "classification" else None
            labels = [_label(scope, label) for label in program.labels]
            assign("output", winner(scope, labels, bias, terms, pooling))
        case s.Emit(pieces):
            texts = (' + " " + '.join(_cell(scope, c, p.once) for c in p.cells) for p in pieces)
            assign("output", ' + "|" + '.join(texts) or 'everywhere("")')
        case _:
            assert_never(readout)


def refuse_all_but(scope: Scope, alphabet: Sequence[str]) -> None:
    """RASP has no errors, so the refusal takes the place of every answer."""
    assign = scope.source.assign
    scope.source.add("\n# On a token outside the alphabet, `output` names it and gives no answer.")
    listed = scope.listing("alphabet", list(map(literal, alphabet)))
    markers = ("", " or at_start", " or at_start or at_end")[scope.program.marker_count]
    others = scope.source.fresh("uncovered")
    assign(others, f"keys_where(not ((tokens in {listed}){markers}))")
    first = f'aggregate(highest({others}, length - indices), tokens, "")'
    assign("output", f'("not in the alphabet: " + {first}) if has_focus({others}) else output')


def _cell(scope: Scope, cell: s.Cell, once: bool) -> str:
    """The name of a sequence that holds the cell's token where it emits, and "" elsewhere."""
    ranges = bounds(scope.program, MAX_POSITIONS)
    if not isinstance(cell.value, str):
        value = constant_value(cell.value)
        text = f"everywhere({literal('' if isinstance(value, Marker) else str(value))})"
    elif (symbols := scope.types[cell.value].symbols) is None:
        text = _returned(scope, s.Return(cell.value, ""))
    else:
        words = sorted(symbol for symbol in symbols if isinstance(symbol, str))
        text = scope.lookup([scope.names[cell.value]], {(word,): word for word in words}, "")
    tests = []
    if cell.times is not None:
        if ranges[cell.times][1] > 1:
            raise TprogError(
                f"This program repeats a token {cell.times} times, which RASP cannot do. "
                "Export it to weights, or use its program.py."
            )
        tests.append(f"({scope.names[cell.times]} > 0)")
    if once:
        tests.append(f"(indices == length - {2 if scope.program.markers == 'both' else 1})")
    name = scope.source.fresh("emitted")
    scope.source.assign(name, f'({text}) if ({" and ".join(tests)}) else ""' if tests else text)
    return name


def _at_last_token(scope: Scope, default: Label) -> None:
    last = f"select(indices, length - {2 if scope.program.markers == 'both' else 1}, ==)"
    empty = literal(_label(scope, default))
    scope.source.assign("output", f"aggregate({last} and keys_where(is_token), output, {empty})")


def _label(scope: Scope, label: Label) -> Value:
    """A RASP sequence has one type, so labels of mixed types all become strings."""
    return label if len(set(map(type, scope.program.labels))) == 1 else str(label)


def _returned(scope: Scope, readout: s.Return) -> str:
    name = readout.variable
    if not scope.types[name].is_number:
        labels = reversed(scope.program.labels)  # the first of two spelt alike wins
        spelt: dict[s.Key, Value] = {(str(label),): _label(scope, label) for label in labels}
        return scope.lookup([scope.names[name]], spelt, _label(scope, readout.default))
    if isinstance(readout.default, str):
        places = len(str(max(map(abs, bounds(scope.program, MAX_POSITIONS)[name]))))
        return f"spell({scope.names[name]}, {places})"
    number = scope.names[name]
    return f"not ({number} == 0)" if isinstance(readout.default, bool) else number
