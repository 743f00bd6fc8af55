"""The features that a text program may weigh, and which of them each example has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tprog.learners.text.corpus import EncodedText, Source
from tprog.learners.text.zones import Zone, in_zone
from tprog.program.text import Form

# A form with no more values than this is listed in a plain table, without word classes.
_SMALL_LEXICON = 100
# Features times labels in one block. Past it, the rarest combinations are left out.
_MAX_CELLS = 4_000_000


class Atom(NamedTuple):
    """What `source` gives at the token `offset` places further on, perhaps only in a `zone`."""

    source: Source
    offset: int = 0
    zone: Zone | None = None

    def moved(self, by: int) -> "Atom":
        return self._replace(offset=self.offset + by)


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

    corpus: EncodedText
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
    def lexicons(self) -> dict[Form, dict[Atom, slice]]:
        """For each form with many values: the atoms that read it alone, and their features.

        These features are one for each word, in the same order for every atom.
        """
        # A class would list an affix for the ignored words too; on few texts it saves little.
        only_words = self.corpus.rules.ignored or self.corpus.is_scarce
        found: dict[Form, dict[Atom, slice]] = {}
        for block, span in zip(self.blocks, self.spans, strict=True):
            atom, *others = block.template
            if others or atom.source == "position" or atom.source == "guess":
                continue
            if only_words and atom.source != self.corpus.word_form:
                continue
            if len(block.keys) > _SMALL_LEXICON and atom.source != "shape":
                found.setdefault(atom.source, {})[atom] = slice(span.start + 1, span.stop)
        return found

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        """For each feature, whether it reads only punctuation and the ends of the text."""

        def of_block(block: Block) -> np.ndarray:
            marks = [
                self.corpus.column(atom.source).is_punctuation[ids] | (ids == 0)
                for atom, ids in zip(block.template, block.keys.T, strict=True)
                if atom.source != "position"
            ]
            return np.all(marks, axis=0)

        return np.concatenate([[False], *map(of_block, self.blocks)])

    def for_each_feature(self, of_template: Callable[[Template], float]) -> np.ndarray:
        """A number that depends only on the template; the bias gets 1."""
        numbers = np.array([1, *(of_template(block.template) for block in self.blocks)], np.float32)
        return np.repeat(numbers, [1, *(len(block.keys) for block in self.blocks)])

    def extended(self, templates: Sequence[Template]) -> "Design":
        present = {block.template for block in self.blocks}
        added = (make_block(self.corpus, t) for t in templates if t not in present)
        return Design(self.corpus, (*self.blocks, *added))


def make_block(corpus: EncodedText, template: Template) -> Block:
    columns = [corpus.shifted(atom.source, atom.offset) for atom in template]
    sizes = [len(corpus.column(atom.source).values) for atom in template]
    if len(template) == 1:
        keys = np.arange(sizes[0])[:, None]
        features = columns[0]
    else:
        keys, features = _repeated_combinations(columns, sizes, _MAX_CELLS // corpus.label_count)
    listed = features >= 0
    for atom, column in zip(template, columns, strict=True):
        listed &= ~corpus.is_ignored(atom.source, column)
    if zone := template[0].zone:
        listed &= in_zone(corpus, zone)
    # A classifier looks ahead only for the end: elsewhere it would repeat another template.
    if template[-1].offset > 0 and not corpus.tagging:
        listed &= columns[-1] == 0
    cells = corpus.example_of_token[listed], features[listed].astype(np.int32)
    ones = np.ones(len(cells[0]), np.float32)
    counts = sparse.csr_array((ones, cells), shape=(len(corpus.targets), len(keys)))
    if corpus.votes_once:
        counts.data[:] = 1
    return Block(template, keys, counts)


def _repeated_combinations(
    columns: list[np.ndarray], sizes: list[int], limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The commonest combinations that occur twice or more, and each token's index or -1."""
    codes = np.zeros(len(columns[0]), np.int64)
    bound = 1
    for column, size in zip(columns, sizes, strict=True):
        if bound * size >= 2**62:
            codes = np.unique_inverse(codes).inverse_indices
            bound = len(codes)
        codes = codes * size + column
        bound = bound * size
    _, inverse, counts = np.unique(codes, return_inverse=True, return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: min(limit, np.count_nonzero(counts > 1))]
    index = np.full(len(counts), -1, np.int32)
    index[kept] = np.arange(len(kept))
    witness = np.zeros(len(counts), np.int64)
    witness[inverse] = np.arange(len(inverse))
    return np.stack([column[witness[kept]] for column in columns], axis=1), index[inverse]
