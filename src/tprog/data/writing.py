"""Writing a table back, with more columns. Its cells stay text in a spreadsheet."""

import contextlib
import csv
import io
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from tprog.data.read.column import NUMBER
from tprog.support.errors import TprogError
from tprog.support.files import replacing

Row = list[tuple[str, Any]]  # not a dict, since a table may use one name twice
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_ONLY_READ = (".xls", ".xlsb", ".ods", ".parquet", ".arrow", ".gz", ".bz2", ".xz", ".zst", ".zip")


@contextlib.contextmanager
def table_writer(path: Path, separator: str) -> Iterator["Writer"]:
    """The ending chooses the format. A CSV file keeps the semicolons of its input."""
    ending = path.suffix.lower()
    if ending in _ONLY_READ:
        raise TprogError(f"--output cannot write {ending}. Choose .csv, .tsv, .xlsx or .jsonl.")
    with replacing(path) as file:
        writer: Writer
        if ending == ".xlsx":
            writer = _Workbook(file)
        elif ending in (".json", ".jsonl", ".ndjson"):
            writer = _Json(file, is_array=ending == ".json")
        else:
            writer = _Delimited(
                file, "\t" if ending == ".tsv" else ";" if separator == ";" else ","
            )
        with contextlib.closing(writer):
            yield writer


def _with_added(own: Sequence[str], added: Iterable[str]) -> list[str]:
    """An added column never replaces one of the table's own."""
    names = list(own)
    for name in added:
        while name in own:
            name = f"new_{name}"
        names.append(name)
    return names


class Writer(ABC):
    takes_records = False  # whether rows may differ in their fields

    def write(self, row: Row, added: Mapping[str, Any]) -> None:
        names = _with_added([name for name, _ in row], added)
        cells = [*(cell for _, cell in row), *added.values()]
        self._write(list(zip(names, cells, strict=True)), len(added))

    @abstractmethod
    def write_header(self, own: Sequence[str], added: Iterable[str]) -> None:
        """Unless a row has brought it already."""

    @abstractmethod
    def _write(self, row: Row, added: int) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class _Json(Writer):
    takes_records = True

    def __init__(self, file: IO[bytes], is_array: bool) -> None:
        self._file = file
        self._is_array = is_array
        self._rows = 0

    def write_header(self, own: Sequence[str], added: Iterable[str]) -> None:
        """Each object names its own fields."""

    def _write(self, row: Row, added: int) -> None:
        line = _as_json(dict(row))
        before = ",\n" if self._rows else "[\n"
        text = before + line if self._is_array else line + "\n"
        self._file.write(text.encode(errors="backslashreplace"))
        self._rows += 1

    def close(self) -> None:
        if self._is_array:
            self._file.write(b"\n]\n" if self._rows else b"[]\n")


class _Grid(Writer):
    """Rows under one header."""

    _header: list[str] | None = None

    def write_header(self, own: Sequence[str], added: Iterable[str]) -> None:
        if self._header is None:
            self._header = _with_added(own, added)
            self._write_cells(list(self._header))

    def _write(self, row: Row, added: int) -> None:
        names = [name for name, _ in row]
        self.write_header(names, ())
        if names != self._header:
            raise TprogError("Later rows have fields that the first lack. Write a .jsonl file.")
        cells = [_as_cell(value, place >= len(row) - added) for place, (_, value) in enumerate(row)]
        self._write_cells(cells)

    @abstractmethod
    def _write_cells(self, cells: list[str | float]) -> None: ...


class _Delimited(_Grid):
    def __init__(self, file: IO[bytes], separator: str) -> None:
        self._text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        self._writer = csv.writer(self._text, delimiter=separator)

    def _write_cells(self, cells: list[str | float]) -> None:
        self._writer.writerow(map(_never_a_formula, map(str, cells)))

    def close(self) -> None:
        self._text.detach()


class _Workbook(_Grid):
    def __init__(self, file: IO[bytes]) -> None:
        import xlsxwriter

        self._book = xlsxwriter.Workbook(file, {"constant_memory": True})
        self._sheet = self._book.add_worksheet()
        self._row = 0

    def _write_cells(self, cells: list[str | float]) -> None:
        for column, cell in enumerate(cells):
            write = self._sheet.write_string if isinstance(cell, str) else self._sheet.write_number
            if write(self._row, column, cell):
                raise TprogError(
                    f"Row {self._row + 1:,} does not fit in a workbook, which holds 1,048,576 rows "
                    "and 32,767 characters in a cell. Write a .csv or .jsonl file."
                )
        self._row += 1

    def close(self) -> None:
        self._book.close()


def _as_cell(value: Any, is_added: bool) -> str | float:
    """A tagger's answer is spaced, as `predict` prints it."""
    if is_added and isinstance(value, float):
        return value
    if is_added and isinstance(value, list):
        return " ".join(map(str, value))
    if isinstance(value, list | tuple | dict):
        return _as_json(value)
    return "" if value is None else str(value)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _never_a_formula(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA) and not NUMBER.fullmatch(cell) else cell
