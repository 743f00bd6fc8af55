"""The proposers: a first look, a long one for a part, and attempts that go further each time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from tprog.learners.search.config import BITS
from tprog.learners.search.primitives import settled
from tprog.learners.search.proposers.base import DirectContext
from tprog.learners.search.proposers.conditions import beam, outliers, parts, shape
from tprog.learners.search.proposers.conditions.clauses import (
    Clauses,
    all_met,
    all_of,
    any_of,
    as_answer,
    conditions_for,
)
from tprog.learners.search.proposers.conditions.prediction import PartPredictor
from tprog.learners.search.proposers.conditions.selection import FactSelector
from tprog.learners.search.proposers.conditions.sequences import Fact, LabelledSequences
from tprog.learners.search.proposers.conditions.sharpening import sharpened
from tprog.learners.search.proposers.conditions.tightening import tightened
from tprog.learners.search.scoring import ScoredTerm
from tprog.learners.search.terms import ProgramTerm

_LABELS = (0, 1)
# Within one family, chance patterns are fewer and the beam is surer, so the mixed ones come last.
_FAMILIES = (
    beam.SUBSTRINGS,
    beam.SUBSEQUENCES,
    beam.TIER_SUBSTRINGS,
    beam.GAPPED_SUBSTRINGS,
    beam.ANY_PATTERNS,
)


def propose_simple(context: DirectContext) -> Iterator[ProgramTerm]:
    """A part that the members' shape points to, or else what a narrow beam finds."""
    if not _applies(context):
        yield from _for_many_labels(context)
        return
    config = context.scorer.config.conditions
    learner = _RecogniserLearner(context)
    yield from learner.with_determined_part(config.first_part_work, marked=True)
    if not learner.is_settled:
        yield from learner.from_facts(config.beam_width)


def propose_part(context: DirectContext) -> Iterator[ProgramTerm]:
    """A part that the members' shape points to, with more work; then parts that nothing marks."""
    if not _applies(context):
        return
    scorer = context.scorer
    config = scorer.config.conditions
    learner = _RecogniserLearner(context)
    # An answer with a settled term has its part already, or needs none.
    if all(term.op != "settled" for term in scorer.best.term.parts):
        yield from learner.with_determined_part(config.later_part_work, marked=True)
    if not scorer.best.is_exact:
        yield from learner.with_determined_part(config.unmarked_part_work, marked=False)
    if not scorer.best.is_exact:
        yield from _despite_wrong_labels(context)


def propose(context: DirectContext) -> Iterator[ProgramTerm]:
    """A wider beam in each attempt."""
    if _applies(context):
        width = context.scorer.config.conditions.beam_width << min(context.attempt + 1, 4)
        yield from _RecogniserLearner(context).from_facts(width)


def _despite_wrong_labels(context: DirectContext) -> Iterator[ProgramTerm]:
    """What a first look finds once the members that spoil the others' shape are set aside."""
    config = context.scorer.config.conditions
    cleaned = outliers.without_outliers(context)
    learner = _RecogniserLearner(cleaned, tolerance=config.most_outliers)
    terms = list(learner.with_determined_part(config.first_part_work, marked=True))
    if not terms and len(cleaned.data) < len(context.data):
        terms = list(learner.from_facts(config.beam_width))
    yield from (outliers.loosened(term, context.scorer) for term in terms)


def _for_many_labels(context: DirectContext) -> Iterator[ProgramTerm]:
    """Patterns are then features for the rounds, though a count may be the answer itself."""
    if _is_readable(context) and not context.scorer.best.is_exact:
        patterns = list(_telling_patterns(context))
        context.useful += patterns
        if context.data.goal.is_numeric:
            yield from patterns


def _telling_patterns(context: DirectContext) -> Iterator[ProgramTerm]:
    """The substrings that tell each of the commonest labels from the rest, and their counts."""
    sequences = LabelledSequences(context.scorer.evaluator)
    config = sequences.config
    sample = sequences.spans[:, 1] <= config.most_tokens
    commonest = np.argsort(-np.bincount(sequences.classes), kind="stable")[: config.most_classes]
    for label in commonest.tolist():
        two_classes = sequences.against_the_rest(label)
        with sequences.budget.allowing(config.work_per_class):
            selector = FactSelector(two_classes, [], beam.SUBSTRINGS, sample, config.beam_width)
            facts = selector.select()
        for fact in facts[: config.facts_per_class]:
            yield from (fact.term, fact.term.args[0])


def _applies(context: DirectContext) -> bool:
    return _is_readable(context) and context.data.goal.class_count == len(_LABELS)


def _is_readable(context: DirectContext) -> bool:
    data = context.data
    config = context.scorer.config
    return (
        config.switches.conditions
        and not data.is_tagging
        and len(data.vocabulary) <= config.conditions.most_symbols
        and not data.layout.marker_count
        and not data.problem.causal
    )


class _Found(NamedTuple):
    """The `clauses` that the class `label` meets, their answer, and the facts that they join."""

    scored: ScoredTerm
    label: int
    clauses: Clauses
    facts: Sequence[Fact]


class _RecogniserLearner:
    """One run of a proposer. It `is_settled` once a determined part has given an exact answer."""

    def __init__(self, context: DirectContext, tolerance: float = 0.0) -> None:
        self._context = context
        self._scorer = context.scorer
        self._sequences = LabelledSequences(context.scorer.evaluator, tolerance)
        self._config = self._sequences.config
        # Facts are chosen on the first of the training sequences, which are in random order.
        self._sample = self._sequences.spans[:, 1] <= self._config.most_tokens
        self.is_settled = False

    @cached_property
    def _shared(self) -> list[list[Fact]]:
        """For each label, the facts that hold of all its training examples."""
        sequences = self._sequences
        return [shape.common_facts(sequences, sequences.members(label)) for label in _LABELS]

    @cached_property
    def _listed(self) -> list[Fact]:
        return [*self._shared[0], *self._shared[1], *shape.count_facts(self._sequences)]

    def with_determined_part(self, work: float, marked: bool) -> Iterator[ProgramTerm]:
        """Conditions among which one says that a part, `marked` or not, is as predicted."""
        sequences = self._sequences
        budget = sequences.budget
        for label in _LABELS:
            for part in parts.likely_parts(
                sequences, label, self._shared[label], self._context.rng
            ):
                if part.is_marked != marked or budget.monitor.should_stop():
                    continue
                began = budget.spent
                agrees = PartPredictor(self._context, sequences, part).condition(work)
                budget.limit += budget.spent - began  # The nested search has work of its own.
                if agrees:
                    yield self._completed(part, agrees)
                    self.is_settled = self._scorer.best.is_exact
                    return

    def _completed(self, part: parts.Part, agrees: ProgramTerm) -> ProgramTerm:
        """The answer, with further conditions for the non-members whose part `agrees` as well.

        Only those count towards its length: the members pay for all that is read off them.
        """
        sequences = self._sequences
        label = part.label
        guesses = list(part.guesses)
        if not part.tail:
            guesses += shape.final_states(sequences, sequences.members(label), agrees)
        is_member = sequences.classes == label
        facts = [fact for fact in map(sequences.fact, guesses) if not fact.holds.all()]
        rule = [agrees, *(fact.term for fact in facts if fact.holds[is_member].all())]
        fixed = [*part.frame, *rule]
        shared = self._shared[label]
        tight = tightened(sequences, label, fixed, shared, self._context.rng, keep_all=True)
        added = [flag for flag in tight.conditions if flag not in fixed]
        conditions = [*part.frame, *added, *rule]
        among = sequences.fact(all_of(conditions)).holds & self._sample
        selector = FactSelector(
            sequences, self._listed, beam.SUBSTRINGS, among, self._config.beam_width
        )
        further = conditions_for(sequences, selector.select(), label, among)
        bits = BITS.variable + (all_met(further).bits if further else 0.0)
        return self._settled(all_of([*conditions, *map(any_of, further)]), bits, label)

    def from_facts(self, width: int) -> Iterator[ProgramTerm]:
        """The best conditions that the families of patterns give, and then closer fitting ones."""
        found = self._best_conditions(width)
        if found is None:
            return
        scored, label, clauses, _ = found
        self._context.useful += map(any_of, clauses)
        yield scored.term
        sequences = self._sequences
        rng = self._context.rng
        if scored.errors > self._config.most_errors_to_sharpen * len(sequences):
            return
        conditions = list(map(any_of, clauses))
        tight = tightened(sequences, label, conditions, self._shared[label], rng)
        clauses = [
            clauses[conditions.index(c)] if c in conditions else (c,) for c in tight.conditions
        ]
        with sequences.budget.allowing(self._config.sharpening_work):
            clauses, gain = sharpened(sequences, label, clauses, rng)
        credit = self._config.most_credit_share * scored.term.bits
        shared = {fact.term for fact in self._shared[label]}
        if self._is_exact(clauses, label) and shared.issuperset(map(any_of, clauses)):
            credit = scored.term.bits - BITS.variable
        elif not (self._is_exact(clauses, label) and self._is_well_borne_out(clauses, label)):
            credit = min(credit, gain + tight.evidence)
        if credit:
            yield self._settled(all_met(clauses), scored.term.bits - credit, label)

    def _is_exact(self, clauses: Clauses, label: int) -> bool:
        accepted = self._sequences.fact(all_met(clauses)).holds
        return np.array_equal(accepted, self._sequences.classes == label)

    def _is_well_borne_out(self, clauses: Clauses, label: int) -> bool:
        """Whether no flag is a patch: each is shared by the members, or decides many examples."""
        sequences = self._sequences
        shared = {fact.term for fact in self._shared[label]}
        holds = [np.array([sequences.fact(flag).holds for flag in clause]) for clause in clauses]
        failures = np.sum([~flags.any(axis=0) for flags in holds], axis=0)
        decided = []
        for clause, flags in zip(clauses, holds, strict=True):
            if clause[0] not in shared:
                decided.append(np.count_nonzero(~flags.any(axis=0) & (failures == 1)))
            if len(clause) > 1:
                decided += (flags & (flags.sum(axis=0) == 1) & (failures == 0)).sum(axis=1).tolist()
        return all(count >= self._config.least_decided for count in decided)

    def _best_conditions(self, width: int) -> _Found | None:
        sequences = self._sequences
        budget = sequences.budget
        best: _Found | None = None
        for done, family in enumerate(_FAMILIES):
            selector = FactSelector(sequences, self._listed, family, self._sample, width)
            # The last family, which has all the others' patterns, also takes up where they ended.
            starts = [(), best.facts] if best and family is _FAMILIES[-1] else [()]
            for start in starts:
                with budget.allowing(budget.left / (len(_FAMILIES) + 1 - done)):
                    facts = selector.select(start)
                for found in self._lists(facts):
                    if best is None or self._rank(found) < self._rank(best):
                        best = found
        return best

    def _rank(self, found: _Found) -> float:
        """Either class can be described, but the one with more in common is likelier the point."""
        has_more = len(self._shared[found.label]) > len(self._shared[1 - found.label])
        return found.scored.bits - (self._config.shaped_class_bits if has_more else 0.0)

    def _lists(self, facts: Sequence[Fact]) -> Iterator[_Found]:
        scorer = self._scorer
        for label, tolerance in product(_LABELS, (0.0, self._config.noise_tolerance)):
            if clauses := conditions_for(self._sequences, facts, label, self._sample, tolerance):
                scored = scorer.measure(as_answer(all_met(clauses), label, scorer.goal))
                yield _Found(scored, label, clauses, facts)

    def _settled(self, flag: ProgramTerm, bits: float, label: int) -> ProgramTerm:
        is_member = settled(flag, bits)
        self._context.useful.append(is_member)
        return as_answer(is_member, label, self._scorer.goal)
