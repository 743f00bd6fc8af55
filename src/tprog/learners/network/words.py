"""Which words of a text get an embedding, and what it starts from, and how unknown ones are met."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from tprog.learners.network.encoding import UNSCORED, Examples, Vocabulary
from tprog.learners.network.recipe import Words
from tprog.program.text import token_form
from tprog.program.values import UNKNOWN

if TYPE_CHECKING:
    from tprog.settings import Vectors

# A word's own labels count for half of its profile once it has occurred so many times.
_PRIOR_COUNT = 3
# The typical length of a profile, beside a vector's 1.
_PROFILE_LENGTH = 1
# Words start so many times as firmly in classes that already tell the labels.
_FIRMNESS = 3


def text_vocabulary(
    tokens: Counter[str], rules: Words, end_marker: bool, vectors: "Vectors | None"
) -> tuple[Vocabulary, np.ndarray | None]:
    """The commonest words, and their unit vectors."""
    form = rules.form
    counts: Counter[str] = Counter()
    rows: dict[str, int] = {}
    row_of = {word: row for row, word in enumerate(vectors.words)} if vectors is not None else {}
    for token, count in tokens.most_common():
        word = token_form(token, form)
        counts[word] += count
        for spelling in (word, token, token.capitalize(), token.lower()):
            if spelling in row_of:
                rows.setdefault(word, row_of[spelling])
    words = [word for word, count in counts.most_common() if count >= rules.least or word in rows]
    vocabulary = Vocabulary(tuple((words or list(counts))[: rules.most]), form, end_marker)
    known = {
        i: rows[w] for i, w in enumerate(vocabulary.words, len(vocabulary.markers)) if w in rows
    }
    if vectors is None or not known:
        return vocabulary, None
    found = vectors.matrix[list(known.values())].astype(np.float32)
    found = _unit(_unit(found) - _unit(found).mean(axis=0))
    table = np.zeros((len(vocabulary), found.shape[1]), np.float32)
    table[list(known)] = found
    return vocabulary, table


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def with_profiles(
    vectors: np.ndarray, examples: Examples, vocabulary: Vocabulary, labels: int
) -> np.ndarray:
    """Each word's vector, followed by how far the classes of its texts depart from the usual.

    This suits labels that single words tell. Where their order matters it does harm, as the words
    alone soon fit the training data. A rare word's profile is drawn towards what a ridge regression
    makes of its vector.
    """
    is_word = (examples.tokens >= len(vocabulary.markers)) & (examples.targets[:, :1] != UNSCORED)
    classes = examples.targets[np.nonzero(is_word)[0], 0]
    counts = np.zeros((len(vectors), labels))
    np.add.at(counts, (examples.tokens[is_word], classes), 1)
    totals = counts.sum(axis=1, keepdims=True)
    usual = counts.sum(axis=0) / max(counts.sum(), 1)
    seen = counts / np.maximum(totals, 1) - usual
    trust = totals / (totals + _PRIOR_COUNT)

    inputs = np.hstack([vectors, np.ones((len(vectors), 1))])
    weighted = (inputs * trust).T
    slopes = np.linalg.solve(weighted @ inputs + np.eye(inputs.shape[1]), weighted @ seen)
    shares = np.clip(usual + trust * seen + (1 - trust) * (inputs @ slopes), 0, 1)
    profiles = np.sqrt(shares) - np.sqrt(usual)
    length = np.sqrt(np.square(profiles).sum(axis=1).mean())
    # Rounding hides BLAS's last bits, which vary with its number of threads.
    profiles = np.round(profiles * _PROFILE_LENGTH / max(length, 1e-6), 3)
    return _FIRMNESS * np.hstack([vectors, profiles]).astype(np.float32)


def with_rare_words_hidden(examples: Examples, vocabulary: Vocabulary) -> Examples:
    """The examples twice: as they are, and with every word that occurs once made unknown."""
    tokens = examples.tokens
    first_word = len(vocabulary.markers)
    is_rare = (np.bincount(tokens.ravel())[tokens] == 1) & (tokens >= first_word)
    hidden = np.where(is_rare, np.int32(vocabulary.markers.index(UNKNOWN)), tokens)
    return Examples(
        np.vstack([tokens, hidden]), np.tile(examples.targets, (2, 1)), np.tile(examples.sizes, 2)
    )
