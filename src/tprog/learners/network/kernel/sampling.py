"""The smooth transition from Gumbel-softmax to Gumbel-sparsemax, and the choices that use it."""

import numpy as np

from tprog.learners.network.architecture import FORBIDDEN
from tprog.learners.network.kernel.grid import (
    Grid,
    activations,
    columns,
    floats,
    matrix,
    padded,
    rows,
)
from tprog.learners.network.kernel.lanes import (
    LANES,
    LOG2_E,
    Lanes,
    absolute,
    any_lane,
    exp2,
    has_minus,
    is_positive,
    log,
    maximum,
    minimum,
    negate_where,
    relu,
    spread,
    where,
)
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.workspace import by_position, fill, row_figures

# Below any logit, and still finite at the coldest temperature.
_LOWEST = 10 * FORBIDDEN
# A threshold that rises by less than this has settled.
_ROUNDING = 1e-6
# The `row_figures` of the forward pass, and of the backward pass.
_TOP, _THRESHOLD, _SCALE = range(3)
_EXPECTED, _MEAN = range(2)


@inlined
def noise(net: Net, first: int) -> Grid:
    """The running module's Gumbel draws at each position, from draw `first` on."""
    return columns(by_position(net, net.noise), first, 0)


@inlined
def visible_width(net: Net, square: Grid, i: int, causal: int) -> int:
    """How many columns the positions in row i see between them."""
    return min((i + 1) * net.span, square.cols) if causal else square.cols


@inlined
def first_seeing(net: Net, key: int, causal: int) -> int:
    """The first row in which a query can attend to this key."""
    return key // net.span if causal else 0


@routine
def dot_rows(net: Net, out: Grid, a: Grid, b: Grid, causal: int) -> None:
    """Each row's dot product. Taken column by column, no addition waits for the one before it."""
    for i in range(a.rows):
        out[i, 0] = a[i, 0] * b[i, 0]
    for j in range(1, a.cols):
        for i in range(first_seeing(net, j, causal), a.rows):
            out[i, 0] += a[i, j] * b[i, j]


@routine
def take_logarithms(net: Net, out: Grid, square: Grid, floor: float) -> None:
    """out = log(square + floor), as far as queries see."""
    least = spread(floor)
    for j in range(square.cols):
        for i in range(first_seeing(net, j, net.causal), square.rows):
            out[i, j] = log(square[i, j] + least)


# Sampling makes several passes over the rows, each in a routine of its own. Apart, they have enough
# registers, and the processor can start on a row before the last is done.


@routine
def _find_tops(net: Net, z: Grid, causal: int) -> None:
    found = row_figures(net, z)
    for i in range(z.rows):
        top = z[i, 0]
        for j in range(1, visible_width(net, z, i, causal)):
            top = maximum(top, z[i, j])
        found[i, _TOP] = top


@inlined
def _raise_threshold(row: Grid, top: Lanes, coldness: Lanes, threshold: Lanes) -> Lanes:
    """Michelot's iteration, from a threshold that is too low."""
    unsettled = True
    while unsettled:
        mass = spread(-1)
        count = spread(0)
        for j in range(row.cols):
            cooled = (row[0, j] - top) * coldness
            mass += where(cooled > threshold, cooled, 0)
            count += where(cooled > threshold, 1, 0)
        raised = mass / count
        # A sixth above the threshold of five is in the support. Of more, some may drop out.
        unsettled = any_lane(where(count > 6, raised, threshold) > threshold + _ROUNDING)
        threshold = maximum(raised, threshold)
    return threshold


@routine
def _find_thresholds(net: Net, z: Grid, causal: int) -> None:
    """Each row's largest logit, and how far below it sparsemax's support ends, after cooling.

    The five largest settle that, unless all are in the support. So no sort is needed.
    """
    found = row_figures(net, z)
    coldness = spread(net.coldness)
    for i in range(z.rows):
        row = columns(rows(z, i, 1), 0, visible_width(net, z, i, causal))
        top = row[0, 0]
        second = third = fourth = fifth = spread(_LOWEST)
        for j in range(1, row.cols):
            below_top = minimum(top, row[0, j])
            below_second = minimum(second, below_top)
            below_third = minimum(third, below_second)
            fifth = maximum(fifth, minimum(fourth, below_third))
            fourth = maximum(fourth, below_third)
            third = maximum(third, below_second)
            second = maximum(second, below_top)
            top = maximum(top, row[0, j])
        of_two = (second - top) * coldness - 1
        of_three = of_two + (third - top) * coldness
        of_four = of_three + (fourth - top) * coldness
        fifth = (fifth - top) * coldness
        threshold = maximum(maximum(of_two * (1 / 2), -1), of_three * (1 / 3))
        threshold = maximum(threshold, of_four * (1 / 4))
        found[i, _TOP] = top
        if any_lane(fifth > threshold):
            threshold = maximum(threshold, (of_four + fifth) * (1 / 5))
            threshold = _raise_threshold(row, top, coldness, threshold)
        found[i, _THRESHOLD] = threshold


@routine
def _exponentiate(net: Net, z: Grid, soft: Grid, causal: int) -> None:
    """Fill `soft` with the softmax's numerators, and find what normalises them."""
    found = row_figures(net, z)
    factor = spread(net.coldness) * LOG2_E
    for i in range(z.rows):
        top = found[i, _TOP]
        mass = spread(0)
        for j in range(visible_width(net, z, i, causal)):
            weight = exp2((z[i, j] - top) * factor)
            soft[i, j] = weight
            mass += weight
        found[i, _SCALE] = 1 / mass


@routine
def _softmax(net: Net, z: Grid, soft: Grid, causal: int) -> None:
    found = row_figures(net, z)
    for i in range(z.rows):
        scale = found[i, _SCALE]
        for j in range(visible_width(net, z, i, causal)):
            weight = soft[i, j] * scale
            soft[i, j] = weight
            z[i, j] = weight


@routine
def _sparsemax(net: Net, z: Grid, soft: Grid, causal: int) -> None:
    found = row_figures(net, z)
    coldness = spread(net.coldness)
    for i in range(z.rows):
        top = found[i, _TOP]
        threshold = found[i, _THRESHOLD]
        for j in range(visible_width(net, z, i, causal)):
            sparse = relu((z[i, j] - top) * coldness - threshold)
            soft[i, j] = 0 - sparse
            z[i, j] = sparse


@routine
def _blend(net: Net, z: Grid, soft: Grid, causal: int) -> None:
    found = row_figures(net, z)
    share = spread(net.sparse_share)
    slope = share * net.coldness
    for i in range(z.rows):
        top = found[i, _TOP]
        threshold = share * found[i, _THRESHOLD]
        scale = found[i, _SCALE]
        for j in range(visible_width(net, z, i, causal)):
            dense = soft[i, j] * scale
            sparse = relu((z[i, j] - top) * slope - threshold)
            soft[i, j] = negate_where(is_positive(sparse), dense)
            z[i, j] = (1 - share) * dense + sparse


@routine
def _clear_unseen(net: Net, square: Grid) -> None:
    for i in range(square.rows):
        for j in range(visible_width(net, square, i, 1), square.cols):
            square[i, j] = 0


@inlined
def samples_are_softmaxes(net: Net) -> bool:
    """Whether a sample can be its own `soft`: it has no sparse part, and no gate overwrites it."""
    return net.sparse_share == 0 and not (net.has_predicate and net.has_score)


@routine
def sample(net: Net, z: Grid, soft: Grid, causal: int) -> None:
    """Replace each row of noisy logits `z` by its sample; a causal row ends at the diagonal.

    For the backward pass `soft` keeps the softmax, negated on the support of the sparsemax.
    """
    if net.sparse_share == 0:
        _find_tops(net, z, causal)
        _exponentiate(net, z, soft, causal)
        _softmax(net, z, soft, causal)
    elif net.sparse_share == 1:
        _find_thresholds(net, z, causal)
        _sparsemax(net, z, soft, causal)
    else:
        _find_thresholds(net, z, causal)
        _exponentiate(net, z, soft, causal)
        _blend(net, z, soft, causal)
    if causal:
        _clear_unseen(net, z)


@routine
def _softmax_backward(net: Net, soft: Grid, d: Grid, causal: int, scale: Lanes) -> None:
    expected = columns(row_figures(net, d), _EXPECTED, 1)
    dot_rows(net, expected, soft, d, causal)
    for j in range(d.cols):
        for i in range(first_seeing(net, j, causal), d.rows):
            d[i, j] = scale * soft[i, j] * (d[i, j] - expected[i, 0])


@routine
def _blend_backward(net: Net, soft: Grid, d: Grid, causal: int, scale: Lanes) -> None:
    found = row_figures(net, d)
    for i in range(d.rows):
        expected = spread(0)
        inside = spread(0)
        count = spread(0)
        for j in range(visible_width(net, d, i, causal)):
            expected += absolute(soft[i, j]) * d[i, j]
            inside += where(has_minus(soft[i, j]), d[i, j], 0)
            count += where(has_minus(soft[i, j]), 1, 0)
        found[i, _EXPECTED] = expected
        found[i, _MEAN] = inside / maximum(count, 1)
    of_sparse = scale * net.sparse_share
    of_soft = scale - of_sparse
    for i in range(d.rows):
        expected = found[i, _EXPECTED]
        mean = found[i, _MEAN]
        for j in range(visible_width(net, d, i, causal)):
            through_sparse = where(has_minus(soft[i, j]), d[i, j] - mean, 0)
            through_soft = absolute(soft[i, j]) * (d[i, j] - expected)
            d[i, j] = of_soft * through_soft + of_sparse * through_sparse


@routine
def sample_backward(net: Net, soft: Grid, d: Grid, causal: int, factor: float) -> None:
    """Replace the gradient `d` of a sample by that of its logits, times `factor`."""
    scale = spread(net.coldness * factor)
    if net.sparse_share == 0:
        _softmax_backward(net, soft, d, causal, scale)
    else:
        _blend_backward(net, soft, d, causal, scale)
    if causal:
        _clear_unseen(net, d)


def choice_vectors(count: int, width: int) -> int:
    """The workspace that `sample_choices` takes for one block."""
    return 2 * padded(-(-count // LANES)) * width


@routine
def sample_choices(net: Net, blocks: np.ndarray, backward: bool) -> None:
    """Draw this step's weights for every choice, or carry their gradients back to the logits.

    `blocks` lists (offset, count, width). Here the lanes hold different rows of a block.
    """
    address = net.choices
    for block in range(len(blocks)):
        at = blocks[block, 0]
        count = blocks[block, 1]
        width = blocks[block, 2]
        space = activations(address, (count + LANES - 1) // LANES, 2 * width)
        address = columns(space, space.cols, 0).address
        z = columns(space, 0, width)
        soft = columns(space, width, width)
        cells = floats(z, 0, 1)
        fill(z, 0.0)
        if backward:
            gradients = matrix(net.gradients, at, count, width)
            copy_floats(rows(cells, 0, count), gradients)
            sample_backward(net, soft, z, np.int64(0), 1.0)
            copy_floats(gradients, cells)
        else:
            logits = matrix(net.parameters, at, count, width)
            _add_floats(cells, logits, matrix(net.noise, at, count, width))
            sample(net, z, soft, np.int64(0))
            copy_floats(matrix(net.weights, at, count, width), cells)


@routine
def _add_floats(out: Grid, a: Grid, b: Grid) -> None:
    for i in range(a.rows):
        for j in range(a.cols):
            out[i, j] = a[i, j] + b[i, j]


@routine
def copy_floats(out: Grid, source: Grid) -> None:
    for i in range(out.rows):
        for j in range(out.cols):
            out[i, j] = source[i, j]
