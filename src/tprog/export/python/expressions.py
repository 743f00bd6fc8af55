"""Python expressions that know when they need brackets, and how to say their own opposite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

from tprog.export.python.layout import Code, Group, call, flat, prefixed

# Python's True is the language's 1, so a number may be held as either. An answer must not be.
Held = Literal["bool", "int", "either"]


class Binding(IntEnum):
    """How tightly an expression holds together, as in Python's table of precedence."""

    CONDITIONAL = 1
    OR = 2
    AND = 3
    NOT = 4
    COMPARISON = 5
    SUM = 6
    PRODUCT = 7
    ATOM = 8


@dataclass(frozen=True)
class Expr:
    """`reads` names the variables whose value at one position it uses, so needs a loop over."""

    code: Code
    binding: Binding = Binding.ATOM
    reads: tuple[str, ...] = ()
    held: Held = "either"
    opposite: Code | None = None
    # The operands of a chain of `and` or of `or`, which may take a line each.
    chained: tuple["Expr", ...] = ()

    def __str__(self) -> str:
        return flat(self.code)

    def within(self, binding: int) -> str:
        """The text, bracketed unless it binds at least so tightly."""
        return str(self) if self.binding >= binding else f"({self})"

    def breakable(self) -> Code:
        """The code for the end of a statement, where a long chain may be broken."""
        if not self.chained:
            return self.code
        return Group("", self._links(), "", separator="", brackets_if_broken=True)

    def _links(self) -> list[Code]:
        word = self.binding.name.lower()
        first, *others = (
            Group("(", part._links(), ")", separator="")
            if part.chained
            else _bracketed(part, self.binding + 1)
            for part in self.chained
        )
        return [first, *(prefixed(f"{word} ", part) for part in others)]


_OPPOSITES = {"==": "!=", "<": ">=", "<=": ">", "in": "not in", "is": "is not"}
_OPPOSITES |= {opposite: op for op, opposite in _OPPOSITES.items()}


def reads_of(parts: Iterable[Expr]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in part.reads))


def number(value: int) -> Expr:
    return Expr(str(value), held="int")


def applied(function: str, *arguments: Expr | str, held: Held = "either") -> Expr:
    parts = [Expr(each) if isinstance(each, str) else each for each in arguments]
    return Expr(call(function, *(part.code for part in parts)), reads=reads_of(parts), held=held)


def indexed(table: str, *index: Expr, held: Held = "either") -> Expr:
    return Expr(f"{table}[{', '.join(map(str, index))}]", reads=reads_of(index), held=held)


def sliced(values: Expr, cut: str) -> Expr:
    code = _bracketed(values, Binding.ATOM)
    code = code + cut if isinstance(code, str) else replace(code, closing=code.closing + cut)
    return Expr(code, held=values.held)


def together(parts: Sequence[Expr]) -> Expr:
    """A key: one value, or a tuple of several."""
    if len(parts) == 1:
        return parts[0]
    return Expr(f"({', '.join(map(str, parts))})", reads=reads_of(parts))


def arithmetic(left: Expr, op: str, right: Expr) -> Expr:
    binding = Binding.SUM if op in ("+", "-") else Binding.PRODUCT
    text = f"{left.within(binding)} {op} {right.within(binding + 1)}"
    return Expr(text, binding, reads_of([left, right]), "int")


def plus(value: Expr, constant: int) -> Expr:
    if not constant:
        return value
    return arithmetic(value, "+" if constant > 0 else "-", number(abs(constant)))


def compared(left: Expr, op: str, right: Expr) -> Expr:
    first = left.within(Binding.SUM)
    second = right.within(Binding.SUM)
    opposite = f"{first} {_OPPOSITES[op]} {second}"
    reads = reads_of([left, right])
    return Expr(f"{first} {op} {second}", Binding.COMPARISON, reads, "bool", opposite)


def negated(test: Expr) -> Expr:
    if test.opposite is not None and test.binding == Binding.COMPARISON:
        return replace(test, code=test.opposite, opposite=test.code)
    if test.opposite is not None:
        return Expr(test.opposite, reads=test.reads, held="bool")
    # Twice `not` is the test itself only if that is True or False already.
    undone = test.code if test.held == "bool" and test.binding == Binding.ATOM else None
    code = prefixed("not ", _bracketed(test, Binding.NOT))
    return Expr(code, Binding.NOT, test.reads, "bool", undone)


def all_of(*flags: Expr) -> Expr:
    return _chain(flags, Binding.AND)


def any_of(*flags: Expr) -> Expr:
    return _chain(flags, Binding.OR)


def _chain(flags: Sequence[Expr], binding: Binding) -> Expr:
    if len(flags) == 1:
        return flags[0]
    parts = tuple(
        part for flag in flags for part in (flag.chained if flag.binding == binding else [flag])
    )
    # `and` inside `or` needs no brackets, but is easier to read with them.
    texts = (part.within(Binding.NOT) for part in parts)
    text = f" {binding.name.lower()} ".join(texts)
    return Expr(text, binding, reads_of(parts), held_by(*parts), chained=parts)


def conditional(test: Expr, then: Expr, otherwise: Expr) -> Expr:
    """Turned round if need be, so that further conditions follow `else`, or to spare a `not`."""
    is_negative = test.binding == Binding.NOT and test.opposite and otherwise.reads
    if (then.binding == Binding.CONDITIONAL or is_negative) and (
        otherwise.binding != Binding.CONDITIONAL
    ):
        return conditional(negated(test), otherwise, then)
    parts = [then.within(Binding.OR), f"if {test.within(Binding.OR)}", f"else {otherwise}"]
    code = Group("", parts, "", separator="", brackets_if_broken=True)
    reads = reads_of([test, then, otherwise])
    return Expr(code, Binding.CONDITIONAL, reads, held_by(then, otherwise))


def held_by(*choices: Expr) -> Held:
    """How a number is held that may be any of these."""
    ways = {choice.held for choice in choices}
    return ways.pop() if len(ways) == 1 else "either"


def _bracketed(expr: Expr, binding: int) -> Code:
    return expr.code if expr.binding >= binding else f"({expr})"
