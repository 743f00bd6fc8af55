"""Categorical heads: by predicate, by score, or both behind the uncertainty gate."""

import numpy as np

from tprog.learners.network.architecture import (
    FORBIDDEN,
    MATCH_FLOOR,
    NO_MATCH,
    TIE_BREAK,
)
from tprog.learners.network.kernel.gates import gate, gate_backward, gate_columns
from tprog.learners.network.kernel.grid import Grid, activations, matrix, rows
from tprog.learners.network.kernel.lanes import log, maximum, spread, twins, where
from tprog.learners.network.kernel.products import add_gradient, multiply, product
from tprog.learners.network.kernel.reads import input_gradients, inputs
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward, visible_width
from tprog.learners.network.kernel.twins import TwoRows, two_rows
from tprog.learners.network.kernel.workspace import (
    category,
    pitch,
    saved,
    sheet,
    square,
    visible_keys,
)

# The sheets that a head reads.
QUERY, KEY, VALUE = range(3)
# The sheets that it saves. `ASKED` is the query times the predicate or the scores.
ASKED, SOFT, ATTENTION, MATCHES = range(4)
# A gated head goes on with the first three again, for its scores. The last starts the gate's space.
_BY_SCORE = 4


def head_columns(k: int, gated: bool) -> int:
    if gated:
        return (_BY_SCORE + ATTENTION) * pitch(k) + gate_columns(k)
    return _BY_SCORE * pitch(k)


@inlined
def _branch(net: Net, module: Module, by_score: bool) -> Grid:
    return sheet(saved(net, module), _BY_SCORE if by_score and net.has_predicate else 0)


@inlined
def _bias(net: Net, i: int) -> TwoRows:
    return two_rows(matrix(net.bias, 0, net.n, net.length), i)


@routine
def _logits_of_matches(net: Net, matches: Grid, logits: Grid, draws: Grid) -> None:
    scale = spread(1 / np.sqrt(net.k))
    for i in range(0, net.n, 2):
        width = visible_width(logits, i, net.causal)
        match = two_rows(matches, i)
        visible = visible_keys(net, i)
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
        visible = visible_keys(net, i)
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
def _attend(net: Net, module: Module, by_score: bool) -> None:
    """Write the attention by predicate or by score."""
    k = net.k
    read = inputs(net, module, k)
    branch = _branch(net, module, by_score)
    asked = sheet(branch, ASKED)
    z = square(branch, ATTENTION)
    pairs = z if by_score else square(branch, MATCHES)
    weights = module.score if by_score else module.predicate
    multiply(asked, sheet(read, QUERY), matrix(net.weights, weights, k, k))
    multiply(pairs, asked, sheet(read, KEY).T)
    draws = rows(noise(net, net.length if by_score and net.has_predicate else 0), 0, net.n)
    if by_score:
        _logits_of_scores(net, z, draws)
    else:
        _logits_of_matches(net, pairs, z, draws)
    sample(net, z, square(branch, SOFT), net.causal)


@routine
def _attend_backward(net: Net, module: Module, by_score: bool, d: Grid, adds: bool) -> None:
    """From the gradient `d` of that attention, write or add the query's and the key's."""
    k = net.k
    read = inputs(net, module, k)
    d_read = input_gradients(net, module, k)
    branch = _branch(net, module, by_score)
    sample_backward(net, square(branch, SOFT), d, net.causal, 1 / np.sqrt(k))
    if not by_score:
        matches = square(branch, MATCHES)
        for j in range(d.cols):
            for i in range(j if net.causal else 0, d.rows):
                d[i, j] /= matches[i, j] + MATCH_FLOOR
    d_asked = sheet(activations(net.scratch, net.n, k), ASKED)
    weights = module.score if by_score else module.predicate
    multiply(d_asked, d, sheet(read, KEY))
    product(sheet(d_read, KEY), d.T, sheet(branch, ASKED), adds)
    add_gradient(matrix(net.gradients, weights, k, k), sheet(read, QUERY).T, d_asked)
    product(sheet(d_read, QUERY), d_asked, matrix(net.weights, weights, k, k).T, adds)


@routine
def head(net: Net, module: Module) -> None:
    own = saved(net, module)
    attention = square(own, ATTENTION)
    _attend(net, module, not net.has_predicate)
    if net.has_predicate and net.has_score:
        _attend(net, module, np.bool_(True))
        gate(net, module, attention, sheet(own, _BY_SCORE + ATTENTION))
    value = sheet(inputs(net, module, net.k), VALUE)
    multiply(category(net.stream, net, module.writes), attention, value)


@routine
def head_backward(net: Net, module: Module) -> None:
    own = saved(net, module)
    scratch = activations(net.scratch, net.n, net.k)
    d_out = category(net.stream_gradient, net, module.writes)
    d = square(scratch, ATTENTION)
    multiply(d, d_out, sheet(inputs(net, module, net.k), VALUE).T)
    multiply(sheet(input_gradients(net, module, net.k), VALUE), square(own, ATTENTION).T, d_out)
    gated = bool(net.has_predicate and net.has_score)
    if gated:
        d_space = sheet(scratch, _BY_SCORE + ATTENTION)
        gate_backward(net, module, sheet(own, _BY_SCORE + ATTENTION), d, d_space)
        _attend_backward(net, module, np.bool_(True), square(d_space, 0), np.bool_(False))
    _attend_backward(net, module, not net.has_predicate, d, gated)
