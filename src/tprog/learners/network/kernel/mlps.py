"""MLPs over two categorical or two numerical variables."""

import numpy as np

from tprog.learners.network.architecture import MLP_UNITS
from tprog.learners.network.kernel.grid import (
    INDEX,
    Grid,
    activations,
    columns,
    flat,
    indices,
    matrix,
    pick_columns,
    pick_rows,
    rows,
)
from tprog.learners.network.kernel.lanes import any_lane, maximum, spread, where
from tprog.learners.network.kernel.linear import category, fill, project, read, read_backward
from tprog.learners.network.kernel.products import add_gradient, multiply
from tprog.learners.network.kernel.records import MLP, Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import noise, sample, sample_backward

# A perceptron notes how many of its units fired anywhere in the tile, which, and then its bias row.
UNIT_NOTES = MLP_UNITS + 2


def mlp_columns(k: int, width: int) -> int:
    return k + 2 * width + MLP_UNITS + 2


@inlined
def _notes(net: Net, module: Module) -> Grid:
    return indices(net.units + module.index * UNIT_NOTES * INDEX, UNIT_NOTES)


@routine
def perceptron(net: Net, module: Module, space: Grid, inputs: int, out: Grid) -> None:
    """One ReLU layer and a linear one. `space` is the inputs, a 1, the hidden units and a 1.

    Training silences most units, and one that is 0 throughout the tile gets no column.
    """
    units = space.cols - inputs - 2
    fill(columns(space, inputs, 1), 1.0)
    potentials = activations(net.scratch, net.n, units)
    project(net, module.hidden, columns(space, 0, inputs + 1), potentials)
    hidden = columns(space, inputs + 1, units)
    notes = _notes(net, module)
    count = 0
    for unit in range(units):
        top = spread(0)
        for i in range(hidden.rows):
            activity = maximum(potentials[i, unit], 0)
            hidden[i, count] = activity
            top = maximum(top, activity)
        notes[1 + count, 0] = unit
        count += 1 if any_lane(top > 0) else 0
    notes[0, 0] = count
    notes[1 + count, 0] = units
    fill(columns(hidden, count, 1), 1.0)
    output = matrix(net.weights, module.output, units + 1, out.cols)
    multiply(out, columns(hidden, 0, count + 1), pick_rows(output, rows(notes, 1, count + 1)))


@routine
def perceptron_backward(
    net: Net, module: Module, space: Grid, d_space: Grid, inputs: int, d_out: Grid
) -> None:
    units = space.cols - inputs - 2
    notes = _notes(net, module)
    fired = rows(notes, 1, notes[0, 0])
    with_bias = rows(notes, 1, fired.rows + 1)
    hidden = columns(space, inputs + 1, with_bias.rows)
    output = matrix(net.weights, module.output, units, d_out.cols)
    d_output = matrix(net.gradients, module.output, units + 1, d_out.cols)
    add_gradient(pick_rows(d_output, with_bias), hidden.T, d_out)
    d_hidden = columns(d_space, inputs, fired.rows)
    multiply(d_hidden, d_out, pick_rows(output, fired).T)
    cells = flat(hidden)
    d_cells = flat(d_hidden)
    for cell in range(d_cells.rows):
        # As a choice this compiles to a masked store, which is very slow on AMD processors.
        d_cells[cell, 0] *= where(cells[cell, 0] > 0, 1, 0)
    first = matrix(net.weights, module.hidden, inputs, units)
    d_first = matrix(net.gradients, module.hidden, inputs + 1, units)
    add_gradient(pick_columns(d_first, fired), columns(space, 0, inputs + 1).T, d_hidden)
    multiply(columns(d_space, 0, inputs), d_hidden, pick_columns(first, fired).T)


@inlined
def _source(net: Net, module: Module) -> tuple[int, int, int]:
    """How many variables the MLP chooses from, their first column, and their width."""
    if module.kind == MLP:
        return module.categories, 0, net.k
    return module.numbers, net.numbers_at, 1


@routine
def mlp(net: Net, module: Module) -> None:
    k = net.k
    options, first, width = _source(net, module)
    saved = columns(activations(net.saved, net.n, 0), module.saved, 0)
    z = category(net.stream, net, module.writes)
    space = columns(saved, k, 2 * width + MLP_UNITS + 2)
    read(net, module.reads, np.int64(2), options, first, columns(space, 0, 2 * width))
    perceptron(net, module, space, 2 * width, z)
    draws = noise(net, np.int64(0))
    for c in range(k):
        for i in range(z.rows):
            z[i, c] += draws[i, c]
    sample(net, z, columns(saved, 0, k), np.int64(0))


@routine
def mlp_backward(net: Net, module: Module) -> None:
    k = net.k
    options, first, width = _source(net, module)
    saved = columns(activations(net.saved, net.n, 0), module.saved, 0)
    space = columns(saved, k, 2 * width + MLP_UNITS + 2)
    d_space = activations(net.scratch, net.n, space.cols)
    d_out = category(net.stream_gradient, net, module.writes)
    sample_backward(net, columns(saved, 0, k), d_out, np.int64(0), 1.0)
    perceptron_backward(net, module, space, d_space, 2 * width, d_out)
    read_backward(net, module.reads, np.int64(2), options, first, columns(d_space, 0, 2 * width))
