"""The search's moves: tune every module, replace those that do least, and prune.

Each lowers the loss plus a price for every module and for every variable that votes.
"""

from collections.abc import Callable, Iterator
from itertools import product, zip_longest

import numpy as np

from tprog.learners.network.architecture import Kind
from tprog.learners.network.encoding import Examples
from tprog.learners.network.refine.editing import drop_ranking, mute, remove, shuffled, tune
from tprog.learners.network.refine.fit import Fit
from tprog.learners.network.refine.growing import Chain, grow, promise
from tprog.learners.network.refine.network import FORM, FREE, ONES, RANK, HardNetwork

# Changes are judged on about so many labels, and the readout is then fitted to more.
_SEARCHED_LABELS = 24_000
_FITTED_LABELS = 60_000
_REPLACEMENTS = 18
# So often a replacement starts with a head that reads a neighbour.
_FROM_NEIGHBOUR = 0.2
# So often a new head comes with an MLP that pairs it with another variable.
_PAIRED = 0.6
# So often a new MLP comes with a head that has it as its key.
_SOUGHT = 0.5
# Iterations of L-BFGS after one change, and at the end of a round.
_QUICK_REFIT = 4
_FULL_REFIT = 8
# In nats. The price is this plus a share of the loss.
_LEAST_PRICE = 0.15
# An edit must gain this share of the loss.
_LEAST_EDIT = 5e-5
# Once fitted, a new module seldom gains more than this many times what it promised.
_MOST_OVER_PROMISE = 5
# Tuning it seldom adds more than this share to its gain.
_MOST_FROM_TUNING = 1
# A slot's worth is multiplied by this when it is tried, and divided by it after each round.
_STALENESS = 2


def search_round(whole: Fit, examples: Examples, share: float, rng: np.random.Generator) -> Fit:
    """The next network, and its fit to all the `examples`. `whole` is that of the last one."""
    network = shuffled(whole.layout, whole.network.copy(), rng)
    network.worth[:] /= _STALENESS
    fit = _on_sample(whole, network, examples, _SEARCHED_LABELS, rng)
    fit.refit(_QUICK_REFIT)
    for slot in fit.network.modules():
        tune(fit, slot, _least_edit(fit))
    fit.network.free_unused()
    fit.refit(_QUICK_REFIT)
    for _ in range(_REPLACEMENTS):
        fit = _replace_one(fit, _LEAST_PRICE + share * fit.loss, rng)
    return refitted(whole.with_network(fit.network, examples), examples, rng)


def prune(whole: Fit, examples: Examples, share: float, rng: np.random.Generator) -> Fit:
    """Drop each module, and each variable's votes, that does not pay its price.

    A network that makes no mistake drops all that it can without making one.
    """
    is_exact = not whole.mistakes()
    fit = _on_sample(whole, whole.network.copy(), examples, _SEARCHED_LABELS, rng)
    fit.refit(_FULL_REFIT)
    price = _LEAST_PRICE + share * fit.loss
    variables = reversed(range(len(fit.network.votes)))
    for variable, drop in product(variables, (remove, mute, drop_ranking)):
        if drop not in _droppable(fit, variable):
            continue
        smaller = fit.copy()
        drop(smaller, variable)
        smaller.refit(_QUICK_REFIT)
        if is_exact:
            smaller.refit(2 * _FULL_REFIT)
            if not (smaller.mistakes() or whole.with_network(smaller.network, examples).mistakes()):
                fit = smaller
        elif _cost(smaller, price) < _cost(fit, price):
            fit = smaller
        elif drop is remove:
            fit.network.worth[variable] = smaller.loss - fit.loss
    pruned = whole.with_network(fit.network, examples)
    return pruned if is_exact else refitted(pruned, examples, rng)


def _droppable(fit: Fit, variable: int) -> Iterator[Callable[[Fit, int], None]]:
    network = fit.network
    is_module = variable in network.modules()
    if is_module:
        yield remove
    # Muting a module that nothing reads would be the same as removing it.
    is_read = bool(network.readers(variable))
    if network.votes[variable] and variable != ONES and (is_read or not is_module):
        yield mute
    if network.wiring[variable, FORM] == RANK and fit.layout.architecture.attention != "score":
        yield drop_ranking


def refitted(whole: Fit, examples: Examples, rng: np.random.Generator) -> Fit:
    _on_sample(whole, whole.network, examples, _FITTED_LABELS, rng).refit(_FULL_REFIT)
    whole.score()
    return whole


def _on_sample(
    whole: Fit, network: HardNetwork, examples: Examples, labels: int, rng: np.random.Generator
) -> Fit:
    """Priority sampling: mostly examples with a high loss, weighted to estimate the total."""
    count = max(1, int(labels / examples.label_counts().mean()))
    losses = whole.trace.losses
    sizes = losses + losses.mean() + 1e-9
    priorities = sizes / (1 - rng.random(len(sizes)))
    order = np.argsort(-priorities, kind="stable")
    threshold = priorities[order[count]] if count < len(order) else 0
    chosen = order[:count]
    weights = np.maximum(1, threshold / sizes[chosen])
    return Fit.of(whole.layout, network, examples.take(chosen), whole.poll, weights)


def _replace_one(fit: Fit, price: float, rng: np.random.Generator) -> Fit:
    """The best of the network as it is, without one module, and with a new one in its place."""
    layout = fit.layout
    chain = _draw_chain(fit, rng)
    slots = chain.slots
    without = fit.copy()
    for slot in slots:
        if without.network.wiring[slot, FORM] != FREE:
            remove(without, slot)
    if without.network.size() < fit.network.size():
        without.refit(_QUICK_REFIT)
    best = min(fit, without, key=lambda each: _cost(each, price))
    # Whatever comes of this, other slots should get their turn.
    worth = best.network.worth
    worth[slots[0]] = _STALENESS * max(worth[slots[0]], without.loss - fit.loss, price)

    grown = without.copy()
    grow(grown, chain, rng)
    needed = _cost(grown, price) - _cost(best, price)
    promises = [promise(grown, slot) for slot in slots if layout.kind(slot) != "sum"]
    if promises and _MOST_OVER_PROMISE * max(promises) < needed:
        return best
    grown.refit(_QUICK_REFIT)
    if (1 + _MOST_FROM_TUNING) * (without.loss - grown.loss) < needed:
        return best
    grown.network.votes[slots] = True
    for slot in slots:
        tune(grown, slot, _least_edit(grown))
    grown.refit(_QUICK_REFIT)
    grown.network.worth[slots] = max(without.loss - grown.loss, worth[slots[0]])
    return min(best, grown, key=lambda each: _cost(each, price))


def _cost(fit: Fit, price: float) -> float:
    return fit.loss + price * fit.network.size()


def _least_edit(fit: Fit) -> float:
    return _LEAST_EDIT * fit.loss + _LEAST_PRICE / 10


def _draw_chain(fit: Fit, rng: np.random.Generator) -> Chain:
    layout = fit.layout
    early_heads = [slot for slot in layout.of_kind("head") if layout.later(slot, "mlp")]
    from_neighbour = bool(early_heads) and rng.random() < _FROM_NEIGHBOUR
    slots = [_cheap_slot(fit.network, early_heads if from_neighbour else list(layout.slots), rng)]
    first = layout.kind(slots[0])
    # A count says little until a numerical MLP has made it a category.
    followers: list[Kind] = ["numerical_mlp"] if first == "sum" else []
    if from_neighbour or (first in ("head", "sum") and rng.random() < _PAIRED):
        followers.append("mlp")
    if (followers or first != "head") and rng.random() < _SOUGHT:
        followers.append("head")
    for kind, following in zip_longest(followers, followers[1:]):
        later = layout.later(slots[-1], kind)
        if not later:
            break
        with_room = [slot for slot in later if following and layout.later(slot, following)]
        slots.append(_cheap_slot(fit.network, with_room or later, rng))
    return Chain(slots, from_neighbour)


def _cheap_slot(network: HardNetwork, slots: list[int], rng: np.random.Generator) -> int:
    """A random slot, most often one that is free or whose module seemed to do little."""
    mixed = rng.permutation(slots)
    order = mixed[np.argsort(network.worth[mixed], kind="stable")]
    odds = 1 / (np.arange(len(order)) + 3)
    return int(rng.choice(order, p=odds / odds.sum()))
