"""Setting aside the members that are probably mislabelled, since one would hide their shape."""

from dataclasses import replace

import numpy as np

from tprog.data.dataset import Problem
from tprog.learners.search.primitives import settled
from tprog.learners.search.proposers.base import DirectContext
from tprog.learners.search.proposers.conditions import shape
from tprog.learners.search.proposers.conditions.clauses import all_of, conditions_of
from tprog.learners.search.proposers.conditions.sequences import LabelledSequences
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.substitution import substitute
from tprog.learners.search.terms import ProgramTerm


def without_outliers(context: DirectContext) -> DirectContext:
    """A context with a scorer of its own, over the examples that are not doubted."""
    sequences = LabelledSequences(context.scorer.evaluator)
    doubted = _doubted(sequences, 0, context.rng) | _doubted(sequences, 1, context.rng)
    data = context.data
    train = data.examples.take(np.flatnonzero(~doubted & sequences.is_training).tolist())
    valid = data.examples.take(np.flatnonzero(~doubted & ~sequences.is_training).tolist())
    evaluator = sequences.encode(Problem(train, valid, data.problem.labels), context.rng)
    return replace(context, scorer=DescriptionScorer(evaluator, evaluator.data.goal))


def loosened(answer: ProgramTerm, scorer: DescriptionScorer) -> ProgramTerm:
    """The answer without each condition that only makes errors on all the data.

    A member that was set aside may be rare rather than wrong, and a label outweighs a guess.
    """
    leaf = next((part for part in answer.parts if part.op == "settled"), None)
    if leaf is None:
        return answer
    kept = conditions_of(leaf.detail.term)
    best = scorer.measure(answer)
    for condition in list(kept):
        if rest := [other for other in kept if other is not condition]:
            looser = substitute(answer, {leaf: settled(all_of(rest), leaf.detail.bits)})
            if (scored := scorer.measure(looser)).errors < best.errors:
                best = scored
                kept = rest
    return best.term


def _doubted(sequences: LabelledSequences, label: int, rng: np.random.Generator) -> np.ndarray:
    """The members that break a fact which nearly all others bear out, and many non-members break.

    Facts are read off small batches, some of which will have no wrong label.
    """
    config = sequences.config
    is_member = sequences.classes == label
    doubted = np.zeros(len(sequences), bool)
    for _ in range(config.outlier_batches):
        trusted = np.flatnonzero(sequences.members(label) & ~doubted)
        batch = np.zeros(len(sequences), bool)
        batch[rng.permutation(trusted)[: config.outlier_batch_size]] = True
        for fact in shape.common_facts(sequences, batch):
            breaking = ~fact.holds & is_member
            if breaking.sum() <= config.most_outliers * min(is_member.sum(), (~fact.holds).sum()):
                doubted |= breaking
    return doubted
