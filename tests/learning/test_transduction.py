"""Outputs of another length and few examples, from the file to the exported program."""

import json
import random
from itertools import groupby
from string import ascii_lowercase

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
    assert "words" not in result.program.to_python()
    run = exported(result.program)
    for tokens in (draw(30, 50, 2_000) for _ in range(20)):
        assert run(tokens) == rule(tokens)


def test_a_few_tagged_examples_that_cannot_be_split_are_all_learned_from(tmp_path):
    lists = [[0, 0], *([number] for number in range(7))]
    path = write(tmp_path, ({"tokens": x, "output": x[::-1]} for x in lists))
    assert load_splits(path).problem.is_unsplit


def words(rng, size, count):
    return ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, size))) for _ in range(count)]


def numbers(rng, size):
    return [str(rng.randrange(50)) for _ in range(size)]


def two_largest_odd_ones_doubled(tokens):
    return [str(2 * n) for n in sorted(map(int, tokens), reverse=True) if n % 2][:2]


@pytest.mark.parametrize(
    ("draw", "rule", "line"),
    [
        (numbers, two_largest_odd_ones_doubled, "sorted(tokens"),
        (numbers, lambda tokens: ["0"] * (9 - len(tokens)) + tokens, "9 - len(tokens)"),
        (
            lambda rng, size: " ".join(words(rng, size, 2)),
            lambda text: f"{text.split()[1]}, {text[0].upper()}.",
            "tokens[space_position:]",
        ),
        (
            lambda rng, size: "1" + "".join(rng.choices("01", k=size)),
            lambda text: f"{3 * int(text, 2):b}",
            "reversed(tokens)",
        ),
    ],
    ids=["pipeline", "padding", "fields", "machine"],
)
def test_a_dozen_examples_give_a_program_for_longer_input(draw, rule, line):
    rng = random.Random(0)
    inputs = [draw(rng, size) for size in [*range(3, 9)] * 2]
    program = tprog.learn([(x, rule(x)) for x in inputs], kind="transduction", jobs=1).program
    assert line in program.to_python()
    assert "by accident" not in " ".join(program.provenance.notes)
    run = exported(program)
    for given in (draw(rng, size) for size in range(2, 40)):
        assert run(list(given)) == list(rule(given))


def test_a_long_run_in_a_text_is_counted_in_digits_and_init_is_said_to_be_unused():
    texts = ["aaab", "bbcccc", "abbbbb", "ccaac", "b", "aabbaa"]
    pairs = [(text, "".join(run_lengths(text))) for text in texts]
    start = tprog.learn(pairs[:3], kind="transduction", jobs=1).program
    with pytest.warns(UserWarning, match="--init had no effect"):
        program = tprog.learn(pairs, kind="transduction", init=start, jobs=1).program
    assert exported(program)(list("a" * 12 + "b")) == list("a12b1")


def test_a_machine_names_an_input_for_the_case_that_its_examples_lack():
    texts = [f"{number:b}" for number in (3, 6, 7, 11, 13, 14, 23, 24, 29, 45, 50, 59)]
    pairs = [(text, f"{3 * int(text, 2):b}") for text in texts]
    notes = tprog.learn(pairs, kind="transduction", jobs=1).program.provenance.notes
    assert 'disagree. On "10"' in " ".join(notes)


def test_a_program_that_only_lists_its_examples_says_so():
    pairs = [([4, 9, 2], [71, 8]), ([6, 1, 3, 5], [13, 8]), ([7, 0], [56, 8])]
    assert "by accident" in " ".join(tprog.learn(pairs, jobs=1).program.provenance.notes)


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


def test_one_list_of_another_length_makes_a_transduction(tmp_path):
    rows = [{"tokens": list(f"{n:b}"), "output": list(f"{n + 1:b}")} for n in range(16, 32)]
    assert load(write(tmp_path, rows), ReadOptions()).dataset.kind == "transduction"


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


def test_a_row_that_stops_short_has_no_output(tmp_path):
    (path := tmp_path / "a.csv").write_text("input,output\nabc,ab\nh,\nhouse,hous\nxy\nas,a\n")
    with pytest.raises(TprogError, match="line 5: there is no output"):
        load(path)


def test_edit_distance_counts_insertions_deletions_and_replacements():
    pairs = [("kitten", "sitting"), ("", "ab"), ("flaw", "lawn"), ("ab", "ab")]
    assert [edit_distance(list(a), list(b)) for a, b in pairs] == [3, 2, 2, 0]
