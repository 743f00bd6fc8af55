"""What changed between two programs: their answers on some data, and their votes."""

import heapq
from collections.abc import Hashable, Sequence
from typing import Any

from msgspec import Struct

from tprog.program import syntax as s
from tprog.program.confidence import sure_answers
from tprog.program.graph import inputs_of, masked_by, shift_of
from tprog.program.program import Program
from tprog.program.values import Label, Value, label_key

_MOVED_VOTES = 20
# Past these log-odds a vote decides, as a rule does, and its size says nothing more.
_DECISIVE = 100

# What a table reads, the values of that, and the label's key.
_Vote = tuple[tuple[Hashable, ...], tuple[Value, ...], Any]


class Change(Struct, frozen=True):
    """An input whose answer changed. `outcome` is "mended", "broken" or "other"."""

    number: int
    tokens: list[str]
    expected: Any
    old: Any
    new: Any
    outcome: str


class MovedVote(Struct, frozen=True):
    """A vote's weight in each program, divided by that program's scale. The bias has no inputs."""

    inputs: tuple[str, ...]
    values: tuple[Value, ...]
    label: Label
    old: float
    new: float


class Difference(Struct, frozen=True):
    """`changed` counts all inputs whose answers differ, the `mended` and `broken` among them."""

    examples: int
    mended: int
    broken: int
    changed: int
    changes: list[Change]
    votes: list[MovedVote]


def compare(
    programs: tuple[Program, Program],
    inputs: tuple[Sequence[Sequence[str]], Sequence[Sequence[str]]],
    targets: Sequence[Any],
) -> Difference:
    """The old and the new program, each with the inputs as it splits them.

    An input is mended if its whole answer was wrong and is right. An unsure answer is not right.
    """
    old, new = programs
    rows = zip(targets, sure_answers(old, inputs[0]), sure_answers(new, inputs[1]), strict=True)
    changes = []
    for index, (target, before, after) in enumerate(rows):
        if _keys(before) != _keys(after):
            outcome = _outcome(_is_right(before, target), _is_right(after, target))
            tokens = list(inputs[1][index])
            expected = list(target) if isinstance(target, tuple) else target
            changes.append(Change(index + 1, tokens, expected, before, after, outcome))
    outcomes = [change.outcome for change in changes]
    return Difference(
        examples=len(targets),
        mended=outcomes.count("mended"),
        broken=outcomes.count("broken"),
        changed=len(changes),
        changes=changes,
        votes=moved_votes(old, new),
    )


def _keys(answer: Any) -> list[Any]:
    labels = answer if isinstance(answer, list | tuple) else [answer]
    return [None if label is None else label_key(label) for label in labels]


def _is_right(answer: Any, target: Any) -> bool:
    given = _keys(answer)
    wanted = _keys(target)
    if len(given) != len(wanted):
        return False
    return all(right in (None, label) for label, right in zip(given, wanted, strict=True))


def _outcome(was_right: bool, is_right: bool) -> str:
    if was_right == is_right:
        return "other"
    return "mended" if is_right else "broken"


def moved_votes(old: Program, new: Program) -> list[MovedVote]:
    """The votes of the readouts that moved most."""
    before = _votes(old)
    after = _votes(new)
    names = {
        _meaning(name, program): name
        for program in (old, new)
        for name in inputs_of(program.readout)
    }
    moves = {vote: _move(before.get(vote, 0), after.get(vote, 0)) for vote in before | after}
    moved = []
    for vote in heapq.nlargest(_MOVED_VOTES, filter(moves.get, moves), key=moves.__getitem__):
        meanings, values, (_, label) = vote
        inputs = tuple(names[meaning] for meaning in meanings)
        moved.append(MovedVote(inputs, values, label, before.get(vote, 0.0), after.get(vote, 0.0)))
    return moved


def _move(old: float, new: float) -> float:
    old, new = (max(-_DECISIVE, min(weight, _DECISIVE)) for weight in (old, new))
    return abs(new - old)


def _meaning(name: str, program: Program) -> Hashable:
    """The same for a form of a token at one distance, whatever each program calls it."""
    variable = program.variable(name)
    if isinstance(variable, s.Token):
        return "token", variable.form
    if shown := masked_by(variable):
        return _meaning(shown, program)
    if isinstance(variable, s.Attend) and (
        offset := shift_of(variable.selector, program.variables)
    ):
        return offset, _meaning(variable.value, program)
    return name


def _votes(program: Program) -> dict[_Vote, float]:
    readout = program.readout
    if not isinstance(readout, s.Scores):
        return {}
    rows: list[tuple[tuple[Hashable, ...], s.Key, Any]] = [((), (), enumerate(readout.bias))]
    for term in readout.terms:
        if isinstance(term, s.Linear):
            rows.append(((_meaning(term.input, program),), (), enumerate(term.weights)))
        else:
            meanings = tuple(_meaning(name, program) for name in term.inputs)
            rows += [(meanings, key, cast) for key, cast in term.rows]
    votes: dict[_Vote, float] = {}
    for meanings, key, cast in rows:
        for label, weight in cast:
            vote = (meanings, key, label_key(program.labels[label]))
            votes[vote] = votes.get(vote, 0) + weight / readout.scale
    return votes
