"""The data, and the steps of a round other than proposing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataConfig:
    """How much data the search holds (`encoding`, `evaluator`)."""

    # Data with more distinct tokens and labels than this is sampled (`reduction`).
    most_tokens: int = 2000
    # Where tokens get stand-ins: how many tokens in all are renamed, and how many more stand-ins
    # there are than one sequence needs.
    most_renamed_tokens: int = 100_000
    spare_stand_ins: int = 4
    # So many tokens keep their names, if they are so many times as common as the average one.
    most_kept_tokens: int = 4
    kept_token_ratio: float = 5.0
    # Longer sequences are left out.
    longest_sequence: int = 1000
    # Larger data is sampled: by positions for memory, and by pairs of them for the time of a head.
    most_slots: int = 600_000
    most_slot_pairs: int = 40_000_000
    # How those two limits are shared between training and validation data.
    train_share: float = 0.8
    valid_share: float = 0.2
    # An evaluator forgets the terms that it has computed when they hold this many values.
    most_cached_values: int = 40_000_000


@dataclass(frozen=True)
class SampleConfig:
    """The size of one sample."""

    # It has this many labels, if the bounds on its cells allow.
    labels: int
    least_cells: int
    most_cells: int
    # This share of its sequences are counterexamples, while they last.
    counterexample_share: float


@dataclass(frozen=True)
class SamplingConfig:
    """Step 1 (`sampling`)."""

    # The sample for enumeration and screening. Its size sets their speed.
    probe: SampleConfig = SampleConfig(100, 500, 1500, 0.4)
    # The sample for the proposers and for pruning.
    fitting: SampleConfig = SampleConfig(2500, 4000, 25_000, 0.3)
    # A sample has this many sequences, however long they are.
    least_sequences: int = 4
    # A sequence is drawn with its rarest label's count to the power of minus this.
    rarity_power: float = 0.5
    # Shorter sequences say little about heads, and are drawn less often.
    telling_length: int = 4
    # Each round adds so many counterexamples to a memory of so many.
    new_counterexamples: int = 100
    kept_counterexamples: int = 300


@dataclass(frozen=True)
class GrammarConfig:
    """Which productions an alphabet gets (`grammar`, `leaves`)."""

    # Up to this many tokens, productions and pruning may number the tokens or try each one.
    most_listed_tokens: int = 64
    # Up to this many, the test for each token is a leaf.
    most_tested_tokens: int = 128
    # That leaf costs one more for each of these that the tokens of its shape outnumber.
    crowded_shapes: tuple[int, ...] = (3, 6, 30)
    # Up to this many, the test for each pair of tokens is a leaf; up to this many, a cheaper one.
    most_paired_tokens: int = 6
    most_cheaply_paired_tokens: int = 4
    # The range of a modulus taken from the labels. Smaller ones are always in the grammar.
    least_modulus: int = 4
    most_modulus: int = 100


@dataclass(frozen=True)
class EnumerationConfig:
    """Step 2 (`enumeration`)."""

    # No candidate costs more.
    highest_cost: int = 24
    # A block has about this many values, so that it stays in the processor's cache.
    block_values: int = 250_000
    # The bank holds this many values, but at least so many terms. Later terms are only screened.
    most_stored_values: int = 30_000_000
    least_room: int = 1000
    # So many blocks of the bank's values are kept at hand.
    most_gathered_blocks: int = 48
    # The size of the set of fingerprints, a power of two, and how full it may get.
    fingerprint_slots: int = 1 << 23
    fullest_fingerprints: float = 0.7
    # The fillings tried for one way of sharing a cost among a production's holes.
    most_fillings: int = 1_000_000
    # For so many parts of the answer (under 64), so many equivalent terms are kept for pruning.
    most_watched: int = 28
    most_equivalents: int = 16


@dataclass(frozen=True)
class ScreeningConfig:
    """Step 3 (`screening`, `guidance`)."""

    # A separation criterion has so many pairs of each kind (a multiple of 4), among so many cells.
    pairs: int = 160
    most_cells: int = 600
    # A match criterion has this many cells.
    matched_cells: int = 320
    # So many terms pass for each criterion at each cost.
    kept_per_criterion: int = 7
    # The leaders are worked out again after so many blocks. This changes only the speed.
    most_pending_blocks: int = 30
    # So many useful terms serve as contexts, for the labels and for a subgoal.
    useful_contexts: int = 2
    useful_contexts_for_subgoal: int = 1
    # So many basic terms, such as the position, serve as contexts for the labels.
    basic_contexts: int = 1


@dataclass(frozen=True)
class MiningConfig:
    """Features read off the data (`mining`)."""

    # Sets of tokens. A smaller alphabet has no set that the leaves lack.
    least_tokens_for_sets: int = 4
    # So many classes are each used as a statistic.
    classes_for_sets: int = 4
    # The gap that splits the tokens is over so many standard errors, and this share of the range.
    gap_standard_errors: float = 3
    gap_share: float = 0.4
    # So many sets become leaves, at this cost.
    most_token_sets: int = 4
    token_set_cost: int = 2

    # Values that a class never has. They are sought in so many parts of so many useful terms,
    pooled_useful_parts: int = 24
    pooled_useful: int = 6
    # and now and then in so many of the cheapest terms, and of the cheapest that hold tokens.
    pooled_cheapest: int = 40
    pooled_token_terms: int = 80
    # Inputs with more combinations of values are passed over.
    most_keys: int = 1500
    # So many of the commonest classes are examined.
    classes_for_absences: int = 3
    # A key is absent from a class that has it at most this share as often as chance would.
    absent_below: float = 0.08
    # A key must rule out more sequences than this, each weighted by the class's share.
    key_price: float = 2
    # So many sets of such values become features.
    most_absences: int = 6

    # Additive weights. They are solved for up to so many keys, given so many sequences for each.
    most_unknowns: int = 130
    equations_per_unknown: int = 3
    # This settles weights that the data leaves open, such as those of rare keys.
    ridge: float = 1e-3
    # A larger weight is a sign of a bad fit.
    largest_weight: float = 200
    # Weights are also rescaled so that the largest is each of these.
    rescaled_tops: tuple[int, ...] = (1, 2, 3)
    # Solving for remainders uses so many sequences for each key, and so many more.
    modular_equations_per_unknown: int = 6
    spare_modular_equations: int = 60


@dataclass(frozen=True)
class PruningConfig:
    """Step 5 (`pruning`)."""

    # The work for pruning an inherited answer, and the final one.
    final_work: float = 1.0
    # The work that pruning may spend even after the search has been stopped.
    least_work: float = 0.2
    # New errors are taken to be so many times commoner in the sample than in all the data.
    optimism: float = 4
    # For each variable, so many terms of the bank are tried on the probe, and so many beyond it.
    replacements_screened: int = 3000
    replacements_tried: int = 8


@dataclass(frozen=True)
class PolishingConfig:
    """The last step (`polishing`)."""

    # Going by the order of tokens is as hard to read as so many more bits,
    token_order_bits: float = 50.0
    # and so is a variable that has a plainer spelling.
    detour_bits: float = 5.0
    # So many rivals are tried in all.
    most_tried: int = 20
    # The search without the answer's tricks gets this work, and its rounds grow by so much.
    restating_work: float = 2.0
    restating_growth: float = 0.5
    # Its result may add so many bits, and so many printed lines.
    added_bits: float = 25.0
    added_lines: int = 5
    # A longer one is seldom the rule: it may only hold because the symbols are few.
    most_restated_bits: float = 75.0
    # The drawn inputs have so many tokens, and up to this multiple of the longest example's.
    drawn_tokens: int = 30_000
    length_multiple: int = 3


@dataclass(frozen=True)
class PromotionConfig:
    """What the next round builds on (`guidance`)."""

    # So many terms are promoted: useful for the labels, useful for each subgoal, and inherited.
    useful: int = 3
    useful_for_subgoal: int = 2
    inherited: int = 6
    # The term of rank r, from 0, is picked at a rate of 1 / (offset + r) ** power.
    rank_offset: int = 2
    rank_power: float = 1.5
    # An answer is promoted if it has at most so many parts.
    most_parts: int = 23
    # The cost in the grammar of a promoted term, of one of its parts, and of a sketch.
    whole_cost: int = 2
    part_cost: int = 3
    sketch_cost: int = 3
    # So many of the promoted useful terms are sketched, beside the answers, in so many ways in all.
    sketched_useful: int = 3
    most_sketches: int = 40
