"""Categorical heads: by predicate, by score, or both behind the uncertainty gate."""

import numpy as np

from tprog.learners.network.architecture import (
    DIVERGENCE_FLOOR,
    FORBIDDEN,
    GATE_UNITS,
    MATCH_FLOOR,
    NO_MATCH,
    TIE_BREAK,
)
from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix
from tprog.learners.network.kernel.lanes import exp, log, maximum, minimum, spread, where
from tprog.learners.network.kernel.linear import category, fill, project, read, read_backward
from tprog.learners.network.kernel.mlps import perceptron, perceptron_backward
from tprog.learners.network.kernel.products import add_gradient, add_product, multiply
from tprog.learners.network.kernel.records import PRESENT, Module, Net
from tprog.learners.network.kernel.routines import inlined, keep_out_of_line, routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward

# A head saves sheets of k columns. After the three that it reads comes a branch for its predicate
# or its scores; a gated head has both, and then the gate's sheets.
QUERY = 0
KEY = 1
VALUE = 2
FIRST_BRANCH = 3
SECOND_BRANCH = 8
MIXED = 13
SLOPE = 14
GATE = 15
ASKED, PAIRS, SPARSE, SOFT, ATTENTION = range(5)
# The gate's columns: its value, then a perceptron's space with the divergence as input.
GATE_SPACE = GATE_UNITS + 3


def head_columns(k: int, gated: bool) -> int:
    return GATE * k + 1 + GATE_SPACE if gated else SECOND_BRANCH * k


@inlined
def _sheet(space: Grid, index: int) -> Grid:
    """[n, k]; `space` is its first sheet."""
    return columns(space, index * space.cols, space.cols)


@inlined
def _square(space: Grid, index: int) -> Grid:
    """[queries, keys]"""
    return columns(space, index * space.cols, space.rows)


@routine
def _attend(net: Net, saved: Grid, branch: Grid, weights: int, by_score: bool, draw: int) -> None:
    keep_out_of_line()
    pairs = _square(branch, PAIRS)
    z = _square(branch, SPARSE)
    project(net, weights, _sheet(saved, QUERY), _sheet(branch, ASKED))
    multiply(pairs, _sheet(branch, ASKED), _sheet(saved, KEY).T)
    n = net.n
    causal = net.causal
    scale = spread(1 / np.sqrt(net.k))
    batch = activations(net.batch, n, 0)
    draws = noise(net, draw)
    bias = matrix(net.bias, 0, net.length, net.length)
    for i in range(n):
        width = i + 1 if causal else n
        top = pairs[i, 0]
        if by_score:
            for j in range(width):
                top = maximum(top, where(batch[j, PRESENT] > 0, pairs[i, j], top))
        else:
            matches = spread(0)
            for j in range(width):
                matches += pairs[i, j] * batch[j, PRESENT]
            pairs[i, 0] += where(matches < NO_MATCH, 1, 0)
        for j in range(width):
            if by_score:
                logit = (pairs[i, j] - top) + TIE_BREAK * spread(bias[i, j])
            else:
                logit = log(pairs[i, j] + MATCH_FLOOR) + bias[i, j]
            z[i, j] = where(batch[j, PRESENT] > 0, logit * scale + draws[i, j], FORBIDDEN)
    sample(net, z, _square(branch, SOFT), _square(branch, ATTENTION), causal)


@routine
def _attend_backward(
    net: Net, saved: Grid, branch: Grid, weights: int, by_score: bool, d: Grid, d_reads: Grid
) -> None:
    """From the gradient `d` of the attention, add the query's and key's to `d_reads`."""
    keep_out_of_line()
    sample_backward(net, _square(branch, SPARSE), _square(branch, SOFT), d, net.causal)
    pairs = _square(branch, PAIRS)
    scale = spread(1 / np.sqrt(net.k))
    for j in range(d.cols):
        for i in range(j if net.causal else 0, d.rows):
            d[i, j] *= scale if by_score else scale / (pairs[i, j] + MATCH_FLOOR)
    d_asked = _sheet(activations(net.scratch, net.n, net.k), FIRST_BRANCH + ASKED)
    multiply(d_asked, d, _sheet(saved, KEY))
    add_product(_sheet(d_reads, KEY), d.T, _sheet(branch, ASKED))
    k = net.k
    add_gradient(matrix(net.gradients, weights, k, k), _sheet(saved, QUERY).T, d_asked)
    add_product(_sheet(d_reads, QUERY), d_asked, matrix(net.weights, weights, k, k).T)


@routine
def _measure_divergence(net: Net, attention: Grid, slope: Grid, divergence: Grid) -> None:
    """Jensen-Shannon divergence from the reference attention, and its derivative `slope`."""
    keep_out_of_line()
    batch = activations(net.batch, net.n, 0)
    share = spread(net.uniform_share)
    for i in range(attention.rows):
        width = i + 1 if net.causal else attention.cols
        top = spread(0)
        keys = spread(0)
        twice = spread(0)
        for j in range(width):
            top = maximum(top, attention[i, j])
            keys += batch[j, PRESENT]
        low = share / maximum(keys, 1)
        high = low + (1 - share)
        log_low = log(low + DIVERGENCE_FLOOR)
        log_high = log(high + DIVERGENCE_FLOOR)
        for j in range(width):
            p = attention[i, j]
            q = where(p == top, high, low * batch[j, PRESENT])
            log_mean = log(0.5 * (p + q) + DIVERGENCE_FLOOR)
            ratio = log(p + DIVERGENCE_FLOOR) - log_mean
            twice += p * ratio + q * (where(p == top, log_high, log_low) - log_mean)
            slope[i, j] = 0.5 * ratio
        divergence[i, 0] = 0.5 * twice


@routine
def _gate(net: Net, module: Module, saved: Grid) -> None:
    keep_out_of_line()
    by_predicate = _square(saved, FIRST_BRANCH + ATTENTION)
    by_score = _square(saved, SECOND_BRANCH + ATTENTION)
    mixed = _square(saved, MIXED)
    gate = columns(saved, GATE * net.k, 1)
    space = columns(saved, GATE * net.k + 1, GATE_SPACE)
    _measure_divergence(net, by_predicate, _square(saved, SLOPE), space)
    perceptron(net, module, space, np.int64(1), gate)
    draws = noise(net, 2 * net.length)
    for i in range(mixed.rows):
        against = (draws[i, 1] - draws[i, 0] - gate[i, 0]) * net.coldness
        g = where(against > 55, 0, 1 / (1 + exp(minimum(against, 55))))
        gate[i, 0] = g
        for j in range(mixed.cols):
            mixed[i, j] = g * by_predicate[i, j] + (1 - g) * by_score[i, j]


@routine
def _gate_backward(net: Net, module: Module, saved: Grid, d: Grid, d_by_score: Grid) -> None:
    """Split the mixture's gradient `d`, leaving in it that of the predicate's attention."""
    keep_out_of_line()
    by_predicate = _square(saved, FIRST_BRANCH + ATTENTION)
    by_score = _square(saved, SECOND_BRANCH + ATTENTION)
    slope = _square(saved, SLOPE)
    gate = columns(saved, GATE * net.k, 1)
    space = columns(saved, GATE * net.k + 1, GATE_SPACE)
    d_gate = columns(activations(net.scratch, net.n, 0), GATE * net.k, 1)
    d_space = columns(d_gate, 1, GATE_SPACE)
    for i in range(d.rows):
        g = gate[i, 0]
        d_g = spread(0)
        for j in range(i + 1 if net.causal else d.cols):
            d_g += d[i, j] * (by_predicate[i, j] - by_score[i, j])
            d_by_score[i, j] = (1 - g) * d[i, j]
        d_gate[i, 0] = g * (1 - g) * net.coldness * d_g
    perceptron_backward(net, module, space, d_space, np.int64(1), d_gate)
    for i in range(d.rows):
        for j in range(i + 1 if net.causal else d.cols):
            d[i, j] = gate[i, 0] * d[i, j] + d_space[i, 0] * slope[i, j]


@routine
def head(net: Net, module: Module) -> None:
    keep_out_of_line()
    saved = columns(activations(net.saved, net.n, 0), module.saved, net.k)
    options = module.categories
    gated = net.has_predicate and net.has_score
    read(net, module.reads, np.int64(3), options, np.int64(0), columns(saved, 0, 3 * net.k))
    weights = module.predicate if net.has_predicate else module.score
    _attend(net, saved, _sheet(saved, FIRST_BRANCH), weights, not net.has_predicate, np.int64(0))
    if gated:
        _attend(net, saved, _sheet(saved, SECOND_BRANCH), module.score, bool(gated), net.length)
        _gate(net, module, saved)
    attention = _square(saved, MIXED if gated else FIRST_BRANCH + ATTENTION)
    multiply(category(net.stream, net, module.writes), attention, _sheet(saved, VALUE))


@routine
def head_backward(net: Net, module: Module) -> None:
    keep_out_of_line()
    saved = columns(activations(net.saved, net.n, 0), module.saved, net.k)
    scratch = activations(net.scratch, net.n, net.k)
    options = module.categories
    gated = net.has_predicate and net.has_score
    d_out = category(net.stream_gradient, net, module.writes)
    d = _square(scratch, FIRST_BRANCH + PAIRS)
    attention = _square(saved, MIXED if gated else FIRST_BRANCH + ATTENTION)
    multiply(d, d_out, _sheet(saved, VALUE).T)
    multiply(_sheet(scratch, VALUE), attention.T, d_out)
    d_by_score = _square(scratch, MIXED)
    fill(columns(scratch, 0, 2 * net.k), 0.0)
    if gated:
        _gate_backward(net, module, saved, d, d_by_score)
    weights = module.predicate if net.has_predicate else module.score
    first = _sheet(saved, FIRST_BRANCH)
    _attend_backward(net, saved, first, weights, not net.has_predicate, d, scratch)
    if gated:
        second = _sheet(saved, SECOND_BRANCH)
        _attend_backward(net, saved, second, module.score, bool(gated), d_by_score, scratch)
    d_reads = columns(scratch, 0, 3 * net.k)
    read_backward(net, module.reads, np.int64(3), options, np.int64(0), d_reads)
