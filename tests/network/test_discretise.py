"""A program computes what its hard network does."""

from dataclasses import replace

import numpy as np
import pytest
from network.networks import random_parameters, task_problem, word_problem

from tprog.data.dataset import Dataset
from tprog.learners.network.discretise import discretise
from tprog.learners.network.encoding import encode
from tprog.learners.network.intervals import MAX_CELLS, grid_points, tabulate
from tprog.learners.network.kernel.engine import KernelEngine
from tprog.learners.network.schedule import HARD
from tprog.learners.network.training import plan
from tprog.program.batch import Batch
from tprog.program.interpreter import predict, run
from tprog.settings import Options

CASES = {
    "tp": ("sort", {"method": "tp"}),
    "score": ("sort", {"method": "score"}),
    "atp": ("sort", {"method": "atp"}),
    "atp, deep": ("hist", {"method": "atp", "layers": 3, "end_marker": False}),
    "causal": ("dyck2", {"method": "atp"}),
    "counts": ("double_hist", {"count_categories": True}),
    "tagger of words": ("tagging", {"cardinality": 16, "numerical_heads": 1}),
    "classifier of words": ("classification", {"cardinality": 16}),
}


def random_network(source, switches, seed):
    """A plan, parameters, their program, and inputs with empty and unknown ones among them."""
    is_text = source in ("tagging", "classification")
    problem = word_problem(source) if is_text else task_problem(source, train=200)
    planned = plan(problem, Options(**{"layers": 2, "heads": 4, "mlps": 2, **switches}))
    a = planned.architecture
    parameters = random_parameters(a, np.random.default_rng(seed), 0.5)
    inputs = [*problem.train.sequences[:200], ["never seen"]]
    inputs += [["?", *tokens[1:]] for tokens in inputs[:20] if tokens]
    program = discretise(a, parameters, planned.vocabulary, planned.frame, [*inputs, []])
    return planned, parameters, program, inputs


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@pytest.mark.parametrize("seed", range(2))
def test_hard_pytorch_network_gives_the_programs_scores(case, seed):
    torch = pytest.importorskip("torch")
    from tprog.learners.network.model import Heat, Network

    planned, parameters, program, inputs = random_network(*case, seed)
    inputs = [tokens for tokens in inputs if tokens]
    unscored = Dataset("tagging", inputs, [[None] * len(tokens) for tokens in inputs])
    examples = encode(unscored, planned.vocabulary, program.labels, program.max_length)
    tokens, sizes = torch.tensor(examples.tokens).long(), torch.tensor(examples.sizes)
    network, heat = Network(planned.architecture), Heat(*HARD[0, :3].tolist())
    weights = network.weights(torch.tensor(parameters).double(), torch.zeros(len(parameters)), heat)
    silence = torch.zeros(*tokens.shape, sum(network.noise_widths)).double()
    logits = network.logits(weights, network.stream(weights, tokens, sizes, silence, heat), sizes)

    scores = run(program, Batch.of(inputs)).scores / program.readout.scale
    lengths = np.array(list(map(len, inputs)))[:, None]
    if program.kind == "classification":
        np.testing.assert_allclose(scores / lengths, logits[:, 0], atol=0.03)
    else:
        places = np.arange(tokens.shape[1])
        np.testing.assert_allclose(scores, logits[(places > 0) & (places <= lengths)], atol=0.03)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_hard_kernel_gives_the_programs_labels(case):
    planned, parameters, program, inputs = random_network(*case, seed=2)
    answers = replace(planned.valid_data, sequences=inputs, targets=predict(program, inputs))
    examples = encode(answers, planned.vocabulary, program.labels, program.max_length)
    engine = KernelEngine(planned.architecture, 1)
    engine.state(0)[0] = parameters
    # Rounding the readout to integers can turn a near tie.
    assert examples.accuracy(engine.predict([0], examples, HARD, None)[0]) > 0.995


def looked_up(table, points):
    places = [
        np.searchsorted(cuts, x, "right") for cuts, x in zip(table.cuts, points.T, strict=True)
    ]
    return np.reshape(table.cells, [len(cuts) + 1 for cuts in table.cuts])[tuple(places)]


def test_intervals_keep_only_the_cuts_that_matter():
    points = grid_points([np.arange(-20, 20), np.arange(50)])
    table = tabulate("t", ("x", "y"), lambda p: (p[:, 0] >= 3) + 2 * (p[:, 1] >= 7), points)
    assert (table.cuts, table.cells) == (((3,), (7,)), (0, 2, 1, 3))


def test_intervals_are_exact_on_scattered_points():
    def decide(points):
        return (points[:, 0] > 2 * points[:, 1]).astype(int)

    points = np.random.default_rng(0).integers(10**6, size=(300, 2))
    table = tabulate("t", ("x", "y"), decide, points)
    assert (looked_up(table, points) == decide(points)).all()
    assert len(table.cells) < 400


def test_intervals_stay_small_where_exactness_would_not():
    def decide(points):
        return (points[:, 0] > points[:, 1]).astype(int)

    points = grid_points([np.arange(200)] * 2)
    table = tabulate("t", ("x", "y"), decide, points)
    assert len(table.cells) <= MAX_CELLS
    assert (looked_up(table, points) == decide(points)).mean() > 0.98
