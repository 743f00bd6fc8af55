"""The functions that exported programs call. `helpers.py` copies those that a file uses.

They are copied in this order and without annotations, and may use only the standard library.
"""

import enum
import math
import operator
import struct
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import accumulate
from typing import Any

Function = Callable[..., Any]
Votes = dict[Any, int]
# For each position, the positions that it selected.
Selection = Iterable[list[int]]

# Values that no token can equal.
Marker = enum.Enum("Marker", "START END UNKNOWN")
START, END, UNKNOWN = Marker


def warn_of_unseen(tokens: Iterable[str], alphabet: Container[str] = ()) -> None:
    unseen = [repr(token) for token in dict.fromkeys(tokens) if token not in alphabet]
    if unseen:
        names = ", ".join(unseen[:10])
        message = f"this program was not learned on {names}, so its answer may be wrong"
        warnings.warn(message, stacklevel=3)


def known(words: Iterable[str], vocabulary: Container[str]) -> list[Any]:
    return [word if word in vocabulary else UNKNOWN for word in words]


def classes_by_word(classes: dict[str, list[str]]) -> dict[str, str]:
    return {word: name for name, words in classes.items() for word in words}


def no_marker(first: Any, second: Any) -> bool:
    return isinstance(first, (str, int)) and isinstance(second, (str, int))


def anywhere(here: int, length: int) -> range:
    return range(length)


def before(here: int, length: int) -> range:
    return range(here)


def up_to_here(here: int, length: int) -> range:
    return range(here + 1)


def after(here: int, length: int) -> range:
    return range(here + 1, length)


def select(
    queries: list[Any],
    keys: list[Any],
    test: Function,
    span: Function = anywhere,
    prefer: Function | None = None,
) -> Selection:
    """For each position, the positions in its span whose key passes the test. No marker does."""
    for i, mine in enumerate(queries):
        found = [j for j in span(i, len(keys)) if no_marker(mine, keys[j]) and test(mine, keys[j])]
        if prefer and found:
            best = prefer(keys[j] for j in found)
            found = [j for j in found if keys[j] == best]
        yield found


def where(
    keys: list[Any],
    test: Function = lambda other: True,
    span: Function = anywhere,
    prefer: Function | None = None,
) -> Selection:
    """Like `select`, for a test that is the same at every position."""
    return select([0] * len(keys), keys, lambda _, other: test(other), span, prefer)


def equal_keys(queries: Iterable[Any], keys: list[Any], span: Function = anywhere) -> Selection:
    """For each position, the nearest positions in its span whose key is its query."""
    places: dict[Any, list[int]] = {}
    for there, key in enumerate(keys):
        if isinstance(key, (str, int, float, tuple)):  # a marker equals nothing
            places.setdefault(key, []).append(there)
    for here, query in enumerate(queries):
        found = places.get(query, [])
        at = bisect_left(found, here)
        yield [there for there in found[max(at - 1, 0) : at + 2] if there in span(here, len(keys))]


def flagged(flags: list[Any], span: Function = anywhere) -> Selection:
    """For each position, the nearest positions in its span whose flag is set."""
    return equal_keys([True] * len(flags), flags, span)


def least_from(in_order: list[Any], low: Any) -> Any:
    at = bisect_left(in_order, low)
    return in_order[at] if at < len(in_order) else None


def least_above(in_order: list[Any], low: Any) -> Any:
    at = bisect_right(in_order, low)
    return in_order[at] if at < len(in_order) else None


def greatest_up_to(in_order: list[Any], high: Any) -> Any:
    at = bisect_right(in_order, high)
    return in_order[at - 1] if at else None


def greatest_below(in_order: list[Any], high: Any) -> Any:
    at = bisect_left(in_order, high)
    return in_order[at - 1] if at else None


def listed(
    queries: list[Any], keys: list[Any], table: dict, span: Function = anywhere
) -> Selection:
    """For each position, the positions in its span whose key the table lists for its query."""
    for here, query in enumerate(queries):
        wanted = table.get(query, ())
        yield [j for j in span(here, len(keys)) if keys[j] in wanted]


def ranked(
    queries: list[Any], keys: list[Any], table: dict, span: Function = anywhere
) -> Selection:
    """For each position, the positions in its span with the key listed first for its query."""
    for here, query in enumerate(queries):
        places: dict[Any, list[int]] = {}
        for j in span(here, len(keys)):
            places.setdefault(keys[j], []).append(j)
        yield next((places[key] for key in table.get(query, ()) if key in places), [])


def how_many(selection: Selection) -> list[int]:
    return [len(found) for found in selection]


def add_up(values: list[int], selection: Selection) -> list[int]:
    return [sum(values[j] for j in found) for found in selection]


def lookup(values: list[Any], selection: Selection, otherwise: Any) -> list[Any]:
    """The value at the closest position selected: the earlier of two, and its own last."""
    return [
        values[min(found, key=lambda j: abs(j - here) or len(values))] if found else otherwise
        for here, found in enumerate(selection)
    ]


def occurrences(
    values: Iterable[Any],
    *pieces: list[Any],
    among: Any = None,
    at_start: bool = False,
    at_end: bool = False,
) -> list[int]:
    """How often the pieces have come in order, with anything between them, up to each value."""
    counts = []
    count = found = 0
    run = []
    for value in values:
        if among is None or value in among:
            run.append(value)
            piece = pieces[found]
            matches = piece == (run if at_start and not found else run[-len(piece) :])
            if found == len(pieces) - 1:
                count = int(matches) if at_end else count + matches
            elif matches:
                found += 1
                run = []
        counts.append(count)
    return counts


def how_often(values: Iterable[Any], *pieces: list[Any], **options: Any) -> int:
    return occurrences(values, *pieces, **options)[-1]


def contains(values: Iterable[Any], *pieces: list[Any], **options: Any) -> bool:
    return occurrences(values, *pieces, **options)[-1] > 0


def position_of(symbol: str, values: Sequence[Any]) -> int:
    """Where the symbol first stands, counting from 1; just past the end if it is absent."""
    return [*values, symbol].index(symbol) + 1


def shifted(values: Sequence[Any], by: int, fill: Any = None) -> list[Any]:
    """The values moved so many places to the right. Those that pass an end are lost."""
    return [values[i - by] if 0 <= i - by < len(values) else fill for i in range(len(values))]


def sums_before(values: Iterable[int]) -> list[int]:
    """For each position, the sum of the values before it."""
    return list(accumulate(values, initial=0))[:-1]


def sums_after(values: Iterable[int]) -> list[int]:
    """For each position, the sum of the values after it."""
    return sums_before(list(values)[::-1])[::-1]


def times_seen_before(values: Iterable[Any]) -> list[int]:
    seen: Counter = Counter()
    counts = []
    for value in values:
        counts.append(seen[value])
        seen[value] += 1
    return counts


def times_seen_so_far(values: Iterable[Any]) -> list[int]:
    return [count + 1 for count in times_seen_before(values)]


def by_range(rules: Any, *numbers: int) -> Any:
    """For each number in turn, follow the first (limit, result) rule whose limit is above it."""
    for number in numbers:
        rules = next(result for limit, result in rules if number < limit)
    return rules


def votes_for(values: Iterable[Any], table: dict[Any, Votes]) -> list[Votes | None]:
    return list(map(table.get, values))


def once_a_word(values: Iterable[Any], words: Iterable[str]) -> list[Any]:
    """The values, without those that the same word has already given."""
    return [value for value, _ in set(zip(values, words))]


def votes_times(numbers: list[int], weights: Votes) -> list[Votes]:
    return [{label: number * weight for label, weight in weights.items()} for number in numbers]


def tally(bias: Votes, rows: Iterable[Votes | None]) -> Votes:
    """Add rows of votes to the bias, which lists every label. None casts no votes."""
    scores = bias.copy()
    for row in filter(None, rows):
        for label, weight in row.items():
            scores[label] += weight
    return scores


def packed(labels: Iterable[Any], table: dict[Any, Votes]) -> dict[Any, int]:
    """Each row as one integer with 32 bits for each label, so that one addition casts it all."""
    shift = {label: 32 * place for place, label in enumerate(labels)}
    return {key: sum(row[label] << shift[label] for label in row) for key, row in table.items()}


def tally_packed(bias: Votes, rows: Sequence[int | None]) -> Votes:
    """Add packed rows of votes to the bias, which lists every label. None casts no votes."""
    if len(rows) > 2**10:  # a total of more could outgrow its bits
        half = len(rows) // 2
        return tally_packed(tally_packed(bias, rows[:half]), rows[half:])
    # With its top bit set, a negative total does not borrow from the next label's.
    top_bits = int.from_bytes(b"\0\0\0\x80" * len(bias), "little")
    total = sum(filter(None, rows), top_bits) ^ top_bits
    votes = struct.unpack(f"<{len(bias)}i", total.to_bytes(4 * len(bias), "little"))
    return dict(zip(bias, map(operator.add, bias.values(), votes)))


def winner(scores: Votes) -> Any:
    """The first label with the highest score."""
    return max(scores, key=scores.__getitem__)


def softmax(scores: Votes, scale: int) -> dict[Any, float]:
    """Each label's probability. A lead of `scale` votes makes a label e times as likely."""
    most = max(scores.values())
    odds = {label: math.exp((score - most) / scale) for label, score in scores.items()}
    total = sum(odds.values())
    return {label: each / total for label, each in odds.items()}


def winner_if_sure(scores: Votes, scale: int, least: float) -> Any:
    label = winner(scores)
    return label if softmax(scores, scale)[label] >= least else None


def windows(tokens: list[str], size: int) -> list[list[str]]:
    return [tokens[start : start + size] for start in range(0, len(tokens), size)]
