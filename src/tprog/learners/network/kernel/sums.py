"""Numerical heads.

Query · predicate · keyᵀ · value is multiplied out from the right: `totals` adds up the values of
each key category, and `wanted` is what each query category would get. No matrix over pairs of
positions is needed, and without a causal mask one row serves every position.
"""

from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix, repeated
from tprog.learners.network.kernel.lanes import maximum, minimum, spread, total, where
from tprog.learners.network.kernel.products import add_gradient, multiply
from tprog.learners.network.kernel.reads import input_gradients, inputs
from tprog.learners.network.kernel.records import PRESENT, Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import category, fill, number, pitch, saved, sheet


def sum_columns(k: int) -> int:
    return 2 * pitch(k)


@inlined
def _value(query: Grid, module: Module) -> Grid:
    """[n, 1]: the value that was read with this query, or its gradient."""
    return columns(query, module.value_input - module.input, 1)


@inlined
def _totals(net: Net, address: int) -> Grid:
    """`wanted` is the next sheet."""
    return activations(address, net.n if net.causal else 1, net.k)


@routine
def sum_head(net: Net, module: Module) -> None:
    n = net.n
    k = net.k
    query = inputs(net, module, k)
    key = sheet(query, 1)
    value = _value(query, module)
    totals = _totals(net, saved(net, module).address)
    wanted = sheet(totals, 1)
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
    add_gradient(matrix(net.gradients, module.predicate, k, k), d_wanted.T, totals)
    multiply(d_totals, d_wanted, matrix(net.weights, module.predicate, k, k))
    d_totals_at = repeated(d_totals, n)
    fill(d_value, 0.0)
    for c in range(k):
        for j in range(d_totals.rows - 2, -1, -1):
            d_totals[j, c] += d_totals[j + 1, c]
        for j in range(n):
            d_key[j, c] = d_totals_at[j, c] * value[j, 0]
            d_value[j, 0] += d_totals_at[j, c] * key[j, c]
    batch = activations(net.batch, n, 0)
    d_encoding = matrix(net.gradients, module.position, n, 1)
    for j in range(n):
        d_value[j, 0] *= batch[j, PRESENT]
        if net.position_aware:
            d_encoding[j, 0] += total(d_value[j, 0])
