import bz2
import csv
import gzip
import io
import lzma
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tprog.data.labels import count_labels
from tprog.data.read.formats import delimited
from tprog.data.read.table import Request
from tprog.data.read.text import Source
from tprog.data.sources import ReadOptions, load
from tprog.program.text import split_words
from tprog.support.errors import TprogError

TEXTS = [
    "a très fine café, and cheap", 'she said "no" twice', "NA", "#1 hit; really", "None",
    "two\nlines here", "_", "it's dull, slow, and long", "naïve but warm", "the end came late",
    '"quoted" from the start', "one more for luck",
]  # fmt: skip
LABELS = ["NA", "None", "#"] * 4
ROWS = [list(pair) for pair in zip(TEXTS, LABELS, strict=True)]
CLEAN = [["text", "label"], *ROWS]
PLAIN = [[f"the film number {n} was {label}", label] for n, label in enumerate(["good", "bad"] * 8)]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def zipped(**files):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def padded(rows, gap):
    quoted = (['"' + cell.replace('"', '""') + '"' for cell in row] for row in rows)
    return "".join(gap.join(row) + "\n" for row in quoted)


def assert_holds(loaded, rows):
    assert loaded.dataset.sequences == [split_words(text) for text, _ in rows]
    assert loaded.dataset.targets == [label for _, label in rows]


SAVED = {
    "clean": as_csv(CLEAN),
    "byte-order mark": as_csv(CLEAN).encode("utf-8-sig"),
    "latin-1": as_csv(CLEAN).encode("latin-1"),
    "utf-16": as_csv(CLEAN, delimiter="\t").encode("utf-16"),
    "utf-16 without a mark": as_csv(CLEAN).encode("utf-16-be"),
    "utf-32": as_csv(CLEAN).encode("utf-32"),
    "crlf": as_csv(CLEAN, lineterminator="\r\n"),
    "cr": as_csv(CLEAN).replace("\n", "\r"),
    "doubled cr": as_csv(CLEAN, lineterminator="\r\r\n"),
    "double spaced": as_csv(CLEAN, lineterminator="\n\n"),
    "semicolons": as_csv(CLEAN, delimiter=";"),
    "bars": as_csv(CLEAN, delimiter="|"),
    "sep line": "sep=;\n" + as_csv(CLEAN, delimiter=";"),
    "blank rows above": "\n  \n,\n" + as_csv(CLEAN),
    "titles": "Reviews\nExported 3 May, 2024\n\n" + as_csv(CLEAN),
    "comments": "# Source: shop\n# Rows: 12\n" + as_csv(CLEAN),
    "names of groups above": as_csv([["Input", "Output"], *CLEAN]),
    "a rule below the header": as_csv([CLEAN[0], ["-----", "---"], *ROWS]),
    "title without header": "Reviews\n\n" + as_csv(ROWS),
    "empty trailing columns": as_csv([[*row, "", ""] for row in CLEAN]),
    "ragged trailing columns": as_csv([[*row, *[""] * (n % 3)] for n, row in enumerate(CLEAN)]),
    "stray cell": as_csv([[*row, "check"] if n == 4 else row for n, row in enumerate(CLEAN)]),
    "stray column": as_csv([[*row, "check" * (n == 4)] for n, row in enumerate(CLEAN)]),
    "padded": as_csv([[f" {cell}  " for cell in row] for row in CLEAN], quoting=csv.QUOTE_ALL),
    "padded quotes": padded(CLEAN, " , "),
    "backslashes": as_csv(CLEAN, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "no header": as_csv(ROWS),
    "label first": as_csv([row[::-1] for row in ROWS]),
    "other names": as_csv([["v1", "v2"], *(row[::-1] for row in ROWS)]),
    "other names below a title": as_csv([["Survey", "2024"], ["Was?", "Urteil"], *ROWS]),
    "names of two words": as_csv([["Was gesagt", "Unser Urteil"], *ROWS]),
    "phrases in lower case": as_csv([["what was said", "our view"], *ROWS]),
    "a phrase that ends in a name": as_csv([["customer feedback", "mood"], *ROWS]),
    "numbered columns": as_csv([["0", "1"], *ROWS]),
    "more columns": as_csv(
        [["", "id", "Author", "Date", "Review Text", "Class"]]
        + [[n, f"x{n}", "Ann Lee", f"2024-01-0{n % 2 + 1}", *row] for n, row in enumerate(ROWS)]
    ),
    "gzip": gzip.compress(as_csv(CLEAN).encode()),
    "bzip2": bz2.compress(as_csv(CLEAN).encode(), 1),
    "xz": lzma.compress(as_csv(CLEAN).encode()),
    "zip": zipped(data=as_csv(CLEAN)),
    "workbook": workbook(data=CLEAN),
    "gzipped workbook": gzip.compress(workbook(data=CLEAN)),
    "untidy workbook": workbook(
        notes=[["Read me"]], data=[[None, "Reviews"], [], *([None, *row] for row in CLEAN)]
    ),
}


@pytest.mark.parametrize("name", ["data.csv", "data.txt"])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, way, name):
    loaded = load(write(name, SAVED[way]))
    assert_holds(loaded, ROWS)
    assert loaded.skipped == 0


def test_the_description_says_what_was_found(write):
    path = write("a.csv", ("Title\n" + as_csv(CLEAN, delimiter=";")).encode("latin-1"))
    assert load(path).description == (
        "a.csv: 12 rows; separated by semicolons, CP1252 (a guess; --encoding overrides it), "
        "a header, text in column 'text', labels in column 'label'",
        "a.csv: ignored above the table: line 1",
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "don’t pay €5 for a café – ever"),
        ("cp1251", "этот фильм очень хороший и добрый"),
        ("cp1250", "był mały pociąg, książka może leżeć"),
        ("cp1250", "zásilka přišla včera a chybí v ní šroubky"),
        ("cp1254", "kargo çok geç ulaştı ve ürün kırık çıktı"),
        ("cp866", "этот фильм очень хороший и добрый"),
        ("mac_roman", "un cinéma très agréable à Genève"),
        ("cp932", "この映画はとても面白かったです"),
        ("gbk", "这部电影非常好看我们都很喜欢"),
    ],
)
def test_legacy_encodings_are_recognised(write, encoding, text):
    content = as_csv([["text", "label"], *([f"{text} {n}", n % 2] for n in range(20))])
    expected = load(write("a.csv", content)).dataset
    assert load(write("b.csv", content.encode(encoding))).dataset == expected


@pytest.mark.parametrize("start", ["BMW", "MZ", "ID3", "OTTO", "PAR1", "@relation", "BZh", "BZh9"])
def test_a_first_word_is_not_the_mark_of_another_format(write, start):
    rows = [[f"{start} is très fine", "good"], *PLAIN]
    assert_holds(load(write("a.csv", as_csv(rows))), rows)


def test_tsv_without_quoting_keeps_its_quotation_marks(write):
    rows = [['"open quote and more', "good"], *PLAIN, ['closed at last"', "bad"]]
    assert_holds(load(write("a.tsv", "".join("\t".join(row) + "\n" for row in rows))), rows)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("header", [[], [["text", "label"]]])
def test_unquoted_commas_stay_in_the_text(write, order, header):
    rows = [*PLAIN, ["well, well, well", "good"], ["so, no", "bad"]]
    loaded = load(write("a.csv", "".join(",".join(row[::order]) + "\n" for row in header + rows)))
    assert_holds(loaded, rows)
    assert "read as part of the text in 2 rows" in loaded.description[1]


def test_skipped_rows_are_counted_and_placed(write):
    rows = [
        ["text", "label"],
        ["no label here", ""],
        ["", "good"],
        *PLAIN,
        ["text", "label"],
        ["x"],
    ]
    loaded = load(write("a.csv", as_csv(rows)))
    assert_holds(loaded, PLAIN)
    assert loaded.skipped == 4
    assert "a.csv: skipped 2 rows with no label (lines 2, 21)" in loaded.description
    assert "a.csv: skipped 1 row with no text (line 3)" in loaded.description


def test_a_total_and_a_lone_label_are_pointed_out(write):
    rows = [[f"text {n}", n % 2] for n in range(40)] + [["so so", "?"], ["Total", 20]]
    assert load(write("a.csv", as_csv(rows))).description[1:] == (
        "a.csv: skipped 1 row with totals (line 42)",
        "Labels that occur only once: ['?']",
    )


def test_text_columns_are_joined_without_a_header(write):
    rows = [[label, f"Title {n}" * (n % 3 > 0), text] for n, (text, label) in enumerate(PLAIN)]
    dataset = load(write("a.csv", as_csv(rows))).dataset
    assert dataset.sequences[:2] == [PLAIN[0][0].split(), ["Title", "1", *PLAIN[1][0].split()]]


def test_ids_dates_and_users_are_not_text(write):
    rows = [
        [
            label,
            1467810369 + 7 * n,
            f"Mon Apr 06 22:19:{n + 10} PDT 2009",
            "NO_QUERY",
            f"u{n}",
            text,
        ]
        for n, (text, label) in enumerate(PLAIN)
    ]
    assert_holds(load(write("a.csv", as_csv(rows))), PLAIN)


@pytest.mark.parametrize(
    ("name", "content", "first", "label"),
    [
        (
            "a.data",
            "".join(f"{'EN'[n % 2]},  GENE-{n},   {n:020b}\n" for n in range(20)),
            "0" * 20,
            "E",
        ),
        ("a.csv", "bits,parity\n" + "".join(f"{n:05b},{n % 2}\n" for n in range(20)), "00000", "0"),
        (
            "a.tsv",
            "".join(f"Li{n}\t{['Portuguese', 'Vietnamese'][n % 2]}\n" for n in range(30)),
            "Li0",
            "Portuguese",
        ),
        (
            "a.csv",
            "text,spam\n" + "".join(f"ab{n},{['spam', 'ham'][n % 2]}\n" for n in range(9)),
            "ab0",
            "spam",
        ),
    ],
)
def test_strings_without_spaces_become_characters(write, name, content, first, label):
    dataset = load(write(name, content)).dataset
    assert (dataset.tokenizer, dataset.sequences[0], dataset.targets[0]) == (
        "chars",
        list(first),
        label,
    )


def test_a_column_for_each_place_gives_tokens(write):
    rows = [["p1", "p2", "p3", "class"], *([*f"{n:03b}", "ab"[n % 2]] for n in range(8))]
    dataset = load(write("a.csv", as_csv(rows))).dataset
    assert (dataset.sequences[3], dataset.tokenizer) == (["0", "1", "1"], "symbols")


def test_an_address_is_the_text_if_nothing_else_is(write):
    rows = [["url", "kind"], *([f"a{n}.example", "xy"[n % 2]] for n in range(8))]
    assert load(write("a.csv", as_csv(rows))).dataset.sequences[0] == list("a0.example")


def test_a_header_of_unusual_names_is_found_among_many_rare_labels(write):
    rows = [[f"this is the text number {n}", f"c{n % 20 if n < 40 else n}"] for n in range(45)]
    assert_holds(load(write("a.csv", as_csv([["Anfrage", "Absicht"], *rows]))), rows)


def test_a_first_row_with_a_rare_label_is_data(write):
    rows = [["this one is quite unlike all the others", "question"], *PLAIN]
    assert_holds(load(write("a.csv", as_csv(rows))), rows)


TWO_LABELS = [[text, label, "xyz"[n % 3]] for n, (text, label) in enumerate(PLAIN)]


@pytest.mark.parametrize("header", [[], [["text", "sentiment", "topic"]], [["text", "a", "b"]]])
def test_two_likely_label_columns_need_an_option(write, header):
    path = write("a.csv", as_csv(header + TWO_LABELS))
    with pytest.raises(TprogError, match=r"more than one likely label column.*--label-column"):
        load(path)
    assert_holds(load(path, ReadOptions(label_column="2")), PLAIN)


def test_a_column_named_label_wins(write):
    assert_holds(load(write("a.csv", as_csv([["text", " Label", "class"], *TWO_LABELS]))), PLAIN)


def test_an_intent_comes_before_its_entities_with_a_note(write):
    rows = [[n, text, label, '[[4, 8, "WORK"]]'] for n, (text, label) in enumerate(PLAIN)]
    loaded = load(write("a.csv", as_csv([["id", "text", "intent", "entities"], *rows])))
    assert_holds(loaded, PLAIN)
    assert "a.csv: --label-column could also choose 'entities'" in loaded.description
    with pytest.raises(TprogError, match="more than one likely label column"):
        load(write("b.csv", as_csv([["id", "text", "language", "entities"], *rows])))


def test_a_single_class_is_not_passed_over_for_another_column(write):
    rows = [["text", "class", "shop"], *([text, "x", label] for text, label in PLAIN)]
    assert count_labels(load(write("a.csv", as_csv(rows))).dataset) == [("x", 16)]


def test_two_likely_text_columns_need_an_option(write):
    rows = [["premise", "hypothesis", "label"], *([t, t.upper(), label] for t, label in PLAIN)]
    path = write("a.csv", as_csv(rows))
    with pytest.raises(TprogError, match="--text-column"):
        load(path)
    both = load(path, ReadOptions(text_column="premise,2"))
    assert_holds(both, [[f"{text} {text.upper()}", label] for text, label in PLAIN])


def test_labels_that_differ_in_case_need_an_option(write):
    path = write("a.csv", as_csv([["text", "label"], *PLAIN, ["so fine", "Good"]]))
    with pytest.raises(TprogError, match=r"line 18: .*'Good'.*'good'.*--label-case"):
        load(path)
    merged, kept = (load(path, ReadOptions(label_case=way)).dataset for way in ("merge", "keep"))
    assert count_labels(merged) == [("bad", 8), ("good", 9)]
    assert count_labels(kept) == [("Good", 1), ("bad", 8), ("good", 8)]


def test_labels_that_look_the_same_are_merged(write):
    rows = [["a b", "café"], ["c d", "café"], ["e f", "cafe\u0301"], ["g h", "1"], ["i j", "1.0"]]
    loaded = load(write("a.csv", as_csv([["text", "label"], *rows])))
    assert count_labels(loaded.dataset) == [("1", 2), ("café", 3)]


def test_several_labels_in_a_cell_need_an_option(write):
    path = write("a.csv", as_csv([["text", "label"], *PLAIN, ["so so", "good|bad"]]))
    with pytest.raises(TprogError, match=r"line 18: .*--multi-label"):
        load(path)
    assert load(path, ReadOptions(multi_label="first")).dataset.targets[-1] == "good"
    assert load(path, ReadOptions(multi_label="join")).dataset.targets[-1] == "bad+good"


def test_workbook_numbers_read_as_they_would_from_csv(write):
    rows = [["text", "label"], *([text, n % 2] for n, (text, _) in enumerate(PLAIN)), [42, 1]]
    path = write("a.xlsx", workbook(first=CLEAN, second=rows))
    expected = load(write("a.csv", as_csv(rows))).dataset
    assert load(path, ReadOptions(sheet="second")).dataset == expected
    assert "not read: sheet 'second'" in load(path).description[1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\ufeff \n\n", {}, "is empty"),
        ("text,label\n", {}, "no rows"),
        ("text,label\na b,\nc d,\n", {}, "no labelled example"),
        ("text\na b\nc d\n", {}, "--label-column"),
        (as_csv(PLAIN) + '"never closed,good\nmore,bad\n', {}, "line 17: a quotation mark"),
        (bytes(range(256)) * 4, {}, "not a text file"),
        (gzip.compress(as_csv(CLEAN).encode())[:-20], {}, "damaged or cut short"),
        (workbook(data=CLEAN)[:-200], {}, "damaged or cut short"),
        (as_csv(CLEAN).encode().replace(b"luck", b"l\xfcck"), {}, "line 14: this is not UTF-8"),
        (workbook(data=CLEAN), {"sheet": "dta"}, "Did you mean 'data'"),
        (as_csv(CLEAN), {"label_column": "lable"}, "Did you mean 'label'"),
        (as_csv(CLEAN), {"text_column": 3}, "from 1 to 2"),
        (as_csv(CLEAN), {"text_column": 1, "label_column": 1}, "the same column"),
        (as_csv(CLEAN), {"encoding": "utf-9"}, "--encoding 'utf-9' is unknown"),
        (as_csv(CLEAN), {"encoding": "ascii"}, "line 2: this is not ascii"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_tables_are_refused_with_the_cause(write, content, options, message):
    with pytest.raises(TprogError, match=message):
        load(write("a.csv", content), ReadOptions(**options))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.text('ab ,;"\n\\\u2028\x85'), min_size=2, max_size=3), min_size=1))
def test_parsing_undoes_the_csv_module(rows):
    request = Request(ReadOptions(separator=",", encoding="utf-8"))
    source = Source(io.BytesIO(as_csv(rows).encode()), "a.csv", request, 10_000)
    parsed = [list(map(str.strip, cells)) for _, cells in delimited.parse(source).rows]
    assert parsed == [list(map(str.strip, row)) for row in rows]
