"""The recognisers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConditionConfig:
    """Lists of conditions, for a classifier with two labels (`proposers.conditions`)."""

    # They are sought over at most so many symbols, in at most so many training tokens.
    most_symbols: int = 64
    most_tokens: int = 120_000

    # Patterns. The beam's width in the first attempt; it doubles with each further one.
    beam_width: int = 4
    # The beam stops after so many steps without a better pattern.
    beam_patience: int = 3
    # At each step, so many patterns for each place in the beam are priced and kept.
    priced_per_beam_place: int = 6
    # An edit brings in one of at most so many symbols.
    most_symbols_tried: int = 8
    # A count is compared with thresholds up to this.
    most_threshold: int = 6

    # With more than two labels, patterns are sought for so many of the commonest, as features.
    most_classes: int = 4
    # Each gets so much work, and gives at most so many.
    work_per_class: float = 0.05
    facts_per_class: int = 3

    # Choosing facts. One costs so many bits beside its pattern, or this share of its term's bits.
    fact_bits: float = 4.0
    listed_price_share: float = 0.4
    # At most so many are held at once, and so many added in all.
    most_facts: int = 14
    most_additions: int = 20
    # After an addition, each may be revised so many times.
    most_revisions: int = 3
    # Every clause of up to so many facts is tried.
    clause_size: int = 3
    # For noisy labels, a clause may fail members up to this share of the others that it rules out.
    noise_tolerance: float = 0.2

    # Conditions for the class that has more in common are preferred by so many bits.
    shaped_class_bits: float = 15.0

    # Shape. It is read off a class with at least so many examples, and so many for each weight.
    least_members: int = 20
    members_per_weight: int = 3
    # No weight in an equation between counts is larger.
    largest_weight: int = 9
    # The moduli that are tried for a count.
    moduli: tuple[int, ...] = (2, 3, 4, 5)
    # Up to so many symbols, their counts are compared; up to so many, pairs are counted and nested.
    most_compared_symbols: int = 16
    most_paired_symbols: int = 6
    # Symbols are grouped by what may follow at these distances, if into at most so many groups.
    follower_distances: tuple[int, ...] = (1, 2)
    most_follower_sets: int = 6
    # The greatest depth is a ceiling if so many members would otherwise have passed it.
    least_missing_above_ceiling: float = 15

    # Wrong labels. Shape is then read off so many batches of so many members,
    outlier_batches: int = 4
    outlier_batch_size: int = 40
    # and a fact, or a determined part, may fail at most this share of them all.
    most_outliers: float = 0.05

    # Near misses. So many are made, each by up to so many edits of a member.
    near_misses: int = 3000
    most_edits: int = 3
    # A shared fact is kept if it alone rules out so many, and that is so many bits of evidence.
    least_caught: int = 3
    least_evidence: float = 20.0

    # Sharpening. It gets so much work, for an answer with at most this share of errors.
    sharpening_work: float = 1.0
    most_errors_to_sharpen: float = 0.01
    # The examples are shuffled in so many steps, for each of at most so many changes.
    shuffling_steps: int = 100
    most_sharpenings: int = 4
    # A change must have this much evidence, and save as much in all.
    least_sharpening_bits: float = 8.0
    # The beam's charge for each example that a pattern is wrong about.
    exception_bits: float = 12.0
    # A fact is due to the drawing if the other class breaks it under this share as often as chance.
    drawing_bias_share: float = 0.25
    # Evidence takes at most this share off an answer's bits, as a rival may fit as closely.
    most_credit_share: float = 0.5
    # An exact list gets all of that if each of its flags alone decides so many examples.
    least_decided: int = 10

    # A determined part. The work for its nested search: at first, and in a later attempt.
    first_part_work: float = 3.0
    later_part_work: float = 9.0
    # The work for a part that nothing marks out, such as the second half.
    unmarked_part_work: float = 0.6
