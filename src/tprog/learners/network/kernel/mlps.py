"""MLPs over two categorical or two numerical variables.

Training silences most hidden units. One that no input could fire is left out of the step, and one
that is 0 throughout the tile costs nothing after the first product.
"""

import numpy as np

from tprog.learners.network.architecture import MLP_UNITS
from tprog.learners.network.kernel.gradients import add_gradient
from tprog.learners.network.kernel.grid import (
    FLOAT,
    INDEX,
    Grid,
    activations,
    columns,
    matrix,
    pick_columns,
    pick_rows,
    rows,
)
from tprog.learners.network.kernel.lanes import any_lane, is_positive, lowest_bit
from tprog.learners.network.kernel.linear_units import (
    TERMS,
    add_linear,
    linear_backward,
    sort_units,
    with_ones,
)
from tprog.learners.network.kernel.prefetch import expect
from tprog.learners.network.kernel.products import (
    multiply,
    product,
    product_through_relu,
    relu_of_product,
)
from tprog.learners.network.kernel.reads import input_gradients, inputs
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import (
    copy_floats,
    noise,
    sample,
    sample_backward,
    samples_are_softmaxes,
)
from tprog.learners.network.kernel.workspace import category, fill, listed, notes, saved

# A list of units: how many, which they are, and room for the row of the output's bias.
_LIST = MLP_UNITS + 2
# An MLP's notes hold two lists, and then the matrix of a numerical one's linear units.
_FIRED, _LINEAR, _JOINT = range(3)


def mlp_notes(k: int) -> int:
    return _JOINT * _LIST + -(-TERMS * k * FLOAT // INDEX)


def mlp_columns(k: int) -> int:
    """The softmax, the hidden units, and a 1 for the bias."""
    return k + MLP_UNITS + 1


@inlined
def _layers(net: Net, address: int, module: Module) -> tuple[Grid, Grid, Grid]:
    """The first matrix, its bias and the second matrix with its own, or their gradients."""
    first = matrix(address, module.hidden, 2 * module.width, MLP_UNITS)
    return first, rows(first, first.rows, 1), matrix(address, module.output, MLP_UNITS + 1, net.k)


@inlined
def _by_unit(address: int, module: Module) -> Grid:
    """The first matrix's gradient as tiles add to it: transposed, so that they can pick units.

    A categorical MLP's leaves out the bias. An input adds up to 1, so its weights' gradients add up
    to the bias's.
    """
    terms = TERMS if module.width == 1 else 2 * module.width
    return matrix(address, module.hidden, MLP_UNITS, terms)


@inlined
def _soft(net: Net, module: Module) -> Grid:
    if samples_are_softmaxes(net):
        return category(net.stream, net, module.writes)
    return saved(net, module)


@inlined
def _hidden(net: Net, module: Module, count: int) -> Grid:
    return columns(saved(net, module), net.k, count)


@inlined
def _noted(net: Net, module: Module, part: int) -> Grid:
    return rows(notes(net.tile_notes, module), part * _LIST, _LIST)


@inlined
def _joint(net: Net, module: Module) -> Grid:
    return matrix(_noted(net, module, np.int64(_JOINT)).address, 0, TERMS, net.k)


@inlined
def expect_mlp_matrices(net: Net, address: int, module: Module) -> None:
    first, _, second = _layers(net, address, module)
    expect(net, second)
    expect(net, first)


@routine
def note_candidates(net: Net, module: Module) -> None:
    """Note the units of a categorical MLP that could fire with this step's weights."""
    first, biases, _ = _layers(net, net.weights, module)
    candidates = notes(net.step_notes, module)
    count = 0
    for unit in range(MLP_UNITS):
        # A categorical input is a distribution, so it adds at most its largest weight.
        left = first[0, unit]
        right = first[module.width, unit]
        for c in range(1, module.width):
            left = max(left, first[c, unit])
            right = max(right, first[module.width + c, unit])
        is_silent = left + right + biases[0, unit] <= 0
        candidates[1 + count, 0] = unit
        count += 0 if is_silent else 1
    candidates[0, 0] = count


@inlined
def _drop_silent(hidden: Grid, signs: Grid, candidates: Grid, fired: Grid) -> int:
    """Note the candidates that fired and count them. The last take the others' columns."""
    # A bit for each, of which there are at most 64, spares a branch that is hard to predict.
    silent = 0
    for column in range(candidates.rows):
        fired[1 + column, 0] = candidates[column, 0]
        silent = silent << 1 | (0 if any_lane(is_positive(signs[column, 0])) else 1)
    count = candidates.rows
    while silent:
        bit = lowest_bit(silent)
        silent ^= 1 << bit
        column = candidates.rows - 1 - bit
        count -= 1
        fired[1 + column, 0] = fired[1 + count, 0]
        for i in range(hidden.rows):
            hidden[i, column] = hidden[i, count]
    fired[0, 0] = count
    return count


@routine
def mlp(net: Net, module: Module) -> None:
    hidden = _hidden(net, module, np.int64(MLP_UNITS))
    first, _, second = _layers(net, net.weights, module)
    x = inputs(net, module, first.rows)
    fired = _noted(net, module, np.int64(_FIRED))
    linear = _noted(net, module, np.int64(_LINEAR))
    candidates = listed(notes(net.step_notes, module))
    if module.width == 1:
        sort_units(net, module, x, fired, linear)
        candidates = listed(fired)
    signs = activations(net.scratch, candidates.rows, 1)
    fill(signs, 0.0)
    relu_of_product(net, hidden, x, pick_columns(first, candidates), signs)
    count = _drop_silent(hidden, signs, candidates, fired)
    fired[1 + count, 0] = MLP_UNITS
    fill(columns(hidden, count, 1), 1.0)
    z = category(net.stream, net, module.writes)
    # The product is added to the noise.
    draws = noise(net, np.int64(0))
    for c in range(net.k):
        for i in range(net.rows):
            z[i, c] = draws[i, c]
    with_bias = rows(fired, 1, count + 1)
    product(net, z, columns(hidden, 0, count + 1), pick_rows(second, with_bias), np.bool_(True))
    if linear[0, 0]:
        add_linear(net, module, listed(linear), _joint(net, module), x, z)
    sample(net, z, _soft(net, module), np.int64(0))


@inlined
def _fired_backward(net: Net, module: Module, fired: Grid, d_x: Grid, d_logits: Grid) -> None:
    first, _, second = _layers(net, net.weights, module)
    # The units' gradients take their place.
    d_hidden = _hidden(net, module, fired.rows)
    product_through_relu(net, d_hidden, d_logits, pick_rows(second, fired).T)
    x = inputs(net, module, first.rows)
    if module.width == 1:
        x = with_ones(net, x)
    add_gradient(net, pick_rows(_by_unit(net.gradients, module), fired), d_hidden, x)
    multiply(net, d_x, d_hidden, pick_columns(first, fired).T)


@routine
def mlp_backward(net: Net, module: Module) -> None:
    d_out = category(net.stream_gradient, net, module.writes)
    sample_backward(net, _soft(net, module), d_out, np.int64(0), 1.0)
    fired = listed(_noted(net, module, np.int64(_FIRED)))
    with_bias = rows(fired, 0, fired.rows + 1)
    _, _, d_second = _layers(net, net.gradients, module)
    add_gradient(net, pick_rows(d_second, with_bias), _hidden(net, module, with_bias.rows), d_out)
    d_x = input_gradients(net, module, 2 * module.width)
    if fired.rows:
        _fired_backward(net, module, fired, d_x, d_out)
    else:
        fill(d_x, 0.0)
    linear = listed(_noted(net, module, np.int64(_LINEAR)))
    if linear.rows:
        x = inputs(net, module, d_x.cols)
        linear_backward(net, module, linear, _joint(net, module), x, d_x, d_out)


@routine
def finish_mlp_gradient(net: Net, module: Module) -> None:
    """Lay the first matrix's gradient out as its parameters are, once all tiles have run."""
    gathered = _by_unit(net.gradients, module)
    spare = matrix(net.transposed, 0, gathered.rows, gathered.cols)
    copy_floats(spare, gathered)
    d_first, d_biases, _ = _layers(net, net.gradients, module)
    copy_floats(rows(d_first, 0, gathered.cols), spare.T)
    if module.width > 1:
        for unit in range(MLP_UNITS):
            for c in range(module.width):
                d_biases[0, unit] += spare[unit, c]
