"""From cells' outcomes to `results.json`: the best seed on validation, the median and the range."""

import platform
import statistics
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from tprog.data.sources import Splits
from tprog.experiments.cells import Cell, Outcome
from tprog.experiments.design import Data, Entry, Experiment
from tprog.experiments.measures import LIKE_PUBLISHED
from tprog.experiments.protocols import Protocol
from tprog.settings import count_jobs


def summarise(
    experiment: Experiment,
    protocol: Protocol,
    splits: Mapping[Data, Splits],
    outcomes: Mapping[str, Outcome],
) -> dict[str, Any]:
    rows: list[dict[str, Any]] = []
    for entry in experiment.entries:
        problem = splits[entry.data].problem
        row = _summary(entry, protocol.cells(entry, problem), outcomes)
        rows.append(row | {"training_examples": len(problem.train)})
    measured = {measure for row in rows for measure in row["ours"]}
    return {
        "experiment": experiment.name,
        "title": experiment.title,
        "remark": experiment.remark,
        "measures": list(experiment.measures),
        "like_published": {
            name: ours
            for name, ours in LIKE_PUBLISHED.items()
            if name in experiment.measures and ours in measured
        },
        "results": rows,
    }


def _summary(
    entry: Entry, grid: list[list[Cell]], outcomes: Mapping[str, Outcome]
) -> dict[str, Any]:
    """Setting and seed are chosen on validation; the spread is over that setting's seeds."""
    cells = max(grid, key=lambda seeds: max(outcomes[cell.name].valid for cell in seeds))
    runs = [outcomes[cell.name] for cell in cells]
    best = max(runs, key=lambda run: run.valid)
    ours = {}
    for measure, value in best.measures.items():
        values = [run.measures[measure] for run in runs if measure in run.measures]
        spread = {"median": statistics.median(values), "min": min(values), "max": max(values)}
        ours[measure] = {"best": value, **spread}
    return {
        "row": entry.row,
        "column": entry.column,
        "method": entry.method,
        "ours": ours,
        "published": dict(entry.published),
        "options": cells[0].options,
        "settings_tried": len(grid),
        "runs": [{"seed": c.seed, **msgspec.to_builtins(outcomes[c.name])} for c in cells],
    }


def describe_hardware(hardware: Mapping[str, str], scheduler: str | None) -> str:
    if scheduler is not None:
        return "a Dask cluster"
    processor = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(x for x in lines if x.startswith("model name")).partition(":")[2].strip()
    device = f", device {hardware['device']}" if "device" in hardware else ""
    return f"{count_jobs(None)} cores of {processor}{device}"
