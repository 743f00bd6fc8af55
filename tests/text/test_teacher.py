"""Learning from a teacher: functions, and real small models from the Hugging Face hub."""

import json
import random

import pytest
from support import command

import tprog
from tprog.learning.teaching.fragments import labelled_fragments
from tprog.learning.teaching.models import Model
from tprog.learning.teaching.spellings import Spellings
from tprog.learning.teaching.teachers import clarity_of
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENTITIES = "dslim/bert-base-NER"
TOPICS = {
    "food": ["pizza", "pasta", "soup", "salad", "bread", "cheese", "rice", "cake"],
    "pets": ["dog", "cat", "puppy", "kitten", "hamster", "parrot", "rabbit", "pony"],
}
FRAMES = ["I saw the {}", "where is my {}", "a {} please", "about that {}", "the {} is here"]
ENDINGS = ["", " today", " again"]


def framed(words):
    return [frame.format(word) + end for word in words for frame in FRAMES for end in ENDINGS]


def hub_model(name):
    pytest.importorskip("sentence_transformers", reason="the extra 'teacher' is not installed")
    try:
        Model(name, Monitor())
    except TprogError as error:
        pytest.skip(f"the hub's model is out of reach: {error}")
    return name


def test_a_function_becomes_a_program_without_any_labelled_data(prose, tmp_path):
    texts = [" ".join(tokens) + "!" for tokens, _ in prose.reviews(400)]
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    (tmp_path / "box.py").write_text(
        f"def label(text):\n"
        f"    assert ' !' not in text, 'it is given the text as it was written'\n"
        f"    return any(word in text for word in {prose.topics['sea'][:20]})\n"
    )
    out = tmp_path / "out"
    teacher = f"{tmp_path / 'box.py'}:label"
    shown = command.tprog(
        "learn", "--teacher", teacher, "--unlabelled", tmp_path / "texts.txt", "-o", out
    ).stdout
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["teacher"]["name"] == "box.py:label" and metrics["teacher"]["accuracy"] is None
    assert metrics["teacher"]["agreement"] == metrics["test"]["accuracy"] >= 0.9
    assert "The valid and test labels are the teacher's" in shown
    assert str(tmp_path) not in (out / "model.json").read_text()


def test_test_texts_are_never_taught_and_score_the_teacher(prose):
    examples = [(" ".join(tokens), label) for tokens, label in prose.reviews(300)]
    truth = dict(examples)
    test = examples[20:60]
    wrong = {text for text, _ in test[:10]}

    def teacher(text):
        return ("law" if truth[text] == "art" else "art") if text in wrong else truth[text].upper()

    result = tprog.learn(examples[:20], test=test, teacher=teacher, unlabelled=truth, jobs=1)
    figures = result.metrics["teacher"]
    assert figures["accuracy"] == 0.75
    assert figures["labelled"] + figures["held_out"] == 240
    assert result.metrics["test"]["accuracy"] >= 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give a SOURCE"),
        ({"teacher": len}, "Give both"),
        ({"teacher": len, "unlabelled": ["a b"]}, "only 1 new"),
        ({"teacher": lambda text: 1, "unlabelled": framed("ab")}, "every text the label 1"),
        ({"teacher": lambda text: 1 / 0, "unlabelled": ["a b"]}, "'a b'.*ZeroDivisionError"),
        ({"teacher": str.split, "unlabelled": ["a b"]}, r"one label or None for 'a b', but \['a',"),
        ({"teacher": lambda text: 0.7, "unlabelled": ["a b"]}, "one label or None .* but 0.7"),
        (
            {"teacher": len, "unlabelled": ["a b"], "test": [("x y", "no"), ("y z", "yes")]},
            r"labels \[3\], but the data has \['no', 'yes'\]",
        ),
    ],
)
def test_a_lesson_that_cannot_work_is_refused(options, message):
    with pytest.raises(TprogError, match=message):
        tprog.learn(**options)


def test_an_encoder_carries_a_few_labels_to_other_words_and_is_asked_once(monkeypatch):
    labelled = [(text, topic) for topic, words in TOPICS.items() for text in framed(words[:3])[::9]]
    test = [(f"some {word} now", topic) for topic, words in TOPICS.items() for word in words[3:]]
    texts = framed([word for words in TOPICS.values() for word in words])
    options = {"teacher": hub_model(ENCODER), "test": test, "jobs": 1}
    result = tprog.learn(labelled, unlabelled=texts, **options)
    assert (
        result.metrics["teacher"]["accuracy"] >= 0.9 and result.metrics["test"]["accuracy"] >= 0.9
    )
    assert "import torch" not in result.program.to_python()

    monkeypatch.setattr(Model, "_encoder", None)
    random.Random(0).shuffle(texts)
    assert tprog.learn(labelled, unlabelled=texts, **options).program == result.program
    with pytest.raises(TprogError, match="no labels of its own"):
        tprog.learn(unlabelled=texts, **options)


def test_a_finished_classifier_takes_the_numbers_of_the_test_labels():
    moods = {1: ["wonderful", "superb", "lovely"], 0: ["awful", "dreadful", "boring"]}
    things = ["film", "book", "meal", "play", "song", "trip", "show", "hotel"]
    texts = [f"a {word} {thing}" for words in moods.values() for word in words for thing in things]
    test = [(f"it was {word}", label) for label, words in moods.items() for word in words]
    result = tprog.learn(teacher=hub_model(SENTIMENT), unlabelled=texts, test=test, jobs=1)
    assert result.program.labels == (0, 1)
    assert result.metrics["teacher"]["accuracy"] == result.metrics["test"]["accuracy"] == 1


def test_a_finished_classifier_says_which_texts_are_clear():
    model = Model(hub_model(SENTIMENT), Monitor())
    texts = ["a wonderful film", "a table"]
    model.classes(texts)
    clear, doubtful = clarity_of(model, list(map(str.split, texts)), " ".join).values()
    assert clear > 1 > doubtful > 0


def test_a_finished_classifier_is_asked_which_part_of_a_text_decides():
    """In whole texts "dull" would seem to praise, as it only occurs in those that end well."""
    things = ["film", "book", "meal", "play", "song", "trip", "show", "hotel"]
    turns = [("dull and boring", "superb"), ("lovely and charming", "dreadful")]
    frame = "a {} start , but a {} {}"
    texts = [frame.format(*t, thing) + end for t in turns for thing in things for end in ENDINGS]
    program = tprog.learn(teacher=hub_model(SENTIMENT), unlabelled=texts, jobs=1).program
    (bad, good), (nice, awful) = turns
    unmixed = [frame.format(bad, awful, "film"), frame.format(nice, good, "film")]
    assert program.predict(unmixed) == ["NEGATIVE", "POSITIVE"]


def test_fragments_are_asked_about_as_written_and_are_never_a_text_of_the_data():
    texts = ["I don't mind, it's fine.", "good film bad seats", "odd one good plot", "too short"]
    spellings = Spellings(texts, "words")
    sequences = list(map(spellings.split, texts))
    asked = []

    def label(parts):
        asked.extend(map(spellings.text_of, parts))
        return [{"good": "yes", "odd": "other"}.get(part[0], "no") for part in parts]

    found = labelled_fragments(sequences, [["bad", "seats"]], spellings, label, ["yes", "no"])
    assert sorted(asked) == ["I don't", "good film", "good plot", "mind, it's fine.", "odd one"]
    assert [found[tokens] for tokens in sequences[1:]] == [
        [(("good", "film"), "yes")],
        [(("good", "plot"), "yes")],
        [],
    ]


def test_a_finished_tagger_teaches_a_tagger():
    people = ["Angela Merkel", "John Smith", "Maria Lopez", "David Brown", "Sarah Miller"]
    places = ["Paris", "Berlin", "Tokyo", "Madrid", "Oslo", "Cairo"]
    texts = [f"{person} flew to {place}." for person in people for place in places]
    program = tprog.learn(teacher=hub_model(ENTITIES), unlabelled=texts, jobs=1).program
    assert program.predict(["John Miller flew to Oslo."]) == [
        ["B-PER", "I-PER", "O", "O", "B-LOC", "O"]
    ]


def test_a_folder_without_a_model_is_refused(tmp_path):
    pytest.importorskip("transformers", reason="the extra 'teacher' is not installed")
    with pytest.raises(TprogError, match="Cannot load the teacher"):
        tprog.learn(teacher=tmp_path, unlabelled=["a b"])
