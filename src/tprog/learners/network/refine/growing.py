"""Filling free slots with the modules that promise most for what the network still gets wrong."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from tprog.learners.network.refine import screening
from tprog.learners.network.refine.compiled import aligned_zeros
from tprog.learners.network.refine.fit import Fit
from tprog.learners.network.refine.network import (
    FACTORS,
    MATCH,
    ONES,
    POSITION,
    RANK,
    STEPS,
    SUM,
    TABLE,
    TOKEN,
    head_table,
    steps_table,
    two_rows,
    with_absent,
)

# Choices of reads are screened on this share of the examples, and the best few on all.
_SCREENED_SHARE = 0.3
_SCREENED = 60
_FINALISTS = 4
# So often a new choice of reads is drawn afresh, and otherwise it differs from the best in one.
_FRESH = 0.4
# A read is an input so often, and otherwise any variable.
_INPUT_READS = 0.3
# So often it is tokens that are paired with their neighbours, and otherwise any variable's values.
_OF_TOKENS = 0.5
_SHARED_STARTS = 2
# For each query. Reads that would need more are passed over.
_MOST_BINS = 1500

Reads = tuple[int, ...]
# The gain of some reads on some examples, and the table that has it.
Judge = Callable[[Fit, Reads], tuple[float, np.ndarray]]


class Chain(NamedTuple):
    """Slots for modules that each read the one before. It may start with a neighbour's value."""

    slots: list[int]
    from_neighbour: bool = False


def grow(fit: Fit, chain: Chain, rng: np.random.Generator) -> None:
    """Fill the free slots of a chain, which finds modules that say nothing by themselves.

    An MLP in a chain pairs its input with another variable, the context. If a head ends the chain,
    what comes before it is chosen for what it says about all the positions that can see it.
    """
    fill = _pair_with_neighbour if chain.from_neighbour else _grow_in_place
    *marking, last = chain.slots
    if not marking or fit.layout.kind(last) != "head":
        fill(fit, chain.slots, rng)
        return
    fill(_seen_from_afar(fit), marking, rng)
    fit.network.votes[marking] = False
    _put_best_lookup(fit, last, None, rng, marking[-1])


def _seen_from_afar(fit: Fit) -> Fit:
    """A view in which each position has the residuals of all the positions that can see it."""
    trace = fit.trace
    passed = np.cumsum(trace.residuals[:, ::-1], axis=1)[:, ::-1]
    if not trace.causal:
        passed[:] = passed[:, :1]
    return replace(fit, trace=trace._replace(residuals=np.ascontiguousarray(passed)))


def _grow_in_place(fit: Fit, slots: Sequence[int], rng: np.random.Generator) -> None:
    layout = fit.layout
    network = fit.network
    first, *rest = slots
    kind = layout.kind(first)
    if kind == "mlp":
        categories = layout.readable(network, first, layout.categories)
        _put_table(fit, first, _best_reads(fit, [categories] * 2, _best_table, rng)[0])
    elif kind == "numerical_mlp":
        numbers = layout.readable(network, first, layout.numbers)
        _put_best_steps(fit, first, [numbers, numbers, FACTORS], rng)
    else:
        context = None
        if layout.kind(slots[-1]) == "mlp":
            context = _draw(layout.readable(network, slots[-1], layout.categories), rng)
        _put_best_lookup(fit, first, context, rng)
        for before, slot in zip(slots, rest, strict=False):
            if layout.kind(slot) == "numerical_mlp":
                _put_steps(fit, slot, (before, before, 0))
            elif context is not None:
                _put_table(fit, slot, (before, context))


def _pair_with_neighbour(fit: Fit, slots: Sequence[int], rng: np.random.Generator) -> None:
    """A head that copies a variable from one place away, and an MLP of the two values.

    The head is not screened, as those that say something by themselves would crowd it out.
    """
    head, mlp = slots
    a = fit.layout.architecture
    readable = fit.layout.readable(fit.network, head, fit.layout.categories)
    value = TOKEN if rng.random() < _OF_TOKENS else int(rng.choice(readable))
    offset = -1 if a.causal else rng.choice([-1, 1])
    _put_head(fit, head, (POSITION, POSITION, value), np.arange(offset, offset + a.cardinality))
    _put_table(fit, mlp, (head, value))


def promise(fit: Fit, variable: int) -> float:
    """About how much a categorical variable's votes would lower the loss."""
    return _totals_by_pair(fit, variable, variable)[0]


def _put_table(fit: Fit, slot: int, reads: Reads) -> None:
    first, second = reads
    fit.network.put(slot, (TABLE, first, second, TOKEN, 0), _best_table(fit, reads)[1])
    fit.rerun([slot])


def _put_best_steps(
    fit: Fit, slot: int, options: Sequence[Sequence[int]], rng: np.random.Generator
) -> None:
    def judge(some: Fit, reads: Reads) -> tuple[float, np.ndarray]:
        _put_steps(some, slot, reads)
        return promise(some, slot), some.network.tables[slot]

    _put_steps(fit, slot, _best_reads(fit, options, judge, rng)[0])


def _put_best_lookup(
    fit: Fit, slot: int, context: int | None, rng: np.random.Generator, sought: int | None = None
) -> None:
    """A head or a count, judged together with any `context`. Its key is `sought`, if given."""
    layout = fit.layout
    k = layout.architecture.cardinality
    categories = layout.readable(fit.network, slot, layout.categories)
    occurring = cache(fit.occurring)
    is_head = layout.kind(slot) == "head"

    def judge(some: Fit, reads: Reads) -> tuple[float, np.ndarray]:
        query, key, value = reads if is_head else (*reads, screening.COUNT)
        keys = np.array(with_absent(occurring(key), k))
        found = occurring(value) if is_head else list(range(k))
        contexts = [] if context is None else occurring(context)
        width = len(found) * max(len(contexts), 1)
        if width * len(keys) > max(_MOST_BINS, k * k):
            return 0, np.zeros(k, int)
        # Only values that occur get bins.
        bins = np.searchsorted(found, np.arange(k))[:, None] * max(len(contexts), 1)
        bins = bins + np.searchsorted(contexts, np.arange(k))
        totals = _no_totals(some, k * len(keys) * width)
        wiring = (query, key, value, TOKEN if context is None else context)
        screening.total_by_lookup(some.trace, *wiring, keys, bins, np.zeros(k, np.int64), totals)
        starts = _starts(keys, k, rng)
        queries = np.array(occurring(query))
        gain, best = screening.choose_keys(totals, queries, starts, _no_totals(some, width))
        return gain, keys[starts[best]]

    options = [categories, categories, categories] if is_head else [categories, categories]
    if sought is not None:
        options[1:] = [sought], [sought, POSITION]
    reads, wanted = _best_reads(fit, options, judge, rng)
    if is_head:
        _put_head(fit, slot, reads, wanted)
    else:
        query, key = reads
        fit.network.put(slot, (SUM, query, key, ONES, 0), two_rows(wanted, np.zeros(0)))
        fit.rerun([slot])


def _put_head(fit: Fit, slot: int, reads: Reads, wanted: np.ndarray) -> None:
    """Each query looks for the key that is `wanted`, and otherwise reads the start marker."""
    query, key, value = reads
    form = RANK if fit.layout.architecture.attention == "score" else MATCH
    table = head_table(wanted, otherwise=fit.trace.values[0, key, 0])
    fit.network.put(slot, (form, query, key, value, 0), table)
    fit.rerun([slot])


def _starts(keys: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Each query wants its own value, the one before, the same key as all others, or any."""
    own = np.searchsorted(keys, np.arange(k))
    shared = np.repeat(rng.integers(len(keys), size=(_SHARED_STARTS, 1)), k, axis=1)
    return np.vstack([own, own - 1, shared, rng.integers(len(keys), size=k)]) % len(keys)


def _put_steps(fit: Fit, slot: int, reads: Reads) -> None:
    """Steps that tell all the numbers apart, or else take equal shares of the residuals."""
    k = fit.layout.architecture.cardinality
    first, second, factor = reads
    trace = fit.trace
    scored = trace.targets >= 0
    numbers = (factor * trace.values[:, first] + trace.values[:, second])[scored]
    starts, parts = np.unique(numbers, return_inverse=True)
    if len(starts) > k:
        doubts = -trace.residuals[(*np.nonzero(scored), trace.targets[scored])]
        shares = np.sqrt(np.bincount(parts, np.maximum(doubts, 0)))
        before = np.cumsum(shares) - shares
        firsts = np.searchsorted(before, np.arange(k) / k * shares.sum())
        starts = np.unique(starts.take(firsts, mode="clip"))
    wiring = (STEPS, first if factor else second, second, TOKEN, factor)
    fit.network.put(slot, wiring, steps_table(starts[1:], np.arange(len(starts)), k))
    fit.rerun([slot])


def _best_reads(
    fit: Fit, options: Sequence[Sequence[int]], judge: Judge, rng: np.random.Generator
) -> tuple[Reads, np.ndarray]:
    """Climb from random choices of reads, one from each of `options`."""
    few = fit.first(1 + int(_SCREENED_SHARE * len(fit.trace.sizes)))
    gains: dict[Reads, float] = {}
    for _ in range(_SCREENED):
        fit.poll()
        reads = [_draw(choices, rng) for choices in options]
        if gains and rng.random() > _FRESH:
            changed = rng.integers(len(reads))
            best = max(gains, key=gains.__getitem__)
            reads = [reads[i] if i == changed else best[i] for i in range(len(reads))]
        elif rng.random() < _INPUT_READS:
            reads[0] = reads[1]
        if tuple(reads) not in gains:
            gains[tuple(reads)] = judge(few, tuple(reads))[0]
    finalists = sorted(gains, key=gains.__getitem__)[-_FINALISTS:]
    judged = {reads: judge(fit, reads) for reads in finalists}
    winner = max(judged, key=lambda reads: judged[reads][0])
    return winner, judged[winner][1]


def _draw(choices: Sequence[int], rng: np.random.Generator) -> int:
    """Often one of the first two, which are the inputs if these are categories."""
    return int(rng.choice(choices[:2] if rng.random() < _INPUT_READS else choices))


def _best_table(fit: Fit, reads: Reads) -> tuple[float, np.ndarray]:
    k = fit.layout.architecture.cardinality
    _, totals = _totals_by_pair(fit, *reads)
    cells = np.flatnonzero(totals[:, 1].any(axis=1))
    answers = np.arange(len(cells)) % k
    gain = screening.cluster(totals[cells], answers, _no_totals(fit, k))
    table = np.full(k * k, np.bincount(answers, minlength=1).argmax())
    table[cells] = answers
    return gain, table.reshape(k, k)


def _totals_by_pair(fit: Fit, first: int, second: int) -> tuple[float, np.ndarray]:
    k = fit.layout.architecture.cardinality
    totals = _no_totals(fit, k * k)
    return screening.total_by_pair(fit.trace, first, second, k, totals), totals


def _no_totals(fit: Fit, bins: int) -> np.ndarray:
    return aligned_zeros(bins, 2, len(fit.trace.absent))
