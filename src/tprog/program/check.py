"""The type of each variable, and the checks that make every `Program` runnable."""

import keyword
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import prod
from types import UnionType
from typing import Any, assert_never, get_args

from tprog.program import syntax as s
from tprog.program.operators import OPERATORS
from tprog.program.text import TOKENIZERS, Form
from tprog.program.values import (
    END,
    START,
    UNKNOWN,
    Kind,
    Label,
    Marker,
    Operand,
    Symbol,
    Value,
    constant_value,
    label_key,
)
from tprog.support.errors import TprogError, did_you_mean

MAX_VARIABLES = 10_000
MAX_PATTERN = 100
# Integers up to this size are exact in every runtime, JavaScript included.
MAX_INTEGER = 2**53


@dataclass(frozen=True)
class Type:
    """`symbols` is None for a number. `token` is set for a `Token` and for copies of it.

    A variable that is `open` can hold any string, besides the `symbols` that the program names.
    """

    symbols: frozenset[str | Marker] | None = None
    token: s.Token | None = None
    open: bool = False

    @property
    def is_number(self) -> bool:
        return self.symbols is None


NUMBER = Type()


def operand_type(operand: Operand, types: dict[str, Type]) -> Type:
    if isinstance(operand, str):
        if operand not in types:
            raise TprogError(
                f"it reads {operand!r}, which is not an earlier variable. "
                + did_you_mean(operand, types)
            )
        return types[operand]
    _require(isinstance(operand, int | Symbol | Marker), f"{operand!r} is not an operand")
    return _type_of_values([constant_value(operand)])


def infer_types(program: s.Parts) -> dict[str, Type]:
    """Each variable's type, by name."""
    checker = _Checker(program.markers)
    for variable in program.variables:
        _require_instance(variable, s.Variable, "a variable")
        try:
            checker.add(variable)
        except TprogError as error:
            raise TprogError(f"Variable {variable.name!r}: {error}") from None
    return checker.types


def check_program(program: s.Parts) -> None:
    _one_of(program.kind, get_args(Kind), "kind")
    _one_of(program.markers, ("none", "start", "both"), "markers")
    _one_of(program.tokenizer, TOKENIZERS, "tokenizer")
    if marks := program.marks:
        _require(program.tokenizer == "whitespace", "marks are for the tokenizer 'whitespace'")
        _require(all((*marks.before, *marks.after)), "a mark cannot be empty")
    _require(len(program.variables) <= MAX_VARIABLES, f"more than {MAX_VARIABLES:,} variables")
    labels = program.labels
    limit = program.max_length
    _require(bool(labels) and all(map(_is_label, labels)), "labels must be str, int or bool")
    _distinct([label_key(label) for label in labels], "labels")
    _require(limit is None or (type(limit) is int and limit > 0), "max_length must be positive")
    _require(limit is not None or not program.windowed, "a windowed program needs a max_length")
    checker = _Checker(program.markers)
    checker.types = infer_types(program)
    try:
        checker.readout(program)
    except TprogError as error:
        raise TprogError(f"The readout: {error}") from None


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise TprogError(problem)


def _require_instance(part: object, kinds: UnionType, what: str) -> None:
    """A large table is slow to spell out, so that is done only if it is refused."""
    if not isinstance(part, kinds):
        raise TprogError(f"{part!r} is not {what}")


def _one_of(given: str, known: Iterable[str], what: str) -> None:
    if given not in known:
        raise TprogError(f"unknown {what} {given!r}. {did_you_mean(str(given), known)}")


def _distinct(items: Sequence[object], what: str) -> None:
    _require(len(set(items)) == len(items), f"{what} must be distinct")


def _integers(numbers: Iterable[object], what: str) -> None:
    listed: list[Any] = list(numbers)
    _require(
        set(map(type, listed)) <= {int} and max(map(abs, listed), default=0) <= MAX_INTEGER,
        f"{what} must be Python integers of at most 2**53",
    )


def _is_label(label: Label) -> bool:
    return type(label) in (str, int, bool)


def _type_of_values(values: Sequence[Value]) -> Type:
    if all(isinstance(value, str | Marker) for value in values):
        return Type(frozenset(value for value in values if not isinstance(value, int)))
    _integers(values, "values that are not all symbols")
    return NUMBER


class _Checker:
    def __init__(self, markers: str) -> None:
        self.types: dict[str, Type] = {}
        self._checked: set[tuple[int, int]] = set()
        self.at_markers = {"none": (), "start": (START,), "both": (START, END)}[markers]

    def add(self, variable: s.Variable) -> None:
        name = variable.name
        is_word = isinstance(name, str) and name.isascii() and name.isidentifier()
        _require(is_word and not keyword.iskeyword(name), "its name must be an ASCII identifier")
        _require(name not in self.types, "its name is already taken")
        self.types[name] = self._infer(variable)

    def readout(self, program: s.Parts) -> None:
        readout = program.readout
        _require(isinstance(readout, s.Readout), "it must be Scores, Return or Emit")
        emits = isinstance(readout, s.Emit)
        _require(emits == (program.kind == "transduction"), "Emit goes with the kind transduction")
        match readout:
            case s.Scores(bias, terms, scale, pooling):
                self._votes(bias, terms, len(program.labels))
                _require(type(scale) is int and scale > 0, "scale must be positive")
                _require(0 <= readout.min_confidence <= 1, "min_confidence must be from 0 to 1")
                _one_of(pooling, ("sum", "mean", "once"), "pooling")
                if pooling == "once":
                    _check_voting_once(terms, program)
            case s.Return():
                self._return(readout, program)
            case s.Emit():
                self._emit(readout, program)
            case _:
                assert_never(readout)

    def _emit(self, readout: s.Emit, program: s.Parts) -> None:
        types = set(map(type, program.labels))
        _require(types in ({str}, {int}), "the labels must be all strings or all integers")
        _require(all(map(_is_label, readout.empty)), "`empty` must list labels")
        _require(not program.windowed, "a transducer cannot run in windows")
        for piece in readout.pieces:
            _require(isinstance(piece, s.Piece) and bool(piece.cells), "a Piece needs cells")
            for cell in piece.cells:
                _require(isinstance(cell, s.Cell), f"{cell!r} is not a Cell")
                operand_type(cell.value, self.types)
                if cell.times is not None:
                    self._number(cell.times)

    def _return(self, readout: s.Return, program: s.Parts) -> None:
        _require(
            label_key(readout.default) in map(label_key, program.labels),
            f"its default {readout.default!r} is not one of the labels",
        )
        if self._variable(readout.variable).is_number:
            one_type = len(set(map(type, program.labels))) == 1
            _require(one_type, "to return a number, all labels must have one type")
        adds_windows = program.windowed and program.kind == "classification"
        _require(not adds_windows, "a windowed classifier needs Scores to add its windows up")

    def _variable(self, name: str) -> Type:
        _require(isinstance(name, str), f"{name!r} must be a variable's name")
        return operand_type(name, self.types)

    def _number(self, name: str) -> None:
        _require(self._variable(name).is_number, f"{name!r} must be a number")

    def _infer(self, variable: s.Variable) -> Type:
        match variable:
            case s.Token(_, vocabulary, form):
                symbols = self._words(vocabulary, vocabulary, form)
                if variable.open:
                    return Type(symbols - {UNKNOWN}, variable, open=True)
                return Type(symbols, variable)
            case s.WordClass(_, classes, form):
                words = [word for _, members in classes for word in members]
                return Type(self._words([name for name, _ in classes], words, form))
            case s.Position() | s.Ones():
                return NUMBER
            case s.Attend(_, selector, value):
                self._selector(selector)
                copied = self._variable(value)
                if copied.symbols is None or self.at_markers:
                    return copied
                return Type(copied.symbols | {START}, copied.token, copied.open)
            case s.Sum():
                self._sum(variable)
                return NUMBER
            case s.Table(_, inputs, rows, default):
                self._keys(inputs, [key for key, _ in rows])
                return _type_of_values([default, *(value for _, value in rows)])
            case s.Scan():
                return self._scan(variable)
            case s.Occurrences():
                self._occurrences(variable)
                return NUMBER
            case s.Number(_, read):
                _require(not self._variable(read).is_number, f"{read!r} is a number already")
                return NUMBER
            case s.Intervals():
                return self._intervals(variable)
            case s.Formula():
                self._formula(variable)
                return NUMBER
            case s.Choose(_, condition, then, otherwise):
                self._number(condition)
                first, second = self._alike(then, otherwise)
                if first.symbols is not None and second.symbols is not None:
                    return Type(first.symbols | second.symbols, open=first.open or second.open)
                return NUMBER
            case s.Vote(_, choices, bias, terms):
                _require(bool(choices), "it needs at least one choice")
                _require(all(isinstance(c, str) for c in choices), "choices must be strings")
                _distinct(choices, "choices")
                self._votes(bias, terms, len(choices))
                return Type(frozenset(choices))
            case _:
                assert_never(variable)

    def _words(
        self, values: Sequence[str], words: Sequence[str], form: str
    ) -> frozenset[str | Marker]:
        _one_of(form, get_args(Form), "form")
        _require(all(isinstance(w, str) for w in (*values, *words)), "words must be strings")
        _distinct(words, "words")
        _distinct(values, "classes")
        return frozenset((*values, UNKNOWN, *self.at_markers))

    def _alike(self, left: Operand, right: Operand) -> tuple[Type, Type]:
        first = operand_type(left, self.types)
        second = operand_type(right, self.types)
        _require(first.is_number == second.is_number, f"{left!r} and {right!r} differ in type")
        return first, second

    def _comparable(self, left: Operand, op: str, right: Operand) -> None:
        first, second = self._alike(left, right)
        if op in s.ORDERINGS and not first.is_number:
            one_token = first.token is not None and first.token is second.token
            _require(one_token, f"{op} orders numbers, or two copies of one Token")

    def _holds(self, kind: Type, values: Sequence[Value]) -> None:
        fits = not values or _type_of_values(values).is_number == kind.is_number
        _require(fits, "it lists numbers for a symbol, or symbols for a number")

    def _selector(self, selector: s.Selector) -> None:
        _one_of(selector.span, get_args(s.Span), "span")
        query = operand_type(selector.query, self.types)
        key = self._variable(selector.key)
        predicate = selector.predicate
        _require_instance(predicate, s.Predicate, "a predicate")
        match predicate:
            case s.Relation():
                self._relation(selector, predicate, key)
            case s.Match(rows) | s.Ranking(rows):
                _distinct([asked for asked, _ in rows], "a predicate's queries")
                self._holds(query, [asked for asked, _ in rows])
                for _, keys in rows:
                    _distinct(keys, "the keys for one query")
                    self._holds(key, keys)
            case _:
                assert_never(predicate)

    def _relation(self, selector: s.Selector, predicate: s.Relation, key: Type) -> None:
        _one_of(predicate.op, (*s.COMPARISONS, "any"), "relation")
        _one_of(predicate.prefer, ("closest", "smallest", "largest"), "preference")
        _integers([predicate.offset], "offsets")
        if predicate.op != "any":
            self._comparable(selector.query, predicate.op, selector.key)
        if predicate.prefer != "closest":
            self._comparable(selector.key, "<", selector.key)
        _require(key.is_number or not predicate.offset, "only numbers take an offset")

    def _sum(self, variable: s.Sum) -> None:
        self._selector(variable.selector)
        predicate = variable.selector.predicate
        plain = isinstance(predicate, s.Relation) and predicate.prefer == "closest"
        _require(plain or isinstance(predicate, s.Match), "a sum cannot rank or prefer keys")
        if variable.value is not None:
            self._number(variable.value)

    def _keys(self, inputs: Sequence[str], keys: Sequence[s.Key]) -> None:
        _require(len(inputs) in (1, 2), "it must read one or two variables")
        fits = all(isinstance(key, tuple) and len(key) == len(inputs) for key in keys)
        _require(fits, "each key must be a tuple of one value for each input")
        _distinct(keys, "keys")
        for axis, name in enumerate(inputs):
            self._holds(self._variable(name), [key[axis] for key in keys])

    def _scan(self, scan: s.Scan) -> Type:
        keys = [key for key, _ in scan.rows]
        fits = all(isinstance(key, tuple) and len(key) == len(scan.inputs) + 1 for key in keys)
        _require(fits, "each key must be a tuple of a state and one value for each input")
        _distinct(keys, "keys")
        self._keys(scan.inputs, list(dict.fromkeys(key[1:] for key in keys)))
        return _type_of_values(scan.states)

    def _occurrences(self, pattern: s.Occurrences) -> None:
        kind = self._variable(pattern.input)
        _require(not kind.is_number, f"{pattern.input!r} must hold symbols")
        pieces = pattern.pieces
        are_runs = bool(pieces) and all(isinstance(piece, tuple) and piece for piece in pieces)
        _require(are_runs, "it needs one or more pieces, each a tuple of one or more symbols")
        symbols = [symbol for piece in pieces for symbol in piece]
        _require(len(symbols) <= MAX_PATTERN, f"a pattern has at most {MAX_PATTERN} symbols")
        self._holds(kind, [*symbols, *(pattern.among or ())])
        if pattern.among is not None:
            _distinct(pattern.among, "the symbols in `among`")
            _require(set(symbols) <= set(pattern.among), "`among` must list the pattern's symbols")

    def _intervals(self, variable: s.Intervals) -> Type:
        self._keys(variable.inputs, [])
        _require(len(variable.cuts) == len(variable.inputs), "each input needs its cuts")
        for name, cuts in zip(variable.inputs, variable.cuts, strict=True):
            self._number(name)
            _integers(cuts, "cuts")
            _require(all(low < high for low, high in pairwise(cuts)), "cuts must ascend")
        needed = prod(len(cuts) + 1 for cuts in variable.cuts)
        _require(len(variable.cells) == needed, f"its cuts need {needed} cells")
        return _type_of_values(variable.cells)

    def _formula(self, formula: s.Formula) -> None:
        op = formula.op
        right = formula.right
        _one_of(op, OPERATORS, "operator")
        self._comparable(formula.left, op, right)
        if op not in s.COMPARISONS:
            _require(operand_type(right, self.types).is_number, f"{op} takes numbers")
        if OPERATORS[op].right != "anything":
            _require(isinstance(right, int), f"{op} takes a constant on the right")
        if OPERATORS[op].right == "positive constant":
            _require(isinstance(right, int) and right > 0, f"{op} takes a positive constant")

    def _votes(self, bias: Sequence[int], terms: Sequence[s.Term], width: int) -> None:
        _require(len(bias) == width, f"the bias needs {width} weights")
        _integers(bias, "weights")
        for term in terms:
            _require_instance(term, s.Term, "a term")
            match term:
                case s.Linear(name, weights):
                    self._number(name)
                    _require(len(weights) == width, f"{name!r} needs {width} weights")
                    _integers(weights, "weights")
                case s.Weights():
                    self._weights(term, width)
                case _:
                    assert_never(term)

    def _weights(self, term: s.Weights, width: int) -> None:
        if (id(term), width) in self._checked:  # a tagger's votes share their large tables
            return
        self._checked.add((id(term), width))
        self._keys(term.inputs, [key for key, _ in term.rows])
        rows = [votes for _, votes in term.rows]
        _integers(chain.from_iterable(chain.from_iterable(rows)), "weights")
        by_label = list(map(dict, rows))
        _require(
            set(chain.from_iterable(by_label)) <= set(range(width))
            and list(map(len, by_label)) == list(map(len, rows)),
            f"a row's votes need distinct label indices below {width}",
        )


def _check_voting_once(terms: Sequence[s.Term], program: s.Parts) -> None:
    is_plain = program.markers == "none" and not program.windowed
    _require(
        program.kind == "classification" and is_plain,
        "the pooling 'once' is for a classifier without markers or windows",
    )
    classes = {v.name for v in program.variables if isinstance(v, s.WordClass)}
    for term in terms:
        _require(isinstance(term, s.Weights), "only Weights can vote once")
        assert isinstance(term, s.Weights)
        read = [at for at, name in enumerate(term.inputs) if name in classes]
        _require(len(read) < 2, "a table that votes once reads at most one word class")
        _require(
            all(isinstance(key[at], str) for key, _ in term.rows for at in read),
            "words outside every class cannot vote once",
        )
