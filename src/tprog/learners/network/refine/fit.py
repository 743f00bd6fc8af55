"""A hard network on some examples: its values, its loss, and refitting its readout."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tprog.learners.network.architecture import FORBIDDEN
from tprog.learners.network.encoding import UNSCORED, Examples
from tprog.learners.network.refine import running
from tprog.learners.network.refine.compiled import aligned_zeros
from tprog.learners.network.refine.curvature import inverse_curvature
from tprog.learners.network.refine.network import (
    CONSTANT,
    FACTOR,
    FORM,
    ONES,
    POSITION,
    READS,
    SUM,
    TOKEN,
    HardNetwork,
    Layout,
)
from tprog.learners.network.refine.running import Scratch, Trace

# Half of this times the square of each weight is added to the loss, which is a total in nats.
_RIDGE = 0.003
# L-BFGS remembers so many steps, and shortens a step that fails so many times.
_MEMORY = 12
_BACKTRACKS = 6


@dataclass(eq=False)
class Fit:
    """`trace` follows `network`: whoever changes a module calls `rerun`, and then `refit`.

    `poll` is called between short pieces of work, and raises if the search must stop.
    """

    layout: Layout
    network: HardNetwork
    trace: Trace
    poll: Callable[[], None]

    @classmethod
    def of(
        cls,
        layout: Layout,
        network: HardNetwork,
        examples: Examples,
        poll: Callable[[], None],
        weights: np.ndarray | None = None,
    ) -> Self:
        a = layout.architecture
        count, length = examples.tokens.shape
        width = network.readout.shape[-1]
        values = np.zeros((count, len(network.wiring), length), np.int32)
        values[:, TOKEN] = examples.tokens
        values[:, POSITION] = np.arange(length)
        values[:, ONES] = a.grid
        trace = Trace(
            sizes=examples.sizes.astype(np.int64),
            targets=examples.targets,
            weights=np.ones(count, np.float32) if weights is None else weights.astype(np.float32),
            absent=np.where(np.arange(width) < a.labels, 0, FORBIDDEN).astype(np.float32),
            causal=a.causal,
            values=values,
            losses=np.zeros(count),
            residuals=np.zeros((count, length, width), np.float32),
        )
        fit = cls(layout, network, trace, poll)
        fit.rerun(network.modules())
        fit.score()
        return fit

    def copy(self) -> Self:
        trace = self.trace._replace(
            values=self.trace.values.copy(),
            losses=self.trace.losses.copy(),
            residuals=self.trace.residuals.copy(),
        )
        return replace(self, network=self.network.copy(), trace=trace)

    def with_network(self, network: HardNetwork, examples: Examples) -> Self:
        return self.of(self.layout, network, examples, self.poll)

    def first(self, count: int) -> Self:
        """A view of the first examples."""
        names = ("sizes", "targets", "weights", "values", "losses", "residuals")
        kept = {name: getattr(self.trace, name)[:count] for name in names}
        return replace(self, trace=self.trace._replace(**kept))

    def scratch(self) -> Scratch:
        network = self.network
        k = self.layout.architecture.cardinality
        is_number = (network.wiring[:, FORM] == SUM) | (network.wiring[:, FORM] == CONSTANT)
        return Scratch(
            values=np.zeros(self.trace.values.shape[1:], np.int32),
            by_key=np.zeros(k, np.int64),
            changed=np.zeros(len(network.wiring), bool),
            sequences=np.empty(len(self.trace.sizes), np.int64),
            row=np.zeros(max(k, FACTOR + 1), np.int32),
            logits=aligned_zeros(*self.trace.residuals.shape[1:]),
            categories=np.flatnonzero(network.votes & ~is_number),
            numbers=np.flatnonzero(network.votes & is_number),
        )

    def rerun(self, slots: list[int]) -> None:
        """Compute the modules in `slots` again, and all that depend on them."""
        self.poll()
        stale = set(slots)
        for slot, reads in enumerate(self.network.wiring[:, READS].tolist()):
            if not stale.isdisjoint(reads):
                stale.add(slot)
        order = np.array([slot for slot in self.network.modules() if slot in stale], np.int64)
        running.run(self.network, self.trace, self.scratch(), order)

    def score(self, scratch: Scratch | None = None) -> None:
        self.poll()
        running.score(self.network.readout, self.trace, scratch or self.scratch())

    def seen(self, variable: int) -> np.ndarray:
        """A variable's value at each position of each example, in one flat array."""
        values = self.trace.values[:, variable]
        return values[np.arange(values.shape[1]) < self.trace.sizes[:, None]]

    def tally(self, variable: int) -> np.ndarray:
        """How often a categorical variable has each value."""
        return np.bincount(self.seen(variable), minlength=self.layout.architecture.cardinality)

    def occurring(self, variable: int) -> list[int]:
        return np.flatnonzero(self.tally(variable)).tolist()

    def mean_logits(self) -> np.ndarray:
        """[position, label], over the examples that have a label there."""
        totals = np.zeros(self.trace.residuals.shape[1:], np.float32)
        running.add_logits(self.network.readout, self.trace, self.scratch(), totals)
        counts = (self.trace.targets != UNSCORED).sum(axis=0)
        return totals / np.maximum(counts, 1)[:, None]

    @property
    def loss(self) -> float:
        readout = self.network.readout
        weighted = float((self.trace.losses * self.trace.weights).sum())
        return weighted + _RIDGE / 2 * _dot(readout, readout)

    def mistakes(self) -> int:
        """How many labels are not ahead of all others, whatever their examples' weights."""
        trace = self.trace
        # The right label's residual is its probability less 1, times the weight.
        right = np.take_along_axis(trace.residuals, trace.targets[..., None], axis=2)[..., 0]
        doubtful = (trace.targets != UNSCORED) & (right <= -0.499 * trace.weights[:, None])
        lead = (right + trace.weights[:, None])[doubtful] - trace.residuals[doubtful].max(axis=1)
        return int((lead <= 1e-6).sum())

    def refit(self, iterations: int) -> None:
        """Improve the readout by preconditioned L-BFGS, which SciPy does not have."""
        scratch = self.scratch()
        readout = self.network.readout
        self.score(scratch)
        divide = inverse_curvature(self.trace, scratch, readout.shape)
        loss = self.loss
        gradient = self._gradient(scratch)
        history: list[tuple[np.ndarray, np.ndarray]] = []
        for _ in range(iterations):
            start = readout.copy()
            step = _direction(gradient, divide, history)
            for _ in range(_BACKTRACKS):
                readout[:] = start + step
                self.score(scratch)
                if (lowered := self.loss) < loss:
                    break
                step /= 4
            else:
                readout[:] = start
                self.score(scratch)
                return
            loss = lowered
            turn = self._gradient(scratch) - gradient
            gradient += turn
            if _dot(step, turn) > 0:
                history = [*history[1 - _MEMORY :], (step, turn)]

    def drop_idle_weights(self) -> None:
        """Zero the rows of the readout that vote at no labelled position."""
        is_scored = self.trace.targets != UNSCORED
        amounts = np.repeat(is_scored[..., None], len(self.trace.absent), axis=2).astype(np.float32)
        self.network.readout[self._by_row(amounts, True, self.scratch()) == 0] = 0

    def _gradient(self, scratch: Scratch) -> np.ndarray:
        return self._by_row(self.trace.residuals, False, scratch) + _RIDGE * self.network.readout

    def _by_row(self, amounts: np.ndarray, squared: bool, scratch: Scratch) -> np.ndarray:
        totals = aligned_zeros(*self.network.readout.shape)
        running.add_by_row(amounts, squared, self.trace, scratch, totals)
        return totals


def _direction(
    gradient: np.ndarray,
    divide: Callable[[np.ndarray], np.ndarray],
    history: list[tuple[np.ndarray, np.ndarray]],
) -> np.ndarray:
    """The two-loop recursion, over past steps and the changes of gradient that they made."""
    direction = -gradient
    shares = []
    for step, turn in reversed(history):
        curvature = _dot(step, turn)
        shares.append((_dot(step, direction) / curvature, curvature))
        direction -= shares[-1][0] * turn
    direction = divide(direction)
    if history:
        step, turn = history[-1]
        direction *= _dot(step, turn) / _dot(turn, divide(turn))
    for (step, turn), (share, curvature) in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(turn, direction) / curvature) * step
    return direction


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    # einsum, unlike BLAS, gives the same bits on any number of threads.
    return float(np.einsum("vcl,vcl", first, second))
