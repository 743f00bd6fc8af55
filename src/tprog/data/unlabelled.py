"""Input to predict on. This imports far less than `sources`, for a quick start."""

import os
from dataclasses import replace
from pathlib import Path
from typing import IO

from tprog.data.options import ReadOptions
from tprog.data.readers.file import read_file
from tprog.data.readers.lines import PLAIN
from tprog.data.readers.rows import Request
from tprog.monitor import Monitor
from tprog.program.program import Program
from tprog.program.text import TOKENIZERS


def read_unlabelled(
    source: str | os.PathLike[str] | IO[bytes],
    program: Program,
    options: ReadOptions | None = None,
    monitor: Monitor | None = None,
) -> list[list[str]]:
    """The tokens of every row or line, in order. Any labels are ignored."""
    request = Request.expecting(options, program.kind, program.labels, program.tokenizer)
    file = Path(source) if isinstance(source, str | os.PathLike) else source
    rows = read_file(file, replace(request, labelled=False, symbols=frozenset(program.alphabet)))
    found, remarks = rows.report.found, rows.report.remarks
    if monitor and PLAIN not in found:
        monitor.note("; ".join([f"Read as: {', '.join(found)}", *remarks]))
    split = TOKENIZERS[program.tokenizer]
    return [split(given) if isinstance(given, str) else given for given in rows.inputs]
