"""A program with everything that can be done to it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec import structs

from tprog.api.folder import write_result
from tprog.program import interpreter
from tprog.program.alphabet import warn_of_unseen
from tprog.program.claims import note_on_lengths
from tprog.program.confidence import sure_answers
from tprog.program.entities import entity_spans, tags_entities
from tprog.program.graph import min_confidence
from tprog.program.program import Program as BareProgram
from tprog.program.size import entries
from tprog.support.errors import TprogError, TprogWarning, require_extra
from tprog.support.locking import locked
from tprog.support.monitor import Monitor

if TYPE_CHECKING:
    from tprog.analysis.explain import Explanation
    from tprog.analysis.proof import Proof
    from tprog.analysis.verify import Verification
    from tprog.export.python.blocks import PythonFile

Input = str | Sequence[str]


class Program(BareProgram, frozen=True, dict=True):
    """Immutable data: variables and a readout. An input is a text, or a list of tokens."""

    @classmethod
    def _of(cls, program: BareProgram) -> Self:
        return cls(**structs.asdict(program))

    @property
    def entries(self) -> int:
        """Its size: every table cell, word and weight, and one for each variable."""
        return entries(self)

    def predict(self, inputs: Iterable[Input]) -> list[Any]:
        """For each input, a label (a classifier), a label for each token, or the output."""
        return sure_answers(self, self._sequences(inputs))

    def entities(self, text: str) -> list[tuple[int, int, str]]:
        """The (start, end, type) of each entity that a tagger finds, in characters of the text."""
        if not tags_entities(self):
            raise TprogError("Only a tagger with labels such as B-PER and O finds entities.")
        if not isinstance(text, str):
            raise TprogError(f"Offsets count characters, so give one text, not {text!r:.60}.")
        tokens = self.tokenize(text)
        return entity_spans(text, tokens, self.predict([tokens])[0])

    def predict_proba(self, inputs: Iterable[Input]) -> np.ndarray | list[np.ndarray]:
        """Columns follow `labels`: an [inputs, labels] array, or a [tokens, labels] for each."""
        rows = interpreter.probabilities(self, self._sequences(inputs))
        return rows if self.kind == "tagging" else np.array(rows).reshape(-1, len(self.labels))

    def score(
        self, source: Any, *, monitor: Monitor | None = None, **options: Any
    ) -> dict[str, Any]:
        """Scores on any source that `learn` takes; for a built-in one, on its test split."""
        from tprog.api.auditing import score

        return score(self, source, options, monitor)

    def explain(self, text: Input) -> "Explanation":
        """Every variable's value, where each head looked, and why each label won."""
        from tprog.analysis.explain import explain

        self._warn_of_threshold("An explanation")
        return explain(self, self._sequences([text])[0])

    def verify(self, against: Any, **options: Any) -> "Verification | Proof":
        """Compare with a task, a function, "regex:PATTERN" or another program.

        It tries all inputs up to a length, or a sample; `prove=True` seeks a proof for every
        length, for up to `time` seconds. Other options: `max_length`, `alphabet`, `vocab_size`,
        `budget`, `seed`, `limit`, and `positive` for the label of a pattern's matches.
        """
        from tprog.api.auditing import verify

        self._warn_of_threshold("Verifying")
        return verify(self, against, **options)

    def remove_variable(self, name: str) -> Self:
        """A copy without this variable."""
        from tprog.analysis.edit import remove_variable

        return self._of(remove_variable(self, name))

    def rename(self, old: str, new: str) -> Self:
        """A copy in which a variable has another name."""
        from tprog.analysis.edit import rename_variable

        return self._of(rename_variable(self, old, new))

    def set_entry(self, name: str, key: Any, value: Any) -> Self:
        """A copy with one other entry in a table, a word class, a predicate or the readout."""
        from tprog.analysis.edit import set_entry

        return self._of(set_entry(self, name, key, value))

    def simplify(self) -> Self:
        """A copy without the parts that cannot affect an answer."""
        from tprog.program.rewrite import simplify

        return self._of(simplify(self))

    def to_python(self) -> str:
        """The text of `program.py`."""
        return python_file(self).text()

    def to_javascript(self) -> str:
        """An ES module with the functions of `program.py`, and no dependencies."""
        from tprog.export.javascript import to_javascript

        return to_javascript(self)

    def to_rasp(self, alphabet: Input | None = None, vocabulary: Input = ()) -> str:
        """RASP source. For a program that takes any token it covers only `alphabet`.

        RASP knows the case, shape and affixes only of listed words, and of those in `vocabulary`:
        the text that you will run it on, or its tokens.
        """
        from tprog.export.rasp import to_rasp

        if isinstance(vocabulary, str):
            lines = vocabulary.splitlines()
            # Also as it is spaced, for a file whose tokens are already split.
            vocabulary = [word for line in lines for word in (*self.tokenize(line), *line.split())]
        self._warn_of_threshold("This export")
        return to_rasp(self, self._tokens(vocabulary), _symbols(alphabet))

    def to_weights(self, length: int | None = None, alphabet: Input | None = None) -> bytes:
        """A hard-attention Transformer for inputs of up to `length` tokens, as safetensors.

        For a program that takes any token it covers only `alphabet`, by default that of training.
        """
        from tprog.export.weights import to_weights

        self._warn_of_threshold("This export")
        return to_weights(self, length, _symbols(alphabet))

    def to_softmax(self, length: int | None = None, alphabet: Input | None = None) -> bytes:
        """An ordinary softmax Transformer with dense float32 weights, as safetensors."""
        from tprog.export.softmax import to_softmax

        self._warn_of_threshold("This export")
        return to_softmax(self, length, _symbols(alphabet))

    def to_transformer_lens(self, length: int | None = None, alphabet: Input | None = None) -> Any:
        """That Transformer in TransformerLens. `model.legend` encodes inputs and decodes logits."""
        require_extra("transformer_lens", "lens", "Loading a program in TransformerLens")
        from tprog.export.softmax.model import SoftmaxTransformer

        self._warn_of_threshold("This export")
        return SoftmaxTransformer.of(self, length, _symbols(alphabet)).to_transformer_lens()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `program.py` and `model.json`, in place of any result in the folder."""
        with locked(Path(folder)):
            write_result(Path(folder), self, self.to_python(), {})

    def __repr__(self) -> str:
        return (
            f"<tprog.Program for {self.kind}: {len(self.variables)} variables, "
            f"{self.entries:,} entries, {len(self.labels)} labels>"
        )

    def __str__(self) -> str:
        return self.to_python()

    def _repr_html_(self) -> str:
        from tprog.analysis.notebook import program_html

        return program_html(self)

    def _warn_of_threshold(self, what: str) -> None:
        if least := min_confidence(self):
            note = f"{what} takes the likeliest label, even below --min-confidence {least:g}."
            warnings.warn(note, TprogWarning, stacklevel=3)

    def _sequences(self, inputs: Iterable[Input]) -> list[Sequence[str]]:
        if hasattr(inputs, "columns"):  # iterating over a table gives its columns' names
            raise TprogError("Give the column that holds the inputs, not the whole table.")
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            raise TprogError("Give a list of inputs, such as [text] or [tokens].")
        sequences: list[Sequence[str]] = list(map(self._tokens, inputs))
        lengths = set(map(len, sequences))
        if not any(map(self.refuses, lengths)) and (note := note_on_lengths(self, lengths)):
            # From one place and in the same words, so that Python shows it once.
            warnings.warn(note, TprogWarning, stacklevel=1)
        warn_of_unseen(self, sequences)
        return sequences

    def _tokens(self, text: Input) -> list[str]:
        if isinstance(text, str):
            return self.tokenize(text)
        if isinstance(text, bytes | Mapping) or not isinstance(text, Iterable):
            raise TprogError(f"An input is a text or a list of tokens, not {text!r:.60}.")
        return list(map(str, text))


def python_file(program: Program) -> "PythonFile":
    """`program.py` in its parts. A large program takes seconds to print, so each keeps its own."""
    from tprog.export.python import to_blocks

    kept = vars(program)
    if "_python_file" not in kept:
        kept["_python_file"] = to_blocks(program)
    return kept["_python_file"]


def _symbols(alphabet: Input | None) -> tuple[str, ...] | None:
    from tprog.data.builtin.functions import parse_alphabet

    return None if alphabet is None else parse_alphabet(alphabet)
