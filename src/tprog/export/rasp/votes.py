"""Weighted votes in RASP."""

from collections.abc import Iterable, Sequence
from typing import assert_never

from tprog.export.rasp.scope import Scope
from tprog.export.rasp.source import literal
from tprog.program import syntax as s
from tprog.program.graph import inputs_of
from tprog.program.values import Value


def winner(
    scope: Scope,
    choices: Sequence[Value],
    bias: Sequence[int],
    terms: Sequence[s.Term],
    pooling: str | None,
) -> str:
    assign = scope.source.assign
    scores = [scope.source.fresh(f"{scope.subject}_score_{i}") for i in range(len(bias))]
    for score, start in zip(scores, bias, strict=True):
        assign(score, "0" if pooling else str(start))
    for term in terms:
        scope.reads = inputs_of(term)
        for index, votes in _votes(scope, term):
            assign(scores[index], f"{scores[index]} + {votes}")
    if pooling:
        _pool(scope, scores, bias, pooling)
    listed = scope.listing("choices", list(map(literal, choices)))
    return f"winner({listed}, {scope.listing('scores', scores)})"


def _pool(scope: Scope, scores: Sequence[str], bias: Sequence[int], pooling: str) -> None:
    assign = scope.source.assign
    times = ""
    if pooling == "mean":
        count = scope.source.fresh("token_count")
        assign(count, "selector_width(keys_where(is_token))")
        times = f" * ({count} if ({count} > 0) else 1)"
    for score, start in zip(scores, bias, strict=True):
        assign(score, f"total(keys_where(is_token), {score}) + {start}{times}")


def _votes(scope: Scope, term: s.Term) -> Iterable[tuple[int, str]]:
    """(index of a label, its votes) for each label that the term votes on."""
    match term:
        case s.Linear(read, weights):
            name = scope.names[read]
            return [(i, f"{name} * {weight}") for i, weight in enumerate(weights) if weight]
        case s.Weights():
            return _listed_votes(scope, term)
        case _:
            assert_never(term)


def _listed_votes(scope: Scope, term: s.Weights) -> Iterable[tuple[int, str]]:
    by_label: dict[int, dict[s.Key, Value]] = {}
    for key, votes in term.rows:
        for index, weight in votes:
            by_label.setdefault(index, {})[key] = weight
    inputs = [scope.names[name] for name in term.inputs]
    return ((index, scope.lookup(inputs, by_label[index], 0)) for index in sorted(by_label))
