"""Networks that start from a written program."""

import numpy as np
import pytest
from network.networks import random_parameters, task_problem
from support.written import COUNTER, DIGITS, HIST, POSITION, SORT, TOKEN, returning, shift

from tprog.data.dataset import Dataset, Problem
from tprog.learners.network.discretise import discretise
from tprog.learners.network.training import Start, plan, train_restart
from tprog.program import syntax as s
from tprog.program.interpreter import predict
from tprog.program.values import END
from tprog.settings import Options
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

REVERSE = returning(
    TOKEN,
    POSITION,
    s.Attend("length", s.Selector(0, "token", s.Match.of({0: [END]})), "position"),
    s.Formula("target", "length", "-", "position"),
    s.Attend("answer", s.Selector("target", "position", s.Relation("==")), "token"),
    markers="both",
)
SMALL = {"layers": 2, "heads": 1, "mlps": 1, "steps": 1}
COUNTING = {"layers": 1, "heads": 2, "mlps": 2, "steps": 1}


@pytest.mark.parametrize(
    ("task", "program", "options"),
    [
        ("reverse", REVERSE, {**SMALL, "method": "tp"}),
        ("reverse", REVERSE, {**SMALL, "method": "atp"}),
        ("hist", HIST, {**COUNTING, "method": "tp"}),
        ("hist", HIST, {**COUNTING, "method": "atp"}),
        ("hist", HIST, {**COUNTING, "mlps": 0, "count_categories": True}),
    ],
)
def test_a_right_program_makes_a_right_network(task, program, options):
    problem = task_problem(task, train=3000, vocab_size=5)
    planned = plan(problem, Options(**options), init=program)
    assert train_restart(planned, 0, 0, Monitor()).valid_accuracy > 0.998


@pytest.mark.parametrize("method", ["tp", "score", "atp"])
def test_a_networks_own_program_can_be_put_back(method):
    problem, options = (
        task_problem("sort"),
        Options(method=method, layers=2, heads=4, mlps=2, steps=1),
    )
    first = plan(problem, options)
    parameters = random_parameters(first.architecture, np.random.default_rng(3), 0.5)
    program = discretise(
        first.architecture, parameters, first.vocabulary, first.frame, first.sample
    )
    inputs = problem.train.sequences
    answers = Dataset("tagging", inputs, predict(program, inputs))
    planned = plan(Problem(answers, answers, problem.labels), options, init=program)
    assert train_restart(planned, 0, 0, Monitor()).valid_accuracy > 0.99


def test_steps_along_a_line_through_two_sums_take_one_numerical_mlp():
    counts = [s.Sum(f"of_{d}", s.Selector(0, "token", s.Match.of({0: [d]}))) for d in "01"]
    program = returning(
        TOKEN,
        *counts,
        s.Formula("twice", "of_0", "*", 2),
        s.Formula("line", "of_1", "-", "twice"),
        s.Intervals("answer", ("line",), ((-1, 1),), ("0", "1", "2")),
    )
    inputs = task_problem("sort").train.sequences
    answers = Dataset("tagging", inputs, predict(program, inputs))
    options = Options(layers=1, heads=4, mlps=2, steps=1)
    planned = plan(Problem(answers, answers, program.labels), options, init=program)
    assert train_restart(planned, 0, 0, Monitor()).valid_accuracy > 0.99


def test_parts_left_random_are_left_open():
    problem, options = task_problem("reverse"), Options(**SMALL, method="tp")
    start = Start(REVERSE, ("length.predicate", "target.table", "answer.reads", "readout"))
    planned = plan(problem, options, init=start)
    parts = planned.architecture.unpack(planned.start)
    written = {name for name, values in parts.items() if not np.isnan(values).all()}
    assert written == {"0.head.reads", "0.mlp.reads", "1.head.predicate"}
    with pytest.raises(TprogError, match=r"Did you mean 'length\.reads'"):
        plan(problem, options, init=Start(REVERSE, ("length.read",)))


@pytest.mark.parametrize(
    ("program", "options", "message"),
    [
        (SORT, {}, "'rank' matches by '<='"),
        (COUNTER, {}, "'count' keeps a state"),
        (REVERSE, {"layers": 1}, "no room left for 'answer'. Raise --layers"),
        (REVERSE, {"end_marker": False}, "end marker"),
        (REVERSE, {"method": "score"}, "--attention categorical"),
        (REVERSE.replace(kind="classification"), {}, "it is for classification"),
        (
            returning(TOKEN, s.Sum("n", s.Selector(0, "token", s.Match.of({0: DIGITS})))),
            {},
            "several keys",
        ),
        (
            returning(TOKEN, s.Sum("n", s.Selector("token", "token", s.Relation("=="), "before"))),
            {},
            "the span 'before'",
        ),
        (
            returning(s.Token("token", DIGITS, "lower"), POSITION, shift("x", "token", -1)),
            {},
            "reads words",
        ),
    ],
)
def test_what_the_network_cannot_hold_is_refused(program, options, message):
    with pytest.raises(TprogError, match=message):
        plan(task_problem("reverse"), Options(**options), init=program)
