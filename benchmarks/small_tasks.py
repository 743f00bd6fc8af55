"""Small tasks of many kinds, for measuring how general the search is."""

import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, combinations, groupby, pairwise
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


def each(rule):
    """A tagger from a rule that sees the whole input and one index."""
    return lambda t: [rule(t, i) for i in range(len(t))]


def states(step, first):
    """A tagger that reports an automaton's state after each token."""
    return lambda t: list(accumulate(t, step, initial=first))[1:]


def pad(items, t):
    return [*items, *"_" * (len(t) - len(items))]


def top_of_stack(t):
    stack, tops = [], []
    for x in t:
        stack = stack[:-1] if x == "-" else [*stack, x]
        tops.append(stack[-1] if stack else "empty")
    return tops


def is_balanced(t):
    text = "".join(t)
    while (shorter := text.replace("()", "").replace("[]", "")) != text:
        text = shorter
    return not text


def nested(t):
    rng, pairs, result = random.Random("".join(t)), ["()", "[]"][: 1 + ("[" in t or "]" in t)], []
    while len(result) < len(t) - 1:
        at = rng.randint(0, len(result))
        result[at:at] = rng.choice(pairs)
    return result


def add_all(batch: int, rows) -> None:
    for name, alphabet, longest, function, *draw in rows:
        TASKS[name] = SmallTask(name, batch, alphabet, function, (2, longest), *draw or [uniform])


# Batch 2: written once the search solved batch 1, scored as it was, and then used to tune it.
# fmt: off
add_all(2, [
    ("shift_left_3", "abcdef", 10, lambda t: pad(t[3:], t)),
    ("rotate_right_2", "abcde", 9, lambda t: t[-2:] + t[:-2]),
    ("rotate_by_first", "01234", 8, each(lambda t, i: t[(i + int(t[0])) % len(t)])),
    ("stutter", "abcde", 10, each(lambda t, i: t[i // 2])),
    ("swap_halves", "abcd", 10, lambda t: t[len(t) // 2 :] + t[: len(t) // 2]),
    ("squeeze_runs", "abc", 10, lambda t: pad([x for x, _ in groupby(t)], t)),
    ("drop_vowels", "abcdei", 10, lambda t: pad([x for x in t if x not in "aei"], t)),
    ("reverse_words", "abcd|", 11,
     lambda t: list("|".join(word[::-1] for word in "".join(t).split("|")))),
    ("argsort", DIGITS, 8, lambda t: sorted(range(len(t)), key=t.__getitem__)),
    ("dense_rank", "0123456", 8, each(lambda t, i: len({x for x in t if x < t[i]}))),
    ("first_index", "abcde", 10, each(lambda t, i: t.index(t[i]))),
    ("last_same_index", "abcd", 10,
     each(lambda t, i: max((j for j in range(i) if t[j] == t[i]), default="none"))),
    ("nearest_marker", "abc#", 12,
     each(lambda t, i: min((abs(j - i) for j, x in enumerate(t) if x == "#"), default=-1))),
    ("leader_so_far", "abc", 12,
     each(lambda t, i: max("abc", key=t[: i + 1].count))),
    ("more_a_than_b", "abc", 14,
     each(lambda t, i: "=><"[
         (n := t[: i + 1].count("a") - t[: i + 1].count("b")) and n // abs(n)])),
    ("window_max", "01234567", 10, each(lambda t, i: max(t[max(i - 1, 0) : i + 2]))),
    ("seen_lately", "abcdef", 12, each(lambda t, i: t[i] in t[max(i - 3, 0) : i])),
    ("above_mean", DIGITS, 8, each(lambda t, i: int(t[i]) * len(t) > sum(ints(t)))),
    ("second_largest_so_far", "012345", 9, each(lambda t, i: ["-", *sorted(t[: i + 1])][-2])),
    ("rising_streak", "01234", 12,
     each(lambda t, i: next(n for n in range(1, i + 2) if n > i or t[i - n] >= t[i - n + 1]))),
    ("add_mirror", "01234", 8, each(lambda t, i: (int(t[i]) + int(t[~i])) % 5)),
    ("caesar_by_position", "abcde", 10, each(lambda t, i: "abcde"[(ord(t[i]) - 97 + i) % 5])),
    ("running_product_mod_5", "1234", 10, states(lambda n, x: n * int(x) % 5, 1)),
    ("binary_mod_3", BITS, 14, states(lambda n, x: (2 * n + int(x)) % 3, 0)),
    ("floored_counter", "+-0", 14, states(lambda n, x: max(n + (x == "+") - (x == "-"), 0), 0)),
    ("clamped_counter", "+-", 12, states(lambda n, x: min(max(n + int(x + "1"), 0), 3), 0)),
    ("compass", "LRF", 12,
     states(lambda way, x: "NESW"[("NESW".index(way) + "FR?L".index(x)) % 4], "N")),
    ("set_reset_toggle", "srt.", 12,
     states(lambda on, x: {"s": True, "r": False, "t": not on, ".": on}[x], False)),
    ("stack_top", "abc--", 12, top_of_stack),
    ("word_parts", "ab ", 12, each(lambda t, i: "O" if t[i] == " " else "IEBS"[
        2 * (t[i - 1 : i] in ([], [" "])) + (t[i + 1 : i + 2] in ([], [" "]))])),
    ("follow_pointer", "012345", 8,
     each(lambda t, i: t[int(t[i])] if int(t[i]) < len(t) else "out")),
    ("balanced_brackets", "()[]", 10, is_balanced, half(nested)),
    ("is_repeated", "abc", 10, lambda t: t[: len(t) // 2] == t[len(t) // 2 :],
     half(lambda t: t[: len(t) // 2] * 2)),
    ("has_subsequence", "abcd", 12, lambda t: bool(re.search("a.*b.*c", "".join(t)))),
    ("first_unique", "abcde", 9, lambda t: next((x for x in t if t.count(x) == 1), "none")),
    ("median", "0123456", 9, lambda t: sorted(t)[len(t) // 2]),
    ("argmax", DIGITS, 9, lambda t: t.index(max(t))),
    ("inversions", "0123", 7, lambda t: sum(a > b for a, b in combinations(t, 2))),
    ("two_sum_to_nine", DIGITS, 7, lambda t: any(a + b == 9 for a, b in combinations(ints(t), 2))),
    ("alternating_sum_mod_3", "01234", 9, lambda t: (sum(ints(t[::2])) - sum(ints(t[1::2]))) % 3),
    ("both_even", "abc", 12, lambda t: t.count("a") % 2 == 0 == t.count("b") % 2),
    ("count_ab", "abc", 14, lambda t: "".join(t).count("ab")),
])

# Batch 3: written next, scored as it was, and then used to mend the gaps that it showed.
add_all(3, [
    ("sort_descending", "abcdefgh", 10, lambda t: sorted(t, reverse=True)),
    ("evens_then_odds", DIGITS, 8, lambda t: sorted(t, key=lambda x: int(x) % 2)),
    ("sort_by_count", "abcd", 8, lambda t: sorted(t, key=lambda x: (t.count(x), x))),
    ("interleave_ends", "abcde", 9, each(lambda t, i: t[~(i // 2) if i % 2 else i // 2])),
    ("reverse_triples", "abcd", 10,
     lambda t: [x for i in range(0, len(t), 3) for x in t[i : i + 3][::-1]]),
    ("after_first_marker", "abcd#", 10, lambda t: pad(list("".join(t).partition("#")[2]), t)),
    ("capitalise", "abcdef. ", 12,
     each(lambda t, i: t[i].upper() if t[i - 1 : i] in ([], ["."]) else t[i])),
    ("query_at_end", "abcd1234", 10, lambda t: next(
        (t[i + 1] for i in range(len(t) - 1) if t[i] == t[-1]), "none")),
    ("gap_to_next_same", "abcd", 10,
     each(lambda t, i: t[i + 1 :].index(t[i]) + 1 if t[i] in t[i + 1 :] else -1)),
    ("fizz_buzz", "01234", 12, each(lambda t, i: ["-", "fizz", "buzz", "both"][
        ((n := sum(ints(t[: i + 1]))) % 3 == 0) + 2 * (n % 5 == 0)])),
    ("capped_sum", "0123", 10, states(lambda n, x: min(n + int(x), 9), 0)),
    ("best_run_sum", ("-2", "-1", "0", "1", "2"), 10, states(lambda n, x: max(n, 0) + int(x), 0)),
    ("range_so_far", "01234567", 10,
     each(lambda t, i: int(max(t[: i + 1])) - int(min(t[: i + 1])))),
    ("stock_span", "012345", 10,
     each(lambda t, i: next((d for d in range(1, i + 1) if t[i - d] > t[i]), i + 1))),
    ("trapped_water", "01234", 9,
     each(lambda t, i: int(min(max(t[: i + 1]), max(t[i:]))) - int(t[i]))),
    ("rule_110", BITS, 12,
     each(lambda t, i: 110 >> int("".join(["0", *t, "0"][i : i + 3]), 2) & 1)),
    ("decimal_plus_one", "0899", 8,
     lambda t: list(str(int("".join(t)) + 1).zfill(len(t))[-len(t) :])),
    ("times_previous", DIGITS, 8, each(lambda t, i: int(t[i]) * int(t[i - 1]) % 10)),
    ("in_long_run", "abc", 12,
     lambda t: [n >= 3 for _, run in groupby(t) for n in [len(list(run))] for _ in range(n)]),
    ("is_commonest", "abcd", 10, each(lambda t, i: t.count(t[i]) == max(map(t.count, t)))),
    ("repeated_pair", "abc", 11,
     each(lambda t, i: i > 0 and "".join(t[i - 1 : i + 1]) in "".join(t[:i]))),
    ("partner_index", "()", 12, each(lambda t, i: next(
        (j for j in range(i - 1, -1, -1) if t[j : i + 1].count("(") * 2 == i + 1 - j), -1)
        if t[i] == ")" else -1)),
    ("comment", "ab/*", 14, states(
        lambda way, x: "in" if x == "/" else "out" if x == "*" else way, "out")),
    ("distance_from_home", "NSEW", 10, each(lambda t, i: sum(
        abs(t[: i + 1].count(a) - t[: i + 1].count(b)) for a, b in ("NS", "EW")))),
    ("equal_blocks", "abc", 12, lambda t: t == sorted(t) and len(set(map(t.count, "abc"))) == 1,
     half(lambda t: sorted("abc" * max(len(t) // 3, 1)))),
    ("could_be_palindrome", "abcd", 9, lambda t: sum(t.count(x) % 2 for x in set(t)) <= 1),
    ("same_ends", "abcde", 10, lambda t: "same" if t[0] == t[-1] else "different"),
    ("binary_multiple_of_5", BITS, 14, lambda t: int("".join(t), 2) % 5 == 0),
    ("longest_rise", "012345", 10,
     lambda t: 1 + max(map(len, "".join("x "[a >= b] for a, b in pairwise(t)).split(" ")))),
    ("smallest_missing", "01234", 9, lambda t: min(set(range(6)) - set(ints(t)))),
    ("checksum", DIGITS, 6, lambda t: sum(x * (1, 3)[i % 2] for i, x in enumerate(ints(t))) % 10),
    ("heavier_half", "0123", 10, lambda t: "left" if sum(ints(t[: len(t) // 2])) > sum(
        ints(t[len(t) // 2 :])) else "right"),
    ("majority_or_tie", "xyz", 11, lambda t: "tie" if sorted(map(t.count, "xyz"))[1] == max(
        map(t.count, t)) else max("xyz", key=t.count)),
    ("best_trade", "0123456", 9, lambda t: max(0, *(b - a for a, b in combinations(ints(t), 2)))),
])

# Batch 4: written last, and not used for tuning.
add_all(4, [
    ("swap_ends", "abcde", 9, lambda t: [t[-1], *t[1:-1], t[0]]),
    ("mirror_first_half", "abcd", 10, each(lambda t, i: t[min(i, len(t) - 1 - i)])),
    ("every_other", "abcde", 10, lambda t: t[::2] + t[1::2]),
    ("sorted_distinct", "012345", 9, lambda t: pad(sorted(set(t)), t)),
    ("fill_from_right", "abc..", 12, each(lambda t, i: next((x for x in t[i:] if x != "."), "."))),
    ("previous_different", "abc", 12,
     each(lambda t, i: next((x for x in t[:i][::-1] if x != t[i]), "none"))),
    ("second_occurrence", "abcd", 12, each(lambda t, i: t[:i].count(t[i]) == 1)),
    ("smaller_on_right", DIGITS, 8, each(lambda t, i: sum(x < t[i] for x in t[i:]))),
    ("suffix_parity", "0123", 12, each(lambda t, i: ["even", "odd"][sum(ints(t[i:])) % 2])),
    ("records_so_far", DIGITS, 10, each(lambda t, i: len(set(accumulate(t[: i + 1], max))))),
    ("field_sum", "123,", 12,
     each(lambda t, i: sum(ints("".join(t[: i + 1]).rpartition(",")[2])))),
    ("between_markers", "ab|", 12, each(lambda t, i: "|" in t[:i] and "|" in t[i + 1 :])),
    ("median_of_three", "01234", 10,
     each(lambda t, i: sorted(t[i - 1 : i + 2])[1] if 0 < i < len(t) - 1 else None)),
    ("shift_by_first", "012345", 9, each(lambda t, i: (int(t[i]) + int(t[0])) % 6)),
    ("twos_complement", BITS, 12,
     lambda t: list(format(-int("".join(t), 2) % 2 ** len(t), f"0{len(t)}b"))),
    ("turnstile", "cp.", 12, states(
        lambda was, x: {"c": "open", "p": "locked" if was == "open" else "alarm"}.get(x, was),
        "locked")),
    ("distinct_in_window", "abcd", 10, each(lambda t, i: len(set(t[max(i - 3, 0) : i + 1])))),
    ("anagram_halves", "abc", 10, lambda t: sorted(t[: len(t) // 2]) == sorted(t[len(t) // 2 :]),
     half(lambda t: t[: len(t) // 2] + sorted(t[: len(t) // 2]))),
    ("zigzags", "01234", 6, lambda t: all(
        (b - a) * (c - b) < 0 for a, b, c in zip(*(ints(t[k:]) for k in range(3)), strict=False))),
    ("rarest", "abcd", 10, lambda t: min(t, key=t.count)),
    ("widest_gap", "0001", 14, lambda t: max(map(len, "".join(t).split("1")))),
    ("sum_in_thirds", "012345", 8, lambda t: ["low", "mid", "high"][min(sum(ints(t)) // 9, 2)]),
    ("triple_letter", "abc", 14, lambda t: bool(re.search(r"(.)\1\1", "".join(t)))),
    ("a_before_every_b", "abc", 10, lambda t: not re.search("(^|[bc])b", "".join(t))),
])
# fmt: on
