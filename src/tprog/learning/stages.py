"""Which learners each method runs, and in what order. None knows which task the data is from."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from msgspec import structs

from tprog.analysis.metrics import LearnerRecord
from tprog.data.builtin.oracle import FunctionOracle
from tprog.data.dataset import Problem
from tprog.data.scores import headline
from tprog.learners.base import Candidate, Context, Learner
from tprog.learners.jobs import Errand, Workers
from tprog.learners.suitability import Profile, why_not_update
from tprog.learning.checkpoints import Checkpoints
from tprog.learning.selection import Shortlist, constant_program
from tprog.program.program import Program
from tprog.settings import NETWORK_METHODS, Options, Settings, Vectors
from tprog.support.monitor import Monitor, SubMonitor
from tprog.support.preemption import unless_too_late

# Words that only the vectors know, from the top of their file, which lists the commonest first.
_EXTRA_WORDS = 50_000
# Under --time, the share that the first search may take, so that later stages get a turn.
_SEARCH_SHARE = 0.85
# Of so few seconds, the rest would not even let the text learner start.
_TOO_SHORT_TO_SHARE = 4
# Discretising, scoring and printing a network cannot be broken off. They take about so many seconds
# for each validation token, and under --time training leaves room for all but the last of them.
_FINISHING_SECONDS_PER_TOKEN = 1e-4
_FINISHING_OVERRUN = 0.5
# The improved network, as `auto` trains it.
_AUTO_NETWORK = {"method": "tp", "count_categories": True, "restarts": 2, "steps": 2_000}
# On so many times its examples, a mended program is some points less accurate than a fresh one.
_OUTGROWN = 1.5
# The checkpoint of the test inputs that a learner asked about.
_REVEALED = "revealed"


@dataclass
class Stages:
    """`sizes` are defaults for the network, such as those published for a task.

    Candidates gather in `shortlist`, and `learners` says which learners ran and why.
    """

    problem: Problem
    settings: Settings
    workers: Workers
    checkpoints: Checkpoints
    monitor: Monitor
    sizes: Mapping[str, Any] = field(default_factory=dict)
    oracle: FunctionOracle | None = None

    def __post_init__(self) -> None:
        self.shortlist = Shortlist(self.problem, self.settings.max_entries)
        self.learners: list[LearnerRecord] = []

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.problem)

    @cached_property
    def why_not_update(self) -> str | None:
        """Why the text learner cannot go on from the program of --init."""
        return why_not_update(self.problem, self.settings)

    def run(self) -> None:
        settings = self.settings
        if settings.method in NETWORK_METHODS:
            self._decide("network", None, f"--method {settings.method} names it")
            self._train(settings, self.sizes, with_vectors=True)
            return
        self._check_network_options()
        profile = self.profile

        reason = profile.why_search_anyway
        if settings.method == "search" and profile.why_not_search:
            reason = reason or "--method search names it"
        why_not = None if reason else profile.why_not_search
        if settings.rules:
            why_not = why_not or "only the text learner follows --rules"
        if self._decide("search", why_not or self._why_finished(), reason or profile.why_search):
            self._search_first()

        needed = "the search gave no exact program"
        if why_not:
            needed = "the tokens are words" if profile.why_not_search else "--rules was given"
        elif settings.max_entries is not None:
            needed += " within --max-entries"
        if self._decide("text", self._why_finished(), needed):
            self._fit_text()

        asked = "its options were given, and no program was exact"
        if settings.method == "auto" and self._decide("network", self._why_no_network(), asked):
            # --init is the search's: few programs fit the shape of this network.
            self._train(structs.replace(settings, init=None), _AUTO_NETWORK)

    def _decide(self, learner: str, why_not: str | None, why: str) -> bool:
        """Record whether a learner runs, which it does unless there is a reason against it."""
        runs = why_not is None
        self.learners.append(LearnerRecord(learner, runs, why_not or why))
        return runs

    def _why_finished(self) -> str | None:
        """Why no further learner is needed. Out of time, one still runs if there is no answer."""
        best = self.shortlist.best()
        if best is not None and best.exact:
            return "a program was already right on all the data that it saw"
        if self.monitor.stopped_by == "interrupt":
            return "the run was interrupted"
        if best is not None and self.monitor.should_stop():
            return "the run was cut short"
        return None

    def _why_no_network(self) -> str | None:
        if reason := self._why_finished() or self.profile.why_not_network:
            return reason
        if not self.settings.network:
            return "none of its options, such as --layers, was given"
        # Only where heads and counts beat weighted words may a network find more.
        scores = {answer.stage: headline(answer.valid) for answer in self.shortlist.answers}
        if scores.get("search", 0) <= scores["text"]:
            return "the search did no better than the text learner"
        return None

    def _check_network_options(self) -> None:
        """Refuse a network that cannot be trained before the search, rather than after it."""
        settings = self.settings
        is_tried = settings.method == "auto" and not self.profile.why_not_network
        if is_tried and settings.network and self.problem.train.kind != "transduction":
            from tprog.learners.network.training import plan

            options = Options(**{**_AUTO_NETWORK, **settings.network})
            plan(self.problem, options, local=self.workers.local)

    def _search_first(self) -> None:
        """The search, and then that for pieces if it is still needed and the labels suit it."""
        init = self.settings.init
        start = [init] if isinstance(init, Program) else []
        left = self.monitor.seconds_left()
        share = _SEARCH_SHARE if left and left > _TOO_SHORT_TO_SHARE else 1
        with closing(Errand(_pieces, self.problem, self.settings.seed, self.monitor)) as pieces:
            errand = pieces if self.profile.suits_pieces_later else None
            self.search("search", start, seconds=left and left * share, errand=errand)
            if errand and not self._why_finished():
                work = partial(self._in_time, errand.result)
                candidates = self.checkpoints.once("pieces", list[Candidate], work, self.monitor)
                self.shortlist.add("search", candidates)

    def search(
        self,
        stage: str,
        start: Sequence[Program],
        effort: float = 1,
        seconds: float | None = None,
        errand: Errand[list[Candidate]] | None = None,
    ) -> None:
        """Search on from the programs in `start`, for at most `seconds`."""

        def find(monitor: Monitor) -> list[Candidate]:
            if self.profile.suits_pieces:
                from tprog.learners.transduction.learn import learn
            else:
                from tprog.learners.search.learn import learn

            context = Context(
                start=start,
                effort=effort,
                workers=self.workers,
                checkpoints=self.checkpoints.within(stage),
                oracle=self.oracle,
                errand=errand,
            )
            found = learn(self.problem, self.settings, monitor, context)
            if self.oracle and self.oracle.revealed:
                self.checkpoints.put(_REVEALED, sorted(self.oracle.revealed))
            return found

        if self.oracle:  # a resumed run does not ask again, but must leave out the same test inputs
            self.oracle.revealed.update(
                self.checkpoints.get(_REVEALED, list[tuple[str, ...]]) or ()
            )
        work = partial(self._in_time, find, seconds)
        candidates = self.checkpoints.once(stage, list[Candidate], work, self.monitor)
        self.shortlist.add(stage, candidates, constant_program(self.problem))

    def _fit_text(self) -> None:
        def fit(monitor: Monitor) -> list[Candidate]:
            from tprog.learners.text.learn import learn

            if isinstance(self.settings.init, Program) and self.why_not_update is None:
                self._warn_if_outgrown(self.settings.init)
                context = Context(start=[self.settings.init])
            else:
                context = Context(
                    vectors=self._read_vectors(), rival_error_rate=self._rate_to_beat()
                )
            return self._learn(learn, self.settings, monitor, context)

        work = partial(self._in_time, fit)
        candidates = self.checkpoints.once("text", list[Candidate], work, self.monitor)
        constant = constant_program(self.problem, self.settings.class_weight)
        self.shortlist.add("text", candidates, constant)

    def _warn_if_outgrown(self, start: Program) -> None:
        problem = self.problem
        before = start.provenance.examples
        now = len(problem.train) + (0 if problem.is_unsplit else len(problem.valid))
        if before and now >= _OUTGROWN * before:
            self.monitor.warn(
                f"The program of --init learned from {before:,} examples, and there are now "
                f"{now:,}. It is only mended, so a run without --init is likely more accurate."
            )

    def _rate_to_beat(self) -> float | None:
        """None if the text learner is wanted for more than accuracy, such as its smaller sizes."""
        best = self.shortlist.best()
        if best is None or self.settings.class_weight or self.settings.max_entries is not None:
            return None
        return 1 - best.valid.accuracy

    def _train(
        self, settings: Settings, defaults: Mapping[str, Any], with_vectors: bool = False
    ) -> None:
        """The network keeps its own checkpoints, one for each restart."""

        def train(monitor: Monitor) -> list[Candidate]:
            from tprog.learners.network.learn import learn

            context = Context(
                vectors=self._read_vectors() if with_vectors else None,
                network_defaults=defaults,
                workers=self.workers,
                checkpoints=self.checkpoints,
            )
            return self._learn(learn, settings, monitor, context)

        if not self.workers.local:  # a cluster reports no progress until a restart ends
            self.shortlist.add("network", train(self.monitor))
            return
        seconds = self.monitor.seconds_left()
        if seconds is not None:
            tokens = sum(map(len, self.problem.valid.sequences))
            reserved = max(tokens * _FINISHING_SECONDS_PER_TOKEN - _FINISHING_OVERRUN, 0)
            if reserved > max(seconds, 0):
                self.monitor.cut_short("time")
                return
            seconds -= reserved
        self.shortlist.add("network", self._in_time(train, seconds))

    def _learn(
        self, learner: Learner, settings: Settings, monitor: Monitor, context: Context
    ) -> list[Candidate]:
        """A learner that only tags and classifies gets a transduction as tagging."""
        if self.problem.train.kind != "transduction":
            return learner(self.problem, settings, monitor, context)
        from tprog.learners.transduction.tagging import AsTagging

        afresh = structs.replace(settings, init=None)
        return AsTagging(self.problem, monitor).learn(learner, afresh, monitor, context)

    def _in_time(
        self, learn: Callable[[Monitor], list[Candidate]], seconds: float | None = None
    ) -> list[Candidate]:
        """A learner's candidates after at most `seconds`; none if it could not even begin."""

        def limited(parent: Monitor) -> list[Candidate]:
            monitor = SubMonitor(parent)
            monitor.limit_time(seconds)
            candidates = learn(monitor)
            if monitor.stopped_by == "time":
                self.monitor.cut_short("time")
            return candidates

        return unless_too_late(limited, self.monitor) or []

    def _read_vectors(self) -> Vectors | None:
        source = self.settings.vectors
        if isinstance(source, str):
            return vectors_for(self.problem, source, self.monitor)
        return source


def _pieces(problem: Problem, seed: int, monitor: Monitor) -> list[Candidate]:
    from tprog.learners.transduction.synthesis import synthesise

    return synthesise(problem, seed, monitor)


def vectors_for(problem: Problem, source: str, monitor: Monitor) -> Vectors:
    from tprog.data.vectors import read_vectors

    words = set(itertools.chain.from_iterable((problem.train + problem.valid).sequences))
    return read_vectors(source, words, _EXTRA_WORDS, monitor)
