"""The output of a transducer, gathered from the cells that its positions fill."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tprog.program import syntax as s
from tprog.program.machine import Machine, State
from tprog.program.values import Label, Marker, constant_value, open_labels
from tprog.support.errors import TprogError

# A count that is read from the input can ask for any number of tokens.
MAX_EMITTED = 20_000_000
# The origin of a token that empty input emits.
NOWHERE = -1


class OutputTooLongError(TprogError):
    """For a user's input this is an error; for a candidate it is only a wrong answer."""


@dataclass(frozen=True)
class Emitted:
    """All outputs of a batch, one after another: `answers` indexes `choices`.

    `origins` has the slot that emitted each token, and `lengths` the length of each output.
    """

    choices: list[Label]
    answers: np.ndarray
    origins: np.ndarray
    lengths: np.ndarray


def emit(machine: Machine, readout: s.Emit, state: State, lengths: np.ndarray) -> Emitted:
    slots = np.flatnonzero(state.layout.is_token)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    last_tokens = np.cumsum(lengths)[lengths > 0] - 1
    empty = np.flatnonzero(lengths == 0)
    choices = list(readout.empty)
    answers = [np.tile(np.arange(len(choices)), len(empty))]
    emitted_by = [np.repeat(empty, len(choices))]
    origins = [np.full(len(answers[0]), NOWHERE)]
    for piece in readout.pieces:
        places = last_tokens if piece.once else np.arange(len(slots))
        columns = list(_columns(machine, piece, state, slots[places], choices))
        indices, times = (np.stack(part, axis=1).ravel() for part in zip(*columns, strict=True))
        if times.sum(dtype=float) > MAX_EMITTED:
            raise OutputTooLongError(f"The output would pass the limit of {MAX_EMITTED:,} tokens.")
        emitting = np.repeat(np.repeat(places, len(piece.cells)), times)
        answers.append(np.repeat(indices, times))
        emitted_by.append(owners[emitting])
        origins.append(slots[emitting])
    inputs = np.concatenate(emitted_by)
    order = np.argsort(inputs, kind="stable")
    return Emitted(
        choices,
        np.concatenate(answers)[order],
        np.concatenate(origins)[order],
        np.bincount(inputs, minlength=len(lengths)),
    )


def _columns(
    machine: Machine, piece: s.Piece, state: State, slots: np.ndarray, choices: list[Label]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each cell at these slots: its index in `choices`, which grows, and its times."""
    for cell in piece.cells:
        if not state.lost.isdisjoint((cell.value, cell.times)):
            yield np.zeros(len(slots), int), np.zeros(len(slots), int)
            continue
        if isinstance(cell.value, str):
            codes, inverse = np.unique(state.values[cell.value][slots], return_inverse=True)
            is_number = machine.types[cell.value].is_number
            values = [code if is_number else state.symbols[code] for code in codes.tolist()]
        else:
            values = [constant_value(cell.value)]
            inverse = np.zeros(len(slots), int)
        times = np.array([not isinstance(value, Marker) for value in values], int)[inverse]
        if cell.times is not None:
            times *= np.maximum(state.values[cell.times][slots], 0)
        first = len(choices)
        choices += open_labels(map(str, values), machine.program.labels)
        yield first + inverse, times
