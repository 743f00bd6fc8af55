"""Asking a classifier about the parts of each text too, which shows where its label comes from."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

from tprog.data.dataset import Fragments
from tprog.learning.teaching.spellings import Spellings
from tprog.learning.teaching.teachers import Sequences
from tprog.program.values import Label

_USUAL_WORDS = 10
_FEWEST_WORDS = 2
# Fragments double the teacher's work, which is not repaid where whole texts are so plentiful.
_PLENTY = 30_000


def labelled_fragments(
    sequences: Sequences,
    taken: Iterable[Sequence[str]],
    spellings: Spellings,
    label: Callable[[Sequences], list[Any]],
    labels: Sequence[Label],
) -> Fragments:
    """Without those whose label is outside `labels`.

    Nor may a fragment be one of the `taken` texts, which are held out or have their own labels.
    """
    if len(sequences) >= _PLENTY:
        return {}
    parts = {
        tuple(tokens): list(map(spellings.split, _cut(spellings.text_of(tokens))))
        for tokens in sequences
    }
    new = sorted(set(chain(*parts.values())) - {(), *map(tuple, taken)})
    kept = {part: told for part, told in zip(new, label(new), strict=True) if told in labels}
    return {
        whole: [(part, kept[part]) for part in each if part in kept]
        for whole, each in parts.items()
    }


def _cut(text: str) -> list[str]:
    """Two or more even parts, or none of a very short text."""
    words = text.split()
    count = max(2, round(len(words) / _USUAL_WORDS))
    if len(words) < count * _FEWEST_WORDS:
        return []
    ends = (len(words) * number // count for number in range(count + 1))
    return [" ".join(words[start:end]) for start, end in pairwise(ends)]
