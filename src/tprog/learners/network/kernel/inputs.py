"""The start of the stream: tokens or their learned embeddings, positions and ones."""

import numpy as np

from tprog.learners.network.kernel.grid import activations, lane, matrix
from tprog.learners.network.kernel.lanes import LANES, spread, where
from tprog.learners.network.kernel.records import (
    GUESS,
    POOLING,
    PRESENT,
    TARGET,
    TOKEN,
    WEIGHT,
    Module,
    Net,
)
from tprog.learners.network.kernel.routines import routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward
from tprog.learners.network.kernel.workspace import category, fill, number, saved


@routine
def load_tile(
    net: Net,
    tokens: np.ndarray,
    targets: np.ndarray,
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Put the `chosen` examples in the lanes. A lane with -1 holds a lone unscored marker."""
    n = 1
    for index in range(LANES):
        if chosen[index] >= 0:
            n = max(n, sizes[chosen[index]])
    net.n = n
    batch = activations(net.batch, n, 0)
    for index in range(LANES):
        example = chosen[index]
        cells = lane(batch, index)
        size = sizes[example] if example >= 0 else 0
        words = size - 2 if net.end_marker else size - 1
        pooled = net.length if net.padded_pooling else words
        for i in range(n):
            cells[i, TOKEN] = tokens[example, i] if i < size else 0
            cells[i, TARGET] = targets[example, i] if i < size else -1
            cells[i, PRESENT] = 1 if i < max(size, 1) else 0
            cells[i, POOLING] = 1 / pooled if 0 < i <= words else 0.0
            cells[i, WEIGHT] = weights[index]
    token = category(net.stream, net, np.int64(0))
    position = category(net.stream, net, net.inputs - 1)
    for c in range(net.k):
        for i in range(n):
            token[i, c] = where(batch[i, TOKEN] == c, 1, 0)
            position[i, c] = 1 if i == c else 0
    visible = activations(net.visible, n, n)
    for j in range(n):
        for i in range(n):
            visible[i, j] = spread(0) if net.causal and j > i else batch[j, PRESENT]
    fill(number(net.stream, net, np.int64(0)), 1.0)


@routine
def store_guesses(net: Net, chosen: np.ndarray, guesses: np.ndarray) -> None:
    """Write the tile's labels to the `chosen` rows of `guesses` [examples, length]."""
    for index in range(LANES):
        if chosen[index] >= 0:
            cells = lane(activations(net.batch, net.n, 0), index)
            for i in range(1 if net.classifies else net.n):
                guesses[chosen[index], i] = int(cells[i, GUESS])


@routine
def embed(net: Net, module: Module) -> None:
    n = net.n
    k = net.k
    z = category(net.stream, net, module.writes)
    table = matrix(net.parameters, net.dense_end + module.writes * k, net.words, net.embeddings * k)
    for index in range(LANES):
        batch = lane(activations(net.batch, n, 0), index)
        logits = lane(z, index)
        draws = lane(noise(net, np.int64(0)), index)
        for i in range(n):
            word = int(batch[i, TOKEN])
            for c in range(k):
                logits[i, c] = table[word, c] + draws[i, c]
    sample(net, z, saved(net, module), np.int64(0))


@routine
def embed_backward(net: Net, module: Module) -> None:
    n = net.n
    k = net.k
    soft = saved(net, module)
    d = category(net.stream_gradient, net, module.writes)
    sample_backward(net, soft, d, np.int64(0), 1.0)
    table = matrix(net.gradients, net.dense_end + module.writes * k, net.words, net.embeddings * k)
    for index in range(LANES):
        batch = lane(activations(net.batch, n, 0), index)
        d_logits = lane(d, index)
        for i in range(n):
            word = int(batch[i, TOKEN])
            for c in range(k if batch[i, PRESENT] else 0):
                table[word, c] += d_logits[i, c]
