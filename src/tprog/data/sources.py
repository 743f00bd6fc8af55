"""From whatever a user names as a source to data sets.

A source is a built-in name, a path, several paths, "file.py:function", a callable, a `Dataset`,
or examples: pairs of input and label, dicts shaped like JSON Lines, or a DataFrame.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from tprog.data.assembly import Loaded, check_kind
from tprog.data.builtin.corpora import CORPORA
from tprog.data.builtin.functions import OtherLengthError, Spec, names_spec, resolve_spec
from tprog.data.builtin.labelling import make_examples
from tprog.data.builtin.tasks import TASKS
from tprog.data.dataset import FEW_EXAMPLES, Dataset, Problem
from tprog.data.labels import brief, count_labels, sort_labels
from tprog.data.learnable import against_training, learnable_labels, unknown_labels
from tprog.data.origins import FROM_PYTHON, HiddenLabelsError, Origin, find_origin, single
from tprog.data.read.formats import check_format
from tprog.data.read.table import Layout, Request
from tprog.data.spelling import match_labels
from tprog.data.splits import cut, fingerprint, in_order
from tprog.data.tokens import for_raw_text, marks_of
from tprog.program.alphabet import has_unlisted_answers
from tprog.program.program import Program
from tprog.program.syntax import Marks
from tprog.program.text import Tokenizer
from tprog.settings import ReadOptions, Settings, declared
from tprog.support.errors import TprogError
from tprog.support.garbage import collecting_seldom
from tprog.support.locking import is_new_output
from tprog.support.monitor import Monitor
from tprog.support.preemption import essential

__all__ = ["Loaded", "ReadOptions", "Splits", "load", "load_for", "load_splits"]

HELD_OUT = 0.1
LEAST_EXAMPLES = 2
# With fewer, nothing is held out.
MIN_EXAMPLES = 6


@dataclass(frozen=True)
class Splits:
    """`spec` is set if the source can label any input. `name` never holds a folder.

    `shortfalls` has a sentence for each source of which a time limit left out some examples.
    """

    problem: Problem
    test: Dataset | None
    spec: Spec | None
    description: tuple[str, ...]
    name: str
    data_hash: str
    shortfalls: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)
    # The inputs that were given as text, as they were written.
    texts: Sequence[str] = ()
    marks: Marks | None = None


@collecting_seldom()
def load(
    source: Any,
    options: ReadOptions | None = None,
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Loaded:
    """The whole source, with all of its splits."""
    options = options or ReadOptions()
    origin, spec = _open(source, options, _generator(seed), monitor or Monitor())
    notes = list(origin.notes)
    try:
        loaded = origin.read(list(origin.parts), Request(options))
    except HiddenLabelsError as error:
        notes.append(f"{error} That data is left out")
        loaded = origin.read([s for s in origin.parts if s != "test"], Request(options))
    dataset = replace(loaded.dataset, tokenizer=_for_raw_text(loaded.dataset, options, spec))
    return replace(loaded, dataset=dataset, description=(*notes, *loaded.description))


@collecting_seldom()
def load_splits(
    source: Any,
    options: ReadOptions | None = None,
    *,
    valid: Any = None,
    test: Any = None,
    seed: int = 0,
    causal: bool | None = None,
    monitor: Monitor | None = None,
) -> Splits:
    """`valid` and `test` are sources, and `test` may be "none".

    A split that is neither given nor brought by the source is cut from it.
    """
    options = options or ReadOptions()
    monitor = monitor or Monitor()
    rng = _generator(seed)
    origin, spec = _open(source, options, rng, monitor)
    loaded = _read(origin, ["train"], Request(options), monitor)
    whole = loaded.dataset if spec else in_order(loaded.dataset)
    texts = list(loaded.texts)
    description = [*origin.notes, *loaded.description]
    shortfalls = [origin.shortfall]
    request = Request(
        structs.replace(options, tokenize=whole.tokenizer),
        whole.kind,
        learnable_labels(whole, origin.name, spec, options, monitor),
        loaded.layout,
    )
    given = {"valid": valid} if is_none(test) else {"valid": valid, "test": test}
    held: dict[str, Dataset] = {}
    for split, other in given.items():
        if other is not None:
            part, shortfall = _held_out(other, split, request, seed, monitor)
            shortfalls.append(shortfall)
        elif split in origin.parts:
            try:
                part = _read(origin, [split], request, monitor)
            except HiddenLabelsError as error:
                description.append(
                    f"{error} That data is left out, and a test set is cut from the training data "
                    "(--test none cuts none)"
                )
                continue
        else:
            continue
        held[split] = in_order(part.dataset) if split == "valid" and not spec else part.dataset
        texts += part.texts
        description += [*part.description, *against_training(part.dataset, whole, split)]
    missing = [split for split in given if split not in held]
    if "valid" in missing and _is_too_few(whole, origin, is_none(test)):
        held |= {"train": whole, "valid": whole}
    else:
        cut_out = partial(_cut_out, whole, missing, origin, rng)
        held |= essential(cut_out, "splitting the data", monitor)
    is_unsplit = held["valid"] is held["train"]
    data_hash = fingerprint(held["train"], held["valid"], held.get("test"))
    tokenizer = _for_raw_text(whole, options, spec)
    held = {split: replace(dataset, tokenizer=tokenizer) for split, dataset in held.items()}
    train = held["train"]
    seen = (label for part in (train, held["valid"]) for _, label in part.label_counts)
    labels = sort_labels(seen) or request.labels
    is_causal = bool(spec and spec.causal) if causal is None else causal
    problem = Problem(train, train if is_unsplit else held["valid"], labels, is_causal)
    validating = 0 if is_unsplit else len(problem.valid)
    classes = "" if whole.kind == "transduction" else f" with {len(labels):,} labels"
    description.append(
        f"{whole.kind.capitalize()}{classes}, tokenised as {tokenizer}: "
        f"{len(train):,} examples to train on, {validating:,} to validate, "
        f"{len(held.get('test', ())):,} to test"
    )
    return Splits(
        problem,
        held.get("test"),
        spec,
        tuple(description),
        origin.name,
        data_hash,
        tuple(filter(None, shortfalls)),
        loaded.layout,
        texts,
        None if options.tokenize or spec else marks_of(train),
    )


def is_none(source: Any) -> bool:
    """Whether a split is asked to be left out."""
    return isinstance(single(source), str) and single(source).lower() == "none"


def _for_raw_text(dataset: Dataset, options: ReadOptions, spec: Spec | None) -> Tokenizer:
    return dataset.tokenizer if options.tokenize or spec else for_raw_text(dataset)


def _is_too_few(whole: Dataset, origin: Origin, no_test: bool) -> bool:
    """Whether every example is needed for learning, so that none is held out."""
    if origin.shortfall is not None:
        return False
    if len(whole) < LEAST_EXAMPLES:
        raise TprogError(f"There is only one example in {origin.name}. Give at least two.")
    wants_all = whole.kind == "transduction" or (whole.kind == "tagging" and no_test)
    return len(whole) < (FEW_EXAMPLES if wants_all else MIN_EXAMPLES)


def _cut_out(
    whole: Dataset, missing: list[str], origin: Origin, rng: np.random.Generator
) -> dict[str, Dataset]:
    """The missing splits, and what is left to train on."""
    train, *parts = cut(whole, [HELD_OUT] * len(missing), rng)
    if not missing or (len(whole) >= MIN_EXAMPLES and all(parts)):
        return {"train": train, **dict(zip(missing, parts, strict=True))}
    if origin.shortfall is None:
        # Where tags are values, as in a sorted list, each of a few examples may have a rare one.
        if whole.kind == "tagging" and len(whole) < FEW_EXAMPLES and "valid" in missing:
            return {"train": whole, "valid": whole}
        distinct = len(set(map(tuple, whole.sequences)))
        remedy = f"Give at least {MIN_EXAMPLES} and several of each class"
        if distinct >= MIN_EXAMPLES and whole.kind == "classification":
            remedy = "Hardly a class recurs. Give several examples of each"
        raise TprogError(
            f"There are too few examples to split in {origin.name}: {len(whole)}, with "
            f"{distinct} distinct inputs. {remedy}, or give --valid and --test."
        )
    # There was no time for more, so the test split is given up, and one example validates.
    if "valid" not in missing:
        return {"train": whole}
    return {"train": whole.take(range(1, len(whole))), "valid": whole.take([0])}


@collecting_seldom()
def load_for(
    program: Program,
    source: Any,
    options: ReadOptions | None = None,
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Dataset:
    """Data to score `program` on. A task, or a source with splits, gives its test split."""
    monitor = monitor or Monitor()
    request = Request.for_program(program, options or ReadOptions())
    loaded, _ = _held_out(source, "test", request, seed, monitor, program.provenance.source)
    for line in loaded.description:
        monitor.note(line)
    unknown = unknown_labels(loaded.dataset, program.labels)
    if unknown and not has_unlisted_answers(program):
        if loaded.warnings and len(unknown) == len(count_labels(loaded.dataset)):
            raise TprogError(
                f"{loaded.warnings[-1]} But it has none of the program's labels, only "
                f"{brief(unknown)}. Name the labels with --label-column."
            )
        monitor.note(
            f"The data has the labels {brief(unknown)}, which are not among the program's: "
            f"{brief(list(program.labels))}"
        )
    return loaded.dataset


def _generator(seed: int) -> np.random.Generator:
    declared(Settings)["seed"].check(seed)
    return np.random.default_rng(seed)


def _open(
    source: Any, options: ReadOptions, rng: np.random.Generator, monitor: Monitor
) -> tuple[Origin, Spec | None]:
    source = single(source)
    check_format(options.format)
    is_built_in = isinstance(source, str) and source in (*TASKS, *CORPORA)
    if is_built_in and os.path.lexists(source) and not is_new_output(Path(source)):
        monitor.warn(
            f"{source} is taken for the built-in one. For the file or folder here, write ./{source}"
        )
    if not names_spec(source):
        find = partial(find_origin, source, options.data_dir, monitor)
        return essential(find, "fetching the data", monitor), None
    if options.label_names is not None:
        raise TprogError("--label-names is for files. A task or a function gives its own labels.")
    sizes = (options.alphabet, options.vocab_size, options.max_length)
    spec = essential(partial(resolve_spec, source, *sizes), "first calling the function", monitor)
    if options.kind == "transduction":
        spec = spec.as_transduction()
    try:
        dataset, shortfall = make_examples(spec, rng, monitor)
    except OtherLengthError:
        if options.kind:
            raise
        spec = spec.as_transduction()
        dataset, shortfall = make_examples(spec, rng, monitor)
    dataset = replace(dataset, tokenizer=options.tokenize or dataset.tokenizer)
    note = f"{spec.name}: inputs generated from the symbols {brief(' '.join(spec.alphabet))}"
    return Origin(spec.name, {"train": dataset}, (note,), shortfall), spec


def _read(origin: Origin, splits: list[str], request: Request, monitor: Monitor) -> Loaded:
    loaded = essential(partial(origin.read, splits, request), f"reading {origin.name}", monitor)
    for warning in loaded.warnings:
        monitor.warn(warning)
    return loaded


def _held_out(
    source: Any,
    split: str,
    request: Request,
    seed: int,
    monitor: Monitor,
    learned_from: str | None = None,
) -> tuple[Loaded, str | None]:
    """The part of a source that serves as `split`, and its shortfall.

    That is all of the source, unless it has splits. `learned_from` names a program's own source.
    """
    rng = _generator(seed)
    options = request.options
    if request.kind == "transduction":
        options = structs.replace(options, kind=request.kind)
    origin, spec = _open(source, options, rng, monitor)
    if spec is None:
        splits = [split] if split in origin.parts else list(origin.parts)
        if origin.name == learned_from != FROM_PYTHON and split not in origin.parts:
            monitor.note(
                f"The program learned from {learned_from}. If these are the same examples, it "
                "will do worse on new ones."
            )
        try:
            return _read(origin, splits, request, monitor), None
        except HiddenLabelsError as error:
            raise TprogError(f"{error} Name a file that has labels instead.") from error
    check_kind(spec.kind, request.kind, spec.name)
    whole = origin.parts["train"]
    _, valid, test = cut(whole, [HELD_OUT] * 2, rng)
    part = (test if split == "test" else valid) or whole
    note = f"{spec.name}: the {split} split of seed {seed}, {len(part):,} of {len(whole):,} inputs"
    return Loaded(match_labels(part, request.labels, request.options), (note,)), origin.shortfall
