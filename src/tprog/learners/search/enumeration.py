"""Bottom-up enumeration with observational equivalence, hundreds of candidates at a time.

Productions are applied to the terms in the bank, in order of total cost. A candidate that has the
same values on a small sample (the probe) as an earlier one is dropped. The rest are screened, and
join the bank whether or not they help by themselves: that is the search's look-ahead.

Candidates are never built as terms unless they are wanted. Each is a recipe: the index of a
production, and then the indices in the bank of the terms for its holes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from tprog.learners.search import kernels
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.macros import Production
from tprog.learners.search.screening import Leaderboard, Screener
from tprog.learners.search.substitution import substitute
from tprog.learners.search.terms import ProgramTerm, Sort

_RECIPE_SIZE = 4  # a production and up to three holes
_VECTOR_LANES = 16  # int16 values in a vector register
_COMMUTATIVE = ("+", "min", "max", "==", "!=")


class TermBank:
    """Terms that differ on the probe, each by the cheapest recipe that makes it.

    The results of `sketches` are screened like those of `productions`, but never built on.
    """

    def __init__(
        self,
        probe: TermEvaluator,
        productions: Sequence[Production],
        sketches: Sequence[Production],
        rng: np.random.Generator,
    ) -> None:
        self.probe = probe
        self._config = config = probe.config.enumeration
        self._productions = [*productions, *sketches]
        self._first_sketch = len(productions)
        self._cost_reached = 0
        vectors = config.block_values // probe.cell_count // _VECTOR_LANES
        self._lanes = max(vectors, 1) * _VECTOR_LANES

        room = max(config.most_stored_values // probe.cell_count, config.least_room)
        self._values = np.empty((probe.cell_count, room), np.int16)
        self._recipes = np.empty((room, _RECIPE_SIZE), np.int32)
        self._stored = 0
        self._gathered: dict[bytes, np.ndarray] = {}
        self._terms: dict[int, ProgramTerm] = {}
        # Indices in the bank by sort, whether they must vary along a sequence, and cost.
        self._shelves: dict[tuple[Sort, bool, int], list[np.ndarray]] = defaultdict(list)
        self._fillings: dict[tuple[tuple[tuple[Sort, bool], ...], int], np.ndarray] = {}

        self._seen = np.zeros(config.fingerprint_slots, np.int64)
        self._distinct = 0
        self._hash_weights = rng.integers(1 << 32, size=(probe.cell_count, 2), dtype=np.uint32) | 1

        self._watched: list[ProgramTerm] = []
        self._watched_bits: dict[ProgramTerm, int] = {}
        self._watched_prints = np.empty(0, np.int64)
        self._equivalents: dict[ProgramTerm, list[np.ndarray]] = defaultdict(list)
        # For each stored term, a bit for each watched term that it is built on.
        self._built_on = np.zeros(room, np.int64)

    def enumerate(self, work: float, screener: Screener) -> list[ProgramTerm]:
        """Fill the bank until the work is spent. Returns the screener's best at each cost."""
        deadline = self.probe.budget.spent + work
        found: list[ProgramTerm] = []
        for cost in range(self._config.highest_cost + 1):
            self._cost_reached = cost
            leaders = Leaderboard(self.probe.config.screening)
            finished = self._enumerate_cost(deadline, screener, leaders)
            found += map(self._build, leaders.recipes())
            if not finished:
                break
        return found

    def watch(self, terms: Sequence[ProgramTerm]) -> None:
        """Collect other ways to compute these terms, which would be dropped as duplicates."""
        self._watched = list(terms[: self._config.most_watched])
        self._watched_bits = {term: 1 << bit for bit, term in enumerate(self._watched)}
        scratch = _empty_set(len(self._watched))
        prints = []
        for term in self._watched:
            its_prints, _ = self._fingerprint(self.probe.block(term, {}), term, scratch)
            prints.append(its_prints[0])
        self._watched_prints = np.array(prints, np.int64)

    def equivalents(self, term: ProgramTerm) -> Iterator[ProgramTerm]:
        """Terms that equal a watched term on the probe, and are not built on it."""
        return map(self._build, self._equivalents.get(term, ()))

    def cheapest(self, how_many: int, sort: Sort | None = None) -> list[ProgramTerm]:
        """The first terms stored; with a `sort`, those of it that vary along a sequence."""
        if sort is None:
            return [self.term(index) for index in range(min(how_many, self._stored))]
        return [self.term(index) for index in self._of_sort(sort, True)[:how_many].tolist()]

    def cheapest_blocks(self, how_many: int, sort: Sort) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The cheapest terms of a sort, in blocks: their indices and values."""
        indices = self._of_sort(sort, False)[:how_many]
        for at in range(0, len(indices), self._lanes):
            chosen = indices[at : at + self._lanes]
            yield chosen, self._gather(chosen)

    def term(self, index: int) -> ProgramTerm:
        if index not in self._terms:
            self._terms[index] = self._build(self._recipes[index])
        return self._terms[index]

    def _enumerate_cost(self, deadline: float, screener: Screener, leaders: Leaderboard) -> bool:
        """Try every candidate of the cost reached; false if work or room ran out first."""
        budget = self.probe.budget
        most_distinct = len(self._seen) * self._config.fullest_fingerprints
        for production, fillings in self._blocks(self._cost_reached):
            if budget.spent > deadline or self._distinct > most_distinct or budget.is_over:
                return False
            self._try_block(production, fillings, screener, leaders)
        return True

    def _blocks(self, cost: int) -> Iterator[tuple[int, np.ndarray]]:
        """Productions, each with fillings [holes, lanes] that bring it to this cost.

        Those with the fewest fillings come first, so that running out of work loses the fewest.
        """
        plans = []
        for index, production in enumerate(self._productions):
            holes = production.term.holes
            if not holes and production.cost == cost:
                plans.append((0, index, np.empty((0, 1), np.int32)))
            elif holes and production.cost <= cost:
                fillings = self._all_fillings(holes, cost - production.cost)
                plans.append((fillings.shape[1], index, fillings))
        for _, index, fillings in sorted(plans, key=lambda plan: plan[:2]):
            if _is_symmetric(self._productions[index].term):
                fillings = fillings[:, fillings[0] <= fillings[1]]
            for at in range(0, fillings.shape[1], self._lanes):
                yield index, fillings[:, at : at + self._lanes]

    def _all_fillings(self, holes: Sequence[ProgramTerm], cost: int) -> np.ndarray:
        """Every choice of terms for the holes whose costs add up to `cost`: [holes, choices]."""
        key = tuple((hole.sort, hole.detail.varying) for hole in holes), cost
        if key not in self._fillings:
            found = [np.empty((len(holes), 0), np.int32)]
            for shares in _partitions(cost, len(holes)):
                shelves = [
                    self._shelf(hole.sort, hole.detail.varying, share)
                    for hole, share in zip(holes, shares, strict=True)
                ]
                if all(len(shelf) for shelf in shelves):
                    found.append(_cross_product(shelves, self._config.most_fillings))
            fillings = np.hstack(found)
            self.probe.budget.charge(calls=(1 + cost) * len(holes), ns=15 * fillings.size)
            self._fillings[key] = fillings
        return self._fillings[key]

    def _try_block(
        self, production: int, fillings: np.ndarray, screener: Screener, leaders: Leaderboard
    ) -> None:
        """Evaluate one production on a block of fillings; screen and store what is new."""
        template = self._productions[production].term
        lanes = fillings.shape[1]
        holes = {}
        for hole, indices in zip(template.holes, fillings, strict=True):
            is_shared = (indices == indices[0]).all()
            holes[hole] = self._gather(indices[:1] if is_shared else indices)
        block = np.ascontiguousarray(self.probe.block(template, holes))
        remembers = self.probe.config.switches.observational_equivalence
        seen = self._seen if remembers else _empty_set(lanes)
        prints, kinds = self._fingerprint(block, template, seen)
        self.probe.budget.charge(calls=6, ns=(0.6 * self.probe.cell_count + 80) * lanes)

        recipes = np.zeros((lanes, _RECIPE_SIZE), np.int32)
        recipes[:, 0] = production
        recipes[:, 1 : 1 + len(fillings)] = fillings.T
        built_on = self._watched_inside(template, fillings)
        self._note_equivalents(prints, recipes, built_on)

        new = np.flatnonzero(kinds != kernels.REDUNDANT).astype(np.int32)
        if not len(new):
            return
        self._distinct += len(new)
        leaders.offer(screener.score(block, template.is_number)[:, new], recipes[new])
        if production >= self._first_sketch or self._stored + len(new) > len(self._recipes):
            return
        stored = np.arange(self._stored, self._stored + len(new), dtype=np.int32)
        kernels.copy_lanes(block, new, self._values, self._stored)
        self.probe.budget.charge(calls=1, ns=2 * self.probe.cell_count * len(new))
        self._recipes[stored] = recipes[new]
        self._built_on[stored] = built_on[new]
        self._stored += len(new)
        varying = stored[kinds[new] == kernels.VARYING]
        self._shelves[template.sort, False, self._cost_reached].append(stored)
        self._shelves[template.sort, True, self._cost_reached].append(varying)

    def _fingerprint(
        self, block: np.ndarray, term: ProgramTerm, seen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each lane's hash and kind; see `kernels.fingerprint`."""
        prints = np.empty(block.shape[1], np.int64)
        kinds = np.empty(block.shape[1], np.int8)
        salt = int(term.is_number)  # A number is never equivalent to a symbol with the same code.
        block = np.ascontiguousarray(block)
        first_cells = self.probe.first_cells
        kernels.fingerprint(block, first_cells, self._hash_weights, salt, seen, prints, kinds)
        return prints, kinds

    def _watched_inside(self, template: ProgramTerm, fillings: np.ndarray) -> np.ndarray:
        """For each lane, a bit for each watched term that the candidate is built on."""
        in_template = sum(self._watched_bits.get(part, 0) for part in template.parts)
        return np.bitwise_or.reduce(self._built_on[fillings], axis=0) | in_template

    def _note_equivalents(
        self, prints: np.ndarray, recipes: np.ndarray, built_on: np.ndarray
    ) -> None:
        for match in np.flatnonzero(self._watched_prints[:, None] == prints).tolist():
            index, lane = divmod(match, len(prints))
            equivalents = self._equivalents[self._watched[index]]
            if len(equivalents) < self._config.most_equivalents and not built_on[lane] >> index & 1:
                equivalents.append(recipes[lane].copy())

    def _build(self, recipe: np.ndarray) -> ProgramTerm:
        template = self._productions[recipe[0]].term
        self.probe.budget.charge(calls=4)
        fillers = (self.term(index) for index in recipe[1:].tolist())
        return substitute(template, dict(zip(template.holes, fillers, strict=False)))

    def _shelf(self, sort: Sort, varying: bool, cost: int) -> np.ndarray:
        pieces = self._shelves[sort, varying, cost]
        if len(pieces) != 1:
            pieces[:] = [np.concatenate([np.empty(0, np.int32), *pieces])]
        return pieces[0]

    def _of_sort(self, sort: Sort, varying: bool) -> np.ndarray:
        costs = range(self._cost_reached + 1)
        return np.concatenate([self._shelf(sort, varying, cost) for cost in costs])

    def _gather(self, indices: np.ndarray) -> np.ndarray:
        """The values of some stored terms. Many productions in a row ask for the same ones."""
        key = indices.tobytes()
        values = self._gathered.pop(key, None)
        if values is None:
            values = np.empty((self.probe.cell_count, len(indices)), np.int16)
            kernels.copy_lanes(self._values, np.ascontiguousarray(indices, np.int32), values, 0)
            self.probe.budget.charge(calls=0.5, ns=0.8 * values.size)
        self._gathered[key] = values
        if len(self._gathered) > self._config.most_gathered_blocks:
            del self._gathered[next(iter(self._gathered))]
        return values


def _empty_set(items: int) -> np.ndarray:
    """A set of fingerprints that so many items leave at least half empty."""
    return np.zeros(2 << items.bit_length(), np.int64)


def _is_symmetric(template: ProgramTerm) -> bool:
    """Whether swapping the terms in its two holes changes nothing."""
    if template.op != "formula" or template.detail not in _COMMUTATIVE:
        return False
    left, right = template.args
    return left.op == right.op == "hole" and left.sort == right.sort and left != right


def _partitions(cost: int, holes: int) -> Iterator[tuple[int, ...]]:
    """Every way to share a cost among the holes."""
    for shares in product(range(cost + 1), repeat=holes - 1):
        if sum(shares) <= cost:
            yield (*shares, cost - sum(shares))


def _cross_product(shelves: Sequence[np.ndarray], most: int) -> np.ndarray:
    """Choices of one from each shelf, as [shelves, choices].

    The longest shelf varies fastest, so that within a block the others mostly hold one term.
    """
    by_length = np.argsort([len(shelf) for shelf in shelves], kind="stable")
    shape = [len(shelves[index]) for index in by_length]
    places = np.unravel_index(np.arange(min(int(np.prod(shape)), most)), shape)
    axes = np.argsort(by_length)
    return np.stack([shelf[places[axis]] for shelf, axis in zip(shelves, axes, strict=True)])
