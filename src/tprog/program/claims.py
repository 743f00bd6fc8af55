"""What is said about a program's origin and checks, in the same words wherever it is shown."""

from collections.abc import Collection, Sequence
from typing import assert_never

from tprog.program.describe import percent
from tprog.program.graph import min_confidence
from tprog.program.program import Checked, Program
from tprog.program.quoting import literal, visible
from tprog.program.syntax import Scores

# How the summary of a sampled verification ends when it stands alone.
OTHERS_UNCHECKED = "; other inputs are unchecked."
# More symbols, or a longer failing input, would swamp the header.
_LISTED_TOKENS = 32


def header(program: Program) -> list[str]:
    """Sentences on a program's origin, checks and limits, each safe to put in a comment."""
    about = program.provenance
    lines = []
    if about.version:
        source = f" from {about.source}" if about.source else ""
        lines.append(f"Learned by tprog {about.version}{source}, with method {about.method}.")
    if about.examples and about.lengths:
        low, high = about.lengths
        span = f"{low}" if low == high else f"{low} to {high}"
        lines.append(f"Data: {about.examples:,} examples of {span} tokens, hash {about.data_hash}.")
    if about.accuracy:
        scores = ", ".join(f"{name} {percent(value)}" for name, value in about.accuracy.items())
        lines.append(f"Accuracy: {scores}.")
    if least := min_confidence(program):
        lines.append(
            f"Below a probability of {least:g}, its Python and JavaScript answer that they are "
            "unsure. Its scores, its explanations and other exports take the likeliest label."
        )
    return [*map(visible, [*lines, *about.notes]), *checks(program)]


def checks(program: Program) -> list[str]:
    """The part of the header that says how far the program was checked, and what was found."""
    checked = checked_extent(program)
    lines = []
    if verified := program.provenance.verified:
        lines.append(f"Verification: {verified.replace(OTHERS_UNCHECKED, '.')}")
    if checked is None:
        lines.append("No check of it is recorded, for any length or symbol.")
    else:
        lines += _findings(program, checked)
        lines.append(_extent(checked, has_test="test" in program.provenance.accuracy))
        lines += [_new_symbols(checked), _unchecked(program, checked)]
        if checked.cut_short:
            lines.append("The run was cut short, so the program is not verified beyond that.")
    if program.windowed:
        lines.append(f"It reads input in windows of {program.max_length} tokens.")
    elif program.max_length is not None:
        lines.append(f"It refuses input of more than {program.max_length} tokens.")
    return [visible(line) for line in lines if line]


def checked_extent(program: Program) -> Checked | None:
    """The record of its checks. For a model saved without one, what its scores show."""
    about = program.provenance
    if about.checked is None and about.accuracy and about.lengths:
        longest = about.lengths[1]
        if program.refuses(longest):
            longest = program.max_length or longest
        shortest = min(max(about.lengths[0], 1), longest) if about.alphabet else 1
        return Checked(longest, "training", about.alphabet, min_length=shortest)
    return about.checked


def note_on_lengths(program: Program, lengths: Collection[int]) -> str | None:
    """What to tell someone whose inputs have these lengths, if some are not among those checked."""
    checked = checked_extent(program)
    if checked is None or checked.max_length is None:
        return None
    if max(lengths, default=0) <= checked.max_length:
        if not any(0 < length < checked.min_length for length in lengths):
            return None
        return (
            f"Some input is shorter than the {checked.min_length:,} tokens from which this program "
            "was checked, so its answer there is unchecked."
        )
    note = f"Some input is longer than the {checked.max_length:,} tokens up to which this program "
    if checked.first_failure and len(checked.first_failure) > checked.max_length:
        return f"{note}was checked. It is known to fail at {len(checked.first_failure):,} tokens."
    return f"{note}was checked, so its answer there is unchecked."


def _findings(program: Program, checked: Checked) -> list[str]:
    lines = []
    if checked.restricted:
        lines.append("Those are inputs of the task's form, not every string of its symbols.")
    if checked.hard_inputs:
        lines.append(
            f"It also agrees on a sample of {checked.hard_inputs:,} hard inputs, such as long "
            "ones, runs, ties and near misses."
        )
    failure = checked.first_failure
    if failure and not program.refuses(len(failure)):
        quoted = f": {_listed(failure)}" if len(failure) <= _LISTED_TOKENS else ""
        tokens = "1 token" if len(failure) == 1 else f"{len(failure):,} tokens"
        lines.append(f"It is wrong on some input. The shortest found has {tokens}{quoted}.")
    return lines


def _new_symbols(checked: Checked) -> str:
    if not checked.other_symbols:
        return ""
    verdict = "is wrong on some" if checked.fails_on_other_symbols else "agrees on a sample of"
    return f"It {verdict} inputs with the new symbols {_listed(checked.other_symbols)}."


def _extent(checked: Checked, has_test: bool) -> str:
    over = f" over {_symbols(checked.symbols)}" if checked.symbols else ""
    if checked.max_length is None:
        return f"Proved equal to the task's written program on inputs of every length{over}."
    inputs = f"of {_lengths(checked.min_length, checked.max_length)} tokens{over}"
    held_out = "held-out" if has_test else "validation"
    caveat = "" if has_test else " Validation helped to choose it, so it is no independent test."
    match checked.how:
        case "proof" | "exhaustive":
            return f"Checked on all {'such ' if checked.restricted else ''}inputs {inputs}."
        case "sample":
            return f"Checked on a sample of inputs {inputs}."
        case "held-out":
            return f"Checked on training and {held_out} examples {inputs}.{caveat}"
        case "training":
            length = checked.held_out_length
            aside = f", and on {held_out} ones of up to {length:,}" if length else ""
            return f"Checked on examples that it learned from, {inputs}{aside}."
        case _:
            assert_never(checked.how)


def _lengths(shortest: int, longest: int) -> str:
    if shortest <= 1:
        return f"up to {longest:,}"
    return f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"


def _unchecked(program: Program, checked: Checked) -> str:
    reads_text = isinstance(program.readout, Scores)
    unseen = "words" if reads_text else "tokens"
    others = "other symbols" if checked.symbols else f"unseen {unseen}"
    lacks_short = checked.min_length > 1 and checked.max_length is not None
    rest = f"shorter input and {others}" if lacks_short else others
    if checked.max_length is None or program.refuses(checked.max_length + 1):
        return f"{rest.capitalize()} are unchecked."
    if checked.first_failure and len(checked.first_failure) > checked.max_length:
        return f"Longer input can be wrong, and {rest} are unchecked."
    return f"{'Shorter or longer' if lacks_short else 'Longer'} input and {others} are unchecked."


def _symbols(symbols: Sequence[str]) -> str:
    if len(symbols) <= _LISTED_TOKENS:
        return f"the symbols {_listed(symbols)}"
    if list(symbols) == [str(number) for number in range(len(symbols))]:
        return f"the numbers 0 to {len(symbols) - 1}"
    return f"the {len(symbols):,} symbols that model.json lists as checked"


def _listed(tokens: Sequence[str]) -> str:
    """With spaces between them, and in quotes unless all are letters and digits."""
    is_plain = all(token.isalnum() for token in tokens)
    return " ".join(tokens if is_plain else map(literal, tokens))
