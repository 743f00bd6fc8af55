"""brat's standoff: NAME.txt, with the entities of NAME.ann. Each line of the text is an example."""

import bisect
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tprog.data.labels import brief
from tprog.data.read.table import Parsed, Request
from tprog.data.read.text import Source

_ENTITY = re.compile(r"T\S*\t(\S+) (\d{1,9}) (\d{1,9})\t(.*)")


def groups(paths: Sequence[Path], request: Request) -> list[list[Path]]:
    """One group, in which each .ann file is followed by its text."""
    named = (path.with_suffix(".ann") for path in paths if path.suffix in (".ann", ".txt"))
    marks = [path for path in dict.fromkeys(named) if path.is_file()]
    return [[path for each in marks for path in (each, each.with_suffix(".txt"))]] if marks else []


def parse(sources: Sequence[Source]) -> Parsed:
    report = sources[0].report
    rows: list[tuple[int, dict[str, Any]]] = []
    for marks, document in zip(sources[::2], sources[1::2], strict=True):
        for number, example in _examples(marks, document):
            rows.append((len(rows) + 1, example))
            report.origins[len(rows)] = f"{document.report.name}, line {number}"
    if len(sources) > 2:
        report.name += f" and {len(sources) // 2 - 1:,} more"
    report.found += ["brat", *sorted({source.encoding.upper() for source in sources})]
    return Parsed(rows, text="text", labels=["entities"])


def _examples(marks: Source, document: Source) -> list[tuple[int, dict[str, Any]]]:
    """Offsets count every character of the document, so its line ends are left as they are."""
    text = "".join(document.decoded())
    lines = text.split("\n")
    starts = list(itertools.accumulate((len(line) + 1 for line in lines), initial=0))
    entities: list[list[Any]] = [[] for _ in lines]
    for number, line in marks.lines():
        if not line.startswith("T"):
            continue  # relations, events, attributes and notes
        entity = _ENTITY.fullmatch(line)
        if entity is None:
            message = f"{brief(line)} is not an entity in one piece. Split or remove it."
            raise marks.report.error(number, message)
        start = int(entity[2])
        end = int(entity[3])
        if start >= len(text) or text[start:end].split() != entity[4].split():
            raise marks.report.error(
                number,
                f"the span {brief(entity[4])} has the offsets of {brief(text[start:end])}. Restore "
                f"{document.report.name} as it was annotated, with the same line ends.",
            )
        row = bisect.bisect_right(starts, start) - 1
        entities[row].append([start - starts[row], end - starts[row], entity[1]])
    return [
        (row + 1, {"text": line.rstrip("\r"), "entities": entities[row]})
        for row, line in enumerate(lines)
        if line.strip()
    ]
