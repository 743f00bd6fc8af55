"""Refining: it stays a network of the same sizes, it finds what training missed, and it resumes."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from network.networks import Recorder, random_parameters, task_problem, word_problem
from network.test_training import Slot

from tprog.data.scores import evaluate
from tprog.learners.base import Context
from tprog.learners.network.discretise import discretise
from tprog.learners.network.kernel.engine import KernelEngine
from tprog.learners.network.learn import learn
from tprog.learners.network.progress import Progress
from tprog.learners.network.refine.conversion import harden, to_parameters
from tprog.learners.network.refine.fit import Fit
from tprog.learners.network.refine.network import Layout
from tprog.learners.network.refine.rounds import refine
from tprog.learners.network.refine.search import search_round
from tprog.learners.network.schedule import HARD
from tprog.learners.network.training import plan
from tprog.learning.checkpoints import Checkpoints
from tprog.learning.workers import open_workers
from tprog.program.syntax import Return
from tprog.settings import Options, Settings
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

SMALL = {"layers": 2, "heads": 2, "mlps": 2}


def random_fit(task, **options):
    planned = plan(task_problem(task, train=100, valid=10), Options(**SMALL | options))
    layout = Layout(planned.architecture)
    parameters = random_parameters(planned.architecture, np.random.default_rng(0), 0.5)
    network = harden(layout, parameters, planned.train, lambda: None)
    return planned, parameters, Fit.of(layout, network, planned.train, lambda: None)


def mistakes_in_the_kernel(planned, parameters):
    engine = KernelEngine(planned.architecture, 8, planned.recipe)
    engine.load(0, Progress.at_start(parameters).state)
    accuracy = planned.train.accuracy(engine.predict([0], planned.train, HARD, None)[0])
    return round((1 - accuracy) * planned.train.label_counts().sum())


@pytest.mark.parametrize("task", ["sort", "dyck2"])
def test_hardening_changes_nothing_but_numerical_mlps(task):
    planned, parameters, fit = random_fit(task, heads=4, numerical_mlps=0)
    assert fit.mistakes() == mistakes_in_the_kernel(planned, parameters) > 0


@pytest.mark.parametrize(
    ("task", "method"), [("most_freq", "atp"), ("dyck2", "tp"), ("sort", "score")]
)
def test_a_searched_network_is_one_that_the_kernel_and_the_program_run(task, method):
    planned, _, start = random_fit(task, method=method, heads=4)
    fit = search_round(start, planned.train, 0.001, np.random.default_rng(0))
    assert fit.loss < start.loss / 2
    parameters = to_parameters(fit.layout, fit.network)
    assert mistakes_in_the_kernel(planned, parameters) == fit.mistakes()
    a = planned.architecture
    program = discretise(a, parameters, planned.vocabulary, planned.frame, planned.sample)
    accuracy = evaluate(program, task_problem(task, train=100).train).accuracy
    assert 1 - accuracy == pytest.approx(fit.mistakes() / planned.train.label_counts().sum())


def test_more_labels_than_a_vector_holds():
    planned, _, fit = random_fit("sort")
    examples = planned.train
    targets = np.where(examples.targets >= 0, 3 * examples.tokens - 4, examples.targets)
    layout = Layout(replace(planned.architecture, labels=20))
    fit = Fit.of(layout, layout.empty(32), replace(examples, targets=targets), fit.poll)
    assert fit.loss == pytest.approx(examples.label_counts().sum() * np.log(20), rel=1e-4)
    fit.refit(10)
    assert fit.mistakes() == 0


@pytest.mark.parametrize("backend", ["kernel", "torch"])
def test_one_step_of_training_is_refined_to_a_count_whatever_the_jobs(backend, tmp_path):
    if backend == "torch":
        pytest.importorskip("torch")
    problem = task_problem("hist", train=400, valid=100, max_length=5)
    options = SMALL | {"steps": 1, "restarts": 2, "refine": True, "backend": backend}
    settings = Settings(method="atp", network=options)

    def programs(context):
        return [each.program for each in learn(problem, settings, Monitor(), context)]

    saving = Context(checkpoints=Checkpoints(tmp_path))
    best = max(learn(problem, settings, Monitor(), saving), key=lambda c: c.training.refining_gain)
    assert evaluate(best.program, problem.valid).accuracy == 1
    assert best.training.refining_gain > 0.3
    assert isinstance(best.program.readout, Return)
    with open_workers(2, None) as workers:
        assert programs(Context(workers=workers)) == programs(saving)


def test_resuming_is_bit_identical_and_a_stop_keeps_the_best_so_far():
    planned, parameters, _ = random_fit("hist")

    def refined(monitor, slot):
        a = planned.architecture
        return refine(a, parameters, planned.train, planned.valid, [0], monitor, slot)

    unbroken, finished = refined(Monitor(), None)
    assert finished
    readout = planned.architecture.unpack(unbroken)["readout"]
    np.testing.assert_allclose(readout, readout.round(3), atol=1e-5)
    slot = Slot()
    assert refined(Recorder(stop_after=0), slot) == (None, False)
    so_far, finished = refined(Recorder(stop_after=2), slot)
    assert not finished
    assert mistakes_in_the_kernel(planned, so_far) < mistakes_in_the_kernel(planned, parameters)
    monitor = Recorder(stop_after=0)
    refined(monitor, Slot(slot.content[:-9]))
    assert "damaged checkpoint" in monitor.messages[0]
    np.testing.assert_array_equal(refined(Monitor(), slot)[0], unbroken)


def test_only_the_default_budget_on_symbols_is_refined():
    symbols = task_problem("sort")
    assert plan(symbols, Options()).options.refine
    for given in ({"steps": 50}, {"optimizer": "published"}, {"refine": False}):
        assert not plan(symbols, Options(**given)).options.refine
    text = word_problem("tagging")
    assert not plan(text, Options()).options.refine
    with pytest.raises(TprogError, match="--refine works only"):
        plan(text, structs.replace(Options(), refine=True))
