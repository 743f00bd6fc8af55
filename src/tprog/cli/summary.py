"""What `tprog learn` shows at its end."""

from dataclasses import replace
from pathlib import Path

from msgspec import UNSET, to_builtins

from tprog.analysis.metrics import FrontPoint, LearnerRecord, read_metrics
from tprog.api import Result
from tprog.api.program import python_file
from tprog.cli.display import print_code, print_scores, print_table, print_thresholds
from tprog.export.python.blocks import PythonFile
from tprog.program.describe import percent
from tprog.support.terminal import printable

_WHOLE_PROGRAM = 160  # lines; of a longer file, only the logic is shown
_LOGIC = 100
_OVERVIEW = 13
_ROUGH_TEST = 100  # examples; on fewer, chance moves a score by ten points
_STOPPED = {
    "time": "The time ran out, so this is the best program so far; --resume goes on.",
    "interrupt": "Interrupted, so this is the best program so far; --resume goes on.",
}
_LEARNERS = {"search": "The search", "text": "The text learner", "network": "The network"}


def print_summary(result: Result, folder: Path) -> None:
    metrics = read_metrics(result.metrics)
    about = result.program.provenance
    _print_program(python_file(result.program), folder / "program.py")
    print()
    if len(metrics.front) > 1:
        _print_front(metrics.front)
        print()
    splits = {"train": metrics.train, "valid": metrics.valid, "test": metrics.test}
    print_scores({name: to_builtins(scores) for name, scores in splits.items() if scores})
    print()
    if (confidence := metrics.confidence) is not UNSET:
        unit = " tokens" if result.program.kind == "tagging" else ""
        print_thresholds(to_builtins(confidence.rows), confidence.split + unit)
        print()
    remarks = [*map(_ran_or_not, metrics.learners), *about.notes]
    if metrics.test and metrics.test.examples < _ROUGH_TEST and metrics.verified is None:
        tested = _counted(metrics.test.examples, "example", "examples")
        remarks.append(f"The test score is rough, since it rests on {tested}.")
    remarks.append(_STOPPED.get(metrics.stopped_by or "", ""))
    if metrics.stage == "network" and (network := metrics.network) is not UNSET:
        remarks.append(
            f"The relaxed network scored {percent(network.relaxed_accuracy)} on validation; "
            f"discretising changed that by {-100 * network.discretising_loss:+z.2f} points."
        )
        if network.refining_gain:
            remarks.append(f"Refining then added {100 * network.refining_gain:.2f} points.")
    sizes = (
        _counted(metrics.lines, "line", "lines"),
        _counted(metrics.variables, "variable", "variables"),
        _counted(metrics.entries, "entry", "entries"),
    )
    seconds = metrics.seconds or 0
    remarks.append(f"Learned in {seconds:.1f} s: {', '.join(sizes)}. Saved in {folder}.")
    print("\n".join(printable(remark) for remark in remarks if remark))


def _ran_or_not(learner: LearnerRecord) -> str:
    name = _LEARNERS.get(learner.name, learner.name)
    return f"{name} {'ran' if learner.ran else 'did not run'}: {learner.why}."


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _print_program(file: PythonFile, path: Path) -> None:
    """The header is never cut, since nothing else says how far the program was checked."""
    lines = file.text().rstrip("\n").split("\n")
    if len(lines) > _WHOLE_PROGRAM:
        opening = replace(file, overview=file.overview[:_OVERVIEW])
        most = max(_LOGIC, len(file.header.split("\n")))
        shown = opening.through_logic().split("\n")[:most]
        lines = [
            *shown,
            "",
            printable(f"# ... and {len(lines) - len(shown):,} lines more in {path}"),
        ]
    print_code("\n".join(lines))


def _print_front(front: list[FrontPoint]) -> None:
    headings = ["entries", "variables", f"valid {front[0].measure}"]
    rows = [[f"{p.entries:,}", p.variables, percent(p.score)] for p in front]
    has_loss = any(point.loss is not UNSET for point in front)
    if has_loss:
        headings += ["all held out", "loss"]
    for row, point in zip(rows, front, strict=True):
        if point.held_out is not UNSET and point.loss is not UNSET:
            row += [percent(point.held_out), f"{point.loss:.4f}"]
        elif has_loss:
            row += ["", ""]
        row.append("<- chosen" if point.chosen else "")
    print_table([*headings, ""], rows, left=0)
    if has_loss:
        print("The choice weighs the size against the loss, an error on all held-out examples.")
    print("Entries count table cells, words, weights and variables; --max-entries caps them.")
