"""Saying in words what a variable does."""

from collections.abc import Container
from typing import assert_never

from msgspec import structs

from tprog.program import conditions
from tprog.program import syntax as s
from tprog.program.graph import inputs_of, shift_of
from tprog.program.idioms import MIRROR_IMAGE, Idioms
from tprog.program.operators import OPERATORS
from tprog.program.program import Program
from tprog.program.quoting import literal
from tprog.program.values import Operand, Value, constant_value

_MOST_QUOTED_ROWS = 8
_LONGEST_QUOTED_TABLE = 64
# How a key compares with this position's own.
_RELATIVE = {"==": "the same", "!=": "another", "<": "a smaller", ">": "a larger"}
_FORMS = {
    "exact": "token",
    "lower": "token in lower case",
    "upper": "token in upper case",
    "digits": "token with every digit as 0",
    "folded": "token in lower case with every digit as 0",
    "shape": "token's shape (X capitals, x other letters, 0 digits)",
}


def describe(program: Program, raw: Container[str] = ()) -> dict[str, str]:
    """One sentence for each variable, by name. The `raw` tokens are printed without a check."""
    idioms = Idioms(program)
    variables = (structs.replace(v, open=True) if v.name in raw else v for v in program.variables)
    return {v.name: (_idiom(v, idioms) or _sentence(v, program)) + "." for v in variables}


def outline(program: Program) -> list[tuple[str, str]]:
    """A name and a meaning for each variable, and last for the readout."""
    readout = program.readout
    place = "each token" if program.kind == "tagging" else "the last token"
    match readout:
        case s.Return(returned):
            result = f"The value of {returned} at {place}."
        case s.Scores():
            result = f"The label with the most votes from {_voters(readout)}."
        case s.Emit(pieces):
            result = f"Emits {'; then '.join(map(_emitted, pieces)) or 'nothing'}."
        case _:
            assert_never(readout)
    return [*describe(program).items(), ("(output)", result)]


def _emitted(piece: s.Piece) -> str:
    cells = []
    for cell in piece.cells:
        value = cell.value if isinstance(cell.value, str) else repr(constant_value(cell.value))
        cells.append(f"{value} (times {cell.times})" if cell.times else value)
    return f"{', '.join(cells)} {'once' if piece.once else 'at each token'}"


def _idiom(variable: s.Variable, idioms: Idioms) -> str | None:
    """What a variable means, where that is plainer than how it is computed."""
    if isinstance(variable, s.Attend):
        return _rearranged(variable, idioms)
    if isinstance(variable, s.Sum) and (window := idioms.window(variable)):
        return f"The sum of {window.value} over the latest {window.width} positions"
    if not isinstance(variable, s.Formula):
        return None
    if part := conditions.stretch(idioms, variable.name):
        return f"Whether this position is {part.side} the first {_operand(part.separator)}"
    if rule := conditions.rule(idioms, variable):
        return f"Whether no position has both {rule.place} and {rule.fault}"
    if key := idioms.unrepeated(variable):
        return f"Whether this {key} is the first of its kind ({variable.left} is 0)"
    are_flags = idioms.is_flag(variable.left) and idioms.is_flag(variable.right)
    if variable.op in ("min", "max") and are_flags:
        word = "and" if variable.op == "min" else "or"
        return f"Whether {variable.left} {word} {variable.right}"
    return None


def _rearranged(head: s.Attend, idioms: Idioms) -> str | None:
    selector = head.selector
    if sorting := idioms.sorting(head):
        order = "descending" if sorting.descending else "ascending"
        by = "" if sorting.key == head.value else f" of {sorting.key}"
        return f"The {head.value} that comes here in {order} order{by}, found by {selector.key}"
    if step := idioms.enclosing(head):
        return f"The {head.value} at the innermost {step.name} of 1 that no -1 has closed yet"
    if flag := idioms.filtering(head):
        return f"The {head.value} that comes here if only those with {flag} are kept"
    if selector.span == "all" and idioms.place(selector) == MIRROR_IMAGE:
        return f"The {head.value} at the same distance from the other end"
    relation = selector.predicate
    if isinstance(relation, s.Relation) and relation.prefer != "closest":
        is_extreme = idioms.selects_all(selector) and head.value == selector.key
        places = _place(selector.span, "positions")
        return f"The {relation.prefer} {head.value} over {places}" if is_extreme else None
    return None


def _table(table: s.Table) -> str:
    """The table itself, if it is short."""
    inputs = " and ".join(table.inputs)
    keys: dict[Value, list[str]] = {}
    for key, value in table.rows[:_MOST_QUOTED_ROWS]:
        listed = ", ".join(map(literal, key))
        keys.setdefault(value, []).append(listed if len(key) == 1 else f"({listed})")
    cases = "; ".join(f"{literal(value)} for {' '.join(each)}" for value, each in keys.items())
    if not 0 < len(table.rows) <= _MOST_QUOTED_ROWS or len(cases) > _LONGEST_QUOTED_TABLE:
        return f"Looked up from {inputs}, in a table of {len(table.rows):,} rows"
    return f"By {inputs}: {cases}; otherwise {literal(table.default)}"


def _voters(node: s.Vote | s.Scores) -> str:
    voters = inputs_of(node)
    return ", ".join(voters) if 0 < len(voters) <= 3 else f"{len(voters)} variables"


def _sentence(variable: s.Variable, program: Program) -> str:
    match variable:
        case s.Token(form=form, open=True):
            return f"The {_form(form)}"
        case s.Token(_, _, form):
            return f"The {_form(form)}, or UNKNOWN if it is not listed"
        case s.WordClass(_, classes, form):
            return f"Which of {len(classes)} classes lists the {_form(form)}"
        case s.Position():
            return "The position, counting tokens from 1"
        case s.Ones():
            return "The number 1"
        case s.Attend():
            return _attend(variable, program)
        case s.Sum(_, selector, value):
            places = _place(selector.span, "positions") + _condition(selector)
            return f"The sum of {value} over {places}" if value else f"The number of {places}"
        case s.Table():
            return _table(variable)
        case s.Scan(_, inputs, _, _, backward, inclusive):
            way = "from the right" if backward else "from the left"
            reach = "up to here" if inclusive else "short of here"
            return f"The state after reading {' and '.join(inputs)} {way}, {reach}"
        case s.Occurrences():
            return _occurrences(variable)
        case s.Number(_, read):
            return f"The {read} as an integer, or 0 if it is none"
        case s.Intervals(_, inputs):
            return f"Looked up from the range of {' and '.join(inputs)}"
        case s.Formula(_, left, op, right):
            return OPERATORS[op].sentence.format(_operand(left), _operand(right))
        case s.Choose(_, condition, then, otherwise):
            return f"If {condition} then {_operand(then)}, otherwise {_operand(otherwise)}"
        case s.Vote():
            return f"The choice with the most votes from {_voters(variable)}"
        case _:
            assert_never(variable)


def _place(span: s.Span, noun: str) -> str:
    match span:
        case "all":
            return noun
        case "before":
            return f"earlier {noun}"
        case "after":
            return f"later {noun}"
        case "upto":
            return f"{noun} up to here"
        case _:
            assert_never(span)


def _occurrences(pattern: s.Occurrences) -> str:
    runs = ", later ".join(" ".join(map(repr, piece)) for piece in pattern.pieces)
    read = f"{pattern.input} so far"
    if pattern.among is not None:
        read += f", keeping only {' '.join(map(repr, pattern.among))},"
    if pattern.at_end:
        return f"Whether {read} {'is' if pattern.at_start else 'ends with'} {runs}"
    return f"How often {read} {'begins with' if pattern.at_start else 'has'} {runs}"


def _form(form: str) -> str:
    end = "first" if form.startswith("prefix") else "last"
    characters = "character" if form.endswith("1") else f"{form[-1]} characters"
    return _FORMS.get(form) or f"token's {end} {characters} in lower case"


def _operand(operand: Operand) -> str:
    return operand if isinstance(operand, str) else literal(constant_value(operand))


def _attend(variable: s.Attend, program: Program) -> str:
    selector = variable.selector
    value = variable.value
    offset = shift_of(selector, program.variables)
    if offset:
        distance = "one position" if abs(offset) == 1 else f"{abs(offset)} positions"
        return f"The {value} {distance} {'earlier' if offset < 0 else 'later'}"
    place = _place(selector.span, "position")
    predicate = selector.predicate
    if isinstance(predicate, s.Ranking):
        query = _operand(selector.query)
        return f"The {value} at the {place} whose {selector.key} ranks best for this {query}"
    if isinstance(predicate, s.Relation) and predicate.prefer != "closest":
        condition = _condition(selector).replace(f" whose {selector.key}", " that", 1)
        condition = condition.replace(" with ", ", among those with ", 1)
        return f"The {value} at the {place} with the {predicate.prefer} {selector.key}{condition}"
    return f"The {value} at the closest {place}{_condition(selector)}"


def _condition(selector: s.Selector) -> str:
    predicate = selector.predicate
    query = selector.query
    mine = f"this {query}" if isinstance(query, str) else _operand(query)
    match predicate:
        case s.Match() | s.Ranking():
            return f" whose {selector.key} is listed for {mine}"
        case s.Relation(op, offset):
            if op == "any":
                return ""
            if query == selector.key and not offset and op in _RELATIVE:
                return f" with {_RELATIVE[op]} {query}"
            if offset:
                mine += f" {'+' if offset > 0 else '-'} {abs(offset)}"
            return f" whose {selector.key} {OPERATORS[op].verb} {mine}"
        case _:
            assert_never(predicate)


def percent(share: float) -> str:
    """Two decimals, and 100% only for a perfect score."""
    return "100%" if share == 1 else f"{min(share * 100, 99.99):.2f}%"
