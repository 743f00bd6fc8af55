"""Where a tile's activations lie."""

from tprog.learners.network.kernel.grid import Grid, activations, columns, flat
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.twins import TwoRows, two_rows


@routine
def fill(grid: Grid, value: float) -> None:
    cells = flat(grid)
    for cell in range(cells.rows):
        cells[cell, 0] = value


def pitch(k: int) -> int:
    """The columns from one sheet to the next.

    A power of two apart, the same cell of all variables would compete for one set of the cache.
    """
    return k | 1


_pitch = inlined(pitch)


@inlined
def category(stream: int, net: Net, index: int) -> Grid:
    """[n, k]: a categorical variable, or its gradient."""
    return columns(activations(stream, net.n, 0), index * _pitch(net.k), net.k)


@inlined
def number(stream: int, net: Net, index: int) -> Grid:
    """[n, 1]: a numerical variable, or its gradient."""
    return columns(activations(stream, net.n, 0), net.numbers_at + index, 1)


@inlined
def saved(net: Net, module: Module) -> Grid:
    """The first sheet of what a module's forward pass leaves for its backward pass."""
    return columns(activations(net.saved, net.n, 0), module.saved, net.k)


@inlined
def sheet(first: Grid, index: int) -> Grid:
    """[n, k]: one of the sheets that follow each other from the `first`."""
    return columns(first, index * _pitch(first.cols), first.cols)


@inlined
def square(first: Grid, index: int) -> Grid:
    """[queries, keys]: as much of a sheet as pairs of positions take."""
    return columns(first, index * _pitch(first.cols), first.rows)


@inlined
def visible_keys(net: Net, i: int) -> TwoRows:
    """1 for each key that queries i and i + 1 can attend to, and else 0."""
    return two_rows(activations(net.visible, net.n, net.n), i)
