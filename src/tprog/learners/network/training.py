"""Training restarts: anneal, keep the best hard snapshot on validation, and discretise it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from tprog.data.dataset import Problem
from tprog.data.scores import evaluate
from tprog.learners.base import Slot
from tprog.learners.network.budget import work_per_position
from tprog.learners.network.discretise import discretise
from tprog.learners.network.encoding import Examples, epoch_batches
from tprog.learners.network.engine import Engine
from tprog.learners.network.parameters import commit_reads, initial_parameters, read_positions
from tprog.learners.network.planning import Plan, make_plan
from tprog.learners.network.progress import Progress
from tprog.learners.network.schedule import HARD
from tprog.learners.network.start import starting_parameters
from tprog.program.program import Program
from tprog.settings import Options, Start
from tprog.support.monitor import Monitor

if TYPE_CHECKING:
    from tprog.settings import Vectors

__all__ = ["Plan", "Start", "Trained", "plan", "prepare", "train_restart", "train_together"]

# A stretch of steps runs without returning to Python: about a fifth of a second on the kernel.
_STRETCH_WORK = 1e9
# Training between two snapshots takes this many times the examples that a snapshot scores.
_SNAPSHOT_SPACING = 4
_SNAPSHOT_EXAMPLES = 4096
# Later restarts begin with random wiring.
_USUAL_STARTS = 12
_SAVE_SECONDS = 10
# A restart that was stopped lists its wide tables on about this many tokens, so as to end soon.
_HURRIED_SAMPLE_TOKENS = 30_000
_CURVE_POINTS = 100
# For the sparsity rate, a sampled weight below this counts as zero.
_NEGLIGIBLE = 1e-3
# What a restart draws random numbers for.
_START, _STRETCH, _RELAXED, _EPOCH = range(4)


class Trained(Struct, frozen=True):
    """A restart's program, unsimplified.

    Both accuracies are on validation: the program's, and that of the relaxed network that it
    was read from. Unless the restart is `finished`, the first is only its best snapshot's.
    `loss` lists (step, mean training loss). `sparsity` is the share of sampled weights of
    discrete choices that were below 0.001, averaged over training. `parameters` are kept only for
    refining, and `refining_gain` is the part of the accuracy that is owed to that.
    """

    program: Program
    valid_accuracy: float
    relaxed_accuracy: float
    loss: list[tuple[int, float]]
    seconds_per_step: float
    sparsity: float
    finished: bool
    parameters: bytes = b""
    refining_gain: float = 0

    @property
    def is_exact(self) -> bool:
        return self.valid_accuracy == 1


def plan(
    problem: Problem,
    options: Options,
    vectors: "Vectors | None" = None,
    init: Program | Start | None = None,
    monitor: Monitor | None = None,
    local: bool = True,
) -> Plan:
    """Settle every size and budget, and refuse what cannot be trained.

    Unless training is `local`, this machine's memory and devices are not looked at.
    """
    planned = make_plan(problem, options, vectors, monitor or Monitor(), local)
    if init is None:
        return planned
    start = init if isinstance(init, Start) else Start(init)
    return replace(planned, start=starting_parameters(planned, start))


def prepare(plan: Plan, monitor: Monitor) -> None:
    """Compile the kernel or load it from the cache, if the plan uses it."""
    if plan.options.backend == "kernel":
        from tprog.learners.network.kernel.build import load_kernel

        load_kernel(monitor)


def train_restart(
    plan: Plan,
    seed: int,
    index: int,
    monitor: Monitor,
    checkpoint: Slot | None = None,
    threads: int = 1,
) -> Trained | None:
    """None after a NaN. The result depends on nothing but the plan, the seed and the index."""
    restart = _Restart(plan, seed, index, monitor, checkpoint)
    engine = _engine(plan, plan.options.backend == "torch", 1, threads)
    return _train(plan, [restart], engine, monitor)[0]


def train_together(
    plan: Plan,
    seed: int,
    indices: Sequence[int],
    monitor: Monitor,
    checkpoints: Mapping[int, Slot | None] | None = None,
) -> list[Trained | None]:
    """Train several restarts as one batch in PyTorch, which is what keeps a GPU busy."""
    # A batch shares its schedule, so restarts that were saved at different steps go on apart.
    by_progress: dict[int, list[_Restart]] = {}
    for index in indices:
        restart = _Restart(plan, seed, index, monitor, (checkpoints or {}).get(index))
        by_progress.setdefault(len(restart.history.losses), []).append(restart)
    results: dict[int, Trained | None] = {}
    for batch in by_progress.values():
        trained = _train(plan, batch, _engine(plan, True, len(batch)), monitor)
        results.update(zip((restart.index for restart in batch), trained, strict=True))
    return [results[index] for index in indices]


def _engine(plan: Plan, use_torch: bool, restarts: int, threads: int = 1) -> Engine:
    if use_torch:
        from tprog.learners.network.torch_engine import TorchEngine

        device = plan.options.device or "cpu"
        return TorchEngine(plan.architecture, plan.batch_size, plan.recipe, restarts, device)
    from tprog.learners.network.kernel.engine import KernelEngine

    return KernelEngine(plan.architecture, plan.batch_size, plan.recipe, threads)


def _stretch_length(plan: Plan) -> int:
    length = float(plan.train.sizes.mean())
    step = work_per_position(plan.architecture, length) * length * plan.batch_size
    return int(max(1, min(_STRETCH_WORK // step, plan.steps // 20)))


def _train(
    plan: Plan, restarts: list["_Restart"], engine: Engine, monitor: Monitor
) -> list[Trained | None]:
    stretch = _stretch_length(plan)
    scored = min(len(plan.valid), _SNAPSHOT_EXAMPLES)
    spacing = max(1, _SNAPSHOT_SPACING * scored // (stretch * plan.batch_size))
    for slot, restart in enumerate(restarts):
        restart.attach(engine, slot)
    number = len(restarts[0].history.losses)
    if not number:
        # A given start competes with what training makes of it.
        _snapshot([r for r in restarts if plan.start_of(r.index) is not None], 0)
    saved_at = time.monotonic()
    reported = min(number * stretch, plan.steps)
    monitor.advance(reported * len(restarts))
    while (running := [r for r in restarts if not r.history.done]) and not monitor.should_stop():
        first = number * stretch
        last = min((number + 1) * stretch, plan.steps)
        started = time.perf_counter()
        rngs = [r.rng(_STRETCH, number) for r in restarts]
        batches = None
        if plan.recipe.shuffled_epochs:
            batches = np.stack([r.epoch_batches(range(first, last)) for r in restarts])
        losses = engine.train(plan.train, plan.schedule.settings(first, last), rngs, batches)
        seconds = (time.perf_counter() - started) / len(restarts)
        number += 1
        for restart in running:
            restart.record(losses[restart.slot], seconds)
        if number % spacing == 0 or last == plan.steps:
            _snapshot([r for r in running if not r.failed], last)
        if time.monotonic() - saved_at >= _SAVE_SECONDS:
            for restart in running:
                restart.save()
            saved_at = time.monotonic()
        monitor.advance((last - first) * len(restarts))
        reported = last
    if not running:
        monitor.advance((plan.steps - reported) * len(restarts))
    return [restart.result(stretch) for restart in restarts]


def _snapshot(restarts: list["_Restart"], step: int) -> None:
    """Score the hard networks of restarts that share an engine, in one batch."""
    if not restarts:
        return
    plan = restarts[0].plan
    examples = plan.valid.thinned(_SNAPSHOT_EXAMPLES)
    guesses = restarts[0].engine.predict([r.slot for r in restarts], examples, HARD, None)
    for restart, own in zip(restarts, guesses, strict=True):
        restart.consider(step, examples.headline(own, plan.frame.labels))


class _Restart:
    def __init__(
        self, plan: Plan, seed: int, index: int, monitor: Monitor, checkpoint: Slot | None
    ) -> None:
        self.plan = plan
        self.seed = seed
        self.index = index
        self.monitor = monitor
        self.checkpoint = checkpoint
        self.progress = self._resumed() or self._fresh()
        self.history = self.progress.history
        self.failed = False

    def rng(self, purpose: int, number: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.index, purpose, number])

    def epoch_batches(self, steps: range) -> np.ndarray:
        plan = self.plan
        return epoch_batches(len(plan.train), steps, plan.batch_size, partial(self.rng, _EPOCH))

    def attach(self, engine: Engine, slot: int) -> None:
        self.engine = engine
        self.slot = slot
        engine.load(slot, self.progress.state)

    def record(self, losses: np.ndarray, seconds: float) -> None:
        if not (np.isfinite(losses).all() and np.isfinite(self.engine.state(self.slot)[0]).all()):
            self.failed = True
            self.history.done = True
            self.monitor.warn(
                f"Restart {self.index + 1} met a NaN and was dropped. "
                "If that happens often, lower --learning-rate."
            )
            return
        choices = self.engine.choices(self.slot)
        self.history.losses.append(float(losses.mean()))
        self.history.sparsity.append(float((choices < _NEGLIGIBLE).sum() / max(len(choices), 1)))
        self.history.seconds += seconds

    def consider(self, step: int, score: float) -> None:
        """Keep these parameters if their hard network is the best so far; stop if it is exact."""
        plan = self.plan
        history = self.history
        if score >= history.best_accuracy or plan.recipe.keeps_last:
            history.best_accuracy = score
            history.best_step = step
            self.progress.best = self.engine.state(self.slot)[0].copy()
        # Validation alone can miss a rare mistake that more training would mend.
        exact = score == 1 and self._accuracy(plan.train.thinned(8 * _SNAPSHOT_EXAMPLES)) == 1
        history.done = exact or step == plan.steps

    def save(self) -> None:
        if self.checkpoint and not self.failed:
            self.progress.state = self.engine.state(self.slot)
            self.checkpoint.save(self.progress.to_bytes())

    def result(self, stretch: int) -> Trained | None:
        if self.failed:
            return None
        plan = self.plan
        history = self.history
        finished = self.history.done
        steps = min(len(history.losses) * stretch, plan.steps)
        sample = plan.sample
        if not finished:
            # The extra snapshot comes after saving, so that a resumed run never sees it.
            self.save()
            _snapshot([self], steps)
            sample = sample[:: 1 + sum(map(len, sample)) // _HURRIED_SAMPLE_TOKENS]
        best = self.progress.best
        program = discretise(plan.architecture, best, plan.vocabulary, plan.frame, sample)
        accuracy = history.best_accuracy
        if finished:
            accuracy = evaluate(program, plan.valid_data).accuracy
        self.engine.load(self.slot, Progress.at_start(best).state)
        setting = plan.schedule.settings(max(history.best_step - 1, 0), max(history.best_step, 1))
        return Trained(
            program=program,
            valid_accuracy=accuracy,
            relaxed_accuracy=self._accuracy(plan.valid, setting, self.rng(_RELAXED)),
            loss=_curve(history.losses, stretch, steps),
            seconds_per_step=history.seconds / max(steps, 1),
            sparsity=float(np.mean(history.sparsity or [0])),
            finished=finished,
            parameters=best.astype("<f4").tobytes() if plan.options.refine else b"",
        )

    def _accuracy(
        self, examples: Examples, setting: np.ndarray = HARD, rng: np.random.Generator | None = None
    ) -> float:
        return examples.accuracy(self.engine.predict([self.slot], examples, setting, rng)[0])

    def _fresh(self) -> Progress:
        plan = self.plan
        rng = self.rng(_START)
        drawn = initial_parameters(plan.architecture, rng, plan.vectors, plan.recipe)
        if plan.options.optimizer == "tuned" and self.index >= _USUAL_STARTS:
            commit_reads(plan.architecture, drawn, rng)
        if plan.options.optimizer == "tuned" and plan.architecture.embeddings:
            read_positions(plan.architecture, drawn)
        if (start := plan.start_of(self.index)) is not None:
            drawn = np.where(np.isnan(start), drawn, start)
        return Progress.at_start(drawn)

    def _resumed(self) -> Progress | None:
        if not self.checkpoint or (content := self.checkpoint.load()) is None:
            return None
        try:
            return Progress.from_bytes(content, self.plan.architecture.size)
        except ValueError:
            self.monitor.warn(
                f"Restart {self.index + 1} has a damaged checkpoint, and starts anew."
            )
            return None


def _curve(losses: list[float], stretch: int, steps: int) -> list[tuple[int, float]]:
    size = max(1, -(-len(losses) // _CURVE_POINTS))
    return [
        (min((at + size) * stretch, steps), round(float(np.mean(losses[at : at + size])), 5))
        for at in range(0, len(losses), size)
    ]
