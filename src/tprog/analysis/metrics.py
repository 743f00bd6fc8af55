"""The contents of `metrics.json`, for everything that writes or reads them."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from tprog.analysis.answering import Thresholds
from tprog.analysis.verify import Verification
from tprog.data.scores import Scores
from tprog.program.program import Checked
from tprog.support.errors import TprogError


class FrontPoint(Struct, frozen=True):
    """A program's size and its scores on validation. Only taggers of entities have an `f1`.

    The text learner chooses on `loss`. That and `held_out`, the score, are on all that it held out.
    """

    entries: int
    variables: int
    accuracy: float
    f1: float | UnsetType = UNSET
    stage: str = ""
    chosen: bool = False
    held_out: float | UnsetType = UNSET
    loss: float | UnsetType = UNSET

    @property
    def measure(self) -> str:
        """The name of `score`."""
        return "accuracy" if self.f1 is UNSET else "F1"

    @property
    def score(self) -> float:
        return self.accuracy if self.f1 is UNSET else self.f1


class LearnerRecord(Struct, frozen=True):
    """Whether one of the method's learners was run on this data, and the reason."""

    name: str
    ran: bool
    why: str


class NetworkMetrics(Struct, frozen=True):
    """Accuracies are on validation. Those of one restart are of the best."""

    options: dict[str, Any]
    restart_accuracies: list[float]
    relaxed_accuracy: float
    discretising_loss: float
    sparsity: float
    refining_gain: float | UnsetType = UNSET


class TeacherMetrics(Struct, frozen=True):
    """`accuracy` is on the test data, if the user labelled that. `agreement` is the program's with
    the teacher, on so many `held_out` texts; it learned from so many `labelled` ones.
    """

    name: str
    accuracy: float | None
    agreement: float
    held_out: int
    labelled: int


class Metrics(Struct, frozen=True, kw_only=True):
    """The fields that `docs/usage.md` explains. Those that are UNSET are left out of the file.

    Every field has a default, so that a file from an earlier release opens, and `Metrics()` stands
    for a program that was saved without any.
    """

    train: Scores | None = None
    valid: Scores | None = None
    test: Scores | None = None
    confidence: Thresholds | UnsetType = UNSET
    cross_validated: float | UnsetType = UNSET
    refitted: bool = False
    verified: Verification | None = None
    checked: Checked | None = None
    counterexamples_added: int = 0
    lines: int = 0
    loc: int = 0
    variables: int = 0
    entries: int = 0
    front: list[FrontPoint] = []
    method: str | None = None
    stage: str | None = None
    learners: list[LearnerRecord] = []
    seed: int | None = None
    stopped_by: str | None = None
    seconds_per_step: float | UnsetType = UNSET
    loss: list[tuple[int, float]] | UnsetType = UNSET
    network: NetworkMetrics | UnsetType = UNSET
    teacher: TeacherMetrics | UnsetType = UNSET
    seconds: float | None = None
    model_checksum: str | UnsetType = UNSET

    @property
    def splits(self) -> dict[str, Scores]:
        """The scores that exist, the least seen data last."""
        named = {"training": self.train, "validation": self.valid, "test": self.test}
        return {name: scores for name, scores in named.items() if scores is not None}

    def to_dict(self) -> dict[str, Any]:
        """As `Result.metrics` has them, which is as the file reads back: with lists for tuples."""
        fields = json.loads(json.dumps(msgspec.to_builtins(self)))
        if self.verified is not None:
            fields["verified"]["summary"] = self.verified.summary
        return fields


def read_metrics(fields: Mapping[str, Any] | None) -> Metrics:
    try:
        return msgspec.convert(fields or {}, Metrics)
    except msgspec.ValidationError as error:
        raise TprogError(
            f"metrics.json is damaged: {error}. Restore it, or delete it to leave scores out."
        ) from None
