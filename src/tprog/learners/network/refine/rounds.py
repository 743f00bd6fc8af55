"""Refining one network: rounds of the search until it is exact or gains little, and the best."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np

from tprog.learners.base import Slot
from tprog.learners.network.architecture import Architecture
from tprog.learners.network.budget import REFINING_ROUNDS
from tprog.learners.network.encoding import Examples
from tprog.learners.network.refine.compiled import padded
from tprog.learners.network.refine.conversion import harden, to_parameters
from tprog.learners.network.refine.fit import Fit
from tprog.learners.network.refine.network import HardNetwork, Layout
from tprog.learners.network.refine.search import prune, refitted, search_round
from tprog.support.monitor import Monitor

# Examples are thinned until their variables have at most so many values, so no step takes long.
_MOST_VALUES = 10_000_000
# The price of a module, as a share of the loss, falls from the first of these to the second over
# so many rounds. While it is high, slots stay free for modules that gain much.
_PRICES = (0.01, 0.001)
_DEAR_ROUNDS = 6
# The search ends once so many rounds together have lowered the loss by less than this share, or
# twice as many have found no better network.
_PLATEAU_ROUNDS = 6
_PLATEAU_GAIN = 0.03
# The readout is rounded to the fewest decimals that add no more than this share to the mistakes.
_DECIMALS = (1, 2, 3, 4)
_ROUNDING_HARM = 0.005
# Pruning narrows the margin. That is worth it if no more than this share of the network is left.
_MUCH_SMALLER = 0.6
_SAVE_SECONDS = 10


class _StoppedError(Exception):
    """Leaves a round at once. Its work is lost, and a resumed search does it again."""


class _Rank(NamedTuple):
    """Lower is better. Among networks that make no mistake, the loss shows the wider margin."""

    valid_mistakes: int
    train_mistakes: int
    valid_loss: float


# No mistake, and so little loss, in nats, that new examples are unlikely to bring one.
_CERTAIN = _Rank(0, 0, 0.1)


class _State(msgspec.Struct):
    """The search between two rounds. Networks are packed, and `losses` has one for each round."""

    current: list[bytes] = []
    best: list[bytes] = []
    record: _Rank | None = None
    best_round: int = 0
    losses: list[float] = []

    @property
    def is_done(self) -> bool:
        rounds = len(self.losses)
        if rounds >= REFINING_ROUNDS or (self.record and self.record < _CERTAIN):
            return True
        if rounds < _DEAR_ROUNDS + _PLATEAU_ROUNDS:
            return False
        is_flat = self.losses[-1] > (1 - _PLATEAU_GAIN) * self.losses[-1 - _PLATEAU_ROUNDS]
        return is_flat or rounds - self.best_round > 2 * _PLATEAU_ROUNDS


def refine(
    architecture: Architecture,
    parameters: np.ndarray,
    train: Examples,
    valid: Examples,
    seed: Sequence[int],
    monitor: Monitor,
    checkpoint: Slot | None = None,
) -> tuple[np.ndarray | None, bool]:
    """The parameters of the best network on validation, and whether the search came to its end.

    There are none if it was stopped during its first round.
    """
    search = _Search(Layout(architecture), train, valid, seed, monitor, checkpoint)
    with suppress(_StoppedError):
        search.run(parameters)
        return to_parameters(search.layout, search.finish()), True
    search.save()
    best = search.state.best
    return to_parameters(search.layout, search.unpacked(best)) if best else None, False


class _Search:
    def __init__(
        self,
        layout: Layout,
        train: Examples,
        valid: Examples,
        seed: Sequence[int],
        monitor: Monitor,
        checkpoint: Slot | None,
    ) -> None:
        self.layout = layout
        most = _MOST_VALUES // (layout.architecture.length * len(layout.stages))
        self.train = train.thinned(most)
        self.valid = valid.thinned(most)
        self.seed = seed
        self.monitor = monitor
        self.checkpoint = checkpoint
        self.state = self._resumed()

    def run(self, parameters: np.ndarray) -> None:
        state = self.state
        self.monitor.advance(len(state.losses))
        if state.losses:
            whole = self._fit(self.unpacked(state.current), self.train)
        else:
            whole = self._fit(harden(self.layout, parameters, self.train, self._poll), self.train)
        saved_at = time.monotonic()
        while not state.is_done:
            whole = self._round(whole, len(state.losses))
            self._record(whole)
            self.monitor.advance()
            if time.monotonic() - saved_at >= _SAVE_SECONDS:
                self.save()
                saved_at = time.monotonic()
        self.monitor.advance(REFINING_ROUNDS - len(state.losses))

    def finish(self) -> HardNetwork:
        """The best network, pruned if that does no harm, with its readout in few digits."""
        rng = np.random.default_rng([*self.seed, REFINING_ROUNDS])
        best = self._fit(self.unpacked(self.state.best), self.train)
        rank = self._rank(best)
        pruned = best
        # One module's going can make another needless.
        while True:
            smaller = prune(pruned, self.train, _PRICES[1], rng)
            is_worse = self._rank(smaller)[:2] > rank[:2]
            if is_worse or smaller.network.size() == pruned.network.size():
                break
            pruned = smaller
        is_much_smaller = pruned.network.size() <= _MUCH_SMALLER * best.network.size()
        is_as_sure = self._rank(pruned).valid_loss <= max(rank.valid_loss, _CERTAIN.valid_loss)
        return self._rounded(pruned if is_much_smaller or is_as_sure else best)

    def save(self) -> None:
        if self.checkpoint:
            self.checkpoint.save(msgspec.msgpack.encode(self.state))

    def unpacked(self, packed: list[bytes]) -> HardNetwork:
        empty = self.layout.empty(padded(self.layout.architecture.labels))
        pairs = zip(packed, empty, strict=True)
        arrays = (np.frombuffer(data, like.dtype).reshape(like.shape) for data, like in pairs)
        return HardNetwork(*arrays).copy()

    def _round(self, whole: Fit, number: int) -> Fit:
        rng = np.random.default_rng([*self.seed, number])
        share = float(np.geomspace(*_PRICES, _DEAR_ROUNDS)[min(number, _DEAR_ROUNDS - 1)])
        if number:
            return search_round(whole, self.train, share, rng)
        if not whole.mistakes():
            return whole
        return prune(refitted(whole, self.train, rng), self.train, share, rng)

    def _record(self, whole: Fit) -> None:
        state = self.state
        rank = self._rank(whole)
        state.current = [array.tobytes() for array in whole.network]
        if state.record is None or rank < state.record:
            state.best = state.current
            state.record = rank
            state.best_round = len(state.losses)
        state.losses.append(whole.loss)

    def _rank(self, whole: Fit) -> _Rank:
        valid = self._fit(whole.network, self.valid)
        return _Rank(valid.mistakes(), whole.mistakes(), float(valid.trace.losses.sum()))

    def _rounded(self, whole: Fit) -> HardNetwork:
        """Short weights make a short program."""
        whole.drop_idle_weights()
        allowed = (1 + _ROUNDING_HARM) * np.array(self._rank(whole)[:2])
        for decimals in _DECIMALS:
            network = whole.network.copy()
            network.readout[:] = network.readout.astype(float).round(decimals)
            if (self._rank(self._fit(network, self.train))[:2] <= allowed).all():
                return network
        return whole.network

    def _fit(self, network: HardNetwork, examples: Examples) -> Fit:
        return Fit.of(self.layout, network, examples, self._poll)

    def _poll(self) -> None:
        if self.monitor.should_stop():
            raise _StoppedError

    def _resumed(self) -> _State:
        if self.checkpoint and (content := self.checkpoint.load()) is not None:
            try:
                state = msgspec.msgpack.decode(content, type=_State)
                for packed in filter(None, (state.current, state.best)):
                    self.unpacked(packed)
                return state
            except (ValueError, msgspec.DecodeError):
                self.monitor.warn("Refining has a damaged checkpoint, and starts anew.")
        return _State()
