"""From pieces to a program: a transducer, or a tagger where the data is for tagging."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from tprog.data.dataset import Problem
from tprog.learners.transduction.columns import POSITION, TOKEN
from tprog.learners.transduction.sheet import Sheet
from tprog.learners.transduction.terms import NOTHING, Order, Piece, Term, compares_symbols
from tprog.program import syntax as s
from tprog.program.graph import inputs_of, needed_by, rename
from tprog.program.operators import OPERATORS
from tprog.program.program import Program, Provenance
from tprog.program.values import UNKNOWN, Operand, Symbol, Value, open_labels


def to_program(
    pieces: Sequence[Piece], sheet: Sheet, problem: Problem, in_digits: bool
) -> Program | None:
    """None if a tagger is wanted and the pieces cannot be laid out as one.

    With `in_digits`, a number such as 12 is emitted as two tokens.
    """
    writer = _Writer(sheet)
    readout: s.Readout
    if problem.train.kind == "transduction":
        written = _merged(writer.piece(piece, in_digits) for piece in pieces)
        readout = s.Emit(written, tuple(_for_empty_input(pieces, sheet)))
    elif answer := writer.laid_out(pieces):
        readout = s.Return(answer, problem.labels[0])
    else:
        return None
    return assembled(writer.variables, readout, sheet.columns.named, problem)


def assembled(
    variables: Sequence[s.Variable], readout: s.Readout, named: Iterable[str], problem: Problem
) -> Program:
    """The `named` variables keep their names. An example of empty input overrules the readout."""
    if isinstance(readout, s.Emit):
        examples = zip(problem.train.sequences, problem.train.targets, strict=True)
        empty = next((output for tokens, output in examples if not tokens), readout.empty)
        readout = s.Emit(readout.pieces, tuple(open_labels(map(str, empty), problem.labels)))
    needed = needed_by(variables, inputs_of(readout))
    return Program(
        variables=tuple(variable for variable in variables if variable.name in needed),
        readout=readout,
        labels=problem.labels,
        kind=problem.train.kind,
        tokenizer=problem.train.tokenizer,
        provenance=Provenance(named=tuple(name for name in named if name in needed)),
    )


def _merged(pieces: Iterable[s.Piece]) -> tuple[s.Piece, ...]:
    """With neighbours that emit once made one."""
    merged: list[s.Piece] = []
    for piece in pieces:
        if merged and merged[-1].once and piece.once:
            merged[-1] = s.Piece(merged[-1].cells + piece.cells, once=True)
        else:
            merged.append(piece)
    return tuple(merged)


def _for_empty_input(pieces: Sequence[Piece], sheet: Sheet) -> Iterator[str]:
    """What the pieces that emit once would, if each count and total were 0."""
    for value, times in (cell for piece in pieces if piece.once for cell in piece.cells):
        code = _without_tokens(value)
        often = _without_tokens(times) if times else 1
        if code is not None and often is not None:
            yield from [sheet.codes.text(code)] * often


def _without_tokens(term: Term) -> int | None:
    """A term's code on empty input, or None if it needs a token."""
    if term.op == "constant":
        return term.args[0]
    if term.op in ("variable", "total"):
        return None if term.sort == "token" else 0
    if term.op not in OPERATORS:
        return None
    parts = list(map(_without_tokens, term.args))
    return None if None in parts else int(OPERATORS[term.op].apply(*parts))


def _mirrored_span(variable: s.Variable) -> s.Span | None:
    """If it adds up all that lies on one side, the other side."""
    if not isinstance(variable, s.Sum) or variable.selector.predicate != s.Relation("any"):
        return None
    sides: dict[s.Span, s.Span] = {"before": "after", "after": "before"}
    return sides.get(variable.selector.span)


class _Writer:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.columns = sheet.columns
        self.variables = list(sheet.columns.variables)
        self._columns = {variable.name: variable for variable in self.variables}
        self._scalars = {name for name, term in sheet.terms.items() if term.is_scalar}
        self._names: dict[tuple[Any, ...], str] = {}

    def _new(self, construct: Callable[..., s.Variable], *parts: Any) -> str:
        if (construct, parts) not in self._names:
            self._names[construct, parts] = f"w{len(self.variables)}"
            self.variables.append(construct(self._names[construct, parts], *parts))
        return self._names[construct, parts]

    def _value(self, code: int, is_symbol: bool) -> Value:
        if not is_symbol:
            return code
        return UNKNOWN if code == NOTHING else self.sheet.codes.text(code)

    def operand(self, term: Term, order: Order) -> Operand:
        """The term's values, each at the position at which this order visits it."""
        is_symbol = term.sort == "token"
        match term.op, term.args:
            case "variable", (name,):
                return self._in_order(name, order)
            case "total", (part, span):
                value = None if part.op == "constant" and part.args == (1,) else part
                return self._total(value and self._variable(self.number(value, order)), span)
            case "constant", (code,):
                return Symbol(self.sheet.codes.text(code)) if is_symbol else code
            case "choose", (test, then, otherwise):
                read = self.operand if is_symbol else self.number
                return self._new(
                    s.Choose, self.operand(test, order), read(then, order), read(otherwise, order)
                )
            case "table", (key, rows, default):
                listed = tuple(
                    ((self._value(code, True),), self._value(entry, is_symbol))
                    for code, entry in rows.items()
                )
                fallback = self._value(default, is_symbol)
                return self._new(s.Table, (self.operand(key, order),), listed, fallback)
            case op, parts:
                left, right = parts
                read = self.operand if compares_symbols(left, op, right) else self.number
                return self._new(s.Formula, read(left, order), op, read(right, order))

    def number(self, term: Term, order: Order) -> Operand:
        if term.op == "constant":
            return int(term.numbers[0])
        operand = self.operand(term, order)
        return self._new(s.Number, operand) if term.sort == "token" else operand

    def _variable(self, operand: Operand) -> str:
        """A variable that holds this number, which may be a constant."""
        if isinstance(operand, str):
            return operand
        return self._new(s.Formula, self._new(s.Ones), "*", operand)

    def _in_order(self, name: str, order: Order) -> str:
        """A column in this order. Tokens are moved first, and computed with afterwards."""
        if order == "forward" or name in self._scalars:
            return name
        variable = self._columns[name]
        if isinstance(variable, s.Formula | s.Choose | s.Number):
            moved = rename(variable, {x: self._in_order(x, order) for x in inputs_of(variable)})
            return self._as_running_total(moved) or self._new(type(moved), *astuple(moved)[1:])
        if order == "backward" and (span := _mirrored_span(variable)):
            assert isinstance(variable, s.Sum)
            return self._total(variable.value and self._in_order(variable.value, order), span)
        if order == "backward" and name == POSITION:
            return self.columns.from_end
        if order == "backward":
            selector = s.Selector(self.columns.from_end, POSITION, s.Relation("=="))
        elif name == TOKEN:
            return self.columns.sorted[order]
        else:
            selector = s.Selector(POSITION, self.columns.ranks[order], s.Relation("=="))
        return self._new(s.Attend, selector, name)

    def _as_running_total(self, variable: s.Variable) -> str | None:
        """The sum of a value over earlier positions, plus that value here."""
        if not isinstance(variable, s.Formula) or variable.op != "+":
            return None
        earlier = (s.Sum, (s.Selector(0, POSITION, s.Relation("any"), "before"), variable.right))
        if not isinstance(variable.right, str) or self._names.get(earlier) != variable.left:
            return None
        return self._total(variable.right, "upto")

    def _times(self, times: Term | None, piece: Piece) -> str | None:
        return self._variable(self.number(times, self._order_of(piece))) if times else None

    @staticmethod
    def _order_of(piece: Piece) -> Order:
        return "forward" if piece.once else piece.order

    def piece(self, piece: Piece, in_digits: bool) -> s.Piece:
        order = self._order_of(piece)
        cells = []
        for value, times in piece.cells:
            cell = s.Cell(self.operand(value, order), self._times(times, piece))
            is_digit = value.op in ("%", "constant", *s.COMPARISONS)
            has_tens = in_digits and value.sort != "token" and not is_digit
            cells += self._digits(cell) if has_tens else [cell]
        return s.Piece(tuple(cells), piece.once)

    def _digits(self, cell: s.Cell) -> list[s.Cell]:
        """A number's tens, where it has any, and then its units."""
        has_tens = self._new(s.Formula, cell.value, ">=", 10)
        if cell.times:
            has_tens = self._new(s.Formula, cell.times, "min", has_tens)
        tens = s.Cell(self._new(s.Formula, cell.value, "//", 10), has_tens)
        return [tens, s.Cell(self._new(s.Formula, cell.value, "%", 10), cell.times)]

    def laid_out(self, pieces: Sequence[Piece]) -> str | None:
        """A variable that holds the output's first token at the first position, and so on."""
        if any(len(piece.cells) > 1 for piece in pieces):
            return None
        are_symbols = all(piece.cells[0][0].sort == "token" for piece in pieces)
        answer: Operand | None = None
        before: Operand = 0
        for piece in pieces:
            ((term, times),) = piece.cells
            read = self.operand if are_symbols else self.number
            value = read(term, self._order_of(piece))
            often = self._times(times, piece)
            placed = self._placed(value, often, piece, before)
            if answer is not None:
                reached = self._new(s.Formula, POSITION, ">", before)
                placed = self._new(s.Choose, reached, placed, answer)
            answer = placed
            emitted = (often or 1) if piece.once else self._total(often, "all")
            are_constants = isinstance(before, int) and isinstance(emitted, int)
            before = before + emitted if are_constants else self._plus(before, emitted)  # type: ignore[operator]
        return answer if isinstance(answer, str) else None

    def _total(self, value: str | None, span: s.Span) -> str:
        return self._new(s.Sum, s.Selector(0, POSITION, s.Relation("any"), span), value)

    def _plus(self, left: Operand, right: Operand) -> Operand:
        return right if left == 0 else self._new(s.Formula, right, "+", left)

    def _placed(self, value: Operand, often: str | None, piece: Piece, before: Operand) -> Operand:
        """At each position after `before`, the token that this piece puts there."""
        if not isinstance(value, str) or (piece.once and piece.cells[0][0].is_scalar):
            return value
        if piece.once:
            last = s.Selector(self.columns.length, POSITION, s.Relation("=="))
            return self._new(s.Attend, last, value)
        if often is None and before == 0:
            return value
        # The first position whose running total reaches here is the one that emits here.
        reach = self._plus(before, self._total(often, "upto") if often else POSITION)
        key = self._new(s.Choose, often, reach, 0) if often else reach
        selector = s.Selector(POSITION, str(key), s.Relation(">=", prefer="smallest"))
        return self._new(s.Attend, selector, value)
