"""Whole runs of `tprog learn` on one job and on more: time, memory, and whether the programs agree.

    python benchmarks/cores.py                      the slowest built-in task, and two unsolved ones
    python benchmarks/cores.py --suites FOLDER      also the slowest tasks of the suites
    python benchmarks/cores.py longest_rising data.jsonl flare/parity --suites FOLDER --jobs 4

FOLDER is that of suites.py. Use an idle machine. With --repeats, the two kinds of run take turns
and the quickest of each counts. Memory is the peak of the sum over the run's processes.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tprog.support.compiling import loops_folder

EXAMPLES = 5_000
# A run on one job that takes longer than this should gain from a second.
LONG_SECONDS = 10
POLL_SECONDS = 0.5


def longest_rising(tokens):
    """For each position, the longest rising subsequence that ends there."""
    lengths = []
    for token in tokens:
        lower = (length for length, other in zip(lengths, tokens, strict=False) if other < token)
        lengths.append(1 + max(lower, default=0))
    return lengths


def halves_are_alike(tokens):
    """Whether the halves have a common subsequence of over half their length."""
    half = len(tokens) // 2
    row = [0] * (half + 1)
    for token in tokens[half:]:
        above = row
        row = [0]
        for i, other in enumerate(tokens[:half]):
            row.append(above[i] + 1 if token == other else max(above[i + 1], row[i]))
    return row[-1] > half / 2


# These have no short program, so the search spends its whole allowance.
UNSOLVED = {
    "longest_rising": (longest_rising, "0123456789"),
    "halves": (halves_are_alike, "abcd"),
}
USUAL = ["dyck2", *UNSOLVED]
USUAL_OF_SUITES = ["arc1d/1d_mirror", "mlregtest/04.04.LT.2.1.8", "mlregtest/16.16.Reg.0.0.9"]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    program: str
    accuracy: float


def write_task(name: str, folder: Path) -> Path:
    function, alphabet = UNSOLVED[name]
    rng = random.Random(0)
    path = folder / f"{name}.jsonl"
    with path.open("w") as file:
        for _ in range(EXAMPLES):
            tokens = rng.choices(alphabet, k=rng.randint(4, 20))
            target = function(tokens)
            field = "labels" if isinstance(target, list) else "label"
            print(json.dumps({"tokens": tokens, field: target}), file=file)
    return path


def arguments_for(name: str, suites: Path | None, scratch: Path) -> list[object]:
    if name in UNSOLVED:
        return [write_task(name, scratch)]
    if suites and (suites / name).is_dir():
        return [suites / name / "train.jsonl.gz", "--test", "none"]
    return [name]


def learn(*arguments: object) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tprog", "learn", *map(str, arguments), "-q", "-o", folder]
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        peak = 0
        while process.returncode is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children()]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
        seconds = time.perf_counter() - began
        if process.returncode:
            sys.exit(f"failed: {' '.join(command)}")
        accuracy = json.loads(Path(folder, "metrics.json").read_text())["valid"]["accuracy"]
        return Run(seconds, peak / 2**20, Path(folder, "program.py").read_text(), accuracy)


def learn_once_compiled(*arguments: object) -> Run:
    """Compiling happens once on a machine, so a run that did some is not counted."""
    compiled = set(loops_folder().glob("*/*"))
    run = learn(*arguments)
    return run if compiled == set(loops_folder().glob("*/*")) else learn(*arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="*", help="tasks, files or SUITE/TASK")
    parser.add_argument("--suites", type=Path, metavar="FOLDER")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=1)
    given = parser.parse_intermixed_args()
    print(f"| source | 1 job | {given.jobs} jobs | times as fast | memory | valid | programs |")
    print("| --- " * 7 + "|")
    pairs = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.sources or USUAL + (USUAL_OF_SUITES if given.suites else []):
            arguments = arguments_for(name, given.suites, Path(scratch))
            runs = [
                [learn_once_compiled(*arguments, "--jobs", jobs) for jobs in (given.jobs, 1)]
                for _ in range(given.repeats)
            ]
            many, one = map(min, zip(*runs, strict=True))
            pairs.append((one, many))
            print(
                f"| `{name}` | {one.seconds:.1f} s | {many.seconds:.1f} s "
                f"| {one.seconds / many.seconds:.2f} | {many.megabytes:.0f} MB "
                f"| {many.accuracy:.1%} "
                f"| {'equal' if one.program == many.program else 'DIFFERENT'} |",
                flush=True,
            )
    if long := [(one.seconds, many.seconds) for one, many in pairs if one.seconds > LONG_SECONDS]:
        alone, together = map(sum, zip(*long, strict=True))
        print(
            f"| those over {LONG_SECONDS} s | {alone:.1f} s | {together:.1f} s "
            f"| {alone / together:.2f} | | | |"
        )
    sys.exit(any(one.program != many.program for one, many in pairs))


if __name__ == "__main__":
    main()
