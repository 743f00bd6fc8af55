"""Restating: a network's lists become the rules that they follow, and no answer changes."""

import numpy as np
import pytest
from network.networks import Recorder, random_parameters, task_problem

from tprog.data.dataset import Dataset
from tprog.data.scores import evaluate
from tprog.learners.network.discretise import discretise
from tprog.learners.network.restating import restate
from tprog.learners.network.training import plan, train_restart
from tprog.program import syntax as s
from tprog.program.interpreter import predict
from tprog.program.program import Program
from tprog.program.rewrite import simplify
from tprog.program.size import entries
from tprog.settings import Options
from tprog.support.monitor import Monitor

INPUTS = (s.Token("token", tuple("0123abcd")), s.Position("position"))


def induction_network(looks_at):
    """As training leaves it: the rows that no label depends on are arbitrary."""
    previous = s.Match.of({0: [6], 9: [0]} | {here: [looks_at(here)] for here in range(1, 9)})
    same = s.Ranking.of({"0": ["c", "1"]} | {letter: [letter, *"0123"] for letter in "abcd"})
    votes = {digit: 9 * np.eye(5)[int(digit)] for digit in "0123"}
    return Program(
        variables=(
            *INPUTS,
            s.Attend("previous", s.Selector("position", "position", previous, "upto"), "token"),
            s.Attend("found", s.Selector("token", "previous", same, "upto"), "token"),
        ),
        readout=s.Scores((0, 0, 0, 0, 1), (s.Weights.of("found", votes),)),
        labels=(*"0123", "unk"),
        markers="start",
        max_length=9,
    )


def test_an_induction_circuit_becomes_two_equalities_that_a_network_can_start_from():
    problem = task_problem("induction")
    plain = restate(induction_network(lambda i: i - 1), problem.train, Monitor())
    assert [head.selector.predicate for head in plain.variables[2:]] == [
        s.Relation("==", -1),
        s.Relation("=="),
    ]
    assert plain.readout == s.Return("found", "unk")
    assert predict(plain, [list("a1b2c3d0b2c3a")])[0][::2] == [*["unk"] * 4, "2", "3", "1"]
    planned = plan(problem, Options(layers=2, heads=1, mlps=0, steps=1), init=plain)
    assert train_restart(planned, 0, 0, Monitor()).valid_accuracy == 1


def test_an_exception_that_matters_stays_and_so_do_the_votes_of_a_network_that_errs():
    network = induction_network(lambda i: 2 if i == 5 else i - 1)
    plain = restate(network, task_problem("induction").train, Monitor())
    assert dict(plain.variable("previous").selector.predicate.rows)[5] == (2,)
    assert plain.readout == network.readout
    assert plain.max_length == 9


@pytest.mark.parametrize("labels", [(1, 2, 3), ("once", "twice", "often")])
def test_a_sum_of_nearly_equal_terms_becomes_a_count(labels):
    same = s.Selector("token", "token", s.Match.of({token: [token] for token in "abcd"}))
    network = Program(
        variables=(
            *INPUTS,
            s.Table.of("encoding", "position", {2: 23}, 24),
            s.Sum("total", same, "encoding"),
            s.Intervals("size", ("total",), ((30, 60),), (5, 0, 2)),
        ),
        readout=s.Scores((1, 0, 0), (s.Weights.of("size", {0: (0, 9, 0), 2: (0, 0, 9)}),)),
        labels=labels,
        markers="start",
        max_length=3,
    )
    inputs = [list(text) for text in ("a", "abb", "ccc", "dad", "bc")]
    answers = predict(network, inputs)
    plain = restate(network, Dataset("tagging", inputs, answers), Monitor())
    assert predict(plain, inputs) == answers
    assert isinstance(plain.readout, s.Return)
    assert s.Sum("total_count", s.Selector("token", "token", s.Relation("=="))) in plain.variables
    # Names for sizes were learned on three tokens, while a count holds at any length.
    assert plain.max_length == (None if labels == (1, 2, 3) else 3)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("hist", {"method": "score"}),
        ("dyck2", {"method": "atp"}),
        ("most_freq", {"method": "tp", "window": 3}),
    ],
)
def test_a_random_network_keeps_its_answers_in_fewer_entries(task, options):
    problem = task_problem(task, train=100, valid=10)
    options = Options(layers=2, heads=4, mlps=1, steps=1, **options)
    planned = plan(problem, options)
    a = planned.architecture
    parameters = random_parameters(a, np.random.default_rng(0), 0.5)
    network = discretise(a, parameters, planned.vocabulary, planned.frame, planned.sample)
    inputs = problem.train.sequences
    answers = Dataset("tagging", inputs, predict(network, inputs))
    plain = restate(network, answers, Monitor(), only_ranks=a.attention == "score")
    assert evaluate(plain, answers).accuracy == 1
    assert entries(plain) < entries(simplify(network))
    assert plan(problem, options, init=plain).start is not None


def test_a_stop_leaves_the_network_as_it_is():
    network = induction_network(lambda i: i - 1)
    monitor = Recorder(stop_after=0)
    monitor.advance()
    assert restate(network, task_problem("induction").train, monitor) == simplify(network)
