"""The choice among candidates, and among learners."""

import json
from pathlib import Path

import pytest
from support.command import examples, reviews
from support.written import REVERSE, SORT, emitting, returning

import tprog
from tprog.analysis.metrics import read_metrics
from tprog.data.dataset import Dataset, Problem
from tprog.data.scores import score_all
from tprog.learners.base import Candidate
from tprog.learners.suitability import Profile
from tprog.learning.selection import Shortlist, constant_program, tidy
from tprog.program import syntax as s
from tprog.program.interpreter import predict, probabilities
from tprog.program.size import entries


def sorting(*texts):
    data = Dataset("tagging", list(map(list, texts)), list(map(sorted, texts)))
    return Problem(data, data, tuple("01234"))


PROBLEM = sorting("3210", "410", "1113", "0234")
CONSTANT = constant_program(PROBLEM)
LARGE = SORT
SMALL = returning(s.Token("token", tuple("01234")))


def chosen(candidates, max_entries=None):
    shortlist = Shortlist(PROBLEM, max_entries)
    shortlist.add("stage", candidates, CONSTANT)
    return shortlist.best(), shortlist.front(shortlist.best())


def test_the_constant_gives_the_commonest_label_with_about_its_share():
    assert predict(CONSTANT, [["4", "4"]]) == [["1", "1"]]
    assert max(probabilities(CONSTANT, [["4"]])[0][0]) == pytest.approx(5 / 15, abs=0.03)
    assert predict(constant_program(PROBLEM, {"4": 9}), [["0"]]) == [["4"]]


def test_a_learners_answer_stands_although_another_of_its_programs_scores_higher():
    best, front = chosen([Candidate(REVERSE), Candidate(SORT, recommended=False)])
    assert best.candidate.program is REVERSE
    assert front[0].candidate.program is CONSTANT


def test_an_answer_that_is_too_large_gives_way_to_the_best_that_fits():
    candidates = [Candidate(LARGE), Candidate(SMALL, recommended=False)]
    limit = entries(tidy(SMALL))
    best, front = chosen(candidates, limit)
    assert best.candidate.program is SMALL and all(each.entries <= limit for each in front)
    assert chosen(candidates, 1)[0].candidate.program is CONSTANT
    assert chosen([])[0].candidate.program is CONSTANT


def test_a_refitted_program_is_delivered_only_if_it_fits():
    candidates = [Candidate(SMALL, refitted=LARGE)]
    assert chosen(candidates)[0].final == tidy(LARGE)
    best, _ = chosen(candidates, entries(tidy(SMALL)))
    assert best.final == tidy(SMALL) and not best.is_refitted


@pytest.mark.parametrize(
    ("tokens", "searched", "natural", "network"),
    [
        (list("abc") * 5, True, False, True),
        (list("abc") * 12, True, False, False),
        (list("abc") * 14, True, True, False),
        ([f"word{n}" for n in range(129)], False, True, False),
        ([str(n) for n in range(129)], True, True, False),
    ],
)
def test_which_learners_suit_the_data(tokens, searched, natural, network):
    data = Dataset("classification", [tokens] * 10, ["yes"] * 10)
    profile = Profile.of(Problem(data, data, ("yes",)))
    assert (profile.why_not_search is None) == searched
    assert profile.is_natural == natural
    assert (profile.why_not_network is None) == network


def ran(result):
    return [learner["name"] for learner in result.metrics["learners"] if learner["ran"]]


def test_metrics_say_which_learners_ran_and_why():
    echo = tprog.learn(examples(list, count=60, longest=3), jobs=1)
    assert ran(echo) == ["search"]
    assert "already right" in echo.metrics["learners"][1]["why"]
    prose = tprog.learn(reviews(30), jobs=1)
    assert ran(prose) == ["text"]
    assert "words" in prose.metrics["learners"][0]["why"]


def test_auto_trains_a_network_only_if_its_options_are_given():
    # Counting is a rule that weighted neighbours cannot follow, and one example breaks it.
    pairs = examples(lambda tokens: [tokens.count(token) for token in tokens], count=100)
    pairs.append((pairs[0][0], [9] * len(pairs[0][0])))
    options = {"valid": pairs[:50], "test": "none", "jobs": 1}
    assert ran(tprog.learn(pairs, **options)) == ["search", "text"]
    trained = tprog.learn(pairs, layers=1, heads=2, mlps=0, steps=5, restarts=1, **options)
    assert ran(trained) == ["search", "text", "network"]
    assert len(trained.metrics["network"]["restart_accuracies"]) == 1


@pytest.mark.parametrize("name", ["network", "verified"])
def test_metrics_that_the_first_release_wrote_are_read_whole(name):
    path = Path(__file__).parents[1] / "fixtures" / "metrics" / f"{name}.json"
    saved = json.loads(path.read_text(encoding="utf-8"))
    assert saved.items() <= read_metrics(saved).to_dict().items()


def test_a_candidate_whose_output_would_pass_the_limit_is_wrong_and_ends_no_run():
    repeating = emitting(
        s.Token("token", ("1", "2"), open=True),
        s.Number("count", "token"),
        pieces=[s.Piece((s.Cell("token", times="count"),))],
    )
    assert score_all(repeating, Dataset("transduction", [["2"]], [["2", "2"]])).accuracy == 1
    assert score_all(repeating, Dataset("transduction", [["99999999"]], [["9"]])).accuracy == 0
