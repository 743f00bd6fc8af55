"""The idioms of a recogniser: tests of a symbol, the stretches beside a separator, and rules."""

from dataclasses import dataclass, replace
from typing import Literal

from tprog.program import syntax as s
from tprog.program.idioms import Idioms
from tprog.program.values import Operand, Symbol, Value


@dataclass(frozen=True)
class Membership:
    """A flag that says whether the symbol `read` is one of the `members` (`wanted`), or none."""

    read: str
    members: tuple[Value, ...]
    wanted: bool = True


@dataclass(frozen=True)
class Stretch:
    """A flag on the positions to one side of the first `separator` among the tokens `read`."""

    read: str
    separator: Symbol
    side: Literal["before", "after"]


@dataclass(frozen=True)
class Rule:
    """A condition that no position has both flags. `total` counts those that do."""

    place: str
    fault: str
    total: s.Sum


def negation_of(idioms: Idioms, operand: Operand) -> str | None:
    """The flag of which this is the opposite."""
    match idioms.variable(operand):
        case s.Formula(_, str(flag), "==", 0) | s.Formula(_, 1, "-", str(flag)):
            return flag if idioms.is_flag(flag) else None
        case _:
            return None


def membership(idioms: Idioms, flag: Operand) -> Membership | None:
    if (opposite := negation_of(idioms, flag)) and (test := _plain_membership(idioms, opposite)):
        return replace(test, wanted=not test.wanted)
    return _plain_membership(idioms, flag)


def _plain_membership(idioms: Idioms, flag: Operand) -> Membership | None:
    match idioms.variable(flag):
        case s.Formula(_, str(read), "==" | "!=" as op, Symbol(text)):
            return Membership(read, (text,), wanted=op == "==")
        case s.Table(_, (read,), rows, 0 | 1 as default) if not idioms.types[read].is_number:
            members = tuple(key for (key,), value in rows if value != default)
            return Membership(read, members, not default) if idioms.is_flag(flag) else None
        case _:
            return None


def stretch(idioms: Idioms, flag: Operand | None) -> Stretch | None:
    formula = idioms.variable(flag)
    question = idioms.existence(formula) if isinstance(formula, s.Formula) else None
    if question is None or idioms.program.marker_count:
        return None
    total = question.total
    if (total.selector.span, question.wanted) not in (("before", True), ("upto", False)):
        return None
    test = idioms.variable(total.value)
    if not isinstance(test, s.Formula) or not idioms.selects_all(total.selector):
        return None
    read = idioms.variable(test.left)
    if not isinstance(read, s.Token) or test.op != "==" or not isinstance(test.right, Symbol):
        return None
    return Stretch(read.name, test.right, "after" if question.wanted else "before")


def measured_stretch(idioms: Idioms, total: s.Sum) -> Stretch | None:
    """The stretch whose length this is."""
    is_whole = total.selector.span == "all" and idioms.selects_all(total.selector)
    return stretch(idioms, total.value) if is_whole else None


def located_stretch(idioms: Idioms, formula: s.Formula) -> Stretch | None:
    """The stretch before a separator, if this is one more than its length, and so that place."""
    total = idioms.variable(formula.left)
    if not isinstance(total, s.Sum) or (formula.op, formula.right) != ("+", 1):
        return None
    part = measured_stretch(idioms, total)
    return part if part and part.side == "before" else None


def rule(idioms: Idioms, formula: s.Formula) -> Rule | None:
    question = idioms.existence(formula)
    if question is None or question.wanted:
        return None
    total = question.total
    both = idioms.variable(total.value)
    if total.selector.span != "all" or not idioms.selects_all(total.selector):
        return None
    match both:
        case s.Formula(_, str(place), "min", str(fault)):
            are_flags = idioms.is_flag(place) and idioms.is_flag(fault)
            return Rule(place, fault, total) if are_flags else None
        case _:
            return None


def conjuncts(idioms: Idioms, flag: Operand) -> list[Operand]:
    """The flags that a chain of "and" joins, or only this one."""
    joined = []
    while isinstance(both := idioms.variable(flag), s.Formula) and both.op == "min":
        if not (idioms.is_flag(both.left) and idioms.is_flag(both.right)):
            break
        joined.append(both.right)
        flag = both.left
    return [flag, *reversed(joined)]
