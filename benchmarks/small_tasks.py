"""Small tasks of many kinds, for measuring how general the search is."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import Any

DIGITS, BITS = "0123456789", "01"
Draw = Callable[[random.Random, str, int], list[str]]


def uniform(rng: random.Random, alphabet: str, length: int) -> list[str]:
    return rng.choices(alphabet, k=length)


def half(shape: Callable[[list[str]], list[str]]) -> Draw:
    """Reshapes half the inputs, and spoils some of those again, so that classes are balanced."""

    def draw(rng: random.Random, alphabet: str, length: int) -> list[str]:
        tokens = uniform(rng, alphabet, length)
        if rng.random() < 0.65:
            tokens = shape(tokens)
            if rng.random() < 0.3:
                tokens[rng.randrange(len(tokens))] = rng.choice(alphabet)
        return tokens

    return draw


@dataclass(frozen=True)
class SmallTask:
    name: str
    batch: int
    alphabet: str
    function: Callable[[list[str]], Any]
    lengths: tuple[int, int]
    draw: Draw

    def examples(self, count: int, seed: int, stretch: int = 1) -> list[tuple[list[str], Any]]:
        rng = random.Random(seed)
        shortest, longest = self.lengths
        lengths = (rng.randint(shortest, longest * stretch) for _ in range(count))
        inputs = (self.draw(rng, self.alphabet, length) for length in lengths)
        return [(tokens, self.function(tokens)) for tokens in inputs]


TASKS: dict[str, SmallTask] = {}


def task(batch: int, alphabet: str, lengths: tuple[int, int] = (1, 10), draw: Draw = uniform):
    def register(function):
        name = function.__name__
        TASKS[name] = SmallTask(name, batch, alphabet, function, lengths, draw)
        return function

    return register


def ints(tokens):
    return [int(token) for token in tokens]


# Batch 1: written before the search, and used to tune it.


@task(1, "abcde")
def shift_right(t):
    return ["-", *t[:-1]]


@task(1, "abcdef")
def rotate_left(t):
    return t[1:] + t[:1]


@task(1, "abcde")
def swap_pairs(t):
    return [t[i ^ 1] if i ^ 1 < len(t) else t[i] for i in range(len(t))]


@task(1, "01234")
def zeros_to_end(t):
    return sorted(t, key=lambda x: x == "0")


@task(1, "abcdef")
def distinct_in_order(t):
    distinct = list(dict.fromkeys(t))
    return distinct + ["_"] * (len(t) - len(distinct))


@task(1, "abcdefghijkl", (1, 12))
def last_vowel(t):
    return list(accumulate(t, lambda held, x: x if x in "aei" else held, initial="none"))[1:]


@task(1, "abcd")
def gap_to_same(t):
    return [next((d for d in range(1, i + 1) if t[i - d] == x), 0) for i, x in enumerate(t)]


@task(1, "abc", (1, 12))
def run_length(t):
    return [n for _, run in groupby(t) for n in [len(list(run))] for _ in range(n)]


@task(1, "abcdef")
def distinct_so_far(t):
    return [len(set(t[: i + 1])) for i in range(len(t))]


@task(1, DIGITS)
def next_greater(t):
    return [next((y for y in t[i + 1 :] if y > x), "none") for i, x in enumerate(t)]


@task(1, 'ab "', (2, 14))
def in_quotes(t):
    return ["Q" if x == '"' else "IO"[1 - t[:i].count('"') % 2] for i, x in enumerate(t)]


@task(1, "xxyr", (2, 14))
def count_with_reset(t):
    return list(accumulate(t, lambda n, x: 0 if x == "r" else n + (x == "x"), initial=0))[1:]


@task(1, "()x", (2, 14))
def deepest_so_far(t):
    depths = accumulate((x == "(") - (x == ")") for x in t)
    return list(accumulate(depths, max, initial=0))[1:]


@task(1, "wri01", (2, 14))
def flip_flop(t):
    labels, held = [], "?"
    for before, x in pairwise(["", *t]):
        held = x if before == "w" and x in BITS else held
        labels.append(held if x == "r" else None)
    return labels


@task(1, DIGITS)
def running_sum_mod_7(t):
    return [total % 7 for total in accumulate(ints(t))]


@task(1, DIGITS)
def window_sum(t):
    return [str(sum(ints(t[max(i - 2, 0) : i + 1])) % 10) for i in range(len(t))]


@task(1, DIGITS)
def trend(t):
    return [None] + ["up" if b > a else "down" if b < a else "flat" for a, b in pairwise(t)]


@task(1, BITS, (1, 14))
def binary_increment(t):
    return list(format((int("".join(t), 2) + 1) % 2 ** len(t), f"0{len(t)}b"))


@task(1, "012345")
def is_peak(t):
    return [0 < i < len(t) - 1 and t[i - 1] < x > t[i + 1] for i, x in enumerate(t)]


@task(1, "abc", (1, 10), half(lambda t: t[: len(t) // 2] + t[: (len(t) + 1) // 2][::-1]))
def is_palindrome(t):
    return t == t[::-1]


@task(1, "012345", (1, 9), half(sorted))
def is_sorted(t):
    return "yes" if t == sorted(t) else "no"


@task(1, "abc", (3, 14))
def contains_aba(t):
    return "aba" in "".join(t)


@task(1, "abc", (1, 12))
def commonest(t):
    counts = Counter(t)
    return min(counts, key=lambda x: (-counts[x], x))


@task(1, DIGITS, (1, 9))
def spread(t):
    return max(ints(t)) - min(ints(t))


@task(1, "ab", (1, 14))
def longest_run(t):
    return max(len(list(run)) for _, run in groupby(t))


@task(1, "abcdefghij", (2, 12))
def vowel_count(t):
    return sum(x in "aei" for x in t)
