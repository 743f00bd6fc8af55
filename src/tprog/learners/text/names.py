"""Naming word classes after what they vote for."""

from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np

from tprog.learners.text.features import Atom

# A word read at offset -1 votes on the label of the token after it.
_WHOSE = {0: "", -1: "next ", 1: "previous ", -2: "after next ", 2: "before previous "}
_WHERE = {"opening": "early ", "key_phrase": "key "}


def name_classes(
    votes: Mapping[int, np.ndarray], atoms: Sequence[Atom], labels: Sequence[str]
) -> dict[int, str]:
    """Names such as "sport +12" or "next I-PER +5", from each class's (atoms, labels) votes.

    They come label by label, the strongest first.
    """
    spelt = [label if label[:1].isalpha() else f"label {label}" for label in labels]
    whose = [_WHERE[atom.zone] if atom.zone else _WHOSE[atom.offset] for atom in atoms]

    def strongest(number: int) -> list[tuple[int, int, int]]:
        """(slot, label, weight), with a vote for a label ahead of a like one against."""
        weights = votes[number]
        cells = [(slot, label, int(weights[slot, label])) for slot, label in np.argwhere(weights)]
        return sorted(cells, key=lambda cell: -max(cell[2], -cell[2] / 2))[:2]

    def place(number: int) -> tuple[bool, int, int, int]:
        slot, label, weight = strongest(number)[0]
        return weight < 0, len(whose[slot]), label, -abs(weight)

    names: dict[int, str] = {}
    taken: set[str] = set()
    for number in sorted(votes, key=place):
        parts = [f"{whose[at]}{spelt[i]} {w:+}" for at, i, w in strongest(number)]
        names[number] = unused([parts[0], ", ".join(parts)], taken)
    return names


def unused(wishes: Sequence[str], taken: set[str]) -> str:
    """Take the first free name of `wishes`, or else the last one with a number."""
    numbered = (f"{wishes[-1]} ({number})" for number in count(2))
    name = next(name for name in chain(wishes, numbered) if name not in taken)
    taken.add(name)
    return name
