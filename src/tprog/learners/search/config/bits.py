"""What programs and their errors cost, in bits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DescriptionCode:
    """What each part of a term costs to state, in rough bits. A constant n adds log2(1 + |n|)."""

    # One variable: a formula, choice, head, sum or table.
    variable: float = 10.0
    # A head that reads at a fixed offset, which is the easiest kind to understand.
    shift: float = 8.0
    # A choice between 1 and -1, which makes a sum into a depth or a balance.
    step: float = 2.0
    # Using the position. The token is free.
    position: float = 3.0
    # More for a head that looks ahead: where data allows both, looking back is the safer reading.
    looking_ahead: float = 1.0
    # More for a head that matches what differs. Where tokens rarely repeat, that is the same as
    # going by position on the data, and wrong at the first repeat.
    differing: float = 4.0
    # One input's value in one row of a table.
    entry: float = 4.0
    # An entry of a starting program's variable that has no form as a term.
    given_entry: float = 8.0
    # A vote's weight counts as this many entries.
    entries_per_weight: int = 2
    # A product of two variables counts as a table with this many entries.
    product_entries: int = 10
    # In a pattern, a symbol costs an entry at first and then this, as does a repeated piece.
    repeat: float = 2.0
    # A pattern's gap or anchor.
    pattern_mark: float = 2.0
    # Having a tier, and each symbol on it that the pattern lacks.
    tier: float = 6.0
    tier_symbol: float = 2.0
    # More for a table over a number that grows with the input, since it limits the input's length.
    length_limit: float = 80.0
    # More for a scan than for a table with an entry for each move: a sum is easier to read.
    loop: float = 20.0


# Terms remember their length, so this alone is not passed in: it is the same for every search.
BITS = DescriptionCode()


@dataclass(frozen=True)
class ScoringConfig:
    """What errors cost (`scoring`), and which smaller programs are returned (`candidates`)."""

    # Nearly right is a poor second to right: each doubling of (1 + errors) costs this much more,
    inexact_bits: float = 60.0
    # but at most one bit for so many labels.
    cells_per_inexact_bit: int = 20
    # From so many labels on, only an exact answer replaces an exact one. Below, it may be memory.
    least_labels_to_trust_exact: int = 1000
    # Of two exact answers, one with a length limit must be shorter by this than one without.
    limit_handicap: float = 120
    # So many smaller programs are returned, each with under this share of the last one's errors.
    most_trade_offs: int = 13
    trade_off_error_ratio: float = 0.97
