"""A linear model over a design's features, with real-valued weights."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import sparse

from tprog.learners.text.embedding import Embedding
from tprog.learners.text.features import Design
from tprog.learners.text.priors import add_unseen_usage, prior_of, stakes_of
from tprog.learners.text.solver import sweep
from tprog.learners.text.zones import barred_words
from tprog.support.monitor import Monitor

_MAX_SWEEPS = 25
# Weights visited between two looks at the monitor.
_SLICE = 20_000_000
_NOTHING = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Regularisation:
    """`strength` is the C of an SVM on TF-IDF vectors: the higher, the closer the fit.

    An SVM learns nothing from the examples that it finds easy, though they may be all that is known
    of a rare word. So weights can start from those of naive Bayes, at a size of `bayes` margins.
    """

    strength: float = 1.0
    bayes: float = 0.0


@dataclass(frozen=True)
class Model:
    """Weights for some of a design's `features`, the bias first, and what is needed to fit on.

    `counts` is (examples, features) and `weights` (features, labels). `counts`, `head_start`,
    `margins`, `softness` and `duals` have a row for each example of the corpus, of which only
    `examples` are fitted. `priors.py` explains `variance`, `usage` and `stakes`, which only
    pruning needs: they are empty until `with_stakes`.
    """

    design: Design
    examples: np.ndarray
    features: np.ndarray
    counts: sparse.csr_array
    head_start: np.ndarray
    margins: np.ndarray
    softness: np.ndarray
    duals: np.ndarray
    variance: np.ndarray
    usage: np.ndarray
    weights: np.ndarray
    stakes: np.ndarray = field(default_factory=lambda: _NOTHING)

    def scores(self, examples: np.ndarray) -> np.ndarray:
        votes = self.counts[examples] @ self.weights
        return votes + self.head_start[examples] if len(self.head_start) else votes

    def with_stakes(self) -> "Model":
        if len(self.stakes):
            return self
        return replace(self, stakes=stakes_of(self.counts, self.examples, self.duals, self.usage))

    def only(self, rows: np.ndarray) -> "Model":
        """Without the features outside `rows`, which must be ascending."""
        return replace(
            self,
            features=self.features[rows],
            counts=self.counts[:, rows],
            variance=self.variance[rows],
            usage=self.usage[rows],
            weights=self.weights[rows],
            stakes=self.stakes[rows],
        )

    def rows_in(self, span: slice) -> np.ndarray:
        """Which rows of `weights` hold features in this span of the design."""
        return np.arange(*np.searchsorted(self.features, [span.start, span.stop]))


@dataclass(frozen=True)
class Fitter:
    """What all fits of one run share. `costs` weighs each example's errors.

    A fit ends when a sweep adds less than the share `tolerance` to the objective.
    """

    costs: np.ndarray
    embedding: Embedding
    seed: int
    jobs: int
    monitor: Monitor
    tolerance: float = 3e-3

    def fit(
        self,
        design: Design,
        examples: np.ndarray,
        regularisation: Regularisation,
        head_start: np.ndarray = _NOTHING,
        moves_bias: bool = True,
    ) -> Model:
        corpus = design.corpus
        examples = corpus.with_fragments(examples)
        prior = prior_of(design, examples, self.costs, regularisation.bayes)
        if not moves_bias:
            prior.variance[0] = 0
        weights = prior.mean
        margins = prior.margins
        strengths = regularisation.strength * self.costs * corpus.clarity
        model = Model(
            design,
            examples,
            features=np.arange(len(weights)),
            counts=design.counts,
            head_start=head_start,
            # A text that left the teacher in doubt need lead by less, and falling short costs less.
            margins=margins * corpus.clarity,
            softness=(margins**2 / strengths).astype(np.float32),
            duals=np.zeros((len(margins), corpus.label_count), np.float32),
            variance=prior.variance,
            usage=prior.usage,
            weights=weights,
        )
        words = design.lexicons.get(corpus.word_form, {})
        embedding = self.embedding.only(words)
        projection = self._solve(model, np.ones(weights.shape, bool), embedding)
        if embedding.atoms:
            for atom, directions in zip(embedding.atoms, projection, strict=True):
                votes = embedding.table @ directions.T
                votes[barred_words(corpus, atom.zone)] = 0
                weights[words[atom]] += votes
            add_unseen_usage(prior.usage, design, embedding.commonness)
        return model

    def fit_each(
        self, design: Design, sets: Sequence[np.ndarray], regularisation: Regularisation
    ) -> list[Model]:
        """A model for each set of examples."""
        fit = partial(self.fit, design, regularisation=regularisation)
        if self.jobs <= 1 or len(sets) == 1:
            return list(map(fit, sets))
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(fit, sets))

    def refit(self, model: Model, weights: np.ndarray, free: np.ndarray) -> Model:
        """Go on fitting from other `weights`, moving only the bias and the `free` ones."""
        # Of two labels only the difference matters, so a vote may pass from one to the other.
        free = free | free[:, ::-1] if free.shape[1] == 2 else free.copy()
        free[0] = True
        model = replace(model, weights=weights.astype(np.float32), duals=model.duals.copy())
        self._solve(model, free, Embedding.none(model.design.corpus))
        return model

    def _solve(self, model: Model, free: np.ndarray, embedding: Embedding) -> np.ndarray:
        """Update the model's weights and duals in place; return the dense features' weights."""
        random = np.random.default_rng(self.seed)
        counts = model.counts
        targets = model.design.corpus.targets
        labels = free.shape[1]
        dimensions = embedding.vectors.shape[1]
        projection = np.zeros((len(embedding.atoms), labels, dimensions), np.float32)
        arrays = (
            counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False),
            counts.data, targets, model.head_start, model.margins, model.softness,
            model.variance, free, model.weights, model.duals,
            np.zeros(len(targets), np.int8),
            embedding.slots, embedding.freedom, embedding.vectors, projection,
        )  # fmt: skip
        slices = 1 + (counts.nnz * labels + len(targets) * projection.size) // _SLICE
        for _ in range(_MAX_SWEEPS):
            gain = 0.0
            for part in np.array_split(random.permutation(model.examples), slices):
                if self.monitor.should_stop():
                    return projection
                gain += sweep(part, *arrays)
            # At the optimum this is the objective.
            pulls = model.duals[model.examples, targets[model.examples]]
            if gain <= self.tolerance * (pulls * model.margins[model.examples]).sum() / 2:
                break
        return projection
