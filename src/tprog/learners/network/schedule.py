"""How the temperature, the sampler and the learning rate change from step to step."""

from dataclasses import dataclass

import numpy as np

from tprog.settings import Sampler

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
# The columns of a step's settings. Both rates include Adam's bias correction.
TEMPERATURE, SPARSE_SHARE, UNIFORM_SHARE, LOGIT_RATE, RATE, DECAY = range(6)
# Without noise, these settings make every choice its likeliest option.
HARD = np.array([[1e-14, 1, 0, 0, 0, 0]], np.float32)


@dataclass(frozen=True)
class Schedule:
    """Geometric annealing. `transition` is (τ₁, τ₂), between which sparsemax takes over.

    The learning rate falls linearly to zero over the last `cooldown` of the steps. Over the first
    half, that of choices and scores rises to `boost` times the rest: slow logits explore, and fast
    ones outgrow the noise. Weight decay is decoupled from the gradient.
    """

    steps: int
    sampler: Sampler
    temperature: tuple[float, float]
    learning_rate: float
    weight_decay: float = 0
    transition: tuple[float, float] = (0.3, 0.05)
    cooldown: float = 0.3
    boost: float = 5

    def settings(self, first: int, last: int) -> np.ndarray:
        """[last - first, 6]"""
        step = np.arange(first, last)
        start, end = self.temperature
        done = step / self.steps
        temperature = start * (end / start) ** (step / max(self.steps - 1, 1))
        if self.sampler == "transition":
            hot, cold = self.transition
            sparse_share = np.clip((hot - temperature) / (hot - cold), 0, 1)
        else:
            sparse_share = np.full(len(step), 1.0 if self.sampler == "sparsemax" else 0.0)
        rate = self.learning_rate * np.minimum(1, (1 - done) / (self.cooldown or 1e-12))
        beta1, beta2 = ADAM_BETAS
        corrected = rate * np.sqrt(1 - beta2 ** (step + 1)) / (1 - beta1 ** (step + 1))
        boosted = corrected * np.interp(done, [0, 0.5], [1, self.boost])
        heat = [temperature, sparse_share, temperature / start]
        return np.stack([*heat, boosted, corrected, rate * self.weight_decay], 1).astype(np.float32)
