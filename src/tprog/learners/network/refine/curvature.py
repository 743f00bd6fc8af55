"""A preconditioner for fitting the readout: the correlations of its rows, for each label.

Variables repeat one another a great deal. When one goes, the others can take over its part, but
without this that takes dozens of iterations, and every module looks indispensable.
"""

from collections.abc import Callable

import numpy as np

from tprog.learners.network.kernel.lanes import LANES, maximum, spread
from tprog.learners.network.refine.compiled import aligned_zeros, load, loop, store
from tprog.learners.network.refine.running import Scratch, Trace, add_by_row

# Added to the curvature of each weight, so that those of rare values move with care.
_DAMPING = 1.0
# Added to the diagonal of the correlations, as they come from a share of the examples.
_SHRINKAGE = 0.01
_SHARE = 0.25
# Factorising takes cubic time, so rows beyond these, the commonest, count as uncorrelated.
_MOST_ROWS = 320


def inverse_curvature(
    trace: Trace, scratch: Scratch, shape: tuple[int, ...]
) -> Callable[[np.ndarray], np.ndarray]:
    """The function that divides a gradient of the readout, which has this `shape`, by it.

    The size of a residual stands in for the second derivative, which vanishes where the network is
    confidently wrong.
    """
    sizes = np.abs(trace.residuals)
    diagonal = aligned_zeros(*shape)
    add_by_row(sizes, True, trace, scratch, diagonal)
    scale = (diagonal + _DAMPING) ** -0.5
    weight = diagonal.sum(axis=2)
    rows = np.argsort(-weight, axis=None, kind="stable")[
        : min(np.count_nonzero(weight), _MOST_ROWS)
    ]
    rows.sort()
    places = np.full(weight.shape, -1)
    places.flat[rows] = np.arange(len(rows))
    factors = aligned_zeros(len(rows), len(rows), shape[2])
    room = (np.empty(shape[0], np.int64), np.empty(shape[0], np.float32))
    _add_products(sizes[: 1 + int(_SHARE * len(sizes))], trace, scratch, places, *room, factors)
    norms = (np.einsum("iil->il", factors) + _DAMPING) ** -0.5
    _factorise(factors, norms, np.empty_like(norms))

    def divide(gradient: np.ndarray) -> np.ndarray:
        scaled = (gradient * scale).reshape(-1, shape[2])
        correlated = scaled[rows]
        _solve(factors, correlated)
        scaled[rows] = correlated
        return scaled.reshape(shape) * scale

    return divide


@loop
def _add_products(
    sizes: np.ndarray, trace: Trace, scratch: Scratch, places: np.ndarray, active: np.ndarray,
    amounts: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Add up, below the diagonal of `out`, the products of the rows that vote together."""
    for s in range(len(sizes)):
        for i in range(trace.sizes[s]):
            if trace.targets[s, i] < 0:
                continue
            count = 0
            for v in scratch.categories:
                active[count] = places[v, trace.values[s, v, i]]
                amounts[count] = 1
                count += active[count] >= 0
            for v in scratch.numbers:
                active[count] = places[v, 0]
                amounts[count] = trace.values[s, v, i]
                count += active[count] >= 0
            for at in range(0, out.shape[2], LANES):
                for a in range(count):
                    size = load(sizes, (s, i, at)) * amounts[a]
                    for b in range(a + 1):
                        cell = (max(active[a], active[b]), min(active[a], active[b]), at)
                        store(out, cell, load(out, cell) + size * amounts[b])


@loop
def _factorise(matrix: np.ndarray, norms: np.ndarray, row: np.ndarray) -> None:
    """Turn products into correlations, and those into L D Lᵀ, with D on the diagonal."""
    for at in range(0, matrix.shape[2], LANES):
        for i in range(len(matrix)):
            pivot = spread(1 + _SHRINKAGE)
            for j in range(i):
                cell = load(matrix, (i, j, at)) * load(norms, (i, at)) * load(norms, (j, at))
                for m in range(j):
                    cell -= load(row, (m, at)) * load(matrix, (j, m, at))
                store(row, (j, at), cell)
                share = cell / load(matrix, (j, j, at))
                store(matrix, (i, j, at), share)
                pivot -= cell * share
            store(matrix, (i, i, at), maximum(pivot, _SHRINKAGE))


@loop
def _solve(factors: np.ndarray, x: np.ndarray) -> None:
    for at in range(0, x.shape[1], LANES):
        for i in range(len(x)):
            cell = load(x, (i, at))
            for j in range(i):
                cell -= load(factors, (i, j, at)) * load(x, (j, at))
            store(x, (i, at), cell)
        for i in range(len(x)):
            store(x, (i, at), load(x, (i, at)) / load(factors, (i, i, at)))
        for i in range(len(x) - 1, 0, -1):
            for j in range(i):
                store(x, (j, at), load(x, (j, at)) - load(factors, (i, j, at)) * load(x, (i, at)))
