"""How far each number can range, and whether that makes a program depend on a length."""

from collections.abc import Iterable

from tprog.program import syntax as s
from tprog.program.graph import inputs_of, needed_by, terms_of
from tprog.program.program import Program
from tprog.program.values import Operand, Value

Range = tuple[int, int]


def bounds(program: Program, length: int) -> dict[str, Range]:
    """The least and greatest value of every number, on inputs of at most `length` tokens."""
    slots = length + program.marker_count
    first = 1 if program.markers == "none" else 0
    ranges: dict[str, Range] = {}

    def of(operand: Operand | None) -> Range | None:
        if isinstance(operand, int):
            return operand, operand
        return ranges.get(operand) if isinstance(operand, str) else None

    for variable in program.variables:
        found: Range | None = None
        match variable:
            case s.Position():
                found = first, max(first, first + slots - 1)
            case s.Ones():
                found = 1, 1
            case s.Attend(_, _, value) if copied := of(value):
                found = _hull([*copied, 0]) if program.markers == "none" else copied
            case s.Sum(_, _, value):
                low, high = of(value) or (1, 1)
                found = min(low, 0) * slots, max(high, 0) * slots
            case s.Table(_, _, rows, default):
                found = _hull([default, *(value for _, value in rows)])
            case s.Intervals():
                found = _hull(variable.cells)
            case s.Formula(_, left, op, right):
                found = _formula_range(of(left) or (0, 0), op, of(right) or (0, 0))
            case s.Choose(_, _, then, otherwise):
                found = _hull([*(of(then) or ()), *(of(otherwise) or ())])
        if found:
            ranges[variable.name] = found
    return ranges


def _hull(values: Iterable[Value]) -> Range | None:
    numbers = [value for value in values if isinstance(value, int)]
    return (min(numbers), max(numbers)) if numbers else None


def _formula_range(left: Range, op: s.Operator, right: Range) -> Range:
    (a, b), (c, d) = left, right
    match op:
        case "+":
            return a + c, b + d
        case "-":
            return a - d, b - c
        case "*":
            return min(a * c, b * c), max(a * c, b * c)
        case "//":
            return a // c, b // c
        case "%":
            return 0, c - 1
        case "min":
            return min(a, c), min(b, d)
        case "max":
            return max(a, c), max(b, d)
    return 0, 1


def growing(program: Program) -> set[str]:
    """The numbers whose range grows without end as inputs get longer."""
    long, longer = bounds(program, 2**128), bounds(program, 2**256)
    return {name for name in long if long[name] != longer[name]}


def needs_length_limit(program: Program) -> bool:
    """Whether the answer uses a listed table of a number that outgrows any list."""
    needed = needed_by(program.variables, inputs_of(program.readout))
    listed: set[Operand] = set()
    for node in (*(v for v in program.variables if v.name in needed), program.readout):
        if isinstance(node, s.Table):
            listed.update(node.inputs)
        if isinstance(node, s.Attend | s.Sum):
            selector = node.selector
            if not isinstance(selector.predicate, s.Relation):
                listed.update((selector.query, selector.key))
        for term in terms_of(node):
            if isinstance(term, s.Weights):
                listed.update(term.inputs)
    return bool(listed & growing(program))


def largest_number(program: Program, length: int) -> int:
    """A bound on the size of every variable and score, on inputs of at most `length` tokens."""
    sizes = {name: max(-low, high) for name, (low, high) in bounds(program, length).items()}
    largest = max(sizes.values(), default=0)
    for node in (*program.variables, program.readout):
        if isinstance(node, s.Vote | s.Scores):
            score = max(map(abs, node.bias)) + sum(_largest_vote(t, sizes) for t in node.terms)
            pooled = node is program.readout and program.kind == "classification"
            largest = max(largest, score * (length + 1 if pooled else 1))
    return largest


def _largest_vote(term: s.Term, sizes: dict[str, int]) -> int:
    if isinstance(term, s.Linear):
        return sizes[term.input] * max(map(abs, term.weights))
    return max((abs(weight) for _, votes in term.rows for _, weight in votes), default=0)
