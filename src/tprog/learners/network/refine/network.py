"""The hard network as integer arrays, which are quick to run, to copy and to change."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tprog.learners.network.architecture import Architecture, Group, Kind

# Variables are numbered in running order. The inputs come first, and then a slot for each module.
TOKEN, POSITION, ONES, FIRST_SLOT = range(4)
# The columns of a variable's wiring. An MLP's two inputs are its QUERY and its KEY.
FORM, QUERY, KEY, VALUE, FACTOR = range(5)
READS = slice(QUERY, VALUE + 1)
# Forms, with what the table holds for each.
FREE = 0
INPUT = 1
CONSTANT = 2
MATCH = 3  # a predicate head: [query, 0] is the key that it looks for
RANK = 4  # a score head: [query] lists the keys, the best first
SUM = 5  # [WANTED, query] is a key, and [OFFSETS, position] the position encoding
TABLE = 6  # an MLP: [first input, second input] is its answer
STEPS = 7  # a numerical MLP: [CUTS] divide factor * first + second, and [ANSWERS] name the parts
WANTED, OFFSETS = range(2)
CUTS, ANSWERS = range(2)
NO_CUT = np.iinfo(np.int32).max
FACTORS = (0, 1, -1, 2, -2, 4, -4)


class HardNetwork(NamedTuple):
    """Each array's first axis runs over the variables.

    `readout` is [variable, category, label]; a number's slope is its first row. Only variables
    with `votes` have weights there. `worth` is a guess at what removing each would cost.
    """

    wiring: np.ndarray
    tables: np.ndarray
    readout: np.ndarray
    votes: np.ndarray
    worth: np.ndarray

    def copy(self) -> Self:
        return type(self)(*(array.copy() for array in self))

    def modules(self) -> list[int]:
        return np.flatnonzero(self.wiring[:, FORM] >= MATCH).tolist()

    def size(self) -> int:
        """Modules, rankings and tables of votes, each of which takes some lines of the program."""
        return len(self.modules()) + int((self.wiring[:, FORM] == RANK).sum() + self.votes.sum())

    def readers(self, variable: int) -> list[int]:
        return np.flatnonzero((self.wiring[:, READS] == variable).any(axis=1)).tolist()

    def put(self, slot: int, wiring: tuple[int, int, int, int, int], table: np.ndarray) -> None:
        self.wiring[slot] = wiring
        self.tables[slot] = table
        self.readout[slot] = 0
        self.votes[slot] = wiring[FORM] != FREE
        self.worth[slot] = 0

    def free(self, slot: int) -> None:
        self.put(slot, (FREE, TOKEN, TOKEN, TOKEN, 0), np.zeros_like(self.tables[slot]))

    def free_unused(self) -> None:
        for slot in reversed(self.modules()):
            if not self.votes[slot] and not self.readers(slot):
                self.free(slot)

    def swapped(self, first: int, second: int) -> Self:
        """The same network, with the modules of two slots changing places."""
        order = np.arange(len(self.wiring))
        order[[first, second]] = second, first
        swapped = type(self)(*(array[order] for array in self))
        swapped.wiring[:, READS] = order[swapped.wiring[:, READS]]
        return swapped


@dataclass(frozen=True)
class Layout:
    """The slots that an architecture has, and what the module in each may read."""

    architecture: Architecture

    @cached_property
    def slots(self) -> dict[int, tuple[Group, int]]:
        """Each slot's group, and its index in that group."""
        members = [(group, i) for group in self.architecture.groups for i in range(group.count)]
        return dict(enumerate(members, FIRST_SLOT))

    @cached_property
    def categories(self) -> list[int]:
        """The categorical variables, in the order of the network's stream."""
        return [TOKEN, POSITION, *(slot for slot in self.slots if self.kind(slot) != "sum")]

    @cached_property
    def numbers(self) -> list[int]:
        return [ONES, *self.of_kind("sum")]

    @cached_property
    def stages(self) -> np.ndarray:
        """A module reads only variables of earlier stages: a layer's heads, then its MLPs."""
        groups = [group for group, _ in self.slots.values()]
        stages = [2 * group.layer + group.kind.endswith("mlp") for group in groups]
        return np.array([-1] * FIRST_SLOT + stages)

    def kind(self, slot: int) -> Kind:
        return self.slots[slot][0].kind

    def of_kind(self, kind: Kind) -> list[int]:
        return [slot for slot in self.slots if self.kind(slot) == kind]

    def later(self, slot: int, kind: Kind) -> list[int]:
        """The slots of a kind whose modules may read the one in `slot`."""
        return [other for other in self.of_kind(kind) if self.stages[other] > self.stages[slot]]

    def readable(self, network: HardNetwork, slot: int, variables: list[int]) -> list[int]:
        """Those of `variables` that exist, and that the module in `slot` may read."""
        earlier = (v for v in variables if self.stages[v] < self.stages[slot])
        return [v for v in earlier if network.wiring[v, FORM] != FREE]

    def holds(self, network: HardNetwork) -> bool:
        read = self.stages[network.wiring[FIRST_SLOT:, READS]]
        return bool((read < self.stages[FIRST_SLOT:, None]).all())

    def empty(self, width: int) -> HardNetwork:
        """A network of inputs alone, whose readout has room for `width` labels."""
        count = FIRST_SLOT + len(self.slots)
        k = self.architecture.cardinality
        wiring = np.zeros((count, FACTOR + 1), np.int32)
        wiring[:FIRST_SLOT, FORM] = INPUT, INPUT, CONSTANT
        return HardNetwork(
            wiring=wiring,
            tables=np.zeros((count, k, k), np.int32),
            readout=np.zeros((count, k, width), np.float32),
            votes=np.arange(count) < FIRST_SLOT,
            worth=np.zeros(count),
        )


def head_table(wanted: np.ndarray, otherwise: int) -> np.ndarray:
    """Rows that rank the `wanted` key first and then `otherwise`, so that they suit either form."""
    keys = np.arange(len(wanted))
    rank = np.where(keys == wanted[:, None], 0, np.where(keys == otherwise, 1, 2))
    return np.argsort(rank, axis=1, kind="stable")


def two_rows(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The table of a sum or of steps."""
    table = np.zeros((len(first), len(first)), np.int32)
    table[0] = first
    table[1, : len(second)] = second
    return table


def steps_table(cuts: np.ndarray, answers: np.ndarray, k: int) -> np.ndarray:
    return two_rows(np.append(cuts, np.full(k - len(cuts), NO_CUT)), answers)


def with_absent(keys: list[int], k: int) -> list[int]:
    """The keys that occur, and one that does not if there is one: the way to match nothing."""
    return sorted([*keys, *sorted(set(range(k)) - set(keys))[:1]])
