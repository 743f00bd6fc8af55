"""Terms that hold their value at every position of a few inputs, and the pieces made of them."""

from dataclasses import dataclass, field
from math import log2
from typing import Any, Literal

import numpy as np

from tprog.learners.transduction.config import PRICES
from tprog.program.operators import OPERATORS
from tprog.program.syntax import COMPARISONS, Operator

# A token that spells a small integer is coded as that integer, and any other from here up.
FIRST_WORD = 10**12
NOTHING = -FIRST_WORD

# A "token" is a symbol. An "amount" is a number made from tokens, and a "count" from positions.
Sort = Literal["token", "amount", "count"]
Order = Literal["forward", "backward", "ascending", "descending"]


class Codebook:
    """One integer for each token, so that a number equals the token that spells it."""

    def __init__(self) -> None:
        self._words: dict[str, int] = {}

    def code(self, token: object) -> int:
        text = str(token)
        is_small = text.isascii() and text.removeprefix("-").isdigit() and len(text) < 10
        if is_small and str(int(text)) == text:
            return int(text)
        return self._words.setdefault(text, FIRST_WORD + len(self._words))

    def text(self, code: int) -> str:
        return list(self._words)[code - FIRST_WORD] if code >= FIRST_WORD else str(code)


@dataclass(frozen=True, eq=False)
class Term:
    """`op` is "variable", "constant", "choose", "table", "total" or an operator on `args`."""

    op: str
    args: tuple[Any, ...]
    sort: Sort
    bits: float
    values: np.ndarray = field(repr=False)
    # Whether it has one value for a whole input.
    is_scalar: bool = False

    @property
    def numbers(self) -> np.ndarray:
        return as_numbers(self.values)


@dataclass(frozen=True)
class Piece:
    """Each cell is a value, and a term for how often it is emitted or None for once."""

    cells: tuple[tuple[Term, Term | None], ...]
    bits: float
    order: Order = "forward"
    once: bool = False


@dataclass(frozen=True)
class Draft:
    """Pieces that give the first `done` tokens of each example's output."""

    pieces: tuple[Piece, ...]
    bits: float
    done: np.ndarray

    def then(self, piece: Piece, emitted: np.ndarray) -> "Draft":
        bits = self.bits + piece.bits
        if piece.once and self.pieces and self.pieces[-1].once:  # it is a further cell of that one
            bits -= PRICES.piece + PRICES.once - PRICES.cell
        return Draft((*self.pieces, piece), bits, self.done + emitted)


def as_numbers(codes: np.ndarray) -> np.ndarray:
    """As `Number` reads them: whatever spells no integer is 0."""
    return np.where(np.abs(codes) < FIRST_WORD, codes, 0)


def number_bits(number: int) -> float:
    return (
        1.5 + log2(max(abs(number), 1)) + (0.5 if abs(number) > 1 else 0) + (1 if number < 0 else 0)
    )


def constant(code: int, size: int, sort: Sort = "count", bits: float | None = None) -> Term:
    price = number_bits(code) if bits is None else bits
    return Term("constant", (code,), sort, price, np.full(size, code), is_scalar=True)


def formula(left: Term, op: Operator, right: Term, bits: float) -> Term:
    """`bits` is the price of the operator alone."""
    if compares_symbols(left, op, right):
        values = OPERATORS[op].apply(left.values, right.values)
    else:
        values = OPERATORS[op].apply(left.numbers, right.numbers)
    sort: Sort = "count" if op in COMPARISONS or left.sort == right.sort == "count" else "amount"
    total = bits + left.bits + right.bits
    is_scalar = left.is_scalar and right.is_scalar
    return Term(op, (left, right), sort, total, values.astype(np.int64), is_scalar)


def compares_symbols(left: Term, op: str, right: Term) -> bool:
    return op in ("==", "!=") and left.sort == right.sort == "token"


def choose(condition: Term, then: Term, otherwise: Term, bits: float) -> Term:
    parts = (condition, then, otherwise)
    if then.sort == otherwise.sort == "token":
        sort: Sort = "token"
        values = np.where(condition.values, then.values, otherwise.values)
    else:
        sort = "amount"
        values = np.where(condition.values, then.numbers, otherwise.numbers)
    total = bits + sum(part.bits for part in parts)
    return Term("choose", parts, sort, total, values, all(part.is_scalar for part in parts))


def only_where(test: Term | None, term: Term) -> Term:
    """The term's number where the test holds, and 0 elsewhere."""
    return choose(test, term, constant(0, len(term.values), bits=0), 1) if test else term


def table(key: Term, rows: dict[int, int], default: int, sort: Sort, bits: float) -> Term:
    values = np.array([rows.get(code, default) for code in key.values.tolist()])
    return Term("table", (key, rows, default), sort, key.bits + bits, values, key.is_scalar)
