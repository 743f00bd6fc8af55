"""Polishing makes an answer plainer, and never changes what it means."""

import random

import numpy as np

from tprog.data.dataset import Dataset, Problem
from tprog.learners.search import macros
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.config import DEFAULT_CONFIG
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.polishing import polished
from tprog.learners.search.primitives import add_up, count, extreme, formula, member
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.terms import TOKEN
from tprog.support.monitor import Monitor


def polishing(function, alphabets, *terms):
    """What becomes of the first term, if all were found for inputs over one of the alphabets."""
    rng = random.Random(0)
    inputs = [rng.choices(rng.choice(alphabets), k=rng.randint(1, 7)) for _ in range(200)]
    examples = Dataset("tagging", inputs, list(map(function, inputs)))
    labels = tuple(sorted({label for target in examples.targets for label in target}))
    problem = Problem(examples, examples.take([]), labels)
    data = EncodedData(problem, np.random.default_rng(0), None, DEFAULT_CONFIG.data)
    evaluator = TermEvaluator(data, np.arange(200), WorkBudget(1, Monitor()), DEFAULT_CONFIG)
    scorer = DescriptionScorer(evaluator, data.goal)
    assert all(scorer.submit(term).is_exact for term in terms)
    assert scorer.best.term is terms[0]
    return polished(scorer).term


def test_a_count_of_later_tokens_becomes_the_whole_count_where_that_sorts_alike():
    def by_frequency(tokens):
        distinct = sorted(dict.fromkeys(tokens), key=tokens.count, reverse=True)
        return distinct + ["-"] * (len(tokens) - len(distinct))

    def sorting(span):
        return macros.without_repeats(macros.sorted_by(count(TOKEN, "==", TOKEN, span), ">", TOKEN))

    assert polishing(by_frequency, ["abc"], sorting("after")) is sorting("all")


def test_a_trick_with_the_order_of_tokens_gives_way_only_to_a_rival_that_means_the_same():
    def seen(symbols):
        return lambda tokens: [
            int(any(x in symbols for x in tokens[: at + 1])) for at in range(len(tokens))
        ]

    trick = member(extreme(TOKEN, TOKEN, largest=True, span="upto"), [2])
    plain = macros.any_flag(member(TOKEN, [2]), "upto")
    assert polishing(seen("c"), ["abc"], trick, plain) is plain

    # No example has both "a" and "c", so the data cannot tell that this one differs.
    unlike = formula(add_up(member(TOKEN, [2]), "upto"), ">", add_up(member(TOKEN, [0]), "upto"))
    assert polishing(seen("c"), ["ab", "bc"], trick, unlike) is trick
