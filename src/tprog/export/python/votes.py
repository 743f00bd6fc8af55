"""Code and tables for weighted votes, as a `Vote` variable and a `Scores` readout cast them."""

from collections.abc import Iterable, Sequence
from typing import assert_never

from tprog.export.python.expressions import Binding
from tprog.export.python.inputs import form_of_token
from tprog.export.python.layout import Code, Group, call, comprehension, flat, prefixed
from tprog.export.python.scope import Scope
from tprog.program import syntax as s
from tprog.program.graph import terms_of, word_class_in
from tprog.program.values import Label

# A table shares its lines among rows if it has more than so many, or they are this short.
_MOST_ROWS_A_LINE_EACH = 100
_SHORT_ROW = 20
# From so many votes and choices on, rows are packed into integers, which add up far faster.
_VOTES_WORTH_PACKING = 5000
_CHOICES_WORTH_PACKING = 4
# `tally_packed` adds up to 2**10 weights in 32 bits.
_LARGEST_PACKED_WEIGHT = 2**20


class Ballot:
    """Writes one set of choices, with its bias and weight tables. Votes are dicts by choice."""

    def __init__(
        self,
        scope: Scope,
        prefix: str,
        choices: Sequence[Label],
        bias: Sequence[int],
        terms: Sequence[s.Term],
        once: bool = False,
    ) -> None:
        self._terms = terms
        self._packs = len(choices) >= _CHOICES_WORTH_PACKING and _worth_packing(scope.program)
        self._once = once
        self._scope = scope
        self._prefix = prefix
        self._names = tuple(map(scope.value, choices))
        self.bias = scope.table(f"{prefix}bias", self._votes(enumerate(bias)))

    def winners(self) -> tuple[list[Code], Code]:
        """Statements that score every position, and an expression for the winners."""
        statements, scores = self.scores(self._scope.local(f"{self._prefix}votes"))
        winners = comprehension(self._scope.call("winner", "row"), "row", "scores")
        return [*statements, prefixed("scores = ", scores)], winners

    def scores(self, votes: str = "votes") -> tuple[list[Code], Code]:
        """Statements that cast the `votes`, and an expression for the scores at every position."""
        scope = self._scope
        if not self._terms:
            return [], f"[{self.bias}] * {scope.size.within(Binding.ATOM)}"
        tally = comprehension(self.tally(self.bias), "rows", f"zip(*{votes})")
        cast = prefixed(f"{votes} = ", self.columns())
        scope.cast_votes[votes] = self._names, self._terms
        return [cast], tally

    def columns(self) -> Group:
        """A list with each term's votes at every position."""
        columns: list[Code] = []
        terms = self._terms
        # A tagger's later votes add to its earlier ones, which need not be looked up again.
        for votes, (names, earlier) in reversed(self._scope.cast_votes.items()):
            if not self._once and (names, earlier) == (self._names, terms[: len(earlier)]):
                columns.append(f"*{votes}")
                terms = terms[len(earlier) :]
                break
        columns += map(self._column, terms)
        return Group("[", columns, "]", always_broken=bool(columns))

    def tally(self, bias: str) -> Group:
        """The scores that a bias and `rows` add up to."""
        return self._scope.call("tally_packed" if self._packs else "tally", bias, "rows")

    def _column(self, term: s.Term) -> Code:
        scope = self._scope
        match term:
            case s.Linear(name, weights):
                table = scope.table(
                    f"{self._prefix}{name}_weights", self._votes(enumerate(weights))
                )
                return scope.call("votes_times", scope.column(name).code, table)
            case s.Weights():
                return self._listed_column(term)
            case _:
                assert_never(term)

    def _listed_column(self, term: s.Weights) -> Code:
        scope = self._scope
        names = [scope.column(name).code for name in term.inputs]
        values = names[0] if len(names) == 1 else call("zip", *names)
        if self._once:
            values = self._distinct(values, term)
        return scope.call("votes_for", values, self._table(term))

    def _table(self, term: s.Weights) -> str:
        """The name of the term's table, which is written once however many ballots use it."""
        scope = self._scope
        key = (term, self._names)
        if known := scope.vote_tables.get(key):
            return known
        is_shared = term in terms_of(scope.program.readout)
        prefix = "" if is_shared else self._prefix
        table = scope.table(f"{prefix}{'_'.join(term.inputs)}_votes", self._weights(term))
        scope.vote_tables[key] = table
        if len(term.inputs) == 1:
            scope.listed_in.setdefault(term.inputs[0], []).append((table, term))
        return table

    def _distinct(self, values: Code, term: s.Weights) -> Code:
        scope = self._scope
        classes = word_class_in(term, scope.program)
        if classes is None:
            return call("set", values)
        words = form_of_token(scope, classes.form)
        return scope.call("once_a_word", values, scope.plain(words) or scope.listed(words).code)

    def _weights(self, term: s.Weights) -> Code:
        rows = [
            prefixed(f"{self._scope.key(key)}: ", self._votes(sorted(votes, key=_strongest_first)))
            for key, votes in term.rows
        ]
        is_long = len(rows) > _MOST_ROWS_A_LINE_EACH
        packed = is_long or sum(len(flat(row)) for row in rows) < _SHORT_ROW * len(rows)
        if self._packs:
            opening = f"{self._scope.helper('packed')}({self.bias}, {{"
            return Group(opening, rows, "})", packed=packed)
        return Group("{", rows, "}", packed=packed)

    def _votes(self, votes: Iterable[tuple[int, int]]) -> Group:
        return Group("{", [f"{self._names[i]}: {weight}" for i, weight in votes], "}", packed=True)


def _worth_packing(program: s.Parts) -> bool:
    """Decided for the whole program, as its ballots may share tables."""
    terms = [term for part in (*program.variables, program.readout) for term in terms_of(part)]
    tables = [term for term in terms if isinstance(term, s.Weights)]
    sizes = [abs(weight) for table in tables for _, votes in table.rows for _, weight in votes]
    if len(tables) < len(terms) or len(sizes) < _VOTES_WORTH_PACKING:
        return False
    return max(sizes) <= _LARGEST_PACKED_WEIGHT


def _strongest_first(vote: tuple[int, int]) -> int:
    return -vote[1]
