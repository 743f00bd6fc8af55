"""The two records that compiled routines pass around. Each costs them a single pointer."""

from typing import Any

import numpy as np

# For annotations.
Net = Any
Module = Any

# A READ comes before each group of modules, and does the reads of them all.
EMBEDDING, READ, HEAD, SUM, MLP = range(5)
KINDS = {"head": HEAD, "sum": SUM, "mlp": MLP, "numerical_mlp": MLP}
PARTS = ("predicate", "score", "position", "hidden", "output")


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


MODULE = np.dtype(
    # `draw` numbers the modules that are no READ. `writes` is a category, and `number` a number.
    _fields(np.int64, "kind draw writes number")
    # The columns in which the forward pass leaves what the backward pass needs.
    + _fields(np.int64, "saved columns")
    # Where its lists of indices start in both tables of notes, and how many they can hold.
    + _fields(np.int64, "notes note_count")
    # Its group's reads are saved from column `group`, and its own so many columns further on.
    # `width` is the columns of a variable that it reads.
    + _fields(np.int64, "group input value_input width")
    # A READ has `count` choices at `reads`, among `options` variables from column `source` of the
    # stream. The first `fixed` of those are not learned. A pitch is from one variable to the next.
    + _fields(np.int64, "reads count pitch options source source_pitch fixed")
    # Where this module's parameters lie in the flat vector.
    + _fields(np.int64, " ".join(PARTS)),
    align=True,
)

NET = np.dtype(
    # The architecture. `numbers_at` is the column of the stream's first number.
    _fields(np.int64, "k length labels words embeddings inputs categories numbers numbers_at grid")
    + _fields(np.int64, "has_predicate has_score position_aware count_categories")
    + _fields(np.int64, "causal end_marker classifies padded_pooling")
    # Places in the flat vector.
    + _fields(np.int64, "choices_end scores_end positions_end dense_end readout")
    # Addresses of flat vectors: `weights` are the parameters with choices sampled.
    + _fields(np.int64, "parameters weights gradients bias sinusoids")
    # Addresses of activations. `scratch` holds what one module needs only as it runs.
    + _fields(np.int64, "stream stream_gradient saved scratch batch visible logits choices")
    # Addresses of the gradients of one group's reads, and of the grid that was last transposed.
    + _fields(np.int64, "read_gradients transposed row_figures")
    # Addresses of the modules' notes of what is not 0: throughout this step, and in this tile.
    + _fields(np.int64, "step_notes tile_notes")
    # The address of the stack of memory to prefetch, and whether that is worth it.
    + _fields(np.int64, "expected prefetches")
    # A tile has `abreast` sequences, so a vector holds `span` positions of each. The longest that a
    # sequence can be takes `most_rows` vectors.
    + _fields(np.int64, "abreast span most_rows")
    # What changes as it runs: the tile's positions and rows, and the address of the module's noise.
    + _fields(np.int64, "n rows noise")
    + _fields(np.float32, "coldness sparse_share uniform_share loss clip_norm"),
    align=True,
)

# Columns of `batch`. A tagger's target is at each position, a classifier's at the first.
# WEIGHT is that label's weight in the loss, and GUESS the label that the readout gives there.
# SIZE is in the first row only.
TOKEN, POSITION, SIZE, TARGET, PRESENT, POOLING, WEIGHT, GUESS = range(8)
BATCH_COLUMNS = 8
