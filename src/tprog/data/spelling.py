"""Labels that may be one label spelled in two ways, or several labels in one cell."""

import itertools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tprog.data.dataset import Dataset
from tprog.data.labels import brief, count_labels, label_text
from tprog.data.read.table import Request
from tprog.program.entities import are_entity_tags
from tprog.program.values import Label, label_key
from tprog.settings import ReadOptions
from tprog.support.errors import TprogError

Locate = Callable[[Label], str]
_IGNORED = "-100"
_ANY_JOINER = r"[\s|;,#+/&~^]+|::|__"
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


def unscore_ignored(dataset: Dataset, request: Request, notes: list[str]) -> Dataset:
    """PyTorch's losses pass over the tag -100, so data prepared for them uses it for no tag."""
    labels = [label for label, _ in count_labels(dataset)] if dataset.kind == "tagging" else []
    numbers = [label_text(label) for label in labels]
    others = [number for number in numbers if number != _IGNORED]
    are_tags = all(map(str.isdigit, others)) or are_entity_tags(set(others))
    if others == numbers or not are_tags or request.known_share([_IGNORED]):
        return dataset
    notes.append(f"The tag {_IGNORED} is not scored, as it is the only negative number")
    ignored: Any = {label_key(label): None for label in labels if label_text(label) == _IGNORED}
    return relabel(dataset, ignored)


def name_labels(dataset: Dataset, request: Request) -> Dataset:
    """Put the names of --label-names in place of 0, 1, ..."""
    names = request.options.names_of_labels
    numbered = {str(number): name for number, name in enumerate(names)}
    changes: dict[tuple[bool, Label], Label] = {}
    for label, _ in count_labels(dataset) if names else ():
        if label_text(label) in numbered:
            changes[label_key(label)] = numbered[label_text(label)]
        elif label not in names and request.kind is None:
            raise TprogError(
                f"--label-names names the labels 0 to {len(names) - 1}, but the data has the label "
                f"{brief(label)}. Give a name for each number from 0."
            )
    return relabel(dataset, changes)


def numbered_tags(dataset: Dataset) -> list[str]:
    """A note if words are tagged with numbers, which may stand for entity tags."""
    first = itertools.chain.from_iterable(dataset.sequences[:100])
    if dataset.kind != "tagging" or not any(len(t) > 2 and t.isalpha() for t in first):
        return []
    if not all(label_text(label).isdigit() for label, _ in count_labels(dataset)):
        return []
    return [
        "The tags are numbers, so no entities are scored. If they mark entities, name them from 0 "
        "on, as in --label-names O,B-PER,I-PER"
    ]


def settle_spellings(
    dataset: Dataset, request: Request, locate: Locate, notes: list[str]
) -> Dataset:
    """Merge what is surely one label, and refuse what may be unless an option settles it."""
    options = request.options
    if dataset.kind == "classification":
        _check_lone_words(dataset, request, locate)
        dataset = _settle_combinations(dataset, request, locate, notes)
    if options.label_case == "keep":
        return dataset
    for form in (label_text, _folded):
        groups = _alike(dataset, form)
        if groups and options.label_case is None and _copies_tokens(dataset):
            break
        changes: dict[tuple[bool, Label], Label] = {}
        for (usual, most), *others in groups:
            rare, count = others[0]
            if form is label_text or options.label_case == "merge":
                changes |= {label_key(label): usual for label, _ in others}
                notes.append(f"Read {brief([label for label, _ in others])} as {brief(usual)}")
            # Short tags that are both common, such as "e" and "E", differ by design.
            elif dataset.kind == "classification" or len(usual) > 2 or 20 * count < most:
                raise _case_error(rare, usual, locate)
        dataset = relabel(dataset, changes)
    return dataset


def _check_lone_words(dataset: Dataset, request: Request, locate: Locate) -> None:
    """Refuse a table with a token on each row, if nothing shows where its sentences end."""
    labels = {label for _, label in dataset.label_counts}
    inner = [label for label in labels if str(label).startswith("I-")]
    if inner and "O" in labels and are_entity_tags(labels) and not request.names_labels:
        raise TprogError(
            f"{locate(min(inner))}: the labels are entity tags, but no sentences were found. Add "
            "blank lines or a column `sentence`, or name the --label-column to classify each row."
        )


def check_case(dataset: Dataset, known: Sequence[Label], locate: Locate) -> None:
    """Refuse a class that would be scored as wrong only because of its case."""
    spelled = {_folded(label): label for label in known}
    for label, _ in count_labels(dataset) if dataset.kind == "classification" else ():
        if label not in known and _folded(label) in spelled:
            raise _case_error(str(label), str(spelled[_folded(label)]), locate)


def _case_error(rare: str, usual: str, locate: Locate) -> TprogError:
    how = "case" if rare.lower() == usual.lower() else "case or width"
    return TprogError(
        f"{locate(rare)}: the label {brief(rare)} differs from {brief(usual)} only in {how}. Use "
        "--label-case merge to make them one label, or --label-case keep to keep them apart."
    )


def doubtful_labels(counts: Sequence[tuple[Label, int]]) -> list[str]:
    """Notes on labels that are more likely slips than classes."""
    notes = []
    once = [label for label, count in counts if count == 1]
    if 0 < len(once) <= 5 and sum(count for _, count in counts) >= 10 * len(counts):
        notes.append(f"Labels that occur only once: {brief(once)}")
    strings = {label for label, _ in counts if isinstance(label, str)}
    if both := [label for label, _ in counts if type(label) is int and str(label) in strings]:
        notes.append(f"Labels that occur both as numbers and as strings, kept apart: {brief(both)}")
    return notes


def _alike(dataset: Dataset, form: Callable[[Label], str]) -> list[list[tuple[str, int]]]:
    """The groups of labels that have one form, each with its count, commonest first."""
    groups: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for label, count in sorted(count_labels(dataset), key=lambda pair: -pair[1]):
        if isinstance(label, str):
            groups[form(label)].append((label, count))
    return [group for group in groups.values() if len(group) > 1]


def _folded(label: Label) -> str:
    return unicodedata.normalize("NFKC", label_text(label)).casefold()


def _copies_tokens(dataset: Dataset) -> bool:
    """Whether a tagger's labels are largely tokens, whose spelling is then meant."""
    if dataset.kind == "classification":
        return False
    labels = [label for label, _ in count_labels(dataset)]
    tokens = set(itertools.chain.from_iterable(dataset.sequences))
    return 5 * len(tokens.intersection(labels)) > 2 * len(labels)


def _settle_combinations(
    dataset: Dataset, request: Request, locate: Locate, notes: list[str]
) -> Dataset:
    """Find cells such as "sport|politics", whose parts are labels too or come in another order."""
    labels = {label for label, _ in count_labels(dataset) if isinstance(label, str)}
    words = {label: re.split(_ANY_JOINER, label) for label in labels}
    listed = {label: [part.strip() for part in re.split("[|;,#]", label)] for label in labels}
    firsts = {parts[0] for parts in listed.values() if len(parts) > 1 and parts[0] != parts[-1]}
    orders = Counter(map(frozenset, {tuple(parts) for parts in words.values()}))
    changes: dict[tuple[bool, Label], Label] = {}
    for label in sorted(labels):
        parts = listed[label]
        some = "," not in label and all(parts) and not labels.isdisjoint(parts)
        moves = all(parts) and parts[-1] in firsts  # unlike the levels of a hierarchy
        if len(parts) == 1 or not (some or moves or labels.issuperset(parts)):
            parts = words[label]
            joined = orders[frozenset(parts)] > 1 or labels.issuperset(parts)
            are_numbers = label.replace(" ", "").isdigit() and len(set(parts)) == len(parts)
            if not (joined and (are_numbers or all(re.search(r"\D\D", part) for part in parts))):
                continue
        if len(parts) > 1 and request.options.multi_label:
            changes[label_key(label)] = one_label(parts, request.options)
        elif len(parts) > 1 and not request.known_share([label]):
            doubt = f"{locate(label)}: {brief(label)} is several labels. {MULTI_LABEL}"
            if not request.names_labels:
                raise TprogError(doubt)
            notes.append(f"{doubt} As the column was named, each cell is one class")
            break
    return relabel(dataset, changes)


def one_label(labels: Sequence[Label], options: ReadOptions) -> Label:
    if options.multi_label == "first":
        return labels[0]
    return "+".join(sorted(set(map(str, labels))))
