"""A rule that treats all symbols alike comes out without naming any, and so takes new ones."""

from itertools import pairwise

import pytest
from support.command import examples

import tprog
from tprog.export.python import to_blocks


def learned(function):
    return tprog.learn(examples(function, 1500, "abc", longest=7), jobs=1).program


def has_double(tokens):
    return any(left == right for left, right in pairwise(tokens))


def ends_alike(tokens):
    return tokens[0] == tokens[-1]


def count_distinct(tokens):
    return len(set(tokens))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("function", "code"),
    [
        (has_double, "any(token == previous_token"),
        (ends_alike, "tokens[0]"),
        (max, "return max(tokens)"),
        (count_distinct, "return len(set(tokens))"),
    ],
)
def test_it_reads_as_a_person_would_write_it_and_is_right_on_new_symbols(function, code):
    program = learned(function)
    assert code in to_blocks(program).logic[0].text()
    inputs = [list(text) for text in ("xyyx", "xyz", "q", "zaxbz")]
    assert program.predict(inputs) == list(map(function, inputs))


def test_a_rule_about_one_symbol_still_names_it():
    program = learned(lambda tokens: tokens.count("a") >= 2)
    with pytest.warns(UserWarning, match="not learned on 'x'"):
        assert program.predict(["a x a"]) == [True]
