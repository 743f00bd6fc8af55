"""Evaluates RASP source, as strictly as the interpreter at github.com/tech-srl/RASP.

It covers the part of the language that the export uses, with the published grammar's precedence
(the ternary groups to the left, `in` binds loosest, and there is no `!=` outside `select`).
"""

import operator
import re
from collections import ChainMap

LEXEME = re.compile(
    r'[ \t\r\n]+|#[^\r\n]*|("[^"\r\n]*"|\d+|select\(|aggregate\(|range\(|zip\(|len\('
    r"|[A-Za-z_]\w*|[=<>!]=|[-+*/%^<>=()\[\]{},;])",
    re.ASCII,
)
KEYWORDS = {
    "if", "else", "not", "and", "or", "def", "return", "for", "in", "round", "indicator",
    "set", "show", "example", "examples", "selector", "on", "off", "exit", "quit", "load", "draw",
}  # fmt: skip
RESERVED = {
    "out", "range", "zip", "len", "get", "indices", "True", "False",
    "tokens_asis", "tokens_str", "tokens_int", "tokens_bool", "tokens_float",
}  # fmt: skip
COMPARE = {
    "==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
BINARY = {
    "^": operator.pow, "*": operator.mul, "/": operator.truediv, "%": operator.mod,
    "+": operator.add, "-": operator.sub, **COMPARE,
    "and": lambda a, b: bool(a) and bool(b), "or": lambda a, b: bool(a) or bool(b),
}  # fmt: skip
LEVELS = [["in"], ["if"], ["and", "or"], list(COMPARE), ["+", "-"], ["%"], ["*", "/"], ["^"]]
STRENGTH = {symbol: level for level, symbols in enumerate(LEVELS) for symbol in symbols}
# The published parser recurses once for each item of a list.
LONGEST_LIST = 250


class Sop:
    """One value for each position, all strings or all numbers."""

    def __init__(self, values):
        self.values = list(values)
        if len({isinstance(value, str) for value in self.values}) != 1:
            raise TypeError(f"mixed or empty sequence: {self.values}")
        if not all(isinstance(value, str | int | float) for value in self.values):
            raise TypeError(f"not atoms: {self.values}")


class Selector:
    def __init__(self, rows):
        self.rows = [list(row) for row in rows]


class Parser:
    def __init__(self, source):
        self.items, at = [], 0
        while at < len(source):
            found = LEXEME.match(source, at)
            if not found:
                raise SyntaxError(source[at : at + 30])
            at = found.end()
            if found[1]:
                self.items.append(found[1])
        self.items = ["<end>", *reversed(self.items)]

    def accept(self, *wanted):
        return self.items.pop() if self.items[-1] in wanted else None

    def expect(self, *wanted):
        if not (item := self.accept(*wanted)):
            raise SyntaxError(f"wanted {wanted} at {self.items[:-8:-1]}")
        return item

    def name(self):
        item = self.items.pop()
        if not item.isidentifier() or item in KEYWORDS:
            raise SyntaxError(f"not a name: {item}")
        return item

    def several(self, parse):
        items = [parse()]
        while self.accept(","):
            items.append(parse())
        if len(items) > LONGEST_LIST:
            raise RecursionError(f"a list of {len(items)} items")
        return items

    def closed_by(self, closer, parse):
        if self.accept(closer):
            return []
        items = self.several(parse)
        self.expect(closer)
        return items

    def block(self, closer):
        statements = []
        while not self.accept(closer):
            statements.append(self.statement())
        return statements

    def statement(self):
        if self.accept("def"):
            name, _ = self.name(), self.expect("(")
            parameters, _ = self.closed_by(")", self.name), self.expect("{")
            body, result = self.block("return"), self.expression()
            self.expect(";"), self.expect("}")
            return "def", name, parameters, body, result
        if self.accept("for"):
            names, _ = self.several(self.name), self.expect("in")
            items, _ = self.expression(), self.expect("{")
            return "for", names, items, self.block("}")
        name, _ = self.name(), self.expect("=")
        value, _ = self.expression(), self.expect(";")
        return "=", name, value

    def expression(self, weakest=0):
        left = self.operand()
        while STRENGTH.get(self.items[-1], -1) >= weakest:
            symbol = self.items.pop()
            if symbol == "if":
                condition, _ = self.expression(), self.expect("else")
                left = "if", condition, left, self.expression(STRENGTH["if"] + 1)
            else:
                left = "binary", symbol, left, self.expression(STRENGTH[symbol] + 1)
        return left

    def operand(self):
        if symbol := self.accept("not", "-"):
            return "unary", symbol, self.operand()
        node = self.primary()
        while opener := self.accept("(", "["):
            kind, closer = ("call", ")") if opener == "(" else ("index", "]")
            node = kind, node, self.closed_by(closer, self.expression)
        return node

    def primary(self):
        if symbol := self.accept("round", "indicator", "("):
            if symbol != "(":
                self.expect("(")
            inner, _ = self.expression(), self.expect(")")
            return inner if symbol == "(" else ("unary", symbol, inner)
        if self.accept("["):
            return "list", self.closed_by("]", self.expression)
        if self.accept("select("):
            key, _ = self.expression(), self.expect(",")
            query, _ = self.expression(), self.expect(",")
            symbol, _ = self.expect(*COMPARE, "!="), self.expect(")")
            return "select", key, query, symbol
        if builtin := self.accept("aggregate(", "range(", "zip(", "len("):
            return "call", ("name", builtin), self.closed_by(")", self.expression)
        if self.items[-1][0] == '"':
            return "atom", self.items.pop()[1:-1]
        if self.items[-1].isdigit():
            return "atom", int(self.items.pop())
        return "name", self.name()


def parse(source):
    return Parser(source).block("<end>")


def evaluate(statements, tokens):
    """The values of `output` on a non-empty list of strings."""
    return Run(tokens).output(statements)


class Run:
    def __init__(self, tokens):
        self.size = len(tokens)
        self.builtins = {
            "tokens": Sop(tokens),
            "indices": Sop(range(self.size)),
            "length": Sop([self.size] * self.size),
            "True": True,
            "False": False,
            "aggregate(": self.aggregate,
            "range(": lambda *limits: list(range(*limits)),
            "zip(": lambda *lists: [list(items) for items in zip(*lists, strict=True)],
            "len(": len,
            "selector_width": lambda selector: Sop(map(sum, selector.rows)),
            "has_focus": lambda selector: Sop(map(any, selector.rows)),
        }

    def output(self, statements):
        scope = ChainMap({}, self.builtins)
        self.execute(statements, scope)
        return scope["output"].values

    def execute(self, statements, scope):
        for statement in statements:
            match statement:
                case "=", name, value:
                    self.bind([name], [self.value(value, scope)], scope)
                case "def", name, *definition:
                    self.bind([name], [self.function(scope, *definition)], scope)
                case "for", names, items, body:
                    for item in list(self.value(items, scope)):
                        self.bind(names, item if len(names) > 1 else [item], scope)
                        self.execute(body, scope)

    def bind(self, names, values, scope):
        if RESERVED.intersection(names):
            raise NameError(f"reserved: {names}")
        scope.update(zip(names, values, strict=True))

    def function(self, outer, parameters, body, result):
        def call(*arguments):
            scope = outer.new_child()
            self.bind(parameters, arguments, scope)
            self.execute(body, scope)
            return self.value(result, scope)

        return call

    def spread(self, value):
        return value.values if isinstance(value, Sop) else Sop([value] * self.size).values

    def elementwise(self, function, *values):
        if not any(isinstance(value, Sop) for value in values):
            return function(*values)
        return Sop(map(function, *map(self.spread, values)))

    def aggregate(self, selector, sequence, default=0):
        if isinstance(default, Sop):
            raise TypeError("the default must be an atom")

        def mean(row):
            picked = [value for value, on in zip(self.spread(sequence), row, strict=True) if on]
            return sum(picked) * 1.0 / len(picked) if picked[1:] else [*picked, default][0]

        return Sop(map(mean, selector.rows))

    def value(self, node, scope):
        match node:
            case "atom", atom:
                return atom
            case "name", name:
                return scope[name]
            case "list", items:
                return [self.value(item, scope) for item in items]
            case "call", function, arguments:
                return self.value(function, scope)(*(self.value(a, scope) for a in arguments))
            case "index", container, [index]:
                container, index = self.value(container, scope), self.value(index, scope)
                if isinstance(container, Sop):
                    return Sop([container.values[index]] * self.size)
                return container[index]
            case "select", key, query, symbol:
                test = COMPARE.get(symbol, operator.ne)
                keys, queries = (self.spread(self.value(side, scope)) for side in (key, query))
                return Selector([test(k, q) for k in keys] for q in queries)
            case "unary", symbol, operand:
                return self.unary(symbol, self.value(operand, scope))
            case "binary", symbol, left, right:
                return self.binary(symbol, self.value(left, scope), self.value(right, scope))
        _, condition, then, otherwise = node
        condition = self.value(condition, scope)
        if not isinstance(condition, Sop):
            return self.value(then if condition else otherwise, scope)
        branches = self.value(then, scope), self.value(otherwise, scope)
        return self.elementwise(lambda c, a, b: a if c else b, condition, *branches)

    def unary(self, symbol, value):
        if symbol == "indicator":
            return Sop(1 if item else 0 for item in value.values)
        if symbol == "not" and isinstance(value, Selector):
            return Selector(map(operator.not_, row) for row in value.rows)
        function = {"not": operator.not_, "-": operator.neg, "round": round}[symbol]
        return self.elementwise(function, value)

    def binary(self, symbol, left, right):
        if symbol == "in":
            if not isinstance(right, list):
                raise TypeError("`in` needs a list")
            return self.elementwise(right.__contains__, left)
        if isinstance(left, Selector) or isinstance(right, Selector):
            combine = {"and": operator.and_, "or": operator.or_}[symbol]
            rows = zip(left.rows, right.rows, strict=True)
            return Selector(map(combine, first, second) for first, second in rows)
        return self.elementwise(BINARY[symbol], left, right)
