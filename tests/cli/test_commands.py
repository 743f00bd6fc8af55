"""The installed command, on programs written by hand."""

import json
import os
import subprocess
import sys

import pytest
from support.command import TPROG, refusal, tprog, write_examples
from support.written import FRAMED, REVERSE, SENTIMENT, SORT, sorting

from tprog import Program
from tprog.program.program import Provenance


@pytest.fixture
def saved(tmp_path):
    def save(program, name="model"):
        Program._of(program).save(tmp_path / name)
        return tmp_path / name

    return save


def test_predict_gives_a_line_for_each_text_line_or_row(saved, tmp_path):
    assert tprog("predict", saved(SORT), "3 1 2", "4 0").stdout == "1 2 3\n0 4\n"
    assert tprog("predict", saved(SORT), stdin="2 1\n\n3 0\n").stdout == "1 2\n\n0 3\n"
    (tmp_path / "new.csv").write_text('id,text\n1,"not good,\nat all"\n2,quite good\n')
    done = tprog("predict", saved(SENTIMENT), "--input", tmp_path / "new.csv")
    assert done.stdout == "negative\npositive\n"


def test_predict_and_eval_can_split_text_another_way(saved, tmp_path):
    folder = saved(SORT.replace(tokenizer="whitespace"))
    assert tprog("predict", folder, "312", "--tokenize", "chars").stdout == "1 2 3\n"
    program, joined = Program._of(SENTIMENT), [("not,good", "negative")]
    scores = [program.score(joined, tokenize=way) for way in ("words", "whitespace")]
    for score, way in zip(scores, ("words", "whitespace"), strict=True):
        assert score == program.replace(tokenizer=way).score(joined)
    assert scores[0] != scores[1]


def test_a_column_number_from_training_cuts_tables_but_not_sentences(saved, tmp_path):
    folder = saved(SENTIMENT.replace(provenance=Provenance(settings={"text_column": "2"})))
    for content, text in (("bad,good\n8,fine", "bad,good"), ("bad\tgood\n8\tfine", "good")):
        (tmp_path / "new.txt").write_text(content)
        done = tprog("predict", folder, "--input", tmp_path / "new.txt", "--scores")
        scores = json.loads(done.stdout.splitlines()[0])["scores"]
        assert list(scores.values()) == list(Program._of(SENTIMENT).predict_proba([text])[0])
    assert "text in column 2" in done.stderr


def test_export_writes_into_a_pipe_or_through_a_link(saved, tmp_path):
    folder, pipe, link = saved(SORT), tmp_path / "pipe", tmp_path / "link.py"
    os.mkfifo(pipe)
    link.symlink_to(tmp_path / "real.py")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        tprog("export", folder, "-o", pipe)
        tprog("export", folder, "-o", link)
        assert reader.read() == (tmp_path / "real.py").read_text() == Program._of(SORT).to_python()


def test_eval_says_which_inputs_of_a_task_it_scores(saved):
    done = tprog("eval", saved(SORT), "sort", "--max-length", 3, "--json")
    assert f"test split of seed 0, {json.loads(done.stdout)['examples']} of 155" in done.stderr


def test_predict_scores_are_the_probabilities(saved):
    row = json.loads(tprog("predict", saved(SENTIMENT), "good", "--scores").stdout)
    assert row["label"] == "positive"
    assert list(row["scores"].values()) == list(Program._of(SENTIMENT).predict_proba(["good"])[0])


def test_predict_names_the_input_that_is_too_long(saved):
    message = refusal("predict", saved(FRAMED), "a", "a a a a a")
    assert "Input 2" in message and "at most 4 tokens" in message


def test_labels_reach_the_terminal_as_text(saved):
    folder = saved(sorting(("\x1b[31m", "[bold]x[/bold]")))
    assert (
        tprog("predict", folder, "[bold]x[/bold] \x1b[31m").stdout == "\\x1b[31m [bold]x[/bold]\n"
    )
    assert "\x1b" not in tprog("explain", folder, "\x1b[31m").stdout
    assert "\x1b" not in refusal("predict", "\x1b[31m", "a")


def test_a_closed_pipe_is_no_error(saved, tmp_path):
    (tmp_path / "many.txt").write_text("3 1 2\n" * 50_000)
    command = f"'{TPROG}' predict '{saved(SORT)}' --input '{tmp_path}/many.txt' | head -1"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1 2 3\n", "")


def test_eval_scores_a_file(saved, tmp_path):
    pairs = [(list("21"), list("12")), (list("30"), list("33"))]
    file = write_examples(tmp_path / "test.jsonl", pairs)
    scores = json.loads(tprog("eval", saved(SORT), file, "--json").stdout)
    assert (scores["accuracy"], scores["sequence_accuracy"]) == (0.75, 0.5)
    assert "75.00%" in tprog("eval", saved(SORT), file).stdout


def test_tasks_lists_each_name_with_an_example():
    listing = tprog("tasks").stdout
    assert "3 1 4 1  ->  1 1 3 4" in listing
    assert all(name in listing for name in ("dyck2", "induction", "conll2003", "ag_news"))


def test_data_shows_the_reading(tmp_path):
    file = tmp_path / "mail.csv"
    file.write_text("text;label\nwin a prize;spam\nsee you soon;NA\nlunch at one;NA\n")
    shown = json.loads(tprog("data", file, "--json").stdout)
    assert (shown["kind"], shown["examples"]) == ("classification", 3)
    assert shown["labels"] == {"NA": 2, "spam": 1}
    assert "win a prize  ->  spam" in tprog("data", file).stdout


def test_verify_exits_with_1_on_a_failure(saved):
    passed = json.loads(tprog("verify", saved(SORT), "--against", "sort", "--json").stdout)
    assert (passed["exhaustive"], passed["checked"], passed["failures"]) == (True, 19_530, 0)
    done = tprog("verify", saved(REVERSE), "--against", "sort", "--json", status=1)
    first = json.loads(done.stdout)["counterexamples"][0]
    assert first == {"tokens": ["0", "1"], "expected": ["0", "1"], "actual": ["1", "0"]}


def test_verify_takes_a_function_or_another_program(saved, tmp_path):
    (tmp_path / "spec.py").write_text("def ascending(tokens):\n    return sorted(tokens)\n")
    short = ("--max-length", 3)
    done = tprog("verify", saved(SORT), "--against", f"{tmp_path}/spec.py:ascending", *short)
    assert "all 155 inputs" in done.stdout
    tprog("verify", saved(SORT), "--against", saved(REVERSE, "other"), *short, status=1)
    assert "Did you mean 'sort'" in refusal("verify", saved(SORT), "--against", "sorrt")


def test_export_writes_each_form(saved, tmp_path):
    folder = saved(SORT)
    assert tprog("export", folder, "--to", "python").stdout == (folder / "program.py").read_text()
    assert "select" in tprog("export", folder, "--to", "rasp").stdout
    tprog("export", folder, "--to", "weights", "--max-length", 6, "-o", tmp_path / "w.safetensors")
    assert (tmp_path / "w.safetensors").read_bytes()[8:9] == b"{"
    assert "Did you mean 'rasp'" in refusal("export", folder, "--to", "rsap")


def test_explain_and_report(saved):
    folder = saved(SENTIMENT)
    assert "previous_word" in tprog("explain", folder, "not good").stdout
    assert json.loads(tprog("explain", folder, "not good", "--json").stdout)["tokens"] == [
        "not",
        "good",
    ]
    tprog("report", folder)
    assert "previous_word" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_damaged_model_gets_one_message(saved):
    folder = saved(SORT)
    (folder / "model.json").write_text("{")
    assert "model.json is damaged" in refusal("predict", folder, "1")


def test_help_and_predict_import_nothing_heavy(saved):
    for arguments in (["--help"], ["predict", str(saved(SORT)), "2 1"]):
        command = [sys.executable, "-X", "importtime", "-m", "tprog", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        names = {line.split("|")[-1].strip() for line in imports.splitlines()}
        assert "typer" in names
        assert not names & {"numba", "scipy", "sklearn", "torch", "jinja2", "joblib"}
