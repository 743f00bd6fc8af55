"""One model trained from one seed: the unit that is run, kept and sent to a cluster."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from tprog.data.scores import Scores, headline
from tprog.data.sources import Splits
from tprog.experiments.design import Data
from tprog.experiments.measures import score_measures, size_measures
from tprog.learning.checkpoints import Checkpoints
from tprog.support.monitor import Monitor

if TYPE_CHECKING:
    from tprog.settings import Vectors

# Scores on validation, and the measures of an `Outcome`.
_Measured = tuple[Scores, dict[str, float]]


class Cell(Struct, frozen=True):
    data: Data
    method: str
    options: dict[str, Any]
    seed: int
    written_parts: tuple[str, ...] | None = None

    @property
    def name(self) -> str:
        """The same for the same cell in any experiment, so that it is run once."""
        digest = hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()
        return f"{self.data.name}-{self.method}-{self.seed}-{digest[:10]}"


class Outcome(Struct, frozen=True):
    """`valid` is what seeds are chosen on. `measures` are test scores and sizes."""

    valid: float
    measures: dict[str, float]
    seconds: float


@dataclass(frozen=True)
class Bench:
    """Everything that the cells share."""

    cells: list[Cell]
    splits: Mapping[Data, Splits]
    vectors: "Mapping[Data, Vectors]"
    hardware: Mapping[str, str]
    checkpoints: Checkpoints


class _Silent(Monitor):
    """Passes on warnings and the request to stop, but not a cell's own stages."""

    def __init__(self, parent: Monitor) -> None:
        super().__init__()
        self._parent = parent

    def should_stop(self) -> bool:
        if self._parent.should_stop():
            self.stop("interrupt")
        return super().should_stop()

    def warn(self, message: str) -> None:
        self._parent.warn(message)


def run_cell(bench: Bench, number: int, parent: Monitor) -> Outcome | None:
    """None if the cell was stopped before its end."""
    cell = bench.cells[number]
    monitor = _Silent(parent)
    started = time.monotonic()
    try:
        valid, measures = (_standard if cell.method == "standard" else _program)(
            bench, cell, monitor
        )
    except KeyboardInterrupt:
        return None
    if monitor.stopped_by:
        return None
    return Outcome(100 * headline(valid), measures, round(time.monotonic() - started, 1))


def _standard(bench: Bench, cell: Cell, monitor: Monitor) -> _Measured:
    from tprog.experiments.standard import StandardOptions, train_standard

    splits = bench.splits[cell.data]
    problem = splits.problem
    options = StandardOptions(**cell.options, device=bench.hardware.get("device", "cpu"))
    slot = bench.checkpoints.slot(cell.name)
    model = train_standard(problem, options, bench.vectors.get(cell.data), cell.seed, monitor, slot)
    return model.evaluate(problem.valid), score_measures(
        model.predict, splits.test or problem.valid
    )


def _program(bench: Bench, cell: Cell, monitor: Monitor) -> _Measured:
    from tprog.experiments.case_study import starting_point
    from tprog.learning.run import learn_program
    from tprog.program.interpreter import predict_all
    from tprog.settings import Settings

    splits = bench.splits[cell.data]
    settings = Settings(
        method=cell.method,
        seed=cell.seed,
        network={**cell.options, **bench.hardware},
        vectors=bench.vectors.get(cell.data),
        init=starting_point(splits.problem, cell.written_parts) if cell.written_parts else None,
        jobs=1,
    )
    checkpoints = bench.checkpoints.within(cell.name)
    program, metrics = learn_program(splits, settings, {}, checkpoints, monitor)
    assert metrics.valid is not None
    measures = score_measures(partial(predict_all, program), splits.test or splits.problem.valid)
    measures |= size_measures(program, metrics)
    if metrics.stage == "network" and metrics.network is not msgspec.UNSET:
        measures["sparsity"] = 100 * metrics.network.sparsity
    return metrics.valid, measures
