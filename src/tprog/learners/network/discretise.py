"""Reading a network's likeliest choices as a `Program`."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tprog.learners.network.architecture import Architecture, Group
from tprog.learners.network.encoding import Vocabulary
from tprog.learners.network.intervals import MAX_CELLS, grid_points, tabulate
from tprog.program import syntax as s
from tprog.program.batch import Batch
from tprog.program.bounds import bounds
from tprog.program.graph import needed_by
from tprog.program.interpreter import run
from tprog.program.program import Program
from tprog.program.values import Value

Own = dict[str, np.ndarray]
ONES = "ones"


@dataclass(frozen=True)
class Category:
    """A categorical variable, and the network's index for each value that it can take."""

    name: str
    index: dict[Value, int]


def discretise(
    architecture: Architecture,
    parameters: np.ndarray,
    vocabulary: Vocabulary,
    frame: Program,
    sample: Sequence[Sequence[str]],
) -> Program:
    """`frame` is the program to fill in: its labels, kind, markers and length limit.

    A numerical MLP whose inputs range too widely to list is listed on their values in `sample`.
    """
    reader = _Reader(architecture, parameters, frame, Batch.of(sample))
    reader.read_inputs(vocabulary)
    for group in architecture.groups:
        reader.read_group(group)
    return frame.replace(variables=reader.variables, readout=reader.readout())


class _Reader:
    def __init__(
        self, architecture: Architecture, parameters: np.ndarray, frame: Program, sample: Batch
    ) -> None:
        self.a = architecture
        self.frame = frame
        self.sample = sample
        self.vector = parameters
        self.parameters = architecture.unpack(parameters)
        self.variables: list[s.Variable] = []
        self.categories: list[Category] = []
        self.numbers = [ONES]

    def read_inputs(self, vocabulary: Vocabulary) -> None:
        markers: dict[Value, int] = {marker: i for i, marker in enumerate(vocabulary.markers)}
        for column in range(self.a.embeddings):
            chosen = self.parameters["embedding"][len(markers) :, column].argmax(axis=-1)
            names = {c: f"class_{c}" for c in np.unique(chosen).tolist()}
            classes = tuple(
                (name, tuple(itertools.compress(vocabulary.words, (chosen == c).tolist())))
                for c, name in names.items()
            )
            index = markers | {name: c for c, name in names.items()}
            self._add(s.WordClass(f"embedding_{column}", classes, vocabulary.form), index)
        if not self.a.embeddings:
            index = markers | {word: i for i, word in enumerate(vocabulary.words, len(markers))}
            self._add(s.Token("token", vocabulary.words, vocabulary.form), index)
        self._add(s.Position("position"), {i: i for i in range(self.a.length)})
        self.variables.append(s.Ones(ONES))

    def read_group(self, group: Group) -> None:
        read = {
            "head": self._head,
            "sum": self._sum,
            "mlp": self._mlp,
            "numerical_mlp": self._numerical_mlp,
        }[group.kind]
        for i in range(group.count):
            read(f"{group.kind}_{group.layer}_{i}", self.a.module(self.vector, group, i))

    def readout(self) -> s.Scores:
        a = self.a
        weights = self.parameters["readout"].astype(float)
        ranges = self._ranges(self.numbers)
        largest = max(max(-low, high) for low, high in ranges)
        # Fine enough that rounding a weight barely moves its product with the largest number.
        scale = 10 ** min(max(3, math.ceil(math.log10(100 * largest))), 16 - len(str(largest)))
        scale = _least_exact_scale(np.vstack([weights, weights[-a.numbers :] / a.grid]), scale)
        bias, *slopes = weights[-a.numbers :] * scale
        tables = (weights[: -a.numbers] * scale).reshape(a.categories, a.cardinality, a.labels)
        terms: list[s.Term] = [
            s.Weights.of(category.name, {value: rows[i] for value, i in category.index.items()})
            for category, rows in zip(self.categories, _integers(tables), strict=True)
        ]
        for name, slope in zip(self.numbers[1:], slopes, strict=True):
            terms.append(s.Linear(name, tuple(_integers(slope / a.grid))))
        return s.Scores(
            tuple(_integers(bias)), tuple(terms), scale, "mean" if a.classifies else "sum"
        )

    def _add(self, variable: s.Variable, index: dict[Value, int]) -> None:
        self.variables.append(variable)
        self.categories.append(Category(variable.name, index))

    def _reads(self, own: Own) -> list[Category]:
        return [self.categories[i] for i in own["reads"].argmax(axis=-1)]

    def _selector(self, own: Own, by_score: bool = False) -> s.Selector:
        query, key = self._reads(own)[:2]
        predicate: s.Predicate
        if by_score:
            keys = list(key.index)
            scores = own["score"][:, list(key.index.values())]
            order = np.argsort(-scores, axis=1, kind="stable").tolist()
            predicate = s.Ranking.of(
                {v: [keys[j] for j in order[i]] for v, i in query.index.items()}
            )
        else:
            wanted = own["predicate"].argmax(axis=1)
            key_at = {i: v for v, i in key.index.items()}
            rows = {v: [key_at[wanted[i]]] for v, i in query.index.items() if wanted[i] in key_at}
            predicate = s.Match.of(rows)
        return s.Selector(query.name, key.name, predicate, "upto" if self.a.causal else "all")

    def _head(self, name: str, own: Own) -> None:
        selector = self._selector(own, attends_by_score(self.a, own))
        value = self._reads(own)[2]
        self._add(s.Attend(name, selector, value.name), value.index)

    def _sum(self, name: str, own: Own) -> None:
        a = self.a
        value = self.numbers[own["value"].argmax()]
        offsets = position_offsets(a, own, (len(self.numbers) - 1) % a.sums)
        added: str | None = value
        if value == ONES:
            added = (
                None if (offsets + a.grid == 1).all() else self._by_position(name, offsets + a.grid)
            )
        elif offsets.any():
            added = f"{name}_value"
            self.variables.append(s.Formula(added, value, "+", self._by_position(name, offsets)))
        self.variables.append(s.Sum(name, self._selector(own), added))
        self.numbers.append(name)
        if a.count_categories:
            top = a.cardinality - 1
            self.variables.append(s.Formula(f"{name}_capped", name, "min", top))
            clamped = s.Formula(f"{name}_category", f"{name}_capped", "max", 0)
            self._add(clamped, {i: i for i in range(top + 1)})

    def _by_position(self, name: str, values: np.ndarray) -> str:
        rows = dict(enumerate(values.tolist()))
        self.variables.append(s.Table.of(f"{name}_encoding", "position", rows, _commonest(rows)))
        return self.variables[-1].name

    def _mlp(self, name: str, own: Own) -> None:
        first, second = self._reads(own)
        sources = [first] if first is second else [first, second]
        keys = list(itertools.product(*(source.index for source in sources)))
        left = [first.index[key[0]] for key in keys]
        right = [second.index[key[-1]] for key in keys]
        one_hot = np.eye(self.a.cardinality)
        answers = perceptron(own, np.hstack([one_hot[left], one_hot[right]])).argmax(1).tolist()
        rows = dict(zip(keys, answers, strict=True))
        table = s.Table.of(name, [source.name for source in sources], rows, _commonest(rows))
        self._add(table, {c: c for c in sorted(set(answers))})

    def _numerical_mlp(self, name: str, own: Own) -> None:
        read = [self.numbers[i] for i in own["reads"].argmax(axis=-1)]
        factor = _common_direction(own["hidden"])
        if factor is not None and len(set(read) - {ONES}) == 2:
            # One input takes a short list of intervals, where two would take a grid.
            read = [ONES, self._combination(name, factor, *read)]
            own = own | {"hidden": own["hidden"] * np.array([[0], [1], [1]])}
        inputs = tuple(dict.fromkeys(number for number in read if number != ONES)) or (ONES,)

        def decide(points: np.ndarray) -> np.ndarray:
            values = dict(zip(inputs, points.T / self.a.grid, strict=True))
            x = np.stack([np.ones(len(points)) if n == ONES else values[n] for n in read], axis=1)
            parts = np.array_split(x, len(x) // 16_384 + 1)
            return np.concatenate([perceptron(own, part).argmax(axis=1) for part in parts])

        ranges = self._ranges(inputs)
        if math.prod(high - low + 1 for low, high in ranges) <= MAX_CELLS:
            points = grid_points([np.arange(low, high + 1) for low, high in ranges])
        else:
            values = run(self._computing(inputs), self.sample).values
            points = np.stack([values[number] for number in inputs], axis=1)
        table = tabulate(name, inputs, decide, points)
        self._add(table, {c: c for c in range(self.a.cardinality) if c in table.cells})

    def _combination(self, name: str, factor: int, first: str, second: str) -> str:
        """The variable that is `factor * first + second`."""
        if not factor:
            return second
        if abs(factor) > 1:
            self.variables.append(s.Formula(f"{name}_multiple", first, "*", abs(factor)))
            first = self.variables[-1].name
        self.variables.append(s.Formula(f"{name}_input", second, "+" if factor > 0 else "-", first))
        return self.variables[-1].name

    def _computing(self, names: Sequence[str]) -> Program:
        needed = needed_by(self.variables, names)
        return self.frame.replace(variables=[v for v in self.variables if v.name in needed])

    def _ranges(self, names: Sequence[str]) -> list[tuple[int, int]]:
        ranges = bounds(self._computing(names), self.a.length - self.frame.marker_count)
        return [ranges[name] for name in names]


def attends_by_score(a: Architecture, head: Own) -> bool:
    if a.attention != "uncertainty":
        return a.attention == "score"
    # Cold attention equals its reference, so the gate sees a divergence of 0.
    return bool(perceptron(head, np.zeros((1, 1)))[0, 0] < 0)


def position_offsets(a: Architecture, own: Own, index: int) -> np.ndarray:
    """What a layer's numerical head `index` adds to its value at each position, on the grid."""
    if not a.position_aware:
        return np.zeros(a.length, int)
    return np.rint((own["position"] + a.sinusoids()[index])[:, 0] * a.grid).astype(int)


def perceptron(own: Own, x: np.ndarray) -> np.ndarray:
    hidden = own["hidden"].astype(float)
    output = own["output"].astype(float)
    return np.maximum(x @ hidden[:-1] + hidden[-1], 0) @ output[:-1] + output[-1]


def _least_exact_scale(weights: np.ndarray, most: int) -> int:
    """The least power of ten that makes all the weights whole, if one below `most` does."""
    for scale in (10**power for power in range(len(str(most)) - 1)):
        if (np.float32(np.rint(weights * scale) / scale) == np.float32(weights)).all():
            return scale
    return most


def _common_direction(hidden: np.ndarray) -> int | None:
    """The whole number f, if an MLP of the numbers x and y sees nothing but f * x + y."""
    first, second, _ = hidden
    widest = np.abs(second).argmax()
    factor = round(first[widest] / second[widest]) if second[widest] else 0
    return factor if (first == factor * second).all() else None


def _integers(values: np.ndarray) -> list:
    return np.rint(values).astype(np.int64).tolist()


def _commonest(rows: dict) -> int:
    return Counter(rows.values()).most_common(1)[0][0]
