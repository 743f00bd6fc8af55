"""Starting parts of a network from a written program: the reverse of discretising."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from tprog.learners.network.architecture import Group, Kind
from tprog.learners.network.fitting import CERTAIN, fit_perceptron
from tprog.program import syntax as s
from tprog.program.batch import Batch
from tprog.program.graph import inputs_of, needed_by, position_offset
from tprog.program.interpreter import run
from tprog.program.program import Program
from tprog.program.values import START, UNKNOWN, Value, constant_value, value_order
from tprog.settings import Start
from tprog.support.errors import TprogError, did_you_mean

if TYPE_CHECKING:
    from tprog.learners.network.planning import Plan

_MORE = {
    "head": "--heads",
    "sum": "--numerical-heads",
    "mlp": "--mlps",
    "numerical_mlp": "--numerical-mlps",
}


@dataclass(frozen=True)
class _Category:
    place: int
    index: dict[Value, int]


@dataclass(frozen=True)
class _Number:
    """The program's integer is `unit` times the network's number."""

    place: int
    unit: int = 1


def starting_parameters(plan: "Plan", start: Start) -> np.ndarray:
    """The parameters that compute the program, and NaN for all that it leaves open."""
    writer = _Writer(plan, start.program, start.random)
    writer.write()
    for part in set(start.random) - set(writer.parts):
        raise TprogError(f"The program has no part {part!r}. {did_you_mean(part, writer.parts)}")
    return writer.parameters


def _refuse(what: str) -> TprogError:
    return TprogError(f"The network cannot start from the --init program: {what}")


class _Writer:
    def __init__(self, plan: "Plan", program: Program, random: Collection[str]) -> None:
        a = plan.architecture
        self.a = a
        if program.kind != plan.frame.kind:
            raise _refuse(f"it is for {program.kind}, but the data is for {plan.frame.kind}.")
        if program.marker_count > plan.frame.marker_count:
            raise _refuse("it needs an end marker, which this network does not have.")
        self.plan = plan
        self.program = program
        self.random = random
        self.parameters = np.full(a.size, np.nan, np.float32)
        self.parts = ["readout"]
        limit = min(program.max_length or a.length, plan.frame.max_length or a.length)
        self.batch = Batch.of([tokens[:limit] for tokens in plan.sample])
        self.trace = run(program, self.batch)
        self.positions = _Category(a.inputs - 1, {i: i for i in range(a.length)})
        self.categories: dict[str, _Category] = {}
        self.numbers: dict[str, _Number] = {}
        self.used: Counter[Group] = Counter()

    def write(self) -> None:
        """Heads go first and in order; a table is placed when something needs it."""
        program = self.program
        needed = needed_by(program.variables, inputs_of(program.readout))
        for variable in (v for v in program.variables if v.name in needed):
            if isinstance(variable, s.Sum | s.Ones):
                self.number(variable.name)
            elif not self._is_encoding(variable.name) and not self._sums_in(variable.name):
                self.category(variable.name)
        self._readout()

    def category(self, name: str) -> _Category:
        if name not in self.categories:
            self.categories[name] = self._place_category(self.program.variable(name))
        return self.categories[name]

    def number(self, name: str) -> _Number:
        if name not in self.numbers:
            match variable := self.program.variable(name):
                case s.Sum():
                    self.numbers[name] = self._sum(variable)
                case s.Ones():
                    self.numbers[name] = _Number(0)
                case s.Formula(_, str(left), "*", int(factor)) if factor:
                    scaled = self.number(left)
                    self.numbers[name] = _Number(scaled.place, factor * scaled.unit)
                case _:
                    raise _refuse(f"it adds or weighs {name!r}, but only sums are numbers there.")
        return self.numbers[name]

    def _place_category(self, variable: s.Variable) -> _Category:
        name = variable.name
        vocabulary = self.plan.vocabulary
        if isinstance(variable, s.Position):
            return self.positions
        if isinstance(variable, s.Attend):
            return self._head(variable)
        if isinstance(variable, s.Scan | s.Occurrences):
            raise _refuse(f"{name!r} keeps a state, which no fixed number of layers can hold.")
        if isinstance(variable, s.Token | s.WordClass):
            if self.a.embeddings or isinstance(variable, s.WordClass) or variable.form != "exact":
                raise _refuse(
                    f"{name!r} reads words, and only small alphabets can be carried over."
                )
            values: list[Value] = [*vocabulary.markers, *vocabulary.words]
            return _Category(0, {value: i for i, value in enumerate(values)})
        inputs = (name,) if isinstance(variable, s.Sum | s.Ones) else inputs_of(variable)
        return self._mlp(name, self._sums_in(*inputs) or inputs)

    def _sums_in(self, *names: str) -> tuple[str, ...]:
        """The one or two sums of which these variables are linear functions, if they are.

        A numerical MLP that reads those sums does the arithmetic itself.
        """
        sums: list[str] = []
        for variable in map(self.program.variable, names):
            is_linear = isinstance(variable, s.Formula) and variable.op in ("+", "-", "*")
            if isinstance(variable, s.Sum):
                sums.append(variable.name)
            elif is_linear and (inner := self._sums_in(*inputs_of(variable))):
                sums += inner
            else:
                return ()
        return tuple(dict.fromkeys(sums)) if len(set(sums)) <= 2 else ()

    def _claim(
        self, name: str, kind: Kind, categories: list[_Category], numbers: list[_Number]
    ) -> tuple[Group, int, dict[str, np.ndarray]]:
        """The first free module that sees these inputs, and views of its parameters."""
        for group in self.a.groups:
            sees = all(c.place < group.categories for c in categories)
            sees &= all(n.place < group.numbers for n in numbers)
            if group.kind == kind and sees and (i := self.used[group]) < group.count:
                self.used[group] += 1
                return group, i, self.a.module(self.parameters, group, i)
        raise _refuse(f"there is no room left for {name!r}. Raise --layers or {_MORE[kind]}.")

    def _wanted(self, name: str, part: str) -> bool:
        self.parts.append(f"{name}.{part}")
        return self.parts[-1] not in self.random

    def _choose(self, logits: np.ndarray, places: list[int]) -> None:
        logits[:] = CERTAIN * np.eye(logits.shape[1])[places]

    def _sides(self, name: str, selector: s.Selector) -> tuple[_Category, _Category]:
        offset = position_offset(selector, self.program.variables)
        spans = {"upto"} if self.a.causal else {"all"}
        if offset and (offset < 0 or not self.a.causal):
            spans |= {"all", "before", "upto"} if offset < 0 else {"after"}
        if selector.span not in spans and not self._span_is_idle(name, selector):
            reach = "up to its own position" if self.a.causal else "everywhere"
            raise _refuse(f"{name!r} has the span {selector.span!r}, but a head looks {reach}.")
        query = self.category(selector.query) if isinstance(selector.query, str) else self.positions
        return query, self.category(selector.key)

    def _span_is_idle(self, name: str, selector: s.Selector) -> bool:
        """Whether a variable has the same values in training when it gets the network's span."""
        widened = replace(selector, span="upto" if self.a.causal else "all")
        variables = [
            replace(v, selector=widened) if v.name == name else v for v in self.program.variables
        ]
        trace = run(self.program.replace(variables=variables), self.batch)
        return trace.decoded(name) == self.trace.decoded(name)

    def _keys(self, name: str, selector: s.Selector, value: Value) -> tuple[Value, ...]:
        """The keys that a value of the query matches, best first."""
        predicate = selector.predicate
        asked = value if isinstance(selector.query, str) else constant_value(selector.query)
        if not isinstance(predicate, s.Relation):
            return dict(predicate.rows).get(asked, ())
        if predicate.op != "==":
            raise _refuse(f"{name!r} matches by {predicate.op!r}, but a head matches one key.")
        if isinstance(asked, int):
            return (asked + predicate.offset,)
        return (asked,) if isinstance(asked, str) else ()

    def _predicate(self, name: str, selector: s.Selector, logits: np.ndarray) -> None:
        query, key = self._sides(name, selector)
        unused = set(range(self.a.cardinality)) - {i for v, i in key.index.items() if v != UNKNOWN}
        wanted = self._wanted(name, "predicate")
        for value, row in query.index.items():
            keys = [key.index[k] for k in self._keys(name, selector, value) if k in key.index]
            if len(keys) > 1:
                raise _refuse(f"{name!r} matches several keys, but a head matches one.")
            # Where every category is taken, nothing says "no match", and training must find a way.
            if wanted and (keys or unused):
                self._choose(logits[row : row + 1], keys or [max(unused)])

    def _ranking(self, name: str, selector: s.Selector, scores: np.ndarray) -> None:
        query, key = self._sides(name, selector)
        if self._wanted(name, "predicate"):
            for value, row in query.index.items():
                ranked = dict.fromkeys((*self._keys(name, selector, value), START))
                places = [key.index[k] for k in ranked if k in key.index]
                scores[row] = 0
                scores[row, places] = np.arange(len(places), 0, -1) * CERTAIN

    def _head(self, variable: s.Attend) -> _Category:
        name = variable.name
        selector = variable.selector
        ranks = isinstance(selector.predicate, s.Ranking)
        if self.a.attention == ("categorical" if ranks else "score"):
            raise _refuse(f"{name!r} needs --attention {'score' if ranks else 'categorical'}.")
        reads = [*self._sides(name, selector), self.category(variable.value)]
        group, i, own = self._claim(name, "head", reads, [])
        if self._wanted(name, "reads"):
            self._choose(own["reads"], [read.place for read in reads])
        if ranks:
            self._ranking(name, selector, own["score"])
        else:
            self._predicate(name, selector, own["predicate"])
        if self.a.attention == "uncertainty":
            own["output"][:-1] = 0
            own["output"][-1] = -CERTAIN if ranks else CERTAIN
        return _Category(group.writes + i, reads[2].index)

    def _is_encoding(self, name: str) -> bool:
        """Whether a variable serves only as what a sum adds."""
        readers = [v for v in self.program.variables if name in inputs_of(v)]
        return name not in inputs_of(self.program.readout) and all(
            (v.value == name and name not in inputs_of(v.selector))
            if isinstance(v, s.Sum)
            else isinstance(v, s.Formula) and self._is_encoding(v.name)
            for v in readers
        )

    def _addend(self, name: str | None) -> tuple[_Number, np.ndarray]:
        """What a sum adds, as a number of the network plus a position encoding."""
        a = self.a
        variable = name and self.program.variable(name)
        if a.position_aware and isinstance(variable, s.Formula) and variable.op == "+":
            offsets = self._by_position(variable.right)
            if offsets is not None and isinstance(variable.left, str):
                base = self.number(variable.left)
                return base, offsets / base.unit
        if a.position_aware and (offsets := self._by_position(name)) is not None:
            return _Number(0, a.grid), offsets / a.grid - 1
        return self.number(name) if name else _Number(0), np.zeros(a.length)

    def _by_position(self, operand: object) -> np.ndarray | None:
        """A number at each position, if it depends on nothing else."""
        if not isinstance(operand, str):
            return np.full(self.a.length, operand) if isinstance(operand, int) else None
        variables = self.program.variables
        sources = map(self.program.variable, needed_by(variables, [operand]))
        if not all(isinstance(v, s.Position | s.Table | s.Formula | s.Intervals) for v in sources):
            return None
        values = np.zeros(self.a.length)
        values[self.trace.layout.positions] = self.trace.values[operand]
        return values

    def _sum(self, variable: s.Sum) -> _Number:
        name = variable.name
        reads = list(self._sides(variable.name, variable.selector))
        value, offsets = self._addend(variable.value)
        group, i, own = self._claim(name, "sum", reads, [value])
        if self._wanted(name, "reads"):
            self._choose(own["reads"], [read.place for read in reads])
            self._choose(own["value"], [value.place])
            if self.a.position_aware:
                own["position"][:] = offsets[:, None] - self.a.sinusoids()[i]
        self._predicate(name, variable.selector, own["predicate"])
        if self.a.count_categories:
            index: dict[Value, int] = {c: c for c in range(self.a.cardinality)}
            self.categories[name] = _Category(group.writes + i, index)
        return _Number(group.numbers + i, value.unit)

    def _mlp(self, name: str, inputs: tuple[str, ...]) -> _Category:
        k = self.a.cardinality
        outputs = self.trace.decoded(name)
        values = sorted(set(outputs), key=value_order)
        if len(values) > k:
            raise _refuse(f"{name!r} takes {len(values)} values. Raise --cardinality to that.")
        if len(inputs) > 2:
            raise _refuse(f"{name!r} reads {len(inputs)} variables, but an MLP reads two.")
        index = {value: i for i, value in enumerate(values)}
        numerical = all(isinstance(self.program.variable(n), s.Sum | s.Ones) for n in inputs)
        pair = (inputs[0], inputs[-1]) if inputs else ()
        if pair and numerical:
            numbers = [self.number(n) for n in pair]
            group, i, own = self._claim(name, "numerical_mlp", [], numbers)
            places = [number.place for number in numbers]
            x = np.stack([self.trace.values[n] / self.number(n).unit for n in pair], axis=1)
        else:
            reads = [self.category(n) for n in pair] or [self.positions] * 2
            group, i, own = self._claim(name, "mlp", reads, [])
            places = [read.place for read in reads]
            codes = [
                [self.category(n).index.get(v, 0) for v in self.trace.decoded(n)] for n in pair
            ]
            x = np.array(codes or np.zeros((2, len(outputs)), int)).T
        if self._wanted(name, "reads"):
            self._choose(own["reads"], places)
        if self._wanted(name, "table"):
            x, firsts = np.unique(x, axis=0, return_index=True)
            if group.kind == "mlp":
                x = np.eye(k)[x].reshape(len(x), -1)
            answers = np.array([index[outputs[at]] for at in firsts])
            own["hidden"][:], own["output"][:] = fit_perceptron(x, answers, k)
        return _Category(group.writes + i, index)

    def _readout(self) -> None:
        a = self.a
        readout = self.program.readout
        labels = list(map(str, self.plan.frame.labels))
        weights = np.zeros(a.blocks["readout"].shape)
        tables = weights[: -a.numbers].reshape(a.categories, a.cardinality, -1)
        if isinstance(readout, s.Return):
            if a.classifies:
                raise _refuse("it answers with its last token, but the network takes a mean.")
            source = self.category(readout.variable)
            for value, row in source.index.items():
                label = str(value) if str(value) in labels else str(readout.default)
                tables[source.place, row] = [CERTAIN if label == known else 0 for known in labels]
        else:
            assert isinstance(readout, s.Scores)
            # [the program's labels, the data's]
            to_ours = np.array([[str(x) == y for y in labels] for x in self.program.labels])
            to_ours = to_ours / readout.scale
            weights[-a.numbers] = readout.bias @ to_ours
            for term in readout.terms:
                if isinstance(term, s.Linear):
                    number = self.number(term.input)
                    weights[number.place - a.numbers] += number.unit * (term.weights @ to_ours)
                    continue
                if len(term.inputs) > 1:
                    raise _refuse(f"its readout weighs the pair {term.inputs}, not each alone.")
                source = self.category(term.inputs[0])
                for (value,), votes in term.rows:
                    if value in source.index:
                        vote = sum(weight * to_ours[label] for label, weight in votes)
                        tables[source.place, source.index[value]] += vote
        if "readout" not in self.random:
            a.unpack(self.parameters)["readout"][:] = weights
