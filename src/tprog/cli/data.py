"""`tprog data`."""

from collections.abc import Sequence
from typing import Any

from tprog.cli import options as o
from tprog.cli.display import print_json, print_table, spaced
from tprog.settings import ReadOptions, Settings
from tprog.support.terminal import printable

_EXAMPLES_SHOWN = 3
_TOKENS_SHOWN = 16
_LABELS_SHOWN = 60


@o.with_flags(*o.flags(Settings, "seed"), *o.flags(ReadOptions))
def data(sources: o.Sources, json: o.Json = False, **options: Any) -> None:
    """Show how a source is read, before any training."""
    from tprog.data.labels import count_labels
    from tprog.data.sources import load
    from tprog.support.progress import ProgressDisplay

    seed = options.pop("seed")
    read = ReadOptions.from_keywords(options)
    with ProgressDisplay() as display:
        loaded = load(o.one_or_all(sources), read, seed=seed, monitor=display)
        for warning in loaded.warnings:
            display.warn(warning)
    dataset = loaded.dataset
    counts = count_labels(dataset)
    lengths = list(map(len, dataset.sequences))
    if json:
        print_json(
            {
                "kind": dataset.kind,
                "examples": len(dataset),
                "labels": dict(counts),
                "tokens": sum(lengths),
                "tokenize": dataset.tokenizer,
                "skipped": loaded.skipped,
                "reading": list(loaded.description),
            }
        )
        return
    for line in loaded.description:
        print(printable(line))
    span = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
    print(f"{len(dataset):,} examples for {dataset.kind}, of {span} tokens.")
    print()
    if dataset.kind != "transduction":
        _print_labels(counts)
        print()
    for index in sorted({i * len(dataset) // _EXAMPLES_SHOWN for i in range(_EXAMPLES_SHOWN)}):
        target = dataset.targets[index]
        labels = dataset.labels_of(target)
        print(f"{_start_of(list(dataset.sequences[index]))}  ->  {_start_of(labels)}")


def _print_labels(counts: Sequence[tuple[Any, int]]) -> None:
    commonest = sorted(counts, key=lambda pair: -pair[1])[:_LABELS_SHOWN]
    print_table(["label", "count"], ([label, f"{count:,}"] for label, count in commonest))
    if len(counts) > len(commonest):
        print(f"... and {len(counts) - len(commonest):,} labels more")


def _start_of(items: list) -> str:
    return spaced(items[:_TOKENS_SHOWN]) + (" ..." if len(items) > _TOKENS_SHOWN else "")
