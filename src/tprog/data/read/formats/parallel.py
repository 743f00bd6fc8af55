"""Files that pair up line by line, such as train_text.txt and train_labels.txt."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from tprog.data.read import names
from tprog.data.read.column import Column, share
from tprog.data.read.table import Parsed, Request
from tprog.data.read.text import Source, plain_name, whole_source
from tprog.support.errors import TprogError

# What such files are called, and what a table would call them.
_COLUMNS = dict.fromkeys(["", "in", "src", "source", "data", "sents"], "text")
_COLUMNS |= dict.fromkeys(["out", "outputs", "tgt", "trg"], "output")
_TEXT = {*names.TEXT, *(f"{name}s" for name in names.TEXT), "in", "src", "source", "data", "sents"}
_SURELY_LABELS = {
    "label",
    "labels",
    "lab",
    "lbl",
    "tags",
    "targets",
    "out",
    "output",
    "outputs",
    "tgt",
    "trg",
}
_LABEL = {*names.LABEL, *(f"{name}s" for name in names.LABEL), *_SURELY_LABELS}
_TABLES = (".json", ".jsonl", ".xlsx", ".xls", ".ods", ".parquet", ".arrow", ".conll", ".conllu")
_SLIP = 0.1  # of the lines, which one file may have lost
_MOST = 4  # files in a group


def groups(paths: Sequence[Path], request: Request) -> list[list[Path]]:
    """Files whose names differ in words for text and labels, and whose lines bear that out."""
    if request.options.format == "parallel" and len(paths) <= _MOST:
        return [list(paths)]
    by_rest: dict[tuple[str, ...], list[Path]] = {}
    for path in paths:
        rest = tuple(word for word in _words(path) if word not in _TEXT | _LABEL)
        by_rest.setdefault(rest, []).append(path)
    named = [group for group in by_rest.values() if any(_role(p, group) in _LABEL for p in group)]
    if found := [group for group in named if len(group) > 1 and _are_paired(group, request, True)]:
        return found
    if len(paths) > 1 and _are_paired(paths, request, False):
        raise TprogError(
            f"{' and '.join(map(str, paths))} pair up line by line. Give --format parallel if one "
            "holds the labels of another, or --format lines if each holds the texts of one class."
        )
    return []


def _words(path: Path) -> list[str]:
    return [word for word in names.words_of(plain_name(path.name)) if word not in ("txt", "csv")]


def _role(path: Path, group: Sequence[Path]) -> str:
    """The part of a name that the others lack."""
    shared = set.intersection(*(set(_words(each)) for each in group))
    return " ".join(word for word in _words(path) if word not in shared)


def _are_paired(group: Sequence[Path], request: Request, named: bool) -> bool:
    if len(group) > _MOST or any(plain_name(path.name).endswith(_TABLES) for path in group):
        return False
    roles = [_role(path, group) for path in group]
    if named and _SURELY_LABELS.intersection(roles) and {"", *_TEXT}.intersection(roles):
        return True
    columns = [_cells(whole_source(path, request)) for path in group]
    if max(map(len, columns)) > (1 + _SLIP) * min(map(len, columns)) + 1:
        return False
    profiles = list(map(Column, columns))
    classes = [p.amounts or (p.repeats and len(p.counts) > 1 and p.words < 3) for p in profiles]
    sizes = [[len(line.split()) for line in column] for column in columns[:2]]
    tags = len(set(sizes[0])) > 2 and share(a == b for a, b in zip(*sizes, strict=False)) > 0.95
    few = min(len(set(p.items)) for p in profiles) <= max(len(set(p.items)) for p in profiles) / 2
    return (any(classes) and not all(classes)) or (tags and (few or named))


def _cells(source: Source) -> list[str]:
    cells = [line.strip() for _, line in source.lines()]
    return list(itertools.dropwhile(lambda cell: not cell, reversed(cells)))[::-1]


def parse(sources: Sequence[Source]) -> Parsed:
    paths = [Path(source.report.name) for source in sources]
    columns = list(map(_cells, sources))
    for source, column in zip(sources, columns, strict=True):
        if len(column) != len(columns[0]):
            raise TprogError(
                f"{paths[0]} has {len(columns[0]):,} lines, but {source.report.name} has "
                f"{len(column):,}. Give each text its label, on the line of the same number."
            )
    for source, column in zip(sources, columns, strict=True):
        divided = share(re.match(r"[^\s,;]*[,;\t]\S", cell) for cell in column)
        if source.ending in (".csv", ".tsv") and (divided > 0.5 or '"' in source.sample()):
            raise TprogError(
                f"{source.report.name} is a table whose rows pair up with those of another file. "
                "Join them into one table."
            )
    report = sources[0].report
    report.name = str(paths[0].with_name(" and ".join(path.name for path in paths)))
    report.found += ["files that pair up line by line", sources[0].encoding.upper()]
    roles = [_COLUMNS.get(_role(path, paths), _role(path, paths)) for path in paths]
    keys = roles if len(set(roles)) == len(roles) else range(len(roles))
    rows = [dict(zip(keys, cells, strict=True)) for cells in zip(*columns, strict=True)]
    headed = bool(rows) and all(map(names.is_known, rows[0].values()))
    return Parsed(list(enumerate(rows, 1))[1 if headed else 0 :])
