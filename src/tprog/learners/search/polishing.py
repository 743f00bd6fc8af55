"""Polishing: the plainest way to say what the answer says. It keeps meaning rather than accuracy.

The shortest program often saves a variable by a trick, such as finding a separator as the smallest
token. A plainer one takes its place only if it is as exact, and also gives the same answers on
drawn inputs, where the data could not tell the two apart.
"""

from collections.abc import Iterator
from functools import cached_property
from random import Random

import numpy as np

from tprog.data.builtin.hard_inputs import Tokens, grown, near_miss, skewed
from tprog.data.dataset import Dataset, Problem
from tprog.export.python import count_lines, to_python
from tprog.learners.search.config import PolishingConfig
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.lowering import to_program
from tprog.learners.search.opening import opened
from tprog.learners.search.primitives import formula, neighbour, number
from tprog.learners.search.restating import restated
from tprog.learners.search.scoring import DescriptionScorer, ScoredTerm
from tprog.learners.search.substitution import substitute, unsettled
from tprog.learners.search.terms import POSITION, ProgramTerm
from tprog.learners.search.tricks import orders_tokens
from tprog.program.rewrite import simplify
from tprog.program.syntax import COMPARISONS


def polished(scorer: DescriptionScorer) -> ScoredTerm:
    """The scorer's best answer, or one that means the same and is easier to read."""
    best = scorer.best
    is_opaque = any(part.op == "given" for part in best.term.parts)
    if not scorer.config.switches.polishing or not best.is_exact:
        return best
    if is_opaque or best.term.limits_length or scorer.data.layout.marker_count:
        return best
    return _Polisher(scorer).plainest()


def awkwardness(term: ProgramTerm, config: PolishingConfig) -> float:
    """The bits by which a term is harder to read than its length says."""
    return sum(_own_awkwardness(part, config) for part in term.parts)


def _own_awkwardness(part: ProgramTerm, config: PolishingConfig) -> float:
    if _compares_tokens(part):
        return config.token_order_bits
    return config.detour_bits if any(_respellings(part)) else 0.0


def _compares_tokens(part: ProgramTerm) -> bool:
    """Whether it goes by which of two tokens is smaller, other than to sort them all."""
    is_rank = part.op == "sum" and part.detail.span == "all"
    return orders_tokens(part) and not is_rank


def _respellings(part: ProgramTerm) -> Iterator[ProgramTerm]:
    """Plainer variables that may do the same job."""
    if part.op == "formula" and part.detail in COMPARISONS:
        left, right = part.args
        if _compares_tokens(part):
            yield from (formula(left, op, right) for op in ("==", "!="))
        elif left.op == "formula" and left.detail == "-" and right == number(0):
            yield formula(left.args[0], part.detail, left.args[1])
    if part.op not in ("attend", "sum"):
        return
    query, key, value = part.args
    head = part.detail
    if offset := _shift(part):
        if offset * _shift(value) > 0:
            yield neighbour(value.args[2], offset + _shift(value))
        return
    reads_a_place = part.op == "attend" and key == POSITION and not query.is_constant
    counts_backward = part.op == "sum" and head.op == "==" and head.span == "after"
    if (reads_a_place and head.span != "all") or counts_backward:
        yield ProgramTerm(part.op, part.sort, part.args, head._replace(span="all"))


def _shift(term: ProgramTerm) -> int:
    """How far away a head reads, or 0 if it is no shift."""
    is_shift = term.op == "attend" and term.args[:2] == (POSITION, POSITION)
    return term.detail.offset if is_shift and term.detail.op == "==" else 0


class _Polisher:
    def __init__(self, scorer: DescriptionScorer) -> None:
        self._scorer = scorer
        self._config = scorer.config.polishing
        self._best = scorer.best

    def plainest(self) -> ScoredTerm:
        plainest = self._best
        term = unsettled(plainest.term)
        tried = {term}
        while not self._scorer.budget.monitor.should_stop():
            rival = next((each for each in self._plainer(term) if each not in tried), None)
            if rival is None or len(tried) > self._config.most_tried:
                break
            tried.add(rival)
            if scored := self._if_equivalent(rival):
                plainest = scored
                term = rival
        return self._restated(plainest) or plainest

    def _restated(self, answer: ScoredTerm) -> ScoredTerm | None:
        if self._scorer.budget.monitor.should_stop():
            return None
        term = restated(self._scorer, unsettled(answer.term))
        rival = self._if_equivalent(term) if term and self._may_answer(term) else None
        if rival is None:
            return None
        # A head that the printer has no idiom for reads worse than the trick did.
        added_lines = self._lines(rival) - self._lines(answer)
        return rival if added_lines <= self._config.added_lines else None

    def _lines(self, scored: ScoredTerm) -> int:
        program = to_program(scored.term, scored.default, self._scorer.evaluator)
        program = simplify(opened(program, set(self._scorer.data.vocabulary)))
        return count_lines(to_python(program))

    def _cost(self, term: ProgramTerm) -> float:
        return term.bits + awkwardness(term, self._config)

    def _plainer(self, term: ProgramTerm) -> list[ProgramTerm]:
        """The term with one variable respelt, and other exact answers; the plainest first."""
        if not awkwardness(term, self._config):
            return []
        rivals = [
            substitute(term, {part: other}) for part in term.parts for other in _respellings(part)
        ]
        # A settled term rests on more than the data, which a rival fits and no more.
        if unsettled(self._best.term) is self._best.term:
            scored = self._scorer.scored.values()
            rivals += [unsettled(each.term) for each in scored if each.is_exact]
        limit = self._cost(term)
        usable = (each for each in rivals if self._may_answer(each) and self._cost(each) < limit)
        return sorted(usable, key=self._cost)

    def _may_answer(self, term: ProgramTerm) -> bool:
        is_opaque = any(part.op == "given" for part in term.parts)
        looks_ahead = self._scorer.data.problem.causal and not term.is_causal
        return not (is_opaque or looks_ahead or term.limits_length)

    def _if_equivalent(self, rival: ProgramTerm) -> ScoredTerm | None:
        scorer = self._scorer
        scored = scorer.scored.get(rival) or scorer.measure(rival)
        if not scored.is_exact or scored.bits == np.inf:
            return None
        return scored if np.array_equal(self._answers(scored), self._answers(self._best)) else None

    def _answers(self, scored: ScoredTerm) -> np.ndarray:
        """For each drawn input its class, and the number that it gets if that is no label."""
        drawn = self._drawn
        cells, _ = drawn.labelled(drawn.data.goal)
        classes = self._scorer.guesses(scored.term, scored.default, drawn, cells)
        return np.stack([classes, np.where(classes < 0, drawn.values(scored.term)[cells], 0)])

    @cached_property
    def _drawn(self) -> TermEvaluator:
        scorer = self._scorer
        data = scorer.data
        labels = data.problem.labels
        inputs = self._draw()
        # Any label will do: it only says where an answer is asked for.
        targets = [[labels[0]] * len(each) if data.is_tagging else labels[0] for each in inputs]
        examples = Dataset(data.examples.kind, inputs, targets)
        problem = Problem(examples, examples.take([]), labels)
        rng = np.random.default_rng(0)
        encoded = EncodedData(problem, rng, None, scorer.config.data, data.vocabulary)
        return TermEvaluator(encoded, np.arange(len(encoded)), scorer.budget, scorer.config)

    def _draw(self) -> list[Tokens]:
        """Near misses of the examples, longer inputs grown from them, and skewed ones."""
        data = self._scorer.data
        rng = Random(0)
        longest = min(
            self._config.length_multiple * data.profile.longest,
            self._scorer.config.data.longest_sequence,
        )
        inputs: list[Tokens] = []
        tokens = 0
        while tokens < self._config.drawn_tokens:
            example, other = map(tuple, rng.choices(data.examples.sequences, k=2))
            length = rng.randint(1, longest)
            drawn = [
                near_miss(rng, data.vocabulary, example),
                grown(rng, example, other, length),
                skewed(rng, data.vocabulary, length),
            ]
            inputs += filter(None, drawn)
            tokens += sum(map(len, drawn))
        return inputs
