"""What kind of thing a source is, and the parts that it comes in."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tprog.data.archives import Scratch
from tprog.data.assembly import Loaded, assemble, check_kind
from tprog.data.builtin.corpora import CORPORA, BuiltinDataset
from tprog.data.builtin.tasks import TASKS
from tprog.data.dataset import Dataset
from tprog.data.labels import brief
from tprog.data.paths import entries, existing_paths, read_paths, split_folder
from tprog.data.read.file import read_parsed, read_texts
from tprog.data.read.formats.objects import parse_objects
from tprog.data.read.table import Layout, NoLabelsError, Report, Request, Rows
from tprog.data.spelling import match_labels, name_labels
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

FROM_PYTHON = "examples"  # the name of a source that is no file
_NO_LABEL = (None, "", -1, "-1", "?", "_", "-", "unknown", "UNK", "NA", "N/A")


class HiddenLabelsError(TprogError):
    """A benchmark published its test inputs without their labels."""


@dataclass(frozen=True)
class _Slices:
    """The same stretch, from `start` to `end` as shares, of a file for each class."""

    labels: dict[Path, int]
    start: float
    end: float


@dataclass(frozen=True)
class Origin:
    """`parts` has "train", and "valid" or "test" if the source brings its own splits.

    `shortfall` is set if a time limit left room for only some of a function's examples.
    """

    name: str
    parts: dict[str, Any]
    notes: tuple[str, ...] = ()
    shortfall: str | None = None
    scratch: Scratch = field(default_factory=Scratch)

    def read(self, splits: Sequence[str], request: Request) -> Loaded:
        """These parts, as one data set."""
        given = self.parts[splits[0]]
        if isinstance(given, Dataset):
            check_kind(given.kind, request.kind, self.name)
            dataset = match_labels(name_labels(given, request), request.labels, request.options)
            return Loaded(dataset, ())
        if isinstance(given, _Examples):
            report = Report("the data", "item", ["from Python"])
            read = read_parsed(parse_objects(given.items, report), report, request)
            return assemble([read], request, from_files=False)
        try:
            rows = [each for split in splits for each in self._read_split(split, request)]
            loaded = assemble(rows, request)
        except TprogError as error:
            error.args = (self.scratch.hide(str(error)),)
            raise
        return replace(loaded, warnings=tuple(map(self.scratch.hide, loaded.warnings)))

    def _read_split(self, split: str, request: Request) -> list[Rows]:
        part = self.parts[split]
        if split != "test":
            return _read(part, request)
        with contextlib.suppress(NoLabelsError):
            parts = _read(part, request)
            targets = (target for rows in parts for target in rows.targets)
            labels = (each for t in targets for each in (t if isinstance(t, list) else [t]))
            if any(label not in _NO_LABEL or request.known_share([label]) for label in labels):
                return parts
        files = ", ".join(path.name for path in part)
        raise HiddenLabelsError(f"{self.name}: the labels in {files} are missing, or placeholders.")


@dataclass(frozen=True)
class _Examples:
    items: Any


def single(source: Any) -> Any:
    """A command line gives even a task's name as a list."""
    alone = isinstance(source, list | tuple) and len(source) == 1 and isinstance(source[0], str)
    return source[0] if alone else source


def find_origin(source: Any, data_dir: str | None, monitor: Monitor) -> Origin:
    """For any source but a task or a function."""
    if isinstance(source, Dataset):
        return Origin(FROM_PYTHON, {"train": source})
    if isinstance(source, str) and source in CORPORA:
        return _corpus_origin(CORPORA[source], data_dir, monitor)
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise TprogError(
            f"{brief(source)} is not a source. Give a built-in name, files, a function, or "
            "examples as pairs of input and label."
        )
    if not hasattr(source, "keys"):
        source = list(source)
        if source and all(isinstance(each, str | os.PathLike) for each in source):
            return _path_origin(existing_paths(source, [*TASKS, *CORPORA]))
    return Origin(FROM_PYTHON, {"train": _Examples(source)})


def _path_origin(paths: list[Path]) -> Origin:
    if paths[0].suffix == ".py":
        raise TprogError(f"Name the function to learn from too, as {paths[0]}:FUNCTION.")
    names = [path.name if path.name not in ("", "..") else path.resolve().name for path in paths]
    name = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"
    scratch = Scratch()
    paths = list(map(scratch.unpack, paths))
    inside = entries(paths[0]) if paths[0].is_dir() else []
    if len(paths) == len(inside) == 1 and split_folder(inside[0]):
        paths = inside  # such as the data folder of a repository
    if len(paths) > 1 or not (splits := split_folder(paths[0])):
        return Origin(name, {"train": paths}, scratch=scratch)
    used = set(itertools.chain.from_iterable(splits.values()))
    unused = [path.name for path in entries(paths[0]) if path not in used]
    parts: dict[str, Any] = {
        split: splits[split] for split in ("train", "valid", "test") if split in splits
    }
    notes = (f"{name}: not read: {brief(unused)}",) if unused else ()
    return Origin(name, parts, notes, scratch=scratch)


def _corpus_origin(corpus: BuiltinDataset, data_dir: str | None, monitor: Monitor) -> Origin:
    files = corpus.locate(data_dir, monitor)
    if "train" in files:
        return Origin(corpus.name, {split: [path] for split, path in files.items()})
    labels = {path: corpus.classes[file] for file, path in files.items()}
    edges = itertools.pairwise(itertools.accumulate(corpus.shares.values(), initial=0.0))
    slices = [_Slices(labels, start, end) for start, end in edges]
    return Origin(corpus.name, dict(zip(corpus.shares, slices, strict=True)))


def _read(part: list[Path] | _Slices, request: Request) -> list[Rows]:
    if not isinstance(part, _Slices):
        return read_paths(part, request)
    parts = []
    for path, label in part.labels.items():
        # These were published in Windows-1252, though some copies are in UTF-8.
        rows = read_texts(path, label, replace(request, saved=Layout(encoding="cp1252")))
        kept = slice(round(part.start * len(rows.inputs)), round(part.end * len(rows.inputs)))
        parts.append(Rows(rows.report, rows.inputs[kept], rows.targets[kept], rows.lines[kept]))
    return parts
