"""What the ids, coordinates, heads and logits of an exported softmax Transformer mean."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from tprog.export.softmax.file import BOS, END, PAD, START
from tprog.export.weights.compiler import feature_columns
from tprog.export.weights.emitting import emitted
from tprog.program.syntax import Marks
from tprog.program.text import TOKENIZERS
from tprog.program.values import Label
from tprog.support.errors import TprogError, did_you_mean


class Legend:
    """`vocabulary`, `residual_names` and `labels` name the ids, the coordinates and the logits.

    `heads` gives each variable's heads as (layer, head). Each of the `edges` has a `source`, a
    `target`, the target's `input` (q, k, v or in), and the coordinates that it `carries`.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        self.vocabulary: list[str] = config["vocabulary"]
        self.residual_names: list[str] = config["residual_names"]
        self.labels: list[Label] = config["labels"]
        self.edges: list[dict[str, Any]] = config["edges"]
        self.heads: dict[str, list[tuple[int, int]]] = {}
        for layer, variables in enumerate(config["heads"]):
            for head, variable in enumerate(variables):
                self.heads.setdefault(variable, []).append((layer, head))
        self._ids = {tuple(columns): i for i, columns in enumerate(config["columns"], END + 1)}
        self._alphabet = frozenset(config["alphabet"] or ())

    def encode(self, inputs: Sequence[str | Sequence[str]]) -> Tensor:
        """Texts or lists of tokens as ids, [inputs, positions]: BOS first, and padding last."""
        if isinstance(inputs, str):
            raise TprogError("Give a list of inputs, such as [text] or [tokens].")
        rows = [self._row(each) for each in inputs]
        width = max(map(len, rows), default=1)
        padded = [row + [PAD] * (width - len(row)) for row in rows]
        return torch.tensor(padded, dtype=torch.long).reshape(len(rows), width)

    def decode(self, logits: Tensor, ids: Tensor) -> list[Any]:
        """For each input, a label for each token or one label. The first of equals wins."""
        pooling = self._config["pooling"]
        answers: list[Any] = []
        for row, read in zip(logits.detach().cpu().double(), ids.cpu(), strict=True):
            at_tokens = row[read > END]
            if "emit" in self._config:
                answers.append(emitted(self._config, at_tokens))
                continue
            if pooling == "none":
                answers.append([self.labels[i] for i in at_tokens.argmax(dim=-1).tolist()])
                continue
            scores = (at_tokens[-1:] if pooling == "last" else at_tokens).sum(dim=0)
            if pooling == "sum" or not len(at_tokens):
                scores = scores + row[0]
            answers.append(self.labels[int(scores.argmax())])
        return answers

    def direction(self, name: str) -> Tensor:
        """The vector that reads a number ("depth") or a flag ("token=a") off the stream."""
        variables = self._config["variables"]
        if name not in variables:
            raise TprogError(f"The stream holds no {name!r}. {did_you_mean(name, variables)}")
        vector = torch.zeros(len(self.residual_names))
        for coordinate, weight in variables[name]:
            vector[coordinate] = weight
        return vector

    def _row(self, text: str | Sequence[str]) -> list[int]:
        config = self._config
        split = (
            Marks(*config["marks"]).split if config["marks"] else TOKENIZERS[config["tokenizer"]]
        )
        tokens = split(text) if isinstance(text, str) else list(map(str, text))
        if len(tokens) > config["length"]:
            raise TprogError(
                f"These weights take at most {config['length']} tokens, not {len(tokens)}."
            )
        start = [] if config["markers"] == "none" else [START]
        end = [END] if config["markers"] == "both" else []
        return [BOS, *start, *map(self._id, tokens), *end]

    def _id(self, token: str) -> int:
        columns = tuple(feature_columns(self._config["features"], token))
        if columns not in self._ids or (self._alphabet and token not in self._alphabet):
            raise TprogError(
                f"These weights do not cover the token {token!r}. "
                "Export them again with an --alphabet that holds it."
            )
        return self._ids[columns]
