"""A linear model over a design's features, with real-valued weights."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tprog.monitor import Monitor
from tprog.search.text.embedding import Embedding
from tprog.search.text.features import Design
from tprog.search.text.solver import sweep

_BIAS_FREEDOM = 0.1
_MAX_SWEEPS = 25
# Fitting ends when a sweep adds less than this share of the objective.
_TOLERANCE = 3e-3
# Weights visited between two looks at the monitor.
_SLICE = 20_000_000
# As in Good-Turing smoothing, new text has a feature this many times less than the old text did.
_DISCOUNT = 0.6
_NO_HEAD_START = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Model:
    """Weights for some of a design's `features`, the bias first, and what is needed to fit on.

    `counts` is (examples, features) and `weights` (features, labels). `counts`, `head_start`,
    `margins`, `softness` and `duals` have a row for each example of the corpus, of which only
    `examples` are fitted. Each feature has a prior `variance`, and an expected `usage` in new text.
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

    def scores(self, examples: np.ndarray) -> np.ndarray:
        votes = self.counts[examples] @ self.weights
        return votes + self.head_start[examples] if len(self.head_start) else votes

    def only(self, rows: np.ndarray) -> "Model":
        """Without the features outside `rows`, which must be ascending."""
        return replace(
            self,
            features=self.features[rows],
            counts=self.counts[:, rows],
            variance=self.variance[rows],
            usage=self.usage[rows],
            weights=self.weights[rows],
        )

    def rows_in(self, span: slice) -> np.ndarray:
        """Which rows of `weights` hold features in this span of the design."""
        return np.arange(*np.searchsorted(self.features, [span.start, span.stop]))


@dataclass(frozen=True)
class Fitter:
    """What all fits of one run share. `costs` weighs each example's errors."""

    costs: np.ndarray
    embedding: Embedding
    seed: int
    jobs: int
    monitor: Monitor

    def fit(
        self,
        design: Design,
        examples: np.ndarray,
        strength: float,
        head_start: np.ndarray = _NO_HEAD_START,
    ) -> Model:
        """`strength` is the C of an SVM on TF-IDF vectors: the higher, the closer the fit."""
        corpus, counts = design.corpus, design.counts
        examples = examples[self.costs[examples] > 0]
        variance, margins, usage = _prior(design, examples, self.costs)
        model = Model(
            design,
            examples,
            np.arange(len(variance)),
            counts,
            head_start,
            margins,
            (margins**2 / (strength * self.costs.clip(1e-6))).astype(np.float32),
            np.zeros((len(margins), corpus.label_count), np.float32),
            variance,
            usage,
            np.zeros((len(variance), corpus.label_count), np.float32),
        )
        words = design.lexicons.get(corpus.word_form)
        embedding = self.embedding if words else Embedding.none(corpus)
        projection = self._solve(model, np.ones(model.weights.shape, bool), embedding)
        if words and embedding.offsets:
            for offset, directions in zip(embedding.offsets, projection, strict=True):
                model.weights[words[offset]] += embedding.table @ directions.T
            expected = _with_unseen(usage[words[0]], embedding.commonness)
            for span in words.values():
                usage[span] = expected
        return model

    def fit_each(self, design: Design, sets: Sequence[np.ndarray], strength: float) -> list[Model]:
        """A model for each set of examples."""
        if self.jobs <= 1 or len(sets) == 1:
            return [self.fit(design, examples, strength) for examples in sets]
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(lambda examples: self.fit(design, examples, strength), sets))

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
        counts, targets = model.counts, model.design.corpus.targets
        labels, dimensions = free.shape[1], embedding.vectors.shape[1]
        projection = np.zeros((len(embedding.offsets), labels, dimensions), np.float32)
        arrays = (
            counts.indptr.astype(np.int64), counts.indices.astype(np.int32, copy=False),
            counts.data, targets, model.head_start, model.margins, model.softness,
            model.variance[:, None] * free, model.weights, model.duals,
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
            if gain <= _TOLERANCE * (pulls * model.margins[model.examples]).sum() / 2:
                break
        return projection


def _prior(
    design: Design, examples: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's variance, each example's margin, and each feature's usage.

    This is TF-IDF turned inside out, so that the weights apply to plain counts: rare and
    one-sided features may move further, and long examples must lead by more.
    """
    corpus, counts = design.corpus, design.counts
    fitted = counts[examples]
    shape = counts.shape[1], corpus.label_count
    labels = np.repeat(corpus.targets[examples], np.diff(fitted.indptr))
    cells = fitted.indices.astype(np.int64) * shape[1] + labels
    by_label = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    occurrences = by_label.sum(axis=1)
    known = occurrences > (design.widths > 1)
    rarity = 1 + np.log((1 + len(examples)) / (1 + occurrences))
    variance = known * rarity**K["idf"][corpus.tagging] * (_one_sidedness(by_label) + 0.1) ** K["nb"][corpus.tagging]
    variance[0] = 0
    energies = counts.power(2) @ variance
    unit = energies[examples].sum() / max(len(examples), 1) or 1
    variance /= unit
    variance[0] = _BIAS_FREEDOM
    margins = np.sqrt(energies / unit + _BIAS_FREEDOM)
    if corpus.tagging and not K["norm"]:
        margins[:] = 1
    usage = fitted.power(2).T @ costs[examples]
    usage *= 1 - _DISCOUNT / occurrences.clip(1)
    return variance.astype(np.float32), margins.astype(np.float32), usage.astype(np.float32)


def _one_sidedness(by_label: np.ndarray) -> np.ndarray:
    """How far each feature's labels diverge from all features' labels; about 1 on average."""
    labels = by_label.shape[1]
    overall = (by_label.sum(axis=0) + 1) / (by_label.sum() + labels)
    occurrences = by_label.sum(axis=1, keepdims=True)
    shares = (by_label + labels * overall) / (occurrences + labels)
    divergence = (shares * np.log(shares / overall)).sum(axis=1).clip(0)
    repeated = divergence[occurrences[:, 0] > 1]
    return divergence / max(repeated.sum() / max(len(repeated), 1), 1e-6)


def _with_unseen(usage: np.ndarray, commonness: np.ndarray) -> np.ndarray:
    """Share what the discount took from the seen words among those known only from vectors."""
    unseen = commonness * (usage == 0)
    spare = K["spare"] * _DISCOUNT * np.count_nonzero(usage)
    return usage + (spare * unseen / max(unseen.sum(), 1e-9)).clip(max=1 - _DISCOUNT)


K = dict(idf=[1, 1], nb=[0.5, 0.5], norm=0, spare=0.5, p=1, exc=2, cap=0.95, ngram=1, cls=10)
