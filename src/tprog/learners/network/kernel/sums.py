"""Numerical heads.

Query · predicate · keyᵀ · value is multiplied out from the right: `totals` adds up the values of
each key category, and `wanted` is what each query category would get. No matrix over pairs of
positions is needed, and without a causal mask one row serves every position.
"""

import numpy as np

from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix, repeated
from tprog.learners.network.kernel.lanes import maximum, minimum, spread, total, where
from tprog.learners.network.kernel.linear import (
    category,
    fill,
    number,
    project,
    read,
    read_backward,
)
from tprog.learners.network.kernel.products import add_gradient, multiply
from tprog.learners.network.kernel.records import PRESENT, Module, Net
from tprog.learners.network.kernel.routines import inlined, routine


def sum_columns(k: int) -> int:
    return 4 * k + 1


@inlined
def _parts(net: Net, address: int, first: int) -> tuple[Grid, Grid, Grid, Grid, Grid]:
    """Query, key, value, totals and wanted."""
    k = net.k
    rows = net.n if net.causal else 1
    space = columns(activations(address, net.n, 0), first, 0)
    totals = activations(columns(space, 2 * k + 1, 0).address, rows, k)
    query = columns(space, 0, k)
    key = columns(space, k, k)
    value = columns(space, 2 * k, 1)
    return query, key, value, totals, columns(totals, k, k)


@routine
def sum_head(net: Net, module: Module) -> None:
    n = net.n
    k = net.k
    options = module.categories
    query, key, value, totals, wanted = _parts(net, net.saved, module.saved)
    read(net, module.reads, np.int64(2), options, np.int64(0), columns(query, 0, 2 * k))
    read(net, module.value, np.int64(1), module.numbers, net.numbers_at, value)
    batch = activations(net.batch, n, 0)
    encoding = matrix(net.weights, module.position, n, 1)
    for j in range(n):
        if net.position_aware:
            value[j, 0] += encoding[j, 0]
        value[j, 0] *= batch[j, PRESENT]
    totals_at = repeated(totals, n)
    wanted_at = repeated(wanted, n)
    for c in range(k):
        running = spread(0)
        for j in range(n):
            running += key[j, c] * value[j, 0]
            totals_at[j, c] = running
    multiply(wanted, totals, matrix(net.weights, module.predicate, k, k).T)
    out = number(net.stream, net, module.number)
    for i in range(n):
        result = spread(0)
        for c in range(k):
            result += query[i, c] * wanted_at[i, c]
        out[i, 0] = result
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
    for i in range(net.n):
        for c in range(net.k - 1):
            between = minimum(counts[i, c], counts[i, c + 1]) > 0
            d_out[i, 0] += where(between, d_counts[i, c + 1] - d_counts[i, c], 0)


@routine
def sum_head_backward(net: Net, module: Module) -> None:
    n = net.n
    k = net.k
    options = module.categories
    query, key, value, totals, wanted = _parts(net, net.saved, module.saved)
    d_query, d_key, d_value, d_totals, d_wanted = _parts(net, net.scratch, np.int64(0))
    d_out = number(net.stream_gradient, net, module.number)
    if net.count_categories:
        _count_backward(net, module, d_out)
    wanted_at = repeated(wanted, n)
    d_wanted_at = repeated(d_wanted, n)
    fill(d_wanted, 0.0)
    for i in range(n):
        for c in range(k):
            d_query[i, c] = d_out[i, 0] * wanted_at[i, c]
            d_wanted_at[i, c] += d_out[i, 0] * query[i, c]
    add_gradient(matrix(net.gradients, module.predicate, k, k), d_wanted.T, totals)
    project(net, module.predicate, d_wanted, d_totals)
    for j in range(d_totals.rows - 2, -1, -1):
        for c in range(k):
            d_totals[j, c] += d_totals[j + 1, c]
    d_totals_at = repeated(d_totals, n)
    batch = activations(net.batch, n, 0)
    d_encoding = matrix(net.gradients, module.position, n, 1)
    for j in range(n):
        result = spread(0)
        for c in range(k):
            d_key[j, c] = d_totals_at[j, c] * value[j, 0]
            result += d_totals_at[j, c] * key[j, c]
        d_value[j, 0] = result * batch[j, PRESENT]
        if net.position_aware:
            d_encoding[j, 0] += total(d_value[j, 0])
    read_backward(net, module.reads, np.int64(2), options, np.int64(0), columns(d_query, 0, 2 * k))
    read_backward(net, module.value, np.int64(1), module.numbers, net.numbers_at, d_value)
