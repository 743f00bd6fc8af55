"""A network's sizes and constants, and where each parameter lies in one flat vector.

The kernel, the PyTorch model and discretising all read this layout, so they can swap parameters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np

from tprog.settings import Attention

MLP_UNITS = 64
GATE_UNITS = 4
# Added to a match before its logarithm is taken.
MATCH_FLOOR = 1e-20
# A query whose matches add up to less than this has none.
NO_MATCH = 1e-10
# A score head sees this much of the distance bias: enough to part equal keys, and no more.
TIE_BREAK = 1e-7
# Added to a probability before its logarithm is taken in the divergence.
DIVERGENCE_FLOOR = 1e-12
# The logit of something that must not be chosen.
FORBIDDEN = -1e9

Kind = Literal["head", "sum", "mlp", "numerical_mlp"]
# Each row of a "choice" is the logits of one discrete choice. The vector holds roles in this order.
Role = Literal["choice", "score", "position", "dense", "embedding"]
ROLES: tuple[Role, ...] = ("choice", "score", "position", "dense", "embedding")


def count_markers(end_marker: bool) -> int:
    """The positions that markers add to an input: the start, and perhaps the end."""
    return 2 if end_marker else 1


@dataclass(frozen=True)
class Block:
    """One array of parameters. In a layer, its first axis runs over the heads or MLPs."""

    role: Role
    offset: int
    shape: tuple[int, ...]

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + prod(self.shape))


@dataclass(frozen=True)
class Group:
    """The modules of one kind in one layer.

    They read the first `categories` and `numbers` variables of the stream. Module i writes the
    categorical variable `writes + i`; a sum writes the number `numbers + i`.
    """

    layer: int
    kind: Kind
    count: int
    categories: int
    numbers: int
    writes: int

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.kind}"


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """Counts are per layer. `length` counts markers, and is at most `cardinality`.

    The stream starts with the token's variables (one-hot, or `embeddings` learned ones) and the
    position; its numbers start with ones.
    """

    layers: int
    heads: int
    sums: int
    mlps: int
    numerical_mlps: int
    cardinality: int
    length: int
    words: int
    labels: int
    embeddings: int = 0
    attention: Attention = "categorical"
    position_aware: bool = False
    count_categories: bool = False
    causal: bool = False
    end_marker: bool = True
    classifies: bool = False
    padded_pooling: bool = False

    @property
    def inputs(self) -> int:
        return max(self.embeddings, 1) + 1

    @property
    def marker_count(self) -> int:
        return count_markers(self.end_marker)

    @property
    def categorical_sums(self) -> int:
        """How many of a layer's sums also write a categorical variable."""
        return self.sums if self.count_categories else 0

    @property
    def categories(self) -> int:
        per_layer = self.heads + self.categorical_sums + self.mlps + self.numerical_mlps
        return self.inputs + self.layers * per_layer

    @property
    def numbers(self) -> int:
        return 1 + self.layers * self.sums

    @property
    def grid(self) -> int:
        """Numbers are whole multiples of one over this. A count must be whole to be a category."""
        return 4 if self.position_aware and not self.count_categories else 1

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """In the order in which they run."""
        groups = []
        written = self.inputs
        numbers = 1
        for layer in range(self.layers):
            counts = written + self.heads
            groups.append(Group(layer, "head", self.heads, written, numbers, written))
            groups.append(Group(layer, "sum", self.sums, written, numbers, counts))
            written = counts + self.categorical_sums
            numbers += self.sums
            last = written + self.mlps
            groups.append(Group(layer, "mlp", self.mlps, written, numbers, written))
            groups.append(
                Group(layer, "numerical_mlp", self.numerical_mlps, written, numbers, last)
            )
            written = last + self.numerical_mlps
        return tuple(group for group in groups if group.count)

    @cached_property
    def blocks(self) -> dict[str, Block]:
        k = self.cardinality
        listed: list[tuple[str, Role, tuple[int, ...]]] = [
            (f"{group.name}.{part}", role, (group.count, *shape))
            for group in self.groups
            for part, role, shape in self._parts(group)
        ]
        listed.append(("readout", "dense", (self.categories * k + self.numbers, self.labels)))
        if self.embeddings:
            listed.append(("embedding", "embedding", (self.words, self.embeddings, k)))
        blocks = {}
        offset = 0
        for name, role, shape in sorted(listed, key=lambda item: ROLES.index(item[1])):
            blocks[name] = Block(role, offset, shape)
            offset += prod(shape)
        return blocks

    def _parts(self, group: Group) -> Iterator[tuple[str, Role, tuple[int, int]]]:
        """A perceptron's "hidden" and "output" matrices hold their bias as the last row."""
        k = self.cardinality
        if group.kind == "head":
            yield "reads", "choice", (3, group.categories)  # query, key, value
            if self.attention != "score":
                yield "predicate", "choice", (k, k)
            if self.attention != "categorical":
                yield "score", "score", (k, k)
            if self.attention == "uncertainty":
                yield "hidden", "dense", (2, GATE_UNITS)
                yield "output", "dense", (GATE_UNITS + 1, 1)
        elif group.kind == "sum":
            yield "reads", "choice", (2, group.categories)  # query, key
            yield "value", "choice", (1, group.numbers)
            yield "predicate", "choice", (k, k)
            if self.position_aware:
                yield "position", "position", (self.length, 1)
        else:
            options, width = (group.categories, k) if group.kind == "mlp" else (group.numbers, 1)
            yield "reads", "choice", (2, options)
            yield "hidden", "dense", (2 * width + 1, MLP_UNITS)
            yield "output", "dense", (MLP_UNITS + 1, k)

    def end_of(self, role: Role) -> int:
        """How many parameters have this role or an earlier one."""
        roles = ROLES[: ROLES.index(role) + 1]
        return sum(prod(block.shape) for block in self.blocks.values() if block.role in roles)

    @property
    def size(self) -> int:
        return self.end_of("embedding")

    def unpack(self, vector: np.ndarray) -> dict[str, np.ndarray]:
        """Views of a flat vector, by name."""
        return {name: vector[b.span].reshape(b.shape) for name, b in self.blocks.items()}

    def module(self, vector: np.ndarray, group: Group, index: int) -> dict[str, np.ndarray]:
        """Views of one head's or MLP's parameters, by part."""
        blocks = {part: self.blocks[f"{group.name}.{part}"] for part, _, _ in self._parts(group)}
        return {part: vector[b.span].reshape(b.shape)[index] for part, b in blocks.items()}

    def noise_width(self, kind: Kind) -> int:
        """How many Gumbel draws a module takes at each position.

        A head takes `length` for its predicate, `length` for its scores and two for its gate.
        """
        if kind == "head":
            return 2 * self.length + 2 if self.attention == "uncertainty" else self.length
        return 0 if kind == "sum" else self.cardinality

    def distance_bias(self) -> np.ndarray:
        """[query, key]: 0 next door, falling evenly to -1, and -2 at the position itself.

        A later key is half a step behind the earlier one at its distance, so nothing ties.
        """
        ahead = np.arange(self.length) - np.arange(self.length)[:, None]
        steps = np.abs(ahead) - 1 + np.where(ahead > 0, 0.5, 0)
        return np.where(ahead == 0, -2, -steps / max(self.length - 1.5, 1)).astype(np.float32)

    def sinusoids(self) -> np.ndarray:
        """[sums, length, 1]: each numerical head gets one dimension of Vaswani's encoding."""
        dimension = np.arange(self.sums)[:, None]
        angles = np.arange(self.length) / 10_000 ** (dimension // 2 * 2 / max(self.sums, 1))
        return np.where(dimension % 2, np.cos(angles), np.sin(angles)).astype(np.float32)[..., None]
