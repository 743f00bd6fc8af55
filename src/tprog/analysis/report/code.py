"""`program.py` as highlighted blocks, each tied to the variable that it computes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from tprog.analysis.report.graph import READOUT
from tprog.export.python.scope import python_names
from tprog.program.program import Program

# Tables of a text program run to thousands of lines; the page shows the start of each.
_LONGEST_TABLE, _TABLE_START = 40, 12
_ASSIGNS = re.compile(r"    (\w+) = ")
_TABLE = re.compile(r"[A-Z_][A-Z0-9_]* = ")


@dataclass(frozen=True)
class Block:
    html: Markup
    variable: str | None = None


@dataclass(frozen=True)
class Listing:
    """`header` and `rest` are what comes before and after the logic."""

    header: Markup
    logic: list[Block]
    rest: Markup
    mostly_tables: bool
    shortened: bool


def list_code(program: Program, source: str) -> Listing:
    header, *parts = source.rstrip("\n").split("\n\n\n")
    names = {python: name for name, python in python_names(program).items()}
    # The logic is `run`, and the function after it that holds the commented steps, if any.
    count = 2 if re.search(r"(?m)^    # ", parts[0]) is None and "\n    # " in parts[1] else 1
    logic = [block for part in parts[:count] for block in _steps(part, names)]
    whole = "\n\n\n".join(parts[count:])
    rest = "\n\n".join(map(_shortened, whole.split("\n\n")))
    return Listing(
        _coloured(header),
        logic,
        _coloured(rest),
        2 * (len(whole) - len(rest)) > len(source),
        rest != whole,
    )


def _steps(function: str, names: dict[str, str]) -> Iterator[Block]:
    """A step runs from its comment to its variable's last assignment; the rest is the readout."""
    signature, *lines = function.split("\n")
    owners, start = [READOUT] * len(lines), 0
    for index, line in enumerate(lines):
        if line.startswith("    # ") and not (index and lines[index - 1].startswith("    # ")):
            start = index
        if (assigned := _ASSIGNS.match(line)) and assigned[1] in names:
            owners[start : index + 1] = [names[assigned[1]]] * (index + 1 - start)
        elif index and line.startswith(("     ", "    )", "    ]", "    }")):
            owners[index] = owners[index - 1]
    yield Block(_coloured(signature))
    for owner, group in groupby(zip(owners, lines, strict=True), key=lambda pair: pair[0]):
        yield Block(_coloured("\n".join(line for _, line in group)), owner)


def _shortened(paragraph: str) -> str:
    lines = paragraph.split("\n")
    if len(lines) <= _LONGEST_TABLE or not any(map(_TABLE.match, lines[:_TABLE_START])):
        return paragraph
    left_out = len(lines) - _TABLE_START - 1
    return "\n".join([*lines[:_TABLE_START], f"    # … {left_out:,} more lines", lines[-1]])


def _coloured(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)))
