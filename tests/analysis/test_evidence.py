import random

import msgspec
import pytest
from support.cases import cases
from support.written import FRAMED, SENTIMENT, SORT

from tprog.analysis.edit import remove_variable
from tprog.analysis.evidence import Evidence, gather
from tprog.data.dataset import Dataset
from tprog.data.scores import evaluate
from tprog.program.interpreter import predict


def test_importance_is_the_accuracy_lost_by_removing_the_variable():
    rng = random.Random(0)
    for _, program, inputs in cases():
        inputs = [tokens[: None if program.windowed else program.max_length] for tokens in inputs]
        targets = predict(program, inputs)
        if program.kind == "tagging":
            targets = [[rng.choice((x, x, x, None, "new")) for x in row] for row in targets]
        dataset = Dataset(program.kind, inputs, targets)
        whole = evaluate(program, dataset).accuracy
        importance = gather(program, dataset, split="valid").importance
        assert len(importance) == len(program.variables)
        for each in importance:
            without = evaluate(remove_variable(program, each.name), dataset).accuracy
            assert each.lost == pytest.approx(whole - without)


def test_errors_come_most_confident_first_and_fill_the_matrix():
    texts = {"good": "positive", "zzz": "positive", "bad bad": "positive", "bad": "negative"}
    dataset = Dataset("classification", [text.split() for text in texts], list(texts.values()))
    evidence = gather(SENTIMENT, dataset, split="test")
    assert [error.tokens for error in evidence.errors] == [["bad", "bad"], ["zzz"]]
    assert evidence.confusion.labels == ("negative", "positive")
    assert evidence.confusion.cells == [(0, 0, 1), (1, 0, 2), (1, 1, 1)]
    assert msgspec.json.decode(msgspec.json.encode(evidence), type=Evidence) == evidence


def test_large_data_is_sampled_the_same_way_every_time():
    rng = random.Random(0)
    inputs = [rng.choices("01234", k=30) for _ in range(4_000)]
    dataset = Dataset("tagging", inputs, [sorted(tokens) for tokens in inputs])
    evidence = gather(SORT, dataset, split="test")
    assert evidence.importance_examples < evidence.examples < evidence.total == 4_000
    assert evidence == gather(SORT, dataset, split="test")


def test_inputs_that_the_program_refuses_are_counted():
    evidence = gather(FRAMED, Dataset("tagging", [list("aaaaa")], [["b"] * 5]), split="test")
    assert (evidence.refused, evidence.examples, evidence.importance) == (1, 0, [])
