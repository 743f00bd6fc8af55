"""Grouping words that vote alike, where that is cheaper than listing each word's votes."""

import warnings
from dataclasses import dataclass

import numpy as np

from tprog.search.text.linear import K
from tprog.search.text.pruning import centred

_CLASS_COUNTS = (2, 4, 8, 16, 32, 64, 128)
_CLASSES_PER_VOTE = 8
# k-means sees about this many words; the others then join the nearest class.
_SAMPLE = 3_000


@dataclass(frozen=True)
class Classes:
    """`votes` is (classes, offsets, labels) in whole numbers; `of_word` is each word's class."""

    votes: np.ndarray
    of_word: np.ndarray


def group_words(
    votes: np.ndarray, usage: np.ndarray, price: float, seed: int
) -> Classes | None:
    """The classes that lose least for their size, or None if plain weights do better.

    `votes` is (words, offsets, labels). The cost of a grouping is the worth of what it leaves
    unsaid, plus `price` for each entry.
    """
    words, offsets, labels = votes.shape
    # The commonest words need not pull the classes their way: they can get weights of their own.
    pull = usage.clip(1e-6, max(np.quantile(usage, K["cap"]), 1e-6)) if words else usage
    chances = np.minimum(1, _SAMPLE * pull / pull.sum()) if words > _SAMPLE else np.ones(words)
    sample = np.random.default_rng(seed).random(words) < chances
    seen, copies = votes[sample], 1 / chances[sample]

    def cost_of_rest(rest: np.ndarray, entry: float) -> float:
        worth = np.square(centred(rest)) * usage[sample, None, None]
        listed = (worth > entry).any(axis=(1, 2))
        return float(copies @ (np.minimum(worth, entry).sum(axis=(1, 2)) + price * listed))

    best, lowest, last = None, cost_of_rest(seen, price), np.inf
    distinct = len(np.unique(seen.reshape(len(seen), offsets * labels), axis=0))
    for count in _CLASS_COUNTS:
        if count > min(distinct, _CLASSES_PER_VOTE * offsets * labels):
            break
        if count < min(labels, words / 8) and count < _CLASS_COUNTS[-1]:
            continue
        centres = _centres(seen, copies * pull[sample], count, seed)
        class_usage = np.bincount(_nearest(seen, centres), copies * usage[sample], count)
        centres = np.rint(centred(centres))
        centres *= np.square(centres) * class_usage[:, None, None] > price
        entries = words + np.count_nonzero(centres) + K["cls"] * count
        rest = seen - centres[_nearest(seen, centres)]
        cost = price * entries + cost_of_rest(rest, K["exc"] * price)
        if cost < lowest:
            best, lowest = centres, cost
        if cost > last:
            break
        last = cost
    if best is None:
        return None
    best = np.unique(np.concatenate([best, np.zeros_like(best[:1])]).astype(np.int64), axis=0)
    return Classes(best, _nearest(votes, best))


def _centres(votes: np.ndarray, weights: np.ndarray, count: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means = KMeans(count, n_init=1, max_iter=15, random_state=seed % 2**32)
        means.fit(_points(votes), sample_weight=weights)
    return means.cluster_centers_.reshape(count, *votes.shape[1:])


def _nearest(votes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    points, means = _points(votes), _points(centres)
    return (np.square(means).sum(axis=1) - 2 * points @ means.T).argmin(axis=1)


def _points(votes: np.ndarray) -> np.ndarray:
    """Votes as points, where two rows that differ by a constant coincide."""
    points = votes - votes.mean(axis=-1, keepdims=True)
    return points.reshape(len(votes), -1).astype(np.float32)
