"""The uncertainty gate, which mixes a head's attention by predicate with that by score."""

from tprog.learners.network.architecture import DIVERGENCE_FLOOR, GATE_UNITS
from tprog.learners.network.kernel.grid import Grid, columns, matrix, rows
from tprog.learners.network.kernel.lanes import (
    LEAST_EXPONENT,
    exp,
    log,
    maximum,
    minimum,
    spread,
    total,
    twins,
    where,
)
from tprog.learners.network.kernel.records import Module, Net
from tprog.learners.network.kernel.routines import inlined, routine
from tprog.learners.network.kernel.sampling import noise, visible_width
from tprog.learners.network.kernel.twins import two_rows
from tprog.learners.network.kernel.workspace import pitch, sheet, square, visible_keys

# A gate saves two sheets, and then a column each for the divergence and its own value.
DIFFERENCE, SLOPE, COLUMNS = range(3)


def gate_columns(k: int) -> int:
    return COLUMNS * pitch(k) + 2


@inlined
def _parts(space: Grid) -> tuple[Grid, Grid, Grid, Grid]:
    """The difference between the two attentions, the slopes, the divergence and the gate."""
    divergence = columns(sheet(space, COLUMNS), 0, 1)
    return square(space, DIFFERENCE), square(space, SLOPE), divergence, columns(divergence, 1, 1)


@inlined
def _layers(address: int, module: Module) -> tuple[Grid, Grid]:
    """The perceptron's two matrices, or their gradients. The last row of each is its bias."""
    hidden = matrix(address, module.hidden, 2, GATE_UNITS)
    return hidden, matrix(address, module.output, GATE_UNITS + 1, 1)


@routine
def _measure_divergence(net: Net, attention: Grid, slopes: Grid, divergence: Grid) -> None:
    """Jensen-Shannon divergence from the reference attention, and its derivative."""
    share = spread(net.uniform_share)
    for i in range(0, attention.rows, 2):
        width = visible_width(attention, i, net.causal)
        p = two_rows(attention, i)
        slope = two_rows(slopes, i)
        visible = visible_keys(net, i)
        top = twins(0)
        keys = twins(0)
        for j in range(width):
            top = maximum(top, p[j])
            keys += visible[j]
        low = share / maximum(keys, 1)
        high = low + (1 - share)
        peaks = twins(0)
        twice = twins(0)
        for j in range(width):
            q = where(p[j] == top, high, low * visible[j])
            log_mean = log(0.5 * (p[j] + q) + DIVERGENCE_FLOOR)
            peaks += where(p[j] == top, 1, 0)
            twice -= q * log_mean
            slope[j] = log_mean
        for j in range(width):
            ratio = log(p[j] + DIVERGENCE_FLOOR) - slope[j]
            twice += p[j] * ratio
            slope[j] = 0.5 * ratio
        twice += peaks * high * log(high + DIVERGENCE_FLOOR)
        twice += (keys - peaks) * low * log(low + DIVERGENCE_FLOOR)
        two_rows(divergence, i)[0] = 0.5 * twice


@routine
def gate(net: Net, module: Module, attention: Grid, space: Grid) -> None:
    """Mix into the predicate's `attention` that by score, which `space` holds as it starts."""
    differences, slopes, divergences, gates = _parts(space)
    _measure_divergence(net, attention, slopes, divergences)
    hidden, output = _layers(net.weights, module)
    draws = rows(noise(net, 2 * net.length), 0, net.n)
    for i in range(0, net.n, 2):
        divergence = two_rows(divergences, i)[0]
        logit = twins(output[GATE_UNITS, 0])
        for unit in range(GATE_UNITS):
            logit += output[unit, 0] * maximum(divergence * hidden[0, unit] + hidden[1, unit], 0)
        draw = two_rows(draws, i)
        against = (draw[1] - draw[0] - logit) * net.coldness
        opened = 1 / (1 + exp(minimum(against, -LEAST_EXPONENT)))
        two_rows(gates, i)[0] = where(against > -LEAST_EXPONENT, 0, opened)
    for i in range(0, net.n, 2):
        g = two_rows(gates, i)[0]
        mixed = two_rows(attention, i)
        difference = two_rows(differences, i)
        for j in range(visible_width(attention, i, net.causal)):
            by_predicate = mixed[j]
            by_score = difference[j]
            mixed[j] = g * by_predicate + (1 - g) * by_score
            difference[j] = by_predicate - by_score


@inlined
def _perceptron_backward(
    net: Net, module: Module, divergence: Grid, d_logit: Grid, d_divergence: Grid
) -> None:
    hidden, output = _layers(net.weights, module)
    d_hidden, d_output = _layers(net.gradients, module)
    d_bias = spread(0)
    for i in range(net.n):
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
        for i in range(net.n):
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
    differences, slopes, divergences, gates = _parts(space)
    d_by_score, _, d_divergences, d_logits = _parts(d_space)
    for i in range(0, net.n, 2):
        g = two_rows(gates, i)[0]
        d_mixed = two_rows(d, i)
        d_scored = two_rows(d_by_score, i)
        difference = two_rows(differences, i)
        d_g = twins(0)
        for j in range(visible_width(d, i, net.causal)):
            d_g += d_mixed[j] * difference[j]
            d_scored[j] = (1 - g) * d_mixed[j]
        two_rows(d_logits, i)[0] = g * (1 - g) * net.coldness * d_g
    _perceptron_backward(net, module, divergences, d_logits, d_divergences)
    for i in range(0, net.n, 2):
        g = two_rows(gates, i)[0]
        d_divergence = two_rows(d_divergences, i)[0]
        d_mixed = two_rows(d, i)
        slope = two_rows(slopes, i)
        for j in range(visible_width(d, i, net.causal)):
            d_mixed[j] = g * d_mixed[j] + d_divergence * slope[j]
