"""The start of the stream: tokens or their learned embeddings, positions and ones."""

import numpy as np

from tprog.learners.network.kernel.grid import activations, columns, matrix
from tprog.learners.network.kernel.lanes import spread, where
from tprog.learners.network.kernel.records import (
    GUESS,
    POOLING,
    POSITION,
    PRESENT,
    SIZE,
    TARGET,
    TOKEN,
    WEIGHT,
    Module,
    Net,
)
from tprog.learners.network.kernel.routines import routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward
from tprog.learners.network.kernel.workspace import category, fill, number, saved, sequence


@routine
def load_tile(
    net: Net,
    tokens: np.ndarray,
    targets: np.ndarray,
    sizes: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Put the `chosen` examples in the tile. -1 stands for a lone unscored marker."""
    n = 1
    for index in range(net.abreast):
        if chosen[index] >= 0:
            n = max(n, sizes[chosen[index]])
    net.n = n
    net.rows = (n + net.span - 1) // net.span
    batch = activations(net.batch, net.rows, 0)
    fill(columns(batch, TOKEN, 1), 0.0)
    fill(columns(batch, TARGET, 1), -1.0)
    for index in range(net.abreast):
        example = chosen[index]
        cells = sequence(net, batch, index)
        size = sizes[example] if example >= 0 else 0
        for i in range(size):
            cells[i, TOKEN] = tokens[example, i]
            cells[i, TARGET] = targets[example, i]
        # The first row is enough. The others follow from it, a vector at a time.
        for i in range(net.span):
            cells[i, POSITION] = i
            cells[i, SIZE] = max(size, 1)
            cells[i, WEIGHT] = weights[index]
    words = batch[0, SIZE] - (2 if net.end_marker else 1)
    share = 1 / (spread(net.length) if net.padded_pooling else words)
    for i in range(net.rows):
        positions = batch[0, POSITION] + i * net.span
        batch[i, POSITION] = positions
        batch[i, PRESENT] = where(positions < batch[0, SIZE], 1, 0)
        batch[i, POOLING] = where(positions > 0, where(positions <= words, share, 0), 0)
        batch[i, WEIGHT] = batch[0, WEIGHT]
    token = category(net.stream, net, np.int64(0))
    position = category(net.stream, net, net.inputs - 1)
    for c in range(net.k):
        for i in range(net.rows):
            token[i, c] = where(batch[i, TOKEN] == c, 1, 0)
            position[i, c] = where(batch[i, POSITION] == c, 1, 0)
    visible = activations(net.visible, net.rows, n)
    for j in range(n):
        present = where(batch[0, SIZE] > j, 1, 0)
        for i in range(net.rows):
            visible[i, j] = where(batch[i, POSITION] >= j, present, 0) if net.causal else present
    fill(number(net.stream, net, np.int64(0)), 1.0)


@routine
def store_guesses(net: Net, chosen: np.ndarray, guesses: np.ndarray) -> None:
    """Write the tile's labels to the `chosen` rows of `guesses` [examples, length]."""
    for index in range(net.abreast):
        if chosen[index] >= 0:
            cells = sequence(net, activations(net.batch, net.rows, 0), index)
            for i in range(1 if net.classifies else net.n):
                guesses[chosen[index], i] = int(cells[i, GUESS])


@routine
def embed(net: Net, module: Module) -> None:
    k = net.k
    z = category(net.stream, net, module.writes)
    table = matrix(net.parameters, net.dense_end + module.writes * k, net.words, net.embeddings * k)
    for index in range(net.abreast):
        batch = sequence(net, activations(net.batch, net.rows, 0), index)
        logits = sequence(net, z, index)
        draws = sequence(net, noise(net, np.int64(0)), index)
        for i in range(batch.rows):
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
    for index in range(net.abreast):
        batch = sequence(net, activations(net.batch, net.rows, 0), index)
        d_logits = sequence(net, d, index)
        for i in range(n):
            word = int(batch[i, TOKEN])
            for c in range(k if batch[i, PRESENT] else 0):
                table[word, c] += d_logits[i, c]
