"""The jobs that a search is made of. Each is a pure function, so it can run in any process."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, assert_never

import numpy as np

from tprog.learners.base import Oracle
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.evaluator import encode_levels
from tprog.learners.search.proposers.base import DirectContext, DirectProposer
from tprog.learners.search.rounds import Knowledge, SearchState
from tprog.learners.search.scoring import ScoredTerm
from tprog.learners.search.space import SearchSpace
from tprog.learners.search.stopping import errors_look_random
from tprog.support.compiling import loops_folder
from tprog.support.monitor import Monitor

# A `NestedSearch` once it is given the state on whose behalf it searches.
Solver = Callable[..., ScoredTerm]

_LARGE_ALLOCATION = 30 << 20


@dataclass(frozen=True)
class Round:
    """`work` is for the enumeration."""

    number: int
    work: float
    restart: bool


@dataclass(frozen=True)
class Attempt:
    """One run of a direct proposer."""

    proposer: DirectProposer
    number: int
    solver: Solver
    oracle: Oracle | None = None


@dataclass(frozen=True)
class LastResort:
    """The proposers for a search that ends without an exact answer."""


Action = Round | Attempt | LastResort


@dataclass(frozen=True, eq=False)
class Step:
    """It may spend work up to `limit`, and is planned to spend `planned`."""

    action: Action
    known: Knowledge
    seed: tuple[int, int]
    limit: float
    planned: float


class Outcome(NamedTuple):
    known: Knowledge
    work: float
    saw_only_noise: bool


def run_step(space: SearchSpace, step: Step, monitor: Monitor) -> Outcome:
    # A new state has computed nothing yet, so the work counted is the same wherever this runs.
    state = SearchState(space, WorkBudget(step.limit, monitor), np.random.default_rng(step.seed))
    state.restore(step.known)
    saw_only_noise = False
    match step.action:
        case Round(number, work, restart):
            state.run_round(number, work, restart)
            saw_only_noise = errors_look_random(state.scorer, state.features)
        case Attempt():
            _attempt(state, step.action)
        case LastResort():
            state.try_last_resort()
        case _:
            assert_never(step.action)
    return Outcome(state.knowledge(), state.budget.spent, saw_only_noise)


def _attempt(state: SearchState, attempt: Attempt) -> None:
    scorer = state.scorer
    before = scorer.best
    useful = list(state.main.useful)
    solve = partial(attempt.solver, state)
    context = DirectContext(scorer, state.rng, attempt.number, useful, solve, attempt.oracle)
    for term in attempt.proposer(context):
        scorer.submit(term)
    state.main.note_useful(useful[len(state.main.useful) :])
    if scorer.best is not before:
        state.budget.limit += state.config.pruning.final_work
        state.prune_answer()


def loops_are_compiled() -> bool:
    return any(loops_folder().glob("*/kernels.attend*.nbc"))


def warm_up() -> None:
    """Make a process ready for jobs: load a first loop, and have it keep the memory of blocks."""
    # glibc gives freed memory back to the system, and faults it in again for the next block of
    # values, unless it has seen a larger allocation freed (see mallopt(3), M_MMAP_THRESHOLD).
    np.empty(_LARGE_ALLOCATION, np.uint8)
    encode_levels(np.zeros(1, np.int16))
