"""From the chosen columns to inputs and targets."""

import ast
import contextlib
import itertools
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.choice import outputs_in
from tprog.data.read.column import Column, alignment, are_sentences, as_columns, share, spread
from tprog.data.read.spans import are_spans, tag_spans
from tprog.data.read.table import Request, Rows, Several, Table
from tprog.data.tokens import split_all
from tprog.program.entities import are_entity_tags
from tprog.program.text import TOKENIZERS, Tokenizer

EMPTY = "∅"  # the token of an empty cell, where each column is a place in a sequence
_SENTENCE = {"sentence", "sent", "sentenceid", "utterance", "seq", "sequence", "doc", "document"}
_STRING = re.compile(r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[^\s,'"\[\]]+)\s*,?""")


def with_lists(table: Table) -> Table:
    """Lists in place of their printed form, as pandas leaves them in a CSV file."""
    columns = list(table.columns)
    for index, column in enumerate(columns if table.parsed.text is None else ()):
        first = column.values[:50]
        if share(isinstance(cell, str) and _as_list(cell) != cell for cell in first) >= 0.8:
            cells = [_as_list(cell) if isinstance(cell, str) else cell for cell in column.cells]
            columns[index] = Column(cells, column.number, column.name)
    return replace(table, columns=columns)


def _as_list(cell: str) -> Any:
    """The list that a cell spells as JSON, Python or NumPy prints it; or else the cell."""
    if cell.startswith("[") and cell.endswith("]"):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            nested = cell[1:2] in "[({"
            return ast.literal_eval(cell if nested else _STRING.sub(r"\1,", cell))
    return cell


def by_sentence(table: Table, request: Request) -> Table | None:
    """If the table has a token on each row, a table of sentences whose cells are lists."""
    starts = _sentence_starts(table, request)
    if not starts:
        return None
    spans = list(itertools.pairwise([*starts, len(table.lines)]))
    columns: list[list[Any]] = []
    for column in table.columns:
        cells = [[None if cell == "" else cell for cell in column.cells[a:b]] for a, b in spans]
        constant = all(len(set(map(str, cell)) - {"None"}) < 2 for cell in spread(cells))
        is_id = constant and len(cells) > 1 and not Column([c[0] for c in cells]).repeats
        columns.append([None] * len(cells) if is_id else cells)
    table.report.found.append("a token on each row")
    lines = [table.lines[start] for start in starts]
    return replace(table, columns=as_columns(columns, table.header), lines=lines)


def _sentence_starts(table: Table, request: Request) -> Sequence[int]:
    columns = table.columns
    has_outputs = request.wanted_kind == "transduction" or outputs_in(columns)
    if table.parsed.text or has_outputs or any(c.lists for c in columns):
        return ()
    single = all(c.words < 1.1 or c.filled < 0.5 for c in columns)
    entities = single and any("O" in c.counts and are_entity_tags(c.counts) for c in columns)
    named = any(names.plain(c.name) in names.TOKENS and c.words < 1.1 for c in columns)
    for column in columns if named or entities else ():
        name = set(names.words_of(column.name))
        if name & _SENTENCE or (entities and "id" in name):
            # A sentence's id is often filled in on its first row only.
            ids = [(row, cell) for row, cell in enumerate(column.cells) if cell not in ("", None)]
            starts = [0, *(b[0] for a, b in itertools.pairwise(ids) if a[1] != b[1])]
            if len(starts) <= 0.8 * len(table.lines):
                return starts
    if not (named or single) or (request.kind == "classification" and not request.labelled):
        return ()
    starts = [0, *table.breaks]
    runs = [columns[-1].cells[a:b] for a, b in itertools.pairwise([*starts, len(table.lines)])]
    return starts if (entities and table.breaks) or are_sentences(runs) else ()


def inputs_of(table: Table, texts: Sequence[Column], request: Request) -> list[Any]:
    columns = [list(map(partial(_as_input, table), table.lines, column.cells)) for column in texts]
    if len(columns) == 1:
        return columns[0]
    rows = zip(*columns, strict=True)
    # A few rows to score or predict on are too few to show that symbols recur.
    expected = request.kind and request.options.tokenize in ("symbols", "whitespace")
    if all(c.are_symbols or (expected and c.words <= 1 and not c.lists) for c in texts):
        return [[cell or EMPTY for cell in cells] for cells in rows]
    return [" ".join(c if isinstance(c, str) else " ".join(c) for c in row if c) for row in rows]


def _as_input(table: Table, line: int, cell: Any) -> str | list[str]:
    if type(cell) is str or (type(cell) is list and {str}.issuperset(map(type, cell))):
        return cell
    if cell is None or cell != cell:
        return ""
    if table.parsed.grid and isinstance(cell, list):
        cell = ["" if item is None else item for item in cell]
    items = cell if isinstance(cell, list) else [cell]
    if not all(isinstance(item, str | int | float) and item == item for item in items):
        raise table.report.error(line, f"{brief(cell)} is neither a text nor a list of tokens.")
    return list(map(str, items)) if isinstance(cell, list) else str(cell)


def shape_targets(rows: Rows, request: Request) -> Rows:
    """Tell tags for each token from labels for the whole text, and split texts to match tags."""
    if are_spans(rows.targets):
        return tag_spans(rows, request)
    listed = any(isinstance(target, list) for target in spread(rows.targets))
    lists = [given for given in spread(rows.inputs) if isinstance(given, list)]
    if not listed and share(" " in item.strip() for given in lists for item in given) > 0.5:
        # A row lists the texts of one class, and not the tokens of one text.
        owners = [(row, text) for row, texts in enumerate(rows.inputs) for text in texts]
        rows.inputs = [text for _, text in owners]
        rows.targets = [rows.targets[row] for row, _ in owners]
        rows.lines = [rows.lines[row] for row, _ in owners]
        return rows
    way: Tokenizer | None = "whitespace" if listed and lists else None
    if listed and not lists:
        first = request.options.tokenize or "whitespace"
        way = alignment(rows.inputs, rows.targets, [first, "whitespace", "chars", "words"])
        rows.tokenizer = "words" if way == "words" else None
    elif not listed and request.wanted_kind != "classification":
        way = alignment(rows.inputs, rows.targets)
    if way is None:
        rows.targets = [Several(t) if isinstance(t, list) else t for t in rows.targets]
        return rows
    rows.inputs = split_all(rows.inputs, way)
    if not listed:
        rows.targets = [TOKENIZERS[way](t) if isinstance(t, str) else t for t in rows.targets]
    return rows
