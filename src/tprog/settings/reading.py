"""How to read a source, or to generate the inputs of a task or a function."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from msgspec import Struct

from tprog.program.text import Tokenizer
from tprog.program.values import Kind
from tprog.settings.declaration import (
    GENERATING,
    READING,
    Option,
    check_names,
    check_options,
    declared,
    recorded,
    stated,
)
from tprog.settings.value_types import Choice, Switch, Text, Whole, plain
from tprog.support.errors import TprogError

ColumnKey = str | int
LabelCase = Literal["keep", "merge"]
MultiLabel = Literal["first", "join"]

MAX_LENGTH = 1_024
MAX_SYMBOLS = 10_000
# The options that only a task or a function uses.
FOR_SPECS = ("vocab_size", "max_length", "alphabet")


class _Header(Switch):
    def convert(self, value: Any) -> Any:
        # To users of pandas, header=0 says that there is a header. Let the file decide.
        value = plain(value)
        return None if type(value) is int and value == 0 else super().convert(value)


class ReadOptions(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Whatever is None is found from the source.

    A column is a name or a 1-based number. Several text columns, given as a tuple or as
    "title,body", are joined with spaces.
    """

    text_column: Annotated[
        ColumnKey | tuple[ColumnKey, ...] | None,
        Option(
            Text("COLUMN", also=(int, tuple)),
            READING,
            "The text's column: a name or a number from 1; join several as 2,3.",
        ),
    ] = None
    label_column: Annotated[
        ColumnKey | None,
        Option(
            Text("COLUMN", also=(int,)), READING, "The label's column: a name or a number from 1."
        ),
    ] = None
    tokenize: Annotated[
        Tokenizer | None,
        Option(
            Choice(Tokenizer, "words|whitespace|chars"), READING, "How to split text into tokens."
        ),
    ] = None
    kind: Annotated[
        Kind | None, Option(Choice(Kind), READING, "What to learn, where the data could be either.")
    ] = None
    format: Annotated[
        str | None,
        Option(Text("NAME"), READING, "The files' format, such as csv, json, conll or lines."),
    ] = None
    encoding: Annotated[str | None, Option(Text("NAME"), READING, "The files' encoding.")] = None
    separator: Annotated[str | None, Option(Text("CHAR"), READING, "What separates columns.")] = (
        None
    )
    header: Annotated[
        bool | None, Option(_Header(), READING, "Whether a row names the columns.")
    ] = None
    sheet: Annotated[
        ColumnKey | None,
        Option(Text("NAME", also=(int,)), READING, "A workbook's sheet, or its number."),
    ] = None
    label_case: Annotated[
        LabelCase | None, Option(Choice(LabelCase), READING, "For labels that differ only in case.")
    ] = None
    multi_label: Annotated[
        MultiLabel | None, Option(Choice(MultiLabel), READING, "For several labels on one line.")
    ] = None
    label_names: Annotated[
        str | tuple[str, ...] | None,
        Option(Text("A,B,...", also=(tuple,)), READING, "The names of labels 0, 1, ..."),
    ] = None
    data_dir: Annotated[
        str | None,
        Option(
            Text("DIR"),
            READING,
            "Where built-in data sets lie, each in its own folder.",
            recorded=False,  # it would put a local path into the model
        ),
    ] = None
    vocab_size: Annotated[
        int | None, Option(Whole(1, MAX_SYMBOLS), GENERATING, "How many symbols a task has.")
    ] = None
    max_length: Annotated[
        int | None,
        Option(Whole(1, MAX_LENGTH), GENERATING, "The longest input of a task or function."),
    ] = None
    alphabet: Annotated[
        str | tuple[str, ...] | None,
        Option(
            Text("SYMBOLS", also=(tuple,)),
            GENERATING,
            "A function's symbols: abc, or 'red green blue'.",
        ),
    ] = None

    def __post_init__(self) -> None:
        # With a file these sizes only get a warning, so they are checked where they are used.
        check_options(self, skip=("vocab_size", "max_length"))
        names = self.names_of_labels
        if "" in names or len(set(names)) < len(names):
            raise TprogError("--label-names takes a different name for each number: O,B-PER,I-PER.")

    @property
    def text_columns(self) -> tuple[ColumnKey, ...]:
        return _several(self.text_column)

    @property
    def columns(self) -> tuple[ColumnKey, ...]:
        """Every column that is named."""
        named = (self.text_column, *self.text_columns, self.label_column)
        return tuple(column for column in named if isinstance(column, ColumnKey))

    @property
    def names_of_labels(self) -> tuple[str, ...]:
        return tuple(str(name).strip() for name in _several(self.label_names))

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        check_names(keywords, declared(cls))
        return cls(**stated(cls, keywords))

    def record(self) -> dict[str, Any]:
        """The options that decide which examples are read."""
        return recorded(self)


def _several(given: Any) -> tuple[Any, ...]:
    if isinstance(given, str):
        return tuple(given.split(","))
    return () if given is None else given if isinstance(given, tuple) else (given,)
