"""Dense features of words, which are folded into the words' weights after fitting.

They are the user's word vectors and, for a tagger, how familiar a word is in lower case.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.features import Atom, make_block
from tprog.learners.text.zones import Zone
from tprog.program.text import shape_of
from tprog.settings import Vectors

# The prior variance of the dense features, where an example's own features have 1: of all of a
# text's words, and of the word at each offset from a tagged token.
_TEXT_FREEDOM = 0.2
_TAGGER_FREEDOM = {-2: 0.04, -1: 0.08, 0: 0.3, 1: 0.08, 2: 0.04}
# How much further a word's vector may move its vote in a zone than its vote anywhere.
_ZONE_BOOSTS: dict[Zone | None, float] = {None: 1, "opening": 1.5, "key_phrase": 6}
# One use does not count, or every word of the training data would be familiar, unlike new ones.
_FAMILIAR = 2, 4, 8, 20
_FAMILIARITY_SCALE = 0.4
# Vector files list common words first. Zipf's law is flat for about this many of them.
_ZIPF_SHIFT = 100
# A word of a shape that settles its own tag may still tell its neighbours'.
_LEAST_IMPURITY = 0.02


@dataclass(frozen=True)
class Embedding:
    """Example i has the dense features `vectors[slots[i]]`, one slot for each of `atoms`.

    `table` has a vector for each value of the word column but START, and `commonness` a guess at
    how often that word would matter, relative to others, which is 0 if it has no vector.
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
    def of(cls, corpus: EncodedText, vectors: Vectors | None) -> Self:
        words = vectors.words if vectors else []
        rows = _vector_rows(corpus, words)
        listed = rows >= 0
        if corpus.votes_once:
            listed &= ~corpus.column(corpus.word_form).is_punctuation
        table = _familiarity(corpus)
        if vectors and np.count_nonzero(listed) >= 2:
            given = np.zeros((len(rows), vectors.matrix.shape[1]), np.float32)
            given[listed] = _half_whitened(vectors.matrix[rows[listed]].astype(np.float32))
            table = np.hstack([given, table])
        if not table.any():
            return cls.none(corpus)
        word = Atom(corpus.word_form)
        if corpus.tagging:
            offsets = [at for at in _TAGGER_FREEDOM if at <= 0 or not corpus.problem.causal]
            atoms = tuple(map(word.moved, offsets))
            slots = np.stack([corpus.shifted(word.source, at) for at in offsets], axis=1)
            dense = table
            energy = _energy(dense, slots[corpus.train])
            freedom = np.array([_TAGGER_FREEDOM[at] for at in offsets]) / energy
        else:
            atoms = tuple(Atom(word.source, zone=zone) for zone in _ZONE_BOOSTS)
            bags = sparse.vstack([make_block(corpus, (atom,)).counts for atom in atoms])
            slots = np.arange(bags.shape[0]).reshape(len(atoms), -1).T
            dense = bags @ table
            energy = _energy(dense, slots[corpus.train])[0]
            freedom = np.array(list(_ZONE_BOOSTS.values())) * _TEXT_FREEDOM / energy
        commonness = np.where(listed, 1 / (rows + 1 + _ZIPF_SHIFT), 0)
        if corpus.tagging:
            commonness[listed] *= _impurity_of_shapes(corpus, [words[i] for i in rows[listed]])
        freedom = freedom.astype(np.float32)
        return cls(table[1:], commonness[1:], atoms, freedom, slots.astype(np.int32), dense)

    def only(self, atoms: Container[Atom]) -> Self:
        """Without the slots of other atoms, whose words have no weights to fold them into."""
        kept = np.flatnonzero([atom in atoms for atom in self.atoms])
        return replace(
            self,
            atoms=tuple(self.atoms[slot] for slot in kept),
            freedom=self.freedom[kept],
            slots=self.slots.take(kept, axis=1),
        )


def _familiarity(corpus: EncodedText) -> np.ndarray:
    """For each value of the word column, which of `_FAMILIAR` its uses in lower case reach.

    A capitalised word that is common in lower case is seldom a name, even if the training data
    never has it capitalised.
    """
    column = corpus.column(corpus.word_form)
    if corpus.word_form != "folded":
        return np.zeros((len(column.values), 0), np.float32)
    is_lower = np.array([word.islower() for word in corpus.words], bool)[corpus.ids]
    counted = is_lower & corpus.is_training_token & ~corpus.is_ignored("folded", column.ids)
    uses = np.bincount(column.ids[counted], minlength=len(column.values))
    return (uses[:, None] >= _FAMILIAR) * np.float32(_FAMILIARITY_SCALE)


def _energy(vectors: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The mean squared length of the vectors in each slot, and at least 1."""
    return np.einsum("ij,ij->i", vectors, vectors)[slots].mean(axis=0).clip(1)


def _impurity_of_shapes(corpus: EncodedText, words: Sequence[str]) -> np.ndarray:
    """For each word, how often two training tokens of its shape have different tags.

    Among names, say, a word in lower case is hardly worth listing: its shape gives its tag.
    """
    shapes = corpus.column("shape")
    counts = np.zeros((len(shapes.values), corpus.label_count))
    np.add.at(counts, (shapes.ids[corpus.train], corpus.targets[corpus.train]), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    impurity = dict(zip(shapes.values, 1 - np.square(shares).sum(axis=1), strict=True))
    return np.array([impurity.get(shape_of(word), 1) for word in words]).clip(_LEAST_IMPURITY)


def _vector_rows(corpus: EncodedText, words: Sequence[str]) -> np.ndarray:
    """For each value of the word column, the vector of its commonest spelling with one, or -1."""
    row_of = {word: row for row, word in enumerate(words)}
    found = np.array([_row(word, row_of) for word in corpus.words])
    seen = corpus.ids[corpus.is_training_token]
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
