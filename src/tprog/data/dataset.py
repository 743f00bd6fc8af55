"""Labelled sequences, as every learner receives them."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from tprog.program.text import Tokenizer
from tprog.program.values import Kind, Label, label_key

# Under so many, examples are few: a table could fit them all, so only a short program counts.
FEW_EXAMPLES = 50


@dataclass(frozen=True)
class Dataset:
    """`targets[i]` is one label for a classifier, or a label (None: unscored) for each token.

    For a transduction it is the list of output tokens, which are all strings or all integers.
    """

    kind: Kind
    sequences: Sequence[Sequence[str]]
    targets: Sequence[Any]
    tokenizer: Tokenizer = "whitespace"

    def __len__(self) -> int:
        return len(self.sequences)

    def labels_of(self, target: Any) -> list[Label | None]:
        """One example's target as a list, for any kind."""
        return [target] if self.kind == "classification" else list(target)

    @cached_property
    def label_counts(self) -> dict[tuple[bool, Label], int]:
        """How often each scored label occurs, by its `label_key`."""
        flat = self.targets if self.kind == "classification" else [*itertools.chain(*self.targets)]
        tally = Counter(flat)
        pairs: Iterable[tuple[Any, int]] = tally.items()
        # 0 and 1 equal False and True, which are other labels.
        if (0 in tally or 1 in tally) and {bool, int} <= set(map(type, flat)):
            typed = Counter(zip(map(type, flat), flat, strict=True))
            pairs = ((label, count) for (_, label), count in typed.items())
        return {label_key(label): count for label, count in pairs if label is not None}

    def take(self, indices: Iterable[int]) -> Self:
        chosen = list(indices)
        return replace(
            self,
            sequences=[self.sequences[i] for i in chosen],
            targets=[self.targets[i] for i in chosen],
        )

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            sequences=[*self.sequences, *other.sequences],
            targets=[*self.targets, *other.targets],
        )


# For a sequence, parts of it that a teacher has labelled on their own.
Fragments = Mapping[tuple[str, ...], Sequence[tuple[tuple[str, ...], Label]]]


@dataclass(frozen=True)
class Problem:
    """What a learner may see: never the test data, nor the name of a task.

    `labels` lists every label of `train` and `valid`, in the order that programs list them.
    If `causal`, an answer may not depend on later tokens. If it `extrapolates`, the labels are
    known to follow a rule, and the program will be tested on longer input than any here.
    `clarity` says how sure a teacher was of a sequence's label; the average, and the default, is 1.
    `fragments` may be fitted beside the sequence that they come from, but never judge a fit.
    """

    train: Dataset
    valid: Dataset
    labels: tuple[Label, ...]
    causal: bool = False
    extrapolates: bool = False
    clarity: Mapping[tuple[str, ...], float] = field(default_factory=dict)
    fragments: Fragments = field(default_factory=dict)

    @property
    def is_unsplit(self) -> bool:
        """Whether examples are too few to hold any out, so that `valid` is `train` itself."""
        return self.valid is self.train
