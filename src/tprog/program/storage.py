"""`model.json`: a program as validated JSON."""

import json
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tprog.program import syntax as s
from tprog.program.graph import min_confidence, votes_once
from tprog.program.program import Program
from tprog.support.errors import TprogError

# Format 2 only adds to format 1, so one reader serves both.
FORMAT_VERSION = 2
_FORMAT_1_VARIABLES = (
    s.Token, s.WordClass, s.Position, s.Ones, s.Attend, s.Sum,
    s.Table, s.Intervals, s.Formula, s.Choose, s.Vote,
)  # fmt: skip
MAX_BYTES = 1 << 30
# Only so many votes may name another's terms, so that a small file cannot unfold into a huge one.
_MOST_SHARING = 4

P = TypeVar("P", bound=Program)


def to_json(program: Program, checksums: dict[str, str] | None = None) -> str:
    """ASCII JSON, with a line for each field and each variable."""
    fields = {"format_version": _oldest_format(program), **to_plain(program)}
    if checksums:  # here, a reader that knows nothing of them passes over them
        fields["provenance"]["checksums"] = checksums
    lines = []
    for name, value in fields.items():
        if name == "variables" and value:
            text = "[\n" + ",\n".join(f"    {_compact(item)}" for item in value) + "\n  ]"
        else:
            text = _compact(value)
        lines.append(f'  "{name}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def to_plain(program: Program) -> dict[str, Any]:
    """The fields as JSON's values.

    In format 2, terms that begin with all those of the vote before have its name in their place.
    """
    fields: dict[str, Any] = msgspec.to_builtins(program)
    if not program.marks:  # format 1 refuses the field
        del fields["marks"]
    if _oldest_format(program) > 1:
        for earlier, later in list(pairwise(_ballots(fields)))[:_MOST_SHARING][::-1]:
            count = len(earlier["terms"])
            if count and later["terms"][:count] == earlier["terms"]:
                later["terms"] = [earlier["name"], *later["terms"][count:]]
    return fields


def _unfold_terms(fields: dict[str, Any]) -> None:
    for earlier, later in islice(pairwise(_ballots(fields)), _MOST_SHARING):
        if later["terms"][:1] == [earlier.get("name")]:
            later["terms"][:1] = earlier["terms"]


def _ballots(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """The parts that have terms. A damaged part is left for validation to name."""
    variables = fields.get("variables")
    parts = [*(variables if isinstance(variables, list | tuple) else ()), fields.get("readout")]
    return [p for p in parts if isinstance(p, dict) and isinstance(p.get("terms"), list | tuple)]


def _oldest_format(program: Program) -> int:
    """The first format that holds the program, so that as many releases as can will open it."""
    if min_confidence(program) or program.marks:
        return FORMAT_VERSION
    is_old = all(
        isinstance(variable, _FORMAT_1_VARIABLES)
        and not getattr(variable, "open", False)
        and getattr(variable, "form", None) != "upper"
        for variable in program.variables
    )
    is_new = votes_once(program) or program.kind == "transduction"
    return 1 if is_old and not is_new else FORMAT_VERSION


def _compact(value: Any) -> str:
    # The standard encoder, unlike msgspec's, accepts every Python string.
    return json.dumps(value, separators=(",", ":"))


def from_json(text: str | bytes, cls: type[P], source: str = "model.json") -> P:
    try:
        fields = json.loads(text)
        version = fields.pop("format_version", None) if isinstance(fields, dict) else None
        if type(version) is not int or version < 1:
            raise ValueError("it has no format_version")
        if version <= FORMAT_VERSION:
            _unfold_terms(fields)
            return msgspec.convert(fields, cls)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise TprogError(
            f"{source} is damaged or is not a tprog model: {error}. "
            "Restore it from a copy, or learn the program again."
        ) from None
    raise TprogError(
        f"{source} has format version {version}, but this tprog reads up to {FORMAT_VERSION}. "
        "Upgrade tprog to open it."
    )


def read_model(path: Path, cls: type[P]) -> P:
    """Open a `model.json`, or the folder that holds one."""
    try:
        file = path / "model.json" if path.is_dir() else path
        if file.stat().st_size > MAX_BYTES:
            raise TprogError(f"{file} is over the limit of {MAX_BYTES >> 20:,} MB for a model.")
        content = file.read_bytes()
    except OSError as error:
        raise TprogError(
            f"Cannot read {error.filename}: {error.strerror}. "
            "Give the folder that `tprog learn -o` wrote."
        ) from None
    return from_json(content, cls, str(file))
