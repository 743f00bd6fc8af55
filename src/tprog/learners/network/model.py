"""The network in PyTorch, to be read beside the papers. Equation numbers are those of
*Adaptive Transformer Programs*.

It is a pure function of parameters and noise, so that `torch.func.vmap` can run many restarts
at once and tests can give it the kernel's noise. Axes: b batch, h head or MLP, i query position,
j key position, v variable, and c, d categories.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, einsum
from torch.nn import functional

from tprog.learners.network.architecture import (
    DIVERGENCE_FLOOR,
    FORBIDDEN,
    MATCH_FLOOR,
    NO_MATCH,
    TIE_BREAK,
    Architecture,
    Group,
)
from tprog.learners.network.encoding import UNSCORED


@dataclass(frozen=True)
class Heat:
    """The temperature τ, sparsemax's share α (7), and the uniform share of A_ref (B.2.1)."""

    temperature: float
    sparse_share: float
    uniform_share: float


@dataclass(frozen=True)
class Stream:
    """The disentangled residual stream: `categories` [b, i, v, c] and `numbers` [b, i, v]."""

    categories: Tensor
    numbers: Tensor


def sparsemax(z: Tensor) -> Tensor:
    """The point of the simplex closest to each row (6)."""
    with torch.no_grad():
        ranks = torch.arange(1, z.shape[-1] + 1, device=z.device)
        thresholds = (z.sort(descending=True).values.cumsum(-1) - 1) / ranks
        support = (z > thresholds.amax(-1, keepdim=True)).to(z.dtype)
    threshold = ((z * support).sum(-1, keepdim=True) - 1) / support.sum(-1, keepdim=True)
    return (z - threshold) * support


def sample(logits: Tensor, noise: Tensor, heat: Heat) -> Tensor:
    """The smooth transition from Gumbel-softmax to Gumbel-sparsemax (4, 5, 8)."""
    z = logits + noise
    alpha = heat.sparse_share
    if alpha == 0:
        return (z / heat.temperature).softmax(-1)
    # Cold logits are huge, and sparsemax would lose its "- 1" among them.
    z = (z - z.amax(-1, keepdim=True).detach()) / heat.temperature
    return sparsemax(z) if alpha == 1 else torch.lerp(z.softmax(-1), sparsemax(z), alpha)


def jensen_shannon(p: Tensor, q: Tensor) -> Tensor:
    """(9)"""
    log_p, log_q, log_mean = ((x + DIVERGENCE_FLOOR).log() for x in (p, q, (p + q) / 2))
    return (p * (log_p - log_mean) + q * (log_q - log_mean)).sum(-1, keepdim=True) / 2


def perceptron(x: Tensor, hidden: Tensor, output: Tensor) -> Tensor:
    """[h, ..., inputs] to [h, ..., outputs]. Each matrix has its bias as the last row."""
    units = torch.baddbmm(hidden[:, -1:], x.flatten(1, -2), hidden[:, :-1]).relu()
    return torch.baddbmm(output[:, -1:], units, output[:, :-1]).unflatten(1, x.shape[1:-1])


class Network:
    def __init__(self, architecture: Architecture, device: torch.device | str = "cpu") -> None:
        self.architecture = architecture
        self._bias = torch.tensor(architecture.distance_bias(), device=device)
        self._sinusoids = torch.tensor(architecture.sinusoids(), device=device)

    @property
    def noise_widths(self) -> list[int]:
        """Gumbel draws at each position: for the embeddings, and then for each group."""
        a = self.architecture
        groups = [group.count * a.noise_width(group.kind) for group in a.groups]
        return [a.embeddings * a.cardinality, *groups]

    def weights(self, parameters: Tensor, noise: Tensor, heat: Heat) -> dict[str, Tensor]:
        """Sample each choice once for the whole batch; `noise` covers the choices."""
        a = self.architecture
        weights = {}
        parts = parameters.split([math.prod(block.shape) for block in a.blocks.values()])
        for (name, block), part in zip(a.blocks.items(), parts, strict=True):
            values = part.view(block.shape)
            if block.role == "choice":
                values = sample(values, noise[block.span].view(block.shape), heat)
            elif block.role == "position":
                # Rounded to the grid going forward, with a straight-through gradient.
                values = values + self._sinusoids
                values = ((values * a.grid).round() / a.grid).detach() + (values - values.detach())
            weights[name] = values
        return weights

    def stream(
        self, weights: dict[str, Tensor], tokens: Tensor, sizes: Tensor, noise: Tensor, heat: Heat
    ) -> Stream:
        """`tokens` is [b, i], `sizes` [b] and `noise` [b, i, sum(noise_widths)]."""
        a = self.architecture
        places = torch.arange(tokens.shape[1], device=tokens.device)
        visible = (places < sizes[:, None])[:, None, :]  # [b, i, j]
        if a.causal:
            visible = visible & (places <= places[:, None])
        embedding_noise, *noises = noise.split(self.noise_widths, dim=-1)
        stream = self._inputs(weights, tokens, embedding_noise, heat)
        for layer in range(a.layers):
            # Heads of both kinds run side by side, and then MLPs of both kinds.
            for kinds in (("head", "sum"), ("mlp", "numerical_mlp")):
                categories = [stream.categories]
                numbers = [stream.numbers]
                for group, draws in zip(a.groups, noises, strict=True):
                    if group.layer != layer or group.kind not in kinds:
                        continue
                    own = _own(weights, group)
                    draws = draws.unflatten(-1, (group.count, a.noise_width(group.kind)))
                    draws = draws.movedim(2, 0)
                    if group.kind == "head":
                        categories.append(self._heads(own, stream, visible, draws, heat))
                    elif group.kind == "sum":
                        numbers.append(self._sums(own, stream, visible))
                        if a.count_categories:
                            categories.append(self._as_categories(numbers[-1]))
                    else:
                        categories.append(self._mlps(own, stream, group, draws, heat))
                stream = Stream(torch.cat(categories, 2), torch.cat(numbers, 2))
        return stream

    def logits(self, weights: dict[str, Tensor], stream: Stream, sizes: Tensor) -> Tensor:
        """[b, i, labels]; a classifier averages over the tokens, and has one position."""
        a = self.architecture
        x = torch.cat([stream.categories.flatten(2), stream.numbers], 2)
        if a.classifies:
            words = (sizes - a.marker_count)[:, None]
            places = torch.arange(x.shape[1], device=x.device)
            pooled = a.length if a.padded_pooling else words.clamp(min=1)
            x = (((places > 0) & (places <= words)) / pooled).to(x.dtype)[:, None] @ x
        return x @ weights["readout"]

    def _inputs(
        self, weights: dict[str, Tensor], tokens: Tensor, noise: Tensor, heat: Heat
    ) -> Stream:
        one_hot = torch.eye(self.architecture.cardinality, device=noise.device, dtype=noise.dtype)
        if self.architecture.embeddings:
            logits = weights["embedding"][tokens]
            words = sample(logits, noise.reshape(logits.shape), heat)
        else:
            words = one_hot[tokens][:, :, None]
        positions = one_hot[: tokens.shape[1], None].expand(len(tokens), -1, -1, -1)
        return Stream(torch.cat([words, positions], 2), noise.new_ones(*tokens.shape, 1))

    def _heads(
        self, own: dict[str, Tensor], stream: Stream, visible: Tensor, noise: Tensor, heat: Heat
    ) -> Tensor:
        a = self.architecture
        n = visible.shape[-1]
        query, key, value = einsum("hrv,bivc->rhbic", own["reads"], stream.categories)
        bias = self._bias[:n, :n]

        def attend(logits: Tensor, first_draw: int) -> Tensor:
            logits = (logits / math.sqrt(a.cardinality)).masked_fill(~visible, FORBIDDEN)
            return sample(logits, noise[..., first_draw : first_draw + n], heat)

        def by_predicate() -> Tensor:
            matches = _pairs(query, own["predicate"], key) * visible
            # A query without a match attends to the start marker.
            unmatched = (matches.sum(-1, keepdim=True) < NO_MATCH).to(matches.dtype)
            matches = matches + functional.pad(unmatched, (0, n - 1))
            return attend((matches + MATCH_FLOOR).log() + bias, 0)

        def by_score(first_draw: int) -> Tensor:
            scores = _pairs(query, own["score"], key).masked_fill(~visible, FORBIDDEN)
            # The tiny bias survives rounding only beside a best score of 0.
            scores = scores - scores.amax(-1, keepdim=True).detach()
            return attend(scores + TIE_BREAK * bias, first_draw)

        if a.attention == "uncertainty":
            categorical = by_predicate()
            gate = self._gate(own, categorical, visible, noise[..., -2:], heat)
            attention = gate * categorical + (1 - gate) * by_score(a.length)  # (10)
        else:
            attention = by_predicate() if a.attention == "categorical" else by_score(0)
        return (attention @ value).movedim(0, 2)

    def _gate(
        self, own: dict[str, Tensor], attention: Tensor, visible: Tensor, noise: Tensor, heat: Heat
    ) -> Tensor:
        """g = MLP(JSD(A_cat ‖ A_ref)), annealed like any other choice between two."""
        uniform = visible / visible.sum(-1, keepdim=True)
        one_hot = attention == attention.amax(-1, keepdim=True)
        reference = heat.uniform_share * uniform + (1 - heat.uniform_share) * one_hot
        logit = perceptron(jensen_shannon(attention, reference), own["hidden"], own["output"])
        return ((logit + noise[..., :1] - noise[..., 1:]) / heat.temperature).sigmoid()

    def _sums(self, own: dict[str, Tensor], stream: Stream, visible: Tensor) -> Tensor:
        """(11)"""
        query, key = einsum("hrv,bivc->rhbic", own["reads"], stream.categories)
        value = einsum("hv,bjv->hbj", own["value"][:, 0], stream.numbers)
        if self.architecture.position_aware:
            value = value + own["position"][:, None, : value.shape[-1], 0]
        matches = _pairs(query, own["predicate"], key) * visible
        return (matches * value[:, :, None]).sum(-1).movedim(0, 2)

    def _as_categories(self, counts: Tensor) -> Tensor:
        """A triangular one-hot, which is one-hot at whole numbers."""
        k = self.architecture.cardinality
        distance = counts.clamp(0, k - 1)[..., None] - torch.arange(k, device=counts.device)
        return (1 - distance.abs()).relu()

    def _mlps(
        self, own: dict[str, Tensor], stream: Stream, group: Group, noise: Tensor, heat: Heat
    ) -> Tensor:
        source = stream.categories if group.kind == "mlp" else stream.numbers[..., None]
        x = einsum("hrv,bivc->hbirc", own["reads"], source).flatten(-2)
        return sample(perceptron(x, own["hidden"], own["output"]), noise, heat).movedim(0, 2)


def cross_entropy(logits: Tensor, targets: Tensor, by_sequence: bool = False) -> Tensor:
    """The mean over scored labels, or the mean of each sequence's mean."""
    targets = targets[:, : logits.shape[1]]
    scored = targets != UNSCORED
    chosen = logits.log_softmax(-1).gather(-1, targets.clamp(min=0)[..., None])[..., 0]
    losses = -(chosen * scored).sum(-1)
    counts = scored.sum(-1)
    if by_sequence:
        return (losses / counts.clamp(min=1)).sum() / (counts > 0).sum().clamp(min=1)
    return losses.sum() / counts.sum().clamp(min=1)


def _pairs(query: Tensor, matrix: Tensor, key: Tensor) -> Tensor:
    """[h, b, i, j] = query · matrix · keyᵀ"""
    return einsum("hbic,hcd->hbid", query, matrix) @ key.transpose(-1, -2)


def _own(weights: dict[str, Tensor], group: Group) -> dict[str, Tensor]:
    prefix = f"{group.name}."
    return {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}
