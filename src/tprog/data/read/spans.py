"""Entities given as character offsets, as annotation tools export them."""

import bisect
from collections.abc import Sequence
from typing import Any

from tprog.data.labels import brief
from tprog.data.read.table import Request, Rows
from tprog.data.tokens import split_all, tokenizer_for_text
from tprog.support.errors import TprogError

_KEYS = (
    ("start", "start_offset", "begin", "start_char"),
    ("end", "end_offset", "end_char"),
    ("label", "labels", "type", "entity", "tag"),
)


def are_spans(targets: Sequence[Any]) -> bool:
    first = next((target for target in targets if isinstance(target, list) and target), None)
    return first is not None and _span(first[0]) is not None


def _span(item: Any) -> tuple[int, int, Any] | None:
    if isinstance(item, dict):
        start, end, label = (next((item[k] for k in keys if k in item), None) for keys in _KEYS)
        label = label[0] if isinstance(label, list) and len(label) == 1 else label
        item = [start, end, str(label) if type(label) is int else label]
    if isinstance(item, list | tuple) and list(map(type, item[:3])) == [int, int, str]:
        return item[0], item[1], item[2].strip()
    return None


def tag_spans(rows: Rows, request: Request) -> Rows:
    """Replace texts by tokens, and spans by IOB2 tags on the tokens that they touch."""
    if list in map(type, rows.inputs) and not request.names_labels:
        raise TprogError(
            f"{rows.report.name} has spans over tokens. Give a tag for each token; or, if they "
            "count characters with a space between tokens, name the --label-column."
        )
    texts = [text if isinstance(text, str) else " ".join(text) for text in rows.inputs]
    rows.tokenizer = request.options.tokenize or tokenizer_for_text(texts)
    rows.report.found.append("character spans turned into IOB2 tags")
    rows.inputs = split_all(texts, rows.tokenizer)
    for row, (text, spans) in enumerate(zip(texts, rows.targets, strict=True)):
        try:
            if isinstance(spans, list):
                rows.targets[row] = _tags(text, rows.inputs[row], spans, request)
        except TprogError as error:
            raise rows.report.error(rows.lines[row], str(error)) from error
    return rows


def _tags(text: str, tokens: list[str], spans: list[Any], request: Request) -> list[str]:
    starts = []
    ends = [0]
    for token in tokens:
        starts.append(text.index(token, ends[-1]))
        ends.append(starts[-1] + len(token))
    tags = ["O"] * len(tokens)
    for start, end, label in dict.fromkeys(_placed(item, text) for item in spans):
        first = bisect.bisect_right(ends, start) - 1
        last = bisect.bisect_left(starts, end)
        shown = f"the {label!s:.40} span {brief(text[start:end])}"
        inside = [start] if first < last and starts[first] < start else []
        inside += [end] if end < ends[last] else []
        if any(text[at - 1 : at + 1].isalnum() for at in inside) and not request.names_labels:
            raise TprogError(
                f"{shown} cuts a word, so the offsets may be counted otherwise. Mend them, use "
                "--tokenize chars, or name the --label-column to tag each word that is touched."
            )
        if set(tags[first:last]) - {"O"}:
            raise TprogError(
                f"{shown} shares a token with another, and a token takes one tag. Remove one of "
                "them, or use --tokenize chars."
            )
        tags[first:last] = [f"{'I' if i > first else 'B'}-{label}" for i in range(first, last)]
    return tags


def _placed(item: Any, text: str) -> tuple[int, int, str]:
    """The span, at offsets that agree with its own text if it gives that."""
    span = _span(item)
    own = item.get("text") if isinstance(item, dict) else None
    if span and isinstance(own, str) and text[span[0] : span[1]].split() != own.split():
        # JavaScript counts an emoji as two characters.
        units = text.encode("utf-16-le")
        start, end = (len(units[: 2 * at].decode("utf-16-le", "ignore")) for at in span[:2])
        if text[start:end].split() != own.split():
            raise TprogError(
                f"the span {brief(own)} has the offsets of {brief(text[span[0] : span[1]])}. "
                "Export it again with offsets that count the characters of this text."
            )
        span = start, end, span[2]
    if span is None or not 0 <= span[0] < span[1] <= len(text):
        raise TprogError(f"{brief(item)} is not a [start, end, label] within the text.")
    return span
