"""The proposers that work straight from the data (see `proposers.base.DirectProposer`)."""

from tprog.learners.search.proposers import recurrences
from tprog.learners.search.proposers.automata import proposing as automata
from tprog.learners.search.proposers.base import DirectProposer
from tprog.learners.search.proposers.conditions import recogniser as conditions

# Each runs once, ahead of the first round, so it must cost little on data that does not suit it.
QUICK: tuple[DirectProposer, ...] = (
    recurrences.propose,
    automata.propose_early,
    conditions.propose_simple,
)
# Each runs once, beside the early rounds, and may take as long as several of them.
LONG: tuple[DirectProposer, ...] = (conditions.propose_part,)
# Each gets attempts beside the rounds, with new random numbers, until the answer is good.
COSTLY: tuple[DirectProposer, ...] = (conditions.propose, automata.propose_later)
# Those of them whose first attempt needs nothing from other jobs, so that it can begin at once.
INDEPENDENT: tuple[DirectProposer, ...] = (conditions.propose,)
# Each runs once, after the first rounds and in the run's own process, if there is an oracle.
ASKING: tuple[DirectProposer, ...] = (automata.propose_by_asking,)
