"""The safetensors file of a softmax Transformer, with all that explains it in the metadata."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from msgspec import structs
from msgspec.structs import replace
from safetensors.numpy import save

from tprog.export.softmax import matrices
from tprog.export.softmax.circuit import SoftmaxCircuit
from tprog.export.weights.circuit import ONE, ZERO, Form
from tprog.export.weights.compiler import END_COLUMN, START_COLUMN, Compiler, feature_columns
from tprog.export.weights.file import checked_length, input_config
from tprog.program import syntax as s
from tprog.program.bounds import bounds
from tprog.program.closing import closed, covered_by, is_open
from tprog.program.program import Program
from tprog.program.rewrite.dead import drop_dead_variables
from tprog.program.values import Label, label_key
from tprog.support.errors import TprogError

# Every head has a dimension for each slot, so the parameters grow with the length squared.
MAX_LENGTH = 512
BOS, PAD, START, END = range(4)
_SPECIAL = ("<bos>", "<pad>", "<start>", "<end>")


def to_softmax(
    program: Program, length: int | None = None, alphabet: Iterable[str] | None = None
) -> bytes:
    """A Transformer that answers as the program does, on up to `length` tokens.

    The vocabulary is `alphabet`, by default that of training, and the words the program lists.
    """
    tensors, config = build(program, length, alphabet)
    return save(tensors, {"config": json.dumps(config)})


def build(
    program: Program, length: int | None, alphabet: Iterable[str] | None
) -> tuple[matrices.Tensors, dict[str, Any]]:
    given = None if alphabet is None else tuple(alphabet)
    covered = covered_by(program, given) if is_open(program) else None
    words = covered or given or program.alphabet
    program = _prepared(closed(program, covered or ()))
    length = checked_length(program, length)
    if length > MAX_LENGTH:
        raise TprogError(
            f"A softmax Transformer takes at most {MAX_LENGTH} tokens, not {length:,}. "
            "Give a shorter length, or use --to weights."
        )
    circuit = SoftmaxCircuit(length + program.marker_count, program.marker_count > 0)
    compiled = Compiler(program, length, circuit)
    config = {**input_config(compiled, length), "alphabet": covered, "attention": "softmax"}
    labels, logits = _logits(compiled, circuit, config["pooling"])
    circuit.name_the_rest("logits")
    vocabulary = _vocabulary(compiled, words)
    shape = matrices.Shape.of(circuit, len(_SPECIAL) + len(vocabulary), len(labels))
    tensors = {
        "tok_embed.weight": _token_embedding(compiled, circuit, list(vocabulary)),
        "pos.weight": _position_embedding(compiled, circuit),
        **matrices.layer_tensors(circuit, shape),
        "head.weight": matrices.reading(logits, len(logits), circuit.width),
    }
    names = [circuit.names[coordinate] for coordinate in range(circuit.width)]
    config |= {
        "shape": asdict(shape),
        "tokenizer": program.tokenizer,
        "marks": program.marks and structs.astuple(program.marks),
        "labels": labels,
        "vocabulary": [*_SPECIAL, *vocabulary.values()],
        "columns": list(vocabulary),
        "residual_names": names,
        "variables": {name: list(form.weights.items()) for name, form in circuit.variables.items()},
        "heads": [[head.name for head in layer.heads] for layer in circuit.layers],
        "edges": matrices.edges(tensors, shape, names),
    }
    return tensors, config


def _prepared(program: Program) -> Program:
    """Only what the answer needs, and with one number for each label that a number can give."""
    program = drop_dead_variables(program)
    readout = program.readout
    if not isinstance(readout, s.Return) or not isinstance(readout.default, bool):
        return program
    low, high = bounds(program, MAX_LENGTH).get(readout.variable, (0, 1))
    if low >= 0 and high <= 1:
        return program
    name = max((variable.name for variable in program.variables), key=len) + "_holds"
    return program.replace(
        variables=(*program.variables, s.Formula(name, readout.variable, "!=", 0)),
        readout=replace(readout, variable=name),
    )


def _logits(
    compiled: Compiler, circuit: SoftmaxCircuit, pooling: str
) -> tuple[list[Label], list[Form]]:
    """One for each label. BOS holds the bias, and so does every token unless they are summed."""
    output = compiled.output
    if output.emit:
        for votes in output.votes:
            circuit.checked_range(votes)
        return output.labels, output.votes
    biased = circuit.bos if pooling == "sum" else circuit.bos + ONE
    # A returned variable's default is listed twice; doubled votes keep its bias from making a tie.
    factor = 2 if isinstance(compiled.program.readout, s.Return) else 1
    logits = {label_key(label): ZERO for label in compiled.program.labels}
    for label, votes, bias in zip(output.labels, output.votes, output.bias, strict=True):
        key = label_key(label)
        logits[key] = logits.get(key, ZERO) + votes * factor + biased * bias
        circuit.checked_range(logits[key])
    return [label for _, label in logits], list(logits.values())


def _vocabulary(compiled: Compiler, words: Sequence[str]) -> dict[tuple[int, ...], str]:
    """One word for each way in which the program can see a token, by its embedding columns."""
    features = compiled.features
    listed = (word for feature in features for word in feature["columns"])
    vocabulary: dict[tuple[int, ...], str] = {}
    for word in (*words, *listed):
        vocabulary.setdefault(tuple(feature_columns(features, word)), word)
    vocabulary.setdefault(_unknown(features), "<unknown>")
    return vocabulary


def _unknown(features: Sequence[dict[str, Any]]) -> tuple[int, ...]:
    return tuple(feature["unknown"] for feature in features)


def _token_embedding(
    compiled: Compiler, circuit: SoftmaxCircuit, columns: Sequence[Sequence[int]]
) -> np.ndarray:
    written: dict[int, list[int]] = {}
    for coordinate, column, _ in compiled.token_embedding:
        written.setdefault(column, []).append(coordinate)
    # Padding computes as an unknown token does, so its numbers too stay in range.
    rows = [(), _unknown(compiled.features), [START_COLUMN], [END_COLUMN], *columns]
    forms = [Form({c: 1 for column in row for c in written.get(column, ())}) for row in rows]
    forms[BOS] += circuit.bos
    forms[PAD] += circuit.padding
    return matrices.reading(forms, len(forms), circuit.width)


def _position_embedding(compiled: Compiler, circuit: SoftmaxCircuit) -> np.ndarray:
    forms = [ZERO, *circuit.slot_flags]
    matrix = matrices.reading(forms, len(forms), circuit.width)
    for coordinate, slot, weight in compiled.position_embedding:
        matrix[slot + 1, coordinate] = weight
    return matrix
