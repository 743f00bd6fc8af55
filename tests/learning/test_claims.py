"""Programs are tested before anything is claimed, and nothing is claimed that was not tested.

Most tests put written programs in the search's place, so that they know what is being judged.
"""

import html
import json
import warnings
from pathlib import Path
from random import Random

import numpy as np
import pytest
from support import command
from support.command import examples
from support.written import returning, sorting

import tprog
from tprog.data.builtin.hard_inputs import grown, near_miss, skewed
from tprog.data.dataset import Dataset, Problem
from tprog.learners.base import Candidate
from tprog.learners.search import learn as search
from tprog.learning.selection import Shortlist
from tprog.program import syntax as s
from tprog.program.claims import checks, header
from tprog.program.program import Checked, Provenance
from tprog.support.errors import TprogWarning

TOKEN = s.Token("token", ("a", "b"))
COUNT = s.Sum("count", s.Selector("token", "token", s.Relation("==")))
LABELS = tuple(range(1, 7))
HIST = returning(TOKEN, COUNT, labels=LABELS)
LIMITED = HIST.replace(max_length=6)


def hist(tokens):
    return [tokens.count(token) for token in tokens]


def capped(most):
    """Right on up to `most` tokens."""
    return returning(TOKEN, COUNT, s.Formula("capped", "count", "min", most), labels=LABELS)


@pytest.fixture
def searches(monkeypatch):
    """Give the programs that successive searches find; it returns the problems that they got."""

    def script(*programs):
        problems = []

        def learn(problem, settings, monitor, context):
            problems.append(problem)
            return [Candidate(programs[min(len(problems), len(programs)) - 1])]

        monkeypatch.setattr(search, "learn", learn)
        return problems

    return script


def learned(function=hist, **options):
    return tprog.learn(function, **{"alphabet": "ab", "max_length": 6, "jobs": 1, **options})


def said(result):
    return " ".join(header(result.program))


def test_the_length_that_is_claimed_is_the_longest_that_was_compared(searches):
    searches(HIST)
    asked = []
    result = learned(lambda tokens: asked.append(tokens) or hist(tokens))
    checked = result.metrics["checked"]
    assert (checked["max_length"], checked["how"], checked["symbols"]) == (48, "sample", ["a", "b"])
    assert max(map(len, asked)) == 48
    assert {7, 12, 24} <= set(map(len, asked))
    assert result.metrics["test"]["accuracy"] == 1
    assert "up to 48 tokens over the symbols a b. Longer input" in said(result)
    assert "any length" not in result.program.to_python()
    assert " ".join(checks(result.program)) in html.unescape(result.report())


@pytest.mark.parametrize(("accepted", "how"), [(6, "exhaustive"), (7, "sample"), (15, "sample")])
def test_the_claim_stops_at_the_lengths_that_the_function_accepts(searches, accepted, how):
    def fussy(tokens):
        assert len(tokens) <= accepted
        return hist(tokens)

    searches(HIST)
    checked = learned(fussy).metrics["checked"]
    assert (checked["max_length"], checked["how"]) == (accepted, how)


@pytest.mark.parametrize("accident", [capped(6), capped(30), LIMITED], ids=["7", "31", "refuses"])
def test_a_program_that_fails_on_longer_input_loses_to_one_that_passes(searches, accident):
    problems = searches(accident, HIST)
    result = learned()
    assert result.metrics["checked"]["max_length"] == 48
    assert (result.metrics["variables"], result.program.max_length) == (2, None)
    assert result.metrics["counterexamples_added"] > 0
    assert result.metrics["test"]["accuracy"] == 1
    added = problems[1].train.sequences[len(problems[0].train) :]
    assert min(map(len, added)) == 7
    assert problems[1].extrapolates
    assert result.program.verify(hist).max_length == 6


def test_if_none_passes_the_first_is_kept_and_its_first_failure_is_stated(searches):
    searches(capped(20), capped(40))
    result = learned()
    checked = result.metrics["checked"]
    assert (checked["max_length"], checked["how"]) == (6, "exhaustive")
    assert checked["first_failure"] == ["a"] * 21
    assert result.metrics["counterexamples_added"] == 0
    assert "The shortest found has 21 tokens: a a a" in said(result)
    assert "<b>Has failures</b>" in result.report()
    with pytest.warns(TprogWarning, match="known to fail at 21 tokens"):
        assert result.program.predict([["a"] * 30]) == [[20] * 30]


def test_skewed_inputs_find_what_a_uniform_sample_misses(searches):
    searches(capped(23))
    result = learned(max_length=24)
    assert result.metrics["verified"]["failures"] == 0
    assert result.metrics["checked"]["first_failure"] == ["a"] * 24
    assert result.metrics["test"] is None


@pytest.mark.parametrize(("order", "fails"), [(int, False), (str, True)])
def test_other_symbols_are_tried_before_they_are_spoken_of(searches, order, fails):
    searches(sorting(tuple("012"), open=True))
    result = learned(lambda tokens: sorted(tokens, key=order), alphabet="012", max_length=4)
    assert "810" in result.metrics["checked"]["other_symbols"]
    assert ("wrong on some inputs with the new symbols" in said(result)) == fails
    assert ("agrees on a sample of inputs with the new symbols" in said(result)) != fails


def test_symbols_that_the_function_refuses_are_not_spoken_of(searches):
    searches(sorting(tuple("012"), open=True))
    result = learned(lambda tokens: sorted(tokens, key="012".index), alphabet="012", max_length=4)
    assert "new symbols" not in said(result)


def test_a_file_is_checked_as_far_as_its_examples_got_answers(searches):
    short = examples(hist, alphabet="ab", longest=5)
    long = [(list("a" * 9), [9] * 9)]
    searches(HIST)

    def extent(*arguments, **options):
        checked = tprog.learn(*arguments, **options).metrics["checked"]
        return checked["max_length"], checked["how"]

    assert extent(short, valid=short, test=short + long) == (9, "held-out")
    assert extent(short + long, valid=short, test="none") == (9, "training")
    searches(LIMITED)
    with pytest.warns(TprogWarning, match="count as wrong"):
        assert extent(short, valid=short, test=short + long) == (5, "held-out")


def test_examples_of_one_length_vouch_for_no_other_and_validation_is_no_test(searches):
    searches(HIST)
    same = [example for example in examples(hist, alphabet="ab", longest=5) if len(example[0]) == 5]
    result = tprog.learn(same, valid=same, test="none")
    assert result.metrics["checked"]["min_length"] == 5
    assert "training and validation examples of 5 tokens" in said(result)
    assert "Shorter or longer input and other symbols are unchecked." in said(result)
    assert "held-out" not in said(result)


def test_a_run_that_was_cut_short_is_not_verified(monkeypatch):
    def hurried(problem, settings, monitor, context):
        monitor.stop("time")
        return [Candidate(HIST)]

    monkeypatch.setattr(search, "learn", hurried)
    result = learned()
    assert "not verified" in said(result)
    assert "<b>Not verified</b>" in result.report()


def test_probabilities_follow_the_error_rate_on_held_out_labels(searches):
    clean = examples(hist, alphabet="ab", longest=5)
    test = [(["a"], [1])] * 79 + [(["b"], [2])] * 19
    searches(HIST)
    program = tprog.learn(clean, test=test).program
    assert program.predict_proba(["a"])[0][0] == pytest.approx([0.8, *[0.04] * 5])
    assert 0.9 < tprog.learn(clean).program.predict_proba(["a"])[0].max() < 1
    hopeless = program.replace(provenance=Provenance(error_rate=0.99))
    assert np.argmax(hopeless.predict_proba(["a a"])[0][0]) == 1


def test_predict_notes_once_that_input_is_past_the_checked_length(searches, tmp_path):
    searches(HIST)
    result = tprog.learn(examples(hist, alphabet="ab", longest=5), output=tmp_path)
    with warnings.catch_warnings(action="error"):
        result.program.predict(["a " * 5])
    done = command.tprog("predict", tmp_path, "a " * 6, "b " * 7, "--scores")
    assert done.stderr.count("longer than the 5 tokens") == 1
    assert json.loads(done.stdout.splitlines()[1])["labels"] == [7] * 7


def test_predict_notes_input_that_is_shorter_than_any_that_was_checked(searches):
    searches(HIST)
    pairs = [pair for pair in examples(hist, count=900) if len(pair[0]) >= 4]
    program = tprog.learn(pairs).program
    with warnings.catch_warnings(action="error"):
        program.predict(["a b c d", ""])
    with pytest.warns(UserWarning, match="shorter than the 4 tokens"):
        assert program.predict(["a b a", "a b c d"])[0] == [2, 1, 2]


def test_an_edit_ends_every_claim(searches):
    searches(capped(99))
    program = learned().program
    edited = program.remove_variable(program.variables[-1].name)
    assert checks(edited) == ["No check of it is recorded, for any length or symbol."]


def test_a_model_of_format_1_claims_the_length_that_it_was_scored_on():
    program = tprog.load(Path(__file__).parents[1] / "fixtures" / "folder_0.1.0")
    longest = program.provenance.lengths[1]
    assert f"of up to {longest} tokens" in " ".join(checks(program))
    assert "Longer input and" in " ".join(checks(program))


def test_only_a_proof_speaks_of_every_length():
    proved = HIST.replace(provenance=Provenance(checked=Checked(None, "proof", ("a", "\n"))))
    assert checks(proved) == [
        "Proved equal to the task's written program on inputs of every length over the "
        'symbols "a" "\\n".',
        "Other symbols are unchecked.",
    ]


def test_of_equally_accurate_programs_the_longest_examples_and_then_no_limit_decide():
    def best(valid, *programs):
        train = Dataset("tagging", *zip(*examples(hist, alphabet="ab", longest=3), strict=True))
        shortlist = Shortlist(Problem(train, Dataset("tagging", *zip(*valid, strict=True)), LABELS))
        shortlist.add("search", list(map(Candidate, programs)))
        return shortlist.best().candidate.program

    # Each program gets four labels wrong: the first on the long example, the second on short ones.
    floored = s.Formula("floored", "capped", "max", 2)
    wrong_when_short = returning(*capped(9).variables, floored, labels=LABELS)
    wrong_when_long = capped(3)
    valid = [(["a"], [1])] * 2 + [(list("ab"), [1, 1]), (list("aaaa"), [4] * 4)]
    assert best(valid, wrong_when_long, wrong_when_short) is wrong_when_short
    unlimited = capped(9)
    assert best(valid, LIMITED, unlimited) is unlimited


def test_hard_inputs_keep_to_the_alphabet_and_reach_rare_members():
    rng = Random(0)
    for length in range(1, 60):
        tokens = skewed(rng, "abc", length)
        assert len(tokens) == length
        assert set(tokens) <= set("abc")
        assert abs(len(near_miss(rng, "abc", tokens)) - length) <= 1
    longer = {"".join(grown(rng, tuple("aabb"), tuple("ab"), 40)) for _ in range(300)}
    assert "a" * 20 + "b" * 20 in longer
    assert max(map(len, longer)) == 40
