"""`tprog diff`."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from tprog.cli import options as o
from tprog.cli.display import gap_of, or_unsure, print_json, print_table, spaced
from tprog.settings import ReadOptions

if TYPE_CHECKING:
    from tprog.analysis.diff import Change, MovedVote
    from tprog.api import Program

_LISTED = 20
# How many tokens are shown on either side of those whose tags changed.
_CONTEXT = 4
_HEADINGS = {"broken": "Broken", "mended": "Mended", "other": "Changed otherwise"}


@o.with_flags(*o.flags(ReadOptions))
def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="The folder of the earlier program.")],
    new: Annotated[Path, Argument(metavar="NEW", help="The folder of the later one.")],
    sources: o.Sources,
    json: o.Json = False,
    **options: Any,
) -> None:
    """List the answers and votes that differ between two programs."""
    import msgspec

    from tprog.api import load
    from tprog.api.auditing import difference
    from tprog.support.progress import ProgressDisplay

    programs = (load(old), load(new))
    with ProgressDisplay() as display:
        found = difference(*programs, o.one_or_all(sources), options, display)
    if json:
        print_json(msgspec.to_builtins(found))
        return
    print(
        f"{found.changed:,} of {found.examples:,} answers changed: "
        f"{found.mended:,} mended, {found.broken:,} broken."
    )
    for outcome, heading in _HEADINGS.items():
        if changes := [change for change in found.changes if change.outcome == outcome]:
            print(f"\n{heading}")
            _print_changes(changes, programs[1])
    if found.votes:
        print("\nThe votes that moved most, in log-odds")
        print_table(["vote", "for", "old", "new"], map(_vote_row, found.votes), left=2)


def _print_changes(changes: list["Change"], program: "Program") -> None:
    listed = changes[:_LISTED]
    if program.kind == "tagging" and program.provenance.alphabet is None:
        listed = [stretch for change in listed for stretch in _stretches(change)]
    gap = gap_of(program)
    rows = (
        [spaced(cell, gap) for cell in (c.expected, or_unsure(c.old), or_unsure(c.new), c.tokens)]
        for c in listed
    )
    print_table(["right", "old", "new", "input"], rows, left=4)
    if len(changes) > _LISTED:
        print(f"... and {len(changes) - _LISTED:,} more, which --json lists.")


def _stretches(change: "Change") -> Iterator["Change"]:
    """Each run of words whose tags changed, in brackets among its neighbours."""
    from msgspec.structs import replace

    tokens = change.tokens
    runs = itertools.groupby(range(len(tokens)), lambda at: change.old[at] != change.new[at])
    for places in (list(run) for has_changed, run in runs if has_changed):
        run = slice(places[0], places[-1] + 1)
        before = tokens[: run.start][-_CONTEXT:]
        after = tokens[run.stop :][:_CONTEXT]
        yield replace(
            change,
            tokens=[*before, f"[{' '.join(tokens[run])}]", *after],
            expected=change.expected[run],
            old=change.old[run],
            new=change.new[run],
        )


def _vote_row(vote: "MovedVote") -> list[object]:
    pairs = [f"{name} = {value}" for name, value in zip(vote.inputs, vote.values, strict=False)]
    name = ", ".join(pairs or vote.inputs) or "bias"
    return [name, vote.label, f"{vote.old:+.2f}", f"{vote.new:+.2f}"]
