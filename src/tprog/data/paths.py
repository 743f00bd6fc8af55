"""Several files or folders as one source: more rows, or a file or folder for each class."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tprog.data.labels import brief
from tprog.data.read.file import read_file, read_groups, read_texts
from tprog.data.read.table import NoLabelsError, Report, Request, Rows
from tprog.data.read.text import plain_name, whole_source
from tprog.support.errors import TprogError, did_you_mean
from tprog.support.locking import is_new_output

_HIDDEN = re.compile(r"[.~]|__MACOSX|__pycache__|(readme|thumbs\.db|desktop\.ini)\b", re.IGNORECASE)
_NOT_DATA = re.compile(
    _HIDDEN.pattern + r"|(licen[cs]e|citation|classes)(\.\w+)?$|.*\.(md|py|sh|pdf|ipynb|conf)$"
    r"|(dataset_(dict|infos?)|state)\.json$|cache-\w+\.arrow$",  # beside a Hugging Face data set
    re.IGNORECASE,
)
_SPLITS = {
    "train": "train", "training": "train",
    "valid": "valid", "validation": "valid", "val": "valid", "dev": "valid", "testa": "valid",
    "test": "test", "testing": "test", "testb": "test",
}  # fmt: skip
_TABLES = (".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".conll", ".conllu", ".parquet", ".arrow")


def existing_paths(given: Sequence[str | os.PathLike[str]], names: Sequence[str]) -> list[Path]:
    """Patterns are expanded, as not every shell does it. `names` are the built-in sources."""
    paths = []
    for each in given:
        path = Path(os.path.expanduser(each))  # noqa: PTH111 - Path.expanduser raises for "~x"
        if os.fspath(each) and os.path.exists(path):  # noqa: PTH110 - Path.exists raises for long names
            paths.append(path)
        elif matches := sorted(glob.glob(str(path))) if glob.has_magic(str(path)) else []:  # noqa: PTH207
            paths += map(Path, matches)
        else:
            raise _missing(path, os.fspath(each), names)
    distinct: dict[Path, Path] = {}
    for path in paths:
        distinct.setdefault(path.resolve(), path)
    return list(distinct.values())


def _missing(path: Path, given: str, names: Sequence[str]) -> TprogError:
    if re.match(r"\w+://", given):
        return TprogError(f"{brief(given)} is an address. Download the file, and name the copy.")
    bare = len(path.parts) <= 1 and not path.suffix
    neighbours = [each.name for each in entries(path.parent)] if os.path.isdir(path.parent) else []  # noqa: PTH112
    if bare and names:
        hint = did_you_mean(given, names)
        close = did_you_mean(given, neighbours)
        hint = close if not hint.startswith("Did") and close.startswith("Did") else hint
        return TprogError(f"{brief(given)} is not a built-in task, a data set or a file. {hint}")
    hint = did_you_mean(path.name, neighbours)
    return TprogError(f"There is no file {given}. {hint if hint.startswith('Did') else ''}".strip())


def entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files, notes and code."""
    try:
        named = (path for path in folder.iterdir() if not _NOT_DATA.match(path.name))
        return sorted(path for path in named if not is_new_output(path))
    except OSError as error:
        raise TprogError(f"Cannot read {folder}: {error.strerror or error}.") from error


def split_folder(folder: Path) -> dict[str, list[Path]]:
    """A folder's entries by split, if they are named as train and valid or test."""
    found: dict[str, list[Path]] = {}
    for path in entries(folder) if folder.is_dir() else ():
        splits = {_SPLITS.get(word) for word in re.findall("[a-z]+", path.name.lower())} - {None}
        if len(splits) == 1:
            found.setdefault(splits.pop() or "", []).append(path)
    return found if "train" in found and len(found) > 1 else {}


def read_paths(paths: Sequence[Path], request: Request) -> list[Rows]:
    folders = [path for path in paths if path.is_dir()]
    if not folders:
        return _read_files(paths, request)
    if len(paths) == 1:
        return _read_folder(paths[0], request)
    if len(folders) < len(paths):
        raise TprogError(
            f"{folders[0]} is a folder. Give either files, or a folder for each class."
        )
    return [rows for folder in folders for rows in _read_class_folder(folder, request)]


def _read_folder(folder: Path, request: Request) -> list[Rows]:
    inside = entries(folder)
    if not inside:
        raise TprogError(f"The folder {folder} holds no data files.")
    folders = [path for path in inside if path.is_dir()]
    files = [path for path in inside if not path.is_dir()]
    if not folders and request.known_share([folder.name]):
        return _read_class_folder(folder, request)
    used, unused = (folders, files) if len(folders) > 1 or not files else (files, folders)
    parts = read_paths(used, request)
    if unused:
        parts[0].report.remarks.append(f"not read, beside it: {brief([p.name for p in unused])}")
    return parts


def _read_files(paths: Sequence[Path], request: Request) -> list[Rows]:
    """Files with labels of their own, or else a file for each class."""
    if grouped := read_groups(paths, request):
        return grouped
    labels = _labels_from_names(paths, request)
    named = labels and request.known_share(labels) == 1 and request.kind == "classification"
    parts = []
    failures = []
    for path in paths:
        try:
            rows = read_file(path, replace(request, alone=len(paths) == 1 and not named))
        except NoLabelsError as error:
            failures.append(error)
        else:
            parts.append(rows)
    if not failures:
        return parts
    # A few files of prose can pass for tables by chance, but not those named as tables.
    if not labels or len(parts) > len(failures) or any(_is_table(p.report.name) for p in parts):
        raise failures[0]
    parts = [read_texts(path, label, request) for path, label in zip(paths, labels, strict=True)]
    stems = {path.with_suffix("") for path in paths}
    if 1 < len(stems) <= len(paths) / 2 and len(set(labels)) == len(paths):
        raise TprogError(
            f"{paths[0]} and the other files come in sets of one name, as texts and their "
            "annotations do, but in no format that tprog reads. Save them as brat or JSON Lines."
        )
    if len(paths) > 2 and all(len(part.inputs) <= 1 for part in parts):
        raise TprogError(
            f"{paths[0]} and the other files hold one text each, and no labels. "
            "Put them in a folder for each class."
        )
    return parts


def _is_table(name: str) -> bool:
    return plain_name(name).lower().endswith(_TABLES)


def _labels_from_names(paths: Sequence[Path], request: Request) -> list[str] | None:
    """The part in which the names differ: "pos" and "neg" for "rt.pos.txt" and "rt.neg.txt"."""
    names = [plain_name(path.name) for path in paths]
    if request.labels:
        pieces = [[Path(name).stem, *re.split(r"[._-]", name)] for name in names]
        known = [[piece for piece in each if request.known_share([piece])] for each in pieces]
        if all(known):
            return [each[0] for each in known]
    if len(paths) == 1:
        return None
    if len(set(names)) == 1:
        return [path.resolve().parent.name for path in paths]
    parts = [re.split(r"([._ -])", name.removesuffix(".txt")) for name in names]
    for end in (-1, 0):
        while all(len(each) > 1 and each[end] == parts[0][end] for each in parts):
            for each in parts:
                each.pop(end)
    labels = ["".join(each) for each in parts]
    return None if any(label.lower() in _SPLITS for label in labels) else labels


def _read_class_folder(folder: Path, request: Request) -> list[Rows]:
    """Each file is one text; but a folder's only file holds a text on each line."""
    label = folder.resolve().name if folder.name in ("", "..") else folder.name
    label = plain_name(label).removesuffix(".tar")  # it may have been an archive
    files = sorted(
        path
        for path in folder.rglob("*")
        if not any(map(_HIDDEN.match, path.relative_to(folder).parts)) and path.is_file()
    )
    if not files:
        raise TprogError(f"The folder {folder} holds no data files. Remove it, or add examples.")
    if any(path.suffix == ".ann" for path in files):
        return _read_files(files, request)
    if all(_is_table(path.name) for path in files):
        try:
            return [read_file(path, request) for path in files]
        except NoLabelsError:
            return [read_texts(path, label, request) for path in files]
    if 1 < len(files) <= 3 and (grouped := read_groups(files, request)):
        return grouped
    alone = len(files) == 1 and all(
        len(entries(f)) <= 1 for f in entries(folder.parent) if f.is_dir()
    )
    if alone or request.options.format == "lines":
        return [read_texts(path, label, request) for path in files]
    report = Report(str(folder), "file", ["a text in each file", f"all labelled {brief(label)}"])
    sources = (whole_source(path, request) for path in files)
    texts = ["\n".join(line for _, line in source.lines()).strip() for source in sources]
    return [Rows(report, texts, [label] * len(texts), range(1, len(texts) + 1))]
