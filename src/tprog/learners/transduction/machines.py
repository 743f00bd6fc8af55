"""Small finite-state transducers, which read from either end and emit a chunk at each move.

The search is best-first. Every example runs until it needs a move that the machine lacks. The move
that most of them wait for is then added in each way that suits them all, and they run on.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, product
from math import log2
from typing import NamedTuple

from tprog.learners.transduction.columns import is_sign
from tprog.learners.transduction.config import LIMITS, PRICES
from tprog.support.monitor import Monitor

Example = tuple[Sequence[str], Sequence[str]]
# What a move emits: constants, and None for a copy of the token that it reads.
Chunk = tuple[str | None, ...]
# A state and the symbol that it reads, which is None for all that have no name of their own.
Reading = tuple[int, str | None]
# An example, and how many tokens of its input and of its output are done.
_Cursor = tuple[int, int, int]

_COPY_BITS = 1
# What trying one way to add a move costs, counted in symbols read.
_STEPS_PER_TRIAL = 10


@dataclass(frozen=True)
class Machine:
    """It starts in state 0. Without a move it copies the token and stays."""

    named: frozenset[str]
    backward: bool
    moves: dict[Reading, tuple[Chunk, int]]
    # What it emits if the input ends in a state.
    endings: dict[int, tuple[str, ...]]
    states: int = 1
    bits: float = PRICES.machine

    def rival(self) -> "Machine":
        """One that fits the same examples, and differs wherever those say nothing."""
        states = range(self.states)
        readings = product(states, (*self.named, None))
        silent: dict[Reading, tuple[Chunk, int]] = {each: ((), each[0]) for each in readings}
        longest = max(self.endings.values(), key=len, default=())
        endings = dict.fromkeys(states[1:], longest) | self.endings
        return replace(self, moves=silent | self.moves, endings=endings, bits=self.bits + 1)


class _Waiting(NamedTuple):
    """The examples that need one move, and the longest chunk that it could emit for them all."""

    cursors: tuple[_Cursor, ...]
    chunk: Chunk


class _Node(NamedTuple):
    machine: Machine
    waiting: dict[Reading, _Waiting]
    emitted: int


def cheapest_machine(
    examples: Sequence[Example], token_bits: float, bound: float, monitor: Monitor
) -> Machine | None:
    """One of under `bound` bits that gives every output. No input is empty."""
    best = None
    either = (False, True)
    # A first token is often a case of its own, which a search that returns to state 0 sees late.
    for named, backward, returns in product(_symbols_to_name(examples), either, either):
        bits = PRICES.machine + (PRICES.backward if backward else 0)
        start = Machine(named, backward, {}, {}, bits=bits)
        if found := _Search(examples, start, token_bits, returns).run(bound, monitor):
            best = found
            bound = found.bits
    return best


def _symbols_to_name(examples: Sequence[Example]) -> list[frozenset[str]]:
    """Those that are not simply copied; the signs too; or else all."""
    symbols = frozenset(chain.from_iterable(tokens for tokens, _ in examples))
    lost = frozenset(chain.from_iterable(Counter(x) - Counter(y) for x, y in examples))
    signs = frozenset(filter(is_sign, symbols))
    choices = dict.fromkeys([lost, lost | signs, symbols])
    return [named for named in choices if 0 < len(named) <= LIMITS.named_symbols]


def _spelt(item: str | None, token: str) -> str:
    return token if item is None else item


class _Search:
    def __init__(
        self, examples: Sequence[Example], start: Machine, token_bits: float, returns: bool
    ) -> None:
        step = -1 if start.backward else 1
        self.inputs = [tokens[::step] for tokens, _ in examples]
        self.outputs = [tuple(output[::step]) for _, output in examples]
        self.symbols = [[x if x in start.named else None for x in each] for each in self.inputs]
        self.start = start
        self.token_bits = token_bits
        self.first_target = 0 if returns else 1
        self.steps = 0

    def run(self, bound: float, monitor: Monitor) -> Machine | None:
        best = None
        cursors = tuple((example, 0, 0) for example in range(len(self.inputs)))
        root = self._advanced(_Node(self.start, {}, 0), cursors, 0)
        tokens = sum(map(len, self.inputs))
        allowed = LIMITS.machine_steps + LIMITS.machine_steps_per_token * tokens
        turns = count()
        queue = [(0.0, next(turns), root)] if root else []
        while queue and self.steps < allowed and not monitor.should_stop():
            node = heapq.heappop(queue)[2]
            if node.machine.bits >= bound:
                continue
            if not node.waiting:
                best = node.machine
                bound = best.bits
            for child in self._children(node):
                heapq.heappush(queue, (self._estimate(child), next(turns), child))
        return best

    def _chunk_bits(self, chunk: Chunk) -> float:
        return sum(_COPY_BITS if item is None else 1 + self.token_bits for item in chunk)

    def _estimate(self, node: _Node) -> float:
        """The machine's bits, less those of the tokens that it gives or is about to."""
        bits = node.machine.bits - node.emitted * self.token_bits
        for cursors, chunk in node.waiting.values():
            saved = (len(cursors) - 1) * len(chunk) * self.token_bits
            bits += PRICES.cell + min(self._chunk_bits(chunk) - saved, 0)
        return bits

    def _children(self, node: _Node) -> Iterator[_Node]:
        if not node.waiting:
            return
        machine = node.machine
        reading = max(node.waiting, key=lambda each: len(node.waiting[each].cursors))
        cursors, longest = node.waiting[reading]
        others = {each: waiting for each, waiting in node.waiting.items() if each != reading}
        for size in range(len(longest), -1, -1):
            chunk = longest[:size]
            moved = tuple((example, read + 1, done + size) for example, read, done in cursors)
            for target in range(self.first_target, min(machine.states + 1, LIMITS.states)):
                self.steps += _STEPS_PER_TRIAL
                states = max(machine.states, target + 1)
                longer = replace(
                    machine,
                    moves={**machine.moves, reading: (chunk, target)},
                    states=states,
                    bits=machine.bits + 1 + log2(states) + self._chunk_bits(chunk),
                )
                grown = _Node(longer, others, node.emitted + size * len(cursors))
                if child := self._advanced(grown, moved, target):
                    yield child

    def _advanced(self, node: _Node, cursors: Sequence[_Cursor], start: int) -> _Node | None:
        """With these examples run on from a state as far as they can. None if one goes wrong."""
        machine = node.machine
        emitted = node.emitted
        endings = dict(machine.endings)
        arrivals: dict[Reading, list[_Cursor]] = {}
        for example, place, first in cursors:
            read = place
            tokens = self.inputs[example]
            symbols = self.symbols[example]
            output = self.outputs[example]
            state = start
            done = first
            while read < len(tokens) and (move := machine.moves.get((state, symbols[read]))):
                self.steps += 1
                chunk, state = move
                for item in chunk:
                    if done == len(output) or output[done] != _spelt(item, tokens[read]):
                        return None
                    done += 1
                read += 1
            self.steps += 1
            if read < len(tokens):
                arrivals.setdefault((state, symbols[read]), []).append((example, read, done))
                emitted += done - first
                continue
            rest = output[done:]
            if endings.setdefault(state, rest) != rest or len(rest) > LIMITS.longest_chunk:
                return None
            emitted += len(output) - first
        waiting = dict(node.waiting)
        for reading, fresh in arrivals.items():
            waiting[reading] = self._joined(waiting.get(reading), fresh)
        new = (endings[state] for state in endings.keys() - machine.endings.keys())
        bits = machine.bits + sum(map(self._chunk_bits, new))
        return _Node(replace(machine, endings=endings, bits=bits), waiting, emitted)

    def _joined(self, waiting: _Waiting | None, fresh: list[_Cursor]) -> _Waiting:
        cursors, chunk = waiting or ((), self._upcoming(fresh[0]))
        for example, read, done in fresh:
            if not chunk:
                break
            token = self.inputs[example][read]
            upcoming = self.outputs[example][done : done + len(chunk)]
            size = 0
            while size < len(upcoming) and upcoming[size] == _spelt(chunk[size], token):
                size += 1
            chunk = chunk[:size]
        return _Waiting((*cursors, *fresh), chunk)

    def _upcoming(self, cursor: _Cursor) -> Chunk:
        example, read, done = cursor
        token = self.inputs[example][read]
        upcoming = self.outputs[example][done : done + LIMITS.longest_chunk]
        return tuple(None if item == token else item for item in upcoming)
