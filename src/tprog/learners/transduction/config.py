"""The prices and limits of the search for pieces. Prices are in bits, and the cheapest wins."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prices:
    """What joining terms costs. Those of the ready-made columns stand beside them in `columns`."""

    piece: float = 3
    once: float = 0.5
    # Reading once, at the last token, a value that differs from position to position.
    at_last_token: float = 3
    # A column that runs out, such as the next token, is a roundabout way to say a slice.
    running_out: float = 2.5
    backward: float = 2.75
    sorted: float = 3.5
    cell: float = 2
    comparison: float = 1
    # Comparing a token's value with a position or a count is less usual than either alone.
    across_sorts: float = 1.5
    # Two counts that both change along the input often agree by chance.
    moving_counts: float = 4.5
    # Of tests that are alike on the examples, `position > 1` reads better than `position != 1`.
    unequal_count: float = 0.25
    both: float = 1
    shared_bound: float = 3
    either: float = 3
    choice: float = 2
    arithmetic: float = 3
    table: float = 5
    total: float = 3
    # Keeping or dropping a few of the tokens that a condition holds for.
    slice: float = 4
    repeat: float = 3
    machine: float = 10


@dataclass(frozen=True)
class Limits:
    """How much is tried. Work is bounded by these counts, so one seed gives one program."""

    # The examples that are searched on. Those that the answer gets wrong are added, a few times.
    examples: int = 24
    tokens: int = 260
    longest_input: int = 200
    retries: int = 3
    # Unlabelled inputs, on which terms that agree on the examples may differ and so both be kept.
    probes: int = 10
    # Symbols that get columns of their own, such as the distance from them.
    landmarks: int = 8
    dearest_comparison: float = 15
    conditions: int = 7_000
    paired_conditions: int = 60
    dearest_piece: float = 24
    pieces: int = 14
    beam: int = 8
    # Of each beam, so many are also finished by solving for the values that are left.
    solved: int = 3
    layouts: int = 5
    # Of a filter: how many conditions must all hold, and how many starts of it are kept.
    conjuncts: int = 4
    narrowing: int = 12
    # Programs within so many bits of the best are its rivals.
    rival_margin: float = 4
    rivals: int = 8
    # Of a finite-state machine: symbols told apart, tokens that a move emits, and symbols read.
    states: int = 8
    named_symbols: int = 12
    longest_chunk: int = 8
    machine_steps: int = 8_000
    machine_steps_per_token: int = 60
    machine_examples: int = 150
    # A program must cost less than listing the outputs would, give or take so many bits.
    slack: float = 16
    # From few examples, one that costs more than this share of that may fit by accident.
    doubtful_share: float = 0.25


PRICES = Prices()
LIMITS = Limits()
