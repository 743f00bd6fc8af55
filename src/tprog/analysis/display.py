"""An explanation as tables, for the terminal and for notebooks."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from tprog.analysis.record import Column, Contribution, Decision, Record
from tprog.program.values import Label, Marker, Value
from tprog.support.terminal import printable

_REASONS_FOR_A_TOKEN = 4
_REASONS_FOR_A_TEXT = 12
_MARKER_NAMES = ("START", "END", "UNKNOWN")
_WIDEST_SELECTION = 9
_GAP = 2
_LEAST_ROOM = 20
_ANSI = {"bold": 1, "dim": 2, "cyan": 36, "green": 32, "red": 31}
_CSS = {
    "": "",
    "bold": "font-weight:600",
    "dim": "opacity:.6",
    "cyan": "color:#2b8aa8",
    "green": "color:#2a9150",
    "red": "color:#d1534b",
}

# Pieces of text, each with a key of `_CSS`.
Cell = list[tuple[str, str]]


class Section(NamedTuple):
    """A table whose first row is its heading. One that `wraps` may be cut between columns."""

    title: str
    rows: list[list[Cell]]
    wraps: bool = False
    note: str = ""


def shown(value: Value | Label | None) -> str:
    """A value as text; quoted where it could pass for a marker or be overlooked."""
    if not isinstance(value, str):
        return repr(value)
    unclear = value in _MARKER_NAMES or not value or value != value.strip()
    return f'"{printable(value)}"' if unclear else printable(value)


def _sections(explanation: Record) -> Iterator[Section]:
    if explanation.variables:
        rows = [[_plain(v.name), _plain(printable(v.description))] for v in explanation.variables]
        yield Section("Variables", [[_plain("name"), _plain("meaning")], *rows])
    if explanation.columns:
        yield _value_table(explanation)
    if any(decision.scores for decision in explanation.decisions):
        yield (_token_reasons if explanation.kind == "tagging" else _text_reasons)(explanation)


def _headline(explanation: Record) -> Cell:
    labels = " ".join(shown(decision.label) for decision in explanation.decisions)
    source = f"  (the value of {explanation.returns})" if explanation.returns else ""
    return [("Answer: ", ""), (labels or "no labels", "bold"), (source, "dim")]


def _plain(text: str, style: str = "") -> Cell:
    return [(text, style)]


def _value(value: Value | Label | None, style: str = "") -> Cell:
    return [(shown(value), "dim" if isinstance(value, Marker) else style)]


def _signed(number: int) -> Cell:
    return [(f"{number:+,}", "green" if number > 0 else "red" if number else "dim")]


def _value_table(explanation: Record) -> Section:
    columns = explanation.columns
    cell_of = lru_cache(maxsize=None, typed=True)(_value)
    rows = [
        [_plain(""), *(_plain(str(column.position), "dim") for column in columns)],
        [_plain("input", "bold"), *(cell_of(column.token, "bold") for column in columns)],
    ]
    for variable in explanation.variables:
        cells = list(map(cell_of, variable.values))
        if variable.looked_at is not None:
            pairs = zip(cells, variable.looked_at, strict=True)
            cells = [cell + _arrow(columns, selected) for cell, selected in pairs]
        rows.append([_plain(variable.name), *cells])
    if explanation.kind == "tagging":
        labels = {d.column: cell_of(d.label, "bold") for d in explanation.decisions}
        rows.append([_plain("label", "bold"), *(labels.get(i, []) for i in range(len(columns)))])
    if explanation.kind == "transduction":
        emitted: list[Cell] = [[] for _ in columns]
        for decision in explanation.decisions if columns else ():
            cell = emitted[decision.column or 0]
            cell += [*(_plain(" ") if cell else []), *_value(decision.label, "bold")]
        rows.append([_plain("emits", "bold"), *emitted])
    has_heads = any(variable.looked_at for variable in explanation.variables)
    note = "← gives the positions that a head selected; ∅ is none."
    return Section("Values", rows, wraps=True, note=note if has_heads else "")


def _arrow(columns: Sequence[Column], selected: list[int]) -> Cell:
    if len(selected) == 1:
        return [(f" ←{columns[selected[0]].position}", "cyan")]
    runs: list[list[int]] = []
    for position in (columns[at].position for at in selected):
        if runs and runs[-1][1] == position - 1:
            runs[-1][1] = position
        else:
            runs.append([position, position])
    text = ",".join(str(low) if low == high else f"{low}-{high}" for low, high in runs)
    if len(text) > _WIDEST_SELECTION:
        text = text[:_WIDEST_SELECTION].rpartition(",")[0] + "…"
    return [(f" ←{text or '∅'}", "cyan")]


def _source(contribution: Contribution) -> str:
    pairs = zip(contribution.inputs, contribution.values, strict=True)
    return ", ".join(f"{name} = {shown(value)}" for name, value in pairs) or "bias"


def _largest(decision: Decision, count: int) -> tuple[list[Contribution], list[Contribution]]:
    """The contributions to name, and the rest, which are shown as one sum."""
    telling = [contribution for contribution in decision.contributions if contribution.margin]
    if len(telling) == count + 1:  # "1 other" would take the same room
        count += 1
    return telling[:count], telling[count:]


def _rest(rest: Sequence[Contribution]) -> tuple[Cell, Cell]:
    return _signed(sum(each.margin for each in rest)), _plain(f"{len(rest)} others", "dim")


def _token_reasons(explanation: Record) -> Section:
    rows = [[_plain(title) for title in ("", "token", "label", "over", "by", "from")]]
    for decision in explanation.decisions:
        column = explanation.columns[decision.column or 0]
        named, rest = _largest(decision, _REASONS_FOR_A_TOKEN)
        parts = [(_signed(each.margin), _plain(_source(each))) for each in named]
        if rest:
            parts.append(_rest(rest))
        reasons: Cell = []
        for margin, source in parts:
            reasons += [("\n" if reasons else "", ""), *margin, (" ", ""), *source]
        rows.append([
            _plain(str(column.position), "dim"), _value(column.token),
            _value(decision.label, "bold"), _runner_up(decision), _signed(decision.margin), reasons,
        ])  # fmt: skip
    return Section("Why each label won", rows, note=_tie_note(explanation))


def _text_reasons(explanation: Record) -> Section:
    decision = explanation.decisions[0]
    named, rest = _largest(decision, _REASONS_FOR_A_TEXT)
    rows = [[_plain(title) for title in ("margin", "from", "token")]]
    for each in named:
        token = [] if each.column is None else _value(explanation.columns[each.column].token)
        rows.append([_signed(each.margin), _plain(_source(each)), token])
    if rest:
        rows.append([*_rest(rest), []])
    rows.append([_signed(decision.margin), _plain("in all", "bold"), []])
    rival = "won" if decision.runner_up is None else f"beat {shown(decision.runner_up)}"
    return Section(f"Why {shown(decision.label)} {rival}", rows, note=_tie_note(explanation))


def _runner_up(decision: Decision) -> Cell:
    return [] if decision.runner_up is None else _value(decision.runner_up)


def _tie_note(explanation: Record) -> str:
    tied = any(d.runner_up is not None and not d.margin for d in explanation.decisions)
    return "A tie goes to the label listed first." if tied else ""


class ForTerminal:
    """Renders in Rich, to the console's width."""

    def __init__(self, explanation: Record) -> None:
        self.explanation = explanation

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text.from_ansi(as_text(self.explanation, options.max_width, coloured=True))


def as_text(explanation: Record, width: int, coloured: bool = False) -> str:
    """Tables of this width, in which a long input continues in further blocks.

    They are laid out here because Rich's tables are far too slow for thousands of tokens.
    """
    lines = []
    for section in _sections(explanation):
        lines.append(_line(_plain(section.title, "bold"), coloured))
        lines += _table_lines(section, width, coloured)
        if section.note:
            lines += [_line(_plain(section.note, "dim"), coloured), ""]
    lines.append(_line(_headline(explanation), coloured))
    return "\n".join(lines)


def _table_lines(section: Section, width: int, coloured: bool) -> Iterator[str]:
    rows = section.rows if section.wraps else _wrapped(section.rows, width)
    # A long input has the same few cells over and over, which are then one object.
    distinct = {id(cell): cell for row in rows for cell in row}
    measured = {key: (_line(cell, coloured), _size(cell)) for key, cell in distinct.items()}
    texts = [[measured[id(cell)] for cell in row] for row in rows]
    widths = [max([size for _, size in column]) + _GAP for column in zip(*texts, strict=True)]
    padded = [
        [text + " " * (room - size) for (text, size), room in zip(row, widths, strict=True)]
        for row in texts
    ]
    for block in _blocks(widths, width) if section.wraps else [slice(1, None)]:
        heading, *others = ((row[0] + "".join(row[block])).rstrip(" ") for row in padded)
        rule = _plain("─" * (widths[0] + sum(widths[block]) - _GAP), "dim")
        yield from (heading, _line(rule, coloured), *others, "")


def _line(pieces: Cell, coloured: bool) -> str:
    if coloured:
        return "".join(f"\x1b[{_ANSI[s]}m{text}\x1b[0m" if s else text for text, s in pieces)
    return "".join([text for text, _ in pieces])


def _size(cell: Cell) -> int:
    text = _line(cell, coloured=False)
    return len(text) if text.isascii() else cell_len(text)


def _wrapped(rows: list[list[Cell]], width: int) -> list[list[Cell]]:
    """Rows of one line each: what a last cell holds beyond that goes into further rows."""
    *others, _ = zip(*rows, strict=True)
    room = max(width - _GAP - sum(max(map(_size, column)) + _GAP for column in others), _LEAST_ROOM)
    wrapped = []
    for *first, last in rows:
        parts: list[Cell] = [[]]
        for text, style in last:
            if text == "\n":
                parts.append([])
            elif len(last) == 1 and len(text) > room:
                parts = [_plain(line, style) for line in textwrap.wrap(text, room)]
            else:
                parts[-1].append((text, style))
        wrapped.append([*first, parts[0]])
        wrapped += [[*([] for _ in first), part] for part in parts[1:]]
    return wrapped


def _blocks(widths: list[int], width: int) -> Iterator[slice]:
    """As many columns at a time as fit beside the first."""
    start = 1
    used = widths[0]
    for column in range(1, len(widths)):
        if used + widths[column] > width and column > start:
            yield slice(start, column)
            start = column
            used = widths[0]
        used += widths[column]
    yield slice(start, None)


def as_html(explanation: Record) -> str:
    # The classes stop a notebook from typesetting text between dollar signs.
    parts = ['<div class="tex2jax_ignore mathjax_ignore">']
    parts.append(f"<p>{_html(_headline(explanation))}</p>")
    for section in _sections(explanation):
        parts.append(f'<h4>{escape(section.title)}</h4><div style="overflow-x:auto"><table>')
        for index, row in enumerate(section.rows):
            tag = "td" if index else "th"
            style = "text-align:left;white-space:pre"
            cells = (f'<{tag} style="{style}">{_html(cell)}</{tag}>' for cell in row)
            parts.append(f"<tr>{''.join(cells)}</tr>")
        parts.append(f"</table></div><p>{_html(_plain(section.note, 'dim'))}</p>")
    return "".join([*parts, "</div>"])


def _html(cell: Cell) -> str:
    return "".join(
        f'<span style="{_CSS[style]}">{escape(text)}</span>' if style else escape(text)
        for text, style in cell
    )
