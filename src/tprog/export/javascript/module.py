"""The whole module: header, exported functions, the interpreter, and the program as data."""

import json
from importlib.resources import files
from typing import Any

import msgspec

from tprog.program import syntax as s
from tprog.program.alphabet import UNSEEN, coverage
from tprog.program.claims import header
from tprog.program.entities import tags_entities
from tprog.program.program import Program
from tprog.program.storage import to_plain
from tprog.support.errors import TprogError

_LARGEST_INTEGER = 2**53 - 1


def to_javascript(program: Program) -> str:
    exported = ["run", "tokenize"]
    if isinstance(program.readout, s.Scores):
        exported.append("probabilities")
    if tags_entities(program):
        exported.append("entities")
    model = to_plain(program) | {"provenance": None}
    _check_integers(model)
    about = ["An ES module without dependencies. Call run(tokenize(text)).", "", *header(program)]
    parts = [
        "\n".join(f"// {_inert(line)}".rstrip() for line in about),
        f"export {{ {', '.join(exported)} }};",
        _source("functions.js"),
        interpreter_source(),
        f"const UNSEEN = {_json(UNSEEN)};",
        f"const COVERAGE = {_json(msgspec.to_builtins(coverage(program)))};",
        # Engines parse JSON far faster than the same value written as code.
        f"const machine = new Machine(JSON.parse({_json(_json(model))}));",
    ]
    return "\n\n".join(parts) + "\n"


def interpreter_source() -> str:
    """Defines `Machine`, which runs a program in the form that `model.json` has."""
    return f"{_source('text.js')}\n\n{_source('interpreter.js')}"


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8").rstrip()


def _json(value: Any) -> str:
    return _inert(json.dumps(value, separators=(",", ":")))


def _inert(text: str) -> str:
    """Users' text cannot end the script element of a page that holds the module."""
    return text.replace("<", "\\u003c")


def _check_integers(data: Any) -> None:
    if isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            _check_integers(item)
    elif isinstance(data, int) and abs(data) > _LARGEST_INTEGER:
        raise TprogError(
            f"The program holds {data}, which JavaScript's numbers cannot hold exactly. "
            "Export it to Python instead."
        )
