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
from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix, rows
from tprog.learners.network.kernel.lanes import (
    LEAST_EXPONENT,
    exp,
    log,
    maximum,
    minimum,
    spread,
    twins,
    where,
)
from tprog.learners.network.kernel.linear import category, project, read, read_backward
from tprog.learners.network.kernel.mlps import perceptron, perceptron_backward
from tprog.learners.network.kernel.products import add_gradient, multiply, product
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward, visible_width
from tprog.learners.network.kernel.twins import TwoRows, two_rows

# A head saves sheets of k columns. One by scores alone needs no `MATCHES`, and a gated head keeps
# its scores' part in the last four. `ASKED` is the query times the predicate or the scores.
QUERY, KEY, VALUE, ASKED, SOFT, ATTENTION, MATCHES = range(7)
ASKED_BY_SCORE, SOFT_BY_SCORE, DIFFERENCE, SLOPE = range(7, 11)
# After its sheets come the gate's value and a perceptron's space, with the divergence as input.
GATE = 11
GATE_SPACE = GATE_UNITS + 3


def head_columns(k: int, gated: bool) -> int:
    return GATE * k + 1 + GATE_SPACE if gated else ASKED_BY_SCORE * k


@inlined
def _sheet(space: Grid, index: int) -> Grid:
    """[n, k]; `space` is its first sheet."""
    return columns(space, index * space.cols, space.cols)


@inlined
def _square(space: Grid, index: int) -> Grid:
    """[queries, keys]"""
    return columns(space, index * space.cols, space.rows)


@inlined
def _bias(net: Net, i: int) -> TwoRows:
    return two_rows(matrix(net.bias, 0, net.n, net.length), i)


@inlined
def _visible(net: Net, i: int) -> TwoRows:
    return two_rows(activations(net.visible, net.n, net.n), i)


@routine
def _logits_of_matches(net: Net, matches: Grid, logits: Grid, draws: Grid) -> None:
    scale = spread(1 / np.sqrt(net.k))
    for i in range(0, net.n, 2):
        width = visible_width(logits, i, net.causal)
        match = two_rows(matches, i)
        visible = _visible(net, i)
        found = twins(0)
        for j in range(width):
            found += match[j] * visible[j]
        # A query without a match attends to the start marker.
        match[0] += where(found < NO_MATCH, 1, 0)
        z = two_rows(logits, i)
        bias = _bias(net, i)
        draw = two_rows(draws, i)
        for j in range(width):
            logit = log(match[j] + MATCH_FLOOR) + bias[j]
            z[j] = where(visible[j] > 0, logit * scale + draw[j], FORBIDDEN)


@routine
def _logits_of_scores(net: Net, scores: Grid, draws: Grid) -> None:
    scale = spread(1 / np.sqrt(net.k))
    for i in range(0, net.n, 2):
        width = visible_width(scores, i, net.causal)
        z = two_rows(scores, i)
        visible = _visible(net, i)
        top = z[0]
        for j in range(1, width):
            top = maximum(top, where(visible[j] > 0, z[j], FORBIDDEN))
        bias = _bias(net, i)
        draw = two_rows(draws, i)
        for j in range(width):
            # The tiny bias survives rounding only beside a best score of 0.
            logit = (z[j] - top) + TIE_BREAK * bias[j]
            z[j] = where(visible[j] > 0, logit * scale + draw[j], FORBIDDEN)


@routine
def _attend(net: Net, module: Module, saved: Grid, by_score: bool) -> None:
    """Write the attention by predicate or by score."""
    is_second = by_score and net.has_predicate
    branch = _sheet(saved, ASKED_BY_SCORE - ASKED if is_second else 0)
    draws = rows(noise(net, net.length if is_second else 0), 0, net.n)
    asked = _sheet(branch, ASKED)
    z = _square(branch, ATTENTION)
    pairs = z if by_score else _square(saved, MATCHES)
    project(net, module.score if by_score else module.predicate, _sheet(saved, QUERY), asked)
    multiply(pairs, asked, _sheet(saved, KEY).T)
    if by_score:
        _logits_of_scores(net, z, draws)
    else:
        _logits_of_matches(net, pairs, z, draws)
    sample(net, z, _square(branch, SOFT), net.causal)


@routine
def _attend_backward(
    net: Net, module: Module, saved: Grid, by_score: bool, d: Grid, adds: bool
) -> None:
    """From the gradient `d` of that attention, write or add the query's and the key's."""
    k = net.k
    branch = _sheet(saved, ASKED_BY_SCORE - ASKED if by_score and net.has_predicate else 0)
    sample_backward(net, _square(branch, SOFT), d, net.causal, 1 / np.sqrt(k))
    if not by_score:
        matches = _square(saved, MATCHES)
        for j in range(d.cols):
            for i in range(j if net.causal else 0, d.rows):
                d[i, j] /= matches[i, j] + MATCH_FLOOR
    scratch = activations(net.scratch, net.n, k)
    d_asked = _sheet(scratch, ASKED)
    weights = module.score if by_score else module.predicate
    multiply(d_asked, d, _sheet(saved, KEY))
    product(_sheet(scratch, KEY), d.T, _sheet(branch, ASKED), adds)
    add_gradient(matrix(net.gradients, weights, k, k), _sheet(saved, QUERY).T, d_asked)
    product(_sheet(scratch, QUERY), d_asked, matrix(net.weights, weights, k, k).T, adds)


@routine
def _measure_divergence(net: Net, attention: Grid, slopes: Grid, divergence: Grid) -> None:
    """Jensen-Shannon divergence from the reference attention, and its derivative."""
    share = spread(net.uniform_share)
    for i in range(0, attention.rows, 2):
        width = visible_width(attention, i, net.causal)
        p = two_rows(attention, i)
        slope = two_rows(slopes, i)
        visible = _visible(net, i)
        top = twins(0)
        keys = twins(0)
        for j in range(width):
            top = maximum(top, p[j])
            keys += visible[j]
        low = share / maximum(keys, 1)
        high = low + (1 - share)
        peaks = twins(0)
        twice = twins(0)
        for j in range(width):
            q = where(p[j] == top, high, low * visible[j])
            log_mean = log(0.5 * (p[j] + q) + DIVERGENCE_FLOOR)
            peaks += where(p[j] == top, 1, 0)
            twice -= q * log_mean
            slope[j] = log_mean
        for j in range(width):
            ratio = log(p[j] + DIVERGENCE_FLOOR) - slope[j]
            twice += p[j] * ratio
            slope[j] = 0.5 * ratio
        twice += peaks * high * log(high + DIVERGENCE_FLOOR)
        twice += (keys - peaks) * low * log(low + DIVERGENCE_FLOOR)
        two_rows(divergence, i)[0] = 0.5 * twice


@routine
def _gate(net: Net, module: Module, saved: Grid) -> None:
    """Mix the scores' attention into the predicate's, and keep their difference."""
    attention = _square(saved, ATTENTION)
    gate = columns(saved, GATE * net.k, 1)
    space = columns(gate, 1, GATE_SPACE)
    _measure_divergence(net, attention, _square(saved, SLOPE), space)
    perceptron(net, module, space, np.int64(1), gate)
    draws = noise(net, 2 * net.length)
    for i in range(gate.rows):
        against = (draws[i, 1] - draws[i, 0] - gate[i, 0]) * net.coldness
        opened = 1 / (1 + exp(minimum(against, -LEAST_EXPONENT)))
        gate[i, 0] = where(against > -LEAST_EXPONENT, 0, opened)
    _attend(net, module, saved, np.bool_(True))
    for i in range(0, gate.rows, 2):
        g = two_rows(gate, i)[0]
        mixed = two_rows(attention, i)
        difference = two_rows(_square(saved, DIFFERENCE), i)
        for j in range(visible_width(attention, i, net.causal)):
            by_predicate = mixed[j]
            by_score = difference[j]
            mixed[j] = g * by_predicate + (1 - g) * by_score
            difference[j] = by_predicate - by_score


@routine
def _gate_backward(net: Net, module: Module, saved: Grid, d: Grid, d_by_score: Grid) -> None:
    """Split the mixture's gradient `d`, leaving in it that of the predicate's attention."""
    gate = columns(saved, GATE * net.k, 1)
    d_gate = columns(activations(net.scratch, net.n, 0), GATE * net.k, 1)
    d_space = columns(d_gate, 1, GATE_SPACE)
    for i in range(0, d.rows, 2):
        g = two_rows(gate, i)[0]
        d_mixed = two_rows(d, i)
        d_scored = two_rows(d_by_score, i)
        difference = two_rows(_square(saved, DIFFERENCE), i)
        d_g = twins(0)
        for j in range(visible_width(d, i, net.causal)):
            d_g += d_mixed[j] * difference[j]
            d_scored[j] = (1 - g) * d_mixed[j]
        two_rows(d_gate, i)[0] = g * (1 - g) * net.coldness * d_g
    perceptron_backward(net, module, columns(gate, 1, GATE_SPACE), d_space, np.int64(1), d_gate)
    for i in range(0, d.rows, 2):
        g = two_rows(gate, i)[0]
        d_divergence = two_rows(d_space, i)[0]
        d_mixed = two_rows(d, i)
        slope = two_rows(_square(saved, SLOPE), i)
        for j in range(visible_width(d, i, net.causal)):
            d_mixed[j] = g * d_mixed[j] + d_divergence * slope[j]


@routine
def head(net: Net, module: Module) -> None:
    saved = columns(activations(net.saved, net.n, 0), module.saved, net.k)
    options = module.categories
    read(net, module.reads, np.int64(3), options, np.int64(0), columns(saved, 0, 3 * net.k))
    _attend(net, module, saved, not net.has_predicate)
    if net.has_predicate and net.has_score:
        _gate(net, module, saved)
    out = category(net.stream, net, module.writes)
    multiply(out, _square(saved, ATTENTION), _sheet(saved, VALUE))


@routine
def head_backward(net: Net, module: Module) -> None:
    saved = columns(activations(net.saved, net.n, 0), module.saved, net.k)
    scratch = activations(net.scratch, net.n, net.k)
    gated = bool(net.has_predicate and net.has_score)
    d_out = category(net.stream_gradient, net, module.writes)
    d = _square(scratch, ATTENTION)
    multiply(d, d_out, _sheet(saved, VALUE).T)
    multiply(_sheet(scratch, VALUE), _square(saved, ATTENTION).T, d_out)
    if gated:
        d_by_score = _square(scratch, DIFFERENCE)
        _gate_backward(net, module, saved, d, d_by_score)
        _attend_backward(net, module, saved, np.bool_(True), d_by_score, np.bool_(False))
    _attend_backward(net, module, saved, not net.has_predicate, d, gated)
    d_reads = columns(scratch, 0, 3 * net.k)
    read_backward(net, module.reads, np.int64(3), module.categories, np.int64(0), d_reads)
