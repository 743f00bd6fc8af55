"""Mined features: terms read straight off the data, where enumeration would have too many to try.

A set of tokens, or a weight for each token, has exponentially many forms; counting finds it.
Patterns of several tokens are the business of `proposers.conditions`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tprog.learners.search.config import MiningConfig
from tprog.learners.search.encoding import EncodedData, Goal
from tprog.learners.search.evaluator import TermEvaluator, encode_levels
from tprog.learners.search.modular import solve_modulo
from tprog.learners.search.primitives import add_up, formula, member, neighbour, table
from tprog.learners.search.terms import POSITION, TOKEN, ProgramTerm

# A fitted weight below this is rounding error.
_NEGLIGIBLE = 1e-6


def token_sets(data: EncodedData, config: MiningConfig) -> list[ProgramTerm]:
    """Flags for sets of tokens that stand apart in how they relate to the labels near them.

    For each statistic of the labels, tokens are sorted by its mean and cut at the widest gap.
    """
    size = len(data.vocabulary)
    if size < config.least_tokens_for_sets:
        return []
    usable = (data.tokens >= 0) & data.is_training
    tokens = data.tokens[usable]
    occurrences = np.maximum(np.bincount(tokens, minlength=size), 1)
    clarity: dict[ProgramTerm, float] = {}
    for statistic in _label_statistics(data, config):
        means = np.bincount(tokens, statistic[usable], size) / occurrences
        order = np.argsort(means, kind="stable")
        gaps = np.diff(means[order])
        cut = int(gaps.argmax()) + 1
        smaller_side = min(order[:cut], order[cut:], key=len)
        standard_error = statistic[usable].std() / np.sqrt(np.median(occurrences))
        clear = max(config.gap_standard_errors * standard_error, config.gap_share * np.ptp(means))
        if len(smaller_side) > 1 and gaps.max() > clear:
            term = member(TOKEN, sorted(smaller_side.tolist()))
            clarity[term] = clarity.get(term, 0.0) + gaps.max() / np.ptp(means)
    return sorted(clarity, key=lambda term: -clarity[term])[: config.most_token_sets]


def _label_statistics(data: EncodedData, config: MiningConfig) -> Iterator[np.ndarray]:
    """Facts about the label at each slot, and beside it. A classifier's holds at every slot."""
    goal = data.goal
    classes = goal.classes if data.is_tagging else goal.classes[goal.classes >= 0][data.owners]
    token_as_class = goal.read(data.tokens, is_number=False)
    yield classes >= 0
    yield token_as_class >= 0
    yield token_as_class == classes
    values = [classes == label for label in range(min(goal.class_count, config.classes_for_sets))]
    if goal.numbers is not None:
        values.append(np.where(classes >= 0, goal.numbers[classes], 0))
    yield from values
    if data.is_tagging:
        yield from (np.roll(classes, shift) != classes for shift in (1, -1))
        yield from (np.roll(value, shift) for value in values for shift in (1, -1))


class _Absence(NamedTuple):
    """Combinations of the inputs' values that one class never has, and their worth in sequences."""

    worth: float
    inputs: tuple[ProgramTerm, ...]
    keys: list[list[int]]


def pooled_features(
    sample: TermEvaluator, terms: Sequence[ProgramTerm], solve: bool
) -> list[ProgramTerm]:
    """For a classifier: sums over the sequence of a table of one or two terms.

    They count values that one class never has. If `solve`, they also add up weights that give the
    label. `terms` begins with the token.
    """
    config = sample.config.mining
    goal = sample.data.goal
    adjacent = (TOKEN, neighbour(TOKEN, -1))
    groups = [(term,) for term in terms] + [(TOKEN, term) for term in terms[1:]]
    solvable = [(TOKEN,), (TOKEN, formula(POSITION, "%", 2)), adjacent] if solve else []
    cells, classes = sample.labelled(goal)
    row_of_sequence = np.zeros(len(sample.data), np.int64)
    row_of_sequence[sample.owners[cells]] = np.arange(len(cells))
    most_unknowns = min(config.most_unknowns, len(cells) / config.equations_per_unknown)
    sums: list[ProgramTerm] = []
    absences = []
    for inputs in dict.fromkeys([*solvable, *groups, adjacent]):
        if sample.budget.is_over:
            break
        counted = _count_keys(sample, inputs, row_of_sequence[sample.owners], len(cells))
        if counted is None:
            continue
        keys, counts = counted
        for worth, chosen in _absent_keys(counts > 0, classes, config):
            absences.append(_Absence(worth, inputs, keys[chosen].tolist()))
        if inputs in solvable and len(keys) <= most_unknowns:
            sample.budget.charge(ns=30 * counts.size * len(keys) ** 0.5)
            sums += _additive_models(inputs, keys, counts, classes, goal, config)
    absences.sort(key=lambda absence: -absence.worth)
    flags = map(_flag_for, absences[: config.most_absences])
    return [*sums, *(add_up(flag, "upto") for flag in flags)]


def _count_keys(
    sample: TermEvaluator, inputs: Sequence[ProgramTerm], rows: np.ndarray, sequences: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each combination of values [keys, inputs], and how often a sequence has it [rows, keys]."""
    coded = [encode_levels(sample.values(term)) for term in inputs]
    shape = [len(levels) for _, levels in coded]
    size = math.prod(shape)
    sample.budget.charge(calls=10, ns=12 * sample.cell_count * len(inputs))
    if not 1 < size <= sample.config.mining.most_keys:
        return None
    sample.budget.charge(ns=10 * size * sequences)
    flat = np.ravel_multi_index([codes for codes, _ in coded], shape)
    counts = np.bincount(rows * size + flat, minlength=sequences * size).reshape(sequences, size)
    seen = np.flatnonzero(counts.any(axis=0))
    places = np.unravel_index(seen, shape)
    keys = np.column_stack([levels[at] for (_, levels), at in zip(coded, places, strict=True)])
    return keys, counts[:, seen]


def _absent_keys(
    present: np.ndarray, classes: np.ndarray, config: MiningConfig
) -> Iterator[tuple[float, list[int]]]:
    """For each common class, keys that it hardly ever has, by greedy cover of the other classes.

    `present` is [sequences, keys]. Yields the cover's worth and its keys' indices.
    """
    for label in np.argsort(-np.bincount(classes), kind="stable")[: config.classes_for_absences]:
        members = present[classes == label]
        others = present[classes != label]
        share = len(members) / len(classes)
        tolerated = config.absent_below * share * others.sum(axis=0)
        absent = np.flatnonzero(members.sum(axis=0) <= tolerated)
        uncovered = others[:, absent]
        chosen = []
        worth = 0.0
        while len(absent):
            covers = uncovered.sum(axis=0)
            if covers.max() * share <= config.key_price:
                break
            chosen.append(int(absent[covers.argmax()]))
            worth += covers.max() * share - config.key_price
            uncovered = uncovered[~uncovered[:, covers.argmax()]]
        if chosen:
            yield worth - members[:, chosen].any(axis=1).sum(), chosen


def _flag_for(absence: _Absence) -> ProgramTerm:
    """Whether the inputs have one of the keys."""
    _, inputs, keys = absence
    if len(inputs) == 1:
        return member(inputs[0], [value for (value,) in keys])
    return table(inputs, {tuple(key): 1 for key in keys}, 0, is_number=True)


def _additive_models(
    inputs: Sequence[ProgramTerm],
    keys: np.ndarray,
    counts: np.ndarray,
    classes: np.ndarray,
    goal: Goal,
    config: MiningConfig,
) -> Iterator[ProgramTerm]:
    """Sums of a weight for each key that give the label, as it is or as a remainder."""

    def summed(weights: np.ndarray) -> ProgramTerm:
        rows = dict(zip(map(tuple, keys.tolist()), weights.astype(int).tolist(), strict=True))
        return add_up(table(inputs, rows, 0, is_number=True), "upto")

    labels = classes if goal.numbers is None else goal.numbers[classes].astype(np.int64)
    # The last column is for a constant, which a later table can supply.
    design = np.column_stack([counts, np.ones(len(counts), np.int64)])
    gram = design.T.astype(float) @ design + config.ridge * np.eye(design.shape[1])
    fitted = np.linalg.solve(gram, design.T @ labels.astype(float))[:-1]
    largest = np.abs(fitted).max()
    if np.round(largest) > 0 and largest < config.largest_weight:
        yield summed(np.round(fitted))
    if len(inputs) == 1 and largest > _NEGLIGIBLE:
        # A threshold on a sum shows only the weights' proportions.
        for top in config.rescaled_tops:
            yield summed(np.round(fitted * top / largest))
    equations = config.modular_equations_per_unknown * len(keys) + config.spare_modular_equations
    solved = solve_modulo(design[:equations], labels[:equations], goal.class_count)
    if solved is not None and solved[:-1].any():
        yield formula(summed(solved[:-1]), "%", goal.class_count)
