"""Input to predict on, a batch at a time. It imports less than `sources`, to start quickly."""

import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from msgspec import structs

from tprog.data.read import names
from tprog.data.read.examples import by_sentence
from tprog.data.read.file import read_table, tabulate
from tprog.data.read.formats import FORMATS, check_format, conll, delimited, find_format, parse
from tprog.data.read.table import Parsed, Report, Request, Table
from tprog.data.read.text import Source, open_file
from tprog.data.tokens import split_all
from tprog.program.program import Program
from tprog.settings import ReadOptions
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

_BATCH = 2_000  # rows
_WINDOW = 4 << 20  # the bytes of a file from which its encoding and format are found
_JSON_DOCUMENT = re.compile(r'\s*[\[{][\s\[{]*"[^"\n]*\w')
_TRIAL = 200  # rows, to tell a table from plain text that looks like one


@dataclass(frozen=True)
class Batch:
    """`sequences` has the tokens of each row of `table`, or of each sentence if a row is a token.

    `rows` are the same rows as the format gave them, and `inputs` the texts before splitting.
    """

    table: Table
    rows: list[Any]
    sequences: list[list[str]]
    inputs: list[Any]

    @property
    def header(self) -> Sequence[str]:
        return self.table.header or [str(column.number) for column in self.table.columns]

    def cells(self) -> Iterator[list[tuple[str, Any]]]:
        """Each row, as pairs of a column's name and its cell."""
        header = self.header
        rows = zip(*(column.cells for column in self.table.columns), strict=True)
        return (list(zip(header, row, strict=True)) for row in rows)

    def records(self) -> Iterator[list[tuple[str, Any]]]:
        """Like `cells`, but a JSON object keeps just its own fields, nested as they were."""
        if self.table.parsed.grid or self.table.header is None:
            return self.cells()
        return (list(record.items()) for _, record in self.rows)


def batch_of_texts(texts: list[str], program: Program) -> Batch:
    rows = [(number, {"text": text}) for number, text in enumerate(texts, 1)]
    table = tabulate(rows, Parsed(rows), Report("the texts"), Request(ReadOptions()))
    return Batch(table, rows, list(map(program.tokenize, texts)), texts)


def read_batches(
    file: Path | IO[bytes], program: Program, options: ReadOptions, monitor: Monitor
) -> Iterator[Batch]:
    """Every row or line, in order. Those of a stream are given as soon as they arrive."""
    check_format(options.format)
    request = replace(Request.for_program(program, options), labelled=False)
    is_file = isinstance(file, Path)
    label = str(file) if is_file else "the input"
    with open_file(file, label) as stream:
        is_live = not is_file and not file.seekable()  # type: ignore[union-attr]
        source = Source(stream, label, request, None if is_live else _WINDOW)
        name = _file_format(source, request) if is_file else _piped_format(source, request)
        parsed = parse(source, name)
        report = source.report
        table = None
        told = 0
        for rows in _batches(parsed, source, request, is_live):
            table = tabulate(rows, parsed, report, request, table)
            read = read_table(table, request, goes_on=told > 0)
            if read.inputs and not told and name != "lines":
                monitor.note(f"Read as: {', '.join(report.found)}")
            told += len(read.inputs)
            _pass_on(report, monitor)
            if read.inputs:
                request = replace(request, saved=read.layout)
            yield Batch(
                table, rows, split_all(read.inputs, program.tokenizer, program.marks), read.inputs
            )
            del report.found[3:]


def _pass_on(report: Report, monitor: Monitor) -> None:
    while report.remarks:
        monitor.note(report.remarks.pop(0))
    while report.warnings:
        monitor.warn(report.warnings.pop(0))


def _batches(
    parsed: Parsed, source: Source, request: Request, is_live: bool
) -> Iterator[list[Any]]:
    rows = iter(parsed.rows)
    batch = []
    may_hold_tokens = parsed.grid and request.kind == "tagging"
    for row in rows:
        batch.append(row)
        # A blank line is an empty text, unless nothing follows it.
        is_blank = parsed.grid and not "".join(row[1]).strip()
        if (len(batch) >= _BATCH or (is_live and source.waiting)) and not is_blank:
            if may_hold_tokens and _has_token_rows(batch, parsed, request):
                batch += rows  # a sentence may go on in the next batch
            may_hold_tokens = may_hold_tokens and len(batch) == 1
            yield batch
            batch = []
    if batch:
        yield batch


def _has_token_rows(rows: list[Any], parsed: Parsed, request: Request) -> bool:
    table = tabulate(rows, parsed, Report("the input"), request)
    return bool(table.lines) and by_sentence(table, request) is not None


def _is_stated(options: ReadOptions) -> bool:
    return any(x is not None for x in (options.format, options.separator, options.text_column))


def _file_format(source: Source, request: Request) -> str:
    """A sign that plain text can show counts only if names or labels bear it out."""
    name = find_format(source)
    named = source.ending in (*delimited.ENDINGS, *conll.ENDINGS) or _is_stated(request.options)
    if not FORMATS[name].weak or named or request.options.header is not None:
        return name
    table = _trial(source, name, request)
    if table is None:
        return "lines"
    wanted = request.saved.text_columns
    tabs = all("\t" in line for line in source.head if line.strip() and line[0] != "#")
    is_numbered = any(str(column).isdigit() for column in wanted)
    if name == "conll" and request.kind != "tagging":
        return "csv" if tabs and (is_numbered or _has_labels(table, request)) else "lines"
    by_names = len(table.columns) > 1 and names.is_header(table.header or (), wanted)
    by_tabs = tabs and (is_numbered or (name == "conll" and len(table.lines) > 1))
    by_names = by_names and name in ("csv", "conll")
    return name if by_names or by_tabs or _has_labels(table, request) else "lines"


def _piped_format(source: Source, request: Request) -> str:
    """A line is an input, unless the first names the text or is as the training data's were."""
    options = request.options
    if (
        _is_stated(options)
        or options.header
        or any(each.binary and each.module.recognises(source) for each in FORMATS.values())
    ):
        return find_format(source)
    while b"\n" not in source.start and b"\r" not in source.start and not source.is_whole:
        source.read_to(len(source.start))
    first = next(iter(source.head), "")
    saved = [name for name in request.saved.text_columns if isinstance(name, str)]
    wanted = [name for name in (*saved, "text", "tokens") if not name.isdigit()]
    keys = "|".join(re.escape(name.rpartition(".")[2]) for name in wanted)
    if re.match(rf'\s*(\[\s*)?\{{\s*(".*[{{,]\s*)?"({keys})"\s*:', first):
        name = find_format(source)
        return name if name in ("prodigy", "spacy", "label-studio") else "json"
    if _is_piped_header(first, wanted, request) and options.header is None:
        return "csv"
    if request.saved.format == "fasta" and first.startswith(">"):
        return "fasta"
    if request.saved.format in ("conll", "conllu") and _may_begin_conll(first, request):
        source.read_to(1 << 14)
        name = "conllu" if FORMATS["conllu"].module.recognises(source) else "conll"
        table = _trial(source, name, request)
        tabs = conll.uses_tabs(source.head) and FORMATS[name].module.recognises(source)
        if table and len(source.head) > 1 and (tabs or _has_labels(table, request)):
            return name
    if (meant := _seems_meant(source, first)) and options.header is None:
        source.report.warnings.append(
            f"Each line of the input is read as one text, though it begins as {meant.upper()} "
            f"does. To read it so, give --format {meant}; to keep this, --format lines."
        )
    return "lines"


def _seems_meant(source: Source, first: str) -> str | None:
    """The format of a document or a table whose first line does not settle how to read it."""
    if _JSON_DOCUMENT.match("\n".join(source.head[:3])):
        return "json"
    cells = re.split(r"\t|[,;|](?! )", first)
    is_saved = first.strip(' "') in source.saved.text_columns
    return "csv" if is_saved or names.is_header(cells) else None


def _is_piped_header(line: str, wanted: list[str], request: Request) -> bool:
    for separator in filter(None, [*delimited.SEPARATORS, request.saved.separator]):
        cells = line.split(separator)
        others = [cell for cell in cells if names.plain(cell) not in map(names.plain, wanted)]
        if len(cells) > 1 and len(others) < len(cells):
            # "Call, text, or write" is a sentence, though it has a cell named text.
            is_prose = separator != "\t" and all(cell.startswith(" ") for cell in cells[1:])
            is_name = (names.is_known(c.strip()) or names.is_metadata(c) for c in others)
            return not is_prose or not others or any(is_name)
    return False


def _may_begin_conll(line: str, request: Request) -> bool:
    fields = line.split()
    is_token = len(fields) in (2, request.saved.width) and request.known_share(fields[1:]) > 0
    return (
        is_token or "\t" in line or line.startswith(conll.DOCUMENT) or conll.is_comment(line, False)
    )


def _trial(source: Source, name: str, request: Request) -> Table | None:
    """The first rows as this format reads them, if it can."""
    options = structs.replace(request.options, encoding=source.encoding)
    copy = Source(io.BytesIO(source.start), "the input", replace(request, options=options), _WINDOW)
    try:
        parsed = parse(copy, name)
        return tabulate(list(itertools.islice(parsed.rows, _TRIAL)), parsed, copy.report, request)
    except TprogError:
        return None


def _has_labels(table: Table, request: Request) -> bool:
    """Whether one column holds the program's labels, and not just more of its tokens."""
    tagging = request.kind == "tagging"
    if tagging and table.parsed.grid:
        return False
    columns = [column.items if tagging else column.values for column in table.columns]
    known = [request.known_share(column) > 0.8 for column in columns]
    symbols = request.symbols if tagging else frozenset()
    pairs = zip(known, columns, strict=True)
    return not all(known) and any(k and not symbols.issuperset(map(str, c)) for k, c in pairs)
