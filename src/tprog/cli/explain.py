"""`tprog explain`."""

import shutil
from typing import Annotated

from typer import Argument

from tprog.cli import options as o
from tprog.cli.display import is_coloured, print_json


def explain(
    folder: o.Folder,
    text: Annotated[list[str], Argument(metavar="TEXT", help="One input.")],
    json: o.Json = False,
) -> None:
    """Show every variable's value on an input, and why a label won."""
    import msgspec

    from tprog.analysis.display import as_text
    from tprog.api import load

    explanation = load(folder).explain(" ".join(text))
    if json:
        print_json(msgspec.to_builtins(explanation))
    else:
        print(as_text(explanation, shutil.get_terminal_size().columns, is_coloured()))
