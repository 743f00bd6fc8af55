"""What groups of variables amount to, such as a sort or a filter. Names and printing share it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, assert_never

from tprog.program import syntax as s
from tprog.program.check import infer_types, operand_type
from tprog.program.graph import inputs_of, shift_of
from tprog.program.program import Program
from tprog.program.rewrite.possible import Values, possible_values
from tprog.program.values import START, Marker, Operand

_MEANS_SOME = ((">", 0), (">=", 1), ("!=", 0))
_MEANS_NONE = (("==", 0), ("<", 1), ("<=", 0))


class Linear(NamedTuple):
    """A number that is `position` times the position, `length` times the length, and `constant`."""

    position: int = 0
    length: int = 0
    constant: int = 0

    def plus(self, other: "Linear", times: int = 1) -> "Linear":
        return Linear(*(mine + times * its for mine, its in zip(self, other, strict=True)))


POSITION = Linear(position=1)
LENGTH = Linear(length=1)
MIRROR_IMAGE = Linear(position=-1, length=1, constant=1)
_EARLIER = Linear(position=1, constant=-1)
_LATER = Linear(position=-1, length=1)


@dataclass(frozen=True)
class Sorting:
    """A head that puts its values in the order of `key`, keeping the order of equal keys."""

    key: str
    descending: bool


@dataclass(frozen=True)
class Existence:
    """A comparison that asks whether `total` met anything (`wanted`), or nothing."""

    total: s.Sum
    wanted: bool


@dataclass(frozen=True)
class Window:
    """A sum of `value` over the latest `width` positions."""

    value: str
    width: int


def has_fixed_query(selector: s.Selector) -> bool:
    """Whether every position selects the same keys."""
    predicate = selector.predicate
    ignores_query = isinstance(predicate, s.Relation) and predicate.op == "any"
    return ignores_query or not isinstance(selector.query, str)


class Idioms:
    """Facts that hold on every input. Each method answers None or False where it cannot tell."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.types = infer_types(program)
        self._variables = {variable.name: variable for variable in program.variables}
        self._linear: dict[str, Linear] = {}
        self._markers: dict[str, frozenset[Marker]] = {}
        self._uniform: set[str] = set()
        for variable in program.variables:
            if self._is_uniform(variable):
                self._uniform.add(variable.name)
            self._markers[variable.name] = self._markers_of(variable)
            if not program.marker_count and (form := self._linear_form(variable)) is not None:
                self._linear[variable.name] = form

    @cached_property
    def possible(self) -> dict[str, Values]:
        return possible_values(self.program)

    def variable(self, operand: Operand | None) -> s.Variable | None:
        return self._variables[operand] if isinstance(operand, str) else None

    def is_position(self, operand: Operand) -> bool:
        return isinstance(self.variable(operand), s.Position)

    def is_flag(self, operand: Operand) -> bool:
        """Whether it is always 0 or 1."""
        if not isinstance(operand, str):
            return operand in (0, 1)
        if not self.types[operand].is_number:
            return False
        low, high = self.possible[operand].ends()
        return low >= 0 and high <= 1

    def markers(self, operand: Operand) -> frozenset[Marker]:
        """The markers that it can hold."""
        if isinstance(operand, str):
            return self._markers[operand]
        return frozenset([operand] if isinstance(operand, Marker) else [])

    def linear(self, operand: Operand) -> Linear | None:
        if isinstance(operand, int):
            return Linear(constant=operand)
        return self._linear.get(operand) if isinstance(operand, str) else None

    def reads_by_position(self, selector: s.Selector) -> bool:
        """Whether the query says which position to read."""
        relation = selector.predicate
        is_equality = isinstance(relation, s.Relation) and relation.op == "=="
        return is_equality and self.is_position(selector.key)

    def place(self, selector: s.Selector) -> Linear | None:
        """The position that a selector reads, if only the position and the length decide it."""
        query = self.linear(selector.query)
        if query is None or self.program.marker_count or not self.reads_by_position(selector):
            return None
        assert isinstance(selector.predicate, s.Relation)
        return query.plus(Linear(constant=selector.predicate.offset))

    def shift_by(self, selector: s.Selector) -> str | None:
        """The number, the same at every position, that the query takes from the position."""
        query = self.variable(selector.query)
        if not self.reads_by_position(selector) or not isinstance(query, s.Formula):
            return None
        distance = query.right
        if query.op != "-" or not self.is_position(query.left) or distance not in self._uniform:
            return None
        assert isinstance(selector.predicate, s.Relation) and isinstance(distance, str)
        offsets = (selector.predicate.offset - end for end in self.possible[distance].ends())
        return distance if all(s.covers(selector.span, each) for each in offsets) else None

    def window(self, total: s.Sum) -> Window | None:
        """A running sum of each value less an earlier one leaves only those in between."""
        change = self.variable(total.value)
        is_running = total.selector.span == "upto" and self.selects_all(total.selector)
        if not is_running or not isinstance(change, s.Formula) or change.op != "-":
            return None
        earlier = self.variable(change.right)
        if not isinstance(earlier, s.Attend) or earlier.value != change.left:
            return None
        offset = shift_of(earlier.selector, self.program.variables) or 0
        if offset >= 0 or self.program.marker_count:
            return None
        return Window(earlier.value, -offset)

    def sorting(self, head: s.Attend) -> Sorting | None:
        """Either the keys by their rank, or any values by a rank that breaks ties by position."""
        if rank := self._places(head, s.Relation(">=", prefer="smallest")):
            for op in ("<=", ">="):
                if self.compared(rank, op, "all") == head.value:
                    return Sorting(head.value, descending=op == ">=")
        # Each place is taken once, so the smallest from a position on is that position.
        place = rank or self._places(head, s.Relation("=="))
        return self.stable_rank(place) if place else None

    def stable_rank(self, place: s.Variable) -> Sorting | None:
        """The sort in which this number is each position's place."""
        if not isinstance(place, s.Formula) or place.op != "+":
            return None
        for ahead, ties in ((place.left, place.right), (place.right, place.left)):
            key = self.compared(self.variable(ties), "==", "upto")
            for op in ("<", ">"):
                if key and self.compared(self.variable(ahead), op, "all") == key:
                    return None if self.markers(key) else Sorting(key, descending=op == ">")
        return None

    def filtering(self, head: s.Attend) -> str | None:
        """The flag of the values that a head moves to the front."""
        place = self._places(head, s.Relation("=="))
        if not isinstance(place, s.Choose) or place.otherwise != 0:
            return None
        flag = place.condition
        total = self.variable(place.then)
        if not isinstance(total, s.Sum) or total.selector.span != "upto":
            return None
        counts_flags = total.value == flag and self.selects_all(total.selector)
        return flag if counts_flags and self.is_flag(flag) else None

    def enclosing(self, head: s.Attend) -> s.Choose | None:
        """The step of 1 or -1, if the head reads the innermost position that is still open.

        That is the closest earlier one before which the steps add up to less than before this.
        """
        selector = head.selector
        outside = self.variable(selector.key)
        if selector != s.Selector(selector.key, selector.key, s.Relation("<"), "before"):
            return None
        depth = outside
        span = "before"
        if isinstance(outside, s.Attend):
            if shift_of(outside.selector, self.program.variables) != -1:
                return None
            depth = self.variable(outside.value)
            span = "upto"
        if not isinstance(depth, s.Sum) or depth.selector.span != span or self.program.marker_count:
            return None
        step = self.variable(depth.value)
        if not isinstance(step, s.Choose) or not self.selects_all(depth.selector):
            return None
        return step if {step.then, step.otherwise} == {1, -1} else None

    def unrepeated(self, variable: s.Variable | None, span: s.Span = "before") -> str | None:
        """The variable whose values this flags where they do not also occur in the span."""
        if not isinstance(variable, s.Formula) or (variable.op, variable.right) not in _MEANS_NONE:
            return None
        return self.compared(self.variable(variable.left), "==", span)

    def existence(self, formula: s.Formula) -> Existence | None:
        total = self.variable(formula.left)
        if not isinstance(total, s.Sum) or not has_fixed_query(total.selector):
            return None
        test = (formula.op, formula.right)
        if test not in (*_MEANS_SOME, *_MEANS_NONE):
            return None
        if total.value is not None and not self.is_flag(total.value):
            return None
        return Existence(total, wanted=test in _MEANS_SOME)

    def asks_for_pattern(self, formula: s.Formula) -> tuple[s.Occurrences, bool] | None:
        """The pattern that a comparison asks about, and whether it wants it present."""
        pattern = self.variable(formula.left)
        test = (formula.op, formula.right)
        if isinstance(pattern, s.Occurrences) and test in (*_MEANS_SOME, *_MEANS_NONE):
            return pattern, test in _MEANS_SOME
        return None

    def compared(self, variable: s.Variable | None, op: str, span: s.Span) -> str | None:
        """The variable, if this counts the positions in the span where it compares so with here."""
        if not isinstance(variable, s.Sum) or variable.value is not None:
            return None
        selector = variable.selector
        relation = selector.predicate
        if not isinstance(relation, s.Relation) or relation.op != op or relation.offset:
            return None
        return selector.key if selector.query == selector.key and selector.span == span else None

    def selects_all(self, selector: s.Selector) -> bool:
        """Whether every position in the span matches."""
        relation = selector.predicate
        is_any = isinstance(relation, s.Relation) and relation.op == "any"
        return is_any and not self.markers(selector.key)

    def always_matches(self, head: s.Attend) -> bool:
        selector = head.selector
        if self.selects_all(selector):
            return selector.span in ("all", "upto")
        if selector.span == "all" and self.place(selector) in (MIRROR_IMAGE, LENGTH):
            return True
        if self.place(selector) == Linear(constant=1):
            return selector.span in ("all", "upto")
        sorting = self.sorting(head)
        return sorting is not None and not self.markers(sorting.key)

    def _places(self, head: s.Attend, relation: s.Relation) -> s.Variable | None:
        """The key, if each position asks for the one whose key stands in this relation to it."""
        selector = head.selector
        fits = selector.predicate == relation and selector.span == "all"
        if fits and self.linear(selector.query) == POSITION:
            return self.variable(selector.key)
        return None

    def _markers_of(self, variable: s.Variable) -> frozenset[Marker]:
        kind = operand_type(variable.name, self.types)
        if kind.symbols is None:
            return frozenset()
        if isinstance(variable, s.Attend):
            copied = self.markers(variable.value)
            reads_start = not self.program.marker_count and not self.always_matches(variable)
            return copied | {START} if reads_start else copied
        if isinstance(variable, s.Choose):
            return self.markers(variable.then) | self.markers(variable.otherwise)
        return frozenset(symbol for symbol in kind.symbols if isinstance(symbol, Marker))

    def _is_uniform(self, variable: s.Variable) -> bool:
        """Whether it is a whole sum, or arithmetic on such, and so the same at every position."""
        if isinstance(variable, s.Sum):
            return variable.selector.span == "all" and has_fixed_query(variable.selector)
        return isinstance(variable, s.Formula) and self._uniform.issuperset(inputs_of(variable))

    def _linear_form(self, variable: s.Variable) -> Linear | None:
        if isinstance(variable, s.Position):
            return POSITION
        if isinstance(variable, s.Sum) and variable.value is None:
            if self.selects_all(variable.selector):
                return _size(variable.selector.span)
            sizes = {"<": _EARLIER, "<=": POSITION, ">": _LATER, ">=": MIRROR_IMAGE}
            for op, size in sizes.items():
                if (key := self.compared(variable, op, "all")) and self.is_position(key):
                    return size
        if isinstance(variable, s.Formula) and variable.op in ("+", "-"):
            left = self.linear(variable.left)
            right = self.linear(variable.right)
            if left is not None and right is not None:
                return left.plus(right, times=1 if variable.op == "+" else -1)
        return None


def _size(span: s.Span) -> Linear:
    match span:
        case "all":
            return LENGTH
        case "before":
            return _EARLIER
        case "upto":
            return POSITION
        case "after":
            return _LATER
        case _:
            assert_never(span)
