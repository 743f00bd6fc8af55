"""Code for the heads that count or add: a pattern for each idiom, and the general head last."""

from dataclasses import replace
from typing import assert_never

from tprog.export.python import expressions as e
from tprog.export.python.conditions import length_of_stretch, nowhere
from tprog.export.python.expressions import Binding, Expr
from tprog.export.python.layout import Group, prefixed
from tprog.export.python.pointwise import ordered
from tprog.export.python.scope import Definition, Scope
from tprog.export.python.selections import fixed_test, general, loop, real_keys, sweep
from tprog.program import syntax as s
from tprog.program.idioms import Existence, has_fixed_query
from tprog.program.values import Operand, Symbol

# A wider window is not added up afresh at each position.
_WIDEST_WINDOW = 64


def define_sum(scope: Scope, head: s.Sum, last_only: bool) -> Definition:
    """With `last_only`, a definition may give only the value at the last token."""
    if scope.general_heads:
        return _general(scope, head)
    return (
        _of_positions(scope, head, last_only)
        or length_of_stretch(scope, head)
        or _of_window(scope, head, last_only)
        or _with_fixed_query(scope, head, last_only)
        or _of_repeats(scope, head)
        or _of_equal_keys(scope, head)
        or _rank(scope, head)
        or _general(scope, head)
    )


def define_existence(scope: Scope, question: Existence, last_only: bool) -> Definition | None:
    """`any`, for a count that is only compared with 0."""
    selector = question.total.selector
    whole = _covers_all(selector.span, last_only)
    if not whole and (selector.span != "upto" or not question.wanted):
        return None
    value = question.total.value
    tests = [test for test in (fixed_test(scope, selector), value and scope.each(value)) if test]
    flag = e.all_of(*tests) if tests else Expr("True", held="bool")
    if not whole:
        return Definition(running(scope, flag, "max"), "list")
    if question.wanted:
        return Definition(Expr(scope.over("any(", flag, ")"), held="bool"))
    return Definition(nowhere(scope, flag))


def define_unrepeated(scope: Scope, name: str, key: str, span: s.Span) -> Definition:
    """A flag on each value that has not occurred earlier, or that does not occur later."""
    seen = scope.local("seen", f"seen_{key}")
    value = scope.each(key)
    flags = sweep(
        scope, scope.list_of(name), span,
        start=f"{seen} = set()", update=f"{seen}.add({scope.each(key)})",
        result=e.compared(value, "not in", Expr(seen)), reads=[value], only=real_keys(scope, key),
    )  # fmt: skip
    return replace(flags, needs_comment=False)


def running(scope: Scope, value: Expr, *arguments: str) -> Expr:
    """The list of `accumulate` over a value."""
    opening = f"list({scope.helper('accumulate')}("
    if not arguments:
        return Expr(scope.over(opening, value, "))"), held=_held_by_sums(value))
    values = scope.plain(value) or scope.over("(", value, ")")
    return Expr(Group(opening, [values, *arguments], "))"), held=value.held)


def _held_by_sums(value: Expr) -> e.Held:
    """The first of the running sums is the first value itself."""
    return "int" if value.held == "int" else "either"


def _covers_all(span: s.Span, last_only: bool) -> bool:
    return span == "all" or (span == "upto" and last_only)


def _of_positions(scope: Scope, head: s.Sum, last_only: bool) -> Definition | None:
    """A count that the position and the length decide."""
    form = scope.idioms.linear(head.name)
    if form is None:
        return None
    if not form.position:
        return Definition(scope.size)
    position = scope.size if last_only else scope.position()
    count = e.arithmetic(scope.size, "-", position) if form.length else position
    return Definition(e.plus(count, form.constant), is_cheap=True)


def _of_window(scope: Scope, head: s.Sum, last_only: bool) -> Definition | None:
    window = scope.idioms.window(head)
    if window is None or window.width > _WIDEST_WINDOW:
        return None
    values = scope.column(window.value).within(Binding.ATOM)
    if last_only:
        return Definition(Expr(f"sum({values}[-{window.width}:])", held="int"))
    here = scope.position()
    text = f"sum({values}[max({here} - {window.width}, 0) : {here}])"
    return Definition(Expr(text, reads=here.reads, held="int"))


def _with_fixed_query(scope: Scope, head: s.Sum, last_only: bool) -> Definition | None:
    selector = head.selector
    if not has_fixed_query(selector):
        return None
    span = selector.span
    if _covers_all(span, last_only):
        return Definition(_total(scope, head))
    term = _term(scope, head)
    match span:
        case "upto" | "all":
            return Definition(running(scope, term), "list")
        case "before" | "after":
            opening = f"{scope.helper(f'sums_{span}')}("
            return Definition(Expr(scope.over(opening, term, ")"), held="int"), "list")
        case _:
            assert_never(span)


def _term(scope: Scope, head: s.Sum) -> Expr:
    """What one position adds."""
    test = fixed_test(scope, head.selector)
    if head.value is None:
        return test or e.number(1)
    value = scope.each(head.value)
    return e.conditional(test, value, e.number(0)) if test else value


def _total(scope: Scope, head: s.Sum) -> Expr:
    selector = head.selector
    if scope.idioms.selects_all(selector) and (distinct := _distinct(scope, head)):
        return Expr(f"len(set({scope.column(distinct)}))", held="int")
    is_count_of_symbol = selector.predicate == s.Relation("==") and isinstance(
        selector.query, Symbol
    )
    key: Operand = selector.key
    symbol = selector.query if head.value is None and is_count_of_symbol else None
    flag = scope.idioms.variable(head.value)
    if isinstance(flag, s.Formula) and flag.op == "==" and scope.idioms.selects_all(selector):
        key = flag.left
        symbol = flag.right
    if isinstance(symbol, Symbol):
        keys = scope.column(key).within(Binding.ATOM)
        return e.applied(f"{keys}.count", scope.each(symbol), held="int")
    return Expr(scope.over("sum(", _term(scope, head), ")"), held="int")


def _distinct(scope: Scope, head: s.Sum) -> str | None:
    """The variable whose different values the head counts, if it adds a flag on each first one."""
    counted = scope.idioms.unrepeated(scope.idioms.variable(head.value))
    return counted if counted and not scope.idioms.markers(counted) else None


def _of_repeats(scope: Scope, head: s.Sum) -> Definition | None:
    """How often each value has come by now, which a helper's name says better than its loop."""
    helpers: dict[s.Span, str] = {"before": "times_seen_before", "upto": "times_seen_so_far"}
    for span, helper in helpers.items():
        key = scope.idioms.compared(head, "==", span)
        if key and not scope.idioms.markers(key):
            return Definition(
                e.applied(scope.helper(helper), scope.column(key), held="int"), "list"
            )
    return None


def _of_equal_keys(scope: Scope, head: s.Sum) -> Definition | None:
    """A `Counter` of the keys."""
    selector = head.selector
    relation = selector.predicate
    if not isinstance(relation, s.Relation) or relation.op != "==":
        return None
    distinct = _distinct(scope, head) if selector.span == "all" else None
    # If the key is how often a value occurs, each different value has one key.
    if distinct != scope.idioms.compared(scope.idioms.variable(selector.key), "==", "all"):
        distinct = None
    noun = "distinct_with_count" if distinct else "total_for" if head.value else "count_of"
    wishes = (noun, f"{noun}_{selector.key}") if selector.span == "all" else ("seen",)
    counter = scope.local(*wishes, f"{head.name}_counter")
    key = scope.each(selector.key)
    only = real_keys(scope, selector.key)
    result = e.indexed(counter, e.plus(scope.each(selector.query), relation.offset), held="int")
    opening = f"{counter} = {scope.helper('Counter')}("
    if selector.span == "all" and head.value is None:
        scope.draft.setup.append(scope.over(opening, key, ")", only))
        return Definition(result, is_cheap=True)
    if distinct:
        values = scope.each(distinct)
        once = f"dict(zip({scope.listed(values)}, {scope.listed(key)})).values()"
        if (column := scope.plain(values)) and key.reads == values.reads:
            once = f"{key} for {values} in set({column})"
        scope.draft.setup.append(Group(opening, [once], ")", separator=""))
        return Definition(result)
    value = scope.each(head.value or 1)
    update = f"{counter}[{key}] += {value}"
    start = f"{opening})"
    if selector.span != "all":
        return sweep(
            scope, scope.list_of(head.name), selector.span,
            start=start, update=update, result=result, reads=[key, value], only=only,
        )  # fmt: skip
    body = [f"if {only}:", f"    {update}"] if only else [update]
    scope.draft.setup += [start, *loop(scope, e.reads_of([key, value]), body, backward=False)]
    return Definition(result)


def _rank(scope: Scope, head: s.Sum) -> Definition | None:
    """A count of smaller or larger keys, found by bisection."""
    selector = head.selector
    relation = selector.predicate
    if not isinstance(relation, s.Relation) or relation.op not in s.ORDERINGS:
        return None
    if head.value and not scope.idioms.is_flag(head.value):
        return None
    keys = scope.local("in_order", f"{selector.key}_in_order")
    key = ordered(scope, selector.key, scope.each(selector.key))
    tests = [real_keys(scope, selector.key), scope.each(head.value) if head.value else None]
    only = e.all_of(*filter(None, tests)) if any(tests) else None
    query = e.plus(ordered(scope, selector.key, scope.each(selector.query)), relation.offset)
    side = "bisect_left" if relation.op in ("<", ">=") else "bisect_right"
    result = e.applied(scope.helper(side), keys, query, held="int")
    if relation.op in (">", ">="):
        result = e.arithmetic(Expr(f"len({keys})"), "-", result)
    if scope.idioms.markers(selector.query):
        result = e.conditional(scope.is_symbol(scope.each(selector.query)), result, e.number(0))
    if selector.span == "all":
        scope.draft.setup.append(prefixed(f"{keys} = ", scope.over("sorted(", key, ")", only)))
        return Definition(result)
    return sweep(
        scope, scope.list_of(head.name), selector.span,
        start=f"{keys} = []", update=scope.call("insort", keys, key.code),
        result=result, reads=[key], only=only,
    )  # fmt: skip


def _general(scope: Scope, head: s.Sum) -> Definition:
    selection = general(scope, head.selector)
    if head.value is None:
        code = scope.call("how_many", selection)
    else:
        code = scope.call("add_up", scope.column(head.value).code, selection)
    return Definition(Expr(code, held="int"), "list", needs_comment=True)
