"""Where a restart's parameters start."""

import numpy as np

from tprog.learners.network.architecture import FORBIDDEN, Architecture
from tprog.learners.network.recipe import TUNED, Recipe

_COMMITMENT = 8
# Adam moves the rows of a predicate about even where the gradient is only noise.
_NEIGHBOUR_COMMITMENT = 30
_VALUE_LEANING = 2
# Where a tagger's first heads start to look, in turn.
_NEIGHBOURS = (-1, 1, -1, 1, -1, 1, -2, 2)
# The spread of a word's first logits, if it has a unit vector.
_VECTOR_WEIGHT = 2
# The spread of the noise in every word's first logits.
_WORD_NOISE = 0.1


def initial_parameters(
    a: Architecture,
    rng: np.random.Generator,
    vectors: np.ndarray | None = None,
    recipe: Recipe = TUNED,
) -> np.ndarray:
    """`vectors` [words, dimensions] are word vectors, or zeros for a word without one."""
    parameters = np.zeros(a.size, np.float32)
    for name, values in a.unpack(parameters).items():
        if name == "embedding":
            values[:] = _embedding_logits(a, rng, vectors, recipe)
        elif name.endswith((".hidden", ".output")):
            values[:, :-1] = rng.normal(0, values.shape[-1] ** -0.5, values[:, :-1].shape)
        elif a.blocks[name].role in ("choice", "score"):
            values[:] = rng.normal(0, values.shape[-1] ** -0.5, values.shape)
        elif name == "readout" and recipe.wide_readout:
            values[:] = rng.normal(0, a.labels**-0.5, values.shape)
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


def read_positions(a: Architecture, parameters: np.ndarray) -> None:
    """Start heads of the first layer with the position as their query and key.

    Positions say nothing until a predicate has formed, so among word variables few heads would
    ever choose them. Half of a classifier's heads start so. All of a tagger's do, and they start
    on a neighbour, as the rows for late positions are met too seldom to learn one.
    """
    if not a.heads:
        return
    for head in range(a.heads // 2 if a.classifies else a.heads):
        own = a.module(parameters, a.groups[0], head)
        own["reads"][:2, a.inputs - 1] += _COMMITMENT
        if a.classifies:
            continue
        # Heads on one neighbour lean towards different variables of its word.
        own["reads"][2, head // 2 % a.embeddings] += _VALUE_LEANING
        offset = _NEIGHBOURS[head % len(_NEIGHBOURS)]
        neighbour = np.eye(a.cardinality, k=-abs(offset) if a.causal else offset)
        for part in own.keys() & {"predicate", "score"}:
            own[part] += _NEIGHBOUR_COMMITMENT * neighbour


def _embedding_logits(
    a: Architecture, rng: np.random.Generator, vectors: np.ndarray | None, recipe: Recipe
) -> np.ndarray:
    """A random projection of the word vectors, so that like words start in like classes.

    Each marker, and the unknown word, has a category of its own, as it does in a program.
    """
    shape = (a.words, a.embeddings, a.cardinality)
    logits = rng.standard_normal(shape, np.float32) * _WORD_NOISE
    if vectors is not None:
        words = recipe.classifier_words if a.classifies else recipe.tagger_words
        logits[~vectors.any(axis=1)] *= words.spread / _WORD_NOISE
        projection = rng.standard_normal((vectors.shape[1], *shape[1:]), np.float32)
        # einsum, unlike BLAS, gives the same bits on any number of threads.
        logits += _VECTOR_WEIGHT * np.einsum("wd,dvc->wvc", vectors, projection)
    markers = np.arange(a.marker_count + 1)  # with the unknown word
    logits[markers] = FORBIDDEN
    logits[..., markers] = FORBIDDEN
    logits[markers, :, markers] = 0
    return logits
