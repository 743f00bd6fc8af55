"""Reading from the stream: each read is a mixture of the variables that it can choose from.

A group's modules choose among the same variables, so one product does all their reads.
"""

import numpy as np

from tprog.learners.network.architecture import NO_MATCH
from tprog.learners.network.kernel.grid import (
    Grid,
    activations,
    columns,
    flat,
    matrix,
    pick_columns,
    rows,
)
from tprog.learners.network.kernel.products import add_totals, multiply, product
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import listed, notes

# An option of less weight is skipped. That is far below a float's precision beside 1, and a
# thousandth of the weakest match that a head can tell from none.
NEGLIGIBLE = NO_MATCH / 1000
# The backward pass takes so many cells at a time, so that both its products find them in cache.
_CELLS_AT_ONCE = 128


@inlined
def inputs(net: Net, module: Module, count: int) -> Grid:
    """`count` columns of what was read for this module."""
    return columns(activations(net.saved, net.rows, 0), module.group + module.input, count)


@inlined
def input_gradients(net: Net, module: Module, count: int) -> Grid:
    return columns(activations(net.read_gradients, net.rows, 0), module.input, count)


@inlined
def _side_by_side(first: Grid, pitch: int, count: int) -> Grid:
    """The variable `first` and those after it, as a column each."""
    return rows(columns(flat(columns(first, 0, pitch)), 0, count), 0, flat(first).rows)


@inlined
def _options(net: Net, module: Module, stream: int) -> Grid:
    first = columns(activations(stream, net.rows, 0), module.source, module.width)
    return _side_by_side(first, module.source_pitch, module.options)


@routine
def note_weighty(net: Net, module: Module) -> None:
    """Note the options that any choice gives weight to. Once training is cold, they are few."""
    choices = matrix(net.weights, module.reads, module.count, module.options)
    options = notes(net.step_notes, module)
    count = 0
    for option in range(choices.cols):
        weight = choices[0, option]
        for choice in range(1, choices.rows):
            weight += choices[choice, option]
        options[1 + count, 0] = option
        count += 0 if weight < NEGLIGIBLE else 1
    options[0, 0] = count


@routine
def read(net: Net, module: Module) -> None:
    choices = matrix(net.weights, module.reads, module.count, module.options)
    weighty = listed(notes(net.step_notes, module))
    mixed = _side_by_side(inputs(net, module, module.width), module.pitch, module.count)
    stream = _options(net, module, net.stream)
    # Picks cost more than they save until there is something to skip.
    if weighty.rows == module.options:
        multiply(net, mixed, stream, choices.T)
    else:
        multiply(net, mixed, pick_columns(stream, weighty), pick_columns(choices, weighty).T)


@routine
def read_backward(net: Net, module: Module) -> None:
    """An option's logit gets a gradient in proportion to its weight, so the same are skipped."""
    choices = matrix(net.weights, module.reads, module.count, module.options)
    d_choices = matrix(net.gradients, module.reads, module.count, module.options)
    weighty = listed(notes(net.step_notes, module))
    # Tokens, positions and ones are not learned, and need no gradient.
    fixed = 0
    while fixed < weighty.rows and weighty[fixed, 0] < module.fixed:
        fixed += 1
    learned = rows(weighty, fixed, weighty.rows - fixed)
    d_mixed = _side_by_side(input_gradients(net, module, module.width), module.pitch, module.count)
    stream = _options(net, module, net.stream)
    d_stream = _options(net, module, net.stream_gradient)
    # Padding holds anything, so where there is some, the cells are taken column by column.
    height = stream.rows // module.width
    is_padded = height > net.rows
    for top in range(0, stream.rows, height if is_padded else _CELLS_AT_ONCE):
        size = net.rows if is_padded else min(_CELLS_AT_ONCE, stream.rows - top)
        d = rows(d_mixed, top, size)
        x = pick_columns(rows(stream, top, size), weighty)
        add_totals(net, pick_columns(d_choices, weighty), d, x)
        d_x = pick_columns(rows(d_stream, top, size), learned)
        product(net, d_x, d, pick_columns(choices, learned), np.bool_(True))
