"""Workbooks: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from tprog.data.labels import brief
from tprog.data.read.table import Parsed
from tprog.data.read.text import MAX_BYTES, Source
from tprog.support.errors import TprogError, did_you_mean

MAX_CELLS = 20_000_000  # from A1 to the last row and column, all of which calamine allocates
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d{1,12})["'][^>]*(?<!/)>""")


def recognises(source: Source) -> bool:
    return source.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def parse(source: Source) -> Parsed:
    """The sheet asked for, or else the first visible one that holds a table."""
    import python_calamine as calamine

    report = source.report
    source.read_to(MAX_BYTES)
    try:
        too_large = _oversized_sheets(source)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(source.start))
        shown = [
            s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible
        ]
        titles = _asked_for(book.sheet_names, source) or shown
        if titles and titles[0] in too_large:
            raise TprogError(
                f"{report.name}: sheet {brief(titles[0])} reaches {too_large[titles[0]]}, "
                f"which is over {MAX_CELLS:,} cells. Delete stray cells, or choose another --sheet."
            )
        ods = _ods_content(source)
        sheets = [
            book.get_sheet_by_name(title, load_merged_cells=not ods)
            for title in titles
            if title not in too_large
        ]
    except (calamine.CalamineError, KeyError, RuntimeError, ElementTree.ParseError) as error:
        raise TprogError(
            f"{report.name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV."
        ) from error
    # Notes and legends are far shorter than the data that they describe, or have one column.
    largest = max((sheet.height for sheet in sheets), default=0)
    tables = [sheet for sheet in sheets if sheet.height and 3 * sheet.height >= largest]
    if not tables:
        raise TprogError(f"{report.name} is empty, but for any hidden sheet that --sheet may name.")
    sheet = next((each for each in tables if each.width > 1 and source.labelled), tables[0])
    report.unit = "row"
    report.found.append(f"workbook, sheet {brief(sheet.name)}")
    others = [
        brief(t) + ("" if t in shown else " (hidden)") for t in book.sheet_names if t != sheet.name
    ]
    if others and source.options.sheet is None:
        report.remarks.append(f"not read: sheet {', '.join(others[:9])} (--sheet chooses)")
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A merged cell stands for each of its rows. Across columns it is one cell, such as a title.
    merged = _merged_in_ods(ods, sheet.name) if ods else sheet.merged_cell_ranges
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return Parsed(enumerate(rows, 1), grid=True)


def _asked_for(titles: list[str], source: Source) -> list[str]:
    wanted = source.options.sheet
    known = {str(number): title for number, title in enumerate(titles, 1)} | {t: t for t in titles}
    if wanted is None:
        return [title for title in titles if title == source.saved.sheet]
    if str(wanted) not in known:
        hint = did_you_mean(str(wanted), titles)
        raise TprogError(f"--sheet {brief(wanted)}: {source.report.name} has no such sheet. {hint}")
    return [known[str(wanted)]]


def _oversized_sheets(source: Source) -> dict[str, str]:
    """The far corner of each xlsx sheet that calamine would abort on, for want of memory."""
    if not source.start.startswith(b"PK"):
        return {}
    archive = zipfile.ZipFile(io.BytesIO(source.start))
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise TprogError(
            f"{source.report.name} unpacks to more than {MAX_BYTES >> 20:,} MB, the most that "
            "tprog reads from one file. Use a sample of it."
        )
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {link.get("Id"): re.sub("^/?(xl/)?", "xl/", link.get("Target", "")) for link in links}
    corners = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        letters = b""
        height = 0
        for cell in _FILLED_CELL.finditer(archive.read(parts[link])):
            letters = max(letters, cell[1], key=lambda each: (len(each), each))
            height = max(height, int(cell[2]))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(letters[:-9:-1]))
        if width * height > MAX_CELLS:
            corners[sheet.get("name", "")] = f"{letters[:8].decode()}{height}"
    return corners


def _ods_content(source: Source) -> bytes:
    """The XML of an ods file's sheets; empty for other workbooks."""
    archive = zipfile.ZipFile(io.BytesIO(source.start)) if source.start[:2] == b"PK" else None
    return archive.read("content.xml") if archive and "content.xml" in archive.namelist() else b""


def _merged_in_ods(content: bytes, title: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The corners of cells that span rows, which calamine gives only for the other formats."""
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODF}table")
    top = 0
    for row in next(t for t in tables if t.get(f"{_ODF}name") == title).iter(f"{_ODF}table-row"):
        left = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODF}number-rows-spanned", 1))) > 1:
                yield (top, left), (top + height - 1, left)
            left += int(cell.get(f"{_ODF}number-columns-repeated", 1))
        top += int(row.get(f"{_ODF}number-rows-repeated", 1))


def _text(cell: Any) -> str:
    """A cell as Excel would write it to a CSV file."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\r\n", "\n")
