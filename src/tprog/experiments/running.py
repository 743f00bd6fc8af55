"""Running experiments: reading their data, then each cell that is not yet done."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from tprog.data.sources import Splits, load_splits
from tprog.experiments.cells import Bench, Cell, Outcome, run_cell
from tprog.experiments.design import Data, Experiment
from tprog.experiments.papers import EXPERIMENTS
from tprog.experiments.protocols import PROTOCOLS, Protocol, estimate_seconds
from tprog.experiments.results import describe_hardware, summarise
from tprog.experiments.tables import to_markdown
from tprog.learners.jobs import Workers, run_jobs
from tprog.learning.checkpoints import Checkpoints, check_same_run
from tprog.learning.output import OutputFolder
from tprog.learning.stages import vectors_for
from tprog.learning.workers import open_workers
from tprog.settings import ReadOptions, count_jobs
from tprog.settings.value_types import Whole
from tprog.support.errors import TprogError, did_you_mean, require_extra
from tprog.support.files import read_json, write_together
from tprog.support.monitor import Monitor
from tprog.version import __version__

_RESULTS = ("results.json", "results.md", "results.png")


@dataclass(frozen=True)
class Request:
    """`rows` keeps only those tasks or data sets. `hardware` is a network's backend and device."""

    name: str
    protocol: Protocol = field(default_factory=Protocol)
    rows: tuple[str, ...] = ()
    vectors: str | None = "glove"
    data_dir: str | None = None
    hardware: Mapping[str, str] = field(default_factory=dict)

    def experiments(self) -> list[Experiment]:
        _check("NAME", self.name, [*EXPERIMENTS, "all"])
        _check("--protocol", self.protocol.name, PROTOCOLS)
        seeds = self.protocol.seeds
        if seeds is not None and (complaint := Whole(1, 1000).complaint(seeds)):
            raise TprogError(f"--seeds {complaint}")
        named = [each for each in EXPERIMENTS.values() if self.name in (each.name, "all")]
        known = dict.fromkeys(entry.data.name for each in named for entry in each.entries)
        for row in self.rows:
            _check("--rows", row, list(known))
        wanted = self.rows or known
        kept = (
            replace(each, entries=tuple(e for e in each.entries if e.data.name in wanted))
            for each in named
        )
        return [each for each in kept if each.entries]


def _check(what: str, value: str, known: Sequence[str]) -> None:
    if value not in known:
        raise TprogError(f"{what} cannot be {value!r}. {did_you_mean(value, known)}")


def estimate(request: Request, monitor: Monitor, jobs: int | None = None) -> str:
    """How many runs `reproduce` would do, and how long they would take."""
    cells, splits = _plan(request, request.experiments(), monitor)
    return _estimate(cells, splits, count_jobs(jobs))


def reproduce(
    request: Request,
    output: OutputFolder,
    monitor: Monitor,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[str]:
    """Write each experiment's results, and return their tables. Cells they share run once."""
    experiments = request.experiments()
    with output.claimed():
        return _reproduce(request, experiments, output, monitor, jobs, scheduler)


def _plan(
    request: Request, experiments: list[Experiment], monitor: Monitor
) -> tuple[list[Cell], dict[Data, Splits]]:
    """The distinct cells, and the data that they learn from."""
    entries = [entry for each in experiments for entry in each.entries]
    require_extra("matplotlib", "plot", "Drawing results.png")
    if any(entry.method == "standard" for entry in entries):
        require_extra("torch", "torch", "The standard Transformer")
    sources = dict.fromkeys(entry.data for entry in entries)
    splits = {data: _load(data, request.data_dir, monitor) for data in sources}
    plans = [request.protocol.cells(entry, splits[entry.data].problem) for entry in entries]
    cells = {cell.name: cell for plan in plans for seeds in plan for cell in seeds}
    return list(cells.values()), splits


def _reproduce(
    request: Request,
    experiments: list[Experiment],
    output: OutputFolder,
    monitor: Monitor,
    jobs: int | None,
    scheduler: str | None,
) -> list[str]:
    cells, splits = _plan(request, experiments, monitor)
    manifest = _manifest(request, splits)
    folders = {e.name: output.path / (e.name if request.name == "all" else "") for e in experiments}
    if output.finished:
        return _finished(list(folders.values()), manifest, monitor)
    with output.running(manifest) as checkpoints, open_workers(count_jobs(jobs), scheduler) as pool:
        outcomes = _run(cells, splits, request, pool, checkpoints, monitor)
        from tprog.experiments.plots import to_png

        about = {"settings": manifest, "hardware": describe_hardware(request.hardware, scheduler)}
        files: dict[Path, str | bytes] = {}
        for each in experiments:
            results = summarise(each, request.protocol, splits, outcomes) | about
            folder = folders[each.name]
            files[folder / "results.json"] = json.dumps(results, indent=1) + "\n"
            files[folder / "results.md"] = to_markdown(results)
            files[folder / "results.png"] = to_png(results)
        write_together(files)
    checkpoints.discard()
    return [str(files[folder / "results.md"]) for folder in folders.values()]


def output_folder(path: Path, name: str, overwrite: bool, resume: bool) -> OutputFolder:
    results = tuple(f"{each}/results.json" for each in EXPERIMENTS) if name == "all" else _RESULTS
    return OutputFolder(path, results, overwrite, resume)


def _load(data: Data, data_dir: str | None, monitor: Monitor) -> Splits:
    """One split for all seeds; without its specification, so that test inputs stay unseen."""
    monitor.stage(f"Reading {data.name}")
    options = ReadOptions(vocab_size=data.vocab_size, max_length=data.max_length, data_dir=data_dir)
    return replace(load_splits(data.name, options, monitor=monitor), spec=None)


def _manifest(request: Request, splits: Mapping[Data, Splits]) -> dict[str, Any]:
    protocol = asdict(request.protocol)
    reads_text = any(data.is_text for data in splits)
    return {
        "version": __version__,
        "experiment": request.name,
        "protocol": protocol.pop("name"),
        **protocol,
        "rows": list(request.rows),
        "vectors": Path(request.vectors).name if request.vectors and reads_text else None,
        **request.hardware,
        "data": " ".join(each.data_hash[:8] for each in splits.values()),
    }


def _finished(folders: list[Path], manifest: dict[str, Any], monitor: Monitor) -> list[str]:
    saved = [read_json(folder / "results.json") or {} for folder in folders]
    for folder, results in zip(folders, saved, strict=True):
        check_same_run(folder, results.get("settings", {}), manifest)
    monitor.note("The run is already finished.")
    return list(map(to_markdown, saved))


def _run(
    cells: list[Cell],
    splits: Mapping[Data, Splits],
    request: Request,
    workers: Workers,
    checkpoints: Checkpoints,
    monitor: Monitor,
) -> dict[str, Outcome]:
    kept = {cell.name: checkpoints.get(cell.name, Outcome) for cell in cells}
    outcomes = {name: outcome for name, outcome in kept.items() if outcome}
    costs = {cell.name: estimate_seconds(cell, splits[cell.data].problem) for cell in cells}
    # The longest first, so that no core is left with one at the end.
    waiting = sorted((c for c in cells if c.name not in outcomes), key=lambda c: -costs[c.name])
    monitor.note(_estimate(waiting, splits, workers.capacity()))
    texts = dict.fromkeys(cell.data for cell in waiting if cell.data.is_text)
    source = request.vectors
    vectors = {data: vectors_for(splits[data].problem, source, monitor) for data in texts if source}
    on_disk = checkpoints if workers.local else Checkpoints()
    bench = Bench(waiting, splits, vectors, request.hardware, on_disk)

    def finished(number: int, outcome: Outcome | None) -> bool:
        if outcome is not None:
            name = waiting[number].name
            checkpoints.put(name, outcome)
            checkpoints.within(name).discard()
            outcomes[name] = outcome
            monitor.advance(costs[name], f"{len(outcomes)} of {len(cells)} runs")
        return False

    monitor.stage("Training", sum(costs[cell.name] for cell in waiting))
    run_jobs(workers, run_cell, bench, range(len(waiting)), monitor, finished)
    if len(outcomes) < len(cells):
        monitor.note(f"{len(outcomes)} of {len(cells)} runs are kept; --resume goes on.")
        raise KeyboardInterrupt
    return outcomes


def _estimate(cells: list[Cell], splits: Mapping[Data, Splits], jobs: int) -> str:
    if not cells:
        return "No runs are left to do."
    costs = [estimate_seconds(cell, splits[cell.data].problem) for cell in cells]
    minutes = max([sum(costs) / jobs, *costs]) / 60
    time = f"{minutes / 60:,.1f} hours" if minutes > 90 else f"{max(minutes, 1):.0f} min"
    return f"{len(cells):,} runs to do, {jobs} at a time. Estimate: about {time} on a CPU."
