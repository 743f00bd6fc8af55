"""The search on a transduction, or on a tagger's few examples: the cheap ways first."""

from collections.abc import Iterator
from dataclasses import replace

from tprog.data.dataset import FEW_EXAMPLES, Problem
from tprog.data.scores import score_all
from tprog.learners.base import NO_CONTEXT, Candidate, Context
from tprog.learners.suitability import Profile
from tprog.learners.transduction.fields import readings
from tprog.learners.transduction.synthesis import synthesise
from tprog.learners.transduction.tagging import AsTagging
from tprog.settings import Settings
from tprog.support.monitor import Monitor

# The share of its usual work that the general search gets: on fields, and on examples that are
# few or look natural, where it seldom adds anything.
_FIELDS_EFFORT = 0.15
_FEW_EFFORT = 0.03
_CHECKED_EXAMPLES = 500


def learn(
    problem: Problem, settings: Settings, monitor: Monitor, context: Context = NO_CONTEXT
) -> list[Candidate]:
    found: list[Candidate] = []
    monitor.stage("Searching")
    for candidates in _attempts(problem, settings, monitor, context):
        found += candidates
        if monitor.should_stop() or any(_fits(each, problem) for each in candidates[:1]):
            break
    return found


def _attempts(
    problem: Problem, settings: Settings, monitor: Monitor, context: Context
) -> Iterator[list[Candidate]]:
    is_tagger = problem.train.kind == "tagging"
    # Only the general search can build on a saved tagger.
    if not (is_tagger and settings.init):
        yield synthesise(problem, settings.seed, monitor)
    from tprog.learners.search.learn import learn as search

    is_few = len(problem.train) < FEW_EXAMPLES
    if is_tagger:
        effort = context.effort * (_FEW_EFFORT if problem.is_unsplit else 1)
        yield search(problem, settings, monitor, replace(context, effort=effort))
        return
    inner = replace(context, oracle=None, start=(), checkpoints=None)
    for fields in readings(problem.train):
        brief = replace(inner, effort=context.effort * (_FEW_EFFORT if is_few else _FIELDS_EFFORT))
        pairs = fields.problem(problem)
        for tagger in search(pairs, settings, monitor, brief)[:1] if pairs.valid else ():
            if _fits(tagger, pairs) and (given := fields.given(tagger.program)):
                yield synthesise(problem, settings.seed, monitor, given)
    if is_few or Profile.of(problem).is_natural:
        inner = replace(inner, effort=context.effort * _FEW_EFFORT)
    yield AsTagging(problem, monitor).learn(search, settings, monitor, inner)


def _fits(candidate: Candidate, problem: Problem) -> bool:
    data = problem.train.take(range(min(len(problem.train), _CHECKED_EXAMPLES)))
    return score_all(candidate.program, data).accuracy == 1
