import ast
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cases import cases, interpreted, outcome
from support.generated import AWKWARD, random_inputs
from support.idiomatic import idiomatic_program
from support.written import FRAMED, SENTIMENT, SORT, WRITTEN, sorting

from tprog.export.python import count_lines, to_python
from tprog.program import syntax as s
from tprog.program.program import Program, Provenance
from tprog.program.text import TOKENIZERS

pytestmark = pytest.mark.filterwarnings("ignore:this program was not learned on")


def load(program):
    namespace = {"__name__": "program"}
    exec(to_python(program), namespace)
    return namespace


def as_script(program, folder, *arguments, stdin=""):
    (folder / "program.py").write_text(to_python(program), encoding="utf-8")
    command = [sys.executable, "-I", "-S", "-X", "utf8", str(folder / "program.py"), *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", cwd="/")


def test_agrees_with_the_interpreter_on_every_case():
    for name, program, inputs in cases(generated=600):
        run = load(program)["run"]
        assert [outcome(run, tokens) for tokens in inputs] == interpreted(program, inputs), name


def test_idioms_and_their_near_misses_agree_with_the_interpreter():
    for seed in range(600):
        program = idiomatic_program(seed)
        inputs = random_inputs(program, seed, 8)
        run = load(program)["run"]
        assert [outcome(run, tokens) for tokens in inputs] == interpreted(program, inputs), seed


@pytest.mark.parametrize("kind", ["tagging", "classification"])
def test_votes_from_the_first_token_are_cast_on_empty_input_too(kind):
    first = s.Attend("first", s.Selector(1, "position", s.Relation("==")), "token")
    program = Program(
        variables=[s.Token("token", ("a", "b")), s.Position("position"), first],
        readout=s.Scores((0, 0), (s.Weights.of("first", {"a": (0, 1)}),)),
        labels=("x", "y"),
        kind=kind,
    )
    inputs = [[], ["a", "b"]]
    run = load(program)["run"]
    assert [outcome(run, tokens) for tokens in inputs] == interpreted(program, inputs)


def test_lines_are_at_most_100_wide():
    for name, program, _ in cases(generated=200):
        wide = [line for line in to_python(program).split("\n") if len(line) > 100]
        assert not [line for line in wide if "onerror" not in line], name


def test_runs_in_a_bare_interpreter_from_any_folder(tmp_path):
    assert as_script(SORT, tmp_path, "3", "1", "2").stdout == "1 2 3\n"
    assert as_script(SORT, tmp_path, stdin="2 0\n\n4 3\n").stdout == "0 2\n\n3 4\n"
    assert as_script(SENTIMENT, tmp_path, "Not good!").stdout == "negative\n"


def test_the_script_refuses_long_input_without_a_traceback(tmp_path):
    done = as_script(FRAMED, tmp_path, "a a a a a")
    assert done.returncode == 1
    assert done.stderr == "this program covers at most 4 tokens, but the input has 5\n"


def started(program, folder, **environment):
    (folder / "program.py").write_text(to_python(program), encoding="utf-8")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-S", str(folder / "program.py")]
    return subprocess.Popen(command, env=os.environ | environment, **pipes)


@pytest.mark.parametrize("lines", [1, 5000])
def test_the_script_ends_quietly_when_its_reader_has_gone(tmp_path, lines):
    script = started(SORT, tmp_path)
    script.stdout.close()
    _, errors = script.communicate(b"3 1 2\n" * lines)
    assert (script.returncode, errors) == (0, b"")


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("locale", ["cp1252", "ascii", "utf-8"])
def test_the_script_takes_utf8_as_windows_saves_it_in_any_locale(tmp_path, tokenizer, locale):
    program = sorting(("a", "é", "字")).replace(tokenizer=tokenizer)
    text = "字é" if tokenizer == "chars" else "字 é"
    script = started(program, tmp_path, PYTHONIOENCODING=locale)
    output, _ = script.communicate(f"{text}\r\n{text}\r\n".encode("utf-8-sig"))
    assert output.decode().splitlines() == ["é 字", "é 字"]


def test_the_script_names_the_encoding_of_input_that_it_cannot_read(tmp_path):
    script = started(SORT, tmp_path)
    output, errors = script.communicate("3 1".encode("utf-16"))
    assert (script.returncode, output) == (1, b"")
    assert errors.startswith(b"'utf-8' codec can't decode")


def test_the_script_prints_no_terminal_escapes(tmp_path):
    assert "\x1b" not in as_script(sorting(("\x1b[31m", "a")), tmp_path, "a \x1b[31m").stdout


def test_users_text_stays_text(tmp_path):
    about = Provenance(version="1", method="m", source="coding: rot13\nraise SystemExit(9)\u2028#")
    program = sorting(tuple(sorted({*AWKWARD, "\ud800", "\0", "\r"}))).replace(provenance=about)
    assert as_script(program, tmp_path, "None", "NA").returncode == 0
    assert load(program)["run"](list(program.labels)[::-1]) == list(program.labels)
    assert all(line.isprintable() for line in to_python(program).split("\n"))


def test_logic_comes_first_and_only_used_parts_follow():
    spare = s.Sum("spare", s.Selector("token", "token", s.Relation("=="), "after"))
    source = to_python(SORT.replace(variables=(*SORT.variables, spare)))
    functions = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    assert functions[0] == "run"
    assert "spare" not in source
    assert not {"after", "shift", "tally"} & set(functions)
    assert count_lines(source) < 45


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@settings(derandomize=True, max_examples=30, deadline=None)
@given(text=st.text())
def test_the_tokeniser_travels_with_the_program(tokenizer, text):
    program = SORT.replace(tokenizer=tokenizer)
    assert load(program)["tokenize"](text) == program.tokenize(text)


@pytest.mark.parametrize("name", WRITTEN)
def test_answers_are_plain_json(name):
    program, answers = WRITTEN[name]
    run = load(program)["run"]
    assert json.dumps({text: run(text.split()) for text in answers}) == json.dumps(answers)
