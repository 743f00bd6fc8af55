"""Asking a classifier about the parts of each text too, which shows where its label comes from."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from tprog.data.dataset import Fragments
from tprog.program.values import Label

_USUAL_TOKENS = 10
_FEWEST_TOKENS = 2
# Fragments double the teacher's work, which is not repaid where whole texts are so plentiful.
_PLENTY = 30_000


def labelled_fragments(
    sequences: Sequence[Sequence[str]],
    label: Callable[[Sequence[Sequence[str]]], list[Any]],
    labels: Sequence[Label],
) -> Fragments:
    """Those that get a label outside `labels` are left out."""
    if len(sequences) >= _PLENTY:
        return {}
    parts = {tuple(tokens): _cut(tuple(tokens)) for tokens in sequences}
    distinct = list(dict.fromkeys(part for each in parts.values() for part in each))
    label_of = dict(zip(distinct, label(distinct), strict=True))
    return {
        whole: [(part, label_of[part]) for part in each if label_of[part] in labels]
        for whole, each in parts.items()
    }


def _cut(tokens: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Two or more even parts, or none of a very short text."""
    count = max(2, round(len(tokens) / _USUAL_TOKENS))
    if len(tokens) < count * _FEWEST_TOKENS:
        return []
    ends = (len(tokens) * number // count for number in range(count + 1))
    return [tokens[start:end] for start, end in pairwise(ends)]
