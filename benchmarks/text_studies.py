"""Studies of the text benchmark: few labels, a teacher, and learning again with more rows."""

import argparse
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from statistics import mean
from typing import Any

from text_peers import fit_peer
from text_sets import SETS

import tprog
from tprog.data.dataset import Dataset, Problem
from tprog.data.labels import count_labels
from tprog.data.scores import headline, score
from tprog.learning.teaching.fragments import labelled_fragments
from tprog.learning.teaching.spellings import Spellings
from tprog.learning.teaching.teachers import labeller, open_model
from tprog.support.monitor import Monitor

SMALL_SIZES = 100, 150, 200, 250, 300
LABELS_A_CLASS = 3
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Sets that a finished model labels. The others get the encoder, fitted on a few labels.
FINISHED = {"mr": "distilbert/distilbert-base-uncased-finetuned-sst-2-english"}
MORE_ROWS = 0.02


def exported(source: str) -> Callable[[Sequence[Sequence[str]]], list[Any]]:
    """The answers of a `program.py`."""
    members: dict[str, Any] = {"__name__": "program"}
    exec(source, members)
    return lambda sequences: [members["run"](list(tokens)) for tokens in sequences]


def percent(test: Dataset, answers: list[Any]) -> str:
    return f"{100 * headline(score(test.kind, test.targets, answers)):.2f}"


def peer_answers(data: Dataset, test: Dataset) -> list[Any]:
    labels = tuple(label for label, _ in count_labels(data))
    label, _ = fit_peer(Problem(data, data.take([]), labels))
    return label(test.sequences)


def train_and_test(name: str, arguments: argparse.Namespace) -> tuple[Dataset, Dataset]:
    splits = SETS[name].splits(arguments.folder, arguments.seed)
    return splits.problem.train, splits.test


def small(name: str, arguments: argparse.Namespace) -> list[str]:
    """The mean over five samples of 100 to 300 rows, without vectors."""
    train, test = train_and_test(name, arguments)
    rng = random.Random(arguments.seed)
    rows = []
    for size in SMALL_SIZES:
        sample = train.take(rng.sample(range(len(train)), size))
        result = tprog.learn(sample, test="none", seed=arguments.seed, jobs=arguments.jobs)
        ours = percent(test, exported(result.program.to_python())(test.sequences))
        theirs = percent(test, peer_answers(sample, test))
        rows.append((float(ours), float(theirs), result.metrics["entries"]))
    ours, theirs, entries = map(mean, zip(*rows, strict=True))
    return [name, f"{ours:.2f}", f"{theirs:.2f}", f"{entries:,.0f}"]


def taught(name: str, arguments: argparse.Namespace) -> list[str]:
    """The training texts go unlabelled. The peer learns from the same teacher's answers.

    A finished model is also asked about fragments, so the peer learns without and with those.
    """
    train, test = train_and_test(name, arguments)
    train = train.take(range(len(train))[: arguments.texts])
    few = None
    if name not in FINISHED:
        rows: dict[Any, list[int]] = {}
        for index, label in enumerate(train.targets):
            rows.setdefault(label, []).append(index)
        few = train.take(index for each in rows.values() for index in each[:LABELS_A_CLASS])
    teacher = FINISHED.get(name, ENCODER)
    options = {"test": test, "seed": arguments.seed, "jobs": arguments.jobs}
    texts = list(map(" ".join, train.sequences))
    result = tprog.learn(few, teacher=teacher, unlabelled=texts, **options)
    answers = exported(result.program.to_python())(test.sequences)

    labels = [label for label, _ in count_labels(train)]
    label = labeller(open_model(teacher, Monitor()), few, labels, " ".join, Monitor())
    told = replace(test, targets=label(test.sequences))
    row = [name, percent(test, told.targets), percent(test, answers), percent(told, answers)]
    if not arguments.peers:
        return [*row, ""]
    lessons = [replace(train, targets=label(train.sequences))]
    if name in FINISHED:
        spellings = Spellings(texts, train.tokenizer)
        taken = (train + test).sequences
        fragments = labelled_fragments(train.sequences, taken, spellings, label, labels)
        parts, targets = zip(*chain(*fragments.values()), strict=True)
        lessons.append(lessons[0] + replace(train, sequences=parts, targets=targets))
    return [*row, " and ".join(percent(told, peer_answers(each, test)) for each in lessons)]


def updated(name: str, arguments: argparse.Namespace) -> list[str]:
    """Learn from all but a few rows, then from all of them with `init`."""
    train, test = train_and_test(name, arguments)
    options = {"test": "none", "seed": arguments.seed, "jobs": arguments.jobs}
    old = tprog.learn(train.take(range(round(len(train) / (1 + MORE_ROWS)))), **options).program
    new = tprog.learn(train, init=old, **options).program
    before = exported(old.to_python())(test.sequences)
    after = exported(new.to_python())(test.sequences)
    changed = mean(first != second for first, second in zip(before, after, strict=True))
    return [name, percent(test, before), percent(test, after), f"{100 * changed:.2f}%"]
