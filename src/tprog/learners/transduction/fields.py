"""Inputs of two fields around a separator, read side by side as on paper.

The pairs of tokens at equal distances from the fields' starts, or from their ends, are the tokens
of a tagging problem. The search for pieces takes its answer as a column, and finds the length.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product, zip_longest

from tprog.data.dataset import Dataset, Problem
from tprog.learners.transduction.columns import POSITION, TOKEN, Given
from tprog.program import syntax as s
from tprog.program.check import infer_types
from tprog.program.naming import with_names
from tprog.program.operators import OPERATORS
from tprog.program.program import Program
from tprog.program.rewrite.possible import possible_values
from tprog.program.text import integer_value
from tprog.program.values import START, UNKNOWN, Symbol

# A separator is in this share of the inputs, and never twice.
_SEPARATED_SHARE = 0.8
# Padding ends at most this share of the outputs, as leading zeros end no number but 0.
_PADDED_ENDS = 0.03
_MOST_SYMBOLS = 16
_EXAMPLES = 1_500
_NO_TOKEN = "(none)"
_ON_DIGITS: dict[str, s.Operator] = {"digit_sum": "+", "digit_difference": "-"}
# The tagger's variables that the pairing supplies.
_PAIRING = ("pair", *_ON_DIGITS)
_NAMED = (*_PAIRING, "left", "right", "right_field", "left_digit", "right_digit")

Pair = tuple[str | None, str | None]


@dataclass(frozen=True)
class Fields:
    separator: str
    from_the_end: bool
    padding: str
    symbols: tuple[str, ...]

    def problem(self, problem: Problem) -> Problem:
        train = self._tagged(problem.train)
        valid = train if problem.is_unsplit else self._tagged(problem.valid)
        labels = tuple(sorted(set(chain(*train.targets, *valid.targets))))
        return replace(problem, train=train, valid=valid, labels=labels, causal=True)

    def _tagged(self, data: Dataset) -> Dataset:
        step = -1 if self.from_the_end else 1
        sequences = []
        targets = []
        for tokens, output in zip(data.sequences[:_EXAMPLES], data.targets, strict=False):
            if tokens.count(self.separator) == 1:
                cut = tokens.index(self.separator)
                pairs = zip_longest(tokens[:cut][::step], tokens[cut + 1 :][::step])
                names = list(map(self._name, pairs))
                sequences.append(names + [self._name((None, None))] * (len(tokens) - len(names)))
                padding = [self.padding] * (len(tokens) - len(output))
                targets.append([*map(str, output[::step]), *padding][: len(tokens)])
        return Dataset("tagging", sequences, targets)

    def _name(self, pair: Pair) -> str:
        """Plain where it can be. A gap reads as the padding, if inputs have that symbol too."""
        gap = self.padding if self.padding in self.symbols else _NO_TOKEN
        return ",".join(gap if token is None else token.replace(",", ",,") for token in pair)

    def given(self, tagger: Program) -> Given | None:
        """The tagger's variables, reading the pairs. None if it does not simply return a symbol."""
        readers = [v for v in tagger.variables if isinstance(v, s.Token | s.WordClass)]
        if not isinstance(tagger.readout, s.Return) or tagger.marker_count or len(readers) != 1:
            return None
        names = {v.name: f"learned_{v.name}" for v in tagger.variables}
        names |= {readers[0].name: "pair", **self._on_digits(tagger, readers[0].name)}
        tagger = with_names(tagger, names)
        assert isinstance(tagger.readout, s.Return)
        answer = tagger.readout.variable
        is_number = infer_types(tagger)[answer].is_number
        labels = [str(label) for label in tagger.labels]
        spelt = {int(x) if is_number else x: x for x in labels if x.isdecimal() or not is_number}
        variables = [*self._pairing(), *(v for v in tagger.variables if v.name not in _PAIRING)]
        if self.padding.isdecimal() and _always_among(tagger, answer, spelt):
            return Given(
                (*variables, s.Formula("learned", answer, "+", 0)), int(self.padding), _NAMED
            )
        variables.append(s.Table.of("learned", answer, spelt, str(tagger.readout.default)))
        return Given(tuple(variables), Symbol(self.padding), _NAMED)

    def _on_digits(self, tagger: Program, pair: str) -> dict[str, str]:
        """The names of `_ON_DIGITS`, for the tables of the pairs that do just that arithmetic."""
        sides = list(product((*self.symbols, None), (*self.symbols, None)))
        found = {}
        for table in tagger.variables:
            if isinstance(table, s.Table) and table.inputs == (pair,):
                rows = dict(table.rows)
                listed = [rows.get((self._name(each),), table.default) for each in sides]
                for name, op in _ON_DIGITS.items():
                    if listed == [OPERATORS[op].apply(*map(integer_value, x)) for x in sides]:
                        found[name] = table.name
        return {old: name for name, old in found.items()}

    def _pairing(self) -> Iterator[s.Variable]:
        def total(name: str, value: str | None, span: s.Span = "all") -> s.Sum:
            return s.Sum(name, s.Selector(0, POSITION, s.Relation("any"), span), value)

        def at(name: str, place: str, value: str) -> s.Attend:
            return s.Attend(name, s.Selector(place, POSITION, s.Relation("==")), value)

        yield s.Formula("is_cut", TOKEN, "==", Symbol(self.separator))
        yield total("cuts", "is_cut", "upto")
        yield s.Formula("is_left", "cuts", "==", 0)
        yield total("left_length", "is_left")
        yield s.Formula("cut", "left_length", "+", 1)
        if self.from_the_end:
            yield s.Formula("left_at", "cut", "-", POSITION)
            yield at("left", "left_at", TOKEN)
            yield s.Formula("is_right", POSITION, ">", "cut")
            yield s.Choose("right_field", "is_right", TOKEN, START)
            yield total("size", None)
            yield s.Formula("end", "size", "+", 1)
            yield s.Formula("mirror", "end", "-", POSITION)
            yield at("right", "mirror", "right_field")
        else:
            yield s.Choose("left", "is_left", TOKEN, START)
            yield s.Formula("right_at", POSITION, "+", "cut")
            yield at("right", "right_at", TOKEN)
        yield s.Number("left_digit", "left")
        yield s.Number("right_digit", "right")
        yield from (
            s.Formula(name, "left_digit", op, "right_digit") for name, op in _ON_DIGITS.items()
        )
        sides = (*self.symbols, None)
        rows = {
            (START if a is None else a, START if b is None else b): self._name((a, b))
            for a in sides
            for b in sides
        }
        yield s.Table.of("pair", ("left", "right"), rows, UNKNOWN)


def _always_among(tagger: Program, name: str, values: Collection[int | str]) -> bool:
    """Whether a variable is a number, and can only be one of these."""
    if not infer_types(tagger)[name].is_number:
        return False
    low, high = possible_values(tagger)[name].ends()
    return high - low < len(values) and all(n in values for n in range(int(low), int(high) + 1))


def readings(data: Dataset) -> list[Fields]:
    """The ways to read the inputs as two fields, the likelier first; none without a separator."""
    separator = _separator(data.sequences)
    symbols = tuple(sorted(set(chain(*data.sequences)) - {separator}))
    fit = all(len(y) <= len(x) for x, y in zip(data.sequences, data.targets, strict=True))
    if separator is None or len(symbols) > _MOST_SYMBOLS or not fit:
        return []
    found = [Fields(separator, end, _padding(data, end), symbols) for end in (False, True)]
    return sorted(found, key=lambda fields: fields.padding == _NO_TOKEN)


def _separator(inputs: Sequence[Sequence[str]]) -> str | None:
    holders = Counter(chain.from_iterable(set(tokens) for tokens in inputs))
    totals = Counter(chain.from_iterable(inputs))
    alone = (token for token in totals if totals[token] == holders[token])
    return next((t for t in alone if holders[t] >= _SEPARATED_SHARE * len(inputs)), None)


def _padding(data: Dataset, from_the_end: bool) -> str:
    """An output symbol that long outputs hardly ever stop with, or else one of our own."""
    outputs = [output for output in data.targets if len(output) > 1]
    ends = Counter(str(output[0 if from_the_end else -1]) for output in outputs)
    rarest = min(sorted(set(map(str, chain(*outputs)))), key=ends.__getitem__, default=_NO_TOKEN)
    return rarest if ends[rarest] <= _PADDED_ENDS * len(outputs) else _NO_TOKEN
