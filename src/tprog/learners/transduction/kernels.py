"""The hot loops: matching pieces against outputs, and aligning outputs with inputs."""

import numpy as np

from tprog.support.compiling import loop


@loop()
def matching_pairs(
    values: np.ndarray,
    tried: np.ndarray,
    holds: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    output: np.ndarray,
    begin: np.ndarray,
    end: np.ndarray,
    nothing: int,
    found: np.ndarray,
) -> int:
    """Finds each value and condition that emit some of what comes next in the outputs, and no more.

    Column v of `values` is tried under the first `tried[v]` conditions. A row of `found` gets
    the two indices and how many tokens each example emits. Returns the rows filled.
    """
    filled = 0
    places = np.empty(len(order), np.int64)
    bounds = np.zeros(len(starts), np.int64)
    for c in range(tried.max()):
        held = 0
        for example in range(len(begin)):
            for step in range(starts[example], starts[example + 1]):
                places[held] = order[step]
                held += holds[c, order[step]]
            bounds[example + 1] = held
        for v in range(len(tried)):
            if c >= tried[v]:
                continue
            total = 0
            for example in range(len(begin)):
                at = begin[example]
                for step in range(bounds[example], bounds[example + 1]):
                    value = values[places[step], v]
                    if value != nothing:
                        if at == end[example] or output[at] != value:
                            total = -1
                            break
                        at += 1
                if total < 0:
                    break
                found[filled, 2 + example] = at - begin[example]
                total += at - begin[example]
            if total > 0:
                found[filled, 0] = v
                found[filled, 1] = c
                filled += 1
                if filled == len(found):
                    return filled
    return filled


@loop()
def keep_enough(
    value: np.ndarray,
    holds: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    output: np.ndarray,
    begin: np.ndarray,
    end: np.ndarray,
) -> np.ndarray:
    """For each condition, whether the rest of every output is a subsequence of what it keeps."""
    enough = np.ones(len(holds), np.bool_)
    for c in range(len(holds)):
        for example in range(len(begin)):
            at = begin[example]
            for step in range(starts[example], starts[example + 1]):
                place = order[step]
                if at < end[example] and holds[c, place] and output[at] == value[place]:
                    at += 1
            if at < end[example]:
                enough[c] = False
                break
    return enough


@loop()
def align(
    tokens: np.ndarray, chunks: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """How many output tokens each input token most likely emits; all -1 if no way fits.

    `chunks[j, k]` is the id of the k output tokens that end before j, and `weights[token, id]`
    how likely the token is to emit them. Adds to `counts` how often each pair is expected.
    """
    n = len(tokens)
    m = len(chunks) - 1
    forward = np.zeros((n + 1, m + 1))
    best = np.zeros((n + 1, m + 1))
    taken = np.zeros((n + 1, m + 1), np.int64)
    scales = np.ones(n + 1)
    forward[0, 0] = 1
    best[0, 0] = 1
    for i in range(1, n + 1):
        for j in range(m + 1):
            for k in range(min(j + 1, chunks.shape[1])):
                weight = weights[tokens[i - 1], chunks[j, k]]
                forward[i, j] += forward[i - 1, j - k] * weight
                # Of equally likely ways, rounding must not choose now one and now the other.
                if best[i - 1, j - k] * weight > best[i, j] * (1 + 1e-9):
                    best[i, j] = best[i - 1, j - k] * weight
                    taken[i, j] = k
        scales[i] = max(forward[i].max(), 1e-300)
        forward[i] /= scales[i]
        best[i] /= max(best[i].max(), 1e-300)
    sizes = np.full(n, -1, np.int64)
    if forward[n, m] < 1e-250 or best[n, m] == 0:
        return sizes
    backward = np.zeros((n + 1, m + 1))
    backward[n, m] = 1 / forward[n, m]
    end = m
    for i in range(n, 0, -1):
        sizes[i - 1] = taken[i, end]
        end -= taken[i, end]
        for j in range(m + 1):
            for k in range(min(j + 1, chunks.shape[1])):
                flow = weights[tokens[i - 1], chunks[j, k]] * backward[i, j] / scales[i]
                backward[i - 1, j - k] += flow
                counts[tokens[i - 1], chunks[j, k]] += forward[i - 1, j - k] * flow
    return sizes
