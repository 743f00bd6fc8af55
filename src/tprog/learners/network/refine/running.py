"""Compiled loops that run a hard network, score it, and try small edits to it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from tprog.learners.network.kernel.lanes import LANES, exp, minimum, spread, total
from tprog.learners.network.kernel.routines import inlined
from tprog.learners.network.refine.compiled import load, loop, store
from tprog.learners.network.refine.network import (
    ANSWERS,
    CONSTANT,
    CUTS,
    FACTOR,
    FORM,
    KEY,
    OFFSETS,
    QUERY,
    RANK,
    STEPS,
    SUM,
    TABLE,
    VALUE,
    WANTED,
    HardNetwork,
)

# Numba's annotations do not describe how an intrinsic is called.
_leading_zeros: Any = numbers.leading_zeros
_trailing_zeros: Any = numbers.trailing_zeros
# As an edit's row: the edit is to the wiring, not to the table.
WIRING = -1
# The loss grows no further beyond this lead of a wrong label, or these odds against a sequence.
_WORST_LEAD = 60
_WORST_ODDS = 1e300
# An edit is given up once its harm is so many standard errors, or when it has not helped on so
# many sequences. It is kept if its gain is a share of a standard error.
_CLEAR_HARM = 2.0
_PATIENCE = 200
_CLEAR_GAIN = 0.7


class Trace(NamedTuple):
    """Weighted examples, and what a network makes of them.

    `values` is [sequence, variable, position], and `residuals` [sequence, position, label] is the
    weighted loss's gradient with respect to the logits. `absent` is added to the logits, and rules
    out the labels that only pad a row.
    """

    sizes: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    absent: np.ndarray
    causal: bool
    values: np.ndarray
    losses: np.ndarray
    residuals: np.ndarray


class Scratch(NamedTuple):
    """Room for one sequence's values, a number for each key, and lists of what is at hand."""

    values: np.ndarray
    by_key: np.ndarray
    changed: np.ndarray
    sequences: np.ndarray
    row: np.ndarray
    logits: np.ndarray
    categories: np.ndarray
    numbers: np.ndarray


@inlined
def closest(places: int, here: int) -> int:
    """Of the positions whose bits are set, the nearest: the earlier of two, and `here` last.

    If there is none, the start marker's.
    """
    before = places & ((1 << here) - 1)
    after = places >> (here + 1)
    back = here - 63 + _leading_zeros(before) if before else 64
    ahead = _trailing_zeros(after) + 1 if after else 64
    if back == 64 and ahead == 64:
        return here if places else 0
    return here - back if back <= ahead else here + ahead


@inlined
def _run_module(
    wiring: np.ndarray, table: np.ndarray, values: np.ndarray, out: np.ndarray, size: int,
    causal: bool, by_key: np.ndarray,
) -> bool:  # fmt: skip
    """Write one module's output on one sequence, and say whether that changed it."""
    form = wiring[FORM]
    queries = values[wiring[QUERY]]
    keys = values[wiring[KEY]]
    given = values[wiring[VALUE]]
    k = len(table)
    if form <= SUM:
        for key in range(k):
            by_key[key] = 0
    known = 0
    changed = False
    for i in range(size):
        if form == TABLE:
            answer = table[queries[i], keys[i]]
        elif form == STEPS:
            number = wiring[FACTOR] * queries[i] + keys[i]
            part = 0
            for cut in range(k - 1):
                part += table[CUTS, cut] <= number
            answer = table[ANSWERS, part]
        else:
            # For each key, the total of its values or the bits of its positions.
            while known < (i + 1 if causal else size):
                added = given[known] + table[OFFSETS, known] if form == SUM else 1 << known
                by_key[keys[known]] += added
                known += 1
            if form == SUM:
                answer = by_key[table[WANTED, queries[i]]]
            else:
                places = by_key[table[queries[i], 0]]
                rank = 1
                while form == RANK and not places:
                    places = by_key[table[queries[i], rank]]
                    rank += 1
                answer = given[closest(places, i)]
        changed |= out[i] != answer
        out[i] = answer
    return changed


@loop
def run(network: HardNetwork, trace: Trace, scratch: Scratch, slots: np.ndarray) -> None:
    """Bring the values of the modules in `slots` up to date."""
    for s in range(len(trace.sizes)):
        values = trace.values[s]
        for slot in slots:
            _run_module(
                network.wiring[slot], network.tables[slot], values, values[slot], trace.sizes[s],
                trace.causal, scratch.by_key,
            )  # fmt: skip


@inlined
def _vote(
    readout: np.ndarray, values: np.ndarray, size: int, trace: Trace, scratch: Scratch
) -> None:
    logits = scratch.logits
    for at in range(0, logits.shape[1], LANES):
        for i in range(size):
            store(logits, (i, at), load(trace.absent, (at,)))
        for v in scratch.categories:
            for i in range(size):
                store(logits, (i, at), load(logits, (i, at)) + load(readout, (v, values[v, i], at)))
        for v in scratch.numbers:
            slope = load(readout, (v, 0, at))
            for i in range(size):
                store(logits, (i, at), load(logits, (i, at)) + slope * values[v, i])


@inlined
def _loss(readout: np.ndarray, values: np.ndarray, s: int, trace: Trace, scratch: Scratch) -> float:
    """The cross-entropy of sequence `s` with these values. It leaves probabilities in `scratch`."""
    logits = scratch.logits
    size = trace.sizes[s]
    _vote(readout, values, size, trace, scratch)
    # One logarithm of a product is much cheaper than a logarithm for each position.
    product = 1.0
    for i in range(size):
        if trace.targets[s, i] < 0:
            continue
        right = logits[i, trace.targets[s, i]]
        odds = np.float32(0)
        for at in range(0, logits.shape[1], LANES):
            against = exp(minimum(load(logits, (i, at)) - right, _WORST_LEAD))
            store(logits, (i, at), against)
            odds += total(against)
        for at in range(0, logits.shape[1], LANES):
            store(logits, (i, at), load(logits, (i, at)) / odds)
        product *= float(odds)
    return math.log(min(product, _WORST_ODDS))


@loop
def score(readout: np.ndarray, trace: Trace, scratch: Scratch) -> None:
    """Fill in the losses and the residuals."""
    for s in range(len(trace.sizes)):
        trace.losses[s] = _loss(readout, trace.values[s], s, trace, scratch)
        weight = trace.weights[s]
        for i in range(trace.sizes[s]):
            if trace.targets[s, i] >= 0:
                for at in range(0, len(trace.absent), LANES):
                    store(trace.residuals, (s, i, at), load(scratch.logits, (i, at)) * weight)
                trace.residuals[s, i, trace.targets[s, i]] -= weight


@loop
def add_logits(readout: np.ndarray, trace: Trace, scratch: Scratch, out: np.ndarray) -> None:
    """Add up the logits at each position, over the sequences that have a label there."""
    for s in range(len(trace.sizes)):
        _vote(readout, trace.values[s], trace.sizes[s], trace, scratch)
        for i in range(trace.sizes[s]):
            for at in range(0, out.shape[1] if trace.targets[s, i] >= 0 else 0, LANES):
                store(out, (i, at), load(out, (i, at)) + load(scratch.logits, (i, at)))


@loop
def add_by_row(
    amounts: np.ndarray, squared: bool, trace: Trace, scratch: Scratch, out: np.ndarray
) -> None:
    """Add each position's `amounts` to the rows of the readout that vote there.

    For a number they are multiplied by its value, or by the square of that.
    """
    for s in range(len(trace.sizes)):
        values = trace.values[s]
        for at in range(0, out.shape[2], LANES):
            for v in scratch.categories:
                for i in range(1, trace.sizes[s]):
                    row = (v, values[v, i], at)
                    store(out, row, load(out, row) + load(amounts, (s, i, at)))
            for v in scratch.numbers:
                summed = load(out, (v, 0, at))
                for i in range(1, trace.sizes[s]):
                    number = spread(values[v, i])
                    summed += load(amounts, (s, i, at)) * (number * number if squared else number)
                store(out, (v, 0, at), summed)


@loop
def try_edits(
    network: HardNetwork, trace: Trace, scratch: Scratch, slot: int, edits: np.ndarray, least: float
) -> None:
    """Make each edit (row, column, value) that lowers the loss by `least`.

    In a head's table, an edit moves the key `value` to the rank `column`. The readout is fixed.
    """
    wiring = network.wiring[slot]
    count = 0
    for number in range(len(edits)):
        row = edits[number, 0]
        column = edits[number, 1]
        value = edits[number, 2]
        is_head = row != WIRING and wiring[FORM] <= RANK
        is_new = number == 0 or row != edits[number - 1, 0]
        if is_new or (not is_head and column != edits[number - 1, 1]):
            count = _list_sequences(wiring, row, column, trace, scratch.sequences)
        cells = wiring if row == WIRING else network.tables[slot, row]
        if count == 0 or cells[column] == value:
            continue
        for i in range(len(cells)):
            scratch.row[i] = cells[i]
        if is_head:
            _move(cells, value, column)
        else:
            cells[column] = value
        # The first pass only measures. If it finds a gain, the second keeps the new values.
        for attempt in range(2):
            if not _rerun(network, trace, scratch, slot, count, least, attempt == 1):
                for i in range(len(cells)):
                    cells[i] = scratch.row[i]
                break


@inlined
def _move(keys: np.ndarray, key: int, rank: int) -> None:
    at = 0
    while keys[at] != key:
        at += 1
    step = 1 if rank > at else -1
    for i in range(at, rank, step):
        keys[i] = keys[i + step]
    keys[rank] = key


@inlined
def _list_sequences(
    wiring: np.ndarray, row: int, column: int, trace: Trace, out: np.ndarray
) -> int:
    """List the sequences that a cell of a module's table may bear on, and count them."""
    form = wiring[FORM]
    bears_on_all = row == WIRING or form == STEPS or (form == SUM and row == OFFSETS)
    query = column if form == SUM else row
    count = 0
    for s in range(len(trace.sizes)):
        bears = bears_on_all
        for i in range(0 if bears_on_all else trace.sizes[s]):
            is_asked = trace.values[s, wiring[QUERY], i] == query
            bears |= is_asked & ((form != TABLE) | (trace.values[s, wiring[KEY], i] == column))
        out[count] = s
        count += bears
    return count


@inlined
def _rerun(
    network: HardNetwork, trace: Trace, scratch: Scratch, slot: int, count: int, least: float,
    keep: bool,
) -> bool:  # fmt: skip
    """Whether the loss on the listed sequences has clearly fallen since `slot` was edited."""
    values = scratch.values
    changed = scratch.changed
    harm = 0.0
    variance = 0.0
    for number in range(count):
        is_hopeless = number >= _PATIENCE and harm >= 0
        if not keep and (is_hopeless or harm > _CLEAR_HARM * math.sqrt(variance)):
            return False
        s = scratch.sequences[number]
        size = trace.sizes[s]
        before = trace.values[s]
        for i in range(size):
            values[slot, i] = before[slot, i]
        if not _run_module(
            network.wiring[slot], network.tables[slot], before, values[slot], size, trace.causal,
            scratch.by_key,
        ):  # fmt: skip
            continue
        for v in range(len(values)):
            changed[v] = v == slot
            for i in range(0 if v == slot else size):
                values[v, i] = before[v, i]
        for v in range(slot + 1, len(values)):
            wiring = network.wiring[v]
            is_stale = changed[wiring[QUERY]] | changed[wiring[KEY]] | changed[wiring[VALUE]]
            if is_stale and wiring[FORM] > CONSTANT:
                changed[v] = _run_module(
                    wiring, network.tables[v], values, values[v], size, trace.causal, scratch.by_key
                )
        loss = _loss(network.readout, values, s, trace, scratch)
        difference = (loss - trace.losses[s]) * trace.weights[s]
        harm += difference
        variance += difference * difference
        if keep:
            trace.losses[s] = loss
            for v in range(slot, len(values)):
                for i in range(size):
                    before[v, i] = values[v, i]
    return keep or -harm > least + _CLEAR_GAIN * math.sqrt(variance)
