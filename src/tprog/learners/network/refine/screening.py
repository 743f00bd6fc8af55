"""Compiled loops that estimate, from the residuals alone, how much a new variable would gain.

A new variable sorts the positions into bins, each with its own votes. If a bin's residuals for a
label add up to G, and their sizes to H, then its vote can lower the loss by about G² / 2H. An array
of such totals ends in the axes [bin, 2, label], with G before H.
"""

import numpy as np

from tprog.learners.network.kernel.lanes import LANES, absolute, spread, total
from tprog.learners.network.kernel.routines import inlined
from tprog.learners.network.refine.compiled import load, loop, store
from tprog.learners.network.refine.running import Trace, closest

# Added to H, so that a bin of a few positions promises little.
_DAMPING = 2.0
_SWEEPS = 4
# In place of a head's value.
COUNT = -1


@inlined
def _add_residuals(trace: Trace, s: int, i: int, totals: np.ndarray, cell: int) -> None:
    for at in range(0, totals.shape[2], LANES):
        residual = load(trace.residuals, (s, i, at))
        store(totals, (cell, 0, at), load(totals, (cell, 0, at)) + residual)
        store(totals, (cell, 1, at), load(totals, (cell, 1, at)) + absolute(residual))


@inlined
def _add(totals: np.ndarray, cell: int, source: np.ndarray, given: int, sign: int) -> None:
    for part in range(2):
        for at in range(0, totals.shape[2], LANES):
            added = load(source, (given, part, at)) * sign
            store(totals, (cell, part, at), load(totals, (cell, part, at)) + added)


@inlined
def _gain(totals: np.ndarray, cell: int, source: np.ndarray, given: int, share: int) -> float:
    """The gain of one bin, with a `share` of another's totals added to it."""
    gain = spread(0)
    for at in range(0, totals.shape[2], LANES):
        residual = load(totals, (cell, 0, at)) + load(source, (given, 0, at)) * share
        size = load(totals, (cell, 1, at)) + load(source, (given, 1, at)) * share
        gain += residual * residual / (size + _DAMPING)
    return total(gain) / 2


@inlined
def _gain_of_all(totals: np.ndarray) -> float:
    gain = 0.0
    for cell in range(len(totals)):
        gain += _gain(totals, cell, totals, cell, 0)
    return gain


@loop
def total_by_pair(trace: Trace, first: int, second: int, k: int, totals: np.ndarray) -> float:
    """Fill `totals` with a bin for each pair of two variables' values, and return their gain."""
    for s in range(len(trace.sizes)):
        for i in range(trace.sizes[s]):
            if trace.targets[s, i] >= 0:
                cell = trace.values[s, first, i] * k + trace.values[s, second, i]
                _add_residuals(trace, s, i, totals, cell)
    return _gain_of_all(totals)


@loop
def total_by_lookup(
    trace: Trace, query: int, key: int, value: int, context: int, keys: np.ndarray,
    bins: np.ndarray, by_key: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Fill `totals` with a set of bins for each query and each of the `keys` that it could want.

    The bin is `bins[found, context]`. What is found is the closest match's `value`, or if that is
    `COUNT`, how many keys match.
    """
    k = len(by_key)
    width = len(totals) // (k * len(keys))
    for s in range(len(trace.sizes)):
        values = trace.values[s]
        size = trace.sizes[s]
        for wanted in range(k):
            by_key[wanted] = 0
        known = 0
        for i in range(size):
            while known < (i + 1 if trace.causal else size):
                by_key[values[key, known]] += 1 if value == COUNT else 1 << known
                known += 1
            if trace.targets[s, i] < 0:
                continue
            for option in range(len(keys)):
                matches = by_key[keys[option]]
                found = (
                    min(matches, k - 1) if value == COUNT else values[value, closest(matches, i)]
                )
                first = (values[query, i] * len(keys) + option) * width
                _add_residuals(trace, s, i, totals, first + bins[found, values[context, i]])


@inlined
def _add_set(pooled: np.ndarray, totals: np.ndarray, number: int, sign: int) -> None:
    for cell in range(len(pooled)):
        _add(pooled, cell, totals, number * len(pooled) + cell, sign)


@loop
def choose_keys(
    totals: np.ndarray, queries: np.ndarray, starts: np.ndarray, pooled: np.ndarray
) -> tuple[float, int]:
    """Improve `starts`, each of which gives every query an option, by changing one at a time.

    `totals` is from `total_by_lookup`. Returns the highest gain, and which start has it.
    """
    width = len(pooled)
    options = len(totals) // (starts.shape[1] * width)
    record = 0.0
    winner = 0
    for start in range(len(starts)):
        chosen = starts[start]
        for query in queries:
            _add_set(pooled, totals, query * options + chosen[query], 1)
        for _ in range(_SWEEPS):
            moved = False
            for query in queries:
                before = chosen[query]
                _add_set(pooled, totals, query * options + before, -1)
                best = -1.0
                for step in range(options):
                    option = (before + step) % options
                    first = (query * options + option) * width
                    gain = 0.0
                    for cell in range(width):
                        gain += _gain(pooled, cell, totals, first + cell, 1)
                    if gain > best:
                        best = gain
                        chosen[query] = option
                _add_set(pooled, totals, query * options + chosen[query], 1)
                moved |= chosen[query] != before
            if not moved:
                break
        gain = _gain_of_all(pooled)
        if gain > record:
            record = gain
            winner = start
        _add_set(pooled, pooled, 0, -1)
    return record, winner


@loop
def cluster(totals: np.ndarray, answers: np.ndarray, pooled: np.ndarray) -> float:
    """Give each bin of `totals` one of the bins of `pooled`, starting from `answers`."""
    for cell in range(len(totals)):
        _add(pooled, answers[cell], totals, cell, 1)
    for _ in range(_SWEEPS):
        for cell in range(len(totals)):
            _add(pooled, answers[cell], totals, cell, -1)
            best = -np.inf
            for answer in range(len(pooled)):
                joined = _gain(pooled, answer, totals, cell, 1)
                gain = joined - _gain(pooled, answer, totals, cell, 0)
                if gain > best:
                    best = gain
                    answers[cell] = answer
            _add(pooled, answers[cell], totals, cell, 1)
    return _gain_of_all(pooled)
