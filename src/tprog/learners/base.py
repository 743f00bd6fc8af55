"""The contract that every learner keeps: `learn(problem, settings, monitor) -> candidates`.

A learner only proposes programs. `learning/selection.py` scores them on validation, builds the
front, applies `--max-entries` and supplies the constant program. So a learner may return nothing,
and may read `settings.max_entries` as a hint for which sizes are worth making.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from msgspec import Struct

from tprog.data.dataset import Problem
from tprog.learners.jobs import Errand, Inline, Workers
from tprog.program.program import Program
from tprog.settings import Settings
from tprog.support.monitor import Monitor

if TYPE_CHECKING:
    from tprog.settings import Vectors

T = TypeVar("T")


class Training(Struct, frozen=True):
    """How the network was trained that a program was read from.

    `options` are the network's, with every default filled in. `relaxed_accuracy` is on validation,
    before discretising. `loss` lists (step, mean training loss). `sparsity` is the share of sampled
    weights of discrete choices that were nearly zero, averaged over training. `refining_gain` is
    the accuracy on validation that was added after discretising.
    """

    options: dict[str, Any]
    relaxed_accuracy: float
    loss: list[tuple[int, float]]
    seconds_per_step: float
    sparsity: float
    refining_gain: float = 0


class HeldOut(Struct, frozen=True):
    """How a learner judged a size: on so many `examples`, each held out of one of its `fits`.

    `score` is accuracy or entity F1, and `loss` is what the choice weighed against size.
    """

    score: float
    loss: float
    examples: int
    fits: int


class Candidate(Struct, frozen=True):
    """A program fitted on the training data alone, so that validation can judge it.

    The `recommended` candidates are the learner's answers. The others fill in the front, and stand
    in when no answer is small enough. `refitted` is the program fitted again on the training and
    validation data together, which is delivered in its place. `doubt` is a warning for its head.
    """

    program: Program
    recommended: bool = True
    refitted: Program | None = None
    training: Training | None = None
    held_out: HeldOut | None = None
    doubt: str | None = None


class Slot(Protocol):
    """Where one unfinished job keeps its state."""

    def load(self) -> bytes | None: ...

    def save(self, state: bytes, /) -> None: ...


class Store(Protocol):
    """Where a learner keeps work by name, to go on from there when the run is resumed."""

    def get(self, name: str, kind: type[T]) -> T | None: ...

    def put(self, name: str, result: object) -> None: ...

    def slot(self, name: str) -> Slot | None: ...


class Oracle(Protocol):
    """The function that labelled the examples, which have up to `max_length` tokens of `alphabet`.

    It lives in the run's own process. Test inputs that it is asked about leave the test split.
    """

    alphabet: tuple[str, ...]
    max_length: int

    def ask(self, inputs: Sequence[Sequence[str]]) -> list[Any]:
        """Targets as a `Dataset` has them, or None for an input that the function does not take."""
        ...


@dataclass(frozen=True)
class Context:
    """What a run lends to a learner. Each learner takes what it has a use for."""

    # Programs to build on.
    start: Sequence[Program] = ()
    # Scales the work that the learner allows itself.
    effort: float = 1.0
    # The error rate on validation of an earlier learner's answer. One far behind it may give up.
    rival_error_rate: float | None = None
    # The word vectors that `settings.vectors` names, already read.
    vectors: "Vectors | None" = None
    # Defaults for the network's options, such as the sizes published for a task.
    network_defaults: Mapping[str, Any] = field(default_factory=dict)
    # Where jobs run: on the cores of `--jobs`, or on the cluster of `--scheduler`.
    workers: Workers = field(default_factory=Inline)
    # For work within the learner. The candidates that it returns are kept for it.
    checkpoints: Store | None = None
    # Labels further inputs, if the source is a task or a function.
    oracle: Oracle | None = None
    # What the run does next if this learner finds no exact program, for a worker to begin early.
    errand: Errand[Any] | None = None


NO_CONTEXT = Context()


class Learner(Protocol):
    """The function `learn` of a learner's package.

    One seed gives the same candidates, whatever the workers. When the monitor says stop, it soon
    returns what it has.
    """

    def __call__(
        self, problem: Problem, settings: Settings, monitor: Monitor, context: Context = NO_CONTEXT
    ) -> list[Candidate]: ...
