"""JSON Lines and JSON."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source
from tprog.support.errors import TprogError

ENDINGS = (".json", ".jsonl", ".ndjson")
_START = re.compile(r'\s*+(//.*\s*+)*+(\[\s*+)?(\{\s*+"(?:[^"\\\n]|\\.)*+"\s*+:|\[\s*+\[?\s*+")')
_BETWEEN = re.compile(r"(?:[\s,\ufeff]++|//[^\n]*+)*+")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(strict=False)
_SHAPE = 'An example is {"text": "...", "label": "..."} or {"tokens": [...], "labels": [...]}.'


def recognises(source: Source) -> bool:
    head = "\n".join(source.head)
    if source.ending in ENDINGS or not _START.match(head):
        return source.ending in ENDINGS
    try:
        _, end = _DECODER.raw_decode(head, len(head) - len(head.lstrip()))
    except (ValueError, RecursionError):
        return len(source.start) > len(head.encode()) + 4_096 or head.lstrip().startswith("//")
    return not head[end:].partition("\n")[0].strip(" \t,")  # not a table that begins with a list


def mentions(source: Source, *patterns: str) -> bool:
    """Whether this is JSON whose start matches each pattern: the sign of a tool's export."""
    # One record with its tokens can be longer than all of `source.head`.
    start = source.sample(1 << 20)
    return recognises(source) and all(re.search(pattern, start) for pattern in patterns)


def parse(source: Source) -> Parsed:
    source.report.found.append("JSON")
    return Parsed(read_records(source))


def read_records(source: Source) -> Iterator[tuple[int, dict[Any, Any]]]:
    """Each example as a dict, with its line, or its number in a whole document."""
    values = _values(source)
    first = list(itertools.islice(values, 1))
    if first and (whole := as_records(first[0][1])) is not None:
        first += itertools.islice(values, 1)
        if len(first) == 1:
            source.report.unit = "item"
            first = list(enumerate(whole, 1))
    for line, record in itertools.chain(first, values):
        if record is None and source.labelled:
            source.report.skip("no text", line)
            continue
        if isinstance(record, list) and _is_example(record, source):
            is_spacy = len(record) == 2 and isinstance(record[1], dict)
            record = {"text": record[0], **record[1]} if is_spacy else dict(enumerate(record))
        elif not isinstance(record, dict):
            if source.labelled:
                raise source.report.error(line, f"{brief(record)} is not an example. {_SHAPE}")
            record = {"text": record}
        yield line, record


def _is_example(record: list[Any], source: Source) -> bool:
    """A list to predict on is its tokens, unless it holds a list or a text of several words."""
    nested = any(isinstance(item, list | dict) or " " in str(item).strip() for item in record)
    return source.labelled or (nested and len(record) == 2)


def _values(source: Source) -> Iterator[tuple[int, Any]]:
    """Each top-level value, and the line on which it begins."""
    lines = source.lines()
    for number, line in lines:
        try:
            if line.strip():
                yield number, _value(line)
        except (ValueError, RecursionError):
            yield from _values_in("\n".join([line, *(rest for _, rest in lines)]), number, source)


def _value(line: str) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:  # Python's own writer allows more, such as NaN
        return _mended(_DECODER.decode(line), line)


def _values_in(text: str, first: int, source: Source) -> Iterator[tuple[int, Any]]:
    """For values that span lines, or have commas or comments between them."""
    line = first
    counted = position = 0
    while (gap := _BETWEEN.match(text, position)) and (start := gap.end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, position = _DECODER.raw_decode(text, start)
            value = _mended(value, text[start:position])
        except json.JSONDecodeError as error:
            # A line that was cut short only fails on the next, so JSON Lines blames its start.
            place = line if text[start : start + 2] == '{"' else first + error.lineno - 1
            message = (
                f"this is not valid JSON ({error.msg.removesuffix(' at')}). Mend or remove it."
            )
            raise source.report.error(place, message) from error
        except (RecursionError, ValueError) as error:
            message = f"this JSON nests too deeply or holds a huge number. {_SHAPE}"
            raise source.report.error(line, message) from error
        yield line, value


def _mended(value: Any, text: str) -> Any:
    """Half an emoji, left where a text was cut, could never be written to a file."""
    if not _SURROGATE.search(text):
        return value
    return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)))


def as_records(value: Any) -> list[Any] | None:
    """The examples in a whole document, or None if it is a single example."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if isinstance(value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        keys = list(map(str, value["columns"]))
        return [dict(zip(keys, r, strict=False)) if isinstance(r, list) else r for r in rows]
    parts = list(value.values())
    nested = [p for p in parts if isinstance(p, list) and p and isinstance(p[0], dict | list)]
    fields = any(str(key).lower() in names.TEXT for key in value)
    if nested and not fields:
        scalars = any(isinstance(part, str) and " " in part for part in parts)
        if scalars and not isinstance(value.get("data"), list):
            return None
        if nested[1:]:
            raise TprogError(
                f"This JSON holds several lists of examples, under {brief(list(value))}. "
                "Save each in a file of its own."
            )
        return nested[0]
    if parts and all(isinstance(part, dict) for part in parts):  # keyed by field, or by an id
        return [{k: p.get(row) for k, p in value.items()} for row in parts[0]] if fields else parts
    if not parts or not all(isinstance(part, list) for part in parts):
        return None
    if not fields:  # a list of texts for each class
        return [{"text": text, "label": label} for label, part in value.items() for text in part]
    one = not nested and any(names.plain(str(key)) in names.TOKENS for key in value)
    if one or len(set(map(len, parts))) > 1:
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
