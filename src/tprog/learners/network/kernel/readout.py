"""The linear readout and its cross-entropy."""

import numpy as np

from tprog.learners.network.kernel.gradients import (
    add_gradient_from,
    can_transpose,
    room_to_transpose,
    transpose_into,
    transposed,
)
from tprog.learners.network.kernel.grid import (
    Grid,
    activations,
    columns,
    floats,
    matrix,
    rows_as_lanes,
)
from tprog.learners.network.kernel.lanes import LANES, exp, log, maximum, spread, total, where
from tprog.learners.network.kernel.prefetch import expect, expect_nothing
from tprog.learners.network.kernel.products import multiply, product
from tprog.learners.network.kernel.records import (
    GUESS,
    POOLING,
    POSITION,
    TARGET,
    TOKEN,
    WEIGHT,
    Net,
)
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import category, fill, over_positions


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


@inlined
def _looked_up(net: Net) -> int:
    """How many variables, from the first, have their weights looked up since they are one-hot."""
    is_lone = net.abreast == 1
    return net.inputs if is_lone and not net.embeddings and can_transpose(net.labels) else 0


@routine
def _look_up(net: Net, matrices: int, by_position: Grid, backward: bool) -> None:
    """Add to each position the rows for its token and its index or, `backward`, add it to them."""
    batch = floats(activations(net.batch, net.rows, 0), 0, 1)
    for index, column in enumerate((TOKEN, POSITION)):
        table = rows_as_lanes(_weights(net, matrices, index, _part(net, net.stream, index)))
        for i in range(net.n):
            row = columns(table, int(batch[i, column]), 1)
            own = columns(by_position, i, 1)
            target = row if backward else own
            for j in range(row.rows):
                target[j, 0] = own[j, 0] + row[j, 0]


@routine
def score(net: Net) -> None:
    """Add the tile to `net.loss`, note its labels, and leave the gradient in the logits' place."""
    n = net.rows
    labels = net.labels
    batch = activations(net.batch, n, 0)
    logits = activations(net.logits, n, labels)
    first = _looked_up(net)
    if first:
        by_position = room_to_transpose(net, labels // LANES, n)
        fill(by_position, 0.0)
        _look_up(net, net.weights, by_position, np.bool_(False))
        transpose_into(logits, by_position)
    for index in range(first, net.categories + 1):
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
    first = _looked_up(net)
    if first:
        _look_up(net, net.gradients, d_transposed, np.bool_(True))
    for index in range(first, net.categories + 1):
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
