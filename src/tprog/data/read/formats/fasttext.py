"""fastText: "__label__good a fine film"."""

import re
from typing import Any

from tprog.data.read.column import share
from tprog.data.read.table import Parsed, label_of
from tprog.data.read.text import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def recognises(source: Source) -> bool:
    """Not a table that merely has fastText's labels in a column beside a comma."""
    found = [_LABEL.search(line) for line in source.head if line.strip()]
    return share(match and "," not in match[1].rstrip(",") for match in found) > 0.5


def parse(source: Source) -> Parsed:
    source.report.found.append("fastText")
    rows = ((n, _fields(line)) for n, line in source.lines() if line.strip() or not source.labelled)
    return Parsed(rows, text="text", labels=["label"])


def _fields(line: str) -> dict[str, Any]:
    parts = _LABEL.split(line)
    labels = list(dict.fromkeys(label.rstrip(",") or label for label in parts[1::2]))
    text = " ".join(filter(None, map(str.strip, parts[::2])))
    return {"label": label_of(labels), "text": text}
