"""The programs that stages offer, and the choice among them on validation."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tprog.data.dataset import Dataset, Problem
from tprog.data.labels import count_labels
from tprog.data.scores import Scores, headline, score
from tprog.program import syntax
from tprog.program.interpreter import predict
from tprog.program.naming import name_variables
from tprog.program.program import Program
from tprog.program.rewrite import simplify
from tprog.program.size import entries, loc
from tprog.program.values import label_key


def tidy(program: Program) -> Program:
    return name_variables(simplify(program))


def score_all(program: Program, dataset: Dataset) -> Scores:
    """Scores in which an input that is too long for the program counts as wrong."""
    sequences = dataset.sequences
    answers = iter(predict(program, [s for s in sequences if not program.refuses(len(s))]))
    tags = program.kind == "tagging"
    predictions = [
        ([None] * len(tokens) if tags else None) if program.refuses(len(tokens)) else next(answers)
        for tokens in sequences
    ]
    return score(dataset.kind, dataset.targets, predictions)


@dataclass(frozen=True, eq=False)
class Candidate:
    """`found` is the program as a stage gave it, fitted on `problem.train` alone."""

    found: Program
    stage: str
    problem: Problem
    refitted: Program | None = None

    @cached_property
    def program(self) -> Program:
        return tidy(self.found)

    @cached_property
    def final(self) -> Program:
        """What is delivered if this candidate is chosen."""
        return self.program if self.refitted is None else tidy(self.refitted)

    @cached_property
    def entries(self) -> int:
        return entries(self.program)

    @cached_property
    def valid(self) -> Scores:
        return score_all(self.program, self.problem.valid)

    @cached_property
    def train(self) -> Scores:
        return score_all(self.program, self.problem.train)

    @property
    def loc(self) -> int:
        return loc(self.refitted or self.found)

    @property
    def exact(self) -> bool:
        return self.valid.accuracy == 1 and self.train.accuracy == 1


def commonest_label(problem: Problem) -> Candidate:
    """The program that needs no learning."""
    label, _ = max(count_labels(problem.train), key=lambda pair: pair[1])
    bias = tuple(int(label_key(each) == label_key(label)) for each in problem.labels)
    program = Program(
        variables=(),
        readout=syntax.Scores(bias, ()),
        labels=problem.labels,
        kind=problem.train.kind,
        tokenizer=problem.train.tokenizer,
    )
    return Candidate(program, "constant", problem)


@dataclass
class Shortlist:
    """`answers` are what stages put forward; `smaller` only fill in the front."""

    max_entries: int | None = None
    answers: list[Candidate] = field(default_factory=list)
    smaller: list[Candidate] = field(default_factory=list)

    def best(self) -> Candidate | None:
        """The highest on validation; of equals the exact, then the smaller, then the earlier."""
        fitting = [c for c in self.answers if c.entries <= (self.max_entries or c.entries)]
        if not fitting:
            return min(self.answers, key=lambda c: c.entries, default=None)
        return max(fitting, key=lambda c: (headline(c.valid), c.exact, -c.entries))

    def front(self, chosen: Candidate) -> list[dict[str, Any]]:
        """The chosen program, and each that scores higher on validation than all smaller ones."""
        rows, record = [], -1.0
        everything = [*self.answers, *self.smaller]
        for c in sorted(everything, key=lambda c: (c.entries, -headline(c.valid), c is not chosen)):
            if c is chosen or headline(c.valid) > record:
                record = max(record, headline(c.valid))
                rows.append(
                    {
                        "entries": c.entries,
                        "variables": len(c.program.variables),
                        "accuracy": c.valid.accuracy,
                        **({"f1": c.valid.f1} if c.valid.average == "entity" else {}),
                        "stage": c.stage,
                        "chosen": c is chosen,
                    }
                )
        return rows
