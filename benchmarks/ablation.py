"""What the search's macros and other techniques are worth, by switching them off.

    python benchmarks/ablation.py                          the table in docs/results.md
    python benchmarks/ablation.py sort dyck2 --off promotion --off mirrored,rotated

Each `--off` is one variant: a list of macros (learners/search/macros.py), of switches (`Switches`
in learners/search/config), or `macros` for all macros. The full search is always run beside
them. A cell gives test accuracy, variables, counted seconds of work, and CPU seconds.
"""

import argparse
import dataclasses
import time

from tprog.data.scores import score_all
from tprog.data.sources import load_splits
from tprog.learners.base import Context
from tprog.learners.search.config import SearchConfig, Switches
from tprog.learners.search.macros import MACROS
from tprog.learners.search.search import learn
from tprog.learning.selection import constant_program
from tprog.settings import Settings
from tprog.support.monitor import Monitor

# For each built-in task, the macros that are the heart of its program.
KEY_MACROS = {
    "induction": "",
    "hist": "",
    "reverse": "mirrored",
    "sort": "sorted_keys,sorted_by",
    "double_hist": "distinct_tokens_by_key",
    "most_freq": "sorted_keys,sorted_by,without_repeats",
    "dyck1": "balance,floored",
    "dyck2": "matching_opener,enclosing_opener,matching_closer",
}
SWITCHES = {field.name for field in dataclasses.fields(Switches)}


class WorkMeter(Monitor):
    """Adds up the counted work of the rounds."""

    work = 0.0

    def advance(self, amount=1, status=None):
        self.work += amount


def config_without(names: str, cap: float) -> SearchConfig:
    off = set(filter(None, names.split(",")))
    if "macros" in off:
        off = off - {"macros"} | set(MACROS)
    default = SearchConfig()
    return SearchConfig(
        switches=Switches(**dict.fromkeys(off & SWITCHES, False)),
        macros_off=frozenset(off - SWITCHES),
        stopping=dataclasses.replace(default.stopping, work_by_examples=((0, cap),)),
    )


def measure(problem, test, config: SearchConfig, seed: int) -> str:
    meter = WorkMeter()
    began = time.process_time()
    found = learn(problem, Settings(seed=seed), meter, config=config)
    seconds = time.process_time() - began
    program = found[0].program if found else constant_program(problem)
    size = len(program.variables)
    return f"{score_all(program, test).accuracy:.2%}, {size}, {meter.work:.1f} ({seconds:.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=list(KEY_MACROS), help="built-in tasks")
    parser.add_argument("--off", action="append", help="names to switch off, joined by commas")
    parser.add_argument("--cap", type=float, default=15, help="counted seconds for one search")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    # Loading the compiled loops is no part of any search's time.
    learn(load_splits("hist").problem, Settings(), Monitor(), Context(effort=0.1))
    headings = [f"without {names}" for names in args.off or ("its key macros", "any macro")]
    print("| task | full search |", " | ".join(headings), "|")
    print("| --- " * (2 + len(headings)) + "|")
    for name in args.names:
        splits = load_splits(name, seed=args.seed)
        problem = splits.problem
        test = splits.test
        cells = [measure(problem, test, config_without("", args.cap), args.seed)]
        for names in args.off or (KEY_MACROS.get(name), "macros"):
            config = config_without(names or "", args.cap)
            cells.append(measure(problem, test, config, args.seed) if names else "")
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
