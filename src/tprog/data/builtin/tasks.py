"""The eight algorithmic tasks of the papers."""

import string
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tprog.data.builtin.domains import AnyString, Brackets, KeysAndValues
from tprog.program.values import Label
from tprog.support.errors import TprogError

_OPENER_OF = {")": "(", "}": "{"}


def reverse(tokens: list[str]) -> list[str]:
    return tokens[::-1]


def sort(tokens: list[str]) -> list[str]:
    return sorted(tokens, key=int)


def hist(tokens: list[str]) -> list[int]:
    return [tokens.count(token) for token in tokens]


def double_hist(tokens: list[str]) -> list[int]:
    counts = Counter(tokens)
    frequencies = list(counts.values())
    return [frequencies.count(counts[token]) for token in tokens]


def most_freq(tokens: list[str]) -> list[str]:
    ranked = sorted(dict.fromkeys(tokens), key=tokens.count, reverse=True)
    return ranked + ["-"] * (len(tokens) - len(ranked))


def dyck(tokens: list[str]) -> list[str]:
    labels: list[str] = []
    unclosed = []
    for token in tokens:
        if token not in _OPENER_OF:
            unclosed.append(token)
        elif not unclosed or unclosed.pop() != _OPENER_OF[token]:
            break
        labels.append("P" if unclosed else "T")
    return labels + ["F"] * (len(tokens) - len(labels))


def induction(tokens: list[str]) -> list[str | None]:
    digit_of: dict[str, str] = {}
    labels: list[str | None] = []
    for position, token in enumerate(tokens):
        labels.append(digit_of.get(token, "unk") if token.isalpha() else None)
        if position and not token.isalpha():
            digit_of[tokens[position - 1]] = token
    return labels


def numbers(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))


def _letters_and_numbers(size: int) -> tuple[str, ...]:
    if size % 2 or not 4 <= size <= 52:
        raise TprogError(
            "induction has as many letters as digits, so --vocab-size must be an even number "
            f"from 4 to 52, not {size}."
        )
    return (*string.ascii_lowercase[: size // 2], *numbers(size // 2))


@dataclass(frozen=True)
class Task:
    """`vocab_size` and `max_length` are defaults, and count real symbols, never markers.

    A causal task is learned on inputs of the full length, whose prefixes are the shorter inputs.
    """

    name: str
    description: str
    function: Callable[[list[str]], Sequence[Label | None]]
    example_input: str
    vocab_size: int
    max_length: int
    causal: bool = False
    symbols: Callable[[int], tuple[str, ...]] | tuple[str, ...] = numbers
    domain: type[AnyString] = AnyString

    @property
    def example_output(self) -> str:
        """The labels of `example_input`; a dot stands for one that is not scored."""
        labels = self.function(self.example_input.split())
        return " ".join("." if label is None else str(label) for label in labels)

    def alphabet(self, vocab_size: int | None = None) -> tuple[str, ...]:
        if callable(self.symbols):
            return self.symbols(self.vocab_size if vocab_size is None else vocab_size)
        if vocab_size not in (None, len(self.symbols)):
            raise TprogError(
                f"{self.name} always has the {len(self.symbols)} symbols "
                f"{' '.join(self.symbols)}. Leave out --vocab-size."
            )
        return self.symbols


_DYCK = "T if balanced so far, P if a valid prefix, F once invalid"

TASKS: dict[str, Task] = {
    task.name: task
    for task in (
        Task("reverse", "The sequence backwards", reverse, "3 1 1 2", 5, 6),
        Task("sort", "The sequence in ascending order", sort, "3 1 4 1", 5, 6),
        Task("hist", "How often each token occurs", hist, "0 5 5 3", 6, 7),
        Task(
            "double_hist",
            "How many distinct tokens occur as often as this one",
            double_hist, "0 5 5 3", 6, 7,
        ),
        Task(
            "most_freq",
            "The distinct tokens by falling count, ties by first position",
            most_freq, "0 5 5 3", 6, 7,
        ),
        Task(
            "dyck1", f"One kind of bracket: {_DYCK}", dyck, "( ( ) ) )", 2, 15,
            causal=True, symbols=tuple("()"), domain=Brackets,
        ),
        Task(
            "dyck2", f"Two kinds of bracket: {_DYCK}", dyck, "( { } ) { )", 4, 15,
            causal=True, symbols=tuple("(){}"), domain=Brackets,
        ),
        Task(
            "induction",
            "At a letter, the digit that followed it before",
            induction, "a 1 b 2 a", 8, 9,
            causal=True, symbols=_letters_and_numbers, domain=KeysAndValues,
        ),
    )
}  # fmt: skip
