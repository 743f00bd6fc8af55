"""`tprog report`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from tprog.cli import options as o
from tprog.support.terminal import printable


def report(
    folder: o.Folder,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="[default: DIR/report.html]")
    ] = None,
    examples: Annotated[
        bool,
        Option("--examples/--no-examples", help="Whether the page quotes examples."),
    ] = True,
) -> None:
    """Write an offline HTML page that shows and runs the program."""
    from tprog.api.folder import REPORT_FILE, model_file
    from tprog.api.result import read_result
    from tprog.support.files import write_atomically
    from tprog.support.locking import locked

    model = model_file(folder)
    path = output or model.parent / REPORT_FILE
    # A run that ended meanwhile would be left with the report of the program that it replaced.
    with locked(model.parent) if output is None and model.is_file() else nullcontext():
        write_atomically(path, read_result(folder).report(quote_data=examples))
    print(printable(str(path)))
