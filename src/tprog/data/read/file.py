"""Reading one file: parse, choose and check."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tprog.data.labels import brief
from tprog.data.read import examples, names
from tprog.data.read.checks import check_reading, warn_of_possible_header
from tprog.data.read.choice import choose_columns
from tprog.data.read.column import as_columns, show
from tprog.data.read.formats import GROUPED, find_format, parse
from tprog.data.read.grid import table_from_grid
from tprog.data.read.outputs import as_outputs
from tprog.data.read.table import Layout, Parsed, Report, Request, Rows, Table
from tprog.data.read.text import whole_source
from tprog.support.errors import TprogError

MAX_FIELDS = 1_000


def read_file(path: Path, request: Request) -> Rows:
    source = whole_source(path, request)
    return read_parsed(parse(source, find_format(source)), source.report, request)


def read_groups(paths: Sequence[Path], request: Request) -> list[Rows]:
    """The files that together are in a format of several files, if any are."""
    for name, each in GROUPED.items():
        found = each.module.groups(paths, request) if request.options.format in (None, name) else []
        parts = []
        for group in found:
            sources = [whole_source(path, request) for path in group]
            parsed = replace(each.module.parse(sources), format=name)
            parts.append(read_parsed(parsed, sources[0].report, request))
        if parts:
            if unused := sorted(path.name for path in set(paths).difference(*found)):
                parts[0].report.remarks.append(f"not read, beside it: {brief(unused)}")
            return parts
    return []


def read_parsed(parsed: Parsed, report: Report, request: Request) -> Rows:
    return read_table(tabulate(list(parsed.rows), parsed, report, request), request)


def tabulate(
    rows: list[Any], parsed: Parsed, report: Report, request: Request, above: Table | None = None
) -> Table:
    """`above` is the table that these rows continue."""
    if parsed.grid:
        return table_from_grid(rows, parsed, report, request, above)
    records = [_flattened(record) for _, record in rows]
    keys: dict[Any, None] = dict.fromkeys(above.header or () if above else ())
    keys |= dict.fromkeys(key for record in records for key in record)
    if len(keys) > MAX_FIELDS or (rows and not keys):
        raise TprogError(f"{report.name} has {len(keys):,} different fields, so it is no table.")
    cells = {key: [record.get(key) for record in records] for key in keys}
    for one, other in (("tokens", "text"), ("labels", "label")):  # either may stand for the other
        pairs = list(zip(cells.get(one, ()), cells.get(other, ()), strict=False))
        if pairs and all(None in pair for pair in pairs):
            cells[one] = cells[other] = [b if a is None else a for a, b in pairs]
    header = None if all(type(key) is int for key in keys) else list(map(str, keys))
    columns = as_columns(cells.values(), header)
    return Table(report, parsed, header, columns, [line for line, _ in rows])


def _flattened(record: dict[Any, Any]) -> dict[Any, Any]:
    """With the fields of inner objects, one level down, as "outer.inner"."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[Any, Any] = {}
    for key, value in record.items():
        is_inner = isinstance(value, dict) and key not in names.PLAIN
        flat |= {f"{key}.{k}": item for k, item in value.items()} if is_inner else {key: value}
    return flat


def read_table(table: Table, request: Request, goes_on: bool = False) -> Rows:
    """A table `goes_on` from an earlier batch, which has shown that a row is an example."""
    report = table.report
    if not table.lines:
        if request.labelled:
            raise TprogError(" ".join([f"{report.name} has no rows of data.", *report.skips()]))
        return Rows(report, [], [], [])
    table = examples.with_lists(table)
    table = (None if goes_on else examples.by_sentence(table, request)) or table
    texts, label = choose_columns(table, request)
    layout = Layout(
        format=table.parsed.format,
        encoding=request.options.encoding,
        separator=table.parsed.separator or None,
        sheet=request.options.sheet,
        text_columns=tuple(column.key for column in texts),
        label_column=label.key if label else None,
        width=len(table.columns),
        label_was_named=request.names_labels,
    )
    inputs = examples.inputs_of(table, texts, request)
    rows = Rows(report, inputs, list(label.cells) if label else [], table.lines, layout=layout)
    outputs = as_outputs(rows, table, label, request) if label else None
    check_reading(table, texts, None if outputs else label, request)
    report.found.append(f"text in {'columns' if texts[1:] else 'column'} {show(texts)}")
    if label is None:
        return rows
    report.found.append(f"{'outputs' if outputs else 'labels'} in column {show([label])}")
    warn_of_possible_header(table, label, request)
    return outputs or examples.shape_targets(rows, request)


def read_texts(path: Path, label: Any, request: Request) -> Rows:
    """A file's texts, which all have the label that its name gives."""
    saved = Layout(encoding=request.saved.encoding)
    rows = read_file(path, replace(request, labelled=False, labels=(), alone=False, saved=saved))
    rows.report.found.append(f"all labelled {brief(label)}")
    kept = [row for row, given in enumerate(rows.inputs) if "".join(given).strip()]
    inputs = [rows.inputs[row] for row in kept]
    inputs = [given.strip() if isinstance(given, str) else given for given in inputs]
    lines = [rows.lines[row] for row in kept]
    layout = Layout(rows.layout.format, rows.layout.encoding)
    return Rows(rows.report, inputs, [label] * len(kept), lines, layout=layout)
