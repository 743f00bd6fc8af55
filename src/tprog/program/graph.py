"""Which variables a part of a program reads, and pointing it at others."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, assert_never, cast

from msgspec.structs import replace

from tprog.program import syntax as s
from tprog.program.values import UNKNOWN

C = TypeVar("C", bound=s.Construct)


def _reading_fields(node: s.Construct) -> tuple[str, ...]:
    """The fields that hold operands, or nodes that do. All else here follows from these."""
    match node:
        case s.Token() | s.WordClass() | s.Position() | s.Ones():
            return ()
        case s.Relation() | s.Match() | s.Ranking():
            return ()
        case s.Selector():
            return "query", "key", "predicate"
        case s.Attend() | s.Sum():
            return "selector", "value"
        case s.Table() | s.Scan() | s.Intervals() | s.Weights():
            return ("inputs",)
        case s.Occurrences() | s.Number() | s.Linear():
            return ("input",)
        case s.Formula():
            return "left", "right"
        case s.Choose():
            return "condition", "then", "otherwise"
        case s.Vote() | s.Scores():
            return ("terms",)
        case s.Return():
            return ("variable",)
        case s.Emit():
            return ("pieces",)
        case s.Piece():
            return ("cells",)
        case s.Cell():
            return "value", "times"
        case _:
            assert_never(node)


def _names_in(part: Any) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, tuple | list):
        for item in part:
            yield from _names_in(item)
    elif isinstance(part, s.Node):
        for field in _reading_fields(cast(s.Construct, part)):
            yield from _names_in(getattr(part, field))


def _renamed(part: Any, names: Mapping[str, str]) -> Any:
    if isinstance(part, str):
        return names.get(part, part)
    if isinstance(part, tuple | list):
        return tuple(_renamed(item, names) for item in part)
    if isinstance(part, s.Node):
        fields = _reading_fields(cast(s.Construct, part))
        return replace(part, **{field: _renamed(getattr(part, field), names) for field in fields})
    return part


def inputs_of(node: s.Construct) -> tuple[str, ...]:
    """The names of the variables that a variable, selector, term or readout reads directly."""
    return tuple(dict.fromkeys(_names_in(node)))


def rename(node: C, names: Mapping[str, str]) -> C:
    """The node reading other variables. Its own name stays."""
    return _renamed(node, names)


def needed_by(variables: Iterable[s.Variable], roots: Iterable[str]) -> set[str]:
    """The roots, and every variable that they depend on."""
    needed = set(roots)
    for variable in reversed(list(variables)):
        if variable.name in needed:
            needed.update(inputs_of(variable))
    return needed


def terms_of(node: s.Variable | s.Readout) -> tuple[s.Term, ...]:
    return getattr(node, "terms", ())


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
    return offset if s.covers(selector.span, offset) else None


def masked_by(variable: s.Variable) -> str | None:
    """The variable that this one repeats, except where it hides it, as for an ignored word."""
    if not isinstance(variable, s.Choose) or variable.then != UNKNOWN:
        return None
    return variable.otherwise if isinstance(variable.otherwise, str) else None


def votes_once(program: s.Parts) -> bool:
    return isinstance(program.readout, s.Scores) and program.readout.pooling == "once"


def min_confidence(program: s.Parts) -> float:
    return program.readout.min_confidence if isinstance(program.readout, s.Scores) else 0.0


def word_class_in(term: s.Weights, program: s.Parts) -> s.WordClass | None:
    """The word class that a table reads. Each word of a class is a feature of its own."""
    read = (v for v in program.variables if isinstance(v, s.WordClass) and v.name in term.inputs)
    return next(read, None)
