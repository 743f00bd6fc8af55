"""The words that speak most for each label, which head a text program and its report."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tprog.program import syntax as s
from tprog.program.graph import masked_by
from tprog.program.program import Program
from tprog.program.text import Form, token_form
from tprog.program.values import Label

Votes = tuple[tuple[int, int], ...]
# The votes that each spelling casts, in one form of a token.
WordTable = tuple[Form, dict[str, Votes]]

_WHOLE_WORDS = ("exact", "lower", "digits", "folded")


class StrongWord(NamedTuple):
    """A word, or an affix in another `form`, and by how many votes it puts its label first."""

    text: str
    form: Form
    lead: int

    @property
    def shown(self) -> str:
        """With a star for the rest of the word, if it is an affix."""
        if self.form in _WHOLE_WORDS:
            return self.text
        return f"{self.text}*" if self.form.startswith("prefix") else f"*{self.text}"


def strongest_words(program: Program, count: int = 8) -> list[tuple[Label, list[StrongWord]]]:
    """For each label that has any, the words that favour it most over the next label.

    A word's votes are added over its forms and its class; those of shapes, pairs, neighbours and
    parts of the text are left out. It must favour the label without its affixes too. An affix is
    listed unless a stronger word in the list has it. Symbols have no such list.
    """
    if program.provenance.alphabet is not None:
        return []
    tables = list(_word_tables(program))
    width = len(program.labels)
    whole = [(form, table) for form, table in tables if form in _WHOLE_WORDS]
    favouring: list[list[StrongWord]] = [[] for _ in program.labels]
    for word, form in {word: form for form, table in whole for word in table}.items():
        label, lead = _leader(_cast_by(word, tables), width)
        if lead > 0 and _leader(_cast_by(word, whole), width)[0] == label:
            favouring[label].append(StrongWord(word, form, lead))
    for form, table in tables:
        for affix, votes in () if form in _WHOLE_WORDS else table.items():
            label, lead = _leader([votes], width)
            if lead > 0:
                favouring[label].append(StrongWord(affix, form, lead))
    pairs = zip(program.labels, favouring, strict=True)
    return [(label, _best(found, count)) for label, found in pairs if found]


def _word_tables(program: Program) -> Iterator[WordTable]:
    if not isinstance(program.readout, s.Scores):
        return
    for term in program.readout.terms:
        if not isinstance(term, s.Weights) or len(term.inputs) > 1:
            continue
        read = program.variable(term.inputs[0])
        read = program.variable(masked_by(read) or read.name)
        rows = {key: votes for (key,), votes in term.rows if isinstance(key, str)}
        if isinstance(read, s.Token) and read.form != "shape":
            yield read.form, rows
        elif isinstance(read, s.WordClass) and read.form != "shape":
            classes = ((words, rows[name]) for name, words in read.classes if name in rows)
            yield read.form, {word: votes for words, votes in classes for word in words}


def _cast_by(word: str, tables: list[WordTable]) -> list[Votes]:
    return [table.get(token_form(word, form), ()) for form, table in tables]


def _leader(cast: list[Votes], labels: int) -> tuple[int, int]:
    """The label that gains most, and its lead. One with no votes has 0."""
    totals: Counter[int] = Counter()
    for votes in cast:
        for label, weight in votes:
            totals[label] += weight
    silent = (label for label in range(labels) if label not in totals)
    ranked = [*totals.items(), *((label, 0) for _, label in zip(range(2), silent, strict=False))]
    (label, most), *others = heapq.nlargest(2, ranked, key=lambda pair: pair[1])
    return label, most - (others[0][1] if others else 0)


def _best(found: list[StrongWord], count: int) -> list[StrongWord]:
    best: list[StrongWord] = []
    for word in sorted(found, key=lambda each: (-each.lead, each.form not in _WHOLE_WORDS)):
        form: Form = "lower" if word.form in _WHOLE_WORDS else word.form
        if all(token_form(each.text, form) != word.text.lower() for each in best):
            best.append(word)
        if len(best) == count:
            break
    return best
