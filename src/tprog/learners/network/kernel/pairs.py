"""A head's products with its query, key and value.

With several sequences abreast, each lane has its own keys. With one, all lanes share them, so they
are read as floats, like weights. Then their zeros can be skipped too: a mixture of one-hot
variables has few others. No gradient is needed at a zero, since whatever could have put weight
there has a slope of 0.
"""

import numpy as np

from tprog.learners.network.kernel.gradients import (
    add_gradient,
    can_transpose,
    room_to_transpose,
    transpose_into,
    transposed,
)
from tprog.learners.network.kernel.grid import (
    Grid,
    columns,
    floats,
    rows,
    rows_as_lanes,
)
from tprog.learners.network.kernel.lanes import (
    LANES,
    is_positive,
    lane_bits,
    lowest_bit,
    spread,
    total,
    where,
)
from tprog.learners.network.kernel.products import multiply, product, transposed_product
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import fill

# A variable is sparse if at most one cell in so many is not 0.
_SPARSITY = 8
# The count in the notes of a variable that is not.
_DENSE = -1
# After their count, notes list the cells that are not 0, with these two indices for each.
_POSITION, _CATEGORY = range(2)
_MASK_BITS = 64


def cell_notes(length: int, k: int) -> int:
    """The notes that `note_cells` takes."""
    return 1 + 2 * (length * k // _SPARSITY + 1)


@inlined
def _index(cells: Grid, cell: int, axis: int) -> int:
    return cells[1 + 2 * cell + axis, 0]


@inlined
def _is_sparse(net: Net, variable: Grid) -> bool:
    counts = spread(0)
    for c in range(variable.cols):
        for i in range(variable.rows):
            counts += where(is_positive(variable[i, c]), 1, 0)
        if total(counts) > net.n * net.k // _SPARSITY:
            return False
    return True


@routine
def note_cells(net: Net, variable: Grid, cells: Grid) -> None:
    """List where a lone sequence's variable is not 0, if it is sparse."""
    if net.abreast > 1 or not _is_sparse(net, variable):
        cells[0, 0] = _DENSE
        return
    count = 0
    for c in range(variable.cols):
        for first in range(0, net.n, _MASK_BITS):
            mask = 0
            for i in range(first // LANES, min((first + _MASK_BITS) // LANES, variable.rows)):
                mask |= lane_bits(is_positive(variable[i, c])) << (i * LANES - first)
            while mask:
                bit = lowest_bit(mask)
                mask ^= 1 << bit
                position = first + bit
                cells[1 + 2 * count + _POSITION, 0] = position
                cells[1 + 2 * count + _CATEGORY, 0] = c
                count += 1 if position < net.n else 0
    cells[0, 0] = count


@routine
def _sparse_product(out: Grid, a: Grid, variable: Grid, cells: Grid, inner: int) -> None:
    """Add to `out` the product of a and the variable, along that `inner` axis of it."""
    values = floats(variable, 0, 1)
    for cell in range(cells[0, 0]):
        value = spread(values[_index(cells, cell, _POSITION), _index(cells, cell, _CATEGORY)])
        source = columns(a, _index(cells, cell, inner), 1)
        target = columns(out, _index(cells, cell, 1 - inner), 1)
        for i in range(out.rows):
            target[i, 0] += value * source[i, 0]


@routine
def _sparse_gradient(d_variable: Grid, by_position: Grid, by_category: Grid, cells: Grid) -> None:
    """Add to each of the variable's `cells` the dot product of its two columns."""
    out = floats(d_variable, 0, 1)
    for cell in range(cells[0, 0]):
        position = _index(cells, cell, _POSITION)
        c = _index(cells, cell, _CATEGORY)
        result = spread(0)
        for i in range(by_position.rows):
            result += by_position[i, position] * by_category[i, c]
        out[position, c] += total(result)


@inlined
def _is_sparse_query(net: Net, cells: Grid) -> bool:
    """Skipping a query's zeros takes vectors along the matrix's rows, which must come out even."""
    return cells[0, 0] != _DENSE and can_transpose(net.k)


@routine
def ask(net: Net, asked: Grid, queries: Grid, weights: Grid, cells: Grid) -> None:
    """asked = queries @ weights, given the queries' `cells`."""
    if _is_sparse_query(net, cells):
        by_position = room_to_transpose(net, net.k // LANES, net.rows)
        fill(by_position, 0.0)
        _sparse_product(by_position, rows_as_lanes(weights), queries, cells, np.int64(_CATEGORY))
        transpose_into(asked, by_position)
    else:
        multiply(net, asked, queries, weights)


@routine
def ask_backward(
    net: Net,
    d_queries: Grid,
    d_weights: Grid,
    d: Grid,
    queries: Grid,
    weights: Grid,
    cells: Grid,
    adds: bool,
) -> None:
    """From the gradient `d` of what was asked, add to the weights'. Write or add the queries'."""
    if _is_sparse_query(net, cells):
        by_position = transposed(net, d)
        _sparse_product(rows_as_lanes(d_weights), by_position, queries, cells, np.int64(_POSITION))
        if not adds:
            fill(d_queries, 0.0)
        _sparse_gradient(d_queries, by_position, rows_as_lanes(weights), cells)
    else:
        add_gradient(net, d_weights, queries, d)
        product(net, d_queries, d, weights.T, adds)


@routine
def compare(net: Net, pairs: Grid, queries: Grid, keys: Grid, cells: Grid) -> None:
    """pairs = queries @ keysᵀ, given the keys' `cells`."""
    if net.abreast > 1:
        multiply(net, pairs, queries, keys.T)
    elif cells[0, 0] == _DENSE:
        multiply(net, pairs, queries, rows(floats(keys, 0, 1), 0, net.n).T)
    else:
        fill(pairs, 0.0)
        _sparse_product(pairs, queries, keys, cells, np.int64(_CATEGORY))


@routine
def mix(net: Net, out: Grid, pairs: Grid, values: Grid, cells: Grid) -> None:
    """out = pairs @ values, given the values' `cells`."""
    if net.abreast > 1:
        multiply(net, out, pairs, values)
    elif cells[0, 0] == _DENSE:
        multiply(net, out, pairs, floats(values, 0, 1))
    else:
        fill(out, 0.0)
        _sparse_product(out, pairs, values, cells, np.int64(_POSITION))


@routine
def mix_backward(net: Net, d_values: Grid, pairs: Grid, d: Grid, cells: Grid, adds: bool) -> None:
    """Write or add pairsᵀ @ d to `d_values`, at least in the values' `cells`."""
    if net.abreast > 1:
        transposed_product(net, d_values, pairs, d, adds)
        return
    if not adds:
        fill(d_values, 0.0)
    if cells[0, 0] == _DENSE:
        add_gradient(net, rows(floats(d_values, 0, 1), 0, net.n).T, d, pairs)
    else:
        _sparse_gradient(d_values, pairs, d, cells)
