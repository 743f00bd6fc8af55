"""The baseline: a standard Transformer encoder, which no program can be read from."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from tprog.data.dataset import Dataset, Problem
from tprog.data.scores import Scores, headline, score
from tprog.learning.checkpoints import Slot
from tprog.program.text import fold_digits
from tprog.program.values import label_key
from tprog.support.monitor import Monitor

if TYPE_CHECKING:
    from tprog.settings import Vectors

VOCABULARY = 10_000
_PAD, _UNKNOWN, _START = range(3)
_UNSCORED = -100
_BATCHES_SORTED_TOGETHER = 20
_SCORED_AT_ONCE = 100
_SEEDING = threading.Lock()  # PyTorch's layers draw their first weights from a global generator


@dataclass(frozen=True)
class StandardOptions:
    """Validation is scored `checks` times, evenly spaced, and the best weights are kept.

    The width, rate and batch size default to the adaptive paper's (C.1.1).
    """

    layers: int
    heads: int
    steps: int
    checks: int
    window: int | None = None
    device: str = "cpu"
    width: int = 256
    mlp_width: int = 1024
    dropout: float = 0
    learning_rate: float = 3e-4
    batch_size: int = 50
    clip_norm: float = 1


class _Dropout(nn.Module):
    """With a generator of its own, so that threads and resuming do not change what it drops."""

    def __init__(self, rate: float, device: str) -> None:
        super().__init__()
        self.rate = rate
        self.generator = torch.Generator(device)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return x
        kept = torch.empty_like(x).bernoulli_(1 - self.rate, generator=self.generator)
        return x * kept / (1 - self.rate)


class StandardTransformer(nn.Module):
    def __init__(
        self, embedding: Tensor, length: int, labels: int, options: StandardOptions
    ) -> None:
        super().__init__()
        width = options.width
        self.tokens = nn.Embedding.from_pretrained(embedding, freeze=False)
        self.project = nn.Linear(embedding.shape[1], width)
        self.positions = nn.Parameter(0.5 * torch.randn(length + 1, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width,
                options.heads,
                options.mlp_width,
                dropout=0.0,
                batch_first=True,
                norm_first=True,
            )
            for _ in range(options.layers)
        )
        self.dropout = _Dropout(options.dropout, options.device)
        for layer in self.layers:
            layer.dropout1 = layer.dropout2 = self.dropout
        self.readout = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, labels))

    def forward(self, ids: Tensor, causal: bool, pooled: bool) -> Tensor:
        """[batch, 1 + length] ids to [batch, length, labels], or [batch, labels] if pooled."""
        length = ids.shape[1]
        padding = ids == _PAD
        later = ids.new_ones(length, length, dtype=torch.bool).triu(1) if causal else None
        stream = self.project(self.tokens(ids)) + self.positions[:length]
        for layer in self.layers:
            stream = layer(stream, src_mask=later, src_key_padding_mask=padding)
        if not pooled:
            return self.readout(stream[:, 1:])
        present = (~padding).unsqueeze(-1)
        return self.readout((stream * present).sum(1) / present.sum(1))


class StandardModel:
    """The network with its vocabulary and optimiser."""

    def __init__(
        self, problem: Problem, options: StandardOptions, vectors: "Vectors | None", seed: int
    ) -> None:
        self.problem = problem
        self.options = options
        self.pooled = problem.train.kind == "classification"
        self.length = options.window or max(map(len, (problem.train + problem.valid).sequences))
        self.form = fold_digits if options.window else str
        counts = Counter(map(self.form, itertools.chain.from_iterable(problem.train.sequences)))
        self.ids = {word: i for i, (word, _) in enumerate(counts.most_common(VOCABULARY), 3)}
        with _SEEDING, torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            embedding = self._embedding(vectors)
            self.network = StandardTransformer(embedding, self.length, len(problem.labels), options)
        self.network.to(options.device)
        self.optimiser = torch.optim.Adam(
            self.network.parameters(), options.learning_rate, fused=True
        )

    def _embedding(self, vectors: "Vectors | None") -> Tensor:
        width = self.options.width if vectors is None else vectors.matrix.shape[1]
        embedding = torch.randn(len(self.ids) + 3, width)
        if vectors is not None:
            rows = {word: row for row, word in enumerate(vectors.words)}
            for word, index in self.ids.items():
                if (row := rows.get(word, rows.get(word.lower()))) is not None:
                    embedding[index] = torch.tensor(vectors.matrix[row]) * width**0.5
        return embedding

    def pieces(self, items: Sequence[Any]) -> list[Sequence[Any]]:
        """A tagger sees a long input in windows, and a classifier its start."""
        starts = range(0, 1 if self.pooled else len(items), self.length)
        return [items[start : start + self.length] for start in starts]

    def encode(self, sequences: Sequence[Sequence[str]]) -> list[list[int]]:
        return [
            [_START, *(self.ids.get(self.form(token), _UNKNOWN) for token in piece)]
            for tokens in sequences
            for piece in self.pieces(tokens)
        ]

    def targets(self, dataset: Dataset) -> list[list[int]]:
        index = {label_key(label): i for i, label in enumerate(self.problem.labels)}
        rows = ([target] if self.pooled else target for target in dataset.targets)
        return [
            [index.get(label_key(label), _UNSCORED) for label in piece]
            for row in rows
            for piece in self.pieces(row)
        ]

    def padded(self, rows: Sequence[Sequence[int]], filler: int) -> Tensor:
        width = max(map(len, rows))
        filled = [[*row, *[filler] * (width - len(row))] for row in rows]
        return torch.tensor(filled, device=self.options.device)

    def logits(self, inputs: Sequence[Sequence[int]]) -> Tensor:
        return self.network(self.padded(inputs, _PAD), self.problem.causal, self.pooled)

    def step(
        self, inputs: Sequence[Sequence[int]], targets: Sequence[Sequence[int]], seed: int
    ) -> None:
        self.network.train()
        self.network.dropout.generator.manual_seed(seed)
        wanted = self.padded(targets, _UNSCORED).flatten()
        loss = nn.functional.cross_entropy(self.logits(inputs).flatten(0, -2), wanted)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), self.options.clip_norm)
        self.optimiser.step()

    def evaluate(self, dataset: Dataset) -> Scores:
        return score(dataset.kind, dataset.targets, self.predict(dataset.sequences))

    @torch.no_grad()
    def predict(self, sequences: Sequence[Sequence[str]]) -> list[Any]:
        self.network.eval()
        inputs = self.encode(sequences)
        labels = self.problem.labels
        order = sorted(range(len(inputs)), key=lambda i: len(inputs[i]))
        answers: dict[int, Any] = {}
        for start in range(0, len(order), _SCORED_AT_ONCE):
            batch = order[start : start + _SCORED_AT_ONCE]
            best = self.logits([inputs[i] for i in batch]).argmax(-1).tolist()
            answers.update(zip(batch, best, strict=True))
        if self.pooled:
            return [labels[answers[i]] for i in range(len(inputs))]
        flat = (labels[a] for i, ids in enumerate(inputs) for a in answers[i][: len(ids) - 1])
        return [list(itertools.islice(flat, len(tokens))) for tokens in sequences]

    def weights(self) -> dict[str, Tensor]:
        return {name: value.clone() for name, value in self.network.state_dict().items()}


def train_standard(
    problem: Problem,
    options: StandardOptions,
    vectors: "Vectors | None",
    seed: int,
    monitor: Monitor,
    checkpoint: Slot | None = None,
) -> StandardModel:
    """The model, with the weights that did best on validation."""
    torch.set_num_threads(1)
    model = StandardModel(problem, options, vectors, seed)
    inputs = model.encode(problem.train.sequences)
    targets = model.targets(problem.train)
    done = 0
    record = -1.0
    best = model.weights()
    if checkpoint and (state := checkpoint.load()):
        done, record, best = _restore(model, state)
    batches = _batches(list(map(len, inputs)), options.batch_size, np.random.default_rng(seed))
    for step, batch in enumerate(itertools.islice(batches, done, options.steps), done + 1):
        if record == 1 or monitor.should_stop():
            break
        model.step(
            [inputs[i] for i in batch], [targets[i] for i in batch], seed * options.steps + step
        )
        if step * options.checks % options.steps < options.checks:
            if (figure := headline(model.evaluate(problem.valid))) > record:
                record = figure
                best = model.weights()
            if checkpoint:
                checkpoint.save(_state(model, step, record, best))
    model.network.load_state_dict(best)
    return model


def _batches(lengths: list[int], size: int, rng: np.random.Generator) -> Iterator[list[int]]:
    """Endless batches of like length, which spares most padding."""
    span = size * _BATCHES_SORTED_TOGETHER
    while True:
        order = rng.permutation(len(lengths)).tolist()
        for start in range(0, len(order), span):
            group = sorted(order[start : start + span], key=lengths.__getitem__)
            for at in rng.permutation(range(0, len(group), size)):
                yield group[at : at + size]


def _state(model: StandardModel, step: int, record: float, best: dict[str, Tensor]) -> bytes:
    groups = {"now": model.weights(), "best": best, **model.optimiser.state_dict()["state"]}
    tensors = {f"{g}/{name}": value for g, group in groups.items() for name, value in group.items()}
    return save(tensors | {"at/step": torch.tensor([step, record], dtype=torch.float64)})


def _restore(model: StandardModel, state: bytes) -> tuple[int, float, dict[str, Tensor]]:
    groups: dict[str, dict[str, Tensor]] = {}
    for key, value in load(state).items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = value
    model.network.load_state_dict(groups["now"])
    moments = {int(group): values for group, values in groups.items() if group.isdigit()}
    model.optimiser.load_state_dict(model.optimiser.state_dict() | {"state": moments})
    step, record = groups["at"]["step"].tolist()
    return int(step), record, groups["best"]
