"""The search's entry point: rounds until the program is exact and short, or the work is spent."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from tprog.data.dataset import Problem
from tprog.learners.base import NO_CONTEXT, Candidate, Context
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.candidates import candidates
from tprog.learners.search.config import DEFAULT_CONFIG, SearchConfig
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.lifting import can_lift, lift, merge
from tprog.learners.search.rounds import SearchState
from tprog.learners.search.schedule import Schedule
from tprog.learners.search.space import SearchSpace
from tprog.learners.search.steps import loops_are_compiled, warm_up
from tprog.learners.search.stopping import allowance
from tprog.program.program import Program
from tprog.settings import Settings
from tprog.support.monitor import Monitor


def learn(
    problem: Problem,
    settings: Settings,
    monitor: Monitor,
    context: Context = NO_CONTEXT,
    config: SearchConfig = DEFAULT_CONFIG,
) -> list[Candidate]:
    """The shortest program that explains the data, and then smaller ones that explain less.

    The variables of the programs in `context.start` seed the search.
    """
    rng = np.random.default_rng(settings.seed)
    work = context.effort * allowance(problem, config.stopping)
    if not loops_are_compiled():
        monitor.note("The first search also compiles its loops, once.")
    elif work >= config.schedule.early_worker_allowance:
        context.workers.for_python(2, warm_up)
    monitor.stage("Searching", work)
    groups = _by_markers(context.start)
    states: list[SearchState] = []
    for programs in groups:
        if states and monitor.should_stop():
            break
        budget = WorkBudget(work / len(groups), monitor)
        if state := _set_up(problem, programs, budget, rng, config):
            # Sums must not depend on how many threads the libraries would split them over.
            with threadpool_limits(1):
                Schedule(state, context.workers, context.oracle, context.errand).run()
            states.append(state)
    if not states:
        return []
    return candidates(min(states, key=lambda state: state.scorer.best.bits).scorer)


def _by_markers(start: Sequence[Program]) -> list[list[Program]]:
    """Programs with different markers lay the data out differently, so are searched from apart."""
    groups: dict[str, list[Program]] = {}
    for program in filter(can_lift, start):
        groups.setdefault(program.markers, []).append(program)
    return list(groups.values()) or [[]]


def _set_up(
    problem: Problem,
    programs: Sequence[Program],
    budget: WorkBudget,
    rng: np.random.Generator,
    config: SearchConfig,
) -> SearchState | None:
    """None if there is nothing to find: no usable example, or no time and no program to keep."""
    if not programs and budget.monitor.should_stop():
        return None
    start, answers = merge(programs) if programs else (None, [])
    data = EncodedData(problem, rng, start, config.data)
    if not data.train_count:
        return None
    state = SearchState(SearchSpace(data, config, budget.monitor), budget, rng)
    if terms := lift(data):
        state.inherit(list(terms.values()), [terms[name] for name in answers if name in terms])
    return state
