"""How far a learned program was checked, from the comparisons that were really made."""

from collections.abc import Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from tprog.data.builtin.functions import Spec
from tprog.data.dataset import Dataset
from tprog.data.labels import has_label
from tprog.data.scores import Scores
from tprog.learning.counterexamples import Tested
from tprog.program.program import Checked, Program
from tprog.program.values import sort_tokens


def on_examples(program: Program, scored: Mapping[str, Dataset], symbolic: bool) -> Checked | None:
    """`scored` has, by name, the splits on which this very program was scored."""
    compared = {name: _compared(program, dataset) for name, dataset in scored.items()}
    longest = {name: max(map(len, inputs)) for name, inputs in compared.items() if inputs}
    if not longest:
        return None
    max_length = max(longest.values())
    held_out = max((length for name, length in longest.items() if name != "train"), default=None)
    inputs = list(chain.from_iterable(compared.values()))
    return Checked(
        max_length=max_length,
        how="held-out" if held_out == max_length else "training",
        symbols=sort_tokens(chain.from_iterable(inputs)) if symbolic else None,
        min_length=max(min(map(len, inputs)), 1) if symbolic else 1,
        held_out_length=held_out,
    )


def _compared(program: Program, dataset: Dataset) -> list[Sequence[str]]:
    """The inputs that got an answer and have a label to compare it with."""
    return [
        tokens
        for tokens, target in zip(dataset.sequences, dataset.targets, strict=True)
        if has_label(target) and not program.refuses(len(tokens))
    ]


def against_function(tested: Tested, spec: Spec, examples: Checked | None) -> Checked | None:
    """What the function's own tests add to the check on `examples`.

    The length stops at the stated one unless the program passed on every hard input.
    """
    verification = tested.verification
    program = tested.chosen.final
    first_failure = next(iter(tested.failures), None)
    if verification is None or verification.stopped:
        return examples and replace(examples, first_failure=first_failure)
    length = spec.max_length
    if program.refuses(length):
        length = program.max_length or length
    passed = {} if first_failure else tested.hard.agreed
    tried = tested.other_symbols.agreed | tested.other_symbols.failed
    checked = Checked(
        max_length=max([length, *map(len, passed)]),
        how="exhaustive" if verification.exhaustive and not passed else "sample",
        symbols=sort_tokens(spec.alphabet),
        min_length=spec.min_length,
        restricted=spec.domain.count(length) < len(spec.alphabet) ** length,
        hard_inputs=len(passed),
        first_failure=first_failure,
        other_symbols=sort_tokens(set(chain.from_iterable(tried)) - set(spec.alphabet)),
        fails_on_other_symbols=bool(tested.other_symbols.failed),
    )
    return replace(checked, max_length=None, how="proof") if tested.proved else checked


def error_rate(held_out: Scores) -> float:
    """By Laplace's rule of succession, since no finite sample shows that a program never errs."""
    errors = round((1 - held_out.accuracy) * held_out.count)
    return (errors + 1) / (held_out.count + 2)
