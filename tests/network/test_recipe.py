"""`--optimizer published`, point by point."""

import math
from dataclasses import replace

import numpy as np
import pytest
from network.networks import SMALL, random_examples, random_parameters, task_problem, word_problem

from tprog.data.builtin.published import NETWORKS
from tprog.data.dataset import Dataset
from tprog.learners.network.encoding import epoch_batches
from tprog.learners.network.kernel.engine import KernelEngine
from tprog.learners.network.parameters import initial_parameters
from tprog.learners.network.progress import Progress
from tprog.learners.network.recipe import ADAPTIVE_PAPER, FIRST_PAPER
from tprog.learners.network.schedule import ADAM_BETAS
from tprog.learners.network.training import plan
from tprog.settings import Options, Vectors


def published(problem, vectors=None, **options):
    return plan(problem, Options(optimizer="published", **options), vectors)


@pytest.mark.parametrize(
    ("source", "method", "batch_size", "epochs", "rate"),
    [
        ("sort", "tp", 512, 250, 0.05),
        ("induction", "tp", 512, 500, 0.05),
        ("induction", "atp", 512, 250, 0.05),
        ("tagging", "tp", 32, 50, 0.01),
        ("classification", "atp", 128, 10, 0.05),
    ],
)
def test_the_budget_is_the_papers(source, method, batch_size, epochs, rate):
    problem = task_problem(source) if source in NETWORKS else word_problem(source)
    options = published(problem, method=method, **NETWORKS.get(source, {})).options
    assert (options.batch_size, options.learning_rate, options.restarts) == (batch_size, rate, 1)
    assert options.steps == epochs * math.ceil(len(problem.train) / batch_size)


def test_each_epoch_holds_every_example_once_however_the_steps_are_divided():
    def batches(first, last):
        return epoch_batches(10, range(first, last), 4, np.random.default_rng)

    epochs = batches(0, 10).reshape(4, 10)
    assert (np.sort(epochs) == np.arange(10)).all() and len(set(map(tuple, epochs))) == 4
    assert (np.vstack([batches(0, 3), batches(3, 4), batches(4, 10)]) == batches(0, 10)).all()


@pytest.mark.parametrize("backend", ["kernel", "torch"])
def test_only_the_adaptive_paper_clips_and_given_batches_are_used(backend):
    kind = KernelEngine
    if backend == "torch":
        pytest.importorskip("torch")
        from tprog.learners.network.torch_engine import TorchEngine as kind
    rng = np.random.default_rng(0)
    examples, parameters = random_examples(SMALL, 40, rng), random_parameters(SMALL, rng, 1)

    def gradient_norm(recipe, batch):
        engine = kind(SMALL, len(batch), recipe)
        engine.load(0, Progress.at_start(parameters).state)
        engine.train(examples, np.array([[1, 0, 0, 0, 0, 0]], "f4"), [rng], batch[None, None])
        return np.linalg.norm(engine.state(0)[1]) / (1 - ADAM_BETAS[0])

    assert gradient_norm(FIRST_PAPER, np.arange(40)) > 2
    assert gradient_norm(ADAPTIVE_PAPER, np.arange(40)) == pytest.approx(1, rel=1e-3)
    assert gradient_norm(FIRST_PAPER, np.flatnonzero(examples.label_counts() == 0)) == 0


def test_text_is_cased_and_the_readout_and_words_without_vectors_start_wide():
    problem = word_problem("classification")
    problem = replace(
        problem, train=problem.train + Dataset("classification", [["Rare1"]], ["loud"])
    )
    planned = published(problem, Vectors(["waa", "wab"], np.eye(2)))
    assert "Rare1" in planned.vocabulary.words
    a = planned.architecture
    drawn = initial_parameters(a, np.random.default_rng(0), planned.vectors, planned.recipe)
    start = a.unpack(drawn)
    assert start["readout"].std() == pytest.approx(a.labels**-0.5, rel=0.1)
    assert start["embedding"][-1, :, a.marker_count + 1 :].std() == pytest.approx(1, rel=0.2)
    assert a.padded_pooling
