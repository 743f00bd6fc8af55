"""Reading one file: parse, choose and check."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from tprog.data.labels import brief
from tprog.data.read import examples
from tprog.data.read.checks import check_reading
from tprog.data.read.columns import choose_columns
from tprog.data.read.formats import GROUPED, find_format, parse
from tprog.data.read.grid import table_from_grid
from tprog.data.read.outputs import read_outputs
from tprog.data.read.table import Layout, Parsed, Report, Request, Rows, Table
from tprog.data.read.text import whole_source
from tprog.support.errors import TprogError

MAX_FIELDS = 1_000


def read_file(path: Path, request: Request) -> Rows:
    source = whole_source(path, request)
    name = find_format(source)
    return read_parsed(parse(source, name), source.report, request, name)


def read_groups(paths: Sequence[Path], request: Request) -> list[Rows]:
    """The files that together are in a format of several files, if any are."""
    for name, each in GROUPED.items():
        module = each.module
        found = module.groups(paths, request) if request.options.format in (None, name) else []
        parts = []
        for group in found:
            sources = [whole_source(path, request) for path in group]
            parts.append(read_parsed(module.parse(sources), sources[0].report, request, name))
        if parts:
            if unused := sorted(path.name for path in set(paths).difference(*found)):
                parts[0].report.remarks.append(f"not read, beside it: {brief(unused)}")
            return parts
    return []


def read_parsed(parsed: Parsed, report: Report, request: Request, name: str | None = None) -> Rows:
    """`name` is that of the format."""
    rows = read_table(tabulate(list(parsed.rows), parsed, report, request), request)
    rows.layout = structs.replace(rows.layout, format=name)
    return rows


def tabulate(
    rows: list[Any], parsed: Parsed, report: Report, request: Request, above: Table | None = None
) -> Table:
    """`above` is the table that these rows continue."""
    if parsed.grid:
        return table_from_grid(rows, parsed, report, request, above)
    rows = [(line, _flattened(record)) for line, record in rows]
    keys: dict[Any, None] = dict.fromkeys(above.header or () if above else ())
    keys |= dict.fromkeys(key for _, record in rows for key in record)
    if len(keys) > MAX_FIELDS or (rows and not keys):
        raise TprogError(f"{report.name} has {len(keys):,} different fields, so it is no table.")
    cells = {key: [record.get(key) for _, record in rows] for key in keys}
    for one, other in (("tokens", "text"), ("labels", "label")):  # either may stand for the other
        pairs = list(zip(cells.get(one, ()), cells.get(other, ()), strict=False))
        if pairs and all(None in pair for pair in pairs):
            cells[one] = cells[other] = [b if a is None else a for a, b in pairs]
    header = None if all(type(key) is int for key in keys) else list(map(str, keys))
    return Table(report, parsed, header, list(cells.values()), [line for line, _ in rows])


def _flattened(record: dict[Any, Any]) -> dict[Any, Any]:
    """With the fields of inner objects, one level down, as "outer.inner"."""
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict) and key not in ("text", "label", "tokens", "labels"):
            flat.update({f"{key}.{inner}": item for inner, item in value.items()})
        else:
            flat[key] = value
    return flat


def read_table(table: Table, request: Request, goes_on: bool = False) -> Rows:
    """A table `goes_on` from an earlier batch, which has shown that a row is an example."""
    report = table.report
    if not table.lines:
        if request.labelled:
            raise TprogError(" ".join([f"{report.name} has no rows of data.", *report.skips()]))
        return Rows(report, [], [], [])
    if table.parsed.text is None:
        table = examples.with_lists(table)
        if outputs := read_outputs(table, request):
            return outputs
        table = (None if goes_on else examples.by_sentence(table, request)) or table
    texts, label = choose_columns(table, request)
    check_reading(table, texts, label, request)
    report.found.append(f"text in {'columns' if texts[1:] else 'column'} {table.show(*texts)}")
    layout = Layout(
        encoding=request.options.encoding,
        separator=table.parsed.separator or None,
        sheet=request.options.sheet,
        text_columns=tuple(table.name(column) or column + 1 for column in texts),
        label_column=None if label is None else table.name(label) or label + 1,
        width=len(table.columns),
        label_was_named=request.names_labels,
    )
    inputs = examples.inputs_of(table, texts, request)
    if label is None:
        return Rows(report, inputs, [None] * len(inputs), table.lines, layout=layout)
    report.found.append(f"labels in column {table.show(label)}")
    rows = Rows(report, inputs, list(table.columns[label]), table.lines, layout=layout)
    return examples.shape_targets(rows, request)


def read_texts(path: Path, request: Request) -> Rows:
    """A file's texts, for a caller that takes the label from its name."""
    saved = Layout(encoding=request.saved.encoding)
    rows = read_file(path, replace(request, labelled=False, labels=(), alone=False, saved=saved))
    kept = [row for row, given in enumerate(rows.inputs) if "".join(given).strip()]
    inputs = [rows.inputs[row] for row in kept]
    rows.inputs = [given.strip() if isinstance(given, str) else given for given in inputs]
    rows.lines = [rows.lines[row] for row in kept]
    rows.layout = Layout(rows.layout.format, rows.layout.encoding)
    return rows
