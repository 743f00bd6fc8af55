"""Dropping the weights that matter least for their size.

A weight's worth is its square times its stakes: about what the loss rises by without it.
An item is one weight, or a word with all its weights, since a word class lists it only once.
"""

from dataclasses import dataclass

import numpy as np

from tprog.learners.text.features import Template
from tprog.learners.text.linear import Fitter, Model
from tprog.program.text import Form

# To a reader, the lines that compute one input of a table are like this many entries.
_ENTRIES_PER_ATOM = 30
# A word in a phrase is written in its row and again in a vocabulary, where a class lists it once.
_ENTRIES_PER_WORD = 1.5


@dataclass(frozen=True)
class Pruned:
    """`price` is the worth that an entry needed to stay."""

    model: Model
    price: float


def centred(weights: np.ndarray) -> np.ndarray:
    """The same votes, shifted so that the middle label (the lower of two) gets none."""
    labels = weights.shape[-1]
    if labels == 2:
        return weights - weights.min(axis=-1, keepdims=True)
    shifted = weights.copy()
    # A row in which some label gets no vote is taken to be sparse already.
    is_dense = weights.all(axis=-1)
    rows = weights[is_dense]
    shifted[is_dense] = rows - np.sort(rows, axis=-1)[..., (labels - 1) // 2, None]
    return shifted


def word_rows(model: Model) -> dict[Form, np.ndarray]:
    """For each lexicon, the model's rows as (words, atoms)."""
    return {
        form: np.stack([model.rows_in(span) for span in spans.values()], axis=1)
        for form, spans in model.design.lexicons.items()
    }


def worth_per_entry(model: Model, weights: np.ndarray) -> np.ndarray:
    """For each weight. A longer feature needs more words and table rows to be spelt out."""
    design = model.design

    def size(template: Template) -> float:
        if len(template) == 1:
            return 1
        words = [atom for atom in template if atom.source in design.lexicons]
        return len(template) + _ENTRIES_PER_WORD * len(words)

    return np.square(weights) * model.stakes / design.for_each_feature(size)[model.features, None]


def count_items(model: Model) -> int:
    return len(_ranked(model)[1])


def prune(model: Model, items: int, fitter: Fitter) -> Pruned:
    """Keep the worthiest `items`, and let them make up for the rest."""
    model = model.with_stakes()
    worth, ranking = _ranked(model)
    price = float(ranking[:items][-1]) if len(ranking) else 1.0
    free = worth >= price
    _drop_thin_tables(model, free, worth / price - 1, items)
    rows = np.union1d([0], np.flatnonzero(free.any(axis=1)))
    model = model.only(rows)
    free = free[rows]
    free[0] = True
    return Pruned(fitter.refit(model, np.where(free, centred(model.weights), 0), free), price)


def _drop_thin_tables(model: Model, free: np.ndarray, profit: np.ndarray, items: int) -> None:
    """Clear `free` in tables whose `profit`, in entries, does not pay for the code they need."""
    design = model.design
    tables = []
    for block, span in zip(design.blocks, design.spans, strict=True):
        if len(block.template) > 1 or block.template[0].source not in design.lexicons:
            rows = model.rows_in(span)
            tables.append((rows, len(block.template), profit[rows].clip(0).sum()))
    for rows in word_rows(model).values():
        tables.append((rows, 1, profit[rows[:, 0], 0].clip(0).sum()))
    most = max(total for _, _, total in tables)
    for rows, atoms, total in tables:
        if total < min(_ENTRIES_PER_ATOM * atoms, items / 2, most):
            free[rows] = False


def _ranked(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The worth of each weight's item, and of all items that have any, from high to low."""
    worth = worth_per_entry(model, centred(model.weights))
    worth[0] = 0
    alone = np.ones(len(worth), bool)
    totals = []
    for rows in word_rows(model).values():
        totals.append(worth[rows].sum(axis=(1, 2)))
        worth[rows] = totals[-1][:, None, None]
        alone[rows] = False
    items = np.concatenate([worth[alone].ravel(), *totals])
    return worth, np.sort(items[items > 0])[::-1]
