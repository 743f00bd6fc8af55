"""Examples given from Python: pairs, dicts or a DataFrame."""

from collections.abc import Iterable, Mapping
from typing import Any

from tprog.data.labels import brief
from tprog.data.read.formats.records import as_records
from tprog.data.read.table import Parsed, Report


def parse_objects(examples: Any, report: Report) -> Parsed:
    if hasattr(examples, "columns") and hasattr(examples, "iloc"):
        examples = examples.astype(object).where(examples.notna(), None).to_dict("records")
    elif isinstance(examples, Mapping):
        examples = as_records({key: _plain(each) for key, each in examples.items()}) or [examples]
    return Parsed((n, _record(item, n, report)) for n, item in enumerate(examples, 1))


def _record(item: Any, number: int, report: Report) -> dict[Any, Any]:
    if isinstance(item, Iterable) and not isinstance(item, str | bytes | Mapping):
        item = list(item)
        if len(item) == 2:
            annotated = isinstance(item[1], Mapping) and "entities" in item[1]  # as spaCy has them
            item = {"text": item[0], "label": item[1]["entities"] if annotated else item[1]}
    if not isinstance(item, Mapping):
        raise report.error(
            number, f"{brief(item)} is neither a pair of input and label nor a dict."
        )
    return {key: _plain(value) for key, value in item.items()}


def _plain(value: Any) -> Any:
    """Lists and Python's scalars in place of tuples, arrays and NumPy's scalars."""
    if isinstance(value, list | tuple | range):
        return [item.tolist() if hasattr(item, "tolist") else item for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
