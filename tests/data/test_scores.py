import random

import pytest
from seqeval import metrics as seqeval
from seqeval.scheme import IOB2
from sklearn import metrics as sklearn

from tprog.data.dataset import Dataset
from tprog.data.scores import evaluate, headline, score
from tprog.support.errors import TprogError


@pytest.mark.parametrize("places", ["I", "BI", "BIES"])
def test_entities_are_counted_as_seqeval_counts_them(places):
    rng = random.Random(places)
    tags = ["O", "O", *(f"{place}-{name}" for place in places for name in ("PER", "LOC"))]
    for _ in range(15):
        gold = [rng.choices(tags, k=rng.randint(1, 8)) for _ in range(12)]
        guess = [[tag if rng.random() < 0.7 else rng.choice(tags) for tag in row] for row in gold]
        scores = score("tagging", gold, guess)
        report = seqeval.classification_report(gold, guess, output_dict=True, zero_division=0)
        for name, ours in [("micro avg", scores), *((each.label, each) for each in scores.classes)]:
            theirs = [report[name][key] for key in ("precision", "recall", "f1-score")]
            assert [ours.precision, ours.recall, ours.f1] == pytest.approx(theirs)
        assert headline(scores) == scores.f1
        assert scores.accuracy == pytest.approx(seqeval.accuracy_score(gold, guess))


def test_strict_entities_are_those_of_seqevals_strict_iob2():
    rng = random.Random(0)
    pieces = [["O"], ["B-PER"], ["B-PER", "I-PER"], ["B-LOC", "I-LOC", "I-LOC"]]
    tags = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    gold = [[tag for piece in rng.choices(pieces, k=4) for tag in piece] for _ in range(100)]
    guess = [[tag if rng.random() < 0.7 else rng.choice(tags) for tag in row] for row in gold]
    strict = score("tagging", gold, guess, strict=True)
    assert strict.f1 == pytest.approx(seqeval.f1_score(gold, guess, mode="strict", scheme=IOB2))
    assert strict.precision > score("tagging", gold, guess).precision
    iob1 = [["I-PER", "B-PER", "O", "I-LOC"]]
    assert score("tagging", iob1, iob1, strict=True).f1 == 1


@pytest.mark.parametrize("tags", ["B-X I-X L-X U-X U-X", "B-X M-X E-X S-X S-X"])
def test_other_schemes_mark_the_same_entities(tags):
    scores = score("tagging", [tags.split()], [["B-X", "I-X", "I-X", "B-X", "O"]])
    assert (scores.precision, scores.recall) == (1, 2 / 3)


def test_classes_are_counted_as_scikit_learn_counts_them():
    rng = random.Random(0)
    gold, guess = rng.choices("aabc", k=99), rng.choices("abd", k=99)
    scores = score("classification", gold, guess)
    macro = sklearn.precision_recall_fscore_support(gold, guess, average="macro", zero_division=0)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(macro[:3])
    assert scores.majority_baseline == gold.count("a") / 99
    assert headline(scores) == sklearn.accuracy_score(gold, guess)


def test_null_labels_are_not_scored_and_true_is_not_one():
    scores = score("tagging", [[1, None], [True, 0]], [[1, 0], [1, 0]])
    assert (scores.count, scores.accuracy, scores.sequence_accuracy) == (3, 2 / 3, 0.5)
    assert scores.f1 is None


def test_a_program_is_scored_by_running_it(program):
    dataset = Dataset("classification", [["a"], [], ["b"]], ["x", "x", "y"])
    assert evaluate(program(("x", "y")), dataset).accuracy == 2 / 3
    with pytest.raises(TprogError, match="for tagging"):
        evaluate(program(("x", "y"), "tagging"), dataset)
