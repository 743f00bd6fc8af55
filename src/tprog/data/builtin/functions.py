"""A function that labels inputs, with the inputs that it is meant for."""

import contextlib
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tprog.data.builtin.domains import AnyString, Inputs
from tprog.data.builtin.tasks import TASKS, numbers
from tprog.data.dataset import Dataset
from tprog.data.labels import as_label, brief
from tprog.data.outputs import checked_output, of_one_type
from tprog.data.tokens import tokenizer_for_tokens
from tprog.program.values import Kind
from tprog.settings import ReadOptions, declared
from tprog.settings.reading import MAX_SYMBOLS
from tprog.support.errors import TprogError, TprogWarning, did_you_mean

EXAMPLES = 20_000
CALLING = "A function is given one list of strings: for text use ''.join, and for numbers int."
_DRAWS = 20  # rounds of drawing, after which a domain of likely repeats gives what it has
_RANGES = re.compile(r"\[?([a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]+)+\]?")
_PLAIN = {str, bool, type(None)}


class OtherLengthError(TprogError):
    """A function that was taken for a tagger gave a list of another length than its input."""


@dataclass(frozen=True)
class Spec:
    """A built-in task or a user's function. Its inputs have `min_length` to `max_length` tokens."""

    name: str
    function: Callable[[list[str]], Any]
    alphabet: tuple[str, ...]
    max_length: int
    domain: AnyString
    kind: Kind = "tagging"
    causal: bool = False
    min_length: int = 1
    # The input and the raw answer of the call that told the kind.
    first_call: tuple[tuple[str, ...], Any] | None = field(default=None, compare=False)

    def label(self, tokens: Sequence[str]) -> Any:
        """A label (None: unscored) for each token, or one label for a classifier."""
        return self.as_labels(tokens, self._call(tokens))

    def as_transduction(self) -> "Spec":
        """With its lists or strings read as outputs. A classifier of other labels stays one."""
        gives_text = self.first_call is not None and isinstance(self.first_call[1], str)
        if self.kind == "classification" and not gives_text:
            return self
        return replace(self, kind="transduction")

    def as_labels(self, tokens: Sequence[str], answer: Any) -> Any:
        """What the function returned for these tokens, checked and as plain labels."""
        if self.kind == "transduction" and isinstance(answer, str):
            answer = self._split(tokens, answer)
        if isinstance(answer, list) == (self.kind == "classification"):
            wanted = "one label" if self.kind == "classification" else "a list of labels"
            raise self._error(tokens, f"returned {brief(answer)}, but {wanted} for other inputs.")
        if self.kind == "tagging" and len(answer) != len(tokens):
            error = self._error(
                tokens,
                f"returned a list of length {len(answer)} for {len(tokens)} tokens. Return one "
                "label for each token (None for one that is not scored), or a single label.",
            )
            raise OtherLengthError(str(error))
        try:
            if self.kind == "transduction":
                return checked_output(tokens, answer)
            if self.kind == "tagging":
                plain = _PLAIN.issuperset(map(type, answer))
                return answer if plain else list(map(as_label, answer))
            label = as_label(answer)
        except TprogError as error:
            raise self._error(tokens, f"returned {brief(answer)}. {error}") from error
        if label is None:
            raise self._error(tokens, "returned None. Return a label, or one for each token.")
        return label

    def count(self, max_length: int | None = None) -> int:
        """How many inputs there are, of all lengths up to `max_length`."""
        last = self.max_length if max_length is None else max_length
        return sum(self.domain.count(length) for length in range(self.min_length, last + 1))

    def all_inputs(self, length: int) -> Inputs:
        """Every input of exactly this length: indices into the alphabet, [inputs, length]."""
        return self.domain.all_inputs(length)

    def spell(self, inputs: Inputs) -> list[list[str]]:
        """The tokens that rows of alphabet indices stand for."""
        return np.array(self.alphabet, dtype=object)[inputs].tolist()

    def sample(
        self, rng: np.random.Generator, n: int, length: int | None = None
    ) -> list[list[str]]:
        """Independent draws, which may repeat; lengths are uniform unless one is given."""
        if length is not None:
            return self.spell(self.domain.draw(rng, n, length))
        lengths, counts = np.unique(
            rng.integers(self.min_length, self.max_length + 1, size=n), return_counts=True
        )
        drawn = [
            tokens
            for size, count in zip(lengths.tolist(), counts.tolist(), strict=True)
            for tokens in self.sample(rng, count, size)
        ]
        return [drawn[i] for i in rng.permutation(n)]

    def admits(self, tokens: Sequence[str]) -> bool:
        """Whether `tokens` is one of the inputs."""
        return len(tokens) <= self.max_length and self.in_domain(tokens)

    def in_domain(self, tokens: Sequence[str]) -> bool:
        """Whether `tokens` would be one of the inputs, were it not for `max_length`."""
        return (
            len(tokens) >= self.min_length
            and all(map(self._index.__contains__, tokens))
            and self.domain.admits(list(map(self._index.__getitem__, tokens)))
        )

    def examples(self, rng: np.random.Generator, n: int = EXAMPLES) -> Dataset:
        """Up to `n` distinct inputs with their labels: all inputs, if there are no more."""
        inputs = self.distinct_inputs(rng, n)
        with contextlib.redirect_stdout(sys.stderr):  # standard output is for results
            # Shortest first, so that a failure names the simplest input.
            labels = {tuple(tokens): self.label(tokens) for tokens in sorted(inputs, key=len)}
        return self.dataset(inputs, labels)

    def dataset(self, inputs: list[list[str]], labels: Mapping[tuple[str, ...], Any]) -> Dataset:
        targets = [labels[tuple(tokens)] for tokens in inputs]
        if self.kind == "transduction":
            targets = of_one_type(targets)
        return Dataset(self.kind, inputs, targets, tokenizer_for_tokens([self.alphabet]))

    def distinct_inputs(self, rng: np.random.Generator, n: int) -> list[list[str]]:
        lengths = range(self.max_length if self.causal else self.min_length, self.max_length + 1)
        if sum(map(self.domain.count, lengths)) <= n:
            return [tokens for length in lengths for tokens in self.spell(self.all_inputs(length))]
        distinct: dict[tuple[str, ...], list[str]] = {}
        for _ in range(_DRAWS):
            for tokens in self.sample(rng, n, self.max_length if self.causal else None):
                distinct.setdefault(tuple(tokens), tokens)
                if len(distinct) == n:
                    return list(distinct.values())
        return list(distinct.values())

    @cached_property
    def _index(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.alphabet)}

    def _call(self, tokens: Sequence[str]) -> Any:
        try:
            answer = self.function(list(tokens))
            return list(answer) if type(answer) is list or _is_several(answer) else answer
        except (Exception, SystemExit) as error:
            hint = f". {CALLING}" if isinstance(error, TypeError | AttributeError) else ""
            raise self._error(tokens, f"raised {describe_error(error)}{hint}") from error

    def _split(self, tokens: Sequence[str], output: str) -> list[str]:
        """A text's characters if the symbols are characters, and otherwise its words."""
        if any(len(symbol) > 1 for symbol in self.alphabet):
            return output.split()
        if any(len(token) > 1 for token in tokens):
            raise self._error(tokens, "returned a text, which hides its tokens. Return a list.")
        return list(output)

    def _error(self, tokens: Sequence[str], what: str) -> TprogError:
        return TprogError(f"On the input {brief(list(tokens))}, {self.name} {what}")


def names_spec(source: object) -> bool:
    """Whether `source` is a task's name, "file.py:function" or a callable."""
    if isinstance(source, str):
        return source in TASKS or source.rpartition(":")[0].endswith(".py")
    return callable(source) or isinstance(source, Spec)


def resolve_spec(
    source: str | Callable[[list[str]], Any] | Spec,
    alphabet: str | Iterable[str] | None = None,
    vocab_size: int | None = None,
    max_length: int | None = None,
) -> Spec:
    """The specification that a task's name, "file.py:function" or a callable stands for."""
    if isinstance(source, Spec):
        return source
    declared(ReadOptions)["vocab_size"].check(vocab_size)
    declared(ReadOptions)["max_length"].check(max_length)
    if isinstance(source, str) and source in TASKS:
        if alphabet is not None:
            raise TprogError(f"{source} has its own symbols. Use --vocab-size, not --alphabet.")
        task = TASKS[source]
        symbols = task.alphabet(vocab_size)
        length = max_length or task.max_length
        domain = task.domain(len(symbols))
        return Spec(task.name, task.function, symbols, length, domain, causal=task.causal)
    if not names_spec(source):
        raise TprogError(
            f"{brief(source)} is neither a built-in task nor FILE.py:FUNCTION. "
            + did_you_mean(str(source), TASKS)
        )
    if isinstance(source, str):
        name, function = import_function(source)
    else:
        name = getattr(source, "__name__", type(source).__name__)
        function = source
    if max_length is None and (alphabet is not None or vocab_size is not None):
        raise TprogError(f"Say how long the inputs of {name} may be, as in --max-length 6.")
    if max_length is None or (alphabet is None and vocab_size is None):
        also = " and --max-length" if max_length is None else ""
        raise TprogError(
            f"Say which inputs {name} takes, with --alphabet (such as abc, or 'red green blue')"
            f"{also}."
        )
    symbols = numbers(vocab_size or 0) if alphabet is None else parse_alphabet(alphabet)
    spec = Spec(name, function, symbols, max_length, AnyString(len(symbols)))
    with contextlib.redirect_stdout(sys.stderr):
        answer = spec._call(symbols[:1])
    kind: Kind = "tagging" if isinstance(answer, list) else "classification"
    return replace(spec, kind=kind, first_call=(symbols[:1], answer))


def parse_alphabet(alphabet: str | Iterable[str]) -> tuple[str, ...]:
    """Symbols from a list, or from text: "a b c", "a,b,c" or "abc"."""
    if not isinstance(alphabet, str):
        symbols = [str(symbol) for symbol in alphabet]
        if isinstance(alphabet, Set):
            symbols.sort()
    elif "," in alphabet and all(len(part.split()) == 1 for part in alphabet.split(",")):
        symbols = [part.strip() for part in alphabet.split(",")]
    else:
        symbols = alphabet.split() if len(alphabet.split()) > 1 else list(alphabet.strip())
    if isinstance(alphabet, str) and _RANGES.fullmatch(alphabet):
        note = f"--alphabet {alphabet} is read as single symbols, not as a range. List each one."
        warnings.warn(note, TprogWarning, stacklevel=1)
    distinct = tuple(dict.fromkeys(symbols))
    if not 1 <= len(distinct) <= MAX_SYMBOLS or "" in distinct:
        raise TprogError(f"--alphabet needs 1 to {MAX_SYMBOLS:,} symbols, none of them empty.")
    return distinct


def _is_several(answer: object) -> bool:
    single = isinstance(answer, str | bytes | Mapping | Set) or getattr(answer, "ndim", 1) == 0
    return not single and isinstance(answer, Iterable)


def describe_error(error: BaseException) -> str:
    """The exception, and the innermost line of the user's own file that it passed through."""
    frames = [f for f in traceback.extract_tb(error.__traceback__)[1:] if f.filename[0] != "<"]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {str(error)[:300]}{where}"


def import_function(source: str) -> tuple[str, Callable[[Any], Any]]:
    file, _, name = source.rpartition(":")
    path = Path(file).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, it never raises
        raise TprogError(f"There is no file {file}, in which to look for {name!r}.")
    members = _run_file(path)
    if not callable(members.get(name)):
        functions = [key for key, value in members.items() if callable(value) and key[0] != "_"]
        hint = did_you_mean(name, functions) if functions else "It defines none."
        raise TprogError(f"{file} has no function {name!r}. {hint}")
    return f"{path.name}:{name}", members[name]


def _run_file(path: Path) -> dict[str, Any]:
    """Run a file as Python would import it, with its neighbours importable."""
    name = f"_tprog_spec_{path.stem}"
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module  # dataclasses look their module up
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise TprogError(f"Loading {path} raised {describe_error(error)}") from error
    finally:
        sys.path.remove(folder)
    return vars(module)
