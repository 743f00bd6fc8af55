"""Computing terms on a sample of sequences, for one candidate or for hundreds at once.

A cell is one position of one sequence, and a lane is one candidate. Values are int16 arrays
[cells, lanes], called blocks. The evaluator must agree with the language's interpreter, and the
tests compare the two on every production.
"""

from collections.abc import Mapping
from copy import copy
from functools import cache, lru_cache
from typing import assert_never

import numpy as np

from tprog.learners.search import kernels
from tprog.learners.search.budget import WorkBudget
from tprog.learners.search.config import SearchConfig
from tprog.learners.search.encoding import INT16_VALUES, EncodedData, Goal
from tprog.learners.search.patterns import running_counts
from tprog.learners.search.primitives import attend
from tprog.learners.search.terms import (
    MOST_LEVELS,
    POSITION,
    START_CODE,
    HeadSpec,
    ProgramTerm,
    ScanSpec,
    TableRows,
    VoteWeights,
)
from tprog.program.operators import OPERATORS
from tprog.program.syntax import COMPARISONS, Span, covers


class TermEvaluator:
    """Evaluates terms on some sequences, laid out so that those of one length go together.

    Cells go by length, then by position, then by sequence. For each cell, `slots` gives its slot
    in the data, `owners` its sequence and `first_cells` the first cell of that sequence.
    """

    def __init__(
        self, data: EncodedData, sequences: np.ndarray, budget: WorkBudget, config: SearchConfig
    ) -> None:
        self.data = data
        self.budget = budget
        self.config = config
        sizes = data.layout.sizes[sequences]
        groups = []
        slots = []
        owners = []
        first_cells = []
        strides = []
        self.cell_count = 0
        for size in np.unique(sizes).tolist():
            chosen = sequences[sizes == size]
            groups.append((self.cell_count, size, len(chosen)))
            slots.append((data.layout.starts[chosen] + np.arange(size)[:, None]).ravel())
            owners.append(np.tile(chosen, size))
            first_cells.append(np.tile(self.cell_count + np.arange(len(chosen)), size))
            strides.append(np.full(size * len(chosen), len(chosen)))
            self.cell_count += size * len(chosen)
        self.slots = np.concatenate(slots)
        self.owners = np.concatenate(owners)
        self.first_cells = np.concatenate(first_cells)
        # For each length: its first cell, the length, and how many sequences have it.
        self._groups = np.array(groups, np.int64)
        # How many cells lie between one position of a cell's sequence and the next.
        self._strides = np.concatenate(strides)
        # A head compares this many pairs of cells, in this many runs of its innermost loop.
        self._pairs = int((sizes**2).sum())
        self._inner_loops = int((self._groups[:, 1] ** 2).sum())
        self._cache: dict[ProgramTerm, np.ndarray] = {}

    def with_tokens(self, tokens: np.ndarray) -> "TermEvaluator":
        """An evaluator of the same cells, were the data's slots to hold other tokens."""
        other = copy(self)
        other.data = copy(self.data)
        other.data.tokens = tokens
        other._cache = {}
        return other

    def labelled(self, goal: Goal) -> tuple[np.ndarray, np.ndarray]:
        """The cells that have a class, and their classes."""
        classes = goal.classes[self.slots]
        cells = np.flatnonzero(classes >= 0)
        return cells, classes[cells]

    def values(self, term: ProgramTerm) -> np.ndarray:
        """The term's value in every cell."""
        return self._cached(term)[:, 0]

    def block(self, template: ProgramTerm, holes: Mapping[ProgramTerm, np.ndarray]) -> np.ndarray:
        """The template's values [cells, lanes], given its holes' [cells, lanes or 1]."""
        if not template.has_hole:
            return self._cached(template)
        made = dict(holes)
        for part in template.parts:
            if part.has_hole and part not in made:
                args = [made[arg] if arg.has_hole else self._cached(arg) for arg in part.args]
                made[part] = self._compute(part, args)
        return made[template]

    def _cached(self, term: ProgramTerm) -> np.ndarray:
        values = self._cache.get(term)
        if values is None:
            values = self._compute(term, [self._cached(arg) for arg in term.args])
            if len(self._cache) * self.cell_count > self.config.data.most_cached_values:
                self._cache.clear()
            self._cache[term] = values
        return values

    def _compute(self, term: ProgramTerm, args: list[np.ndarray]) -> np.ndarray:
        lanes = max((arg.shape[1] for arg in args), default=1)
        size = self.cell_count * lanes
        if args:
            self.budget.charge(calls=1, ns=0.6 * size)
        match term.op:
            case "token":
                return self.data.tokens[self.slots, None]
            case "position":
                return self.data.layout.positions[self.slots, None].astype(np.int16)
            case "given":
                return self.data.given[term.detail.name][self.slots, None]
            case "constant":
                return np.full((self.cell_count, 1), term.detail, np.int16)
            case "hole":
                raise ValueError("A hole has no values until it is filled")
            case "formula":
                return _formula(term, *args)
            case "choose":
                chosen = np.empty((self.cell_count, lanes), np.int16)
                kernels.choose(*(_widen(arg, lanes).ravel() for arg in args), chosen.ravel())
                return chosen
            case "table":
                self.budget.charge(calls=1, ns=size * len(args))
                return _look_up(term.detail, args)
            case "product":
                self.budget.charge(calls=1, ns=4 * size)
                return multiply(args[0], term.detail, args[1])
            case "scan":
                return self._scan(term.detail, args[0])
            case "pattern":
                self.budget.charge(calls=4, ns=size * (4 + len(term.detail.symbols)))
                return running_counts(term.detail, args[0], self._groups)
            case "settled":
                return self._cached(term.detail.term)
            case "vote":
                self.budget.charge(calls=len(args), ns=len(args) * size * len(term.detail.bias))
                return _elect(term.detail, args)
            case "attend":
                query, key, value = term.args
                if key == POSITION and value != POSITION and not query.has_hole:
                    return self._copy_by_position(term, args[2])
                return self._compare_all_pairs(term, args, lanes)
            case "sum":
                if term.detail.op == "any" and term.args[1] == POSITION:
                    return self._prefix_sums(term.detail.span, args[2])
                return self._compare_all_pairs(term, args, lanes)
            case _:
                assert_never(term.op)

    def _copy_by_position(self, term: ProgramTerm, values: np.ndarray) -> np.ndarray:
        """A head keyed on position looks at one place whatever it copies, so find that once."""
        place = self.values(attend(term.args[0], POSITION, POSITION, term.detail))
        if self.data.layout.marker_count:
            return values.take(self.first_cells + place * self._strides, axis=0)
        copied = values.take(self.first_cells + (place - 1) * self._strides, axis=0, mode="clip")
        copied[place == 0] = _no_match(term)
        return copied

    def _scan(self, scan: ScanSpec, read: np.ndarray) -> np.ndarray:
        self.budget.charge(calls=1, ns=1.5 * read.size)
        states = np.empty(read.shape, np.int16)
        order = (scan.forward, scan.inclusive)
        flat = (read.ravel(), states.ravel())
        kernels.scan(*flat, self._groups, read.shape[1], *_as_automaton(scan), *order)
        return states

    def _prefix_sums(self, span: Span, values: np.ndarray) -> np.ndarray:
        """A sum that matches every position in its span takes linear time."""
        sums = np.empty_like(values)
        kernels.running(values.ravel(), sums.ravel(), self._groups, values.shape[1], span == "all")
        match span:
            case "all" | "upto":
                return sums
            case "before":
                return sums - values
            case "after":
                return self._prefix_sums("all", values) - sums
            case _:
                assert_never(span)

    def _compare_all_pairs(
        self, term: ProgramTerm, args: list[np.ndarray], lanes: int
    ) -> np.ndarray:
        """Any head or sum, in time quadratic in the length."""
        head: HeadSpec = term.detail
        query, key, value = args
        if head.offset:
            query = query + np.int16(head.offset)
        value = _widen(value, lanes)
        if term.op == "attend" and self.data.layout.marker_count:
            # With markers, a head that matches nothing reads the start marker's position.
            out = value.take(self.first_cells, axis=0)
        else:
            out = np.full((self.cell_count, lanes), _no_match(term), np.int16)
        share = 1.0 if head.span == "all" else 0.6
        self.budget.charge(calls=1, ns=share * (0.2 * self._pairs * lanes + 30 * self._inner_loops))
        flat = (_widen(block, lanes).ravel() for block in (query, key, value, out))
        kernel = kernels.attend if term.op == "attend" else kernels.total
        kernel(*flat, self._groups, lanes, _rule(head))
        return out


def encode_levels(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's index among the distinct values, and those levels; none if they are too many."""
    codes = np.empty(len(values), np.uint8)
    levels = np.empty(MOST_LEVELS + 1, np.int16)
    found = kernels.encode(values, np.zeros(INT16_VALUES, np.uint8), codes, levels)
    return codes, levels[:found]


def apply_operator(left: np.ndarray, op: str, right: np.ndarray | int) -> np.ndarray:
    if op == "%":  # NumPy has vector code for division, but none for remainders.
        return left - left // right * right
    return OPERATORS[op].apply(left, right)


def multiply(left: np.ndarray, op: str, right: np.ndarray) -> np.ndarray:
    """The values of a product term."""
    return left * right if op == "*" else apply_operator(left, op, np.maximum(right, 1))


def _no_match(term: ProgramTerm) -> int:
    return 0 if term.is_number else START_CODE


def _widen(values: np.ndarray, lanes: int) -> np.ndarray:
    if values.shape[1] >= lanes:
        return values
    wide = np.empty((len(values), lanes), np.int16)
    wide[:] = values
    return wide


@cache
def _rule(head: HeadSpec) -> np.ndarray:
    """The head as the kernels read it."""
    rule = np.zeros(kernels.RULE_SIZE, np.int64)
    rule[kernels.BELOW] = head.op in ("<", "<=", "!=", "any")
    rule[kernels.EQUAL] = head.op in ("<=", "==", ">=", "any")
    rule[kernels.ABOVE] = head.op in (">", ">=", "!=", "any")
    rule[kernels.BEFORE] = covers(head.span, -1)
    rule[kernels.HERE] = covers(head.span, 0)
    rule[kernels.AFTER] = covers(head.span, 1)
    rule[kernels.SIGN] = {"closest": 0, "smallest": 1, "largest": -1}[head.prefer]
    return rule


def _formula(term: ProgramTerm, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    op = term.detail
    # NumPy's loops are faster with a scalar, except that those of `min` and `max` are far slower.
    if term.args[1].is_constant and op not in ("min", "max"):
        right = right[0, 0]
    if op not in COMPARISONS:
        return apply_operator(left, op, right)
    holds = apply_operator(left, op, right)
    if op not in ("==", "!=") and not term.args[0].is_number:
        holds &= np.minimum(left, right) > START_CODE  # Markers have no order.
    return holds.astype(np.int16)


def _look_up(table: TableRows, args: list[np.ndarray]) -> np.ndarray:
    first = _widen(args[0], args[-1].shape[1])
    second = _widen(args[-1], args[0].shape[1])
    out = np.empty_like(first)
    kernels.look_up(first.ravel(), second.ravel(), *_as_grid(table, len(args)), out.ravel())
    return out


@lru_cache(maxsize=64)
def _as_grid(table: TableRows, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    """Each value's row and column [2, values], and the grid. Unlisted values go to 0."""
    keys = np.array([key for key, _ in table.rows], np.int16).reshape(-1, inputs)
    places = np.zeros((2, INT16_VALUES), np.uint16)
    for axis in range(inputs):
        listed = np.unique(keys[:, axis])
        places[axis, listed] = np.arange(1, len(listed) + 1)
    rows = places[0, keys[:, 0]]
    columns = places[1, keys[:, -1]]
    grid = np.full((rows.max(initial=0) + 1, columns.max(initial=0) + 1), table.default, np.int16)
    grid[rows, columns] = [value for _, value in table.rows]
    return places, grid


@lru_cache(maxsize=64)
def _as_automaton(scan: ScanSpec) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each value's column, the next row [rows, columns], and each row's state. Column 0 stays."""
    rows = {state: row for row, state in enumerate(scan.states)}
    listed = sorted({value for (_, value), _ in scan.moves})
    columns = np.zeros(INT16_VALUES, np.uint16)
    columns[listed] = np.arange(1, len(listed) + 1)
    grid = np.repeat(np.arange(len(rows), dtype=np.uint16)[:, None], len(listed) + 1, axis=1)
    for (state, value), target in scan.moves:
        grid[rows[state], columns[value]] = rows[target]
    return columns, grid, np.array(list(rows), np.int16)


def _elect(vote: VoteWeights, args: list[np.ndarray]) -> np.ndarray:
    scores = np.array(vote.bias, np.int16)
    for rows, arg in zip(vote.rows, args, strict=True):
        # Row 0 holds the zeros of every value that is not listed.
        weights = np.array([[0] * len(vote.bias), *(row for _, row in rows)], np.int16)
        row_of = np.zeros(INT16_VALUES, np.int16)
        row_of[[value for value, _ in rows]] = np.arange(1, len(rows) + 1)
        scores = scores + weights.take(row_of.take(arg), axis=0)
    return np.array(vote.choices, np.int16)[scores.argmax(axis=-1)]
