"""The searches for pieces and for machines, on a few examples and then those that they fail."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from tprog.data.dataset import Dataset, Problem
from tprog.learners.base import Candidate
from tprog.learners.transduction.columns import Given
from tprog.learners.transduction.config import LIMITS
from tprog.learners.transduction.lowering import to_program
from tprog.learners.transduction.machine_lowering import lower
from tprog.learners.transduction.machines import cheapest_machine
from tprog.learners.transduction.pieces import PieceSearch
from tprog.learners.transduction.sheet import Sheet, token_bits
from tprog.learners.transduction.terms import Draft
from tprog.program.interpreter import predict_all
from tprog.program.program import Program
from tprog.program.values import sort_tokens
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

_ADDED_FAILURES = 4
# Drafts are tried on so many examples. Selection scores the answer on all of them.
_CHECKED_EXAMPLES = 2_000
_ACCIDENT = (
    "It is not much shorter than a list of its examples' outputs, so it may fit them by accident. "
    "Try it on other inputs, or give more examples."
)


class _Found(NamedTuple):
    program: Program
    bits: float
    # What listing the outputs that it was searched on would cost.
    listing_bits: float


def synthesise(
    problem: Problem, seed: int, monitor: Monitor, given: Given | None = None
) -> list[Candidate]:
    """The shortest program that fits, and its rivals; or the best that fits some examples."""
    if problem.causal:  # most columns look ahead
        return []
    synthesis = _Synthesis(problem, seed, monitor, given)
    exact, nearest = synthesis.refined(synthesis.pieces, _sample(synthesis.train, synthesis.usable))
    if problem.train.kind == "transduction" and given is None:
        bound = exact[0].bits + LIMITS.rival_margin if exact else inf
        chosen = synthesis.usable[: LIMITS.machine_examples]
        exact += synthesis.refined(partial(synthesis.machines, bound), chosen)[0]
    if not exact:
        return [Candidate(nearest)] if nearest else []
    best, *others = sorted(exact, key=lambda found: found.bits)
    rivals = [each for each in others if each.bits <= best.bits + LIMITS.rival_margin]
    convincing = LIMITS.slack + best.listing_bits * LIMITS.doubtful_share
    is_doubtful = problem.is_unsplit and best.bits > convincing
    return [
        Candidate(best.program, doubt=_ACCIDENT if is_doubtful else None),
        *(Candidate(each.program, recommended=False) for each in rivals),
    ]


class _Synthesis:
    def __init__(self, problem: Problem, seed: int, monitor: Monitor, given: Given | None) -> None:
        self.problem = problem
        self.rng = np.random.default_rng(seed)
        self.monitor = monitor
        self.given = given
        self.train = problem.train.take(range(min(len(problem.train), _CHECKED_EXAMPLES)))
        lengths = enumerate(map(len, self.train.sequences))
        self.usable = [index for index, length in lengths if 0 < length <= LIMITS.longest_input]
        self.vocabulary = sort_tokens(chain.from_iterable(problem.train.sequences))

    def refined(
        self, search: Callable[[Dataset], list[_Found]], chosen: list[int]
    ) -> tuple[list[_Found], Program | None]:
        """What fits all examples once failures join the chosen; or else what came nearest."""
        nearest = None
        for _ in range(1 + LIMITS.retries if chosen else 0):
            found = search(self.train.take(chosen))
            if not found:
                break
            failures = [_failures(each.program, self.train) for each in found]
            if exact := [each for each, wrong in zip(found, failures, strict=True) if not wrong]:
                return exact, None
            fewest = min(failures, key=len)
            nearest = found[failures.index(fewest)].program
            fresh = sorted(set(fewest).intersection(self.usable).difference(chosen))
            if not fresh or self.monitor.should_stop():
                break
            fresh.sort(key=lambda index: len(self.train.sequences[index]))
            chosen = chosen + fresh[:_ADDED_FAILURES]
        return [], nearest

    def pieces(self, examples: Dataset) -> list[_Found]:
        probes = _probes(examples.sequences, self.rng)
        try:
            sheet = Sheet(examples.sequences, examples.targets, probes, self.vocabulary, self.given)
        except TprogError:  # its numbers are too large to add up
            return []
        drafts = PieceSearch(sheet, self.monitor).run()[: LIMITS.rivals]
        return [
            _Found(program, draft.bits, len(sheet.output) * sheet.token_bits)
            for draft in drafts
            if (program := self._program(draft, sheet))
        ]

    def _program(self, draft: Draft, sheet: Sheet) -> Program | None:
        """Numbers are spelt in digits in a text's characters, or where the examples show that."""
        prefers_digits = self.train.tokenizer == "chars"
        first = to_program(draft.pieces, sheet, self.problem, prefers_digits)
        second = to_program(draft.pieces, sheet, self.problem, not prefers_digits)
        if first is None or second is None or first.readout == second.readout:
            return first
        return min(first, second, key=lambda program: len(_failures(program, self.train)))

    def machines(self, bound: float, examples: Dataset) -> list[_Found]:
        outputs = [list(map(str, output)) for output in examples.targets]
        bits = token_bits({*self.vocabulary, *chain(*outputs)})
        listing_bits = bits * sum(map(len, outputs))
        pairs = list(zip(examples.sequences, outputs, strict=True))
        machine = cheapest_machine(pairs, bits, min(bound, listing_bits), self.monitor)
        if machine is None:
            return []
        return [
            _Found(lower(each, self.vocabulary, self.problem), each.bits, listing_bits)
            for each in ([machine, machine.rival()] if self.problem.is_unsplit else [machine])
        ]


def _sample(train: Dataset, usable: list[int]) -> list[int]:
    """All of a few examples. Of many, some of each length among the shorter half."""
    if len(usable) <= LIMITS.examples:
        return usable
    by_length = sorted(usable, key=lambda i: len(train.sequences[i]))
    shorter = by_length[: max(len(by_length) // 2, LIMITS.examples)]
    spread = [shorter[i] for i in np.linspace(0, len(shorter) - 1, LIMITS.examples).astype(int)]
    tokens = sum(len(train.sequences[i]) for i in spread)
    chosen = spread[:: min(-(-tokens // LIMITS.tokens), 3)]
    # A table needs to meet each symbol.
    met = set(chain.from_iterable(train.sequences[i] for i in chosen))
    for index in shorter[::-1]:
        if len(chosen) < 2 * LIMITS.examples and not met.issuperset(train.sequences[index]):
            met.update(train.sequences[index])
            chosen.append(index)
    return chosen


def _probes(inputs: Sequence[Sequence[str]], rng: np.random.Generator) -> list[list[str]]:
    """Inputs of these tokens: shorter and longer than the examples, and with more repeats."""
    tokens = list(chain.from_iterable(inputs))
    longest = min(max(map(len, inputs)) + 4, 16)
    probes = []
    for length in np.linspace(1, longest, LIMITS.probes).astype(int).tolist():
        pool = rng.choice(len(tokens), max(2, length * 2 // 3))
        probes.append([tokens[i] for i in rng.choice(pool, length)])
    return probes


def _failures(program: Program, data: Dataset) -> list[int]:
    try:
        answers = predict_all(program, data.sequences)
    except TprogError:  # its numbers could overflow
        return list(range(len(data)))
    return [i for i, answer in enumerate(answers) if answer != list(data.targets[i])]
