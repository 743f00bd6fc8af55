"""Models that a release saved must open, whole, and answer as they did. Never edit a fixture."""

import json
from pathlib import Path

import pytest

import tprog
from tprog.program.storage import to_json

FIXTURES = sorted(Path(__file__).parent.glob("fixtures/v*/*/"))


@pytest.mark.parametrize("folder", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_released_model_opens_whole_and_answers_as_it_did(folder):
    program = tprog.load(folder)
    inputs, answers = zip(*json.loads((folder / "answers.json").read_text()), strict=True)
    assert repr(program.predict(inputs)) == repr(list(answers))
    exported = {"__name__": "program"}
    exec(program.to_python(), exported)
    assert repr([exported["run"](tokens) for tokens in inputs]) == repr(list(answers))
    assert json.loads(to_json(program)) == json.loads((folder / "model.json").read_text())


def test_there_is_a_fixture_for_every_part_of_the_language():
    saved = "".join((folder / "model.json").read_text() for folder in FIXTURES)
    parts = [name for name in tprog.language.__all__ if not name.isupper()]
    assert [name for name in parts if f'"type":"{name.lower()}"' not in saved] == []


@pytest.mark.parametrize(
    "field",
    [
        '"open":true',
        '"form":"upper"',
        '"pooling":"once"',
        '"min_confidence"',
        '"marks"',
        '"terms":["',
    ],
)
def test_there_is_a_fixture_for_every_field_that_format_2_adds(field):
    assert any(field in (folder / "model.json").read_text() for folder in FIXTURES)
