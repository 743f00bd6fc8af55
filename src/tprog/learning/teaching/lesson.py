"""The splits of a run with a teacher: the user's examples, and the texts that it labelled."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from tprog.analysis.metrics import TeacherMetrics
from tprog.data.assembly import check_kind
from tprog.data.dataset import Dataset, Fragments, Problem
from tprog.data.labels import brief, count_labels, has_label
from tprog.data.read.table import Layout
from tprog.data.scores import score
from tprog.data.sources import HELD_OUT, MIN_EXAMPLES, Splits, is_none, load
from tprog.data.splits import cut, fingerprint, in_order
from tprog.data.tokens import tokenizer_for_text
from tprog.data.unlabelled import read_batches
from tprog.learning.teaching.fragments import labelled_fragments
from tprog.learning.teaching.spellings import Spellings
from tprog.learning.teaching.teachers import (
    clarity_of,
    is_finished_classifier,
    kind_of,
    labeller,
    open_model,
)
from tprog.program import syntax
from tprog.program.describe import percent
from tprog.program.interpreter import predict_all
from tprog.program.program import Program
from tprog.program.text import TOKENIZERS, Tokenizer
from tprog.program.values import Kind
from tprog.settings import ReadOptions, Settings
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor
from tprog.support.preemption import essential

# Fewer of the user's examples are too few to choose a program on, or to measure agreement on.
_ENOUGH_HELD_OUT = 300


@dataclass(frozen=True)
class Lesson:
    """`held_out` has the teacher's labels for texts that no program learns from.

    `accuracy` is the teacher's on the user's test data. `stands_in` names the splits whose labels
    are the teacher's.
    """

    teacher: str
    splits: Splits
    taught: int
    held_out: Dataset
    accuracy: float | None
    stands_in: Sequence[str]

    def assess(self, program: Program) -> TeacherMetrics:
        held = self.held_out
        alike = score(held.kind, held.targets, predict_all(program, held.sequences))
        return TeacherMetrics(self.teacher, self.accuracy, alike.accuracy, len(held), self.taught)

    def notes(self, figures: TeacherMetrics) -> list[str]:
        notes = [
            f"The teacher {self.teacher} labelled {self.taught:,} of the examples. The program "
            f"agrees with it on {percent(figures.agreement)} of the labels of "
            f"{figures.held_out:,} held-out texts."
        ]
        if self.accuracy is not None:
            notes.append(f"The teacher's own test accuracy is {percent(self.accuracy)}.")
        if self.stands_in:
            notes.append(f"The {' and '.join(self.stands_in)} labels are the teacher's.")
        return notes


@dataclass(frozen=True)
class _Given:
    """What the user labelled: some of "train", "valid" and "test", and the texts as written."""

    parts: Mapping[str, Dataset]
    texts: Sequence[str]
    name: str | None = None
    layout: Layout | None = None
    marks: syntax.Marks | None = None


def teach(
    splits: Splits | None,
    held_out: Mapping[str, Any],
    read: ReadOptions,
    settings: Settings,
    monitor: Monitor,
) -> Lesson:
    """`splits` are those of the source, if there is one; `held_out` names "valid" and "test"."""
    work = partial(_teach, splits, held_out, read, settings, monitor)
    return essential(work, "the teacher was labelling", monitor)


def _teach(
    splits: Splits | None,
    held_out: Mapping[str, Any],
    read: ReadOptions,
    settings: Settings,
    monitor: Monitor,
) -> Lesson:
    given = _of_splits(splits) if splits else _without_source(held_out, read, monitor)
    parts = dict(given.parts)
    first = next(iter(parts.values()), None)
    inputs = _read_unlabelled(settings.unlabelled, read, monitor)
    if given.marks:
        inputs = [given.marks.split(each) if isinstance(each, str) else each for each in inputs]
    texts = [each for each in inputs if isinstance(each, str)]
    tokenizer = first.tokenizer if first else read.tokenize or tokenizer_for_text(texts)
    model = open_model(settings.teacher, monitor)
    kind = kind_of(model)
    if first and first.kind != kind:
        raise TprogError(
            f"The data is for {first.kind}, but this teacher is for {kind}. A tagger needs a "
            "finished tagger as its teacher."
        )
    if "train" in parts and "valid" in parts and len(parts["valid"]) < _ENOUGH_HELD_OUT:
        parts["train"] += parts.pop("valid")
    labels = [label for part in parts.values() for label, _ in count_labels(part)]
    spellings = Spellings([*given.texts, *texts], tokenizer)
    text_of = spellings.text_of
    label = labeller(model, parts.get("train"), list(dict.fromkeys(labels)), text_of, monitor)
    taught = _labelled(_new_sequences(inputs, tokenizer, parts.values()), label, kind, tokenizer)

    test = parts.get("test")
    of_test = test and replace(test, targets=label(test.sequences))
    accuracy = score(kind, test.targets, of_test.targets).accuracy if test and of_test else None
    stands_in = [] if "valid" in parts else ["valid"]
    if len(test or ()) < _ENOUGH_HELD_OUT:
        stands_in.append("test")
    rest, *pieces = cut(taught, [HELD_OUT] * len(stands_in), np.random.default_rng(settings.seed))
    cut_out = dict(zip(stands_in, pieces, strict=True))
    compared = cut_out.get("test") or of_test
    assert compared is not None
    if "test" in cut_out and (test or is_none(held_out["test"])):
        stands_in.remove("test")
    parts |= {name: cut_out[name] for name in stands_in}
    train = in_order(parts["train"] + rest) if "train" in parts else rest
    valid = parts["valid"]
    learned = tuple(each for each, _ in count_labels(train + valid))
    lesson = rest + cut_out["valid"] if "valid" in cut_out else rest
    fragments: Fragments = {}
    if is_finished_classifier(model):
        taken = (tokens for part in (taught, *parts.values()) for tokens in part.sequences)
        fragments = labelled_fragments(lesson.sequences, taken, spellings, label, learned)
    asked = [*lesson.sequences, *(part for each in fragments.values() for part, _ in each)]
    clarity = clarity_of(model, asked, text_of)
    problem = Problem(
        train, valid, learned, bool(settings.causal), clarity=clarity, fragments=fragments
    )
    name = given.name or _name_of(settings.unlabelled)
    data_hash = fingerprint(train, valid, parts.get("test"))
    layout = given.layout or Layout()
    widened = Splits(
        problem, parts.get("test"), None, (), name, data_hash, layout=layout, marks=given.marks
    )
    return Lesson(settings.record()["teacher"], widened, len(lesson), compared, accuracy, stands_in)


def _of_splits(splits: Splits) -> _Given:
    if splits.spec:
        raise TprogError("A task or a function labels its own inputs. Leave out --teacher.")
    parts = {"train": splits.problem.train, "valid": splits.problem.valid, "test": splits.test}
    if splits.problem.is_unsplit:
        del parts["valid"]
    present = {name: part for name, part in parts.items() if part}
    return _Given(present, splits.texts, splits.name, splits.layout, splits.marks)


def _without_source(held_out: Mapping[str, Any], read: ReadOptions, monitor: Monitor) -> _Given:
    parts: dict[str, Dataset] = {}
    texts: list[str] = []
    for name, source in held_out.items():
        if source is not None and not is_none(source):
            loaded = load(source, read, monitor=monitor)
            check_kind(loaded.dataset.kind, parts["valid"].kind if parts else None, name)
            read = structs.replace(read, tokenize=loaded.dataset.tokenizer)
            parts[name] = loaded.dataset
            texts += loaded.texts
    return _Given(parts, texts)


def _read_unlabelled(source: Any, read: ReadOptions, monitor: Monitor) -> list[Any]:
    """Texts, or lists of tokens where the file has those."""
    if not isinstance(source, str):
        return list(source)
    reader = Program(
        variables=(), readout=syntax.Scores((0,), ()), labels=("",), kind="classification"
    )
    options = ReadOptions(text_column=read.text_column, encoding=read.encoding)
    batches = read_batches(Path(source), reader, options, monitor)
    return [each for batch in batches for each in batch.inputs]


def _name_of(source: Any) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else "unlabelled texts"


def _new_sequences(
    inputs: Iterable[Any], tokenizer: Tokenizer, parts: Iterable[Dataset]
) -> list[list[str]]:
    """The distinct inputs in order, but for those of the user's splits: these keep their labels."""
    split = TOKENIZERS[tokenizer]
    distinct = {tuple(split(each) if isinstance(each, str) else each) for each in inputs}
    known = {tuple(tokens) for part in parts for tokens in part.sequences}
    return [list(tokens) for tokens in sorted(distinct - known) if tokens]


def _labelled(
    sequences: list[list[str]], label: Callable[..., list[Any]], kind: Kind, tokenizer: Tokenizer
) -> Dataset:
    whole = Dataset(kind, sequences, label(sequences) if sequences else [], tokenizer)
    taught = whole.take(i for i, target in enumerate(whole.targets) if has_label(target))
    labels = [each for each, _ in count_labels(taught)]
    if len(taught) < len(labels) + MIN_EXAMPLES:
        raise TprogError(
            f"The teacher labelled only {len(taught)} new texts. Give --unlabelled more texts, "
            "best some thousands, that are not in the labelled data."
        )
    if len(labels) == 1:
        raise TprogError(
            f"The teacher gave every text the label {brief(labels[0])}. Check the teacher, and "
            "that --unlabelled holds texts of every class."
        )
    return taught
