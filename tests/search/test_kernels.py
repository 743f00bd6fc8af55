"""The hot loops that no production reaches, against plain definitions."""

import math
import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest

from tprog.learners.search import kernels
from tprog.learners.search.primitives import formula, neighbour
from tprog.learners.search.terms import TOKEN

PRIOR = 0.05


def predicting_as_it_counts(keys, classes):
    """The errors of the final table, and the bits that the predictor needs."""
    counts = defaultdict(Counter)
    bits = 0
    for key, label in zip(keys, classes, strict=True):
        everything = counts[key].total() + PRIOR * (max(classes) + 1)
        bits += math.log2(everything / (counts[key][label] + PRIOR))
        counts[key][label] += 1
    return len(keys) - sum(max(each.values()) for each in counts.values()), bits


@pytest.mark.parametrize("contexts", [1, 12])
def test_tables_are_rated_by_prequential_code_length(contexts):
    rng = np.random.default_rng(0)
    level_counts = np.array([2, 90, 3, 200, 7])
    codes = rng.integers(level_counts[:, None], size=(5, 400)).astype(np.uint8)
    rows = np.arange(0, 400, 2)
    context = rng.integers(contexts, size=len(rows), dtype=np.int32)
    classes = rng.integers(4, size=len(rows), dtype=np.int32)
    logs = np.zeros((2, len(rows) + 1))
    logs[:, 1:] = np.log2(np.arange(len(rows)) + np.array([[4 * PRIOR], [PRIOR]])).cumsum(axis=1)
    found = np.empty((2, len(codes)))
    kernels.rate_tables(codes, level_counts, rows, context, classes, logs, *found)
    for code, rating in zip(codes, found.T, strict=True):
        keys = list(zip(code[rows], context, strict=True))
        assert rating == pytest.approx(predicting_as_it_counts(keys, classes))


def test_equal_terms_are_one_object_even_after_pickling():
    term = formula(TOKEN, "==", neighbour(TOKEN, -1))
    assert term is formula(TOKEN, "==", neighbour(TOKEN, -1)) is pickle.loads(pickle.dumps(term))


def test_sums_that_share_a_word_do_not_disturb_each_other():
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=(4, 3000), dtype=np.uint8)
    firsts = 3 * np.arange(len(codes))
    rows = np.flatnonzero(rng.random(codes.shape[1]) < 0.8)
    gains = rng.integers(-9999, 9999, (len(rows), kernels.TALLY_WIDTH), np.int32)
    sums = np.zeros((3 * len(codes), kernels.TALLY_WIDTH), np.int32)
    kernels.tally(codes, firsts, rows, gains, sums)
    expected = [gains[code[rows] == level].sum(axis=0) for code in codes for level in range(3)]
    assert np.array_equal(sums, expected)
