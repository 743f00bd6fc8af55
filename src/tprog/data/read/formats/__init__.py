"""The registry of formats.

A format is a module with `recognises(source)`, its positive sign, and `parse(source)`. Neither
knows a program's labels. The first format that recognises a file reads it.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from tprog.data.read.formats import delimited, foreign
from tprog.data.read.table import Parsed
from tprog.data.read.text import Source
from tprog.support.errors import TprogError, did_you_mean


class Format(NamedTuple):
    """A `binary` format is not decoded. Plain text can by chance show a `weak` sign."""

    module_name: str
    binary: bool = False
    weak: bool = False

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module_name}")


FORMATS = {
    "excel": Format("excel", binary=True),
    "parquet": Format("arrow", binary=True),
    "label-studio": Format("label_studio"),
    "prodigy": Format("prodigy"),
    "spacy": Format("spacy"),
    "json": Format("records"),
    "conllu": Format("conllu"),
    "abbadingo": Format("abbadingo"),
    "fasta": Format("fasta"),
    "fasttext": Format("fasttext"),
    "trec": Format("trec", weak=True),
    "conll": Format("conll", weak=True),
    "slashed": Format("slashed", weak=True),
    "csv": Format("delimited", weak=True),
    "prefixed": Format("prefixed"),
    "lines": Format("lines"),
}
# These take several files: `groups(paths, options)` finds them, and `parse(sources)` reads a group.
GROUPED = {"brat": Format("brat"), "parallel": Format("parallel")}


def check_format(name: str | None) -> None:
    if name is not None and name not in (known := [*FORMATS, *GROUPED]):
        raise TprogError(f"--format cannot be {name!r:.80}. {did_you_mean(name, known)}")


def find_format(source: Source) -> str:
    options = source.options
    for name, each in FORMATS.items():
        if each.binary and (each.module.recognises(source) or options.format == name):
            return name
    if options.format in FORMATS:
        return options.format
    if options.format in GROUPED:
        raise TprogError(
            f"{source.report.name} lacks the other files of --format {options.format}."
        )
    if options.separator not in (None, *delimited.WHITE_SPACE):
        return "csv"
    foreign.refuse(source)
    if source.labelled and source.is_whole and not "".join(source.head).strip():
        raise TprogError(f"{source.report.name} is empty.")
    return next(name for name, each in FORMATS.items() if each.module.recognises(source))


def parse(source: Source, name: str) -> Parsed:
    parsed = FORMATS[name].module.parse(source)
    parsed.format = name
    if not FORMATS[name].binary:
        sure = source.options.encoding or source.encoding.startswith(("utf", "ascii"))
        doubt = "" if sure else " (a guess; --encoding overrides it)"
        source.report.found.insert(1, source.encoding.upper() + doubt)
    return parsed
