"""A sparse readout of integer votes, for labels that no short rule gives exactly."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tprog.learners.search.config import BITS
from tprog.learners.search.evaluator import encode_levels
from tprog.learners.search.primitives import formula
from tprog.learners.search.proposers.base import ProposalContext
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.terms import ProgramTerm, VoteWeights

# The fit ends once no weight's gradient is larger.
_FLAT_GRADIENT = 1e-4


class _Voter(NamedTuple):
    """A term, its distinct values, and each fitted cell's index among them."""

    term: ProgramTerm
    codes: np.ndarray
    levels: np.ndarray


def propose(context: ProposalContext) -> Iterator[ProgramTerm]:
    """Readouts over ever fewer of the useful terms, each at several degrees of sparseness."""
    scorer = context.scorer
    config = scorer.config.votes
    spelling = scorer.goal.spelling(is_number=False)
    # A vote answers with a spelling, which labels such as 1 and "1" share.
    if scorer.budget.is_over or len(set(spelling.tolist())) < len(spelling):
        return
    taken = np.flatnonzero(scorer.is_training)
    taken = taken[:: 1 + len(taken) // config.most_cells]
    classes = scorer.classes[taken]
    choices = tuple(spelling[np.unique(classes)].tolist())
    guess = [scorer.best.term] if scorer.best.term.args else []
    terms = [*guess, *context.inherited, *context.objective.useful]
    voters = _voters(scorer, terms, scorer.cells[taken])
    while voters and len(choices) > 1 and not scorer.budget.is_over:
        if sum(len(voter.levels) for voter in voters) * len(choices) > config.most_weights:
            voters.pop()
            continue
        tables, bias = _regress(voters, classes, config.iterations)
        per_iteration = len(classes) * len(choices) * (3 * len(voters) + 25)
        scorer.budget.charge(ns=config.iterations * per_iteration)
        steps = config.steps_per_logit
        for smallest in config.smallest_weights:
            if vote := _rounded_vote(voters, tables, bias, choices, steps, smallest):
                yield vote
        influence = [_influence(*pair) for pair in zip(voters, tables, strict=True)]
        ranking = sorted(range(len(voters)), key=lambda index: -influence[index])
        voters = [voters[index] for index in ranking[: int(len(voters) * config.kept_share)]]


def _voters(
    scorer: DescriptionScorer, terms: Sequence[ProgramTerm], cells: np.ndarray
) -> list[_Voter]:
    """Each term that has a few values at the cells, once."""
    voters = {}
    for term in terms:
        if scorer.data.profile.open_ended:
            term = _clamped(term, scorer.evaluator.values(term)[cells])
        codes, levels = encode_levels(scorer.evaluator.values(term)[cells])
        if len(levels) > 1:
            voters[term] = _Voter(term, codes, levels)
    return list(voters.values())


def _clamped(term: ProgramTerm, values: np.ndarray) -> ProgramTerm:
    """A number held within the values seen, so that longer inputs still get votes."""
    if term.range[1] == np.inf:
        term = formula(term, "min", int(values.max()))
    if term.range[0] == -np.inf:
        term = formula(term, "max", int(values.min()))
    return term


def _regress(
    voters: Sequence[_Voter], classes: np.ndarray, iterations: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """Logistic regression on one-hot values: weights [levels, classes] by voter, and the bias."""
    # scikit-learn would do this too, but importing it takes longer than the fit.
    from scipy.optimize import minimize
    from scipy.sparse import csr_matrix

    firsts = np.cumsum([0, *(len(voter.levels) for voter in voters)])
    codes = np.column_stack([voter.codes for voter in voters]) + firsts[:-1]
    # The last column is the bias's.
    columns = np.column_stack([codes, np.full(len(codes), firsts[-1])])
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    design = csr_matrix((np.ones(columns.size), columns.ravel(), starts))
    present, wanted = np.unique(classes, return_inverse=True)
    right = wanted, np.arange(len(classes))
    shape = design.shape[1], len(present)

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        """Cross-entropy, with a unit normal prior on every weight but the bias."""
        weights = flat.reshape(shape)
        # As [classes, cells], since NumPy is slow to reduce along a short last axis.
        scores = np.ascontiguousarray((design @ weights).T)
        scores -= scores.max(axis=0)
        chances = np.exp(scores)
        totals = chances.sum(axis=0)
        loss = np.log(totals).sum() - scores[right].sum() + (weights[:-1] ** 2).sum() / 2
        chances /= totals
        chances[right] -= 1
        gradient = design.T @ chances.T
        gradient[:-1] += weights[:-1]
        return loss / len(classes), gradient.ravel() / len(classes)

    # One thread, since the order of additions would otherwise depend on the machine.
    with threadpool_limits(1):
        start = np.zeros(shape).ravel()
        options = {"maxiter": iterations, "gtol": _FLAT_GRADIENT}
        fit = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    *tables, (bias,) = np.split(fit.x.reshape(shape), firsts[1:])
    # Moving each table's median into the bias changes no answer, and leaves more weights near 0.
    medians = [np.median(table, axis=0) for table in tables]
    centred = [table - median for table, median in zip(tables, medians, strict=True)]
    return centred, bias + sum(medians)


def _influence(voter: _Voter, table: np.ndarray) -> float:
    """How much a voter moves the scores, for the bits that it takes."""
    return table[voter.codes].std(axis=0).sum() / (voter.term.bits + BITS.entry * table.size) ** 0.5


def _rounded_vote(
    voters: Sequence[_Voter],
    tables: Sequence[np.ndarray],
    bias: np.ndarray,
    choices: tuple[int, ...],
    steps_per_logit: int,
    smallest: int,
) -> ProgramTerm | None:
    """The vote with weights in whole steps, without those below `smallest`, if any are left."""
    inputs = []
    listed = []
    for voter, table in zip(voters, tables, strict=True):
        # Adding one number to a whole row changes no answer, so the row's middle becomes 0.
        middle = np.sort(table, axis=1)[:, (table.shape[1] - 1) // 2, None]
        steps = np.round((table - middle) * steps_per_logit).astype(int)
        steps[np.abs(steps) < smallest] = 0
        if steps.any():
            rows = zip(voter.levels.tolist(), map(tuple, steps.tolist()), strict=True)
            inputs.append(voter.term)
            listed.append(tuple((value, weights) for value, weights in rows if any(weights)))
    if not inputs:
        return None
    rounded_bias = tuple(np.round(bias * steps_per_logit).astype(int).tolist())
    return ProgramTerm(
        "vote", "symbol", tuple(inputs), VoteWeights(choices, rounded_bias, tuple(listed))
    )
