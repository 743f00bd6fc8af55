"""Matrix products, and reading a variable from the stream."""

from tprog.transformer.kernel.grid import (
    VECTOR,
    Grid,
    activations,
    add_four_totals,
    columns,
    flat,
    matrix,
)
from tprog.transformer.kernel.lanes import Lanes, inlined, keep_out_of_line, routine, spread, total
from tprog.transformer.kernel.records import Net

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@inlined
def _block(a: Grid, b: Grid, i: int, j: int) -> tuple[Four, Four]:
    """Two rows and four columns of a @ b, which fill the registers. Edges repeat their last."""
    below, last = min(i + 1, a.rows - 1), b.cols - 1
    j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
    p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = spread(0)
    for inner in range(a.cols):
        x, y = a[i, inner], a[below, inner]
        w0, w1, w2, w3 = b[inner, j], b[inner, j1], b[inner, j2], b[inner, j3]
        p0, p1, p2, p3 = p0 + x * w0, p1 + x * w1, p2 + x * w2, p3 + x * w3
        q0, q1, q2, q3 = q0 + y * w0, q1 + y * w1, q2 + y * w2, q3 + y * w3
    return (p0, p1, p2, p3), (q0, q1, q2, q3)


@inlined
def _put(out: Grid, i: int, j: int, values: Four) -> None:
    last = out.cols - 1
    out[i, j], out[i, min(j + 1, last)] = values[0], values[1]
    out[i, min(j + 2, last)], out[i, min(j + 3, last)] = values[2], values[3]


@routine
def multiply(out: Grid, a: Grid, b: Grid) -> None:
    """out = a @ b, where b holds weights or activations."""
    keep_out_of_line()
    for j in range(0, b.cols, 4):
        for i in range(0, a.rows, 2):
            upper, lower = _block(a, b, i, j)
            _put(out, i, j, upper)
            _put(out, min(i + 1, a.rows - 1), j, lower)


@inlined
def _add_totals(out: Grid, i: int, j: int, values: Four) -> None:
    if j + 4 <= out.cols:
        add_four_totals(out, i, j, values)
        return
    out[i, j] += total(values[0])
    if j + 1 < out.cols:
        out[i, j + 1] += total(values[1])
    if j + 2 < out.cols:
        out[i, j + 2] += total(values[2])


@routine
def add_gradient(out: Grid, a: Grid, b: Grid) -> None:
    """out += a @ b, summed over the lanes into a matrix of floats."""
    keep_out_of_line()
    for j in range(0, b.cols, 4):
        for i in range(0, a.rows, 2):
            upper, lower = _block(a, b, i, j)
            _add_totals(out, i, j, upper)
            if i + 1 < a.rows:
                _add_totals(out, i + 1, j, lower)


@routine
def project(net: Net, at: int, x: Grid, out: Grid) -> None:
    """out = x @ W, for the weights at `at`."""
    multiply(out, x, matrix(net.weights, at, x.cols, out.cols))


@routine
def project_backward(net: Net, at: int, x: Grid, d_x: Grid, d_out: Grid) -> None:
    """`d_x` may be narrower than `x`, whose last column is then the constant for a bias."""
    add_gradient(matrix(net.gradients, at, x.cols, d_out.cols), x.T, d_out)
    multiply(d_x, d_out, matrix(net.weights, at, d_x.cols, d_out.cols).T)


@routine
def fill(grid: Grid, value: float) -> None:
    cells = flat(grid)
    for cell in range(cells.rows):
        cells[cell, 0] = value


@routine
def add(out: Grid, other: Grid) -> None:
    cells, others = flat(out), flat(other)
    for cell in range(cells.rows):
        cells[cell, 0] += others[cell, 0]


@inlined
def category(stream: int, net: Net, index: int) -> Grid:
    """[n, k]: a categorical variable, or its gradient."""
    return columns(activations(stream, net.n, 0), index * net.k, net.k)


@inlined
def number(stream: int, net: Net, index: int) -> Grid:
    """[n, 1]: a numerical variable, or its gradient."""
    return columns(activations(stream, net.n, 0), net.numbers_at + index, 1)


@routine
def read(net: Net, at: int, options: int, first: int, out: Grid) -> None:
    """Mix the `options` variables from column `first` of the stream by the choice at `at`."""
    keep_out_of_line()
    choice, cells = matrix(net.weights, at, 1, options), flat(out)
    stream = activations(net.stream + first * net.n * VECTOR, cells.rows, options)
    fill(out, 0.0)
    for option in range(options):
        if choice[0, option] != 0:
            weight = spread(choice[0, option])
            for cell in range(cells.rows):
                cells[cell, 0] += weight * stream[cell, option]


@routine
def read_backward(net: Net, at: int, options: int, first: int, d_out: Grid) -> None:
    """No sampler passes a gradient to an option whose weight is 0, so those are skipped."""
    keep_out_of_line()
    choice, d_choice = matrix(net.weights, at, 1, options), matrix(net.gradients, at, 1, options)
    cells, skipped = flat(d_out), first * net.n * VECTOR
    stream = activations(net.stream + skipped, cells.rows, options)
    d_stream = activations(net.stream_gradient + skipped, cells.rows, options)
    for option in range(options):
        if choice[0, option] != 0:
            weight, even, odd = spread(choice[0, option]), spread(0), spread(0)
            for cell in range(cells.rows):
                # Two running sums in turn hide the latency of one.
                even, odd = odd, even + cells[cell, 0] * stream[cell, option]
                d_stream[cell, option] += weight * cells[cell, 0]
            d_choice[0, option] += total(even + odd)
