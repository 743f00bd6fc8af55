"""Running a program on many inputs at once."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, assert_never

import numpy as np

from tprog.program import syntax as s
from tprog.program.batch import Batch, Layout, add_by_sequence, window_lengths
from tprog.program.bounds import largest_number
from tprog.program.codes import Codes
from tprog.program.emitting import Emitted, OutputTooLongError, emit
from tprog.program.machine import Machine, State
from tprog.program.program import Program
from tprog.program.text import integer_value, is_integer
from tprog.program.values import Label, Marker, Value, label_key, open_labels
from tprog.support.errors import TprogError

# Scores held at once; this bounds memory, whatever the number of inputs and labels.
_CHUNK_CELLS = 1 << 21
# An integer of so many digits is past 2**62, and Python refuses to read a far longer one.
_HUGE_DIGITS = 20
# A returned answer is at least so many times as likely as any other label.
_LEAST_ODDS = 1.01


@dataclass(frozen=True)
class Trace:
    """Everything that a program computed on a batch.

    `values` holds [slots] arrays, laid out as `layout` says. Symbols are codes
    into `symbols`. `scores` and `answers` have a row for each token of a tagger, or each input
    of a classifier; `answers` indexes `choices`. A program that returns a variable has no scores.
    A transducer's `answers` have a row for each token that it `emitted`.
    """

    machine: Machine
    state: State
    lengths: np.ndarray
    scores: np.ndarray | None
    choices: Sequence[Label]
    answers: np.ndarray
    emitted: Emitted | None = None

    @property
    def program(self) -> Program:
        return self.machine.program

    @property
    def layout(self) -> Layout:
        return self.state.layout

    @property
    def values(self) -> dict[str, np.ndarray]:
        return self.state.values

    @property
    def symbols(self) -> Sequence[str | Marker]:
        return self.state.symbols

    @property
    def numbers(self) -> frozenset[str]:
        """The variables that hold numbers."""
        return frozenset(name for name, kind in self.machine.types.items() if kind.is_number)

    def decoded(self, name: str) -> list[Value]:
        """A variable's value at every slot."""
        codes = self.values[name].tolist()
        if self.machine.types[name].is_number:
            return codes
        return [self.symbols[code] for code in codes]

    def selected(self, head: str) -> list[list[int]]:
        """For each slot, the slots that a head read."""
        return self.machine.selected(self.state, head)

    def votes_by_term(self) -> Iterator[np.ndarray]:
        """What each term of the readout cast, as [slots, labels]. Markers' votes do not count."""
        return (cast(self.state) for cast in self.machine.term_votes)

    def without(self, lost: Set[str]) -> "Trace":
        """The trace if these variables were gone; only votes may read them and remain."""
        return _read_out(self.machine, self.machine.without(self.state, lost), self.lengths)

    def labels(self) -> list[Any]:
        """For each input, its label or list of labels."""
        labels = np.array(self.choices, object)[self.answers].tolist()
        return self.by_input(labels)

    def by_input(self, rows: Any) -> Any:
        """Group a tagger's rows by input. A classifier's are so already."""
        if self.program.kind == "classification":
            return rows
        ends = np.cumsum(self.emitted.lengths if self.emitted else self.lengths).tolist()
        return [rows[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def too_long(limit: int, length: int | str) -> str:
    """The refusal, worded alike by every runtime."""
    return f"this program covers at most {limit} tokens, but the input has {length}"


def check_lengths(program: Program, sequences: Sequence[Sequence[str]], first: int = 1) -> None:
    """Name the first of several inputs that the program would refuse, counting from `first`."""
    for number, tokens in enumerate(sequences, first):
        if program.refuses(len(tokens)):
            raise TprogError(
                f"Input {number:,} is too long: {too_long(program.max_length or 0, len(tokens))}. "
                "Shorten it, or learn from longer examples."
            )


def run(program: Program, batch: Batch) -> Trace:
    """Compute every variable. Memory grows with the batch; `predict` works in chunks."""
    compiled = _compile(_ByIdentity(program))
    lengths = np.asarray(batch.lengths, np.int64)
    pieces = lengths
    longest = int(lengths.max(initial=0))
    if program.max_length is not None and longest > program.max_length:
        if not program.windowed:
            raise TprogError(too_long(program.max_length, longest))
        pieces, _ = window_lengths(lengths, program.max_length)
    machine = compiled.machine
    codes = machine.codes_for(batch)
    compiled.check_size(longest, codes)
    state = machine.run(batch, Layout(pieces, program.marker_count), codes)
    return _read_out(machine, state, lengths)


def _read_out(machine: Machine, state: State, lengths: np.ndarray) -> Trace:
    program = machine.program
    match program.readout:
        case s.Return():
            choices, answers = _returned(machine, program.readout, state, lengths)
            return Trace(machine, state, lengths, None, choices, answers)
        case s.Scores():
            scores = _scores(machine, program.readout, state, lengths)
            return Trace(machine, state, lengths, scores, program.labels, scores.argmax(axis=1))
        case s.Emit():
            out = emit(machine, program.readout, state, lengths)
            return Trace(machine, state, lengths, None, out.choices, out.answers, out)
        case _:
            assert_never(program.readout)


def predict(program: Program, sequences: Sequence[Sequence[str]]) -> list[Any]:
    """For each input, its label (a classifier), a label for each token, or the output."""
    return [answer for trace in _traces(program, sequences) for answer in trace.labels()]


def predict_all(program: Program, sequences: Sequence[Sequence[str]]) -> list[Any]:
    """As `predict`, with None for each label of an input that is too long.

    If an output would pass its limit, every answer is None.
    """
    try:
        answers = iter(predict(program, [s for s in sequences if not program.refuses(len(s))]))
    except OutputTooLongError:  # a wrong transducer can take any token for a count
        return [None] * len(sequences)
    tags = program.kind == "tagging"
    return [
        ([None] * len(tokens) if tags else None) if program.refuses(len(tokens)) else next(answers)
        for tokens in sequences
    ]


def probabilities(program: Program, sequences: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """For each input, [labels] (a classifier) or [tokens, labels] (a tagger).

    A program that returns a variable shares its error rate evenly among the other labels, and
    gives all zeros for an unlisted answer.
    """
    return [row for trace in _traces(program, sequences) for row in trace.by_input(_chances(trace))]


def predict_with_confidence(
    program: Program, sequences: Sequence[Sequence[str]]
) -> Iterator[tuple[Any, Any]]:
    """For each input, its likeliest label and that label's probability, or those of each token."""
    for trace in _traces(program, sequences):
        yield from zip(trace.labels(), trace.by_input(_chances(trace).max(axis=1)), strict=True)


def _chances(trace: Trace) -> np.ndarray:
    program = trace.program
    match program.readout:
        case s.Emit():
            raise TprogError("A transducer gives outputs, not probabilities. Use `predict`.")
        case s.Return():
            columns = {label_key(label): index for index, label in enumerate(program.labels)}
            chosen = np.array([columns.get(label_key(choice), -1) for choice in trace.choices])
            is_answer = chosen[trace.answers, None] == np.arange(len(columns))
            return _with_doubt(is_answer, program.provenance.error_rate or 0)
        case s.Scores(scale=scale):
            assert trace.scores is not None
            logits = trace.scores / scale / bias_counts(program, trace.lengths)
            weights = np.exp(logits - logits.max(axis=1, keepdims=True))
            return weights / weights.sum(axis=1, keepdims=True)
        case _:
            assert_never(program.readout)


def _with_doubt(is_answer: np.ndarray, error_rate: float) -> np.ndarray:
    others = is_answer.shape[1] - 1
    # However often the program errs, its answer stays the likeliest label.
    doubt = min(error_rate, others / (others + _LEAST_ODDS))
    chances = np.where(is_answer, 1 - doubt, doubt / max(others, 1))
    return np.where(is_answer.any(axis=1, keepdims=True), chances, 0.0)


def bias_counts(program: Program, lengths: np.ndarray) -> np.ndarray:
    """How often the bias counts, as a column that fits the scores: once, or once a token."""
    averages = isinstance(program.readout, s.Scores) and program.readout.pooling == "mean"
    if averages and program.kind == "classification":
        return np.maximum(lengths, 1)[:, None]
    return np.ones((1, 1), np.int64)


def _traces(program: Program, sequences: Sequence[Sequence[str]]) -> Iterator[Trace]:
    scores = len(program.labels) if isinstance(program.readout, s.Scores) else 1
    budget = _CHUNK_CELLS // max(scores, len(program.variables))
    chunk: list[Sequence[str]] = []
    size = 0
    for sequence in sequences:
        chunk.append(sequence)
        size += len(sequence) + 1
        if size >= budget:
            yield run(program, Batch.of(chunk))
            chunk = []
            size = 0
    if chunk:
        yield run(program, Batch.of(chunk))


def _scores(machine: Machine, readout: s.Scores, state: State, lengths: np.ndarray) -> np.ndarray:
    votes = machine.votes(state)
    bias = np.array(readout.bias, np.int64)
    if state.layout.marker_count:
        votes = votes[state.layout.is_token]
    if machine.program.kind == "tagging":
        return votes + bias
    return add_by_sequence(votes, lengths) + bias * bias_counts(machine.program, lengths)


def _returned(
    machine: Machine, readout: s.Return, state: State, lengths: np.ndarray
) -> tuple[Sequence[Label], np.ndarray]:
    program = machine.program
    if readout.variable in state.lost:
        rows = lengths.sum() if program.kind == "tagging" else len(lengths)
        return [readout.default], np.zeros(rows, int)
    values = state.values[readout.variable][state.layout.is_token]
    if program.kind == "classification":
        values = values[np.cumsum(lengths)[lengths > 0] - 1]
    choices: list[Label]
    if machine.types[readout.variable].is_number:
        numbers, answers = np.unique(values, return_inverse=True)
        choices = [type(readout.default)(number) for number in numbers.tolist()]
    else:
        choices = list(program.labels)
        spelt: dict[str | Marker, int] = {}
        for index, label in enumerate(choices):
            spelt.setdefault(str(label), index)
        if machine.types[readout.variable].open:
            unlisted = [x for x in state.symbols if isinstance(x, str) and x not in spelt]
            spelt.update((text, len(choices) + index) for index, text in enumerate(unlisted))
            choices += open_labels(unlisted, program.labels)
        answers = np.array([spelt.get(symbol, len(choices)) for symbol in state.symbols])[values]
    if program.kind == "classification":
        answered = answers
        answers = np.full(len(lengths), len(choices))
        answers[lengths > 0] = answered
    return [*choices, readout.default], answers


class _ByIdentity:
    """A cache key that spares hashing a large program."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def __hash__(self) -> int:
        return id(self.program)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.program is self.program


class _Compiled:
    def __init__(self, program: Program) -> None:
        self.machine = Machine(program)
        self._reads_numbers = any(isinstance(v, s.Number) for v in program.variables)
        # A length and a size of number that are known to be safe together.
        self._safe = (-1, 0)

    def check_size(self, length: int, codes: Codes) -> None:
        """Refuse input on which a number could overflow 64 bits."""
        spelt = _largest_spelt(codes) if self._reads_numbers else 0
        if length <= self._safe[0] and spelt <= self._safe[1]:
            return
        for tried in (16 * length + 1024, length):
            if largest_number(self.machine.program, tried, spelt) < 2**62:
                self._safe = (tried, spelt)
                return
        as_large = f" with numbers of {len(str(spelt))} digits or more" if spelt else ""
        raise TprogError(
            f"On {length:,} tokens{as_large} this program's numbers could pass 2**62. "
            "Run its program.py instead, whose integers have no limit."
        )


def _largest_spelt(codes: Codes) -> int:
    """The size of the largest integer among the symbols, or of its first digits if it is huge."""
    integers = (x for x in codes.symbols() if isinstance(x, str) and is_integer(x))
    return max((integer_value(text.lstrip("+-0")[:_HUGE_DIGITS]) for text in integers), default=0)


@lru_cache(maxsize=4)
def _compile(key: _ByIdentity) -> _Compiled:
    return _Compiled(key.program)
