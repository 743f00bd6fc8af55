"""A beam search for pieces that, one after another, give every example's whole output."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import mode

import numpy as np

from tprog.learners.transduction import kernels
from tprog.learners.transduction.conditions import Conditions
from tprog.learners.transduction.config import LIMITS, PRICES
from tprog.learners.transduction.layouts import Layout, Layouts
from tprog.learners.transduction.sheet import Sheet
from tprog.learners.transduction.terms import (
    FIRST_WORD,
    NOTHING,
    Draft,
    Order,
    Piece,
    Term,
    only_where,
)
from tprog.learners.transduction.values import ValueSolver
from tprog.support.monitor import Monitor

_ORDER_BITS: dict[Order, float] = {
    "forward": 0,
    "backward": PRICES.backward,
    "ascending": PRICES.sorted,
    "descending": PRICES.sorted + 1,
}
# Only columns of fewer bits are read backward.
_REVERSIBLE = 5
_MOST_MATCHES = 20_000
# Only the first pieces may leave a rest that is solved for at length.
_DEEPLY_SOLVED_PIECES = 2


class PieceSearch:
    """A draft is ranked by its bits and by those of the tokens that it leaves unexplained."""

    def __init__(self, sheet: Sheet, monitor: Monitor) -> None:
        self.sheet = sheet
        self.monitor = monitor
        self.conditions = Conditions(sheet)
        self.solver = ValueSolver(sheet, self.conditions, sheet.values)
        scalars = [term for term in sheet.values if term.is_scalar]
        self.scalar_solver = ValueSolver(sheet, self.conditions, scalars)
        self.layouts = Layouts(sheet, self.conditions)
        self.finished: list[Draft] = []
        self.bound = len(sheet.output) * sheet.token_bits + LIMITS.slack
        self._found = np.zeros((_MOST_MATCHES, 2 + len(sheet.output_lengths)), np.int64)
        self._end = sheet.output_starts + sheet.output_lengths

    def run(self) -> list[Draft]:
        """The cheapest drafts that explain everything, the best first."""
        beam = [Draft((), 0, np.zeros_like(self.sheet.output_lengths))]
        if not len(self.sheet.output):
            return beam
        seen: dict[bytes, float] = {}
        for depth in range(LIMITS.pieces):
            grown = []
            for place, draft in enumerate(beam):
                if self.monitor.should_stop() or self._room(draft) <= 0:
                    continue
                grown += self._matched(draft)
                grown += self._unfinished(self._constants(draft))
                if place < LIMITS.solved:
                    grown += self._unfinished([*self._solved_once(draft), *self._padded(draft)])
                    self._finish(draft, deeply=depth < _DEEPLY_SOLVED_PIECES and place == 0)
            beam = []
            for draft in sorted(grown, key=self._estimate):
                key = draft.done.tobytes()
                if len(beam) < LIMITS.beam and draft.bits < seen.get(key, np.inf):
                    seen[key] = draft.bits
                    beam.append(draft)
        rivals = (draft for draft in self.finished if draft.bits <= self.bound)
        return sorted(rivals, key=lambda draft: draft.bits)

    def _left(self, draft: Draft) -> np.ndarray:
        return self.sheet.output_lengths - draft.done

    def _estimate(self, draft: Draft) -> float:
        return draft.bits + self._left(draft).sum() * self.sheet.token_bits

    def _room(self, draft: Draft) -> float:
        """The most bits that the terms of one more piece may have."""
        return self.bound - draft.bits - PRICES.piece

    def _accept(self, draft: Draft) -> None:
        if draft.bits <= self.bound:
            self.finished.append(draft)
            self.bound = min(self.bound, draft.bits + LIMITS.rival_margin)

    def _unfinished(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        """Accepts the others."""
        for draft in drafts:
            if self._left(draft).any():
                yield draft
            else:
                self._accept(draft)

    # Pieces of one ready-made value

    def _constants(self, draft: Draft) -> Iterator[Draft]:
        """The several tokens with which every output goes on."""
        shortest = np.full_like(draft.done, self._left(draft).min())
        upcoming = self.sheet.next_tokens(draft.done, shortest).reshape(len(shortest), -1)
        shared = upcoming[0, np.logical_and.accumulate((upcoming == upcoming[0]).all(axis=0))]
        if len(shared) > 1:
            symbols = list(map(self.sheet.symbol, shared.tolist()))
            bits = PRICES.piece + PRICES.once + sum(symbol.bits for symbol in symbols)
            piece = Piece(tuple((symbol, None) for symbol in symbols), bits, once=True)
            yield draft.then(piece, np.full_like(draft.done, len(shared)))

    def _matched(self, draft: Draft) -> list[Draft]:
        sheet = self.sheet
        waiting = self._left(draft) > 0
        upcoming = np.unique(sheet.output[(sheet.output_starts + draft.done)[waiting]])
        constants = list(map(sheet.symbol, upcoming[:2].tolist())) if len(upcoming) <= 2 else []
        varying = [term for term in sheet.values if not term.is_scalar and term.bits < _REVERSIBLE]
        values: dict[Order, list[Term]] = {
            "forward": [*sheet.values, *constants],
            "backward": varying,
            "ascending": [sheet.token],
            "descending": [sheet.token],
        }
        return [each for order in values for each in self._in_order(draft, order, values[order])]

    def _in_order(self, draft: Draft, order: Order, values: list[Term]) -> Iterator[Draft]:
        conditions = self.conditions
        value_bits = np.array([term.bits for term in values]) + _ORDER_BITS[order]
        runs_out = [not term.is_scalar and NOTHING in term.values for term in values]
        value_bits += np.where(runs_out, PRICES.running_out, 0)
        room = min(self._room(draft), LIMITS.dearest_piece)
        tried = np.searchsorted(conditions.bits, room - value_bits, "right")
        rows = self._matches(draft, order, values, tried, conditions.holds)
        bits = PRICES.piece + value_bits[rows[:, 0]] + conditions.bits[rows[:, 1]]
        varies = np.array([not term.is_scalar for term in values])
        bits += np.where(varies[rows[:, 0]] & conditions.once[rows[:, 1]], PRICES.at_last_token, 0)
        emitted = rows[:, 2:]
        gains = emitted.sum(axis=1) * self.sheet.token_bits - bits
        distinct: set[bytes] = set()
        finishing = 0
        for row in np.argsort(-gains, kind="stable").tolist():
            finishes = np.array_equal(emitted[row], self._left(draft))
            key = emitted[row].tobytes()
            if len(distinct) >= LIMITS.beam or gains[row] < -LIMITS.slack / 2:
                break
            if finishing >= LIMITS.rivals if finishes else key in distinct:
                continue
            value, test = rows[row, :2].tolist()
            cell = (values[value], conditions.term(test))
            piece = Piece((cell,), bits[row], order, bool(conditions.once[test]))
            if finishes:
                finishing += 1
                self._accept(draft.then(piece, emitted[row]))
            else:
                distinct.add(key)
                yield draft.then(piece, emitted[row])

    def _matches(
        self, draft: Draft, order: Order, values: list[Term], tried: np.ndarray, holds: np.ndarray
    ) -> np.ndarray:
        codes = np.stack([term.values for term in values], axis=1)
        filled = kernels.matching_pairs(
            codes, tried, holds, *self._rest(draft, order), NOTHING, self._found
        )
        return self._found[:filled].copy()

    def _rest(self, draft: Draft, order: Order) -> tuple[np.ndarray, ...]:
        sheet = self.sheet
        begin = sheet.output_starts + draft.done
        return sheet.orders[order], sheet.starts, sheet.output, begin, self._end

    # Pieces whose values are solved for

    def _solved_once(self, draft: Draft) -> list[Draft]:
        """One more token in every output, which a choice or a formula gives."""
        sheet = self.sheet
        if not self._left(draft).all():
            return []
        ones = np.ones_like(draft.done)
        room = min(self._room(draft), len(ones) * sheet.token_bits)
        wanted = sheet.next_tokens(draft.done, ones)
        term = self.solver.solve(sheet.starts[1:] - 1, wanted, room, depth=1)
        total = self.solver.total(wanted)
        if total and total.bits < (term.bits if term else room):
            term = total
        if term is None:
            return []
        bits = PRICES.piece + PRICES.once + (0 if term.is_scalar else PRICES.at_last_token)
        piece = Piece(((term, None),), bits + term.bits, once=True)
        return [draft.then(piece, ones)]

    def _padded(self, draft: Draft) -> Iterator[Draft]:
        """One symbol, as often as a formula says: its run, or what leaves room for the input."""
        sheet = self.sheet
        left = self._left(draft)
        rests = np.split(sheet.next_tokens(draft.done, left), np.cumsum(left)[:-1])
        code = mode(int(rest[0]) for rest in rests if len(rest))
        runs = np.array([np.logical_and.accumulate(rest == code).sum() for rest in rests])
        lasts = sheet.starts[1:] - 1
        symbol = sheet.symbol(code)
        bits = PRICES.piece + PRICES.once + PRICES.repeat + symbol.bits
        for counts in (runs, np.clip(left - np.diff(sheet.starts), 0, runs)):
            # A formula may fall below 0 where nothing is emitted.
            for known in (counts > 0, counts >= 0) if counts.max() > 1 else ():
                room = self._room(draft) - bits
                times = self.scalar_solver.solve(lasts[known], counts[known], room, depth=0)
                if times and np.array_equal(np.maximum(times.numbers[lasts], 0), counts):
                    yield draft.then(
                        Piece(((symbol, times),), bits + times.bits, once=True), counts
                    )

    def _finish(self, draft: Draft, deeply: bool) -> None:
        """Try to give all that is left with one piece."""
        for order in _ORDER_BITS if deeply else ():
            self._narrow(draft, order)
        left = self._left(draft)
        wanted = self.sheet.next_tokens(draft.done, left)
        layouts = self.layouts.of_length(left)
        if deeply:
            self._interleave(draft, wanted)
            layouts += self.layouts.narrowed(left, wanted)
        for order in _ORDER_BITS if deeply else list(_ORDER_BITS)[:1]:
            nesting = (2 if deeply else 1) if order == "forward" else 0
            slices = self.layouts.sliced(left, wanted, order) if deeply else []
            for layout in layouts + slices:
                if piece := self._filled(draft, layout, order, nesting):
                    self._accept(draft.then(piece, left))

    def _filled(self, draft: Draft, layout: Layout, order: Order, nesting: int) -> Piece | None:
        sheet = self.sheet
        visited = sheet.orders[order]
        ones = np.ones(len(visited), int)
        times = [ones if t is None else np.maximum(t.numbers[visited], 0) for t in layout.times]
        emitters = np.repeat(np.arange(len(visited) * len(times)), np.stack(times, 1).ravel())
        steps, cell_of = np.divmod(emitters, len(times))
        wanted = sheet.next_tokens(draft.done, self._left(draft))
        bits = layout.bits + _ORDER_BITS[order]
        cells = []
        for cell, often in enumerate(layout.times):
            mine = cell_of == cell
            room = self._room(draft) - bits
            places = visited[steps[mine]]
            term = self.solver.solve(places, wanted[mine], room, nesting)
            room = term.bits if term else room
            term = self._accumulated(places, wanted[mine], room, often, order) or term
            if term is None:
                return None
            bits += term.bits
            cells.append((term, often))
        return Piece(tuple(cells), PRICES.piece + bits, order)

    def _accumulated(
        self, places: np.ndarray, wanted: np.ndarray, room: float, test: Term | None, order: Order
    ) -> Term | None:
        """A running total over the positions that emit, if its steps have a formula."""
        sheet = self.sheet
        if not len(wanted) or wanted.max() >= FIRST_WORD or room < PRICES.total:
            return None
        goes_on = np.diff(sheet.owner[places], prepend=-1) == 0
        steps = np.where(goes_on, np.diff(wanted, prepend=0), wanted)
        step = self.solver.solve(places, steps, room - PRICES.total, depth=0)
        if step is None:
            return None
        total = sheet.total(only_where(test, step), "upto", order, 0)
        fits = np.array_equal(total.values[places], wanted)
        return replace(total, bits=PRICES.total + step.bits) if fits else None

    def _interleave(self, draft: Draft, wanted: np.ndarray) -> None:
        """Finish with the tokens that a condition keeps, in turns with a column while it lasts."""
        sheet = self.sheet
        left = self._left(draft)
        tokens = sheet.token.values[: sheet.labelled]
        for other in sheet.values:
            codes = other.values[: sheet.labelled]
            for index in self.layouts.matching(left - sheet.per_example(codes != NOTHING)):
                kept = np.where(self.conditions.holds[index], tokens, NOTHING)
                for step in (1, -1):
                    woven = np.stack([kept, codes][::step], axis=1)
                    if np.array_equal(woven[woven != NOTHING], wanted):
                        cells = ((sheet.token, self.conditions.term(index)), (other, None))
                        bits = sheet.token.bits + self.conditions.bits[index] + other.bits
                        piece = Piece(cells[::step], PRICES.piece + PRICES.cell + bits)
                        self._accept(draft.then(piece, left))

    def _narrow(self, draft: Draft, order: Order) -> None:
        """Finish with conditions that each keep all that is needed, and together no more."""
        sheet = self.sheet
        conditions = self.conditions
        left = self._left(draft)
        rest = self._rest(draft, order)
        roomy = np.flatnonzero((conditions.counts >= left).all(axis=1) & ~conditions.once)[1:]
        enough = roomy[kernels.keep_enough(sheet.token.values, conditions.holds[roomy], *rest)]
        bits = PRICES.piece + sheet.token.bits + _ORDER_BITS[order]
        beam: list[tuple[int, ...]] = [()]
        for _ in range(LIMITS.conjuncts if len(enough) else 0):
            grown: dict[bytes, tuple[float, tuple[int, ...]]] = {}
            for chosen in beam:
                both = conditions.holds[enough] & conditions.holds[list(chosen)].all(axis=0)
                price = (
                    conditions.bits[enough] + (conditions.bits[list(chosen)] + PRICES.both).sum()
                )
                excess = both.sum(axis=1) - left.sum()
                usable = kernels.keep_enough(sheet.token.values, both, *rest)
                usable &= bits + price <= self.bound - draft.bits
                for row in np.flatnonzero(usable & (excess == 0))[:2].tolist():
                    test = conditions.all_of((*chosen, enough[row]))
                    piece = Piece(((sheet.token, test),), bits + price[row], order)
                    self._accept(draft.then(piece, left))
                # An unwanted token may go with the next condition, so it counts for one bit only.
                estimates = np.where(usable & (excess > 0), price + excess, np.inf)
                for row in np.argsort(estimates, kind="stable")[: LIMITS.narrowing].tolist():
                    if estimates[row] < grown.get(both[row].tobytes(), (np.inf,))[0]:
                        grown[both[row].tobytes()] = (estimates[row], (*chosen, enough[row]))
            beam = [chosen for _, chosen in sorted(grown.values())[: LIMITS.narrowing]]
