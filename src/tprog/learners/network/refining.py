"""Refining the restarts that did best on validation, side by side."""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from tprog.data.scores import evaluate
from tprog.learners.base import Store
from tprog.learners.jobs import Workers, run_jobs
from tprog.learners.network.budget import REFINED_RESTARTS, REFINING_ROUNDS
from tprog.learners.network.discretise import discretise
from tprog.learners.network.planning import Plan
from tprog.learners.network.training import Trained
from tprog.support.monitor import Monitor


@dataclass(frozen=True)
class _Shared:
    plan: Plan
    seed: int
    restarts: list[Trained]
    checkpoints: Store | None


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
    results: dict[int, Trained] = {}
    needed = []
    for number, trained in enumerate(best):
        if checkpoints and (kept := checkpoints.get(_name(number), Trained)):
            results[number] = kept
        else:
            needed.append(number)
        if results.get(number, trained).is_exact:
            break

    def finished(number: int, refined: Trained) -> bool:
        if checkpoints and refined.finished:
            checkpoints.put(_name(number), refined)
        if not workers.local:
            monitor.advance(REFINING_ROUNDS)
        return refined.is_exact

    monitor.stage("Refining", len(needed) * REFINING_ROUNDS)
    shared = _Shared(plan, seed, best, checkpoints if workers.local else None)
    results |= run_jobs(workers, _refine, shared, needed, monitor, finished)
    improved = list(restarts)
    for number, refined in sorted(results.items()):
        improved[places[number]] = refined
        if refined.is_exact:
            break
    return improved


def _refine(shared: _Shared, number: int, monitor: Monitor) -> Trained:
    """The restart with a new program, unless that is worse on validation."""
    from tprog.learners.network.refine.rounds import refine

    plan = shared.plan
    trained = shared.restarts[number]
    slot = shared.checkpoints.slot(_name(number)) if shared.checkpoints else None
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


def _name(number: int) -> str:
    return f"refined-{number}"
