"""The smooth transition from Gumbel-softmax to Gumbel-sparsemax, and the choices that use it."""

import numpy as np

from tprog.learners.network.kernel.grid import Grid, activations, columns, lane, matrix, padded
from tprog.learners.network.kernel.lanes import LANES, Lanes, any_lane, exp, maximum, spread, where
from tprog.learners.network.kernel.linear import fill
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, keep_out_of_line, routine


@inlined
def noise(net: Net, first: int) -> Grid:
    """The running module's Gumbel draws at each position, from draw `first` on."""
    return columns(activations(net.noise, net.length, 0), first, 0)


@inlined
def _sparsemax_threshold(z: Grid, i: int, width: int) -> Lanes:
    """Michelot's iteration, for a row whose largest entry is 0. It needs no sort."""
    threshold = spread(-1)
    while True:
        mass = spread(-1)
        count = spread(0)
        for j in range(width):
            inside = z[i, j] > threshold
            mass += where(inside, z[i, j], 0)
            count += where(inside, 1, 0)
        raised = mass / count
        if not any_lane(raised > threshold):
            return threshold
        threshold = maximum(raised, threshold)


@routine
def sample(net: Net, z: Grid, soft: Grid, out: Grid, causal: int) -> None:
    """Turn each row of noisy logits `z` into `out`; a causal row ends at the diagonal.

    For the backward pass `soft` keeps the softmax, and `z` the sparsemax.
    """
    keep_out_of_line()
    coldness = spread(net.coldness)
    share = spread(net.sparse_share)
    has_soft = net.sparse_share < 1
    has_sparse = net.sparse_share > 0
    for i in range(z.rows):
        width = i + 1 if causal else z.cols
        top = z[i, 0]
        mass = spread(1e-30)
        for j in range(1, width):
            top = maximum(top, z[i, j])
        for j in range(width):
            scaled = (z[i, j] - top) * coldness
            weight = exp(scaled) if has_soft else spread(0)
            z[i, j] = scaled
            soft[i, j] = weight
            mass += weight
        threshold = _sparsemax_threshold(z, i, width) if has_sparse else spread(0)
        scale = 1 / mass
        for j in range(width):
            dense = soft[i, j] * scale
            sparse = maximum(z[i, j] - threshold, 0)
            soft[i, j] = dense
            z[i, j] = sparse
            out[i, j] = (1 - share) * dense + share * sparse
        for j in range(width, z.cols):
            out[i, j] = 0


@routine
def sample_backward(net: Net, sparse: Grid, soft: Grid, d: Grid, causal: int) -> None:
    """Replace the gradient `d` of a sample by that of its logits."""
    keep_out_of_line()
    of_sparse = spread(net.coldness * net.sparse_share)
    of_soft = spread(net.coldness * (1 - net.sparse_share))
    for i in range(d.rows):
        width = i + 1 if causal else d.cols
        expected = spread(0)
        inside = spread(0)
        count = spread(0)
        for j in range(width):
            expected += soft[i, j] * d[i, j]
            inside += where(sparse[i, j] > 0, d[i, j], 0)
            count += where(sparse[i, j] > 0, 1, 0)
        mean = inside / maximum(count, 1)
        for j in range(width):
            through_sparse = where(sparse[i, j] > 0, d[i, j] - mean, 0)
            d[i, j] = of_soft * soft[i, j] * (d[i, j] - expected) + of_sparse * through_sparse
        for j in range(width, d.cols):
            d[i, j] = 0


def choice_vectors(rows: int, width: int) -> int:
    """The workspace that `sample_choices` takes for one block."""
    return 3 * padded(-(-rows // LANES)) * width


@routine
def sample_choices(net: Net, blocks: np.ndarray, backward: bool) -> None:
    """Draw this step's weights for every choice, or carry their gradients back to the logits.

    `blocks` lists (offset, rows, width). Here the lanes hold different rows of a block.
    """
    keep_out_of_line()
    address = net.choices
    for block in range(len(blocks)):
        at = blocks[block, 0]
        rows = blocks[block, 1]
        width = blocks[block, 2]
        space = activations(address, (rows + LANES - 1) // LANES, 3 * width)
        address = columns(space, space.cols, 0).address
        z = columns(space, 0, width)
        soft = columns(space, width, width)
        out = columns(space, 2 * width, width)
        if backward:
            gradients = matrix(net.gradients, at, rows, width)
            fill(out, 0.0)
            _add_to_lanes(out, gradients)
            sample_backward(net, z, soft, out, np.int64(0))
            _copy_from_lanes(gradients, out)
        else:
            fill(z, 0.0)
            _add_to_lanes(z, matrix(net.parameters, at, rows, width))
            _add_to_lanes(z, matrix(net.noise, at, rows, width))
            sample(net, z, soft, out, np.int64(0))
            _copy_from_lanes(matrix(net.weights, at, rows, width), out)


@routine
def _add_to_lanes(lanes: Grid, floats: Grid) -> None:
    keep_out_of_line()
    for row in range(floats.rows):
        cells = lane(lanes, row % LANES)
        i = row // LANES
        for j in range(floats.cols):
            cells[i, j] += floats[row, j]


@routine
def _copy_from_lanes(floats: Grid, lanes: Grid) -> None:
    keep_out_of_line()
    for row in range(floats.rows):
        cells = lane(lanes, row % LANES)
        i = row // LANES
        for j in range(floats.cols):
            floats[row, j] = cells[i, j]
