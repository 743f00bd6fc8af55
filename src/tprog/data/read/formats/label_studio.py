"""Label Studio's JSON, JSON-MIN and CSV: a column for each control that annotators used."""

import re
from typing import Any

from tprog.data.read.formats import delimited
from tprog.data.read.formats.records import mentions, read_records
from tprog.data.read.spans import are_spans
from tprog.data.read.table import Parsed, label_of
from tprog.data.read.text import Source
from tprog.support.errors import TprogError

_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_SPANS = re.compile(r'\[\{"(start|end)":')
_READ = ("choices", "taxonomy", "rating", "labels")


def recognises(source: Source) -> bool:
    if _is_table(source):
        return True
    full = mentions(source, r'"(annotations|completions)"\s*:\s*\[', r'"data"\s*:\s*\{|"from_name"')
    return full or mentions(source, r'"annotation_id"\s*:', r'"(annotator|lead_time)"\s*:')


def _is_table(source: Source) -> bool:
    header = re.split("[,\t]", "".join(source.head[:1]).replace('"', ""))
    return source.labelled and {"annotation_id", "annotator", "lead_time"} <= set(header)


def _parse_table(source: Source) -> Parsed:
    """A text in which no entity was marked has an empty cell, and is still an example."""
    parsed = delimited.parse(source)
    parsed.rows = list(parsed.rows)
    spans = {c for _, row in parsed.rows for c, cell in enumerate(row) if _SPANS.match(cell)}
    done = source.head[0].replace('"', "").split(parsed.separator).index("annotation_id")
    for _, row in parsed.rows:
        if any(row[done : done + 1]):
            row[:] = [cell or ("[]" if c in spans else "") for c, cell in enumerate(row)]
    return parsed


def parse(source: Source) -> Parsed:
    source.report.found.append("Label Studio")
    if _is_table(source):
        return _parse_table(source)
    rows = []
    controls: dict[str, None] = {}
    answered = []
    for line, task in read_records(source):
        if not isinstance(task.get("data"), dict):
            rows.append((line, _minimal(task) if source.labelled else task))
            continue
        try:
            answers = _answers(task) if source.labelled else [{}]
        except (KeyError, TypeError, AttributeError) as error:
            raise source.report.error(
                line, "this is not a task as Label Studio exports it."
            ) from error
        if not answers:
            source.report.skip("no annotation", line)
        elif any(answer != answers[0] for answer in answers):
            source.report.skip("annotators who disagree", line)
        else:
            controls |= dict.fromkeys(answers[0])
            rows.append((line, task["data"] | answers[0]))
            answered.append((rows[-1][1], answers[0]))
    if source.labelled and not controls and (not rows or not mentions(source, '"annotation_id"')):
        raise TprogError(
            f"{source.report.name} is from Label Studio, but no task has annotations that agree "
            f"and are of these types: {', '.join(_READ)}."
        )
    for row, answer in answered:  # an imported field of a control's name is no one's answer
        for control in controls.keys() - answer.keys():
            row.pop(control, None)
    # A text in which no entity was marked has no result at all.
    spans = {key for _, row in rows for key, value in row.items() if are_spans([value])}
    rows = [(line, {key: [] for key in spans} | row) for line, row in rows]
    return Parsed(rows, labels=list(controls))


def _answers(task: dict[str, Any]) -> list[dict[str, Any]]:
    """What each annotator said; only the ground truth, if one is marked so."""
    given = task.get("annotations") or task.get("completions") or []
    done = [each for each in given if not (each.get("was_cancelled") or each.get("skipped"))]
    truths = [each for each in done if each.get("ground_truth")]
    return [_answer(each["result"]) for each in truths or done]


def _answer(results: list[dict[str, Any]]) -> dict[str, Any]:
    answer: dict[str, Any] = {}
    for result in (each for each in results if each.get("type") in _READ):
        value = result["value"]
        control = result["from_name"]
        if result["type"] == "labels":
            span = {key: value.get(key) for key in ("start", "end", "text", "labels")}
            answer.setdefault(control, []).append(span)
            answer[control].sort(key=lambda each: each["start"])
        elif "start" not in value:  # otherwise it describes one span, and not the text
            answer[control] = _label(value)
    return answer


def _label(value: dict[str, Any]) -> Any:
    if "rating" in value:
        return value["rating"]
    return label_of(value.get("choices") or ["/".join(path) for path in value.get("taxonomy", ())])


def _minimal(task: dict[str, Any]) -> dict[str, Any]:
    """JSON-MIN has the data and the answers side by side."""
    row = {key: value for key, value in task.items() if key not in _BOOKKEEPING}
    for key, value in row.items():
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(value, dict) and value.keys() & {"choices", "taxonomy", "rating"}:
            row[key] = _label(value)
    return row
