"""Where a restart's parameters start, and how fast each of them learns."""

import numpy as np

from tprog.transformer.architecture import FORBIDDEN, Architecture

_COMMITMENT = 8
TUNE = {
    "init": 1.0,
    "number": 1.0,
    "embedding": 1.0,
    "vector": 2.0,
    "choice": 3.0,
    "reads": 3.0,
    "score": 3.0,
    "position": 1.0,
    "readout": 1.0,
    "mlp": 1.0,
    "gate": 1.0,
    "gate_bias": 0.0,
    "nmlp": 1.0,
}


def initial_parameters(
    a: Architecture, rng: np.random.Generator, vectors: np.ndarray | None = None
) -> np.ndarray:
    """`vectors` [words, dimensions] are unit word vectors, or zeros for a word without one."""
    parameters = np.zeros(a.size, np.float32)
    for name, values in a.unpack(parameters).items():
        if name == "embedding":
            values[:] = _embedding_logits(a, rng, vectors)
        elif name.endswith((".hidden", ".output")):
            values[:, :-1] = rng.normal(0, values.shape[-1] ** -0.5, values[:, :-1].shape)
            if name.endswith("head.output"):
                values[:, -1] = TUNE["gate_bias"]
        elif a.blocks[name].role == "choice" or name.endswith(".score"):
            values[:] = rng.normal(0, values.shape[-1] ** -0.5, values.shape)
        elif name == "readout":
            values[: -a.numbers] = rng.normal(0, len(values) ** -0.5, values[: -a.numbers].shape)
    return parameters


def commit_reads(a: Architecture, parameters: np.ndarray, rng: np.random.Generator) -> None:
    """Point every read after the first layer firmly at a random variable.

    At first the outputs of earlier layers are noise, so gradients steer a narrow network away
    from them every time, and more restarts of the usual kind would only repeat that.
    """
    parts = a.unpack(parameters)
    for group in a.groups:
        if group.layer:
            reads = parts[f"{group.name}.reads"]
            options = reads.shape[-1]
            reads += _COMMITMENT * np.eye(options)[rng.integers(options, size=reads.shape[:-1])]


def _embedding_logits(
    a: Architecture, rng: np.random.Generator, vectors: np.ndarray | None
) -> np.ndarray:
    """A random projection of the word vectors, so that like words start in like classes.

    Each marker, and the unknown word, has a category of its own, as it does in a program.
    """
    shape = (a.words, a.embeddings, a.cardinality)
    logits = rng.standard_normal(shape, np.float32) * 0.1
    if vectors is not None:
        projection = rng.standard_normal((vectors.shape[1], *shape[1:]), np.float32)
        # einsum, unlike BLAS, gives the same bits on any number of threads.
        logits += TUNE["vector"] * np.einsum("wd,dvc->wvc", vectors, projection)
    markers = np.arange(2 + a.end_marker)
    logits[markers], logits[..., markers] = FORBIDDEN, FORBIDDEN
    logits[markers, :, markers] = 0
    return logits


def learning_rates(a: Architecture) -> np.ndarray:
    """Each parameter's multiple of the learning rate."""
    rates = np.ones(a.size, np.float32)
    for name, values in a.unpack(rates).items():
        if name == "embedding":
            values[:] = TUNE["embedding"]
        elif name == "readout":
            values[:] = TUNE["readout"]
            values[len(values) - a.numbers + 1 :] *= TUNE["number"]
        elif name.endswith((".reads", ".value")):
            values[:] = TUNE["reads"]
        elif name.endswith(".predicate"):
            values[:] = TUNE["choice"]
        elif name.endswith(".score"):
            values[:] = TUNE["score"]
        elif name.endswith(".position"):
            values[:] = TUNE["position"]
        elif ".head." in name:
            values[:] = TUNE["gate"]
        elif "numerical" in name:
            values[:] = TUNE["nmlp"]
        else:
            values[:] = TUNE["mlp"]
    return rates
