"""Of programs that give the same answers, the search returns the one that a person would write."""

from itertools import product

import numpy as np

from tprog.data.dataset import Dataset, Problem
from tprog.data.sources import load_splits
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.config import DEFAULT_CONFIG
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.primitives import count
from tprog.learners.search.pruning import read_a_threshold
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.search import learn
from tprog.learners.search.terms import POSITION, TOKEN
from tprog.learning.selection import tidy
from tprog.program import syntax as s
from tprog.settings import Settings
from tprog.support.monitor import Monitor


def test_brackets_are_judged_by_the_signs_of_a_depth_and_of_its_extreme():
    found = learn(load_splits("dyck1").problem, Settings(jobs=1), Monitor())
    program = tidy(found[0].program)
    heads = [each for each in program.variables if isinstance(each, s.Sum | s.Attend)]
    depth, extreme = heads
    assert isinstance(depth, s.Sum)
    assert extreme.value == extreme.selector.key == depth.name
    signs = map(program.variable, program.variables[-1].inputs)
    assert {sign.left for sign in signs} == {depth.name, extreme.name}


def test_looking_for_a_threshold_is_counted_as_work_even_if_there_is_none():
    inputs = list(map(list, product("ab", repeat=5)))
    examples = Dataset("tagging", inputs, [[each.count(x) > 2 for x in each] for each in inputs])
    problem = Problem(examples, examples.take([]), (False, True))
    data = EncodedData(problem, np.random.default_rng(0), None, DEFAULT_CONFIG.data)
    budget = WorkBudget(1, Monitor())
    evaluator = TermEvaluator(data, np.arange(len(data)), budget, DEFAULT_CONFIG)
    scorer = DescriptionScorer(evaluator, data.goal)
    assert scorer.measure(next(read_a_threshold(count(TOKEN, "==", TOKEN), scorer))).is_exact
    evaluator.values(POSITION)
    before = budget.spent
    assert not list(read_a_threshold(POSITION, scorer))
    assert budget.spent > before
