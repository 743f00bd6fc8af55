"""Labelled sequences as the padded integer arrays that a network trains on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from tprog.data.dataset import Dataset
from tprog.data.scores import entity_f1
from tprog.learners.network.architecture import count_markers
from tprog.program.batch import Batch, window_lengths
from tprog.program.entities import are_entity_tags
from tprog.program.text import Form, token_form
from tprog.program.values import END, START, UNKNOWN, Label, Marker, label_key

UNSCORED = -1


@dataclass(frozen=True)
class Vocabulary:
    """Ids run over `markers` and then `words`, which are tokens in the given `form`."""

    words: tuple[str, ...]
    form: Form
    end_marker: bool

    @property
    def markers(self) -> tuple[Marker, ...]:
        return (START, END, UNKNOWN) if self.end_marker else (START, UNKNOWN)

    def __len__(self) -> int:
        return len(self.markers) + len(self.words)

    def ids(self, tokens: Sequence[str]) -> np.ndarray:
        known = {word: i for i, word in enumerate(self.words, len(self.markers))}
        unknown = self.markers.index(UNKNOWN)
        return np.array([known.get(token_form(t, self.form), unknown) for t in tokens], np.int32)


@dataclass(frozen=True)
class Examples:
    """`tokens` and `targets` are [examples, length], and `sizes` counts markers too.

    A classifier's target is in the first column. A sequence that was cut into windows is several
    examples, each with the whole sequence's class.
    """

    tokens: np.ndarray
    targets: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(self.tokens[chosen], self.targets[chosen], self.sizes[chosen])

    def thinned(self, most: int) -> Self:
        """At most this many, evenly spaced."""
        return self.take(np.arange(0, len(self), max(1, -(-len(self) // most))))

    def label_counts(self) -> np.ndarray:
        return (self.targets != UNSCORED).sum(axis=1)

    def accuracy(self, guesses: np.ndarray) -> float:
        """The share of right labels among `guesses`, which are shaped as the targets."""
        return float((guesses == self.targets).sum() / max(self.label_counts().sum(), 1))

    def headline(self, guesses: np.ndarray, labels: Sequence[Label]) -> float:
        """The score to choose on: entity F1 where the labels are entity tags, else accuracy."""
        owners, places = np.nonzero(self.targets != UNSCORED)
        # Only a tagger has targets after the first column.
        if not (are_entity_tags(labels) and places.any()):
            return self.accuracy(guesses)
        return entity_f1(labels, self.targets[owners, places], guesses[owners, places], owners)


def encode(data: Dataset, vocabulary: Vocabulary, labels: Sequence[Label], window: int) -> Examples:
    batch = Batch.of(data.sequences)
    lengths, owners = window_lengths(batch.lengths, window)
    marker_count = count_markers(vocabulary.end_marker)
    places = np.arange(window + marker_count)
    is_token = (places > 0) & (places <= lengths[:, None])
    tokens = np.zeros(is_token.shape, np.int32)
    tokens[is_token] = vocabulary.ids(batch.words)[batch.ids]
    if vocabulary.end_marker:
        tokens[np.arange(len(lengths)), lengths + 1] = vocabulary.markers.index(END)

    index = {label_key(label): i for i, label in enumerate(labels)}
    given = chain.from_iterable(data.targets) if data.kind == "tagging" else data.targets
    codes = np.array([UNSCORED if x is None else index[label_key(x)] for x in given], np.int32)
    targets = np.full(is_token.shape, UNSCORED, np.int32)
    if data.kind == "tagging":
        targets[is_token] = codes
    else:
        targets[:, 0] = np.where(lengths > 0, codes[owners], UNSCORED)
    return Examples(tokens, targets, lengths + marker_count)


def draw_batches(
    sizes: np.ndarray, steps: int, batch_size: int, alike: int, rng: np.random.Generator
) -> np.ndarray:
    """[steps, batch_size] random examples, in runs of `alike` that have about the same length.

    Runs pad little, while a batch of several runs still mixes lengths.
    """
    runs = -(-batch_size // alike)
    drawn = rng.integers(len(sizes), size=steps * runs * alike)
    by_length = drawn[np.argsort(sizes[drawn], kind="stable")].reshape(-1, alike)
    return rng.permutation(by_length).reshape(steps, -1)[:, :batch_size]


def epoch_batches(
    count: int, steps: range, batch_size: int, rng_of: Callable[[int], np.random.Generator]
) -> np.ndarray:
    """[steps, batch_size] of `count` examples, from epochs that `rng_of(epoch)` shuffles.

    A batch that an epoch cannot fill runs on into the next.
    """
    start = steps.start * batch_size
    stop = steps.stop * batch_size
    epochs = range(start // count, -(-stop // count))
    order = np.concatenate([rng_of(epoch).permutation(count) for epoch in epochs])
    return order[start % count :][: stop - start].reshape(-1, batch_size)
