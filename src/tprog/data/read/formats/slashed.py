"""A sentence on each line, as "word/TAG word/TAG"."""

from collections.abc import Iterator

from tprog.data.labels import brief
from tprog.data.read.column import Column, share
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source


def recognises(source: Source) -> bool:
    items = [item.rpartition("/") for line in source.head for item in line.split()]
    if source.ending in (".csv", ".tsv") or share(word and tag for word, _, tag in items) <= 0.97:
        return False
    several = len(items) > 2 * sum(bool(line.strip()) for line in source.head)
    tags = Column([tag for _, _, tag in items])
    return source.saved.format == "slashed" or (several and tags.repeats)


def parse(source: Source) -> Parsed:
    source.report.found.append("word/TAG pairs")
    return Parsed(_rows(source), text="tokens", labels=["labels"])


def _rows(source: Source) -> Iterator[tuple[int, dict[str, list[str]]]]:
    for number, line in source.lines():
        items = [item.rpartition("/") for item in line.split()]
        if bad := ["".join(item) for item in items if not (item[0] and item[2])]:
            raise source.report.error(number, f"{brief(bad[0])} is not a word, a slash and a tag.")
        if items or not source.labelled:
            yield number, {"tokens": [i[0] for i in items], "labels": [i[2] for i in items]}
