"""TREC's questions: "HUM:ind Who wrote it ?"."""

import re

from tprog.data.read.column import share
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source

_LINE = re.compile(r"\s*(?P<fine>(?P<coarse>[^\W\d][\w-]*):[^\W\d][\w-]*)(?:\s+(?P<text>.*))?")


def recognises(source: Source) -> bool:
    found = [_LINE.fullmatch(line) for line in source.head if line.strip()]
    fitting = share(match and match["text"] and match["coarse"].isupper() for match in found)
    return fitting > 0.7 and source.ending not in (".csv", ".tsv")


def parse(source: Source) -> Parsed:
    source.report.found.append("TREC")
    rows = ((n, _fields(line)) for n, line in source.lines() if line.strip() or not source.labelled)
    return Parsed(rows, text="text", labels=["coarse"])


def _fields(line: str) -> dict[str, str | None]:
    if match := _LINE.fullmatch(line):
        return {
            "coarse": match["coarse"],
            "fine": match["fine"],
            "text": (match["text"] or "").strip(),
        }
    return {"coarse": None, "fine": None, "text": line.strip()}
