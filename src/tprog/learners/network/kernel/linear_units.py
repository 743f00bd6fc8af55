"""The units of a numerical MLP that fire throughout a tile.

Its two inputs lie in a small range, which few units' kinks cross. Of the others, about half never
fire. The rest are linear, and add up to one matrix from (x, y, 1) to the logits.
"""

import numpy as np

from tprog.learners.network.architecture import MLP_UNITS
from tprog.learners.network.kernel.gradients import add_gradient
from tprog.learners.network.kernel.grid import (
    Grid,
    activations,
    matrix,
    pick_columns,
    rows,
    rows_as_lanes,
)
from tprog.learners.network.kernel.lanes import LANES, any_lane, is_positive, maximum, minimum
from tprog.learners.network.kernel.products import add_totals, multiply, product
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import fill

# x, y and the 1 that multiplies the bias.
TERMS = 3


@routine
def sort_units(net: Net, module: Module, x: Grid, kinked: Grid, linear: Grid) -> None:
    """Note the units that may fire at some positions only, and those that fire at all of them."""
    first = matrix(net.weights, module.hidden, TERMS, MLP_UNITS)
    least_x = most_x = x[0, 0]
    least_y = most_y = x[0, 1]
    for i in range(1, x.rows):
        least_x = minimum(least_x, x[i, 0])
        most_x = maximum(most_x, x[i, 0])
        least_y = minimum(least_y, x[i, 1])
        most_y = maximum(most_y, x[i, 1])
    # Adding units up takes vectors along the categories, which must come out even.
    can_add_up = net.k % LANES == 0
    kinked_count = 0
    linear_count = 0
    for unit in range(MLP_UNITS):
        of_x = (first[0, unit] * least_x, first[0, unit] * most_x)
        of_y = (first[1, unit] * least_y, first[1, unit] * most_y)
        lowest = minimum(of_x[0], of_x[1]) + minimum(of_y[0], of_y[1]) + first[2, unit]
        highest = maximum(of_x[0], of_x[1]) + maximum(of_y[0], of_y[1]) + first[2, unit]
        is_linear = can_add_up & ~any_lane(lowest <= 0)
        is_kinked = any_lane(is_positive(highest)) & ~is_linear
        linear[1 + linear_count, 0] = unit
        linear_count += 1 if is_linear else 0
        kinked[1 + kinked_count, 0] = unit
        kinked_count += 1 if is_kinked else 0
    kinked[0, 0] = kinked_count
    linear[0, 0] = linear_count


@inlined
def with_ones(net: Net, x: Grid) -> Grid:
    """[n, 3]: the inputs and a 1, in the scratch space."""
    terms = activations(net.scratch, x.rows, TERMS)
    for i in range(x.rows):
        terms[i, 0] = x[i, 0]
        terms[i, 1] = x[i, 1]
        terms[i, 2] = 1
    return terms


@inlined
def _first(net: Net, module: Module, units: Grid) -> Grid:
    return pick_columns(matrix(net.weights, module.hidden, TERMS, MLP_UNITS), units)


@inlined
def _second(net: Net, address: int, module: Module, units: Grid) -> Grid:
    """[k / lanes, units]: these units' rows of the second matrix, or of its gradient."""
    return pick_columns(rows_as_lanes(matrix(address, module.output, MLP_UNITS, net.k)), units)


@routine
def add_linear(net: Net, module: Module, units: Grid, joint: Grid, x: Grid, logits: Grid) -> None:
    """Add these units' part to the logits, and leave their matrix [3, k] in `joint`."""
    second = _second(net, net.weights, module, units)
    multiply(net, rows_as_lanes(joint), second, _first(net, module, units).T)
    product(net, logits, with_ones(net, x), joint, np.bool_(True))


@routine
def linear_backward(
    net: Net, module: Module, units: Grid, joint: Grid, x: Grid, d_x: Grid, d_logits: Grid
) -> None:
    """Add to the inputs' gradient `d_x`, and to the units'. The matrix gives way to its own."""
    product(net, d_x, d_logits, rows(joint, 0, x.cols).T, np.bool_(True))
    d_joint = rows_as_lanes(joint)
    fill(d_joint, 0.0)
    add_gradient(net, joint, with_ones(net, x), d_logits)
    d_second = _second(net, net.gradients, module, units)
    product(net, d_second, d_joint, _first(net, module, units), np.bool_(True))
    d_first = matrix(net.gradients, module.hidden, MLP_UNITS, TERMS).T
    add_totals(net, pick_columns(d_first, units), d_joint, _second(net, net.weights, module, units))
