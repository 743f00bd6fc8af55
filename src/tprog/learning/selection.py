"""The choice among candidates: scores on validation, the front, the size limit and the constant."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, inf, log

import numpy as np
from msgspec import structs

from tprog.data.dataset import Problem
from tprog.data.labels import count_labels
from tprog.data.scores import Scores, headline, score_all
from tprog.learners.base import Candidate
from tprog.learners.costs import ClassWeight, label_costs
from tprog.learners.suitability import Profile
from tprog.program import syntax
from tprog.program.naming import name_variables
from tprog.program.program import Program
from tprog.program.rewrite import simplify
from tprog.program.rewrite.depths import orient_depths
from tprog.program.size import entries, loc
from tprog.program.values import Symbol, label_key

# The constant program's logits are whole numbers over this scale.
_CONSTANT_SCALE = 10
# Added to the count of each label, so that none has a probability of 0.
_SMOOTHING = 1e-3
# This share of the validation examples, the longest, tells equally accurate programs apart.
_LONGEST_SHARE = 0.25


def tidy(program: Program) -> Program:
    tidied = name_variables(orient_depths(simplify(program)))
    # A learner's own names have been kept by now. They need no line each in `program.py`.
    return tidied.replace(provenance=structs.replace(tidied.provenance, named=()))


def constant_program(problem: Problem, class_weight: ClassWeight = None) -> Program:
    """The program that needs no learning: the commonest label, with its share as probability."""
    if problem.train.kind == "transduction":
        return _constant_transducer(problem)
    seen = {label_key(label): count for label, count in count_labels(problem.train)}
    counts = np.array([seen.get(label_key(label), 0) for label in problem.labels])
    totals = counts * label_costs(problem.labels, counts, class_weight) + _SMOOTHING
    others = max(totals.sum() - totals.max(), _SMOOTHING) / max(len(totals) - 1, 1)
    bias = [0] * len(totals)
    bias[totals.argmax()] = max(1, round(_CONSTANT_SCALE * log(totals.max() / others)))
    return Program(
        variables=(),
        readout=syntax.Scores(tuple(bias), (), _CONSTANT_SCALE),
        labels=problem.labels,
        kind=problem.train.kind,
        tokenizer=problem.train.tokenizer,
    )


def _constant_transducer(problem: Problem) -> Program:
    ((output, _),) = Counter(map(tuple, problem.train.targets)).most_common(1)
    cells = tuple(syntax.Cell(Symbol(str(token))) for token in output)
    return Program(
        variables=(),
        readout=syntax.Emit((syntax.Piece(cells, once=True),) if cells else (), output),
        labels=problem.labels,
        kind="transduction",
        tokenizer=problem.train.tokenizer,
    )


@dataclass(frozen=True, eq=False)
class Scored:
    """A stage's candidate, tidied and measured. Each figure is computed when first asked for."""

    candidate: Candidate
    stage: str
    problem: Problem
    max_entries: float = inf

    @cached_property
    def program(self) -> Program:
        return tidy(self.candidate.program)

    @cached_property
    def final(self) -> Program:
        """What is delivered if this is chosen: the refitted program, unless it is too large."""
        if self.candidate.refitted is not None:
            refitted = tidy(self.candidate.refitted)
            if entries(refitted) <= self.max_entries:
                return refitted
        return self.program

    @property
    def is_refitted(self) -> bool:
        return self.final is not self.program

    @cached_property
    def entries(self) -> int:
        return entries(self.final)

    @property
    def fits(self) -> bool:
        return self.entries <= self.max_entries

    @cached_property
    def valid(self) -> Scores:
        return score_all(self.program, self.problem.valid)

    @cached_property
    def on_longest(self) -> Scores:
        """On the longest validation examples, where a program that fits by accident fails first."""
        valid = self.problem.valid
        lengths = list(map(len, valid.sequences))
        least = sorted(lengths)[-ceil(len(lengths) * _LONGEST_SHARE)]
        return score_all(self.program, valid.take(i for i, n in enumerate(lengths) if n >= least))

    @cached_property
    def train(self) -> Scores:
        return score_all(self.program, self.problem.train)

    @property
    def loc(self) -> int:
        """As the papers count it: on the program as it was learned, before tidying."""
        refitted = self.candidate.refitted
        return loc(refitted if refitted and self.is_refitted else self.candidate.program)

    @property
    def exact(self) -> bool:
        return self.valid.accuracy == 1 and self.train.accuracy == 1


@dataclass
class Shortlist:
    """Every candidate `offered` so far. The `answers` among them compete, and none is too large."""

    problem: Problem
    max_entries: int | None = None
    offered: list[Scored] = field(default_factory=list)
    answers: list[Scored] = field(default_factory=list)

    def add(
        self, stage: str, candidates: Sequence[Candidate], constant: Program | None = None
    ) -> None:
        """Take a stage's candidates, and the constant as its smallest.

        The stage answers with those that it recommends. If none of them is small enough, it
        answers with whichever of the others is best on validation.
        """
        if constant is not None:
            candidates = [*candidates, Candidate(constant, recommended=False)]
        scored = [Scored(each, stage, self.problem, self.max_entries or inf) for each in candidates]
        self.offered += scored
        fitting = [each for each in scored if each.fits]
        if recommended := [each for each in fitting if each.candidate.recommended]:
            self.answers += recommended
        elif fitting:
            self.answers.append(_best_of(fitting))

    def best(self) -> Scored | None:
        return _best_of(self.answers) if self.answers else None

    def front(self, chosen: Scored) -> list[Scored]:
        """The chosen program, and each that scores higher on validation than all smaller ones."""

        def order(each: Scored) -> tuple[int, float, bool]:
            return each.entries, -headline(each.valid), each is not chosen

        front = []
        record = -inf
        for each in sorted((each for each in self.offered if each.fits), key=order):
            if each is chosen or headline(each.valid) > record:
                record = max(record, headline(each.valid))
                front.append(each)
        return front


def _best_of(rivals: Sequence[Scored]) -> Scored:
    """The highest on validation; of equals the exact, then the smaller, then the earlier.

    On symbols, where longer input tends to follow the same rule, two things count before size: the
    score on the longest examples, and then having no length limit.
    """
    top = max(headline(each.valid) for each in rivals)
    tied = [each for each in rivals if headline(each.valid) == top]
    if len(tied) == 1:
        return tied[0]
    is_symbolic = Profile.of(tied[0].problem).alphabet is not None

    def merit(each: Scored) -> tuple[float, ...]:
        if not is_symbolic:
            return each.exact, -each.entries
        is_unlimited = each.program.max_length is None
        return each.exact, headline(each.on_longest), is_unlimited, -each.entries

    return max(tied, key=merit)
