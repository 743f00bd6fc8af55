# mypy: allow-untyped-defs
"""Patterns of symbols, and counting their occurrences by the shift-and method.

The method (Baeza-Yates and Gonnet, 1992) keeps a bit for each prefix of the pattern: bit j is set
while the first j symbols have been matched. Reading a value moves the bits in its `advance` mask up
by one, and keeps those in its `hold` mask. The loops are written as `kernels` describes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tprog.learners.search.config import BITS
from tprog.support.compiling import loop

# The bits of a match are held in a signed 16-bit number.
MOST_SYMBOLS = 14
_ALL_BITS = (1 << MOST_SYMBOLS + 1) - 1

kernel = loop()


class Pattern(NamedTuple):
    """Symbols in order. Bit j of `gaps` lets anything stand before symbol j, or after the last.

    So a pattern without the lowest bit is anchored at the start, and without the highest at the
    end. If there is a `tier`, values outside it are skipped.
    """

    symbols: tuple[int, ...]
    gaps: int
    tier: tuple[int, ...] = ()

    @classmethod
    def of(
        cls,
        pieces: Sequence[Sequence[int]],
        tier: Sequence[int] = (),
        at_start: bool = False,
        at_end: bool = False,
    ) -> "Pattern":
        """From runs of adjacent symbols, between which anything may stand."""
        symbols: list[int] = []
        gaps = 0 if at_start else 1
        for piece in pieces:
            symbols += piece
            gaps |= 1 << len(symbols)
        if at_end:
            gaps ^= 1 << len(symbols)
        return cls(tuple(symbols), gaps, tuple(sorted(tier)))

    @property
    def at_start(self) -> bool:
        return not self.gaps & 1

    @property
    def at_end(self) -> bool:
        return not self.gaps >> len(self.symbols)

    @property
    def pieces(self) -> list[list[int]]:
        pieces: list[list[int]] = []
        for index, symbol in enumerate(self.symbols):
            if index == 0 or self.gaps >> index & 1:
                pieces.append([])
            pieces[-1].append(symbol)
        return pieces

    @property
    def bits(self) -> float:
        """The description length. A symbol or a piece that comes again is cheap to state."""
        pieces = self.pieces
        distinct = set(map(tuple, pieces))
        named = len(set(self.symbols))
        repeated = sum(map(len, distinct)) - named + len(pieces) - len(distinct)
        marks = len(distinct) - 1 + self.at_start + self.at_end
        spelling = BITS.entry * named + BITS.repeat * repeated + BITS.pattern_mark * marks
        return spelling + self.tier_bits

    @property
    def tier_bits(self) -> float:
        """The pattern's own symbols are on its tier without saying."""
        if not self.tier:
            return 0.0
        return BITS.tier + BITS.tier_symbol * (len(self.tier) - len(set(self.symbols)))


def running_counts(pattern: Pattern, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The occurrences up to each cell of a block [cells, lanes], laid out as `evaluator` says."""
    advance = np.zeros_like(values)
    for index, symbol in enumerate(pattern.symbols):
        advance |= (values == symbol) * np.int16(1 << index)
    is_skipped = np.full(values.shape, bool(pattern.tier))
    for symbol in pattern.tier:
        is_skipped &= values != symbol
    hold = is_skipped * np.int16(_ALL_BITS) | np.int16(pattern.gaps)
    counts = np.empty_like(values)
    last_bit = 1 << len(pattern.symbols)
    flat = (advance.ravel(), hold.ravel(), counts.ravel())
    _count_along(*flat, groups, values.shape[1], last_bit, pattern.at_end)
    return counts


def total_counts(
    patterns: Sequence[Pattern], tokens: np.ndarray, spans: np.ndarray, alphabet: int
) -> np.ndarray:
    """The occurrences [sequences, patterns] within each of the `spans` (start, end) of the tokens.

    Tokens are codes below `alphabet`.
    """
    lengths = np.array([len(pattern.symbols) for pattern in patterns])
    gaps = np.array([pattern.gaps for pattern in patterns], np.int16)
    symbols = np.array([symbol for pattern in patterns for symbol in pattern.symbols])
    lanes = np.repeat(np.arange(len(patterns)), lengths)
    places = np.arange(len(symbols)) - (np.cumsum(lengths) - lengths)[lanes]
    advance = np.zeros((alphabet, len(patterns)), np.int16)
    np.bitwise_or.at(advance, (symbols, lanes), (1 << places).astype(np.int16))

    tiers: dict[tuple[int, ...], int] = {}
    tier_of_lane = [tiers.setdefault(pattern.tier, len(tiers)) for pattern in patterns]
    skipped = np.zeros((alphabet, len(tiers)), np.int16)
    for tier, column in tiers.items():
        if tier:
            skipped[:, column] = _ALL_BITS
            skipped[list(tier), column] = 0
    hold = np.ascontiguousarray(skipped[:, tier_of_lane] | gaps)

    last_bits = (1 << lengths).astype(np.int16)
    counts = np.empty((len(spans), len(patterns)), np.int16)
    _count_in_spans(tokens, spans, advance, hold, last_bits, gaps < last_bits, counts)
    return counts


@kernel
def _count_along(advance, hold, counts, groups, lanes, last_bit, at_end):
    for group in range(len(groups)):
        first = groups[group, 0] * lanes
        width = groups[group, 2] * lanes
        for w in range(width):
            state = 1
            total = 0
            for i in range(groups[group, 1]):
                at = first + i * width + w
                moved = (state & advance[at]) << 1
                state = moved | (state & hold[at])
                total += (moved & last_bit) != 0
                counts[at] = (state & last_bit) != 0 if at_end else total


@kernel
def _count_in_spans(tokens, spans, advance, hold, last_bits, at_end, counts):
    lanes = len(last_bits)
    state = np.empty(lanes, np.int16)
    for row in range(len(spans)):
        total = counts[row]
        for w in range(lanes):
            state[w] = 1
            total[w] = 0
        for at in range(spans[row, 0], spans[row, 1]):
            moving = advance[tokens[at]]
            staying = hold[tokens[at]]
            for w in range(lanes):
                moved = np.int16((state[w] & moving[w]) << 1)
                state[w] = moved | (state[w] & staying[w])
                total[w] += np.int16((moved & last_bits[w]) != 0)
        for w in range(lanes):
            if at_end[w]:
                total[w] = (state[w] & last_bits[w]) != 0
