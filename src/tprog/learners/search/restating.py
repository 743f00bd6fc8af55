"""Restating: a second, brief search for the same function without the answer's tricks.

Over three symbols, "some token is doubled" is quickest to find as three patterns, and a classifier
can get "all" out of a ranking, since only its last position is read. Neither is the rule as a
person would state it, and the first fails on a fourth symbol.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from tprog.learners.jobs import Inline
from tprog.learners.search import tricks
from tprog.learners.search.config import Trick
from tprog.learners.search.primitives import token_number
from tprog.learners.search.schedule import Schedule, nested_state
from tprog.learners.search.scoring import DescriptionScorer
from tprog.learners.search.terms import ProgramTerm

# With fewer, the only inputs that leave a symbol spare are runs, which show no order.
_LEAST_SYMBOLS_FOR_ORDER = 3


def restated(scorer: DescriptionScorer, answer: ProgramTerm) -> ProgramTerm | None:
    """A short exact term that does without the answer's tricks, if it has any."""
    config = scorer.config
    avoided = _to_avoid(scorer, answer)
    if not avoided:
        return None
    # These proposers all read rules off single symbols.
    switches = replace(
        config.switches,
        automata=False,
        conditions=False,
        mined_features=False,
        recurrences=False,
        subgoals=False,
    )
    # What is wanted is short, so later rounds go deeper from the leaves, and build on no accident.
    rounds = replace(config.rounds, restart_every=1, work_growth=config.polishing.restating_growth)
    plain = replace(config, switches=switches, rounds=rounds, avoided=avoided)
    work = config.polishing.restating_work
    state = nested_state(scorer.data, plain, work, scorer.budget.monitor, np.random.default_rng(0))
    plain_parts = (part for part in answer.variables if not tricks.uses_any(avoided, part))
    state.inherit([part for part in plain_parts if part.args], [])
    Schedule(state, Inline()).run()
    best = state.scorer.best
    most_bits = min(answer.bits + config.polishing.added_bits, config.polishing.most_restated_bits)
    return best.term if best.is_exact and best.bits <= most_bits else None


def _to_avoid(scorer: DescriptionScorer, answer: ProgramTerm) -> frozenset[Trick]:
    """Nothing, unless the answer has a trick that the function may not need."""
    data = scorer.data
    avoided: set[Trick] = set()
    if _lists_tokens(answer, token_number(data.vocabulary)):
        symbols = len(data.vocabulary)
        if _survives(scorer, answer, data.tokens, _shuffles(symbols)):
            avoided = {"naming symbols", "ordering tokens"}
        elif symbols >= _LEAST_SYMBOLS_FOR_ORDER:
            one_spare = np.minimum(data.tokens, symbols - 2)
            if _survives(scorer, answer, one_spare, _gaps(symbols)):
                avoided = {"naming symbols"}
    # A tagger must match computed values to sort or pair brackets, and seldom does so needlessly.
    if not data.is_tagging and (avoided or tricks.uses_any(["matching computed values"], answer)):
        avoided.add("matching computed values")
    if avoided and not any(part.op == "formula" and part.detail == "%" for part in answer.parts):
        avoided.add("dividing")
    return frozenset(avoided)


def _lists_tokens(answer: ProgramTerm, numbering: ProgramTerm) -> bool:
    """Whether it names symbols, other than to read their value or their place in the order."""
    return any(
        tricks.names_symbols(part) and part is not numbering and not tricks.reads_digits(part)
        for part in answer.parts
    )


def _shuffles(symbols: int) -> Iterator[np.ndarray]:
    """A rotation and a swap of the codes, of which every other renaming can be made."""
    codes = np.arange(symbols, dtype=np.int16)
    yield np.roll(codes, 1)
    yield np.concatenate([codes[1::-1], codes[2:]])


def _gaps(symbols: int) -> Iterator[np.ndarray]:
    """Renamings of all codes but the last that keep their order: a gap at the start, or later."""
    codes = np.arange(symbols, dtype=np.int16)
    for gap in (0, symbols // 2):
        yield codes + (codes >= gap).astype(np.int16)


def _survives(
    scorer: DescriptionScorer,
    answer: ProgramTerm,
    tokens: np.ndarray,
    renamings: Iterable[np.ndarray],
) -> bool:
    """Whether renaming the tokens leaves the answers as they are, or only renames them too."""
    if tokens.min() < 0:  # the vocabulary was too large to code whole
        return False
    before = scorer.evaluator.with_tokens(tokens).values(answer)[scorer.cells]
    for renaming in renamings:
        after = scorer.evaluator.with_tokens(renaming[tokens]).values(answer)[scorer.cells]
        is_token = (before >= 0) & (before < len(renaming)) & (not answer.is_number)
        renamed = np.where(is_token, renaming.take(before, mode="clip"), before)
        if not (np.array_equal(after, before) or np.array_equal(after, renamed)):
            return False
    # One answer for every input would survive anything.
    return bool(before.min() < before.max())
