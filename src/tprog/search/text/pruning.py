"""Dropping the weights that matter least for their size.

A weight's worth is its square times its stakes: about what the loss rises by without it.
An item is one weight, or a word with all its weights, since a word class lists it only once.
"""

from dataclasses import dataclass

import numpy as np

from tprog.program.text import Form
from tprog.search.text.linear import Fitter, Model


@dataclass(frozen=True)
class Pruned:
    """`price` is the worth that an entry needed to stay."""

    model: Model
    price: float


def centred(weights: np.ndarray) -> np.ndarray:
    """The same votes, shifted so that the middle label (the lower of two) gets none."""
    labels = weights.shape[-1]
    middle = np.sort(weights, axis=-1)[..., (labels - 1) // 2, None]
    already_sparse = (weights == 0).any(axis=-1, keepdims=True) & (labels > 2)
    return weights - np.where(already_sparse, 0, middle)


def word_rows(model: Model) -> dict[Form, np.ndarray]:
    """For each lexicon, the model's rows as (words, offsets)."""
    return {
        form: np.stack([model.rows_in(span) for span in spans.values()], axis=1)
        for form, spans in model.design.lexicons.items()
    }


def worth_per_entry(model: Model, weights: np.ndarray) -> np.ndarray:
    """For each weight. A longer feature needs more words and table rows to be spelt out."""
    widths = model.design.widths[model.features]
    return np.square(weights) * model.stakes / widths.astype(np.float32)[:, None]


def count_items(model: Model) -> int:
    return len(_ranked(model)[1])


def prune(model: Model, items: int, fitter: Fitter) -> Pruned:
    """Keep the worthiest `items`, and let them make up for the rest."""
    worth, ranking = _ranked(model)
    price = float(ranking[:items][-1]) if len(ranking) else 1.0
    free = worth >= price
    rows = np.union1d([0], np.flatnonzero(free.any(axis=1)))
    model, free = model.only(rows), free[rows]
    free[0] = True
    return Pruned(fitter.refit(model, centred(model.weights) * free, free), price)


def _ranked(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The worth of each weight's item, and of all items that have any, from high to low."""
    worth = worth_per_entry(model, centred(model.weights))
    worth[0] = 0
    alone, totals = np.ones(len(worth), bool), []
    for rows in word_rows(model).values():
        totals.append(worth[rows].sum(axis=(1, 2)))
        worth[rows], alone[rows] = totals[-1][:, None, None], False
    items = np.concatenate([worth[alone].ravel(), *totals])
    return worth, np.sort(items[items > 0])[::-1]
