"""The written program must cast exactly the votes of the tables that it was written from."""

import random

import numpy as np
import pytest

from tprog.data.dataset import Dataset, Problem
from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.embedding import Embedding
from tprog.learners.text.features import Design
from tprog.learners.text.linear import Fitter, Regularisation
from tprog.learners.text.pruning import Pruned, prune, word_rows
from tprog.learners.text.quantise import quantise
from tprog.learners.text.templates import candidate_groups
from tprog.learners.text.writer import write
from tprog.program.batch import Batch
from tprog.program.interpreter import run
from tprog.program.rewrite import simplify
from tprog.support.monitor import Monitor

# Among them are tokens that read like two others joined, or like the edge of the input.
SYMBOLS = ["a", "b", "ab", "|", "a b"]
WORDS = [
    f"{stem}{i}"
    for stem in ("go", "Go", "é-")
    for i in "abcdefghij"
    for i in (i, i * 2, i + "7", "x" + i, i + "y", i + "z")
]


@pytest.mark.parametrize("kind", ["classification", "tagging"])
@pytest.mark.parametrize("tokens", [SYMBOLS, WORDS], ids=["symbols", "words"])
@pytest.mark.parametrize("items", [None, 150])
@pytest.mark.parametrize("rules", [(), ("ignore: goa",)], ids=["plain", "ignoring"])
def test_scores_equal_the_tables(kind, tokens, items, rules, monkeypatch):
    if rules:  # as with many texts, which have a key phrase too
        monkeypatch.setattr("tprog.learners.text.corpus._ENOUGH_TEXTS", 0)
        monkeypatch.setattr("tprog.learners.text.corpus._STOP_SHARE", 0.1)
    rng = random.Random(0)
    frequencies = [1 / (5 + rank) for rank in range(len(tokens))]
    sequences = [rng.choices(tokens, frequencies, k=rng.randint(0, 12)) for _ in range(200)]
    targets = [
        [tokens.index(token) % 3 if rng.random() < 0.8 else 0 for token in x] for x in sequences
    ]
    if kind == "classification":
        targets = [max(range(3), key=labels.count) for labels in targets]
    data = Dataset(kind, sequences, targets)
    problem = Problem(data.take(range(150)), data.take(range(150, 200)), (0, 1, 2))
    corpus = EncodedText.of(problem, rules=rules)
    design = Design(corpus, ())
    for group in candidate_groups(corpus):
        design = design.extended(group)
    fitter = Fitter(np.ones(len(corpus.targets)), Embedding.none(corpus), 0, 1, Monitor())
    model = fitter.fit(design, corpus.train, Regularisation(3.0)).with_stakes()

    tables = quantise(prune(model, items, fitter) if items else Pruned(model, 1e-4), fitter)
    weights = tables.own.copy()
    for form, classes in tables.classes.items():
        weights[word_rows(tables.model)[form]] += classes.votes[classes.of_word]
    assert np.count_nonzero(weights) > 10
    for program in (write(tables), simplify(write(tables))):
        scores = run(program, Batch.of(sequences)).scores
        np.testing.assert_array_equal(scores, tables.model.counts @ weights)
