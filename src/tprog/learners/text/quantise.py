"""From real-valued weights to word classes and whole numbers."""

from dataclasses import dataclass

import numpy as np

from tprog.learners.text.classes import EXCEPTION_PRICE, Classes, group_words
from tprog.learners.text.linear import Fitter, Model
from tprog.learners.text.pruning import Pruned, centred, word_rows, worth_per_entry
from tprog.program.text import Form

# A margin is worth at least this many votes, and more where an example adds up many roundings.
_LEAST_UNIT = 40
_UNIT_PER_ROUNDING = 16
# After few texts, new ones lead by only a fraction of a margin.
_LEAST_SCARCE_UNIT = 80
# With fewer examples of each label, even a word's weak votes are much of what is known.
_FEW_A_LABEL = 10
_DISCOUNT_IF_FEW = 0.1


@dataclass(frozen=True)
class Tables:
    """A model in whole numbers, `unit` to the margin.

    A feature casts the votes of its word's class, if it has one, and its `own`.
    """

    model: Model
    unit: int
    classes: dict[Form, Classes]
    own: np.ndarray


def quantise(pruned: Pruned, fitter: Fitter) -> Tables:
    """Put words in classes, then refit the weights that are still worth an entry of their own."""
    model = pruned.model
    price = pruned.price
    corpus = model.design.corpus
    if corpus.is_scarce and len(corpus.train) < _FEW_A_LABEL * corpus.label_count:
        price *= _DISCOUNT_IF_FEW
    roundings = np.square(model.counts.data).sum() / model.counts.shape[0]
    least = _LEAST_SCARCE_UNIT if corpus.is_scarce else _LEAST_UNIT
    unit = max(least, round(_UNIT_PER_ROUNDING * float(np.sqrt(roundings))))
    shared = np.zeros_like(model.weights)
    prices = np.full(len(model.weights), price)
    classes = {}
    for form, rows in word_rows(model).items():
        votes = model.weights[rows] * unit
        stakes = model.stakes[rows]
        if found := group_words(votes, stakes, price * unit**2, fitter.seed):
            classes[form] = found
            shared[rows] = found.votes[found.of_word] / unit
            prices[rows] *= EXCEPTION_PRICE
    rest = centred(model.weights - shared)
    # Pruning has already chosen among the weights that do not belong to a word.
    free = rest != 0
    affordable = worth_per_entry(model, rest) >= prices[:, None]
    for rows in word_rows(model).values():
        free[rows] &= affordable[rows]
    free[0] = True
    model = fitter.refit(model, shared + np.where(free, rest, 0), free)
    own = rounded(model, model.weights - shared, unit)
    return Tables(model, unit, classes, own)


def rounded(model: Model, weights: np.ndarray, unit: int) -> np.ndarray:
    """Whole numbers, with what rounding changes on average taken off the bias."""
    exact = centred(weights) * unit
    whole = np.rint(exact)
    occurrences = np.bincount(model.counts.indices, model.counts.data, len(whole))
    drift = occurrences[1:] @ (whole - exact)[1:] / model.counts.shape[0]
    whole[0] = np.rint(centred(exact[0] - drift))
    return whole.astype(np.int64)
