"""Labels that may be one label spelled in two ways, or several labels in one cell."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tprog.data.dataset import Dataset
from tprog.data.labels import brief, count_labels, label_text
from tprog.data.options import ReadOptions
from tprog.errors import TprogError
from tprog.program.values import Label, label_key

Locate = Callable[[Label], str]
MULTI_LABEL = (
    "A program gives one label. Use --multi-label first to keep the first, or --multi-label join "
    "to make each combination a class."
)


def relabel(dataset: Dataset, changes: Mapping[tuple[bool, Label], Label]) -> Dataset:
    """`changes` is keyed by `label_key`."""
    if not changes:
        return dataset

    def change(label: Any) -> Any:
        return changes.get(label_key(label), label)

    if dataset.kind == "classification":
        return replace(dataset, targets=list(map(change, dataset.targets)))
    return replace(dataset, targets=[list(map(change, tags)) for tags in dataset.targets])


def match_labels(dataset: Dataset, known: Sequence[Label], options: ReadOptions) -> Dataset:
    """Spell labels as `known` does: a CSV file's "1" is the 1 of a program learned from JSON."""
    exact = set(map(label_key, known))
    forms = [label_text, _folded] if options.label_case == "merge" else [label_text]
    changes: dict[tuple[bool, Label], Label] = {}
    for form in forms:
        spelled = {form(label): label for label in reversed(known)}
        for label, _ in count_labels(dataset):
            if label_key(label) not in exact and form(label) in spelled:
                changes.setdefault(label_key(label), spelled[form(label)])
    return relabel(dataset, changes)


def settle_spellings(
    dataset: Dataset, options: ReadOptions, locate: Locate, notes: list[str]
) -> Dataset:
    """Merge what is surely one label, and refuse what may be unless an option settles it."""
    if dataset.kind == "classification":
        dataset = _settle_combinations(dataset, options, locate)
    for form in (label_text, _folded):
        groups: dict[str, list[tuple[Label, int]]] = defaultdict(list)
        for label, count in count_labels(dataset):
            if isinstance(label, str):
                groups[form(label)].append((label, count))
        changes: dict[tuple[bool, Label], Label] = {}
        for group in (each for each in groups.values() if len(each) > 1):
            (usual, most), *others = sorted(group, key=lambda pair: -pair[1])
            if form is label_text and options.label_case == "keep":
                continue
            if form is _folded and options.label_case != "merge":
                if options.label_case is None and not _meant(dataset, usual, most, *others[0]):
                    raise TprogError(
                        f"{locate(others[0][0])}: the label {brief(others[0][0])} differs from "
                        f"{brief(usual)} only in case. Use --label-case merge to make them one "
                        "label, or --label-case keep to keep them apart."
                    )
                continue
            changes |= {label_key(label): usual for label, _ in others}
            notes.append(
                f"Read the labels {brief([label for label, _ in others])} as {brief(usual)}"
            )
        dataset = relabel(dataset, changes)
    return dataset


def _folded(label: Label) -> str:
    return unicodedata.normalize("NFKC", label_text(label)).casefold()


def _meant(dataset: Dataset, usual: Label, most: int, other: Label, count: int) -> bool:
    """A tagger's labels can differ in case by design: they copy tokens, or are common letters."""
    if dataset.kind == "classification":
        return False
    if len(str(usual)) <= 2 and 20 * count >= most:
        return True
    tokens = set(itertools.chain.from_iterable(dataset.sequences))
    labels = [label for label, _ in count_labels(dataset)]
    return (usual in tokens or other in tokens) and 3 * len(tokens.intersection(labels)) > len(
        labels
    )


def _settle_combinations(dataset: Dataset, options: ReadOptions, locate: Locate) -> Dataset:
    """Find cells such as "sport|politics", whose parts are each a label too."""
    labels = [label for label, _ in count_labels(dataset) if isinstance(label, str)]
    known = set(labels)
    changes: dict[tuple[bool, Label], Label] = {}
    for label in labels:
        parts = [part.strip() for part in re.split("[|;,]", label)]
        if len(parts) > 1 and known.issuperset(parts):
            if options.multi_label is None:
                raise TprogError(
                    f"{locate(label)}: {brief(label)} is several labels. {MULTI_LABEL}"
                )
            changes[label_key(label)] = one_label(parts, options)
    return relabel(dataset, changes)


def one_label(labels: Sequence[Label], options: ReadOptions) -> Label:
    if options.multi_label == "first":
        return labels[0]
    return "+".join(sorted(set(map(str, labels))))
