"""CoNLL-U, the format of Universal Dependencies, and CoNLL-U Plus."""

import re
from collections.abc import Iterator, Sequence

from tprog.data.read.column import share
from tprog.data.read.formats.conll import Sentence, as_row, split_fields, uses_tabs
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source

_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WORD_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_PLUS = "# global.columns"


def recognises(source: Source) -> bool:
    lines = [line.strip() for line in source.head if line.strip() and line[0] != "#"]
    if source.ending == ".conllu" and share(len(line.split()) >= 10 for line in lines) > 0.3:
        return True
    rows = (line.split("\t") for line in lines)
    fitting = share(
        len(r) == 10 and _WORD_ID.fullmatch(r[0]) and re.match(r"\d|_", r[6]) for r in rows
    )
    return fitting > 0.8 or any(line.startswith(_PLUS) for line in source.head[:5])


def parse(source: Source) -> Parsed:
    source.report.found.append("CoNLL-U")
    plus = [line.partition("=")[2] for line in source.head[:5] if line.startswith(_PLUS)]
    header = (plus and plus[0].lower().split()) or _COLUMNS
    if str(source.options.label_column).lower() == "pos":
        header = ["pos" if name == "upos" else name for name in header]
    rows = (as_row(header, each) for each in _sentences(source, header) if each)
    return Parsed(rows, text="form", labels=["upos" if "upos" in header else header[-1]])


def _sentences(source: Source, header: Sequence[str]) -> Iterator[Sentence]:
    tabs = uses_tabs(source.head)
    numbered = header[0] == "id"
    sentence: Sentence = {}
    for number, line in source.lines():
        if not line.strip():
            yield sentence
            sentence = {}
        elif not line.lstrip().startswith("#"):
            fields = split_fields(line.strip(), tabs)
            if len(fields) < len(header) or (numbered and not _WORD_ID.fullmatch(fields[0])):
                raise source.report.error(
                    number,
                    f"a CoNLL-U line has {len(header)} columns and begins with the word's number. "
                    "Mend this line, or read plain columns with --format conll.",
                )
            if not numbered or fields[0].isdigit():  # not a range (1-2) or an empty node (1.1)
                sentence[number] = fields
    yield sentence
