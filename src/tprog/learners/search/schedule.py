"""Which jobs a search runs, and what each knows when it starts.

Several rounds are under way at once, each in a lane, and attempts of direct proposers beside them.
Jobs are merged in the order in which they would end if each took its planned work, and a new one
starts from all that is merged by then. The number of lanes follows from the search's progress
alone, so the workers change only the time taken.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import assert_never

import numpy as np

from tprog.learners.base import Oracle
from tprog.learners.jobs import Errand, Inline, JobQueue, Workers
from tprog.learners.search import direct
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.config import SearchConfig, along
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.proposers.base import DirectProposer
from tprog.learners.search.rounds import SearchState
from tprog.learners.search.scoring import ScoredTerm
from tprog.learners.search.space import SearchSpace
from tprog.learners.search.steps import (
    Action,
    Attempt,
    LastResort,
    Outcome,
    Round,
    Step,
    run_step,
    warm_up,
)
from tprog.learners.search.stopping import StoppingRule
from tprog.learners.search.terms import ProgramTerm
from tprog.support.monitor import Monitor, SilentMonitor


class Schedule:
    """Runs jobs and merges them into a state. It leaves out the proposers that are `barred`."""

    def __init__(
        self,
        state: SearchState,
        workers: Workers,
        oracle: Oracle | None = None,
        errand: Errand | None = None,
        barred: tuple[DirectProposer, ...] = (),
    ) -> None:
        self._state = state
        self._budget = state.budget
        self._config = state.config
        self._workers = workers
        self._oracle = oracle
        self._errand = errand
        self._barred = barred
        self._stopping = StoppingRule(state.scorer)
        self._queue: JobQueue[Step, Outcome]
        self._queue = JobQueue(Inline(), run_step, state.space, state.budget.monitor)
        self._actions = self._all_actions()
        self._seed = int(state.rng.integers(1 << 63))
        self._steps_planned = 0
        self._rounds_merged = 0
        self._tried_last_resort = False
        # What the latest round spent beside its enumeration, and each proposer's latest attempt.
        self._round_overhead = 0.0
        self._attempt_work = dict.fromkeys(direct.LONG, self._config.direct.long_delay)
        self._expected: dict[DirectProposer, Step] = {}

    def run(self) -> None:
        try:
            self._expect_attempts()
            self._run_quick_proposers()
            while not self._budget.monitor.should_stop() and self._fill_lanes():
                self._merge_next()
            # Only a search that is cut short has any.
            for step, outcome in self._queue.take_started():
                self._state.merge(step.known, outcome.known)
        finally:
            self._queue.clear()
        self._state.prune_answer()

    def _expect_attempts(self) -> None:
        """Prepare the attempts that a spare worker can begin before their turn."""
        if self._budget.limit < self._config.schedule.early_worker_allowance:
            return
        known = self._state.knowledge()
        limit = self._config.direct.attempt_work
        for proposer in direct.INDEPENDENT:
            step = Step(self._attempt(proposer, 0), known, (self._seed, 0), limit, planned=0)
            self._expected[proposer] = step
            self._queue.expect(step)

    def _run_quick_proposers(self) -> None:
        """One after another. The first round runs beside them if there is a worker for it."""
        if self._is_work_wanted():
            warm_up()
            self._plan(next(self._actions), 0)
        for proposer in direct.QUICK:
            if proposer not in self._barred and self._is_work_wanted():
                step = self._step(self._attempt(proposer, 0), self._config.direct.quick_work, 0)
                self._queue.add(step, 0)
                self._merge_next()

    def _ask_questions(self) -> None:
        """The oracle cannot leave this thread, so these jobs go to no worker."""
        for proposer in direct.ASKING:
            if self._oracle and self._is_work_wanted() and not self._is_answer_good():
                attempt = self._attempt(proposer, 0, self._oracle)
                step = self._step(attempt, self._config.direct.attempt_work, 0)
                self._merge(step, run_step(self._state.space, step, self._budget.monitor))

    def _merge_next(self) -> None:
        queue = self._queue
        # No process is started for the first round: it ends many searches, and compiles the loops.
        jobs = len(queue.pending) if self._rounds_merged else 1
        queue.workers = self._workers.for_python(jobs, warm_up)
        if taken := queue.take():
            self._merge(*taken)

    def _fill_lanes(self) -> bool:
        """Plan jobs while there is room and work that is wanted. False if the search is over."""
        queue = self._queue
        if self._state.scorer.best.is_exact and not self._is_work_wanted():
            queue.drop(queue.pending)
        while len(self._pending_rounds()) < self._lanes():
            planned = sum(step.planned for step in queue.pending)
            if self._wanted_beside(planned) > 0:
                self._plan(next(self._actions), planned)
            elif self._needs_last_resort():
                self._tried_last_resort = True
                self._plan(LastResort(), planned)
            else:
                break
        queue.errand = self._errand if self._is_failing() else None
        return bool(queue.pending)

    def _wanted_beside(self, planned: float) -> float:
        """The work that is wanted beyond what is `planned` for the pending jobs."""
        if self._state.scorer.best.is_exact:
            planned *= self._config.schedule.planned_share_when_exact
        return self._stopping.work_wanted() - planned

    def _is_failing(self) -> bool:
        """Whether the search is near its end without an exact answer."""
        little = self._budget.limit * self._config.schedule.errand_share_left
        return not self._state.scorer.best.is_exact and self._stopping.work_wanted() < little

    def _is_work_wanted(self) -> bool:
        return self._stopping.work_wanted() > 0 and not self._budget.monitor.should_stop()

    def _pending_rounds(self) -> list[Step]:
        return [step for step in self._queue.pending if isinstance(step.action, Round)]

    def _outdated(self) -> list[Step]:
        """The jobs that are better planned anew after progress. Attempts need little of it."""
        if self._is_answer_good():
            return [*self._queue.pending, *self._expected.values()]
        # An exact answer is only shortened by rounds that know it.
        kept = 0 if self._state.scorer.best.is_exact else self._config.schedule.kept_after_progress
        return self._pending_rounds()[kept:]

    def _lanes(self) -> int:
        config = self._config.schedule
        lanes = along(config.lanes_by_round, self._rounds_merged)
        return int(lanes + along(config.more_lanes_by_idle_rounds, self._stopping.idle_rounds))

    def _needs_last_resort(self) -> bool:
        data = self._state.data
        # A classifier's votes would be read at its last token, which tells little about a text.
        may_vote = self._config.switches.votes and (data.is_tagging or not data.profile.is_natural)
        is_settled = self._state.scorer.best.is_exact or self._stopping.only_noise_is_left
        # It builds on the answer, so it waits for all jobs but one.
        is_near_end = len(self._queue.pending) <= min(self._rounds_merged, 1)
        return may_vote and is_near_end and not is_settled and not self._tried_last_resort

    def _all_actions(self) -> Iterator[Action]:
        """Rounds without end, and now and then an attempt by each costly proposer."""
        config = self._config.direct
        for number in count():
            attempt, wait = divmod(number - config.first_attempt_round, config.attempt_every)
            proposers = direct.COSTLY if attempt >= 0 and not wait else ()
            if number == config.first_attempt_round:
                proposers = direct.LONG + proposers
            for proposer in proposers:
                if proposer not in self._barred and not self._is_answer_good():
                    yield self._attempt(proposer, attempt)
            restart = self._is_restart(number)
            yield Round(number, self._config.rounds.work_for(number, restart), restart)

    def _is_restart(self, number: int) -> bool:
        """Whether a round starts from the bare leaves, so that a poor guess cannot hold it."""
        if number == 0:
            return not self._state.inherited
        return self._config.switches.restarts and number % self._config.rounds.restart_every == 0

    def _is_answer_good(self) -> bool:
        best = self._state.scorer.best
        return best.is_exact and best.term.bits < self._config.direct.needless_below_bits

    def _attempt(
        self, proposer: DirectProposer, number: int, oracle: Oracle | None = None
    ) -> Attempt:
        return Attempt(proposer, number, partial(_search_within, (*self._barred, proposer)), oracle)

    def _plan(self, action: Action, others: float) -> None:
        """Put a job in a lane. `others` is the work that the pending jobs are planned to spend."""
        config = self._config.rounds
        left = self._budget.left - others
        match action:
            case Round():
                work = min(action.work, left * config.most_of_what_is_left)
                if self._state.scorer.best.is_exact:
                    work = min(work, max(self._wanted_beside(others), config.least_shortening))
                # With a limit of what is left, the last round would end before it had proposed.
                planned = work + self._round_overhead
                step = self._step(replace(action, work=work), max(left, planned), planned)
            case Attempt():
                limit = min(self._config.direct.attempt_work, left)
                planned = self._attempt_work.get(action.proposer, 0)
                step = self._step(action, limit, min(planned, limit))
                step = self._expected.pop(action.proposer, step)
            case LastResort():
                limit = along(config.last_resort_by_allowance, self._budget.limit)
                step = self._step(action, limit, limit)
            case _:
                assert_never(action)
        self._queue.add(step, step.planned)

    def _step(self, action: Action, limit: float, planned: float) -> Step:
        self._steps_planned += 1
        seed = self._seed, self._steps_planned
        return Step(action, self._state.knowledge(), seed, limit, planned)

    def _merge(self, step: Step, outcome: Outcome) -> None:
        action = step.action
        scorer = self._state.scorer
        self._state.merge(step.known, outcome.known)
        self._budget.add(outcome.work)
        if self._stopping.note(isinstance(action, Round), outcome.saw_only_noise):
            self._queue.drop(self._outdated())
        if isinstance(action, Attempt):
            self._attempt_work[action.proposer] = outcome.work
        if isinstance(action, Round):
            self._rounds_merged += 1
            self._round_overhead = max(outcome.work - action.work, 0)
            if self._rounds_merged == self._config.direct.asking_round:
                self._ask_questions()
        if self._rounds_merged or scorer.best != scorer.constant:
            self._budget.report(f"{1 - scorer.best.errors / len(scorer.cells):.2%} right")


def nested_state(
    data: EncodedData, config: SearchConfig, work: float, outer: Monitor, rng: np.random.Generator
) -> SearchState:
    """The start of a search within another, which shows no progress and stops with the `outer`.

    Only an exact answer is of use, so it fits no votes.
    """
    budget = WorkBudget(work, SilentMonitor(outer))
    config = replace(config, switches=replace(config.switches, votes=False))
    return SearchState(SearchSpace(data, config, budget.monitor), budget, rng)


def _search_within(
    barred: tuple[DirectProposer, ...],
    outer: SearchState,
    data: EncodedData,
    work: float,
    seeds: Sequence[ProgramTerm] = (),
) -> ScoredTerm:
    """A whole search as part of one job."""
    state = nested_state(data, outer.config, work, outer.budget.monitor, outer.rng)
    state.inherit(seeds, [])
    state.main.note_useful(state.inherited)
    Schedule(state, Inline(), barred=barred).run()
    outer.budget.add(state.budget.spent)
    return state.scorer.best
