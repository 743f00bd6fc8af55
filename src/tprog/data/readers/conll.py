"""A token on each line, and a blank line between sentences: CoNLL columns and CoNLL-U."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from tprog.data.labels import brief
from tprog.data.readers import names
from tprog.data.readers.columns import find_column
from tprog.data.readers.rows import NoLabelsError, Report, Request, Rows, share
from tprog.data.scores import are_entity_tags
from tprog.errors import TprogError

_CONLLU = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_WORD_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_COMMENT = re.compile(r"# ?\w[\w .\[\]-]*( =( |$)|: )|# (newdoc|newpar)\b|# id \S{8}")
_DOCUMENT = "-DOCSTART-"
_Line = tuple[int, list[str]]


def looks_like_conllu(lines: Sequence[str]) -> bool:
    if any(line.startswith("# global.columns") for line in lines[:5]):
        return True
    rows = [line.strip().split("\t") for line in lines if line.strip() and line[0] != "#"]
    numbered = share(len(row) == 10 and _WORD_ID.fullmatch(row[0]) for row in rows) > 0.8
    return (
        numbered and share(row[6].isdigit() or row[6] == "_" for row in rows if len(row) > 6) > 0.8
    )


def looks_like_conll(lines: Sequence[str], request: Request) -> bool:
    """Even columns of single words, in runs that blank lines divide as they would sentences."""
    if any(line.startswith(_DOCUMENT) for line in lines):
        return True
    tabs = _uses_tabs(lines)
    sentences = _sentences(lines, tabs)
    rows = [fields for sentence in sentences for _, fields in sentence]
    width = _usual_width(rows)
    if width < 2 or share(len(row) == width for row in rows) < 0.75:
        return False
    rows = [row for row in rows if len(row) == width]
    columns = list(zip(*rows, strict=True))
    if share(" " in row[0].strip() or " " in row[1] for row in rows) > 0.1:
        return False
    if not tabs and max(share(mark in "".join(row) for row in rows) for mark in ",;") > 0.7:
        return False
    entities = any(_are_entities(column) for column in (columns[0], columns[-1]))
    if not request.labelled:
        known = any(
            request.known_share(c) > 0.8 and share(map(set(columns[0]).__contains__, c)) < 0.3
            for c in columns[1:]
        )
        return request.kind == "tagging" and (known or (tabs and len(sentences) > 1))
    if entities or request.kind is not None:
        return entities or request.kind == "tagging"
    # Blank lines after every row, or just a few, are spacing in a table.
    lengths = sorted(map(len, sentences))
    if len(lengths) < 2 or len(rows) < 1.2 * len(lengths) or len(rows) > 400 * (len(lengths) - 1):
        return False
    if len(lengths) < 4 and (lengths[-1] > 15 or names.is_known(rows[0][-1])):
        return False
    alike = share(len({fields[-1] for _, fields in s}) == 1 for s in sentences if len(s) > 1) == 1
    return (tabs and not alike) or (
        not tabs and min(len(set(c)) for c in columns) <= 5 + len(rows) / 2
    )


def read_conll(lines: Sequence[str], report: Report, request: Request) -> Rows:
    tabs = _uses_tabs(lines)
    sentences = _sentences(lines, tabs)
    rows = [fields for sentence in sentences for _, fields in sentence]
    width = _usual_width(rows)
    header = _take_header(sentences, width, report, request)
    if not sentences:
        return Rows(report, [], [], [])
    regular = [row for row in rows[header is not None :][:50_000] if len(row) == width]
    columns = list(zip(*regular, strict=True))
    numbered = width > 2 and all(
        [fields[0] for _, fields in sentence]
        in ([str(i + first) for i in range(len(sentence))] for first in (0, 1))
        for sentence in sentences[:50]
    )
    token, label = _choose(columns, header, int(numbered), report, request)
    report.found += ["CoNLL columns", f"tokens in column {token + 1}"]
    if label is not None:
        report.found.append(f"labels in column {label + 1} of {width}")
    known = {row[label] for row in rows if len(row) == width} if label is not None else set()
    for sentence in sentences:
        for number, fields in sentence:
            if len(fields) == width:
                continue
            extra = len(fields) - width
            if label is None or (
                label < len(fields)
                and fields[label] in known
                and (extra < 0 or fields[-1] not in known)
            ):
                if token < len(fields):
                    continue
            elif extra > 0 and token < label and fields[label + extra] in known:
                fields[token : token + extra + 1] = [" ".join(fields[token : token + extra + 1])]
                continue
            elif (
                extra == -1
                and token == 0
                and lines[number - 1][0] == " "
                and fields[label - 1] in known
            ):
                fields.insert(0, " ")  # the token is itself a space
                continue
            raise report.error(
                number,
                f"{brief(lines[number - 1])} does not have the {width} columns of the other "
                "lines. Give each token its label, with a blank line between sentences.",
            )
    return _rows(sentences, token, label, report)


def read_conllu(lines: Sequence[str], report: Report, request: Request) -> Rows:
    header: Sequence[str] = _CONLLU
    sentences: list[list[_Line]] = [[]]
    tabs = _uses_tabs(lines)
    for number, line in enumerate(lines, 1):
        if line.startswith("# global.columns"):
            header = line.partition("=")[2].lower().split()
        elif not line.strip():
            sentences.append([])
        elif not line.lstrip().startswith("#"):
            fields = _fields(line.strip(), tabs)
            if len(fields) < len(header) or (
                header[0] == "id" and not _WORD_ID.fullmatch(fields[0])
            ):
                raise report.error(
                    number,
                    f"a CoNLL-U line has {len(header)} columns and begins with the word's number. "
                    "Mend this line, or read plain columns with --format conll.",
                )
            if header[0] != "id" or fields[0].isdigit():  # not a range (1-2) or an empty node (1.1)
                sentences[-1].append((number, fields))
    options = request.options
    token = _given(options.text_column, "--text-column", header, len(header), report, "form")
    report.found += ["CoNLL-U", f"tokens in {header[token].upper()}"]
    label = None
    if request.labelled:
        sample = [fields for sentence in sentences[:200] for _, fields in sentence]
        shares = {
            name: request.known_share([row[c] for row in sample]) for c, name in enumerate(header)
        }
        default = "upos" if "upos" in header else header[-1]
        default = max((default, *header), key=lambda name: shares[name] > 0.5)
        wanted = {"pos": "upos"}.get(str(options.label_column).lower(), options.label_column)
        label = _given(wanted, "--label-column", header, len(header), report, default)
        report.found.append(f"labels in {header[label].upper()}")
    return _rows(list(filter(None, sentences)), token, label, report)


def _rows(sentences: list[list[_Line]], token: int, label: int | None, report: Report) -> Rows:
    return Rows(
        report,
        [[fields[token] for _, fields in sentence] for sentence in sentences],
        [None if label is None else [fields[label] for _, fields in s] for s in sentences],
        [sentence[0][0] for sentence in sentences],
    )


def _uses_tabs(lines: Sequence[str]) -> bool:
    return (
        share("\t" in line.strip() for line in lines[:2000] if line.strip() and line[0] != "#")
        > 0.5
    )


def _fields(line: str, tabs: bool) -> list[str]:
    """Only tabs and ASCII spaces divide fields: other white space can be a token."""
    if tabs and "\t" in line:
        fields = line.rstrip(" \t").split("\t")
        if " " in line or "" in fields:
            return [
                field.strip(" ") or " "
                for i, field in enumerate(fields)
                if field.strip(" ") or (field and not i)
            ]
        return fields
    return line.split() if line.isascii() else [f for f in line.replace("\t", " ").split(" ") if f]


def _sentences(lines: Sequence[str], tabs: bool) -> list[list[_Line]]:
    sentences: list[list[_Line]] = [[]]
    for number, line in enumerate(lines, 1):
        if not line or line.isspace() or line.startswith(_DOCUMENT):
            if sentences[-1]:
                sentences.append([])
        elif sentences[-1] or line[0] != "#" or not _is_comment(line, tabs):
            sentences[-1].append((number, _fields(line, tabs)))
    return sentences if sentences[-1] else sentences[:-1]


def _is_comment(line: str, tabs: bool) -> bool:
    """A "#" that has columns after it is a token."""
    return bool(_COMMENT.match(line)) or (tabs and "\t" not in line.strip())


def _usual_width(rows: Sequence[list[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0] if rows else 0


def _are_entities(column: Sequence[str]) -> bool:
    return len(set(column[1:])) > 1 and are_entity_tags(set(column[1:]))


def _take_header(
    sentences: list[list[_Line]], width: int, report: Report, request: Request
) -> list[str] | None:
    """Remove any title and header from the top, and return the header."""
    if (
        len(sentences) > 2
        and len(sentences[0]) < 3
        and all(len(f) != width for _, f in sentences[0])
    ):
        titles = [number for number, _ in sentences.pop(0)]
        report.remarks.append(f"ignored above the sentences: {report.places(titles)}")
    if not sentences or request.options.header is False:
        return None
    first = sentences[0][0][1]
    rest = itertools.islice((f for sentence in sentences for _, f in sentence), 1, 5000)
    named = len(first) == width > 1 and names.suggests(first[-1], names.LABEL)
    named = named and any(names.suggests(cell, names.TEXT) for cell in first)
    if not request.options.header and not (named and all(f[-1] != first[-1] for f in rest)):
        return None
    del sentences[0][0]
    if not sentences[0]:
        del sentences[0]
    return first


def _given(
    wanted: object,
    flag: str,
    header: Sequence[str] | None,
    width: int,
    report: Report,
    default: str,
) -> int:
    if isinstance(wanted, tuple | list) and len(wanted) == 1:
        wanted = wanted[0]
    if wanted is not None and not isinstance(wanted, str | int):
        raise TprogError(f"{flag}: the tokens of {report.name} come from one column.")
    return find_column(default if wanted is None else wanted, header, width, flag, report.name)


def _choose(
    columns: Sequence[Sequence[str]],
    header: Sequence[str] | None,
    first: int,
    report: Report,
    request: Request,
) -> tuple[int, int | None]:
    """Tokens come first and labels last, unless the columns show otherwise."""
    options, width = request.options, len(columns)
    if width == 2 and _are_entities(columns[0]) and not _are_entities(columns[1]):
        first = 1
    for column, name in enumerate(header or ()):
        if names.plain(name) in names.TOKENS:
            first = column
            break
    token = _given(options.text_column, "--text-column", header, width, report, str(first + 1))
    if not request.labelled:
        return token, None
    others = [column for column in reversed(range(width)) if column != token]
    if not others:
        raise NoLabelsError(
            f"{report.name} has tokens but no labels. Put a label beside each token."
        )
    best = max(
        others,
        key=lambda c: (
            bool(header) and names.plain((header or ())[c]) == "label",
            request.known_share(list(set(columns[c]))) > 0.5,
            len(set(columns[c])) > 1,
        ),
    )
    return token, _given(
        options.label_column, "--label-column", header, width, report, str(best + 1)
    )
