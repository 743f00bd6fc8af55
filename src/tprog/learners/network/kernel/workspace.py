"""Where a tile's activations lie.

A column has a float for each position of each sequence: first all the sequences' first positions,
then their second, and so on. With `LANES` sequences abreast, a row of vectors is one position. With
one, it is `LANES` positions. Either way, sizes in brackets count positions as n.
"""

from tprog.learners.network.kernel.grid import (
    INDEX,
    Grid,
    activations,
    columns,
    flat,
    floats,
    indices,
    rows,
)
from tprog.learners.network.kernel.lanes import Lanes, spread, total
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine

ROW_FIGURES = 4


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
    return columns(activations(stream, net.rows, 0), index * _pitch(net.k), net.k)


@inlined
def number(stream: int, net: Net, index: int) -> Grid:
    """[n, 1]: a numerical variable, or its gradient."""
    return columns(activations(stream, net.rows, 0), net.numbers_at + index, 1)


@inlined
def saved(net: Net, module: Module) -> Grid:
    """The first sheet of what a module's forward pass leaves for its backward pass."""
    return columns(activations(net.saved, net.rows, 0), module.saved, net.k)


@inlined
def sheet(first: Grid, index: int) -> Grid:
    """[n, k]: one of the sheets that follow each other from the `first`."""
    return columns(first, index * _pitch(first.cols), first.cols)


@inlined
def square(net: Net, first: Grid, index: int) -> Grid:
    """[queries, keys]: as much of a sheet as pairs of positions take."""
    return columns(first, index * _pitch(first.cols), net.n)


@inlined
def visible_keys(net: Net) -> Grid:
    """[queries, keys]: 1 where a query can attend to a key, and else 0."""
    return activations(net.visible, net.rows, net.n)


@inlined
def row_figures(net: Net, grid: Grid) -> Grid:
    """Room for what one pass over the grid finds out about each row, until the next pass."""
    return activations(net.row_figures, grid.rows, ROW_FIGURES)


@inlined
def by_position(net: Net, address: int) -> Grid:
    """The tile's rows of a table that has room for the longest sequences."""
    return rows(activations(address, net.most_rows, 0), 0, net.rows)


@inlined
def sequence(net: Net, grid: Grid, index: int) -> Grid:
    """One sequence's floats, with a row for each position."""
    return floats(grid, index, net.abreast)


@inlined
def over_positions(net: Net, partial: Lanes) -> Lanes:
    """From a sum down the rows, each sequence's sum over all its positions, in all its lanes."""
    return spread(total(partial)) if net.abreast == 1 else partial


@inlined
def notes(table: int, module: Module) -> Grid:
    """The module's part of a table of notes."""
    return indices(table + module.notes * INDEX, module.note_count)


@inlined
def listed(notes: Grid) -> Grid:
    """The indices in notes that start with their count."""
    return rows(notes, 1, notes[0, 0])
