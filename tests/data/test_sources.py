import io
import json
import random
from collections import Counter

import pytest

from tprog.data.dataset import Dataset
from tprog.data.labels import count_labels
from tprog.data.sources import ReadOptions, load, load_for, load_splits
from tprog.data.unlabelled import read_batches
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

PAIRS = [(f"text number {n}", "rare" if n < 20 else "common") for n in range(200)]


def table(pairs, header="text,label\n"):
    return header + "".join(f"{text},{label}\n" for text, label in pairs)


def prose(word, count=12):
    return "".join(f"a {word} film, number {n}\n" for n in range(count))


def read_unlabelled(file, program):
    batches = read_batches(file, program, ReadOptions(), Monitor())
    return [tokens for batch in batches for tokens in batch.sequences]


def parts(splits):
    return splits.problem.train, splits.problem.valid, splits.test


def test_splits_are_stratified_shuffled_and_seeded():
    splits = load_splits(PAIRS, seed=1)
    assert [Counter(part.targets)["rare"] for part in parts(splits)] == [16, 2, 2]
    assert list(map(len, parts(splits))) == [160, 20, 20]
    assert splits.problem.train.targets[:16] != ["rare"] * 16
    assert splits == load_splits(PAIRS, seed=1)
    assert splits.data_hash != load_splits(PAIRS, seed=2).data_hash


def test_repeated_texts_stay_on_one_side():
    splits = load_splits(PAIRS + PAIRS[::2] * 2)
    train, valid, test = (set(map(tuple, part.sequences)) for part in parts(splits))
    assert not (train & valid or train & test or valid & test)
    assert sum(map(len, parts(splits))) == 400


def test_given_splits_are_read_as_the_training_data_was(write):
    train = write(
        "deep/train.jsonl",
        "\n".join(json.dumps({"text": f"AC{n}", "label": n % 2}) for n in range(30)),
    )
    valid = write("valid.csv", table([("G T", 1), ("AC1", 1)]))
    splits = load_splits(train, valid=valid, test="none")
    assert (len(splits.problem.train), splits.test, splits.name) == (30, None, "train.jsonl")
    assert splits.problem.valid == Dataset(
        "classification", [list("G T"), list("AC1")], [1, 1], "chars"
    )
    assert "1 of the 2 valid inputs are also in the training data" in splits.description


def test_a_given_split_with_other_labels_is_refused():
    with pytest.raises(TprogError, match=r"--test data has the labels \['x'\]"):
        load_splits(PAIRS, test=[("some text", "x")])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (PAIRS[:20], "single class, 'rare'"),
        (PAIRS[:1], "single class"),
        ([PAIRS[0], PAIRS[-1]] * 20, "40, with 2 distinct"),
        ([(f"text {n}", n) for n in range(50)], "50 different labels"),
        ("srot", "Did you mean 'sort'"),
        ("agnews", "Did you mean 'ag_news'"),
        ("missing.csv", "There is no file missing.csv"),
        ("x" * 5000, "not a built-in task"),
        ([], "no rows"),
        ([("a", "b", "c")], "item 1: .* neither a pair"),
        (7, "7 is not a source"),
    ],
    ids=range(11),
)
def test_sources_that_cannot_be_learned_from(source, message):
    with pytest.raises(TprogError, match=message):
        load_splits(source)


def test_a_wrong_option_value_gets_a_suggestion():
    with pytest.raises(TprogError, match="Did you mean 'chars'"):
        ReadOptions(tokenize="char")


def test_several_files_are_one_source(write, tmp_path):
    paths = [write("d/a.csv", table(PAIRS[:15])), write("d/b.csv", table(PAIRS[15:], "\n"))]
    write("d/README.txt", "Notes")
    expected = load(PAIRS).dataset
    for source in (paths, tmp_path / "d", "d/*.csv"):
        assert load(source).dataset == expected


@pytest.mark.parametrize(
    "names",
    [
        ("rt-polarity.neg", "rt-polarity.pos"),
        ("neg.txt", "pos.txt"),
        ("neg_reviews.tok.5000", "pos_reviews.tok.5000"),
        ("neg/all.txt", "pos/all.txt"),
    ],
)
def test_a_file_for_each_class(write, tmp_path, names, program):
    paths = [
        write(f"d/{name}", prose(word)) for name, word in zip(names, ["bad", "fine"], strict=True)
    ]
    for source in (paths, tmp_path / "d"):
        dataset = load(source).dataset
        assert count_labels(dataset) == [("neg", 12), ("pos", 12)]
        assert dataset.sequences[0] == ["a", "bad", "film", ",", "number", "0"]


def test_one_class_file_can_be_scored(write, program):
    assert load_for(program(("neg", "pos")), write("rt.pos", prose("fine"))).targets == ["pos"] * 12


def test_a_folder_for_each_class_and_split(write, tmp_path):
    for split, count in (("train", 10), ("test", 2)):
        for label in ("ham", "spam"):
            for n in range(count):
                write(f"mail/{split}/{label}/{n}.txt", f"{split} {label}\nnumber {n}\n")
    write("mail/train/ham/.DS_Store", b"\0\1")
    assert count_labels(load(tmp_path / "mail/train").dataset) == [("ham", 10), ("spam", 10)]
    splits = load_splits(tmp_path / "mail")
    assert list(map(len, parts(splits))) == [18, 2, 4]
    assert splits.test.sequences[0] == ["test", "ham", "number", "0"]


def test_a_table_without_labels_is_not_taken_for_a_class(write):
    paths = [write("a.csv", table(PAIRS)), write("b.csv", "text\n" + "\n".join(dict(PAIRS)))]
    with pytest.raises(TprogError, match=r"b\.csv: no column"):
        load(paths)


def test_scoring_data_follows_the_program(write, program):
    path = write("a.csv", table([("A b", 1), ("", "1.0")]))
    assert load_for(program((0, 1), tokenizer="chars"), path) == Dataset(
        "classification", [list("A b"), []], [1, 1], "chars"
    )
    flags = load_for(program((False, True)), write("b.csv", table([("a", "TRUE"), ("b", "false")])))
    assert repr(flags.targets) == "[True, False]"
    with pytest.raises(TprogError, match=r"is for classification.*the program is for tagging"):
        load_for(program((0, 1), "tagging"), path)


def test_scoring_labels_in_another_case_need_an_option(write, program):
    path, classifier = write("a.csv", table([("a", "NEG"), ("b", "POS")])), program(("neg", "pos"))
    with pytest.raises(TprogError, match=r"line 2: .*--label-case"):
        load_for(classifier, path)
    assert load_for(classifier, path, ReadOptions(label_case="merge")).targets == ["neg", "pos"]


def test_the_program_settles_which_labels_are_meant(write, program):
    two = write(
        "a.csv", "text,topic,mood\n" + "".join(f"a {n},{'xy'[n % 2]},{n % 3}\n" for n in range(12))
    )
    assert load_for(program((0, 1, 2)), two).targets[:3] == [0, 1, 2]
    trec = write("a.label", "HUM:ind Who ?\n")
    assert load_for(program(("HUM:ind", "LOC:city")), trec).targets == ["HUM:ind"]
    conll = write("a.txt", "Ana NNP B-PER\nran VBD O\n")
    assert load_for(program(("NNP", "VBD"), "tagging"), conll).targets == [["NNP", "VBD"]]


def test_a_task_is_scored_on_its_test_split(program):
    options, tagger = ReadOptions(max_length=4), program(tuple("01234"), "tagging", "symbols")
    assert load_for(tagger, "sort", options, seed=3) == load_splits("sort", options, seed=3).test


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "good, or not\n\nNA\n"),
        ("a.txt", "good, or not\r\n\r\nNA".encode("utf-16")),
        ("a.csv", 'text\n"good, or not"\n""\nNA\n'),
        ("a.csv", "text\ngood, or not\n\nNA\n"),
        ("a.csv", '"good, or not"\n\nNA\n'),
        ("a.csv", 'id,text\n1,"good, or not"\n2,\n3,NA\n,\n'),
        ("a.txt", 'label,text\npos,"good, or not"\nneg,\n,NA\n'),
        ("a.csv", 'pos,"good, or not"\nneg,\npos,NA\n'),
        ("a.txt", "good, or not\tpos\n\tneg\nNA\tneg\n"),
        ("a.jsonl", '{"text": "good, or not"}\n{"text": null}\n{"text": "NA", "label": 1}\n'),
        ("a.json", '["good, or not", "", "NA"]'),
        ("a.txt", "__label__pos good, or not\n__label__neg\n__label__pos __label__neg NA\n"),
    ],
    ids=range(12),
)
def test_every_row_to_predict_on_gets_an_entry(write, program, name, content):
    expected = [["good", ",", "or", "not"], [], ["NA"]]
    path = write(name, content)
    assert read_unlabelled(path, program(("neg", "pos"))) == expected
    piped = path.read_bytes()
    if name.endswith((".txt", ".jsonl")) and b"\t" not in piped and b"__label__" not in piped:
        assert read_unlabelled(io.BytesIO(piped), program(("neg", "pos"))) == expected


@pytest.mark.parametrize(
    "text",
    ["3 1\n2 0\n\n1 1\n4 2\n", "{ }\n{}\n[ ]\n", "a,b\nc,d\ne,f\n", "text\nlabel\n", "", "\n"],
)
@pytest.mark.filterwarnings("ignore:Each line of the input")
def test_plain_input_is_not_taken_for_a_format(program, text):
    tagger = program(tuple("01234"), "tagging", "whitespace")
    assert read_unlabelled(io.BytesIO(text.encode()), tagger) == [
        s.split() for s in text.splitlines()
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Ana X B\nran X O\n\nGo X O\n"),
        ("a.conll", "Ana\nran\n\nGo\n"),
        ("a.jsonl", '{"tokens": ["Ana", "ran"]}\n{"tokens": ["Go"]}\n'),
        ("a.json", '[["Ana", "ran"], ["Go"]]'),
    ],
)
def test_tokens_to_predict_on(write, program, name, content):
    tagger = program(("B", "O"), "tagging")
    assert read_unlabelled(write(name, content), tagger) == [["Ana", "ran"], ["Go"]]


def test_damaged_files_are_read_or_refused_but_never_crash(write, program):
    rng = random.Random(0)
    samples = {
        "a.csv": table(PAIRS[14:26]),
        "a.tsv": "word\ttag\n" + "Ana\tB-PER\nran\tO\n\n" * 4,
        "a.txt": "-DOCSTART- O\n\n" + "Ana B-PER\nran O\n\n" * 4,
        "b.txt": "HUM:ind Who is it ?\nLOC:city Where ?\n" * 3,
        "a.conllu": "# text = a\n1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n\n" * 3,
        "a.jsonl": '{"tokens": ["a", "b"], "labels": [1, null]}\n' * 3,
        "a.json": json.dumps({"data": [{"text": "a b", "label": [[0, 1, "X"]]}] * 2}),
    }
    pieces = ["", "\n", "\t", ",", '"', " ", "#", "[]", "{}", "null", "\n\n", "text", "1"]
    programs = [program(("common", "O"), kind) for kind in ("tagging", "classification")]
    outcomes = Counter()
    for _ in range(500):
        name, text = rng.choice(list(samples.items()))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 5, 60, 999]) :]
        path = write(name, text)
        for read in (load, lambda path: read_unlabelled(path, rng.choice(programs))):
            try:
                read(path)
                outcomes["read"] += 1
            except TprogError:
                outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 100
