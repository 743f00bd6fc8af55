"""What the steps of reading hand to each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from msgspec import Struct, convert, structs

from tprog.data.labels import label_text
from tprog.data.read.column import Column, share
from tprog.program.program import Program
from tprog.program.text import Tokenizer
from tprog.program.values import Kind, Label
from tprog.settings import ColumnKey, ReadOptions
from tprog.support.errors import TprogError

Row = tuple[int, list[Any]]  # in a grid: a line, and its cells, of which a blank line has none


class NoLabelsError(TprogError):
    """A file holds text but no labels, so its name may be the label."""


class Layout(Struct, frozen=True, omit_defaults=True):
    """How training data was read. A program saves it, so that later data is read alike.

    A column without a name is saved as its number, which holds for tables of that `width`.
    An `encoding` is saved only if it was given.
    """

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: ColumnKey | None = None
    text_columns: tuple[ColumnKey, ...] = ()
    label_column: ColumnKey | None = None
    width: int | None = None
    label_was_named: bool = False


@dataclass(frozen=True)
class Request:
    """`kind`, `labels` and `saved` are those of the program or training data that this must fit.

    Without `labelled`, labels are not read and no row is left out. A file that is not `alone`
    may be plain text, named for its class.
    """

    options: ReadOptions
    kind: Kind | None = None
    labels: tuple[Label, ...] = ()
    saved: Layout = field(default_factory=Layout)
    labelled: bool = True
    alone: bool = True
    symbols: frozenset[str] = frozenset()

    @classmethod
    def for_program(cls, program: Program, options: ReadOptions) -> Self:
        about = program.provenance
        given = ReadOptions.from_keywords({"text_column": about.settings.get("text_column")})
        # The first release saved only the options that were given.
        earlier = Layout(
            format="conll" if "conll" in (about.source or "") else about.settings.get("format"),
            text_columns=given.text_columns,
            label_column=about.settings.get("label_column"),
            label_was_named="label_column" in about.settings,
        )
        return cls(
            structs.replace(options, tokenize=program.tokenizer),
            program.kind,
            program.labels,
            convert(about.reading, Layout) if about.reading else earlier,
            symbols=frozenset(about.alphabet or ()),
        )

    @property
    def wanted_kind(self) -> Kind | None:
        return self.kind or self.options.kind

    @property
    def names_labels(self) -> bool:
        """Whether the user named the labels' column, which passes the checks on it."""
        return self.options.label_column is not None or self.saved.label_was_named

    def known_share(self, values: Iterable[Any]) -> float:
        """The share of `values` that are expected labels."""
        return share(label_text(value) in self._known for value in values) if self.labels else 0

    @cached_property
    def _known(self) -> set[str]:
        numbers = map(str, range(len(self.options.names_of_labels)))
        return {*map(label_text, self.labels), *numbers}


@dataclass
class Report:
    """What was found in one file, and where its rows lie."""

    name: str
    unit: str = "line"
    found: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, list[int]] = field(default_factory=dict)
    origins: dict[int, str] = field(default_factory=dict)  # for rows from other files

    def skip(self, reason: str, line: int) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def skips(self) -> list[str]:
        return [f"skipped {self.count(at, f' with {why}')}" for why, at in self.skipped.items()]

    def place(self, line: int) -> str:
        return self.origins.get(line) or f"{self.name}, {self.unit} {line}"

    def error(self, line: int, message: str) -> TprogError:
        return TprogError(f"{self.place(line)}: {message}")

    def places(self, lines: Sequence[int]) -> str:
        """A few of many places, for a message: "lines 3, 8, 9, ..."."""
        shown = ", ".join(map(str, lines[:3])) + (", ..." if len(lines) > 3 else "")
        return f"{self.unit}{'s' if len(lines) > 1 else ''} {shown}"

    def count(self, lines: Sequence[int], which: str = "") -> str:
        """Such as "2 rows with no label (lines 3, 8)"."""
        noun = "rows" if len(lines) > 1 else "row"
        return f"{len(lines):,} {noun}{which} ({self.places(sorted(lines))})"


@dataclass
class Parsed:
    """What a format gives: rows, each with its line, as they are read.

    A row is a dict of fields (keyed by 0, 1, ... if they have no names), or in a `grid` a list of
    cells that may be a title or a header. `text` and `labels` are the fields that the format
    itself sets aside for those. A format whose rows can be ragged has a way to `even_out` those,
    and it may `check` a table and its labels for faults of its own.
    """

    rows: Iterable[tuple[int, Any]]
    grid: bool = False
    separator: str = ""
    text: ColumnKey | None = None
    labels: Sequence[ColumnKey] = ()
    even_out: Callable[[list[Row], int], list[Row]] | None = None
    check: Callable[["Table", Column | None], None] | None = None
    format: str | None = None


@dataclass
class Table:
    """Columns of equal length. `breaks` holds the rows that follow a blank row."""

    report: Report
    parsed: Parsed
    header: Sequence[str] | None
    columns: list[Column]
    lines: Sequence[int]
    breaks: Sequence[int] = ()


class Several(tuple[Any, ...]):
    """More than one label for a whole text."""


def label_of(chosen: Sequence[Any]) -> Any:
    """The target of a text for which these classes were chosen."""
    return Several(chosen) if len(chosen) > 1 else next(iter(chosen), None)


@dataclass
class Rows:
    """An input is a text or a list of tokens. A target is a label, `Several`, or a list of tags."""

    report: Report
    inputs: list[Any]
    targets: list[Any]
    lines: Sequence[int]
    tokenizer: Tokenizer | None = None  # set if texts had to be split to match their tags
    layout: Layout = field(default_factory=Layout)
    are_outputs: bool = False  # if so, inputs and targets are lists of tokens, of any lengths
