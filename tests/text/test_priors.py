"""Weights that start from naive Bayes."""

import numpy as np

from tprog.data.dataset import Dataset, Problem
from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.embedding import Embedding
from tprog.learners.text.features import Atom, Design
from tprog.learners.text.linear import Fitter, Regularisation
from tprog.support.monitor import Monitor


def test_a_word_seen_only_in_an_easy_text_votes_once_weights_start_from_naive_bayes():
    sea = ["ship", "sail", "wave"]
    law = ["judge", "court", "trial"]
    sequences = [[word] for word in sea * 20] + [[*sea, "kraken"]] + [[word] for word in law * 20]
    data = Dataset("classification", sequences, ["sea"] * 61 + ["law"] * 60)
    corpus = EncodedText.of(Problem(data, data.take([]), ("law", "sea")))
    design = Design(corpus, ()).extended([(Atom("lower"),)])
    fitter = Fitter(np.ones(len(data)), Embedding.none(corpus), 0, 1, Monitor())
    row = design.spans[0].start + corpus.column("lower").values.index("kraken")

    def lead(bayes):
        model = fitter.fit(design, corpus.train, Regularisation(bayes=bayes))
        for_law, for_sea = model.weights[row]
        return for_sea - for_law

    assert abs(lead(0)) < 0.01 and lead(0.3) > 0.1
