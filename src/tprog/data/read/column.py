"""A column of a table, and what its values look like."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.program.text import TOKENIZERS, Tokenizer
from tprog.settings import ColumnKey

PROSE = 3  # words in a cell, on average
PHRASE = 1.5
_MOST = 0.9
_SHOWN = 12
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
_AMOUNT = re.compile(r"[$€£]?\d{1,3}([\s,.]\d{3}){0,2}([.,]\d\d?)? ?[%€]?")
_SHAPES = {
    "dates": re.compile(
        r"\d{4}[-/.]\d\d?[-/.]\d\d?([ T][\d:.+\-Z ]*([AP]M )?[A-Z]{0,4}[-+\d:]*)?"
        r"|\d\d?[-/.](\d\d?|[A-Z][a-z]{2})[-/.]\d{2,4}(,? [\d:. ]+([AP]M)?)?"
        r"|\d\d?:\d\d(:\d\d)?( ?[AP]M)?"
        r"|(\w{3,9},? )?([A-Z][a-z]{2,8} \d\d?|\d\d?[ -][A-Z][a-z]{2,8}),?[ -]"
        r"(\d{4}|(\d{4},? )?(at )?\d\d?:\d\d[\w:+ ]*)"
    ),
    "addresses": re.compile(
        r"[^\s@]+@[\w-]+(\.[\w-]+)+|(\w+://|www\.)\S+|\S+\.(txt|pdf|jpe?g|png|tiff?|wav|mp[34])"
        r"|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{1,3}(\.\d{1,3}){3}"
        r"|\+\d{1,3}[ -][\d ()-]{7,16}|\(\d{3}\) ?\d{3}-\d{4}"
    ),
}


def spread(items: Sequence[Any], size: int = 2_000) -> Sequence[Any]:
    """A sample from all over a sequence, as files are often sorted by label."""
    if len(items) <= size:
        return items
    # Steps of the golden ratio, because a fixed stride can fall in with alternating labels.
    return [items[i] for i in sorted({int(n * 0.6180339887 % 1 * len(items)) for n in range(size)})]


def share(flags: Iterable[object]) -> float:
    truths = list(map(bool, flags))
    return sum(truths) / len(truths) if truths else 0.0


class Column:
    """Cells, with facts about a sample of them. In a table it has a `number`, from 1."""

    def __init__(self, cells: Sequence[Any], number: int = 0, name: str = "") -> None:
        self.cells = cells
        self.number = number
        self.name = name
        self.key = name or number
        is_listed = bool(cells) and isinstance(cells[0], list)
        sample = spread(cells, 500 if is_listed else 2_000)
        self.values = [value for value in sample if value not in (None, "", [])]
        self.filled = len(self.values) / max(len(sample), 1)
        self.lists = share(isinstance(value, list) for value in self.values) > 0.5
        texts = [" ".join(map(str, v)) if isinstance(v, list) else str(v) for v in self.values]
        self.counts = Counter(texts)
        few = spread(texts, 200)
        self.items = " ".join(texts).split()
        self.words = len(self.items) / max(len(texts), 1)
        self.few_items = len(set(self.items)) <= 30 + len(self.items) / 20
        self.bulk = sum(map(len, self.counts))  # of the distinct values: greatest for the text
        self.numeric = not self.lists and share(map(NUMBER.fullmatch, few)) >= _MOST
        shapes = (key for key, form in _SHAPES.items() if share(map(form.fullmatch, few)) >= _MOST)
        self.shape = next(shapes, None)
        short = self.words <= (15 if 10 * len(self.counts) <= len(texts) else 6)
        # Short values that keep coming back, as labels do; `recurs` allows for a header among few.
        self.repeats = short and 0 < len(self.counts) <= max(len(texts) / 2, min(2, len(texts) - 1))
        self.singles = list(self.counts.values()).count(1)
        self.recurs = short and self.singles < len(texts) and self.singles <= 1 + 0.3 * len(texts)
        self.are_classes = self.recurs and self.filled > 0.5
        self.are_symbols = self.repeats and self.words == 1 and not self.lists
        counter = len(texts) > 2 and texts[:3] in (["0", "1", "2"], ["1", "2", "3"])
        bits = len(set("".join(self.counts))) <= 4
        numbers = self.numeric or share(map(_AMOUNT.fullmatch, few)) >= _MOST
        self.amounts = numbers and not self.repeats and (counter or not bits)


def as_columns(cells: Iterable[Sequence[Any]], header: Sequence[str] | None) -> list[Column]:
    return [Column(each, n + 1, header[n] if header else "") for n, each in enumerate(cells)]


def find(columns: Sequence[Column], *keys: ColumnKey | None) -> list[Column]:
    """The columns that have these names or numbers, in that order. A name wins."""
    found = []
    for key in filter(None, keys):
        text = str(key).strip()
        forms = (str, str.casefold, names.plain) if isinstance(key, str) else ()
        named = [c for form in forms for c in columns if form(text) and form(c.name) == form(text)]
        found += (named or [c for c in columns if str(c.number) == text])[:1]
    return found


def show(columns: Sequence[Column], samples: bool = False) -> str:
    shown = [
        brief(c.key) + (f" (such as {brief(next(iter(c.values), ''))})" if samples else "")
        for c in columns[:_SHOWN]
    ]
    return ", ".join([*shown, "..."] if columns[_SHOWN:] else shown)


def alignment(
    texts: Sequence[Any], tags: Sequence[Any], ways: Sequence[Tokenizer] = ("whitespace", "chars")
) -> Tokenizer | None:
    """The first of `ways` that gives as many tokens as there are tags in nearly every row."""
    sample = zip(spread(texts, 300), spread(tags, 300), strict=True)
    pairs = [pair for pair in sample if all(cell and isinstance(cell, str | list) for cell in pair)]
    for way in ways:
        sizes = [[len(TOKENIZERS[way](c) if isinstance(c, str) else c) for c in p] for p in pairs]
        if share(a == b for a, b in sizes) < 0.8 or share(b > 1 for _, b in sizes) < 0.3:
            continue
        # A few class names of one length can match by chance, as "Ala" does the codon "GCU".
        varied = len({b for _, b in sizes}) > 2 or 2 * len({str(t) for _, t in pairs}) > len(pairs)
        if varied or isinstance(pairs[0][1], list):
            return way
    return None


def are_sentences(runs: Sequence[Sequence[str]]) -> bool:
    """Whether the labels between blank lines are tags, and not those of a table spaced out."""
    lengths = list(map(len, runs))
    if len(runs) < 2 or not 1.2 * len(runs) <= sum(lengths) <= 1_000 * (len(runs) - 1):
        return False
    return (len(runs) > 3 or max(lengths) <= 15) and any(len(set(run)) > 1 for run in runs)
