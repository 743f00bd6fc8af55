"""Code for the heads that copy a value: by its place here, or else by a `Search`."""

from dataclasses import replace

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import Code, Group, call, prefixed
from tprog.export.python.scope import Definition, Scope
from tprog.export.python.searches import Search
from tprog.export.python.selections import real_keys
from tprog.program import syntax as s
from tprog.program.graph import shift_of
from tprog.program.idioms import LENGTH, MIRROR_IMAGE, Linear
from tprog.program.values import START, Label

_LONGEST_LISTED_PADDING = 3


class Copy:
    """`fallback` is a label to give where nothing matches, in place of the start marker."""

    def __init__(self, scope: Scope, head: s.Attend, fallback: Label | None = None) -> None:
        self.scope = scope
        self.idioms = scope.idioms
        self.head = head
        self.selector = head.selector
        self._fallback = fallback

    def define(self, last_only: bool) -> Definition:
        search = Search(self.scope, self.head, self._otherwise)
        if self.scope.general_heads:
            return self._shift(last_only) or search.general()
        definition = (
            self._shift(last_only)
            or self._fixed_place(last_only)
            or self._moved()
            or self._index(last_only)
            or self._listed_place()
            or self._sorted()
            or self._filtered()
            or search.define(last_only)
        )
        # Where nothing matches, a flag is 0 and not False.
        value = self.head.value
        is_int = self.scope.held.get(value) == "int" or self.idioms.is_position(value)
        held: e.Held = "int" if is_int else "either"
        return replace(definition, value=replace(definition.value, held=held))

    def _values(self) -> str:
        return self.scope.column(self.head.value).within(Binding.ATOM)

    def _otherwise(self) -> Expr:
        scope = self.scope
        if self._fallback is not None:
            return Expr(scope.value(self._fallback))
        if scope.program.marker_count:
            return Expr(f"{self._values()}[0]")
        return scope.constant(0 if scope.types[self.head.value].is_number else START)

    def _relation(self) -> s.Relation | None:
        predicate = self.selector.predicate
        return predicate if isinstance(predicate, s.Relation) else None

    def _shift(self, last_only: bool) -> Definition | None:
        """The list moved along by a few places."""
        offset = shift_of(self.selector, self.scope.program.variables)
        place = self.idioms.place(self.selector)
        if place and place[:2] == (1, 0) and s.covers(self.selector.span, place.constant):
            offset = place.constant
        if offset is None:
            return None
        values = self._values()
        if not offset:
            return Definition(Expr(f"list({values})"), "list")
        otherwise = self._otherwise()
        distance = abs(offset)
        if last_only and offset < 0:
            is_there = e.compared(self.scope.size, ">", e.number(distance))
            return Definition(e.conditional(is_there, Expr(f"{values}[{offset - 1}]"), otherwise))
        padding = [f"*[{otherwise}] * {distance}"]
        if distance <= _LONGEST_LISTED_PADDING:
            padding = [str(otherwise)] * distance
        if offset < 0:
            return Definition(Expr(Group("[", [*padding, f"*{values}"], f"][:{offset}]")), "list")
        return Definition(Expr(Group("[", [f"*{values}", *padding], f"][{offset}:]")), "list")

    def _fixed_place(self, last_only: bool) -> Definition | None:
        """The list reversed, or its value at a fixed distance from an end."""
        place = self.idioms.place(self.selector)
        span = self.selector.span
        # The first position is up to every other, and every one is up to the last.
        if span != "all" and not (span == "upto" and (last_only or place == Linear(constant=1))):
            return None
        if place == MIRROR_IMAGE:
            return Definition(Expr(f"list(reversed({self._values()}))"), "list")
        if place in (Linear(constant=1), LENGTH) and self.scope.may_assume_a_token():
            return Definition(Expr(f"{self._values()}[{-1 if place == LENGTH else 0}]"))
        if place and not place.position and place.length in (0, 1):
            index = place.constant - 1
            if (index < 0) == bool(place.length):
                least = -index if place.length else place.constant
                is_there = e.compared(self.scope.size, ">=", e.number(least))
                found = Expr(f"{self._values()}[{index}]")
                return Definition(e.conditional(is_there, found, self._otherwise()))
        return None

    def _moved(self) -> Definition | None:
        """The list moved along by a distance that the input decides."""
        scope = self.scope
        relation = self._relation()
        distance = self.idioms.shift_by(self.selector)
        if relation is None or distance not in scope.single or scope.program.marker_count:
            return None
        by = e.plus(scope.each(distance), -relation.offset)
        otherwise = self._otherwise()
        fill = [] if str(otherwise) == "None" else [f"fill={otherwise}"]
        return Definition(Expr(scope.call("shifted", self._values(), f"by={by}", *fill)), "list")

    def _index(self, last_only: bool) -> Definition | None:
        """The value at a position that the query gives."""
        scope = self.scope
        relation = self._relation()
        if relation is None or not self.idioms.reads_by_position(self.selector):
            return None
        first = 0 if scope.program.marker_count else 1
        read = scope.last if last_only else scope.each
        place = e.plus(read(self.selector.query), relation.offset)
        index = e.plus(read(self.selector.query), relation.offset - first)
        span = self.selector.span
        here = scope.size if last_only else scope.position()
        low = f"{here} <" if span == "after" else f"{first} <="
        high = f"{'<=' if first else '<'} {scope.size}"
        if span in ("before", "upto"):
            high = f"{'<' if span == 'before' else '<='} {here}"
        reads = e.reads_of([place] if span == "all" else [place, here])
        text = f"{low} {place.within(Binding.SUM)} {high}"
        is_inside = Expr(text, Binding.COMPARISON, reads, "bool")
        found = e.indexed(self._values(), index)
        return Definition(e.conditional(is_inside, found, self._otherwise()))

    def _listed_place(self) -> Definition | None:
        """The value at the one position that a table lists for the query, or else at the start."""
        scope = self.scope
        query = self.selector.query
        predicate = self.selector.predicate
        if not isinstance(predicate, s.Match) or not self.idioms.is_position(self.selector.key):
            return None
        if not scope.program.marker_count or self.selector.span not in ("all", "upto"):
            return None
        rows = []
        for asked, keys in predicate.rows:
            match keys:
                case (int(place),) if place >= 0:
                    rows.append(f"{scope.value(asked)}: {place}")
                case _:
                    return None
        wish = f"place_for_{query if isinstance(query, str) else 'all'}"
        table = scope.listing(wish, Group("{", rows, "}", packed=True))
        wanted = scope.local("places", f"{self.head.name}_places")
        lookup = e.applied(f"{table}.get", scope.each(query), "0")
        scope.draft.setup.append(prefixed(f"{wanted} = ", scope.listed(lookup).code))
        is_inside = f"there < {scope.size}"
        loop = f"for there in {wanted}"
        if self.selector.span == "upto":
            is_inside = "there <= here"
            loop = f"for here, there in enumerate({wanted})"
        parts = [f"{self._values()}[there if {is_inside} else 0]", loop]
        return Definition(Expr(Group("[", parts, "]", separator="")), "list", needs_comment=True)

    def _sorted(self) -> Definition | None:
        scope = self.scope
        sorting = self.idioms.sorting(self.head)
        if sorting is None:
            return None
        order = scope.order_of(sorting.key)
        direction = ["reverse=True"] if sorting.descending else []
        if sorting.key == self.head.value:
            only = real_keys(scope, sorting.key)
            values = scope.listed(scope.each(sorting.key), only).code if only else self._values()
            code = call("sorted", values, *([f"key={order}"] if order else []), *direction)
            return self._padded(code) if only else Definition(Expr(code), "list")
        value = scope.each(self.head.value)
        key = scope.each(sorting.key)
        key = e.applied(order, key) if order else key
        if (column := scope.plain(value)) and key.reads == value.reads:
            code = call("sorted", column, f"key=lambda {value}: {key}", *direction)
            return Definition(Expr(code), "list")
        pairs = scope.local("pairs", f"{self.head.name}_pairs")
        unsorted = scope.listed(e.together([key, value])).code
        if scope.plain(key) and scope.plain(value):
            unsorted = call("zip", *key.reads, *value.reads)
        in_order = call("sorted", unsorted, "key=lambda pair: pair[0]", *direction)
        scope.draft.setup.append(prefixed(f"{pairs} = ", in_order))
        return Definition(Expr(f"[value for _, value in {pairs}]"), "list")

    def _filtered(self) -> Definition | None:
        """The flagged values, moved to the front."""
        scope = self.scope
        flag = self.idioms.filtering(self.head)
        if flag is None:
            return None
        value = self.head.value
        is_first = self.idioms.unrepeated(self.idioms.variable(flag)) == value
        if is_first and not self.idioms.markers(value):
            return self._padded(f"list(dict.fromkeys({self._values()}))")
        return self._padded(scope.listed(scope.each(value), only=scope.each(flag)).code)

    def _padded(self, values: Code) -> Definition:
        name = self.scope.list_of(self.head.name)
        padding = f"{name} += [{self._otherwise()}] * (len(tokens) - len({name}))"
        return Definition(Expr(name), "statements", [prefixed(f"{name} = ", values), padding])
