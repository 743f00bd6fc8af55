"""Trying to make a program fail: on longer inputs, skewed ones, near misses and other symbols."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

import numpy as np

from tprog.analysis.shrink import Row, shrink
from tprog.data.builtin.domains import AnyString, Inputs
from tprog.data.builtin.functions import Spec
from tprog.data.builtin.hard_inputs import Tokens, grown, near_miss, other_symbols, skewed
from tprog.data.builtin.oracle import FunctionOracle
from tprog.data.dataset import Dataset
from tprog.data.labels import has_label
from tprog.program.alphabet import coverage
from tprog.program.interpreter import predict_all
from tprog.program.program import Program
from tprog.program.values import label_key
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor

# Inputs with the function's answers.
Labelled = dict[Tokens, Any]

# The bands of lengths end at these multiples of the stated length, and at the longest input that
# the search reads.
_MULTIPLES = (2, 4, 8)
_LONGEST = 1_000
# A band has at most so many inputs, and about so many tokens.
_BAND_INPUTS = 1_200
_BAND_TOKENS = 50_000
# So many failures are shrunk, and so many examples are there to grow longer inputs from.
_SHRUNK = 10
_SEEDS = 2_000


@dataclass(frozen=True)
class Findings:
    """The hard inputs that a program got right and wrong. `failed` has the simplest first."""

    agreed: Labelled = field(default_factory=dict)
    failed: Labelled = field(default_factory=dict)


class Challenger:
    """Draws new inputs for each program, so that none passes by having learned the last ones."""

    def __init__(self, spec: Spec, examples: Dataset, seed: int, monitor: Monitor) -> None:
        self._spec = spec
        self._monitor = monitor
        self._oracle = FunctionOracle(spec, monitor)
        self._rng = Random(seed)
        self._seed = seed
        self._uniform_rng = np.random.default_rng(seed)
        some = examples.take(range(min(len(examples), _SEEDS)))
        self._seeds = _by_class(dict(zip(map(tuple, some.sequences), some.targets, strict=True)))

    def challenge(self, program: Program, known_length: int) -> Findings:
        """Try ever longer inputs, until the program fails or the function gives no more answers.

        All inputs of up to `known_length` tokens have been checked already.
        """
        agreed: Labelled = {}
        failed: Labelled = {}
        stated = self._spec.max_length
        bands = self._bands(known_length)
        self._monitor.stage("Trying hard inputs", len(bands))
        for lengths in bands:
            labelled = self._draw(lengths)
            found = _compare(program, labelled)
            agreed |= found.agreed
            failed |= found.failed
            self._monitor.advance(status=f"{len(failed):,} failures")
            # Failures of one length alone would teach a program to stretch, not to generalise.
            if lengths[0] != stated + 1 and (failed or not labelled):
                break
        if failed:
            failed = self._shrunk(program, failed, known_length) | failed
        return Findings(agreed, {tokens: failed[tokens] for tokens in sorted(failed, key=len)})

    def try_other_symbols(self, program: Program) -> Findings:
        """Inputs with symbols outside the alphabet, if the program takes those without warning."""
        spec = self._spec
        others = other_symbols(spec.alphabet)
        covered = coverage(program)
        if type(spec.domain) is not AnyString or (covered and covered.unseen(others)):
            return Findings()
        rng = Random(self._seed)
        symbols = (*spec.alphabet, *others)
        wider = replace(spec, alphabet=symbols, domain=AnyString(len(symbols)))
        pool = [*rng.sample(spec.alphabet, min(len(others), len(spec.alphabet))), *others]
        lengths = range(spec.min_length, spec.max_length + 1)
        drawn = (skewed(rng, pool, rng.choice(lengths)) for _ in range(_quota(lengths)))
        novel = (tokens for tokens in drawn if not set(tokens).isdisjoint(others))
        labelled = _labelled(FunctionOracle(wider, self._monitor), novel)
        return _compare(program, labelled)

    def _bands(self, known_length: int) -> list[range]:
        """The stated lengths if they were only sampled, the next length, and then longer ones."""
        stated = self._spec.max_length
        ends = [stated, stated + 1, *(min(times * stated, _LONGEST) for times in _MULTIPLES)]
        bands = []
        start = max(known_length + 1, self._spec.min_length)
        for end in ends:
            if start <= end:
                bands.append(range(start, end + 1))
                start = end + 1
        return bands

    def _draw(self, lengths: range) -> Labelled:
        """Equal shares of uniform, skewed and grown inputs, and then near misses of them all."""
        rng = self._rng
        alphabet = self._spec.alphabet
        share = _quota(lengths) // 4
        inputs: list[Tokens] = []
        # A domain draws many inputs of one length at once. Its last two cover both parities.
        for length in lengths[-2:]:
            inputs += map(tuple, self._spec.sample(self._uniform_rng, share // 2, length))
        for _ in range(share):
            length = rng.choice(lengths)
            alike = rng.choice(self._seeds)
            inputs.append(skewed(rng, alphabet, length))
            inputs.append(grown(rng, rng.choice(alike), rng.choice(alike), length))
        labelled = _labelled(self._oracle, _within(lengths, inputs))
        if classes := _by_class(labelled):
            members = (rng.choice(rng.choice(classes)) for _ in range(share))
            misses = (near_miss(rng, alphabet, tokens) for tokens in members)
            labelled |= _labelled(self._oracle, _within(lengths, misses))
        return labelled

    def _shrunk(self, program: Program, failed: Labelled, known_length: int) -> Labelled:
        spec = self._spec
        index = {token: place for place, token in enumerate(spec.alphabet)}
        rows: list[Row] = []

        def fails(inputs: Inputs) -> np.ndarray:
            spelt = list(map(tuple, spec.spell(inputs)))
            wrong = _compare(program, _labelled(self._oracle, spelt)).failed
            return np.array([tokens in wrong for tokens in spelt])

        def is_new(row: Row) -> bool:
            return len(row) > known_length and row not in rows

        for tokens in sorted(failed, key=len)[:_SHRUNK]:
            if not self._monitor.should_stop():
                rows.append(shrink(tuple(index[token] for token in tokens), fails, is_new))
        return _labelled(self._oracle, (tuple(spec.alphabet[i] for i in row) for row in rows))


def _quota(lengths: range) -> int:
    return min(_BAND_INPUTS, _BAND_TOKENS // lengths[-1])


def _within(lengths: range, inputs: Iterable[Tokens]) -> list[Tokens]:
    return [tokens for tokens in inputs if len(tokens) in lengths]


def _labelled(oracle: FunctionOracle, inputs: Iterable[Tokens]) -> Labelled:
    """The distinct inputs for which the function has an answer."""
    distinct = list(dict.fromkeys(inputs))
    answers = zip(distinct, oracle.ask(distinct), strict=True)
    return {tokens: answer for tokens, answer in answers if has_label(answer)}


def _by_class(labelled: Labelled) -> list[list[Tokens]]:
    """Inputs by their label, or a tagger's last, so that a rare class can be drawn as often."""
    classes = defaultdict(list)
    for tokens, answer in labelled.items():
        last = answer[-1:] if isinstance(answer, list) else [answer]
        classes[tuple(map(label_key, last))].append(tokens)
    return list(classes.values())


def _compare(program: Program, labelled: Labelled) -> Findings:
    """An input fails if the program gives another answer, or refuses it."""
    try:
        answers = predict_all(program, list(labelled))
    except TprogError:  # its numbers could overflow
        return Findings(failed=labelled)
    findings = Findings()
    for (tokens, expected), actual in zip(labelled.items(), answers, strict=True):
        side = findings.failed if _differs(expected, actual) else findings.agreed
        side[tokens] = expected
    return findings


def _differs(expected: Any, actual: Any) -> bool:
    if isinstance(expected, list):
        if expected == actual and list(map(type, expected)) == list(map(type, actual)):
            return False  # the usual case, and far quicker to tell
        return len(expected) != len(actual) or any(map(_differs, expected, actual))
    return expected is not None and label_key(expected) != label_key(actual)
