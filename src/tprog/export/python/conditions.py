"""Code for a recogniser's rules, and for the stretches beside a separator, which are slices."""

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.scope import Definition, Scope
from tprog.program import syntax as s
from tprog.program.conditions import Rule, Stretch, measured_stretch, stretch
from tprog.program.spelling import spelt


def define_stretch(scope: Scope, part: Stretch, last_only: bool) -> Definition:
    here = scope.size if last_only else scope.position()
    op = ">" if part.side == "after" else "<"
    return Definition(e.compared(here, op, boundary(scope, part)), is_cheap=True)


def length_of_stretch(scope: Scope, head: s.Sum) -> Definition | None:
    part = measured_stretch(scope.idioms, head)
    if part is None:
        return None
    if part.side == "before":
        return Definition(e.plus(boundary(scope, part), -1), needs_name=True)
    return Definition(Expr(f"len(tokens{_slice(scope, part)})", held="int"), needs_name=True)


def place_of_separator(scope: Scope, part: Stretch) -> Definition:
    return Definition(boundary(scope, part), is_cheap=True)


def define_rule(scope: Scope, rule: Rule) -> Definition:
    fault = scope.each(rule.fault)
    part = stretch(scope.idioms, rule.place)
    if part is None:
        holds = nowhere(scope, fault, only=scope.each(rule.place))
    elif fault.reads and not scope.has_position(fault):
        holds = nowhere(scope, fault, cut=_slice(scope, part))
    else:
        holds = nowhere(scope, fault, only=define_stretch(scope, part, last_only=False).value)
    return Definition(holds, needs_name=True)


def nowhere(scope: Scope, flag: Expr, only: Expr | None = None, cut: str = "") -> Expr:
    """That no position has a flag. It is `all` of the opposite where that spares a negation."""
    is_negative = flag.binding == Binding.NOT or " != " in str(flag) or " not in " in str(flag)
    if is_negative and flag.opposite:
        return Expr(scope.over("all(", e.negated(flag), ")", only, cut), held="bool")
    return e.negated(Expr(scope.over("any(", flag, ")", only, cut), held="bool"))


def boundary(scope: Scope, part: Stretch) -> Expr:
    """The separator's position."""
    code = scope.call("position_of", scope.each(part.separator).code, scope.column(part.read).code)
    return scope.shared(f"{spelt(part.separator)}_position", code)


def _slice(scope: Scope, part: Stretch) -> str:
    place = boundary(scope, part)
    return f"[{place}:]" if part.side == "after" else f"[: {place} - 1]"
