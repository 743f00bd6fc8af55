"""`tprog export`."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tprog.cli import options as o
from tprog.support.errors import TprogError, TprogWarning, did_you_mean

if TYPE_CHECKING:
    from tprog.api import Program

TARGETS = ("python", "javascript", "rasp", "weights", "softmax")
# The forms that a file's name suggests.
_SUFFIXES = {
    ".py": ("python",),
    ".js": ("javascript",),
    ".mjs": ("javascript",),
    ".rasp": ("rasp",),
    ".safetensors": ("weights", "softmax"),
}


def export(
    folder: o.Folder,
    to: Annotated[str, Option(metavar="|".join(TARGETS), help="The form to write.")] = "python",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    max_length: Annotated[
        int | None,
        Option(metavar="N", help="The longest input of the weights. [default: as in training]"),
    ] = None,
    alphabet: Annotated[
        str | None,
        Option(
            metavar="SYMBOLS",
            help="The tokens that weights or RASP cover, if the program takes any. "
            "[default: those of training]",
        ),
    ] = None,
    vocabulary: Annotated[
        Path | None,
        Option(metavar="FILE", help="Text on whose words the RASP of a text program will run."),
    ] = None,
) -> None:
    """Write Python, JavaScript, RASP or a Transformer's weights."""
    from tprog.api import load
    from tprog.support.files import write_atomically

    if to not in TARGETS:
        raise TprogError(f"--to cannot be {to!r}. {did_you_mean(to, TARGETS)}")
    if to in ("weights", "softmax") and output is None and sys.stdout.isatty():
        raise TprogError("Weights are binary. Name a file for them, as in -o model.safetensors.")
    if to in ("python", "javascript") and alphabet is not None:
        language = "Python" if to == "python" else "JavaScript"
        raise TprogError(f"{language} needs no list of tokens. Leave out --alphabet.")
    if to != "rasp" and vocabulary is not None:
        raise TprogError("--vocabulary is only for --to rasp.")
    program = load(folder)
    if output and to not in (named := _SUFFIXES.get(output.suffix.lower(), TARGETS)):
        note = f"{output} is written as {to}. For {output.suffix}, give --to {' or '.join(named)}."
        warnings.warn(note, TprogWarning, stacklevel=1)
    if to == "weights":
        content = program.to_weights(max_length, alphabet)
    elif to == "softmax":
        content = program.to_softmax(max_length, alphabet)
    elif to == "rasp":
        content = _rasp(program, alphabet, vocabulary).encode()
    elif to == "javascript":
        content = program.to_javascript().encode()
    else:
        content = program.to_python().encode()
    if output is None:
        sys.stdout.buffer.write(content)
    else:
        write_atomically(output, content)


def _rasp(program: "Program", alphabet: str | None, vocabulary: Path | None) -> str:
    from tprog.data.read.table import Request
    from tprog.data.read.text import whole_source
    from tprog.export.rasp import reads_forms
    from tprog.settings import ReadOptions

    if vocabulary is not None:
        lines = whole_source(vocabulary, Request(ReadOptions())).lines()
        return program.to_rasp(alphabet, "\n".join(line for _, line in lines))
    source = program.to_rasp(alphabet)
    if alphabet is None and reads_forms(program):
        warnings.warn(
            "RASP cannot look inside a token, so it can answer differently on words that the "
            "program does not list. Name the text that it will run on, with --vocabulary FILE.",
            TprogWarning,
            stacklevel=1,
        )
    return source
