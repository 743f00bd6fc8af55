"""A few examples side by side, with every column's value at each of their positions."""

from collections.abc import Collection, Sequence
from itertools import chain
from math import log2

import numpy as np

from tprog.learners.transduction.columns import TOKEN, Columns, Given, is_sign
from tprog.learners.transduction.terms import (
    NOTHING,
    Codebook,
    Order,
    Sort,
    Term,
    constant,
    number_bits,
)
from tprog.program import syntax as s
from tprog.program.batch import Batch
from tprog.program.interpreter import run
from tprog.program.program import Program
from tprog.program.values import Label, Marker

# However few symbols there are, a token that is explained by luck is worth at least so many bits.
_LEAST_TOKEN_BITS = 2


def token_bits(symbols: Collection[str]) -> float:
    """What it costs to list one token."""
    return max(log2(len(symbols)), _LEAST_TOKEN_BITS)


class Sheet:
    """The examples' positions come first, and then those of the probes. No input is empty."""

    def __init__(
        self,
        inputs: Sequence[Sequence[str]],
        outputs: Sequence[Sequence[Label]],
        probes: Sequence[Sequence[str]],
        vocabulary: Sequence[str],
        given: Given | None = None,
    ) -> None:
        self.columns = Columns(inputs, vocabulary, given)
        self.codes = Codebook()
        lengths = [len(tokens) for tokens in (*inputs, *probes)]
        self.size = sum(lengths)
        self.starts = np.cumsum([0, *lengths[: len(inputs)]])
        self.labelled = int(self.starts[-1])
        self._owner = np.repeat(np.arange(len(lengths)), lengths)
        self._first = np.repeat(np.cumsum(lengths) - lengths, lengths)
        self._last = np.repeat(np.cumsum(lengths) - 1, lengths)
        self.owner = self._owner[: self.labelled]
        self.is_last = np.arange(self.size) == self._last
        self.output = np.array([self.codes.code(t) for t in chain(*outputs)], np.int64)
        self.output_lengths = np.array(list(map(len, outputs)))
        self.output_starts = np.cumsum(self.output_lengths) - self.output_lengths
        symbols = {*vocabulary, *map(str, chain(*outputs))}
        self.token_bits = token_bits(symbols)
        self.terms = self._evaluated([*inputs, *probes])
        self.token = self.terms[TOKEN]
        self.values = sorted(
            (self.terms[column.name] for column in self.columns.offered if column.is_value),
            key=lambda term: term.bits,
        )
        self._visits = self._orders()
        self.orders = {order: places[: self.labelled] for order, places in self._visits.items()}
        self._signs = {self.codes.code(token) for token in symbols if is_sign(token)}

    def _evaluated(self, inputs: Sequence[Sequence[str]]) -> dict[str, Term]:
        program = Program(
            variables=tuple(self.columns.variables), readout=s.Return(TOKEN, ""), labels=("",)
        )
        trace = run(program, Batch.of(inputs))
        code_of = np.array(
            [NOTHING if isinstance(x, Marker) else self.codes.code(x) for x in trace.symbols]
        )
        terms = {}
        for column in self.columns.offered:
            values = trace.values[column.name].astype(np.int64)
            values = code_of[values] if column.sort == "token" else values
            terms[column.name] = Term(
                "variable", (column.name,), column.sort, column.bits, values, column.is_scalar
            )
        return terms

    def _orders(self) -> dict[Order, np.ndarray]:
        """For each order, all positions as it visits them."""
        places = np.arange(self.size)
        ranks = {k: self.terms[name].values for k, name in self.columns.ranks.items()}
        return {
            "forward": places,
            "backward": np.lexsort((-places, self._owner)),
            "ascending": np.lexsort((ranks["ascending"], self._owner)),
            "descending": np.lexsort((ranks["descending"], self._owner)),
        }

    def symbol(self, code: int) -> Term:
        """A constant token. Among many, a sign or a small number is the likelier."""
        bits = 1 + (log2(len(self._signs)) if code in self._signs else number_bits(code))
        return constant(code, self.size, "token", 1 + min(self.token_bits, bits))

    def total(self, term: Term, span: s.Span, order: Order, bits: float) -> Term:
        """The sum of a term over "all" of an input, "upto" here or "after", in a piece's order."""
        visited = self._visits[order]
        numbers = term.numbers[visited]
        running = np.cumsum(numbers)
        running -= (running - numbers)[self._first]
        sums = {"upto": running, "all": running[self._last], "after": running[self._last] - running}
        values = np.empty_like(running)
        values[visited] = sums[span]
        sort: Sort = "count" if term.sort == "count" else "amount"
        return Term("total", (term, span), sort, bits + term.bits, values, span == "all")

    def per_example(self, rows: np.ndarray) -> np.ndarray:
        """Sums over each example's positions, along the last axis."""
        return np.add.reduceat(rows[..., : self.labelled], self.starts[:-1], -1, np.int64)

    def next_tokens(self, done: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """So many tokens of each output after those that are done, one output after another."""
        firsts = self.output_starts + done - (np.cumsum(counts) - counts)
        return self.output[np.repeat(firsts, counts) + np.arange(counts.sum())]
