"""Whole runs of `tprog learn`: time to 99.9%, two jobs against one, growth, memory and start-up.

python benchmarks/learning.py [race] [jobs] [growth] [startup]
python benchmarks/learning.py tasks [--method atp] [--seeds 0 1 2] [--tasks sort hist]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tprog.data.builtin.tasks import TASKS
from tprog.experiments.papers import EXPERIMENTS

TPROG = [sys.executable, "-m", "tprog"]
GOAL = 0.999


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    metrics: dict
    physical_lines: int

    @property
    def accuracy(self) -> float:
        return (self.metrics["test"] or self.metrics["valid"])["accuracy"]

    def __str__(self) -> str:
        split = "test" if self.metrics["test"] else "valid"
        return (
            f"{self.seconds:6.1f} s {self.megabytes:5.0f} MB {self.accuracy:8.2%} {split:5} "
            f"{self.metrics['lines']:5} lines"
        )


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of a process, its start-up included."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def learn(*arguments: object) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = timed([*TPROG, "learn", *map(str, arguments), "-q", "-o", folder])
        metrics = json.loads(Path(folder, "metrics.json").read_text())
        program = Path(folder, "program.py").read_text(encoding="utf-8")
        return Run(seconds, megabytes, metrics, len(program.splitlines()))


def race() -> None:
    print("Time to 99.9% on sort: steps double until validation reaches it, and all tries count")
    for method in ("tp", "atp"):
        total = 0.0
        for steps in (2_000, 4_000, 8_000, 16_000):
            run = learn("sort", "--method", method, "--steps", steps, "--restarts", 2)
            total += run.seconds
            if reached := run.metrics["valid"]["accuracy"] >= GOAL:
                break
        verdict = "reached" if reached else "not reached"
        print(f"  {method:5}{verdict} after {total:.1f} s; last try, {steps} steps: {run}")
    run = learn("sort")
    print(
        f"  auto {'reached' if run.metrics['valid']['accuracy'] >= GOAL else 'not reached'}: {run}"
    )


def jobs() -> None:
    print("Two jobs against one: most_freq, atp, 4 restarts of 4,000 steps")
    command = ("most_freq", "--method", "atp", "--restarts", 4, "--steps", 4_000, "--jobs")
    one, two = learn(*command, 1), learn(*command, 2)
    print(f"  1 job  {one}\n  2 jobs {two}\n  {one.seconds / two.seconds:.2f} times as fast")


def growth() -> None:
    print("Growth: sorting five symbols, from JSON Lines; atp takes 2 restarts of 500 steps")
    with tempfile.TemporaryDirectory() as folder:
        for count, length in ((5_000, 8), (50_000, 8), (5_000, 32)):
            rng, file = random.Random(0), Path(folder, "sort.jsonl")
            inputs = (rng.choices("01234", k=rng.randint(1, length)) for _ in range(count))
            rows = (json.dumps({"tokens": tokens, "labels": sorted(tokens)}) for tokens in inputs)
            file.write_text("\n".join(rows))
            for method in (["auto"], ["atp", "--restarts", 2, "--steps", 500]):
                run = learn(file, "--method", *method)
                print(f"  {method[0]:5}{count:7,} examples of up to {length:2} tokens: {run}")


def startup() -> None:
    print("Start-up, median of 9")
    example = str(Path(__file__).parents[1] / "examples" / "sort")
    commands = {
        "bare Python": [sys.executable, "-c", "pass"],
        "tprog --help": [*TPROG, "--help"],
        "tprog predict": [*TPROG, "predict", example, "3 1 2"],
    }
    for name, command in commands.items():
        print(f"  {name:14}{statistics.median(timed(command)[0] for _ in range(9)):6.2f} s")


def tasks(names: list[str], method: str, seeds: list[int]) -> None:
    for name in names:
        for seed in seeds:
            run = learn(name, "--method", method, "--seed", seed)
            verified = (run.metrics["verified"] or {}).get("summary", "")
            remark = verified or beside_the_paper(run, name, method)
            print(f"{name:12}{method:5}seed {seed:<4}{run}  {remark}", flush=True)


def beside_the_paper(run: Run, task: str, method: str) -> str:
    """Accuracies are compared at the paper's two decimals, and its lines are physical lines."""
    for entry in EXPERIMENTS["table5"].entries:
        if (entry.data.name, entry.method) == (task, method) and entry.published:
            accuracy, lines = entry.published.values()
            reached = round(100 * run.accuracy, 2) >= accuracy and run.physical_lines < lines
            return (
                f"{run.physical_lines:5} physical lines; the paper: {accuracy:6.2f}% in {lines:4}: "
                f"{'reached' if reached else 'NOT reached'}"
            )
    return ""


def main() -> None:
    parts = {"race": race, "jobs": jobs, "growth": growth, "startup": startup}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--tasks", nargs="+", default=list(TASKS))
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    given = parser.parse_args()
    parts["tasks"] = lambda: tasks(given.tasks, given.method, given.seeds)
    # Compiling happens once on a machine, so it is kept out of the figures.
    learn("sort", "--max-length", 3)
    learn("sort", "--max-length", 3, "--method", "atp", "--steps", 1, "--restarts", 1, "--refine")
    for name in given.parts:
        parts[name]()


if __name__ == "__main__":
    main()
