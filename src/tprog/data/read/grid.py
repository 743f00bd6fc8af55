"""Making a table of rows of cells, which may be padded, ragged or below a title."""

import re
from collections import Counter
from collections.abc import Sequence

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.column import NUMBER, Column, as_columns, spread
from tprog.data.read.table import Parsed, Report, Request, Row, Table

# Qualtrics and SurveyMonkey describe each column in further rows below its name.
_SURVEY_HEADER = re.compile(r'\{"ImportId":|Open-Ended Response$')
_TOP = 40  # rows among which the header is sought


def table_from_grid(
    rows: list[Row], parsed: Parsed, report: Report, request: Request, above: Table | None
) -> Table:
    """`above` is the table that these rows continue."""
    filled = [row for row in rows if "".join(row[1]).strip()]
    if above:
        header = above.header
        width = len(above.columns)
        start = 0
    else:
        header, width, start = _find_start(filled, report, request) if filled else (None, 1, 0)
    if request.labelled:
        kept = _without_repeats([row for row in filled if row[0] >= start], header, report)
    else:  # an empty text still gets an answer, but only in one column can it be a blank line
        end = filled[-1][0] if filled and (width > 1 or not rows[-1][1]) else float("inf")
        kept = [row for row in rows if start <= row[0] <= end and (row[1] or width == 1)]
    if parsed.even_out and any(len(cells) != width for _, cells in kept):
        kept = parsed.even_out(kept, width)
    cells = ([row[c] and row[c].strip() for _, row in kept] for c in range(width))
    blank = dict(rows).keys() - dict(filled).keys() if len(filled) < len(rows) else ()
    breaks = [index for index, (line, _) in enumerate(kept) if index and line - 1 in blank]
    return Table(
        report, parsed, header, as_columns(cells, header), [line for line, _ in kept], breaks
    )


def _find_start(
    rows: list[Row], report: Report, request: Request
) -> tuple[list[str] | None, int, int]:
    """The header, the table's width, and the line on which its data begins."""
    if more := [line for line, cells in rows[1:3] if any(map(_SURVEY_HEADER.match, cells))]:
        report.found.append(f"a header down to {report.places(more[-1:])}")
        return list(map(str.strip, rows[0][1])), len(rows[0][1]), more[-1] + 1
    sample = [tuple(map(str.strip, cells)) for _, cells in spread(rows)]
    widths = Counter(map(len, sample))
    width, count = widths.most_common(1)[0]
    if count < 0.8 * len(sample):  # unquoted texts make rows longer
        width = min([width, *(w for w, n in widths.items() if w > 1 and n >= 0.1 * len(sample))])
    # Without copies, a header that is repeated further down cannot pass for data.
    distinct = dict.fromkeys(row for row in sample if len(row) == width)
    columns = [Column(cells) for cells in zip(*distinct, strict=True)]
    needed = min(2, sum(column.filled > 0.5 for column in columns))
    above: list[Row] = []  # what may be the header: neither a title, a comment nor data
    for line, cells in rows[:_TOP]:
        cells = list(map(str.strip, cells))
        classes = [c.counts[cell] for cell, c in zip(cells, columns, strict=False) if c.are_classes]
        if len(cells) >= width and min(classes, default=0) > 1:
            break
        if sum(map(bool, cells)) >= needed and (cells[0][:2] != "# " or len(cells) == width):
            above.append((line, cells))
    else:
        # Among pairs of words, one such as "type" is an example and no header below a title.
        above = above[:1] if all(column.words == 1 for column in columns) else above[:5]
    first = (above or [(line, cells)])[0]
    header = _header(above or [first], columns, report, request)
    line = header[0] if header else first[0]
    if titles := [number for number, _ in rows[:_TOP] if number < line]:
        report.remarks.append(f"ignored above the table: {report.places(titles)}")
    report.found.append("a header" if header else "no header")
    return (header[1], len(header[1]), line + 1) if header else (None, width, line)


def _header(top: list[Row], columns: list[Column], report: Report, request: Request) -> Row | None:
    """The row that has usual names, or is unlike the data below it. In doubt, ask."""
    options = request.options
    if options.header is False:
        return None
    line, cells = top[0]
    if cells == list(map(str, range(len(columns)))) and not all(c.numeric for c in columns):
        return line, [""] * len(cells)  # pandas numbers columns that have no names
    wanted = [*options.columns, *request.saved.text_columns]
    # Words such as "question" name columns, but they are labels too.
    recurring = {cell for c in columns if c.recurs for cell, n in c.counts.items() if n > 1}
    top = [row for row in top if not request.known_share(row[1]) or "text" in row[1]]
    named = [row for row in top if names.is_header(set(row[1]) - recurring, wanted)]
    if found := named or [row for row in reversed(top[:3]) if _is_odd(row[1], columns)]:
        return max(
            found, key=lambda r: (sum(map(bool, r[1])), names.is_header(r[1]), "text" in r[1])
        )
    if options.header:
        return line, cells
    pairs = list(zip(cells, columns, strict=False))
    lone = any(c.are_classes and c.singles <= 2 and c.counts[cell] == 1 for cell, c in pairs)
    is_data = any(len(cell.split()) > 5 or NUMBER.fullmatch(cell) for cell in cells)
    if top and lone and not is_data and recurring.isdisjoint(cells) and not request.saved.width:
        doubt = f"{brief(cells)} may name the columns, or be an example"
        raise report.error(line, f"{doubt}. Give --header or --no-header.")
    return None


def _is_odd(cells: list[str], columns: list[Column]) -> bool:
    """Whether a row without a usual name is still clearly no example."""
    pairs = [(cell, column) for cell, column in zip(cells, columns, strict=False) if cell]
    if any(NUMBER.fullmatch(cell) or (c.recurs and c.counts[cell] > 1) for cell, c in pairs):
        return False
    for cell, column in pairs:
        others = Column([value for value in column.counts if value != cell])
        is_unlike = others.shape not in (None, Column([cell]).shape)
        if is_unlike or (others.numeric and len(others.values) > 1):
            return True
    short = all(len(cell.split()) <= 5 or cell[-1] in "?:" for cell, _ in pairs)
    text = any(names.suggests(cell, names.TEXT) for cell in cells)
    if len(columns) == 1:
        return text and " " not in cells[0] and columns[0].words >= 2
    if short and any(names.suggests(cell, names.LABEL) for cell in cells) and text:
        return True
    # Beside a label that occurs nowhere else: names, words that no text has, or another style.
    classes = [(cell, column) for cell, column in pairs if column.are_classes]
    usual = [value for _, c in classes for value, count in c.counts.items() if count > 1]
    styles = {(value[0].islower(), " " in value) for value in usual}
    restyled = any((cell[0].islower(), " " in cell) not in styles for cell, _ in classes)
    titles = restyled and all(cell[0].isupper() for cell, _ in pairs)
    phrases = any(" " in cell for cell, _ in classes) and " " not in "".join(usual)
    named = any(len(cell.split()) == 2 and names.is_known(cell.split()[1]) for cell in cells)
    unseen = all(" " not in cell and column.items.count(cell) <= 1 for cell, column in pairs)
    rare = any(column.singles <= 2 for _, column in classes)
    if titles or (unseen and max(column.words for column in columns) > 4):
        return bool(classes) and short
    return short and rare and (phrases or named or unseen)


def _without_repeats(rows: list[Row], header: Sequence[str] | None, report: Report) -> list[Row]:
    """Without copies of the header, and a last row of totals."""
    kept = []
    for line, cells in rows:
        if header and cells[0].strip() == header[0] and list(map(str.strip, cells)) == header:
            report.skip("the header again", line)
        else:
            kept.append((line, cells))
    name, *sums = filter(None, map(str.strip, kept[-1][1])) if len(kept) > 2 else [""]
    total = name.lower().rstrip(":") in ("total", "totals", "grand total", "sum")
    others = (cell.strip() for _, cells in kept[:-1] for cell in cells)
    if total and sums and all(map(NUMBER.fullmatch, sums)) and set(sums).isdisjoint(others):
        report.skip("totals", kept.pop()[0])
    return kept
