"""Which variables a part of a program reads, and pointing it at others."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from tprog.program import syntax as s

N = TypeVar("N", bound=s.Node)

# The fields of each kind of node that hold operands, or nodes that do.
_READS: dict[type[s.Node], tuple[str, ...]] = {
    s.Selector: ("query", "key"),
    s.Weights: ("inputs",),
    s.Linear: ("input",),
    s.Attend: ("selector", "value"),
    s.Sum: ("selector", "value"),
    s.Table: ("inputs",),
    s.Intervals: ("inputs",),
    s.Formula: ("left", "right"),
    s.Choose: ("condition", "then", "otherwise"),
    s.Vote: ("terms",),
    s.Scores: ("terms",),
    s.Return: ("variable",),
}


def _map_names(part: object, change: Callable[[str], str]) -> object:
    if isinstance(part, str):
        return change(part)
    if isinstance(part, tuple | list):
        return tuple(_map_names(item, change) for item in part)
    if isinstance(part, s.Node):
        fields = _READS.get(type(part), ())
        return replace(part, **{name: _map_names(getattr(part, name), change) for name in fields})
    return part


def inputs_of(node: s.Node) -> tuple[str, ...]:
    """The names of the variables that a variable, selector, term or readout reads directly."""
    found: dict[str, str] = {}
    _map_names(node, lambda name: found.setdefault(name, name))
    return tuple(found)


def rename(node: N, names: Mapping[str, str]) -> N:
    """The node reading other variables. Its own name stays."""
    return _map_names(node, lambda name: names.get(name, name))  # type: ignore[return-value]


def needed_by(variables: Iterable[s.Variable], roots: Iterable[str]) -> set[str]:
    """The roots, and every variable that they depend on."""
    needed = set(roots)
    for variable in reversed(list(variables)):
        if variable.name in needed:
            needed.update(inputs_of(variable))
    return needed


def terms_of(node: s.Node) -> tuple[s.Term, ...]:
    return node.terms if isinstance(node, s.Vote | s.Scores) else ()


def position_offset(selector: s.Selector, variables: Iterable[s.Variable]) -> int | None:
    """How many positions away a selector looks, if it always looks that far."""
    relation = selector.predicate
    if not isinstance(relation, s.Relation) or relation.op != "==":
        return None
    positions = {variable.name for variable in variables if isinstance(variable, s.Position)}
    return relation.offset if {selector.query, selector.key} <= positions else None


def shift_of(selector: s.Selector, variables: Iterable[s.Variable]) -> int | None:
    """The same offset, if the span never hides the position at it."""
    offset = position_offset(selector, variables)
    if offset is None:
        return None
    reaches = {"all": True, "before": offset < 0, "upto": offset <= 0, "after": offset > 0}
    return offset if reaches[selector.span] else None
