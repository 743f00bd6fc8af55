"""The linear readout and its cross-entropy."""

from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix
from tprog.learners.network.kernel.lanes import exp, log, maximum, spread, total, where
from tprog.learners.network.kernel.linear import project_backward
from tprog.learners.network.kernel.products import product
from tprog.learners.network.kernel.records import GUESS, POOLING, TARGET, WEIGHT, Net
from tprog.learners.network.kernel.routines import inlined, routine

# The readout takes so many columns of the stream at a time, so that their weights stay in cache.
_COLUMNS_AT_ONCE = 60


@inlined
def _part(net: Net, stream: int, first: int) -> Grid:
    count = min(_COLUMNS_AT_ONCE, net.stream_width - first)
    return columns(activations(stream, net.n, 0), first, count)


@routine
def score(net: Net) -> None:
    """Add the tile to `net.loss`, note its labels, and leave the gradient in the logits' place."""
    n = net.n
    labels = net.labels
    batch = activations(net.batch, n, 0)
    logits = activations(net.logits, n, labels)
    for first in range(0, net.stream_width, _COLUMNS_AT_ONCE):
        part = _part(net, net.stream, first)
        weights = matrix(net.weights, net.readout + first * labels, part.cols, labels)
        product(logits, part, weights, first > 0)
    if net.classifies:
        for label in range(labels):
            mean = spread(0)
            for i in range(n):
                mean += batch[i, POOLING] * logits[i, label]
            logits[0, label] = mean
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
            d_mean = logits[0, label]
            for i in range(n):
                logits[i, label] = batch[i, POOLING] * d_mean


@routine
def score_backward(net: Net) -> None:
    """The readout sees every variable, so this starts the gradient of the whole stream."""
    d_logits = activations(net.logits, net.n, net.labels)
    for first in range(0, net.stream_width, _COLUMNS_AT_ONCE):
        part = _part(net, net.stream, first)
        d_part = _part(net, net.stream_gradient, first)
        project_backward(net, net.readout + first * net.labels, part, d_part, d_logits)
