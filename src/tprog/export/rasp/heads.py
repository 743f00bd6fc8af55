"""Attention heads and their selectors in RASP."""

from collections.abc import Sequence
from typing import assert_never

from tprog.export.rasp.scope import Scope
from tprog.export.rasp.source import grouped
from tprog.program import syntax as s
from tprog.program.graph import position_offset
from tprog.program.values import Value


def attend(scope: Scope, variable: s.Attend) -> str:
    picked = define_selector(scope, variable.selector)
    value = scope.names[variable.value]
    if position_offset(variable.selector, scope.program.variables) is None:
        picked = f"closest({picked})"
    if scope.program.marker_count:
        return f"aggregate(or_start({picked}), {value})"
    nothing = "0" if scope.types[variable.value].is_number else "START"
    return f"aggregate({picked}, {value}, {nothing})"


def define_selector(scope: Scope, selector: s.Selector) -> str:
    """Define the selector, and give its name."""
    span = ["same_window"] if scope.program.windowed else []
    span += _within(selector.span)
    both = f"{scope.operand(selector.query)}, {scope.names[selector.key]}"
    match selector.predicate:
        case s.Relation() as relation:
            expression = _relation(scope, selector, relation, span)
        case s.Match(listed):
            table = scope.table("table", _match_rows(scope, listed))
            expression = _all_of([f"matches({both}, {table})", *span])
        case s.Ranking(listed):
            table = scope.table("table", _ranking_rows(scope, listed))
            expression = f"best_ranked({_all_of(span)}, {both}, {table})"
        case _:
            assert_never(selector.predicate)
    name = scope.source.fresh(f"{scope.subject}_selector")
    scope.source.assign(name, expression)
    return name


def _relation(scope: Scope, selector: s.Selector, relation: s.Relation, span: list[str]) -> str:
    op = relation.op
    parts = []
    if op != "any":
        read = scope.ordered if op in s.ORDERINGS else scope.operand
        offset = f" {'+' if relation.offset > 0 else '-'} {abs(relation.offset)}"
        query = read(selector.query) + (offset if relation.offset else "")
        parts.append(f"select({read(selector.key)}, {query}, {op})")
    if not scope.types[selector.key].is_number:
        parts.append(f"keys_where(not is_marker({scope.names[selector.key]}))")
        if op not in ("any", "=="):
            parts.append(f"queries_where(not is_marker({scope.operand(selector.query)}))")
    selected = _all_of([*parts, *span])
    if relation.prefer == "closest":
        return selected
    key = scope.ordered(selector.key)
    beats = "<" if relation.prefer == "largest" else ">"
    return f"prefer({selected}, select({key}, {key}, {beats}))"


def _match_rows(scope: Scope, listed: Sequence[tuple[Value, tuple[Value, ...]]]) -> list[str]:
    alike = grouped((keys, query) for query, keys in listed if keys)
    return [f"[{scope.members(asked)}, {scope.members(keys)}]" for keys, asked in alike.items()]


def _ranking_rows(scope: Scope, listed: Sequence[tuple[Value, tuple[Value, ...]]]) -> list[str]:
    """Every query's worst choice first, and its best last."""
    depth = max((len(keys) for _, keys in listed), default=0)
    return [
        row
        for rank in reversed(range(depth))
        for row in scope.rows(((keys[rank],), asked) for asked, keys in listed if rank < len(keys))
    ]


def _within(span: s.Span) -> list[str]:
    """The selectors that narrow another to a span."""
    match span:
        case "all":
            return []
        case "before":
            return ["select(indices, indices, <)"]
        case "after":
            return ["select(indices, indices, >)"]
        case "upto":
            return ["select(indices, indices, <=)"]
        case _:
            assert_never(span)


def _all_of(selectors: Sequence[str]) -> str:
    return " and ".join(selectors) or "select(1, 1, ==)"
