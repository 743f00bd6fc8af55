"""How good predictions are: accuracy, and precision and recall of classes or entities."""

import itertools
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from tprog.data.dataset import Dataset
from tprog.data.labels import sort_labels
from tprog.program.entities import ENTITY_TAG, are_entity_tags
from tprog.program.program import Program
from tprog.program.values import Kind, Label, label_key
from tprog.support.errors import TprogError


class ClassScores(Struct, frozen=True):
    """The figures of one label or entity type, of which the right answers hold `count`."""

    label: Label
    precision: float
    recall: float
    f1: float
    count: int


class Scores(Struct, frozen=True, omit_defaults=True):
    """Shares between 0 and 1, over `count` scored labels in `examples` sequences.

    `average` says what precision, recall and F1 are: over whole entities, or the mean over a
    classifier's classes ("macro"). Other taggers have none. `majority_baseline` is the accuracy of
    always giving the commonest right answer.

    A transduction's `accuracy` is over whole outputs. Its `edit_distance` is the mean number of
    tokens to insert, delete or replace in an output to make it right.
    """

    accuracy: float
    majority_baseline: float
    count: int
    examples: int
    sequence_accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    average: Literal["entity", "macro"] | None = None
    classes: tuple[ClassScores, ...] = ()
    edit_distance: float | None = None


def headline(scores: Scores) -> float:
    """The number to choose a program on: entity F1 where it applies, otherwise accuracy."""
    return scores.f1 if scores.average == "entity" and scores.f1 is not None else scores.accuracy


def evaluate(program: Program, dataset: Dataset) -> Scores:
    from tprog.program.interpreter import predict

    if program.kind != dataset.kind:
        raise TprogError(
            f"The program is for {program.kind}, but the data is for {dataset.kind}. "
            "Score it on data like that which it was learned from."
        )
    return score(dataset.kind, dataset.targets, predict(program, dataset.sequences))


def score_all(program: Program, dataset: Dataset) -> Scores:
    """Scores in which an input that is too long for the program counts as wrong."""
    from tprog.program.interpreter import predict_all

    return score(dataset.kind, dataset.targets, predict_all(program, dataset.sequences))


def score(
    kind: Kind, targets: Sequence[Any], predictions: Sequence[Any], strict: bool = False
) -> Scores:
    """Compare predictions with targets, which are shaped as `Dataset.targets`.

    If `strict`, a guessed entity that opens with I- is none, unless the targets are in IOB1.
    """
    if kind == "transduction":
        return _score_outputs(targets, predictions)
    if kind == "classification":
        lengths = [1] * len(targets)
        gold = list(targets)
        guessed = list(predictions)
    else:
        lengths = list(map(len, targets))
        gold = list(itertools.chain.from_iterable(targets))
        guessed = list(itertools.chain.from_iterable(predictions))
    if len(gold) != len(guessed) or len(targets) != len(predictions):
        raise TprogError(f"There are {len(guessed)} predictions for {len(gold)} labels.")

    labels, codes = _encode(gold + guessed)
    scored = codes[: len(gold)] >= 0
    truth = codes[: len(gold)][scored]
    guess = codes[len(gold) :][scored]
    guess[guess < 0] = len(labels)
    owner = np.repeat(np.arange(len(targets)), lengths)[scored]
    right = truth == guess
    tallies = [np.bincount(ids, minlength=len(labels) + 1) for ids in (truth[right], guess, truth)]
    classes = _classes(labels, *(tally.tolist() for tally in tallies))
    shared: dict[str, Any] = {
        "accuracy": _share(int(right.sum()), len(truth)),
        "majority_baseline": _share(int(tallies[2].max()), len(truth)),
        "count": len(truth),
        "examples": len(targets),
    }
    if kind == "classification":
        means: dict[str, Any] = {
            name: _share(sum(map(operator.attrgetter(name), classes)), len(classes))
            for name in ("precision", "recall", "f1")
        }
        return Scores(**shared, **means, average="macro", classes=classes)
    wrong = len(set(owner[~right].tolist()))
    shared["sequence_accuracy"] = _share(len(targets) - wrong, len(targets))
    if not are_entity_tags([each.label for each in classes if each.count]):
        return Scores(**shared, classes=classes)
    return Scores(
        **shared, **_entity_figures(labels, truth, guess, owner, strict), average="entity"
    )


def _score_outputs(targets: Sequence[Any], predictions: Sequence[Any]) -> Scores:
    """A prediction is None where the program refuses the input, which is never right."""
    distances = [
        max(len(target), 1) if output is None else edit_distance(target, output)
        for target, output in zip(targets, predictions, strict=True)
    ]
    accuracy = _share(distances.count(0), len(targets))
    commonest = max(Counter(map(tuple, targets)).values(), default=0)
    return Scores(
        accuracy=accuracy,
        majority_baseline=_share(commonest, len(targets)),
        count=len(targets),
        examples=len(targets),
        sequence_accuracy=accuracy,
        edit_distance=_share(sum(distances), len(targets)),
    )


def edit_distance(first: Sequence[Label], second: Sequence[Label]) -> int:
    """Levenshtein's distance, a row at a time."""
    if list(first) == list(second):
        return 0
    shorter, longer = sorted((first, second), key=len)
    tokens = np.array(longer, object)
    steps = np.arange(len(longer) + 1)
    row = steps
    for done, token in enumerate(shorter, 1):
        row = np.append(done, np.minimum(row[1:] + 1, row[:-1] + (tokens != token)))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def _encode(values: list[Any]) -> tuple[tuple[Label, ...], np.ndarray]:
    """The distinct labels, and each value's index among them (-1 for None)."""
    index: dict[Any, int]
    keys: Iterable[Any] = values
    distinct = set(values)
    if distinct & {0, 1} and bool in set(map(type, values)):  # True == 1, yet they differ here
        keys = list(map(label_key, values))
        labels = sort_labels(label for _, label in set(keys) if label is not None)
        index = {label_key(label): i for i, label in enumerate(labels)} | {(False, None): -1}
    else:
        labels = sort_labels(distinct - {None})
        index = {label: i for i, label in enumerate(labels)} | {None: -1}
    return labels, np.fromiter(map(index.__getitem__, keys), np.intp, len(values))


def _share(part: float, whole: int) -> float:
    return part / whole if whole else 0.0


def _figures(label: Label, hits: int, guessed: int, actual: int) -> ClassScores:
    f1 = _share(2 * hits, guessed + actual)
    return ClassScores(label, _share(hits, guessed), _share(hits, actual), f1, actual)


def _classes(
    labels: Sequence[Label], hits: list[int], guessed: list[int], actual: list[int]
) -> tuple[ClassScores, ...]:
    rows = zip(labels, hits, guessed, actual, strict=False)
    return tuple(_figures(*row) for row in rows if row[2] or row[3])


def _entity_figures(
    labels: Sequence[Label],
    truth: np.ndarray,
    guess: np.ndarray,
    owner: np.ndarray,
    strict: bool = False,
) -> dict[str, Any]:
    tags = [*map(_parse_tag, labels), ("O", "")]
    actual = _entities(tags, truth, owner)
    guessed = _entities(tags, guess, owner)
    if strict and not any(tags[truth[first]][0] == "I" for _, first, _ in actual):
        guessed = {span for span in guessed if tags[guess[span[1]]][0] != "I"}
    hits = actual & guessed
    types = sorted({span[0] for span in actual | guessed})
    tallies = [Counter(span[0] for span in spans) for spans in (hits, guessed, actual)]
    overall = _figures("", len(hits), len(guessed), len(actual))
    return {
        "precision": overall.precision,
        "recall": overall.recall,
        "f1": overall.f1,
        "classes": _classes(types, *([tally[name] for name in types] for tally in tallies)),
    }


def _parse_tag(label: Label) -> tuple[str, str]:
    """A tag's place in its entity (B, I, E, S, or O for none) and the entity's type."""
    if isinstance(label, str) and (label in ("B", "I") or ENTITY_TAG.fullmatch(label)):
        return {"L": "E", "U": "S", "M": "I"}.get(label[0], label[0]), label[2:] or "entity"
    return "O", ""


def find_entities(
    labels: Sequence[Label], ids: np.ndarray, owner: np.ndarray
) -> set[tuple[str, int, int]]:
    """The entities among tokens, from each one's index into `labels` and its sequence."""
    return _entities(list(map(_parse_tag, labels)), ids, owner)


def entity_f1(
    labels: Sequence[Label], truth: np.ndarray, guess: np.ndarray, owner: np.ndarray
) -> float:
    """From each token's right and guessed index into `labels`, and its sequence."""
    return _entity_figures(labels, truth, guess, owner)["f1"]


def _entities(
    tags: Sequence[tuple[str, str]], ids: np.ndarray, owner: np.ndarray
) -> set[tuple[str, int, int]]:
    """The (type, first, last) of every entity. As in conlleval, a stray I- tag opens one."""
    places, names = (np.array(column) for column in zip(*tags, strict=True))
    types = np.unique(names, return_inverse=True)[1][ids]
    opens = np.isin(places, ["B", "S"])[ids]
    closes = np.isin(places, ["E", "S"])[ids]
    inside = (places != "O")[ids]
    cut = opens[1:] | closes[:-1] | (types[1:] != types[:-1]) | (owner[1:] != owner[:-1])
    first = np.flatnonzero(inside & np.append(True, cut))
    last = np.flatnonzero(inside & np.append(cut, True))
    return set(zip(names[ids[first]].tolist(), first.tolist(), last.tolist(), strict=True))
