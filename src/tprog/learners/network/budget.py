"""How much to train by default, and whether a size can be trained at all. Work is counted in
multiply-adds, never in seconds, so that one seed gives one result."""

from typing import Any

import psutil

from tprog.learners.network.architecture import MLP_UNITS, Architecture
from tprog.settings import Options
from tprog.support.errors import TprogError, require_extra

_MAX_SUM = 2**44
# A core does about 7e9 units of work a second. A run may take `_RESTARTS` times a restart's work.
_RESTART_WORK = 1.2e11
_TEXT_RESTART_WORK = 1.1e12
_TEXT_RESTARTS = 2
_RESTARTS = 6
# Where the best restarts are refined, that takes the place of most of the others.
_RESTARTS_BEFORE_REFINING = 2
_MOST_RESTARTS_BEFORE_REFINING = 4
_MOST_RESTARTS = 64
_STEPS_PER_LOGIT = 2
_LEAST_STEPS = 1500
_MOST_STEPS = 6000
_CLASSIFIER_EPOCHS = 6
_TAGGER_EPOCHS = 20
REFINED_RESTARTS = 2
REFINING_ROUNDS = 28
# Refining holds a position in a bit, a numerical MLP's step in two units, and a sum in 32 bits.
_MOST_REFINED_VALUES = 32
_MOST_REFINED_SUM = 2**16


def work_per_position(a: Architecture, length: float) -> float:
    """About how many multiply-adds the forward pass takes; a sampled cell counts as twenty."""
    k = a.cardinality
    branches = 2 if a.attention == "uncertainty" else 1
    read = k * a.categories / 2
    head = 3 * read + branches * (k * k + length * (k + 20)) + length * k
    total = 2 * read + k * (k if a.causal else k / length) + 4 * k
    number_mlp = MLP_UNITS * (k + 6) + 20 * k
    mlp = 2 * read + 2 * k * MLP_UNITS + number_mlp
    layer = a.heads * head + a.sums * total + a.mlps * mlp + a.numerical_mlps * number_mlp
    return a.layers * layer + a.categories * k * (a.labels + 2) + a.embeddings * k * 40


def defaults(a: Architecture, tokens: int, examples: int, given: dict[str, Any]) -> dict[str, Any]:
    """The batch size, steps, restarts and schedule, around whichever of them are `given`."""
    length = min(tokens / examples + a.marker_count, a.length)
    # An input longer than the window trains as several examples.
    examples = max(examples, tokens // a.length)
    per_example = work_per_position(a, length) * length
    if a.embeddings:
        batch_size = given.get("batch_size", 32)
        epochs = _CLASSIFIER_EPOCHS if a.classifies else _TAGGER_EPOCHS
        wanted = max(epochs * examples // batch_size, _LEAST_STEPS)
        restart_work = _TEXT_RESTART_WORK
        most_restarts = _TEXT_RESTARTS
    else:
        wanted = min(max(_STEPS_PER_LOGIT * a.end_of("choice"), _LEAST_STEPS), _MOST_STEPS)
        restart_work = _RESTART_WORK
        most_restarts = _MOST_RESTARTS
        # When work is short, more steps serve better than larger ones.
        batch_size = given.get("batch_size", 64 if wanted * 64 * per_example < restart_work else 32)
    per_step = per_example * batch_size
    steps = given.get("steps", int(max(min(wanted, restart_work / per_step), _LEAST_STEPS)))
    is_default = "steps" not in given and given.get("optimizer") != "published"
    refine = given.get("refine", is_default and not why_not_refine(a))
    allowed = _RESTARTS_BEFORE_REFINING if refine else _RESTARTS
    # Refining builds its chains around MLPs. Heads alone still depend on a lucky start.
    if refine and (a.mlps or a.numerical_mlps):
        most_restarts = _MOST_RESTARTS_BEFORE_REFINING
    # An even number keeps two cores busy to the end.
    affordable = 2 * int(allowed * restart_work / (steps * per_step) / 2)
    return {
        "batch_size": batch_size,
        "steps": steps,
        "restarts": min(max(affordable, 2), most_restarts),
        "refine": refine,
        "optimizer": "tuned",
        "learning_rate": 0.05,
        "temperature": (1.5, 0.05),
    }


def why_not_refine(a: Architecture) -> str | None:
    if a.embeddings or a.classifies or a.count_categories:
        return "works only on a network that labels each symbol, under --method tp, atp or score"
    if max(a.cardinality, a.labels) > _MOST_REFINED_VALUES:
        return f"allows at most {_MOST_REFINED_VALUES} labels, and that --cardinality"
    if a.sums and a.length**a.layers > _MOST_REFINED_SUM:
        return f"cannot hold {a.layers} layers of sums over {a.length} positions"
    return None if a.groups else "needs a head or an MLP"


def check_sums(a: Architecture) -> None:
    """Refuse a network whose numbers would overflow."""
    if a.sums and a.length**a.layers > _MAX_SUM:
        raise TprogError(
            f"{a.layers} layers of sums over {a.length} positions could overflow. "
            "Lower --layers or --window, or use --numerical-heads 0."
        )


def check_machine(a: Architecture, options: Options, examples: int, restarts: int) -> None:
    """Refuse a network that this machine cannot train. A GPU holds all `restarts` at once."""
    free = None
    at_once = 1
    if options.backend == "torch":
        require_extra("torch", "torch", "--backend torch")
        from tprog.learners.network.torch_engine import free_memory

        if (free := free_memory(options.device or "cpu")) is not None:
            at_once = restarts
    needed = _bytes_needed(a, options) * at_once + 8 * examples * a.length
    available = psutil.virtual_memory().available if free is None else free
    if needed > available:
        raise TprogError(
            f"This network needs about {needed / 2**30:,.1f} GB of memory, and "
            f"{available / 2**30:,.1f} GB are free. "
            "Lower --cardinality, --window, --layers, --heads or --batch-size."
        )


def _bytes_needed(a: Architecture, options: Options) -> int:
    """For one restart: parameters with their copies, activations, and the program's tables."""
    k = a.cardinality
    batch = options.batch_size or 1
    head = 16 if a.attention == "uncertainty" else 8
    layer = (head * a.heads + 5 * a.sums) * k + (a.mlps + a.numerical_mlps) * (4 * k + MLP_UNITS)
    floats = a.length * (a.layers * layer + 2 * a.categories * k + a.labels)
    # The kernel holds one tile of at most 16 sequences; PyTorch holds the batch, twice over.
    sequences = 2 * batch if options.backend == "torch" else 16
    tables = a.layers * k * k * (a.heads * 16 + a.mlps * 200)
    if a.mlps:
        tables += 32 * k**3
    return 48 * a.size + 4 * floats * sequences + 8 * batch * a.length + tables
