"""When each way of learning an automaton is tried, and on what.

A machine that fits is exact at once, and leaves the rounds no errors to learn from. So one that a
shorter rule may well beat waits for the rounds: a long one for the first few, and a deep one for
more. A machine is deep if it takes much of the longest input to reach some state, as when the data
cuts an unbounded count short.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Literal, assert_never

import numpy as np

from tprog.data.dataset import Dataset
from tprog.learners.search.config import BITS, along
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.primitives import choose, formula
from tprog.learners.search.proposers.automata.annealing import Annealer, labelled
from tprog.learners.search.proposers.automata.feedback import telling_labels
from tprog.learners.search.proposers.automata.forms import as_terms, states_of
from tprog.learners.search.proposers.automata.groups import guesses
from tprog.learners.search.proposers.automata.machine import Machine
from tprog.learners.search.proposers.automata.merging import merge_states
from tprog.learners.search.proposers.automata.queries import learn_by_asking
from tprog.learners.search.proposers.automata.relaxation import relax
from tprog.learners.search.proposers.automata.traces import MISSING, Reading, Traces, read_traces
from tprog.learners.search.proposers.base import DirectContext, ProposalContext
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.terms import TOKEN, ProgramTerm, SettledTerm

_Start = Literal["merged", "guessed", "relaxed"]
# The runs for sparse labels, in turn: how each starts, and whether it mends the answer so far.
_RUNS: tuple[tuple[_Start, bool], ...] = (
    ("merged", False),
    ("relaxed", False),
    ("guessed", False),
    ("relaxed", False),
    ("guessed", True),
    ("relaxed", False),
    ("relaxed", True),
    ("relaxed", False),
)


def propose_early(context: DirectContext) -> Iterator[ProgramTerm]:
    """Short machines over the tokens, and over the first seed if this is a nested search."""
    if not context.scorer.config.switches.automata:
        return
    for read in [TOKEN, *filter(_is_readable, context.useful[:1])]:
        yield from _noting_states(context, _short_machines(context.scorer, read))


def _short_machines(scorer: DescriptionScorer, read: ProgramTerm) -> Iterator[ProgramTerm]:
    most_bits = read.bits + scorer.config.automata.most_early_bits
    return (term for term in _merged(scorer, read, allow_deep=False) if term.bits <= most_bits)


def propose_later(context: DirectContext) -> Iterator[ProgramTerm]:
    """Machines of any length, over the tokens and over the terms that have been useful."""
    if context.scorer.config.switches.automata:
        yield from _noting_states(context, _attempt(context))


def propose_by_label(context: ProposalContext) -> Iterator[ProgramTerm]:
    """Machines over the round's features that say how one label leads to the next."""
    scorer = context.scorer
    features = context.features
    config = scorer.config.automata
    if scorer.best.is_exact or scorer.goal is not scorer.data.goal or not context.has_evidence:
        return
    rows = context.rows
    error_rate = scorer.best.errors / len(scorer.cells)
    for earlier in telling_labels(scorer, features.sample, features.cells[rows]):
        ratings = features.rate_tables(rows, context.classes[rows], earlier)
        ranked = np.argsort(ratings.bits + features.bits, kind="stable").tolist()
        readable = [index for index in ranked if _is_readable(features.terms[index])]
        for index in readable[: config.inputs_beside_label]:
            if ratings.errors[index] < config.most_errors_beside_label * error_rate * len(rows):
                context.objective.note_useful([features.terms[index]])
                yield from _merged(scorer, features.terms[index], allow_deep=False)


def propose_by_asking(context: DirectContext) -> Iterator[ProgramTerm]:
    """A machine that the oracle bears out, or a shorter answer that also fits what it said."""
    scorer = context.scorer
    oracle = context.oracle
    if oracle is None or not scorer.config.switches.automata or scorer.data.layout.marker_count:
        return
    for reading, traces in _readings(scorer, TOKEN):
        if not _is_sparse(scorer, traces) and not _merging_competes(scorer, reading, traces):
            continue
        if learned := learn_by_asking(scorer, oracle, reading, traces, context.rng):
            yield from _settle(context, reading, *learned)
            return


def _attempt(context: DirectContext) -> Iterator[ProgramTerm]:
    scorer = context.scorer
    config = scorer.config.automata
    has_waited = context.attempt >= config.attempts_before_deep
    allow_deep = has_waited or len(context.data) < config.least_examples_to_wait
    if scorer.best.is_exact and states_of(scorer.best.term):
        return
    yield from _searched(context, allow_deep)
    if context.attempt <= config.attempts_before_deep:
        yield from _merged(scorer, TOKEN, allow_deep)
    readable = list(filter(_is_readable, context.useful))
    for term in readable[: config.useful_inputs]:
        yield from _merged(scorer, term, allow_deep)


def _is_readable(term: ProgramTerm) -> bool:
    """Whether a term other than the token is worth a machine of its own."""
    return term.bounded and term != TOKEN and not states_of(term)


def _noting_states(context: DirectContext, terms: Iterator[ProgramTerm]) -> Iterator[ProgramTerm]:
    """Pass answers on, and let the rounds build on the states of the best."""
    before = context.scorer.best
    yield from terms
    if context.scorer.best is not before:
        context.useful += states_of(context.scorer.best.term)


def _readings(scorer: DescriptionScorer, term: ProgramTerm) -> Iterator[tuple[Reading, Traces]]:
    """A term's values forward, and backward if a label may depend on what follows it."""
    may_read_backward = scorer.data.is_tagging and not scorer.data.problem.causal
    for forward in (True, False) if may_read_backward else (True,):
        if not scorer.budget.is_over and (read := read_traces(scorer, term, forward)):
            yield read


def _is_sparse(scorer: DescriptionScorer, traces: Traces) -> bool:
    return bool(np.mean(traces.labels != MISSING) < scorer.config.automata.sparse_below)


def _merge(scorer: DescriptionScorer, traces: Traces) -> Machine | None:
    return merge_states(traces, _is_sparse(scorer, traces), scorer.budget, scorer.config.merging)


def _merged(
    scorer: DescriptionScorer, term: ProgramTerm, allow_deep: bool
) -> Iterator[ProgramTerm]:
    for reading, traces in _readings(scorer, term):
        if machine := _merge(scorer, traces):
            yield from _offer(scorer, reading, traces, machine, allow_deep)


def _offer(
    scorer: DescriptionScorer, reading: Reading, traces: Traces, machine: Machine, allow_deep: bool
) -> Iterator[ProgramTerm]:
    """A machine's terms. A deep one may fail on longer input, so it must beat a length limit."""
    machine = machine.completed().minimal()
    if machine.depth() <= scorer.config.automata.deep_share * traces.lengths.max():
        yield from as_terms(scorer, reading, machine)
    elif allow_deep:
        most_bits = scorer.best.bits - BITS.length_limit
        yield from (term for term in as_terms(scorer, reading, machine) if term.bits < most_bits)


def _searched(context: DirectContext, allow_deep: bool) -> Iterator[ProgramTerm]:
    """For sparse labels: machines from random starts, until one is exact or the work is spent."""
    scorer = context.scorer
    budget = scorer.budget
    config = scorer.config.automata
    whole = read_traces(scorer, TOKEN, forward=True)
    if whole is None or not _is_sparse(scorer, whole[1]):
        return
    if scorer.goal.class_count > config.most_sparse_classes:
        return
    end = budget.spent + along(config.work_by_attempt, context.attempt)
    before = scorer.best
    for start, mends in cycle(_RUNS):
        if budget.spent > end or budget.is_over or (scorer.best.is_exact and scorer.best != before):
            return
        if mends:
            yield from _mended(context, start, allow_deep)
        elif machine := _anneal(context, whole[1], start):
            yield from _offer(scorer, *whole, machine, allow_deep)


def _mended(context: DirectContext, start: _Start, allow_deep: bool) -> Iterator[ProgramTerm]:
    """The best answer, with a machine that decides wherever it gives its least reliable class.

    A language may ask for two things, of which the harder only shows once the other holds.
    """
    scorer = context.scorer
    best = scorer.best.term
    if scorer.best.is_exact or best.is_number != scorer.goal.is_numeric:
        return
    answers = scorer.best_guesses(scorer.evaluator, scorer.cells)
    wrong = answers[(answers != scorer.classes) & scorer.is_training & (answers >= 0)]
    label = int(np.bincount(wrong, minlength=1).argmax())
    is_open = answers == label
    if not len(wrong) or is_open.mean() > scorer.config.automata.most_residual_share:
        return
    read = read_traces(scorer, TOKEN, forward=True, cells=scorer.cells[is_open])
    if read and (machine := _anneal(context, read[1], start)):
        for term in _offer(scorer, *read, machine, allow_deep):
            if best.sort == term.sort == "flag":
                says_yes = scorer.goal.spelling(is_number=True)[label] == 1
                yield formula(best, "min" if says_yes else "max", term)
            else:
                applies = formula(best, "==", scorer.constant_for(label, best.is_number))
                yield choose(applies, term, best)


def _anneal(context: DirectContext, traces: Traces, start: _Start) -> Machine | None:
    """One run: a machine of the kind that `start` names, annealed for as long as that pays."""
    scorer = context.scorer
    config = scorer.config
    affordable = config.automata.most_string_symbols // int(traces.lengths.max())
    strings = traces.labelled_prefixes(min(config.automata.most_strings, affordable))
    match start:
        case "guessed":
            few = traces.labelled_prefixes(config.annealing.strings_for_guesses)
            batches = guesses(traces.symbol_count, context.rng, config.annealing)
            targets = Annealer(few, scorer.budget, config.annealing).best_of(batches)
        case "relaxed":
            rounded = relax(strings, context.rng, scorer.budget, config.relaxation)
            targets = labelled(rounded, strings).targets
        case "merged":
            if (merged := _merge(scorer, traces)) is None:
                return None
            targets = merged.completed().targets
        case _:
            assert_never(start)
    annealer = Annealer(strings, scorer.budget, config.annealing)
    bits = np.inf
    while True:
        new_bits, machine = annealer.anneal(targets, config.automata.annealing_work, context.rng)
        if new_bits > bits - config.automata.least_saving or scorer.budget.is_over:
            return machine
        bits = new_bits
        targets = machine.targets


def _merging_competes(scorer: DescriptionScorer, reading: Reading, traces: Traces) -> bool:
    """Whether dense labels show a machine as short as the answer. If not, asking would be idle."""
    machine = _merge(scorer, traces)
    if machine is None:
        return False
    terms = as_terms(scorer, reading, machine.completed())
    has_scan = bool(states_of(scorer.best.term))
    return has_scan or any(term.bits < scorer.best.bits for term in terms)


def _settle(
    context: DirectContext, reading: Reading, machine: Machine, answers: Dataset
) -> Iterator[ProgramTerm]:
    """The shortest term that fits the examples and the answers, marked so that it stays.

    The examples alone might prefer a shorter one, which the answers have shown to be wrong.
    """
    scorer = context.scorer
    config = scorer.config
    problem = context.data.problem
    problem = replace(problem, train=problem.train + answers)
    data = EncodedData(problem, context.rng, context.data.start, config.data)
    everything = TermEvaluator(data, np.arange(len(data)), scorer.budget, config)
    informed = DescriptionScorer(everything, data.goal)
    informed.submit(scorer.best.term)
    for term in as_terms(informed, reading, machine.completed()):
        informed.submit(term)
    exact = [scored.term for scored in informed.scored.values() if scored.is_exact]
    if not exact:
        return
    best = min(exact, key=lambda term: (term.limits_length, term.bits))
    if best == scorer.best.term and not states_of(best):
        return
    rival = context.solve(data, config.queries.rival_work, [best, *states_of(best)])
    if rival.is_exact and rival.term.bits < best.bits and not rival.term.limits_length:
        best = rival.term
    yield ProgramTerm("settled", best.sort, detail=SettledTerm(best, 0.0))
