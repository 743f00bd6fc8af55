"""Small random networks and data."""

import numpy as np

from tprog.transformer.architecture import Architecture
from tprog.transformer.encoding import UNSCORED, Examples
from tprog.transformer.parameters import initial_parameters

# Odd sizes reach the edges of the kernel's blocks.
SMALL = Architecture(
    layers=2, heads=2, sums=2, mlps=1, numerical_mlps=2, cardinality=7, length=6, words=7, labels=3
)


def random_parameters(a, rng, spread):
    return initial_parameters(a, rng) + rng.normal(0, spread, a.size).astype(np.float32)


def random_examples(a, count, rng):
    markers = 1 + a.end_marker
    lengths = np.sort(rng.integers(0, a.length - markers + 1, count))
    places = np.arange(a.length)
    is_token = (places > 0) & (places <= lengths[:, None])
    tokens = np.where(is_token, rng.integers(markers, a.words, is_token.shape), 0)
    if a.end_marker:
        tokens[np.arange(count), lengths + 1] = 1
    scored = (places == 0) & (lengths > 0)[:, None] if a.classifies else is_token
    targets = np.where(scored, rng.integers(UNSCORED, a.labels, scored.shape), UNSCORED)
    return Examples(tokens.astype(np.int32), targets.astype(np.int32), lengths + markers)
