"""The accuracy that a program keeps without each of its variables."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from tprog.analysis.edit import lost_with, remove_variable
from tprog.data.dataset import Dataset
from tprog.data.scores import evaluate
from tprog.program import syntax as s
from tprog.program.batch import Batch, add_by_sequence
from tprog.program.graph import inputs_of
from tprog.program.interpreter import run
from tprog.program.machine import Machine, State, Step
from tprog.program.program import Program
from tprog.program.values import label_key


def accuracy_without(program: Program, dataset: Dataset) -> dict[str, float]:
    """For each variable, the accuracy of `remove_variable(program, name)`."""
    names, readout = [variable.name for variable in program.variables], program.readout
    if isinstance(readout, s.Return):
        return {name: evaluate(remove_variable(program, name), dataset).accuracy for name in names}
    batch = Batch.of(dataset.sequences)
    trace = run(program, batch)
    removal = _Removal(program, State(batch, trace.layout, trace.values), readout)
    truth, scored = _truth(program, dataset.targets)
    hits = {name: int((removal.answers(name) == truth).sum()) for name in names}
    return {name: hits[name] / max(scored, 1) for name in names}


def _truth(program: Program, targets: Sequence[Any]) -> tuple[np.ndarray, int]:
    """Each target's index among the program's labels or -1, and how many are scored."""
    flat = list(chain.from_iterable(targets) if program.kind == "tagging" else targets)
    index = {label_key(label): i for i, label in enumerate(program.labels)}
    codes = np.array([index.get(label_key(label), -1) for label in flat], int)
    return codes, len(flat) - flat.count(None)


class _Removal(Machine):
    """Redoes only what a removal changes, since compiling a large program costs more than a run."""

    def __init__(self, program: Program, whole: State, readout: s.Scores) -> None:
        self._lost: set[str] = set()
        super().__init__(program)
        self._whole, self._readout = whole, readout

    def _term(self, term: s.Term, width: int) -> Step:
        votes, reads, nothing = super()._term(term, width), inputs_of(term), np.zeros(width, int)
        return lambda state: votes(state) if self._lost.isdisjoint(reads) else nothing

    def answers(self, name: str) -> np.ndarray:
        whole, readout = self._whole, self._readout
        self._lost = lost_with(self.program, name)
        state, changed = State(whole.batch, whole.layout, dict(whole.values)), set(self._lost)
        for variable in self.program.variables:
            if variable.name not in self._lost and not changed.isdisjoint(inputs_of(variable)):
                state.values[variable.name] = self._steps[variable.name](state)
                changed.add(variable.name)
        votes, bias = self.votes(state)[whole.layout.is_token], np.array(readout.bias)
        if self.program.kind == "classification":
            votes = add_by_sequence(votes, whole.batch.lengths)
            if readout.pooling == "mean":
                bias = bias * np.maximum(whole.batch.lengths, 1)[:, None]
        return (votes + bias).argmax(axis=1)
