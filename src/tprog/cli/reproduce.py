"""`tprog reproduce`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tprog.cli import options as o
from tprog.settings import Options, ReadOptions, Settings
from tprog.support.errors import TprogError


@o.with_flags(
    *o.flags(ReadOptions, "data_dir"),
    *o.flags(Settings, "jobs", "scheduler"),
    *o.flags(Options, "backend", "device"),
)
def reproduce(
    name: Annotated[
        str, Argument(metavar="NAME", help="table1 to table5, figure1, case-study, or all.")
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="DIR", help="The folder for the results."),
    ] = None,
    protocol: Annotated[
        str, Option(metavar="quick|paper", help="paper runs the published budget and grid.")
    ] = "quick",
    rows: Annotated[
        str | None, Option(metavar="NAMES", help="Only these tasks or data sets: sort,hist.")
    ] = None,
    seeds: Annotated[
        int | None, Option(metavar="N", help="Seeds for each model. [default: the protocol's]")
    ] = None,
    grid: Annotated[
        bool, Option("--grid/--no-grid", help="With paper: try every size, or the published one.")
    ] = True,
    vectors: Annotated[
        str, Option(metavar="FILE|glove|none", help="Word vectors for the text experiments.")
    ] = "glove",
    estimate: Annotated[
        bool, Option("--estimate", help="Only say how long it would take; needs no -o.")
    ] = False,
    overwrite: o.Overwrite = False,
    resume: o.Resume = False,
    quiet: o.Quiet = False,
    **options: Any,
) -> None:
    """Run a paper's experiment, and show our figures beside theirs."""
    from tprog.cli.interrupts import stopping_gently
    from tprog.experiments import running
    from tprog.experiments.protocols import Protocol
    from tprog.support.progress import ProgressDisplay

    hardware = {name: options[name] for name in ("backend", "device") if options[name]}
    settings = Settings(jobs=options["jobs"], scheduler=options["scheduler"], network=hardware)
    request = running.Request(
        name,
        Protocol(protocol, seeds, grid),
        tuple((rows or "").replace(",", " ").split()),
        None if vectors == "none" else vectors,
        options["data_dir"],
        hardware,
    )
    display = ProgressDisplay(quiet)
    with stopping_gently(display), display:
        if estimate:
            shown = running.estimate(request, display, settings.jobs)
        elif output is None:
            raise TprogError("Name a folder for the results with --output (-o), or add --estimate.")
        else:
            folder = running.output_folder(output, name, overwrite, resume)
            tables = running.reproduce(request, folder, display, settings.jobs, settings.scheduler)
            shown = "\n".join(tables)
    print(shown.rstrip())
