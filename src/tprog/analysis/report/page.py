"""Filling the page's template."""

import random
from collections.abc import Sequence
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from msgspec.structs import replace

from tprog.analysis.display import shown
from tprog.analysis.evidence import Evidence, Mistake
from tprog.analysis.metrics import FrontPoint, read_metrics
from tprog.analysis.report.code import list_code
from tprog.analysis.report.errors import cells_of, excerpt, matrix_of
from tprog.analysis.report.front import front_chart
from tprog.analysis.report.graph import READOUT, draw_graph, kind_of
from tprog.export.javascript import interpreter_source
from tprog.export.python import count_lines, to_blocks
from tprog.program import syntax as s
from tprog.program.alphabet import UNSEEN, coverage
from tprog.program.claims import checks, header
from tprog.program.describe import describe, percent
from tprog.program.entities import tags_entities
from tprog.program.graph import inputs_of
from tprog.program.program import Program
from tprog.program.size import entries
from tprog.program.storage import to_plain
from tprog.program.strongest import strongest_words
from tprog.support.terminal import printable
from tprog.version import __version__

# In order: each may use those before it.
_SCRIPTS = (
    "dom.js",
    "memory.js",
    "tables.js",
    "trace.js",
    "playground.js",
    "errors.js",
    "votes.js",
    "words.js",
    "page.js",
)
_STYLES = ("page.css", "program.css", "evidence.css")
# A larger `program.py` is not offered for download, since the page holds the model already.
_LARGEST_DOWNLOAD = 1_000_000
_SPLIT_NAMES = {"train": "training", "valid": "validation"}


def render_report(
    program: Program,
    metrics: dict[str, Any] | None,
    evidence: Evidence | None,
    *,
    quote_data: bool = True,
) -> str:
    """The page. Without `quote_data` it holds no example, only the words in the program itself."""
    file = to_blocks(program)
    figures = read_metrics(metrics)
    front = _with_final_size(figures.front, program)
    source = file.text()
    sentences = describe(program)
    quoted = evidence if quote_data else None
    errors = _errors(quoted) if quoted else []
    download = len(source) <= _LARGEST_DOWNLOAD
    data = {
        "program": to_plain(program) | {"provenance": None},
        "coverage": msgspec.to_builtins(coverage(program)),
        "unseenWarning": UNSEEN,
        "source": source if download else None,
        "samples": (quoted and quoted.samples) or [_made_up_input(program)],
        "errors": [about for _, about in errors],
        "marksEntities": tags_entities(program),
        "variables": [
            {"name": v.name, "kind": kind_of(v), "about": sentences[v.name], "reads": inputs_of(v)}
            for v in program.variables
        ],
        "readout": {"name": READOUT, "reads": inputs_of(program.readout)},
    }
    return (
        _environment()
        .get_template("report.html")
        .render(
            program=program,
            title=_title(program),
            facts=header(program),
            checks=checks(program),
            metrics=figures,
            lines=count_lines(source),
            entries=entries(program),
            strongest=strongest_words(program),
            has_classes=any(isinstance(v, s.WordClass) for v in program.variables),
            front=front,
            chart=front_chart(front),
            has_votes=isinstance(program.readout, s.Scores),
            graph=draw_graph(program),
            kinds={v.name: kind_of(v) for v in program.variables},
            code=list_code(file),
            download=download,
            evidence=evidence,
            split=evidence and _SPLIT_NAMES.get(evidence.split, evidence.split),
            matrix=evidence and matrix_of(evidence.confusion),
            errors=[(mistake, excerpt(mistake), about["isWorst"]) for mistake, about in errors],
            cells_with_examples={cell for _, about in errors for cell in about["cells"]},
            data=data,
            style=_assets(_STYLES),
            script=Markup(f"{interpreter_source()}\n") + _assets(_SCRIPTS),
            version=__version__,
        )
    )


def _errors(evidence: Evidence) -> list[tuple[Mistake, dict[str, Any]]]:
    """Each quoted error, with what the script needs to list and explain it."""
    matrix = matrix_of(evidence.confusion)
    errors = []
    for rank, mistake in enumerate([*evidence.errors, *evidence.more_errors]):
        about = {
            "tokens": mistake.tokens,
            "expected": mistake.expected,
            "wrong": min(mistake.mixups(), default=0),
            "cells": cells_of(mistake, matrix),
            "isWorst": rank < len(evidence.errors),
        }
        errors.append((mistake, about))
    return errors


def _with_final_size(front: Sequence[FrontPoint], program: Program) -> list[FrontPoint]:
    """The front was measured before refitting, which can change the chosen program's size."""
    size = {"entries": entries(program), "variables": len(program.variables)}
    return [replace(point, **size) if point.chosen else point for point in front]


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, shown=shown, printable=printable, n="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def _assets(names: tuple[str, ...]) -> Markup:
    folder = files(__package__) / "assets"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _title(program: Program) -> str:
    source = program.provenance.source
    kind = {"tagging": "A tagger", "transduction": "A transducer"}.get(program.kind, "A classifier")
    return printable(PurePath(source).name or source) if source else kind


def _made_up_input(program: Program) -> list[str]:
    """A few words that the program knows."""
    words: list[str] = []
    for variable in program.variables:
        if isinstance(variable, s.WordClass):
            words = [word for _, members in variable.classes for word in members[:1]]
        elif isinstance(variable, s.Token) and variable.form != "shape":
            words = list(variable.vocabulary[:50])
        if words:
            break
    return random.Random(0).choices(words or ["a"], k=min(program.max_length or 6, 6))
