"""A start for a classifier of text: a regularised bag of words, written as a network.

Word classes have no prior, so a rare word moves to whichever class fits its few training texts, and
the network overfits. A linear model can shrink such a word's vote instead.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from tprog.learners.network.architecture import Architecture
from tprog.learners.network.encoding import UNSCORED, Examples

# The deviations of the priors on a word's own weight, on its vector's weights, and on the bias.
_OWN_SPREAD = 0.3
_VECTOR_SPREAD = 0.2
_BIAS_SPREAD = 0.1
_SOLVER = {"maxiter": 50, "maxcor": 5}
# The votes take at most this many of a word's variables. The others are left for training.
_MOST_VARIABLES = 2
# Votes that agree to so many decimals count as one.
_DECIMALS = 3
# A lead in logits at which a class is never left, and gets no gradient.
_FIXED = 60


def bag_of_words(
    a: Architecture, examples: Examples, vectors: np.ndarray | None
) -> np.ndarray | None:
    """Parameters that compute a logistic regression on words, and NaN for all that it leaves open.

    None if a variable has too few classes to give each label one.
    """
    if a.labels > a.cardinality - a.marker_count - 1:
        return None
    if vectors is None:
        vectors = np.zeros((a.words, 0), np.float32)
    occurrences = np.bincount(examples.tokens.ravel(), minlength=a.words)
    # The last bits of BLAS and of k-means vary with the number of threads.
    with threadpool_limits(1):
        return _as_parameters(a, _fit_votes(a, examples, vectors), occurrences)


def _fit_votes(a: Architecture, examples: Examples, vectors: np.ndarray) -> np.ndarray:
    """[words, labels] logits, to be averaged over a text's tokens.

    A word's vote is a linear function of its vector plus a weight of its own. That weight may move
    further for a word that is rare, or that goes with one label.
    """
    examples = examples.take(np.flatnonzero(examples.targets[:, 0] != UNSCORED))
    is_word = examples.tokens >= a.marker_count
    texts, _ = np.nonzero(is_word)
    # Dividing by the root of the length fits better than the mean, which has the same best label.
    roots = np.sqrt(is_word.sum(axis=1, dtype=np.float32))
    cells = (texts, examples.tokens[is_word])
    bags = sparse.csr_array((1 / roots[texts], cells), (len(examples), a.words))
    targets = np.eye(a.labels, dtype=np.float32)[examples.targets[:, 0]]

    by_label = (bags > 0).T @ targets
    rarity = 1 + np.log((1 + len(examples)) / (1 + by_label.sum(axis=1, keepdims=True)))
    own = _OWN_SPREAD * rarity * np.sqrt(_one_sidedness(by_label))
    shared = np.hstack([_VECTOR_SPREAD * rarity * vectors, np.full_like(rarity, _BIAS_SPREAD)])

    def votes(flat: np.ndarray) -> np.ndarray:
        weights = flat.astype(np.float32).reshape(-1, a.labels)
        return own * weights[: a.words] + shared @ weights[a.words :]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(bags @ votes(flat), axis=1)
        pulls = bags.T @ (np.exp(logs) - targets)
        gradient = np.vstack([own * pulls, shared.T @ pulls]).ravel()
        return flat @ flat / 2 - (logs * targets).sum(dtype=float), gradient + flat

    zeros = np.zeros(sum(shared.shape) * a.labels)
    fitted = minimize(loss_and_gradient, zeros, jac=True, method="L-BFGS-B", options=_SOLVER)
    return votes(fitted.x) * roots.mean()


def _one_sidedness(by_label: np.ndarray) -> np.ndarray:
    """[words, 1]: the size of each word's strongest vote under naive Bayes."""
    logs = np.log((by_label + 1) / (by_label + 1).sum(axis=0))
    return np.abs(logs - logs.mean(axis=1, keepdims=True)).max(axis=1, keepdims=True)


def _as_parameters(a: Architecture, votes: np.ndarray, occurrences: np.ndarray) -> np.ndarray:
    """Each variable groups words by what the earlier ones leave of their votes.

    The readout holds each group's mean, and is 0 for the rest of the network.
    """
    from sklearn.cluster import KMeans

    parameters = np.full(a.size, np.nan, np.float32)
    parts = a.unpack(parameters)
    parts["readout"][:] = 0
    tables = parts["readout"][: -a.numbers].reshape(a.categories, a.cardinality, a.labels)
    # The markers and the unknown word have classes of their own.
    unknown = a.marker_count
    first = unknown + 1
    tables[0, unknown] = votes[unknown]
    left = votes[first:].astype(float)
    for variable in range(min(a.labels - 1, _MOST_VARIABLES)):
        left = left.round(_DECIMALS)
        count = min(a.cardinality - first, len(np.unique(left, axis=0)))
        groups = KMeans(count, random_state=0).fit(left, sample_weight=occurrences[first:])
        tables[variable, first : first + count] = groups.cluster_centers_
        left -= groups.cluster_centers_[groups.labels_]
        classes = np.concatenate([np.arange(first), first + groups.labels_])
        parts["embedding"][:, variable] = _FIXED * np.eye(a.cardinality)[classes]
    return parameters
