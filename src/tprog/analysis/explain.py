"""What a program computed on one input, and why each label won."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from tprog.program import syntax as s
from tprog.program.batch import Batch
from tprog.program.check import infer_types
from tprog.program.describe import describe
from tprog.program.graph import inputs_of
from tprog.program.interpreter import Trace, run
from tprog.program.program import Program
from tprog.program.selection import COMPARE, NO_MATCH
from tprog.program.values import END, START, Kind, Label, Marker, Value, constant_value, sort_tokens

if TYPE_CHECKING:
    from rich.console import RenderableType

# What a sum selects grows with the square of the length, so it is listed only up to this one.
LONGEST_LISTED_SUM = 256


class Column(Struct, frozen=True):
    """A token or a marker. Its `position` is the one that the program sees, within its window."""

    token: str | Marker
    position: int


class Values(Struct, frozen=True):
    """A variable in every column. For a head, `looked_at` lists the columns that it selected."""

    name: str
    description: str
    values: list[Value]
    looked_at: list[list[int]] | None = None


class Contribution(Struct, frozen=True):
    """One vote for each label, from `inputs` holding `values` in a column; the bias has no inputs.

    `margin` is its vote for the winner less its vote for the runner-up.
    """

    inputs: tuple[str, ...]
    values: tuple[Value, ...]
    column: int | None
    votes: list[int]
    margin: int


class Decision(Struct, frozen=True):
    """The label of one column, or of the whole input.

    The contributions' votes add up to `scores`, and their margins to `margin`; the largest come
    first. A program that returns a variable has only a label.
    """

    column: int | None
    label: Label
    runner_up: Label | None = None
    margin: int = 0
    scores: list[int] = []
    contributions: list[Contribution] = []


class Explanation(Struct, frozen=True):
    """Scores and votes follow the order of `labels`. `returns` names a returned variable."""

    kind: Kind
    tokens: list[str]
    answer: Any
    labels: tuple[Label, ...]
    returns: str | None
    columns: list[Column]
    variables: list[Values]
    decisions: list[Decision]

    def __rich__(self) -> "RenderableType":
        from tprog.analysis.display import ForTerminal

        return ForTerminal(self)

    def _repr_html_(self) -> str:
        from tprog.analysis.display import as_html

        return as_html(self)


def explain(program: Program, tokens: Sequence[str]) -> Explanation:
    """Run the program on one input, keeping every step."""
    trace = run(program, Batch.of([tokens]))
    values = {variable.name: trace.decoded(variable.name) for variable in program.variables}
    sentences, readout = describe(program), program.readout
    heads = _Heads(trace, values)
    return Explanation(
        kind=program.kind,
        tokens=list(tokens),
        answer=trace.labels()[0],
        labels=program.labels,
        returns=readout.variable if isinstance(readout, s.Return) else None,
        columns=list(_columns(trace, tokens)),
        variables=[
            Values(v.name, sentences[v.name], values[v.name], heads.looked_at(v))
            for v in program.variables
        ],
        decisions=list(_decisions(trace, values)),
    )


def _columns(trace: Trace, tokens: Sequence[str]) -> Iterator[Column]:
    layout, unread = trace.layout, iter(tokens)
    for is_token, position in zip(layout.is_token, layout.positions.tolist(), strict=True):
        yield Column(next(unread) if is_token else END if position else START, position)


class _Heads:
    def __init__(self, trace: Trace, values: dict[str, list[Value]]) -> None:
        self.trace, self.values, self.types = trace, values, infer_types(trace.program)

    def looked_at(self, variable: s.Variable) -> list[list[int]] | None:
        layout = self.trace.layout
        if isinstance(variable, s.Attend):
            picked = self.trace.looked_at[variable.name].tolist()
            return [[] if slot == NO_MATCH else [slot] for slot in picked]
        if isinstance(variable, s.Sum) and layout.sizes.max() <= LONGEST_LISTED_SUM:
            return list(self._selected(variable.selector))
        return None

    def _selected(self, selector: s.Selector) -> Iterator[list[int]]:
        layout, query, keys = self.trace.layout, selector.query, self.values[selector.key]
        constant = [] if isinstance(query, str) else [constant_value(query)] * layout.slots
        queries = self.values[query] if isinstance(query, str) else constant
        matching = self._matching(selector, set(queries), set(keys))
        for here, (first, last) in enumerate(zip(layout.first, layout.last, strict=True)):
            start = here + 1 if selector.span == "after" else first
            stop = {"before": here, "upto": here + 1}.get(selector.span, last + 1)
            wanted = matching.get(queries[here], ())
            yield [there for there in range(start, stop) if keys[there] in wanted]

    def _matching(
        self, selector: s.Selector, queries: set[Value], keys: set[Value]
    ) -> dict[Value, set[Value]]:
        """The key values that each query value selects."""
        predicate, token = selector.predicate, self.types[selector.key].token
        if not isinstance(predicate, s.Relation):
            return {query: set(listed) for query, listed in predicate.rows}
        keys = {key for key in keys if not isinstance(key, Marker)}
        if predicate.op == "any":
            return dict.fromkeys(queries, keys)
        ordered = token.vocabulary if token and predicate.op in s.ORDERINGS else ()
        rank: dict[Value, Any] = {word: i for i, word in enumerate(sort_tokens(ordered))}
        holds = COMPARE[predicate.op]
        matching: dict[Value, set[Value]] = {}
        for query in queries:
            if not isinstance(query, Marker):
                asked = query + predicate.offset if isinstance(query, int) else query
                matching[query] = {k for k in keys if holds(rank.get(k, k), rank.get(asked, asked))}
        return matching


def _decisions(trace: Trace, values: dict[str, list[Value]]) -> Iterator[Decision]:
    program, readout = trace.program, trace.program.readout
    slots = trace.layout.is_token.nonzero()[0].tolist()
    places = [None] if program.kind == "classification" else slots
    if trace.scores is None or isinstance(readout, s.Return):
        for place, answer in zip(places, trace.answers, strict=True):
            yield Decision(place, trace.choices[answer])
        return
    tables = [dict(term.rows) if isinstance(term, s.Weights) else {} for term in readout.terms]
    reads = [
        term.inputs if isinstance(term, s.Weights) else inputs_of(term) for term in readout.terms
    ]
    for place, scores in zip(places, trace.scores.tolist(), strict=True):
        order = sorted(range(len(scores)), key=lambda index: -scores[index])
        best, second = order[0], order[min(1, len(order) - 1)]
        times = max(len(slots), 1) if place is None and readout.pooling == "mean" else 1
        cast: list[tuple[tuple[str, ...], s.Key, int | None, list[int]]] = [
            ((), (), None, [weight * times for weight in readout.bias])
        ]
        for slot in slots if place is None else [place]:
            for term, table, inputs in zip(readout.terms, tables, reads, strict=True):
                key = tuple(values[name][slot] for name in inputs)
                cast.append((inputs, key, slot, _votes(term, table, key, len(scores))))
        contributions = [Contribution(*c, c[-1][best] - c[-1][second]) for c in cast if any(c[-1])]
        contributions.sort(key=lambda contribution: -abs(contribution.margin))
        runner_up = None if second == best else program.labels[second]
        margin = scores[best] - scores[second]
        yield Decision(place, program.labels[best], runner_up, margin, scores, contributions)


def _votes(term: s.Term, table: dict[s.Key, Any], key: Any, width: int) -> list[int]:
    if isinstance(term, s.Linear):
        return [key[0] * weight for weight in term.weights]
    votes = dict(table.get(key, ()))
    return [votes.get(index, 0) for index in range(width)]
