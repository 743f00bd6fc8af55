"""The linear readout and its cross-entropy."""

from tprog.learners.network.kernel.gradients import add_gradient_from, transposed
from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix
from tprog.learners.network.kernel.lanes import exp, log, maximum, spread, total, where
from tprog.learners.network.kernel.prefetch import expect, expect_nothing
from tprog.learners.network.kernel.products import multiply, product
from tprog.learners.network.kernel.records import GUESS, POOLING, TARGET, WEIGHT, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import category, over_positions


@inlined
def _part(net: Net, stream: int, index: int) -> Grid:
    """A categorical variable or, after the last, all the numbers."""
    return columns(
        category(stream, net, index), 0, net.k if index < net.categories else net.numbers
    )


@inlined
def _weights(net: Net, address: int, index: int, part: Grid) -> Grid:
    return matrix(address, net.readout + index * net.k * net.labels, part.cols, net.labels)


@inlined
def _expect_part(net: Net, stream: int, matrices: int, index: int) -> None:
    part = _part(net, stream, index)
    if net.prefetches:
        expect(net, part)
        expect(net, _weights(net, matrices, index, part))


@routine
def score(net: Net) -> None:
    """Add the tile to `net.loss`, note its labels, and leave the gradient in the logits' place."""
    n = net.rows
    labels = net.labels
    batch = activations(net.batch, n, 0)
    logits = activations(net.logits, n, labels)
    for index in range(net.categories + 1):
        expect_nothing(net)
        _expect_part(net, net.stream, net.weights, index + 1)
        part = _part(net, net.stream, index)
        product(net, logits, part, _weights(net, net.weights, index, part), index > 0)
    if net.classifies:
        for label in range(labels):
            mean = spread(0)
            for i in range(n):
                mean += batch[i, POOLING] * logits[i, label]
            logits[0, label] = over_positions(net, mean)
    for i in range(1 if net.classifies else n):
        target = batch[i, TARGET]
        top = logits[i, 0]
        weight = where(target < 0, 0, batch[i, WEIGHT])
        guess = spread(0)
        for label in range(labels):
            guess = where(top < logits[i, label], label, guess)
            top = maximum(top, logits[i, label])
        batch[i, GUESS] = guess
        mass = spread(0)
        margin = spread(0)
        for label in range(labels):
            margin += where(target == label, top - logits[i, label], 0)
            logits[i, label] = exp(logits[i, label] - top)
            mass += logits[i, label]
        net.loss += total(weight * (margin + log(mass)))
        for label in range(labels):
            logits[i, label] = weight * (logits[i, label] / mass - where(target == label, 1, 0))
    if net.classifies:
        for label in range(labels):
            d_mean = over_positions(net, logits[0, label])
            for i in range(n):
                logits[i, label] = batch[i, POOLING] * d_mean


@routine
def score_backward(net: Net) -> None:
    """The readout sees every variable, so this starts the gradient of the whole stream."""
    d_logits = activations(net.logits, net.rows, net.labels)
    d_transposed = transposed(net, d_logits)
    for index in range(net.categories + 1):
        expect_nothing(net)
        _expect_part(net, net.stream_gradient, net.weights, index + 1)
        _expect_part(net, net.stream, net.gradients, index + 1)
        part = _part(net, net.stream, index)
        d_weights = _weights(net, net.gradients, index, part)
        add_gradient_from(net, d_weights, part, d_logits, d_transposed)
        # Tokens and positions are not learned.
        if net.embeddings or index >= net.inputs:
            d_part = _part(net, net.stream_gradient, index)
            multiply(net, d_part, d_logits, _weights(net, net.weights, index, part).T)
