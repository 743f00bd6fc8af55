"""Options, the sizes that follow from data, and what is refused before training."""

import math
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from network.networks import Recorder, task_problem, word_problem

from tprog.data.builtin.published import NETWORKS
from tprog.data.builtin.tasks import TASKS
from tprog.data.dataset import Dataset
from tprog.learners.network.parameters import read_positions
from tprog.learners.network.training import plan
from tprog.settings import Options
from tprog.support.errors import TprogError


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"method": "apt"}, "--method 'apt'"),
        ({"sampler": "sparsmax"}, "Did you mean 'sparsemax'"),
        ({"layers": 0}, "--layers"),
        ({"batch_size": 1.5}, "--batch-size"),
        ({"steps": True}, "--steps"),
        ({"heads": 2, "numerical_heads": 3}, "Raise --heads"),
        ({"learning_rate": math.nan}, "--learning-rate"),
        ({"temperature": (0.1, 3)}, "--temperature"),
        ({"temperature": (3, 0)}, "--temperature"),
        ({"position_aware": "yes"}, "--position-aware"),
        ({"backend": "kernel", "device": "cuda"}, "needs --backend torch"),
    ],
)
def test_bad_options_name_their_flag(given, message):
    with pytest.raises(TprogError, match=message):
        Options(**given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cardinality": 60_000}, "GB of memory"),
        ({"cardinality": 6, "window": 6}, "--cardinality 6 is too small"),
        ({"layers": 40}, "could overflow"),
        ({"device": "abacus"}, "abacus|extra"),
    ],
)
def test_what_cannot_be_trained_is_refused(given, message):
    with pytest.raises(TprogError, match=message):
        plan(task_problem("sort"), Options(**given))


def test_a_device_is_not_probed_for_training_elsewhere():
    planned = plan(task_problem("sort"), Options(device="cuda:99"), local=False)
    assert (planned.options.backend, planned.options.device) == ("torch", "cuda:99")


def test_data_without_validation_is_refused():
    with pytest.raises(TprogError, match="--valid"):
        plan(task_problem("sort", valid=0), Options())


def test_data_without_tokens_is_refused():
    problem = replace(task_problem("sort"), train=Dataset("tagging", [[]], [[]]))
    with pytest.raises(TprogError, match="no tokens"):
        plan(problem, Options())


@pytest.mark.parametrize(
    ("name", "k"), [("sort", 8), ("hist", 8), ("dyck2", 16), ("induction", 10)]
)
def test_tasks_get_the_papers_cardinality(name, k):
    planned = plan(task_problem(name), Options(**NETWORKS[name]))
    assert planned.architecture.cardinality == planned.architecture.length == k
    assert None not in structs.astuple(planned.options)
    assert not planned.frame.windowed


def test_every_task_has_published_sizes():
    assert set(NETWORKS) == set(TASKS)


def test_a_switch_overrides_the_method():
    options = plan(task_problem("sort"), Options(method="atp", attention="score", heads=6)).options
    assert (options.sampler, options.attention, options.position_aware) == (
        "transition",
        "score",
        True,
    )
    assert options.numerical_heads == 3


def test_the_published_optimiser_has_the_papers_settings():
    planned = plan(task_problem("sort"), Options(optimizer="published", steps=5000))
    first, *_, last = planned.schedule.settings(0, 5000).tolist()
    assert first[:3] == pytest.approx([3, 0, 1])
    assert last == pytest.approx([0.01, 1, 0.01 / 3, 0.05, 0.05, 0.05 * 0.01], rel=0.01)


def test_a_tagger_sees_a_rare_word_both_as_itself_and_as_unknown():
    problem = word_problem("tagging")
    rare = Dataset("tagging", [["unique"]], [["loud"]])
    planned = plan(replace(problem, train=problem.train + rare), Options())
    own, unknown = planned.vocabulary.ids(["unique", "never seen"])
    assert own != unknown
    assert (planned.train.tokens == own).sum() == (planned.train.tokens == unknown).sum() == 1


@pytest.mark.parametrize(("causal", "offsets"), [(False, {-2, -1, 1, 2}), (True, {-2, -1})])
def test_a_taggers_heads_start_on_neighbours_that_it_can_see(causal, offsets):
    a = plan(replace(word_problem("tagging"), causal=causal), Options()).architecture
    parameters = np.zeros(a.size, np.float32)
    read_positions(a, parameters)
    own = a.unpack(parameters)
    assert (own["0.head.reads"][:, :2].argmax(-1) == a.inputs - 1).all()
    assert set(own["0.head.predicate"][:, 5].argmax(-1) - 5) == offsets


def test_long_text_is_cut_into_windows_and_no_token_is_lost():
    problem, monitor = word_problem("tagging", longest=70), Recorder()
    planned = plan(problem, Options(), monitor=monitor)
    assert planned.frame.windowed and planned.frame.max_length == 30
    assert planned.valid.label_counts().sum() == sum(map(len, problem.valid.sequences))
    assert "more than 30 tokens" in monitor.messages[0]
