"""Which columns of a table hold the text and the labels.

The rule: the column that an option names; else the one that the program was learned from; else
the one named `text` or `label`; else the only one that both names and contents support; else ask.
"""

from collections.abc import Callable, Sequence

from tprog.data.labels import brief
from tprog.data.read import names
from tprog.data.read.column import PHRASE, PROSE, Column, alignment, find, show
from tprog.data.read.spans import are_spans
from tprog.data.read.table import NoLabelsError, Request, Table
from tprog.settings import ColumnKey
from tprog.support.errors import TprogError, did_you_mean

Columns = list[Column]
_RIVAL = 0.7  # of the longest column's bulk


def choose_columns(table: Table, request: Request) -> tuple[Columns, Column | None]:
    """The columns of text, and that of the labels if labels are wanted."""
    options = request.options
    saved = request.saved
    whole = [name for name in table.header or () if name == options.text_column][:1]
    texts = [_given(table, key, "--text-column") for key in whole or options.text_columns]
    labels = find(table.columns, options.label_column)
    if options.label_column is not None and request.labelled:
        labels = [_given(table, options.label_column, "--label-column")]
        if labels[0] in texts:
            raise TprogError("--text-column and --label-column name the same column.")
    texts = texts or _saved(table, saved.text_columns, labels, request)
    labels = labels or _saved(table, [saved.label_column], texts, request)
    if not texts:
        texts = _texts(table, labels or _plain_label(table.columns, request), request)
        _say_if_other(table, texts, () if table.parsed.text else saved.text_columns, "text")
    if request.labelled and not labels:
        labels = [_label(table, texts, request)]
        _say_if_other(table, labels, list(filter(None, [saved.label_column])), "labels")
    return texts, labels[0] if request.labelled else None


def _given(table: Table, key: ColumnKey, flag: str) -> Column:
    if found := find(table.columns, key):
        return found[0]
    hint = f"Give a number from 1 to {len(table.columns)}."
    if table.header and not str(key).lstrip("-").isdigit():
        hint = did_you_mean(str(key), [brief(name)[1:-1] for name in table.header if name])
    raise TprogError(f"{flag} {brief(key)}: {table.report.name} has no such column. {hint}")


def _saved(
    table: Table, keys: Sequence[ColumnKey | None], taken: Columns, request: Request
) -> Columns:
    """The saved columns, if the table has them all. Numbers hold only for a table laid out so."""
    found = find([c for c in table.columns if c not in taken], *keys)
    if request.saved.width and any(isinstance(key, int) for key in keys):
        are_labels = keys == [request.saved.label_column]
        fit = all(not c.name and _holds_known(c, request) == are_labels for c in found)
        if not fit or len(table.columns) != request.saved.width:
            return []
    return found if len(found) == len(keys) else []


def _say_if_other(table: Table, chosen: Columns, saved: Sequence[ColumnKey], role: str) -> None:
    plain = all(key in names.PLAIN or str(key).isdigit() for key in saved)
    if saved and not (plain and chosen[0].name in ("", *names.PLAIN)):
        table.report.warnings.append(
            f"{table.report.name} has no column {', '.join(map(brief, saved))}, which held the "
            f"{role} in training. Column {show(chosen)} stands in for it."
        )


def outputs_in(columns: Columns) -> Columns:
    """The one named `output`, unless it holds classes, which may be some model's answers."""
    return [c for c in find(columns, names.OUTPUT) if c.values and not c.repeats]


def _plain_label(columns: Columns, request: Request) -> Columns:
    if request.wanted_kind == "transduction":
        second = _prefer(columns, lambda c: not _is_named_text(c))[-1:] if not columns[2:] else []
        return find(columns, names.OUTPUT, "label", "labels")[:1] or second
    labels = find(columns, "label") or [c for c in find(columns, "labels") if c.values]
    return labels or outputs_in(columns)


def _texts(table: Table, taken: Columns, request: Request) -> Columns:
    columns = _prefer(table.columns, lambda c: c not in taken)
    listed = [c for c in table.columns if c.lists and not are_spans(c.values)]
    tagged = request.kind == "tagging" or len(listed) > 1
    usual = (table.parsed.text, *(["tokens", "words"] if tagged else []), "text", "tokens")
    if exact := find([c for c in columns if c.values], *usual):
        return exact[:1]
    is_pair = table.header is None and len(columns) == len(table.columns) == 2
    if is_pair and alignment(columns[0].cells, columns[1].cells):
        return columns[:1]  # tokens, then their tags
    columns = _prefer(columns, lambda c: c.values and not are_spans(c.values))
    if request.kind == "classification":
        columns = _prefer(columns, lambda c: not _holds_known(c, request))
    content = [c for c in columns if _is_content(c, may_be_source=not c.repeats)]
    if len(content) == 1 and content[0].repeats and not taken and request.labelled:
        # It is needed for the labels. The checks will judge what is left.
        content = _prefer(columns, lambda c: c not in content or _is_named_text(c))
    pool = _prefer(content or columns, _is_named_text)
    pool = _prefer(pool, lambda c: not c.amounts)
    pool = _prefer(pool, lambda c: not names.suggests(c.name, names.LABEL))
    if len(pool) > 2 and all(c.are_symbols and not _is_named_text(c) for c in pool):
        return pool  # a column for each place in a sequence
    pool = _prefer(pool, lambda c: not c.repeats or c.words >= PROSE)
    if table.header is None and (phrases := [c for c in pool if c.words >= PHRASE]):
        is_one = request.kind == "tagging" or phrases[0].lists
        return phrases[:1] if is_one else _prefer(phrases, lambda c: len(c.counts) > 1)
    # Length tells a body from its title, but not the answer to one question from another.
    found = [c for c in pool if c.words >= PROSE and len(c.counts) > 1]
    differ = len({c.name[:-1] for c in found}) > 1  # unlike sentence1 and sentence2
    if not found or (differ and _is_named_text(found[0]) and not request.saved.text_columns):
        longest = max(c.bulk for c in found or pool)
        found = [c for c in found or pool if c.bulk >= _RIVAL * longest]
    if len(found) > 1:
        are_pairs = len(table.columns) == 2 and request.labelled and not request.wanted_kind
        aside = " If the second holds outputs, give --kind transduction." if are_pairs else ""
        raise _ask(table, found, "text", aside)
    if rest := [c for c in content if c not in found and c.words >= PROSE]:
        table.report.remarks.append(f"--text-column could also choose or join {show(rest)}")
    return found


def _label(table: Table, texts: Columns, request: Request) -> Column:
    others = [c for c in table.columns if c not in texts]
    filled = [c for c in others if c.values]
    content = list(filter(_is_content, filled))
    varied = [c for c in content if _divides(texts[0], c)]
    own = find(filled, *table.parsed.labels)
    plain = _plain_label(others, request)
    # A column of another name than the saved one is no better for sounding like labels.
    named = [] if request.saved.label_column else _named_labels(content, varied)
    found = own or plain or named or varied or list(filter(_is_named_label, content))
    known = [c for c in content if _holds_known(c, request)]
    if known and not (plain or set(known) & set(own)):
        found = _prefer(known, lambda c: c in found)
    found = found or _last_labels(filled, table.header is None)
    if not found and isinstance(saved := request.saved.label_column, str):
        raise NoLabelsError(
            f"{table.report.name} has no column {brief(saved)}, which held the labels in training, "
            f"and none of {show(table.columns)} looks like labels. Name one with --label-column, "
            "or give the --separator."
        )
    if not found:
        raise NoLabelsError(
            f"{table.report.name}: no column among {show(table.columns, samples=True)} looks like "
            "labels. Name it with --label-column, or give the --separator."
        )
    if not all(_same_classes(found[0], other) for other in found[1:]):
        raise _ask(table, found, "label")
    label = min(found, key=lambda c: c.numeric)
    # Beside a column named `label`, only tags or spans are worth a word.
    if rest := [c for c in varied if c is not label and not (plain and c.words < PHRASE)]:
        table.report.remarks.append(f"--label-column could also choose {show(rest)}")
    return label


def _named_labels(content: Columns, varied: Columns) -> Columns:
    """Those with a name for labels. An `intent` comes before the entities beside it."""
    named = [c for c in varied if names.suggests(c.name, names.LABEL)]
    classes = [c for c in named if not are_spans(c.values)]
    if any(_is_named_label(c) and not c.lists for c in classes):
        return classes
    if any(names.plain(c.name) not in names.TRAITS for c in named):
        return named
    return [c for c in content if _is_named_label(c) and len(c.counts) == 1]


def _last_labels(columns: Columns, is_nameless: bool) -> Columns:
    """Where nothing divides the rows: the only other column, or a nameless one of one class."""
    if len(columns) != 1:
        return [c for c in columns if is_nameless and _is_content(c) and len(c.counts) == 1]
    (only,) = columns
    few = len(only.values) < 20 or len(only.counts) <= 0.75 * len(only.values)
    is_origin = only.repeats and names.plain(only.name) in names.ORIGINS
    return columns if few and (_is_content(only) or is_origin) else []


def _prefer(columns: Columns, test: Callable[[Column], object]) -> Columns:
    return list(filter(test, columns)) or columns


def _ask(table: Table, columns: Columns, role: str, aside: str = "") -> TprogError:
    return TprogError(
        f"{table.report.name} has more than one likely {role} column: "
        f"{show(columns, samples=True)}. Choose one with --{role}-column.{aside}"
    )


def _is_content(column: Column, may_be_source: bool = False) -> bool:
    """Not ids, dates, people or addresses. A `source` can be an origin or an input."""
    is_source = may_be_source and column.name.lower() == "source"
    return not column.shape and (is_source or not names.is_metadata(column.name))


def _is_named_text(column: Column) -> bool:
    fits = not column.amounts or names.is_known(column.name)
    return fits and _is_content(column) and names.suggests(column.name, names.TEXT)


def _is_named_label(column: Column) -> bool:
    return names.plain(column.name) in names.LABEL - names.INCIDENTAL


def _holds_known(column: Column, request: Request) -> bool:
    tags = column.lists or request.kind == "tagging"
    return request.known_share(column.items[:2_000] if tags else column.values) > 0.5


def _divides(text: Column, column: Column) -> bool:
    """Whether a column holds classes, spans, or a tag for each token."""
    classes = column.repeats and column.filled > 0.3 and len(column.counts) > 1
    if classes or are_spans(column.values):
        return True
    few = column.words < 1.3 or column.few_items
    return few and alignment(text.cells, column.cells) is not None


def _same_classes(first: Column, second: Column) -> bool:
    """Whether two columns are equal, or one numbers the classes that the other names."""
    one, other = (list(map(str, column.cells)) for column in (first, second))
    shared = set(names.words_of(first.name)) & set(names.words_of(second.name))
    if first.numeric == second.numeric or (first.name and not shared):
        return one == other
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))
