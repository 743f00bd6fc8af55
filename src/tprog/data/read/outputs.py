"""Telling a column of outputs from one of labels, and splitting its texts into tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tprog.data.read import names
from tprog.data.read.column import Column, alignment, share
from tprog.data.read.table import Request, Rows, Table
from tprog.data.tokens import split_all
from tprog.program.entities import are_entity_tags
from tprog.program.text import TOKENIZERS, Tokenizer, is_decimal

# Pairs from Python have no names, so a few of the wrong length are mistakes in tags.
_LEAST_OTHER_LENGTHS = 0.2
# Strings are classes if each recurs, unless they are many and grow with their inputs.
_MOST_DISTINCT_CLASSES = 0.5
_MOST_DISTINCT_UNNAMED = 0.8
_FEW_CLASSES = 30
_GROWING = 0.4
# Outputs are made of words if at most this share of those is new: not in the input, nor recurring.
_NEW_WORDS = 0.15
_LONGEST_SOUND = 3


def as_outputs(rows: Rows, table: Table, column: Column, request: Request) -> Rows | None:
    """The rows as inputs and outputs, or None if `column` is not meant so."""
    wanted = request.wanted_kind
    is_named = names.plain(column.name) == names.OUTPUT
    are_pairs = rows.report.unit == "item" and table.header == ["text", "label"]
    is_open = (is_named or are_pairs) and wanted != "classification" and not table.parsed.text
    if not (is_open or wanted == "transduction") or dict in map(type, rows.targets):
        return None
    way = request.options.tokenize or _tokenizer(rows)
    has_texts = str in map(type, rows.inputs)
    sequences = split_all(rows.inputs, way)
    targets = _split(rows, way)
    pairs = zip(sequences, targets, strict=True)
    other_lengths = share(len(x) != len(y) for x, y in pairs if y is not None)
    if wanted != "transduction":
        way_of_tags = alignment(rows.inputs, rows.targets)
        if has_texts and way == "chars" and way_of_tags == "whitespace" and _are_tags(column):
            return None  # a tag for each word
        if _are_labels(rows, targets, is_named or wanted is not None):
            return None
        if not other_lengths and (way_of_tags or list in map(type, rows.targets)):
            return None
        if other_lengths and (wanted or not (is_named or other_lengths >= _LEAST_OTHER_LENGTHS)):
            return None
    tokenizer = way if has_texts else None
    are_outputs = wanted == "transduction" or other_lengths > 0
    return Rows(rows.report, sequences, targets, rows.lines, tokenizer, rows.layout, are_outputs)


def _are_labels(rows: Rows, targets: Sequence[Any], is_named: bool) -> bool:
    """Whether the cells are classes, single values, spans or a text's several labels."""
    lists = [cell for cell in rows.targets if isinstance(cell, list)]
    if lists:
        is_nested = any(isinstance(item, list | tuple | dict) for cell in lists for item in cell)
        return is_nested or (not is_named and str in map(type, rows.inputs))
    pairs = [(x, y) for x, y in zip(rows.inputs, rows.targets, strict=True) if isinstance(y, str)]
    if not pairs or all(len(target or ()) == 1 for target in targets):
        return True
    distinct = len({output for _, output in pairs})
    if not is_named:
        return distinct <= max(_MOST_DISTINCT_UNNAMED * len(pairs), 2)
    if distinct > _MOST_DISTINCT_CLASSES * len(pairs):
        return False
    lengths = np.array([[len(x), len(y)] for x, y in pairs]).T
    grows = bool(lengths.std(axis=1).all()) and np.corrcoef(lengths)[0, 1] > _GROWING
    return distinct <= _FEW_CLASSES or not grows


def _are_tags(column: Column) -> bool:
    """Whether the words of the outputs mark entities, or are few and keep coming back."""
    words = set(column.items)
    return are_entity_tags(words) or 4 * len(words) <= len(column.items)


def _tokenizer(rows: Rows) -> Tokenizer:
    """Words where outputs copy or reuse whole words, and characters where they respell them."""
    texts = [(x, y) for x, y in zip(rows.inputs, rows.targets, strict=True) if isinstance(x, str)]
    if not texts:
        is_spelt = all(len(token) == 1 for each in rows.inputs for token in each)
        is_spaced = any(isinstance(output, str) and " " in output for output in rows.targets)
        return "chars" if is_spelt and not is_spaced else "whitespace"
    if share(len(x.split()) > 1 for x, _ in texts if x) < 0.5:
        return "chars"
    if all(len(word) == 1 or is_decimal(word) for x, _ in texts for word in x.split()):
        return "whitespace"
    words = [(word, x.split()) for x, y in texts if isinstance(y, str) for word in y.split()]
    new = {word for word, own in words if word not in own}
    return "whitespace" if len(new) <= max(_NEW_WORDS * len(words), 2) else "chars"


def _split(rows: Rows, way: Tokenizer) -> list[Any]:
    """Lists of tokens, or None where one is missing. Sounds may be spaced where letters are not."""
    texts = [output for output in rows.targets if isinstance(output, str) and output]
    are_spaced = share(" " in y for y in texts) > 0.8 and not any(" " in x for x in rows.inputs)
    if are_spaced and all(len(word) <= _LONGEST_SOUND for text in texts for word in text.split()):
        way = "whitespace"
    cells = (None if cell != cell else cell for cell in rows.targets)
    return [y if y is None or isinstance(y, list) else TOKENIZERS[way](str(y)) for y in cells]
