"""Word vectors as dense features, which are folded into the words' weights after fitting."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.features import Atom, make_block

# The prior variance of the dense features, where an example's own features have 1: of all of a
# text's words, of those in its opening, and of the word at each offset from a tagged token.
_TEXT_FREEDOM = 0.2
_OPENING_FREEDOM = 0.2
_TAGGER_FREEDOM = {-1: 0.1, 0: 0.4, 1: 0.1}
# Vector files list common words first. Zipf's law is flat for about this many of them.
_ZIPF_SHIFT = 100


@dataclass(frozen=True)
class Embedding:
    """Example i has the dense features `vectors[slots[i]]`, one slot for each of `atoms`.

    `table` has a vector for each value of the word column but START, and `commonness` a guess at
    that word's relative frequency, which is 0 if it has no vector.
    """

    table: np.ndarray
    commonness: np.ndarray
    atoms: tuple[Atom, ...]
    freedom: np.ndarray
    slots: np.ndarray
    vectors: np.ndarray

    @classmethod
    def none(cls, corpus: EncodedText) -> Self:
        matrix = np.zeros((0, 0), np.float32)
        row = np.zeros(0, np.float32)
        return cls(matrix, row, (), row, np.zeros((len(corpus.targets), 0), np.int32), matrix)

    @classmethod
    def of(cls, corpus: EncodedText, words: Sequence[str], matrix: np.ndarray) -> Self:
        rows = _vector_rows(corpus, words)
        listed = rows >= 0
        if corpus.votes_once:
            listed &= ~corpus.column(corpus.word_form).is_punctuation
        if np.count_nonzero(listed) < 2:
            return cls.none(corpus)
        table = np.zeros((len(rows), matrix.shape[1]), np.float32)
        table[listed] = _half_whitened(matrix[rows[listed]].astype(np.float32))
        word = Atom(corpus.word_form)
        if corpus.tagging:
            offsets = [at for at in _TAGGER_FREEDOM if at <= 0 or not corpus.problem.causal]
            freedom = {word.moved(at): _TAGGER_FREEDOM[at] for at in offsets}
            slots = np.stack([corpus.shifted(word.source, at) for at in offsets], axis=1)
            vectors = table
        else:
            freedom = {word: _TEXT_FREEDOM, Atom(word.source, opening=True): _OPENING_FREEDOM}
            bags = sparse.vstack([make_block(corpus, (atom,)).counts for atom in freedom])
            slots = np.arange(bags.shape[0]).reshape(len(freedom), -1).T
            vectors = bags @ table
        energy = np.einsum("ij,ij->i", vectors, vectors)[slots[corpus.train]].mean(axis=0)
        shares = (np.array(list(freedom.values())) / energy.clip(1)).astype(np.float32)
        commonness = np.where(listed, 1 / (rows + 1 + _ZIPF_SHIFT), 0)
        return cls(
            table[1:], commonness[1:], tuple(freedom), shares, slots.astype(np.int32), vectors
        )

    def only(self, atoms: Container[Atom]) -> Self:
        """Without the slots of other atoms, whose words have no weights to fold them into."""
        kept = np.flatnonzero([atom in atoms for atom in self.atoms])
        return replace(
            self,
            atoms=tuple(self.atoms[slot] for slot in kept),
            freedom=self.freedom[kept],
            slots=self.slots.take(kept, axis=1),
        )


def _vector_rows(corpus: EncodedText, words: Sequence[str]) -> np.ndarray:
    """For each value of the word column, the vector of its commonest spelling with one, or -1."""
    row_of = {word: row for row, word in enumerate(words)}
    found = np.array([_row(word, row_of) for word in corpus.words])
    seen = corpus.ids[corpus.sequence_of_token < len(corpus.problem.train)]
    counts = np.bincount(seen, minlength=len(corpus.words))
    ignored = set(corpus.rules.ignored)
    found[[word.lower() in ignored for word in corpus.words]] = -1
    best_first = np.lexsort((found, -counts))
    best_first = best_first[found[best_first] >= 0]
    values, value_of_word = corpus.forms(corpus.word_form)
    listed, first = np.unique(value_of_word[best_first], return_index=True)
    rows = np.full(len(values), -1)
    rows[listed] = found[best_first[first]]
    return rows


def _row(word: str, row_of: dict[str, int]) -> int:
    spellings = (word, word.title(), word.lower()) if word.isupper() else (word, word.lower())
    return next((row_of[spelling] for spelling in spellings if spelling in row_of), -1)


def _half_whitened(rows: np.ndarray) -> np.ndarray:
    """Centred unit vectors with the strongest directions damped: these mostly encode frequency."""
    rows = _unit(rows)
    rows -= rows.mean(axis=0)
    variances, directions = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    damping = (variances.clip(0) + 1e-3 * variances.max() + 1e-12) ** -0.25
    return _unit(rows @ ((directions * damping) @ directions.T).astype(np.float32))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)
