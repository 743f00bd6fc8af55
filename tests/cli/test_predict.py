"""`tprog predict` as a filter, and as a writer of tables."""

import csv
import io
import itertools
import json
import subprocess

import openpyxl
import pytest
from support.command import TPROG, refusal, tprog
from support.written import SENTIMENT

from tprog import Program
from tprog.data.unlabelled import read_batches
from tprog.program.program import Provenance
from tprog.program.syntax import Scores
from tprog.settings import ReadOptions
from tprog.support.errors import TprogWarning
from tprog.support.monitor import Monitor


@pytest.fixture
def folder(tmp_path):
    Program._of(SENTIMENT).save(tmp_path / "model")
    return tmp_path / "model"


def tagger(**reading):
    return Program(
        variables=(),
        readout=Scores(bias=(0, 0), terms=()),
        labels=("O", "B-PER"),
        kind="tagging",
        tokenizer="whitespace",
        provenance=Provenance(reading=reading),
    )


def read(source, program):
    source = io.BytesIO(source.encode()) if isinstance(source, str) else source
    batches = read_batches(source, program, ReadOptions(), Monitor())
    return [" ".join(tokens) for batch in batches for tokens in batch.sequences]


@pytest.mark.parametrize(
    ("header", "pattern"), [("", "{}"), ("", '{{"text": "{}"}}'), ("id,text\n", "1,{}")]
)
def test_each_line_is_answered_before_the_next_is_sent(folder, header, pattern):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["timeout", "120", TPROG, "predict", folder], **pipes) as process:
        process.stdin.write(header)
        for text, label in (("BMW is good", "positive"), ("café not good", "negative")):
            print(pattern.format(text), file=process.stdin, flush=True)
            assert process.stdout.readline() == label + "\n"
    assert process.returncode == 0


CONLL = {"format": "conll", "text_columns": [1], "label_column": 2, "width": 2}


@pytest.mark.parametrize(
    "text",
    [
        "Ida has blood type O in Turin\n",
        "vitamin O\n",
        "1\tIda ran home\n2\tso did Bo\n",
        "blood type O\nplan B-PER\n",
        "Call, text, or write\nsoon\n",
        '{"a": "text"}\n',
        ">one\nACGT\n",
    ],
)
@pytest.mark.filterwarnings("ignore:Each line of the input")
def test_a_piped_line_is_one_input(text):
    assert read(text, tagger(**CONLL)) == text.replace("\t", " ").splitlines()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('[\n  {\n    "text": "a b"\n', "json"),
        ('["a b", "c"]\n', "json"),
        ("text\na b\n", "csv"),
        ("id,review\n1,a b\n", "csv"),
    ],
)
def test_a_piped_document_is_read_by_line_with_a_warning(text, name):
    with pytest.warns(TprogWarning, match=f"--format {name}"):
        assert len(read(text, tagger())) == text.count("\n")


def test_piped_conll_and_fasta_need_a_program_learned_from_them():
    conll = "Ida B-PER\nran O\n\nGo O\n"
    assert read(conll, tagger(**CONLL)) == ["Ida ran", "Go"]
    assert read(conll, tagger(format="json")) == conll.splitlines()
    assert read(">one\nACGT\nAA\n", tagger(format="fasta")) == ["ACGTAA"]


@pytest.mark.parametrize("text", ["id;said\n7;a b\n", '{"id": 7, "said": "a b"}\n'])
@pytest.mark.filterwarnings("ignore:Each line of the input")
def test_a_piped_table_names_the_saved_column(text):
    assert read(text, tagger(text_columns=["said"], width=2)) == ["a b"]
    assert read(text, tagger()) == text.splitlines()


@pytest.mark.parametrize(
    ("name", "header", "pattern"),
    [
        ("a.txt", "", "w{} x\n"),
        ("a.csv", "id,text\n", '1,"w{}\nx"\n'),
        ("a.jsonl", "", '{{"text": "w{} x"}}\n'),
        ("a.conll", "", "w{} O\nx O\n\n"),
    ],
)
def test_a_file_is_read_a_batch_at_a_time(tmp_path, monkeypatch, name, header, pattern):
    monkeypatch.setattr("tprog.data.unlabelled._WINDOW", 1 << 16)
    path = tmp_path / name
    path.write_text(header + "".join(map(pattern.format, range(20_000))), newline="\r\n")
    assert read(path, tagger()) == [f"w{n} x" for n in range(20_000)]
    # What lies beyond the first batches has not been looked at when they are given.
    path.write_bytes(path.read_bytes() + b"\xff\n")
    batches = read_batches(path, tagger(), ReadOptions(), Monitor())
    assert [len(batch.sequences) < 5_000 for batch in itertools.islice(batches, 2)] == [True] * 2


def test_plain_lines_need_no_saved_column(recwarn):
    assert read("a b\n", tagger(format="csv", text_columns=["said"], width=2)) == ["a b"]
    assert not recwarn


ROWS = [["id", "text", "prediction"], ["007", "=good", "old"], ["-1", "not good,\nat all", ""]]


def test_output_is_the_table_with_more_columns(folder, tmp_path):
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(ROWS)
    for name in ("out.xlsx", "new.csv"):
        done = tprog(
            "predict", folder, "--input", tmp_path / "new.csv", "--output", tmp_path / name
        )
        assert done.stdout == ""
    with (tmp_path / "new.csv").open(newline="") as file:
        header, *rows = csv.reader(file, delimiter=";")
    assert header == [*ROWS[0], "new_prediction", "confidence"]
    assert [row[:4] for row in rows] == [
        ["007", "'=good", "old", "positive"],
        [*ROWS[2], "negative"],
    ]
    chances = Program._of(SENTIMENT).predict_proba(["=good"])
    assert float(rows[0][4]) == pytest.approx(chances.max(), abs=1e-4)
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)[1]
    assert [(cell.value, cell.data_type) for cell in cells[:2]] == [("007", "s"), ("=good", "s")]


def test_output_of_a_table_without_rows_has_its_header(folder, tmp_path):
    (tmp_path / "a.csv").write_text("id;text\n")
    tprog("predict", folder, "--input", tmp_path / "a.csv", "--output", tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text() == "id;text;prediction;confidence\n"


def test_output_keeps_json_objects_and_survives_bad_input(folder, tmp_path):
    source, output = tmp_path / "new.jsonl", tmp_path / "out.jsonl"
    record = {"text": "good", "about": {"page": 1}}
    source.write_text(json.dumps(record) + "\n")
    tprog("predict", folder, "--input", source, "--output", output)
    written = output.read_text()
    assert json.loads(written).items() > (record | {"prediction": "positive"}).items()
    source.write_text((json.dumps(record) + "\n") * 3_000 + "{")
    assert "line 3001" in refusal("predict", folder, "--input", source, "--output", output)
    assert output.read_text() == written
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "new.jsonl", "out.jsonl"]
