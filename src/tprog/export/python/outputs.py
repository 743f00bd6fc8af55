"""The statements that gather a transducer's output."""

import ast

from tprog.export.python import expressions as e
from tprog.export.python.answers import without_markers
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import INDENT, WIDTH, Code, Group, flat, prefixed
from tprog.export.python.scope import Scope
from tprog.export.python.slices import slice_of
from tprog.program import syntax as s
from tprog.program.values import Marker, Operand, constant_value, open_labels

_ROOM_TO_RETURN = WIDTH - len(f"{INDENT}return ")


def _as_items(values: Expr) -> str | None:
    """What would stand for a list among the items of another, if that is no harder to read."""
    text = str(values)
    match ast.parse(text, mode="eval").body:
        case ast.List():
            return text[1:-1]
        case ast.Call(ast.Name("list")):
            return f"*{text.removeprefix('list(')[:-1]}"
        case ast.Subscript():
            return f"*{text}"
        case _:
            return None


class Output:
    """One expression where each piece is a plain list, and otherwise a list that loops extend."""

    def __init__(self, scope: Scope, readout: s.Emit) -> None:
        self.scope = scope
        self.readout = readout
        self.program = scope.program
        self._as_integers = all(type(label) is int for label in self.program.labels)

    def statements(self) -> list[Code]:
        pieces = [p for p in map(self._without_nothing, self.readout.pieces) if p.cells]
        lists = list(map(self._as_list, pieces))
        if None not in lists:
            plain = [each for each in lists if each is not None]
            if len(plain) == 1:
                return [prefixed("return ", plain[0].code)]
            items = [item for each in plain if (item := _as_items(each))]
            if plain and len(items) == len(plain):
                return [Group("return [", items, "]", packed=True)]
            joined = " + ".join(each.within(Binding.SUM) for each in plain) or "[]"
            if len(joined) <= _ROOM_TO_RETURN:
                return [f"return {joined}"]
        output = self.scope.local("output")
        lines: list[Code] = [] if lists[0] else [f"{output} = []"]
        for piece, listed in zip(pieces, lists, strict=True):
            if listed is None:
                lines += self._loop(piece, output)
            elif lines and str(listed).startswith("list(tokens"):
                lines.append(f"{output} += {str(listed).removeprefix('list(')[:-1]}")
            else:
                lines.append(prefixed(f"{output} {'+=' if lines else '='} ", listed.code))
        return [*lines, f"return {output}"]

    @staticmethod
    def _without_nothing(piece: s.Piece) -> s.Piece:
        cells = tuple(cell for cell in piece.cells if not isinstance(cell.value, Marker))
        return s.Piece(cells, piece.once)

    def _as_list(self, piece: s.Piece) -> Expr | None:
        if piece.once:
            return self._once(piece)
        cell, *others = piece.cells
        if others or self.program.marker_count or self._repeats(cell):
            return None
        if sliced := self._sliced(cell):
            return sliced
        label, test = self._read(cell, once=False)
        return self.scope.listed(label, only=test)

    def _sliced(self, cell: s.Cell) -> Expr | None:
        scope = self.scope
        value = cell.value
        if cell.times is None or not isinstance(value, str) or value in scope.single:
            return None
        if scope.idioms.markers(value) or scope.types[value].is_number:
            return None
        cut = slice_of(scope, cell.times)
        if cut is None:
            return None
        values = e.sliced(scope.column(value), cut)
        if self._as_integers:
            return Expr(f"list(map({scope.helper('as_integer')}, {values}))")
        return e.applied("list", values) if str(values) == f"tokens{cut}" else values

    def _once(self, piece: s.Piece) -> Expr:
        runs: list[Code] = []
        test = None
        follows_plain = False
        for cell in piece.cells:
            label, test = self._read(cell, once=True)
            run = self._run_of(cell, label, once=True)
            is_plain = test is None and not self._repeats(cell)
            if test is not None:
                choice = [run, f"if {test.within(Binding.OR)}", "else []"]
                runs.append(Group("(", choice, ")", separator=""))
            elif is_plain and follows_plain:
                runs[-1] = f"{flat(runs[-1])[:-1]}, {label}]"
            else:
                runs.append(run)
            follows_plain = is_plain
        if len(runs) == 1 and test is not None:
            return Expr(flat(runs[0])[1:-1], Binding.CONDITIONAL)
        terms = [*runs[:1], *(prefixed("+ ", run) for run in runs[1:])]
        return Expr(Group("", terms, "", separator="", brackets_if_broken=True), Binding.SUM)

    def _loop(self, piece: s.Piece, output: str) -> list[Code]:
        body: list[Code] = []
        reads: dict[str, None] = {}
        last_test = None
        for cell in piece.cells:
            label, test = self._read(cell, once=False)
            reads |= dict.fromkeys((*label.reads, *(test.reads if test else ())))
            statement = f"{output}.append({label})"
            if self._repeats(cell):
                reads |= dict.fromkeys(self._value(cell.times or "", once=False).reads)
                statement = f"{output} += {self._run_of(cell, label, once=False)}"
            if test is not None and str(test) != last_test:
                body.append(f"{INDENT}if {test}:")
            last_test = str(test) if test else None
            body.append(INDENT * (2 if test else 1) + statement)
        targets, source = self.scope.loop(list(reads))
        if cut := without_markers(self.program):
            source = f"list({flat(source)}){cut}"
        if isinstance(source, Group):
            head: Code = Group(f"for {targets} in {source.opening}", source.items, "):")
        else:
            head = f"for {targets} in {source}:"
        return [head, *body]

    def _repeats(self, cell: s.Cell) -> bool:
        return cell.times is not None and not self.scope.idioms.is_flag(cell.times)

    def _run_of(self, cell: s.Cell, label: Expr, once: bool) -> str:
        if not self._repeats(cell):
            return f"[{label}]"
        return f"[{label}] * {self._value(cell.times or '', once).within(Binding.ATOM)}"

    def _value(self, operand: Operand, once: bool) -> Expr:
        scope = self.scope
        if not once or not isinstance(operand, str):
            return scope.each(operand)
        if not self.program.marker_count:
            return scope.last(operand)
        values = scope.column(operand)
        return Expr(
            f"{values.within(Binding.ATOM)}[{-self.program.marker_count}]", held=values.held
        )

    def _read(self, cell: s.Cell, once: bool) -> tuple[Expr, Expr | None]:
        """The token that a cell emits, and the test of whether it does."""
        scope = self.scope
        tests = []
        if cell.times is not None and not self._repeats(cell):
            tests.append(self._value(cell.times, once))
        if isinstance(cell.value, str) and scope.idioms.markers(cell.value):
            tests.append(scope.is_symbol(self._value(cell.value, once)))
        if len(tests) == 2:
            reads = tuple(dict.fromkeys(name for test in tests for name in test.reads))
            code = " and ".join(test.within(Binding.AND) for test in tests)
            tests = [Expr(code, Binding.AND, reads=reads, held="bool")]
        return self._label(cell.value, once), next(iter(tests), None)

    def _label(self, operand: Operand, once: bool) -> Expr:
        scope = self.scope
        if not isinstance(operand, str):
            (label,) = open_labels([str(constant_value(operand))], self.program.labels)
            return Expr(scope.value(label))
        value = self._value(operand, once)
        if scope.types[operand].is_number:
            whole = value if value.held == "int" else e.applied("int", value)
            return whole if self._as_integers else e.applied("str", whole)
        if not self._as_integers:
            return value
        return e.applied(scope.helper("as_integer"), value)
