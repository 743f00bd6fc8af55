"""The uncertainty gate, which mixes a head's attention by predicate with that by score."""

from tprog.learners.network.architecture import DIVERGENCE_FLOOR, GATE_UNITS
from tprog.learners.network.kernel.grid import Grid, activations, columns, matrix
from tprog.learners.network.kernel.lanes import (
    LEAST_EXPONENT,
    exp,
    log,
    maximum,
    minimum,
    spread,
    total,
    where,
)
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import noise, take_logarithms, visible_width
from tprog.learners.network.kernel.workspace import pitch, row_figures, sheet, square, visible_keys

# A gate saves two sheets, and then a column each for the divergence and its own value.
DIFFERENCE, SLOPE, COLUMNS = range(3)
# The `row_figures` of the divergence.
_TOP, _KEYS, _LOW, _PEAKS = range(4)


def gate_columns(k: int) -> int:
    return COLUMNS * pitch(k) + 2


@inlined
def _parts(net: Net, space: Grid) -> tuple[Grid, Grid, Grid, Grid]:
    """The difference between the two attentions, the slopes, the divergence and the gate."""
    divergence = columns(sheet(space, COLUMNS), 0, 1)
    difference = square(net, space, DIFFERENCE)
    return difference, square(net, space, SLOPE), divergence, columns(divergence, 1, 1)


@inlined
def _layers(address: int, module: Module) -> tuple[Grid, Grid]:
    """The perceptron's two matrices, or their gradients. The last row of each is its bias."""
    hidden = matrix(address, module.hidden, 2, GATE_UNITS)
    return hidden, matrix(address, module.output, GATE_UNITS + 1, 1)


@routine
def _measure_divergence(net: Net, p: Grid, slopes: Grid, divergence: Grid) -> None:
    """Jensen-Shannon divergence of attention p from the reference q, and twice its derivative.

    q is `high` at each of p's peaks, and `low` at the other visible keys.
    """
    scratch = activations(net.scratch, net.rows, net.k)
    q = square(net, scratch, 0)
    log_means = square(net, scratch, 1)
    visible = visible_keys(net)
    found = row_figures(net, p)
    for i in range(net.rows):
        top = spread(0)
        keys = spread(0)
        for j in range(visible_width(net, p, i, net.causal)):
            top = maximum(top, p[i, j])
            keys += visible[i, j]
        found[i, _TOP] = top
        found[i, _KEYS] = keys
        found[i, _LOW] = net.uniform_share / maximum(keys, 1)
    for i in range(net.rows):
        top = found[i, _TOP]
        low = found[i, _LOW]
        high = low + (1 - net.uniform_share)
        peaks = spread(0)
        for j in range(visible_width(net, p, i, net.causal)):
            is_peak = p[i, j] == top
            reference = where(is_peak, high, low * visible[i, j])
            log_means[i, j] = 0.5 * (p[i, j] + reference)
            q[i, j] = reference
            peaks += where(is_peak, 1, 0)
        found[i, _PEAKS] = peaks
    take_logarithms(net, log_means, log_means, DIVERGENCE_FLOOR)
    take_logarithms(net, slopes, p, DIVERGENCE_FLOOR)
    for i in range(net.rows):
        low = found[i, _LOW]
        high = low + (1 - net.uniform_share)
        at_peaks = found[i, _PEAKS] * high * log(high + DIVERGENCE_FLOOR)
        elsewhere = (found[i, _KEYS] - found[i, _PEAKS]) * low * log(low + DIVERGENCE_FLOOR)
        divergence[i, 0] = at_peaks + elsewhere
    for i in range(net.rows):
        of_p = spread(0)
        of_q = divergence[i, 0]
        for j in range(visible_width(net, p, i, net.causal)):
            log_mean = log_means[i, j]
            ratio = slopes[i, j] - log_mean
            of_p += p[i, j] * ratio
            of_q -= q[i, j] * log_mean
            slopes[i, j] = ratio
        divergence[i, 0] = 0.5 * (of_p + of_q)


@routine
def gate(net: Net, module: Module, attention: Grid, space: Grid) -> None:
    """Mix into the predicate's `attention` that by score, which `space` holds as it starts."""
    differences, slopes, divergences, gates = _parts(net, space)
    _measure_divergence(net, attention, slopes, divergences)
    hidden, output = _layers(net.weights, module)
    draws = noise(net, 2 * net.length)
    for i in range(net.rows):
        logit = spread(output[GATE_UNITS, 0])
        for unit in range(GATE_UNITS):
            activity = maximum(divergences[i, 0] * hidden[0, unit] + hidden[1, unit], 0)
            logit += output[unit, 0] * activity
        gates[i, 0] = (draws[i, 1] - draws[i, 0] - logit) * net.coldness
    for i in range(net.rows):
        against = gates[i, 0]
        opened = 1 / (1 + exp(minimum(against, -LEAST_EXPONENT)))
        gates[i, 0] = where(against > -LEAST_EXPONENT, 0, opened)
    for i in range(net.rows):
        g = gates[i, 0]
        for j in range(visible_width(net, attention, i, net.causal)):
            by_predicate = attention[i, j]
            by_score = differences[i, j]
            attention[i, j] = g * by_predicate + (1 - g) * by_score
            differences[i, j] = by_predicate - by_score


@inlined
def _perceptron_backward(
    net: Net, module: Module, divergence: Grid, d_logit: Grid, d_divergence: Grid
) -> None:
    hidden, output = _layers(net.weights, module)
    d_hidden, d_output = _layers(net.gradients, module)
    d_bias = spread(0)
    for i in range(net.rows):
        d_bias += d_logit[i, 0]
        d_divergence[i, 0] = 0
    d_output[GATE_UNITS, 0] += total(d_bias)
    for unit in range(GATE_UNITS):
        weight = hidden[0, unit]
        bias = hidden[1, unit]
        outward = output[unit, 0]
        # Sums of the gradient where the unit fires: alone, and times the divergence.
        plain = spread(0)
        weighted = spread(0)
        for i in range(net.rows):
            passed = where(divergence[i, 0] * weight + bias > 0, d_logit[i, 0], 0)
            plain += passed
            weighted += passed * divergence[i, 0]
            d_divergence[i, 0] += passed * (outward * weight)
        d_output[unit, 0] += total(weight * weighted + bias * plain)
        d_hidden[0, unit] += outward * total(weighted)
        d_hidden[1, unit] += outward * total(plain)


@routine
def gate_backward(net: Net, module: Module, space: Grid, d: Grid, d_space: Grid) -> None:
    """Split the mixture's gradient `d`: the predicate's stays, and the scores' starts `d_space`."""
    differences, slopes, divergences, gates = _parts(net, space)
    d_by_score, _, d_divergences, d_logits = _parts(net, d_space)
    for i in range(net.rows):
        g = gates[i, 0]
        d_g = spread(0)
        for j in range(visible_width(net, d, i, net.causal)):
            d_mixed = d[i, j]
            d_g += d_mixed * differences[i, j]
            d_by_score[i, j] = (1 - g) * d_mixed
        d_logits[i, 0] = g * (1 - g) * net.coldness * d_g
    _perceptron_backward(net, module, divergences, d_logits, d_divergences)
    for i in range(net.rows):
        g = gates[i, 0]
        d_twice = 0.5 * d_divergences[i, 0]
        for j in range(visible_width(net, d, i, net.causal)):
            d[i, j] = g * d[i, j] + d_twice * slopes[i, j]
