"""The training that the papers' authors used, and each point on which the default departs from it.

The figures are from the first paper's code, and from Table 6 of the adaptive paper.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

from tprog.program.text import Form
from tprog.program.values import Kind
from tprog.settings.network import Optimizer


@dataclass(frozen=True)
class Words:
    """Text gets an embedding for its `most` commonest words, in this `form`.

    A word without a vector must occur `least` times. Beside words that have one, its first logits
    have this `spread`. With `hides_rare`, training also sees each word that occurs once as unknown.
    With `linear_start`, every second restart begins as a bag of words.
    """

    form: Form
    most: int
    least: int = 1
    spread: float = 0.1
    hides_rare: bool = False
    linear_start: bool = False


@dataclass(frozen=True)
class Recipe:
    """How to train, apart from what `Options` can say. The defaults are the tuned optimiser's."""

    clip_norm: float = 1
    weight_decay: float = 0
    # One learning rate for all parameters and steps.
    constant_rate: bool = False
    # The readout starts at deviation 1/√labels in every row, not at 1/√rows and 0 for numbers.
    wide_readout: bool = False
    # The loss is the mean of each sequence's mean, not the mean over labels.
    loss_by_sequence: bool = False
    # Batches come from shuffled epochs, and are not drawn with replacement.
    shuffled_epochs: bool = False
    # The result is the last step's network, not the best snapshot on validation.
    keeps_last: bool = False
    # A classifier divides its sum over the tokens by the padded length, not by their number.
    padded_pooling: bool = False
    # Once the first layer looks at neighbours, a second one adds more noise than it finds.
    tagger_layers: int = 1
    # A tagger must label rare words themselves, while a classifier can do without most of them.
    tagger_words: Words = Words("digits", most=30_000, hides_rare=True)
    classifier_words: Words = Words("folded", most=10_000, least=2, linear_start=True)

    def words(self, kind: Kind) -> Words:
        return self.tagger_words if kind == "tagging" else self.classifier_words


TUNED = Recipe()
FIRST_PAPER = Recipe(
    clip_norm=math.inf,
    constant_rate=True,
    wide_readout=True,
    loss_by_sequence=True,
    shuffled_epochs=True,
    keeps_last=True,
    padded_pooling=True,
    tagger_layers=2,
    tagger_words=Words("digits", most=10_000, spread=1),
    classifier_words=Words("exact", most=10_000, spread=1),
)
ADAPTIVE_PAPER = replace(FIRST_PAPER, clip_norm=1, weight_decay=0.01)


@dataclass(frozen=True)
class _Budget:
    epochs: int
    batch_size: int
    learning_rate: float = 0.05


_SYMBOLS = _Budget(epochs=250, batch_size=512)
_ATTENTION_ONLY = _Budget(epochs=500, batch_size=512)
_TEXT: dict[Kind, _Budget] = {
    "tagging": _Budget(epochs=50, batch_size=32, learning_rate=0.01),
    "classification": _Budget(epochs=10, batch_size=128),
}


def recipe_for(optimizer: Optimizer, method: str) -> Recipe:
    if optimizer == "tuned":
        return TUNED
    return ADAPTIVE_PAPER if method == "atp" else FIRST_PAPER


def published_options(given: dict[str, Any], examples: int, text: Kind | None) -> dict[str, Any]:
    """The papers' budget and schedule for one seed, on symbols or on this kind of `text`.

    `given` holds the options that are settled, the method among them.
    """
    if text:
        budget = _TEXT[text]
    elif given["mlps"] or given["method"] == "atp":
        budget = _SYMBOLS
    else:
        budget = _ATTENTION_ONLY
    batch_size = given.get("batch_size", min(budget.batch_size, examples))
    return {
        "batch_size": batch_size,
        "steps": budget.epochs * math.ceil(examples / batch_size),
        "restarts": 1,
        "learning_rate": budget.learning_rate,
        "temperature": (3.0, 0.01),
    }
