"""The slips of a first hour, each of which gets its remedy."""

import re

import pytest
from support.written import SENTIMENT, SORT
from typer.testing import CliRunner

import tprog
from tprog import Program, TprogError
from tprog.cli import app
from tprog.data.sources import ReadOptions, load, load_splits
from tprog.learning.output import OutputFolder
from tprog.program.program import Provenance
from tprog.support.errors import TprogWarning

PLURALS = "singular,plural\ndog,dogs\ntype,types\nbox,boxes\npen,pens\ncup,cups\nmap,maps\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Program._of(SORT).save("runs/sort")
    about = Provenance(source="reviews.csv", reading={"label_column": "Mood"})
    Program._of(SENTIMENT.replace(provenance=about)).save("runs/moods")
    (tmp_path / "reviews.csv").write_text("text,Mood\nquite good,positive\nnot good,negative\n")


def run(*arguments):
    done = CliRunner().invoke(app, arguments, prog_name="tprog", catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def test_help_is_whole_and_names_arguments_as_the_manual_does():
    assert "..." not in run("--help").stdout.split("Commands:")[1]
    shown = run("eval", "--help").stdout
    assert "tprog eval [OPTIONS] DIR SOURCE...\n" in shown
    assert re.search(r"\n  DIR +The folder", shown)


@pytest.mark.parametrize(
    ("path", "remedy"),
    [
        ("runs", "such as runs/moods"),
        ("runs/srot", "Did you mean runs/sort"),
        ("runs/sort/program.py", "not a saved program.*here runs/sort"),
        ("reviews.csv", "not a saved program"),
        ("nowhere/" + "x" * 300, "Give the folder"),
    ],
)
def test_a_wrong_path_is_not_called_damaged(path, remedy):
    with pytest.raises(TprogError, match=remedy):
        tprog.load(path)


def test_verifying_against_data_points_to_eval():
    with pytest.raises(TprogError, match="tprog eval"):
        tprog.load("runs/moods").verify("reviews.csv")


@pytest.mark.parametrize(
    ("arguments", "warning"),
    [
        (["runs/sort", "3", "1", "2"], "put it in quotes"),
        (["runs/moods", "not", "good", "really!"], "put it in quotes"),
        (["runs/moods", "reviews.csv"], "use --input"),
        (["runs/moods", "not good", "hello there"], "Nothing in 'hello there' votes"),
        (["runs/sort", "312", "40", "--tokenize=chars"], None),
        (["runs/moods", "not good", "good"], None),
    ],
)
def test_predict_says_where_its_arguments_may_be_meant_otherwise(arguments, warning):
    done = run("predict", *arguments)
    assert len(done.stdout.splitlines()) == len([a for a in arguments[1:] if a[0] != "-"])
    assert warning in done.stderr if warning else not done.stderr


def test_an_export_that_belies_its_file_name_says_so():
    with pytest.warns(TprogWarning, match="give --to javascript"):
        run("export", "runs/sort", "-o", "sort.mjs")


def test_eval_notes_the_training_file_and_a_missing_column(tmp_path):
    assert "learned from reviews.csv" in run("eval", "runs/moods", "reviews.csv").stderr
    (tmp_path / "reviews.csv").rename("new.csv")
    assert "learned from" not in run("eval", "runs/moods", "new.csv").stderr
    (tmp_path / "bare.csv").write_text("id,text\n1,quite good\n2,not good\n3,so good\n")
    with pytest.raises(TprogError, match="no column 'Mood'"):
        tprog.load("runs/moods").score("bare.csv")


@pytest.mark.parametrize("function", [sum, lambda word: word.upper(), lambda word: "ab" in word])
def test_a_function_of_a_text_or_of_numbers_is_told_what_it_gets(function):
    with pytest.raises(TprogError, match="one list of strings"):
        load_splits(function, ReadOptions(alphabet="ab", max_length=3))


@pytest.mark.parametrize(("alphabet", "gap"), [("abc", ""), ("red green blue", " ")])
def test_a_function_may_give_its_output_as_a_text(alphabet, gap):
    def doubled(tokens):
        return gap.join(tokens * 2)

    sizes = {"alphabet": alphabet, "max_length": 4}
    with pytest.raises(TprogError, match="If they are outputs, give --kind transduction"):
        load_splits(doubled, ReadOptions(**sizes))
    train = load_splits(doubled, ReadOptions(kind="transduction", **sizes)).problem.train
    assert list(train.targets) == [list(tokens) * 2 for tokens in train.sequences]
    with pytest.raises(TprogError, match="Leave out --kind tagging"):
        load_splits(doubled, ReadOptions(kind="tagging", **sizes))


def test_an_alphabet_that_looks_like_a_range_is_not_taken_for_one_in_silence():
    with pytest.warns(TprogWarning, match="not as a range"):
        load(len, ReadOptions(alphabet="a-z", max_length=2))


def test_a_first_row_that_may_name_pairs_is_never_an_example_in_silence(tmp_path):
    (tmp_path / "plurals.csv").write_text(PLURALS)
    with pytest.raises(TprogError, match="--kind transduction"):
        load("plurals.csv")
    assert "give --header" in run("data", "plurals.csv", "--kind", "transduction").stderr
    for header, count in ((True, 6), (False, 7)):
        loaded = load("plurals.csv", ReadOptions(kind="transduction", header=header))
        assert (len(loaded.dataset), loaded.warnings) == (count, ())


def test_tags_that_hardly_recur_may_be_outputs():
    pairs = [([f"first{n}", f"last{n}"], [f"F{n}.", f"last{n}"]) for n in range(8)]
    with pytest.warns(TprogWarning, match="--kind transduction"):
        load_splits(pairs)


def test_a_run_that_was_cut_short_before_any_checkpoint_offers_resume(tmp_path):
    (tmp_path / "runs/sort/.checkpoints").mkdir()
    folder = OutputFolder(tmp_path / "runs/sort", ("model.json",), overwrite=False, resume=False)
    with pytest.raises(TprogError, match="--resume"), folder.claimed():
        pass


def test_an_edit_by_the_names_in_program_py_gets_the_right_call():
    program = tprog.load("runs/moods")
    with pytest.raises(TprogError, match=r"set_entry\('readout'"):
        program.set_entry("WORD_VOTES", "good", {"positive": 1})
    with pytest.raises(TprogError, match="Did you mean 'positive'"):
        program.set_entry("readout", "bias", {"Positive": 1})
