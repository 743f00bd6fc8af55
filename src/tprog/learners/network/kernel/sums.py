"""Numerical heads.

Query · predicate · keyᵀ · value is multiplied out from the right: `totals` adds up the values of
each key category, and `wanted` is what each query category would get. No matrix over pairs of
positions is needed, and without a causal mask one row serves every position.
"""

import numpy as np

from tprog.learners.network.kernel.gradients import add_gradient, can_transpose, transposed
from tprog.learners.network.kernel.grid import (
    Grid,
    activations,
    columns,
    floats,
    matrix,
    repeated,
    rows,
    rows_as_lanes,
)
from tprog.learners.network.kernel.lanes import maximum, minimum, spread, total, where
from tprog.learners.network.kernel.products import multiply, product, transposed_product
from tprog.learners.network.kernel.reads import input_gradients, inputs
from tprog.learners.network.kernel.records import PRESENT, Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import dot_rows
from tprog.learners.network.kernel.workspace import (
    category,
    fill,
    number,
    over_positions,
    pitch,
    saved,
    sheet,
)


def sum_columns(k: int) -> int:
    return 2 * pitch(k)


@inlined
def _value(query: Grid, module: Module) -> Grid:
    """[n, 1]: the value that was read with this query, or its gradient."""
    return columns(query, module.value_input - module.input, 1)


@inlined
def _totals(net: Net, address: int) -> Grid:
    """`wanted` is the next sheet."""
    return activations(address, net.rows if net.causal else 1, net.k)


@inlined
def _accumulate_rows(grid: Grid, backward: bool) -> None:
    step = -1 if backward else 1
    i = grid.rows - 1 if backward else 0
    for _ in range(grid.rows - 1):
        for c in range(grid.cols):
            grid[i + step, c] += grid[i, c]
        i += step


@routine
def _accumulate(net: Net, grid: Grid, backward: bool) -> None:
    """Add to each position all those before it or, `backward`, all those after it."""
    if net.abreast == 1:
        _accumulate_rows(floats(grid, 0, 1), backward)
    else:
        _accumulate_rows(grid, backward)


@routine
def _sum_over_positions(net: Net, row: Grid) -> None:
    for c in range(row.cols):
        row[0, c] = over_positions(net, row[0, c])


@inlined
def _add_encoding(net: Net, module: Module, value: Grid) -> None:
    encoding = matrix(net.weights, module.position, net.n, 1)
    for j in range(net.n):
        if net.abreast == 1:
            floats(value, 0, 1)[j, 0] += encoding[j, 0]
        else:
            value[j, 0] += encoding[j, 0]


@inlined
def _encoding_backward(net: Net, module: Module, d_value: Grid) -> None:
    d_encoding = matrix(net.gradients, module.position, net.n, 1)
    for j in range(net.n):
        if net.abreast == 1:
            d_encoding[j, 0] += floats(d_value, 0, 1)[j, 0]
        else:
            d_encoding[j, 0] += total(d_value[j, 0])


@inlined
def _along_categories(net: Net) -> bool:
    """Whether the one row of totals is the same in all lanes, and can fill them instead."""
    return net.abreast == 1 and not net.causal and can_transpose(net.k)


@inlined
def _want(net: Net, wanted: Grid, predicate: Grid, totals: Grid) -> None:
    """wanted = totals @ predicateᵀ"""
    if _along_categories(net):
        across = columns(transposed(net, totals), 0, 1)
        transposed_product(net, wanted, across, rows_as_lanes(predicate), np.bool_(False))
        _sum_over_positions(net, wanted)
    else:
        multiply(net, wanted, totals, predicate.T)


@inlined
def _want_backward(net: Net, module: Module, d_totals: Grid, d_wanted: Grid, totals: Grid) -> None:
    predicate = matrix(net.weights, module.predicate, net.k, net.k)
    d_predicate = matrix(net.gradients, module.predicate, net.k, net.k)
    if _along_categories(net):
        _sum_over_positions(net, d_wanted)
        d = rows(floats(d_wanted, 0, 1), 0, 1)
        across = columns(transposed(net, totals), 0, 1)
        product(net, rows_as_lanes(d_predicate), across, d, np.bool_(True))
        multiply(net, across, rows_as_lanes(predicate), d.T)
        for c in range(net.k):
            d_totals[0, c] = floats(across, 0, 1)[c, 0]
        return
    add_gradient(net, d_predicate, d_wanted, totals)
    multiply(net, d_totals, d_wanted, predicate)
    if net.causal:
        _accumulate(net, d_totals, np.bool_(True))
    else:
        _sum_over_positions(net, d_totals)


@routine
def sum_head(net: Net, module: Module) -> None:
    n = net.rows
    k = net.k
    query = inputs(net, module, k)
    key = sheet(query, 1)
    value = _value(query, module)
    totals = _totals(net, saved(net, module).address)
    wanted = sheet(totals, 1)
    batch = activations(net.batch, n, 0)
    if net.position_aware:
        _add_encoding(net, module, value)
    for j in range(n):
        value[j, 0] *= batch[j, PRESENT]
    if net.causal:
        for c in range(k):
            for j in range(n):
                totals[j, c] = key[j, c] * value[j, 0]
        _accumulate(net, totals, np.bool_(False))
    else:
        for c in range(k):
            running = spread(0)
            for j in range(n):
                running += key[j, c] * value[j, 0]
            totals[0, c] = over_positions(net, running)
    wanted_at = repeated(wanted, n)
    _want(net, wanted, matrix(net.weights, module.predicate, k, k), totals)
    out = number(net.stream, net, module.number)
    dot_rows(net, out, query, wanted_at, np.int64(0))
    if net.count_categories:
        counts = category(net.stream, net, module.writes)
        for i in range(n):
            clamped = minimum(maximum(out[i, 0], 0), k - 1)
            for c in range(k):
                counts[i, c] = maximum(1 - maximum(clamped - c, c - clamped), 0)


@routine
def _count_backward(net: Net, module: Module, d_out: Grid) -> None:
    """A count between two categories moves weight from the lower to the upper as it grows."""
    counts = category(net.stream, net, module.writes)
    d_counts = category(net.stream_gradient, net, module.writes)
    for i in range(net.rows):
        for c in range(net.k - 1):
            between = minimum(counts[i, c], counts[i, c + 1]) > 0
            d_out[i, 0] += where(between, d_counts[i, c + 1] - d_counts[i, c], 0)


@routine
def sum_head_backward(net: Net, module: Module) -> None:
    n = net.rows
    k = net.k
    query = inputs(net, module, k)
    key = sheet(query, 1)
    value = _value(query, module)
    totals = _totals(net, saved(net, module).address)
    d_query = input_gradients(net, module, k)
    d_key = sheet(d_query, 1)
    d_value = _value(d_query, module)
    d_totals = _totals(net, net.scratch)
    d_wanted = sheet(d_totals, 1)
    d_out = number(net.stream_gradient, net, module.number)
    if net.count_categories:
        _count_backward(net, module, d_out)
    wanted_at = repeated(sheet(totals, 1), n)
    for c in range(k):
        running = spread(0)
        for i in range(n):
            d_query[i, c] = d_out[i, 0] * wanted_at[i, c]
            d_own = d_out[i, 0] * query[i, c]
            running += d_own
            if net.causal:
                d_wanted[i, c] = d_own
        if not net.causal:
            d_wanted[0, c] = running
    _want_backward(net, module, d_totals, d_wanted, totals)
    d_totals_at = repeated(d_totals, n)
    fill(d_value, 0.0)
    for c in range(k):
        for j in range(n):
            d_key[j, c] = d_totals_at[j, c] * value[j, 0]
            d_value[j, 0] += d_totals_at[j, c] * key[j, c]
    batch = activations(net.batch, n, 0)
    for j in range(n):
        d_value[j, 0] *= batch[j, PRESENT]
    if net.position_aware:
        _encoding_backward(net, module, d_value)
