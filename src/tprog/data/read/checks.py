"""Does a reading look like examples? Naming a column passes the checks on it."""

import re
from collections.abc import Sequence

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.column import Column, share, show
from tprog.data.read.table import Request, Table
from tprog.program.entities import are_entity_tags
from tprog.support.errors import TprogError

_JSON = re.compile(r"""\s*(\{\s*["'].*\}|\[.*[,"'].*\]|\(["'].*\))\s*""", re.DOTALL)
_ID = re.compile(r"(\b|_)(?i:id)$|[a-z]I[dD]$")
_NAME = re.compile(r"[^\W\d]{2,}( \w+)?")
_FLAGS = ({"1"}, {"x"}, {"0", "1"}, {"0.0", "1.0"}, {"false", "true"}, {"no", "yes"})
_ENOUGH = 6  # rows, to call a text constant


def check_reading(
    table: Table, texts: Sequence[Column], label: Column | None, request: Request
) -> None:
    if not request.options.text_columns:
        if table.parsed.check:
            table.parsed.check(table, label)
        if request.kind is None and label and len(texts) == 1:
            _check_text(table, texts[0])
    if label and not request.names_labels:
        _check_labels(table, texts, label, request)


def warn_of_possible_header(table: Table, label: Column, request: Request) -> None:
    """Where labels do not recur, as outputs do not, a header can look like any other row."""
    is_guess = table.parsed.grid and table.header is None and request.options.header is None
    first = [column.cells[0] for column in table.columns]
    are_names = all(isinstance(cell, str) and _NAME.fullmatch(cell) for cell in first)
    if is_guess and are_names and not label.repeats and not request.known_share(first):
        table.report.warnings.append(
            f"{table.report.name}: the first row, {brief(first)}, is read as an example. If it "
            "names the columns, give --header; --no-header says that it does not."
        )


def _check_text(table: Table, text: Column) -> None:
    is_open = names.plain(text.name) not in ("text", "tokens", "input")
    doubts = {
        "the same in every row": len(text.counts) == 1 and len(text.values) >= _ENOUGH,
        text.shape: is_open and text.shape,
        "ids": (text.amounts and names.is_metadata(text.name)) or _ID.search(text.name),
        "measurements": is_open and (text.amounts or text.numeric) and "." in "".join(text.counts),
    }
    if doubt := next(filter(doubts.get, doubts), None):
        raise TprogError(
            f"{table.report.name}: the likeliest text, column {show([text])}, is {doubt}. "
            f"Name the text with --text-column, even if it is this one. The columns are "
            f"{show(table.columns, samples=True)}."
        )


def _check_labels(table: Table, texts: Sequence[Column], label: Column, request: Request) -> None:
    start = f"{table.report.name}: the labels in column {show([label], samples=True)}"
    cells = (cell for cell in label.cells if isinstance(cell, str))
    if example := next(filter(_JSON.fullmatch, dict.fromkeys(cells)), None):
        raise TprogError(
            f"{start} include {brief(example)}, which is JSON or a list. Export the data as JSON, "
            "or name the --label-column to take each cell as it is."
        )
    if names.plain(label.name) in ("label", "labels", "upos") or request.labels:
        return
    others = [c for c in table.columns if c is not label and c not in texts]
    if rivals := [c for c in others if _are_rival_tags(c, label) or _are_rival_flags(c, label)]:
        raise TprogError(
            f"{start} may not be those that are meant, as there is also "
            f"{show(rivals, samples=True)}. Choose one with --label-column."
        )


def _are_rival_flags(other: Column, chosen: Column) -> bool:
    """A column of 0 and 1 for each class, one of which happens to have a name for labels."""
    cells = {cell.lower() for column in (other, chosen) for cell in column.counts}
    is_rival = bool(other.values) and not names.is_metadata(other.name)
    return cells in _FLAGS and is_rival and names.plain(chosen.name) not in names.ROLES


def _are_rival_tags(other: Column, chosen: Column) -> bool:
    """Entities beside an annotator's name or beside other entities; or tags beside lemmas."""
    tags = set(other.items)
    if len(tags) < 2 or len(other.items) != len(chosen.items) or set(chosen.items) == {"O"}:
        return False
    if "O" not in chosen.items:
        entities = "O" in tags and (
            are_entity_tags(tags) or 2 * other.items.count("O") > len(other.items)
        )
        return entities or (other.lists and other.few_items and not chosen.few_items)
    marked = [share(tag != "O" for tag in each.items) for each in (other, chosen)]
    return (
        other.items != chosen.items
        and len(tags & set(chosen.items)) > 1
        and 4 * marked[0] > marked[1]
    )
