"""Abbadingo: the numbers of strings and of symbols, then lines of "label length symbols..."."""

import re
from collections.abc import Iterator
from typing import Any

from tprog.data.labels import brief
from tprog.data.read.column import share
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source

_COUNTS = re.compile(r"\s*(\d{1,9})\s+\d+\s*")
_UNKNOWN = "-1"


def recognises(source: Source) -> bool:
    first, *rest = [line for line in source.head if line.strip()] or [""]
    fitting = share(_fits(line.split()) for line in rest)
    # PAutomaC's strings have a length but no label, which `parse` then says.
    unlabelled = share(_fits(["", *line.split()]) for line in rest)
    if _COUNTS.fullmatch(first) and (fitting > 0.8 or unlabelled == 1):
        return True
    return fitting == 1 and _fits(first.split()) and len({len(line.split()) for line in rest}) > 3


def _fits(fields: list[str]) -> bool:
    return fields[1:2] == [str(len(fields) - 2)]


def parse(source: Source) -> Parsed:
    source.report.found.append("Abbadingo")
    return Parsed(_rows(source), text="tokens", labels=["label"])


def _rows(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    stated = None
    found = 0
    for number, line in source.lines():
        fields = line.split()
        counts = None if found or stated is not None else _COUNTS.fullmatch(line)
        if counts and not _fits(fields):
            stated = int(counts[1])
        elif _fits(fields):
            found += 1
            label = None if fields[0] == _UNKNOWN else fields[0]
            yield number, {"label": label, "tokens": fields[2:]}
        elif fields:
            message = f"{brief(line)} is not a label, a length and that many symbols."
            raise source.report.error(number, message)
    if stated not in (None, found):
        source.report.remarks.append(f"the first line gives {stated} strings, but {found} follow")
