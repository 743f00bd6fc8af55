"""From what the readers found to a checked data set, with an account of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from tprog.data.dataset import Dataset
from tprog.data.labels import as_label, brief, count_labels
from tprog.data.outputs import checked_outputs
from tprog.data.read.table import Layout, Request, Rows, Several
from tprog.data.spelling import (
    MULTI_LABEL,
    check_case,
    doubtful_labels,
    match_labels,
    name_labels,
    numbered_tags,
    one_label,
    settle_spellings,
    unscore_ignored,
)
from tprog.data.tokens import split_all, tokenizer_for_text, tokenizer_for_tokens
from tprog.program.text import Tokenizer
from tprog.program.values import Kind, Label
from tprog.support.errors import TprogError

_FILES_SHOWN = 12
_PLAIN = {str, bool, type(None)}
_SHAPES = {
    "tagging": "a label for each token",
    "classification": "one label for the whole input",
    "transduction": "an output of any length",
}


@dataclass(frozen=True)
class Loaded:
    """`description` says in a few lines what was found. `skipped` counts the rows left out."""

    dataset: Dataset
    description: tuple[str, ...]
    skipped: int = 0
    layout: Layout = field(default_factory=Layout)
    warnings: tuple[str, ...] = ()
    # The inputs that were given as text, as they were written.
    texts: Sequence[str] = ()


def assemble(parts: Sequence[Rows], request: Request, from_files: bool = True) -> Loaded:
    """Labels from Python are the caller's own values, so their spelling is not questioned."""
    if any(rows.are_outputs for rows in parts):
        return _transduction(parts, request)
    kind = _kind(parts, request)
    inputs = []
    targets = []
    places = []
    shared: dict[Any, Any] = {}
    for rows in parts:
        for given, target, line in zip(rows.inputs, rows.targets, rows.lines, strict=True):
            try:
                target = _checked(given, target, kind, request, shared)
            except TprogError as error:
                raise rows.report.error(line, str(error)) from error
            # Held-out data keeps its empty texts: a program has to answer those too.
            empty = isinstance(given, str) and not given.strip() and request.kind is None
            if target is None or empty:
                rows.report.skip("no label" if target is None else "no text", line)
                continue
            inputs.append(given)
            targets.append(target)
            places.append((rows.report, line))
    if not inputs:
        why = "; ".join(parts[0].report.skips())
        raise TprogError(f"There is no labelled example in {parts[0].report.name}. {why}".strip())
    tokenizer = _tokenizer(parts, inputs, request)
    dataset = Dataset(kind, split_all(inputs, tokenizer), targets, tokenizer)

    def locate(label: Label) -> str:
        holds = (label in t if kind == "tagging" else label == t for t in targets)
        report, line = next((p for p, held in zip(places, holds, strict=True) if held), places[0])
        return report.place(line)

    notes: list[str] = []
    dataset = name_labels(unscore_ignored(dataset, request, notes), request)
    if len(parts) > 1:  # one file may have as text the labels that another has as numbers
        typed = [label for label, _ in count_labels(dataset) if not isinstance(label, str)]
        dataset = match_labels(dataset, typed, request.options) if typed else dataset
    if request.labels:
        dataset = match_labels(dataset, request.labels, request.options)
        if from_files and request.options.label_case is None:
            check_case(dataset, request.labels, locate)
    counts = count_labels(dataset)
    if from_files and not {label for label, _ in counts} <= set(request.labels):
        settled = settle_spellings(dataset, request, locate, notes)
        notes += doubtful_labels(counts if settled is dataset else count_labels(settled))
        dataset = settled
    if from_files and request.kind is None:
        notes += numbered_tags(dataset)
    skipped = sum(len(lines) for rows in parts for lines in rows.report.skipped.values())
    warnings = tuple(warning for rows in parts for warning in rows.report.warnings)
    texts = [given for given in inputs if isinstance(given, str)]
    return Loaded(dataset, (*_describe(parts), *notes), skipped, parts[0].layout, warnings, texts)


def _transduction(parts: Sequence[Rows], request: Request) -> Loaded:
    inputs = [given for rows in parts for given in rows.inputs]
    outputs = checked_outputs(parts, request)
    dataset = Dataset("transduction", inputs, outputs, _tokenizer(parts, inputs, request))
    warnings = tuple(warning for rows in parts for warning in rows.report.warnings)
    return Loaded(dataset, tuple(_describe(parts)), 0, parts[0].layout, warnings)


def check_kind(found: Kind, expected: Kind | None, name: str) -> None:
    if expected is not None and found != expected:
        raise TprogError(
            f"The data in {name} is for {found} ({_SHAPES[found]}), but the program is for "
            f"{expected} ({_SHAPES[expected]}). Give data of the kind that it learns from."
        )


def _kind(parts: Sequence[Rows], request: Request) -> Kind:
    targets = (target for rows in parts for target in rows.targets if not _is_missing(target))
    first = next(targets, None)
    if first is None:
        return request.kind or "classification"
    kind: Kind = "tagging" if isinstance(first, list) else "classification"
    name = parts[0].report.name
    check_kind(kind, request.kind, name)
    if (asked := request.options.kind) not in (None, kind):
        raise TprogError(
            f"--kind {asked} needs {_SHAPES[asked or kind]}, but {name} has {_SHAPES[kind]}. "
            "Name the columns with --text-column and --label-column, or leave out --kind."
        )
    return kind


def _is_missing(target: Any) -> bool:
    return target is None or target != target or (isinstance(target, str) and not target.strip())


def _checked(given: Any, target: Any, kind: Kind, request: Request, shared: dict[Any, Any]) -> Any:
    """The target as a data set holds it, or None if there is nothing to score.

    Equal tags are `shared`, which makes each later pass over them several times as quick.
    """
    if _is_missing(target):
        return None
    if isinstance(target, list) != (kind == "tagging"):
        raise TprogError(
            f"{brief(target)} does not fit the earlier examples, which have {_SHAPES[kind]}."
        )
    if isinstance(target, Several):
        labels = [label for label in map(as_label, target) if label is not None]
        if len(labels) < 2:
            return labels[0] if labels else None
        if request.options.multi_label is None:
            raise TprogError(
                f"there are several labels, {brief(labels)}. {MULTI_LABEL} If they are tags, "
                "give one for each token."
            )
        return one_label(labels, request.options)
    if kind == "classification":
        return as_label(target)
    if len(given) != len(target):
        raise TprogError(
            f"there are {len(given)} tokens but {len(target)} labels. Give one label for each "
            "token, or null for a token that is not scored; or, for outputs, --kind transduction."
        )
    is_plain = _PLAIN.issuperset(map(type, target))
    tags = list(map(shared.setdefault, target, target) if is_plain else map(as_label, target))
    return tags if tags.count(None) < len(tags) else None


def _tokenizer(parts: Sequence[Rows], inputs: Sequence[Any], request: Request) -> Tokenizer:
    if chosen := request.options.tokenize or parts[0].tokenizer:
        return chosen
    texts = [given for given in inputs if isinstance(given, str)]
    if 2 * len(texts) >= len(inputs):
        return tokenizer_for_text(texts)
    return tokenizer_for_tokens(given for given in inputs if not isinstance(given, str))


def _describe(parts: Sequence[Rows]) -> list[str]:
    lines = []
    for index, rows in enumerate(parts):
        report = replace(rows.report, name=PurePath(rows.report.name).name)
        if index < _FILES_SHOWN:
            lines.append(f"{report.name}: {len(rows.inputs):,} rows; {', '.join(report.found)}")
            lines += (f"{report.name}: {remark}" for remark in report.remarks)
        lines += (f"{report.name}: {skip}" for skip in report.skips())
    if len(parts) > _FILES_SHOWN:
        lines.append(f"... and {len(parts) - _FILES_SHOWN:,} more")
    return lines
