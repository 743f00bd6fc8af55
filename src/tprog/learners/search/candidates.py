"""What the search returns: its answer, and some smaller programs that it met on the way."""

import numpy as np

from tprog.learners.base import Candidate
from tprog.learners.search.lowering import to_program
from tprog.learners.search.polishing import polished
from tprog.learners.search.proposers.tables import fit_tables
from tprog.learners.search.scoring import DescriptionScorer, ScoredTerm
from tprog.program.program import Program


def candidates(scorer: DescriptionScorer) -> list[Candidate]:
    """The best term unless it is the constant, and shorter ones that are worse on validation.

    Polishing and refitting go over the data again, so they are left out once the monitor says stop.
    """
    best = scorer.best
    monitor = scorer.budget.monitor
    if best.term == scorer.constant.term:
        return []
    answer = _program(scorer, polished(scorer))
    found = [Candidate(answer, refitted=None if monitor.should_stop() else _refitted(scorer))]
    for scored in _trade_offs(scorer):
        # One that only training data tells from the answer would look as good as it on the front.
        if scored.valid_errors > best.valid_errors:
            found.append(Candidate(_program(scorer, scored), recommended=False))
    return found


def _program(scorer: DescriptionScorer, scored: ScoredTerm) -> Program:
    return to_program(scored.term, scored.default, scorer.evaluator)


def _trade_offs(scorer: DescriptionScorer) -> list[ScoredTerm]:
    """The terms that make clearly fewer errors than every shorter one, thinned to a few."""
    config = scorer.config.scoring
    steps = [scorer.constant]
    for scored in sorted(scorer.scored.values(), key=lambda one: (one.term.bits, one.errors)):
        if scored.errors < config.trade_off_error_ratio * steps[-1].errors and scored.bits < np.inf:
            steps.append(scored)
    places = np.linspace(0, len(steps) - 1, config.most_trade_offs + 1).round().astype(int)
    return [steps[place] for place in np.unique(places) if place > 0]


def _refitted(scorer: DescriptionScorer) -> Program | None:
    """Fill a final table from the validation data too, if only rows unseen in training fail."""
    best = scorer.best
    if best.term.op != "table" or best.is_exact or best.errors > best.valid_errors:
        return None
    everywhere = np.ones(len(scorer.cells), bool)
    for term in fit_tables(scorer, best.term.args, everywhere):
        scored = scorer.measure(term)
        if scored.is_exact:
            return _program(scorer, scored)
    return None
