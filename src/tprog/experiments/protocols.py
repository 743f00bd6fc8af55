"""How much training each entry gets: the cells to run, and a guess at their time."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

from tprog.data.builtin.published import NETWORKS
from tprog.data.dataset import Problem
from tprog.experiments.cells import Cell
from tprog.experiments.design import Entry
from tprog.learners.network.recipe import published_options

PROTOCOLS = ("quick", "paper")

_NETWORK_GRID = {"layers": (2, 3), "heads": (4, 8), "mlps": (2, 4)}
_STANDARD_GRID = {"layers": (2, 3), "heads": (4, 8)}
_CASE_STUDY_SIZE = {
    **{"layers": 2, "heads": 1, "mlps": 1},
    **{"numerical_heads": 0, "numerical_mlps": 0},
}
# The papers' longest input, by the kind of text data.
_WINDOW = {"tagging": 32, "classification": 64}
_STANDARD_BATCH = 50
_STANDARD_EPOCHS = 100
# The standard Transformer with which the first paper's code tags entities.
_STANDARD_TAGGER = {
    **{"layers": 3, "heads": 4, "width": 128, "mlp_width": 64, "dropout": 0.5},
    **{"learning_rate": 0.005, "batch_size": 32, "clip_norm": 5},
}
# A network of heads alone seldom succeeds from one start, so each seed gets many short ones.
_MANY_RESTARTS = {"steps": 1_500, "restarts": 48}


@dataclass(frozen=True)
class Protocol:
    """Without `grid`, each network has the one size that was published for its task."""

    name: str = "quick"
    seeds: int | None = None
    grid: bool = True

    def cells(self, entry: Entry, problem: Problem) -> list[list[Cell]]:
        """For each setting that is tried, a cell for each seed."""
        return [
            [
                Cell(entry.data, entry.method, options, seed, entry.written_parts)
                for seed in range(self.seeds or self._seeds(entry))
            ]
            for options in self._settings(entry, problem)
        ]

    def _seeds(self, entry: Entry) -> int:
        if self.name == "paper":
            return 5
        if entry.method in ("standard", "auto") or entry.data.is_text:
            return 1
        # A tiny network is cheap, and succeeds only from some seeds.
        size = NETWORKS[entry.data.name]
        return 10 if size["layers"] == 1 else 3

    def _settings(self, entry: Entry, problem: Problem) -> list[dict[str, Any]]:
        if entry.method == "auto":
            return [{}]
        grid: dict[str, tuple[int, int]] = {}
        if entry.method == "standard":
            options = self._standard(entry, problem)
            grid = {} if _tags_text(entry, problem) else _STANDARD_GRID
        elif entry.data.is_text:
            options = self._network(entry, problem, {})
        else:
            sizes = NETWORKS[entry.data.name] if entry.written_parts is None else _CASE_STUDY_SIZE
            options = {**sizes, **self._network(entry, problem, sizes), **entry.switches}
            grid = _NETWORK_GRID if sizes["heads"] > 1 else {}
            if self.name == "quick" and not sizes["mlps"]:
                options |= _MANY_RESTARTS
        if self.name == "quick" or not self.grid:
            return [options]
        points = itertools.product(*grid.values())
        return [options | dict(zip(grid, point, strict=True)) for point in points]

    def _standard(self, entry: Entry, problem: Problem) -> dict[str, Any]:
        options: dict[str, Any] = {
            "layers": 2,
            "heads": 4,
            "steps": 800 if entry.data.is_text else 1200,
            "checks": 4,
        }
        if self.name == "paper":
            options |= _STANDARD_TAGGER if _tags_text(entry, problem) else {}
            batches = math.ceil(len(problem.train) / options.get("batch_size", _STANDARD_BATCH))
            options |= {"steps": _STANDARD_EPOCHS * batches, "checks": _STANDARD_EPOCHS}
        return options | ({"window": _WINDOW[problem.train.kind]} if entry.data.is_text else {})

    def _network(self, entry: Entry, problem: Problem, sizes: dict[str, Any]) -> dict[str, Any]:
        text = problem.train.kind if entry.data.is_text else None
        if self.name == "paper":
            budget = published_options(sizes | {"method": entry.method}, len(problem.train), text)
            return {"optimizer": "published", **budget}
        if text:
            return {"batch_size": 32, "steps": 2_000, "restarts": 1}
        long = max(map(len, problem.train.sequences)) > 10
        return {"batch_size": 32 if long else 64, "steps": 3_000, "restarts": 1}


def _tags_text(entry: Entry, problem: Problem) -> bool:
    return entry.data.is_text and problem.train.kind == "tagging"


def estimate_seconds(cell: Cell, problem: Problem) -> float:
    """On one core like those in docs/results.md, to within a factor of about two."""
    lengths = list(map(len, problem.train.sequences))
    options = cell.options
    length = 2 + sum(lengths) / len(lengths)
    if cell.method == "auto":
        return 20
    if cell.method == "standard":
        batch_size = options.get("batch_size", _STANDARD_BATCH)
        return 1e-4 * options["layers"] * options["steps"] * batch_size * length
    tokens = options["steps"] * options["batch_size"] * options["restarts"]
    if cell.data.is_text:
        return 3e-5 * tokens * length
    return 2e-8 * options["layers"] * options["heads"] * tokens * (max(lengths) + 2) ** 2
