"""The parts of a program, as immutable data. `docs/language.md` gives their meaning in full.

Positions count tokens from 1; the start marker is at position 0. Tables are tuples of
(key, entry) rows, so that they can be hashed and saved; each has an `of` that takes a dict.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Self, assert_never

from msgspec import Struct

from tprog.program.text import Form, Tokenizer, split_marks
from tprog.program.values import Kind, Label, Operand, Value

Key = tuple[Value, ...]
Span = Literal["all", "before", "after", "upto"]
Comparison = Literal["==", "!=", "<", "<=", ">", ">="]
Operator = Literal["+", "-", "*", "//", "%", "min", "max", "==", "!=", "<", "<=", ">", ">="]
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = ("==", "!=", *ORDERINGS)


class Node(
    Struct,
    frozen=True,
    tag=str.lower,
    tag_field="type",
    omit_defaults=True,
    forbid_unknown_fields=True,
):
    """Any part of a program."""


def _names(inputs: str | Sequence[str]) -> tuple[str, ...]:
    return (inputs,) if isinstance(inputs, str) else tuple(inputs)


def as_key(key: Value | Key) -> Key:
    return key if isinstance(key, tuple) else (key,)


# Selectors


def covers(span: Span, offset: int) -> bool:
    """Whether a span holds the position that lies `offset` after the query's own."""
    match span:
        case "all":
            return True
        case "before":
            return offset < 0
        case "upto":
            return offset <= 0
        case "after":
            return offset > 0
        case _:
            assert_never(span)


class Relation(Node, frozen=True):
    """Matches where `key op query + offset`. It never matches a key or query that is a marker.

    `prefer` narrows the matches to those with the smallest or largest key, so "the smallest key
    not below the query" is `Relation(">=", prefer="smallest")`. "any" ignores the query.
    """

    op: Comparison | Literal["any"]
    offset: int = 0
    prefer: Literal["closest", "smallest", "largest"] = "closest"


class Match(Node, frozen=True):
    """Lists, for each query value, the key values that match. Other queries match nothing."""

    rows: tuple[tuple[Value, tuple[Value, ...]], ...]

    @classmethod
    def of(cls, rows: Mapping[Any, Iterable[Value]]) -> Self:
        return cls(tuple((query, tuple(keys)) for query, keys in rows.items()))


class Ranking(Node, frozen=True):
    """Lists, for each query value, key values from best to worst; the best one present matches."""

    rows: tuple[tuple[Value, tuple[Value, ...]], ...]

    @classmethod
    def of(cls, rows: Mapping[Any, Iterable[Value]]) -> Self:
        return cls(tuple((query, tuple(keys)) for query, keys in rows.items()))


Predicate = Relation | Match | Ranking


def merits(predicate: Match | Ranking) -> list[tuple[Value, dict[Value, int]]]:
    """For each listed query, how well each of its keys matches: from 1 up, the best highest."""
    match predicate:
        case Match(rows):
            return [(query, dict.fromkeys(keys, 1)) for query, keys in rows]
        case Ranking(rows):
            return [
                (query, {key: len(keys) - place for place, key in enumerate(keys)})
                for query, keys in rows
            ]
        case _:
            assert_never(predicate)


class Selector(Node, frozen=True):
    """Picks the positions in `span` whose key matches this position's query."""

    query: Operand
    key: str
    predicate: Predicate
    span: Span = "all"


# Readout terms


class Weights(Node, frozen=True):
    """Votes for each value of one variable or pair of values of two. Unlisted values give none.

    A row's votes are (index of a label, weight) pairs, without the zeros.
    """

    inputs: tuple[str, ...]
    rows: tuple[tuple[Key, tuple[tuple[int, int], ...]], ...]

    @classmethod
    def of(cls, inputs: str | Sequence[str], rows: Mapping[Any, Iterable[int]]) -> Self:
        """From one weight for every label in each row."""
        sparse = (
            (as_key(key), tuple((i, int(w)) for i, w in enumerate(weights) if w))
            for key, weights in rows.items()
        )
        return cls(_names(inputs), tuple(row for row in sparse if row[1]))


class Linear(Node, frozen=True):
    """Votes of a number times one weight for every label."""

    input: str
    weights: tuple[int, ...]


Term = Weights | Linear


# Variables


class Token(Node, frozen=True):
    """The token or a form of it (lower case, shape, affix); UNKNOWN outside the vocabulary.

    An `open` one is never UNKNOWN. Its vocabulary only holds the tokens of training, which decide
    whether it is ordered as numbers or as text.
    """

    name: str
    vocabulary: tuple[str, ...]
    form: Form = "exact"
    open: bool = False


class WordClass(Node, frozen=True):
    """The name of the class that lists this form of the token, or UNKNOWN."""

    name: str
    classes: tuple[tuple[str, tuple[str, ...]], ...]
    form: Form = "exact"


class Position(Node, frozen=True):
    name: str


class Ones(Node, frozen=True):
    name: str


class Attend(Node, frozen=True):
    """Copies `value` from the one position that the selector picks.

    The closest match wins, the earlier of two equally close, and the position itself comes
    last. No match reads the start marker: position 0 in a program with markers, and otherwise
    START for a symbol and 0 for a number.
    """

    name: str
    selector: Selector
    value: str


class Sum(Node, frozen=True):
    """Adds the number `value` over all positions that the selector picks; or counts them.

    Its predicate is a `Match`, or a `Relation` without `prefer`.
    """

    name: str
    selector: Selector
    value: str | None = None


class Table(Node, frozen=True):
    """A listed function of one or two variables."""

    name: str
    inputs: tuple[str, ...]
    rows: tuple[tuple[Key, Value], ...]
    default: Value

    @classmethod
    def of(
        cls, name: str, inputs: str | Sequence[str], rows: Mapping[Any, Value], default: Value
    ) -> Self:
        listed = tuple((as_key(key), value) for key, value in rows.items() if value != default)
        return cls(name, _names(inputs), listed, default)


class Scan(Node, frozen=True):
    """The state of a finite automaton that reads one or two variables, a position at a time.

    Each row maps (state, *input values) to the next state; without a row the state stays. The
    value at a position is the state after reading it, or before if not `inclusive`. Markers'
    positions are read like any other.
    """

    name: str
    inputs: tuple[str, ...]
    rows: tuple[tuple[Key, Value], ...]
    start: Value
    backward: bool = False
    inclusive: bool = True

    @classmethod
    def of(
        cls,
        name: str,
        inputs: str | Sequence[str],
        rows: Mapping[Any, Value],
        start: Value,
        *,
        backward: bool = False,
        inclusive: bool = True,
    ) -> Self:
        moves = tuple((key, state) for key, state in rows.items() if state != key[0])
        return cls(name, _names(inputs), moves, start, backward, inclusive)

    @property
    def states(self) -> tuple[Value, ...]:
        """Every state that it names, the start first."""
        named = (state for key, after in self.rows for state in (key[0], after))
        return tuple(dict.fromkeys((self.start, *named)))


class Occurrences(Node, frozen=True):
    """How often a pattern has occurred in the symbols of `input`, up to this position.

    The pattern is `pieces` in order: each a run of adjacent symbols, with anything between one and
    the next. Occurrences are told apart by where they end, so they may overlap. Symbols that are
    not `among` those listed are skipped. The pattern may have to begin `at_start`, or to finish
    `at_end`, which is this position and makes the count 1 or 0.
    """

    name: str
    input: str
    pieces: tuple[tuple[Value, ...], ...]
    among: tuple[Value, ...] | None = None
    at_start: bool = False
    at_end: bool = False


class Number(Node, frozen=True):
    """The integer that a symbol spells in ASCII digits, with or without a sign; otherwise 0."""

    name: str
    input: str


class Intervals(Node, frozen=True):
    """A function of one or two numbers that is constant between cuts.

    An input's interval is how many of its ascending `cuts` are at or below it. `cells` holds a
    value for each interval, or row by row for each pair of intervals.
    """

    name: str
    inputs: tuple[str, ...]
    cuts: tuple[tuple[int, ...], ...]
    cells: tuple[Value, ...]


class Formula(Node, frozen=True):
    """Arithmetic on numbers, or a comparison that gives 1 or 0.

    `*` takes a constant on the right, `//` and `%` a positive one, and both round as Python
    does. `==` and `!=` also compare symbols, markers included. The orderings also compare two
    copies of one `Token`, and give 0 if either is a marker.
    """

    name: str
    left: Operand
    op: Operator
    right: Operand


class Choose(Node, frozen=True):
    """`then` where the number `condition` is not 0, and `otherwise` elsewhere."""

    name: str
    condition: str
    then: Operand
    otherwise: Operand


class Vote(Node, frozen=True):
    """A readout at every position, kept as a variable: the first choice with the most votes."""

    name: str
    choices: tuple[str, ...]
    bias: tuple[int, ...]
    terms: tuple[Term, ...]


Variable = (
    Token
    | WordClass
    | Position
    | Ones
    | Attend
    | Sum
    | Table
    | Scan
    | Occurrences
    | Number
    | Intervals
    | Formula
    | Choose
    | Vote
)


# Readouts


class Scores(Node, frozen=True):
    """Answers with the first label that has the most votes.

    A classifier adds the votes of all tokens (never of markers) to the bias; with "mean" pooling
    the bias counts once for each token, and at least once. Probabilities are the softmax of the
    scores divided by `scale`, and with "mean" pooling by that count too. With "once", which is
    for classifiers, a row of a table votes only where it first applies; a row for a `WordClass`
    does so for each word of the class. A label whose probability is below `min_confidence` is
    withheld by `confidence.sure_answers`, and by the Python and JavaScript exports.
    """

    bias: tuple[int, ...]
    terms: tuple[Term, ...]
    scale: int = 1
    pooling: Literal["sum", "mean", "once"] = "sum"
    min_confidence: float = 0.0


class Return(Node, frozen=True):
    """Answers with a variable; a classifier reads it at the last token.

    A symbol gives the first label that is spelt the same (`str(label)`), or else `default`. If
    the variable can hold an open token, a string that is no label is the answer itself: as an
    integer, if it spells one and the labels are integers.
    A number is converted to the type that all labels share, so a count can exceed those seen in
    training. A classifier answers `default` for empty input.
    """

    variable: str
    default: Label


class Cell(Node, frozen=True):
    """Emits `value` as many `times` as a number says, or once. A marker emits nothing."""

    value: Operand
    times: str | None = None


class Piece(Node, frozen=True):
    """Emits its cells, in order, at each token in turn; or `once`, at the last token."""

    cells: tuple[Cell, ...]
    once: bool = False


class Emit(Node, frozen=True):
    """A transducer's answer: what its pieces emit, one piece after another.

    Tokens are strings, or integers where they spell one and the labels are integers. Empty input
    has no position to emit from, and gives `empty`.
    """

    pieces: tuple[Piece, ...]
    empty: tuple[Label, ...] = ()


Readout = Scores | Return | Emit

Construct = Variable | Selector | Predicate | Term | Readout | Piece | Cell


class Marks(Struct, frozen=True, forbid_unknown_fields=True):
    """What the tokeniser "whitespace" parts from the words of raw text, unless they are `whole`."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    whole: tuple[str, ...]

    def split(self, text: str) -> list[str]:
        return split_marks(text, self.before, self.after, self.whole)


class Parts(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """All that decides a program's answers. `Program` adds the checks and says what each means."""

    variables: tuple[Variable, ...]
    readout: Readout
    labels: tuple[Label, ...]
    kind: Kind = "tagging"
    markers: Literal["none", "start", "both"] = "none"
    max_length: int | None = None
    windowed: bool = False
    tokenizer: Tokenizer = "whitespace"
    marks: Marks | None = None
