"""Turning the variable that a program returns into its labels."""

from collections.abc import Callable

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import Group
from tprog.export.python.markers import copies_of
from tprog.export.python.scope import Scope
from tprog.program import syntax as s
from tprog.program.values import Label

# Gives the variable's value, and counts as a mention of it each time.
Read = Callable[[], Expr]


def without_markers(program: s.Parts) -> str:
    """The slice that leaves the tokens' positions."""
    return {"none": "", "start": "[1:]", "both": "[1:-1]"}[program.markers]


class Answer:
    def __init__(self, scope: Scope, readout: s.Return) -> None:
        self.scope = scope
        self.program = scope.program
        self.name = readout.variable
        self.default = readout.default
        self.kind = scope.types[self.name]
        self.markers = scope.idioms.markers(self.name)
        # Without markers, code may stop at the one value that a classifier needs.
        self.reads_last_token = (
            self.program.kind == "classification" and self.program.markers == "none"
        )
        self._spelt = {str(label): label for label in reversed(self.program.labels)}
        self._strings = {symbol for symbol in self.kind.symbols or () if isinstance(symbol, str)}

    def fallback_of(self, head: s.Attend) -> Label | None:
        """The default label, if the returned head can give it where nothing matches."""
        scope = self.scope
        if self.kind.is_number or scope.idioms.markers(head.value) or self.program.marker_count:
            return None
        if not self._strings_are_labels():
            return None
        self.markers = frozenset()
        return self.default

    def value(self) -> Expr:
        """What `run` returns, for input that is not empty."""
        scope = self.scope
        if self.reads_last_token:
            return self._label(lambda: scope.last(self.name))
        if self.program.kind == "classification":
            values = scope.column(self.name).within(Binding.ATOM)
            last = Expr(f"{values}[{-self.program.marker_count}]", held=self._held())
            return self._label(lambda: last)
        label = self._label(lambda: scope.each(self.name))
        column = scope.plain(label)
        is_own_list = column is not None and column != "tokens" and column.isidentifier()
        labels = Expr(column) if column and is_own_list else scope.listed(label)
        cut = without_markers(self.program)
        return e.sliced(labels, cut) if cut else labels

    def _held(self) -> e.Held:
        return self.scope.held.get(self.name, "either")

    def _label(self, read: Read) -> Expr:
        if self.kind.is_number:
            return self._number(read())
        default = Expr(self.scope.value(self.default))
        if self.kind.open or (self._strings_are_labels() and not self._holds_unlisted_words()):
            label = self._open_label(read) if self.kind.open else read()
            if not self.markers:
                return label
            return e.conditional(self.scope.is_symbol(read()), label, default)
        known = [text for text in map(str, self.program.labels) if text in self._strings]
        if all(isinstance(label, str) for label in self.program.labels):
            labels = self.scope.set_of("labels", map(self.scope.value, known))
            return e.conditional(e.compared(read(), "in", labels), read(), default)
        return e.applied(f"{self._label_of(list(dict.fromkeys(known)))}.get", read(), default)

    def _strings_are_labels(self) -> bool:
        all_text = all(isinstance(label, str) for label in self.program.labels)
        return all_text and (self.kind.open or self._strings <= self._spelt.keys())

    def _holds_unlisted_words(self) -> bool:
        return any(self.name in copies_of(token, self.program) for token in self.scope.raw)

    def _open_label(self, read: Read) -> Expr:
        labels = self.program.labels
        if all(isinstance(label, str) for label in labels):
            return read()
        if all(type(label) is int for label in labels):
            is_integer = e.applied(self.scope.helper("is_integer"), read(), held="bool")
            return e.conditional(is_integer, e.applied("int", read()), read())
        return e.applied(f"{self._label_of(list(reversed(self._spelt)))}.get", read(), read())

    def _label_of(self, texts: list[str]) -> str:
        scope = self.scope
        rows = [f"{scope.value(text)}: {scope.value(self._spelt[text])}" for text in texts]
        return scope.listing("label_of", Group("{", rows, "}", packed=True))

    def _number(self, value: Expr) -> Expr:
        """Comparisons give True and False, which are not the labels 1 and 0."""
        if isinstance(self.default, bool):
            return value if value.held == "bool" else _converted("bool", value)
        if isinstance(self.default, str) and value.held != "int":
            if self.scope.idioms.is_flag(self.name):
                return e.conditional(value, Expr('"1"'), Expr('"0"'))
            return e.applied("str", _converted("int", value))
        if isinstance(self.default, str):
            return _converted("str", value)
        return value if value.held == "int" else _converted("int", value)


def _converted(kind: str, value: Expr) -> Expr:
    parts = value.breakable()
    items = parts.items if isinstance(parts, Group) and value.chained else [parts]
    return Expr(Group(f"{kind}(", items, ")", separator=""), reads=value.reads)
