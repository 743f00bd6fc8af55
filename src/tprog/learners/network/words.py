"""Which words of a text get an embedding, and what it starts from, and how unknown ones are met."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from tprog.learners.network.encoding import Examples, Vocabulary
from tprog.learners.network.recipe import Words
from tprog.program.text import token_form
from tprog.program.values import UNKNOWN

if TYPE_CHECKING:
    from tprog.settings import Vectors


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


def with_rare_words_hidden(examples: Examples, vocabulary: Vocabulary) -> Examples:
    """The examples twice: as they are, and with every word that occurs once made unknown."""
    tokens = examples.tokens
    first_word = len(vocabulary.markers)
    is_rare = (np.bincount(tokens.ravel())[tokens] == 1) & (tokens >= first_word)
    hidden = np.where(is_rare, np.int32(vocabulary.markers.index(UNKNOWN)), tokens)
    return Examples(
        np.vstack([tokens, hidden]), np.tile(examples.targets, (2, 1)), np.tile(examples.sizes, 2)
    )
