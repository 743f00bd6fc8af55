"""Results on standard output. Users' text passes through `printable` and is never markup."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tprog.support.terminal import printable

if TYPE_CHECKING:
    from tprog.api import Program

_SCORES = {
    "accuracy": "accuracy",
    "sequence_accuracy": "whole inputs",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "majority_baseline": "majority baseline",
}


def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns are aligned to the left. Nothing is ever cut off or wrapped."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(cell))
            padded.append(cell + gap if column < left else gap + cell)
        line = "  ".join(padded).rstrip()
        print(f"\x1b[1m{line}\x1b[0m" if number == 0 and is_coloured() else line)


def print_scores(splits: Mapping[str, Mapping[str, Any]]) -> None:
    from tprog.program.describe import percent

    first = next(iter(splits.values()))
    names = [name for name in _SCORES if all(name in scores for scores in splits.values())]
    average = {name: f"{first.get('average')} " for name in ("precision", "recall", "f1")}
    if "edit_distance" in first:
        rows = (
            [split, f"{s['examples']:,}", percent(s["accuracy"]), f"{s['edit_distance']:.3f}"]
            for split, s in splits.items()
        )
        print_table(["", "examples", "whole outputs right", "mean edit distance"], rows)
        return
    print_table(
        ["", "examples", *(average.get(name, "") + _SCORES[name] for name in names)],
        (
            [split, f"{scores['examples']:,}", *(percent(scores[name]) for name in names)]
            for split, scores in splits.items()
        ),
    )


def print_thresholds(rows: Iterable[Mapping[str, Any]], split: str = "") -> None:
    from tprog.program.describe import percent

    def cells(row: Mapping[str, Any]) -> list[str]:
        accuracy = "" if row["accuracy"] is None else percent(row["accuracy"])
        return [f"{row['min_confidence']:g}", percent(row["answered"]), accuracy]

    header = ["--min-confidence", f"{split} answered".strip(), "of those, right"]
    print_table(header, map(cells, rows), left=0)


def print_code(source: str) -> None:
    if not is_coloured():
        print(source)
        return
    from rich.console import Console
    from rich.syntax import Syntax

    text = Syntax(source, "python", theme="ansi_dark").highlight(source)
    Console().print(text, soft_wrap=True, end="")


def spaced(values: Any, gap: str = " ") -> str:
    """A label, or a list of tokens or labels, on one line."""
    items = values if isinstance(values, list) else [values]
    return printable(gap.join("." if item is None else str(item) for item in items))


def gap_of(program: "Program") -> str:
    """What parts the tokens of an answer. A transducer's may spell a text."""
    return program.gap if program.kind == "transduction" else " "


def or_unsure(answer: Any) -> Any:
    """An answer with a word in place of each label that was withheld."""
    if isinstance(answer, list):
        return list(map(or_unsure, answer))
    return "unsure" if answer is None else answer


def is_coloured() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
