"""Recognisers: patterns are counted rightly, and what is learned holds near the members."""

import random
import re

import numpy as np
import pytest

from tprog.data.dataset import Dataset, Problem
from tprog.learners.base import Context
from tprog.learners.search import search
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.config import DEFAULT_CONFIG, SearchConfig, Switches
from tprog.learners.search.config.conditions import ConditionConfig
from tprog.learners.search.config.scheduling import DirectConfig
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.lowering import to_program
from tprog.learners.search.patterns import Pattern, total_counts
from tprog.learners.search.primitives import occurrences
from tprog.learners.search.proposers.conditions.sequences import LabelledSequences
from tprog.learners.search.terms import TOKEN
from tprog.program import syntax as s
from tprog.program.interpreter import predict
from tprog.settings import Settings
from tprog.support.monitor import Monitor


def word(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def edited(rng, text, alphabet):
    at = rng.randrange(len(text))
    return text[:at] + word(rng, alphabet, rng.randint(0, 1)) + text[at + rng.randint(0, 1) :]


def problem_of(texts, labels):
    data = Dataset("classification", [list(text) for text in texts], labels)
    cut = len(data) * 9 // 10
    return Problem(
        data.take(range(cut)), data.take(range(cut, len(data))), tuple(sorted({*labels}))
    )


def learned(texts, is_member, effort=0.1, config=DEFAULT_CONFIG):
    problem = problem_of(texts, ["yes" if is_member(text) else "no" for text in texts])
    return search.learn(problem, Settings(), Monitor(), Context(effort=effort), config)[0].program


def assert_recognises(program, is_member, texts):
    answers = predict(program, [list(text) for text in texts])
    pairs = zip(texts, answers, strict=True)
    assert [text for text, answer in pairs if (answer == "yes") != bool(is_member(text))] == []


def test_the_search_and_the_language_count_as_a_regular_expression_does():
    rng = random.Random(0)
    texts = [word(rng, "abc", rng.randint(1, 12)) for _ in range(60)]
    problem = problem_of(texts, [index % 2 for index in range(60)])
    data = EncodedData(problem, np.random.default_rng(0), None, DEFAULT_CONFIG.data)
    evaluator = TermEvaluator(data, np.arange(60), WorkBudget(1, Monitor()), DEFAULT_CONFIG)
    sequences = LabelledSequences(evaluator)
    for _ in range(80):
        pieces = [word(rng, "ab", rng.randint(1, 3)) for _ in range(rng.randint(1, 2))]
        has_tier, at_start, at_end = (rng.random() < 0.3 for _ in range(3))
        expression = ("" if at_start else ".*") + ".*".join(pieces)
        expected = []
        for tokens in data.examples.sequences:
            text = "".join(tokens).replace("c", "" if has_tier else "c")
            ends = [len(text)] if at_end else range(len(text) + 1)
            expected.append(sum(bool(re.fullmatch(expression, text[:end])) for end in ends))

        codes = [["ab".index(letter) for letter in piece] for piece in pieces]
        pattern = Pattern.of(codes, (0, 1) if has_tier else (), at_start, at_end)
        term = occurrences(TOKEN, pattern)
        totals = total_counts([pattern], sequences.tokens, sequences.spans, sequences.alphabet)
        assert totals[:, 0].tolist() == expected
        assert sequences.in_slots(term)[sequences.spans[:, 1] - 1].tolist() == expected
        assert predict(to_program(term, 0, evaluator), data.examples.sequences) == expected


PATTERN_RULES = {
    "absent substrings": lambda t: "abab" not in t and "ccc" not in t,
    "a subsequence": lambda t: re.search("a.*b.*a.*b.*c.*d", t),
    "a tier": lambda t: not re.search("aaa|cb$", t.replace("d", "")),
    "an implication": lambda t: "abc" not in t or "dd" in t,
    "a threshold and a remainder": lambda t: t.count("ab") >= 2 and t.count("c") % 3 != 0,
}


@pytest.mark.parametrize("rule", PATTERN_RULES)
def test_patterns_hold_on_longer_inputs(rule):
    rng = random.Random(0)
    is_member = PATTERN_RULES[rule]
    program = learned([word(rng, "abcd", rng.randint(15, 25)) for _ in range(1000)], is_member)
    assert any(isinstance(variable, s.Occurrences) for variable in program.variables)
    assert_recognises(program, is_member, [word(rng, "abcd", 1 + n % 60) for n in range(1000)])


def test_substrings_tell_more_than_two_labels_apart():
    def label(text):
        return "first" if "abc" in text else "second" if "ddab" in text else "neither"

    rng = random.Random(0)
    texts = [word(rng, "abcd", 25) for _ in range(1000)]
    problem = problem_of(texts, list(map(label, texts)))
    program = search.learn(problem, Settings(), Monitor(), Context(effort=0.02))[0].program
    longer = [word(rng, "abcd", 60) for _ in range(300)]
    assert predict(program, list(map(list, longer))) == list(map(label, longer))


def test_noisy_labels_leave_the_patterns_as_they_are():
    rng = random.Random(0)
    is_member = PATTERN_RULES["absent substrings"]
    texts = [word(rng, "abcd", 30) for _ in range(1000)]
    program = learned(texts, lambda text: is_member(text) != (rng.random() < 0.04), effort=0.02)
    assert_recognises(program, is_member, [word(rng, "abcd", 50) for _ in range(500)])


def test_the_closest_fit_is_preferred_to_the_shortest():
    """Either end alone separates the examples, but every member has both."""
    rng = random.Random(0)
    texts = [word(rng, "abcdefgh", 18) for _ in range(600)]
    texts = ["aab" + text[6:] + "aab" if index % 2 else text for index, text in enumerate(texts)]

    def is_member(text):
        return text.startswith("aab") and text.endswith("aab")

    near = [edited(rng, text, "abcdefgh") for text in texts]
    assert_recognises(learned(texts, is_member), is_member, near)


def after_marker(change):
    def member(rng, length):
        half = word(rng, "abc", length // 2)
        return f"{half}#{change(half)}"

    return (
        "abc#",
        member,
        lambda t: t.count("#") == 1 and change(t.split("#")[0]) == t.split("#")[1],
    )


def with_check_digit(rng, length):
    moves = word(rng, "<>", length)
    return moves + str((moves.count(">") - moves.count("<")) % 3)


def has_check_digit(text):
    return re.fullmatch(f"[<>]*{(text.count('>') - text.count('<')) % 3}", text)


def brackets(rng, length):
    text = ""
    for _ in range(length // 2):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(["()", "[]"]) + text[at:]
    return text


def is_balanced(text):
    shorter = text.replace("()", "").replace("[]", "")
    return not text if shorter == text else is_balanced(shorter)


# An alphabet, a way to draw a member of about some length, and the test for one.
SHAPED_RULES = {
    "a copy": after_marker(lambda half: half),
    "a sorted copy": after_marker(lambda half: "".join(sorted(half))),
    "a check digit": ("<>012", with_check_digit, has_check_digit),
    "brackets": ("()[]", brackets, is_balanced),
    "equal blocks": (
        "ab",
        lambda rng, length: "a" * (length // 2) + "b" * (length // 2),
        lambda t: t == "a" * (len(t) // 2) + "b" * (len(t) // 2),
    ),
}


def test_a_few_wrong_labels_do_not_hide_the_members_shape():
    rng = random.Random(0)
    alphabet, member, is_member = SHAPED_RULES["a copy"]
    texts = [
        member(rng, 8 + i % 13) if i % 2 else word(rng, alphabet, 8 + i % 13) for i in range(500)
    ]
    mislabelled = set(texts[:6])
    at_once = SearchConfig(
        switches=Switches(automata=False, votes=False, pruning=False),
        direct=DirectConfig(first_attempt_round=0, long_delay=0),
        conditions=ConditionConfig(first_part_work=0.3, unmarked_part_work=0),
    )
    program = learned(texts, lambda x: bool(is_member(x)) != (x in mislabelled), 0.01, at_once)
    longer = [member(rng, rng.randint(10, 60)) for _ in range(300)]
    assert_recognises(program, is_member, longer + [edited(rng, x, alphabet) for x in longer])


@pytest.mark.parametrize("rule", SHAPED_RULES)
def test_members_alone_give_the_rule_where_the_others_are_far_from_them(rule):
    rng = random.Random(0)
    alphabet, member, is_member = SHAPED_RULES[rule]
    lengths = [rng.randint(8, 20) for _ in range(500)]
    texts = [member(rng, n) if i % 2 else word(rng, alphabet, n) for i, n in enumerate(lengths)]
    program = learned(texts, is_member)
    longer = [member(rng, rng.randint(10, 60)) for _ in range(300)]
    near = [edited(rng, text, alphabet) for text in longer]
    assert_recognises(program, is_member, longer + near)
