"""Small transductions that people try first, written out as suites for `suites.py`.

    python benchmarks/transductions.py FOLDER
    python benchmarks/suites.py FOLDER 'tuned-*'

A model wrote them. Lots drawn with a fixed seed put half in the suites `tuned-12` and `tuned-2000`,
and the others in `aside-12` and `aside-2000`; the number is that of the training examples. Test
inputs are drawn at four times the greatest size of training, which is the length of a list, or of
each word or number in a text.
"""

import gzip
import json
import random
import re
import string
import sys
from collections.abc import Callable
from itertools import accumulate, groupby, pairwise, zip_longest
from pathlib import Path
from typing import Any

SIZES = range(2, 11)
TEST_SIZE = 4 * max(SIZES)
TEST_INPUTS = 50
TRAINING_EXAMPLES = (12, 2_000)

# Draws an input of a size: a list of integers, or a text whose characters are the tokens.
Draw = Callable[[random.Random, int], Any]


def numbers(low: int, high: int) -> Draw:
    return lambda rng, size: [rng.randint(low, high) for _ in range(size)]


def letters(alphabet: str) -> Draw:
    return lambda rng, size: "".join(rng.choices(alphabet, k=size))


def word(rng: random.Random, size: int) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(max(size // 2, 2), size)))


def words(count: range, separator: str, case: Callable[[str], str] = str.lower) -> Draw:
    return lambda rng, size: separator.join(case(word(rng, size)) for _ in range(rng.choice(count)))


def numeral(digits: str) -> Draw:
    return lambda rng, size: rng.choice(digits[1:]) + letters(digits)(rng, size - 1)


def joined(*parts: Draw | str) -> Draw:
    return lambda rng, size: "".join(p if isinstance(p, str) else p(rng, size) for p in parts)


def runs(rng: random.Random, size: int) -> str:
    return "".join(rng.choice("abcd") * rng.randint(1, 3) for _ in range(size))[: size + 2]


def coded_runs(rng: random.Random, size: int) -> str:
    return "".join(f"{rng.randint(1, 4)}{rng.choice('abcd')}" for _ in range(size // 2))


def date(rng: random.Random, size: int) -> str:
    return f"{rng.randint(1900, 2099)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def with_asides(rng: random.Random, size: int) -> str:
    parts = (letters("abcd")(rng, rng.randint(1, 3)) for _ in range(size // 2 + 1))
    return "".join(f"({part})" if rng.random() < 0.4 else part for part in parts)


def typed(text: str) -> str:
    kept: list[str] = []
    for key in text:
        kept = kept[:-1] if key == "#" else [*kept, key]
    return "".join(kept)


def cancelled(text: str) -> str:
    kept: list[str] = []
    for letter in text:
        kept = kept[:-1] if kept[-1:] == [letter] else [*kept, letter]
    return "".join(kept)


def zipped(text: str) -> str:
    return "".join(a + b for a, b in zip_longest(*text.split("|"), fillvalue=""))


SMALL = numbers(0, 9)
LARGE = numbers(0, 99)
DECIMAL = numeral(string.digits)
BINARY = numeral("01")
NAME = words(range(2, 3), " ", str.capitalize)

TASKS: dict[str, tuple[Draw, Callable[[Any], Any]]] = {
    # Lists
    "evens_halved": (LARGE, lambda xs: [x // 2 for x in xs if x % 2 == 0]),
    "odds_sorted_doubled": (LARGE, lambda xs: [2 * x for x in sorted(xs) if x % 2]),
    "three_largest": (LARGE, lambda xs: sorted(xs, reverse=True)[:3]),
    "first_two_evens": (LARGE, lambda xs: [x for x in xs if x % 2 == 0][:2]),
    "sums_of_positives": (numbers(-9, 9), lambda xs: list(accumulate(x for x in xs if x > 0))),
    "differences": (LARGE, lambda xs: [b - a for a, b in pairwise(xs)]),
    "sums_of_pairs": (SMALL, lambda xs: [sum(xs[i : i + 2]) for i in range(0, len(xs), 2)]),
    "records": (LARGE, lambda xs: [x for i, x in enumerate(xs) if x > max(xs[:i], default=-1)]),
    "tally": (SMALL, lambda xs: [y for x in sorted(set(xs)) for y in (x, xs.count(x))]),
    "distinct_but_the_last": (SMALL, lambda xs: list(dict.fromkeys(xs))[:-1]),
    "padded_to_fours": (numbers(1, 9), lambda xs: xs + [0] * (-len(xs) % 4)),
    "halves_swapped_with_zero": (LARGE, lambda xs: [*xs[len(xs) // 2 :], 0, *xs[: len(xs) // 2]]),
    # Runs
    "run_lengths": (runs, lambda s: "".join(f"{len(list(g))}{c}" for c, g in groupby(s))),
    "run_lengths_without_ones": (
        runs,
        lambda s: re.sub(r"(.)\1+", lambda run: f"{run[1]}{len(run[0])}", s),
    ),
    "runs_decoded": (coded_runs, lambda s: re.sub(r"(\d)(.)", lambda m: m[2] * int(m[1]), s)),
    # Names, dates and identifiers
    "surname_then_initial": (NAME, lambda s: f"{s.split()[1]}, {s[0]}."),
    "initials": (words(range(2, 5), " "), lambda s: "".join(w[0].upper() for w in s.split())),
    "address": (NAME, lambda s: f"{s[0]}{s.split()[1]}@x.org".lower()),
    "day_first": (date, lambda s: "/".join(s.split("-")[::-1])),
    "camel_case": (words(range(1, 4), "_"), lambda s: re.sub("_(.)", lambda m: m[1].upper(), s)),
    "snake_case": (
        joined(word, words(range(3), "", str.capitalize)),
        lambda s: re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", s),
    ),
    "file_stem": (
        joined(words(range(1, 4), "/"), ".", word),
        lambda s: s.rpartition("/")[2].partition(".")[0],
    ),
    "second_field": (words(range(3, 5), ","), lambda s: s.split(",")[1]),
    "words_reversed": (words(range(2, 5), "-"), lambda s: "".join(s.split("-")[::-1])),
    # Arithmetic
    "thousands": (DECIMAL, lambda s: f"{int(s):,}"),
    "binary_successor": (BINARY, lambda s: f"{int(s, 2) + 1:b}"),
    "decimal_double": (DECIMAL, lambda s: str(2 * int(s))),
    "without_leading_zeros": (letters("000123"), lambda s: s.lstrip("0")),
    # Stacks and machines
    "backspace": (letters("abcd##"), typed),
    "pairs_cancelled": (letters("abc"), cancelled),
    "without_asides": (with_asides, lambda s: re.sub(r"\(.*?\)", "", s)),
    "ab_to_x": (letters("aabbc"), lambda s: s.replace("ab", "x")),
    "bit_stuffing": (letters("0111"), lambda s: s.replace("111", "1110")),
    "fields_interleaved": (words(range(2, 3), "|"), zipped),
}


def drawn(name: str, sizes: list[int], rng: random.Random) -> list[list[list[str]]]:
    draw, rule = TASKS[name]
    inputs = (draw(rng, size) for size in sizes)
    return [[list(map(str, each)), list(map(str, rule(each)))] for each in inputs]


def packed(name: str, examples: int) -> str:
    rng = random.Random(f"{name} {examples}")
    train = drawn(name, rng.choices(SIZES, k=examples), rng)
    test = drawn(name, [TEST_SIZE] * TEST_INPUTS, rng)
    return json.dumps({"name": name, "train": train, "test": test}) + "\n"


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    names = random.Random(0).sample(sorted(TASKS), len(TASKS))
    for half, chosen in (("tuned", names[::2]), ("aside", names[1::2])):
        for examples in TRAINING_EXAMPLES:
            lines = "".join(packed(name, examples) for name in sorted(chosen))
            (folder / f"{half}-{examples}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))


if __name__ == "__main__":
    main()
