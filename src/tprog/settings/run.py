"""What a run was asked to do, checked before any work starts."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct, field

from tprog.program.program import Program
from tprog.program.values import Label
from tprog.settings.declaration import LEARNING, RUNNING, Option, check_options, recorded
from tprog.settings.network import NETWORK_METHODS, NetworkMethod, Options
from tprog.settings.value_types import (
    Choice,
    Positive,
    Probability,
    Switch,
    Text,
    ValueType,
    Whole,
    is_positive,
    plain,
)
from tprog.settings.values import Start, Vectors
from tprog.support.errors import TprogError, as_flag

Method = Literal["auto", "search", NetworkMethod]
Seed = Annotated[int, Option(Whole(0), LEARNING, "Decides every random choice.")]

MAX_JOBS = 1024
ALL_CORES = -1


class _ClassWeights(ValueType):
    metavar = "balanced"

    def convert(self, value: Any) -> Any:
        return value

    def complaint(self, value: Any) -> str | None:
        if isinstance(value, Mapping) and all(map(is_positive, value.values())):
            return None
        if isinstance(value, str) and value == "balanced":
            return None
        return (
            f"cannot be {value!r:.80}. Give 'balanced', or from Python a dict from labels to "
            "weights above 0."
        )


class _SavedProgram(ValueType):
    """The command takes a folder, which `tprog.learn` opens."""

    metavar = "DIR"

    def complaint(self, value: Any) -> str | None:
        if isinstance(value, Program | Start):
            return None
        return "must be a Program, such as result.program, or its folder."


class _Texts(ValueType):
    metavar = "FILE"

    def __init__(self, noun: str) -> None:
        self.noun = noun

    def complaint(self, value: Any) -> str | None:
        if isinstance(value, str):
            return None
        if isinstance(value, tuple) and all(isinstance(text, str) for text in value):
            return None
        return f"takes a file, or from Python a list of {self.noun}."


class _Teacher(ValueType):
    metavar = "NAME"

    def convert(self, value: Any) -> Any:
        return plain(value)

    def complaint(self, value: Any) -> str | None:
        if isinstance(value, str) or callable(value):
            return None
        return f"takes a model's name or folder, or a function, not {value!r:.80}."


class Settings(Struct, frozen=True, kw_only=True):
    """`network` holds the fields of the network's `Options` that were given.

    Once the data is read, `rules` is replaced by plain lines, which learners and the record get.
    """

    method: Annotated[
        str,
        Option(
            Choice(Method, "NAME"),
            LEARNING,
            "auto, search, or one of the papers' networks: tp, atp or score.",
        ),
    ] = "auto"
    seed: Seed = 0
    max_entries: Annotated[
        int | None,
        Option(Whole(1), LEARNING, "The largest size, in table cells, words and weights."),
    ] = None
    class_weight: Annotated[
        str | Mapping[Label, float] | None,
        Option(_ClassWeights(), LEARNING, "Let rare labels count as much as common."),
    ] = None
    min_confidence: Annotated[
        float | None, Option(Probability(), LEARNING, 'Answer "unsure" below this probability.')
    ] = None
    causal: Annotated[
        bool | None, Option(Switch(), LEARNING, "Let no answer use later tokens.")
    ] = None
    vectors: Annotated[
        str | Vectors | None,
        Option(Text("FILE|glove", also=(Vectors,)), LEARNING, "Word vectors, as a text file."),
    ] = None
    init: Annotated[
        Program | Start | None, Option(_SavedProgram(), LEARNING, "Start from this saved program.")
    ] = None
    rules: Annotated[
        str | tuple[str, ...] | None,
        Option(_Texts("its lines"), LEARNING, "Lines of 'ignore: WORD ...' and 'PHRASE -> LABEL'."),
    ] = None
    whole_words: Annotated[
        bool | None, Option(Switch(), LEARNING, "Let no prefix or suffix vote.")
    ] = None
    teacher: Annotated[
        str | Callable[[str], Any] | None,
        Option(_Teacher(), LEARNING, "A hub model, a folder or FILE.py:FUNCTION to label texts."),
    ] = None
    unlabelled: Annotated[
        str | tuple[str, ...] | None,
        Option(_Texts("texts"), LEARNING, "Texts for the teacher to label.", recorded=False),
    ] = None
    network: dict[str, Any] = field(default_factory=dict)
    time: Annotated[
        float | None,
        Option(
            Positive("SECONDS", "a number of seconds"),
            RUNNING,
            "Stop then, with the best program so far.",
            recorded=False,
        ),
    ] = None
    jobs: Annotated[
        int | None,
        Option(
            Whole(1, MAX_JOBS, also=(ALL_CORES,)),
            RUNNING,
            "Jobs at once. [default: all cores]",
            recorded=False,
        ),
    ] = None
    scheduler: Annotated[
        str | None,
        Option(
            Text("ADDRESS", also=(object,)),  # Dask also takes any of its kinds of cluster
            RUNNING,
            "Search and train on this Dask cluster.",
            recorded=False,
        ),
    ] = None

    def __post_init__(self) -> None:
        check_options(self)
        Options(**self.network)
        if (self.teacher is None) != (self.unlabelled is None):
            raise TprogError("--teacher labels the texts of --unlabelled. Give both, or neither.")
        if self.method in NETWORK_METHODS:
            for name in ("max_entries", "class_weight", "rules", "whole_words"):
                if getattr(self, name) is not None:
                    raise TprogError(
                        f"{as_flag(name)} needs --method auto or search: "
                        f"{self.method} trains the papers' network."
                    )

    @property
    def job_count(self) -> int:
        return count_jobs(self.jobs)

    def record(self) -> dict[str, Any]:
        """The settings that decide which program comes out, as JSON without any folder's name."""
        record = recorded(self) | self.network
        if isinstance(self.class_weight, Mapping):
            weights = self.class_weight.items()
            record["class_weight"] = {str(label): float(weight) for label, weight in weights}
        if self.vectors is not None:
            record["vectors"] = Path(self.vectors).name if isinstance(self.vectors, str) else None
        if self.teacher is not None:
            record["teacher"] = _teacher_name(self.teacher)
        if self.init is not None:
            record["init"] = _digest(self.init) if isinstance(self.init, Program) else None
        record = {name: value for name, value in record.items() if value is not None}
        return msgspec.json.decode(msgspec.json.encode(record))


def count_jobs(jobs: int | None) -> int:
    """None and -1 stand for every core that this process may use."""
    if jobs is not None and jobs != ALL_CORES:
        return jobs
    from joblib import cpu_count

    return cpu_count() or os.cpu_count() or 1


def _teacher_name(teacher: str | Callable[[str], Any]) -> str:
    if not isinstance(teacher, str):
        return getattr(teacher, "__name__", type(teacher).__name__)
    is_local = ":" in teacher or os.path.lexists(teacher)
    return Path(teacher).absolute().name if is_local else teacher


def _digest(program: Program) -> str:
    import hashlib

    from tprog.program.storage import to_json

    return hashlib.sha256(to_json(program).encode()).hexdigest()[:16]
