"""What counts as a label, and the order in which labels are listed."""

import itertools
import re
import reprlib
import unicodedata
from collections.abc import Iterable
from typing import Any

from tprog.data.dataset import Dataset
from tprog.program.text import is_integer
from tprog.program.values import Label, label_key, ordered_as_numbers
from tprog.support.errors import TprogError

# Values may have so many other labels among them, such as padding.
_FEW_CONSTANTS = 2
_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 60
_REPR.maxlist = _REPR.maxtuple = 40
_REPR.maxlevel = 3


def brief(value: object) -> str:
    """A value for a message: short, and with control characters escaped."""
    return _REPR.repr(value)


def as_label(value: Any) -> Label | None:
    """The plain Python label that `value` stands for; None if it is null or NaN."""
    if value is None or type(value) in (str, bool):
        return value
    if getattr(value, "ndim", None) == 0:  # a NumPy or PyTorch scalar
        value = value.item()
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, float) and value != value:
        return None
    whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    if whole and abs(value) <= 2**53:
        return int(value)
    raise TprogError(
        f"{brief(value)} cannot be a label: a label is a string, a boolean or a whole number "
        "of at most 15 digits."
    )


def label_text(label: object) -> str:
    """A label as any format might spell it, so that 1, "1" and "1.0" or True and "TRUE" meet."""
    text = unicodedata.normalize("NFC", str(label))
    text = text.strip() or text
    if text.lower() in ("true", "false"):
        return text.lower()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def sort_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The distinct labels: booleans, numbers, then strings with "x2" before "x10"."""
    distinct = [label for _, label in {label_key(label) for label in labels}]
    strings = [label for label in distinct if isinstance(label, str)]
    others = [label for label in distinct if not isinstance(label, str)]
    others.sort(key=lambda label: (not isinstance(label, bool), label))
    strings.sort(key=float if ordered_as_numbers(strings) else _natural_key)
    return (*others, *strings)


def count_labels(dataset: Dataset) -> list[tuple[Label, int]]:
    """Each scored label with its count, in the order of `sort_labels`."""
    counts = dataset.label_counts
    return [(label, counts[label_key(label)]) for label in sort_labels(key[1] for key in counts)]


def labels_are_values(dataset: Dataset) -> bool:
    """Whether labels are copies of tokens, or numbers from numbers, rather than classes."""
    if _numbers_the_rows(dataset):
        return False
    others: set[str] = set()
    for tokens, target in zip(dataset.sequences, dataset.targets, strict=True):
        labels = dataset.labels_of(target)
        others |= {str(label) for label in labels if label is not None}.difference(tokens)
    if all(map(is_integer, set(itertools.chain.from_iterable(dataset.sequences)))):
        others = {text for text in others if not is_integer(text)}
    return len(others) <= _FEW_CONSTANTS


def _numbers_the_rows(dataset: Dataset) -> bool:
    texts = set(map(str, dataset.targets))
    return any(texts == set(map(str, range(first, first + len(dataset)))) for first in (0, 1))


def _natural_key(label: str) -> tuple[list[str], str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)], label


def has_label(target: object) -> bool:
    """Whether anything in an example's target is scored."""
    if isinstance(target, list | tuple):
        return not target or any(label is not None for label in target)
    return target is not None
