"""Renaming a variable, `tprog show`, and display in a terminal or a notebook."""

import pickle
from pathlib import Path

import pytest
from support.released import command, command_json
from support.written import BRACKETS, SENTIMENT, SORT, sorting

import tprog
from tprog.api.program import python_file

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("bare", [SORT, BRACKETS, SENTIMENT], ids=["sort", "brackets", "votes"])
def test_a_new_name_is_saved_and_shown_and_changes_no_answer(bare, tmp_path):
    program = tprog.Program._of(bare)
    inputs = [list(program.alphabet or ["not", "good"]) * 2]
    for variable in program.variables:
        program.rename(variable.name, "chosen_by_me").save(tmp_path)
        renamed = tprog.load(tmp_path)
        assert renamed.variable("chosen_by_me")
        assert "chosen_by_me" in (tmp_path / "program.py").read_text()
        exported = {}
        exec(renamed.to_python(), exported)
        assert [exported["run"](inputs[0])] == renamed.predict(inputs) == program.predict(inputs)


def test_renaming_keeps_what_was_checked():
    program = tprog.load(EXAMPLES / "sort")
    renamed = program.rename("answer", "smallest_left")
    assert renamed.provenance.verified == program.provenance.verified is not None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rnak", "place", "Did you mean"),
        ("rank", "token", "already"),
        ("rank", "two words", "identifier"),
        ("rank", "class", "identifier"),
        ("rank", 3, "string"),
    ],
)
def test_a_bad_name_is_refused(old, new, message):
    with pytest.raises(tprog.TprogError, match=message):
        tprog.Program._of(SORT).rename(old, new)


def test_show_gives_one_line_for_each_variable(tmp_path):
    tprog.Program._of(BRACKETS).save(tmp_path)
    names = [variable.name for variable in BRACKETS.variables]
    lines = command("show", tmp_path).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [*names, "(output)"]
    assert lines[1].endswith('By token: 1 for "("; -1 for ")"; otherwise 0.')
    assert [each["name"] for each in command_json("show", tmp_path)] == names


def test_printing_an_explanation_gives_its_table():
    text = str(tprog.Program._of(SORT).explain("3 1 2"))
    assert [line.split() for line in text.splitlines() if line.startswith("input")] == [
        ["input", "3", "1", "2"]
    ]
    assert "Answer: 1 2 3" in text
    assert "\x1b" not in text


def test_a_notebook_shows_code_and_scores_and_no_markup_of_the_users():
    program = tprog.Program._of(sorting(("<img src=x>", "</pre>")))
    page = program._repr_html_()
    assert "sorted" in page
    assert "<img" not in page
    assert page.count("</pre>") == 1
    result = tprog.Result(program, {"test": {"examples": 1200, "accuracy": 0.5}})
    assert all(part in result._repr_html_() for part in ("1,200", "50.00%", "sorted"))


def test_a_program_is_printed_once_and_its_copies_afresh():
    program = tprog.Program._of(SORT)
    assert python_file(program) is python_file(program)
    assert "sorted_by" in program.rename(program.variables[-1].name, "sorted_by").to_python()
    assert program == tprog.Program._of(SORT) == pickle.loads(pickle.dumps(program))
