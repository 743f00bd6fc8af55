"""The linear readout and its cross-entropy."""

from tprog.learners.network.kernel.grid import activations
from tprog.learners.network.kernel.lanes import (
    exp,
    keep_out_of_line,
    log,
    maximum,
    routine,
    spread,
    total,
    where,
)
from tprog.learners.network.kernel.linear import project, project_backward
from tprog.learners.network.kernel.records import GUESS, POOLING, TARGET, WEIGHT, Net


@routine
def score(net: Net) -> None:
    """Add the tile to `net.loss`, note its labels, and leave the gradient in the logits' place."""
    keep_out_of_line()
    n = net.n
    labels = net.labels
    batch = activations(net.batch, n, 0)
    logits = activations(net.logits, n, labels)
    project(net, net.readout, activations(net.stream, n, net.stream_width), logits)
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
    n = net.n
    width = net.stream_width
    stream = activations(net.stream, n, width)
    d_stream = activations(net.stream_gradient, n, width)
    project_backward(net, net.readout, stream, d_stream, activations(net.logits, n, net.labels))
