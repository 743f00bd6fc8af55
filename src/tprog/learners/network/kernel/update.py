"""From parameters to a step's weights, and from its gradients back to the parameters."""

import numpy as np

from tprog.learners.network import schedule
from tprog.learners.network.kernel.grid import Grid, matrix
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import routine, vectorised

# A step's tiles are dealt into shards, which add up their gradients apart. That fixes the order
# of every sum, so a step gives the same bits whether one thread runs the shards or one each.
SHARDS = 2
# The rows of `state`. Each shard has a row of gradients.
PARAMETERS, MEAN, SQUARE, GRADIENTS = range(4)


@vectorised
def set_weights(net: Net) -> None:
    """Copy all but the choices, rounding position encodings to the grid."""
    parameters = matrix(net.parameters, 0, 1, 0)
    weights = matrix(net.weights, 0, 1, 0)
    sinusoids = matrix(net.sinusoids, -net.scores_end, 1, 0)
    grid = np.float32(net.grid)
    for at in range(net.choices_end, net.dense_end):
        weights[0, at] = parameters[0, at]
    for at in range(net.scores_end, net.positions_end):
        weights[0, at] = np.rint((parameters[0, at] + sinusoids[0, at]) * grid) / grid


@vectorised
def gather_gradients(state: np.ndarray, first: int, last: int) -> None:
    """Move a range of the other shards' gradients into the first's."""
    cells = matrix(state.ctypes.data, first, state.shape[0], state.shape[1])
    for shard in range(1, SHARDS):
        for at in range(last - first):
            cells[GRADIENTS, at] += cells[GRADIENTS + shard, at]
            cells[GRADIENTS + shard, at] = 0


@vectorised
def _sum_of_squares(row: Grid) -> float:
    cells = matrix(row.address, 0, 1, 0)
    result = 0.0
    for at in range(row.cols):
        value = np.float64(cells[0, at])
        result += value * value
    return result


@vectorised
def _adam(state: np.ndarray, first: int, last: int, clip: float, rate: float, decay: float) -> None:
    """Update a range of parameters, and clear its gradients."""
    one = np.float32(1)
    epsilon = np.float32(schedule.ADAM_EPSILON)
    beta1 = np.float32(schedule.ADAM_BETAS[0])
    beta2 = np.float32(schedule.ADAM_BETAS[1])
    cells = matrix(state.ctypes.data, first, state.shape[0], state.shape[1])
    for at in range(last - first):
        gradient = cells[GRADIENTS, at] * clip
        mean = beta1 * cells[MEAN, at] + (one - beta1) * gradient
        square = beta2 * cells[SQUARE, at] + (one - beta2) * gradient * gradient
        move = rate * mean / (np.sqrt(square) + epsilon) + decay * cells[PARAMETERS, at]
        cells[PARAMETERS, at] -= move
        cells[MEAN, at] = mean
        cells[SQUARE, at] = square
        cells[GRADIENTS, at] = 0


@routine
def update(
    net: Net,
    state: np.ndarray,
    tokens: np.ndarray,
    batch: np.ndarray,
    pending: np.ndarray,
    setting: np.ndarray,
) -> None:
    """Clip and apply the gradients. Of the embeddings, only the batch's words move."""
    norm = _sum_of_squares(matrix(net.gradients, 0, 1, net.dense_end)) + 1e-12
    clip = np.float32(min(1.0, net.clip_norm / np.sqrt(norm)))
    rate = setting[schedule.RATE]
    decay = setting[schedule.DECAY]
    _adam(state, np.int64(0), net.scores_end, clip, setting[schedule.LOGIT_RATE], decay)
    _adam(state, net.scores_end, net.dense_end, clip, rate, decay)
    width = net.embeddings * net.k
    # The first sweep marks the words, and the second updates each of them once.
    for sweep in range(2 if width else 0):
        for tile in range(batch.shape[0]):
            for index in range(batch.shape[1]):
                for i in range(tokens.shape[1] if batch[tile, index] >= 0 else 0):
                    word = tokens[batch[tile, index], i]
                    if sweep and pending[word]:
                        first = net.dense_end + word * width
                        gather_gradients(state, first, first + width)
                        _adam(state, first, first + width, clip, rate, np.float32(0))
                    pending[word] = not sweep
