"""The ready-made variables that pieces are built from, each with its price in bits.

They are written in the language and run by its interpreter, so they mean here what they will mean
in the program. None belongs to a task: they are the usual ways to look along a sequence.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from math import log2
from typing import Any

from tprog.learners.transduction.config import LIMITS
from tprog.learners.transduction.terms import Sort
from tprog.program import syntax as s
from tprog.program.text import Form, is_integer, token_form
from tprog.program.values import Operand, Symbol, sort_tokens

TOKEN = "token"
POSITION = "position"
# A landmark occurs in at least this share of the inputs. A sign, such as a comma, may be rarer.
_LANDMARK_SHARE = 0.45
_SIGN_SHARE = 0.25
_INDEX_BITS = {1: 3, 2: 4.5, 3: 5, 4: 6, 5: 6.5, 6: 7, 7: 7, 8: 7.5, 9: 7.5}
_FROM_END_BITS = {1: 3.5, 2: 6, 3: 7, 4: 8}


@dataclass(frozen=True)
class Column:
    """Only a column that `is_value` may be emitted. Any may be compared."""

    name: str
    sort: Sort
    bits: float
    is_scalar: bool
    is_value: bool


@dataclass(frozen=True)
class Landmark:
    """A symbol, with the columns that say which of the fields between them a position is in."""

    symbol: str
    before: str
    so_far: str
    to_come: str
    since: str


@dataclass(frozen=True)
class Given:
    """Variables that were learned elsewhere. The last holds the output, and then `padding`."""

    variables: tuple[s.Variable, ...]
    padding: Symbol | int
    # Those whose names say more than one made from their formula would.
    named: tuple[str, ...]


class Columns:
    """`variables` computes every one of the `offered` columns, and what those are made from."""

    def __init__(
        self, inputs: Sequence[Sequence[str]], vocabulary: Sequence[str], given: Given | None
    ) -> None:
        self.variables: list[s.Variable] = [
            s.Token(TOKEN, sort_tokens(vocabulary), open=True),
            s.Position(POSITION),
        ]
        self.offered = [
            Column(TOKEN, "token", 1, False, True),
            Column(POSITION, "count", 2, False, True),
        ]
        self.is_numeric = all(map(is_integer, vocabulary))
        self.named = given.named if given else ()
        self.running_total: str | None = None
        self._places()
        self._repeats()
        self._order(vocabulary)
        self._forms(vocabulary)
        if any(map(is_integer, vocabulary)):
            self._amounts()
        self.landmarks = [self._landmark(*priced) for priced in _landmarks(inputs).items()]
        if given:
            self._given(given)

    def new(self, construct: Callable[..., s.Variable], *parts: Any) -> str:
        name = f"v{len(self.variables)}"
        self.variables.append(construct(name, *parts))
        return name

    def _offer(
        self, name: str, sort: Sort, bits: float, scalar: bool = False, value: bool = True
    ) -> str:
        self.offered.append(Column(name, sort, bits, scalar, value))
        return name

    def _formula(self, left: Operand, op: s.Operator, right: Operand) -> str:
        return self.new(s.Formula, left, op, right)

    def at(self, position: Operand, value: str = TOKEN, offset: int = 0) -> str:
        return self.new(s.Attend, s.Selector(position, POSITION, s.Relation("==", offset)), value)

    def _total(self, value: str | None, span: s.Span = "all") -> str:
        return self.new(s.Sum, s.Selector(0, POSITION, s.Relation("any"), span), value)

    def count(self, op: s.Comparison, span: s.Span = "all", of: str = TOKEN) -> str:
        """How many positions in the span have a value that compares so with this one's."""
        return self.new(s.Sum, s.Selector(of, of, s.Relation(op), span))

    def _extreme(self, prefer: Any, span: s.Span = "all", of: str = TOKEN) -> str:
        return self.new(s.Attend, s.Selector(0, of, s.Relation("any", prefer=prefer), span), of)

    def _nearest(self, query: Operand, op: s.Comparison, span: s.Span) -> str:
        """The position of the nearest such token, or 0."""
        return self.new(s.Attend, s.Selector(query, TOKEN, s.Relation(op), span), POSITION)

    def _places(self) -> None:
        self.length = self._offer(self._total(None), "count", 3, scalar=True)
        self.to_come = self._offer(self._formula(self.length, "-", POSITION), "count", 3)
        self.from_end = self._offer(self._formula(self.to_come, "+", 1), "count", 5)
        self._offer(self._formula(POSITION, "-", 1), "count", 4.5)
        self._offer(self._formula(POSITION, "*", 2), "count", 6)
        self._offer(self._formula(self.length, "//", 2), "count", 6.5, scalar=True)
        half = self._formula(self._formula(self.length, "+", 1), "//", 2)
        self._offer(half, "count", 7, scalar=True)
        self._offer(self.at(self._formula(POSITION, "+", half)), "token", 9)
        self._offer(self._formula(self.length, "%", 2), "count", 6.5, scalar=True)
        for modulus, bits in ((2, 3.5), (3, 5.5), (4, 7)):
            self._offer(self._formula(POSITION, "%", modulus), "count", bits)
            self._offer(self._formula(self.to_come, "%", modulus), "count", bits + 2, value=False)
        self.previous = self._offer(self.at(POSITION, offset=-1), "token", 3.5)
        self.next = self._offer(self.at(POSITION, offset=1), "token", 3.5)
        farther = [self._offer(self.at(POSITION, offset=offset), "token", 7) for offset in (-2, 2)]
        self.window = [TOKEN, self.previous, self.next, *farther]
        self._offer(self.at(self.from_end), "token", 4)
        self.items = [
            self._offer(self.at(index), "token", bits, scalar=True)
            for index, bits in _INDEX_BITS.items()
        ]
        self.last_items = [
            self._offer(self.at(self.length, offset=1 - index), "token", bits, scalar=True)
            for index, bits in _FROM_END_BITS.items()
        ]

    def _repeats(self) -> None:
        self.frequency = self._offer(self.count("=="), "count", 4.5)
        self._offer(self.count("==", "upto"), "count", 5)
        earlier = self._offer(self.count("==", "before"), "count", 3.5)
        self._offer(self.count("==", "after"), "count", 5.5)
        is_new = self._formula(earlier, "==", 0)
        self._offer(self._total(is_new), "count", 7, scalar=True)
        self._offer(self._total(is_new, "upto"), "count", 8)
        self._offer(self._extreme("largest", of=self.frequency), "count", 7.5, scalar=True)
        run_start = self._nearest(TOKEN, "!=", "before")
        self._offer(self._formula(POSITION, "-", run_start), "count", 5.5)
        next_run = self._nearest(TOKEN, "!=", "after")
        run_end = self.new(s.Choose, next_run, self._formula(next_run, "-", 1), self.length)
        self._offer(self._formula(run_end, "-", run_start), "count", 7.5)
        starts_run = self._formula(TOKEN, "!=", self.previous)
        self._offer(self._total(starts_run, "upto"), "count", 8)
        self._offer(self._total(starts_run), "count", 8, scalar=True)
        for item, bits in ((self.items[0], 4), (self.last_items[0], 5.5)):
            self._around(item, bits)

    def _order(self, vocabulary: Sequence[str]) -> None:
        dearer = 0 if self.is_numeric else 1
        # Among letters and signs, the smallest is often just a roundabout name for the separator.
        roundabout = 0 if all(map(str.isalnum, vocabulary)) or self.is_numeric else 3
        for prefer in ("largest", "smallest"):
            bits = dearer + roundabout
            extreme = self._offer(self._extreme(prefer), "token", 4 + bits, scalar=True)
            self._offer(self._extreme(prefer, "upto"), "token", 5.5 + bits)
            self._offer(self._extreme(prefer, "before"), "token", 6.5 + bits)
            self._offer(self._extreme(prefer, "after"), "token", 7.5 + bits)
            self._around(extreme, 4.5 + bits)
        self.ranks: dict[str, str] = {}
        self.sorted: dict[str, str] = {}
        ways: dict[str, tuple[s.Comparison, s.Comparison]] = {
            "ascending": ("<", "<="),
            "descending": (">", ">="),
        }
        for order, (beats, reaches) in ways.items():
            rank = self._formula(self.count(beats), "+", self.count("==", "upto"))
            self.ranks[order] = self._offer(rank, "count", 6 + dearer)
            through = self.count(reaches)
            fills = s.Selector(POSITION, through, s.Relation(">=", prefer="smallest"))
            self.sorted[order] = self._offer(self.new(s.Attend, fills, TOKEN), "token", 6 + dearer)
            for index in (2, 3):
                self._offer(self.at(index, self.sorted[order]), "token", 7 + index, scalar=True)

    def _forms(self, vocabulary: Sequence[str]) -> None:
        are_characters = all(len(token) == 1 for token in vocabulary)
        forms: list[Form] = ["lower", "upper", "shape"]
        if not are_characters:
            forms.append("prefix1")
        for form in forms:
            words = [token_form(token, form) for token in vocabulary]
            if not self.is_numeric and len(set(words)) > 1 and words != list(vocabulary):
                name = self.new(s.Token, sort_tokens(words), form, True)
                self._offer(name, "token", 4, value=form != "shape")
                for offset in (-1, 1) if form == "shape" else ():
                    self._offer(self.at(POSITION, name, offset), "token", 6, value=False)

    def _amounts(self) -> None:
        number = self.new(s.Number, TOKEN)
        self._offer(self._total(number), "amount", 5, scalar=True)
        self.running_total = self._offer(self._total(number, "upto"), "amount", 5.5)
        odd = self._offer(self._formula(number, "%", 2), "amount", 3.5)
        self._offer(self._total(odd), "count", 8, scalar=True)
        self._offer(self._total(self._formula(1, "-", odd)), "count", 8, scalar=True)
        for modulus, bits in ((3, 6), (4, 7), (5, 7), (10, 5.5)):
            self._offer(self._formula(number, "%", modulus), "amount", bits)
        for divisor, bits in ((2, 6), (3, 7.5), (4, 7.5), (10, 5.5)):
            self._offer(self._formula(number, "//", divisor), "amount", bits)
        self._offer(self.at(number), "token", 7)
        for item, bits in ((self.items[0], 6.5), (self.last_items[0], 7)):
            index = self.new(s.Number, item)
            self._offer(self.at(index), "token", bits, scalar=True)
            self._offer(self.at(index, offset=1), "token", bits + 1, scalar=True)
            self._offer(self._formula(index, "%", 2), "amount", bits, scalar=True, value=False)

    def _around(self, token: Operand, bits: float) -> tuple[str, str, str, str]:
        """How often a token occurs. Returns whether here, and how often before, up to and from."""
        is_here = self._formula(TOKEN, "==", token)
        self._offer(self._total(is_here), "count", bits + 2, scalar=True)
        so_far = self._offer(self._total(is_here, "upto"), "count", bits + 1.5)
        before = self._offer(self._total(is_here, "before"), "count", bits + 1.5, value=False)
        later = self._offer(self._total(is_here, "after"), "count", bits + 2.5, value=False)
        to_come = self._offer(self._formula(later, "+", is_here), "count", bits + 2.5, value=False)
        return is_here, before, so_far, to_come

    def _landmark(self, text: str, bits: float) -> Landmark:
        symbol = Symbol(text)
        is_here, before, so_far, to_come = self._around(symbol, bits)
        behind = self._nearest(symbol, "==", "before")
        since = self._offer(self._formula(POSITION, "-", behind), "count", bits + 3.5)
        if self.running_total:
            earlier = self.at(behind, self.running_total)
            self._offer(self._formula(self.running_total, "-", earlier), "amount", bits + 7)
        self._offer(self._formula(so_far, "%", 2), "count", bits + 3.5)
        self._offer(self._formula(self._total(is_here), "%", 2), "count", bits + 4, scalar=True)
        # The token as far past the first symbol as this one is past the start.
        first = self._formula(self._total(self._formula(so_far, "==", 0)), "+", 1)
        self._offer(first, "count", bits + 3.5, scalar=True)
        self._offer(self.at(self._formula(POSITION, "+", first)), "token", bits + 4)
        # The token that this one would change places with if its field were reversed.
        ahead = self._nearest(symbol, "==", "after")
        self._offer(self._formula(ahead, "-", POSITION), "count", bits + 5)
        end = self.new(s.Choose, ahead, ahead, self._formula(self.length, "+", 1))
        mirror = self.new(s.Choose, is_here, POSITION, self._formula(end, "-", since))
        self._offer(self.at(mirror), "token", bits + 14)
        # A counter that this symbol lowers and all others raise, and whether it ever falls lower.
        depth = self._total(self.new(s.Choose, is_here, -1, 1), "upto")
        self._offer(depth, "count", bits + 5)
        self._offer(self.count("<", "after", of=depth), "count", bits + 4.5, value=False)
        return Landmark(text, before, so_far, to_come, since)

    def _given(self, given: Given) -> None:
        self.variables += given.variables
        sort: Sort = "token" if isinstance(given.padding, Symbol) else "amount"
        name = self._offer(given.variables[-1].name, sort, 2)
        is_content = self._formula(name, "!=", given.padding)
        to_come = self._formula(self._total(is_content, "after"), "+", is_content)
        self._offer(to_come, "count", 2, value=False)


def _landmarks(inputs: Sequence[Sequence[str]]) -> dict[str, float]:
    """Symbols in many of the inputs, with their prices. Signs come before letters and digits."""
    holders = Counter(chain.from_iterable(sorted(set(tokens)) for tokens in inputs))
    shares = {token: count / len(inputs) for token, count in holders.most_common()}
    signs = [token for token in shares if is_sign(token) and shares[token] >= _SIGN_SHARE]
    common = [token for token in shares if token == "0" or shares[token] >= _LANDMARK_SHARE]
    common.sort(key=lambda token: token != "0")
    chosen = list(dict.fromkeys(signs + common))[: LIMITS.landmarks]
    return {token: 2 + log2(len(signs if token in signs else chosen)) for token in chosen}


def is_sign(token: str) -> bool:
    return not any(map(str.isalnum, token))
