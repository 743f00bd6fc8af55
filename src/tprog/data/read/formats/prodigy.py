"""Prodigy's JSON Lines. Only an example whose `answer` is "accept" counts."""

from collections.abc import Iterator
from typing import Any

from tprog.data.read.formats.records import mentions, read_records
from tprog.data.read.table import Parsed, label_of
from tprog.data.read.text import Source
from tprog.support.errors import TprogError

# These views ask about one span at a time, so the other words of the text are not annotated.
_ONE_SPAN = ("ner", "spans", "pos")


def recognises(source: Source) -> bool:
    answer = r'"answer"\s*:\s*"(accept|reject|ignore)"'
    return mentions(source, answer, r'"(label|accept|spans)"\s*:')


def parse(source: Source) -> Parsed:
    source.report.found.append("Prodigy")
    return Parsed(_rows(source), text="text", labels=["label", "accept", "spans"])


def accepted(source: Source) -> Iterator[tuple[int, dict[Any, Any]]]:
    """The records that count. Where one label was asked about, the answers can be the classes."""
    counted = ("accept", "reject") if _learns_answers(source) else ("accept",)
    for line, record in read_records(source):
        if not source.labelled or str(record.get("answer", "accept")).strip().lower() in counted:
            yield line, record
        else:
            source.report.skip(f"the answer {record['answer']!r:.20}", line)


def _is_rejected(span: Any) -> bool:
    return isinstance(span, dict) and span.get("answer") == "reject"


def _learns_answers(source: Source) -> bool:
    return "answer" in (source.options.label_column, source.saved.label_column)


def _rows(source: Source) -> Iterator[tuple[int, dict[Any, Any]]]:
    labels = set()
    for line, record in accepted(source):
        if source.labelled:
            if record.get("_view_id") in _ONE_SPAN and not _learns_answers(source):
                raise source.report.error(
                    line,
                    "this answers a question about one span, and leaves the rest of the text "
                    "open. Complete the annotations first, as ner.silver-to-gold does.",
                )
            labels.add(str(record.get("label", "")))
            if isinstance(spans := record.setdefault("spans", []), list):
                record["spans"] = [span for span in spans if not _is_rejected(span)]
            if isinstance(record.get("accept"), list):
                record["accept"] = label_of(record["accept"])
            for field in ("tokens", "options", "config"):
                record.pop(field, None)
        yield line, record
    is_chosen = source.options.label_column or source.saved.label_column
    is_binary = len(labels - {""}) == 1 and "the answer 'reject'" in source.report.skipped
    if is_binary and source.alone and not is_chosen:
        raise TprogError(
            f"{source.report.name} accepts or rejects a single label, so what it accepts is one "
            "class. Give --label-column answer to learn to accept or reject."
        )
