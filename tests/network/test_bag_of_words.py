"""The linear start of a classifier of text."""

import numpy as np
import pytest
from network.networks import word_problem

from tprog.data.dataset import Dataset, Problem
from tprog.learners.network.training import plan, train_restart
from tprog.program.interpreter import predict
from tprog.settings import Options, Vectors
from tprog.support.monitor import Monitor

SMALL = {"layers": 1, "heads": 1, "cardinality": 16, "steps": 2}


def topic_problem(topics):
    """Texts of three words. Two are of the text's topic, which has 30, and one is of any."""
    rng = np.random.default_rng(0)
    labels = rng.integers(topics, size=150 * topics)
    sequences = [
        [chr(97 + topic) + "x" * rng.integers(30) for topic in (label, rng.integers(topics), label)]
        for label in labels
    ]
    data = Dataset("classification", sequences, labels.tolist())
    return Problem(data.take(range(100, len(data))), data.take(range(100)), tuple(range(topics)))


@pytest.mark.parametrize("topics", [2, 5])
def test_every_second_restart_classifies_before_it_has_trained(topics):
    planned = plan(topic_problem(topics), Options(**SMALL))
    plain, linear = (train_restart(planned, 0, index, Monitor()) for index in range(2))
    assert plain.valid_accuracy < 0.7
    assert linear.valid_accuracy > 0.9


def test_a_word_that_was_met_only_in_the_wrong_class_follows_its_vector():
    problem = topic_problem(2)
    misleading = Dataset("classification", [["bx", "stray", "bxx"]], [1])
    problem = Problem(problem.train + misleading, problem.valid, problem.labels)
    words = sorted({word for tokens in problem.train.sequences for word in tokens})
    vectors = Vectors(words, np.eye(2)[[int(word[0] == "b") for word in words]])
    trained = train_restart(plan(problem, Options(**SMALL), vectors), 0, 1, Monitor())
    assert predict(trained.program, [["stray"], ["bx"]]) == [0, 1]


def test_the_start_is_left_out_where_it_does_not_belong():
    classes = word_problem("classification")
    assert plan(classes, Options(optimizer="published", restarts=2)).start_of(1) is None
    assert plan(word_problem("tagging"), Options()).start_of(1) is None
    assert plan(topic_problem(14), Options(**SMALL)).start_of(1) is None
