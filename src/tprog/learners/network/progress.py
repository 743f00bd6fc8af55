"""How far a restart has come. With the plan and the seed, this is all that resuming needs."""

from dataclasses import dataclass, field
from typing import Self

import msgspec
import numpy as np


class History(msgspec.Struct):
    """`losses` and `sparsity` have an entry for each stretch of steps that has run.

    `best_accuracy` is the hard network's on validation (F1, for entities) after `best_step` steps.
    """

    losses: list[float] = []
    sparsity: list[float] = []
    seconds: float = 0
    best_accuracy: float = -1
    best_step: int = 0
    done: bool = False


class _Saved(msgspec.Struct):
    history: History
    state: bytes
    best: bytes


@dataclass
class Progress:
    """`state` is as an `Engine` loads it, and `best` the parameters of the best snapshot."""

    state: np.ndarray
    best: np.ndarray
    history: History = field(default_factory=History)

    @classmethod
    def at_start(cls, parameters: np.ndarray) -> Self:
        return cls(np.stack([parameters, *np.zeros((2, len(parameters)), np.float32)]), parameters)

    def to_bytes(self) -> bytes:
        arrays = (array.astype("<f4").tobytes() for array in (self.state, self.best))
        return msgspec.msgpack.encode(_Saved(self.history, *arrays))

    @classmethod
    def from_bytes(cls, content: bytes, size: int) -> Self:
        """Raises ValueError if the content is damaged, or not that of `size` parameters."""
        try:
            saved = msgspec.msgpack.decode(content, type=_Saved)
        except msgspec.DecodeError as error:
            raise ValueError(str(error)) from error
        state = np.frombuffer(saved.state, "<f4").reshape(3, size)
        return cls(state, np.frombuffer(saved.best, "<f4").reshape(size), saved.history)
