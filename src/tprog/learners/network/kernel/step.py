"""Whole training steps: sample, run every tile forward and backward, and apply Adam."""

import numpy as np

from tprog.learners.network import schedule
from tprog.learners.network.kernel import records
from tprog.learners.network.kernel.grid import FLOAT, columns, matrix
from tprog.learners.network.kernel.heads import head, head_backward
from tprog.learners.network.kernel.inputs import embed, embed_backward, load_tile, store_guesses
from tprog.learners.network.kernel.lanes import NO_DENORMALS, swap_float_mode
from tprog.learners.network.kernel.mlps import (
    expect_mlp_matrices,
    finish_mlp_gradient,
    mlp,
    mlp_backward,
    note_candidates,
)
from tprog.learners.network.kernel.prefetch import expect, expect_nothing
from tprog.learners.network.kernel.readout import score, score_backward
from tprog.learners.network.kernel.reads import (
    note_weighty,
    read,
    read_backward,
)
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import sample_choices, samples_are_softmaxes
from tprog.learners.network.kernel.sums import sum_head, sum_head_backward
from tprog.learners.network.kernel.update import (
    GRADIENTS,
    SHARDS,
    gather_gradients,
    set_weights,
    update,
)
from tprog.learners.network.kernel.workspace import category, saved

SCORE, DIFFERENTIATE, TRAIN = range(3)
# A step's phases: sampling the choices, a phase for each shard, and then the update.
PHASES = SHARDS + 2


@inlined
def _expect_matrices(net: Net, address: int, module: Module) -> None:
    if module.kind == records.MLP:
        expect_mlp_matrices(net, address, module)
    if module.predicate:
        expect(net, matrix(address, module.predicate, net.k, net.k))
    if module.score:
        expect(net, matrix(address, module.score, net.k, net.k))


@routine
def _expect_module(net: Net, module: Module, backward: bool) -> None:
    """Have the module's matrices fetched, and what it saved, while the one before it runs."""
    expect_nothing(net)
    if backward:
        _expect_matrices(net, net.gradients, module)
        if module.kind == records.HEAD or module.kind == records.MLP:
            # Both start with room for a softmax. An MLP's sample lies in the stream.
            unused = net.k if samples_are_softmaxes(net) else 0
            expect(net, columns(saved(net, module), unused, module.columns - unused))
            if unused and module.kind == records.MLP:
                expect(net, category(net.stream, net, module.writes))
    _expect_matrices(net, net.weights, module)


@routine
def _forward(net: Net, modules: np.ndarray, pool: int, draws: np.ndarray) -> None:
    for index in range(len(modules)):
        module = modules[index]
        if net.prefetches:
            _expect_module(net, modules[min(index + 1, len(modules) - 1)], np.bool_(False))
        net.noise = pool + FLOAT * draws[module.draw]
        if module.kind == records.READ:
            read(net, module)
        elif module.kind == records.HEAD:
            head(net, module)
        elif module.kind == records.SUM:
            sum_head(net, module)
        elif module.kind == records.MLP:
            mlp(net, module)
        else:
            embed(net, module)
    score(net)


@routine
def _backward(net: Net, modules: np.ndarray) -> None:
    score_backward(net)
    for index in range(len(modules) - 1, -1, -1):
        module = modules[index]
        if net.prefetches:
            _expect_module(net, modules[max(index - 1, 0)], np.bool_(True))
        if module.kind == records.READ:
            read_backward(net, module)
        elif module.kind == records.HEAD:
            head_backward(net, module)
        elif module.kind == records.SUM:
            sum_head_backward(net, module)
        elif module.kind == records.MLP:
            mlp_backward(net, module)
        else:
            embed_backward(net, module)


@inlined
def _shard_of(tile: int) -> int:
    """Tiles come in order of length, so dealing them back and forth evens out the work."""
    place = tile % (2 * SHARDS)
    return min(place, 2 * SHARDS - 1 - place)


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
    first: int,
    last: int,
) -> None:
    """Run the phases from `first` to `last`, counted through all the steps.

    `batches` is [steps, tiles, abreast], and `weights` the weight in the loss of each example's
    labels. `draws` [steps, tiles, modules + 1] says where in the `pool` each module's noise starts,
    and last where that of the choices does. `losses` is [steps, shards]. SCORE writes the labels
    that it gives to `guesses`, which is shaped as `targets`.
    """
    net = nets[0]
    before = swap_float_mode(NO_DENORMALS)
    noise_pool = np.int64(pool.ctypes.data)
    for phase in range(first, last):
        step = phase // PHASES
        shard = phase % PHASES - 1
        net.coldness = 1 / settings[step, schedule.TEMPERATURE]
        net.sparse_share = settings[step, schedule.SPARSE_SHARE]
        net.uniform_share = settings[step, schedule.UNIFORM_SHARE]
        if shard < 0:
            net.noise = noise_pool + FLOAT * draws[step, 0, -1]
            sample_choices(net, choices, np.bool_(False))
            set_weights(net)
            for index in range(len(modules)):
                if modules[index].kind == records.MLP and modules[index].width > 1:
                    note_candidates(net, modules[index])
                elif modules[index].kind == records.READ:
                    note_weighty(net, modules[index])
        elif shard < SHARDS:
            net.gradients = state[GRADIENTS + shard].ctypes.data
            net.loss = 0
            for tile in range(batches.shape[1]):
                if _shard_of(tile) != shard:
                    continue
                load_tile(net, tokens, targets, sizes, batches[step, tile], weights[step, tile])
                _forward(net, modules, noise_pool, draws[step, tile])
                if mode == SCORE:
                    store_guesses(net, batches[step, tile], guesses)
                else:
                    _backward(net, modules)
            losses[step, shard] = net.loss
        elif mode != SCORE:
            net.gradients = state[GRADIENTS].ctypes.data
            gather_gradients(state, np.int64(0), net.dense_end)
            sample_choices(net, choices, np.bool_(True))
            for index in range(len(modules)):
                if modules[index].kind == records.MLP:
                    finish_mlp_gradient(net, modules[index])
            if mode == TRAIN:
                update(net, state, tokens, batches[step], pending, settings[step])
    swap_float_mode(before)
