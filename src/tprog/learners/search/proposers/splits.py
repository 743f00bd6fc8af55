"""Finding the condition of one rule in a decision list, over all features and values at once."""

from typing import NamedTuple

import numpy as np

from tprog.learners.search import kernels
from tprog.learners.search.config import BITS
from tprog.learners.search.features import FeatureMatrix
from tprog.learners.search.primitives import constant_like, formula, member, negate
from tprog.learners.search.terms import ProgramTerm

_TESTS = ("==", "!=", "<=", ">")


class Split(NamedTuple):
    """Answering with `leaf` where the condition holds saves `gain` bits."""

    gain: float
    condition: ProgramTerm
    leaf: int


class SplitFinder:
    """The levels of all features lie end to end here, so that one array can hold a sum for each."""

    def __init__(self, features: FeatureMatrix) -> None:
        self._features = features
        self._config = features.sample.config.rules
        sizes = features.level_counts
        self._first_level = np.cumsum(sizes) - sizes
        self._feature_of = np.repeat(np.arange(len(features)), sizes)
        is_number = np.array([term.is_number for term in features.terms])
        self._is_ordered = is_number[self._feature_of, None]
        self._is_bounded = np.array([term.bounded for term in features.terms])[:, None]
        # A feature with two values is a condition already; any other needs a test.
        self._prices = features.bits + np.where(sizes > 2, BITS.variable, 0)

    def best(self, rows: np.ndarray, gains: np.ndarray, leaf_bits: np.ndarray) -> Split:
        """The test, or pair of tests, and the leaf with the most `gains` [rows, leaves] net."""
        prices = leaf_bits + BITS.variable
        single = self._best_test(rows, gains, prices)
        attainable = np.maximum(gains, 0).sum(axis=0).max()
        if single.gain + prices[single.leaf] >= self._config.one_test_suffices * attainable:
            return single
        # A test that lets some wrong rows through may be half of a pure pair of tests.
        forgiving = np.maximum(gains, -gains.max() // self._config.forgiveness)
        first = self._best_test(rows, forgiving, prices)
        inside = self._features.evaluate(first.condition)[rows] != 0
        second = self._best_test(rows[inside], gains[inside], prices)
        gain = second.gain - first.condition.bits - BITS.variable
        if gain > single.gain:
            return Split(gain, formula(first.condition, "min", second.condition), second.leaf)
        return single

    def _best_test(self, rows: np.ndarray, gains: np.ndarray, prices: np.ndarray) -> Split:
        """The best comparison of a feature with a value, or else with a set of values."""
        features = self._features
        gains = np.ascontiguousarray(gains, np.int32)
        at_level = np.zeros((len(self._feature_of), kernels.TALLY_WIDTH), np.int32)
        kernels.tally(features.codes, self._first_level, rows, gains, at_level)
        features.sample.budget.charge(
            calls=20, ns=3 * len(features) * len(rows) + 40 * at_level.size
        )
        comparison = self._best_comparison(at_level, gains.sum(axis=0), prices)
        subset = self._best_subset(at_level, prices, comparison.gain)
        return subset or comparison

    def _best_comparison(
        self, at_level: np.ndarray, whole: np.ndarray, prices: np.ndarray
    ) -> Split:
        # Each feature's levels add up to `whole`, so this restarts the running sum at each feature.
        up_to = np.cumsum(at_level, axis=0, dtype=np.int64) - self._feature_of[:, None] * whole
        at_most = up_to * self._is_ordered
        above = whole * self._is_ordered - at_most
        costs = self._prices[self._feature_of, None] + prices
        nets = [gains - costs for gains in (at_level, whole - at_level, at_most, above)]
        test = int(np.argmax([net.max() for net in nets]))  # in the order of _TESTS
        level, leaf = np.unravel_index(nets[test].argmax(), costs.shape)
        index = self._feature_of[level]
        term = self._features.terms[index]
        value = int(self._features.levels[index][level - self._first_level[index]])
        # An order test on a symbol wins only if nothing gains, and must still be a valid term.
        op = _TESTS[test if term.is_number else test % 2]
        return Split(nets[test][level, leaf], _comparison(term, op, value), int(leaf))

    def _best_subset(
        self, at_level: np.ndarray, prices: np.ndarray, to_beat: float
    ) -> Split | None:
        """A set holds each value that gains more than its entry in a table costs."""
        by_feature = np.add.reduceat(np.maximum(at_level - BITS.entry, 0), self._first_level)
        net = np.where(self._is_bounded, by_feature, 0) - (self._prices[:, None] + prices)
        if net.max() <= to_beat:
            return None
        index, leaf = np.unravel_index(net.argmax(), net.shape)
        pays = at_level[self._feature_of == index, leaf] > BITS.entry
        values = self._features.levels[index][pays].tolist()
        if not values:
            return None
        return Split(net.max(), member(self._features.terms[index], values), int(leaf))


def _comparison(term: ProgramTerm, op: str, value: int) -> ProgramTerm:
    """`term op value` in its plainest form."""
    if term.sort == "flag" and (op, value) in (("==", 1), ("!=", 0), (">", 0)):
        return term
    if term.sort == "flag" and (op, value) in (("==", 0), ("!=", 1), ("<=", 0)):
        return negate(term)
    if value == -1 and op in ("<=", ">"):
        return formula(term, "<" if op == "<=" else ">=", 0)
    return formula(term, op, constant_like(term, value))
