"""A small search that finds no exact program, and so runs rounds side by side to its end."""

from functools import cache

from support.command import examples
from tprog.data.dataset import Dataset, Problem
from tprog.learners.base import Context
from tprog.learners.jobs import Inline
from tprog.learners.search import search
from tprog.learners.search.config import RoundConfig, ScheduleConfig, SearchConfig, Switches
from tprog.settings import Settings
from tprog.support.monitor import Monitor

SHORT_ROUNDS = SearchConfig(
    switches=Switches(votes=False),
    rounds=RoundConfig(first_work=0.05, work_growth=0, least_pruning=0.03),
    schedule=ScheduleConfig(early_worker_allowance=0),
)


def tangled(tokens):
    rank = sorted(tokens).index(tokens[-1])
    return [(tokens.count(x) * rank + tokens.index(x) * i) % 4 for i, x in enumerate(tokens)]


def search_on(workers):
    data = Dataset("tagging", *zip(*examples(tangled, 300, longest=9), strict=True))
    problem = Problem(data.take(range(270)), data.take(range(270, 300)), (0, 1, 2, 3))
    context = Context(effort=0.3, workers=workers)
    found = search.learn(problem, Settings(), Monitor(), context, SHORT_ROUNDS)
    assert found
    return found


@cache
def search_alone():
    return search_on(Inline())
