"""Saying in words what a variable does and where a program came from."""

from tprog.program import syntax as s
from tprog.program.graph import inputs_of, shift_of
from tprog.program.program import Program
from tprog.program.quoting import literal, visible
from tprog.program.values import Operand, constant_value

_FORMS = {
    "exact": "token",
    "lower": "token in lower case",
    "digits": "token with every digit as 0",
    "folded": "token in lower case with every digit as 0",
    "shape": "token's shape (X capitals, x other letters, 0 digits)",
}
_RELATIONS = {
    "==": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
}
_ARITHMETIC = {
    "+": "The sum of {} and {}",
    "-": "The difference: {} minus {}",
    "*": "The product of {} and {}",
    "//": "The quotient of {} by {}, rounded down",
    "%": "The remainder of {} divided by {}",
    "min": "The smaller of {} and {}",
    "max": "The larger of {} and {}",
}
_PLACES = {
    "all": "position{}",
    "before": "earlier position{}",
    "after": "later position{}",
    "upto": "position{} up to here",
}


def describe(program: Program) -> dict[str, str]:
    """One sentence for each variable, by name."""
    return {variable.name: _sentence(variable, program) + "." for variable in program.variables}


def _sentence(variable: s.Variable, program: Program) -> str:
    match variable:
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
            places = _PLACES[selector.span].format("s") + _condition(selector)
            return f"The sum of {value} over {places}" if value else f"The number of {places}"
        case s.Table(_, inputs):
            return f"Looked up from {' and '.join(inputs)}"
        case s.Intervals(_, inputs):
            return f"Looked up from the range of {' and '.join(inputs)}"
        case s.Formula(_, left, op, right):
            template = _ARITHMETIC.get(op) or f"Whether {{}} {_RELATIONS[op]} {{}}"
            return template.format(_operand(left), _operand(right))
        case s.Choose(_, condition, then, otherwise):
            return f"If {condition} then {_operand(then)}, otherwise {_operand(otherwise)}"
        case s.Vote():
            voters = inputs_of(variable)
            named = ", ".join(voters) if 0 < len(voters) <= 3 else f"{len(voters)} variables"
            return f"The choice with the most votes from {named}"


def _form(form: str) -> str:
    end = "first" if form.startswith("prefix") else "last"
    return _FORMS.get(form) or f"token's {end} {form[-1]} characters in lower case"


def _operand(operand: Operand) -> str:
    return operand if isinstance(operand, str) else literal(constant_value(operand))


def _attend(variable: s.Attend, program: Program) -> str:
    selector, value = variable.selector, variable.value
    offset = shift_of(selector, program.variables)
    if offset:
        distance = "one position" if abs(offset) == 1 else f"{abs(offset)} positions"
        return f"The {value} {distance} {'earlier' if offset < 0 else 'later'}"
    place, predicate = _PLACES[selector.span].format(""), selector.predicate
    if isinstance(predicate, s.Ranking):
        query = _operand(selector.query)
        return f"The {value} at the {place} whose {selector.key} ranks best for this {query}"
    if isinstance(predicate, s.Relation) and predicate.prefer != "closest":
        condition = _condition(selector).replace(f" whose {selector.key}", " that", 1)
        return f"The {value} at the {place} with the {predicate.prefer} {selector.key}{condition}"
    return f"The {value} at the closest {place}{_condition(selector)}"


def _condition(selector: s.Selector) -> str:
    predicate, query = selector.predicate, selector.query
    mine = f"this {query}" if isinstance(query, str) else _operand(query)
    if not isinstance(predicate, s.Relation):
        return f" whose {selector.key} is listed for {mine}"
    if predicate.op == "any":
        return ""
    if predicate.offset:
        mine += f" {'+' if predicate.offset > 0 else '-'} {abs(predicate.offset)}"
    return f" whose {selector.key} {_RELATIONS[predicate.op]} {mine}"


def header(program: Program) -> list[str]:
    """Sentences on a program's origin and limits, each safe to put in a comment."""
    about, lines = program.provenance, []
    if about.version:
        source = f" from {about.source}" if about.source else ""
        lines.append(f"Learned by tprog {about.version}{source}, with method {about.method}.")
    if about.examples and about.lengths:
        low, high = about.lengths
        span = f"{low}" if low == high else f"{low} to {high}"
        lines.append(f"Data: {about.examples:,} examples of {span} tokens, hash {about.data_hash}.")
    if about.accuracy:
        scores = ", ".join(f"{name} {percent(value)}" for name, value in about.accuracy.items())
        lines.append(f"Accuracy: {scores}.")
    if about.verified:
        lines.append(f"Verification: {about.verified}")
    lines.extend(about.notes)
    if program.max_length is None:
        lines.append("It takes input of any length.")
    elif program.windowed:
        lines.append(f"It reads longer input in windows of {program.max_length} tokens.")
    else:
        lines.append(f"It refuses input of more than {program.max_length} tokens.")
    return [visible(line) for line in lines]


def percent(share: float) -> str:
    """Two decimals, and 100% only for a perfect score."""
    return "100%" if share == 1 else f"{min(share * 100, 99.99):.2f}%"
