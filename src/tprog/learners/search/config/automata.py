"""The ways of learning an automaton."""

from dataclasses import dataclass

from tprog.learners.search.config.curves import Curve


@dataclass(frozen=True)
class AutomataConfig:
    """Which automata are sought, and when (`proposers.automata`)."""

    # An automaton reads a term with at most so many values, and has at most so many states.
    most_symbols: int = 128
    most_states: int = 128
    # So many useful terms are read in each attempt.
    useful_inputs: int = 6
    # Up to so many classes, the previous label may be a state,
    most_classes_as_states: int = 16
    # if it leaves at most this share of the label's bits open.
    most_open_after_label: float = 0.8
    # So many of the features that tell most beside it are noted as useful,
    inputs_beside_label: int = 3
    # and are read by a machine if they leave under this share of the answer's errors.
    most_errors_beside_label: float = 0.5
    # Labels are sparse if under this share of the positions have one.
    sparse_below: float = 0.5
    # A longer machine is not proposed before the first rounds.
    most_early_bits: float = 100
    # A machine is deep if reaching some state takes over this share of the longest input.
    deep_share: float = 0.45
    # Deep machines are not proposed until so many attempts have passed.
    attempts_before_deep: int = 1
    # On fewer examples the search may end before that, so they do not wait.
    least_examples_to_wait: int = 400
    # With sparse labels of at most so many classes, each attempt searches for so long,
    most_sparse_classes: int = 32
    work_by_attempt: Curve = ((0, 2.0), (2, 2.0), (4, 0.7))
    # on at most so many strings, and fewer if they are long.
    most_strings: int = 5000
    most_string_symbols: int = 300_000
    # Annealing a machine gets this work, again and again while that saves over so many bits.
    annealing_work: float = 0.1
    least_saving: float = 3
    # The labels that an answer gives one class are worked on apart if they are under this share.
    most_residual_share: float = 0.8


@dataclass(frozen=True)
class MergingConfig:
    """State merging (`proposers.automata.merging`)."""

    # The size of the prefix tree.
    most_nodes: int = 150_000
    most_edges: int = 1_500_000
    # A larger automaton is given up.
    most_states: int = 48
    most_transitions: int = 600
    # With sparse labels, the best merge is chosen among so many of the most visited edges.
    edges_weighed: int = 8
    # If a larger share of labels differ for one prefix, they do not follow from the prefix.
    most_noise: float = 0.2
    # A merge may meet so many times that share of differences, and so many deviations more.
    noise_margin: float = 1.5
    noise_deviations: float = 4
    # One label that differs cancels so many that agree.
    difference_weight: int = 3


@dataclass(frozen=True)
class RelaxationConfig:
    """Gradient descent on a relaxed automaton (`proposers.automata.relaxation`)."""

    # Each run draws one of these sizes, and from these ranges the logit of staying and the
    # deviation of all logits.
    state_counts: tuple[int, ...] = (16, 16, 32)
    staying_logits: tuple[float, float] = (0, 5)
    spreads: tuple[float, float] = (0.3, 1.5)
    # Adam.
    steps: int = 1200
    batch: int = 32
    learning_rate: float = 0.25
    decays: tuple[float, float] = (0.9, 0.99)
    epsilon: float = 1e-6
    # Logits shrink by this share a step. Without it, a run memorises labels and then sticks.
    weight_decay: float = 0.01
    # A run ends once a moving average of the loss, with this rate, is below this.
    loss_smoothing: float = 0.05
    enough_loss: float = 0.01


@dataclass(frozen=True)
class AnnealingConfig:
    """Simulated annealing and its guessed starts (`proposers.automata.annealing`, `groups`)."""

    # The mean number of bits that a change may cost, at first and at last.
    hottest: float = 2.0
    coldest: float = 0.5
    # A machine may grow by so many states.
    spare_states: int = 5
    # Guessed starts are tried on so many strings: remainders up to this modulus,
    strings_for_guesses: int = 256
    largest_modulus: int = 16
    # and counters and shuffles of up to so many states. Those of one size have so many transitions
    # in all, unless that is over so many guesses for each counter that there is.
    most_guessed_states: int = 6
    guessed_transitions: int = 60_000
    guesses_per_counter: int = 20


@dataclass(frozen=True)
class QueryConfig:
    """Learning an automaton by asking questions (`proposers.automata.queries`)."""

    # The oracle is asked about at most so many inputs.
    most_questions: int = 200_000
    # A hypothesis must fit so many training labels, and then pass batches of tests of these sizes.
    known_examples: int = 2000
    test_batches: tuple[int, ...] = (200, 1000, 6000)
    # Tests wander for up to so many times the examples' length, within these bounds.
    length_factor: int = 4
    longest_tests: tuple[int, int] = (64, 160)
    # So many tests join the examples, and the search gets this work to beat the machine on those.
    kept_examples: int = 2000
    rival_work: float = 2.0
