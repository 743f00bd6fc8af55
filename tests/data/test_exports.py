"""Files as annotation tools and data hubs write them."""

import csv
import io
import json
import shutil
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from pyarrow import ipc, parquet

from tprog.data.sources import ReadOptions, load, load_splits
from tprog.support.errors import TprogError

THINGS = ["bike", "tent", "drum", "kite", "oven", "boat"]
CLASSED = [
    (pattern.format(thing), label)
    for thing in THINGS
    for pattern, label in (("I want to buy a {}", "buy"), ("my old {} is for sale", "sell"))
]
TEXTS, LABELS = map(list, zip(*CLASSED, strict=True))
MARKED = [
    ("Ida Berg left Turin.", [(0, 8, "PER"), (14, 19, "LOC")]),
    ("It rained all day.", []),
    ("Cusco, said Omar", [(0, 5, "LOC"), (12, 16, "PER")]),
]
TOKENS = [
    ["Ida", "Berg", "left", "Turin", "."],
    ["It", "rained", "all", "day", "."],
    ["Cusco", ",", "said", "Omar"],
]
TAGS = [["B-PER", "I-PER", "O", "B-LOC", "O"], ["O"] * 5, ["B-LOC", "O", "O", "B-PER"]]
TAG_NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
NUMBERED = [list(map(TAG_NAMES.index, tags)) for tags in TAGS]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_csv(rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


def result(kind, control="intent", **value):
    return {"from_name": control, "to_name": "body", "type": kind, "value": value}


def task(text, *annotations, cancelled=False):
    done = [{"result": each, "was_cancelled": cancelled, "completed_by": 1} for each in annotations]
    guess = [{"result": [result("choices", choices=["guess"])]}]
    return {"id": 1, "annotations": done, "predictions": guess, "data": {"body": text}}


def studio_spans(text, spans):
    return [{"start": a, "end": b, "text": text[a:b], "labels": [c]} for a, b, c in spans]


def minimal(n, **fields):
    return {**fields, "id": n, "annotator": 1 + n % 2, "annotation_id": n, "lead_time": 1.5 * n}


def arrow_bytes(columns, features, writer):
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table(columns).replace_schema_metadata(about)
    with writer(out := io.BytesIO(), table.schema) as file:
        file.write_table(table)
    return out.getvalue()


CLASS_LABEL = {"label": {"names": ["buy", "sell"], "_type": "ClassLabel"}}
CLASS_COLUMNS = {"text": TEXTS, "label": [0, 1] * 6}
CLASSIFIED = {
    "studio.json": json.dumps(
        [
            task("never opened"),
            task("skipped this one", [], cancelled=True),
            task("in dispute", *([result("choices", choices=[c])] for c in ("buy", "sell"))),
            *(task(t, *[[result("choices", choices=[c])]] * 2) for t, c in CLASSED),
        ],
        indent=2,
    ),
    "studio-min.json": json.dumps(
        [minimal(n, body=t, wish=c) for n, (t, c) in enumerate(CLASSED)]
    ),
    "studio.csv": as_csv(
        [["annotation_id", "annotator", "body", "id", "lead_time", "wish"]]
        + [[n, n % 3, t, n, 2.5, c] for n, (t, c) in enumerate(CLASSED)]
    ),
    "prodigy.jsonl": json_lines(
        [{"text": "no idea", "label": "buy", "answer": each} for each in ("reject", "ignore")]
        + [{"text": t, "label": c, "answer": "accept"} for t, c in CLASSED]
    ),
    "prodigy-choice.jsonl": json_lines(
        {"text": t, "options": [{"id": "buy"}, {"id": "sell"}], "accept": [c], "answer": "accept"}
        for t, c in CLASSED
    ),
    "doccano.jsonl": json_lines(
        {"id": n, "data": t, "label": [c], "Comments": []} for n, (t, c) in enumerate(CLASSED)
    ),
    "cats.json": json.dumps(
        [[t, {"cats": {"buy": c == "buy", "sell": c == "sell"}}] for t, c in CLASSED]
    ),
    "prodigy-cats.jsonl": json_lines(
        [{"text": "no idea", "cats": {"buy": 1}, "answer": "reject"}]
        + [{"text": t, "cats": {c: 1}, "answer": "accept"} for t, c in CLASSED]
    ),
    "table.txt": "| text | label |\n|---|:---:|\n" + "".join(f"|{t}|{c}|\n" for t, c in CLASSED),
    "hub.parquet": arrow_bytes(CLASS_COLUMNS, CLASS_LABEL, parquet.ParquetWriter),
    "hub.arrow": arrow_bytes(CLASS_COLUMNS, CLASS_LABEL, ipc.new_stream),
    "hub.feather": arrow_bytes(CLASS_COLUMNS, CLASS_LABEL, ipc.new_file),
    "survey.csv": as_csv(
        [["Respondent ID", "Tell us more", "Why?"], ["", "Open-Ended Response", "Response"]]
        + [[900 + n, t, c] for n, (t, c) in enumerate(CLASSED)]
    ),
    "qualtrics.csv": as_csv(
        [["ResponseId", "Comment", "Q2"], ["Response ID", "Tell us more", "Why did you come?"]]
        + [[json.dumps({"ImportId": name}) for name in ("_recordId", "QID1_TEXT", "QID2")]]
        + [[f"R_{n}", t, c] for n, (t, c) in enumerate(CLASSED)]
    ),
    "form.csv": as_csv(
        [["Timestamp", "Email", "Why did you come?", "Describe it in your own words"]]
        + [[f"2025/01/{n + 10} 9:05:00 AM GMT+1", f"p{n}@example.org", c, t]
           for n, (t, c) in enumerate(CLASSED)]
    ),
}  # fmt: skip
TAGGED = {
    "studio.json": json.dumps(
        [task(t, [result("labels", **each) for each in studio_spans(t, s)]) for t, s in MARKED]
    ),
    "studio-min.json": json.dumps(
        [
            minimal(n, text=t, **({"ner": studio_spans(t, s)} if s else {}))
            for n, (t, s) in enumerate(MARKED)
        ]
    ),
    "prodigy.jsonl": json_lines(
        {"text": t, "tokens": [{"text": t, "id": 0}], "answer": "accept", "_task_hash": 1}
        | ({"spans": [{"start": a, "end": b, "label": c} for a, b, c in s]} if s else {})
        for t, s in MARKED
    ),
    "doccano.jsonl": json_lines(
        {
            "text": t,
            "entities": [{"label": c, "start_offset": a, "end_offset": b} for a, b, c in s],
            "relations": [],
        }
        for t, s in MARKED
    ),
    "spacy.json": json.dumps(
        {"classes": ["PER", "LOC"], "annotations": [[t, {"entities": s}] for t, s in MARKED]}
    ),
    "spacy-docs.jsonl": json_lines(
        {
            "text": t,
            "ents": [{"start": a, "end": b, "label": c} for a, b, c in s],
            "tokens": [{"id": 0, "start": 0, "end": 2}],
        }
        for t, s in MARKED
    ),
    "studio.csv": as_csv(
        [["annotation_id", "annotator", "label", "lead_time", "text"]]
        + [[7, 1, json.dumps(studio_spans(t, s)) if s else "", 2.5, t] for t, s in MARKED]
        + [["", "", "", "", "Nobody has opened this in Turin."]]
    ),
    "spans.csv": as_csv([["text", "entities"], *MARKED]),
    "hub.parquet": arrow_bytes(
        {"id": ["a", "b", "c"], "tokens": TOKENS, "ner_tags": NUMBERED},
        {"ner_tags": {"feature": {"names": TAG_NAMES, "_type": "ClassLabel"}, "_type": "List"}},
        parquet.ParquetWriter,
    ),
}


def assert_classified(dataset):
    assert (dataset.sequences, dataset.targets) == ([text.split() for text in TEXTS], LABELS)


def assert_tagged(dataset):
    assert (dataset.sequences, dataset.targets) == (TOKENS, TAGS)


@pytest.mark.parametrize("name", CLASSIFIED)
def test_exports_of_classes(write, name):
    assert_classified(load(write(name, CLASSIFIED[name])).dataset)


@pytest.mark.parametrize("name", TAGGED)
def test_exports_of_entities(write, name):
    assert_tagged(load(write(name, TAGGED[name])).dataset)


def test_what_annotators_left_out_is_counted(write):
    studio = load(write("a.json", CLASSIFIED["studio.json"]))
    assert "a.json: skipped 2 rows with no annotation (items 1, 2)" in studio.description
    assert studio.skipped == 3
    assert load(write("a.jsonl", CLASSIFIED["prodigy.jsonl"])).skipped == 2


def test_an_export_is_recognised_after_a_long_first_record(write):
    long = {"text": "word " * 20_000, "label": "buy", "answer": "reject"}
    assert_classified(
        load(write("a.jsonl", json_lines([long]) + CLASSIFIED["prodigy.jsonl"])).dataset
    )


def test_prodigy_answers_can_be_the_classes(write):
    answers = ["accept", "reject"] * 6
    records = (
        {"text": t, "label": "BUY", "answer": a} for t, a in zip(TEXTS, answers, strict=True)
    )
    path = write("a.jsonl", json_lines(records))
    with pytest.raises(TprogError, match=r"a single label.*--label-column answer"):
        load(path)
    assert load(path, ReadOptions(label_column="answer")).dataset.targets == answers


def test_an_imported_field_is_no_annotation(write):
    tasks = [task(t, [result("choices", choices=[c])]) for t, c in CLASSED] + [task("left", [])]
    for each in tasks:
        each["data"]["intent"] = "imported"
    assert_classified(load(write("a.json", json.dumps(tasks))).dataset)


def test_a_rejected_span_is_no_entity(write):
    wrong = {"start": 0, "end": 2, "label": "ORG", "answer": "reject"}
    records = [json.loads(line) for line in TAGGED["prodigy.jsonl"].splitlines()]
    records[1]["spans"] = [wrong]
    assert_tagged(load(write("a.jsonl", json_lines(records))).dataset)


def test_two_controls_of_label_studio_need_a_choice(write):
    both = ([result("choices", choices=[c]), result("rating", "stars", rating=3)] for c in LABELS)
    path = write("a.json", json.dumps(list(map(task, TEXTS, both))))
    with pytest.raises(TprogError, match=r"'intent' \(such as 'buy'\), 'stars'.*--label-column"):
        load(path)
    assert_classified(load(path, ReadOptions(label_column="intent")).dataset)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_brat(write, end):
    write("d/a.txt", f"Ida Berg left Turin.{end}{end}It rained all day.{end}")
    write("d/a.ann", "T1\tPER 0 8\tIda Berg\nR1\tIn Arg1:T1 Arg2:T2\nT2\tLOC 14 19\tTurin\n")
    write("d/b.txt", f"{end}Cusco, said Omar")
    at = len(end)
    marks = f"T1\tLOC {at} {at + 5}\tCusco\nT2\tPER {at + 12} {at + 16}\tOmar\n"
    write("d/b.ann", marks)
    write("d/annotation.conf", "[entities]\nPER\n")
    assert_tagged(load("./d").dataset)
    write("d/b.ann", marks + "T3\tPER 0 2;5 7\tCu o,\n")
    with pytest.raises(TprogError, match=r"b\.ann, line 3: .* in one piece"):
        load("./d")
    write("d/b.ann", "T1\tLOC 4 9\tCusco\n")
    with pytest.raises(TprogError, match=r"b\.ann, line 1: the span 'Cusco' has the offsets of"):
        load("./d")


@pytest.mark.parametrize(
    "names",
    [
        ("train_text.txt", "train_labels.txt"),
        ("all.txt", "all.labels"),
        ("x.txt", "y.txt"),
        ("sentences.txt", "intents.txt"),
        ("seq.in", "label"),
    ],
)
def test_a_file_of_texts_beside_a_file_of_labels(write, names):
    write(f"d/{names[0]}", "\n".join(TEXTS) + "\n\n")
    write(f"d/{names[1]}", "\n".join(LABELS))
    assert_classified(load("./d").dataset)


def test_a_file_of_words_beside_a_file_of_tags(write):
    for split in ("train", "test"):
        write(f"d/{split}/seq.in", "".join(" ".join(each) + "\n" for each in TOKENS))
        write(f"d/{split}/seq.out", "".join(" ".join(each) + "\n" for each in TAGS))
    assert_tagged(load("d/train").dataset)
    assert_tagged(load_splits("./d", valid="d/train").test)


def test_files_that_pair_up_are_not_taken_for_classes(write):
    paths = [write("one.txt", "\n".join(TEXTS)), write("two.txt", "\n".join(LABELS))]
    with pytest.raises(TprogError, match=r"pair up line by line.*--format parallel"):
        load(paths)
    assert_classified(load(paths, ReadOptions(format="parallel")).dataset)
    assert set(load(paths, ReadOptions(format="lines")).dataset.targets) == {"one", "two"}
    paths = [write("text.txt", "\n".join(TEXTS)), write("labels.txt", "\n".join(LABELS[1:]))]
    with pytest.raises(TprogError, match=r"has 12 lines, but .* has 11"):
        load(paths)


def test_annotations_of_an_unknown_format_are_not_classes(write):
    for name in "abc":
        write(f"d/{name}.txt", "\n".join(TEXTS))
        write(f"d/{name}.key", "a bike\nfor sale\n")
    with pytest.raises(TprogError, match="sets of one name"):
        load("./d")


def test_abbadingo(write):
    with pytest.raises(TprogError, match="not a label, a length"):
        load(write("pautomac.txt", "4 2\n1 0\n3 0 0 1\n1 1\n3 1 1 0\n"))
    dataset = load(write("a.txt", "4 3\n1 0\n0 2 a c\n-1 1 b\n1 3 c c a\n")).dataset
    assert (dataset.sequences, dataset.targets) == ([[], list("ac"), list("cca")], list("101"))


def test_a_saved_hugging_face_data_set_keeps_its_splits(write):
    write("d/dataset_dict.json", '{"splits": ["train", "validation", "test"]}')
    for split, labels in (("train", [0, 1] * 6), ("validation", [0, 1] * 6), ("test", [-1] * 12)):
        content = arrow_bytes({"text": TEXTS, "label": labels}, CLASS_LABEL, ipc.new_stream)
        write(f"d/{split}/data-00000-of-00001.arrow", content)
        write(f"d/{split}/state.json", '{"_data_files": [{"filename": "data"}]}')
        write(f"d/{split}/dataset_info.json", json.dumps({"features": CLASS_LABEL}))
    splits = load_splits("./d")
    valid = splits.problem.valid
    assert sorted(zip(map(" ".join, valid.sequences), valid.targets, strict=True)) == sorted(
        CLASSED
    )
    assert (len(splits.problem.train), len(splits.test)) == (11, 1)
    assert any("labels in test are missing" in line for line in splits.description)
    assert len(load("./d").dataset) == 24


def test_numbered_tags(write):
    records = (
        {"tokens": ["<s>", *t], "tags": [-100, *n]} for t, n in zip(TOKENS, NUMBERED, strict=True)
    )
    path = write("a.jsonl", json_lines(records))
    loaded = load(path)
    assert loaded.dataset.targets == [[None, *tags] for tags in NUMBERED]
    assert "-100 is not scored" in loaded.description[1]
    assert "--label-names" in loaded.description[-1]
    named = load(path, ReadOptions(label_names=",".join(TAG_NAMES))).dataset
    assert named.targets == [[None, *tags] for tags in TAGS]
    with pytest.raises(TprogError, match="0 to 1, but the data has the label 2"):
        load(path, ReadOptions(label_names="O,B-PER"))
    assert load([(["a", "b", "c"], [-100, -1, 5])]).dataset.targets == [[-100, -1, 5]]


def test_a_tagger_splits_full_stops_as_its_data_does():
    pairs = list(zip(TOKENS, TAGS, strict=True))
    assert load(pairs).dataset.tokenizer == "words"
    assert load([*pairs, (["U.S."], ["B-LOC"])]).dataset.tokenizer == "whitespace"


def packed(write, kind, **files):
    for name, content in files.items():
        write(f"set/{name}.csv", content)
    return shutil.make_archive("packed", kind, base_dir="set")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_is_read_as_a_folder(write, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("tempfile.tempdir", str(write("scratch/keep", "").parent))
    table = as_csv([("text", "label"), *CLASSED])
    assert_classified(load_splits(packed(write, kind, train=table, test=table)).test)
    assert [path.name for path in (tmp_path / "scratch").iterdir()] == ["keep"]
    with pytest.raises(TprogError, match=r"^packed[.\w]+.set.test\.csv, line 14: a quotation"):
        load(packed(write, kind, test=table + '"open,buy\n'))
    monkeypatch.setattr("tprog.data.archives.MAX_BYTES", 100)
    with pytest.raises(TprogError, match="unpacks to more than"):
        load(packed(write, kind, test=table))


def test_an_archive_writes_nothing_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../a.csv"))
    with pytest.raises(TprogError, match=r"Cannot unpack .*outside"):
        load(tmp_path / "a.tar")


FOREIGN = {
    "ARFF": "% a note\n@RELATION r\n@attribute text string\n@data\n'a b',x\n",
    "Rasa's YAML": "nlu:\n- intent: buy\n  examples: |\n    - a bike\n",
    "YAML": "- text: a bike\n  label: buy\n- text: a tent\n  label: sell\n",
    "XML": '<?xml version="1.0"?>\n<rows><row label="buy">a bike</row></rows>\n',
    "WebAnno": "#FORMAT=WebAnno TSV 3.3\n\n1-1\t0-3\tIda\tPER\n",
    "LIBSVM": "1 3:1 7:0.5\n-1 2:1 4:1\n" * 3,
    "SQL": "-- a dump\n" + "".join(f"INSERT INTO t VALUES ('{t}','{c}');\n" for t, c in CLASSED),
    "RTF": "{\\rtf1\\ansi\n" + "".join(f"{t},{c}\\par\n" for t, c in CLASSED),
    "Python's": "".join(f"{pair},\n" for pair in CLASSED),
    "HTML": "".join(f'<p class="{c}">{t}, please</p>\n' for t, c in CLASSED),
    "SQLite": b"SQLite format 3\0" + bytes(99),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_other_formats_are_refused_by_name(write, name):
    with pytest.raises(TprogError, match=f"{name}.*does not read"):
        load(write("data.txt", FOREIGN[name]))


def saved(book):
    book.save(out := io.BytesIO())
    return out.getvalue()


def sheet_of(book, title, rows):
    sheet = book.create_sheet(title)
    for row in rows:
        sheet.append(row)
    return sheet


def test_a_hidden_sheet_is_read_only_by_name(write):
    book = openpyxl.Workbook()
    sheet_of(book, "old", [("text", "label"), *[("stale row", "x")] * 50]).sheet_state = "hidden"
    sheet_of(book, "new", [("text", "label"), *CLASSED])
    path = write("a.xlsx", saved(book))
    assert_classified(load(path).dataset)
    assert len(load(path, ReadOptions(sheet="old", text_column="text")).dataset) == 50


def test_merged_cells_are_filled(write):
    book = openpyxl.Workbook()
    rows = sorted((label, text) for text, label in CLASSED)
    sheet = sheet_of(book, "data", [("Adverts",), ("intent", "text"), *rows])
    for cells in ("A1:B1", "A3:A8", "A9:A14"):
        sheet.merge_cells(cells)
    assert load(write("a.xlsx", saved(book))).dataset.targets == sorted(LABELS)


def test_xls(write):
    book = xlwt.Workbook()
    hidden = book.add_sheet("old")
    hidden.visibility = 1
    hidden.write(50, 1, "stale")
    sheet = book.add_sheet("data")
    for row, text in enumerate(["text", *TEXTS]):
        sheet.write(row, 0, text)
    sheet.write(0, 1, "label")
    sheet.write_merge(1, 6, 1, 1, "buy")
    sheet.write_merge(7, 12, 1, 1, 2.0)
    dataset = load(write("a.xls", saved(book))).dataset
    assert dataset.sequences == [text.split() for text in TEXTS]
    assert dataset.targets == ["buy"] * 6 + ["2"] * 6


def test_ods():
    rows = pd.DataFrame(sorted(CLASSED, key=lambda pair: pair[1]), columns=["text", "label"])
    rows.assign(id=range(12)).set_index(["label", "id"]).to_excel("a.ods")  # it merges the labels
    dataset = load("a.ods").dataset
    assert (list(map(" ".join, dataset.sequences)), dataset.targets) == (
        list(rows.text),
        list(rows.label),
    )


def test_a_workbook_is_measured_before_it_is_unpacked(write, monkeypatch):
    book = openpyxl.Workbook()
    book.remove(book.active)
    sheet_of(book, "data", [("text", "label"), *CLASSED])
    sheet_of(book, "far", [("note",)])["XFD1048576"] = "x"
    path = write("a.xlsx", saved(book))
    assert_classified(load(path).dataset)
    with pytest.raises(TprogError, match="'far' reaches XFD1048576"):
        load(path, ReadOptions(sheet="far"))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(1 << 21))
    monkeypatch.setattr("tprog.data.read.formats.excel.MAX_BYTES", 1 << 20)
    with pytest.raises(TprogError, match="unpacks to more than 1 MB"):
        load(path)
