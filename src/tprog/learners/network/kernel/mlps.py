"""MLPs over two categorical or two numerical variables.

Training silences most hidden units. One that no input could fire is left out of the step, and one
that is 0 throughout the tile costs nothing after the first product.
"""

import numpy as np

from tprog.learners.network.architecture import MLP_UNITS
from tprog.learners.network.kernel.grid import (
    INDEX,
    Grid,
    activations,
    columns,
    indices,
    matrix,
    pick_columns,
    pick_rows,
    rows,
)
from tprog.learners.network.kernel.lanes import any_lane, maximum, spread, total, where
from tprog.learners.network.kernel.products import add_gradient, multiply, product
from tprog.learners.network.kernel.reads import input_gradients, inputs
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward
from tprog.learners.network.kernel.workspace import category, fill, saved

# A list of units: how many, which they are, and room for the row of the output's bias.
UNIT_NOTES = MLP_UNITS + 2


def mlp_columns(k: int) -> int:
    """The softmax, the hidden units, and a 1 for the bias."""
    return k + MLP_UNITS + 1


@inlined
def _layers(net: Net, address: int, module: Module) -> tuple[Grid, Grid, Grid]:
    """The first matrix, its bias and the second matrix with its own, or their gradients."""
    first = matrix(address, module.hidden, 2 * module.width, MLP_UNITS)
    return first, rows(first, first.rows, 1), matrix(address, module.output, MLP_UNITS + 1, net.k)


@inlined
def _list(address: int, module: Module) -> Grid:
    """This MLP's list of units, in a table that has one for each module."""
    return indices(address + module.draw * UNIT_NOTES * INDEX, UNIT_NOTES)


@routine
def list_candidates(net: Net, module: Module) -> None:
    """Note the units that could fire with this step's weights, whatever the tile."""
    first, biases, _ = _layers(net, net.weights, module)
    candidates = _list(net.candidates, module)
    count = 0
    for unit in range(MLP_UNITS):
        # A categorical input is a distribution, so it adds at most its largest weight.
        left = first[0, unit]
        right = first[module.width, unit]
        for c in range(1, module.width):
            left = max(left, first[c, unit])
            right = max(right, first[module.width + c, unit])
        is_silent = module.width > 1 and left + right + biases[0, unit] <= 0
        candidates[1 + count, 0] = unit
        count += 0 if is_silent else 1
    candidates[0, 0] = count


@routine
def mlp(net: Net, module: Module) -> None:
    n = net.n
    soft = saved(net, module)
    hidden = columns(soft, net.k, MLP_UNITS)
    first, biases, second = _layers(net, net.weights, module)
    candidates = _list(net.candidates, module)
    candidates = rows(candidates, 1, candidates[0, 0])
    potentials = activations(net.scratch, n, candidates.rows)
    multiply(potentials, inputs(net, module, first.rows), pick_columns(first, candidates))
    notes = _list(net.units, module)
    count = 0
    for column in range(candidates.rows):
        unit = candidates[column, 0]
        bias = spread(biases[0, unit])
        top = spread(0)
        for i in range(n):
            activity = maximum(potentials[i, column] + bias, 0)
            hidden[i, count] = activity
            top = maximum(top, activity)
        notes[1 + count, 0] = unit
        count += 1 if any_lane(top > 0) else 0
    notes[0, 0] = count
    notes[1 + count, 0] = MLP_UNITS
    fill(columns(hidden, count, 1), 1.0)
    z = category(net.stream, net, module.writes)
    # The product is added to the noise.
    draws = noise(net, np.int64(0))
    for c in range(net.k):
        for i in range(n):
            z[i, c] = draws[i, c]
    with_bias = rows(notes, 1, count + 1)
    product(z, columns(hidden, 0, count + 1), pick_rows(second, with_bias), np.bool_(True))
    sample(net, z, soft, np.int64(0))


@routine
def mlp_backward(net: Net, module: Module) -> None:
    n = net.n
    soft = saved(net, module)
    d_out = category(net.stream_gradient, net, module.writes)
    sample_backward(net, soft, d_out, np.int64(0), 1.0)
    notes = _list(net.units, module)
    fired = rows(notes, 1, notes[0, 0])
    with_bias = rows(notes, 1, fired.rows + 1)
    hidden = columns(soft, net.k, with_bias.rows)
    first, _, second = _layers(net, net.weights, module)
    d_first, d_biases, d_second = _layers(net, net.gradients, module)
    add_gradient(pick_rows(d_second, with_bias), hidden.T, d_out)
    d_hidden = activations(net.scratch, n, fired.rows)
    multiply(d_hidden, d_out, pick_rows(second, fired).T)
    for column in range(fired.rows):
        d_bias = spread(0)
        for i in range(n):
            # As a choice this compiles to a masked store, which is very slow on AMD processors.
            d_hidden[i, column] *= where(hidden[i, column] > 0, 1, 0)
            d_bias += d_hidden[i, column]
        d_biases[0, fired[column, 0]] += total(d_bias)
    add_gradient(pick_columns(d_first, fired), inputs(net, module, first.rows).T, d_hidden)
    multiply(input_gradients(net, module, first.rows), d_hidden, pick_columns(first, fired).T)
