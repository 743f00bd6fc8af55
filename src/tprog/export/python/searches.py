"""Code for the heads that search by content for the value to copy. The general head is the last."""

from collections.abc import Callable

from tprog.export.python import expressions as e
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import INDENT, Code, Group, call, prefixed
from tprog.export.python.pointwise import ordered
from tprog.export.python.scope import Definition, Scope
from tprog.export.python.selections import (
    fixed_test,
    general,
    loop,
    real_keys,
    span_argument,
    sweep,
)
from tprog.export.python.sums import running
from tprog.program import syntax as s
from tprog.program.idioms import has_fixed_query

# The helper that finds, among sorted keys, the one nearest to a query that it may not pass.
_NEIGHBOURS = {
    (">=", "smallest"): "least_from",
    (">", "smallest"): "least_above",
    ("<=", "largest"): "greatest_up_to",
    ("<", "largest"): "greatest_below",
}


class Search:
    """`otherwise` writes the value for a position at which nothing matches."""

    def __init__(self, scope: Scope, head: s.Attend, otherwise: Callable[[], Expr]) -> None:
        self.scope = scope
        self.idioms = scope.idioms
        self.head = head
        self.selector = head.selector
        self.span = head.selector.span
        self.otherwise = otherwise
        predicate = head.selector.predicate
        self.relation = predicate if isinstance(predicate, s.Relation) else None

    def define(self, last_only: bool) -> Definition:
        return (
            self._extreme(last_only)
            or self._at_extreme()
            or self._nearest_flagged()
            or self._nearest_equal()
            or self._enclosing()
            or self._nearest_unlike()
            or self._next_in_order()
            or self.general()
        )

    def general(self) -> Definition:
        return self._looked_up(general(self.scope, self.selector))

    def _looked_up(self, selection: Code) -> Definition:
        values = self.scope.column(self.head.value).code
        code = self.scope.call("lookup", values, selection, f"otherwise={self.otherwise()}")
        return Definition(Expr(code), "list", needs_comment=True)

    def _with_keys(self, wanted: Code, keys: Code) -> Definition:
        """The value at the closest position whose key is the one wanted here."""
        span = span_argument(self.scope, self.span)
        return self._looked_up(self.scope.call("equal_keys", wanted, keys, *span))

    def _key(self) -> Expr:
        """The key, in a form that Python orders as the program does."""
        return ordered(self.scope, self.selector.key, self.scope.each(self.selector.key))

    def _list(self, value: Expr) -> Code:
        return self.scope.plain(value) or self.scope.listed(value).code

    def _best(self) -> str | None:
        """`min` or `max`, if the head looks for the smallest or largest of all keys in its span."""
        if not self.relation or not self.idioms.selects_all(self.selector):
            return None
        return {"smallest": "min", "largest": "max"}.get(self.relation.prefer)

    def _extreme(self, last_only: bool) -> Definition | None:
        """The smallest or largest value, or the first or last."""
        scope = self.scope
        key = self.selector.key
        best = self._best()
        if best is None or self.span not in ("all", "upto"):
            return None
        whole = self.span == "all" or last_only
        if self.idioms.is_position(key) and whole and scope.may_assume_a_token():
            values = scope.column(self.head.value).within(Binding.ATOM)
            return Definition(Expr(f"{values}[{0 if best == 'min' else -1}]"))
        if self.head.value != key:
            return None
        order = scope.order_of(key)
        if not whole:
            chooser = f"lambda *pair: {best}(pair, key={order})" if order else best
            return Definition(running(scope, scope.each(key), chooser), "list")
        if not scope.may_assume_a_token():
            return None
        if order:
            return Definition(Expr(call(best, scope.column(key).code, f"key={order}")))
        return Definition(Expr(scope.over(f"{best}(", scope.each(key), ")")))

    def _at_extreme(self) -> Definition | None:
        """A value at the smallest or largest key. Of several such positions, the closest counts."""
        scope = self.scope
        best = self._best()
        if best is None:
            return None
        key = self._key()
        if self.span == "all":
            keys = self._list(key)
            extreme = e.applied(best, Expr(keys), "default=None")
            return self._with_keys(scope.repeated(extreme).code, keys)
        value = scope.each(self.head.value)
        record = scope.local("best", f"{self.head.name}_best")
        op = "<" if best == "min" else ">"
        if self.head.value == self.selector.key and self.span != "upto":
            return self._record(record, op)
        beats = f"{record} is None or {key} {op} {record}[0]"
        matches = f"{record} is None or {key} {op}= {record}[0]"
        update = f"{record} = {e.together([key, value])}"
        if self.span == "upto":
            result = e.conditional(Expr(beats, Binding.OR), value, Expr(f"{record}[1]"))
        else:
            result = e.conditional(Expr(record), Expr(f"{record}[1]"), self.otherwise())
        # Its own position comes last among equal keys, so it is noted before it is entered.
        return sweep(
            scope, scope.list_of(self.head.name), "before" if self.span == "upto" else self.span,
            start=f"{record} = None", update=update, result=result, reads=[value, key],
            only=Expr(matches, Binding.OR),
        )  # fmt: skip

    def _record(self, record: str, op: str) -> Definition:
        """The smallest or largest of the earlier values, or of the later ones."""
        scope = self.scope
        value = scope.each(self.head.value)
        beats = e.compared(self._key(), op, ordered(scope, self.head.value, Expr(record)))
        otherwise = self.otherwise()
        result = Expr(record)
        if str(otherwise) != "None":
            result = e.conditional(Expr(f"{record} is None", Binding.COMPARISON), otherwise, result)
        return sweep(
            scope, scope.list_of(self.head.name), self.span,
            start=f"{record} = None", update=f"{record} = {value}", result=result, reads=[value],
            only=Expr(f"{record} is None or {beats}", Binding.OR),
        )  # fmt: skip

    def _prefers_closest(self) -> bool:
        if self.relation is None:
            return isinstance(self.selector.predicate, s.Match)
        return self.relation.prefer == "closest" or self.relation.op == "=="

    def _nearest_flagged(self) -> Definition | None:
        """The value at the closest position that passes one test."""
        scope = self.scope
        if not self._prefers_closest() or not has_fixed_query(self.selector):
            return None
        test = fixed_test(scope, self.selector)
        if self.span in ("all", "upto"):
            flags = self._list(test or Expr("True"))
            return self._looked_up(scope.call("flagged", flags, *span_argument(scope, self.span)))
        latest = self._memory()
        value = scope.each(self.head.value)
        return sweep(
            scope, scope.list_of(self.head.name), self.span,
            start=f"{latest} = {self.otherwise()}", update=f"{latest} = {value}",
            result=Expr(latest), reads=[value], only=test,
        )  # fmt: skip

    def _memory(self) -> str:
        noun = "upcoming" if self.span == "after" else "latest"
        return self.scope.local(noun, f"{noun}_{self.head.value}")

    def _nearest_equal(self) -> Definition | None:
        """The value at the closest position that has the query for its key."""
        scope = self.scope
        selector = self.selector
        if self.relation is None or self.relation.op != "==":
            return None
        query = e.plus(scope.each(selector.query), self.relation.offset)
        never_itself = selector.query == selector.key and self.relation.offset != 0
        if self.span == "all" or (self.span == "upto" and not never_itself):
            return self._with_keys(self._list(query), scope.column(selector.key).code)
        latest = self._memory()
        key = scope.each(selector.key)
        value = scope.each(self.head.value)
        otherwise = self.otherwise()
        result = e.applied(
            f"{latest}.get", query, *([] if str(otherwise) == "None" else [otherwise])
        )
        # A marker among the keys does no harm if no query asks for one.
        only = real_keys(scope, selector.key) if self.idioms.markers(selector.query) else None
        return sweep(
            scope, scope.list_of(self.head.name), "after" if self.span == "after" else "before",
            start=f"{latest} = {{}}", update=f"{latest}[{key}] = {value}",
            result=result, reads=[value, key], only=only,
        )  # fmt: skip

    def _enclosing(self) -> Definition | None:
        """The top of a stack, on which a step up pushes and from which a step down pops."""
        scope = self.scope
        step = self.idioms.enclosing(self.head)
        if step is None:
            return None
        stack = scope.local("stack", f"{self.head.name}_stack")
        value = scope.each(self.head.value)
        condition = scope.each(step.condition)
        top = e.conditional(Expr(stack), Expr(f"{stack}[-1]"), self.otherwise())
        name = scope.list_of(self.head.name)
        body = [
            f"{name}.append({top})",
            f"if {condition if step.then == 1 else e.negated(condition)}:",
            f"{INDENT}{stack}.append({value})",
            f"elif {stack}:",
            f"{INDENT}{stack}.pop()",
        ]
        steps = loop(scope, e.reads_of([value, condition]), body, backward=False)
        return Definition(top, "statements", [f"{stack} = []", f"{name} = []", *steps])

    def _nearest_unlike(self) -> Definition | None:
        """The closest smaller, larger or different key, which a stack of candidates finds."""
        scope = self.scope
        selector = self.selector
        relation = self.relation
        if relation is None or not self._prefers_closest() or relation.offset:
            return None
        if selector.query != selector.key or self.idioms.markers(selector.key):
            return None
        if self.span not in ("before", "after"):
            return None
        stack = scope.local("stack", f"{self.head.name}_stack")
        key = self._key() if relation.op in s.ORDERINGS else scope.each(selector.key)
        value = scope.each(self.head.value)
        is_own_key = str(key) == str(value)
        top_key, top_value = (f"{stack}[-1]" + ("" if is_own_key else f"[{at}]") for at in (0, 1))
        found = e.conditional(Expr(stack), Expr(top_value), self.otherwise())
        name = scope.list_of(self.head.name)
        fails = e.negated(e.compared(Expr(top_key), relation.op, key))
        body: list[Code] = [
            f"while {stack} and {fails}:",
            f"{INDENT}{stack}.pop()",
            Group(f"{name}.append(", [found.code], ")", separator=""),
            f"{stack}.append({value if is_own_key else e.together([key, value])})",
        ]
        backward = self.span == "after"
        statements = [f"{stack} = []", f"{name} = []"]
        steps = loop(scope, e.reads_of([key, value]), body, backward)
        ending = [f"{name}.reverse()"] if backward else []
        return Definition(found, "statements", [*statements, *steps, *ending], needs_comment=True)

    def _next_in_order(self) -> Definition | None:
        """The value at the key that is next to the query in order, found by bisection."""
        scope = self.scope
        selector = self.selector
        relation = self.relation
        helper = _NEIGHBOURS.get((relation.op, relation.prefer)) if relation else None
        if not relation or not helper:
            return None
        if self.idioms.markers(selector.key) or self.idioms.markers(selector.query):
            return None
        in_order = scope.local("in_order", f"{selector.key}_in_order")
        wanted = scope.local(f"wanted_{selector.key}", f"{self.head.name}_keys")
        query = e.plus(ordered(scope, selector.key, scope.each(selector.query)), relation.offset)
        found = e.applied(scope.helper(helper), in_order, query)
        key = self._key()
        if self.span == "all":
            scope.draft.setup.append(prefixed(f"{in_order} = ", scope.over("sorted(", key, ")")))
            scope.draft.setup.append(prefixed(f"{wanted} = ", scope.listed(found).code))
        else:
            scope.draft.setup += sweep(
                scope, wanted, self.span,
                start=f"{in_order} = []", update=scope.call("insort", in_order, key.code),
                result=found, reads=[key],
            ).statements  # fmt: skip
        return self._with_keys(wanted, self._list(self._key()))
