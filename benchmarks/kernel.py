"""A training step on the kernel against the PyTorch model, on one thread each, and then on two.

    python benchmarks/kernel.py [--lengths 8 16 64] [--methods tp atp]

The network has 3 layers, 8 heads and 4 MLPs, its cardinality is the length, and the batch is 512.
A step is sampling, forward, backward and Adam. The temperature is the slowest for the kernel:
nothing is 0 yet, and `atp` computes both softmax and sparsemax. Times are CPU times, but the kernel
on two threads is compared with itself on one by the clock, which needs an idle machine.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import torch

from tprog.learners.network.architecture import Architecture
from tprog.learners.network.encoding import Examples
from tprog.learners.network.engine import Engine
from tprog.learners.network.kernel.engine import KernelEngine
from tprog.learners.network.parameters import initial_parameters
from tprog.learners.network.progress import Progress
from tprog.learners.network.torch_engine import TorchEngine

BATCH = 512
METHODS = {"tp": {}, "atp": {"attention": "uncertainty", "position_aware": True}}
# A batch of more cells than this is timed in part and scaled up. That spares PyTorch gigabytes of
# activations, and can only favour it.
MOST_CELLS = 512 * 16 * 16


def seconds_per_step(
    engine: Engine, examples: Examples, settings: np.ndarray, clock: Callable[[], float]
) -> float:
    start = clock()
    engine.train(examples, settings, [np.random.default_rng(0)])
    return (clock() - start) / len(settings)


def compare(method: str, length: int, repeats: int, two_threads: bool) -> tuple[float, float]:
    """The best times of the kernel and of its baseline, taken in turns."""
    a = Architecture(
        layers=3, heads=4, sums=4, mlps=2, numerical_mlps=2,
        cardinality=length, length=length, words=length, labels=length, **METHODS[method],
    )  # fmt: skip
    rng = np.random.default_rng(0)
    batch = max(16, min(BATCH, MOST_CELLS // length**2))
    tokens, targets = rng.integers(length, size=(2, 4 * BATCH, length), dtype=np.int32)
    examples = Examples(tokens, targets, np.full(len(tokens), length))
    engines: list[Engine] = [KernelEngine(a, batch, threads=2 if two_threads else 1)]
    engines.append(KernelEngine(a, batch) if two_threads else TorchEngine(a, batch))
    clock = time.perf_counter if two_threads else time.process_time
    start = Progress.at_start(initial_parameters(a, rng)).state
    for engine in engines:
        engine.load(0, start)
    setting = [1, 0.5 if method == "atp" else 0, 0.3, 1e-4, 1e-4, 0]
    settings = np.array([setting] * max(1, 32 // length), np.float32)
    times = [
        [seconds_per_step(engine, examples, settings, clock) for engine in engines]
        for _ in range(repeats + 1)
    ]
    kernel, baseline = np.min(times[1:], axis=0) * BATCH / batch
    return kernel, baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lengths", type=int, nargs="+", default=[8, 16, 64])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    torch.set_num_threads(1)
    names = "kernel, ms | PyTorch, ms | times as fast | two threads, ms | one, ms | times as fast"
    print(f"| method | length | {names} |")
    print("| --- " * 8 + "|")
    for length in args.lengths:
        for method in args.methods:
            cells = [method, str(length)]
            for two_threads in (False, True):
                ours, baseline = compare(method, length, args.repeats, two_threads)
                cells += [f"{1e3 * ours:,.1f}", f"{1e3 * baseline:,.1f}", f"{baseline / ours:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
