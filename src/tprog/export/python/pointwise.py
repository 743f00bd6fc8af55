"""Expressions for the variables that look at one position only: formulas, choices and tables."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product
from math import prod

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import Group
from tprog.export.python.scope import Scope
from tprog.program import syntax as s
from tprog.program.check import operand_type
from tprog.program.operators import OPERATORS
from tprog.program.size import Runs, interval_rules
from tprog.program.values import Marker, Operand, Value

# A table with more results than this, or a longer chain of conditions, is clearer as a dict.
_MOST_BRANCHES = 3
_LONGEST_CHAIN = 60
_LARGEST_DOMAIN = 1024
_LARGEST_FILLED = 100


def is_among(scope: Scope, parts: Sequence[Expr], keys: Collection[s.Key], wish: str) -> Expr:
    """A test that one value, or a pair, is one of the keys."""
    if len(keys) == 1:
        pairs = zip(parts, next(iter(keys)), strict=True)
        return e.all_of(*(equals(scope, part, value) for part, value in pairs))
    return e.compared(e.together(parts), "in", scope.set_of(wish, map(scope.key, keys)))


def equals(scope: Scope, value: Expr, constant: Value) -> Expr:
    if value.held == "bool" and constant in (0, 1):
        return value if constant else e.negated(value)
    return e.compared(
        value, "is" if isinstance(constant, Marker) else "==", scope.constant(constant)
    )


def ordered(scope: Scope, operand: Operand, value: Expr) -> Expr:
    """The value in a form that compares as the program orders it."""
    order = scope.order_of(operand)
    return e.applied(order, value) if order else value


def domain(scope: Scope, inputs: Sequence[str]) -> list[s.Key] | None:
    """Every key that the inputs can make, if they are few."""
    listed = []
    for name in inputs:
        values = scope.idioms.possible[name].listed(_LARGEST_DOMAIN)
        if values is None or scope.types[name].open:
            return None
        markers = scope.idioms.markers(name)
        listed.append([v for v in values if not isinstance(v, Marker) or v in markers])
    return list(product(*listed)) if prod(map(len, listed)) <= _LARGEST_DOMAIN else None


class Pointwise:
    """`read` gives an operand's value: at any position, or at the last."""

    def __init__(self, scope: Scope, read: Callable[[Operand], Expr]) -> None:
        self.scope = scope
        self.idioms = scope.idioms
        self.read = read

    def formula(self, formula: s.Formula) -> Expr:
        op = formula.op
        if op in s.COMPARISONS:
            return self._comparison(formula.left, op, formula.right)
        if inner := self._absolute(formula):
            return e.applied("abs", self.read(inner), held="int")
        if op == "-" and formula.left == 1 and self.idioms.is_flag(formula.right):
            return e.negated(self.read(formula.right))
        if op == "-" and formula.left == 0:
            value = self.read(formula.right)
            return Expr(f"-{value.within(Binding.ATOM)}", Binding.PRODUCT, value.reads, "int")
        left = self.read(formula.left)
        if op == "+" and isinstance(formula.right, int) and formula.right:
            return e.plus(left, formula.right)
        if op == "+" and formula.left == formula.right:
            return e.arithmetic(e.number(2), "*", left)
        right = self.read(formula.right)
        if op not in ("min", "max"):
            return e.arithmetic(left, op, right)
        if self.idioms.is_flag(formula.left) and self.idioms.is_flag(formula.right):
            return e.all_of(left, right) if op == "min" else e.any_of(left, right)
        text = OPERATORS[op].python.format(left, right)
        return Expr(text, reads=e.reads_of([left, right]), held=e.held_by(left, right))

    def _absolute(self, formula: s.Formula) -> Operand | None:
        """The number, if this is the larger of it and its negative."""
        first = self.idioms.variable(formula.left)
        second = self.idioms.variable(formula.right)
        if formula.op != "max" or not isinstance(second, s.Formula) or second.op != "-":
            return None
        if (second.left, second.right) == (0, formula.left):
            return formula.left
        if isinstance(first, s.Formula) and first.op == "-":
            return (
                formula.left if (first.left, first.right) == (second.right, second.left) else None
            )
        return None

    def _comparison(self, left: Operand, op: str, right: Operand) -> Expr:
        scope = self.scope
        if isinstance(left, str) and isinstance(right, Marker | int) and op in ("==", "!="):
            test = equals(scope, self.read(left), right)
            return test if op == "==" else e.negated(test)
        if op in ("==", "!=") or operand_type(left, scope.types).is_number:
            return e.compared(self.read(left), op, self.read(right))
        sides = (left, right)
        guards = [scope.is_symbol(self.read(side)) for side in sides if self.idioms.markers(side)]
        first, second = (ordered(scope, side, self.read(side)) for side in sides)
        return e.all_of(*guards, e.compared(first, op, second))

    def choose(self, choose: s.Choose) -> Expr:
        test = self.read(choose.condition)
        then = self.read(choose.then)
        otherwise = self.read(choose.otherwise)
        are_flags = self.idioms.is_flag(choose.then) and self.idioms.is_flag(choose.otherwise)
        return self._branch(choose.condition, test, then, otherwise, are_flags)

    def _branch(self, name: str, test: Expr, then: Expr, otherwise: Expr, flags: bool) -> Expr:
        """`then` where the number `name`, written `test`, is not 0. Both may be `flags`."""
        if not flags or not {str(then), str(otherwise)} & {"0", "1"}:
            return e.conditional(test, then, otherwise)
        if not self.idioms.is_flag(name):
            test = e.compared(test, "!=", e.number(0))
        match str(then), str(otherwise):
            case "1", "0":
                return test
            case "0", "1":
                return e.negated(test)
            case _, "0":
                return e.all_of(test, then)
            case "0", _:
                return e.all_of(e.negated(test), otherwise)
            case "1", _:
                return e.any_of(test, otherwise)
            case _:
                return e.any_of(e.negated(test), then)

    def table(self, table: s.Table) -> Expr:
        return self._lookup(table.name, table.inputs, dict(table.rows), table.default)

    def _lookup(
        self, name: str, inputs: Sequence[str], rows: Mapping[s.Key, Value], default: Value
    ) -> Expr:
        scope = self.scope
        keys = domain(scope, inputs)
        is_complete = bool(keys) and all(key in rows for key in keys or ())
        if keys is not None:
            reachable = set(keys)
            rows = {key: value for key, value in rows.items() if key in reachable}
        results = [*rows.values(), *([] if is_complete else [default])]
        if len(set(results)) == 1:
            return scope.constant(results[0])
        if len(inputs) == 1 and self.idioms.is_flag(inputs[0]):
            then, otherwise = (scope.constant(rows.get((flag,), default)) for flag in (1, 0))
            flags = set(results) <= {0, 1}
            return self._branch(inputs[0], self.read(inputs[0]), then, otherwise, flags)
        if len(set(results)) <= _MOST_BRANCHES:
            if len(inputs) == 2 and (split := self._split(name, inputs, rows, default)):
                return split
            rest = max(results, key=results.count) if is_complete else default
            if chain := self._chain(name, inputs, rows, rest):
                return chain
        rows = self._in_full(inputs, rows, default)
        entries = [f"{scope.key(key)}: {scope.value(value)}" for key, value in rows.items()]
        listing = scope.listing(f"{name}_of", Group("{", entries, "}", packed=True))
        parts = [self.read(each) for each in inputs]
        if is_complete:
            return e.indexed(listing, *parts, held="int")
        return e.applied(f"{listing}.get", e.together(parts), scope.value(default), held="int")

    def _in_full(
        self, inputs: Sequence[str], rows: Mapping[s.Key, Value], default: Value
    ) -> Mapping[s.Key, Value]:
        """A table of most of a few tokens lists the others too, so that none seems forgotten."""
        token = self.idioms.variable(inputs[0])
        if len(inputs) > 1 or not isinstance(token, s.Token):
            return rows
        if len(token.vocabulary) > min(2 * len(rows), _LARGEST_FILLED):
            return rows
        return {**{(word,): default for word in token.vocabulary}, **rows}

    def _split(
        self, name: str, inputs: Sequence[str], rows: Mapping[s.Key, Value], default: Value
    ) -> Expr | None:
        """A branch on a flag, if one of its values settles the result."""
        for axis, flag in enumerate(inputs):
            other = inputs[1 - axis]
            if not self.idioms.is_flag(flag):
                continue
            halves: list[dict[s.Key, Value]] = [
                {(key[1 - axis],): value for key, value in rows.items() if key[axis] == side}
                for side in (1, 0)
            ]
            if any(self._is_constant(other, half, default) for half in halves):
                then, otherwise = (self._lookup(name, [other], half, default) for half in halves)
                flags = {default, *rows.values()} <= {0, 1}
                return self._branch(flag, self.read(flag), then, otherwise, flags)
        return None

    def _is_constant(self, name: str, rows: Mapping[s.Key, Value], default: Value) -> bool:
        keys = domain(self.scope, [name])
        if keys is None:
            return set(rows.values()) <= {default}
        return len({rows.get(key, default) for key in keys}) == 1

    def _chain(
        self, name: str, inputs: Sequence[str], rows: Mapping[s.Key, Value], rest: Value
    ) -> Expr | None:
        """A test for each result but `rest`, unless a dict would be shorter."""
        scope = self.scope
        groups: dict[Value, list[s.Key]] = {}
        for key, value in rows.items():
            if value != rest:
                groups.setdefault(value, []).append(key)

        def test(keys: list[s.Key]) -> Expr:
            return is_among(scope, [self.read(each) for each in inputs], keys, f"{name}_cases")

        if {rest, *groups} == {0, 1}:
            return test(groups[1]) if rest == 0 else e.negated(test(groups[0]))
        spelt = sum(len(repr(key)) + len(repr(value)) for key, value in rows.items())
        if len(groups) > 1 and (len(inputs) > 1 or spelt > _LONGEST_CHAIN // 2):
            return None
        result = scope.constant(rest)
        for value, keys in reversed(groups.items()):
            result = e.conditional(test(keys), scope.constant(value), result)
        return result

    def intervals(self, variable: s.Intervals) -> Expr:
        scope = self.scope
        rules = interval_rules(variable)
        if len(rules) == 1 and len(rules[0][1]) <= _MOST_BRANCHES:
            return self._thresholds(variable.inputs[-1], rules[0][1])

        def limit(cut: int | None) -> str:
            return scope.helper("inf") if cut is None else str(cut)

        def listing(runs: Runs) -> Group:
            rules = [f"({limit(cut)}, {scope.value(value)})" for cut, value in runs]
            return Group("[", rules, "]", packed=True)

        code = listing(rules[0][1])
        if len(variable.inputs) == 2:
            rows = [Group(f"({limit(c)}, [", listing(r).items, "])", packed=True) for c, r in rules]
            code = Group("[", rows, "]")
        name = scope.listing(f"{variable.name}_rules", code)
        numbers = map(self.read, variable.inputs)
        return e.applied(scope.helper("by_range"), name, *numbers, held="int")

    def _thresholds(self, name: str, runs: Runs) -> Expr:
        *bounded, (_, last) = runs
        result = self.scope.constant(last)
        for cut, value in reversed(bounded):
            assert cut is not None
            below = e.compared(self.read(name), "<", e.number(cut))
            if len(runs) == 2 and {value, last} == {0, 1}:
                return below if value else e.negated(below)
            result = e.conditional(below, self.scope.constant(value), result)
        return result

    def number(self, number: s.Number) -> Expr:
        return e.applied(self.scope.helper("integer_value"), self.read(number.input), held="int")
