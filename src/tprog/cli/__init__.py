"""The `tprog` command: a thin module for each subcommand, which imports its work when it runs."""

import atexit
import os
import signal
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer

from tprog.cli import (
    data,
    diff,
    evaluate,
    explain,
    export,
    learn,
    predict,
    report,
    reproduce,
    show,
    tasks,
    verify,
)
from tprog.cli.help import GroupedHelp
from tprog.cli.streams import prepare_streams
from tprog.support.errors import TprogError, TprogWarning
from tprog.support.garbage import collecting_seldom, skip_last_collection
from tprog.support.preemption import allow_breaking_imports
from tprog.support.terminal import printable
from tprog.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(cls=learn.LearnHelp)(learn.learn)
app.command(cls=GroupedHelp)(predict.predict)
app.command("eval", cls=GroupedHelp)(evaluate.evaluate)
app.command(cls=GroupedHelp)(tasks.tasks)
app.command(cls=GroupedHelp)(data.data)
app.command(cls=GroupedHelp)(show.show)
app.command(cls=GroupedHelp)(explain.explain)
app.command(cls=GroupedHelp)(report.report)
app.command(cls=GroupedHelp)(verify.verify)
app.command(cls=GroupedHelp)(diff.diff)
app.command(cls=GroupedHelp)(export.export)
app.command(cls=GroupedHelp)(reproduce.reproduce)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tprog {__version__}")
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn a short Python program that is exactly the model, from labelled sequences.

    Start with: tprog learn sort -o runs/sort
    """


@collecting_seldom()
def main() -> None:
    prepare_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    allow_breaking_imports()
    _show_warnings_plainly()
    atexit.register(skip_last_collection)
    try:
        try:
            app(prog_name="tprog")
        finally:
            sys.stdout.flush()
    except TprogError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory. Use less data, a smaller size or fewer --jobs.")
    except OSError as error:
        # Without this, Python would try again to flush standard output as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        place = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{place}.")


def _show_warnings_plainly() -> None:
    """Our warnings are messages to the user, so they are always shown, without a line of code."""
    usual_format = warnings.formatwarning

    def format_warning(message: Warning | str, *details: Any) -> str:
        if isinstance(message, TprogWarning):
            return f"Warning: {printable(str(message))}\n"
        return usual_format(message, *details)

    warnings.formatwarning = format_warning  # type: ignore[assignment]
    warnings.simplefilter("default", TprogWarning)


def _fail(message: str) -> NoReturn:
    lines = "\n".join(map(printable, message.split("\n")))
    print(f"Error: {lines}", file=sys.stderr)
    sys.exit(2)
