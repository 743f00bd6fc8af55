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
from tprog.learners.network.kernel.lanes import is_positive, maximum, spread, where
from tprog.learners.network.kernel.pairs import (
    ask,
    ask_backward,
    cell_notes,
    compare,
    mix,
    mix_backward,
    note_cells,
)
from tprog.learners.network.kernel.reads import input_gradients, inputs
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import (
    dot_rows,
    first_seeing,
    noise,
    sample,
    sample_backward,
    samples_are_softmaxes,
    take_logarithms,
    visible_width,
)
from tprog.learners.network.kernel.workspace import (
    by_position,
    category,
    notes,
    pitch,
    row_figures,
    saved,
    sheet,
    square,
    visible_keys,
)

# The sheets that a head reads.
_READS = 3
QUERY, KEY, VALUE = range(_READS)
# The sheets that it saves. `ASKED` is the query times the predicate or the scores.
SOFT, ASKED, ATTENTION, MATCHES = range(4)
# A gated head goes on with the first three again, for its scores. The last starts the gate's space.
_BY_SCORE = 4


def head_columns(k: int, gated: bool) -> int:
    if gated:
        return (_BY_SCORE + ATTENTION) * pitch(k) + gate_columns(k)
    return _BY_SCORE * pitch(k)


def head_notes(length: int, k: int) -> int:
    return _READS * cell_notes(length, k)


@inlined
def _cells(net: Net, module: Module, read: int) -> Grid:
    """The notes of where the QUERY, the KEY or the VALUE is not 0."""
    each = module.note_count // _READS
    return rows(notes(net.tile_notes, module), read * each, each)


@inlined
def _weights(net: Net, address: int, module: Module, by_score: bool) -> Grid:
    """The scores or the predicate, or their gradient."""
    return matrix(address, module.score if by_score else module.predicate, net.k, net.k)


@inlined
def _branch(net: Net, module: Module, by_score: bool) -> Grid:
    return sheet(saved(net, module), _BY_SCORE if by_score and net.has_predicate else 0)


@inlined
def _soft(net: Net, branch: Grid) -> Grid:
    return square(net, branch, ATTENTION if samples_are_softmaxes(net) else SOFT)


@routine
def _logits_of_matches(net: Net, matches: Grid, logits: Grid, draws: Grid) -> None:
    visible = visible_keys(net)
    found = row_figures(net, matches)
    dot_rows(net, found, matches, visible, net.causal)
    for i in range(net.rows):
        # A query without a match attends to the start marker.
        matches[i, 0] += where(found[i, 0] < NO_MATCH, 1, 0)
    take_logarithms(net, logits, matches, MATCH_FLOOR)
    bias = by_position(net, net.bias)
    scale = spread(1 / np.sqrt(net.k))
    for j in range(net.n):
        for i in range(first_seeing(net, j, net.causal), net.rows):
            logit = logits[i, j] + bias[i, j]
            logits[i, j] = where(is_positive(visible[i, j]), logit * scale + draws[i, j], FORBIDDEN)


@routine
def _logits_of_scores(net: Net, scores: Grid, draws: Grid) -> None:
    visible = visible_keys(net)
    bias = by_position(net, net.bias)
    scale = spread(1 / np.sqrt(net.k))
    for i in range(net.rows):
        width = visible_width(net, scores, i, net.causal)
        top = scores[i, 0]
        for j in range(1, width):
            top = maximum(top, where(is_positive(visible[i, j]), scores[i, j], FORBIDDEN))
        for j in range(width):
            # The tiny bias survives rounding only beside a best score of 0.
            logit = (scores[i, j] - top) + TIE_BREAK * bias[i, j]
            scores[i, j] = where(is_positive(visible[i, j]), logit * scale + draws[i, j], FORBIDDEN)


@routine
def _attend(net: Net, module: Module, by_score: bool) -> None:
    """Write the attention by predicate or by score."""
    read = inputs(net, module, net.k)
    branch = _branch(net, module, by_score)
    asked = sheet(branch, ASKED)
    z = square(net, branch, ATTENTION)
    pairs = z if by_score else square(net, branch, MATCHES)
    weights = _weights(net, net.weights, module, by_score)
    ask(net, asked, sheet(read, QUERY), weights, _cells(net, module, QUERY))
    compare(net, pairs, asked, sheet(read, KEY), _cells(net, module, KEY))
    draws = noise(net, net.length if by_score and net.has_predicate else 0)
    if by_score:
        _logits_of_scores(net, z, draws)
    else:
        _logits_of_matches(net, pairs, z, draws)
    sample(net, z, _soft(net, branch), net.causal)


@routine
def _attend_backward(net: Net, module: Module, by_score: bool, d: Grid, adds: bool) -> None:
    """From the gradient `d` of that attention, write or add the query's and the key's."""
    k = net.k
    read = inputs(net, module, k)
    d_read = input_gradients(net, module, k)
    branch = _branch(net, module, by_score)
    sample_backward(net, _soft(net, branch), d, net.causal, 1 / np.sqrt(k))
    if not by_score:
        matches = square(net, branch, MATCHES)
        for j in range(d.cols):
            for i in range(first_seeing(net, j, net.causal), d.rows):
                d[i, j] /= matches[i, j] + MATCH_FLOOR
    d_asked = sheet(activations(net.scratch, net.rows, k), ASKED)
    cells = _cells(net, module, KEY)
    mix(net, d_asked, d, sheet(read, KEY), cells)
    mix_backward(net, sheet(d_read, KEY), d, sheet(branch, ASKED), cells, adds)
    weights = _weights(net, net.weights, module, by_score)
    d_weights = _weights(net, net.gradients, module, by_score)
    query = sheet(read, QUERY)
    cells = _cells(net, module, QUERY)
    ask_backward(net, sheet(d_read, QUERY), d_weights, d_asked, query, weights, cells, adds)


@routine
def head(net: Net, module: Module) -> None:
    own = saved(net, module)
    attention = square(net, own, ATTENTION)
    read = inputs(net, module, net.k)
    for index in range(_READS):
        note_cells(net, sheet(read, index), _cells(net, module, index))
    _attend(net, module, not net.has_predicate)
    if net.has_predicate and net.has_score:
        _attend(net, module, np.bool_(True))
        gate(net, module, attention, sheet(own, _BY_SCORE + ATTENTION))
    cells = _cells(net, module, VALUE)
    mix(net, category(net.stream, net, module.writes), attention, sheet(read, VALUE), cells)


@routine
def head_backward(net: Net, module: Module) -> None:
    own = saved(net, module)
    scratch = activations(net.scratch, net.rows, net.k)
    d_out = category(net.stream_gradient, net, module.writes)
    d = square(net, scratch, ATTENTION)
    cells = _cells(net, module, VALUE)
    compare(net, d, d_out, sheet(inputs(net, module, net.k), VALUE), cells)
    d_value = sheet(input_gradients(net, module, net.k), VALUE)
    mix_backward(net, d_value, square(net, own, ATTENTION), d_out, cells, np.bool_(False))
    gated = bool(net.has_predicate and net.has_score)
    if gated:
        d_space = sheet(scratch, _BY_SCORE + ATTENTION)
        gate_backward(net, module, sheet(own, _BY_SCORE + ATTENTION), d, d_space)
        _attend_backward(net, module, np.bool_(True), square(net, d_space, 0), np.bool_(False))
    _attend_backward(net, module, not net.has_predicate, d, gated)
