"""Parts of a member that the rest may determine, such as a copy after a marker or a check digit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tprog.learners.search import macros
from tprog.learners.search.primitives import LENGTH, add_up, attend, choose, formula, member
from tprog.learners.search.proposers.conditions import alignment, shape
from tprog.learners.search.proposers.conditions.sequences import Fact, LabelledSequences
from tprog.learners.search.terms import POSITION, TOKEN, HeadSpec, ProgramTerm


class Part(NamedTuple):
    """The positions where the flag `inside` is set, in the members of the class `label`.

    It `is_marked` if something in the members' shape points to it. `frame` has the conditions under
    which it is well placed, and `seeds` some terms that may help to predict it. A part that is only
    the last token is predicted from all before the `tail`: that token, and any marker before it.
    One that is as long as the stretch that opens the sequence has that as its `source`. `guesses`
    are further conditions that members may meet.
    """

    label: int
    inside: ProgramTerm
    is_marked: bool
    frame: Sequence[ProgramTerm] = ()
    seeds: Sequence[ProgramTerm] = ()
    guesses: Sequence[ProgramTerm] = ()
    tail: int = 0
    source: alignment.Source | None = None


def likely_parts(
    sequences: LabelledSequences, label: int, shared: Sequence[Fact], rng: np.random.Generator
) -> Iterator[Part]:
    """The parts that could be determined, though not by the `shared` facts. Likely ones first."""
    if sequences.members(label).sum() < sequences.config.least_members:
        return
    any_marked = False
    for kind in (_after_markers, _closing_brackets, _last_token, _second_half):
        for part in kind(sequences, label):
            # Once the shape has pointed to a part, one that it does not point to is unlikely.
            if any_marked and not part.is_marked:
                continue
            if _may_be_determined(sequences, part) and _is_left_open(sequences, part, shared, rng):
                any_marked |= part.is_marked
                yield part


def symbols_of(sequences: LabelledSequences, part: Part) -> list[int]:
    """The part's symbols, but for any marker: that may stand anywhere, in another's place."""
    members = sequences.members(part.label)
    markers = shape.markers(sequences, members)
    codes = shape.symbols_at(sequences, members, part.inside)
    return [code for code in codes if code not in markers]


def slots_of(sequences: LabelledSequences, part: Part) -> np.ndarray:
    """Which slots hold those symbols, within the part of a member."""
    inside = sequences.in_slots(part.inside) != 0
    in_members = (sequences.classes == part.label)[sequences.data.owners]
    return inside & in_members & np.isin(sequences.tokens, symbols_of(sequences, part))


def _after_markers(sequences: LabelledSequences, label: int) -> Iterator[Part]:
    members = sequences.members(label)
    markers = shape.markers(sequences, members)
    once = [formula(shape.count_of([marker]), "==", 1) for marker in markers]
    for index, marker in enumerate(markers):
        inside = shape.after_marker(marker)
        lengths = sequences.count_symbols(sequences.in_slots(inside) > 0)[members].sum(axis=1)
        if not lengths.any():
            continue  # This marker only ends a sequence.
        frame = [*once, *shape.parts_agree(sequences, members, marker)]
        part = Part(label, inside, is_marked=True, frame=frame)
        if (lengths == 1).all():
            yield part._replace(inside=shape.IS_LAST, tail=2)
        elif (sequences.lengths[members] == 2 * lengths + 1).all():
            before = shape.before_marker(marker)
            yield part._replace(source=alignment.Source(before, alignment.place_of(marker)))
        else:
            fields = alignment.Fields(markers[index:][::-1], sequences.data.vocabulary)
            part = part._replace(seeds=fields.columns(), guesses=fields.digits_fit())
            yield _with_countdown(sequences, part, marker)
        return


def _with_countdown(sequences: LabelledSequences, part: Part, marker: int) -> Part:
    """If tokens before the marker raise and lower the part's length, that level is a depth."""
    members = sequences.members(part.label)
    solved = shape.length_after(sequences, members, marker)
    if solved is None or tuple(solved.weights) not in shape.nestings(sequences, members):
        return part
    step = choose(part.inside, -solved.factor, shape.weight_of_token(solved.weights))
    never_negative = next(shape.depth_limits(sequences, members, solved.weights))
    return part._replace(frame=[*part.frame, never_negative], seeds=_levels(step))


def _levels(step: ProgramTerm) -> list[ProgramTerm]:
    """The token that last rose from the depth after a position, and the depth on each side."""
    after = add_up(step, "upto")
    before = add_up(step, "before")
    return [attend(after, before, TOKEN, HeadSpec("==", "before")), after, before]


def _closing_brackets(sequences: LabelledSequences, label: int) -> Iterator[Part]:
    """Where several kinds of bracket are balanced, which kind is closed."""
    members = sequences.members(label)
    balanced = [
        weights
        for weights in shape.nestings(sequences, members)
        if not (sequences.symbol_counts[members] @ weights).any()
    ]
    if not balanced:
        return
    weights = np.sign(np.sum(balanced, axis=0)).tolist()
    opening = [code for code, weight in enumerate(weights) if weight > 0]
    closing = [code for code, weight in enumerate(weights) if weight < 0]
    if len(closing) < 2:
        return
    frame = [formula(shape.count_of(opening), "==", shape.count_of(closing))]
    frame += shape.depth_limits(sequences, members, weights)
    if all(sequences.fact(flag).holds[members].all() for flag in frame):
        seeds = _levels(shape.weight_of_token(weights))
        yield Part(label, member(TOKEN, closing), is_marked=True, frame=frame, seeds=seeds)


def _last_token(sequences: LabelledSequences, label: int) -> Iterator[Part]:
    """It is marked out if members have its symbols nowhere else."""
    members = sequences.members(label)
    last = shape.symbols_at(sequences, members, shape.IS_LAST)
    earlier = shape.symbols_at(sequences, members, formula(POSITION, "<", LENGTH))
    yield Part(label, shape.IS_LAST, is_marked=set(last).isdisjoint(earlier), tail=1)


def _second_half(sequences: LabelledSequences, label: int) -> Iterator[Part]:
    """It is marked out if all members have an even length, and other sequences do not."""
    is_even = sequences.fact(formula(formula(LENGTH, "%", 2), "==", 0))
    is_marked = is_even.holds[sequences.members(label)].all() and not is_even.holds.all()
    middle = macros.half_length() if is_marked else formula(formula(LENGTH, "+", 1), "//", 2)
    source = alignment.Source(macros.in_first_half(), middle)
    frame = [is_even.term] if is_marked else []
    yield Part(label, formula(POSITION, ">", middle), bool(is_marked), frame, source=source)


def _may_be_determined(sequences: LabelledSequences, part: Part) -> bool:
    """Not if the part has only one symbol, or if two members differ in it and nowhere else."""
    if len(symbols_of(sequences, part)) < 2:
        return False
    blanked = np.where(slots_of(sequences, part), sequences.alphabet, sequences.tokens)
    spans = sequences.spans[sequences.members(part.label)].tolist()
    sequences.budget.charge(ns=1500 * len(spans))
    whole: dict[bytes, bytes] = {}
    conflicts = 0
    for start, end in spans:
        tokens = sequences.tokens[start:end].tobytes()
        if whole.setdefault(blanked[start:end].tobytes(), tokens) != tokens:
            conflicts += 1
        if conflicts > sequences.tolerance * len(spans):
            return False
    return True


def _is_left_open(
    sequences: LabelledSequences, part: Part, shared: Sequence[Fact], rng: np.random.Generator
) -> bool:
    """Whether some member still meets the shared facts once the part's tokens are shuffled."""
    slots = np.flatnonzero(slots_of(sequences, part))
    tokens = sequences.data.tokens.copy()
    tokens[slots] = rng.permutation(tokens[slots])
    passing = np.zeros(len(sequences), bool)
    passing[sequences.data.owners[tokens != sequences.data.tokens]] = True
    shuffled = sequences.with_tokens(tokens)
    for fact in shared:
        passing &= shuffled.fact(fact.term).holds
    return bool(passing.any())
