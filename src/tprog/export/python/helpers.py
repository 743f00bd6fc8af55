"""The functions that exported programs call. A file gets only those that it uses."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tprog.program import text


@dataclass(frozen=True)
class Helper:
    source: str = ""
    needs: tuple[str, ...] = ()
    imports: str = ""


def _copy(function: Callable[..., object], imports: str = "", name: str | None = None) -> Helper:
    source = inspect.getsource(function)
    return Helper(source.replace(function.__name__, name or function.__name__, 1), (), imports)


def tokenizer_helper(tokenizer: text.Tokenizer) -> Helper:
    imports = "import unicodedata" if tokenizer == "words" else ""
    return _copy(text.TOKENIZERS[tokenizer], imports, "tokenize")


# In the order in which they are written: a default argument must be defined before its user.
HELPERS = {
    "Marker": Helper(
        """
# Values that no token can equal.
Marker = enum.Enum("Marker", "START END UNKNOWN")
START, END, UNKNOWN = Marker
""",
        imports="import enum",
    ),
    "inf": Helper(imports="from math import inf"),
    "known": Helper(
        """
def known(words, vocabulary):
    return [word if word in vocabulary else UNKNOWN for word in words]
""",
        ("Marker",),
    ),
    "classes_by_word": Helper("""
def classes_by_word(classes):
    return {word: name for name, words in classes.items() for word in words}
"""),
    "fold_digits": _copy(text.fold_digits, "import re"),
    "shape_of": _copy(text.shape_of, "import unicodedata"),
    "no_marker": Helper(
        """
def no_marker(first, second):
    return not isinstance(first, Marker) and not isinstance(second, Marker)
""",
        ("Marker",),
    ),
    "anywhere": Helper("""
def anywhere(here, length):
    return range(length)
"""),
    "before": Helper("""
def before(here, length):
    return range(here)
"""),
    "up_to_here": Helper("""
def up_to_here(here, length):
    return range(here + 1)
"""),
    "after": Helper("""
def after(here, length):
    return range(here + 1, length)
"""),
    "select": Helper(
        '''
def select(queries, keys, test, span=anywhere, prefer=None):
    """For each position, the positions in its span whose key passes the test. No marker does."""
    for here, query in enumerate(queries):
        found = [j for j in span(here, len(keys)) if no_marker(query, keys[j])]
        found = [j for j in found if test(query, keys[j])]
        if prefer and found:
            best = prefer(keys[j] for j in found)
            found = [j for j in found if keys[j] == best]
        yield found
''',
        ("anywhere", "no_marker"),
    ),
    "where": Helper(
        '''
def where(keys, test=lambda other: True, span=anywhere, prefer=None):
    """Like `select`, for a test that is the same at every position."""
    return select([None] * len(keys), keys, lambda _, other: test(other), span, prefer)
''',
        ("select",),
    ),
    "listed": Helper(
        '''
def listed(queries, keys, table, span=anywhere):
    """For each position, the positions in its span whose key the table lists for its query."""
    for here, query in enumerate(queries):
        wanted = table.get(query, ())
        yield [j for j in span(here, len(keys)) if keys[j] in wanted]
''',
        ("anywhere",),
    ),
    "ranked": Helper(
        '''
def ranked(queries, keys, table, span=anywhere):
    """For each position, the positions in its span with the key listed first for its query."""
    for here, query in enumerate(queries):
        places = {}
        for j in span(here, len(keys)):
            places.setdefault(keys[j], []).append(j)
        yield next((places[key] for key in table.get(query, ()) if key in places), [])
''',
        ("anywhere",),
    ),
    "count": Helper("""
def count(selection):
    return [len(found) for found in selection]
"""),
    "add_up": Helper("""
def add_up(values, selection):
    return [sum(values[j] for j in found) for found in selection]
"""),
    "lookup": Helper('''
def lookup(values, selection, otherwise):
    """The value at the closest position selected: the earlier of two, and its own last."""
    return [
        values[min(found, key=lambda j: abs(j - here) or len(values))] if found else otherwise
        for here, found in enumerate(selection)
    ]
'''),
    "shift": Helper('''
def shift(values, offset, otherwise):
    """The value `offset` positions away."""
    length = len(values)
    return [values[j] if 0 <= j < length else otherwise for j in range(offset, length + offset)]
'''),
    "by_range": Helper(
        '''
def by_range(rules, *numbers):
    """For each number in turn, follow the first (limit, result) rule whose limit is above it."""
    for number in numbers:
        rules = next(result for limit, result in rules if number < limit)
    return rules
''',
        ("inf",),
    ),
    "spread": Helper('''
def spread(labels, table):
    """Turn each row of votes by label into a row with a vote for every label."""
    return {key: [votes.get(label, 0) for label in labels] for key, votes in table.items()}
'''),
    "votes_for": Helper("""
def votes_for(values, table):
    return [table.get(value) for value in values]
"""),
    "votes_times": Helper("""
def votes_times(numbers, weights):
    return [[number * weight for weight in weights] for number in numbers]
"""),
    "tally": Helper('''
def tally(*rows):
    """Add rows of votes into a score for each label. None casts no votes."""
    return [sum(column) for column in zip(*filter(None, rows))]
'''),
    "winner": Helper('''
def winner(labels, scores):
    """The first label with the highest score."""
    return labels[scores.index(max(scores))]
'''),
    "windows": Helper("""
def windows(tokens, size):
    return [tokens[start : start + size] for start in range(0, len(tokens), size)]
"""),
}


def with_needs(names: Iterable[str]) -> list[Helper]:
    """The named helpers and those they call, in writing order."""
    wanted = set(names)
    for name in reversed(HELPERS):
        if name in wanted:
            wanted.update(HELPERS[name].needs)
    return [helper for name, helper in HELPERS.items() if name in wanted]
