"""Every threshold and switch of the search, grouped by stage.

Work is in counted seconds (see `budget`), and sizes of programs are in bits (see `BITS`). A cell is
one position of one sequence. The values were tuned on the built-in tasks and on small tasks of
our own, of many kinds. To try others, pass a changed copy to `search.learn`:

    SearchConfig(switches=Switches(promotion=False), macros_off=frozenset({"sorted_keys"}))

Two kinds of number stand beside what they describe: each production's cost in `grammar` and
`leaves`, and the measured price of each step where it is charged to the `budget`.
"""

# ruff: noqa: RUF009 (the defaults are frozen, which ruff cannot see across modules)

from dataclasses import dataclass
from typing import Literal

from tprog.learners.search.config.automata import (
    AnnealingConfig,
    AutomataConfig,
    MergingConfig,
    QueryConfig,
    RelaxationConfig,
)
from tprog.learners.search.config.bits import BITS, ScoringConfig
from tprog.learners.search.config.conditions import ConditionConfig
from tprog.learners.search.config.curves import along
from tprog.learners.search.config.proposers import (
    ArithmeticConfig,
    RecurrenceConfig,
    RuleConfig,
    SubgoalConfig,
    TableConfig,
    VoteConfig,
)
from tprog.learners.search.config.rounds import (
    DataConfig,
    EnumerationConfig,
    GrammarConfig,
    MiningConfig,
    PolishingConfig,
    PromotionConfig,
    PruningConfig,
    SampleConfig,
    SamplingConfig,
    ScreeningConfig,
)
from tprog.learners.search.config.scheduling import (
    DirectConfig,
    RoundConfig,
    ScheduleConfig,
    StoppingConfig,
)

__all__ = [
    "BITS",
    "DEFAULT_CONFIG",
    "AnnealingConfig",
    "DataConfig",
    "GrammarConfig",
    "MergingConfig",
    "MiningConfig",
    "PolishingConfig",
    "PromotionConfig",
    "RelaxationConfig",
    "RoundConfig",
    "SampleConfig",
    "ScheduleConfig",
    "ScreeningConfig",
    "SearchConfig",
    "StoppingConfig",
    "SubgoalConfig",
    "Switches",
    "Trick",
    "along",
]

# `tricks` says what each is.
Trick = Literal["naming symbols", "ordering tokens", "matching computed values", "dividing"]


@dataclass(frozen=True)
class Switches:
    """One for each technique that the search can do without, to measure what it is worth."""

    # Drop a candidate that equals an earlier one on the probe. Off, only within one block.
    observational_equivalence: bool = True
    # Fill the samples with sequences on which the answer so far fails.
    counterexamples: bool = True
    # Make useful terms cheap to build on in later rounds.
    promotion: bool = True
    # Start some rounds from the bare leaves again.
    restarts: bool = True
    # Work on easier goals that are hidden in the labels.
    subgoals: bool = True
    # Read sets of tokens, absent patterns and weights off the data.
    mined_features: bool = True
    # Enumerate products of two variables.
    products: bool = True
    # Offer a table as the arithmetic that it spells out.
    arithmetic: bool = True
    # Propose decision lists.
    decision_lists: bool = True
    # Solve for linear rules over shifted copies of a number.
    recurrences: bool = True
    # Propose automata.
    automata: bool = True
    # Propose what all members of a class have in common.
    conditions: bool = True
    # Propose votes where no exact answer is found.
    votes: bool = True
    # Run the proposers again on a long answer's own variables.
    recombination: bool = True
    # Shorten answers by local changes.
    pruning: bool = True
    # Deliver the plainest program that answers as the shortest does.
    polishing: bool = True


@dataclass(frozen=True)
class SearchConfig:
    """The whole configuration. `macros_off` holds names from `macros.MACROS`."""

    switches: Switches = Switches()
    macros_off: frozenset[str] = frozenset()
    # No answer uses these.
    avoided: frozenset[Trick] = frozenset()
    data: DataConfig = DataConfig()
    rounds: RoundConfig = RoundConfig()
    direct: DirectConfig = DirectConfig()
    schedule: ScheduleConfig = ScheduleConfig()
    sampling: SamplingConfig = SamplingConfig()
    grammar: GrammarConfig = GrammarConfig()
    enumeration: EnumerationConfig = EnumerationConfig()
    screening: ScreeningConfig = ScreeningConfig()
    mining: MiningConfig = MiningConfig()
    subgoals: SubgoalConfig = SubgoalConfig()
    tables: TableConfig = TableConfig()
    arithmetic: ArithmeticConfig = ArithmeticConfig()
    recurrences: RecurrenceConfig = RecurrenceConfig()
    rules: RuleConfig = RuleConfig()
    automata: AutomataConfig = AutomataConfig()
    merging: MergingConfig = MergingConfig()
    conditions: ConditionConfig = ConditionConfig()
    relaxation: RelaxationConfig = RelaxationConfig()
    annealing: AnnealingConfig = AnnealingConfig()
    queries: QueryConfig = QueryConfig()
    votes: VoteConfig = VoteConfig()
    scoring: ScoringConfig = ScoringConfig()
    pruning: PruningConfig = PruningConfig()
    polishing: PolishingConfig = PolishingConfig()
    promotion: PromotionConfig = PromotionConfig()
    stopping: StoppingConfig = StoppingConfig()


DEFAULT_CONFIG = SearchConfig()
