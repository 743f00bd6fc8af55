"""What `learn` does around the learning itself: reading, resuming and saving."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import UNSET

from tprog.analysis.metrics import Metrics, read_metrics
from tprog.api.folder import RESULT_FILES, model_checksum
from tprog.api.program import Program
from tprog.api.result import Result, read_result
from tprog.api.rules import plain_rules, read_rules
from tprog.data.builtin.functions import names_spec
from tprog.data.builtin.published import NETWORKS
from tprog.data.dataset import Problem
from tprog.data.scores import headline
from tprog.data.sources import Splits, load_splits
from tprog.data.vectors import check_vectors
from tprog.export.python import count_lines
from tprog.learners.suitability import why_not_update
from tprog.learning.checkpoints import Checkpoints, check_same_run, differing_fields
from tprog.learning.output import OutputFolder
from tprog.learning.run import learn_program
from tprog.program.program import Provenance
from tprog.settings import FOR_SPECS, NETWORK_METHODS, ReadOptions, Settings
from tprog.support.errors import TprogError, as_flag
from tprog.support.monitor import Monitor
from tprog.support.preemption import optional
from tprog.version import __version__

if TYPE_CHECKING:
    from tprog.learning.teaching.lesson import Lesson

# Of --time, what is kept for scoring and saving: this share, and at most so many seconds.
_RESERVED_SHARE = 0.1
_RESERVED_SECONDS = 5
# The same share again, up to so many seconds, stands for the start-up before the clock began.
_STARTING_SECONDS = 0.7
# After a slow function, learning gets so many seconds if it can, by overrunning at most so many.
_LEAST_LEARNING = 2.5
_MOST_OVERRUN = 0.7


def run(
    sources: tuple[Any, Any, Any],
    read: ReadOptions,
    settings: Settings,
    monitor: Monitor,
    folder: Path | None,
    overwrite: bool,
    resume: bool,
) -> Result:
    """`sources` are those of the training, validation and test data."""
    started = time.monotonic()
    if settings.time is not None:
        share = settings.time * _RESERVED_SHARE
        reserved = min(share, _RESERVED_SECONDS) + min(share, _STARTING_SECONDS)
        monitor.limit_time(settings.time - reserved)
        monitor.grace = max(monitor.grace, share)
    if resume and folder is None:
        raise TprogError("resume needs output, the folder of the interrupted run.")
    output = None if folder is None else OutputFolder(folder, RESULT_FILES, overwrite, resume)
    with nullcontext() if output is None else output.claimed():
        if isinstance(settings.vectors, str):
            check_vectors(settings.vectors)
        typed = _typed_rules(settings)
        splits, lesson = _load_or_teach(sources, read, settings, monitor)
        if typed:
            rules = plain_rules(*typed, splits.problem, monitor)
            settings = msgspec.structs.replace(settings, rules=rules)
        job = _Job(
            splits=splits,
            lesson=lesson,
            settings=settings,
            record=_as_json(settings.record() | read.record()),
            sizes=NETWORKS.get(sources[0], {}) if isinstance(sources[0], str) else {},
            monitor=monitor,
            started=started,
        )
        if output is None:
            return job.learn(Checkpoints())
        if output.finished:
            return _finished(job, output.path)
        return _learn_and_save(job, output)


@dataclass(frozen=True)
class _Job:
    """`record` holds the settings as `model.json` does, and `sizes` the network's defaults."""

    splits: Splits
    lesson: "Lesson | None"
    settings: Settings
    record: dict[str, Any]
    sizes: Mapping[str, Any]
    monitor: Monitor
    started: float

    @property
    def manifest(self) -> dict[str, Any]:
        """A part of a function's examples has no hash that a later run could match."""
        splits = self.splits
        data_hash = None if splits.shortfalls else splits.data_hash
        about = Provenance(
            __version__, source=splits.name, data_hash=data_hash, settings=self.record
        )
        return _manifest(about)

    def learn(self, checkpoints: Checkpoints) -> Result:
        program, metrics = learn_program(
            self.splits, self.settings, self.sizes, checkpoints, self.monitor, self.started
        )
        _warn_of_skipped_stages(self.settings, self.splits.problem, metrics, self.monitor)
        notes = (*program.provenance.notes, *self.splits.shortfalls)
        if self.lesson:
            taught = self.lesson.assess(program)
            metrics = msgspec.structs.replace(metrics, teacher=taught)
            notes += tuple(self.lesson.notes(taught))
        reading = _as_json(msgspec.to_builtins(self.splits.layout))
        about = msgspec.structs.replace(
            program.provenance, settings=self.record, notes=notes, reading=reading
        )
        program = Program._of(program.replace(provenance=about))
        metrics = msgspec.structs.replace(
            metrics, lines=count_lines(program.to_python()), model_checksum=model_checksum(program)
        )
        evidence = _evidence(program, self.splits, metrics)
        return Result(program, metrics.to_dict(), evidence)


def _typed_rules(settings: Settings) -> tuple[str, Sequence[str]] | None:
    """None for those that --init carries over: they are plain already, and keep their meaning."""
    saved = settings.init.provenance.settings if isinstance(settings.init, Program) else {}
    if settings.rules is None or settings.rules == tuple(saved.get("rules", ())):
        return None
    return read_rules(settings.rules)


def _load_or_teach(
    sources: tuple[Any, Any, Any], read: ReadOptions, settings: Settings, monitor: Monitor
) -> "tuple[Splits, Lesson | None]":
    source, valid, test = sources
    splits = None if source is None else _load(sources, read, settings, monitor)
    if settings.teacher is not None:
        from tprog.learning.teaching.lesson import teach

        lesson = teach(splits, {"valid": valid, "test": test}, read, settings, monitor)
        return lesson.splits, lesson
    if splits is None:
        raise TprogError("Give a SOURCE to learn from, or else --teacher and --unlabelled.")
    return splits, None


def _load(
    sources: tuple[Any, Any, Any], read: ReadOptions, settings: Settings, monitor: Monitor
) -> Splits:
    source, valid, test = sources
    splits = load_splits(
        source, read, valid=valid, test=test, seed=settings.seed, causal=settings.causal,
        monitor=monitor,
    )  # fmt: skip
    for line in splits.description:
        monitor.note(line)
    if splits.spec is None and not any(map(names_spec, (valid, test))):
        sizing = [name for name in FOR_SPECS if getattr(read, name) is not None]
        _warn_unused(sizing, "only a task or a function has its inputs generated", monitor)
    for shortfall in splits.shortfalls:
        monitor.warn(shortfall)
    if splits.shortfalls:
        monitor.cut_short("time")
        left = monitor.seconds_left() or 0
        monitor.limit_time(max(left, min(_LEAST_LEARNING, left + _MOST_OVERRUN)))
    return splits


def _finished(job: _Job, folder: Path) -> Result:
    result = read_result(folder)
    if not result.metrics:
        raise TprogError(
            f"{folder} holds a saved program, not a run to go on with. Replace it with "
            "--overwrite instead of --resume, or choose another folder."
        )
    check_same_run(folder, _manifest(result.program.provenance), job.manifest)
    job.monitor.note("The run is already finished.")
    return result


def _learn_and_save(job: _Job, output: OutputFolder) -> Result:
    monitor = job.monitor
    if output.resume and not output.has_begun:
        monitor.note(f"There is no run to resume in {output.path}, so this one starts afresh.")
    with output.running(job.manifest) as checkpoints:
        # Work on a part of the examples must not mix with work on them all.
        result = job.learn(Checkpoints() if job.splits.shortfalls else checkpoints)
        if (
            output.resume
            and monitor.stopped_by
            and (earlier := _better_saved(output.path, job, result))
        ):
            monitor.note("The program from before resuming is better, so it is kept.")
            return earlier
        result = _with_evidence(result, monitor)
        result._write(output.path)
    if read_metrics(result.metrics).stopped_by not in ("time", "interrupt"):
        checkpoints.discard()
    return result


def _with_evidence(result: Result, monitor: Monitor) -> Result:
    evidence = optional(result._gathered, monitor)
    if evidence is not None:
        return replace(result, _evidence=evidence)
    monitor.warn("There was no time to gather the examples and errors that a report shows.")
    metrics = result.metrics | {"stopped_by": monitor.stopped_by}
    return replace(result, metrics=metrics, _evidence=None)


def _better_saved(folder: Path, job: _Job, result: Result) -> Result | None:
    """What the same run saved when it was last cut short: a resumed stage starts afresh."""
    try:
        saved = read_result(folder)
        old = read_metrics(saved.metrics).valid
    except TprogError:
        return None
    new = read_metrics(result.metrics).valid
    if old is None or new is None:
        return None
    before = saved.program.provenance
    if differing_fields(_manifest(before), job.manifest):
        return None
    if job.splits.shortfalls:  # scores on different examples cannot be compared
        is_better = (before.examples or 0) > (result.program.provenance.examples or 0)
    else:
        is_better = headline(old) > headline(new)
    return saved if is_better else None


def _warn_of_skipped_stages(
    settings: Settings, problem: Problem, metrics: Metrics, monitor: Monitor
) -> None:
    """Name the options that only served a stage which did not run, or did not win."""
    if settings.init is not None and problem.train.kind == "transduction":
        _warn_unused(["init"], "a transducer is always learned afresh", monitor)
    if settings.rules and not metrics.variables:
        why = "the program is a constant, since none that follows them was better or small enough"
        _warn_unused(["rules"], why, monitor)
    if settings.method in NETWORK_METHODS or monitor.stopped_by:
        return
    if metrics.stage != "text":
        for_text = [name for name in ("vectors", "class_weight") if getattr(settings, name)]
        _warn_unused(for_text, "the program does not come from the text learner", monitor)
    if settings.method == "auto" and metrics.network is UNSET:
        why = "no network was trained; --method atp always trains one"
        _warn_unused(list(settings.network), why, monitor)
    searched = any(each.name == "search" and each.ran for each in metrics.learners)
    if settings.init is not None and not searched:
        if why_not := why_not_update(problem, settings):
            _warn_unused(["init"], f"the search did not run, and {why_not}", monitor)
        elif settings.vectors:
            _warn_unused(["vectors"], "--init keeps the saved program's votes", monitor)


def _warn_unused(names: list[str], why: str, monitor: Monitor) -> None:
    if names:
        monitor.warn(f"{', '.join(map(as_flag, names))} had no effect: {why}.")


def _manifest(about: Provenance) -> dict[str, Any]:
    return {
        "version": about.version,
        **about.settings,
        "source": about.source,
        "data": about.data_hash,
    }


def _evidence(program: Program, splits: Splits, metrics: Metrics) -> tuple[str, Any]:
    name = "valid"
    dataset = splits.problem.valid
    if splits.test is not None and metrics.test is not None:
        name = "test"
        dataset = splits.test
    lengths = enumerate(map(len, dataset.sequences))
    return name, dataset.take(i for i, length in lengths if not program.refuses(length))


def _as_json(record: dict[str, Any]) -> dict[str, Any]:
    """As it will be read back: with lists for tuples."""
    return json.loads(json.dumps(record))
