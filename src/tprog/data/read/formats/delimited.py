"""CSV, TSV and their kin. CleverCSV finds the dialect."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.column import Column, share, spread
from tprog.data.read.table import Parsed, Row, Table
from tprog.data.read.text import Source
from tprog.support.errors import TprogError

ENDINGS = (".csv", ".tsv", ".tab", ".psv")
WHITE_SPACE = {"tab": "\t", "\\t": "\t", "\t": "\t", "space": " ", " ": " "}
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_SPELLED = WHITE_SPACE | {"comma": ",", "semicolon": ";"}
_HINT = re.compile(r'"?sep=(.)"?[ ,;\t]*', re.IGNORECASE)
_RULE = re.compile(r" *:?-{3,}:? *")
_NO_SEPARATOR = "\x1f"
_LONGEST_CELL = 2**31 - 1  # the default is only 128 kB
_TOP = 40  # lines, among which a header may be
_SAMPLE = 300  # lines


def recognises(source: Source) -> bool:
    options = source.options
    stated = (options.separator, options.text_column, options.header) != (None, None, None)
    if source.ending in ENDINGS or stated:
        return True
    separator = _separator(source)
    lines = [line + "\n" for line in source.head[:_SAMPLE] if line.strip()]
    if not separator:
        return False
    split = [row for row in csv.reader(lines, delimiter=separator[0]) if len(row) > 1]
    if separator in _headed(source, 5) or not split:
        return bool(split)
    even = Counter(map(len, split)).most_common(1)[0][1] >= 0.8 * len(split)
    ends = (Column([row[end].strip() for row in split]) for end in (0, -1))
    labelled = len(split) > 2 and any(profile.repeats for profile in ends)
    # In prose a space follows a comma or a semicolon; between fields one seldom does.
    spaced = (s.count(separator) == s.count(separator + " ") for s in lines if separator in s)
    prose = separator != "\t" and share(spaced) > 0.9
    if source.alone:
        return labelled or (even and not prose)
    return (labelled and not prose) or (even and separator == "\t")


def _headed(source: Source, top: int) -> list[str]:
    """The separators that make a header of one of the first lines, with rows below it."""
    wanted = [*source.options.columns, *source.saved.text_columns]
    lines = [line for line in source.head[:_SAMPLE] if line.strip()]
    return [
        each
        for each in filter(None, dict.fromkeys([*SEPARATORS, source.saved.separator]))
        for index, line in enumerate(lines[:top])
        if each in line and names.is_header(line.split(each), wanted)
        if share(each in below for below in lines[index:]) >= 0.6
    ]


def _separator(source: Source) -> str:
    """It is empty for a single column, whose texts may hold commas."""
    csv.field_size_limit(_LONGEST_CELL)
    lines = [line for line in source.head[:_SAMPLE] if line.strip()] or [""]
    given = source.options.separator
    if given is not None and (not given or set(given) & set('"\n\r')):
        raise TprogError("--separator cannot be empty, or hold a quote or a line break.")
    hint = _HINT.fullmatch(lines[0])
    given = _SPELLED.get(given, given) if given else hint and hint[1]
    known = [given] if given else _headed(source, _TOP)
    if not known and names.is_known(lines[0].strip(' "')):
        return ""
    usual = filter(None, dict.fromkeys([source.saved.separator, *SEPARATORS]))
    common = known or [each for each in usual if share(each in line for line in lines) >= 0.5]
    found = _dialect(source, common).delimiter if len(common) > 1 else ""
    return found if found in common else next(iter(common), "")


def _dialect(source: Source, separators: list[str]) -> Any:
    """Only for what is in doubt, as CleverCSV takes longer to import than most files to read."""
    import clevercsv

    sample = "\n".join(line for line in source.head[:_SAMPLE] if line.strip()).replace("\0", "")
    found = clevercsv.Detector().detect(sample, delimiters=separators)
    return found or clevercsv.dialect.SimpleDialect("", '"', "")


def parse(source: Source) -> Parsed:
    separator = _separator(source)
    shown = f"separated by {SEPARATORS.get(separator) or repr(separator)}"
    source.report.found.append(shown if separator else "one column")
    lines = (each for each in source.lines() if each[0] > 1 or not _HINT.fullmatch(each[1]))
    if separator == " " or _is_plain_tsv(source, separator):
        rows: Any = ((n, line.split(separator) if line.strip(" ") else []) for n, line in lines)
    else:
        rows = _records(lines, separator or _NO_SEPARATOR, source)
    rows = chain((row for row in islice(rows, _TOP) if not _is_rule(row[1])), rows)
    even_out = partial(_even_out, source, separator)
    return Parsed(rows, grid=True, separator=separator, even_out=even_out, check=_check_quotes)


def _is_rule(cells: list[str]) -> bool:
    """The dashes that Markdown and databases put under a header."""
    filled = [cell for cell in cells if cell.strip()]
    return len(filled) > 1 and all(map(_RULE.fullmatch, filled))


def _is_plain_tsv(source: Source, separator: str) -> bool:
    """Many TSV files quote nothing, so that a text may begin with a quotation mark."""
    if separator != "\t":
        return False
    lines = source.sample().split("\n")
    cells = (cell.strip() for line in lines if '"' in line for cell in line.split("\t"))
    closed = [re.fullmatch(r'"(?:[^"]|"")*+"', cell) for cell in cells if cell[:1] == '"']
    stray = not all(closed) and sum(map(bool, closed)) < len(lines)
    widths = Counter(line.count("\t") for line in lines if line.strip())
    return stray and min(widths) == max(widths, key=widths.__getitem__)


def _records(lines: Iterator[tuple[int, str]], separator: str, source: Source) -> Iterator[Row]:
    """Rows of cells, each with the line on which it begins."""
    one = separator if len(separator) == 1 else _NO_SEPARATOR  # all that `csv` takes
    head = [line.strip() for line in source.head if line.strip()]
    gap = re.escape(separator)
    single = share("'" in (line[0], line[-1]) for line in head) > 0.9
    single = single and _dialect(source, [separator]).quotechar == "'"
    standard = _is_standard(source.head, one)
    escaped = not standard and _dialect(source, [separator]).escapechar == "\\"
    padded = not standard and share(re.search(f'" +{gap}', s) for s in head if '"' in s) > 0.5
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        for number, line in lines:
            line = line.replace('\\"', '""') if escaped else line
            taken.append((number, line.replace(separator, one) + "\n"))
            yield taken[-1][1]

    reader = csv.reader(
        feed(),
        delimiter=one,
        quotechar="'" if single else '"',
        skipinitialspace=re.search(f'(?m)(^|{gap}) +"[^"]', source.sample()) is not None,
        strict=not padded,
    )
    while True:
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            row = _loose_record(taken, one, source)
        yield taken[0][0], row if one == separator else [c.replace(one, separator) for c in row]
        taken.clear()


def _is_standard(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error as error:
        return "end of data" in str(error)  # these are only the first lines
    return True


def _loose_record(taken: list[tuple[int, str]], separator: str, source: Source) -> list[str]:
    """A record that `csv` refuses, as its inner quotes are not doubled or its cells are padded."""
    import clevercsv

    number, line = taken[0]
    if len(taken) > 1 or line.count('"') < 2:
        if len(taken) == 1 and not source.labelled:
            return line.split(separator)
        raise source.report.error(
            number,
            "a quotation mark opens a field and nothing closes it. Close it, and double any "
            'quotation mark inside the field ("").',
        )
    line = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line.rstrip("\n")).replace('\\"', '""')
    clevercsv.field_size_limit(_LONGEST_CELL)
    return next(clevercsv.reader([line.replace("\0", "")], delimiter=separator))


def _even_out(source: Source, separator: str, rows: list[Row], width: int) -> list[Row]:
    """Give every row `width` cells, None for those it lacks, and return those that can be trusted.

    Extra cells are either stray, or the pieces of a text that lacked its quotes. The labels to
    the right of the text tell which; if there are none, a space after the separator does.
    """
    for _, row in rows:
        while len(row) > width and not row[-1].strip():
            row.pop()
    regular = [row for _, row in rows if len(row) == width]
    columns = [Column([row[c].strip() for row in regular]) for c in range(width)]
    text = max(range(width), key=lambda c: columns[c].bulk)
    labels = {c: set(columns[c].cells) for c in range(text + 1, width) if columns[c].are_classes}
    padded = share(row[-1].startswith(" ") for row in spread(regular)) > 0.5
    report = source.report
    trusted = []
    mended: dict[str, list[int]] = {}
    for line, row in rows:
        if (extra := len(row) - width) > 0:
            in_place = all(row[c].strip() in known for c, known in labels.items())
            shifted = all(row[c + extra].strip() in known for c, known in labels.items())
            prose = row[text + 1].startswith(" ") and not padded
            how = "cells past the last column were ignored"
            if separator and (shifted and not in_place if labels else prose):
                row[text : text + extra + 1] = [separator.join(row[text : text + extra + 1])]
                how = f"an unquoted {brief(separator)} was read as part of the text"
            elif source.labelled and not in_place:
                report.skip("more cells than the table has columns", line)
                continue
            mended.setdefault(how, []).append(line)
        trusted.append((line, row[:width] + [None] * -extra))
    report.remarks += (f"{how} in {report.count(lines)}" for how, lines in mended.items())
    return trusted


def _check_quotes(table: Table, label: Column | None) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next one."""
    gap = table.parsed.separator
    labels = set(label.counts if label else ())
    for column in table.columns if gap else ():
        for number, cell in zip(table.lines, column.cells, strict=True):
            if type(cell) is not str or "\n" not in cell:
                continue
            lines = [line.split(gap) for line in cell.split("\n") if line.strip()]
            # The first line lacks the cells before the quote, and the last those after it.
            whole = all(len(cells) >= len(table.columns) for cells in lines[1:-1])
            tight = sum(any(each[:1] != " " for each in cells[1:]) for cells in lines)
            labelled = sum(len(c) > 1 and not labels.isdisjoint(map(str.strip, c)) for c in lines)
            # The rows that are left may lack some of the labels.
            like_rows = max(labelled, tight if tight >= (3 if labels else 2) else 0)
            if not whole or like_rows < max(0.8 * len(lines) - 1, 1):
                continue
            doubt = f"a quotation mark makes one cell of {len(lines)} lines that look like rows"
            if '"' not in cell:
                remedy = 'Double it ("") and quote its cell, or name the --text-column to keep it.'
                raise table.report.error(number, f"{doubt}. {remedy}")
            # Only a program that meant this cell would have doubled the quotes inside it.
            table.report.remarks.append(f"{table.report.places([number])}: {doubt}")
