"""Scoring and verifying a program on a source that the user names."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from tprog.analysis import verify as verifier
from tprog.analysis.answering import answered_at
from tprog.analysis.diff import Difference, compare
from tprog.analysis.proof import Proof, prove
from tprog.analysis.proof.patterns import PREFIX, Pattern
from tprog.api.folder import NotAProgramError, open_program
from tprog.api.options import as_in_training, with_threshold, with_tokenizer
from tprog.data.builtin.functions import Spec, names_spec, parse_alphabet, resolve_spec
from tprog.data.builtin.tasks import TASKS
from tprog.data.dataset import Dataset
from tprog.data.scores import evaluate
from tprog.data.sources import load_for
from tprog.program.alphabet import warn_of_unseen
from tprog.program.graph import min_confidence
from tprog.program.interpreter import check_lengths
from tprog.program.program import Program
from tprog.settings import FOR_SPECS, ReadOptions, VerifyOptions
from tprog.settings.declaration import check_names, declared, stated
from tprog.support.errors import TprogError, did_you_mean
from tprog.support.monitor import Monitor


def score(
    program: Program, source: Any, options: Mapping[str, Any], monitor: Monitor | None
) -> dict[str, Any]:
    program, options = with_threshold(program, options)
    read = ReadOptions.from_keywords(options)
    program = with_tokenizer(program, read)
    dataset = _data_for(program, source, read, monitor)
    scores = msgspec.to_builtins(evaluate(program, dataset))
    if least := min_confidence(program):
        scores["confidence"] = msgspec.to_builtins(answered_at(program, dataset, [least])[0])
    return json.loads(json.dumps(scores))


def difference(
    old: Program, new: Program, source: Any, options: Mapping[str, Any], monitor: Monitor | None
) -> Difference:
    """The source is read as for the new program; the old one splits its texts in its own way."""
    if old.kind != new.kind:
        raise TprogError(
            f"The old program is for {old.kind} and the new one for {new.kind}, so their answers "
            "cannot be compared."
        )
    read = ReadOptions.from_keywords(options)
    old = with_tokenizer(old, read)
    new = with_tokenizer(new, read)
    dataset = _data_for(new, source, read, monitor)
    if dataset.kind != new.kind:
        raise TprogError(f"The programs are for {new.kind}, but the data is for {dataset.kind}.")
    as_before = dataset
    if old.tokenizer != new.tokenizer:
        as_before = _data_for(new.replace(tokenizer=old.tokenizer, marks=None), source, read, None)
    if list(as_before.targets) != list(dataset.targets):
        raise TprogError("The programs split this data differently. Choose with --tokenize.")
    check_lengths(old, as_before.sequences)
    return compare((old, new), (as_before.sequences, dataset.sequences), dataset.targets)


def _data_for(program: Program, source: Any, read: ReadOptions, monitor: Monitor | None) -> Dataset:
    seed = program.provenance.settings.get("seed", 0)
    read = as_in_training(program, read, source)
    dataset = load_for(program, source, read, seed=seed, monitor=monitor)
    check_lengths(program, dataset.sequences)
    warn_of_unseen(program, dataset.sequences)
    return dataset


def verify(
    program: Program, against: Any, *, monitor: Monitor | None = None, **options: Any
) -> verifier.Verification | Proof:
    """Inputs default to the task's own, and otherwise to those the program was learned on."""
    check_names(options, [*FOR_SPECS, *declared(VerifyOptions)])
    read = ReadOptions(**stated(ReadOptions, options))
    extent = VerifyOptions(**stated(VerifyOptions, options))
    shared: dict[str, Any] = {
        "alphabet": None if read.alphabet is None else parse_alphabet(read.alphabet),
        "max_length": read.max_length,
        "budget": extent.budget,
        "seed": extent.seed,
        "monitor": monitor,
    }
    other = _resolve(program, against, read, extent)
    if not extent.prove:
        return verifier.verify(program, other, limit=extent.limit, **shared)
    shared["alphabet"] = shared["alphabet"] or program.provenance.alphabet
    return prove(program, other, seconds=extent.time, **shared)


def _resolve(
    program: Program, against: Any, read: ReadOptions, extent: VerifyOptions
) -> Spec | Program:
    if isinstance(against, str) and against.startswith(PREFIX):
        pattern = Pattern.for_program(against.removeprefix(PREFIX), program, extent.positive)
        inputs = _own_inputs(program, read)
        length = inputs.max_length or verifier.FALLBACK_LENGTH
        spec = resolve_spec(pattern, inputs.alphabet, inputs.vocab_size, length)
        return dataclasses.replace(spec, name=against)
    if extent.positive is not None:
        raise TprogError(f"--positive names the label of a match, so it needs {PREFIX}PATTERN.")
    if names_spec(against):
        inputs = as_in_training(program, read, against)
        if not (isinstance(against, str) and against in TASKS):
            inputs = _own_inputs(program, inputs)
        return resolve_spec(against, inputs.alphabet, inputs.vocab_size, inputs.max_length)
    if isinstance(against, Program):
        return against
    unknown = (
        f"{against!s:.200} is not a built-in task, FILE.py:FUNCTION, {PREFIX}PATTERN or a "
        "saved program."
    )
    if not isinstance(against, str | os.PathLike) or not os.path.lexists(against):
        raise TprogError(f"{unknown} {did_you_mean(str(against), TASKS)}")
    try:
        return open_program(Path(against), Program)
    except NotAProgramError:
        is_code = Path(against).suffix == ".py"
        remedy = "Name its function too." if is_code else "For labelled data, use `tprog eval`."
        raise TprogError(f"{unknown} {remedy}") from None


def _own_inputs(program: Program, inputs: ReadOptions) -> ReadOptions:
    about = program.provenance
    alphabet = inputs.alphabet
    if alphabet is None and inputs.vocab_size is None:
        alphabet = program.alphabet or None
    longest = inputs.max_length
    if longest is None:
        longest = about.lengths[1] if about.lengths else program.max_length
    return msgspec.structs.replace(inputs, alphabet=alphabet, max_length=longest)
