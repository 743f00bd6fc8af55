"""`--min-confidence` and `tprog diff`."""

import json

import pytest
from msgspec.structs import replace
from support.command import metrics, refusal, reviews, tprog
from support.written import NAMES, SENTIMENT

from tprog import Program, load

ROWS = [("good", "positive"), ("bad", "negative"), ("superb", "positive"), ("meh", "negative")]


def write_rows(path, rows):
    path.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
    return path


@pytest.fixture
def old(tmp_path):
    Program._of(SENTIMENT).save(tmp_path / "old")
    return tmp_path / "old"


def test_learn_shows_thresholds_and_saves_one(tmp_path):
    data = write_rows(tmp_path / "reviews.csv", reviews())
    shown = tprog("learn", data, "--min-confidence", 0.85, "--jobs", 1, "-o", tmp_path / "run")
    assert "of those, right" in shown.stdout
    rows = metrics(tmp_path / "run")["confidence"]["rows"]
    assert 0.85 in [row["min_confidence"] for row in rows]
    assert rows[0]["answered"] == 1
    assert "\nMIN_CONFIDENCE = 0.85\n" in (tmp_path / "run" / "program.py").read_text()


def test_learn_shows_a_taggers_thresholds_unasked(tmp_path):
    sentences = (text.split() for text, _ in reviews())
    data = tmp_path / "moods.conll"
    lines = (
        ["\n", *(f"{w} {'B-X' if len(w) > 4 else 'O'}\n" for w in words)] for words in sentences
    )
    data.write_text("".join(map("".join, lines)))
    shown = tprog("learn", data, "--jobs", 1, "-o", tmp_path / "run").stdout
    assert "tokens answered  of those, right" in shown


def test_predict_and_eval_take_a_threshold(old, tmp_path):
    careful = ("--min-confidence", 0.7)
    assert tprog("predict", old, "bad", "meh", *careful).stdout == "negative\nunsure\n"
    row = json.loads(tprog("predict", old, "meh", "--scores", *careful).stdout)
    assert (row["label"], list(row["scores"])) == (None, ["negative", "positive"])
    data = write_rows(tmp_path / "rows.csv", ROWS)
    scores = json.loads(tprog("eval", old, data, "--json", *careful).stdout)
    assert scores["accuracy"] == 0.75
    assert scores["confidence"] == {"min_confidence": 0.7, "answered": 0.5, "accuracy": 1}
    assert "from 0 to 1" in refusal("predict", old, "bad", "--min-confidence", 70)


def test_diff_lists_what_an_added_word_mends_and_breaks(old, tmp_path):
    program = load(old)
    for word, weight in (("Superb", 8), ("meh", 4)):
        program = program.set_entry("readout", {"word": word}, {"positive": weight})
    program.rename("previous_word", "before").save(tmp_path / "new")
    data = write_rows(tmp_path / "rows.csv", [*ROWS, ("superb!", "positive")])
    found = json.loads(tprog("diff", old, tmp_path / "new", data, "--json").stdout)
    assert (found["mended"], found["broken"], found["changed"]) == (2, 1, 3)
    moved = [(vote["values"], vote["label"], vote["old"], vote["new"]) for vote in found["votes"]]
    assert moved == [(["superb"], "positive", 0, 4), (["meh"], "positive", 0, 2)]
    shown = tprog("diff", old, tmp_path / "new", data).stdout
    assert shown.startswith("3 of 5 answers changed: 2 mended, 1 broken.")
    assert "word = superb" in shown


def test_export_writes_javascript(old):
    assert tprog("export", old, "--to", "javascript").stdout == load(old).to_javascript()


def test_diff_refuses_programs_of_two_kinds(old, tmp_path):
    Program._of(NAMES).save(tmp_path / "new")
    assert "cannot be compared" in refusal("diff", old, tmp_path / "new", "sort")


def test_diff_shows_a_taggers_changes_on_their_words(tmp_path):
    program = Program._of(NAMES)
    program.save(tmp_path / "old")
    program.set_entry("guess", {"shape": "0"}, {"name": 5}).save(tmp_path / "new")
    data = tmp_path / "rows.conll"
    data.write_text("we O\nall O\nset O\nout O\nat O\n7 O\nto O\nsee O\nAda B-PER\n")
    shown = tprog("diff", tmp_path / "old", tmp_path / "new", data).stdout
    assert "O      O    B-PER  all set out at [7] to see Ada\n" in shown


def test_diff_does_not_list_a_rule_that_only_follows_the_scale(old, tmp_path):
    ruled = load(old).set_entry("readout", {"word": "refund"}, {"negative": 100_000})
    ruled.save(old)
    ruled.replace(readout=replace(ruled.readout, scale=3)).save(tmp_path / "new")
    shown = tprog("diff", old, tmp_path / "new", write_rows(tmp_path / "rows.csv", ROWS)).stdout
    assert "mood = happy" in shown
    assert "refund" not in shown
