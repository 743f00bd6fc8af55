"""Reading later data as a program's own training data was read."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from tprog.program.confidence import with_min_confidence
from tprog.program.program import Program
from tprog.settings import FOR_SPECS, ReadOptions, Settings
from tprog.settings.declaration import stated

P = TypeVar("P", bound=Program)

# What a program's training data was read with, and later data most likely needs too.
_FOR_FILES = ("label_case", "multi_label", "label_names")


def with_tokenizer(program: P, options: ReadOptions) -> P:
    """The program, splitting text as `options` say if they do."""
    if options.tokenize is None or (options.tokenize == program.tokenizer and not program.marks):
        return program
    return program.replace(tokenizer=options.tokenize, marks=None)


def with_threshold(program: P, options: Mapping[str, Any]) -> tuple[P, dict[str, Any]]:
    """The program with the `min_confidence` that the options give, if any, and their others."""
    others = dict(options)
    settings = Settings(**stated(Settings, {"min_confidence": others.pop("min_confidence", None)}))
    return with_min_confidence(program, settings.min_confidence), others


def as_in_training(program: Program, options: ReadOptions, source: Any) -> ReadOptions:
    """`options`, filled in with those that the program's own data was read with."""
    from tprog.data.builtin.functions import names_spec

    inherited: tuple[str, ...] = _FOR_FILES
    if names_spec(source):
        name = source if isinstance(source, str) else getattr(source, "__name__", "")
        same = name.rpartition("/")[2] == program.provenance.source
        inherited = FOR_SPECS if same else ()
        if options.alphabet or options.vocab_size:
            inherited = ("max_length",) if same else ()
    recorded = program.provenance.settings
    earlier = {name: recorded[name] for name in inherited if name in recorded}
    return ReadOptions.from_keywords(earlier | msgspec.to_builtins(options))
