import json

import numpy as np
import pandas as pd
import pytest

from tprog.data.sources import ReadOptions, load
from tprog.support.errors import TprogError

SENTENCES = [
    ["Ana", "saw", "New", "York"], ["#", "NA", "_", '"'], ["None", "of", "Zoë"],
    ["it's", "\\", ","], ["Go", "home", "Ana", "now", "!"],
]  # fmt: skip
TAGS = [
    ["B-PER", "O", "B-LOC", "I-LOC"], ["O"] * 4, ["O", "O", "B-PER"], ["O"] * 3,
    ["O", "O", "B-PER", "O", "O"],
]  # fmt: skip
TAGGED = list(zip(SENTENCES, TAGS, strict=True))
TEXTS = [f"question number {n} is here" for n in range(12)]
LABELS = ["HUM", "LOC"] * 6
LABELLED = list(zip(TEXTS, LABELS, strict=True))


def columns(line, gap="\n", before=""):
    def sentence(words, tags):
        rows = enumerate(zip(words, tags, strict=True), 1)
        return before + "".join(line.format(i=i, w=w, t=t) + "\n" for i, (w, t) in rows)

    return gap.join(sentence(*pair) for pair in TAGGED)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def lines(pattern):
    return "".join(pattern.format(text=text, label=label) + "\n" for text, label in LABELLED)


FRAME = pd.DataFrame(TAGGED, columns=["tokens", "tags"])
TOKEN_ROWS = pd.DataFrame(
    [
        (f"Sentence: {n}" * (i == 0), word, tag)
        for n, pair in enumerate(TAGGED)
        for i, (word, tag) in enumerate(zip(*pair, strict=True))
    ],
    columns=["Sentence #", "Word", "Tag"],
)
TAGGING_FILES = {
    "spaces.txt": columns("{w} {t}"),
    "tabs.tsv": columns("{w}\t{t}"),
    "conll2003.txt": "-DOCSTART- -X- -X- O\n\n" + columns("{w} NN I-NP {t}"),
    "blank-breaks.txt": columns("{w}\t{t}", gap=" \t \n"),
    "many-breaks.txt": "\n\n" + columns("{w} {t}", gap="\n\n\n"),
    "padded.txt": columns("  {w}    {t}  "),
    "padded-tabs.txt": columns("{w} \t {t}\t\t"),
    "windows.txt": columns("{w}\t{t}").replace("\n", "\r\n").encode("utf-16"),
    "header.tsv": "word\ttag\n" + columns("{w}\t{t}"),
    "title.txt": "Exported on a Monday\n\n" + columns("{w}\t{t}"),
    "comments.txt": columns("{w} {t}", before="# id = 7\n"),
    "numbered.tsv": columns("{i}\t{w}\t{t}", before="# sent_id = 1\n"),
    "quoted.tsv": columns('"{w}"\t"{t}"').replace('"""', '""""'),
    "remarks.txt": columns("{w} {t}", before="# from the third page\n"),
    "placed.conll": columns("page7 {i}0 {w} {t}"),
    "tag-first.bio": columns("{t}\t{w}"),
    "slashes.txt": "".join(" ".join(map("/".join, zip(*p, strict=True))) + "\n" for p in TAGGED),
    "a.conllu": columns(
        "{i}\t{w}\t_\t{t}\t_\t_\t0\troot\t_\t_",
        before="# text = a\n1-2\tdu" + "\t_" * 8 + "\n0.1\tx" + "\t_" * 8 + "\n",
    ),
    "conllu.txt": columns("{i}\t{w}\t_\t{t}\t_\t_\t0\troot\t_\t_"),
    "a.jsonl": json_lines({"tokens": words, "labels": tags} for words, tags in TAGGED),
    "hub.jsonl": json_lines(
        {"id": str(n), "tokens": w, "ner_tags": t} for n, (w, t) in enumerate(TAGGED)
    ),
    "text.jsonl": json_lines({"text": " ".join(words), "labels": tags} for words, tags in TAGGED),
    "pairs.json": json.dumps(TAGGED),
    "lists.csv": FRAME.to_csv(),
    "arrays.csv": FRAME.map(np.array).to_csv(),
    "spaced.csv": FRAME.map(" ".join).to_csv(index=False),
    "spaced.tsv": "".join(f"{' '.join(words)}\t{' '.join(tags)}\n" for words, tags in TAGGED),
    "spaced.iob": FRAME.map(" ".join).to_csv(sep="\t", index=False, header=False, quoting=3),
    "token-rows.csv": TOKEN_ROWS.to_csv(index=False),
    "token-rows.tsv": TOKEN_ROWS.to_csv(index=False, sep="\t"),
}
RECORDS = [{"text": text, "label": label} for text, label in LABELLED]
CLASSIFICATION_FILES = {
    "a.jsonl": json_lines(RECORDS),
    "jsonl.txt": "\n" + json_lines(RECORDS).replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "split.json": pd.DataFrame(RECORDS).to_json(orient="split"),
    "index.json": pd.DataFrame(RECORDS).to_json(orient="index"),
    "lists.json": json.dumps({"text": TEXTS, "label": LABELS}),
    "pairs.json": json.dumps(LABELLED),
    "nested.jsonl": json_lines({"body": t, "meta": {"topic": label}} for t, label in LABELLED),
    "listed.jsonl": json_lines({"text": text, "labels": [label]} for text, label in LABELLED),
    "named.jsonl": json_lines(
        {"text": t, "intent_code": len(c) + ord(c[0]), "intent": c} for t, c in LABELLED
    ),
    "fasttext.txt": lines("__label__{label} {text}"),
    "fasttext-last.txt": lines("{text} __label__{label}"),
    "fasttext-tab.tsv": lines("__label__{label}\t{text}"),
    "trec.label": lines("{label}:other {text}"),
    "semicolon.txt": lines("{text};{label}"),
}


@pytest.mark.parametrize("name", TAGGING_FILES)
def test_every_layout_of_tags_gives_the_same_data(write, name):
    dataset = load(write(name, TAGGING_FILES[name])).dataset
    assert (dataset.kind, dataset.sequences, dataset.targets) == ("tagging", SENTENCES, TAGS)
    assert dataset.tokenizer == "whitespace"


@pytest.mark.parametrize("name", CLASSIFICATION_FILES)
def test_every_layout_of_classes_gives_the_same_data(write, name):
    dataset = load(write(name, CLASSIFICATION_FILES[name])).dataset
    assert dataset.sequences == [text.split() for text in TEXTS]
    assert (dataset.kind, dataset.targets, dataset.tokenizer) == ("classification", LABELS, "words")


@pytest.mark.parametrize(
    "examples",
    [
        TAGGED,
        iter(TAGGED),
        FRAME,
        FRAME.map(np.array),
        [{"tokens": w, "labels": t} for w, t in TAGGED],
    ],
)
def test_examples_from_python(examples):
    dataset = load(examples).dataset
    assert (dataset.sequences, dataset.targets) == (SENTENCES, TAGS)


def test_an_array_of_pairs():
    assert load(np.array(LABELLED)).dataset.targets == LABELS


def test_labels_from_python_keep_their_types_and_case():
    pairs = [("a b", np.int64(1)), ("c d", True), ("e f", "x"), ("g h", "X"), ("i j", np.nan)]
    loaded = load(pairs)
    assert list(map(repr, loaded.dataset.targets)) == ["1", "True", "'x'", "'X'"]
    assert loaded.skipped == 1


def test_json_keeps_types_nulls_and_awkward_tokens(write):
    records = [
        {"tokens": ["<s>", "\u2028", " ", '"""'], "labels": [1, None, True, "1"]},
        {"tokens": [3, "\ud83d"], "labels": [0, 2.0]},
    ]
    dataset = load(write("a.jsonl", json_lines(records).replace("\\u2028", "\u2028"))).dataset
    assert dataset.sequences == [records[0]["tokens"], ["3", "\ufffd"]]
    assert repr(dataset.targets) == "[[1, None, True, '1'], [0, 2]]"


def test_single_characters_are_symbols(write):
    dataset = load(write("a.txt", "a\t0\n°\t1\n\n#\t1\n@\t0\n\nA\t0\na\t1\n\n1\t0\n")).dataset
    assert (dataset.tokenizer, dataset.sequences[1]) == ("symbols", ["#", "@"])


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_blank_lines_make_sentences_only_when_they_are_many(write, separator):
    rows = [f"w{n}{separator}{n % 2}\n" for n in range(60)]
    for every, kind in ((1, "classification"), (4, "tagging"), (40, "classification")):
        text = "".join(row + "\n" * (n % every == every - 1) for n, row in enumerate(rows))
        assert load(write("a.txt", text)).dataset.kind == kind


def test_a_tag_for_each_character(write):
    rows = "seq,structure\nACDE,HHCC\nMK,CE\nGGA,EEH\nWYVLI,CCHHH\n"
    dataset = load(write("a.csv", rows)).dataset
    assert (dataset.sequences[0], dataset.targets[0]) == (list("ACDE"), list("HHCC"))


def test_outer_entities_are_preferred_to_nested_ones(write):
    text = "Ana B-PER O\nran O O\n\n" * 9 + "Ana B-ORG B-PER\nLtd I-ORG O\n"
    assert load(write("a.txt", text)).dataset.targets[-1] == ["B-ORG", "I-ORG"]


def test_tags_may_differ_in_case_by_design(write):
    records = [{"tokens": list(word), "labels": list(word.swapcase())} for word in ["aB", "Ab"]]
    assert load(write("a.jsonl", json_lines(records))).dataset.targets == [["A", "b"], ["a", "B"]]
    with pytest.raises(TprogError, match="--label-case"):
        load(write("a.txt", columns("{w} {t}") + "Bo b-per\n"))


def test_white_space_can_be_a_token_or_inside_one(write):
    text = "New York B-LOC\n\u3000 O\n  O\n" + columns("{w} {t}")
    assert load(write("a.txt", text)).dataset.sequences[0][:3] == ["New York", "\u3000", " "]


@pytest.mark.parametrize(
    "document",
    [
        {"x1": TEXTS[:6], "x2": TEXTS[6:]},
        {"intents": [{"tag": "x1", "patterns": TEXTS[:6]}, {"tag": "x2", "patterns": TEXTS[6:]}]},
    ],
)
def test_texts_listed_by_class(write, document):
    dataset = load(write("a.json", json.dumps(document))).dataset
    assert dataset.sequences == [text.split() for text in TEXTS]
    assert dataset.targets == ["x1"] * 6 + ["x2"] * 6


def test_a_fasta_file_for_each_class(write):
    paths = [write("exon.fa", ">1 a\nACGT\nAAAA\n>2\nGGGG\n"), write("intron.fa", ">3\nTTTT\n")]
    dataset = load(paths).dataset
    assert list(map("".join, dataset.sequences)) == ["ACGTAAAA", "GGGG", "TTTT"]
    assert dataset.targets == ["exon", "exon", "intron"]


def test_character_spans_become_tags(write):
    records = [
        {"text": "Ana saw New York.", "label": [[0, 3, "PER"], [8, 16, "LOC"]]},
        {"text": "No one", "label": []},
    ]
    dataset = load(write("a.jsonl", json_lines(records))).dataset
    assert dataset.targets == [["B-PER", "O", "B-LOC", "I-LOC", "O"], ["O", "O"]]
    assert dataset.tokenizer == "words"


@pytest.mark.parametrize(
    ("name", "content", "column", "first"),
    [
        ("a.label", lines("{label}:other {text}"), "fine", "HUM:other"),
        ("a.txt", TAGGING_FILES["conll2003.txt"], 2, ["NN"] * 4),
        ("a.conllu", TAGGING_FILES["a.conllu"], "DEPREL", ["root"] * 4),
        ("a.conllu", TAGGING_FILES["a.conllu"], "5", ["_"] * 4),
        ("a.txt", lines("{label} {text}"), 1, "HUM"),
    ],
    ids=range(5),
)
def test_other_labels_can_be_chosen(write, name, content, column, first):
    assert load(write(name, content), ReadOptions(label_column=column)).dataset.targets[0] == first


def test_several_fasttext_labels_need_an_option(write):
    path = write("a.txt", lines("__label__{label} {text}") + "__label__LOC __label__HUM who where")
    with pytest.raises(TprogError, match=r"line 13: there are several labels.*--multi-label"):
        load(path)
    assert load(path, ReadOptions(multi_label="first")).dataset.targets[-1] == "LOC"


@pytest.mark.parametrize(
    ("text", "tokenizer"),
    [("ACGT{}", "chars"), ("这部电影 非常好看 {}", "chars"), ("यह फ़िल्म अच्छी {}", "words")],
)
def test_the_tokeniser_follows_the_text(text, tokenizer):
    pairs = [(text.format(n), n % 2) for n in range(9)]
    assert load(pairs).dataset.tokenizer == tokenizer
    assert (
        load(pairs, ReadOptions(tokenize="whitespace")).dataset.sequences[0] == pairs[0][0].split()
    )


GOOD = TAGGING_FILES["a.jsonl"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.jsonl",
            GOOD + '{"tokens": ["a", "b"], "labels": ["O"]}',
            "line 6: there are 2 tokens but 1",
        ),
        ("a.jsonl", '{"tokens": ["a", "b"], "labels": ["O"]}', "line 1: there are 2 tokens but 1"),
        ("a.jsonl", GOOD + '{"tokens": ["a"\n' + GOOD, "line 6: this is not valid JSON"),
        ("a.jsonl", "not json\n", "line 1: this is not valid JSON"),
        ("a.jsonl", GOOD + "7\n", "line 6: 7 is not an example"),
        ("a.jsonl", GOOD + '{"tokens": ["a"], "label": "x"}', "line 6: 'x' does not fit"),
        (
            "a.jsonl",
            GOOD + '{"tokens": [null], "labels": ["O"]}',
            "line 6: .* nor a list of tokens",
        ),
        ("a.jsonl", GOOD + '{"tokens": ["a"], "labels": [0.5]}', "line 6: 0.5 cannot be a label"),
        ("a.jsonl", json_lines({"text": text} for text in TEXTS), "no column .* looks like labels"),
        ("a.json", '[\n{"text": "a",\n"label" 1}]', "line 3: this is not valid JSON"),
        ("a.json", "[]", "no rows"),
        ("a.json", "[" * 100_000, "nests too deeply"),
        ("a.txt", columns("{w} {t}") + "lonely\n", "line 24: 'lonely' does not have the 2 columns"),
        ("a.conllu", TAGGING_FILES["conllu.txt"] + "6\tcut\n", "line 24: a CoNLL-U line has 10"),
        ("a.txt", "\n".join(TEXTS), "no labels were found"),
    ],
    ids=range(15),
)
def test_bad_files_are_refused_with_their_line(write, name, content, message):
    with pytest.raises(TprogError, match=message):
        load(write(name, content))
