"""The parts of a text that often say what it is about, so that a word may vote again there.

The opening is the first few tokens. The key phrase is the first run of words that are not stop
words: "Russian seaport" in "What Russian seaport has a name meaning Lord of the East?".
"""

from typing import Literal, assert_never

import numpy as np

from tprog.learners.text.corpus import EncodedText
from tprog.program import syntax as s
from tprog.program.values import UNKNOWN, Value

Zone = Literal["opening", "key_phrase"]

_OPENING = 6


def in_zone(corpus: EncodedText, zone: Zone) -> np.ndarray:
    """For each token."""
    match zone:
        case "opening":
            return corpus.positions <= _OPENING
        case "key_phrase":
            is_key = ~corpus.is_stop_word[corpus.column("lower").ids]
            begins = is_key & ((corpus.positions == 1) | ~np.roll(is_key, 1))
            begun = np.cumsum(begins)
            before_text = (begun - begins)[np.arange(len(begun)) - corpus.positions + 1]
            return is_key & (begun - before_text == 1)
        case _:
            assert_never(zone)


def barred_words(corpus: EncodedText, zone: Zone | None) -> np.ndarray:
    """The values of the column "lower" that are never in the zone, counted from after START."""
    return np.flatnonzero(corpus.is_stop_word[1:] if zone == "key_phrase" else [])


def zone_variables(corpus: EncodedText, zone: Zone) -> tuple[list[s.Variable], Value]:
    """The same in a program: the last variable, named `zone`, has this value just in the zone."""
    match zone:
        case "opening":
            return [s.Position("position"), s.Formula(zone, "position", "<=", _OPENING)], 1
        case "key_phrase":
            moves = {("before", 0): "inside", ("inside", 1): "after"}
            return [
                s.Token("stop_word", tuple(sorted(corpus.stop_words)), "lower"),
                s.Formula("is_stop_word", "stop_word", "!=", UNKNOWN),
                s.Scan.of(zone, "is_stop_word", moves, start="before"),
            ], "inside"
        case _:
            assert_never(zone)
