"""Outputs of another length and few examples, from the file to the exported program."""

import json
import random
from itertools import groupby

import pytest
from support.command import examples

import tprog
from tprog.data.scores import edit_distance
from tprog.data.sources import load, load_splits
from tprog.settings import ReadOptions
from tprog.support.errors import TprogError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def write(tmp_path, rows):
    path = tmp_path / "pairs.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def exported(program):
    module = {"__name__": "program"}
    exec(program.to_python(), module)
    return module["run"]


def run_lengths(tokens):
    return [part for token, run in groupby(tokens) for part in (token, str(len(list(run))))]


RULES = {
    "sort": lambda tokens: sorted(tokens, key=int),
    "reverse": lambda tokens: tokens[::-1],
    "drop repeats": lambda tokens: list(dict.fromkeys(tokens)),
    "run lengths": run_lengths,
    "evens, then a constant": lambda tokens: [*(t for t in tokens if int(t) % 2 == 0), "end"],
}


@pytest.mark.parametrize("name", RULES)
def test_eight_examples_give_a_program_for_longer_lists_of_other_numbers(name, tmp_path):
    rng = random.Random(0)

    def draw(length, low, high):
        return rng.choices([str(rng.randrange(low, high)) for _ in range(length - 2)], k=length)

    rule = RULES[name]
    inputs = [draw(length, 0, 100) for length in (4, 5, 5, 6, 7, 7, 8, 9)]
    path = write(tmp_path, ({"tokens": x, "output": rule(x)} for x in inputs))
    result = tprog.learn(path, test="none", jobs=1)
    assert result.metrics["valid"] is None
    assert result.metrics["checked"]["how"] == "training"
    assert "nothing was held out" in result.program.to_python()
    run = exported(result.program)
    for tokens in (draw(30, 50, 2_000) for _ in range(20)):
        assert run(tokens) == rule(tokens)


def test_integers_stay_integers_and_empty_input_may_give_tokens():
    pairs = [([], [9]), ([1, 2], [1, 2, 9]), ([5], [5, 9]), ([3, 3, 0], [3, 3, 0, 9])]
    program = tprog.learn(pairs, jobs=1).program
    assert program.predict([[], [40, 7]]) == [[9], [40, 7, 9]]
    assert exported(program)([]) == [9]
    scores = program.score([([4], [4, 9]), ([4, 4], [9])])
    assert (scores["accuracy"], scores["edit_distance"]) == (0.5, 1)
    assert "emits" in str(program.explain([6]))
    with pytest.raises(TprogError, match="not probabilities"):
        program.predict_proba([[1]])


def test_a_function_is_learned_verified_and_reported():
    def without_b(tokens):
        return [token for token in tokens if token != "b"]

    result = tprog.learn(without_b, alphabet="abc", max_length=5, jobs=1)
    assert result.program.kind == "transduction"
    assert result.metrics["verified"]["failures"] == 0
    failure = result.program.verify(list, alphabet="abc", max_length=3).counterexamples[0]
    assert (failure.tokens, failure.expected, failure.actual) == (["b"], ["b"], [])
    assert result.program.verify(result.program, prove=True).proved is None
    assert "turn tokens into other tokens" in result.report()


def test_the_papers_network_learns_aligned_chunks():
    pairs = examples(lambda tokens: list("".join(tokens).replace("a", "xy").replace("b", "")))
    options = {"layers": 1, "heads": 2, "mlps": 2, "steps": 300, "restarts": 1}
    result = tprog.learn(pairs, method="tp", jobs=1, **options)
    assert result.metrics["test"]["accuracy"] > 0.9
    assert exported(result.program)(list("cab")) == list("cxy")


@pytest.mark.parametrize(
    ("rows", "options", "kind"),
    [
        ([("ab", "a"), ("abc", "ab"), ("b", "")], {}, "transduction"),
        ([("ab", "ba"), ("abc", "cba"), ("bd", "db")], {}, "tagging"),
        ([("ab", "ba"), ("abc", "cba"), ("bd", "db")], {"kind": "transduction"}, "transduction"),
        ([("ab", "a"), ("abc", "ab"), ("bc", "b")], {"kind": "classification"}, "classification"),
        ([("a" * n, "odd" if n % 2 else "even") for n in range(1, 9)], {}, "classification"),
    ],
)
def test_the_kind_follows_from_the_outputs(tmp_path, rows, options, kind):
    path = write(tmp_path, ({"text": text, "output": output} for text, output in rows))
    assert load(path, ReadOptions(**options)).dataset.kind == kind


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"tokens": ["a", "b"], "output": []}, r"line 3: the input .* in line 1"),
        ({"tokens": ["c"]}, "line 3: there is no output"),
        ({"tokens": ["c"], "output": ["c"] * 5_000}, "line 3: the output has 5,000 tokens"),
    ],
)
def test_a_bad_example_is_named_by_its_line(tmp_path, row, message):
    good = [{"tokens": ["a", "b"], "output": ["a"]}, {"tokens": ["b"], "output": []}]
    with pytest.raises(TprogError, match=message):
        load_splits(write(tmp_path, [*good, row]))


def test_a_blank_row_does_not_make_sentences_of_inputs_and_outputs(tmp_path):
    (path := tmp_path / "a.csv").write_text("input,output\nabc,ab\n\nhouse,hous\nxy,x\n")
    assert load(path).dataset.targets == [list("ab"), list("hous"), ["x"]]


def test_edit_distance_counts_insertions_deletions_and_replacements():
    pairs = [("kitten", "sitting"), ("", "ab"), ("flaw", "lawn"), ("ab", "ab")]
    assert [edit_distance(list(a), list(b)) for a, b in pairs] == [3, 2, 2, 0]
