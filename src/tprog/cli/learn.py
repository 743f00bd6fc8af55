"""`tprog learn`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tprog.cli import options as o
from tprog.cli.help import GroupedHelp
from tprog.settings import Options, ReadOptions, Settings
from tprog.settings.declaration import GROUPS, LEARNING, RUNNING


class LearnHelp(GroupedHelp):
    """It begins with what most people need."""

    first_heading = "Common options"
    groups = GROUPS
    other_heading = RUNNING
    leading = (
        "output",
        "time",
        "max_entries",
        "method",
        "text_column",
        "label_column",
        "test",
        "seed",
        "overwrite",
        "resume",
    )


@o.with_flags(*o.flags(ReadOptions), *o.flags(Settings), *o.flags(Options))
def learn(
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the result.")
    ],
    sources: o.Sources = [],  # noqa: B006 - a teacher needs none
    valid: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Validation data. [default: a tenth of the source]",
            rich_help_panel=LEARNING,
        ),
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="FILE|none", help="Test data. [default: a tenth of the source]"),
    ] = None,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    quiet: o.Quiet = False,
    **options: Any,
) -> None:
    """Learn a program, and show its scores and its code.

    \b
    tprog learn sort -o runs/sort
    tprog learn tickets.csv -o runs/tickets
    tprog learn rules.py:parity --alphabet 01 --max-length 8 -o runs/parity

    A function is called with one list of strings, such as ['1', '0'].
    """
    from tprog import api
    from tprog.cli.interrupts import stopping_gently
    from tprog.cli.summary import print_summary
    from tprog.support.progress import ProgressDisplay

    display = ProgressDisplay(quiet)
    with stopping_gently(display), display:
        result = api.learn(
            o.one_or_all(sources),
            valid=o.one_or_all(valid),
            test=o.one_or_all(test),
            output=output,
            overwrite=overwrite,
            resume=resume,
            progress=display,
            **options,
        )
    print_summary(result, output)
