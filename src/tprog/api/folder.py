"""A result's files, and the checksums that tell whether they still belong together.

`model.json` records its own checksum and that of `program.py`. `metrics.json` and `evidence.json`
name the model that they describe. All of it guards against accidents, not against forgery.
"""

import difflib
import hashlib
import json
import os
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from tprog.program.program import Program
from tprog.program.storage import read_model, to_json
from tprog.support.errors import TprogError, TprogWarning
from tprog.support.files import read_json, remove_drafts, write_together

SCRIPT_FILE = "program.py"
MODEL_FILE = "model.json"
METRICS_FILE = "metrics.json"
EVIDENCE_FILE = "evidence.json"
REPORT_FILE = "report.html"
RESULT_FILES = (SCRIPT_FILE, MODEL_FILE, METRICS_FILE)
# The field in which a record names its model.
MODEL_FIELD = "model_checksum"

# They end the file, so that a large model need not be parsed a second time to find them.
_CHECKSUMS = re.compile(rb',?"checksums":\s*\{\s*"model":\s*"(\w+)",\s*"program":\s*"(\w+)"\s*\}')
_ENDING_BYTES = 200

P = TypeVar("P", bound=Program)


class NotAProgramError(TprogError):
    """A file of another kind was given in place of a program's folder."""


def write_result(
    folder: Path, program: Program, script: str, records: Mapping[str, dict[str, Any]]
) -> None:
    """Replace the folder's result. `script` is `program.py`. The caller holds the lock."""
    checksums = {"model": model_checksum(program), "program": _checksum(script.encode())}
    contents = {SCRIPT_FILE: script, MODEL_FILE: to_json(program, checksums)}
    for name, record in records.items():
        bound = {**record, MODEL_FIELD: record.get(MODEL_FIELD, checksums["model"])}
        contents[name] = json.dumps(bound, indent=1 if name == METRICS_FILE else None) + "\n"
    for name in contents:
        remove_drafts(folder / name)
    write_together({folder / name: text for name, text in contents.items()})
    # These describe the program that was replaced.
    for name in {METRICS_FILE, EVIDENCE_FILE, REPORT_FILE} - contents.keys():
        with suppress(OSError):
            (folder / name).unlink()


def model_checksum(program: Program) -> str:
    return _checksum(to_json(program).encode())


def open_program(path: Path, cls: type[P]) -> P:
    """Open a folder or its `model.json`, and warn if `program.py` may be another model."""
    try:
        program = read_model(path, cls)
    except TprogError:
        _refuse_mistaken(path)
        raise
    file = model_file(path)
    if file.name == MODEL_FILE and (doubt := _doubt_about_script(file, program)):
        warnings.warn(
            f"{doubt} tprog uses {MODEL_FILE} alone, so {SCRIPT_FILE} may answer differently. "
            f"To see the model's own code, run: tprog export {file.parent}",
            TprogWarning,
            stacklevel=3,
        )
    return program


def read_record(model: Path, name: str, program: Program) -> dict[str, Any] | None:
    """The record beside this model's file; None, with a warning, if it describes another."""
    record = read_json(model.with_name(name))
    if record is None:
        return None
    checksum, recorded = _read_checksums(model)
    named = record.get(MODEL_FIELD)
    both_unbound = named is None and recorded is None
    # A model that was only laid out anew is still the same.
    if both_unbound or named == checksum or named == model_checksum(program):
        return record
    warnings.warn(
        f"{model.with_name(name)} describes another model than {model.name}, so it is left out. "
        "Restore the files of one run, or learn the program again.",
        TprogWarning,
        stacklevel=2,
    )
    return None


def model_file(path: Path) -> Path:
    return path / MODEL_FILE if path.is_dir() else path


def _refuse_mistaken(path: Path) -> None:
    """Say what was probably meant, if a path that failed to open never was a saved program."""
    remedy = "Give the folder that `tprog learn -o` wrote"
    if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises
        is_beside_model = path.name in (SCRIPT_FILE, METRICS_FILE, EVIDENCE_FILE, REPORT_FILE)
        if path.suffix == ".json" and not is_beside_model:
            return
        beside = f", here {path.parent}/" if is_beside_model else ""
        raise NotAProgramError(f"{path} is not a saved program. {remedy}{beside}.") from None
    if os.path.isdir(path):  # noqa: PTH112
        if not os.path.lexists(path / MODEL_FILE) and (inside := _program_folders(path)):
            message = f"{path} holds no program itself. {remedy}, such as {path / inside[0]}."
            raise TprogError(message) from None
    elif close := difflib.get_close_matches(path.name, _program_folders(path.parent), n=1):
        message = f"There is no folder {path}. Did you mean {path.parent / close[0]}?"
        raise TprogError(message) from None


def _program_folders(folder: Path) -> list[str]:
    """The names of the folders in this one that hold a program."""
    try:
        return sorted(model.parent.name for model in folder.glob(f"*/{MODEL_FILE}"))
    except OSError:
        return []


def _doubt_about_script(model: Path, program: Program) -> str | None:
    path = model.with_name(SCRIPT_FILE)
    try:
        script = _as_saved(path.read_bytes())
    except OSError:
        return None
    checksum, recorded = _read_checksums(model)
    if recorded == (checksum, _checksum(script)):
        return None
    from tprog.export.python import to_python
    from tprog.export.python.earlier import is_earlier_print

    if recorded is None and is_earlier_print(script.decode(errors="replace"), program):
        return None
    if script == to_python(program).encode():
        return None
    if recorded is None:
        return (
            f"{path} is not what this version of tprog prints, and was saved without a checksum: "
            "either its version printed it so, or it has changed since."
        )
    if recorded[1] != _checksum(script):
        return f"{path} has been edited or replaced since it was saved."
    if recorded[0] != model_checksum(program):
        return f"{model} has been edited since it was saved."
    return None


def _read_checksums(model: Path) -> tuple[str, tuple[str, str] | None]:
    """The model's checksum as it is, and those recorded for the model and for `program.py`."""
    content = _as_saved(model.read_bytes())
    found = _CHECKSUMS.search(content, max(len(content) - _ENDING_BYTES, 0))
    if found is None:
        return _checksum(content), None
    without = content[: found.start()] + content[found.end() :]
    return _checksum(without), (found[1].decode(), found[2].decode())


def _as_saved(content: bytes) -> bytes:
    """Git may change line endings on checking out, which is no edit."""
    return content.replace(b"\r\n", b"\n")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
