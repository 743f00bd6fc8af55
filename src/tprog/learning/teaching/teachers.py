"""The three kinds of teacher, each as a way to label examples with the user's own labels."""

import contextlib
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, TypeGuard

from tprog.data.builtin.functions import describe_error, import_function, names_spec
from tprog.data.dataset import Dataset
from tprog.data.labels import as_label, brief, label_text, sort_labels
from tprog.learning.teaching.models import Model
from tprog.program.entities import are_entity_tags
from tprog.program.values import Kind, Label, label_key
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

Sequences = Sequence[Sequence[str]]
TextOf = Callable[[Sequence[str]], str]

# Unit vectors are short, so their classifier needs little regularisation.
_ENCODER_STRENGTH = 30
# Even a tie between two logits counts as this lead, so that every text has some weight.
_LEAST_LEAD = 0.01


def open_model(source: Any, monitor: Monitor) -> Model | Callable[[str], Any]:
    if callable(source):
        return source
    if names_spec(source) and ":" in source:
        return import_function(source)[1]
    return Model(source, monitor)


def kind_of(model: Model | Callable[[str], Any]) -> Kind:
    return "tagging" if isinstance(model, Model) and model.role == "tagging" else "classification"


def is_finished_classifier(model: Model | Callable[[str], Any]) -> TypeGuard[Model]:
    return isinstance(model, Model) and model.role == "classification"


def labeller(
    model: Model | Callable[[str], Any],
    labelled: Dataset | None,
    labels: Sequence[Label],
    text_of: TextOf,
    monitor: Monitor,
) -> Callable[[Sequences], list[Any]]:
    """What gives targets as a `Dataset` has them, in the user's `labels` if there are any."""
    if not isinstance(model, Model):
        return lambda sequences: _call_each(model, list(map(text_of, sequences)), labels, monitor)
    if model.role == "encoder":
        return _fitted(model, labelled, text_of)
    own = _own_labels(model.labels, labels)
    if renamed := [f"{theirs} as {ours}" for theirs, ours in own.items() if theirs != ours]:
        monitor.note(f"The teacher's labels are read: {', '.join(renamed)}")
    if model.role == "tagging":
        return lambda sequences: [[t and own[t] for t in row] for row in model.tags(sequences)]
    return lambda sequences: [own[name] for name in model.classes(list(map(text_of, sequences)))]


def clarity_of(
    model: Model | Callable[[str], Any], labelled: Sequences, text_of: TextOf
) -> dict[tuple[str, ...], float]:
    """How sure a finished classifier was of the sequences that it `labelled`; 1 on average.

    An encoder's doubt is left out: fitted on a few labels, it makes programs less accurate.
    """
    if not is_finished_classifier(model):
        return {}
    leads = {tuple(tokens): max(model.leads[text_of(tokens)], _LEAST_LEAD) for tokens in labelled}
    average = fmean(leads.values())
    return {tokens: lead / average for tokens, lead in leads.items()}


def _fitted(
    encoder: Model, labelled: Dataset | None, text_of: TextOf
) -> Callable[[Sequences], list[Any]]:
    """Logistic regression on the encoder's vectors."""
    from sklearn.linear_model import LogisticRegression

    if labelled is None:
        raise TprogError(
            "This teacher is a sentence encoder, which has no labels of its own. Give a few "
            "labelled examples of each class as SOURCE, or name a finished classifier."
        )
    labels = sort_labels(labelled.targets)
    index = {label_key(label): number for number, label in enumerate(labels)}

    def vectors(sequences: Sequences) -> Any:
        return encoder.vectors(list(map(text_of, sequences)))

    head = LogisticRegression(C=_ENCODER_STRENGTH, max_iter=1_000)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare classes
        head.fit(vectors(labelled.sequences), [index[label_key(t)] for t in labelled.targets])
    return lambda sequences: [labels[number] for number in head.predict(vectors(sequences))]


def _call_each(
    function: Callable[[str], Any], texts: Sequence[str], labels: Sequence[Label], monitor: Monitor
) -> list[Label | None]:
    monitor.stage("Asking the teacher", len(texts))
    own = _by_spelling(labels)
    answers = []
    for text in texts:
        try:
            with contextlib.redirect_stdout(sys.stderr):  # standard output is for results
                returned = function(text)
        except (Exception, SystemExit) as error:
            raise TprogError(
                f"On {brief(text)} the teacher failed with {describe_error(error)}"
            ) from error
        try:
            answer = as_label(returned)
        except TprogError as error:
            raise TprogError(
                f"The teacher must return one label or None for {brief(text)}, but {error}"
            ) from error
        if labels and answer is not None:
            if _spelling(answer) not in own:
                raise _mismatch([answer], labels)
            answer = own[_spelling(answer)]
        answers.append(answer)
        monitor.advance()
    return answers


def _own_labels(theirs: Sequence[str], ours: Sequence[Label]) -> Mapping[str, Label]:
    """Which of the user's labels each of a model's is: by spelling, or else by number."""
    if not ours:
        return {name: name for name in theirs}
    own = _by_spelling(ours)
    shared = own.keys() & map(_spelling, theirs)
    if are_entity_tags(theirs) and are_entity_tags(ours) and shared - {"o"}:
        types = {str(tag)[2:].lower() for tag in ours}
        # A type that the user does not mark is no entity.
        return {t: own.get(_spelling(t), t if t[2:].lower() in types else "O") for t in theirs}
    for spellings in (map(_spelling, theirs), map(str, range(len(theirs)))):
        found = {name: own[key] for name, key in zip(theirs, spellings, strict=True) if key in own}
        if len(found) == len(theirs):
            return found
    raise _mismatch(theirs, ours)


def _spelling(label: Label) -> str:
    return label_text(label).lower()


def _by_spelling(labels: Sequence[Label]) -> dict[str, Label]:
    return {_spelling(label): label for label in labels}


def _mismatch(theirs: Sequence[Label], ours: Sequence[Label]) -> TprogError:
    return TprogError(
        f"The teacher gives the labels {brief(list(theirs))}, but the data has "
        f"{brief(list(ours))}. Spell them alike, or wrap the teacher in a function that does."
    )
