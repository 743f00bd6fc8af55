"""Training a network from several starts, until one is exact on validation."""

from dataclasses import dataclass

from msgspec import Struct

from tprog.learners.base import Store
from tprog.learners.jobs import Workers, run_jobs
from tprog.learners.network.budget import check_machine
from tprog.learners.network.training import Plan, Trained, prepare, train_restart, train_together
from tprog.support.monitor import Monitor


class _Kept(Struct, frozen=True):
    """A restart that ran to its end; one that met a NaN has no result."""

    trained: Trained | None


@dataclass(frozen=True)
class _Shared:
    plan: Plan
    seed: int
    checkpoints: Store | None
    local: bool
    threads: int


def train_restarts(
    plan: Plan, seed: int, workers: Workers, checkpoints: Store | None, monitor: Monitor
) -> list[Trained]:
    """The restarts in order, up to the first that is exact on validation."""
    results: dict[int, Trained | None] = {}
    needed = []
    for number in range(plan.restarts):
        kept = checkpoints.get(_name(number), _Kept) if checkpoints else None
        if kept is None:
            needed.append(number)
            continue
        results[number] = kept.trained
        if _is_exact(kept.trained):
            break

    def finished(number: int, trained: Trained | None) -> bool:
        ran_to_its_end = trained.finished if trained else not monitor.should_stop()
        if checkpoints and ran_to_its_end:
            checkpoints.put(_name(number), _Kept(trained))
        if not workers.local:
            monitor.advance(plan.steps)
        return _is_exact(trained)

    if needed and workers.local:
        prepare(plan, monitor)
    monitor.stage(f"Training up to {plan.restarts} restarts", len(needed) * plan.steps)
    if needed and workers.local and plan.options.device not in (None, "cpu"):
        slots = (
            {number: checkpoints.slot(_name(number)) for number in needed} if checkpoints else {}
        )
        batch = train_together(plan, seed, needed, monitor, slots)
        together = dict(zip(needed, batch, strict=True))
        for number, trained in together.items():
            finished(number, trained)
        results |= together
    else:
        # Jobs that no restart needs share the steps of those that there are.
        threads = workers.capacity() // max(len(needed), 1) if workers.local else 1
        shared = _Shared(plan, seed, checkpoints if workers.local else None, workers.local, threads)
        results |= run_jobs(workers, _restart, shared, needed, monitor, finished)
    ordered = [trained for _, trained in sorted(results.items()) if trained]
    ordered = _with_one_unfinished(ordered)
    first_exact = next((i for i, trained in enumerate(ordered) if _is_exact(trained)), len(ordered))
    return ordered[: first_exact + 1]


def _with_one_unfinished(restarts: list[Trained]) -> list[Trained]:
    """Of those that were stopped only the best goes on, as scoring each would delay the end."""
    stopped = [each for each in restarts if not each.finished]
    best = max(stopped, key=lambda each: each.valid_accuracy, default=None)
    return [each for each in restarts if each.finished or each is best]


def _restart(shared: _Shared, number: int, monitor: Monitor) -> Trained | None:
    plan = shared.plan
    if not shared.local:
        check_machine(plan.architecture, plan.options, len(plan.train), restarts=1)
    slot = shared.checkpoints.slot(_name(number)) if shared.checkpoints else None
    return train_restart(plan, shared.seed, number, monitor, slot, shared.threads)


def _name(number: int) -> str:
    return f"restart-{number}"


def _is_exact(trained: Trained | None) -> bool:
    return trained is not None and trained.is_exact
