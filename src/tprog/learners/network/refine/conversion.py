"""From the network's parameters to a hard network, and back."""

from collections.abc import Callable

import numpy as np

from tprog.learners.network.architecture import Architecture
from tprog.learners.network.discretise import Own, attends_by_score, perceptron, position_offsets
from tprog.learners.network.encoding import Examples
from tprog.learners.network.fitting import CERTAIN
from tprog.learners.network.refine.compiled import padded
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
    QUERY,
    RANK,
    READS,
    STEPS,
    SUM,
    TABLE,
    TOKEN,
    VALUE,
    WANTED,
    HardNetwork,
    Layout,
    steps_table,
    two_rows,
)

# Steps are fitted to a numerical MLP on so many examples, from so many finer steps.
_EXAMPLES = 500
_FINE_STEPS = 64


def harden(
    layout: Layout, parameters: np.ndarray, examples: Examples, poll: Callable[[], None]
) -> HardNetwork:
    """The network's likeliest choices. A numerical MLP becomes the steps that are most like it."""
    a = layout.architecture
    k = a.cardinality
    network = layout.empty(padded(a.labels))
    fit = Fit.of(layout, network, examples.thinned(_EXAMPLES), poll)
    for slot, (group, index) in layout.slots.items():
        own = a.module(parameters, group, index)
        sources = layout.numbers if group.kind == "numerical_mlp" else layout.categories
        first, second, *rest = (sources[i] for i in own["reads"].argmax(axis=1))
        if group.kind == "head":
            form = RANK if attends_by_score(a, own) else MATCH
            order = np.argsort(-own["score" if form == RANK else "predicate"], kind="stable")
            network.put(slot, (form, first, second, rest[0], 0), order)
        elif group.kind == "sum":
            value = layout.numbers[own["value"].argmax()]
            table = two_rows(own["predicate"].argmax(axis=1), position_offsets(a, own, index))
            network.put(slot, (SUM, first, second, value, 0), table)
        elif group.kind == "mlp":
            pairs = np.hstack([np.repeat(np.eye(k), k, axis=0), np.tile(np.eye(k), (k, 1))])
            table = perceptron(own, pairs).argmax(axis=1).reshape(k, k)
            network.put(slot, (TABLE, first, second, TOKEN, 0), table)
        else:
            _put_steps(fit, slot, own, first, second)
        fit.rerun([slot])
    weights = a.unpack(parameters)["readout"]
    tables = weights[: -a.numbers].reshape(a.categories, k, a.labels)
    network.readout[layout.categories, :, : a.labels] = tables
    network.readout[layout.numbers, 0, : a.labels] = weights[-a.numbers :] / a.grid
    return network


def _put_steps(fit: Fit, slot: int, own: Own, first: int, second: int) -> None:
    a = fit.layout.architecture
    inputs = np.stack([fit.seen(first), fit.seen(second)], axis=1)
    answers = perceptron(own, inputs / a.grid).argmax(axis=1)
    most = -1
    for factor in FACTORS:
        for scaled, added in ((first, second), (second, first)):
            numbers = factor * fit.seen(scaled) + fit.seen(added)
            agreed, table = _imitating_steps(numbers, answers, a.cardinality)
            if agreed > most:
                most = agreed
                reads = (scaled if factor else added, added, TOKEN)
                fit.network.put(slot, (STEPS, *reads, factor), table)


def _imitating_steps(numbers: np.ndarray, answers: np.ndarray, k: int) -> tuple[int, np.ndarray]:
    """On how many `numbers` at most k steps can give the `answers`, and those steps."""
    starts = np.unique(np.quantile(numbers, np.arange(_FINE_STEPS) / _FINE_STEPS, method="lower"))
    parts = np.searchsorted(starts, numbers, "right") - 1
    counts = np.bincount(parts * k + answers, minlength=len(starts) * k).reshape(-1, k)
    while True:
        kept = np.flatnonzero(np.diff(counts.argmax(axis=1), prepend=-1))
        if len(kept) == len(starts) > k:
            joined = (counts[:-1] + counts[1:]).max(axis=1)
            lost = counts[:-1].max(axis=1) + counts[1:].max(axis=1) - joined
            kept = np.delete(kept, lost.argmin() + 1)
        elif len(kept) == len(starts):
            return int(counts.max(axis=1).sum()), steps_table(starts[1:], counts.argmax(axis=1), k)
        starts = starts[kept]
        counts = np.add.reduceat(counts, kept)


def to_parameters(layout: Layout, network: HardNetwork) -> np.ndarray:
    """Parameters whose likeliest choices compute exactly what `network` does."""
    a = layout.architecture
    parameters = np.zeros(a.size, np.float32)
    for slot in network.modules():
        group, index = layout.slots[slot]
        own = a.module(parameters, group, index)
        wiring = network.wiring[slot]
        table = network.tables[slot]
        sources = layout.numbers if wiring[FORM] == STEPS else layout.categories
        reads = wiring[READS] if group.kind == "head" else wiring[[QUERY, KEY]]
        _choose(own["reads"], [sources.index(read) for read in reads])
        if group.kind == "head":
            _write_head(own, wiring[FORM], table)
        elif group.kind == "sum":
            _choose(own["value"], [layout.numbers.index(wiring[VALUE])])
            _choose(own["predicate"], table[WANTED])
            if a.position_aware:
                offsets = table[OFFSETS, : a.length, None] / a.grid
                own["position"][:] = offsets - a.sinusoids()[index]
        elif group.kind == "mlp":
            _write_table(own, table)
        else:
            _write_steps(a, own, wiring[FACTOR], table)
    weights = a.unpack(parameters)["readout"]
    weights[: -a.numbers] = network.readout[layout.categories, :, : a.labels].reshape(-1, a.labels)
    weights[-a.numbers :] = network.readout[layout.numbers, 0, : a.labels] * a.grid
    return parameters


def _choose(logits: np.ndarray, options: list[int] | np.ndarray) -> None:
    logits[np.arange(len(logits)), options] = CERTAIN


def _write_head(own: Own, form: int, table: np.ndarray) -> None:
    if "predicate" in own:
        _choose(own["predicate"], table[:, 0])
    if "score" in own:
        own["score"][:] = -CERTAIN * np.argsort(table, axis=1)
    if "output" in own:  # the gate's bias
        own["output"][-1] = CERTAIN if form == MATCH else -CERTAIN


def _write_table(own: Own, table: np.ndarray) -> None:
    """A unit for each value of the first input gives the answer as a number y, or else 0.

    The logit of category c is 2cy - c², which is highest at c = y.
    """
    k = len(table)
    categories = np.arange(k)
    own["hidden"][:k, :k] = k * (np.eye(k) - 1)
    own["hidden"][k : 2 * k, :k] = table.T
    own["output"][:k] = CERTAIN * 2 * categories
    own["output"][-1] = -CERTAIN * categories**2


def _write_steps(a: Architecture, own: Own, factor: int, table: np.ndarray) -> None:
    """Two units for each cut differ by 1 from the cut on, and move the lead to the next answer."""
    cuts = np.sort(table[CUTS, :-1])
    cuts = cuts[cuts != NO_CUT]
    leads = CERTAIN * np.eye(a.cardinality)[table[ANSWERS, : len(cuts) + 1]]
    units = 2 * len(cuts)
    own["hidden"][0, :units] = factor * a.grid
    own["hidden"][1, :units] = a.grid
    own["hidden"][2, :units] = np.concatenate([1 - cuts, -cuts])
    own["output"][:units] = np.vstack([np.diff(leads, axis=0), -np.diff(leads, axis=0)])
    own["output"][-1] = leads[0]
