"""The features that a text program may weigh, and which of them each example has."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tprog.program.text import Form
from tprog.search.text.corpus import ALPHABET, Corpus, Source

# Features times labels in one block. Past it, the rarest combinations are left out.
_MAX_CELLS = 4_000_000


class Atom(NamedTuple):
    """What `source` gives at the token `offset` places further on."""

    source: Source
    offset: int = 0


# One feature for each combination of values that these atoms take.
Template = tuple[Atom, ...]


@dataclass(frozen=True)
class Block:
    """A template's features.

    `keys` (features, atoms) indexes each atom's column; `counts` is (examples, features).
    """

    template: Template
    keys: np.ndarray
    counts: sparse.csr_array


@dataclass(frozen=True)
class Design:
    """Blocks side by side, after feature 0, the bias."""

    corpus: Corpus
    blocks: tuple[Block, ...]

    @cached_property
    def counts(self) -> sparse.csr_array:
        bias = sparse.csr_array(np.ones((len(self.corpus.targets), 1), np.float32))
        return sparse.hstack([bias, *(block.counts for block in self.blocks)], format="csr")

    @cached_property
    def spans(self) -> list[slice]:
        """Where each block's features lie."""
        ends = np.cumsum([1, *(len(block.keys) for block in self.blocks)]).tolist()
        return list(map(slice, ends, ends[1:]))

    @cached_property
    def lexicons(self) -> dict[Form, dict[int, slice]]:
        """For each form with too many values for a plain table: at each offset, their features."""
        found: dict[Form, dict[int, slice]] = {}
        for block, span in zip(self.blocks, self.spans, strict=True):
            (source, offset), *others = block.template
            if others or source == "position" or source == "opening" or source == "guess":
                continue
            if len(block.keys) > ALPHABET and source != "shape":
                found.setdefault(source, {})[offset] = slice(span.start + 1, span.stop)
        return found

    @cached_property
    def widths(self) -> np.ndarray:
        """The number of atoms in each feature."""
        widths = [1, *(len(block.template) for block in self.blocks)]
        return np.repeat(widths, [1, *(len(block.keys) for block in self.blocks)])

    def extended(self, templates: Sequence[Template]) -> "Design":
        present = {block.template for block in self.blocks}
        added = (make_block(self.corpus, t) for t in templates if t not in present)
        return Design(self.corpus, (*self.blocks, *added))


def make_block(corpus: Corpus, template: Template) -> Block:
    columns = [corpus.shifted(*atom) for atom in template]
    sizes = [len(corpus.column(atom.source).values) for atom in template]
    if len(template) == 1:
        keys, features = np.arange(sizes[0])[:, None], columns[0]
    else:
        keys, features = _repeated_combinations(columns, sizes, _MAX_CELLS // corpus.label_count)
    listed = features >= 0
    if template[0].source == "opening":  # elsewhere, the word's own feature says the same
        listed &= columns[0] > 0
    cells = corpus.example_of_token[listed], features[listed].astype(np.int32)
    ones = np.ones(len(cells[0]), np.float32)
    counts = sparse.csr_array((ones, cells), shape=(len(corpus.targets), len(keys)))
    return Block(template, keys, counts)


def _repeated_combinations(
    columns: list[np.ndarray], sizes: list[int], limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The commonest combinations that occur twice or more, and each token's index or -1."""
    codes, bound = np.zeros(len(columns[0]), np.int64), 1
    for column, size in zip(columns, sizes, strict=True):
        if bound * size >= 2**62:
            codes, bound = np.unique_inverse(codes).inverse_indices, len(codes)
        codes, bound = codes * size + column, bound * size
    _, inverse, counts = np.unique(codes, return_inverse=True, return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: min(limit, np.count_nonzero(counts > 1))]
    index = np.full(len(counts), -1, np.int32)
    index[kept] = np.arange(len(kept))
    witness = np.zeros(len(counts), np.int64)
    witness[inverse] = np.arange(len(inverse))
    return np.stack([column[witness[kept]] for column in columns], axis=1), index[inverse]
