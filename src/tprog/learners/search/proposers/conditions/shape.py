"""Facts about the shape of a sequence: its counts, its depths, and which symbols stand where.

Most are read off one class: whatever all of its training examples have in common.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product

import numpy as np

from tprog.learners.search.patterns import Pattern, total_counts
from tprog.learners.search.primitives import (
    LENGTH,
    add_up,
    choose,
    formula,
    member,
    neighbour,
    occurrences,
    read_at,
    table,
)
from tprog.learners.search.proposers.conditions.clauses import opposite
from tprog.learners.search.proposers.conditions.equations import (
    Equation,
    Solution,
    equations,
    solve,
)
from tprog.learners.search.proposers.conditions.sequences import Fact, LabelledSequences
from tprog.learners.search.terms import POSITION, TOKEN, ProgramTerm

IS_FIRST = formula(POSITION, "==", 1)
IS_LAST = formula(POSITION, "==", LENGTH)


def common_facts(sequences: LabelledSequences, members: np.ndarray) -> list[Fact]:
    """Facts that hold of all these sequences. Those that say most come first."""
    if members.sum() < sequences.config.least_members:
        return []
    balances = equations(sequences, members)
    facts = [sequences.fact(_equation_flag(equation)) for equation in balances]
    for marker in markers(sequences, members):
        facts += map(sequences.fact, parts_agree(sequences, members, marker))
    for place in _places(sequences, members):
        facts += map(sequences.fact, only_known_symbols(sequences, members, place))
    for distance in sequences.config.follower_distances:
        facts += map(sequences.fact, _only_known_followers(sequences, members, distance))
    for weights in nestings(sequences, members):
        facts += map(sequences.fact, depth_limits(sequences, members, weights))
    return [fact for fact in facts if not fact.holds.all()]


def final_states(
    sequences: LabelledSequences, members: np.ndarray, term: ProgramTerm
) -> Iterator[ProgramTerm]:
    """That each forward scan of a term ends as it does in members: with no carry left, say."""
    for part in term.parts:
        if part.op == "scan" and part.detail.forward:
            state = ProgramTerm("scan", part.sort, part.args, part.detail._replace(inclusive=True))
            last = sequences.in_slots(state)[sequences.spans[members, 1] - 1]
            yield member(state, np.unique(last).tolist())


def count_facts(sequences: LabelledSequences) -> list[Fact]:
    """Comparisons and remainders of counts, whether or not a class has them in common."""
    config = sequences.config
    counted = [(count_of([code]), sequences.symbol_counts[:, code]) for code in sequences.symbols]
    facts = []
    if len(counted) <= config.most_compared_symbols:
        for (left, lefts), (right, rights) in combinations(counted, 2):
            facts.append(Fact(formula(left, "==", right), lefts == rights))
            facts.append(Fact(formula(left, ">", right), lefts > rights))
            facts.append(Fact(formula(left, "<", right), lefts < rights))
    facts += [Fact(formula(term, "==", 1), counts == 1) for term, counts in counted]
    counted.insert(0, (LENGTH, sequences.lengths))
    if len(sequences.symbols) <= config.most_paired_symbols:
        pairs = [Pattern.of([pair]) for pair in product(sequences.symbols, repeat=2)]
        totals = total_counts(pairs, sequences.tokens, sequences.spans, sequences.alphabet)
        counted += zip((occurrences(TOKEN, pair) for pair in pairs), totals.T, strict=True)
    for (term, counts), modulus in product(counted, config.moduli):
        remainder = formula(term, "%", modulus)
        remainders = counts % modulus
        for value in range(modulus):
            facts.append(Fact(formula(remainder, "==", value), remainders == value))
    sequences.budget.charge(calls=2 * len(facts), ns=3 * len(facts) * len(sequences))
    return [fact for fact in facts if fact.holds.any() and not fact.holds.all()]


def nowhere(flag: ProgramTerm) -> ProgramTerm:
    return formula(add_up(flag, "all"), "==", 0)


def count_of(symbols: Sequence[int]) -> ProgramTerm:
    return add_up(member(TOKEN, symbols), "all")


def weight_of_token(weights: Sequence[int]) -> ProgramTerm:
    if set(weights) <= {0, 1}:
        return member(TOKEN, np.flatnonzero(weights).tolist())
    return table([TOKEN], {(code,): weight for code, weight in enumerate(weights)}, 0, True)


# Equations between counts


def _equation_flag(equation: Equation) -> ProgramTerm:
    weights = np.array(equation.weights)
    left = _weighted_count(np.maximum(weights, 0), 0)
    return formula(left, "==", _weighted_count(np.maximum(-weights, 0), equation.constant))


def _weighted_count(
    weights: np.ndarray, constant: int, where: ProgramTerm | None = None
) -> ProgramTerm | int:
    """The constant plus the weights of the tokens, or of those `where` a flag is set."""
    if not weights.any():
        return constant
    if where is None and (weights == 1).all():
        return _plus(LENGTH, constant)
    factor = int(np.gcd.reduce(weights))
    weight = weight_of_token((weights // factor).tolist())
    total = add_up(choose(where, weight, 0) if where else weight, "all")
    if factor > 1:
        total = formula(total, "*", factor)
    return _plus(total, constant)


# Markers


def markers(sequences: LabelledSequences, members: np.ndarray) -> list[int]:
    """The symbols that each member has just once, from the last in a sequence to the first."""
    once = np.flatnonzero((sequences.symbol_counts[members] == 1).all(axis=0)).tolist()
    in_members = members[sequences.data.owners]
    positions = sequences.data.layout.positions
    return sorted(once, key=lambda code: -positions[in_members & (sequences.tokens == code)].sum())


def after_marker(marker: int) -> ProgramTerm:
    return formula(add_up(member(TOKEN, [marker]), "before"), ">", 0)


def before_marker(marker: int) -> ProgramTerm:
    return formula(add_up(member(TOKEN, [marker]), "upto"), "==", 0)


def length_after(sequences: LabelledSequences, members: np.ndarray, marker: int) -> Solution | None:
    """The length after a marker, from the counts of the symbols before."""
    before = sequences.count_symbols(sequences.in_slots(before_marker(marker)) > 0)[members]
    after = sequences.lengths[members] - before.sum(axis=1) - 1
    return solve(sequences, before, after)


def parts_agree(
    sequences: LabelledSequences, members: np.ndarray, marker: int
) -> Iterator[ProgramTerm]:
    """How the length after a marker goes with what stands before it."""
    before = add_up(before_marker(marker), "all")
    after = add_up(after_marker(marker), "all")
    if solved := length_after(sequences, members, marker):
        factor, constant, weights = solved
        scaled = formula(after, "*", factor) if factor > 1 else after
        by_length = formula(before, "*", max(weights)) if max(weights) > 1 else before
        simple = formula(scaled, "==", _plus(by_length, constant))
        if any(weights) and sequences.fact(simple).holds[members].all():
            yield simple
        else:
            expected = _weighted_count(np.array(weights), constant, before_marker(marker))
            yield formula(scaled, "==", expected)
        return
    for op in ("<", ">", "<=", ">="):
        if sequences.fact(formula(after, op, before)).holds[members].all():
            yield formula(after, op, before)
            return


def _plus(term: ProgramTerm, constant: int) -> ProgramTerm:
    return formula(term, "+" if constant > 0 else "-", abs(constant)) if constant else term


# Which symbols stand where


def _places(sequences: LabelledSequences, members: np.ndarray) -> Iterator[ProgramTerm]:
    for marker in markers(sequences, members):
        yield after_marker(marker)
        yield before_marker(marker)
    yield formula(formula(POSITION, "%", 2), "==", 1)
    yield formula(formula(POSITION, "%", 2), "==", 0)
    yield IS_FIRST
    yield IS_LAST
    yield formula(POSITION, "<", LENGTH)


def symbols_at(sequences: LabelledSequences, members: np.ndarray, place: ProgramTerm) -> list[int]:
    """The symbols that members have where a flag is set."""
    slots = (sequences.in_slots(place) != 0) & members[sequences.data.owners]
    counts = np.bincount(sequences.tokens[slots], minlength=sequences.alphabet)
    return np.flatnonzero(counts[:-1]).tolist()


def only_known_symbols(
    sequences: LabelledSequences, members: np.ndarray, place: ProgramTerm
) -> Iterator[ProgramTerm]:
    """That only those symbols stand at a place that members have there, unless that is all."""
    yield from _only(sequences, symbols_at(sequences, members, place), place)


def _only(
    sequences: LabelledSequences, allowed: Sequence[int], place: ProgramTerm
) -> Iterator[ProgramTerm]:
    barred = [code for code in sequences.symbols if code not in allowed]
    if not barred or not allowed:
        return
    is_barred = member(TOKEN, barred)
    if len(allowed) <= len(barred):
        is_barred = opposite(member(TOKEN, allowed))
    if place in (IS_FIRST, IS_LAST) and 1 in (len(allowed), len(barred)):
        named = allowed if len(allowed) == 1 else barred
        end = Pattern.of([named], at_start=place == IS_FIRST, at_end=place == IS_LAST)
        yield formula(occurrences(TOKEN, end), ">" if named is allowed else "==", 0)
    elif place in (IS_FIRST, IS_LAST):
        yield member(TOKEN if place == IS_LAST else read_at(1, TOKEN), allowed)
    else:
        yield nowhere(formula(place, "min", is_barred))


def _only_known_followers(
    sequences: LabelledSequences, members: np.ndarray, distance: int
) -> Iterator[ProgramTerm]:
    """For symbols after which members have the same ones at a distance, that no other comes."""
    data = sequences.data
    slots = np.flatnonzero(members[data.owners] & (data.layout.positions > distance))
    follows = np.zeros((sequences.alphabet, sequences.alphabet), bool)
    follows[sequences.tokens[slots - distance], sequences.tokens[slots]] = True
    sequences.budget.charge(calls=4, ns=8 * len(slots))
    leaders: dict[tuple[int, ...], list[int]] = {}
    for code in sequences.symbols:
        leaders.setdefault(tuple(np.flatnonzero(follows[code, :-1]).tolist()), []).append(code)
    if len(leaders) > sequences.config.most_follower_sets:
        return
    for followers, codes in leaders.items():
        barred = [code for code in sequences.symbols if code not in followers]
        if len(codes) == len(barred) == distance == 1:
            yield formula(occurrences(TOKEN, Pattern.of([codes + barred])), "==", 0)
        else:
            yield from _only(sequences, followers, member(neighbour(TOKEN, -distance), codes))


# Depths


def depth(weights: Sequence[int]) -> ProgramTerm:
    return add_up(weight_of_token(weights), "upto")


def nestings(sequences: LabelledSequences, members: np.ndarray) -> list[tuple[int, ...]]:
    """Weights of the symbols whose running sum is never negative in a member, though it falls."""
    size = len(sequences.symbols)
    tried: list[np.ndarray] = []
    for equation in equations(sequences, members):
        tried += [np.array(equation.weights), np.negative(equation.weights)]
    for marker in markers(sequences, members):
        if solved := length_after(sequences, members, marker):
            tried.append(np.array(solved.weights))
    if size <= sequences.config.most_paired_symbols:
        tried += [up - down for up, down in permutations(np.eye(size, dtype=int), 2)]
    falling = dict.fromkeys(tuple(row.tolist()) for row in tried if row.min() < 0 < row.max())
    return [weights for weights in falling if _depths(sequences, members, weights)[0].min() >= 0]


def depth_limits(
    sequences: LabelledSequences, members: np.ndarray, weights: Sequence[int]
) -> Iterator[ProgramTerm]:
    """That a depth is never negative, and never above a ceiling that many members touch."""
    yield nowhere(formula(depth(weights), "<", 0))
    highest = _depths(sequences, members, weights)[1]
    at_top, just_below = (np.count_nonzero(highest == highest.max() - less) for less in (0, 1))
    # Without a ceiling, the members would thin out from one level to the next at about one rate.
    expected_above = at_top * at_top / max(just_below, at_top)
    if expected_above >= sequences.config.least_missing_above_ceiling:
        yield nowhere(formula(depth(weights), ">", int(highest.max())))


def _depths(
    sequences: LabelledSequences, members: np.ndarray, weights: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's least and greatest running sum."""
    sequences.budget.charge(calls=5, ns=8 * len(sequences.tokens))
    steps = np.array([*weights, 0])[sequences.tokens]
    sums = np.cumsum(steps)
    starts = sequences.spans[:, 0]
    earlier = (sums - steps)[starts]
    lowest = np.minimum.reduceat(sums, starts) - earlier
    highest = np.maximum.reduceat(sums, starts) - earlier
    return lowest[members], highest[members]
