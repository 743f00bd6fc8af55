"""The gradient of a matrix: xᵀ @ d, summed over all the tile's positions.

Adding up the lanes for each cell would take half as long as its products. So d is transposed, and
the lanes of the product run along the matrix's rows.
"""

from typing import Any

import numpy as np
from numba import types

from tprog.learners.network.kernel.grid import (
    FLOAT,
    PADDING,
    Cells,
    Grid,
    activations,
    columns,
    floats,
    rows,
    rows_as_lanes,
)
from tprog.learners.network.kernel.lanes import LANES, transpose
from tprog.learners.network.kernel.products import add_totals, product
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, intrinsic, routine

# With fewer columns than this, a product has too few sums to share each operand.
_LEAST_TRANSPOSED = 2 * LANES


@intrinsic
def _transpose_block(typing: Any, out: Any, grid: Any, row: Any, group: Any) -> Any:
    """Transpose the square of floats in this row and this group of `LANES` columns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, grid = (Cells(context, builder, signature.args[i], args[i]) for i in range(2))
        row, group = args[2:]

        def run_of(index: Any) -> list[Any]:
            first = builder.mul(index, index.type(LANES))
            return [builder.add(first, index.type(lane)) for lane in range(LANES)]

        vectors = [builder.load(grid.at(row, j), align=FLOAT) for j in run_of(group)]
        for j, vector in zip(run_of(row), transpose(builder, vectors), strict=True):
            builder.store(vector, out.at(group, j), align=FLOAT)
        return context.get_dummy_value()

    return types.none(out, grid, types.intp, types.intp), emit


@routine
def transpose_into(out: Grid, grid: Grid) -> None:
    """Give `out` a column for each float down the grid's first `out.rows * LANES` columns."""
    for group in range(out.rows):
        for row in range(grid.rows):
            _transpose_block(out, grid, row, group)


@inlined
def can_transpose(cols: int) -> bool:
    """Whether all of so many columns are `transposed`."""
    return cols >= _LEAST_TRANSPOSED and cols % LANES == 0


@inlined
def room_to_transpose(net: Net, vectors: int, height: int) -> Grid:
    """For a grid of this height. The padding keeps columns from competing for cache sets."""
    return rows(activations(net.transposed, vectors + PADDING, height * LANES), 0, vectors)


@inlined
def transposed(net: Net, d: Grid) -> Grid:
    """As many of d's columns as fill whole vectors, with a column for each position.

    It lasts until the next call.
    """
    vectors = d.cols // LANES if d.cols >= _LEAST_TRANSPOSED else 0
    out = room_to_transpose(net, vectors, d.rows)
    transpose_into(out, d)
    return out


@inlined
def add_gradient_from(net: Net, out: Grid, x: Grid, d: Grid, d_transposed: Grid) -> None:
    """`add_gradient`, for a d that has been `transposed`."""
    done = d_transposed.rows * LANES
    if done:
        product(net, rows_as_lanes(out), d_transposed, floats(x, 0, 1), np.bool_(True))
    if done < d.cols:
        add_totals(net, columns(out, done, d.cols - done), x, columns(d, done, d.cols - done))


@routine
def add_gradient(net: Net, out: Grid, x: Grid, d: Grid) -> None:
    """out += xᵀ @ d, where `out` is a `matrix`."""
    add_gradient_from(net, out, x, d, transposed(net, d))
