"""The kernel as a training backend."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from tprog.learners.network.architecture import Architecture
from tprog.learners.network.encoding import Examples, draw_batches
from tprog.learners.network.kernel import records, step
from tprog.learners.network.kernel.build import load_kernel
from tprog.learners.network.kernel.grid import PADDING
from tprog.learners.network.kernel.lanes import LANES
from tprog.learners.network.kernel.layout import (
    Workspace,
    aligned_rows,
    list_choices,
    list_modules,
    sequences_abreast,
)
from tprog.learners.network.kernel.update import GRADIENTS, PARAMETERS, SHARDS
from tprog.learners.network.recipe import TUNED, Recipe

# Noise is read from a random place in a pool, which is drawn anew for each run of steps.
POOL_STARTS = 1 << 14
_LEAST_DRAW = 2**-25
_SCORED_AT_ONCE = 256
# Positions times weights in a step of about a millisecond. A shorter one is not worth a handover.
_LEAST_SHARED_WORK = 1e7


class KernelEngine:
    """One restart. See `Engine`."""

    def __init__(
        self, architecture: Architecture, batch_size: int, recipe: Recipe = TUNED, threads: int = 1
    ) -> None:
        """More `threads` share each step's work, and change nothing in the result."""
        a = architecture
        self._architecture = architecture
        self._kernel = load_kernel()
        self._batch_size = batch_size
        self._recipe = recipe
        self._whole_state = aligned_rows(GRADIENTS + SHARDS, a.size, a.blocks["readout"].offset)
        self._state = self._whole_state[:, : a.size]
        self._weights = aligned_rows(1, a.end_of("dense"), a.blocks["readout"].offset)[0]
        self._modules = list_modules(a)
        self._choices = list_choices(a)
        self._pending = np.zeros(a.words, bool)
        most_draws = (a.length + PADDING) * max(a.noise_width("head"), a.cardinality) * LANES
        self._pool_size = POOL_STARTS + max(most_draws, a.end_of("choice"))
        shared = {
            "parameters": self._state[PARAMETERS],
            "weights": self._weights,
            "step_notes": np.zeros(self._modules["note_count"].sum(), np.int64),
            "sinusoids": np.tile(a.sinusoids().ravel(), a.layers),
        }
        work = batch_size * a.length * len(self._weights)
        is_shared = threads >= SHARDS and work >= _LEAST_SHARED_WORK
        self._workspaces = [
            Workspace(a, self._modules, shared, recipe.clip_norm)
            for _ in range(SHARDS if is_shared else 1)
        ]

    def load(self, restart: int, state: np.ndarray) -> None:
        self._state[:3] = state

    def state(self, restart: int) -> np.ndarray:
        return self._state[:3]

    def choices(self, restart: int) -> np.ndarray:
        return self._weights[: self._architecture.end_of("choice")]

    def train(
        self,
        examples: Examples,
        settings: np.ndarray,
        rngs: Sequence[np.random.Generator],
        batches: np.ndarray | None = None,
    ) -> np.ndarray:
        (rng,) = rngs
        if batches is None:
            batches = draw_batches(examples.sizes, len(settings), self._batch_size, LANES, rng)[
                None
            ]
        by_length = np.argsort(examples.sizes[batches[0]], kind="stable")
        tiles = self._tiled(examples, np.take_along_axis(batches[0], by_length, axis=1))
        losses, _ = self._run(examples, tiles, self.draw_noise(tiles, rng), settings, step.TRAIN)
        return losses[None]

    def predict(
        self,
        restarts: Sequence[int],
        examples: Examples,
        setting: np.ndarray,
        rng: np.random.Generator | None,
    ) -> np.ndarray:
        order = np.argsort(examples.sizes, kind="stable")
        order = np.append(order, np.full(-len(order) % _SCORED_AT_ONCE, -1))
        batches = self._tiled(examples, order.reshape(-1, _SCORED_AT_ONCE))
        settings = np.repeat(setting, len(batches), axis=0)
        _, guesses = self._run(
            examples, batches, self.draw_noise(batches, rng), settings, step.SCORE
        )
        return guesses[None]

    def gradient(
        self, examples: Examples, setting: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """The loss on all examples as one batch, its gradient, and the noise that was used."""
        batches = self._tiled(examples, np.arange(len(examples))[None])
        noise = self.draw_noise(batches, rng)
        losses, _ = self._run(examples, batches, noise, setting, step.DIFFERENTIATE)
        gradient = self._state[GRADIENTS:].sum(axis=0)
        self._state[GRADIENTS:] = 0
        return float(losses[0]), gradient, noise

    def draw_noise(
        self, batches: np.ndarray, rng: np.random.Generator | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A pool of Gumbel noise, and where in it each module of each tile starts."""
        drawing = np.count_nonzero(self._modules["kind"] != records.READ)
        shape = (*batches.shape[:2], drawing + 1)
        if rng is None:
            return np.zeros(self._pool_size, np.float32), np.zeros(shape, np.int64)
        # Uniform draws are kept off 0, whose logarithm would be infinite.
        pool = rng.random(self._pool_size, np.float32)
        np.maximum(pool, _LEAST_DRAW, out=pool)
        for _ in range(2):
            np.negative(np.log(pool, out=pool), out=pool)
        return pool, rng.integers(POOL_STARTS, size=shape)

    def _tiled(self, examples: Examples, batches: np.ndarray) -> np.ndarray:
        """[steps, tiles, abreast], with -1 in the places that are left over."""
        abreast = sequences_abreast(self._modules, examples.sizes)
        spare = np.full((len(batches), -batches.shape[1] % abreast), -1)
        return np.hstack([batches, spare]).astype(np.int64).reshape(len(batches), -1, abreast)

    def _run(
        self,
        examples: Examples,
        batches: np.ndarray,
        noise: tuple[np.ndarray, np.ndarray],
        settings: np.ndarray,
        mode: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each step's loss and, when scoring, each example's labels."""
        counts = (examples.targets[batches] >= 0).sum(axis=-1) * (batches >= 0)
        if self._recipe.loss_by_sequence:
            divisors = counts * (counts > 0).sum(axis=(1, 2), keepdims=True)
        else:
            divisors = np.broadcast_to(counts.sum(axis=(1, 2), keepdims=True), counts.shape)
        weights = np.ascontiguousarray(1 / np.maximum(divisors, 1), np.float32)
        losses = np.zeros((len(batches), SHARDS), np.float32)
        guesses = np.zeros(examples.targets.shape if mode == step.SCORE else (0, 0), np.int32)
        arguments = (
            self._modules, self._choices, self._whole_state,
            examples.tokens, examples.targets, examples.sizes, batches,
            *noise, settings, weights, self._pending, losses, guesses, mode,
        )  # fmt: skip
        for space in self._workspaces:
            space.arrange(batches.shape[2])
        runs = [partial(self._kernel, space.net, *arguments) for space in self._workspaces]
        phases = len(batches) * step.PHASES
        if len(runs) == 1:
            runs[0](0, phases)
        else:
            _run_side_by_side(runs, phases)
        return losses.sum(axis=1), guesses


def _run_side_by_side(runs: Sequence[Callable[[int, int], None]], phases: int) -> None:
    """Run each step's shards in a thread each. The first is this one, and does the rest too."""
    own, *others = runs
    done = 0
    with ThreadPoolExecutor(len(others)) as pool:
        for first in range(1, phases, step.PHASES):
            own(done, first)
            shards = [pool.submit(run, at, at + 1) for at, run in enumerate(others, first + 1)]
            own(first, first + 1)
            for shard in shards:
                shard.result()
            done = first + SHARDS
    own(done, phases)
