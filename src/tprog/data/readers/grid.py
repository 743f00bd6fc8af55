"""Finding the table in rows of cells: below any titles, with or without a header."""

import itertools
from collections import Counter
from collections.abc import Sequence

from tprog.data.labels import brief
from tprog.data.options import ReadOptions
from tprog.data.readers import names
from tprog.data.readers.columns import Table
from tprog.data.readers.profile import NUMBER, Profile
from tprog.data.readers.rows import Report, Request, share, spread

Row = list[str]
_TOP = 40  # rows among which the header is sought


def table_from_grid(
    rows: list[Row], lines: Sequence[int], report: Report, request: Request, separator: str = ""
) -> Table:
    """Cells are not yet stripped. `separator` rejoins a text that lacked its quotes."""
    filled = [index for index, row in enumerate(rows) if "".join(row).strip()]
    body = [rows[index] for index in filled]
    start, header = _find_start(body, request) if body else (0, None)
    if titles := [lines[index] for index in filled[: start - (header is not None)]]:
        report.remarks.append(f"ignored above the table: {report.places(titles)}")
    report.found.append("no header" if header is None else "a header")
    kept = filled[start:]
    if kept and not request.labelled:  # an empty cell still gets an answer
        last = len(rows) if len(rows[kept[0]]) == 1 else kept[-1] + 1
        first = filled[start - 1] + 1 if start else kept[0]
        kept = [
            index
            for index in range(first, last)
            if len(rows[index]) > 1 or rows[index] == [""] or "".join(rows[index]).strip()
        ]
    if header is not None and request.labelled:
        top = rows[filled[start - 1]]
        for index in (again := {index for index in kept if rows[index] == top}):
            report.skip("a repeat of the header", lines[index])
        kept = [index for index in kept if index not in again]
    width = _usual_width([rows[index] for index in spread(kept)]) if header is None else len(header)
    if any(len(rows[index]) != width for index in kept):
        kept = _even_out(rows, kept, width, lines, report, separator, request.labelled)
    columns = [list(map(str.strip, cells)) for cells in zip(*(rows[i] for i in kept), strict=True)]
    breaks = [row for row, (a, b) in enumerate(itertools.pairwise(kept), 1) if b > a + 1]
    return Table(report, header, [*columns], [lines[index] for index in kept], breaks)


def names_columns(row: Row, options: ReadOptions) -> bool:
    """Whether a row holds a usual column name, or one that the user gave, and only short cells."""
    given = {
        names.plain(part)
        for option in (options.label_column, options.text_column)
        for name in (option if isinstance(option, tuple | list) else [option])
        if isinstance(name, str)
        for part in (name, *name.split(","))
        if not part.strip().isdigit()
    } - {""}
    cells = [cell.strip() for cell in row if cell.strip()]
    if any(names.plain(cell) in given for cell in cells if len(cell) < 200):
        return True
    return any(map(names.is_known, cells)) and all(len(cell) <= 60 for cell in cells)


def _usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; or the least common one, if unquoted texts make rows ragged."""
    widths = Counter(map(len, rows))
    if not widths:
        return 0
    usual, count = widths.most_common(1)[0]
    if count >= 0.8 * len(rows):
        return usual
    return min([usual, *(w for w, n in widths.items() if w > 1 and n >= 0.1 * len(rows))])


def _find_start(rows: list[Row], request: Request) -> tuple[int, Row | None]:
    """The first row of data, and the header above it."""
    options = request.options
    sample = [list(map(str.strip, row)) for row in spread(rows)]
    width = _usual_width(sample)
    regular = [row for row in sample if len(row) == width]
    profiles = [Profile(cells) for cells in zip(*regular, strict=True)]
    classes = [c for c, profile in enumerate(profiles) if profile.repeats and profile.filled > 0.5]
    needed = min(2, sum(profile.filled > 0.5 for profile in profiles))
    top = [list(map(str.strip, row)) for row in rows[:_TOP]]
    if not request.labelled and len(top[0]) == 1 and width < 3 and names.is_known(top[0][0]):
        needed = 1

    def is_full(row: Row) -> bool:
        comment = row[0].startswith("# ") and len(row) != width
        return sum(map(bool, row)) >= needed and not comment

    def is_data(row: Row) -> bool:
        return any(
            c < len(row)
            and profiles[c].counts[row[c]]
            > 1 + (row in top[top.index(row) + 1 :] or sample.count(row) > 1) * sample.count(row)
            for c in classes
        )

    first_data = next((i for i, row in enumerate(top) if is_data(row)), len(top))
    full = [i for i, row in enumerate(top) if is_full(row) and i <= first_data]
    start = min([*full, first_data]) if full or first_data < len(top) else 0
    if options.header is False:
        return start, None
    above = [i for i in full if i < first_data]
    named = [
        i for i in above[: None if first_data < len(top) else 5] if names_columns(top[i], options)
    ]
    named = [
        i
        for i in named
        if request.known_share([cell for cell in top[i] if names.is_known(cell)]) == 0
        or sum(map(names.is_known, top[i])) > 1
    ]
    if named:
        best = max(named, key=lambda i: (sum(map(bool, top[i])), sum(map(names.is_known, top[i]))))
        return best + 1, top[best]
    if top[start] == list(map(str, range(width))) and not all(p.numeric for p in profiles):
        return start + 1, [""] * width  # pandas numbers columns that have no names
    odd = [i for i in above[:5] if _unlike_data(top[i], profiles, classes, request)]
    if odd and odd[0] <= start + 2:
        best = max(
            odd,
            key=lambda i: (sum(map(bool, top[i])), i * (i + 1 == first_data > 0 and len(odd) < 3)),
        )
        return best + 1, top[best]
    return (start + 1, top[start]) if options.header else (start, None)


def _unlike_data(
    row: Row, profiles: Sequence[Profile], classes: Sequence[int], request: Request
) -> bool:
    """Whether a row without any usual name still looks like a header."""
    cells = [cell for cell in row if cell]
    if any(len(cell) > 80 or NUMBER.fullmatch(cell) for cell in cells):
        return False
    if len(row) < len(profiles) - 1 or request.known_share(cells):
        return False
    pairs = list(zip(row, profiles, strict=False))
    for cell, profile in pairs:
        others = [text for text in profile.texts if text != cell]
        if cell and len(others) > 1 and all(map(NUMBER.fullmatch, others)):
            return True
    prose = [(cell, profile) for cell, profile in pairs if profile.words >= 3]
    if any(len(cell.split()) > max(3, profile.words / 2) for cell, profile in prose):
        return False
    if any(names.suggests(cell, names.TEXT) for cell in cells) and any(
        names.suggests(cell, names.LABEL) for cell in cells
    ):
        return True
    # A label that occurs once is evidence only where other labels do not.
    return any(list(profiles[c].counts.values()).count(1) <= 2 for c in classes)


def _even_out(
    rows: list[Row],
    kept: list[int],
    width: int,
    lines: Sequence[int],
    report: Report,
    separator: str,
    may_skip: bool,
) -> list[int]:
    """Give every row `width` cells, and return those that can be trusted."""
    regular = [
        rows[i] for i in kept if len(rows[i]) >= width and not "".join(rows[i][width:]).strip()
    ]
    columns = [[row[c].strip() for row in regular] for c in range(width)]
    profiles = list(map(Profile, columns))
    text = max(range(width), key=lambda c: profiles[c].bulk)
    checks = {
        c: set(columns[c])
        for c in range(text + 1, width)
        if profiles[c].repeats and profiles[c].filled > 0.5
    }
    padded = share(row[-1].startswith(" ") for row in spread(regular)) > 0.5
    trusted, joined, trimmed = [], [], []
    for index in kept:
        row = rows[index]
        while len(row) > width and not row[-1].strip():
            row.pop()
        extra = len(row) - width
        if extra > 0:
            in_place = all(row[c].strip() in values for c, values in checks.items())
            shifted = all(row[c + extra].strip() in values for c, values in checks.items())
            prose = width == 1 or (row[text + 1].startswith(" ") and not padded)
            if separator and (shifted and not in_place if checks else prose):
                row[text : text + extra + 1] = [separator.join(row[text : text + extra + 1])]
                joined.append(lines[index])
            elif in_place or not may_skip:
                trimmed.append(lines[index])
            else:
                report.skip("more cells than the table has columns", lines[index])
                continue
        rows[index] = row[:width] + [""] * -extra
        trusted.append(index)
    if joined:
        report.remarks.append(
            f"an unquoted {brief(separator)} was taken as part of the text in {len(joined):,} rows "
            f"({report.places(joined)})"
        )
    if trimmed:
        report.remarks.append(
            f"cells beyond the last column were ignored in {len(trimmed):,} rows "
            f"({report.places(trimmed)})"
        )
    return trusted
