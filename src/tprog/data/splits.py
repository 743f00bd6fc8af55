"""Cutting held-out examples from a data set."""

import hashlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import msgspec
import numpy as np

from tprog.data.dataset import Dataset
from tprog.data.labels import labels_are_values
from tprog.program.values import label_key

# Beyond so many, labels that most examples have to themselves may be values rather than classes.
_MANY_CLASSES = 50


def cut(dataset: Dataset, shares: Sequence[float], rng: np.random.Generator) -> list[Dataset]:
    """What is left, then a part for each share; all are shuffled.

    Copies of one input stay together, each class is spread evenly over the parts, and every
    class keeps an example in what is left. A part is empty only if nothing could be spared.
    Labels that are rarely repeated values, such as sums, are not treated as classes.
    """
    strata = _strata(dataset, rng)
    parts: list[list[int]] = [[] for _ in range(len(shares) + 1)]
    spare: list[list[int]] = []
    seen = 0
    for first, *others in strata:
        parts[0] += first
        seen += len(first)
        for group in others:
            seen += len(group)
            # How far each part would still be from its share, were it given half of this group.
            owed = [
                s * seen - len(p) - len(group) / 2 for s, p in zip(shares, parts[1:], strict=True)
            ]
            if owed and max(owed) >= 0:
                parts[1 + owed.index(max(owed))] += group
            else:
                spare.append(group)
    for part in parts[1:]:
        if not part and spare:
            part += spare.pop()
    parts[0] += [index for group in spare for index in group]
    return [dataset.take(rng.permutation(part).tolist()) for part in parts]


def in_order(dataset: Dataset) -> Dataset:
    """Examples of words, sorted, so that the order of a file's rows has no effect."""
    if dataset.tokenizer not in ("words", "whitespace"):
        return dataset
    pairs = zip(dataset.sequences, dataset.targets, strict=True)
    keys = ["\0".join([*tokens, "", repr(target)]) for tokens, target in pairs]
    return dataset.take(sorted(range(len(keys)), key=keys.__getitem__))


def _strata(dataset: Dataset, rng: np.random.Generator) -> list[list[list[int]]]:
    """For each class, in random order, the groups of indices that hold the same input."""
    copies: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, tokens in enumerate(dataset.sequences):
        copies[tuple(tokens)].append(index)
    groups = list(copies.values())
    classes = _classes(dataset)
    strata: dict[Hashable, list[list[int]]] = defaultdict(list)
    for position in rng.permutation(len(groups)).tolist():
        strata[classes[groups[position][0]]].append(groups[position])
    mostly_alone = len(strata) == len(groups) or len(strata) > max(_MANY_CLASSES, len(groups) / 2)
    if mostly_alone and labels_are_values(dataset):
        return [list(itertools.chain.from_iterable(strata.values()))]
    return list(strata.values())


def _classes(dataset: Dataset) -> Sequence[Hashable]:
    """What to stratify by: the label, or for a tagged sequence its rarest label."""
    if dataset.kind == "classification":
        return list(map(label_key, dataset.targets))
    if dataset.kind == "transduction":
        return [0] * len(dataset)
    counts = Counter(itertools.chain.from_iterable(dataset.targets))
    counts.pop(None, None)
    rank = {label: place for place, (label, _) in enumerate(counts.most_common())} | {None: -1}
    return [max(map(rank.__getitem__, labels), default=-1) for labels in dataset.targets]


def fingerprint(*datasets: Dataset | None) -> str:
    """A hash of tokens, labels and their order, whatever file they came from."""
    digest = hashlib.sha256()
    for data in datasets:
        content = data and [data.kind, data.tokenizer, data.sequences, data.targets]
        digest.update(msgspec.json.encode(content or None))
    return digest.hexdigest()[:16]
