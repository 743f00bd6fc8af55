"""Refining the restarts that did best on validation, side by side."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from tprog.data.scores import evaluate
from tprog.learners.base import Slot, Store
from tprog.learners.jobs import Workers, run_jobs
from tprog.learners.network.budget import REFINED_RESTARTS, REFINING_ROUNDS
from tprog.learners.network.discretise import discretise
from tprog.learners.network.ledger import Ledger
from tprog.learners.network.planning import Plan
from tprog.learners.network.training import Trained
from tprog.support.monitor import Monitor


@dataclass(frozen=True)
class _Shared:
    plan: Plan
    seed: int
    restarts: list[Trained]
    slots: dict[int, Slot | None]


def refine_best(
    plan: Plan,
    seed: int,
    restarts: list[Trained],
    workers: Workers,
    checkpoints: Store | None,
    monitor: Monitor,
) -> list[Trained]:
    """The `restarts`, with the best few refined, up to the first that is then exact."""
    places = sorted(range(len(restarts)), key=lambda place: -restarts[place].valid_accuracy)
    best = [restarts[place] for place in places[:REFINED_RESTARTS]]
    # An exact network can still be made smaller, but it needs no rival.
    count = 1 if best and best[0].is_exact else len(best)
    ledger = Ledger("refined", count, REFINING_ROUNDS, checkpoints, workers.local, monitor)
    monitor.stage("Refining", len(ledger.needed) * REFINING_ROUNDS)
    shared = _Shared(plan, seed, best, ledger.slots)
    run_jobs(workers, _refine, shared, ledger.needed, monitor, ledger.enter)
    refined = {places[number]: trained for number, trained in ledger.results().items()}
    return [refined.get(place, trained) for place, trained in enumerate(restarts)]


def _refine(shared: _Shared, number: int, monitor: Monitor) -> Trained:
    """The restart with a new program, unless that is worse on validation."""
    from tprog.learners.network.refine.rounds import refine

    plan = shared.plan
    trained = shared.restarts[number]
    slot = shared.slots.get(number)
    start = np.frombuffer(trained.parameters, "<f4")
    parameters, finished = refine(
        plan.architecture, start, plan.train, plan.valid, (shared.seed, number), monitor, slot
    )
    trained = structs.replace(trained, finished=finished)
    if parameters is None:
        return trained
    program = discretise(plan.architecture, parameters, plan.vocabulary, plan.frame, plan.sample)
    accuracy = evaluate(program, plan.valid_data).accuracy
    if accuracy < trained.valid_accuracy:
        return trained
    gain = accuracy - trained.valid_accuracy
    return structs.replace(trained, program=program, valid_accuracy=accuracy, refining_gain=gain)
