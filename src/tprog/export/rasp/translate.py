"""A whole program as a RASP file."""

from collections.abc import Iterable, Sequence
from itertools import chain

from tprog.export.rasp.output import define_output, refuse_all_but
from tprog.export.rasp.scope import MAX_POSITIONS, Scope
from tprog.export.rasp.variables import define
from tprog.program import syntax as s
from tprog.program.claims import header
from tprog.program.closing import closed, covered_by, is_open
from tprog.program.describe import describe
from tprog.program.program import Program
from tprog.program.text import Form


def to_rasp(
    program: Program, vocabulary: Iterable[str] = (), alphabet: Iterable[str] | None = None
) -> str:
    """RASP source whose s-op `output` holds the program's answer.

    RASP cannot look inside a token, so its lower case, shape and affixes become maps over the
    words that the program lists, their capitalised forms, and `vocabulary`. If the program takes
    any token, the source covers only `alphabet`, by default that of training.
    """
    if alphabet is not None and reads_forms(program) and not is_open(program):
        vocabulary = (*vocabulary, *alphabet)
        alphabet = None
    covered = covered_by(program, alphabet)
    program = closed(program, covered or ())
    known = _known_tokens(program, (*vocabulary, *(covered or program.provenance.alphabet or ())))
    scope = Scope(program, known)
    _mark_positions(scope)
    sentences = describe(program)
    for variable in program.variables:
        define(scope, variable, sentences[variable.name])
    define_output(scope)
    if covered:
        refuse_all_but(scope, covered)
    text = scope.source.text(_header(program, len(known)))
    scope.cost.check(text)
    return text


def reads_forms(program: Program) -> bool:
    """Whether it looks inside tokens, so that RASP needs to be told of each one."""
    return any(form != "exact" for form, _ in _inputs(program))


def _inputs(program: Program) -> list[tuple[Form, Sequence[str]]]:
    """The form that each input variable reads, and the words it lists."""
    return [
        (v.form, v.vocabulary if isinstance(v, s.Token) else [w for _, c in v.classes for w in c])
        for v in program.variables
        if isinstance(v, s.Token | s.WordClass)
    ]


def _known_tokens(program: Program, extra: Iterable[str]) -> list[str]:
    if not reads_forms(program):
        return []
    listed = [word for _, words in _inputs(program) for word in words]
    cased = chain(map(str.capitalize, listed), map(str.upper, listed))
    return list(dict.fromkeys(chain(listed, cased, extra)))


def _header(program: Program, known: int) -> Iterable[str]:
    start = '"<s>", ' if program.markers != "none" else ""
    end = ', "</s>"' if program.markers == "both" else ""
    yield "A program exported by tprog, for the interpreter at https://github.com/tech-srl/RASP"
    yield from header(program)
    yield ""
    yield f'Save it as program.rasp, then:  load "program";  output([{start}"a", "b"{end}]);'
    if start:
        yield "Any string can stand for a marker; only its position counts."
    if program.windowed and start:
        yield f"Put markers like these around every {program.max_length} tokens, and the rest."
    if program.kind == "classification":
        yield "`output` holds the label at every position."
    elif program.kind == "transduction":
        yield '`output` holds what each token emits: "|" parts the pieces, and " " their cells.'
        yield "Read the first piece at every token, then the second, and so on."
    else:
        yield f"`output` holds each token's label{'; ignore it at markers' if start else ''}."
    if program.max_length is not None and not program.windowed:
        yield f"RASP cannot refuse input: ignore `output` on over {program.max_length} tokens."
    yield f"RASP's floats limit attention to {MAX_POSITIONS} positions."
    yield "Write a double quote or invisible character in a token as its code: {U+0022}."
    if known:
        yield f"Case, shape and affixes are listed for {known:,} tokens, and UNKNOWN for others."


def _mark_positions(scope: Scope) -> None:
    """Define where the markers and the windows are."""
    program = scope.program
    assign = scope.source.assign
    at_end = "indices == length - 1"
    if program.windowed and program.max_length:
        size = program.max_length + program.marker_count
        assign("start_index", f"indices - indices % {size}")
        assign("same_window", "select(start_index, start_index, ==)")
        at_end = f"({at_end}) or (indices % {size} == {size - 1})"
    elif program.marker_count:
        assign("start_index", "0")
    if program.marker_count:
        assign("at_start", "indices == start_index")
    if program.markers == "both":
        assign("at_end", at_end)
