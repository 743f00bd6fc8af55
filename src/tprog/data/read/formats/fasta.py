"""FASTA: a name after ">", then a sequence on any number of lines."""

import re
from collections.abc import Iterator

from tprog.data.read.column import share
from tprog.data.read.table import NoLabelsError, Parsed
from tprog.data.read.text import Source


def recognises(source: Source) -> bool:
    lines = [line.strip() for line in source.head if line.strip()]
    sequences = share(re.fullmatch("[A-Za-z*-]{4,}", line) for line in lines if line[0] != ">")
    return sequences > 0.9 and lines[0].startswith(">")


def parse(source: Source) -> Parsed:
    if source.labelled:
        raise NoLabelsError(
            f"{source.report.name} is FASTA, which has no labels. Give a file for each class."
        )
    source.report.found.append("FASTA")
    rows = ((n, {"name": name, "text": "".join(parts)}) for n, name, parts in _entries(source))
    return Parsed(rows, text="text")


def _entries(source: Source) -> Iterator[tuple[int, str, list[str]]]:
    entry: tuple[int, str, list[str]] | None = None
    for number, line in source.lines():
        if line.startswith(">"):
            yield from filter(None, [entry])
            entry = number, line[1:].strip(), []
        elif entry:
            entry[2].append(line.strip())
    yield from filter(None, [entry])
