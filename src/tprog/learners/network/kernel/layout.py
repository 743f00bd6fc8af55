"""The modules that the kernel runs, and the memory that one thread runs them in."""

from math import prod

import numpy as np

from tprog.learners.network.architecture import MLP_UNITS, Architecture, Group, Kind
from tprog.learners.network.kernel import records
from tprog.learners.network.kernel.grid import FLOAT, PADDING, VECTOR, padded
from tprog.learners.network.kernel.heads import head_columns, head_notes
from tprog.learners.network.kernel.lanes import LANES
from tprog.learners.network.kernel.mlps import mlp_columns, mlp_notes
from tprog.learners.network.kernel.prefetch import CACHE_LINE, STACK_SHAPE
from tprog.learners.network.kernel.sampling import choice_vectors
from tprog.learners.network.kernel.sums import sum_columns
from tprog.learners.network.kernel.workspace import ROW_FIGURES, pitch

# A tile that saves more than this for its backward pass falls out of a core's share of the cache.
# It is not read from the machine, because a tile's shape decides which noise an example gets.
_MOST_SAVED_BYTES = 3e6
# A sequence on its own needs a few rows of vectors, or its products wait on their operands.
_LEAST_LONE_SIZE = 2 * LANES


def list_modules(a: Architecture) -> np.ndarray:
    """A `MODULE` record for each, in running order."""
    k = a.cardinality
    listed = [{"kind": records.EMBEDDING, "writes": i, "columns": k} for i in range(a.embeddings)]
    for group in a.groups:
        first = sum(module["columns"] for module in listed)
        listed += [module | {"group": first} for module in _list_group(a, group)]
    modules = np.zeros(len(listed), records.MODULE)
    for name in records.MODULE.names or ():
        modules[name] = [module.get(name, 0) for module in listed]
    modules["saved"] = np.cumsum(modules["columns"]) - modules["columns"]
    modules["notes"] = np.cumsum(modules["note_count"]) - modules["note_count"]
    draws = modules["kind"] != records.READ
    modules["draw"][draws] = np.arange(draws.sum())
    return modules


def _list_group(a: Architecture, group: Group) -> list[dict[str, int]]:
    """The group's reads, and then its modules."""
    k = a.cardinality
    reads = [_read(a, group, "reads", numerical=group.kind == "numerical_mlp")]
    read_columns = reads[0]["columns"]
    if group.kind == "sum":
        reads.append(_read(a, group, "value", numerical=True) | {"input": read_columns})
    columns: dict[Kind, int] = {
        "head": head_columns(k, gated=a.attention == "uncertainty"),
        "sum": sum_columns(k),
        "mlp": mlp_columns(k),
        "numerical_mlp": mlp_columns(k),
    }
    notes: dict[Kind, int] = {
        "head": head_notes(a.length, k),
        "sum": 0,
        "mlp": mlp_notes(k),
        "numerical_mlp": mlp_notes(k),
    }
    blocks = {part: a.blocks.get(f"{group.name}.{part}") for part in records.PARTS}
    modules = []
    for i in range(group.count):
        places = {part: b.offset + i * prod(b.shape[1:]) for part, b in blocks.items() if b}
        wiring = {
            "kind": records.KINDS[group.kind],
            "writes": group.writes + i,
            "number": group.numbers + i,
            "columns": columns[group.kind],
            "note_count": notes[group.kind],
            "input": i * read_columns // group.count,
            "value_input": read_columns + i,
            "width": reads[0]["width"],
        }
        modules.append(places | wiring)
    return reads + modules


def _read(a: Architecture, group: Group, part: str, numerical: bool) -> dict[str, int]:
    block = a.blocks[f"{group.name}.{part}"]
    count = prod(block.shape[:-1])
    width = 1 if numerical else a.cardinality
    # An MLP's two reads are one matrix, with nothing between them.
    spacing = width if group.kind == "mlp" else pitch(width)
    read = {
        "kind": records.READ,
        "reads": block.offset,
        "count": count,
        "options": block.shape[-1],
        "width": width,
        "pitch": spacing,
        "source_pitch": pitch(width),
        "columns": count * spacing,
        "note_count": 1 + block.shape[-1],
    }
    if numerical:
        return read | {"source": _numbers_at(a), "fixed": 1}
    return read | {"fixed": 0 if a.embeddings else a.inputs}


def _numbers_at(a: Architecture) -> int:
    return a.categories * pitch(a.cardinality)


def list_choices(a: Architecture) -> np.ndarray:
    """The offset, rows and width of each block of choices."""
    blocks = [block for block in a.blocks.values() if block.role == "choice"]
    rows = [(block.offset, prod(block.shape[:-1]), block.shape[-1]) for block in blocks]
    return np.array(rows, np.int64).reshape(-1, 3)


class Workspace:
    """A thread's `NET` record, and the memory that it points to. All threads use `shared`."""

    def __init__(
        self, a: Architecture, modules: np.ndarray, shared: dict[str, np.ndarray], clip_norm: float
    ) -> None:
        is_read = modules["kind"] == records.READ
        stream_width = _numbers_at(a) + a.numbers
        columns = {
            "stream": stream_width,
            "stream_gradient": stream_width,
            "saved": modules["columns"].sum(),
            "scratch": modules["columns"][~is_read].max(initial=0),
            "read_gradients": (modules["input"] + modules["columns"])[is_read].max(initial=0),
            "batch": records.BATCH_COLUMNS,
            "visible": a.length,
            "logits": a.labels,
        }
        vectors = {name: (a.length + PADDING) * count for name, count in columns.items()}
        vectors["choices"] = sum(choice_vectors(*row[1:]) for row in list_choices(a))
        # It holds the logits, or an MLP's inputs or first matrix.
        widest = max(a.labels, 2 * a.cardinality)
        vectors["transposed"] = (widest // LANES + 2 * PADDING) * max(a.length * LANES, MLP_UNITS)
        tallest = list_choices(a)[:, 1].max(initial=0) // LANES + a.length
        vectors["row_figures"] = (tallest + PADDING) * ROW_FIGURES
        vectors["bias"] = (a.length + PADDING) * a.length
        self._memory = shared | _allocate(vectors)
        self._memory["tile_notes"] = np.zeros_like(shared["step_notes"])
        self._memory["expected"] = np.zeros(STACK_SHAPE, np.int64)
        self._distance_bias = a.distance_bias()
        fields = {name: array.ctypes.data for name, array in self._memory.items()} | _describe(a)
        self.net = np.zeros(1, records.NET)
        for name, value in fields.items():
            self.net[name] = value
        self.net["clip_norm"] = clip_norm

    def arrange(self, abreast: int) -> None:
        """Get ready for tiles of so many sequences."""
        if self.net["abreast"] == abreast:
            return
        length = len(self._distance_bias)
        most_rows = rows_for(length, abreast)
        self.net["abreast"] = abreast
        # Sequences run abreast only while they are small, and then prefetching gains nothing.
        self.net["prefetches"] = abreast == 1
        self.net["span"] = LANES // abreast
        self.net["most_rows"] = most_rows
        by_key = np.zeros((length, padded(most_rows) * LANES), np.float32)
        by_key[:, : length * abreast] = self._distance_bias.T.repeat(abreast, axis=1)
        self._memory["bias"].view(np.float32)[: by_key.size] = by_key.ravel()


def rows_for(length: int, abreast: int) -> int:
    """The vectors in a column of a tile."""
    return -(-length * abreast // LANES)


def sequences_abreast(modules: np.ndarray, sizes: np.ndarray) -> int:
    """How many sequences of these sizes to put in a tile: one for each lane, if that fits."""
    saved_bytes = modules["columns"].sum() * sizes.mean() * VECTOR
    return 1 if saved_bytes > _MOST_SAVED_BYTES and sizes.mean() >= _LEAST_LONE_SIZE else LANES


def aligned_rows(count: int, size: int, place: int) -> np.ndarray:
    """Rows of at least `size` zeros, in each of which that `place` starts a cache line."""
    per_line = CACHE_LINE // FLOAT
    width = -(-size // per_line) * per_line
    memory = np.zeros(count * width + per_line, np.float32)
    start = -(memory.ctypes.data // FLOAT + place) % per_line
    return memory[start : start + count * width].reshape(count, width)


def _allocate(vectors: dict[str, int]) -> dict[str, np.ndarray]:
    """So many vectors of zeros for each name, each starting on a cache line.

    They share one array, because NumPy asks for huge pages only for large ones.
    """
    sizes = [-(-count * VECTOR // CACHE_LINE) * CACHE_LINE for count in vectors.values()]
    memory = np.zeros(sum(sizes) + CACHE_LINE, np.uint8)
    aligned = memory[-memory.ctypes.data % CACHE_LINE :]
    return dict(zip(vectors, np.split(aligned, np.cumsum(sizes[:-1])), strict=True))


def _describe(a: Architecture) -> dict[str, int]:
    copied = (
        "length labels words embeddings inputs categories numbers grid "
        "position_aware count_categories causal end_marker classifies padded_pooling"
    )
    return {name: getattr(a, name) for name in copied.split()} | {
        "k": a.cardinality,
        "numbers_at": _numbers_at(a),
        "has_predicate": a.attention != "score",
        "has_score": a.attention != "categorical",
        "choices_end": a.end_of("choice"),
        "scores_end": a.end_of("score"),
        "positions_end": a.end_of("position"),
        "dense_end": a.end_of("dense"),
        "readout": a.blocks["readout"].offset,
    }
