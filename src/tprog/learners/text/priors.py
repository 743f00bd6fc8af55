"""What counts alone say about features: where each starts, how far it may move, and its stakes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from tprog.learners.text.features import Atom, Design, Template
from tprog.learners.text.zones import barred_words

_BIAS_VARIANCE = 0.1
# A text without a known word gets the bias alone, which should then decide little.
_TEXT_BIAS_VARIANCE = 0.002
# Anyone can add marks to a text, so they need much evidence for a strong vote.
_PUNCTUATION_VARIANCE = 0.3
# On scarce data, the variance of a feature beside that of a word. A long prefix is nearly a stem.
_PAIR_TRUST = 0.5
_AFFIX_TRUST = {
    "prefix2": 0.15, "prefix3": 0.2, "prefix4": 0.8,
    "suffix2": 0.15, "suffix3": 0.2, "suffix4": 0.3,
}  # fmt: skip
# Few texts cannot show which words are rare, but long words tend to be. So a word's variance is
# its length over the typical one, up to a limit.
_TYPICAL_LENGTH = 5
_MOST_LENGTH = 12
# There a label with few examples also needs a wider margin, or it would hardly ever be given.
_RARE_LABEL_POWER = 0.35
# With so many examples of each label, a feature's one-sidedness is half believed.
_EXAMPLES_FOR_TRUST = 50
_ONE_SIDEDNESS_POWER = 0.75
# Naive Bayes adds so many occurrences of a feature for each label.
_SMOOTHING = 0.3
# It takes features to be independent, but a phrase or an affix repeats much of its words' evidence.
_OVERLAP = 0.4
# About so many examples set its scale.
_ENOUGH_TO_SCALE = 2_000
# As in Good-Turing smoothing, new text has a feature this many times less than the old text did.
_DISCOUNT = 0.6
# The share of what that takes from seen words that goes to words known only from their vectors.
_UNSEEN_SHARE = 0.3
# A word's usage in a zone goes this far towards what its usage anywhere would suggest.
_ZONE_SMOOTHING = 0.5
# Other features can make up for a common one, so stakes grow more slowly than usage.
_USAGE_POWER = 0.6
# Even a label that was never in doubt can come to be, once weights are dropped.
_LEAST_DOUBT = 0.02


@dataclass(frozen=True)
class Prior:
    """Each weight's mean, each feature's variance and expected usage, and each example's margin."""

    mean: np.ndarray
    variance: np.ndarray
    usage: np.ndarray
    margins: np.ndarray


def prior_of(design: Design, examples: np.ndarray, costs: np.ndarray, bayes: float) -> Prior:
    """TF-IDF turned inside out, so that the weights apply to plain counts.

    Rare and one-sided features may move further, and long examples must lead by more. The mean is
    the weights of naive Bayes, scaled so that a typical example leads by `bayes` margins.
    """
    corpus = design.corpus
    counts = design.counts
    fitted = counts[examples]
    targets = corpus.targets[examples]
    labels = sparse.csr_array(
        (np.ones(len(examples), np.float32), targets, np.arange(len(examples) + 1)),
        (len(examples), corpus.label_count),
    )
    by_label = (labels.T.tocsr() @ _with_values(fitted, np.ones_like(fitted.data))).tocoo()
    occurrences = np.bincount(fitted.indices, minlength=counts.shape[1])
    rarity = 1 + np.log((1 + len(examples)) / (1 + occurrences))
    # A combination of atoms that was seen only once is chance, so it may not move.
    least_occurrences = np.where(design.for_each_feature(len) > 1, 2, 1)
    variance = np.where(occurrences >= least_occurrences, rarity, 0)
    if corpus.votes_once:
        variance *= rarity
    if corpus.is_scarce:
        variance *= _trust_if_scarce(design)
    if not corpus.tagging:
        trust = len(examples) / (len(examples) + _EXAMPLES_FOR_TRUST * corpus.label_count)
        variance *= (_one_sidedness(by_label, occurrences) + 0.1) ** (trust * _ONE_SIDEDNESS_POWER)
    if corpus.votes_once:
        variance[design.is_punctuation] *= _PUNCTUATION_VARIANCE
    variance[0] = 0
    energies = _with_values(counts, np.square(counts.data)) @ variance.astype(np.float32)
    unit = energies[examples].sum() / max(len(examples), 1) or 1
    variance /= unit
    variance[0] = _TEXT_BIAS_VARIANCE if corpus.votes_once else _BIAS_VARIANCE
    margins = np.sqrt(energies / unit + _BIAS_VARIANCE)
    if corpus.is_scarce:
        sizes = np.bincount(targets, minlength=corpus.label_count).clip(1)
        margins *= (sizes.mean() / sizes)[corpus.targets] ** _RARE_LABEL_POWER
    usage = _with_values(fitted, np.square(fitted.data)).T @ costs[examples].astype(np.float32)
    usage *= 1 - _DISCOUNT / occurrences.clip(1)
    mean = np.zeros((len(variance), corpus.label_count), np.float32)
    if bayes:
        mean[by_label.col, by_label.row] = _naive_bayes(design, by_label, variance)
        mean[0] = 0
        mean *= bayes / _typical_lead(mean, fitted, targets)
    return Prior(mean, variance.astype(np.float32), usage, margins.astype(np.float32))


def _naive_bayes(design: Design, by_label: sparse.coo_array, variance: np.ndarray) -> np.ndarray:
    """For each entry of `by_label`, log odds against a label that never had the feature."""
    word = (Atom(design.corpus.word_form),)
    trust = design.for_each_feature(lambda template: 1 if template == word else _OVERLAP)
    trust *= np.sqrt(variance)
    totals = by_label.sum(axis=1)
    smoothing = _SMOOTHING * totals / totals.mean()
    return trust[by_label.col] * np.log1p(by_label.data / smoothing[by_label.row])


def _typical_lead(weights: np.ndarray, counts: sparse.csr_array, targets: np.ndarray) -> float:
    """How far apart the right label and the best wrong one are, on average."""
    step = 1 + len(targets) // _ENOUGH_TO_SCALE
    scores = counts[::step] @ weights
    right = np.arange(len(scores)), targets[::step]
    own = scores[right]
    scores[right] = 0
    return float(np.abs(own - scores.max(axis=1)).mean()) or 1.0


def _trust_if_scarce(design: Design) -> np.ndarray:
    def of_template(template: Template) -> float:
        return _PAIR_TRUST if len(template) > 1 else _AFFIX_TRUST.get(template[0].source, 1)

    trust = design.for_each_feature(of_template)
    form = design.corpus.word_form
    lengths = np.array([len(str(word)) for word in design.corpus.column(form).values[1:]])
    for span in design.lexicons.get(form, {}).values():
        trust[span] *= lengths.clip(max=_MOST_LENGTH) / _TYPICAL_LENGTH
    return trust


def add_unseen_usage(usage: np.ndarray, design: Design, commonness: np.ndarray) -> None:
    """In place, for the votes that vectors give words where the data never had them."""
    form = design.corpus.word_form
    spans = design.lexicons[form]
    seen = usage[spans[Atom(form)]].copy()
    unseen = np.where(seen == 0, commonness, 0)
    spare = _UNSEEN_SHARE * _DISCOUNT * np.count_nonzero(seen)
    unseen = (spare * unseen / max(unseen.sum(), 1e-9)).clip(max=1 - _DISCOUNT)
    for atom, span in spans.items():
        share = 1.0
        if atom.zone:
            possible = seen.copy()
            possible[barred_words(design.corpus, atom.zone)] = 0
            share = usage[span].sum() / max(possible.sum(), 1)
            usage[span] += _ZONE_SMOOTHING * (share * possible - usage[span])
        usage[span] += share * unseen


def stakes_of(
    counts: sparse.csr_array, examples: np.ndarray, duals: np.ndarray, usage: np.ndarray
) -> np.ndarray:
    """For each weight, about what the loss in new text would rise by if it were off by 1.

    A weight matters only in examples where its label is in doubt: those with a dual for it.
    """
    in_doubt = (counts.T @ sparse.csr_array(duals != 0)).toarray()
    fitted = np.bincount(examples, minlength=len(duals)).astype(np.float32)
    occurrences = (counts.T @ fitted)[:, None]
    typical = (in_doubt / occurrences.clip(1)).sum(axis=0) / max(np.count_nonzero(occurrences), 1)
    doubt = (in_doubt + typical) / (occurrences + 1) + _LEAST_DOUBT
    return (usage[:, None] ** _USAGE_POWER * doubt).astype(np.float32)


def _with_values(counts: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def _one_sidedness(by_label: sparse.coo_array, occurrences: np.ndarray) -> np.ndarray:
    """How far each feature's labels diverge from all features' labels; about 1 on average.

    `by_label` is (labels, features). A feature's shares of the labels are smoothed towards those
    overall, so the labels that it never had all add the same term.
    """
    labels = by_label.shape[0]
    overall = (by_label.sum(axis=1) + 1) / (by_label.sum() + labels)
    if_absent = labels / (occurrences + labels)
    absent = if_absent[by_label.col]
    expected = overall[by_label.row]
    ratios = absent * (1 + by_label.data / (labels * expected))
    excess = expected * (xlogy(ratios, ratios) - xlogy(absent, absent))
    divergence = xlogy(if_absent, if_absent) + np.bincount(by_label.col, excess, len(occurrences))
    divergence = divergence.clip(0)
    repeated = divergence[occurrences > 1]
    return divergence / max(repeated.sum() / max(len(repeated), 1), 1e-3)
