"""Readings that are doubtful end in a question, and the option that it names settles them."""

import json

import pytest
from msgspec import to_builtins

from tprog.data.sources import ReadOptions, load, load_for, load_splits
from tprog.program.program import Provenance
from tprog.support.errors import TprogError, TprogWarning
from tprog.support.locking import locked

ROWS = [(f"note {n} on the {['left', 'right'][n % 2]} side", "LR"[n % 2]) for n in range(16)]
SIDES = [side for _, side in ROWS]


def table(header, pattern):
    rows = (pattern.format(n=n, t=t, c=c, k="xyz"[n % 3]) for n, (t, c) in enumerate(ROWS, 10))
    return "".join(f"{line}\n" for line in [*filter(None, [header]), *rows])


def spans(text, *items):
    return json.dumps({"text": text, "entities": items}) + "\n"


CLEAN = table("text,label", "{t},{c}")
DOUBTS = {
    "dates": (table("day,label", "2025-01-{n},{c}"), "is dates", {"text_column": "day"}),
    "mail": (table("email,label", "p{n}@example.org,{c}"), "is addresses", {"text_column": 1}),
    "links": (table("", "https://example.org/{n},{c}"), "is addresses", {"text_column": 1}),
    "constant": (table("text,label", "see above,{c}"), "same in every row", {"text_column": 1}),
    "ids": (table("id,label", "{n}7,{c}"), "is ids", {"text_column": "id"}),
    "codes": (table("ticketId,label", "T-{n},{c}"), "is ids", {"text_column": 1}),
    "short dates": (table("when,label", "{n}-Mar-24,{c}"), "is dates", {"text_column": 1}),
    "phones": (table("to,label", "+44 20 7946 00{n},{c}"), "is addresses", {"text_column": 1}),
    "prices": (table("price,label", "${n}.50,{c}"), "is measurements", {"text_column": 1}),
    "a pair of texts": (
        table("sentence1,sentence2,label", "{t} of the old house,just as {n},{c}"),
        "more than one likely text",
        {"text_column": "1,2"},
    ),
    "language": (table("text,language,mood", "{t},{k},{c}"), "likely label", {"label_column": 3}),
    "a column for each class": (
        table("text,toxic,rude", "{t},{c},{k}")
        .translate(str.maketrans("LRyz", "0101"))
        .replace(",x", ",0"),
        "column 'toxic' .* there is also 'rude'",
        {"label_column": "rude"},
    ),
    "no sentences": (
        "word,tag\n" + "".join(f"Ida{n},B-PER\nBerg,I-PER\nran{n},O\n" for n in range(5)),
        "line 3: .*no sentences",
        {"label_column": "tag"},
    ),
    "spans over tokens": (
        json.dumps({"tokens": list("北京很大"), "entities": [[0, 2, "LOC"]]}),
        "spans over tokens",
        {"label_column": "entities"},
    ),
    "always joined": (
        table("text,tags", "{t},ads;{k}") + "one more,x;y\n",
        "several labels",
        {"multi_label": "first"},
    ),
    "swallowed classes": (
        'text,label\na b,L\nc d,L\n"' + table("", "{t},{k}") + 'e f",L\n',
        "line 4: a quotation mark makes one cell of 17 lines",
        {"text_column": "text"},
    ),
    "annotator": (table("text,annotator", "{t},{k}"), "looks like labels", {"label_column": 2}),
    "two questions": (
        table("What?,Why?,label", "{t} of the old house,just as {n} is,{c}"),
        r"'What\?' \(such as 'note 0.*'Why\?' \(such as",
        {"text_column": "Why?"},
    ),
    "JSON": (
        CLEAN + 'both,"{""choices"": [""L"", ""R""]}"\n',
        "which is JSON",
        {"label_column": "label"},
    ),
    "joined": (CLEAN + "both,L#R\n", "line 18: .*several labels", {"multi_label": "join"}),
    "reordered": (CLEAN + "a,up/down\nb,down/up\n", "several labels", {"multi_label": "join"}),
    "swallowed": (
        CLEAN.replace("note 2", '"note 2').replace("note 5 on the right side", 'note 5 of 12"'),
        "line 4: a quotation mark makes one cell of 4 lines",
        {"text_column": "text"},
    ),
    "first row": (
        "many thanks,other\n" + table("", "{t},{c}"),
        "line 1: .*may name",
        {"header": False},
    ),
    "other tags": (
        "Ida\tB-PER\tann1\nran\tO\tann1\n\nGo\tO\tann2\nhome\tO\tann1\n\n" * 3,
        r"there is also 2 \(such as \[.B-PER",
        {"label_column": 2},
    ),
    "gold and guess": (
        "Ida B-PER O\nran O O\n\nBo B-PER B-PER\nsat O O\n\n" * 3,
        "there is also 2",
        {"label_column": 2},
    ),
    "annotator's name": (
        table("text,annotator_name", "{t},{k}"),
        "like labels",
        {"label_column": 2},
    ),
    "cut word": (
        spans("Ida Berg left", [1, 9, "PER"]),
        "line 1: .*cuts a word",
        {"label_column": 2},
    ),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubt_is_a_question_that_an_option_settles(write, name):
    content, cause, options = DOUBTS[name]
    path = write("data.txt", content)
    (option,) = options
    with pytest.raises(TprogError, match=f"{cause}.*--(no-)?{option.replace('_', '-')}"):
        load(path)
    assert load(path, ReadOptions(**options)).dataset


def test_numbered_classes_win_over_an_unnamed_column(write):
    path = write("a.csv", table("text,topic_id,shop,user_id", "{t},{c},{k},{k}"))
    assert load(path).dataset.targets == SIDES


def test_ids_with_spaces_and_nul_bytes_spoil_nothing(write):
    dataset = load(write("a.csv", table("", '1 0{n},"{t}",{c}').replace("e 9", "e 9\0"))).dataset
    assert (dataset.sequences[0], dataset.targets) == (ROWS[0][0].split(), SIDES)


def test_an_empty_cell_keeps_its_place(write):
    path = write("a.csv", table("a,b,c,label", "{k},{c},{k},{c}") + "x,,y,L\nx,L,,R\n")
    assert load(path).dataset.sequences[-2:] == [["x", "∅", "y"], ["x", "L", "∅"]]


def test_stray_quotes_in_a_tsv_file_swallow_nothing(write):
    content = (
        CLEAN.replace(",", "\t").replace("note 2", '"note 2').replace("side\tR", 'side"\tR', 3)
    )
    assert load(write("a.tsv", content + "last one\tL\t\n")).dataset.targets == [*SIDES, "L"]


def test_a_span_must_agree_with_its_own_text(write):
    ida = {"start": 3, "end": 6, "label": "PER", "text": "Ida"}
    counted_by_javascript = load(write("a.jsonl", spans("🙂 Ida ran", ida))).dataset
    assert counted_by_javascript.targets == [["O", "B-PER", "O"]]
    with pytest.raises(TprogError, match="line 1: the span 'Ida' has the offsets of 'Bob'"):
        load(write("a.jsonl", spans("so Bob met Ida", ida)))


@pytest.fixture
def learned(write, program):
    """A program that saved how this table was read."""

    def learned(content, **options):
        splits = load_splits(write("train.csv", content), ReadOptions(**options))
        return program(("L", "R")).replace(
            provenance=Provenance(reading=to_builtins(splits.layout))
        )

    return learned


def test_the_saved_columns_are_scored(write, learned):
    program = learned(table("said,side", "{t},{c}"))
    path = write("new.csv", table("text,label,side,said", "other {n},L,{c},{t}"))
    dataset = load_for(program, path)
    assert (dataset.sequences[0], dataset.targets) == (ROWS[0][0].split(), SIDES)


def test_the_saved_separator_and_encoding_are_used(write, learned):
    content = table("", "{c}~{t} à Noël").encode("cp850")
    program = learned(content, separator="~", encoding="cp850")
    for later in (content, content.decode("cp850")):
        assert load_for(program, write("new.txt", later)).sequences[0][-1] == "Noël"
    assert load_for(program, write("new.txt", table("", "{t}~{c}"))).targets == SIDES


@pytest.mark.parametrize("header", ["said,label", "said,hand"])
def test_a_column_that_stands_in_is_named(write, learned, header):
    program = learned(table("said,side", "{t},{c}"))
    with pytest.warns(TprogWarning, match=f"no column 'side'.*'{header[5:]}' stands in"):
        assert load_for(program, write("new.csv", table(header, "{t},{c}"))).targets == SIDES


@pytest.mark.filterwarnings("ignore::tprog.support.errors.TprogWarning")
@pytest.mark.parametrize(
    "content",
    [table("said,category,guess", "{t},{c},{c}") + "one more,L,R\n", table("said,shop", "{t},{k}")],
)
def test_no_other_column_is_scored_in_doubt(write, learned, content):
    with pytest.raises(TprogError, match="--label-column"):
        load_for(learned(table("said,side", "{t},{c}")), write("new.csv", content))


def test_a_built_in_name_that_is_also_a_path_is_pointed_out(write):
    write("sort", CLEAN)
    with pytest.warns(TprogWarning, match=r"built-in one.*\./sort"):
        assert load("sort", ReadOptions(max_length=2)).dataset.kind == "tagging"
    assert load("./sort").dataset.targets == SIDES


@pytest.mark.filterwarnings("error")
def test_the_folder_made_for_a_run_is_no_rival_to_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with locked(tmp_path / "sort"):
        assert load("sort", ReadOptions(max_length=2)).dataset.kind == "tagging"
