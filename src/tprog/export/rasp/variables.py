"""Each kind of variable as RASP statements."""

from collections.abc import Mapping
from typing import assert_never

from tprog.export.rasp.heads import attend, define_selector
from tprog.export.rasp.scans import scan_states
from tprog.export.rasp.scope import Scope
from tprog.export.rasp.source import literal
from tprog.export.rasp.votes import winner
from tprog.program import syntax as s
from tprog.program.check import operand_type
from tprog.program.graph import inputs_of
from tprog.program.quoting import visible
from tprog.program.text import Form, token_form
from tprog.program.values import UNKNOWN, Value


def define(scope: Scope, variable: s.Variable, sentence: str) -> None:
    scope.subject = scope.names[variable.name]
    scope.owner = variable.name
    scope.reads = inputs_of(variable)
    scope.source.add(f"\n# {visible(sentence)}")
    scope.source.assign(scope.subject, _expression(scope, variable))


def _expression(scope: Scope, variable: s.Variable) -> str:
    match variable:
        case s.Token(_, vocabulary, "exact"):
            listed = scope.listing("vocabulary", list(map(literal, vocabulary)))
            return _with_markers(scope, f"tokens if (tokens in {listed}) else UNKNOWN")
        case s.Token(_, vocabulary, form):
            return _feature(scope, {word: word for word in vocabulary}, form)
        case s.WordClass(_, classes, form):
            return _feature(scope, {w: name for name, words in classes for w in words}, form)
        case s.Position():
            place = "indices - start_index" if scope.program.windowed else "indices"
            return place if scope.program.marker_count else f"{place} + 1"
        case s.Ones():
            return "everywhere(1)"
        case s.Attend():
            return attend(scope, variable)
        case s.Sum(_, selector, None):
            return f"selector_width({define_selector(scope, selector)})"
        case s.Sum(_, selector, value):
            return f"total({define_selector(scope, selector)}, {scope.operand(value or 1)})"
        case s.Table(_, inputs, cells, default):
            return scope.lookup([scope.names[name] for name in inputs], dict(cells), default)
        case s.Scan():
            return scan_states(scope, variable)
        case s.Number() | s.Occurrences():
            raise ValueError(f"{variable.name} has no RASP until `closed` has restated it")
        case s.Intervals():
            return _intervals(scope, variable)
        case s.Formula():
            return _formula(scope, variable)
        case s.Choose(_, condition, then, otherwise):
            test, first, second = map(scope.operand, (condition, then, otherwise))
            return f"{second} if ({test} == 0) else {first}"
        case s.Vote(_, choices, bias, terms):
            return winner(scope, choices, bias, terms, None)
        case _:
            assert_never(variable)


def _feature(scope: Scope, meanings: Mapping[str, str], form: Form) -> str:
    tokens = meanings if form == "exact" else scope.known
    forms = ((token, token_form(token, form)) for token in tokens)
    cells: dict[s.Key, Value] = {(t,): meanings[word] for t, word in forms if word in meanings}
    return _with_markers(scope, scope.lookup(["tokens"], cells, UNKNOWN))


def _with_markers(scope: Scope, expression: str) -> str:
    for marker in ("START", "END")[: scope.program.marker_count]:
        scope.source.assign(scope.subject, expression)
        expression = f"{marker} if at_{marker.lower()} else {scope.subject}"
    return expression


def _intervals(scope: Scope, variable: s.Intervals) -> str:
    places = [
        f"interval({scope.names[name]}, {scope.table('cuts', list(map(str, cuts)))})"
        for name, cuts in zip(variable.inputs, variable.cuts, strict=True)
    ]
    index = f" * {len(variable.cuts[-1]) + 1} + ".join(places)
    first = variable.cells[0]
    cells: dict[s.Key, Value] = {(i,): c for i, c in enumerate(variable.cells) if c != first}
    return scope.lookup([index], cells, first)


def _formula(scope: Scope, formula: s.Formula) -> str:
    op = formula.op
    left = scope.operand(formula.left)
    right = scope.operand(formula.right)
    if not isinstance(formula.left, str) and not isinstance(formula.right, str):
        left = f"everywhere({left})"
    if op in s.ORDERINGS and not operand_type(formula.left, scope.types).is_number:
        test = f"{scope.ordered(formula.left)} {op} {scope.ordered(formula.right)}"
        return f"indicator(({test}) and not (is_marker({left}) or is_marker({right})))"
    match op:
        case "!=":
            return f"indicator(not ({left} == {right}))"
        case "//":
            return f"round(({left} - {left} % {right}) / {right})"
        case "min" | "max":
            return f"{left} if ({left} {'<' if op == 'min' else '>'} {right}) else {right}"
        case "==" | "<" | "<=" | ">" | ">=":
            return f"indicator({left} {op} {right})"
        case "+" | "-" | "*" | "%":
            return f"{left} {op} {right}"
        case _:
            assert_never(op)
