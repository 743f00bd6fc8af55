"""Changes to the modules that a network has: better cells and reads, removal, and new places."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from tprog.learners.network.encoding import UNSCORED
from tprog.learners.network.refine import running
from tprog.learners.network.refine.fit import Fit
from tprog.learners.network.refine.network import (
    ANSWERS,
    CUTS,
    FACTOR,
    FACTORS,
    FORM,
    KEY,
    MATCH,
    NO_CUT,
    OFFSETS,
    ONES,
    POSITION,
    QUERY,
    RANK,
    STEPS,
    SUM,
    TABLE,
    VALUE,
    WANTED,
    HardNetwork,
    Layout,
    with_absent,
)
from tprog.learners.network.refine.running import WIRING

# A row, a column and a value, as `running.try_edits` takes them.
Edit = tuple[int, int, int]
# Between two polls.
_EDITS_AT_ONCE = 128
# A key is tried at each of the first ranks, and at the last.
_FIRST_RANKS = 3
# A cut is tried so many of the numbers that occur further up and down.
_CUT_SHIFTS = (-4, -2, -1, 1, 2, 4)
_EXAMPLES_FOR_MEANS = 1000


def tune(fit: Fit, slot: int, least: float) -> None:
    """Make each small edit to a module that gains `least` with this readout."""
    scratch = fit.scratch()
    for proposed in (_table_edits, _wiring_edits):
        edits = np.array(list(proposed(fit, slot)), np.int64).reshape(-1, 3)
        for at in range(0, len(edits), _EDITS_AT_ONCE):
            fit.poll()
            some = edits[at : at + _EDITS_AT_ONCE]
            running.try_edits(fit.network, fit.trace, scratch, slot, some, least)


def _wiring_edits(fit: Fit, slot: int) -> Iterator[Edit]:
    layout = fit.layout
    form = fit.network.wiring[slot, FORM]
    for column in (QUERY, KEY) if form in (TABLE, STEPS) else (QUERY, KEY, VALUE):
        is_number = form == STEPS or (form == SUM and column == VALUE)
        variables = layout.numbers if is_number else layout.categories
        yield from ((WIRING, column, v) for v in layout.readable(fit.network, slot, variables))
    if form == STEPS:
        yield from ((WIRING, FACTOR, factor) for factor in FACTORS)
    if form in (MATCH, RANK) and layout.architecture.attention == "uncertainty":
        yield WIRING, FORM, RANK if form == MATCH else MATCH


def _table_edits(fit: Fit, slot: int) -> Iterator[Edit]:
    a = fit.layout.architecture
    k = a.cardinality
    form, query, key, _, factor = fit.network.wiring[slot].tolist()
    table = fit.network.tables[slot]
    if form == STEPS:
        numbers = np.unique(factor * fit.seen(query) + fit.seen(key))
        cuts = np.flatnonzero(table[CUTS] != NO_CUT).tolist()
        for cut in cuts:
            places = np.searchsorted(numbers, table[CUTS, cut]) + np.array(_CUT_SHIFTS)
            yield from ((CUTS, cut, n) for n in np.unique(numbers.take(places, mode="clip")))
        yield from itertools.product([ANSWERS], range(len(cuts) + 1), fit.occurring(slot))
        return
    queries = fit.occurring(query)
    keys = fit.occurring(key)
    options = with_absent(keys, k)
    if form == TABLE:
        pairs = np.unique(fit.seen(query) * k + fit.seen(key)).tolist()
        answers = fit.occurring(slot)
        yield from ((pair // k, pair % k, answer) for pair in pairs for answer in answers)
    elif form == MATCH:
        yield from itertools.product(queries, [0], options)
    elif form == RANK:
        ranks = [*range(min(_FIRST_RANKS, k - 1)), k - 1]
        yield from itertools.product(queries, ranks, keys)
    else:
        yield from itertools.product([WANTED], queries, options)
        for position in range(a.length if a.position_aware else 0):
            yield from ((OFFSETS, position, table[OFFSETS, position] + step) for step in (-1, 1))


def mute(fit: Fit, variable: int) -> None:
    """Take a variable out of the readout."""
    with _keeping_means(fit):
        fit.network.readout[variable] = 0
        fit.network.votes[variable] = False


def remove(fit: Fit, slot: int) -> None:
    """Free a slot. Its readers go on as if it had its usual value, or go too if they cannot."""
    with _keeping_means(fit):
        _remove(fit, slot)


def drop_ranking(fit: Fit, slot: int) -> None:
    """Make a score head a predicate head, which looks only for each query's first key."""
    fit.network.wiring[slot, FORM] = MATCH
    fit.rerun([slot])
    fit.score()


@contextmanager
def _keeping_means(fit: Fit) -> Iterator[None]:
    """Make up for what a change does to the mean logits, which a short refit could not."""
    network = fit.network
    few = fit.first(_EXAMPLES_FOR_MEANS)
    before = few.mean_logits()
    yield
    a = fit.layout.architecture
    lost = (before - few.mean_logits())[:, : a.labels]
    if network.votes[POSITION]:
        network.readout[POSITION, : a.length, : a.labels] += lost
    else:
        weights = (few.trace.targets != UNSCORED).sum(axis=0) + 1e-9
        network.readout[ONES, 0, : a.labels] += np.average(lost, 0, weights) / a.grid


def _remove(fit: Fit, slot: int) -> None:
    network = fit.network
    readers = network.readers(slot)
    is_number = network.wiring[slot, FORM] == SUM
    usual = int(np.median(fit.seen(slot)) if is_number else fit.tally(slot).argmax())
    network.free(slot)
    for reader in readers:
        if slot in network.wiring[reader, QUERY:FACTOR] and not _detach(fit, reader, slot, usual):
            _remove(fit, reader)
    network.free_unused()
    fit.rerun(readers)


def _detach(fit: Fit, reader: int, lost: int, usual: int) -> bool:
    """Rewire a module as if one variable that it reads always had the value `usual`."""
    a = fit.layout.architecture
    wiring = fit.network.wiring[reader]
    table = fit.network.tables[reader]
    form, query, key, value, factor = wiring.tolist()
    if form == SUM and value == lost:
        wiring[VALUE] = ONES
        table[OFFSETS] += usual - a.grid if a.position_aware else 0
    elif form == TABLE and key == lost != query:
        wiring[KEY] = query
        table[:] = table[:, [usual]]
    elif lost in (key, value):
        return False
    else:
        wiring[QUERY] = key
        if form == STEPS:
            wiring[FACTOR] = 0
            table[CUTS, table[CUTS] != NO_CUT] -= factor * usual
        elif form == SUM:
            table[WANTED] = table[WANTED, usual]
        else:
            table[:] = table[usual]
    return True


def shuffled(layout: Layout, network: HardNetwork, rng: np.random.Generator) -> HardNetwork:
    """The same network with its modules in other slots, where others can come to read them."""
    for slot in layout.slots:
        swapped = network.swapped(slot, int(rng.choice(layout.of_kind(layout.kind(slot)))))
        if layout.holds(swapped):
            network = swapped
    return network
