"""The label as a table of a few features, which a beam search chooses."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from tprog.learners.search.evaluator import apply_operator
from tprog.learners.search.primitives import formula, table
from tprog.learners.search.proposers.arithmetic import weighted_sums
from tprog.learners.search.proposers.base import ProposalContext
from tprog.learners.search.proposers.contingency import ContingencyTable, compatible_groups
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.terms import ProgramTerm

# Indices of features, ascending.
Group = tuple[int, ...]


def propose(context: ProposalContext) -> Iterator[ProgramTerm]:
    """Tables over the best single features, then pairs, and larger groups while they help."""
    if not context.has_evidence:
        return
    scorer = context.scorer
    features = context.features
    config = scorer.config.tables
    beam = InputBeam(context)
    groups: list[Group] = [()]
    members_by_size: list[list[int]] = []
    best_bits = np.inf
    for size, width in enumerate(config.beam_widths, 1):
        ranked = beam.extend(groups, context.rows, width)
        if size == 2:
            # The feature that completed a pair may have a better partner still.
            singles = [(index,) for _, pair in ranked for index in pair if (index,) not in groups]
            ranked = sorted({*ranked, *beam.extend(singles, context.rows, width)})[:width]
        if not ranked or (size > 2 and ranked[0][0] > best_bits):
            break
        best_bits = min(best_bits, ranked[0][0])
        groups = [group for _, group in ranked]
        members_by_size.append([index for group in groups for index in group])
        for group in groups[: config.fitted_per_size]:
            yield from fit_tables(scorer, beam.terms(group), scorer.is_training)
        if size == 1:
            partners = map(features.index, context.partners)
            groups += [(index,) for index in partners if index is not None]
    # Pairs and triples first: they hold the best single features too, and show what those lack.
    useful = [index for members in members_by_size[1:3] + members_by_size[:1] for index in members]
    context.objective.note_useful(beam.terms(useful))
    del context.objective.useful[config.most_useful :]


class InputBeam:
    """Ranks groups of features by the bits to state them and to learn the classes from them."""

    def __init__(self, context: ProposalContext) -> None:
        self._context = context
        self._features = features = context.features
        self._config = context.scorer.config.tables
        is_bounded = [term.bounded for term in features.terms]
        self._prices = features.bits + np.where(is_bounded, 0, self._config.growing_input_bits)

    def terms(self, indices: Iterable[int]) -> list[ProgramTerm]:
        return [self._features.terms[index] for index in indices]

    def extend(
        self, groups: Iterable[Group], rows: np.ndarray, width: int
    ) -> list[tuple[float, Group]]:
        """The best groups with one more feature, at these rows, each with its bits."""
        features = self._features
        classes = self._context.classes[rows]
        found: dict[Group, float] = {}
        for group in dict.fromkeys(groups):
            if features.sample.budget.is_over:
                break
            ratings = features.rate_tables(rows, classes, features.joint_codes(group, rows))
            bits = ratings.bits + ratings.errors + self._prices + self._prices[list(group)].sum()
            bits[list(group)] = np.inf
            extensions = self._config.extensions_per_group if group else width
            for index in np.argsort(bits, kind="stable")[:extensions].tolist():
                if bits[index] < np.inf:
                    found[tuple(sorted((*group, index)))] = bits[index]
        return sorted((bits, group) for group, bits in found.items())[:width]


def fit_tables(
    scorer: DescriptionScorer,
    inputs: Sequence[ProgramTerm],
    where: np.ndarray,
    is_number: bool | None = None,
) -> Iterator[ProgramTerm]:
    """The label as a function of the inputs, fitted at the scorer's cells that `where` marks.

    Arithmetic comes first, then a listing. By default they give numbers if the labels are such.
    """
    counted = ContingencyTable.of(scorer, inputs, where)
    if counted is None:
        return
    if is_number is None:
        is_number = scorer.goal.is_numeric
    if is_number and scorer.config.switches.arithmetic:
        yield from weighted_sums(scorer, counted)
    most_keys = scorer.config.tables.most_keys_per_input * (len(inputs) - 0.5)
    if np.count_nonzero(counted.seen) <= most_keys:
        yield _listing(scorer, counted, is_number)


def _listing(scorer: DescriptionScorer, counted: ContingencyTable, is_number: bool) -> ProgramTerm:
    """A table of each key's commonest class; a chain of tables if there are over two inputs."""
    for axis in range(len(counted.inputs)):
        bounded = _bound_input(scorer, counted, axis)
        if not scorer.hides_a_limit(bounded.inputs):
            counted = bounded
    key_bits = scorer.config.tables.chained_key_bits
    while len(counted.inputs) > 2:
        pairs = list(combinations(range(len(counted.inputs)), 2))
        scorer.budget.charge(calls=200 * len(pairs))
        chains = [_merge_two_inputs(counted, pair) for pair in pairs]
        counted = min(chains, key=lambda chain: chain.inputs[0].bits + key_bits * chain.seen.sum())
    winners = counted.counts.argmax(axis=-1)[counted.seen]
    scorer.budget.charge(calls=10, ns=3000 * len(winners))
    answers = scorer.goal.spelling(is_number)[winners]
    return _table_of(counted.inputs, counted.levels, counted.seen, answers, is_number)


def _table_of(
    inputs: Sequence[ProgramTerm],
    levels: Sequence[np.ndarray],
    seen: np.ndarray,
    values: np.ndarray,
    is_number: bool,
) -> ProgramTerm:
    """A table with a value for each seen key. The commonest value is its default."""
    columns = (axis[at].tolist() for axis, at in zip(levels, np.nonzero(seen), strict=True))
    keys = zip(*columns, strict=True)
    rows = dict(zip(keys, values.tolist(), strict=True))
    distinct, how_often = np.unique(values, return_counts=True)
    return table(inputs, rows, int(distinct[how_often.argmax()]), is_number)


def _bound_input(
    scorer: DescriptionScorer, counted: ContingencyTable, axis: int
) -> ContingencyTable:
    """Make a growing input finite by a remainder or by clamping, where that loses no accuracy.

    Values beyond those seen are then answered as the data suggests, and no length limit is needed.
    """
    config = scorer.config.tables
    term = counted.inputs[axis]
    levels = counted.levels[axis]
    if term.bounded:
        return counted
    right_with = counted.right_when_merged(axis)
    right = right_with(levels)
    errors = int(counted.counts.sum()) - right
    enough = right - errors * config.tolerated_extra_errors
    # A period must be seen at least twice.
    for modulus in range(2, min(len(levels) // 2, config.longest_period) + 1):
        if right_with(levels % modulus) >= enough:
            return counted.merged(axis, formula(term, "%", modulus), levels % modulus)
    clamped = counted
    if term.range[1] == np.inf:
        clamped = _clamp_input(scorer, clamped, axis, "min", enough)
    if clamped.inputs[axis].range[0] == -np.inf:
        clamped = _clamp_input(scorer, clamped, axis, "max", enough)
    return clamped if clamped.inputs[axis].bounded else counted


def _clamp_input(
    scorer: DescriptionScorer, counted: ContingencyTable, axis: int, op: str, enough: float
) -> ContingencyTable:
    """Apply the tightest `min` or `max` that leaves `enough` cells right, if there is one."""
    config = scorer.config.tables
    levels = counted.levels[axis]
    cuts = (levels if op == "min" else levels[::-1]).tolist()
    if not scorer.data.profile.open_ended:
        # A few values at the far end may agree by chance, since they are rare.
        tail = max(config.least_clamped_levels, len(levels) // config.levels_per_clamped_level)
        cuts = cuts[:-tail]
    stride = 1 + len(cuts) // config.most_clamps_tried
    right_with = counted.right_when_merged(axis)
    for cut in cuts[::stride] + cuts[-1:]:
        values = apply_operator(levels, op, cut)
        if right_with(values) >= enough:
            return counted.merged(axis, formula(counted.inputs[axis], op, cut), values)
    return counted


def _merge_two_inputs(counted: ContingencyTable, pair: tuple[int, int]) -> ContingencyTable:
    """Replace two inputs by a table that numbers groups of their keys which can share answers."""
    rest = [axis for axis in range(len(counted.inputs)) if axis not in pair]
    order = [*pair, *reversed(rest)]
    inputs = tuple(counted.inputs[axis] for axis in order)
    levels = tuple(counted.levels[axis] for axis in order)
    counts = counted.counts.transpose(*order, -1)
    seen = counts.reshape(*counts.shape[:2], -1).sum(axis=-1) > 0
    # [keys of the pair, keys of the other inputs, classes]
    by_key = counts[seen].reshape(-1, int(np.prod(counts.shape[2:-1])), counts.shape[-1])
    answers = np.where(by_key.any(axis=-1), by_key.argmax(axis=-1), -1)
    groups = compatible_groups(answers, by_key.sum(axis=(1, 2)))
    inner = _table_of(inputs[:2], levels[:2], seen, groups, is_number=True)
    # The pair's keys lie along one axis here, whose input and levels `merged` replaces.
    return ContingencyTable(inputs[1:], levels[1:], counts[seen]).merged(0, inner, groups)
