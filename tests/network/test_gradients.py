"""The kernel's loss and gradients against PyTorch's, under the same noise."""

from dataclasses import replace

import numpy as np
import pytest
from network.networks import SMALL, random_examples, random_parameters

from tprog.learners.network.kernel.engine import KernelEngine
from tprog.learners.network.kernel.grid import padded
from tprog.learners.network.kernel.lanes import LANES
from tprog.learners.network.kernel.layout import list_modules, rows_for, sequences_abreast
from tprog.learners.network.recipe import Recipe

torch = pytest.importorskip("torch")
from tprog.learners.network.model import Heat, Network, cross_entropy  # noqa: E402

ADAPTIVE = {"attention": "uncertainty", "position_aware": True}
NETWORKS = {
    "base": {},
    "score": {"attention": "score"},
    "adaptive": ADAPTIVE,
    "causal": {**ADAPTIVE, "causal": True, "end_marker": False},
    "counts": {"count_categories": True},
    "classifier": {**ADAPTIVE, "classifies": True},
    "padded classifier": {"classifies": True, "padded_pooling": True},
    "text": {**ADAPTIVE, "embeddings": 2, "words": 20, "cardinality": 9},
    "padded columns": {**ADAPTIVE, "cardinality": 32, "length": 32, "layers": 1},
    # Long enough rows are transposed, and a sequence alone skips the zeros of its variables.
    "wide": {"cardinality": 32, "length": 19, "labels": 35, "count_categories": True},
    "many labels": {"labels": 32, "layers": 1, "causal": True},
    "heads alone": {"sums": 0, "mlps": 0, "numerical_mlps": 0, "causal": True},
    "sums alone": {"heads": 0, "mlps": 0, "layers": 3},
    "readout alone": {"heads": 0, "sums": 0, "mlps": 0, "numerical_mlps": 0},
}
HEATS = {
    "softmax": Heat(1.5, 0, 0.5),
    "between": Heat(0.8, 0.4, 0.3),
    "sparsemax": Heat(2, 1, 0.7),
}


@pytest.fixture(params=[LANES, 1], ids=["abreast", "alone"])
def abreast(request, monkeypatch):
    """Tiles of either shape, whatever the sequences' length."""
    where = "tprog.learners.network.kernel.engine.sequences_abreast"
    monkeypatch.setattr(where, lambda modules, sizes: request.param)
    return request.param


def as_torch_reads_it(a, count, abreast, pool, starts):
    """The kernel's noise, as [choices] and [examples, positions, draws]."""
    widths = [a.cardinality] * a.embeddings
    widths += [a.noise_width(group.kind) for group in a.groups for _ in range(group.count)]
    column = padded(rows_for(a.length, abreast)) * LANES

    def draws(start, width):
        columns = pool[start:][: width * column].reshape(width, column // abreast, abreast)
        return columns.T[:, : a.length]

    nothing = np.zeros((abreast, a.length, 0))
    tiles = [np.dstack([nothing, *map(draws, tile, widths)]) for tile in starts[0]]
    choices = pool[starts[0, 0, -1] :][: a.end_of("choice")]
    return torch.tensor(choices).double(), torch.tensor(np.concatenate(tiles)[:count])


def assert_matches_pytorch(a, parameters, heat, abreast, rng):
    """Returns PyTorch's gradients by name."""
    examples = random_examples(a, 2 * LANES + 3, rng)
    by_sequence = heat.sparse_share == 0
    engine = KernelEngine(a, len(examples), Recipe(loss_by_sequence=by_sequence))
    engine.state(0)[0] = parameters
    setting = np.array([[heat.temperature, heat.sparse_share, heat.uniform_share, 0, 0, 0]], "f4")
    loss, gradient, noise = engine.gradient(examples, setting, rng)

    network, leaf = Network(a), torch.tensor(parameters).double().requires_grad_()
    choice_noise, position_noise = as_torch_reads_it(a, len(examples), abreast, *noise)
    tokens, targets, sizes = (torch.tensor(x).long() for x in vars(examples).values())
    weights = network.weights(leaf, choice_noise, heat)
    stream = network.stream(weights, tokens, sizes, position_noise, heat)
    expected = cross_entropy(network.logits(weights, stream, sizes), targets, by_sequence)
    expected.backward()

    assert loss == pytest.approx(expected.item(), rel=1e-4)
    ours, theirs = a.unpack(gradient), a.unpack(leaf.grad.numpy())
    for name, wanted in theirs.items():
        tolerance = 2e-3 * np.abs(wanted).max() + 1e-6
        np.testing.assert_allclose(ours[name], wanted, atol=tolerance, rtol=0, err_msg=name)
    return theirs


@pytest.mark.parametrize("heat", HEATS.values(), ids=HEATS)
@pytest.mark.parametrize("switches", NETWORKS.values(), ids=NETWORKS)
def test_loss_and_every_gradient_match(switches, heat, abreast):
    a = replace(SMALL, **switches)
    rng = np.random.default_rng(1)
    theirs = assert_matches_pytorch(a, random_parameters(a, rng, 0.3), heat, abreast, rng)
    if heat.sparse_share < 1:
        # Only a choice among one option has no gradient.
        assert all(g.any() or g.shape[-1] == 1 for g in theirs.values())


def test_skipping_weightless_reads_and_silent_units_changes_no_gradient(abreast):
    a = replace(SMALL, **ADAPTIVE)
    rng = np.random.default_rng(2)
    parameters = random_parameters(a, rng, 0.3)
    for name, values in a.unpack(parameters).items():
        if name.endswith(".reads"):
            # Weights around the cut-off, with the tokens as a choice that stays open.
            values[..., 1::2] -= rng.uniform(25, 45, values[..., 1::2].shape[-1])
        elif name.endswith("mlp.hidden"):
            values[:, -1] -= rng.uniform(0, 3, values.shape[-1])
            values[1:, -1] = -100

    wanted = assert_matches_pytorch(a, parameters, Heat(1, 0.1, 0.3), abreast, rng)

    fired = wanted["1.mlp.hidden"][0, -1] != 0
    assert 0 < fired.sum() < len(fired) / 2
    assert not wanted["1.numerical_mlp.hidden"][1].any()


@pytest.mark.parametrize("network", ["adaptive", "text"])
def test_two_threads_train_to_the_same_bits_as_one(network, abreast, monkeypatch):
    monkeypatch.setattr("tprog.learners.network.kernel.engine._LEAST_SHARED_WORK", 0)
    a = replace(SMALL, **NETWORKS[network])
    rng = np.random.default_rng(3)
    examples = random_examples(a, 200, rng)
    parameters = random_parameters(a, rng, 0.3)
    settings = np.array([[0.5, 0.4, 0.3, 0.05, 0.05, 0]] * 5, "f4")

    def trained(threads):
        engine = KernelEngine(a, 5 * LANES + 1, threads=threads)
        engine.state(0)[0] = parameters
        losses = engine.train(examples, settings, [np.random.default_rng(4)])
        return engine.state(0), losses, engine.predict([0], examples, settings[:1], None)

    alone = trained(1)
    assert (alone[0][0] != parameters).mean() > 0.5
    for ours, theirs in zip(trained(2), alone, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_only_long_sequences_in_a_large_network_run_alone():
    large = list_modules(replace(SMALL, heads=8, cardinality=64, length=64))
    assert sequences_abreast(large, np.full(5, 64)) == 1
    assert sequences_abreast(large, np.full(5, 6)) == LANES
    assert sequences_abreast(list_modules(SMALL), np.full(5, 6)) == LANES
