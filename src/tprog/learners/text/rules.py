"""A person's corrections: words to ignore, and phrases that decide the label.

These are the plain lines that a program saves, in which every sign stands for itself. Their meaning
must never change, since --init reads them again. `api/rules.py` makes them from what was typed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tprog.data.dataset import Problem
from tprog.data.labels import brief, label_text
from tprog.program.text import TOKENIZERS
from tprog.support.errors import TprogError

IGNORE = "ignore:"
MEANS = "->"


@dataclass(frozen=True)
class Rules:
    """Words are in lower case. `phrases` pairs tokens with the index of their label."""

    ignored: tuple[str, ...] = ()
    phrases: tuple[tuple[tuple[str, ...], int], ...] = ()

    @classmethod
    def of(cls, lines: Sequence[str], problem: Problem) -> Self:
        split = TOKENIZERS[problem.train.tokenizer]
        is_classifier = problem.train.kind == "classification"
        labels = list(map(label_text, problem.labels)) if is_classifier else []
        ignored: list[str] = []
        phrases: dict[tuple[str, ...], int] = {}
        for line in lines:
            phrase, _, label = (part.strip() for part in line.rpartition(MEANS))
            if line.lower().startswith(IGNORE):
                words = line[len(IGNORE) :].lower().split()
                ignored += (token for word in words for token in split(word))
            elif label_text(label) in labels:
                phrases[tuple(split(phrase.lower()))] = labels.index(label_text(label))
            else:
                raise TprogError(
                    f"The saved rule {brief(line)} names no class of this data. "
                    "Give --rules a file without it."
                )
        return cls(tuple(dict.fromkeys(ignored)), tuple(phrases.items()))
