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
# A stop word is punctuation, or occurs in this share of the training texts.
_STOP_SHARE = 0.01


def in_zone(corpus: EncodedText, zone: Zone) -> np.ndarray:
    """For each token."""
    match zone:
        case "opening":
            return corpus.positions <= _OPENING
        case "key_phrase":
            column = corpus.column("lower")
            is_key = ~_is_stop_word(corpus)[column.ids]
            begins = is_key & ((corpus.positions == 1) | ~np.roll(is_key, 1))
            begun = np.cumsum(begins)
            before_text = (begun - begins)[np.arange(len(begun)) - corpus.positions + 1]
            return is_key & (begun - before_text == 1)
        case _:
            assert_never(zone)


def zone_variables(corpus: EncodedText, zone: Zone) -> tuple[list[s.Variable], Value]:
    """The same in a program: the last variable, named `zone`, has this value just in the zone."""
    match zone:
        case "opening":
            return [s.Position("position"), s.Formula(zone, "position", "<=", _OPENING)], 1
        case "key_phrase":
            values = corpus.column("lower").values
            stops = (values[i] for i in np.flatnonzero(_is_stop_word(corpus)))
            words = {*(each for each in stops if isinstance(each, str)), *corpus.rules.ignored}
            moves = {("before", 0): "inside", ("inside", 1): "after"}
            return [
                s.Token("stop_word", tuple(sorted(words)), "lower"),
                s.Formula("is_stop_word", "stop_word", "!=", UNKNOWN),
                s.Scan.of(zone, "is_stop_word", moves, start="before"),
            ], "inside"
        case _:
            assert_never(zone)


def _is_stop_word(corpus: EncodedText) -> np.ndarray:
    """For each value of the column of words in lower case. Ignored words are stop words too."""
    column = corpus.column("lower")
    size = len(column.values)
    cells = corpus.sequence_of_token.astype(np.int64) * size + column.ids
    texts = np.bincount(np.unique(cells[corpus.is_training_token]) % size, minlength=size)
    is_common = texts >= _STOP_SHARE * len(corpus.problem.train)
    is_mark = column.is_punctuation & (texts > 0)
    return is_common | is_mark | corpus.is_ignored("lower", np.arange(size))
