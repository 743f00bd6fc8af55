"""A classifier's data as whole sequences, and facts that are true or false of each."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tprog.data.dataset import Problem
from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator
from tprog.learners.search.patterns import Pattern
from tprog.learners.search.terms import ProgramTerm


@dataclass(frozen=True, eq=False)
class Fact:
    """A flag that a classifier reads at the last token, and whether it `holds` of each sequence.

    `pattern` is the one that it counts, if any.
    """

    term: ProgramTerm
    holds: np.ndarray
    pattern: Pattern | None = None


class LabelledSequences:
    """The sequences of a classifier with two labels, in the order of the data.

    `classes` has 0 or 1 for each, and `spans` its first slot and the one after its last. `tokens`
    has a code below `alphabet` for each slot; the last code stands for unknown tokens. A determined
    part may fail a share of the members, the `tolerance`.
    """

    def __init__(self, evaluator: TermEvaluator, tolerance: float = 0.0) -> None:
        data = evaluator.data
        self.tolerance = tolerance
        self.data = data
        self.budget = evaluator.budget
        self.config = evaluator.config.conditions
        self.symbols = range(len(data.vocabulary))
        self.alphabet = len(self.symbols) + 1
        self.lengths = data.layout.sizes
        self.spans = np.column_stack([data.layout.starts, data.layout.starts + self.lengths])
        self.classes = data.goal.classes[self.spans[:, 1] - 1]
        self.is_training = np.arange(len(data)) < data.train_count
        self._evaluator = evaluator
        cells, _ = evaluator.labelled(data.goal)
        self._last_cells = cells[np.argsort(evaluator.owners[cells])]

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def tokens(self) -> np.ndarray:
        codes = self.data.tokens
        return np.where(codes >= 0, codes, len(self.symbols)).astype(np.uint8)

    def fact(self, flag: ProgramTerm) -> Fact:
        return Fact(flag, self._evaluator.values(flag)[self._last_cells] != 0)

    def in_slots(self, term: ProgramTerm) -> np.ndarray:
        """The term's value in each slot."""
        values = np.empty(len(self.tokens), np.int16)
        values[self._evaluator.slots] = self._evaluator.values(term)
        return values

    def count_symbols(self, where: np.ndarray) -> np.ndarray:
        """How often each sequence has each symbol [sequences, symbols] in the marked slots."""
        self.budget.charge(calls=2, ns=8 * len(self.tokens))
        keys = self.data.owners[where] * self.alphabet + self.tokens[where]
        counts = np.bincount(keys, minlength=len(self) * self.alphabet)
        return counts.reshape(len(self), self.alphabet)[:, :-1]

    @cached_property
    def symbol_counts(self) -> np.ndarray:
        return self.count_symbols(np.ones(len(self.tokens), bool))

    def encode(self, problem: Problem, rng: np.random.Generator) -> TermEvaluator:
        """Other examples over the same symbols, on which the same terms can be evaluated."""
        config = self._evaluator.config
        data = EncodedData(problem, rng, None, config.data, self.data.vocabulary)
        self.budget.charge(calls=50, ns=300 * len(data.tokens))
        return TermEvaluator(data, np.arange(len(data)), self.budget, config)

    def with_tokens(self, tokens: np.ndarray) -> "LabelledSequences":
        """The same lengths and labels, with other codes in the slots."""
        other = copy(self)
        other._evaluator = self._evaluator.with_tokens(tokens)
        other.data = other._evaluator.data
        other.__dict__.pop("tokens", None)
        other.__dict__.pop("symbol_counts", None)
        return other

    def against_the_rest(self, label: int) -> "LabelledSequences":
        """The same sequences, of which those with this label, out of any number, have class 1."""
        other = copy(self)
        other.classes = (self.classes == label).astype(self.classes.dtype)
        return other

    def members(self, label: int) -> np.ndarray:
        """Which sequences are training examples of a class."""
        return self.is_training & (self.classes == label)
