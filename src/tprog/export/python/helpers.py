"""Copying helpers into an exported file by name, with all that they use."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_IMPORTED = {
    "bisect": ("bisect_left", "bisect_right", "insort"),
    "collections": ("Counter",),
    "itertools": ("accumulate",),
    "math": ("inf",),
}


@dataclass(frozen=True)
class Helper:
    """Source for an exported file, and the names that it defines and uses."""

    source: str
    defines: frozenset[str]
    uses: frozenset[str] = frozenset()
    is_import: bool = False


def with_needs(names: Iterable[str]) -> list[Helper]:
    """The named helpers and all that they use, each after what it needs."""
    wanted = set(names)
    if unknown := wanted - helper_names():
        raise LookupError(f"there is no helper named {sorted(unknown)}")
    chosen = []
    for helper in reversed(_helpers()):
        if helper.defines & wanted:
            wanted |= helper.uses
            chosen.append(helper)
    return chosen[::-1]


@cache
def helper_names() -> frozenset[str]:
    return frozenset(name for helper in _helpers() for name in helper.defines)


@cache
def _helpers() -> list[Helper]:
    imports = [
        Helper(f"from {module} import {name}", frozenset({name}), is_import=True)
        for module, names in _IMPORTED.items()
        for name in names
    ]
    runtime = files("tprog.export.python").joinpath("runtime.py").read_text(encoding="utf-8")
    text = files("tprog.program").joinpath("text.py").read_text(encoding="utf-8")
    entities = files("tprog.program").joinpath("entities.py").read_text(encoding="utf-8")
    spans = [helper for helper in _read(entities) if "entity_spans" in helper.defines]
    return [*imports, *_read(runtime), *spans, *_read(text)]


def _read(source: str) -> Iterator[Helper]:
    lines = source.split("\n")
    statements = ast.parse(source).body
    for node in statements:
        if isinstance(node, ast.Import):
            yield Helper(ast.unparse(node), frozenset(a.name for a in node.names), is_import=True)
        elif isinstance(node, ast.FunctionDef):
            yield _function(node, lines)
        elif isinstance(node, ast.Assign) and _names(node, ast.Store) == {"Marker"}:
            # The enumeration travels with its comment, and with the line that names its members.
            members = statements[statements.index(node) + 1]
            block = "\n".join(lines[node.lineno - 2 : members.end_lineno])
            defines = _names(node, ast.Store) | _names(members, ast.Store)
            yield Helper(block, defines, _names(node, ast.Load))


def _function(node: ast.FunctionDef, lines: list[str]) -> Helper:
    """A function as it is written, but without annotations, which would only add imports."""
    assert node.returns is not None and node.returns.end_lineno is not None
    first = node.returns.end_lineno  # the body starts on the line after the signature
    body = lines[first : node.end_lineno]
    node.returns = None
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.AnnAssign):
            at = part.lineno - first - 1
            body[at] = body[at].replace(f": {ast.unparse(part.annotation)}", "", 1)
    source = "\n".join([f"def {node.name}({ast.unparse(node.args)}):", *body])
    parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
    return Helper(source, frozenset({node.name}), _names(ast.parse(source), ast.Load) - parameters)


def _names(node: ast.AST, use: type[ast.expr_context]) -> frozenset[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, use))
