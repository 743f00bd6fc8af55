"""A text on each line, whose first or last word is its label: "1 a fine film"."""

from collections.abc import Iterator

from tprog.data.read.column import Column, spread
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source


def recognises(source: Source) -> bool:
    named = source.options.label_column is not None
    return source.labelled and (source.alone or named) and _end(source) is not None


def _end(source: Source) -> int | None:
    """Questions too begin with one of a few words, so recurring is not enough."""
    if source.saved.format == "prefixed" and source.options.label_column is None:
        return 0 if source.saved.label_column == 1 else -1
    # Files are often sorted by label, so the first lines alone will not do.
    rows = [words for line in spread(source.sample().splitlines()) if (words := line.split())]
    named = source.options.label_column is not None or source.saved.label_was_named
    for end in (0, -1):
        words = Column([row[end] for row in rows])
        are_codes = words.numeric or set(words.counts) == {"+", "-"}
        paired = all(len(row) == 2 for row in rows)
        if 2 <= len(words.counts) <= len(words.values) / 2 and (are_codes or paired or named):
            return end
    return None


def parse(source: Source) -> Parsed:
    last = _end(source) == -1
    source.report.found.append(
        f"a text on each line, labelled by its {'last' if last else 'first'} word"
    )

    def rows() -> Iterator[tuple[int, dict[int, str]]]:
        for number, line in source.lines():
            if words := line.rsplit(None, 1) if last else line.split(None, 1):
                text = words[0 if last else 1].strip() if words[1:] else ""
                yield number, dict(enumerate([text, words[-1]] if last else [words[0], text]))

    return Parsed(rows(), text=1 if last else 2, labels=[2 if last else 1])
