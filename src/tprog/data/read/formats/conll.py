"""A token on each line, and a blank line between sentences."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.column import are_sentences, share, spread
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source
from tprog.program.entities import are_entity_tags

ENDINGS = (".conll", ".conllu", ".iob", ".iob2", ".bio")
DOCUMENT = "-DOCSTART-"
_COMMENT = re.compile(r"# ?\w[\w .\[\]-]*( =( |$)|: )|# (newdoc|newpar)\b|# id \S{8}")
_QUOTED = re.compile(r'".+"')
_SAMPLE = 500  # sentences from which its columns are found
Sentence = dict[int, list[str]]  # the fields of each line


def recognises(source: Source) -> bool:
    """Even columns of single words, in runs that blank lines divide as they would sentences."""
    head = source.head
    if any(line.startswith(DOCUMENT) for line in head):
        return True
    tabbed = (line.split("\t") for line in head if "\t" in line and line[0] != "#")
    if share(any(" " in field.strip() for field in row) for row in tabbed) > 0.15:
        return False  # a table of whole texts
    if source.ending in ENDINGS:
        return True
    tabs = uses_tabs(head)
    sentences = list(_sentences(enumerate(head), tabs))
    every = [fields for each in sentences for fields in each.values() if fields[0][0] != "#"]
    width = _usual_width(every)
    rows = [row for row in every if len(row) == width]
    if width < 2 or len(rows) < 0.75 * len(every) or rows[0][0].lower().startswith("sentence"):
        return False
    if not tabs and max(share(mark in "".join(row) for row in rows) for mark in ",;") > 0.7:
        return False
    columns = list(zip(*rows, strict=True))
    if source.saved.format == "conll" or _are_entities(columns[0]) or _are_entities(columns[-1]):
        return True
    few = tabs or min(len(set(column)) for column in columns) <= 5 + len(rows) / 2
    return few and are_sentences([[fields[-1] for fields in each.values()] for each in sentences])


def parse(source: Source) -> Parsed:
    source.report.found.append("CoNLL columns")
    rest = _sentences(source.lines(), uses_tabs(source.head))
    first = list(rest if source.labelled else itertools.islice(rest, _SAMPLE))
    sample = spread(first, _SAMPLE)
    width = _usual_width([fields for each in sample for fields in each.values()])
    keys = _take_header(first, width, source) or range(width)
    regular = [fields for each in sample for fields in each.values() if len(fields) == width]
    columns = list(zip(*regular, strict=True)) or [()]
    # Tokens come first and labels last, but for a column that counts or is constant or nested.
    leading = itertools.takewhile(lambda c: _is_place(sample, c, width), range(width - 2))
    swapped = width == 2 and _are_entities(columns[0]) and not _are_entities(columns[-1])
    token = 1 if swapped else len(list(leading))
    token = next((c for c, key in enumerate(keys) if names.plain(str(key)) in names.TOKENS), token)
    others = [c for c in reversed(range(len(columns))) if c != token]
    varied = (c for c in others if len(set(columns[c])) > 1 and not _is_nested(columns, c))
    label = next(varied, others[0] if others else token)
    label = next((c for c in others if names.plain(str(keys[c])) == "label"), label)
    tags = functools.cache(lambda: {f[label] for s in first for f in s.values() if len(f) == width})
    sentences = (
        each
        if set(map(len, each.values())) == {width}
        else _evened(each, width, token, label, tags(), source)
        for each in itertools.chain(first, rest)
    )
    rows = (as_row(keys, each) for each in sentences if each)
    return Parsed(rows, text=token + 1, labels=[label + 1])


def as_row(keys: Sequence[Any], sentence: Sentence) -> tuple[int, dict[Any, list[str]]]:
    """The sentence's first line, and a list for each column."""
    columns = zip(*sentence.values(), strict=False)
    return min(sentence), dict(zip(keys, map(list, columns), strict=False))


def _evened(
    sentence: Sentence, width: int, token: int, label: int, tags: set[str], source: Source
) -> Sentence:
    """Read lines of another width: remarks, stray columns, and spaces in a token."""
    kept: Sentence = {}
    for number, fields in sentence.items():
        if extra := len(fields) - width:
            if not kept and fields[0].startswith("#") and tags.isdisjoint(fields[1:]):
                continue
            shifted = extra > 0 and fields[label + extra] in tags and fields[label] not in tags
            if shifted and token < label:
                end = token + extra + 1
                fields[token:end] = [" ".join(fields[token:end])]
            fields = fields + [""] * -extra
            if not fields[token] or (source.labelled and fields[label] not in tags):
                raise source.report.error(
                    number,
                    f"{brief(' '.join(fields).strip())} does not have the {width} columns of the "
                    "other lines. Give each token its label, with a blank line between sentences.",
                )
        kept[number] = fields
    return kept


def uses_tabs(lines: Sequence[str]) -> bool:
    return share("\t" in line.strip() for line in lines if line.strip() and line[0] != "#") > 0.5


def split_fields(line: str, tabs: bool) -> list[str]:
    """Only tabs and ASCII spaces divide fields: other white space can be a token."""
    if not (tabs and "\t" in line):
        fields = line.split() if line.isascii() else re.findall("[^ \t]+", line)
        return [" ", *fields] if line.startswith("  ") and len(fields) == 1 else fields
    first, *others = line.split("\t")
    if first == '""""' or (first[:1] == '"' and all(map(_QUOTED.fullmatch, (first, *others)))):
        # As a spreadsheet or pandas saves it.
        first, *others = (re.sub(r'^"|"(")|"$', r"\1", field) for field in (first, *others))
    if first and " " not in line and "" not in others:
        return [first, *others]
    tail = [field.strip(" ") for field in others if field.strip(" ")]
    return [first.strip(" ") or " ", *tail] if first or len(others) == 1 else tail


def _sentences(lines: Iterable[tuple[int, str]], tabs: bool) -> Iterator[Sentence]:
    sentence: Sentence = {}
    for number, line in itertools.chain(lines, [(0, "")]):
        if not line or line.isspace() or line.startswith(DOCUMENT):
            if sentence:
                yield sentence
            sentence = {}
        elif sentence and not tabs and line.isascii() and line[0] != " ":  # most lines, quickly
            sentence[number] = line.split()
        elif sentence or line[0] != "#" or not is_comment(line, tabs):
            sentence[number] = split_fields(line, tabs)


def is_comment(line: str, tabs: bool) -> bool:
    """A "#" that has columns after it is a token."""
    return bool(_COMMENT.match(line)) or (tabs and "\t" not in line.strip())


def _usual_width(rows: Sequence[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _are_entities(column: Sequence[str]) -> bool:
    return any(len(tags) > 1 and are_entity_tags(tags) for tags in (set(column), set(column[1:])))


def _is_place(sentences: Sequence[Sentence], column: int, width: int) -> bool:
    """Whether a column says where a token stands: its document, number or offset."""
    runs = [[f[column] for f in each.values() if len(f) == width] for each in sentences]
    if not all(cell.isdecimal() and len(cell) < 19 for run in runs for cell in run):
        return share(len(set(run)) == 1 for run in runs if len(run) > 2) > 0.95
    numbers = [list(map(int, run)) for run in runs if run]
    return share(run == sorted(run) for run in numbers) > 0.95


def _is_nested(columns: Sequence[Sequence[str]], index: int) -> bool:
    """Whether a column marks the few entities that lie inside those of the column before it."""
    inner = columns[index]
    outer = columns[index - 1]
    fewer = 4 * share(tag != "O" for tag in inner) < share(tag != "O" for tag in outer)
    return fewer and _are_entities(outer) and len(set(inner) & set(outer)) > 1


def _take_header(sentences: list[Sentence], width: int, source: Source) -> list[str] | None:
    """Remove any title and header from the top, and return the header."""
    top = sentences[0] if sentences else {}
    if len(sentences) > 2 and len(top) <= 2 and width not in map(len, top.values()):
        titles = source.report.places(list(sentences.pop(0)))
        source.report.remarks.append(f"ignored above the sentences: {titles}")
    first, *rest = [fields for each in sentences[:_SAMPLE] for fields in each.values()] or [[]]
    if source.options.header is False or not first or len(first) != width:
        return None
    named = names.suggests(first[-1], names.LABEL) and all(f[-1] != first[-1] for f in rest)
    if source.options.header or (named and any(names.suggests(c, names.TEXT) for c in first)):
        return sentences[0].pop(min(sentences[0]))
    return None
