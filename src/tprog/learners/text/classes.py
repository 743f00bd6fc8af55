"""Grouping words that vote alike, where that is cheaper than listing each word's votes."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from tprog.learners.text.pruning import centred

# A word in a class keeps a weight of its own only if that is worth this many entries.
EXCEPTION_PRICE = 3
_ENTRIES_PER_NAME = 12
_FEWEST_WORDS = 16
_CLASS_COUNTS = (2, 4, 8, 16, 32, 64, 128, 256)
_CLASSES_PER_VOTE = 16
# So many classes are tried however many labels there are, and more only if classes have paid.
_MANY_CLASSES = 128
# With fewer classes the cost can rise by chance, so a rise does not end the search.
_STEADY_COUNT = 16
# k-means sees about this many words; the others then join the nearest class.
_SAMPLE = 10_000
_ITERATIONS = 8


@dataclass(frozen=True)
class Classes:
    """`votes` is (classes, atoms, labels) in whole numbers; `of_word` is each word's class."""

    votes: np.ndarray
    of_word: np.ndarray


def group_words(votes: np.ndarray, stakes: np.ndarray, price: float, seed: int) -> Classes | None:
    """The classes that lose least for their size, or None if plain weights do better.

    `votes` and `stakes` are (words, atoms, labels). The cost of a grouping is the worth of what
    it leaves unsaid, plus `price` for each entry.
    """
    words, atoms, labels = votes.shape
    if words < _FEWEST_WORDS:
        return None
    # The commonest words need not pull the classes their way: they can get weights of their own.
    pull = stakes.mean(axis=(1, 2)) + 1e-6
    pull = pull.clip(max=np.quantile(pull, 0.95))
    chances = np.minimum(1, _SAMPLE * pull / pull.sum()) if words > _SAMPLE else np.ones(words)
    random = np.random.default_rng(seed)
    sample = random.random(words) < chances
    seen = votes[sample]
    copies = 1 / chances[sample]

    def cost_of_rest(rest: np.ndarray, threshold: float) -> float:
        rest = centred(rest)
        worth = np.square(rest) * stakes[sample]
        own = worth >= threshold
        # A weight of its own is a whole number too, so it leaves something unsaid.
        rounding = np.square(rest - np.rint(rest)) * stakes[sample]
        per_word = np.where(own, price + rounding, worth).sum(axis=(1, 2))
        per_word[own.any(axis=(1, 2))] += price  # a word with any weight of its own is listed
        return float(copies @ per_word)

    best = None
    lowest = cost_of_rest(seen, price)
    last = np.inf
    # An error matters less for an atom that seldom reads the word.
    importance = np.sqrt(stakes.mean(axis=(0, 2), keepdims=True)[0] + 1e-6)
    points = _points(seen * importance)
    means = points[:1]
    for count in _CLASS_COUNTS:
        if count > _CLASSES_PER_VOTE * atoms * labels or (count > _MANY_CLASSES and best is None):
            break
        means = _more_means(points, copies * pull[sample], means, count, random)
        if count < min(labels, words / 8, _MANY_CLASSES):
            continue
        centres = means.reshape(-1, atoms, labels) / importance
        shared_stakes = _totals(stakes[sample], copies, _nearest(points, means), len(means))
        centres = np.rint(centred(centres))
        centres = np.where(np.square(centres) * shared_stakes > price, centres, 0)
        entries = words + np.count_nonzero(centres) + _ENTRIES_PER_NAME * len(centres)
        rest = seen - centres[_nearest(points, _points(centres * importance))]
        cost = price * entries + cost_of_rest(rest, EXCEPTION_PRICE * price)
        if cost < lowest:
            best = centres
            lowest = cost
        if cost >= last and count >= _STEADY_COUNT:
            break
        last = cost
    if best is None:
        return None
    best = np.unique(np.concatenate([best, np.zeros_like(best[:1])]).astype(np.int64), axis=0)
    return Classes(best, _nearest(_points(votes * importance), _points(best * importance)))


def _more_means(
    points: np.ndarray, weights: np.ndarray, means: np.ndarray, count: int, random: Generator
) -> np.ndarray:
    """Up to `count` means, by k-means from those given and from points that they serve badly.

    Going on from fewer means is several times as fast as a library's fresh start for each count.
    """
    nearest = _nearest(points, means)
    errors = weights * np.square(points - means[nearest]).sum(axis=1)
    if added := min(count - len(means), int(np.count_nonzero(errors))):
        drawn = random.choice(len(points), added, replace=False, p=errors / errors.sum())
        means = np.concatenate([means, points[drawn]])
    for _ in range(_ITERATIONS):
        nearest = _nearest(points, means)
        mass = np.bincount(nearest, weights, len(means))
        totals = _totals(points, weights, nearest, len(means))
        means = (totals[mass > 0] / mass[mass > 0, None]).astype(np.float32)
    return means


def _totals(rows: np.ndarray, weights: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The weighted sum of each group's rows."""
    members = sparse.csc_array((weights, groups, np.arange(len(rows) + 1)), (count, len(rows)))
    return (members @ rows.reshape(len(rows), -1)).reshape(count, *rows.shape[1:])


def _nearest(points: np.ndarray, means: np.ndarray) -> np.ndarray:
    return (np.square(means).sum(axis=1) / 2 - points @ means.T).argmin(axis=1)


def _points(votes: np.ndarray) -> np.ndarray:
    """Votes as points, where two rows that differ by a constant coincide."""
    points = votes - votes.mean(axis=-1, keepdims=True)
    return points.reshape(len(votes), -1).astype(np.float32)
