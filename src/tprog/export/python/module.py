"""The whole file: header, logic, helpers, tables, and the lines that run it as a script."""

from tprog.export.python.helpers import tokenizer_helper, with_needs
from tprog.export.python.layout import (
    INDENT,
    Code,
    Group,
    comment,
    comprehension,
    flat,
    lines,
    prefixed,
)
from tprog.export.python.scope import Scope
from tprog.export.python.steps import Steps
from tprog.export.python.votes import Ballot
from tprog.program import syntax as s
from tprog.program.describe import describe, header
from tprog.program.graph import inputs_of, needed_by, shift_of
from tprog.program.interpreter import too_long
from tprog.program.program import Program


def to_python(program: Program) -> str:
    """The text of `program.py`, without variables that cannot affect the answer."""
    scope = Scope(program)
    logic = _logic(scope)
    helpers = [*with_needs(scope.helpers), tokenizer_helper(program.tokenizer)]
    imports = {"import sys", *(helper.imports for helper in helpers if helper.imports)}
    blocks = [
        "\n".join([*_header(program), "", *sorted(imports, key=lambda i: (i[0] == "f", i))]),
        *("\n".join(function) for function in logic),
        *(helper.source.strip() for helper in helpers if helper.source),
        "\n\n".join("\n".join(table) for table in scope.tables),
        "\n".join(_script(program)),
    ]
    return "\n\n\n".join(filter(None, blocks)) + "\n"


def count_lines(source: str) -> int:
    """The lines that are neither blank nor comments."""
    return sum(line.strip()[:1] not in ("", "#") for line in source.split("\n"))


def _header(program: Program) -> list[str]:
    what = "labels each token" if program.kind == "tagging" else "gives one label to its input"
    # Python looks for an encoding in the first two lines, so these hold no text of the user's.
    return [
        f"# This program {what}. It needs only Python's standard library.",
        "# Call run(tokenize(text)), or run it with one input as arguments or many on stdin.",
        "#",
        *(line for sentence in header(program) for line in comment(sentence)),
    ]


def _logic(scope: Scope) -> list[list[str]]:
    program, steps = scope.program, Steps(scope)
    sentences, used = describe(program), _used_in_code(program)
    body: list[str] = []
    for variable in program.variables:
        if variable.name in used:
            body += comment(sentences[variable.name], INDENT) + _block(steps.statements(variable))
    if isinstance(program.readout, s.Return):
        functions = _returning(scope, program.readout, body)
    elif program.kind == "tagging":
        functions = _tagging(steps, program.readout, body)
    else:
        functions = _classifying(scope, program.readout, body)
    steps.write_vocabularies()
    return functions


def _used_in_code(program: Program) -> set[str]:
    """The variables that the answer needs; a shift does without the positions it is defined on."""
    needed = needed_by(program.variables, inputs_of(program.readout))
    used = set(inputs_of(program.readout))
    for variable in program.variables:
        if variable.name not in needed:
            continue
        if (
            isinstance(variable, s.Attend)
            and shift_of(variable.selector, program.variables) is not None
        ):
            used.add(variable.value)
        else:
            used.update(inputs_of(variable))
    return used


def _block(statements: list[Code]) -> list[str]:
    return [line for statement in statements for line in lines(statement, INDENT)]


def _without_markers(program: Program) -> str:
    return ("", "[1:]", "[1:-1]")[program.marker_count]


def _run(program: Program, body: list[str]) -> list[str]:
    limit, guard = program.max_length, []
    if limit is not None and not program.windowed:
        message = f'f"{too_long(limit, "{len(tokens)}")}"'
        refusal = lines(Group("raise ValueError(", [message], ")", separator=""), 2 * INDENT)
        guard = [f"{INDENT}if len(tokens) > {limit}:", *refusal]
    return ["def run(tokens):", *guard, *body]


def _each_token(scope: Scope, body: list[str]) -> list[list[str]]:
    """A tagger's functions, given the body that labels one window."""
    program = scope.program
    if not program.windowed:
        return [_run(program, body)]
    pieces = flat(scope.call("windows", "tokens", str(program.max_length)))
    joining = f"{INDENT}return [label for window in {pieces} for label in run_window(window)]"
    return [_run(program, [joining]), ["def run_window(tokens):", *body]]


def _tagging(steps: Steps, readout: s.Scores, body: list[str]) -> list[list[str]]:
    scope = steps.scope
    ballot = Ballot(scope, "", scope.program.labels, readout.bias)
    statements, winners = steps.winners(ballot, readout.terms)
    if cut := _without_markers(scope.program):
        statements.append(f"scores = scores{cut}")
    remark = comment("At each token, the label with the most votes wins.", INDENT)
    return _each_token(scope, body + remark + _block([*statements, prefixed("return ", winners)]))


def _classifying(scope: Scope, readout: s.Scores, body: list[str]) -> list[list[str]]:
    program = scope.program
    ballot = Ballot(scope, "", program.labels, readout.bias)
    body = body + comment("Every token casts votes, and the label with the most wins.", INDENT)
    body += _block([prefixed("votes = ", ballot.columns(readout.terms))])
    rows = f"[row for column in votes for row in column{_without_markers(program)}]"
    bias = f"*[{ballot.bias}] * max(len(tokens), 1)" if readout.pooling == "mean" else ballot.bias
    deciding = [
        prefixed("scores = ", scope.call("tally", bias, "*rows")),
        prefixed("return ", scope.call("winner", ballot.labels, "scores")),
    ]
    if not program.windowed:
        return [_run(program, body + _block([f"rows = {rows}", *deciding]))]
    pieces = flat(scope.call("windows", "tokens", str(program.max_length)))
    joining = f"rows = [row for window in {pieces} for row in votes_in(window)]"
    return [
        _run(program, _block([joining, *deciding])),
        ["def votes_in(tokens):", *body, f"{INDENT}return {rows}"],
    ]


def _returning(scope: Scope, readout: s.Return, body: list[str]) -> list[list[str]]:
    program = scope.program
    values = scope.names[readout.variable] + _without_markers(program)
    template = _label_of_value(scope, readout)
    if program.kind == "classification":
        remark = comment("The answer is the value at the last token.", INDENT)
        answer: list[Code] = [
            "if not tokens:",
            f"{INDENT}return {scope.value(readout.default)}",
            f"a = {values}[-1]",
            "return " + template.replace("\0", "a"),
        ]
        return [_run(program, body + remark + _block(answer))]
    labels = values if template == "\0" else comprehension(template.replace("\0", "a"), "a", values)
    return _each_token(scope, body + _block([prefixed("return ", labels)]))


def _label_of_value(scope: Scope, readout: s.Return) -> str:
    """An expression for the label of a returned value, with NUL (never in a literal) for it."""
    program, symbols = scope.program, scope.types[readout.variable].symbols
    if symbols is None:
        label_type = type(readout.default).__name__
        # Comparisons give True and False, which `str` would spell out.
        counts = isinstance(program.variable(readout.variable), s.Sum | s.Position)
        number = "\0" if counts or label_type == "bool" else "int(\0)"
        return number if label_type == "int" else f"{label_type}({number})"
    spelt = {str(label): label for label in reversed(program.labels)}
    default = scope.value(readout.default)
    if not all(isinstance(label, str) for label in program.labels):
        rows = [f"{scope.value(text)}: {scope.value(spelt[text])}" for text in reversed(spelt)]
        return f"{scope.table('label_of', Group('{', rows, '}', packed=True))}.get(\0, {default})"
    if symbols <= spelt.keys():
        return "\0"
    labels = Group("[", list(map(scope.value, program.labels)), "]", packed=True)
    return f"\0 if \0 in {scope.table('labels', labels)} else {default}"


def _script(program: Program) -> list[str]:
    answer = "run(tokenize(text))"
    harmless = all(str(label).isprintable() for label in program.labels)
    if program.kind == "tagging":
        shown = f"print(*{answer})" if harmless else f"print(*map(repr, {answer}))"
    else:
        shown = f"print({answer})" if harmless else f"print(repr({answer}))"
    body = [shown]
    if program.max_length is not None and not program.windowed:
        body = ["try:", INDENT + shown, "except ValueError as error:", INDENT + "sys.exit(error)"]
    if program.tokenizer == "chars":
        body.insert(0, r'text = text.removesuffix("\n")')
    return [
        'if __name__ == "__main__":',
        f'{INDENT}for text in [" ".join(sys.argv[1:])] if sys.argv[1:] else sys.stdin:',
        *(2 * INDENT + line for line in body),
    ]
