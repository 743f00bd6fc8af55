"""From whatever a user names as a source to data sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tprog.data.dataset import Dataset, Problem
from tprog.data.labels import count_labels
from tprog.data.options import ReadOptions
from tprog.data.spec import Spec, resolve_spec
from tprog.data.splits import cut, fingerprint
from tprog.monitor import Monitor

__all__ = ["ReadOptions", "Splits", "load_splits"]


@dataclass(frozen=True)
class Splits:
    problem: Problem
    test: Dataset | None
    spec: Spec | None
    description: tuple[str, ...]
    name: str
    data_hash: str


def load_splits(
    source: Any,
    options: ReadOptions | None = None,
    *,
    valid: Any = None,
    test: Any = None,
    seed: int = 0,
    causal: bool | None = None,
    monitor: Monitor | None = None,
) -> Splits:
    options = options or ReadOptions()
    spec = resolve_spec(source, options.alphabet, options.vocab_size, options.max_length)
    rng = np.random.default_rng(seed)
    train, validation, *rest = cut(spec.examples(rng), [0.1] if test == "none" else [0.1, 0.1], rng)
    labels = tuple(label for label, _ in count_labels(train + validation))
    problem = Problem(train, validation, labels, spec.causal if causal is None else causal)
    held_out = rest[0] if rest else None
    return Splits(problem, held_out, spec, (), spec.name, fingerprint(train, validation, held_out))
