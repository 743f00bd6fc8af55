"""`model.json`: a program as validated JSON."""

import json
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

P = TypeVar("P", bound=Program)


def to_json(program: Program, checksums: dict[str, str] | None = None) -> str:
    """ASCII JSON, with a line for each field and each variable."""
    fields = {"format_version": _oldest_format(program), **msgspec.to_builtins(program)}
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


def _oldest_format(program: Program) -> int:
    """The first format that holds the program, so that as many releases as can will open it."""
    if min_confidence(program):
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
