"""From a term to a program of the language. `lifting` goes the other way."""

from itertools import count
from typing import assert_never

import numpy as np

from tprog.learners.search.encoding import EncodedData
from tprog.learners.search.evaluator import TermEvaluator, multiply
from tprog.learners.search.primitives import LENGTH, table
from tprog.learners.search.substitution import substitute, unsettled
from tprog.learners.search.terms import POSITION, ProgramTerm, ScanSpec, VoteWeights
from tprog.program import syntax as s
from tprog.program.bounds import needs_length_limit
from tprog.program.graph import needed_by
from tprog.program.program import Program
from tprog.program.values import Operand, Value, constant_operand


def to_program(term: ProgramTerm, default: int, everything: TermEvaluator) -> Program:
    """The program that returns the term, or the class `default` for a symbol that is no label."""
    data = everything.data
    start = data.start
    writer = _VariableWriter(data, everything.config.votes.steps_per_logit)
    readout = writer.readout(_in_the_language(term, everything), default)
    borrowed = []
    if start:
        needed = needed_by(start.variables, writer.borrowed)
        borrowed = [variable for variable in start.variables if variable.name in needed]
    program = Program(
        variables=(*borrowed, *writer.variables),
        readout=readout,
        labels=data.problem.labels,
        kind=data.problem.train.kind,
        markers=start.markers if start else "none",
        tokenizer=data.problem.train.tokenizer,
    )
    if needs_length_limit(program):
        return program.replace(max_length=max(data.profile.longest, 1))
    return program


def _in_the_language(term: ProgramTerm, everything: TermEvaluator) -> ProgramTerm:
    """The term without what the language lacks: settled terms and products."""
    term = unsettled(term)
    while product := next((part for part in term.parts if part.op == "product"), None):
        term = substitute(term, {product: _listed_product(product, everything)})
    return term


def _listed_product(term: ProgramTerm, everything: TermEvaluator) -> ProgramTerm:
    """A product as a table over the values seen, and a margin of those that could yet come."""
    config = everything.config.tables
    columns = [everything.values(arg) for arg in term.args]
    axes = []
    for arg, values in zip(term.args, columns, strict=True):
        low = int(values.min())
        high = int(values.max())
        # The length limit already holds these two to the values seen.
        margin = 0 if arg in (POSITION, LENGTH) else (high - low) // config.values_per_margin_value
        first = int(max(low - margin, arg.range[0]))
        last = int(min(high + margin, arg.range[1]))
        axes.append(np.arange(first, last + 1))
    keys = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    if len(keys) > config.most_product_rows:
        keys = np.unique(np.column_stack(columns), axis=0)
    results = multiply(keys[:, 0], term.detail, keys[:, 1]).tolist()
    rows = dict(zip(map(tuple, keys.tolist()), results, strict=True))
    return table(term.args, rows, 0, is_number=True)


class _VariableWriter:
    """Writes a variable for each distinct subterm, and notes those `borrowed` from the start."""

    def __init__(self, data: EncodedData, steps_per_logit: int) -> None:
        self.variables: list[s.Variable] = []
        self.borrowed: list[str] = []
        self._data = data
        self._steps_per_logit = steps_per_logit
        self._names: dict[ProgramTerm, str] = {}
        self._fresh_names = (f"v{index}" for index in count())

    def readout(self, term: ProgramTerm, default: int) -> s.Readout:
        labels = self._data.problem.labels
        if term.is_constant:
            answer = self._data.goal.read(term.detail, term.is_number)
            return s.Scores(tuple(int(label == answer) for label in range(len(labels))), ())
        if term.op == "vote" and self._data.is_tagging and len(term.detail.choices) == len(labels):
            return s.Scores(term.detail.bias, self._weights(term), scale=self._steps_per_logit)
        return s.Return(self._name(term), labels[default])

    def _value(self, term: ProgramTerm, value: int) -> Value:
        return value if term.is_number else self._data.symbols.symbol(value)

    def _operand(self, term: ProgramTerm) -> Operand:
        if term.is_constant:
            return constant_operand(self._value(term, term.detail))
        return self._name(term)

    def _name(self, term: ProgramTerm) -> str:
        if term.op == "given":
            self.borrowed.append(term.detail.name)
            return term.detail.name
        if term not in self._names:
            self._names[term] = next(self._fresh_names)
            self.variables.append(self._variable(self._names[term], term))
        return self._names[term]

    def _variable(self, name: str, term: ProgramTerm) -> s.Variable:
        args = term.args
        match term.op:
            case "token":
                return s.Token(name, self._data.vocabulary)
            case "position":
                return s.Position(name)
            case "formula":
                return s.Formula(name, self._operand(args[0]), term.detail, self._operand(args[1]))
            case "choose":
                return s.Choose(name, self._name(args[0]), *map(self._operand, args[1:]))
            case "attend":
                return s.Attend(name, self._selector(term), self._name(args[2]))
            case "sum":
                value = None if args[2].is_constant else self._name(args[2])
                return s.Sum(name, self._selector(term), value)
            case "table":
                rows = {
                    tuple(map(self._value, args, key)): self._value(term, result)
                    for key, result in term.detail.rows
                }
                default = self._value(term, term.detail.default)
                return s.Table.of(name, [self._name(arg) for arg in args], rows, default)
            case "pattern":
                return self._occurrences(name, term)
            case "vote":
                choices = tuple(str(self._value(term, code)) for code in term.detail.choices)
                return s.Vote(name, choices, term.detail.bias, self._weights(term))
            case "scan":
                return self._scan(name, term)
            case "constant" | "given" | "settled" | "hole" | "product":
                raise ValueError(f"The language has no variable for {term!r}")
            case _:
                assert_never(term.op)

    def _scan(self, name: str, term: ProgramTerm) -> s.Scan:
        scan: ScanSpec = term.detail
        (read,) = term.args
        rows = {
            (self._value(term, state), self._value(read, value)): self._value(term, target)
            for (state, value), target in scan.moves
        }
        start = self._value(term, scan.start)
        return s.Scan.of(
            name, self._name(read), rows, start, backward=not scan.forward, inclusive=scan.inclusive
        )

    def _occurrences(self, name: str, term: ProgramTerm) -> s.Occurrences:
        pattern = term.detail
        spell = self._data.symbols.symbol
        pieces = tuple(tuple(map(spell, piece)) for piece in pattern.pieces)
        among = tuple(map(spell, pattern.tier)) or None
        read = self._name(term.args[0])
        return s.Occurrences(name, read, pieces, among, pattern.at_start, pattern.at_end)

    def _selector(self, term: ProgramTerm) -> s.Selector:
        query, key, value = term.args
        head = term.detail
        if term.op == "sum" and head.op == "any" and key == POSITION and not value.is_constant:
            key = value  # Any number will do as the key, and this one is there already.
        relation = s.Relation(head.op, head.offset, head.prefer)
        return s.Selector(self._operand(query), self._name(key), relation, head.span)

    def _weights(self, term: ProgramTerm) -> tuple[s.Weights, ...]:
        vote: VoteWeights = term.detail
        return tuple(
            s.Weights.of(self._name(arg), {self._value(arg, value): row for value, row in rows})
            for arg, rows in zip(term.args, vote.rows, strict=True)
        )
