"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Sequence

from tprog.data.labels import brief
from tprog.data.options import ReadOptions
from tprog.data.readers.decoding import split_lines
from tprog.data.readers.grid import Row, names_columns, table_from_grid
from tprog.data.readers.profile import Profile
from tprog.data.readers.rows import Report, Request, Rows, share
from tprog.data.readers.table import read_table
from tprog.errors import TprogError

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_HINT = re.compile(r'\A"?sep=(.)"?[ ,;\t]*(?=\n)', re.IGNORECASE)
_SAMPLE_LINES = 300


def read_delimited(text: str, report: Report, request: Request, separator: str | None) -> Rows:
    """`separator` is the one that `find_separator` found, if any."""
    text = _HINT.sub("", text)
    if separator is None:  # a single column, whose texts may hold commas
        rows = [[cell] for cell in split_lines(text)]
        lines: Sequence[int] = range(1, len(rows) + 1)
        if '"' in text:
            rows, lines = _records(text, "\x1f", report)
        report.found.append("one column")
    else:
        rows, lines = _records(text, separator, report)
        report.found.append(f"separated by {_SEPARATORS.get(separator) or brief(separator)}")
    return read_table(table_from_grid(rows, lines, report, request, separator or ""), request)


def find_separator(text: str, request: Request, trusting: bool) -> str | None:
    """The separator that makes a table of the text. If `trusting`, it need not look labelled."""
    options = request.options
    if options.separator is not None:
        if not options.separator or set(options.separator) & set('"\n\r'):
            raise TprogError("--separator cannot be empty, or hold a quote or a line break.")
        return _SPELLED.get(options.separator, options.separator)
    if hint := _HINT.match(text):
        return hint[1]
    head = text[: 1 << 19].split("\n")
    sample = [
        line + "\n"
        for line in head[: min(_SAMPLE_LINES, max(1, len(head) - (len(text) > 1 << 19)))]
    ]
    scores = {each: _score(sample, each, options, trusting) for each in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else None


def _score(sample: list[str], separator: str, options: ReadOptions, trusting: bool) -> float:
    if not any(separator in line for line in sample):
        return 0
    csv.field_size_limit(2**31 - 1)
    quoting = csv.QUOTE_NONE if _is_plain_tsv(sample, separator) else csv.QUOTE_MINIMAL
    parsed = csv.reader(sample, delimiter=separator, skipinitialspace=True, quoting=quoting)
    rows = [row for row in parsed if "".join(row).strip()]
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0
    width, count = Counter(map(len, split)).most_common(1)[0]
    headers = [
        i
        for i, row in enumerate(rows[:40])
        if sum(map(bool, row)) > 1 and names_columns(row, options)
    ]
    below = rows[headers[0] :] if headers else rows
    headed = bool(headers) and share(len(row) >= len(below[0]) for row in below) >= 0.7
    headed = headed and (trusting or all(len(cell.split()) <= 3 for cell in below[0]))
    if len(split) < 0.6 * len(rows) and not headed:
        return 0
    regular = [[cell.strip() for cell in row] for row in split if len(row) == width]
    steady = count >= 0.8 * len(split)
    columns = (
        [*zip(*regular, strict=True)]
        if steady
        else [[r[e].strip() for r in split] for e in (0, -1)]
    )
    labelled = any(Profile(cells).repeats for cells in columns) and len(split) > 3
    # In prose a space follows a comma or a semicolon; between fields one seldom does.
    prose = (
        separator != "\t"
        and share(
            line.count(separator) == line.count(separator + " ")
            for line in sample
            if separator in line
        )
        > 0.9
    )
    if not (
        headed
        or (labelled and (trusting or not prose))
        or (steady and (trusting or separator == "\t") and not prose)
    ):
        return 0
    return count / len(rows) + headed + 0.5 * labelled - 0.4 * prose


def _is_plain_tsv(lines: Sequence[str], separator: str) -> bool:
    """Many TSV files quote nothing, so that a text may begin with a quotation mark."""
    if separator != "\t" or len({line.count("\t") for line in lines if line.strip()}) > 1:
        return False
    cells = (cell.strip() for line in lines if '"' in line for cell in line.split("\t"))
    return any(cell[:1] == '"' and not re.fullmatch(r'"(?:[^"]|"")*+"', cell) for cell in cells)


def _records(text: str, separator: str, report: Report) -> tuple[list[Row], Sequence[int]]:
    """Rows of cells, and the line on which each begins."""
    lines = split_lines(text)
    if '"' not in text or separator == " " or _is_plain_tsv(lines, separator):
        rows = [line.split(separator) if line else [] for line in lines]
        return rows, range(1, len(lines) + 1)
    if len(separator) == 1 and f'{separator} "' not in text[:2000] and '\n "' not in text[:2000]:
        csv.field_size_limit(2**31 - 1)
        reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True)
        rows, starts = [], [1]
        try:
            for row in reader:
                rows.append(row)
                starts.append(reader.line_num + 1)
            if not any(cell.lstrip(" ")[:1] == '"' != cell[:1] for row in rows for cell in row):
                return rows, starts[:-1]
        except csv.Error:
            pass
    return _loose_records(text, separator, report)


def _loose_records(text: str, separator: str, report: Report) -> tuple[list[Row], list[int]]:
    """For what the `csv` module refuses or misreads: padded, escaped and undoubled quotes."""
    gap = re.escape(separator)
    pad = " *+" if separator == "\t" else r"[ \t]*+"
    end = rf"{pad}(?={gap}|\n|\Z)"
    field = re.compile(
        rf'(?:{pad}"(?P<doubled>(?:[^"]++|"")*+)"{end}'
        rf'|{pad}"(?P<escaped>(?:[^"\\\n]++|\\.)*+)"{end}'
        rf'|{pad}"(?P<undoubled>[^\n]{{0,10000}}?)"{end}'
        rf"|(?P<bare>(?:(?!{gap})[^\n])*+))(?P<after>{gap}|\n|\Z)"
    )
    rows: list[Row] = []
    starts, row, line, start = [], [], 1, 1
    for match in field.finditer(text):
        doubled, escaped, undoubled, bare, after = match.groups()
        if doubled is not None:
            row.append(doubled.replace('""', '"'))
            line += doubled.count("\n")
        elif bare is None:
            row.append(undoubled if escaped is None else escaped.replace('\\"', '"'))
        elif separator not in "\t\x1f" and bare[:1] == '"' and bare.count('"') == 1:
            raise report.error(
                line,
                "a quotation mark opens a field and nothing closes it. Close it, and double any "
                'quotation mark inside the field ("").',
            )
        else:
            row.append(bare)
        if after != separator:
            rows.append([] if bare == "" and len(row) == 1 else row)
            starts.append(start)
            row, line, start = [], line + 1, line + 1
    return rows, starts
