"""PyTorch as a training backend, for any number of restarts in one batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tprog.learners.network import schedule
from tprog.learners.network.architecture import Architecture
from tprog.learners.network.encoding import Examples, draw_batches
from tprog.learners.network.model import Heat, Network, cross_entropy
from tprog.learners.network.recipe import TUNED, Recipe
from tprog.support.errors import TprogError

# The fewest examples that are scored in one pass.
_SCORED_AT_ONCE = 64


def free_memory(device: str) -> int | None:
    """Bytes free on a GPU, or None for a device that uses the host's. Checks that it works."""
    try:
        torch.Generator(device)
        (torch.zeros(1, device=device) + 1).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).strip().splitlines()[0]
        raise TprogError(
            f"PyTorch cannot use --device {device}: {reason} Leave it out to train on the CPU."
        ) from error
    return torch.cuda.mem_get_info(device)[0] if torch.device(device).type == "cuda" else None


class TorchEngine:
    """See `Engine`. Between the first and last step of `train`, the host reads nothing back."""

    def __init__(
        self,
        architecture: Architecture,
        batch_size: int,
        recipe: Recipe = TUNED,
        restarts: int = 1,
        device: str = "cpu",
    ) -> None:
        self._architecture = architecture
        self._batch_size = batch_size
        self._recipe = recipe
        self._device = device
        self._network = Network(architecture, device)
        self._state = torch.zeros(3, restarts, architecture.size, device=device)
        self._sampled: dict[str, Tensor] = {}

    def load(self, restart: int, state: np.ndarray) -> None:
        self._state[:, restart] = torch.tensor(state)

    def state(self, restart: int) -> np.ndarray:
        return self._state[:, restart].cpu().numpy()

    def choices(self, restart: int) -> np.ndarray:
        parts = [weights[restart].flatten() for weights in self._sampled.values()]
        return torch.cat(parts).cpu().numpy() if parts else np.zeros(0, np.float32)

    def train(
        self,
        examples: Examples,
        settings: np.ndarray,
        rngs: Sequence[np.random.Generator],
        batches: np.ndarray | None = None,
    ) -> np.ndarray:
        if batches is None:
            # Text is batched by length; other data mixes lengths, as its tasks depend on them.
            size = self._batch_size
            alike = size if self._architecture.embeddings else 1
            batches = np.stack(
                [draw_batches(examples.sizes, len(settings), size, alike, r) for r in rngs]
            )
        batches = batches.swapaxes(0, 1)  # [steps, restarts, batch]
        lengths = examples.sizes[batches].max(axis=-1).tolist()
        tokens, targets, sizes = self._upload(examples.take(batches))
        generators = [self._generator(rng) for rng in rngs]
        losses = []
        for step, setting in enumerate(settings.tolist()):
            n = max(lengths[step])
            batch = tokens[step, ..., :n], targets[step, ..., :n], sizes[step]
            # Each restart draws for its own length, so its noise ignores who runs beside it.
            pairs = zip(generators, lengths[step], strict=True)
            draws = [self._noise(g, self._batch_size, own, n) for g, own in pairs]
            losses.append(self._step(batch, draws, setting))
        return torch.stack(losses, dim=1).cpu().numpy()

    @torch.no_grad()
    def predict(
        self,
        restarts: Sequence[int],
        examples: Examples,
        setting: np.ndarray,
        rng: np.random.Generator | None,
    ) -> np.ndarray:
        heat = Heat(*setting[0, :3].tolist())

        def labels_of(parameters: Tensor, tokens: Tensor, sizes: Tensor, *noise: Tensor) -> Tensor:
            logits, _ = self._logits(parameters, tokens, sizes, noise[0], noise[1], heat)
            return logits.argmax(-1)

        generator = self._generator(rng) if rng else None
        parameters = self._state[0, list(restarts)]
        order = np.argsort(examples.sizes, kind="stable")
        by_length = examples.take(order)
        tokens, _, sizes = self._upload(by_length)
        guesses = tokens.new_zeros(len(restarts), *tokens.shape)
        at_once = max(self._batch_size, _SCORED_AT_ONCE)
        for first in range(0, len(order), at_once):
            part = slice(first, first + at_once)
            n = int(by_length.sizes[part].max())
            noise = self._noise(generator, len(order[part]), n, n)
            shared = (tokens[part, :n], sizes[part], *noise)
            labels = torch.func.vmap(labels_of, (0, None, None, None, None))(parameters, *shared)
            guesses[:, part, : labels.shape[-1]] = labels
        return guesses.cpu().numpy()[:, np.argsort(order)]

    def _upload(self, examples: Examples) -> list[Tensor]:
        arrays = (examples.tokens, examples.targets, examples.sizes)
        return [torch.tensor(array, dtype=torch.int64, device=self._device) for array in arrays]

    def _generator(self, rng: np.random.Generator) -> torch.Generator:
        return torch.Generator(self._device).manual_seed(int(rng.integers(2**62)))

    def _noise(
        self, generator: torch.Generator | None, batch: int, length: int, padded: int
    ) -> tuple[Tensor, Tensor]:
        """Gumbel noise for the choices, and for each position."""

        def draw(*shape: int) -> Tensor:
            if generator is None:
                return torch.zeros(shape, device=self._device)
            uniform = torch.rand(shape, generator=generator, device=self._device)
            return uniform.clamp_(min=1e-12).log_().neg_().log_().neg_()

        choices = draw(self._architecture.end_of("choice"))
        positions = draw(batch, length, sum(self._network.noise_widths))
        if padded > length:
            positions = functional.pad(positions, (0, 0, 0, padded - length))
        return choices, positions

    def _logits(
        self,
        parameters: Tensor,
        tokens: Tensor,
        sizes: Tensor,
        choice_noise: Tensor,
        noise: Tensor,
        heat: Heat,
    ) -> tuple[Tensor, dict[str, Tensor]]:
        network = self._network
        blocks = self._architecture.blocks
        weights = network.weights(parameters, choice_noise, heat)
        logits = network.logits(weights, network.stream(weights, tokens, sizes, noise, heat), sizes)
        return logits, {k: w.detach() for k, w in weights.items() if blocks[k].role == "choice"}

    def _step(
        self,
        batch: tuple[Tensor, Tensor, Tensor],
        draws: list[tuple[Tensor, Tensor]],
        setting: list[float],
    ) -> Tensor:
        def loss_of(
            parameters: Tensor, tokens: Tensor, targets: Tensor, sizes: Tensor, *noise: Tensor
        ) -> tuple[Tensor, dict[str, Tensor]]:
            heat = Heat(*setting[:3])
            logits, sampled = self._logits(parameters, tokens, sizes, noise[0], noise[1], heat)
            return cross_entropy(logits, targets, self._recipe.loss_by_sequence), sampled

        parameters = self._state[0].detach().requires_grad_()
        if len(draws) == 1:  # vmap costs time of its own
            loss, sampled = loss_of(parameters[0], *(x[0] for x in batch), *draws[0])
            losses = loss[None]
            self._sampled = {name: w[None] for name, w in sampled.items()}
        else:
            noise = [torch.stack(part) for part in zip(*draws, strict=True)]
            losses, self._sampled = torch.func.vmap(loss_of)(parameters, *batch, *noise)
        (gradient,) = torch.autograd.grad(losses.sum(), parameters)
        self._update(gradient, batch[0], setting)
        return losses.detach()

    def _update(self, gradient: Tensor, tokens: Tensor, setting: list[float]) -> None:
        """Adam, clipped for each restart alone. Of the embeddings, only the batch's words move."""
        a = self._architecture
        dense = self._architecture.end_of("dense")
        norm = gradient[:, :dense].norm(dim=1, keepdim=True)
        gradient *= (self._recipe.clip_norm / (norm + 1e-12)).clamp(max=1)
        logit_rate, rate, decay = setting[schedule.LOGIT_RATE :]
        logits = slice(a.end_of("score"))
        rest = slice(a.end_of("score"), dense)
        _adam(self._state[..., logits], gradient[:, logits], logit_rate, decay)
        _adam(self._state[..., rest], gradient[:, rest], rate, decay)
        if a.embeddings:
            table = self._state[..., dense:].unflatten(-1, (a.words, -1))
            restarts = torch.arange(len(tokens), device=self._device)[:, None]
            words = tokens.flatten(1)
            # A repeated word is updated once, because all its copies get the same new values.
            rows = table[:, restarts, words]
            gradients = gradient[:, dense:].unflatten(-1, (a.words, -1))[restarts, words]
            _adam(rows, gradients, rate, 0)
            table[:, restarts, words] = rows


def _adam(state: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
    values, mean, square = state
    beta1, beta2 = schedule.ADAM_BETAS
    mean.lerp_(gradient, 1 - beta1)
    square.lerp_(gradient * gradient, 1 - beta2)
    values -= rate * mean / (square.sqrt() + schedule.ADAM_EPSILON) + decay * values
