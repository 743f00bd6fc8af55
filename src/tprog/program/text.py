"""Splitting text into tokens, and the forms of a token that a program can read.

The Python export copies these functions' source, so they use the standard library only.
"""

import decimal
import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from typing import Literal, assert_never

Tokenizer = Literal["words", "whitespace", "chars", "symbols"]
Form = Literal[
    "exact", "lower", "upper", "digits", "folded", "shape",
    "prefix1", "prefix2", "prefix3", "prefix4",
    "suffix1", "suffix2", "suffix3", "suffix4",
]  # fmt: skip


def split_words(text: str) -> list[str]:
    """Runs of letters, marks and digits; any other visible character is a token by itself."""
    pieces = []  # a space starts each token; adding to a string instead would copy it
    for chunk in text.split():
        if chunk.isalnum():
            pieces.append(" " + chunk)
            continue
        in_word = False
        for char in chunk:
            category = unicodedata.category(char)
            if in_word and (category[0] in "LMN" or char in "\u200c\u200d"):
                pieces.append(char)
                continue
            in_word = category[0] in "LMN"
            if category not in ("Cc", "Cf"):
                pieces.append(" " + char)
    return "".join(pieces).split()


def split_whitespace(text: str) -> list[str]:
    return text.split()


def split_chars(text: str) -> list[str]:
    return list(text)


def split_symbols(text: str) -> list[str]:
    """Split at spaces, or into characters if there are none."""
    tokens = text.split()
    return list(tokens[0]) if len(tokens) == 1 else tokens


def split_marks(
    text: str, before: Sequence[str], after: Sequence[str], whole: Container[str]
) -> list[str]:
    """Split at spaces, and part these marks from the start and the end of each word."""
    words = re.sub("[\u200b\u200e\u200f\ufeff]", " ", text).split()  # these are invisible
    alone = words.count(".") + words.count(",")
    joined = sum(word[-1] in ".," and word not in whole for word in words) - alone
    if alone and alone >= joined:  # the text is split already
        return words
    # Long dashes, ellipses, emoji and the like are tokens wherever they stand.
    sign = "([–—…•©®™\u2190-\u2bff\U0001f000-\U0001faff][\u200d\ufe0f]*)"
    spaced = " ".join(word if word in whole else re.sub(sign, r" \1 ", word) for word in words)
    tokens = []
    for word in spaced.split():
        ending: list[str] = []
        for _ in range(10):  # no word has more marks around it
            first = [mark for mark in before if word.startswith(mark) and word != mark]
            last = [mark for mark in after if word.endswith(mark) and word != mark]
            if word in whole or not (first or last):
                break
            if first:
                tokens.append(first[0])
                word = word.removeprefix(first[0])
            else:
                ending.insert(0, last[0])
                word = word.removesuffix(last[0])
        tokens += [word, *ending]
    return tokens


TOKENIZERS: dict[Tokenizer, Callable[[str], list[str]]] = {
    "words": split_words,
    "whitespace": split_whitespace,
    "chars": split_chars,
    "symbols": split_symbols,
}


def fold_digits(token: str) -> str:
    return token if token.isalpha() else re.sub(r"\d", "0", token)


def shape_of(token: str) -> str:
    """X for capitals, x for other letters and 0 for digits, without repeats: "Xx-0"."""
    if token.isascii() and token.isalpha() and token.islower():  # most words, quickly
        return "x"
    shape: list[str] = []
    for char in token:
        category = unicodedata.category(char)
        char = "X" if category in ("Lu", "Lt") else {"L": "x", "N": "0"}.get(category[0], char)
        if category[0] != "M" and shape[-1:] != [char]:
            shape.append(char)
    return "".join(shape)


def token_form(token: str, form: Form) -> str:
    """Affixes are taken from the lower-case token; "folded" is "lower" and "digits" together."""
    match form:
        case "exact":
            return token
        case "lower":
            return token.lower()
        case "upper":
            return token.upper()
        case "digits":
            return fold_digits(token)
        case "folded":
            return fold_digits(token.lower())
        case "shape":
            return shape_of(token)
        case "prefix1" | "prefix2" | "prefix3" | "prefix4":
            return token.lower()[: int(form[-1])]
        case "suffix1" | "suffix2" | "suffix3" | "suffix4":
            return token.lower()[-int(form[-1]) :]
        case _:
            assert_never(form)


def is_integer(token: str) -> bool:
    return re.fullmatch(r"[-+]?[0-9]+", token) is not None


def as_integer(token: str) -> int | str:
    return int(token) if is_integer(token) else token


def is_decimal(token: str) -> bool:
    return re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", token) is not None


def integer_value(symbol: object) -> int:
    """The integer that a symbol spells, or 0 if it spells none."""
    return int(symbol) if isinstance(symbol, str) and is_integer(symbol) else 0


def numeric_order(token: str) -> tuple[decimal.Decimal, str]:
    """A sort key: numbers by their value, and other tokens after them."""
    return decimal.Decimal(token if is_decimal(token) else "inf"), token
