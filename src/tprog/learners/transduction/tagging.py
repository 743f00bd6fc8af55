"""A transduction as tagging, for any learner: each token's tag is the chunk that it emits."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count

from tprog.data.dataset import Dataset, Problem
from tprog.learners.base import NO_CONTEXT, Candidate, Context, Learner
from tprog.learners.transduction.alignment import Chunk, Sharing, share_out
from tprog.program import syntax as s
from tprog.program.check import infer_types
from tprog.program.program import Program
from tprog.program.values import UNKNOWN, Value, open_labels
from tprog.settings import Settings
from tprog.support.monitor import Monitor

# Examples with rarer chunks than these are left out, as every learner slows with each tag.
_MOST_TAGS = 256
_LISTED = (
    "No short rule was found, so it lists what tokens emit, and may fit the examples by accident. "
    "Try it on other inputs, or give more examples."
)


@dataclass
class AsTagging:
    problem: Problem
    monitor: Monitor

    def learn(
        self, learner: Learner, settings: Settings, monitor: Monitor, context: Context = NO_CONTEXT
    ) -> list[Candidate]:
        """The learner's taggers, as transducers."""
        tagging = self._tagging
        if tagging is None:
            return []
        # A function's answers, and transducers to start from, are not in terms of these tags.
        taggers = learner(tagging, settings, monitor, replace(context, oracle=None, start=()))
        # A learner's own held-out scores are of tags, so they are not passed on.
        return [
            Candidate(
                self._transducer(each.program),
                recommended=each.recommended,
                refitted=each.refitted and self._transducer(each.refitted),
                training=each.training,
                doubt=_LISTED if self.problem.is_unsplit else None,
            )
            for each in taggers
        ]

    @cached_property
    def _sharing(self) -> Sharing:
        problem = self.problem
        data = problem.train if problem.is_unsplit else problem.train + problem.valid
        return share_out(data, len(problem.train), self.monitor)

    @cached_property
    def _tags(self) -> dict[Chunk, str]:
        """The commonest chunks, each with a tag of its own. That of one token is the token."""
        counts = Counter(chain.from_iterable(filter(None, self._sharing.chunks)))
        chunks = [chunk for chunk, _ in counts.most_common(_MOST_TAGS)]
        tags: dict[Chunk, str] = {chunk: chunk[0] for chunk in chunks if len(chunk) == 1}
        taken = set(tags.values())
        for chunk in (chunk for chunk in chunks if len(chunk) != 1):
            tags[chunk] = " ".join(chunk) or "(nothing)"
            while tags[chunk] in taken:
                tags[chunk] += "'"
            taken.add(tags[chunk])
        return {chunk: tags[chunk] for chunk in chunks}

    @cached_property
    def _tagging(self) -> Problem | None:
        """None if there is nothing to choose between."""
        problem = self.problem
        train = self._tagged(problem.train, 0)
        if not train or len(self._tags) < 2:
            return None
        valid = None if problem.is_unsplit else self._tagged(problem.valid, len(problem.train))
        return replace(problem, train=train, valid=valid or train, labels=(*self._tags.values(),))

    def _tagged(self, data: Dataset, first: int) -> Dataset:
        rows = [
            (tokens, [self._tags[chunk] for chunk in chunks])
            for tokens, chunks in zip(data.sequences, self._sharing.chunks[first:], strict=False)
            if chunks and all(chunk in self._tags for chunk in chunks)
        ]
        return Dataset(
            "tagging", [row[0] for row in rows], [row[1] for row in rows], data.tokenizer
        )

    def _transducer(self, tagger: Program) -> Program:
        variables = list(tagger.variables)
        names = _free_names(tagger)
        readout = tagger.readout
        default: Chunk = ()
        if isinstance(readout, s.Scores):
            tag = next(names)
            variables.append(
                s.Vote(tag, tuple(map(str, tagger.labels)), readout.bias, readout.terms)
            )
            is_open = False
        else:
            assert isinstance(readout, s.Return)
            tag = readout.variable
            kind = infer_types(tagger)[tag]
            if kind.is_number:
                return self._emitting(tagger, variables, [tag])
            is_open = kind.open
            default = next(chunk for chunk, name in self._tags.items() if name == readout.default)
        cells = []
        for place in range(max(map(len, self._tags))):
            rows = {name: _at(chunk, place) for chunk, name in self._tags.items()}
            cells.append(next(names))
            variables.append(s.Table.of(cells[-1], tag, rows, _at(default, place)))
        if is_open:  # a token that is no tag stands for itself
            is_tag = s.Table.of(next(names), tag, dict.fromkeys(self._tags.values(), 1), 0)
            variables += [is_tag, s.Choose(next(names), is_tag.name, cells[0], tag)]
            cells[0] = variables[-1].name
        return self._emitting(tagger, variables, cells)

    def _emitting(self, tagger: Program, variables: list[s.Variable], names: list[str]) -> Program:
        cells = tuple(map(s.Cell, names))
        pieces = [(cell,) for cell in cells] if self._sharing.folded else [cells]
        train = self.problem.train
        empty = next((t for x, t in zip(train.sequences, train.targets, strict=True) if not x), ())
        labels = self.problem.labels
        return tagger.replace(
            variables=variables,
            readout=s.Emit(tuple(map(s.Piece, pieces)), (*open_labels(map(str, empty), labels),)),
            labels=labels,
            kind="transduction",
            windowed=False,
        )


def _at(chunk: Chunk, place: int) -> Value:
    return chunk[place] if place < len(chunk) else UNKNOWN


def _free_names(program: Program) -> Iterator[str]:
    taken = {variable.name for variable in program.variables}
    return (name for number in count(1) if (name := f"emitted_{number}") not in taken)
