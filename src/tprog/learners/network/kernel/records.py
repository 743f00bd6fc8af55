"""The two records that compiled routines pass around. Each costs them a single pointer."""

from typing import Any

import numpy as np

# For annotations.
Net = Any
Module = Any

EMBEDDING, HEAD, SUM, MLP, NUMERICAL_MLP = range(5)
KINDS = {"head": HEAD, "sum": SUM, "mlp": MLP, "numerical_mlp": NUMERICAL_MLP}
PARTS = ("reads", "value", "predicate", "score", "position", "hidden", "output")


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


MODULE = np.dtype(
    # As in `Group`; `number` is the number that a sum writes.
    _fields(np.int64, "index kind categories numbers writes number")
    # The first of the columns in which the forward pass leaves what the backward pass needs.
    + _fields(np.int64, "saved")
    # Where this module's parameters lie in the flat vector.
    + _fields(np.int64, " ".join(PARTS)),
    align=True,
)

NET = np.dtype(
    # The architecture. `numbers_at` and `stream_width` count columns of the stream.
    _fields(np.int64, "k length labels words embeddings inputs numbers_at stream_width grid")
    + _fields(np.int64, "has_predicate has_score position_aware count_categories")
    + _fields(np.int64, "causal end_marker classifies padded_pooling")
    # Places in the flat vector.
    + _fields(np.int64, "choices_end scores_end positions_end dense_end readout")
    # Addresses of flat vectors: `weights` are the parameters with choices sampled.
    + _fields(np.int64, "parameters weights gradients bias sinusoids")
    # Addresses of activations. `scratch` holds one module's gradients, laid out as it saves.
    + _fields(np.int64, "stream stream_gradient saved scratch batch visible logits choices")
    # Addresses of indices: the options of the running read, and each perceptron's live units.
    + _fields(np.int64, "options units")
    # What changes as it runs: the tile's length, and the address of the module's noise.
    + _fields(np.int64, "n noise")
    + _fields(np.float32, "coldness sparse_share uniform_share loss")
    + _fields(np.float32, "clip_norm"),
    align=True,
)

# Columns of `batch`. A tagger's target is at each position, a classifier's at the first.
# WEIGHT is that label's weight in the loss, and GUESS the label that the readout gives there.
TOKEN, TARGET, PRESENT, POOLING, WEIGHT, GUESS = range(6)
BATCH_COLUMNS = 6
