"""Pruning: local search for a shorter description. It keeps accuracy rather than meaning.

Each pass yields changed terms, and the first that scores fewer bits is kept.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import assert_never

import numpy as np

from tprog.learners.search import kernels
from tprog.learners.search.enumeration import TermBank
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.primitives import choose, formula, hole, member, negate, number
from tprog.learners.search.proposers.tables import fit_tables
from tprog.learners.search.scoring import DescriptionScorer, ScoredTerm
from tprog.learners.search.substitution import fits_in_place_of, substitute
from tprog.learners.search.terms import TOKEN, HeadSpec, ProgramTerm

PruningPass = Callable[[ProgramTerm], Iterator[ProgramTerm]]

_SIMILAR = {"<": ("<=",), "<=": ("<", "=="), ">": (">=",), ">=": (">", "=="), "==": ("<=", ">=")}
_SIMILAR_SPANS = {"all": "upto", "upto": "before", "before": "upto", "after": "before"}


class TermPruner:
    """Applies the passes in turn until none of them shortens the description.

    A change is first tried on the `sample`. With a `bank`, its terms are tried as replacements.
    """

    def __init__(
        self, scorer: DescriptionScorer, sample: TermEvaluator, bank: TermBank | None = None
    ) -> None:
        self._scorer = scorer
        self._sample = sample
        self._config = scorer.config.pruning
        self._cells, self._classes = sample.labelled(scorer.goal)
        tokens = len(sample.data.vocabulary)
        if tokens > scorer.config.grammar.most_listed_tokens:
            tokens = 0
        self._passes: list[PruningPass] = [
            return_a_part,
            bypass,
            drop_choices,
            partial(refit_table, scorer=scorer),
            partial(read_a_sign, scorer=scorer),
            partial(read_a_threshold, scorer=scorer),
            partial(nudge, tokens=tokens),
        ]
        if bank:
            self._passes.insert(0, partial(swap_equivalents, bank=bank))
            self._passes.append(partial(swap_from_bank, scorer=scorer, bank=bank))

    def prune(self, current: ScoredTerm, work: float) -> None:
        """Submit ever shorter versions to the scorer.

        It stops with the search, but spends a moment even after that, so that no result is raw.
        """
        if not self._scorer.config.switches.pruning:
            return
        budget = self._scorer.budget
        began = budget.spent

        def is_spent() -> bool:
            used = budget.spent - began
            return used > work or (used > self._config.least_work and budget.is_over)

        turn = 0
        fruitless = 0
        while fruitless < len(self._passes) and not is_spent():
            changes = self._passes[turn % len(self._passes)]
            if better := self._first_better(current, changes, is_spent):
                current = better
                fruitless = 0
            else:
                turn += 1
                fruitless += 1

    def _first_better(
        self, current: ScoredTerm, changes: PruningPass, is_spent: Callable[[], bool]
    ) -> ScoredTerm | None:
        scorer = self._scorer
        errors_before = self._sample_errors(current.term, current.default)
        for term in changes(current.term):
            scorer.budget.charge(calls=len(term.parts) / 2, ns=3 * len(self._cells))
            if is_spent():
                break
            if term == current.term or not scorer.goal.can_spell(term.is_number):
                continue
            change = self._sample_errors(term, current.default) - errors_before
            expected_errors = max(current.errors + self._extrapolated(change), 0)
            expected_bits = term.bits + scorer.error_bits(expected_errors)
            if (expected_bits, len(term.variables)) >= current.cost:
                continue
            scored = scorer.submit(term)
            if scored.cost < current.cost and (scored.is_exact or not current.is_exact):
                return scored
        return None

    def _sample_errors(self, term: ProgramTerm, default: int) -> int:
        guesses = self._scorer.guesses(term, default, self._sample, self._cells)
        return int(np.count_nonzero(guesses != self._classes))

    def _extrapolated(self, change: int) -> float:
        """A hopeful guess at the change in errors on all the data, from that on the sample.

        The sample is rich in hard cases, so it only has to rule out the hopeless.
        """
        scale = len(self._scorer.cells) / max(len(self._cells), 1)
        if change < 0:
            return change * scale
        return change * max(scale / self._config.optimism, 1)


def return_a_part(term: ProgramTerm) -> Iterator[ProgramTerm]:
    """Answer with one of the variables directly."""
    yield from term.variables[:-1]


def bypass(term: ProgramTerm) -> Iterator[ProgramTerm]:
    """Let a variable's readers read another variable of the program, so that it can go."""
    for old in reversed(term.variables[:-1]):
        for new in term.variables:
            if old.args and fits_in_place_of(new, old) and old not in new.parts:
                yield substitute(term, {old: new})


def drop_choices(term: ProgramTerm) -> Iterator[ProgramTerm]:
    """Replace a choice between 1 and 0 by its condition, or an inner choice by one branch."""
    for part in term.parts:
        if part.op != "choose":
            continue
        condition, then, otherwise = part.args
        if condition.sort == "flag" and {then, otherwise} == {number(0), number(1)}:
            yield substitute(term, {part: condition if then.detail else negate(condition)})
        simpler = [(condition, branch, otherwise) for branch in _branches(then)]
        simpler += [(condition, then, branch) for branch in _branches(otherwise)]
        for args in simpler:
            yield substitute(term, {part: ProgramTerm("choose", part.sort, args)})


def _branches(term: ProgramTerm) -> tuple[ProgramTerm, ...]:
    return term.args[1:] if term.op == "choose" else ()


def refit_table(term: ProgramTerm, scorer: DescriptionScorer) -> Iterator[ProgramTerm]:
    """Fit a final table again: as arithmetic, or without one of its inputs."""
    if term.op == "table":
        for inputs in dict.fromkeys([term.args, term.args[:1], term.args[-1:]]):
            yield from fit_tables(scorer, inputs, scorer.is_training)


def read_a_sign(term: ProgramTerm, scorer: DescriptionScorer) -> Iterator[ProgramTerm]:
    """Let a final table read only the sign of a growing number, or of the query of a head."""
    if term.op != "table":
        return
    for read in term.args:
        for part in (read, *read.args[:1]):
            if part.sort != "number" or part.bounded or not part.args:
                continue
            for op in (">", "<"):
                inputs = tuple(formula(part, op, 0) if arg is read else arg for arg in term.args)
                yield from fit_tables(scorer, inputs, scorer.is_training)


def read_a_threshold(term: ProgramTerm, scorer: DescriptionScorer) -> Iterator[ProgramTerm]:
    """Of two labels, give the one for a number's high values and the other for its low ones."""
    goal = scorer.goal
    if goal.class_count != 2:
        return
    scorer.budget.charge(calls=1, ns=len(scorer.cells))
    is_second = scorer.classes == 1
    if is_second.all() or not is_second.any():
        return
    labels = [scorer.constant_for(label, goal.is_numeric) for label in (1, 0)]
    for part in (part for part in term.variables if part.sort == "number"):
        # About as many passes over the cells as scoring a term takes.
        scorer.budget.charge(calls=3, ns=9 * len(scorer.cells))
        values = scorer.evaluator.values(part)[scorer.cells]
        first = values[~is_second]
        second = values[is_second]
        if first.max() < second.min():
            test = formula(part, ">=", int(second.min()))
        elif second.max() < first.min():
            test = formula(part, "<=", int(second.max()))
        else:
            continue
        yield from (test, negate(test), choose(test, *labels))


def nudge(term: ProgramTerm, tokens: int) -> Iterator[ProgramTerm]:
    """Change one detail: a constant, a relation, a span, or one of so many tokens in a set."""
    for part in term.parts:
        for changed in _nudged(part, tokens):
            yield substitute(term, {part: changed})


def _nudged(part: ProgramTerm, tokens: int) -> Iterator[ProgramTerm]:
    match part.op:
        case "attend" | "sum":
            yield from (
                ProgramTerm(part.op, part.sort, part.args, head) for head in _nudged_heads(part)
            )
        case "formula":
            left, right = part.args
            if left.is_number:
                yield from _nudged_formulas(part)
            elif part.detail == "==" and left == TOKEN and right.is_constant:
                yield from _nudged_sets({right.detail}, tokens)
        case "table":
            is_set = part.sort == "flag" and part.args == (TOKEN,) and not part.detail.default
            if is_set and part.detail.rows:
                yield from _nudged_sets({code for (code,), _ in part.detail.rows}, tokens)
        case "token" | "position" | "constant" | "given" | "settled" | "hole":
            return
        case "choose" | "pattern" | "vote" | "scan" | "product":
            return
        case _:
            assert_never(part.op)


def _nudged_heads(part: ProgramTerm) -> Iterator[HeadSpec]:
    head = part.detail
    query, key, _ = part.args
    yield head._replace(span=_SIMILAR_SPANS[head.span])
    if query.sort != "symbol" and key.sort != "symbol":
        yield from (head._replace(op=op) for op in _SIMILAR.get(head.op, ()))
    if key.is_number and head.op != "any":
        yield from (head._replace(offset=head.offset + step) for step in (-1, 1))


def _nudged_formulas(part: ProgramTerm) -> Iterator[ProgramTerm]:
    left, right = part.args
    yield from (formula(left, op, right) for op in _SIMILAR.get(part.detail, ()))
    if not right.is_constant:
        return
    for value in (right.detail - 1, right.detail + 1):
        changed = formula(left, part.detail, value)
        is_degenerate = part.detail in ("*", "//", "%") and value <= 1
        if fits_in_place_of(changed, part) and not is_degenerate:
            yield changed


def _nudged_sets(members: set[int], tokens: int) -> Iterator[ProgramTerm]:
    for code in range(tokens):
        if changed := members ^ {code}:
            yield member(TOKEN, sorted(changed))


def swap_equivalents(term: ProgramTerm, bank: TermBank) -> Iterator[ProgramTerm]:
    """Compute a variable in a shorter way that is observationally equivalent."""
    for part in reversed(term.parts):
        shorter = []
        for equivalent in bank.equivalents(part):
            if part is term or fits_in_place_of(equivalent, part):
                swapped = substitute(term, {part: equivalent})
                if swapped.bits < term.bits:
                    shorter.append(swapped)
        yield from sorted(shorter, key=lambda swapped: swapped.bits)


def swap_from_bank(
    term: ProgramTerm, scorer: DescriptionScorer, bank: TermBank
) -> Iterator[ProgramTerm]:
    """Replace a variable by any of the bank with which the answer does as well on the probe."""
    if not scorer.goal.can_spell(term.is_number):
        return
    config = scorer.config.pruning
    probe = bank.probe
    cells, classes = probe.labelled(scorer.goal)
    wanted = scorer.goal.spelling(term.is_number)[classes]
    right_before = np.count_nonzero(probe.values(term)[cells] == wanted)
    for part in reversed(term.parts):
        if not part.args or probe.budget.is_over:
            continue
        gap = hole(0, part.sort)
        sketch = substitute(term, {part: gap})
        found = []
        for indices, values in bank.cheapest_blocks(config.replacements_screened, part.sort):
            block = np.ascontiguousarray(probe.block(sketch, {gap: values}))
            right = np.zeros(block.shape[1], np.int16)
            kernels.count_matches(block, cells, wanted, right)
            probe.budget.charge(calls=1, ns=1.5 * len(cells) * len(indices))
            found += [(-right[at], indices[at]) for at in np.flatnonzero(right >= right_before)]
        for _, index in sorted(found)[: config.replacements_tried]:
            yield substitute(term, {part: bank.term(int(index))})
