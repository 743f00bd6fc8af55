"""Code for patterns: how often one has occurred, or only whether it has."""

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import Code, Group
from tprog.export.python.scope import Definition, Scope
from tprog.program import syntax as s

# A longer run of one symbol cannot be counted at a glance.
_LONGEST_LISTED_RUN = 4


def define_occurrences(scope: Scope, pattern: s.Occurrences, last_only: bool) -> Definition:
    """With `last_only`, the definition gives only the count at the last token."""
    if last_only and _is_one_symbol(pattern):
        symbol = scope.value(pattern.pieces[0][0])
        return Definition(e.applied(f"{_values(scope, pattern)}.count", symbol, held="int"))
    if last_only:
        return Definition(_called(scope, "how_often", pattern, "int"))
    return Definition(_called(scope, "occurrences", pattern, "int"), "list")


def occurs(scope: Scope, pattern: s.Occurrences) -> Expr:
    """Whether the whole input has the pattern."""
    if _is_one_symbol(pattern):
        symbol = scope.constant(pattern.pieces[0][0])
        return e.compared(symbol, "in", Expr(_values(scope, pattern)))
    piece, *others = pattern.pieces
    if others or pattern.among is not None or not (pattern.at_start or pattern.at_end):
        return _called(scope, "contains", pattern, "bool")
    if len(piece) == 1 and pattern.at_start != pattern.at_end and scope.may_assume_a_token():
        end = Expr(f"{_values(scope, pattern)}[{0 if pattern.at_start else -1}]")
        return e.compared(end, "==", scope.constant(piece[0]))
    cut = f"[:{len(piece)}]" if pattern.at_start else f"[-{len(piece)}:]"
    if pattern.at_start and pattern.at_end:
        cut = ""
    values = _values(scope, pattern) + cut
    if values.startswith("tokens"):  # a caller may give a tuple, or a string of characters
        values = f"list({values})"
    return e.compared(Expr(values), "==", Expr(_listed(scope, piece)))


def _is_one_symbol(pattern: s.Occurrences) -> bool:
    is_anywhere = pattern.among is None and not pattern.at_start and not pattern.at_end
    return is_anywhere and len(pattern.pieces) == len(pattern.pieces[0]) == 1


def _values(scope: Scope, pattern: s.Occurrences) -> str:
    return scope.column(pattern.input).within(Binding.ATOM)


def _listed(scope: Scope, piece: s.Key) -> Code:
    if len(piece) > _LONGEST_LISTED_RUN and len(set(piece)) == 1:
        return f"[{scope.value(piece[0])}] * {len(piece)}"
    return Group("[", list(map(scope.value, piece)), "]", packed=True)


def _called(scope: Scope, helper: str, pattern: s.Occurrences, held: e.Held) -> Expr:
    arguments = [Expr(_listed(scope, piece)) for piece in pattern.pieces]
    if pattern.among is not None:
        among = scope.set_of(f"{pattern.name}_tier", map(scope.value, pattern.among))
        arguments.append(Expr(f"among={among}"))
    ends = [f"{end}=True" for end in ("at_start", "at_end") if getattr(pattern, end)]
    return e.applied(
        scope.helper(helper), scope.column(pattern.input), *arguments, *ends, held=held
    )
