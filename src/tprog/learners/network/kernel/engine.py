"""The kernel as a training backend: it owns the memory that the compiled code works in."""

from collections.abc import Sequence
from math import prod

import numpy as np

from tprog.learners.network.architecture import Architecture, Kind
from tprog.learners.network.encoding import Examples, draw_batches
from tprog.learners.network.kernel import records, step
from tprog.learners.network.kernel.build import load_kernel
from tprog.learners.network.kernel.grid import PADDING
from tprog.learners.network.kernel.heads import head_columns
from tprog.learners.network.kernel.inputs import embedding_columns
from tprog.learners.network.kernel.lanes import LANES
from tprog.learners.network.kernel.mlps import UNIT_NOTES, mlp_columns
from tprog.learners.network.kernel.sampling import choice_vectors
from tprog.learners.network.kernel.sums import sum_columns
from tprog.learners.network.recipe import TUNED, Recipe

# Noise is read from a random place in a pool, which is drawn anew for each run of steps.
POOL_STARTS = 1 << 14
_SCORED_AT_ONCE = 256


class KernelEngine:
    """One restart. See `Engine`."""

    def __init__(self, architecture: Architecture, batch_size: int, recipe: Recipe = TUNED) -> None:
        a = architecture
        self._architecture = architecture
        self._kernel = load_kernel()
        self._batch_size = batch_size
        self._recipe = recipe
        self._state = np.zeros((4, a.size), np.float32)
        self._modules, saved, widest = _list_modules(a)
        blocks = [block for block in a.blocks.values() if block.role == "choice"]
        rows = [(block.offset, prod(block.shape[:-1]), block.shape[-1]) for block in blocks]
        self._choices = np.array(rows, np.int64).reshape(-1, 3)
        self._pending = np.zeros(a.words, bool)
        height = a.length + PADDING
        most_draws = height * max(a.noise_width("head"), a.cardinality) * LANES
        self._pool_size = POOL_STARTS + max(most_draws, a.end_of("choice"))

        width = a.categories * a.cardinality + a.numbers
        columns = {
            "stream": width,
            "stream_gradient": width,
            "saved": saved,
            "scratch": widest,
            "batch": records.BATCH_COLUMNS,
            "visible": a.length,
            "logits": a.labels,
        }
        self._memory = {name: _vectors(height * count) for name, count in columns.items()} | {
            "choices": _vectors(sum(choice_vectors(*row[1:]) for row in rows)),
            "parameters": self._state[step.PARAMETERS],
            "gradients": self._state[step.GRADIENTS],
            "weights": np.zeros(a.end_of("dense"), np.float32),
            "options": np.zeros(max(a.categories, a.numbers), np.int64),
            "units": np.zeros((len(self._modules), UNIT_NOTES), np.int64),
            "bias": a.distance_bias(),
            "sinusoids": np.tile(a.sinusoids().ravel(), a.layers),
        }
        fields = _describe(a) | {name: array.ctypes.data for name, array in self._memory.items()}
        self._net = np.zeros(1, records.NET)
        for name, value in (
            fields | {"stream_width": width, "clip_norm": recipe.clip_norm}
        ).items():
            self._net[name] = value

    def load(self, restart: int, state: np.ndarray) -> None:
        self._state[:3] = state

    def state(self, restart: int) -> np.ndarray:
        return self._state[:3]

    def choices(self, restart: int) -> np.ndarray:
        return self._memory["weights"][: self._architecture.end_of("choice")]

    def train(
        self,
        examples: Examples,
        settings: np.ndarray,
        rngs: Sequence[np.random.Generator],
        batches: np.ndarray | None = None,
    ) -> np.ndarray:
        (rng,) = rngs
        if batches is None:
            tiles = _tiled(
                draw_batches(examples.sizes, len(settings), self._batch_size, LANES, rng)
            )
        else:
            by_length = np.argsort(examples.sizes[batches[0]], kind="stable")
            tiles = _tiled(np.take_along_axis(batches[0], by_length, axis=1))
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
        batches = _tiled(order.reshape(-1, _SCORED_AT_ONCE))
        settings = np.repeat(setting, len(batches), axis=0)
        _, guesses = self._run(
            examples, batches, self.draw_noise(batches, rng), settings, step.SCORE
        )
        return guesses[None]

    def gradient(
        self, examples: Examples, setting: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """The loss on all examples as one batch, its gradient, and the noise that was used."""
        batches = _tiled(np.arange(len(examples))[None])
        noise = self.draw_noise(batches, rng)
        losses, _ = self._run(examples, batches, noise, setting, step.DIFFERENTIATE)
        gradient = self._state[step.GRADIENTS].copy()
        self._state[step.GRADIENTS] = 0
        return float(losses[0]), gradient, noise

    def draw_noise(
        self, batches: np.ndarray, rng: np.random.Generator | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A pool of Gumbel noise, and where in it each module of each tile starts."""
        shape = (*batches.shape[:2], len(self._modules) + 1)
        if rng is None:
            return np.zeros(self._pool_size, np.float32), np.zeros(shape, np.int64)
        # Exponentials are kept off 0, whose logarithm would be infinite.
        waits = np.maximum(rng.standard_exponential(self._pool_size, np.float32), 1e-12)
        return -np.log(waits), rng.integers(POOL_STARTS, size=shape)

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
        losses = np.zeros(len(batches), np.float32)
        guesses = np.zeros(examples.targets.shape if mode == step.SCORE else (0, 0), np.int32)
        self._kernel(
            self._net, self._modules, self._choices, self._state,
            examples.tokens, examples.targets, examples.sizes, batches,
            *noise, settings, weights, self._pending, losses, guesses, mode,
        )  # fmt: skip
        return losses, guesses


def _tiled(batches: np.ndarray) -> np.ndarray:
    """[steps, tiles, lanes], with -1 in the lanes that are left over."""
    spare = np.full((len(batches), -batches.shape[1] % LANES), -1)
    return np.hstack([batches, spare]).astype(np.int64).reshape(len(batches), -1, LANES)


def _vectors(count: int) -> np.ndarray:
    """Zeros for `count` vectors, starting on a cache line."""
    floats = np.zeros(count * LANES + 16, np.float32)
    return floats[-floats.ctypes.data % 64 // 4 :]


def _describe(a: Architecture) -> dict[str, int]:
    copied = (
        "length labels words embeddings inputs grid "
        "position_aware count_categories causal end_marker classifies padded_pooling"
    )
    return {name: getattr(a, name) for name in copied.split()} | {
        "k": a.cardinality,
        "numbers_at": a.categories * a.cardinality,
        "has_predicate": a.attention != "score",
        "has_score": a.attention != "categorical",
        "choices_end": a.end_of("choice"),
        "scores_end": a.end_of("score"),
        "positions_end": a.end_of("position"),
        "dense_end": a.end_of("dense"),
        "readout": a.blocks["readout"].offset,
    }


def _list_modules(a: Architecture) -> tuple[np.ndarray, int, int]:
    """The modules in running order, the columns that they save, and the most that one saves."""
    k = a.cardinality
    widths: dict[Kind, int] = {
        "head": head_columns(k, gated=a.attention == "uncertainty"),
        "sum": sum_columns(k),
        "mlp": mlp_columns(k, k),
        "numerical_mlp": mlp_columns(k, 1),
    }
    listed = [{"kind": records.EMBEDDING, "writes": i} for i in range(a.embeddings)]
    columns = [embedding_columns(k)] * a.embeddings
    for group in a.groups:
        blocks = {part: a.blocks.get(f"{group.name}.{part}") for part in records.PARTS}
        for i in range(group.count):
            places = {part: b.offset + i * prod(b.shape[1:]) for part, b in blocks.items() if b}
            wiring = {
                "kind": records.KINDS[group.kind],
                "categories": group.categories,
                "numbers": group.numbers,
                "writes": group.writes + i,
                "number": group.numbers + i,
            }
            listed.append(places | wiring)
            columns.append(widths[group.kind])
    modules = np.zeros(len(listed), records.MODULE)
    for name in records.MODULE.names or ():
        modules[name] = [module.get(name, 0) for module in listed]
    modules["index"] = np.arange(len(modules))
    modules["saved"] = np.cumsum(columns) - columns
    return modules, sum(columns), max(columns, default=0)
