"""The names, helpers and tables of the file that is being written, and its loops."""

import builtins
import keyword
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tprog.export.python.blocks import Table
from tprog.export.python.expressions import Binding, Expr, Held, compared, number
from tprog.export.python.layout import (
    INDENT,
    WIDTH,
    Code,
    Group,
    call,
    comment,
    flat,
    lines,
    prefixed,
)
from tprog.export.python.markers import casts_votes, none_will_do, raw_tokens
from tprog.export.python.names import RESERVED, element_names, list_names, python_names
from tprog.program import syntax as s
from tprog.program.check import operand_type
from tprog.program.idioms import Idioms
from tprog.program.quoting import literal
from tprog.program.values import (
    Label,
    Marker,
    Operand,
    Value,
    constant_value,
    ordered_as_numbers,
    sort_tokens,
)

# A set that is longer than this gets a name, and leaves the expression that uses it.
_LONGEST_INLINE_SET = 44
_MOST_LINES_OF_A_LOCAL_TABLE = 8


@dataclass(frozen=True)
class Definition:
    """How to compute a variable.

    `value` is its value at one position ("each"), which is one value for all if it reads nothing,
    or else the whole "list". The "statements" assign the list themselves, and those of "last" only
    its value at the last token.
    """

    value: Expr
    shape: Literal["each", "list", "statements", "last"] = "each"
    statements: Sequence[Code] = ()
    # Whether the code is so far from what it achieves that a comment should say that.
    needs_comment: bool = False
    # Whether the value is as short and as quick as a name, so that it may be written many times.
    is_cheap: bool = False
    # Whether its name says more than its code, so that it keeps a line of its own.
    needs_name: bool = False


@dataclass(frozen=True)
class Use:
    """One mention of a variable in code. Only a value at one position can be folded into it."""

    name: str
    can_fold: bool


@dataclass
class Draft:
    """What the code of one variable mentions, and the statements that must come before it."""

    uses: list[Use] = field(default_factory=list)
    setup: list[Code] = field(default_factory=list)


class Scope:
    def __init__(self, idioms: Idioms, general_heads: bool) -> None:
        self.general_heads = general_heads
        self.program = idioms.program
        self.idioms = idioms
        self.types = idioms.types
        self._votes = casts_votes(self.program)
        self.raw = raw_tokens(idioms)
        self.markers_are_none = none_will_do(idioms, self.raw)
        self.names = python_names(self.program)
        self._lists = dict.fromkeys(self._inputs_as_given(), "tokens")
        self.helpers: set[str] = set()
        self.tables: list[Table] = []
        # The weight tables that are keyed by one variable, which may spare listing its words again.
        self.listed_in: dict[str, list[tuple[str, s.Weights]]] = {}
        # The table of each term that is written, by the term and the names of its choices.
        self.vote_tables: dict[tuple[s.Weights, tuple[str, ...]], str] = {}
        # The lists of votes that are cast so far, with the names of their choices and their terms.
        self.cast_votes: dict[str, tuple[tuple[str, ...], Sequence[s.Term]]] = {}
        self.draft = Draft()
        # Variables that are written out where they are read, and those that are one value.
        self.folded: dict[str, Expr] = {}
        self.single: set[str] = set()
        self.held: dict[str, Held] = {}
        self.needs_a_token = False
        self._elements = {column: self.names[name] for name, column in self._lists.items()}
        self._listings: dict[str, str] = {}
        # The name of the table of the tokens that the program lists, if it has one.
        self.alphabets: dict[frozenset[str], str] = {}
        self._taken = {*RESERVED, *self.names.values()}

    def _inputs_as_given(self) -> list[str]:
        """The variables that go by the name `tokens`. The only reader of it may also replace it."""
        readers = [v for v in self.program.variables if isinstance(v, s.Token | s.WordClass)]
        if self.program.marker_count:
            return []
        may_replace = len(readers) == 1 and not self._votes
        exact = (v.name for v in readers if isinstance(v, s.Token) and v.form == "exact")
        return [name for name in exact if name in self.raw or may_replace]

    # Helpers and constants

    def helper(self, name: str) -> str:
        self.helpers.add(name)
        return name

    def call(self, name: str, *arguments: Code) -> Group:
        return call(self.helper(name), *arguments)

    def value(self, value: Value | Label) -> str:
        if isinstance(value, Marker):
            if self.markers_are_none:
                return "None"
            self.helper("Marker")
        return literal(value)

    def constant(self, value: Value) -> Expr:
        return number(value) if isinstance(value, int) else Expr(self.value(value))

    def key(self, key: s.Key) -> str:
        parts = ", ".join(map(self.value, key))
        return parts if len(key) == 1 else f"({parts})"

    def is_symbol(self, value: Expr) -> Expr:
        """A test that a symbol is no marker."""
        if self.markers_are_none:
            return compared(value, "is not", Expr("None"))
        return Expr(f"isinstance({value}, str)", reads=value.reads, held="bool")

    def order_of(self, operand: Operand) -> str | None:
        """The function that makes an operand compare as the program orders it, if it needs one."""
        token = operand_type(operand, self.types).token
        if token is None:
            return None
        if token.open:
            return self.helper("numeric_order") if ordered_as_numbers(token.vocabulary) else None
        return None if list(sort_tokens(token.vocabulary)) == sorted(token.vocabulary) else "float"

    # Names and tables

    def local(self, *wishes: str) -> str:
        """A free name: the first of the wishes that is, or else the last with a number."""
        numbered = (f"{wishes[-1]}_{count}" for count in range(2, len(self._taken) + 3))
        name = next(name for group in (wishes, numbered) for name in group if self._is_free(name))
        self._taken.add(name)
        return name

    def _is_free(self, name: str) -> bool:
        is_pythons = keyword.iskeyword(name) or hasattr(builtins, name)
        return name.isidentifier() and name not in self._taken and not is_pythons

    def reserve(self, wish: str) -> str:
        """A free name for a table."""
        return self.local(wish.upper())

    def define(self, name: str, code: Code, remark: str = "") -> str:
        """Put a table at the end of the file, under a name from `reserve`."""
        self.tables.append(Table(comment(remark), lines(prefixed(f"{name} = ", code))))
        return name

    def table(self, wish: str, code: Code, remark: str = "") -> str:
        return self.define(self.reserve(wish), code, remark)

    def listing(self, wish: str, code: Code) -> str:
        """The name of a table, which stands just before its first use if it is short."""
        text = flat(code)
        if text not in self._listings:
            short = len(text) < WIDTH * _MOST_LINES_OF_A_LOCAL_TABLE
            size = len(lines(prefixed(f"{wish} = ", code), INDENT)) if short else WIDTH
            is_packed = isinstance(code, Group) and code.packed
            if size <= (1 if is_packed else _MOST_LINES_OF_A_LOCAL_TABLE):
                self._listings[text] = self.local(wish)
                self.draft.setup.append(prefixed(f"{self._listings[text]} = ", code))
            else:
                self._listings[text] = self.table(wish, code)
        return self._listings[text]

    def shared(self, wish: str, code: Code) -> Expr:
        """The name of a number that several variables need, which the first of them works out."""
        text = flat(code)
        if text not in self._listings:
            self._listings[text] = self.local(wish, "separator_position")
            self.draft.setup.append(prefixed(f"{self._listings[text]} = ", code))
        return Expr(self._listings[text], held="int")

    def set_of(self, wish: str, members: Iterable[str]) -> Expr:
        listed = Group("{", list(members), "}", packed=True)
        if not listed.items:
            return Expr("()")
        if len(flat(listed)) <= _LONGEST_INLINE_SET:
            return Expr(flat(listed))
        return Expr(self.listing(wish, listed))

    # Reading variables

    @property
    def size(self) -> Expr:
        """How many positions there are, with the markers'."""
        extra = self.program.marker_count
        if extra:
            return Expr(f"len(tokens) + {extra}", Binding.SUM, held="int")
        return Expr("len(tokens)", held="int")

    def may_assume_a_token(self) -> bool:
        """Whether code may index a list. If so, empty input is answered before it runs."""
        program = self.program
        if program.marker_count:
            return True
        if isinstance(program.readout, s.Scores):  # it counts the votes of empty input too
            return False
        self.needs_a_token = True
        return True

    def each(self, operand: Operand) -> Expr:
        """An operand's value at one position."""
        if not isinstance(operand, str):
            return self.constant(constant_value(operand))
        if self.idioms.is_position(operand):
            return self.position()
        self.draft.uses.append(Use(operand, can_fold=True))
        if operand in self.folded:
            return self.folded[operand]
        held = self.held.get(operand, "either")
        if operand in self.single:
            return Expr(self.names[operand], held=held)
        column = self.list_of(operand)
        return Expr(self._element(column), reads=(column,), held=held)

    def token(self) -> Expr:
        return Expr(self._element("tokens"), reads=("tokens",))

    def position(self) -> Expr:
        return Expr(self._element(self._positions), reads=(self._positions,), held="int")

    @property
    def _positions(self) -> str:
        if self.program.marker_count:
            return f"range({self.size})"
        return "range(1, len(tokens) + 1)"

    def column(self, operand: Operand) -> Expr:
        """An operand's values at all positions, as a sequence."""
        if not isinstance(operand, str):
            return self.repeated(self.each(operand))
        if self.idioms.is_position(operand):
            return Expr(self.listing("positions", self._positions), held="int")
        self.draft.uses.append(Use(operand, can_fold=False))
        held = self.held.get(operand, "either")
        if operand in self.folded:
            return self.listed(self.folded[operand])
        if operand in self.single:
            return self.repeated(Expr(self.names[operand], held=held))
        return Expr(self.list_of(operand), held=held)

    def last(self, operand: Operand) -> Expr:
        """An operand's value at the last token, in a program without markers."""
        if self.idioms.is_position(operand):
            return self.size
        if not isinstance(operand, str) or operand in self.single:
            return self.each(operand)
        values = self.column(operand)
        return Expr(f"{values.within(Binding.ATOM)}[-1]", held=values.held)

    def list_of(self, variable: str) -> str:
        """What the list of a variable's values is called. Its own name is for one of them.

        A program that votes reads whole lists only, so there the name is the list's.
        """
        if variable not in self._lists:
            name = self.names[variable]
            if self._votes:
                self._lists[variable] = name
            else:
                self._lists[variable] = self.local(*list_names(name, self.idioms.is_flag(variable)))
                self._elements[self._lists[variable]] = name
        return self._lists[variable]

    def _element(self, column: str) -> str:
        """What one value of a list is called."""
        if column not in self._elements:
            if column == self._positions:
                named = (v.name for v in self.program.variables if isinstance(v, s.Position))
                own = next(named, None)
                self._elements[column] = self.names[own] if own else self.local("position")
            elif column == "tokens":
                self._elements[column] = self.local("token", "t")
            else:
                self._elements[column] = self.local(*element_names(column))
        return self._elements[column]

    # Loops

    def has_position(self, value: Expr) -> bool:
        return self._positions in value.reads

    def loop(self, reads: Sequence[str], backward: bool = False, cut: str = "") -> tuple[str, Code]:
        """The targets and the source of a `for` that gives these lists' values in step.

        `cut` is a slice to take of each, if the positions are not among them.
        """
        columns = [column for column in reads if column != self._positions] or list(reads)
        if not columns:
            return "_", self._positions if self.program.marker_count else "tokens"
        targets = ", ".join(map(self._element, columns))
        sources = [f"reversed({column})" if backward else column + cut for column in columns]
        if backward and len(columns) < len(reads):
            targets += f", {self._element(self._positions)}"
            sources.append(f"reversed({self._positions})")
        source = sources[0] if len(sources) == 1 else Group("zip(", sources, ")", packed=True)
        if backward or len(columns) == len(reads):
            return targets, source
        inner = targets if len(columns) == 1 else f"({targets})"
        start = [] if self.program.marker_count else ["1"]
        return f"{self._element(self._positions)}, {inner}", call("enumerate", source, *start)

    def over(
        self, opening: str, value: Expr, closing: str, only: Expr | None = None, cut: str = ""
    ) -> Code:
        """A comprehension between brackets, or the plain list if it would only copy one."""
        if only is None and (column := self.plain(value)) and opening != "[":
            return f"{opening}{column}{cut}{closing}"
        reads = dict.fromkeys((*value.reads, *(only.reads if only else ())))
        targets, source = self.loop(list(reads), cut=cut)
        parts = [value.breakable(), prefixed(f"for {targets} in ", source)]
        if only is not None:
            parts.append(f"if {only.within(Binding.OR)}")
        return Group(opening, parts, closing, separator="")

    def plain(self, value: Expr) -> str | None:
        """The list whose element this is, if it is no more than that."""
        is_element = len(value.reads) == 1 and str(value) == self._element(value.reads[0])
        return value.reads[0] if is_element else None

    def listed(self, value: Expr, only: Expr | None = None) -> Expr:
        """A new list of a value at every position, or at some."""
        if only is None and not value.reads:
            return self.repeated(value)
        if only is None and self.plain(value):
            return Expr(self.over("list(", value, ")"), held=value.held)
        return Expr(self.over("[", value, "]", only), held=value.held)

    def repeated(self, value: Expr) -> Expr:
        code = f"[{value}] * {self.size.within(Binding.ATOM)}"
        return replace(Expr(code, Binding.PRODUCT), held=value.held)
