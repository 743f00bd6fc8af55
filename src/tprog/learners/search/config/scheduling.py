"""How much work is done, in what order, and when it ends."""

from dataclasses import dataclass

from tprog.learners.search.config.curves import Curve


@dataclass(frozen=True)
class RoundConfig:
    """The schedule of rounds, and the work within one (`schedule`, `rounds`)."""

    # Enumeration's work in the first round, its growth with each round, and its ceiling.
    first_work: float = 0.25
    work_growth: float = 0.25
    most_work: float = 1.5
    # One round enumerates with at most this share of the work that is left.
    most_of_what_is_left: float = 0.5
    # After an exact answer it enumerates for at most the patience that is left, or for this long.
    least_shortening: float = 0.75
    # One round in so many is a restart.
    restart_every: int = 4
    # A restart gets this share more work for each round before it, so as to go deeper.
    restart_growth: float = 0.125
    # So many of the cheapest terms are features without passing screening.
    unscreened_features: int = 200
    # So many useful terms are tried beside every feature.
    useful_partners: int = 2
    # Pruning one answer gets this share of the enumeration's work, and at least so much.
    pruning_share: float = 0.25
    least_pruning: float = 0.3
    # A new answer with more parts than this is recombined, with so many of them as partners.
    recombine_above_parts: int = 8
    recombined_partners: int = 40
    # The work that the last resort gets on top of the allowance.
    last_resort_by_allowance: Curve = ((0, 0), (2, 1), (30, 3))

    def work_for(self, rounds_done: int, restart: bool) -> float:
        """Early rounds are short, because most tasks fall to the first few."""
        work = min(self.first_work + self.work_growth * rounds_done, self.most_work)
        return work * (1 + self.restart_growth * rounds_done) if restart else work


@dataclass(frozen=True)
class DirectConfig:
    """The proposers that work straight from the data (`direct`)."""

    # The work for each quick one, and for one attempt of any other.
    quick_work: float = 1.0
    attempt_work: float = 4.0
    # The costly ones get an attempt after so many rounds, and then after every so many.
    first_attempt_round: int = 2
    attempt_every: int = 4
    # The long ones start with the first of those. They are merged once a lane has done this work.
    long_delay: float = 2.5
    # Those that ask questions run after so many rounds.
    asking_round: int = 2
    # None but the quick ones runs once the answer is exact and shorter than this.
    needless_below_bits: float = 100


@dataclass(frozen=True)
class ScheduleConfig:
    """How many rounds are under way at once (`schedule`), which never depends on the workers."""

    # A round knows nothing of those beside it, so the early ones, which settle most tasks, get few.
    lanes_by_round: Curve = ((0, 1), (1, 2), (3, 2), (4, 3))
    # Rounds that find nothing lose little by not knowing of each other.
    more_lanes_by_idle_rounds: Curve = ((2, 0), (4, 1), (14, 5))
    # After progress, only so many of the rounds that do not know of it go on.
    kept_after_progress: int = 2
    # Rounds cost less once the answer is exact, and one that proves needless is then dropped.
    planned_share_when_exact: float = 0.5
    # With this allowance or more, a second worker starts with the search and looks for work.
    early_worker_allowance: float = 30
    # With no exact answer and this share of the allowance left, a worker begins what would follow.
    errand_share_left: float = 0.35


@dataclass(frozen=True)
class StoppingConfig:
    """When the search ends (`stopping`)."""

    # The allowance. More examples can tell more candidates apart, so they are worth more work.
    work_by_examples: Curve = ((30, 4), (400, 12), (600, 36), (5000, 44), (16_000, 70))
    # A tagger's long example tells as much as several short ones: so many labels count as one.
    labels_per_example: float = 6
    # Progress is saving more than so many bits plus this share of the description.
    progress_bits: float = 5
    progress_share: float = 0.005
    # The work without progress after an exact answer. The longer it is, the likelier a shorter one.
    patience_by_bits: Curve = ((30, 0), (100, 1.2), (200, 5), (400, 18))
    # For that, a length limit counts as so many more bits.
    length_limit_bits: float = 150
    # In an answer with a scan, no variable counts as more: its rows were learned, not stumbled on.
    most_bits_beside_scan: float = 40
    # A chain of more shifts than this imitates a loop. Each further one counts as so many more.
    unsuspicious_shifts: int = 2
    suspicious_shift_bits: float = 40
    # Errors are tested for noise after so many rounds without progress,
    idle_rounds_for_noise: int = 2
    # if there are at least so many, and under this share of the constant's.
    least_noise_errors: int = 30
    most_noise_share: float = 0.5
    # They are noise if no feature compresses them below this share of their bits.
    incompressible_share: float = 0.93
    # The work without progress once only noise is left.
    patience_with_noise: float = 4
    # A leap saves this share of the description. Rules are found in leaps, tendencies in steps.
    leap_share: float = 0.2
    # Data that looks natural gets this share of the allowance after a leap, at most so much,
    share_if_natural: float = 0.25
    work_if_natural: float = 7
    # or all of it if under this share of the constant's errors are left.
    close_share: float = 0.1
