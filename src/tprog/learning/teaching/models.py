"""Pretrained models from the Hugging Face hub or a folder. Their own code is never run."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from tprog.learning.teaching import cache
from tprog.support.errors import TprogError, require_extra
from tprog.support.monitor import Monitor

Role = Literal["encoder", "classification", "tagging"]

_HEADS: dict[Role, str] = {
    "classification": "ForSequenceClassification",
    "tagging": "ForTokenClassification",
}
# For a model that states no limit of its own.
_MOST_PIECES = 512
# The label of a token that the model did not read.
_UNREAD = -1


class Model:
    """Its weights are loaded only when the cache lacks an answer.

    For each text that `classes` has labelled, `leads` has the best logit's lead over the next.
    """

    def __init__(self, name: str, monitor: Monitor) -> None:
        self._name = name
        self._monitor = monitor
        self.leads: dict[str, float] = {}
        self._transformers = require_extra("transformers", "teacher", "A pretrained teacher")
        self._config = self._load(self._transformers.AutoConfig.from_pretrained)
        built_as = "".join(self._config.architectures or ())
        self.role: Role = next((r for r, head in _HEADS.items() if head in built_as), "encoder")

    @property
    def labels(self) -> list[str]:
        return [self._config.id2label[index] for index in range(self._config.num_labels)]

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """An encoder's unit vector for each text."""

        def encode(batch: list[str]) -> Any:
            return self._encoder.encode(batch, normalize_embeddings=True, show_progress_bar=False)

        return np.stack(self._answers(texts, encode))

    def classes(self, texts: Sequence[str]) -> list[str]:
        """A classifier's label for each text."""
        labels = self.labels
        rows = self._answers(texts, lambda batch: self._logits(self._pieces(batch)))
        for text, row in zip(texts, rows, strict=True):
            self.leads[text] = float(np.ptp(np.sort(row)[-2:]))
        return [labels[row.argmax()] for row in rows]

    def tags(self, sequences: Sequence[Sequence[str]]) -> list[list[str | None]]:
        """A tagger's label for each token: that of its first piece, or None past its limit."""
        labels = self.labels
        rows = self._answers([msgspec.json.encode(each).decode() for each in sequences], self._tag)
        return [[None if i == _UNREAD else labels[int(i)] for i in row] for row in rows]

    def _tag(self, batch: list[str]) -> list[np.ndarray]:
        sequences = list(map(msgspec.json.decode, batch))
        pieces = self._pieces(sequences, is_split_into_words=True)
        rows = [np.full(len(tokens), _UNREAD) for tokens in sequences]
        for number, best in enumerate(self._logits(pieces).argmax(axis=-1)):
            for token, label in zip(pieces.word_ids(number), best, strict=True):
                if token is not None and rows[number][token] == _UNREAD:
                    rows[number][token] = label
        return rows

    def _answers(self, inputs: Sequence[str], ask: Callable[[list[str]], Any]) -> list[np.ndarray]:
        return cache.answers(self._identity, inputs, ask, self._monitor)

    def _pieces(self, inputs: list[Any], **options: Any) -> Any:
        stated = getattr(self._config, "max_position_embeddings", _MOST_PIECES)
        limit = min(self._tokenizer.model_max_length, stated)
        return self._tokenizer(
            inputs, padding=True, truncation=True, max_length=limit, return_tensors="pt", **options
        )

    def _logits(self, pieces: Any) -> np.ndarray:
        return self._network(**pieces).logits.float().numpy()

    @cached_property
    def _identity(self) -> str:
        """The state of a folder's files, or else of the hub's snapshot."""
        folder = Path(self._name)
        if not folder.is_dir():
            return str(self._transformers.utils.cached_file(self._name, "config.json"))
        files = sorted(path for path in folder.resolve().rglob("*") if path.is_file())
        return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])

    @cached_property
    def _tokenizer(self) -> Any:
        options = {"add_prefix_space": True} if self.role == "tagging" else {}
        return self._load(self._transformers.AutoTokenizer.from_pretrained, **options)

    @cached_property
    def _network(self) -> Any:
        loader = getattr(self._transformers, f"AutoModel{_HEADS[self.role]}")
        return self._load(loader.from_pretrained).requires_grad_(False)

    @cached_property
    def _encoder(self) -> Any:
        library = require_extra("sentence_transformers", "teacher", "A sentence encoder")
        return self._load(library.SentenceTransformer)

    def _load(self, load: Callable[..., Any], **options: Any) -> Any:
        self._transformers.utils.logging.disable_progress_bar()
        try:
            return load(self._name, trust_remote_code=False, **options)
        except (OSError, ValueError) as error:
            reason = str(error).strip().split("\n")[0]
            raise TprogError(
                f"Cannot load the teacher {self._name}: {reason} Give a model's name on the "
                "Hugging Face hub, its folder, or FILE.py:FUNCTION."
            ) from error
