"""`results.md`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tprog.program.quoting import visible

_TITLES = {
    "loc": "LoC",
    "physical_lines": "physical lines",
    "sparsity": "sparsity rate",
    "paper_f1": "F1",
    "paper_precision": "precision",
    "paper_recall": "recall",
    "paper_accuracy": "accuracy",
    "f1": "F1, all sentences",
}
# Shown in our own way too, with no published figure beside them.
_ALSO_OURS = ("f1", "loc")


class Column(NamedTuple):
    """The names of one of our measures, and of the published figure that it can be held against."""

    ours: str
    published: str | None

    @property
    def title(self) -> str:
        return _TITLES.get(self.ours, self.ours)


def columns(results: Mapping[str, Any]) -> list[Column]:
    like = results["like_published"]
    compared = [Column(like.get(name, name), name) for name in results["measures"]]
    return compared + [Column(name, None) for name in _ALSO_OURS if name in like]


def to_markdown(results: Mapping[str, Any]) -> str:
    first, *others = columns(results)
    header = ["data", "model", first.title, "published", "median", "range", "seeds"]
    header += [column.title for column in others]
    rows = [header, ["---"] * 2 + ["---:"] * (len(header) - 2)]
    previous = None
    for result in results["results"]:
        ours = result["ours"]
        published = result["published"]
        best, median, low, high = (_number(first, value) for value in ours[first.ours].values())
        label = "" if result["row"] == previous else result["row"]
        previous = result["row"]
        row = [label, result["column"], best, _number(first, published.get(first.published))]
        seeds = len(result["runs"])
        row += [median, f"{low}-{high}", str(seeds)] if seeds > 1 else ["", "", "1"]
        for column in others:
            figure = _number(column, ours.get(column.ours, {}).get("best"))
            theirs = _number(column, published.get(column.published))
            row.append(f"{figure} ({theirs})" if theirs else figure)
        rows.append(row)
    settings = results["settings"]
    method = (
        "Test scores of the seed that was best on validation, then their median and range over "
        f"the seeds.{' Figures in brackets are the published ones.' if others else ''}"
    )
    vectors = f", vectors {visible(settings['vectors'])}" if settings["vectors"] else ""
    origin = (
        f"Protocol {settings['protocol']}{vectors}; tprog {settings['version']} on "
        f"{results['hardware']}."
    )
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    remarks = " ".join(filter(None, [method, results["remark"], origin]))
    return f"## {results['title']}\n\n{table}\n\n{remarks}\n"


def _number(column: Column, value: float | None) -> str:
    if value is None:
        return ""
    if column.ours in ("loc", "physical_lines"):
        return f"{value:,.0f}"
    return "100" if value == 100 else f"{min(value, 99.99):.2f}"
