"""scikit-learn estimators whose fitted model is a readable program."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from tprog.api.entry import DEFAULTS, learn
from tprog.data.dataset import Dataset
from tprog.data.labels import as_label, brief
from tprog.data.read.column import Column
from tprog.data.scores import score
from tprog.data.tokens import tokenizer_for_text, tokenizer_for_tokens
from tprog.program.text import TOKENIZERS, Tokenizer
from tprog.program.values import Kind, Label, label_key
from tprog.settings import ReadOptions
from tprog.support.errors import TprogError

Input = str | list[str]


class _ProgramEstimator(BaseEstimator):
    def __init__(
        self,
        *,
        method: str = DEFAULTS.method,
        seed: int = DEFAULTS.seed,
        max_entries: int | None = None,
        vectors: str | os.PathLike[str] | None = None,
        tokenize: Tokenizer | None = None,
        time: float | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        jobs: int | None = 1,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.seed = seed
        self.max_entries = max_entries
        self.vectors = vectors
        self.tokenize = tokenize
        self.time = time
        self.class_weight = class_weight
        self.jobs = jobs
        self.options = options

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `program.py`, `model.json` and `metrics.json`, as `tprog learn` does."""
        check_is_fitted(self)
        self.result_.save(folder)

    def _learn(
        self, kind: Kind, inputs: list[Input], targets: list[Any], classes: np.ndarray
    ) -> Self:
        if len(inputs) != len(targets):
            raise TprogError(f"X has {len(inputs):,} examples, but y has {len(targets):,}.")
        tokenizer = self._tokenizer(kind, inputs)
        sequences = [TOKENIZERS[tokenizer](x) if isinstance(x, str) else x for x in inputs]
        if kind == "tagging":
            _check_lengths(sequences, targets)
        keywords = self._keywords()
        # `predict` must split texts just as they were split here, so `learn` may not choose anew.
        if self.tokenize or any(isinstance(x, str) for x in inputs):
            keywords.setdefault("tokenize", tokenizer)
        self.result_ = learn(Dataset(kind, sequences, targets, tokenizer), **keywords)
        self.program_ = self.result_.program
        self.metrics_ = self.result_.metrics
        self.classes_ = classes
        return self

    def _keywords(self) -> dict[str, Any]:
        """The parameters as keywords of `learn`, which checks them."""
        names = _ProgramEstimator().get_params()  # a subclass may have others of its own
        keywords = {name: getattr(self, name) for name in names}
        del keywords["tokenize"]  # `_learn` settles it
        options = keywords.pop("options") or {}
        for name in options:
            if name in keywords:
                raise TprogError(f"Give {name} as a parameter of the estimator, not in options.")
        if isinstance(self.class_weight, Mapping):
            weights = self.class_weight.items()
            keywords["class_weight"] = {_plain(label): weight for label, weight in weights}
        return {"test": "none", **keywords, **options}

    def _tokenizer(self, kind: Kind, inputs: list[Input]) -> Tokenizer:
        if stated := ReadOptions(tokenize=self.tokenize).tokenize:
            return stated
        texts = [x for x in inputs if isinstance(x, str)]
        if not texts:
            return tokenizer_for_tokens(inputs)
        found = tokenizer_for_text(texts)
        return "whitespace" if kind == "tagging" and found == "words" else found

    def _class_indices(self) -> dict[Hashable, int]:
        """Where in `classes_` each of the program's labels is."""
        return {label_key(_plain(label)): i for i, label in enumerate(self.classes_)}

    def _in_class_order(self, chances: np.ndarray) -> np.ndarray:
        columns = {label_key(label): i for i, label in enumerate(self.program_.labels)}
        return chances[:, [columns[label_key(_plain(label))] for label in self.classes_]]


class ProgramClassifier(ClassifierMixin, _ProgramEstimator):
    """Gives one label to each text or list of tokens.

    The parameters are those of `tprog.learn`; `options` holds any others, such as
    `{"layers": 2}`. After `fit`, `program_` is the program, `metrics_` has its scores and size,
    and `classes_` lists the labels in the order of `predict_proba`'s columns.
    """

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        given = _rows(y, "y") if not hasattr(y, "shape") else column_or_1d(_array(y), warn=True)
        for row, label in enumerate(given):
            if _is_missing(label) or isinstance(label, list | set | np.ndarray):
                raise TprogError(f"y[{row}] is {brief(label)}, but each example needs one label.")
        targets = [_plain(label) for label in given]
        return self._learn("classification", _inputs(X, "classification"), targets, _classes(given))

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        check_is_fitted(self)
        indices = self._class_indices()
        answers = self.program_.predict(_inputs(X, "classification"))
        # A program that counts or copies can answer with a label that it never saw.
        if any(label_key(answer) not in indices for answer in answers):
            has_text = any(isinstance(answer, str) for answer in answers)
            return np.array(answers, object if has_text else self.classes_.dtype)
        return self.classes_[np.array([indices[label_key(answer)] for answer in answers], int)]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """An (examples, classes) array."""
        check_is_fitted(self)
        chances = self.program_.predict_proba(_inputs(X, "classification"))
        return self._in_class_order(np.asarray(chances))


class ProgramTagger(_ProgramEstimator):
    """Gives a label to each token. In `fit`, a label of None is not scored.

    It has the parameters and attributes of `ProgramClassifier`. A sentence is a list of tokens,
    or a text that splits into as many tokens as it has labels.
    """

    def fit(self, X: Iterable[Any], y: Iterable[Iterable[Any]]) -> Self:
        given = _label_lists(y)
        classes = _classes([label for label in chain(*given) if label is not None], object)
        return self._learn("tagging", _inputs(X, "tagging"), _plain_lists(given), classes)

    def predict(self, X: Iterable[Any]) -> list[list[Any]]:
        check_is_fitted(self)
        own = {key: self.classes_[i] for key, i in self._class_indices().items()}
        answers = self.program_.predict(_inputs(X, "tagging"))
        return [[own.get(label_key(label), label) for label in labels] for labels in answers]

    def predict_proba(self, X: Iterable[Any]) -> list[np.ndarray]:
        """A (tokens, classes) array for each sentence."""
        check_is_fitted(self)
        return list(map(self._in_class_order, self.program_.predict_proba(_inputs(X, "tagging"))))

    def score(self, X: Iterable[Any], y: Iterable[Iterable[Any]]) -> float:
        """The share of scored tokens that get the right label."""
        check_is_fitted(self)
        answers = self.program_.predict(_inputs(X, "tagging"))
        targets = _plain_lists(_label_lists(y))
        _check_lengths(answers, targets)
        return score("tagging", targets, answers).accuracy


def _array(column: Any) -> np.ndarray:
    """pandas' nullable integers and booleans would otherwise become floats."""
    array = np.asarray(column)
    if isinstance(column, np.ndarray) or array.dtype.kind != "f":
        return array
    return np.asarray(column, object)


def _rows(items: Any, name: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise TprogError(f"{name} must be a list with an item for each example: {brief(items)}.")
    return list(items)


def _inputs(X: Any, kind: Kind) -> list[Input]:
    """Texts and lists of tokens. A missing text, as pandas reads an empty cell, is empty."""
    if hasattr(X, "toarray"):
        raise TprogError("X must hold texts or tokens, not features. Leave out the vectoriser.")
    if hasattr(X, "columns"):
        if X.shape[1] != 1:
            raise TprogError(f"X has {X.shape[1]} columns. Give the one that holds the text.")
        X = X[X.columns[0]]
    elif kind == "classification" and getattr(X, "shape", ())[1:] == (1,):
        X = np.asarray(X)[:, 0]
    inputs: list[Input] = []
    for row, item in enumerate(_rows(X, "X")):
        if isinstance(item, str) or _is_missing(item):
            inputs.append(str(item) if isinstance(item, str) else "")
        elif isinstance(item, Iterable) and not isinstance(item, bytes | Mapping):
            inputs.append(_tokens(item, row))
        else:
            raise TprogError(f"X[{row}] is {brief(item)}, not a text or a list of tokens.")
    _check_columns(inputs)
    return inputs


def _tokens(item: Iterable[Any], row: int) -> list[str]:
    tokens = list(item)
    if any(isinstance(token, Mapping) for token in tokens):
        raise TprogError(
            f"X[{row}] holds dicts, as features for a CRF do. Give each sentence's words: the "
            "program finds its own features."
        )
    return list(map(str, tokens))


def _check_columns(inputs: list[Input]) -> None:
    """Rows of one width whose items are whole texts are a table, not lists of tokens."""
    if any(isinstance(x, str) for x in inputs) or len(set(map(len, inputs))) != 1:
        return
    columns = list(map(Column, zip(*inputs, strict=True)))
    prose = any(c.words >= 3 or (c.words >= 2 and not c.repeats) for c in columns)
    if prose and len(columns) > 1 and len(inputs) > 1:
        raise TprogError(
            f"X has {len(inputs[0])} columns, and holds texts such as {brief(inputs[0])}, not "
            "tokens. Give the one that holds the text, or join them."
        )


def _label_lists(y: Any) -> list[list[Any]]:
    lists = (
        _rows(labels.split() if isinstance(labels, str) else labels, f"y[{row}]")
        for row, labels in enumerate(_rows(y, "y"))
    )
    return [[None if _is_missing(label) else label for label in labels] for labels in lists]


def _plain_lists(lists: list[list[Any]]) -> list[list[Label | None]]:
    return [[None if label is None else _plain(label) for label in labels] for labels in lists]


def _check_lengths(sequences: Sequence[Sequence[Any]], targets: list[Any]) -> None:
    if len(sequences) != len(targets):
        raise TprogError(f"X has {len(sequences):,} examples, but y has {len(targets):,}.")
    for row, (tokens, labels) in enumerate(zip(sequences, targets, strict=True)):
        if len(tokens) != len(labels):
            raise TprogError(
                f"X[{row}] has {len(tokens)} tokens, but y[{row}] has {len(labels)} labels."
            )


def _is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _plain(label: Any) -> Label:
    """The label as a program holds it: one of another type, such as a date, as its text."""
    if isinstance(label, str | int | float | np.number | np.bool_):
        plain = as_label(label)
        if plain is not None:
            return plain
    return str(label)


def _classes(labels: Any, dtype: type | None = None) -> np.ndarray:
    """The distinct labels as they were given, sorted where they can be."""
    by_plain: dict[Hashable, Any] = {}
    for label in labels:
        if (first := by_plain.setdefault(label_key(_plain(label)), label)) != label:
            raise TprogError(f"The labels {brief(first)} and {brief(label)} are written alike.")
    try:
        distinct = sorted(by_plain.values())
    except TypeError:
        distinct = list(by_plain.values())
    numbers = (int, bool, float)
    numeric = len(set(map(type, distinct))) == 1 and (
        type(distinct[0]) in numbers or isinstance(distinct[0], np.generic)
    )
    return np.array(distinct) if numeric and not dtype else np.fromiter(distinct, object)
