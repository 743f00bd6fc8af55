"""The smooth transition from Gumbel-softmax to Gumbel-sparsemax, and the choices that use it."""

import numpy as np

from tprog.learners.network.architecture import FORBIDDEN
from tprog.learners.network.kernel.grid import Grid, activations, columns, lane, matrix, padded
from tprog.learners.network.kernel.lanes import (
    LANES,
    LOG2_E,
    Lanes,
    Twins,
    absolute,
    any_lane,
    exp2,
    maximum,
    minimum,
    spread,
    twins,
    where,
)
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.twins import TwoRows, two_rows
from tprog.learners.network.kernel.workspace import fill

# Below any logit, and still finite at the coldest temperature.
_LOWEST = 10 * FORBIDDEN
# A threshold that rises by less than this has settled.
_ROUNDING = 1e-6


@inlined
def noise(net: Net, first: int) -> Grid:
    """The running module's Gumbel draws at each position, from draw `first` on."""
    return columns(activations(net.noise, net.length, 0), first, 0)


@inlined
def visible_width(square: Grid, i: int, causal: int) -> int:
    """How many columns rows i and i + 1 see between them."""
    return min(i + 2, square.cols) if causal else square.cols


@inlined
def _exponentiate(z: TwoRows, soft: TwoRows, width: int, top: Twins, coldness: Lanes) -> Twins:
    """Fill `soft` with the softmax's numerators, and return what normalises them."""
    factor = coldness * LOG2_E
    mass = twins(0)
    for j in range(width):
        weight = exp2((z[j] - top) * factor)
        soft[j] = weight
        mass += weight
    return 1 / mass


@inlined
def _softmax(net: Net, z: TwoRows, soft: TwoRows, width: int) -> None:
    top = z[0]
    for j in range(1, width):
        top = maximum(top, z[j])
    scale = _exponentiate(z, soft, width, top, spread(net.coldness))
    for j in range(width):
        weight = soft[j] * scale
        soft[j] = weight
        z[j] = weight


@inlined
def _sparsemax_threshold(z: TwoRows, width: int, coldness: Lanes) -> tuple[Twins, Twins]:
    """The largest logit, and how far below it sparsemax's support ends, after cooling.

    The four largest settle that, unless all are in the support. Michelot's iteration goes on
    from there, and needs no sort.
    """
    top = z[0]
    second = third = fourth = twins(_LOWEST)
    for j in range(1, width):
        below_top = minimum(top, z[j])
        below_second = minimum(second, below_top)
        fourth = maximum(fourth, minimum(third, below_second))
        third = maximum(third, below_second)
        second = maximum(second, below_top)
        top = maximum(top, z[j])
    of_two = (second - top) * coldness - 1
    of_three = of_two + (third - top) * coldness
    fourth = (fourth - top) * coldness
    of_four = of_three + fourth
    threshold = maximum(
        maximum(of_two * (1 / 2), -1), maximum(of_three * (1 / 3), of_four * (1 / 4))
    )
    unsettled = any_lane(fourth > threshold)
    while unsettled:
        mass = twins(-1)
        count = twins(0)
        for j in range(width):
            cooled = (z[j] - top) * coldness
            mass += where(cooled > threshold, cooled, 0)
            count += where(cooled > threshold, 1, 0)
        raised = mass / count
        # A fifth above the threshold of four is in the support. Of more, some may drop out.
        unsettled = any_lane(where(count > 5, raised, threshold) > threshold + _ROUNDING)
        threshold = maximum(raised, threshold)
    return top, threshold


@inlined
def _blend(net: Net, z: TwoRows, soft: TwoRows, width: int) -> None:
    coldness = spread(net.coldness)
    share = spread(net.sparse_share)
    top, threshold = _sparsemax_threshold(z, width, coldness)
    if net.sparse_share == 1:
        for j in range(width):
            sparse = maximum((z[j] - top) * coldness - threshold, 0)
            soft[j] = 0 - sparse
            z[j] = sparse
        return
    scale = _exponentiate(z, soft, width, top, coldness)
    for j in range(width):
        dense = soft[j] * scale
        sparse = maximum((z[j] - top) * coldness - threshold, 0)
        soft[j] = where(sparse > 0, 0 - dense, dense)
        z[j] = (1 - share) * dense + share * sparse


@routine
def sample(net: Net, z: Grid, soft: Grid, causal: int) -> None:
    """Replace each row of noisy logits `z` by its sample; a causal row ends at the diagonal.

    For the backward pass `soft` keeps the softmax, negated on the support of the sparsemax.
    """
    for i in range(0, z.rows, 2):
        width = visible_width(z, i, causal)
        row = two_rows(z, i)
        if net.sparse_share == 0:
            _softmax(net, row, two_rows(soft, i), width)
        else:
            _blend(net, row, two_rows(soft, i), width)
        for j in range(width, z.cols):
            row[j] = 0


@inlined
def _softmax_backward(d: TwoRows, soft: TwoRows, width: int, scale: Lanes) -> None:
    expected = twins(0)
    for j in range(width):
        expected += soft[j] * d[j]
    for j in range(width):
        d[j] = scale * soft[j] * (d[j] - expected)


@inlined
def _blend_backward(net: Net, d: TwoRows, soft: TwoRows, width: int, scale: Lanes) -> None:
    of_sparse = scale * net.sparse_share
    of_soft = scale - of_sparse
    expected = twins(0)
    inside = twins(0)
    count = twins(0)
    for j in range(width):
        expected += absolute(soft[j]) * d[j]
        inside += where(soft[j] < 0, d[j], 0)
        count += where(soft[j] < 0, 1, 0)
    mean = inside / maximum(count, 1)
    for j in range(width):
        through_sparse = where(soft[j] < 0, d[j] - mean, 0)
        d[j] = of_soft * absolute(soft[j]) * (d[j] - expected) + of_sparse * through_sparse


@routine
def sample_backward(net: Net, soft: Grid, d: Grid, causal: int, factor: float) -> None:
    """Replace the gradient `d` of a sample by that of its logits, times `factor`."""
    scale = spread(net.coldness * factor)
    for i in range(0, d.rows, 2):
        width = visible_width(d, i, causal)
        row = two_rows(d, i)
        if net.sparse_share == 0:
            _softmax_backward(row, two_rows(soft, i), width, scale)
        else:
            _blend_backward(net, row, two_rows(soft, i), width, scale)
        for j in range(width, d.cols):
            row[j] = 0


def choice_vectors(rows: int, width: int) -> int:
    """The workspace that `sample_choices` takes for one block."""
    return 2 * padded(-(-rows // LANES)) * width


@routine
def sample_choices(net: Net, blocks: np.ndarray, backward: bool) -> None:
    """Draw this step's weights for every choice, or carry their gradients back to the logits.

    `blocks` lists (offset, rows, width). Here the lanes hold different rows of a block.
    """
    address = net.choices
    for block in range(len(blocks)):
        at = blocks[block, 0]
        rows = blocks[block, 1]
        width = blocks[block, 2]
        space = activations(address, (rows + LANES - 1) // LANES, 2 * width)
        address = columns(space, space.cols, 0).address
        z = columns(space, 0, width)
        soft = columns(space, width, width)
        fill(z, 0.0)
        if backward:
            gradients = matrix(net.gradients, at, rows, width)
            _add_to_lanes(z, gradients)
            sample_backward(net, soft, z, np.int64(0), 1.0)
            _copy_from_lanes(gradients, z)
        else:
            _add_to_lanes(z, matrix(net.parameters, at, rows, width))
            _add_to_lanes(z, matrix(net.noise, at, rows, width))
            sample(net, z, soft, np.int64(0))
            _copy_from_lanes(matrix(net.weights, at, rows, width), z)


@routine
def _add_to_lanes(lanes: Grid, floats: Grid) -> None:
    for row in range(floats.rows):
        cells = lane(lanes, row % LANES)
        i = row // LANES
        for j in range(floats.cols):
            cells[i, j] += floats[row, j]


@routine
def _copy_from_lanes(floats: Grid, lanes: Grid) -> None:
    for row in range(floats.rows):
        cells = lane(lanes, row % LANES)
        i = row // LANES
        for j in range(floats.cols):
            floats[row, j] = cells[i, j]
