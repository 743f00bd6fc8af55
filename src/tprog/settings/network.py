"""What a user can set about the network and its training."""

from contextlib import suppress
from typing import Annotated, Any, Literal, get_args

from msgspec import Struct

from tprog.settings.declaration import NETWORK, Option, check_options
from tprog.settings.value_types import Choice, Positive, Switch, Text, ValueType, Whole, is_positive
from tprog.support.errors import TprogError, did_you_mean

NetworkMethod = Literal["tp", "atp", "score"]
Backend = Literal["kernel", "torch"]
Sampler = Literal["softmax", "sparsemax", "transition"]
Attention = Literal["categorical", "score", "uncertainty"]
Optimizer = Literal["tuned", "published"]

NETWORK_METHODS: tuple[NetworkMethod, ...] = get_args(NetworkMethod)
_MODULES = Whole(0, 256)  # in one layer


class _Schedule(ValueType):
    """The temperatures at which annealing starts and ends."""

    metavar = "START,END"

    def convert(self, value: Any) -> Any:
        if isinstance(value, str):
            with suppress(ValueError):  # `complaint` names what is left as text
                return tuple(map(float, value.replace(",", " ").replace(":", " ").split()))
        return super().convert(value)

    def complaint(self, value: Any) -> str | None:
        is_pair = isinstance(value, tuple | list) and len(value) == 2
        if is_pair and all(map(is_positive, value)) and value[0] >= value[1]:
            return None
        return (
            f"cannot be {value!r:.80}. Give where it starts and ends, both above 0 and the end "
            "no higher, as in 3,0.01."
        )


class Options(Struct, frozen=True, kw_only=True):
    """The network's shape and training. Whatever is None follows the method and the data.

    `heads` and `mlps` include the numerical ones.
    """

    method: NetworkMethod = "atp"  # no option of its own: the run's method decides it
    backend: Annotated[
        Backend | None, Option(Choice(Backend), NETWORK, "What trains a network.")
    ] = None
    device: Annotated[str | None, Option(Text("cpu|cuda"), NETWORK, "Where PyTorch trains it.")] = (
        None
    )
    layers: Annotated[int | None, Option(Whole(1, 64), NETWORK, "The network's layers.")] = None
    heads: Annotated[int | None, Option(_MODULES, NETWORK, "Attention heads a layer.")] = None
    mlps: Annotated[int | None, Option(_MODULES, NETWORK, "MLPs a layer.")] = None
    numerical_heads: Annotated[
        int | None, Option(_MODULES, NETWORK, "How many heads are numerical. [default: half]")
    ] = None
    numerical_mlps: Annotated[
        int | None, Option(_MODULES, NETWORK, "How many MLPs are numerical. [default: half]")
    ] = None
    cardinality: Annotated[
        int | None, Option(Whole(2, 2**16, "K"), NETWORK, "Values of a variable.")
    ] = None
    sampler: Annotated[
        Sampler | None,
        Option(Choice(Sampler, "NAME"), NETWORK, "softmax, sparsemax or transition."),
    ] = None
    attention: Annotated[
        Attention | None,
        Option(Choice(Attention, "NAME"), NETWORK, "categorical, score or uncertainty."),
    ] = None
    position_aware: Annotated[
        bool | None, Option(Switch(), NETWORK, "Positions in numerical heads.")
    ] = None
    count_categories: Annotated[
        bool | None,
        Option(
            Switch(),
            NETWORK,
            "Let later modules read a numerical head's result as a category, unlike the papers'.",
            flag=False,
        ),
    ] = None
    end_marker: Annotated[
        bool | None, Option(Switch(), NETWORK, "Put a marker after the last token.", flag=False)
    ] = None
    optimizer: Annotated[
        Optimizer | None, Option(Choice(Optimizer), NETWORK, "published trains as the papers do.")
    ] = None
    learning_rate: Annotated[float | None, Option(Positive("RATE"), NETWORK, "Adam's rate.")] = None
    temperature: Annotated[
        tuple[float, float] | None,
        Option(_Schedule(), NETWORK, "The annealing schedule, such as 3,0.01."),
    ] = None
    steps: Annotated[int | None, Option(Whole(1, 10**9), NETWORK, "Training steps a restart.")] = (
        None
    )
    batch_size: Annotated[int | None, Option(Whole(1, 2**20), NETWORK, "Examples a step.")] = None
    restarts: Annotated[
        int | None, Option(Whole(1, 10**5), NETWORK, "At most so many restarts.")
    ] = None
    refine: Annotated[
        bool | None,
        Option(Switch(), NETWORK, "Search on from the best restarts. [default: unless --steps]"),
    ] = None
    window: Annotated[
        int | None, Option(Whole(1, 2**16), NETWORK, "Tokens a network sees at once.")
    ] = None

    def __post_init__(self) -> None:
        if self.method not in NETWORK_METHODS:
            hint = did_you_mean(str(self.method), NETWORK_METHODS)
            raise TprogError(f"Unknown --method {self.method!r}. {hint}")
        check_options(self)
        _check_included("heads", self.heads, self.numerical_heads)
        _check_included("mlps", self.mlps, self.numerical_mlps)
        if self.backend == "kernel" and self.device not in (None, "cpu"):
            raise TprogError(f"--device {self.device} needs --backend torch.")


def _check_included(name: str, total: int | None, numerical: int | None) -> None:
    if total is not None and numerical is not None and numerical > total:
        raise TprogError(
            f"--numerical-{name} {numerical} is more than --{name} {total}, "
            f"which includes them. Raise --{name}."
        )
