"""Accuracy, size and time on text, beside a TF-IDF linear SVM or a CRF.

    python benchmarks/text.py DATA_FOLDER [SET ...]
    python benchmarks/text.py DATA_FOLDER [SET ...] --study small|teacher|update|scaling

Our scores come from running the exported `program.py` on the test split: accuracy, or F1 for
entities. Times include reading the vectors, but not the data. The peers use no vectors.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from text_peers import fit_peer
from text_sets import SCALED, SETS, VECTORS, Made, Published
from text_studies import exported, percent, small, taught, updated

import tprog
from tprog.data.dataset import Problem
from tprog.export.python import to_python
from tprog.learners.base import Context
from tprog.learners.text.learn import learn
from tprog.learning.selection import tidy
from tprog.learning.stages import vectors_for
from tprog.program.program import Program
from tprog.program.size import entries
from tprog.settings import Settings
from tprog.support.monitor import Monitor

HEADINGS = "set", "score", "entries", "kB", "wall s", "CPU s", "inputs/s", "padded"
PEER_HEADINGS = "peer score", "peer weights", "peer CPU s"

# The column "padded" has the lowest score with one of these after each text.
PADDINGS = "-" * 20, "!!!!!", "....."


def timed(work: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, wall seconds, and this process's CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def learned(problem: Problem, kind: Published | Made, arguments: argparse.Namespace) -> Program:
    vectors = str(arguments.folder / VECTORS) if kind.vectors else None
    options = {"seed": arguments.seed, "max_entries": kind.max_entries}
    options["jobs"] = arguments.jobs
    if not arguments.text_stage:
        splits = {"valid": problem.valid, "test": "none"}
        return tprog.learn(problem.train, vectors=vectors, **splits, **options).program
    read = vectors and vectors_for(problem, vectors, Monitor())
    best, *_ = learn(problem, Settings(**options), Monitor(), Context(vectors=read))
    return tidy(best.refitted or best.program)


def compare(name: str, arguments: argparse.Namespace) -> list[str]:
    splits = SETS[name].splits(arguments.folder, arguments.seed)
    problem, test = splits.problem, splits.test
    program, wall, cpu = timed(lambda: learned(problem, SETS[name], arguments))
    source = to_python(program)
    if arguments.keep:
        (arguments.keep / f"{name}.py").write_bytes(source.encode())
    size = len(source.encode())
    run = exported(source)
    answers, _, labelling = timed(lambda: run(test.sequences))
    row = [name, percent(test, answers), f"{entries(program):,}", f"{size / 1000:.1f}"]
    row += [f"{wall:.1f}", f"{cpu:.1f}", f"{len(test) / max(labelling, 1e-6):,.0f}"]
    padded = ([[*tokens, *program.tokenize(end)] for tokens in test.sequences] for end in PADDINGS)
    is_classifier = test.kind == "classification"
    row.append(min((percent(test, run(x)) for x in padded), key=float) if is_classifier else "")
    if arguments.peers:
        (label, weights), _, cpu = timed(lambda: fit_peer(problem))
        row += [percent(test, label(test.sequences)), f"{weights:,}", f"{cpu:.1f}"]
    return row


def scaling(name: str, arguments: argparse.Namespace) -> list[str]:
    """The time for a generated set, over that for a tenth of its rows or labels."""
    seconds = []
    scores = []
    for made in SCALED[name]:
        splits = made.splits(arguments.folder, arguments.seed)
        program, _, cpu = timed(partial(learned, splits.problem, made, arguments))
        seconds.append(cpu)
        scores.append(percent(splits.test, exported(to_python(program))(splits.test.sequences)))
    tenth, whole = seconds
    return [name, " and ".join(scores), f"{tenth:.1f} and {whole:.1f}", f"{whole / tenth:.1f}"]


# For each study: what makes a row, the sets that it takes by default, and its headings.
STUDIES = {
    "small": (small, ["clinc150", "mr", "trec"], ["score", "peer score", "entries"]),
    "teacher": (taught, ["clinc150", "mr"], ["teacher", "score", "agreement", "peer agreement"]),
    "update": (updated, ["clinc150"], ["score before", "score after", "answers changed"]),
    "scaling": (scaling, list(SCALED), ["scores", "CPU s", "ratio"]),
}


def show(cells: Any) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds trec/, mr/, vectors/, user_files/ ...")
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)}; all by default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--text-stage", action="store_true", help="skip the other stages of auto")
    parser.add_argument("--study", choices=STUDIES, help="see text_studies.py")
    parser.add_argument("--texts", type=int, help="how many the teacher labels; all by default")
    parser.add_argument("--keep", type=Path, help="an existing folder to leave the programs in")
    arguments = parser.parse_args()
    known = SCALED if arguments.study == "scaling" else SETS
    if unknown := set(arguments.sets) - set(known):
        parser.error(f"unknown sets {sorted(unknown)}; choose from {', '.join(known)}")

    tprog.learn([(f"word{i} {i % 2}", i % 2) for i in range(200)], jobs=1)  # compiles the solver
    measure, names = compare, list(SETS)
    headings = HEADINGS + PEER_HEADINGS * arguments.peers
    if arguments.study:
        measure, names, columns = STUDIES[arguments.study]
        headings = "set", *columns
    show(headings)
    show(["---"] * len(headings))
    for name in arguments.sets or names:
        show(measure(name, arguments))
    if sys.platform == "linux":
        import resource

        print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:,} MB")


if __name__ == "__main__":
    main()
