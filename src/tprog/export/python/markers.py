"""How much of the language's markers a file can do without."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from tprog.program import syntax as s
from tprog.program.graph import inputs_of, terms_of
from tprog.program.idioms import Idioms
from tprog.program.values import END, START, UNKNOWN, Marker, Operand, Value, constant_value


class Test(NamedTuple):
    """Code tells `operands` apart from each of the `listed` values, or if None from each other."""

    operands: tuple[Operand, ...]
    listed: frozenset[Value] | None


def casts_votes(program: s.Parts) -> bool:
    return any(
        isinstance(part, s.Vote | s.Scores) for part in (*program.variables, program.readout)
    )


def raw_tokens(idioms: Idioms) -> set[str]:
    """The tokens that need not turn unlisted words into UNKNOWN, since nothing could tell."""
    program = idioms.program
    tokens = [variable for variable in program.variables if isinstance(variable, s.Token)]
    return {t.name for t in tokens if t.open or _unlisted_words_act_alike(t, idioms)}


def copies_of(name: str, program: s.Parts) -> set[str]:
    """The variable, and those that may hold its values."""
    copies = {name}
    for variable in program.variables:
        if isinstance(variable, s.Attend) and variable.value in copies:
            copies.add(variable.name)
        if isinstance(variable, s.Choose) and copies & {variable.then, variable.otherwise}:
            copies.add(variable.name)
    return copies


def _unlisted_words_act_alike(token: s.Token, idioms: Idioms) -> bool:
    program = idioms.program
    copies = copies_of(token.name, program)
    harmless = {*token.vocabulary, START, END}
    for test in _tests(idioms):
        if copies.intersection(test.operands) and (test.listed is None or test.listed - harmless):
            return False
    readout = program.readout
    if isinstance(readout, s.Emit):
        return copies.isdisjoint(inputs_of(readout))
    if isinstance(readout, s.Return) and readout.variable in copies:
        returned = idioms.types[readout.variable]
        answers = {str(label) for label in program.labels} & (returned.symbols or set())
        return not returned.open and answers <= harmless
    return True


def none_will_do(idioms: Idioms, raw: set[str]) -> bool:
    """Whether None can stand for every marker, since no code tells one from another."""
    program = idioms.program
    if casts_votes(program) or program.marker_count:
        return False
    tokens = (v for v in program.variables if isinstance(v, s.Token | s.WordClass))
    never_unknown = all(token.name in raw for token in tokens) and not _writes_unknown(program)
    for test in _tests(idioms):
        if test.listed is None and not test.operands[1:]:
            continue
        met = {marker for operand in test.operands for marker in idioms.markers(operand)}
        if never_unknown:
            met.discard(UNKNOWN)
        listed = {value for value in test.listed or () if isinstance(value, Marker)}
        if (listed or test.listed is None) and len(met | listed) > 1:
            return False
    return True


def _writes_unknown(program: s.Parts) -> bool:
    for variable in program.variables:
        if isinstance(variable, s.Choose) and UNKNOWN in (variable.then, variable.otherwise):
            return True
        if isinstance(variable, s.Table | s.Scan | s.Intervals) and UNKNOWN in _results(variable):
            return True
    return False


def _results(variable: s.Table | s.Scan | s.Intervals) -> tuple[Value, ...]:
    if isinstance(variable, s.Table):
        return (variable.default, *(value for _, value in variable.rows))
    return variable.states if isinstance(variable, s.Scan) else variable.cells


def _tests(idioms: Idioms) -> Iterator[Test]:
    yield from _votes(terms_of(idioms.program.readout))
    for variable in idioms.program.variables:
        match variable:
            case s.Table(_, inputs, rows):
                yield from _keyed(inputs, [key for key, _ in rows])
            case s.Scan(name, inputs, rows):
                yield from _keyed((name, *inputs), [key for key, _ in rows])
            case s.Occurrences(_, read, pieces, among):
                yield Test((read,), frozenset(among or ()).union(*pieces))
            case s.Formula(_, left, op, right):
                yield from _comparison(left, op, right)
            case s.Attend(_, selector) | s.Sum(_, selector):
                yield from _selection(selector)
            case s.Number(_, read):
                yield Test((read,), None)
            case s.Vote():
                yield from _votes(variable.terms)
            case s.Token() | s.WordClass() | s.Position() | s.Ones() | s.Intervals() | s.Choose():
                pass
            case _:
                assert_never(variable)


def _votes(terms: Iterable[s.Term]) -> Iterator[Test]:
    for term in terms:
        if isinstance(term, s.Weights):
            yield from _keyed(term.inputs, [key for key, _ in term.rows])


def _keyed(inputs: tuple[str, ...], keys: list[s.Key]) -> Iterator[Test]:
    for axis, name in enumerate(inputs):
        yield Test((name,), frozenset(key[axis] for key in keys))


def _comparison(left: Operand, op: str, right: Operand) -> Iterator[Test]:
    if op not in ("==", "!="):
        yield from (Test((operand,), None) for operand in (left, right))
    elif not isinstance(right, str):
        yield Test((left,), frozenset([constant_value(right)]))
    elif not isinstance(left, str):
        yield Test((right,), frozenset([constant_value(left)]))
    else:
        yield Test((left, right), None)


def _selection(selector: s.Selector) -> Iterator[Test]:
    query = selector.query
    match selector.predicate:
        case s.Match(rows) | s.Ranking(rows):
            yield Test((query,), frozenset(asked for asked, _ in rows))
            yield Test((selector.key,), frozenset(key for _, keys in rows for key in keys))
        case s.Relation("==", _, "closest") if not isinstance(query, str):
            yield Test((selector.key,), frozenset([constant_value(query)]))
        case s.Relation(op):
            # A relation asks only whether a value is a marker, never which.
            yield Test((selector.key,), None)
            if op != "any":
                yield Test((query,), None)
        case _:
            assert_never(selector.predicate)
