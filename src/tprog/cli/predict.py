"""`tprog predict`."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tprog.cli import options as o
from tprog.cli.display import gap_of, or_unsure, print_json, spaced
from tprog.settings import FOR_SPECS, ReadOptions, Settings
from tprog.support.errors import TprogError

if TYPE_CHECKING:
    from tprog.api import Program
    from tprog.data.unlabelled import Batch

# `predict` reads neither labels nor built-in sources.
_UNUSED = ("label_case", "multi_label", "label_names", "data_dir", *FOR_SPECS)


@o.with_flags(
    *(each for each in o.flags(ReadOptions) if each.name not in _UNUSED),
    *o.flags(Settings, "min_confidence"),
)
def predict(
    folder: o.Folder,
    texts: Annotated[
        list[str] | None, Argument(metavar="[TEXT]...", help="Inputs; quote each one.")
    ] = None,
    file: Annotated[
        Path | None,
        Option("--input", metavar="FILE", help="A file of inputs. [default: standard input]"),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the table with prediction and confidence, as .csv, .tsv, .xlsx or .jsonl.",
        ),
    ] = None,
    scores: Annotated[
        bool, Option("--scores", help="Write JSON with each label's probability.")
    ] = False,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Label texts, the rows of a file, or lines of standard input."""
    from tprog.api import load
    from tprog.api.options import with_threshold, with_tokenizer

    program, options = with_threshold(load(folder), options)
    stated = ReadOptions.from_keywords(options)
    program = with_tokenizer(program, stated)
    if texts and file:
        raise TprogError("Give either texts or --input, not both.")
    if output and (json or scores):
        raise TprogError("--output writes a table. For --json or --scores, redirect with >.")
    batches = _checked(program, _read(program, texts, file, stated))
    if output:
        _write_table(program, batches, output)
        return
    for batch in batches:
        if json or scores:
            _print_json(program, batch.sequences, scores)
        else:
            answers = program.predict(batch.sequences)
            gap = gap_of(program)
            sys.stdout.writelines(spaced(answer, gap) + "\n" for answer in or_unsure(answers))
        sys.stdout.flush()


def _read(
    program: "Program", texts: list[str] | None, file: Path | None, stated: ReadOptions
) -> Iterable["Batch"]:
    from tprog.data.unlabelled import batch_of_texts, read_batches
    from tprog.support.progress import ProgressDisplay

    display = ProgressDisplay()
    if texts:
        if doubt := _doubt_about(texts, program):
            display.warn(doubt)
        return [batch_of_texts(texts, program)]
    if file not in (None, Path("-")):
        return read_batches(file, program, stated, display)
    if sys.stdin.isatty():
        display.note("Type one input on each line, and end with Ctrl-D.")
    return read_batches(sys.stdin.buffer, program, stated, display)


def _doubt_about(texts: list[str], program: "Program") -> str | None:
    """Where the arguments may be meant as a file or as one input, or get a mere guess."""
    if os.path.isfile(texts[0]):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return f"{texts[0]} is labelled as a text. For the rows of that file, use --input."
    is_unquoted = all(len(text.split()) == 1 for text in texts)
    are_tokens = program.tokenizer == "words" or all(len(program.tokenize(t)) == 1 for t in texts)
    if len(texts) > 1 and is_unquoted and are_tokens:
        return f"The {len(texts)} arguments are separate inputs. If they are one, put it in quotes."
    if unread := _without_votes(texts, program):
        return (
            f"Nothing in {unread[0]!r:.60} votes for a label, so its answer is a guess. "
            "--min-confidence can withhold such answers."
        )
    return None


def _without_votes(texts: list[str], program: "Program") -> list[str]:
    """The texts that a classifier of words scores as it does no text at all."""
    from tprog.program.graph import min_confidence
    from tprog.program.interpreter import probabilities
    from tprog.program.syntax import Scores

    votes_on_words = isinstance(program.readout, Scores) and program.tokenizer == "words"
    if program.kind != "classification" or not votes_on_words or min_confidence(program):
        return []
    texts = [text for text in texts if not program.refuses(len(program.tokenize(text)))]
    bias, *rows = probabilities(program, [[], *map(program.tokenize, texts)])
    return [text for text, row in zip(texts, rows, strict=True) if (row == bias).all()]


def _checked(program: "Program", batches: Iterable["Batch"]) -> Iterator["Batch"]:
    from tprog.program.interpreter import check_lengths

    first = 1
    for batch in batches:
        check_lengths(program, batch.sequences, first)
        first += len(batch.sequences)
        yield batch


def _print_json(program: "Program", sequences: list[list[str]], scores: bool) -> None:
    tags = program.kind == "tagging"
    names = list(map(str, program.labels))
    answers = program.predict(sequences)
    chances = program.predict_proba(sequences) if scores else None
    for number, (tokens, answer) in enumerate(zip(sequences, answers, strict=True)):
        row: dict[str, Any] = {"tokens": tokens, "labels": answer} if tags else {"label": answer}
        if program.kind == "transduction":
            row = {"tokens": tokens, "output": answer}
        if chances is not None:
            rows = chances[number].reshape(-1, len(names)).tolist()
            named = [dict(zip(names, each, strict=True)) for each in rows]
            for each, label in zip(named, answer if tags else [answer], strict=True):
                # A count or a copied token may be none of the labels.
                if label is not None:
                    each.setdefault(str(label), 1 - (program.provenance.error_rate or 0.0))
            row["scores"] = named if tags else named[0]
        print_json(row)


def _write_table(program: "Program", batches: Iterable["Batch"], path: Path) -> None:
    from tprog.data.writing import table_writer

    batches = iter(batches)
    first = list(itertools.islice(batches, 1))
    separator = first[0].table.parsed.separator if first else ""
    names = ["prediction"] if program.kind == "transduction" else ["prediction", "confidence"]
    with table_writer(path, separator) as writer:
        for batch in itertools.chain(first, batches):
            rows = batch.records() if writer.takes_records else batch.cells()
            for row, added in zip(rows, _added_cells(program, batch), strict=True):
                writer.write(row, dict(zip(names, added, strict=True)))
        writer.write_header(first[0].header if first else ["text"], names)


def _added_cells(program: "Program", batch: "Batch") -> Iterator[list[Any]]:
    """The prediction and confidence for each row. A sentence is as sure as its least sure token."""
    is_tagger = program.kind == "tagging"
    answers = or_unsure(program.predict(batch.sequences))
    if program.kind == "transduction":
        yield from ([program.gap.join(map(str, answer))] for answer in answers)
        return
    chances = program.predict_proba(batch.sequences)
    for tokens, answer, each in zip(batch.sequences, answers, chances, strict=True):
        best = each.reshape(-1, len(program.labels)).max(axis=1).round(4).tolist()
        if len(batch.sequences) == len(batch.table.lines):
            yield [answer, min(best, default=1.0)]
            continue
        for place in range(len(tokens)):  # the table has a token on each row
            label = answer[place] if is_tagger else answer
            yield [label, best[place if is_tagger else 0]]
