"""The whole file: header, logic, helpers, tables, and the lines that run it as a script."""

from collections.abc import Sequence
from typing import assert_never

from tprog.export.python.blocks import Function, PythonFile, Step
from tprog.export.python.body import write_body
from tprog.export.python.election import Election
from tprog.export.python.expressions import Expr, applied, negated
from tprog.export.python.helpers import Helper, with_needs
from tprog.export.python.layout import INDENT, WIDTH, Code, Group, block, comment, flat, prefixed
from tprog.export.python.scope import Scope
from tprog.program import syntax as s
from tprog.program.alphabet import coverage
from tprog.program.claims import header
from tprog.program.entities import tags_entities
from tprog.program.graph import min_confidence
from tprog.program.idioms import Idioms
from tprog.program.interpreter import too_long
from tprog.program.program import Program
from tprog.program.quoting import visible
from tprog.program.strongest import strongest_words
from tprog.program.text import TOKENIZERS

_LONGEST_INLINE_ALPHABET = 64
_PURPOSES = {
    "tagging": "labels each token",
    "classification": "gives one label to its input",
    "transduction": "turns tokens into other tokens",
}


def to_python(program: Program, *, general_heads: bool = False) -> str:
    """The text of `program.py`, without variables that cannot affect the answer.

    With `general_heads`, every head but a shift compares all pairs of positions. That is the
    baseline against which the idioms are tested and timed.
    """
    return to_blocks(program, general_heads=general_heads).text()


def to_blocks(program: Program, *, general_heads: bool = False) -> PythonFile:
    body = write_body(Idioms(program), general_heads)
    scope = body.scope
    logic = _logic(scope, body.steps)
    if tags_entities(program):
        logic.append(_entities(scope))
    body.inputs.write_vocabularies()
    tokenizer = TOKENIZERS[program.tokenizer].__name__
    if program.marks:
        logic.append(_tokenize(scope, program.marks))
    else:
        scope.helper(tokenizer)
    helpers = with_needs(scope.helpers)
    functions = [each for each in helpers if not each.is_import]
    functions.sort(key=lambda helper: tokenizer in helper.defines)
    return PythonFile(
        header="\n".join([*_header(program), "", *_imports(helpers)]),
        overview=_overview(program),
        logic=logic,
        helpers=[each.source.replace(f"def {tokenizer}(", "def tokenize(") for each in functions],
        tables=scope.tables,
        script="\n".join(_script(program)),
    )


def count_lines(source: str) -> int:
    """The lines that are neither blank nor comments."""
    return sum(1 for line in source.split("\n") if line.strip()[:1] not in ("", "#"))


def _header(program: Program) -> list[str]:
    what = _PURPOSES[program.kind]
    # Python looks for an encoding in the first two lines, so these hold no text of the user's.
    return [
        f"# This program {what}. It needs only Python's standard library.",
        "# Call run(tokenize(text)), or give it one input as arguments or many as UTF-8 on stdin.",
        "#",
        *(line for sentence in header(program) for line in comment(sentence)),
    ]


def _overview(program: Program) -> list[str]:
    """A line for each label, with as many of its strongest words as fit."""
    lines = []
    for label, words in strongest_words(program):
        line = f"#   {visible(str(label))}:"
        for word in words:
            longer = f"{line} {visible(word.shown)}"
            line = longer if len(longer) <= WIDTH else line
        lines.append(line)
    title = "# Each label's strongest words; * stands for the rest of a word. The tables decide."
    return [title, *lines] if lines else []


def _imports(helpers: list[Helper]) -> list[str]:
    plain = {"import os", "import sys"}
    names: dict[str, list[str]] = {}
    for helper in helpers:
        if helper.is_import and helper.source.startswith("from"):
            start, _, name = helper.source.rpartition(" ")
            names.setdefault(start, []).append(name)
        elif helper.is_import:
            plain.add(helper.source)
    return [*sorted(plain), *(f"{start} {', '.join(names[start])}" for start in sorted(names))]


def _logic(scope: Scope, body: list[Step]) -> list[Function]:
    program = scope.program
    match program.readout:
        case s.Return(_, default) if program.kind == "classification":
            return [_run(scope, [_if_empty(scope.value(default)), *body])]
        case s.Return():
            return _each_token(scope, body)
        case s.Emit(pieces, empty):
            is_special = empty or scope.needs_a_token or any(piece.once for piece in pieces)
            check = _if_empty(f"[{', '.join(map(scope.value, empty))}]")
            return [_run(scope, [check, *body] if is_special else body)]
        case s.Scores():
            return Election(scope, program.readout).functions(_checks(scope), body)
        case _:
            assert_never(program.readout)


def _if_empty(answer: str) -> Step:
    return Step(block(["if not tokens:", f"{INDENT}return {answer}"]), is_check=True)


def _run(scope: Scope, body: list[Step]) -> Function:
    return Function("def run(tokens):", [*_checks(scope), *body])


def _checks(scope: Scope) -> list[Step]:
    program = scope.program
    checks: list[Code] = []
    if _reads_words(program):  # a text would be read letter by letter, and get a wrong answer
        remedy = "give a list of tokens, such as tokenize(text)"
        checks += ["if isinstance(tokens, str):", f'{INDENT}raise TypeError("{remedy}")']
    limit = program.max_length
    if limit is not None and not program.windowed:
        message = f'f"{too_long(limit, "{len(tokens)}")}"'
        refusal = Group(f"{INDENT}raise ValueError(", [message], ")", separator="")
        checks += [f"if len(tokens) > {limit}:", refusal]
    checks += _warning(scope)
    return [Step(block(checks), is_check=True)] if checks else []


def _reads_words(program: Program) -> bool:
    forms = {v.form for v in program.variables if isinstance(v, s.Token | s.WordClass)}
    is_spaced = program.tokenizer in ("words", "whitespace")
    return is_spaced and program.provenance.alphabet is None and bool(forms - {"exact"})


def _warning(scope: Scope) -> list[Code]:
    """The call that warns of tokens which the program cannot vouch for, if there can be any."""
    covered = coverage(scope.program)
    if covered is None:
        return []
    suspects = Expr("tokens")
    if covered.need != "listed":
        is_fine = applied(scope.helper(f"is_{covered.need}"), scope.token(), held="bool")
        suspects = scope.listed(scope.token(), only=negated(is_fine))
    alphabet = Group("{", list(map(scope.value, covered.tokens)), "}", packed=True)
    listed = [flat(alphabet)] if covered.tokens else []
    if name := scope.alphabets.get(frozenset(covered.tokens)):
        listed = [name]
    elif len(flat(alphabet)) > _LONGEST_INLINE_ALPHABET:
        listed = [scope.table("alphabet", alphabet)]
    return [scope.call("warn_of_unseen", suspects.code, *listed)]


def _each_token(scope: Scope, body: list[Step]) -> list[Function]:
    """A tagger's functions, given the body that labels one window."""
    program = scope.program
    if not program.windowed:
        return [_run(scope, [_if_empty("[]"), *body] if scope.needs_a_token else body)]
    pieces = flat(scope.call("windows", "tokens", str(program.max_length)))
    joining = f"{INDENT}return [label for window in {pieces} for label in run_window(window)]"
    return [_run(scope, [Step([joining])]), Function("def run_window(tokens):", body)]


def _entities(scope: Scope) -> Function:
    spans = scope.call("entity_spans", "text", "tokens", "run(tokens)")
    lines = block(["tokens = tokenize(text)", prefixed("return ", spans)])
    return Function("def entities(text):", [Step(lines)])


def _tokenize(scope: Scope, marks: s.Marks) -> Function:
    def table(name: str, opening: str, members: Sequence[str], closing: str) -> str:
        listed = Group(opening, list(map(scope.value, members)), closing, packed=True)
        return scope.table(name, listed if members else "[]")

    before = table("marks_before", "[", marks.before, "]")
    after = table("marks_after", "[", marks.after, "]")
    whole = table("kept_whole", "{", marks.whole, "}")
    split = scope.call("split_marks", "text", before, after, whole)
    return Function("def tokenize(text):", [Step(block([prefixed("return ", split)]))])


def _script(program: Program) -> list[str]:
    """Reads and writes UTF-8 whatever the locale, and ends quietly when its reader has gone."""
    text = r'text.removesuffix("\n")' if program.tokenizer == "chars" else "text"
    answer = f"run(tokenize({text}))"
    running = [f"{2 * INDENT}answer = {answer}"] if min_confidence(program) else []
    if min_confidence(program) and program.kind == "tagging":
        answer = '["unsure" if label is None else label for label in answer]'
    elif min_confidence(program):
        answer = '"unsure" if answer is None else answer'
    harmless = all(str(label).isprintable() for label in program.labels)
    if program.kind != "classification":
        shown = f"*{answer}" if harmless else f"*map(repr, {answer})"
        if program.kind == "transduction" and harmless and not program.gap:
            shown += ', sep=""'
    else:
        shown = answer if harmless else f"repr({answer})"
    inputs = '[" ".join(sys.argv[1:])] if sys.argv[1:] else open(0, encoding="utf-8-sig")'
    refuses = program.max_length is not None and not program.windowed
    body = [
        "try:",
        f"{INDENT}for text in {inputs}:",
        *running,
        f"{2 * INDENT}print({shown}, flush=True)",
        "except BrokenPipeError:",
        f"{INDENT}os._exit(0)",
        f"except {'ValueError' if refuses else 'UnicodeError'} as error:",
        f"{INDENT}sys.exit(error)",
    ]
    # Only labels are printed, and ASCII is the same in every locale.
    if program.kind == "transduction" or not all(str(x).isascii() for x in program.labels):
        body.insert(0, 'sys.__stdout__.reconfigure(encoding="utf-8")')
    return ['if __name__ == "__main__":', *(INDENT + line for line in body)]
