"""Saying more plainly what a refined network computes.

A network lists every predicate row by row and always votes, even where it has learned "the same
token" or only passes a variable on. Each restatement here is a guess at what a part means. It is
kept if the program still gives the network's answer at every labelled position of the examples.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from tprog.data.dataset import Dataset
from tprog.program import syntax as s
from tprog.program.batch import Batch
from tprog.program.bounds import needs_length_limit
from tprog.program.check import infer_types
from tprog.program.graph import terms_of
from tprog.program.interpreter import Trace, run
from tprog.program.program import Program
from tprog.program.rewrite import simplify
from tprog.program.values import Label, Value, label_key
from tprog.support.monitor import Monitor

# In tokens. Most guesses are wrong, so they meet a small batch first.
_FIRST_BATCH = 1000
_BATCH = 30_000
# For a head that compares positions, so many of its commonest distances are tried.
_OFFSETS = 3
_NO_LABEL = -1


def restate(
    program: Program, examples: Dataset, monitor: Monitor, only_ranks: bool = False
) -> Program:
    """A tagger that answers alike on the `examples`. If it is stopped, it is as plain as it got.

    A network can start from the result, so where its heads are `only_ranks` they stay rankings.
    """
    program = simplify(program)
    evidence = _Evidence(program, examples, monitor)
    # One restatement can open the way for another, so each success starts the guesses anew.
    while plainer := next(filter(evidence.agrees, _guesses(program, evidence, only_ranks)), None):
        program = simplify(plainer)
    trimmed = _without_idle_rows(program, evidence.traces(program))
    return program if monitor.should_stop() else simplify(trimmed)


class _Evidence:
    """The examples in batches, and the network's answers at their labelled positions.

    Labels are held as their places among the program's.
    """

    def __init__(self, program: Program, examples: Dataset, monitor: Monitor) -> None:
        self.monitor = monitor
        self.places = {label_key(label): place for place, label in enumerate(program.labels)}
        tokens_so_far = np.cumsum([len(tokens) for tokens in examples.sequences])
        cuts = np.searchsorted(tokens_so_far, range(_FIRST_BATCH, tokens_so_far[-1], _BATCH))
        parts = [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(examples)}))]
        self.batches = [Batch.of(examples.sequences[part]) for part in parts]
        targets = [self._places(chain(*examples.targets[part])) for part in parts]
        self.labelled = [each != _NO_LABEL for each in targets]
        self.answers = list(self._answers(program))
        right = (each[each != _NO_LABEL] for each in targets)
        self.is_exact = all(map(np.array_equal, self.answers, right))

    def traces(self, program: Program) -> Iterator[Trace]:
        """One for each batch, or fewer if the monitor says stop."""
        for batch in self.batches:
            if self.monitor.should_stop():
                return
            yield run(program, batch)

    def agrees(self, program: Program) -> bool:
        is_alike = all(map(np.array_equal, self._answers(program), self.answers))
        return is_alike and not self.monitor.should_stop()

    def answer_by_value(self, program: Program, name: str) -> dict[Value, Label] | None:
        """The answer that goes with each value of a variable, if that alone decides it."""
        table: dict[Value, int] = {}
        batches = zip(self.traces(program), self.labelled, self.answers, strict=False)
        for trace, labelled, answers in batches:
            values = np.array(trace.decoded(name), object)[trace.layout.is_token][labelled]
            for value, answer in dict.fromkeys(zip(values, answers.tolist(), strict=True)):
                if table.setdefault(value, answer) != answer:
                    return None
        return {value: program.labels[answer] for value, answer in table.items()}

    def _answers(self, program: Program) -> Iterator[np.ndarray]:
        for trace, labelled in zip(self.traces(program), self.labelled, strict=False):
            yield self._places(trace.choices)[trace.answers[labelled]]

    def _places(self, labels: Iterable[Any]) -> np.ndarray:
        return np.array([self.places.get(label_key(label), _NO_LABEL) for label in labels], int)


def _guesses(program: Program, evidence: _Evidence, only_ranks: bool) -> Iterator[Program]:
    for head in program.variables:
        if isinstance(head, s.Sum) or (isinstance(head, s.Attend) and not only_ranks):
            for selector in _plainer_selectors(head):
                yield _replacing(program, replace(head, selector=selector))
        if isinstance(head, s.Sum):
            yield from _as_count(program, head)
    # Where there are mistakes, votes are worth keeping for the doubt that they show.
    if evidence.is_exact and isinstance(program.readout, s.Scores):
        for variable in program.variables:
            if answers := evidence.answer_by_value(program, variable.name):
                yield from _returning(program, variable, answers)
    if program.marker_count and not _depends_on_length(program):
        yield program.replace(markers="none", max_length=None, windowed=False)


def _plainer_selectors(head: s.Attend | s.Sum) -> Iterator[s.Selector]:
    """An equality in place of a list or a ranking, and then one that only looks back."""
    selector = head.selector
    if isinstance(selector.predicate, s.Relation):
        if selector.span == "upto" and isinstance(head, s.Attend):
            yield replace(selector, span="before")
        return
    offsets: Counter[int] = Counter()
    for query, (key, *_) in selector.predicate.rows:
        if isinstance(query, int) and isinstance(key, int):
            offsets[key - query] += 1
        elif isinstance(query, str) and query == key:
            offsets[0] += 1
    for offset, rows in offsets.most_common(_OFFSETS):
        if rows > 1:  # one row shows no rule
            yield replace(selector, predicate=s.Relation("==", offset))


def _as_count(program: Program, total: s.Sum) -> Iterator[Program]:
    """A sum of position encodings, as a count times the commonest of them."""
    added = total.value and program.variable(total.value)
    if isinstance(added, s.Table) and isinstance(added.default, int) and added.default:
        count = s.Sum(f"{total.name}_count", total.selector)
        yield _replacing(program, count, s.Formula(total.name, count.name, "*", added.default))


def _returning(
    program: Program, variable: s.Variable, answers: dict[Value, Label]
) -> Iterator[Program]:
    """In place of votes, a variable that decides the answer. An MLP can give the label itself."""
    misspelt = [answer for value, answer in answers.items() if str(value) != str(answer)]
    ((default, _),) = Counter(misspelt or answers.values()).most_common(1)
    readout = s.Return(variable.name, default)

    def label(value: Value) -> str:
        return str(answers.get(value, default))

    has_mixed_labels = len(set(map(type, program.labels))) > 1
    respelt: s.Variable = variable
    if isinstance(variable, s.Table):
        rows = {key: label(value) for key, value in variable.rows}
        respelt = s.Table.of(variable.name, variable.inputs, rows, label(variable.default))
    elif isinstance(variable, s.Intervals):
        respelt = replace(variable, cells=tuple(map(label, variable.cells)))
    elif infer_types(program)[variable.name].is_number and (misspelt or has_mixed_labels):
        return  # a number is returned as it is, in the one type of all labels
    earlier = program.variables[: program.variables.index(variable)]
    yield program.replace(variables=(*earlier, respelt), readout=readout)


def _depends_on_length(program: Program) -> bool:
    """Whether it lists positions, or judges sums by what they came to on inputs of this length."""
    parts = (*program.variables, *terms_of(program.readout))
    judges_sums = any(isinstance(part, s.Intervals | s.Linear) for part in parts)
    return judges_sums or needs_length_limit(program)


def _replacing(program: Program, *new: s.Variable) -> Program:
    """With these variables in place of the one that has the name of the last."""
    at = [variable.name for variable in program.variables].index(new[-1].name)
    return program.replace(variables=(*program.variables[:at], *new, *program.variables[at + 1 :]))


def _without_idle_rows(program: Program, traces: Iterator[Trace]) -> Program:
    """Without the cells of tables that no example meets, and the keys that none finds."""
    met: dict[str, set[s.Key]] = {variable.name: set() for variable in program.variables}
    for trace in traces:
        for variable in program.variables:
            met[variable.name].update(_cells_met(variable, trace))
    return program.replace(variables=[_keeping(v, met[v.name]) for v in program.variables])


def _cells_met(variable: s.Variable, trace: Trace) -> Iterable[s.Key]:
    """A table's inputs, a sum's query, or a head's query with the key that it found."""
    if isinstance(variable, s.Table):
        return zip(*map(trace.decoded, variable.inputs), strict=True)
    if not isinstance(variable, s.Attend | s.Sum) or not isinstance(variable.selector.query, str):
        return ()
    queries = trace.decoded(variable.selector.query)
    if isinstance(variable, s.Sum):
        return zip(queries)
    keys = trace.decoded(variable.selector.key)
    found = zip(queries, trace.selected(variable.name), strict=True)
    return ((query, keys[slots[0]]) for query, slots in found if slots)


def _keeping(variable: s.Variable, met: set[s.Key]) -> s.Variable:
    if not met:
        return variable
    if isinstance(variable, s.Table):
        return replace(variable, rows=tuple(row for row in variable.rows if row[0] in met))
    assert isinstance(variable, s.Attend | s.Sum)
    selector = variable.selector
    if isinstance(selector.predicate, s.Relation):
        return variable
    rows = {
        query: [key for key in keys if (query, key) in met or (query,) in met]
        for query, keys in selector.predicate.rows
    }
    return replace(variable, selector=replace(selector, predicate=selector.predicate.of(rows)))
