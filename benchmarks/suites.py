"""How often `tprog learn` finds the algorithm, on suites of tasks that others wrote.

    python benchmarks/suites.py FOLDER                       every suite
    python benchmarks/suites.py FOLDER mips flare/parity     some suites and tasks
    python benchmarks/suites.py FOLDER 'mlregtest/04.*' --show

FOLDER holds SUITE/TASK/train.jsonl.gz and test.jsonl.gz (see docs/search.md), or a whole suite
as SUITE.jsonl.gz. The command sees only the training file.

A task is right if `program.py`, in a bare interpreter, gets every test input right.
Accuracy is the share of test inputs whose whole answer is right.

On a busy machine, `--cpu-time` replaces the limit on the clock with one on CPU time, past which
the task is ended and counts as wrong. `--warm` spares each of many small tasks the start-up.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import IO, Any

import psutil

FUNCTIONS = Path(__file__).with_name("suite_functions.py")
# Tasks that are also learned from a function, with the options that say which inputs it takes.
AS_FUNCTIONS = {"chomsky/modular_arithmetic": ["--alphabet", "01234+-*", "--max-length", "40"]}
# The field of an example that holds its answer. Tasks with any other are left out.
ANSWER_FIELDS = ("label", "labels", "output")
# A suite in one file: a line for each task, with its `train` and `test` as [input, output] pairs.
PACKED = "*.jsonl.gz"
POLL_SECONDS = 0.1

# Prints an answer a line: null where the program raises. It ends when its CPU time is spent.
ANSWERER = """
import json, resource, runpy, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[2]),) * 2)
run = runpy.run_path(sys.argv[1])["run"]
for tokens in json.load(sys.stdin):
    try:
        answer = run(tokens)
    except Exception:
        answer = None
    print(json.dumps(answer), flush=True)
"""


@dataclass(frozen=True)
class Task:
    """`source` is what `tprog learn` is given."""

    suite: str
    name: str
    source: list[str]
    test: Path

    @property
    def title(self) -> str:
        return f"{self.suite}/{self.name}"


@dataclass(frozen=True)
class Outcome:
    """A line of the results file. The times and the memory are those of learning."""

    suite: str
    name: str
    seed: int
    seconds: float
    cpu_seconds: float
    megabytes: float
    accuracy: float = 0.0
    variables: int = 0
    lines: int = 0
    remark: str = ""

    @property
    def right(self) -> bool:
        return self.accuracy == 1


def read_examples(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def answer_field(test: Path) -> str | None:
    with gzip.open(test, "rt", encoding="utf-8") as file:
        example = json.loads(next(file))
    return next((field for field in ANSWER_FIELDS if field in example), None)


def find_tasks(folder: Path) -> list[Task]:
    tasks = []
    for test in sorted(folder.resolve().glob("*/*/test.jsonl.gz")):
        if answer_field(test) is None:
            continue
        suite, name = test.parent.parts[-2:]
        tasks.append(Task(suite, name, [str(test.with_name("train.jsonl.gz"))], test))
        if options := AS_FUNCTIONS.get(f"{suite}/{name}"):
            tasks.append(Task("functions", name, [f"{FUNCTIONS}:{name}", *options], test))
    return sorted(tasks, key=lambda task: task.suite)


def unpack_tasks(folder: Path, scratch: Path) -> list[Task]:
    """The tasks of packed suites, each written out under `scratch` as the other suites are."""
    for packed in folder.glob(PACKED):
        for task in read_examples(packed):
            home = scratch / packed.name.partition(".")[0] / task["name"]
            home.mkdir(parents=True)
            for split in ("train", "test"):
                lines = (json.dumps({"tokens": x, "output": y}) + "\n" for x, y in task[split])
                (home / f"{split}.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode()))
    return find_tasks(scratch)


def is_named(task: Task, pattern: str) -> bool:
    return any(fnmatch(name, pattern) for name in (task.suite, task.name, task.title))


def warm_up() -> None:
    """Import and compile, in this process, what a small task needs."""
    import tprog
    import tprog.cli

    tprog.learn([([1, 2, 3], [2, 3]), ([5, 4], [4])], jobs=1)


def fork(command: list[str], log: IO[str]) -> psutil.Process:
    """The command's own `main`, in a copy of this process."""
    if child := os.fork():
        return psutil.Process(child)
    status = 1
    try:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(log.fileno(), 2)
        sys.argv = command
        status = sys.modules["tprog.cli"].main() or 0
    except SystemExit as error:
        status = int(error.code or 0)
    finally:
        os._exit(status)


def measure(
    command: list[str], log: Path, args: argparse.Namespace
) -> tuple[int, dict[str, float]]:
    """The command's exit status, and what it and its worker processes used together."""
    began = time.monotonic()
    with log.open("w") as file:
        if args.warm:
            process = fork(command, file)
        else:
            process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=file)
    if args.cpu_time:
        process.rlimit(psutil.RLIMIT_CPU, (args.cpu_time, args.cpu_time))
    peak = 0
    while True:
        ended, status, usage = os.wait4(process.pid, os.WNOHANG)
        if ended:
            break
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(POLL_SECONDS)
    return os.waitstatus_to_exitcode(status), {
        "seconds": time.monotonic() - began,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": peak / 1e6,
    }


def as_text(answer: Any) -> Any:
    return list(map(str, answer)) if isinstance(answer, list) else str(answer)


def score(program: Path, test: Path, cpu_seconds: int) -> tuple[float, str]:
    """The accuracy and a remark. An input that there was no time for counts as wrong."""
    field = answer_field(test)
    examples = sorted(read_examples(test), key=lambda example: len(example["tokens"]))
    printed = subprocess.run(
        [sys.executable, "-I", "-S", "-c", ANSWERER, str(program), str(cpu_seconds)],
        input=json.dumps([example["tokens"] for example in examples]),
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    answers = [as_text(json.loads(line)) for line in printed.split("\n")[:-1]]
    pairs = zip(examples, answers, strict=False)
    wrong = [example for example, answer in pairs if answer != example[field]]
    remarks = []
    if wrong:
        remarks.append(f"first wrong at {len(wrong[0]['tokens'])} tokens")
    if len(answers) < len(examples):
        remarks.append(f"answered only {len(answers)} of {len(examples)}, {len(wrong)} wrongly")
    return (len(answers) - len(wrong)) / len(examples), "; ".join(remarks)


def run_task(task: Task, runs: Path, args: argparse.Namespace) -> Outcome:
    folder = runs / task.title
    folder.parent.mkdir(parents=True, exist_ok=True)
    command = [args.tprog, "learn", *task.source, "-o", str(folder), "--overwrite", "--quiet"]
    command += ["--test", "none", "--seed", str(args.seed)]
    if not args.cpu_time:
        command += ["--time", str(args.time)]
    if jobs := (1 if args.side_by_side or args.cpu_time else args.jobs):
        command += ["--jobs", str(jobs)]
    log = folder.with_name(f"{folder.name}.log")
    status, usage = measure(command, log, args)
    if status != 0:
        error = log.read_text().strip().rpartition("\n")[2]
        return Outcome(task.suite, task.name, args.seed, **usage, remark=f"exit {status}: {error}")
    metrics = json.loads((folder / "metrics.json").read_text())
    accuracy, remark = score(folder / "program.py", task.test, args.scoring_time)
    if metrics["stopped_by"] == "time":
        remark = f"{remark}; out of time".removeprefix("; ")
    return Outcome(
        task.suite,
        task.name,
        args.seed,
        **usage,
        accuracy=accuracy,
        variables=metrics["variables"],
        lines=metrics["lines"],
        remark=remark,
    )


def read_results(path: Path | None, seed: int) -> dict[tuple[str, str], Outcome]:
    lines = path.read_text().splitlines() if path and path.exists() else []
    outcomes = (Outcome(**json.loads(line)) for line in lines)
    return {(each.suite, each.name): each for each in outcomes if each.seed == seed}


def print_outcome(title: str, each: Outcome) -> None:
    print(
        f"{title:42} {'right' if each.right else 'WRONG'} {each.accuracy:8.1%} {each.variables:9}"
        f" {each.lines:5} {each.seconds:6.1f} {each.cpu_seconds:6.1f} {each.megabytes:5.0f}"
        f"  {each.remark}".rstrip(),
        flush=True,
    )


def print_summary(outcomes: list[Outcome]) -> None:
    print(f"\n{'suite':10} {'right':>8}  mean accuracy  wall s   CPU s  most MB")
    for suite, group in groupby(outcomes, key=lambda each: each.suite):
        part = list(group)
        right = f"{sum(each.right for each in part)} of {len(part)}"
        print(
            f"{suite:10} {right:>8} {mean(each.accuracy for each in part):14.1%}"
            f" {sum(each.seconds for each in part):7.0f}"
            f" {sum(each.cpu_seconds for each in part):7.0f}"
            f" {max(each.megabytes for each in part):8.0f}"
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path)
    add("names", nargs="*", help="suites, tasks or SUITE/TASK; * stands for anything")
    add("--time", type=float, default=60, help="seconds for learning each task")
    add("--cpu-time", type=int, help="CPU seconds instead, with one job")
    add("--warm", action="store_true", help="fork each run from a process that has started up")
    add("--jobs", type=int)
    add("--seed", type=int, default=0)
    add("--side-by-side", action="store_true", help="two tasks at once, with one job each")
    add("--scoring-time", type=int, default=120, help="CPU seconds for each program.py")
    add("--show", action="store_true", help="print each program")
    add("--keep", type=Path, help="a folder for the runs")
    add("--results", type=Path, help="a file to add results to; tasks in it are not run again")
    add("--tprog", default=str(Path(sys.executable).with_name("tprog")), help="another version")
    return parser.parse_intermixed_args()


def main() -> None:
    args = parse_arguments()
    if args.warm:
        warm_up()
    with tempfile.TemporaryDirectory() as unpacked:
        run_tasks(find_tasks(args.folder) + unpack_tasks(args.folder, Path(unpacked)), args)


def run_tasks(tasks: list[Task], args: argparse.Namespace) -> None:
    patterns = args.names or ["*"]
    for pattern in patterns:
        if not any(is_named(task, pattern) for task in tasks):
            sys.exit(f"{args.folder} has no suite or task {pattern!r}.")
    tasks = [task for task in tasks if any(is_named(task, pattern) for pattern in patterns)]
    earlier = read_results(args.results, args.seed)
    outcomes = []
    print(f"{'task':48} accuracy variables lines wall s  CPU s    MB")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(2 if args.side_by_side else 1) as pool,
    ):
        runs = args.keep or Path(scratch)

        def outcome_of(task: Task) -> Outcome:
            if (task.suite, task.name) in earlier:
                return earlier[task.suite, task.name]
            outcome = run_task(task, runs, args)
            if args.results:
                with args.results.open("a") as file:
                    file.write(json.dumps(asdict(outcome)) + "\n")
            return outcome

        for task, outcome in zip(tasks, pool.map(outcome_of, tasks), strict=True):
            outcomes.append(outcome)
            print_outcome(task.title, outcome)
            program = runs / task.title / "program.py"
            if args.show and program.exists():
                print(program.read_text(encoding="utf-8"))
    print_summary(outcomes)


if __name__ == "__main__":
    main()
