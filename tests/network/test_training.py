"""Restarts: what they learn, and that their results depend on nothing but plan, seed and index."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from network.networks import Recorder, task_problem, word_problem

from tprog.data.builtin.published import NETWORKS
from tprog.data.scores import evaluate
from tprog.learners.network.training import plan, train_restart, train_together
from tprog.program.interpreter import predict
from tprog.program.syntax import WordClass
from tprog.settings import Options, Vectors
from tprog.support.monitor import Monitor

TINY = {"layers": 2, "heads": 2, "mlps": 2, "steps": 60, "batch_size": 20}


def untimed(trained):
    return structs.replace(trained, seconds_per_step=0)


class Slot:
    def __init__(self, content=None):
        self.content = content

    def load(self):
        return self.content

    def save(self, content):
        self.content = content


@pytest.fixture(scope="module")
def tiny():
    return plan(task_problem("sort"), Options(**TINY))


@pytest.mark.parametrize("method", ["tp", "atp", "score"])
def test_learns_to_count(method):
    problem = task_problem("hist", train=4000)
    planned = plan(problem, Options(method=method, **NETWORKS["hist"]))
    results = (train_restart(planned, 0, index, Monitor()) for index in range(6))
    trained = next(trained for trained in results if trained.valid_accuracy > 0.98)
    assert evaluate(trained.program, problem.valid).accuracy == trained.valid_accuracy
    assert trained.relaxed_accuracy > 0.8
    assert trained.loss[-1][1] < trained.loss[0][1] / 2
    assert trained.finished and 0 < trained.sparsity < 1


@pytest.mark.parametrize("kind", ["tagging", "classification"])
@pytest.mark.parametrize("with_vectors", [False, True])
def test_learns_word_classes(kind, with_vectors):
    problem = word_problem(kind, count=1500)
    words = sorted({word for tokens in problem.train.sequences for word in tokens})
    vectors = Vectors(words, np.random.default_rng(0).normal(size=(len(words), 9)))
    options = Options(layers=1, heads=1, cardinality=16, steps=400, batch_size=32)
    trained = train_restart(
        plan(problem, options, vectors if with_vectors else None), 0, 0, Monitor()
    )
    assert trained.valid_accuracy > 0.9
    assert sum(isinstance(v, WordClass) for v in trained.program.variables) == 4
    # Text of any length gets an answer, in windows.
    (answer,) = predict(trained.program, [["unheard", words[0]] * 50])
    assert answer in problem.labels if kind == "classification" else len(answer) == 100


def test_threads_and_pickling_change_nothing(tiny):
    alone = [untimed(train_restart(tiny, 7, index, Monitor())) for index in range(3)]
    sent = pickle.loads(pickle.dumps(tiny))
    with ThreadPoolExecutor(3) as pool:
        together = pool.map(lambda index: train_restart(sent, 7, index, Monitor()), range(3))
    assert list(map(untimed, together)) == alone
    assert alone[0].program != alone[1].program
    assert alone[0].program != train_restart(tiny, 8, 0, Monitor()).program


@pytest.mark.parametrize("backend", ["kernel", "torch"])
@pytest.mark.parametrize(("text", "optimizer"), [(False, "tuned"), (True, "published")])
def test_resuming_is_bit_identical(backend, text, optimizer):
    pytest.importorskip("torch" if backend == "torch" else "numba")
    problem = word_problem("tagging") if text else task_problem("sort")
    sizes = {**TINY, "steps": 20, "cardinality": 16}
    planned = plan(problem, Options(**sizes, backend=backend, optimizer=optimizer))
    slot, unbroken = Slot(), train_restart(planned, 1, 0, Monitor())
    for stop_after in (0, 7, 15):
        monitor = Recorder(stop_after)
        assert not train_restart(planned, 1, 0, monitor, slot).finished
        assert stop_after <= monitor.steps < 20
    monitor = Recorder()
    assert untimed(train_restart(planned, 1, 0, monitor, slot)) == untimed(unbroken)
    assert monitor.steps == planned.steps


def test_a_damaged_checkpoint_starts_anew(tiny):
    slot, monitor = Slot(), Recorder()
    train_restart(tiny, 0, 0, Recorder(10), slot)
    resumed = train_restart(tiny, 0, 0, monitor, Slot(slot.content[:-9]))
    assert untimed(resumed) == untimed(train_restart(tiny, 0, 0, Monitor()))
    assert "damaged checkpoint" in monitor.messages[0]


@pytest.mark.parametrize("backend", ["kernel", "torch"])
def test_a_nan_ends_the_restart_with_a_warning(backend):
    pytest.importorskip("torch" if backend == "torch" else "numba")
    planned = plan(task_problem("sort"), Options(**TINY, backend=backend, learning_rate=1e30))
    monitor = Recorder()
    assert train_restart(planned, 0, 4, monitor) is None
    assert "Restart 5 met a NaN" in monitor.messages[0]


@pytest.mark.parametrize("text", [False, True])
def test_restarts_in_one_batch_train_as_they_would_alone(text):
    pytest.importorskip("torch")
    problem = word_problem("classification") if text else task_problem("sort")
    planned = plan(problem, Options(**{**TINY, "steps": 4}, backend="torch", cardinality=16))
    together = train_together(planned, 0, [2, 5], Monitor())
    for index, trained in zip([2, 5], together, strict=True):
        alone = train_restart(planned, 0, index, Monitor())
        np.testing.assert_allclose(trained.loss, alone.loss, rtol=1e-3)
        assert trained.valid_accuracy == pytest.approx(alone.valid_accuracy, abs=0.02)
    assert together[0].loss != together[1].loss


def test_restarts_in_one_batch_resume_even_from_different_steps():
    pytest.importorskip("torch")
    options = Options(layers=1, heads=2, mlps=0, steps=4, batch_size=20, backend="torch")
    planned = plan(task_problem("sort"), options)
    unbroken = train_together(planned, 0, [0, 1, 2], Monitor())
    slots = {index: Slot() for index in range(3)}
    stopped = train_together(planned, 0, [0, 2], Recorder(stop_after=4), slots)
    assert not any(trained.finished for trained in stopped) and slots[0].content
    resumed = train_together(planned, 0, [0, 1, 2], Monitor(), slots)
    for trained, expected in zip(resumed, unbroken, strict=True):
        assert trained.finished
        np.testing.assert_allclose(trained.loss, expected.loss, rtol=1e-4)


def test_sparsemax_is_sparser_than_softmax(tiny):
    def sparsity(sampler):
        cooled = replace(tiny, schedule=replace(tiny.schedule, sampler=sampler))
        return train_restart(cooled, 0, 0, Monitor()).sparsity

    assert sparsity("softmax") < sparsity("transition") < sparsity("sparsemax")


def test_the_kernel_comes_from_the_cache_and_needs_no_pytorch(tiny):
    train_restart(tiny, 0, 0, Monitor())
    script = """
import sys
from tprog.support.monitor import Monitor
from tprog.learners.network import training
from tprog.learners.network.kernel.build import load_kernel

Monitor.stage = print
assert load_kernel().stats.cache_hits and "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
