"""What training asks of a backend."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from tprog.learners.network.encoding import Examples


class Engine(Protocol):
    """Holds the parameters and Adam's moments of one or more restarts."""

    def load(self, restart: int, state: np.ndarray) -> None:
        """`state` is [3, parameters]: the values, and their gradients' mean and mean square."""

    def state(self, restart: int) -> np.ndarray:
        """As `load` takes it. Training on may overwrite it."""

    def train(
        self,
        examples: Examples,
        settings: np.ndarray,
        rngs: Sequence[np.random.Generator],
        batches: np.ndarray | None = None,
    ) -> np.ndarray:
        """Take a step for each row of `settings`, and return the losses [restarts, steps].

        Without `batches` [restarts, steps, batch size], it draws those that suit it.
        """

    def choices(self, restart: int) -> np.ndarray:
        """The weights that the last step sampled for every option of every choice."""

    def predict(
        self,
        restarts: Sequence[int],
        examples: Examples,
        setting: np.ndarray,
        rng: np.random.Generator | None,
    ) -> np.ndarray:
        """Each restart's labels, shaped as the targets, under one row of settings.

        Without `rng` there is no noise.
        """
