"""Whole training steps: sample, run every tile forward and backward, and apply Adam."""

import numpy as np

from tprog.learners.network import schedule
from tprog.learners.network.kernel import records
from tprog.learners.network.kernel.grid import FLOAT, Grid, matrix
from tprog.learners.network.kernel.heads import head, head_backward
from tprog.learners.network.kernel.inputs import embed, embed_backward, load_tile, store_guesses
from tprog.learners.network.kernel.lanes import NO_DENORMALS, swap_float_mode
from tprog.learners.network.kernel.mlps import mlp, mlp_backward
from tprog.learners.network.kernel.readout import score, score_backward
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import routine, vectorised
from tprog.learners.network.kernel.sampling import sample_choices
from tprog.learners.network.kernel.sums import sum_head, sum_head_backward

SCORE, DIFFERENTIATE, TRAIN = range(3)
# The rows of `state`.
PARAMETERS, MEAN, SQUARE, GRADIENTS = range(4)


@vectorised
def _set_weights(net: Net) -> None:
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


def run_steps(
    nets: np.ndarray,
    modules: np.ndarray,
    choices: np.ndarray,
    state: np.ndarray,
    tokens: np.ndarray,
    targets: np.ndarray,
    sizes: np.ndarray,
    batches: np.ndarray,
    pool: np.ndarray,
    draws: np.ndarray,
    settings: np.ndarray,
    weights: np.ndarray,
    pending: np.ndarray,
    losses: np.ndarray,
    guesses: np.ndarray,
    mode: int,
) -> None:
    """Run a step for each row of `batches` [steps, tiles, lanes]; `engine.py` builds the rest.

    `draws` [steps, tiles, modules + 1] says where in the `pool` each module's noise starts, and
    last where that of the choices does. `weights`, shaped as `batches`, is the weight of an
    example's labels in the loss. SCORE writes the labels it gives to `guesses`, like `targets`.
    """
    net = nets[0]
    before = swap_float_mode(NO_DENORMALS)
    for step in range(len(batches)):
        net.coldness = 1 / settings[step, schedule.TEMPERATURE]
        net.sparse_share = settings[step, schedule.SPARSE_SHARE]
        net.uniform_share = settings[step, schedule.UNIFORM_SHARE]
        net.loss = 0
        net.noise = np.int64(pool.ctypes.data) + FLOAT * draws[step, 0, len(modules)]
        sample_choices(net, choices, mode < 0)
        _set_weights(net)
        for tile in range(batches.shape[1]):
            load_tile(net, tokens, targets, sizes, batches[step, tile], weights[step, tile])
            for index in range(len(modules)):
                module = modules[index]
                net.noise = np.int64(pool.ctypes.data) + FLOAT * draws[step, tile, index]
                if module.kind == records.HEAD:
                    head(net, module)
                elif module.kind == records.SUM:
                    sum_head(net, module)
                elif module.kind == records.EMBEDDING:
                    embed(net, module)
                else:
                    mlp(net, module)
            score(net)
            if mode == SCORE:
                store_guesses(net, batches[step, tile], guesses)
                continue
            score_backward(net)
            for index in range(len(modules) - 1, -1, -1):
                module = modules[index]
                if module.kind == records.HEAD:
                    head_backward(net, module)
                elif module.kind == records.SUM:
                    sum_head_backward(net, module)
                elif module.kind == records.EMBEDDING:
                    embed_backward(net, module)
                else:
                    mlp_backward(net, module)
        losses[step] = net.loss
        if mode != SCORE:
            sample_choices(net, choices, mode > 0)
        if mode == TRAIN:
            _update(net, state, tokens, batches[step], pending, settings[step])
    swap_float_mode(before)


@routine
def _update(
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
                        _adam(state, first, first + width, clip, rate, np.float32(0))
                    pending[word] = not sweep
