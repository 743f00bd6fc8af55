"""Training a network from several starts, until one is exact on validation."""

from dataclasses import dataclass

from tprog.learners.base import Slot, Store
from tprog.learners.jobs import Workers, run_jobs
from tprog.learners.network.budget import check_machine
from tprog.learners.network.ledger import Ledger
from tprog.learners.network.training import Plan, Trained, prepare, train_restart, train_together
from tprog.support.monitor import Monitor


@dataclass(frozen=True)
class _Shared:
    plan: Plan
    seed: int
    slots: dict[int, Slot | None]
    local: bool
    threads: int


def train_restarts(
    plan: Plan, seed: int, workers: Workers, checkpoints: Store | None, monitor: Monitor
) -> list[Trained]:
    """The restarts in order, up to the first that is exact on validation."""
    ledger = Ledger("restart", plan.restarts, plan.steps, checkpoints, workers.local, monitor)
    needed = ledger.needed
    if needed and workers.local:
        prepare(plan, monitor)
    stage = "Training" if plan.restarts == 1 else f"Training up to {plan.restarts} restarts"
    monitor.stage(stage, len(needed) * plan.steps)
    if needed and workers.local and plan.options.device not in (None, "cpu"):
        batch = train_together(plan, seed, needed, monitor, ledger.slots)
        for number, trained in zip(needed, batch, strict=True):
            ledger.enter(number, trained)
    else:
        # Jobs that no restart needs share the steps of those that there are.
        threads = workers.capacity() // max(len(needed), 1) if workers.local else 1
        shared = _Shared(plan, seed, ledger.slots, workers.local, threads)
        run_jobs(workers, _restart, shared, needed, monitor, ledger.enter)
    return _with_one_unfinished(list(ledger.results().values()))


def _with_one_unfinished(restarts: list[Trained]) -> list[Trained]:
    """Of those that were stopped only the best goes on, as scoring each would delay the end."""
    stopped = [each for each in restarts if not each.finished]
    best = max(stopped, key=lambda each: each.valid_accuracy, default=None)
    return [each for each in restarts if each.finished or each is best]


def _restart(shared: _Shared, number: int, monitor: Monitor) -> Trained | None:
    plan = shared.plan
    if not shared.local:
        check_machine(plan.architecture, plan.options, len(plan.train), restarts=1)
    slot = shared.slots.get(number)
    return train_restart(plan, shared.seed, number, monitor, slot, shared.threads)
