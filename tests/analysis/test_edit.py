import pytest
from support.cases import cases
from support.written import BRACKETS, COUNTER, FRAMED, NAMES, SENTIMENT, SORT

from tprog.analysis.edit import remove_variable, set_entry
from tprog.export.python import to_python
from tprog.program.interpreter import predict
from tprog.program.program import Provenance
from tprog.support.errors import TprogError


def answer(program, text):
    return predict(program, [text.split()])[0]


def test_any_variable_can_be_removed():
    for _, program, _ in cases():
        for variable in program.variables:
            edited = remove_variable(program, variable.name)
            assert variable.name not in [each.name for each in edited.variables]
            assert len(predict(edited, [["a", "b"]])) == 1


def test_removal_takes_dependants_but_a_vote_only_loses_voters():
    assert answer(remove_variable(SENTIMENT, "position"), "not good") == "positive"
    assert answer(remove_variable(NAMES, "suffix"), "Ada upon") == ["B-PER", "O"]
    assert answer(remove_variable(SORT, "rank"), "3 1") == ["0", "0"]


@pytest.mark.parametrize(
    ("program", "name", "key", "value", "text", "expected"),
    [
        (BRACKETS, "step", ")", 0, "( )", ["P", "P"]),
        (SENTIMENT, "mood", "Splendid", "happy", "splendid", "positive"),
        (SENTIMENT, "mood", "good", None, "good", "negative"),
        (SENTIMENT, "readout", "bias", {"positive": 2}, "", "positive"),
        (SENTIMENT, "readout", {"mood": "sad"}, {"positive": 9}, "bad", "positive"),
        (SENTIMENT, "readout", {"word": "not"}, {"positive": 9}, "not", "positive"),
        (SENTIMENT, "readout", "position", {"positive": 1}, "x x", "positive"),
        (
            SENTIMENT, "readout", {"word": "good", "previous_word": "not"}, {"negative": 0},
            "not good", "positive",
        ),
        (NAMES, "guess", {"shape": "0"}, {"name": 5}, "7", ["B-PER"]),
        (FRAMED, "best", "b", ["b"], "b", ["b"]),
        (FRAMED, "late", (1, 2), 1, "a", ["late"]),
    ],
)  # fmt: skip
def test_an_entry_changes_the_answer(program, name, key, value, text, expected):
    assert answer(program, text) != expected
    assert answer(set_entry(program, name, key, value), text) == expected


@pytest.mark.parametrize(
    ("program", "name", "key", "value", "message"),
    [
        (BRACKETS, "stepp", "(", 0, "Did you mean 'step'"),
        (BRACKETS, "step", "[", 0, "token is never"),
        (BRACKETS, "step", ("(", ")"), 0, "needs a value for token"),
        (BRACKETS, "step", "(", "up", "not all symbols"),
        (BRACKETS, "step", "(", [1], "cannot be a value"),
        (BRACKETS, "depth", 0, 0, "no entries"),
        (BRACKETS, "readout", "bias", {}, "returns answer"),
        (SENTIMENT, "mood", "good", "hapy", "Did you mean 'happy'"),
        (SENTIMENT, "mood", "very good", "happy", "not one token. For a phrase"),
        (SENTIMENT, "word", "superb", {"positive": 1}, "Set a word's votes with"),
        (SENTIMENT, "readout", "superb", {"positive": 1}, "{variable: value} or a name"),
        (SENTIMENT, "readout", "bias", {"neutral": 1}, "not one of the labels"),
        (SENTIMENT, "readout", "bias", {"positive": 0.5}, "integers"),
        (SENTIMENT, "readout", "mood", {"positive": 1}, "must be a number"),
    ],
)
def test_a_bad_edit_says_what_is_wrong(program, name, key, value, message):
    with pytest.raises(TprogError, match=message):
        set_entry(program, name, key, value)


def test_an_edited_program_no_longer_claims_its_scores():
    claims = Provenance(accuracy={"test": 1.0}, verified="Agrees everywhere.", notes=("F1: 99%.",))
    learned = BRACKETS.replace(provenance=claims)
    for edited in (set_entry(learned, "step", ")", 0), remove_variable(learned, "failed")):
        source = to_python(edited)
        assert "Edited after learning" in source
        assert not any(claim in source for claim in ("100%", "Agrees", "99%"))


def test_a_scan_takes_a_new_move_and_loses_one():
    assert answer(set_entry(COUNTER, "count", (2, "reset"), 0), "+ + reset +") == [1, 2, 0, 1]
    assert answer(set_entry(COUNTER, "count", (1, "+"), 1), "+ + +") == [1, 1, 1]
    with pytest.raises(TprogError, match="needs a value for count and token"):
        set_entry(COUNTER, "count", "+", 1)
