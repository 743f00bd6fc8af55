"""How large a program is."""

from itertools import groupby
from typing import assert_never

from tprog.program import syntax as s
from tprog.program.graph import inputs_of, terms_of
from tprog.program.program import Program
from tprog.program.values import Value

# (upper cut, value) for each run of equal cells; the last run has no upper cut.
Runs = list[tuple[int | None, Value]]


def entries(program: Program) -> int:
    """Every table cell, word and non-zero weight, and one for each variable.

    A table of votes that several variables read is listed, and counted, once.
    """
    parts = (*program.variables, program.readout)
    terms = [term for part in parts for term in terms_of(part) if isinstance(term, s.Weights)]
    repeated = sum(map(entries_of, terms)) - sum(map(entries_of, set(terms)))
    return len(program.variables) + sum(map(entries_of, parts)) - repeated


def entries_of(node: s.Variable | s.Readout | s.Term | s.Predicate) -> int:
    match node:
        case s.Token():
            return 0 if node.open else len(node.vocabulary)
        case s.WordClass():
            return sum(len(words) for _, words in node.classes)
        case s.Attend(_, selector) | s.Sum(_, selector):
            return entries_of(selector.predicate)
        case s.Match() | s.Ranking():
            return sum(len(keys) for _, keys in node.rows)
        case s.Table() | s.Scan():
            return len(node.rows) + 1
        case s.Occurrences():
            return sum(map(len, node.pieces)) + len(node.among or ())
        case s.Intervals():
            return sum(len(runs) for _, runs in interval_rules(node))
        case s.Vote() | s.Scores():
            return _non_zero(node.bias) + sum(map(entries_of, node.terms))
        case s.Weights():
            return sum(len(votes) for _, votes in node.rows)
        case s.Linear():
            return _non_zero(node.weights)
        case s.Position() | s.Ones() | s.Number() | s.Formula() | s.Choose():
            return 0
        case s.Relation() | s.Return():
            return 0
        case s.Emit():
            return sum(len(piece.cells) for piece in node.pieces)
        case _:
            assert_never(node)


def _non_zero(weights: tuple[int, ...]) -> int:
    return len(weights) - weights.count(0)


def interval_rules(variable: s.Intervals) -> list[tuple[int | None, Runs]]:
    """Runs along the last input, for each run along the first, with equal neighbours joined."""
    outer, inner = variable.cuts if len(variable.cuts) == 2 else ((), variable.cuts[0])
    width = len(inner) + 1
    rows = [variable.cells[at : at + width] for at in range(0, len(variable.cells), width)]
    rules = []
    for row, group in groupby(zip((*outer, None), rows, strict=True), key=lambda pair: pair[1]):
        cells = groupby(zip((*inner, None), row, strict=True), key=lambda pair: pair[1])
        rules.append((list(group)[-1][0], [list(run)[-1] for _, run in cells]))
    return rules


def loc(program: Program) -> int:
    """Lines of code as Lai-Dang, Kang and Son define them (appendix A.1.1).

    A predicate or table has a branch and a return for each distinct result; a head has a line to
    select and one to aggregate; the readout has a line for each variable that it weighs. As in the
    programs that they print, a ranking has only its first key, and position encodings have no line.
    """
    encodings = _position_encodings(program)
    counted = [variable for variable in program.variables if variable.name not in encodings]
    return sum(map(_loc_of, (*counted, program.readout)))


def _position_encodings(program: Program) -> set[str]:
    """Tables of the position, and additions of them, that serve only as what sums add."""
    positions = {(v.name,) for v in program.variables if isinstance(v, s.Position)}
    tables = {v.name for v in program.variables if isinstance(v, s.Table) and v.inputs in positions}
    encodings: set[str] = set()
    read = set(inputs_of(program.readout))  # other than as what a sum adds
    for variable in reversed(program.variables):
        adds = isinstance(variable, s.Formula) and variable.op == "+" and variable.right in tables
        if (adds or variable.name in tables) and variable.name not in read:
            encodings.add(variable.name)
        else:
            read.update(inputs_of(variable.selector if isinstance(variable, s.Sum) else variable))
    return encodings


def _loc_of(node: s.Variable | s.Readout | s.Predicate) -> int:
    match node:
        case s.Attend(_, selector) | s.Sum(_, selector):
            return 2 + _loc_of(selector.predicate)
        case s.Match():
            return 2 * len({keys for _, keys in node.rows if keys})
        case s.Ranking():
            return 2 * len({keys[0] for _, keys in node.rows if keys})
        case s.Table():
            return 1 + 2 * len({value for _, value in node.rows} - {node.default})
        case s.Occurrences():
            return 2 + len(node.pieces)
        case s.Scan():
            return 2 + 2 * len({state for _, state in node.rows})
        case s.Intervals():
            return 2 * len(set(node.cells)) - 1
        case s.Relation() | s.Number() | s.Formula() | s.Choose() | s.Return():
            return 1
        case s.Vote() | s.Scores():
            return len(node.terms)
        case s.Emit():
            return len(node.pieces)
        case s.Token() | s.WordClass() | s.Position() | s.Ones():
            return 0
        case _:
            assert_never(node)
