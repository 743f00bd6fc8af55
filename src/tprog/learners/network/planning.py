"""From a problem and a user's options to everything that a restart needs."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import structs

from tprog.data.dataset import Dataset, Problem
from tprog.learners.network import budget
from tprog.learners.network.architecture import Architecture, count_markers
from tprog.learners.network.encoding import Examples, Vocabulary, encode
from tprog.learners.network.recipe import Recipe, published_options, recipe_for
from tprog.learners.network.schedule import Schedule
from tprog.learners.network.words import text_vocabulary, with_rare_words_hidden
from tprog.program.program import Program
from tprog.program.syntax import Scores
from tprog.program.values import sort_tokens
from tprog.settings import Options
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

if TYPE_CHECKING:
    from tprog.settings import Vectors

METHODS: dict[str, dict[str, Any]] = {
    "tp": {"sampler": "softmax", "attention": "categorical", "position_aware": False},
    "score": {"sampler": "softmax", "attention": "score", "position_aware": False},
    "atp": {"sampler": "transition", "attention": "uncertainty", "position_aware": True},
}
# Unless the user asks for more, larger alphabets are embedded and longer inputs cut into windows.
_DEFAULT_CARDINALITY = 64
_EMBEDDINGS = 4
_SAMPLE_TOKENS = 300_000
_SYMBOLS = {"layers": 3, "heads": 8, "mlps": 4}
_ALL_CATEGORICAL = {"layers": 2, "mlps": 1, "numerical_heads": 0, "numerical_mlps": 0}
_TEXT = {
    "tagging": {**_ALL_CATEGORICAL, "heads": 8, "cardinality": 32},
    "classification": {**_ALL_CATEGORICAL, "heads": 4, "cardinality": 64},
}


@dataclass(frozen=True, eq=False)
class Plan:
    """`options` has no None left. `frame` is the program without variables.

    `sample` is training input on which to list wide tables.
    `vectors` has a row for each id of the vocabulary. `start` holds the parameters that every
    restart begins with, and NaN for those that are drawn at random. Without it, every second
    restart of a classifier of text begins with `linear_start`.
    """

    options: Options
    architecture: Architecture
    recipe: Recipe
    schedule: Schedule
    batch_size: int
    restarts: int
    vocabulary: Vocabulary
    frame: Program
    train: Examples
    valid: Examples
    valid_data: Dataset
    sample: list[Sequence[str]]
    vectors: np.ndarray | None = None
    start: np.ndarray | None = None
    linear_start: np.ndarray | None = None

    @property
    def steps(self) -> int:
        return self.schedule.steps

    def start_of(self, restart: int) -> np.ndarray | None:
        return self.linear_start if self.start is None and restart % 2 else self.start


def make_plan(
    problem: Problem, options: Options, vectors: "Vectors | None", monitor: Monitor, local: bool
) -> Plan:
    train = problem.train
    given = {k: v for k, v in structs.asdict(options).items() if v is not None}
    counts = Counter(itertools.chain.from_iterable(train.sequences))
    if not counts:
        raise TprogError("The training data has no tokens, so there is nothing to learn from.")
    if not len(problem.valid):
        raise TprogError("The network needs validation examples. Give more data, or --valid.")
    recipe = recipe_for(given.get("optimizer", "tuned"), options.method)
    words = recipe.words(train.kind)
    end_marker = given.get("end_marker", not problem.causal)
    # A matter of capacity: tokens that do not fit one variable's categories must be embedded.
    markers = Vocabulary((), "exact", end_marker).markers
    embedded = len(counts) + len(markers) > given.get("cardinality", _DEFAULT_CARDINALITY)
    if embedded:
        vocabulary, rows = text_vocabulary(counts, words, end_marker, vectors)
    else:
        vocabulary = Vocabulary(sort_tokens(counts), "exact", end_marker)
        rows = None
        if vectors is not None:
            monitor.note(f"With only {len(counts)} distinct tokens, word vectors are not used.")

    longest = max(map(len, (train + problem.valid).sequences))
    sizes = _TEXT[train.kind] if embedded else _SYMBOLS
    if embedded and train.kind == "tagging":
        sizes = sizes | {"layers": recipe.tagger_layers}
    chosen = _sizes(sizes, METHODS[options.method] | given)
    chosen |= _extent(chosen, given, longest, vocabulary, embedded)
    window = chosen["window"]
    device = given.get("device", "cpu")
    if longest > window:
        monitor.note(f"Inputs of more than {window} tokens are read in windows of that length.")
    architecture = Architecture(
        layers=chosen["layers"],
        heads=chosen["heads"] - chosen["numerical_heads"],
        sums=chosen["numerical_heads"],
        mlps=chosen["mlps"] - chosen["numerical_mlps"],
        numerical_mlps=chosen["numerical_mlps"],
        cardinality=chosen["cardinality"],
        length=window + count_markers(end_marker),
        words=len(vocabulary),
        labels=len(problem.labels),
        embeddings=_EMBEDDINGS if embedded else 0,
        attention=chosen["attention"],
        position_aware=chosen["position_aware"],
        count_categories=chosen.setdefault("count_categories", False),
        causal=problem.causal,
        end_marker=end_marker,
        classifies=train.kind == "classification",
        padded_pooling=recipe.padded_pooling,
    )
    backend = "kernel" if device == "cpu" else "torch"
    chosen = {"backend": backend, "device": device, "end_marker": end_marker} | chosen
    if given.get("optimizer") == "published":
        chosen = published_options(chosen, len(train), train.kind if embedded else None) | chosen
    chosen = budget.defaults(architecture, counts.total(), len(train), given) | chosen
    resolved = Options(**chosen)
    budget.check_sums(architecture)
    if resolved.refine and (reason := budget.why_not_refine(architecture)):
        raise TprogError(f"--refine {reason}. Leave it out.")
    if local:
        windows = len(train) + counts.total() // window
        budget.check_machine(architecture, resolved, windows, chosen["restarts"])

    frame = Program(
        variables=(),
        readout=Scores((0,) * len(problem.labels), ()),
        labels=problem.labels,
        kind=train.kind,
        markers="both" if end_marker else "start",
        max_length=window,
        windowed=embedded or longest > window or "window" in given,
        tokenizer=train.tokenizer,
    )
    examples, valid = (
        encode(d, vocabulary, problem.labels, window) for d in (train, problem.valid)
    )
    if embedded and words.hides_rare:
        examples = with_rare_words_hidden(examples, vocabulary)
    linear_start = None
    if embedded and words.linear_start and chosen["restarts"] > 1:
        from tprog.learners.network.bag_of_words import bag_of_words

        linear_start = bag_of_words(architecture, examples, rows)
    stride = -(-counts.total() // _SAMPLE_TOKENS)
    return Plan(
        options=resolved,
        architecture=architecture,
        recipe=recipe,
        schedule=_schedule(chosen, recipe),
        batch_size=chosen["batch_size"],
        restarts=chosen["restarts"],
        vocabulary=vocabulary,
        frame=frame,
        train=examples,
        valid=valid,
        valid_data=problem.valid,
        sample=[tokens for tokens in train.sequences if tokens][::stride],
        vectors=rows,
        linear_start=linear_start,
    )


def _schedule(chosen: dict[str, Any], recipe: Recipe) -> Schedule:
    schedule = Schedule(
        **{name: chosen[name] for name in ("steps", "sampler", "temperature", "learning_rate")},
        weight_decay=recipe.weight_decay,
    )
    return replace(schedule, boost=1, cooldown=0) if recipe.constant_rate else schedule


def _sizes(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    chosen = defaults | given
    for name in ("heads", "mlps"):
        numerical = chosen.setdefault(f"numerical_{name}", chosen[name] // 2)
        chosen[name] = max(chosen[name], numerical)
    return chosen


def _extent(
    chosen: dict[str, Any],
    given: dict[str, Any],
    longest: int,
    vocabulary: Vocabulary,
    embedded: bool,
) -> dict[str, int]:
    """The window and the cardinality, which must cover its positions."""
    markers = count_markers(vocabulary.end_marker)
    room = chosen.get("cardinality", _DEFAULT_CARDINALITY) - markers
    window = min(longest, given.get("window", max(room, 1)))
    # Embeddings need two classes besides those of the markers.
    needed = max(window + markers, len(vocabulary.markers) + 2 if embedded else len(vocabulary))
    if given.get("cardinality", needed) < needed:
        raise TprogError(
            f"--cardinality {given['cardinality']} is too small: the markers, the tokens and "
            f"windows of {window} need {needed}. Raise it, or lower --window."
        )
    return {"window": window, "cardinality": max(needed, chosen.get("cardinality", 0))}
