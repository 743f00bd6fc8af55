import datetime
import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tprog
from tprog import ProgramClassifier, ProgramTagger, TprogError


def texts_of(examples):
    return [" ".join(words) for words, _ in examples], [label for _, label in examples]


@pytest.fixture(scope="module")
def reviews(prose):
    return texts_of(prose.reviews(90, known=slice(3)))


@pytest.fixture(scope="module")
def classifier(reviews):
    return ProgramClassifier().fit(*reviews)


def test_it_predicts_and_survives_pickling(prose, classifier):
    texts, labels = texts_of(prose.reviews(50, seed=1, known=slice(3)))
    copy = pickle.loads(pickle.dumps(classifier))
    assert copy.predict(texts).tolist() == classifier.predict(texts).tolist() == labels
    assert classifier.predict([]).shape == (0,)
    assert classifier.predict(["", None, np.nan]).shape == (3,)


def test_it_saves_what_the_commands_load(classifier, reviews, tmp_path):
    classifier.save(tmp_path)
    texts, module = reviews[0], runpy.run_path(str(tmp_path / "program.py"))
    assert [module["run"](module["tokenize"](t)) for t in texts] == list(classifier.predict(texts))
    assert np.allclose(tprog.load(tmp_path).predict_proba(texts), classifier.predict_proba(texts))


@pytest.mark.parametrize("estimator", [ProgramClassifier, ProgramTagger])
def test_a_clone_has_the_parameters_and_is_not_fitted(estimator):
    copy = clone(estimator(seed=3, class_weight={"a": 2}, options={"causal": True}))
    assert copy.get_params()["seed"] == 3 and copy.class_weight == {"a": 2}
    assert is_classifier(copy) == (estimator is ProgramClassifier)
    with pytest.raises(NotFittedError):
        copy.predict(["text"])


@pytest.mark.parametrize(
    "names",
    [
        [10, 2, -1],
        ["x10", "x2", " X2"],
        [2.0, 0.0, 1.0],
        [True, False, False],
        [datetime.date(2020, 1, day) for day in (3, 1, 2)],
    ],
    ids=lambda names: type(names[0]).__name__,
)
def test_labels_come_back_as_given_and_order_the_probabilities(prose, reviews, names):
    texts, topics = reviews
    labels = pd.Series([names[list(prose.topics).index(topic)] for topic in topics])
    labels.index = labels.index[::-1]
    fitted = ProgramClassifier().fit(pd.Series(texts, index=labels.index), labels)
    answers = fitted.predict(pd.DataFrame({"text": texts}))
    assert answers.tolist() == labels.tolist()
    assert type(answers.tolist()[0]) is type(names[0])
    assert fitted.classes_.tolist() == sorted(set(names))
    chances = fitted.predict_proba(np.array(texts)[:, None])
    assert np.allclose(chances.sum(axis=1), 1)
    assert (fitted.classes_[chances.argmax(axis=1)] == answers).all()


def test_it_works_in_a_pipeline_under_grid_search(reviews):
    shout = FunctionTransformer(lambda texts: [text.upper() for text in texts])
    grid = {"programclassifier__max_entries": np.array([1, 200])}
    search = GridSearchCV(
        make_pipeline(shout, ProgramClassifier()), grid, cv=2, error_score="raise"
    )
    search.fit(*reviews)
    assert search.best_params_ == {"programclassifier__max_entries": 200}
    assert search.best_score_ >= 0.9


def test_a_tagger_cross_validates_and_keeps_label_types(prose):
    sentences, tags = zip(*prose.sentences(120), strict=True)
    numbers = [[int(tag != "O") for tag in row] for row in tags]
    assert cross_val_score(ProgramTagger(), list(sentences), numbers, cv=2).min() >= 0.99
    tagger = ProgramTagger().fit(pd.Series(sentences), pd.Series(numbers))
    answers = tagger.predict([["in", "Atlantis"], "in Atlantis", []])
    assert answers == [[0, 1], [0, 1], []] and type(answers[0][0]) is int
    assert tagger.predict_proba([["in", "Atlantis"]])[0].argmax(axis=1).tolist() == [0, 1]


def test_a_tagger_splits_texts_in_predict_as_in_fit(prose):
    examples = [(" ".join([*tokens, "."]), [*tags, "O"]) for tokens, tags in prose.sentences(40)]
    texts, tags = zip(*examples, ("in Oslo Inc.", ["O", "B-LOC", "O"]), strict=True)
    tagger = ProgramTagger().fit(texts, tags)
    assert list(map(len, tagger.predict(texts))) == list(map(len, tags))


@pytest.mark.parametrize(
    ("estimator", "inputs", "labels", "message"),
    [
        (ProgramClassifier(), "one text", ["a"], "X must be a list"),
        (ProgramClassifier(), ["a", "b"], ["x"], "X has 2 examples, but y has 1"),
        (ProgramClassifier(), ["a", "b"], ["x", None], r"y\[1\] is None"),
        (ProgramClassifier(), ["a", "b"], [0.5, 1.5], "cannot be a label"),
        (ProgramClassifier(), ["a", 2], ["x", "y"], r"X\[1\] is 2"),
        (ProgramClassifier(), pd.DataFrame({"a": ["x"], "b": ["y"]}), ["x"], "2 columns"),
        (ProgramClassifier(tokenize="word"), ["a"], ["x"], "Did you mean 'words'"),
        (ProgramClassifier(), list("abcdefgh"), ["x"] * 8, "label"),
        (ProgramClassifier(), [], [], "example"),
        (ProgramTagger(), [["a", "b"]], [["x"]], r"X\[0\] has 2 tokens, but y\[0\] has 1"),
    ],
)
def test_bad_input_is_named(estimator, inputs, labels, message):
    with pytest.raises(TprogError, match=message):
        estimator.fit(inputs, labels)


def test_tables_of_prose_and_feature_dicts_are_refused():
    table = [(f"title number {n}", f"the body of text {n}") for n in range(8)]
    for X in (table, np.array(table), np.array(table, object)):
        with pytest.raises(ValueError, match="X has 2 columns"):
            ProgramClassifier().fit(X, [0, 1] * 4)
    with pytest.raises(ValueError, match=r"X\[0\] holds dicts"):
        ProgramTagger().fit([[{"word": "a"}, {"word": "b"}]] * 8, [["x", "y"]] * 8)
