"""Contingency tables: how often each class occurs at each combination of a few terms' values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tprog.learners.search.evaluator import encode_levels
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.terms import ProgramTerm


@dataclass(frozen=True)
class ContingencyTable:
    """`counts` has an axis for each input, indexed like its `levels`, and then one for classes."""

    inputs: tuple[ProgramTerm, ...]
    levels: tuple[np.ndarray, ...]
    counts: np.ndarray

    @classmethod
    def of(
        cls, scorer: DescriptionScorer, inputs: Sequence[ProgramTerm], where: np.ndarray
    ) -> ContingencyTable | None:
        """Count at the scorer's cells that `where` marks; None if the table would be too large."""
        if scorer.hides_a_limit(inputs):
            return None
        scorer.budget.charge(calls=10, ns=10 * len(scorer.cells) * (1 + len(inputs)))
        taken = np.flatnonzero(where)
        cells = scorer.cells.take(taken)
        key = np.zeros(len(cells), np.int64)
        levels = []
        for term in inputs:
            codes, its_levels = encode_levels(scorer.evaluator.values(term).take(cells))
            key *= len(its_levels)
            key += codes
            levels.append(its_levels.astype(np.int64))
        shape = (*map(len, levels), scorer.goal.class_count)
        size = int(np.prod(shape, dtype=float))
        if not 0 < size <= scorer.config.tables.most_counts:
            return None
        scorer.budget.charge(ns=20 * size)
        key *= shape[-1]
        key += scorer.classes.take(taken)
        counts = np.bincount(key, minlength=size)
        return cls(tuple(inputs), tuple(levels), counts.reshape(shape))

    @property
    def seen(self) -> np.ndarray:
        """Which combinations of values occur."""
        return np.asarray(self.counts.any(axis=-1))

    def right_when_merged(self, axis: int) -> Callable[[np.ndarray], int]:
        """Rates values for one input's levels, as `merged` takes them, without making the table.

        The rating is how many cells the commonest class of each combination gets right.
        """
        counts = np.moveaxis(self.counts, axis, 0)
        counts = counts.reshape(len(counts), -1, counts.shape[-1])
        # Large tables are mostly empty. This leaves [levels, classes, other keys that occur].
        counts = np.ascontiguousarray(counts[:, counts.any(axis=(0, 2))].transpose(0, 2, 1))
        return lambda values: int(_sums_by(values, counts).max(axis=1).sum())

    def merged(self, axis: int, term: ProgramTerm, values: np.ndarray) -> ContingencyTable:
        """The table when `term`, which has these values at one input's levels, replaces it."""
        sums = _sums_by(values, np.moveaxis(self.counts, axis, 0))
        return ContingencyTable(
            (*self.inputs[:axis], term, *self.inputs[axis + 1 :]),
            (*self.levels[:axis], np.unique(values), *self.levels[axis + 1 :]),
            np.moveaxis(sums, 0, axis),
        )


def _sums_by(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each distinct value, ascending, the sum of the rows of `counts` that go with it."""
    levels, groups = np.unique(values, return_inverse=True)
    sums = np.zeros((len(levels), *counts.shape[1:]), counts.dtype)
    # `np.add.at` takes ten times as long on large tables.
    for group, row in zip(groups.tolist(), counts, strict=True):
        sums[group] += row
    return sums


def compatible_groups(answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Group rows that never disagree, where -1 agrees with anything; heavy rows choose first."""
    groups = np.zeros(len(answers), np.int64)
    shared = np.empty((0, answers.shape[1]), np.int64)  # each group's answers
    for index in np.argsort(-weights, kind="stable"):
        row = answers[index]
        fits = ((shared == row) | (shared < 0) | (row < 0)).all(axis=1)
        if fits.any():
            group = np.where(fits, (shared == row).sum(axis=1), -1).argmax()
            shared[group] = np.maximum(shared[group], row)
            groups[index] = group
        else:
            groups[index] = len(shared)
            shared = np.vstack([shared, row])
    return groups


def conditional_entropy(classes: np.ndarray, context: np.ndarray) -> float:
    """The bits a cell that are left of the classes once the context is known."""

    def bits(codes: np.ndarray) -> float:
        counts = np.unique(codes, return_counts=True)[1]
        return -float(counts @ np.log2(counts))

    joint = context.astype(np.int64) * (classes.max(initial=0) + 1) + classes
    return (bits(joint) - bits(context)) / max(len(classes), 1)
