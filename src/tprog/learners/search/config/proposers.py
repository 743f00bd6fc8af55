"""The proposers that have one module each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SubgoalConfig:
    """Which subgoals there are (`proposers.subgoals`), and which get a round (`rounds`)."""

    # Numbers among words are a subgoal if there are this many different ones.
    least_numbers: int = 3
    # Labels are copies if this share of those that are tokens occur in their input,
    least_copied_share: float = 0.98
    # and over this share, and this many, occur just once there.
    least_traceable_share: float = 0.03
    least_traceable: int = 50
    # The source is sought as an offset unless its position takes this many fewer bits a label.
    offset_preference_bits: float = 0.5
    # A change of label is a subgoal if its entropy is below this share of the label's,
    change_entropy_ratio: float = 0.8
    # measured on so many cells, given two tokens if there are at most so many and otherwise one,
    entropy_sample: int = 20_000
    most_tokens_for_bigrams: int = 30
    # and if the changes span less than this.
    widest_changes: int = 200
    # Up to so many named classes are tried in every cyclic order.
    most_cyclic_classes: int = 5
    # A change that wraps must be this much easier than one that does not.
    modulus_penalty_bits: float = 0.05
    # A label stays if this share of its successors, of at least so many, repeat it.
    least_staying_share: float = 0.995
    least_staying: int = 20
    # So many labels that stay become subgoals.
    most_onsets: int = 2

    # No subgoal gets work once the answer is exact and shorter than this.
    needless_below_bits: float = 100
    # No unsolved one does once it is exact and shorter than this.
    unsolved_needless_below_bits: float = 200
    # A solved subgoal that is longer than this gets one round in so many.
    shorten_above_bits: float = 80
    shorten_every: int = 2
    # An unsolved one gets the rounds before this, and then one in so many,
    trial_rounds: int = 3
    retry_every: int = 3
    # or all, if its share of errors left is below this, or below so many times the main goal's.
    promising_share: float = 0.5
    tolerated_lag: float = 2


@dataclass(frozen=True)
class TableConfig:
    """Step 4 (`proposers.tables`, `features`), and products as tables (`lowering`)."""

    # How many groups of one, two, three and four features go on to the next size.
    beam_widths: tuple[int, ...] = (8, 4, 2, 1)
    # Each group is extended in so many ways.
    extensions_per_group: int = 2
    # So many of the best groups of each size are fitted on all the training data.
    fitted_per_size: int = 4
    # An objective remembers so many useful terms.
    most_useful: int = 24
    # The count that the beam's predictor gives a class that it has not yet seen with a key.
    class_prior: float = 0.05
    # The beam's charge for a growing input: less than a length limit, since it may be bounded yet.
    growing_input_bits: float = 20.0
    # No larger contingency table is counted.
    most_counts: int = 2_000_000
    # A table may list so many keys for each input after the first, and half as many for that.
    most_keys_per_input: int = 600
    # The bits of a key of the outer table, when choosing which two inputs to merge first.
    chained_key_bits: int = 3
    # Bounding a growing input may add this share of errors.
    tolerated_extra_errors: float = 0.01
    # The largest modulus that is tried for it.
    longest_period: int = 30
    # A clamp must take in one in so many of the values seen, and at least so many.
    levels_per_clamped_level: int = 3
    least_clamped_levels: int = 2
    # About so many clamps are tried at each end.
    most_clamps_tried: int = 24
    # A product lists one more value at each end for every so many seen, within so many rows.
    values_per_margin_value: int = 5
    most_product_rows: int = 2000


@dataclass(frozen=True)
class ArithmeticConfig:
    """Step 4 (`proposers.arithmetic`)."""

    # The factors tried in sums of one, two, three and four inputs.
    factors: tuple[tuple[int, ...], ...] = (
        (1, -1, 2, -2, 3, 4, 5, 10),
        (1, -1, 2, -2, 3, 10),
        (1, -1, 2),
        (1, -1),
    )
    # What a sum may be divided by.
    divisors: tuple[int, ...] = (2, 3, 4, 5, 10)
    # Offsets are read from so many of the commonest keys.
    anchor_keys: int = 5
    # So many sums are proposed, if they get right this share of what the table does.
    most_proposed: int = 2
    least_agreement: float = 0.8


@dataclass(frozen=True)
class RecurrenceConfig:
    """Linear rules (`proposers.recurrences`)."""

    # They are solved from the first steps of some sequences, with so many equations for each step.
    most_sequences: int = 3000
    most_steps: int = 32
    equations_per_step: int = 10
    # A rule may read so many positions ahead, and have so many shifted copies and sums.
    most_lead: int = 4
    most_parts: int = 10
    # So many running sums may follow, each over every n-th position, up to this n.
    most_sums: int = 3
    longest_period: int = 12


@dataclass(frozen=True)
class RuleConfig:
    """Step 4 (`proposers.rules`, `proposers.splits`)."""

    # So many leaves are proposed as they are, and so many of those are noted as useful.
    plain_leaves: int = 3
    useful_leaves: int = 2
    # No list is shorter than an exact answer below this, so none is built.
    unbeatable_bits: float = 60
    # So many lists are scored on all the data.
    most_proposed: int = 4
    # A list has at most so many rules, or so many exceptions in front of an answer.
    most_rules: int = 7
    most_exceptions: int = 3
    # So many of the commonest classes can be leaves.
    most_constants: int = 24
    # Each rule chooses among so many constants, so many of the best variables, and complements.
    constants_per_rule: int = 3
    variables_per_rule: int = 2
    # What getting one more row right is worth.
    right_row_bits: int = 2
    # In covering, a wrong row costs so many right ones.
    strict_penalty: int = 40
    # While the answer's error rate is above this, one of these penalties is tried as well.
    lenient_above_error_rate: float = 0.003
    lenient_penalties: tuple[int, ...] = (3, 6)
    # In patching, a row that is broken costs so many that are mended.
    breaking_penalty: int = 2
    # After up to so many rules, the rest is fitted by tables of so many single features and a pair.
    most_rules_before_table: int = 2
    tables_for_rest: int = 2
    # A pair of tests is sought unless one test gains this share of what any condition could.
    one_test_suffices: float = 0.9
    # For the first of a pair, so many wrong rows cost one right one.
    forgiveness: int = 2


@dataclass(frozen=True)
class VoteConfig:
    """The last resort (`proposers.votes`)."""

    # The regression's size: cells, weights and iterations.
    most_cells: int = 20_000
    most_weights: int = 30_000
    iterations: int = 60
    # Weights are stored as whole steps, so many to a logit.
    steps_per_logit: int = 4
    # Each fit is proposed without the weights below each of these, in steps.
    smallest_weights: tuple[int, ...] = (1, 2, 4)
    # This share of the inputs goes on to the next fit.
    kept_share: float = 2 / 3
