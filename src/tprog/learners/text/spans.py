"""What is particular to tags that mark entities: their score, and which sequences are valid."""

from collections.abc import Sequence

import numpy as np

from tprog.data.scores import find_entities
from tprog.learners.text.corpus import EncodedText
from tprog.program.entities import are_entity_tags

OUTSIDE = "O"
# Data in which more of the entities begin with I- means them to, as IOB1 does.
_MOST_STRAYS = 0.05


def marks_entities(corpus: EncodedText) -> bool:
    labels = corpus.problem.labels
    return corpus.tagging and OUTSIDE in labels and are_entity_tags(labels)


def f1_losses(corpus: EncodedText, held: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """For each sequence, its share of the missed and false entities. The mean is 1 - F1."""
    owners = np.unique_inverse(corpus.sequence_of_example[held]).inverse_indices
    actual = find_entities(corpus.problem.labels, corpus.targets[held], owners)
    guessed = find_entities(corpus.problem.labels, answers, owners)
    starts = [first for _, first, _ in actual ^ guessed]
    errors = np.bincount(owners[starts], minlength=owners.max() + 1)
    return errors * len(errors) / max(len(actual) + len(guessed), 1)


def without_strays(corpus: EncodedText, held: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """The answers with "O" for each entity that begins with I-, much as an IOB2 program gives."""
    kept = answers.copy()
    for _, first, last in find_entities(corpus.choices, answers, corpus.sequence_of_example[held]):
        if corpus.choices[answers[first]][0] == "I":
            kept[first : last + 1] = corpus.choices.index(OUTSIDE)
    return kept


def entity_type(tag: str) -> str:
    """Never "O", which stands for no entity."""
    return tag[2:] if tag[2:] not in ("", OUTSIDE) else "entity"


def inside_tags(corpus: EncodedText) -> dict[str, int]:
    """If the data is in IOB2, the index of each entity type's I- tag; otherwise nothing."""
    tags: Sequence[str] = corpus.choices
    if not marks_entities(corpus) or any(tag[0] not in "BIO" for tag in tags):
        return {}
    targets = corpus.targets[corpus.scored]
    entities = find_entities(tags, targets, corpus.sequence_of_example[corpus.scored])
    strays = sum(tags[targets[first]][0] == "I" for _, first, _ in entities)
    if strays > _MOST_STRAYS * len(entities):
        return {}
    return {entity_type(tag): index for index, tag in enumerate(tags) if tag[0] == "I"}
