"""Projecting by weights, and reading a variable from the stream."""

import numpy as np

from tprog.learners.network.architecture import NO_MATCH
from tprog.learners.network.kernel.grid import (
    Grid,
    activations,
    columns,
    flat,
    indices,
    matrix,
    pick_columns,
    rows,
)
from tprog.learners.network.kernel.lanes import Lanes, spread, total
from tprog.learners.network.kernel.products import add_gradient, multiply
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, routine

Three = tuple[Lanes, Lanes, Lanes]
# A read ignores an option of less weight. That is far below a float's precision beside 1, and a
# thousandth of the weakest match that a head can tell from none.
NEGLIGIBLE = NO_MATCH / 1000
# Reads go back through this many cells at a time, so that their gradients stay in the first cache.
_CELLS_AT_ONCE = 128


@inlined
def project(net: Net, at: int, x: Grid, out: Grid) -> None:
    """out = x @ W, for the weights at `at`."""
    multiply(out, x, matrix(net.weights, at, x.cols, out.cols))


@inlined
def project_backward(net: Net, at: int, x: Grid, d_x: Grid, d_out: Grid) -> None:
    add_gradient(matrix(net.gradients, at, x.cols, d_out.cols), x.T, d_out)
    multiply(d_x, d_out, matrix(net.weights, at, d_x.cols, d_out.cols).T)


@routine
def fill(grid: Grid, value: float) -> None:
    cells = flat(grid)
    for cell in range(cells.rows):
        cells[cell, 0] = value


@inlined
def category(stream: int, net: Net, index: int) -> Grid:
    """[n, k]: a categorical variable, or its gradient."""
    return columns(activations(stream, net.n, 0), index * net.k, net.k)


@inlined
def number(stream: int, net: Net, index: int) -> Grid:
    """[n, 1]: a numerical variable, or its gradient."""
    return columns(activations(stream, net.n, 0), net.numbers_at + index, 1)


@inlined
def _side_by_side(address: int, net: Net, first: int, width: int, count: int) -> Grid:
    """`count` variables of `width` columns, from column `first`, as a column each."""
    return columns(flat(columns(activations(address, net.n, 0), first, width)), 0, count)


@routine
def _weighty_options(net: Net, choices: Grid) -> Grid:
    """The columns in which any choice has weight. Once training is cold, they are few."""
    options = indices(net.options, choices.cols)
    count = 0
    for option in range(choices.cols):
        weight = choices[0, option]
        for choice in range(1, choices.rows):
            weight += choices[choice, option]
        options[count, 0] = option
        count += 0 if weight < NEGLIGIBLE else 1
    return rows(options, 0, count)


@routine
def read(net: Net, at: int, count: int, options: int, first: int, out: Grid) -> None:
    """Mix `options` variables, from column `first` of the stream, by `count` choices at `at`.

    `out` gets the mixtures side by side.
    """
    width = out.cols // count
    choices = matrix(net.weights, at, count, options)
    weighty = _weighty_options(net, choices)
    stream = _side_by_side(net.stream, net, first, width, options)
    mixed = _side_by_side(out.address, net, np.int64(0), width, count)
    multiply(mixed, pick_columns(stream, weighty), pick_columns(choices, weighty).T)


@inlined
def _unmix(x: Grid, d_x: Grid, d_mixed: Grid, i: int, weights: Three, sums: Three) -> Three:
    """Pass cell i of the mixtures' gradients to `d_x`, and add its share to the weights' `sums`."""
    first, second, third = sums
    value = x[i, 0]
    gradient = d_x[i, 0] + weights[0] * d_mixed[i, 0]
    first += value * d_mixed[i, 0]
    if d_mixed.cols > 1:
        gradient += weights[1] * d_mixed[i, 1]
        second += value * d_mixed[i, 1]
    if d_mixed.cols > 2:
        gradient += weights[2] * d_mixed[i, 2]
        third += value * d_mixed[i, 2]
    d_x[i, 0] = gradient
    return first, second, third


@inlined
def _option_backward(x: Grid, d_x: Grid, d_mixed: Grid, weight: Grid, d_weight: Grid) -> None:
    last = d_mixed.cols - 1
    weights = spread(weight[0, 0]), spread(weight[min(1, last), 0]), spread(weight[last, 0])
    # Two sets of sums, so that one cell need not wait for the cell before it.
    even = odd = spread(0), spread(0), spread(0)
    for i in range(0, x.rows - 1, 2):
        even = _unmix(x, d_x, d_mixed, i, weights, even)
        odd = _unmix(x, d_x, d_mixed, i + 1, weights, odd)
    if x.rows % 2:
        even = _unmix(x, d_x, d_mixed, x.rows - 1, weights, even)
    d_weight[0, 0] += total(even[0] + odd[0])
    if last > 0:
        d_weight[1, 0] += total(even[1] + odd[1])
    if last > 1:
        d_weight[2, 0] += total(even[2] + odd[2])


@routine
def read_backward(net: Net, at: int, count: int, options: int, first: int, d_out: Grid) -> None:
    """Up to three reads share one pass over the stream.

    An option's logit gets a gradient in proportion to its weight, so the same ones are skipped.
    """
    width = d_out.cols // count
    choices = matrix(net.weights, at, count, options)
    d_choices = matrix(net.gradients, at, count, options)
    weighty = _weighty_options(net, choices)
    stream = _side_by_side(net.stream, net, first, width, options)
    d_stream = _side_by_side(net.stream_gradient, net, first, width, options)
    d_mixed = _side_by_side(d_out.address, net, np.int64(0), width, count)
    # Padding holds anything, so where there is some, the cells are taken column by column.
    height = stream.rows // width
    is_padded = height > net.n
    for top in range(0, stream.rows, height if is_padded else _CELLS_AT_ONCE):
        size = net.n if is_padded else min(_CELLS_AT_ONCE, stream.rows - top)
        for index in range(weighty.rows):
            v = weighty[index, 0]
            x = columns(rows(stream, top, size), v, 1)
            d_x = columns(rows(d_stream, top, size), v, 1)
            weight = columns(choices, v, 1)
            d_weight = columns(d_choices, v, 1)
            # A loop for each count, which LLVM can then compile without the tests on it.
            if count == 3:
                _option_backward(x, d_x, columns(rows(d_mixed, top, size), 0, 3), weight, d_weight)
            elif count == 2:
                _option_backward(x, d_x, columns(rows(d_mixed, top, size), 0, 2), weight, d_weight)
            else:
                _option_backward(x, d_x, columns(rows(d_mixed, top, size), 0, 1), weight, d_weight)
