"""Training and validation text as flat integer arrays."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress
from typing import Literal, Self, cast

import numpy as np

from tprog.data.dataset import Problem
from tprog.learners.suitability import has_word_forms
from tprog.learners.text.rules import Rules
from tprog.program.text import Form, fold_digits, token_form
from tprog.program.values import START, UNKNOWN, Label, Value, label_key

# Where a feature's values come from: a form of the token, its position, or a first guess.
Source = Form | Literal["position", "guess"]

# Later positions share one value, so that a program which reads positions takes any length.
LAST_POSITION = 2_000
# A tagger reads all digits alike, unless this share of the tokens have some.
_MOSTLY_WORDS = 0.3
_ENOUGH_TEXTS = 3_000
# A word in this share of the training texts is a stop word.
_STOP_SHARE = 0.01
# So are these, whether or not the training texts have them.
_USUAL_MARKS = "!\"#'()*,-./:;?[]_«»–—‘’“”•…"


@dataclass(frozen=True)
class Column:
    """Each token's value, as an index into `values`. Index 0 is START: beyond either end."""

    values: Sequence[Value]
    ids: np.ndarray

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        """For each value. Emoji and signs such as $ are not."""
        return np.array([isinstance(v, str) and _is_punctuation(v) for v in self.values])


@dataclass(frozen=True)
class EncodedText:
    """An example is a sequence for a classifier, and a token for a tagger.

    `sequences` are the training data, the validation data, and then the problem's fragments, for
    each of which `wholes` has the index of the sequence that it is part of.
    `words` lists the distinct tokens, then words that are known only from their vectors.
    `ids` is (tokens,), `lengths` (sequences,), and `targets` (examples,) with -1 for unscored.
    """

    problem: Problem
    sequences: Sequence[Sequence[str]]
    wholes: np.ndarray
    words: Sequence[str]
    ids: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    rules: Rules
    whole_words: bool
    _columns: dict[Source, Column] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        problem: Problem,
        more_words: Iterable[str] = (),
        rules: Sequence[str] = (),
        whole_words: bool = False,
    ) -> Self:
        data = problem.train + problem.valid
        fragments = [problem.fragments.get(tuple(tokens), ()) for tokens in data.sequences]
        wholes = np.repeat(np.arange(len(data)), np.fromiter(map(len, fragments), np.int64))
        sequences = [*data.sequences, *(tokens for tokens, _ in chain(*fragments))]
        words = list(dict.fromkeys(chain(*sequences, more_words)))
        index = {word: i for i, word in enumerate(words)}
        ids = np.fromiter(map(index.__getitem__, chain(*sequences)), np.int32)
        lengths = np.fromiter(map(len, sequences), np.int64)
        labels = chain(*data.targets) if data.kind == "tagging" else data.targets
        of_fragments = (label for _, label in chain(*fragments))
        targets = _label_indices(chain(labels, of_fragments), problem.labels)
        read = Rules.of(rules, problem)
        return cls(problem, sequences, wholes, words, ids, lengths, targets, read, whole_words)

    @property
    def tagging(self) -> bool:
        return self.problem.train.kind == "tagging"

    @property
    def label_count(self) -> int:
        return len(self.problem.labels)

    @cached_property
    def choices(self) -> tuple[str, ...]:
        """The labels as distinct strings."""
        spelt = tuple(map(str, self.problem.labels))
        return spelt if len(set(spelt)) == len(spelt) else tuple(map(repr, self.problem.labels))

    @cached_property
    def symbolic(self) -> bool:
        """Whether tokens are characters or symbols, which have no case, shape or affixes."""
        return not has_word_forms(self.problem)

    @property
    def votes_once(self) -> bool:
        """Whether repeats in a text are ignored. Among symbols, such as bases, counts matter."""
        return not self.tagging and not self.symbolic

    @property
    def is_scarce(self) -> bool:
        """Whether texts are too few to tell which features help, though together they do."""
        return self.votes_once and len(self.train) < _ENOUGH_TEXTS

    @cached_property
    def word_form(self) -> Form:
        """The form of the token that every program for this text starts from."""
        if self.symbolic:
            return "exact"
        if not self.tagging:
            return "lower"
        has_digits = np.array([fold_digits(word) != word for word in self.words], bool)
        return "folded" if has_digits[self.ids].mean() < _MOSTLY_WORDS else "exact"

    @cached_property
    def sequence_of_token(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def sequence_of_example(self) -> np.ndarray:
        return self.sequence_of_token if self.tagging else np.arange(len(self.lengths))

    @cached_property
    def example_of_token(self) -> np.ndarray:
        return np.arange(len(self.ids), dtype=np.int32) if self.tagging else self.sequence_of_token

    @cached_property
    def is_training_token(self) -> np.ndarray:
        return self.sequence_of_token < len(self.problem.train)

    @cached_property
    def positions(self) -> np.ndarray:
        starts = np.cumsum(self.lengths) - self.lengths
        return np.arange(1, len(self.ids) + 1) - starts[self.sequence_of_token]

    @cached_property
    def scored(self) -> np.ndarray:
        """The examples with a label, without the fragments."""
        return np.flatnonzero(self.targets[: len(self.targets) - len(self.wholes)] >= 0)

    @cached_property
    def train(self) -> np.ndarray:
        return self.scored[self.sequence_of_example[self.scored] < len(self.problem.train)]

    @cached_property
    def clarity(self) -> np.ndarray:
        """For each example: how sure a teacher was of its label, or 1."""
        of_sequence = [self.problem.clarity.get(tuple(tokens), 1) for tokens in self.sequences]
        return np.array(of_sequence, np.float32)[self.sequence_of_example]

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """In lower case: the commonest words, marks, and the words that the rules ignore."""
        column = self.column("lower")
        size = len(column.values)
        cells = self.sequence_of_token.astype(np.int64) * size + column.ids
        texts = np.bincount(np.unique(cells[self.is_training_token]) % size, minlength=size)
        least = np.where(column.is_punctuation, 1, _STOP_SHARE * len(self.problem.train))
        seen = (word for word in compress(column.values, texts >= least) if isinstance(word, str))
        return frozenset([*seen, *_USUAL_MARKS, *self.rules.ignored])

    @cached_property
    def is_stop_word(self) -> np.ndarray:
        """For each value of the column "lower", in which an ignored word is UNKNOWN."""
        values = self.column("lower").values
        return np.array([value in self.stop_words or value is UNKNOWN for value in values])

    def with_fragments(self, examples: np.ndarray) -> np.ndarray:
        """The examples, and the fragments of those alone: others would betray held-out texts."""
        first = len(self.targets) - len(self.wholes)
        return np.concatenate([examples, first + np.flatnonzero(np.isin(self.wholes, examples))])

    def column(self, source: Source) -> Column:
        if source not in self._columns:
            if source == "position":
                capped = np.minimum(self.positions, LAST_POSITION)
                column = Column([START, *range(1, LAST_POSITION + 1)], capped)
            else:
                values, of_word = self.forms(cast(Form, source))
                column = Column(values, of_word[self.ids])
            self._columns[source] = column
        return self._columns[source]

    def forms(self, form: Form) -> tuple[list[Value], np.ndarray]:
        """START and the distinct forms, and the index among them of each of `words`.

        An ignored word is UNKNOWN in every form.
        """
        ignored = set(self.rules.ignored)
        index: dict[Value, int] = {START: 0}
        spelt = (UNKNOWN if w.lower() in ignored else token_form(w, form) for w in self.words)
        of_word = [index.setdefault(value, len(index)) for value in spelt]
        return list(index), np.array(of_word, np.int32)

    def is_ignored(self, source: Source, ids: np.ndarray) -> np.ndarray:
        """Which of a column's values stand for an ignored word."""
        values = self.column(source).values
        is_possible = self.rules.ignored and UNKNOWN in values
        return ids == (values.index(UNKNOWN) if is_possible else -1)

    def with_guesses(self, guesses: np.ndarray) -> Self:
        """The same text with a first guess, an index into `choices`, at each token."""
        columns = {**self._columns, "guess": Column([START, *self.choices], guesses + 1)}
        return replace(self, _columns=columns)

    def shifted(self, source: Source, offset: int) -> np.ndarray:
        """The value `offset` tokens further on in the same sequence, or 0."""
        ids = self.column(source).ids
        if offset == 0:
            return ids
        there = self.positions + offset
        inside = (there >= 1) & (there <= self.lengths[self.sequence_of_token])
        return np.where(inside, np.roll(ids, -offset), 0)

    def training_folds(self, count: int) -> np.ndarray:
        """Each sequence's fold, or -1 for validation. Classes are spread; copies stay together."""
        sequences = self.problem.train.sequences
        first: dict[tuple[str, ...], int] = {}
        copy_of = [first.setdefault(tuple(tokens), i) for i, tokens in enumerate(sequences)]
        originals = np.array(list(first.values()), int)
        if not self.tagging:
            originals = originals[np.argsort(self.targets[originals], kind="stable")]
        folds = np.full(len(self.lengths), -1)
        folds[originals] = np.arange(len(originals)) % count
        folds[: len(sequences)] = folds[copy_of]
        return folds


def _is_punctuation(text: str) -> bool:
    return all(unicodedata.category(char).startswith("P") for char in text)


def _label_indices(targets: Iterable[Label | None], labels: Sequence[Label]) -> np.ndarray:
    index = {label_key(label): i for i, label in enumerate(labels)}
    return np.fromiter((-1 if t is None else index[label_key(t)] for t in targets), np.int32)
