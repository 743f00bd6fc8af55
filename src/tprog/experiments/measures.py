"""What is measured of a model, in our way and in the papers'."""

from collections.abc import Callable, Sequence
from typing import Any

from tprog.analysis.metrics import Metrics
from tprog.data.dataset import Dataset
from tprog.data.scores import Scores, score
from tprog.export.python import count_lines, to_python
from tprog.program.program import Program

Predict = Callable[[Sequence[Sequence[str]]], list[Any]]

# The authors' code drops longer sentences from every split.
LONGEST_SENTENCE = 30
_SCORES = ("accuracy", "precision", "recall", "f1")
# For a published measure, ours that is taken in the same way, where it has another name.
LIKE_PUBLISHED = {"loc": "physical_lines"} | {name: f"paper_{name}" for name in _SCORES}


def score_measures(predict: Predict, test: Dataset) -> dict[str, float]:
    """Percentages. Entities are also scored as the authors do: strictly, on short sentences."""
    answers = predict(test.sequences)
    scores = score(test.kind, test.targets, answers)
    measures = _percentages(scores)
    if scores.average == "entity":
        short = [i for i, tokens in enumerate(test.sequences) if len(tokens) <= LONGEST_SENTENCE]
        theirs = score(
            test.kind, test.take(short).targets, [answers[i] for i in short], strict=True
        )
        measures |= {LIKE_PUBLISHED[name]: value for name, value in _percentages(theirs).items()}
    return measures


def size_measures(program: Program, metrics: Metrics) -> dict[str, float]:
    """The published "Lines" follow a file's physical lines, blank ones and comments included."""
    script = to_python(program)
    return {
        "loc": metrics.loc,
        "lines": count_lines(script),
        "physical_lines": script.count("\n"),
        "entries": metrics.entries,
    }


def _percentages(scores: Scores) -> dict[str, float]:
    named = {name: getattr(scores, name) for name in _SCORES}
    return {name: 100 * value for name, value in named.items() if value is not None}
