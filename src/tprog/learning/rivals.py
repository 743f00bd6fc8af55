"""With few examples: a short input on which programs that all fit them disagree."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tprog.learning.selection import Scored
from tprog.program.interpreter import predict_all
from tprog.program.program import Program
from tprog.support.errors import TprogError

_LONGEST = 16
_INPUTS_OF_EACH_LENGTH = 40


def note_on_rivals(chosen: Scored, offered: Sequence[Scored], seed: int) -> str | None:
    """Names the example to add, if another program of about this length fits and differs."""
    rivals = [each.program for each in offered if each is not chosen and each.exact]
    if not rivals or not chosen.exact:
        return None
    inputs = list(_inputs(chosen.problem.train.sequences, np.random.default_rng(seed)))
    try:
        mine, *others = (predict_all(each, inputs) for each in (chosen.final, *rivals))
    except TprogError:  # a number or an output passed its limit
        return None
    for tokens, answer, *theirs in zip(inputs, mine, *others, strict=True):
        if differing := [other for other in theirs if other != answer]:
            return (
                f"Programs of about this length fit the examples but disagree. On "
                f"{_shown(tokens, chosen.final)} this one gives {_shown(answer, chosen.final)}, "
                f"and another {_shown(differing[0], chosen.final)}. Add that input as an example."
            )
    return None


def _inputs(examples: Sequence[Sequence[str]], rng: np.random.Generator) -> Iterator[list[str]]:
    """Inputs that look like the examples, the shortest first: parts of them, changed a little."""
    tokens = list(chain.from_iterable(examples))
    shortest = min((len(each) for each in examples if each), default=_LONGEST)
    for length in range(min(shortest, _LONGEST), _LONGEST + 1) if tokens else ():
        for _ in range(_INPUTS_OF_EACH_LENGTH):
            drawn = list(examples[int(rng.integers(len(examples)))])
            if len(drawn) == length:
                drawn[rng.integers(length)] = tokens[rng.integers(len(tokens))]
            while len(drawn) > length:
                del drawn[rng.integers(len(drawn))]
            while len(drawn) < length:
                drawn.insert(rng.integers(len(drawn) + 1), tokens[rng.integers(len(tokens))])
            yield drawn


def _shown(answer: Any, program: Program) -> str:
    items = answer if isinstance(answer, list) else [answer]
    return f'"{program.gap.join(map(str, items))}"'
