"""Constants, and sets of symbols, as parts of a variable's name."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

from tprog.program.values import Marker, Operand, Symbol, Value, constant_operand

# Where Unicode's name for a character is not the one that people use.
_CHARACTERS = {
    "(": "left_paren",
    ")": "right_paren",
    "[": "left_bracket",
    "]": "right_bracket",
    "{": "left_brace",
    "}": "right_brace",
    "#": "hash",
    "@": "at_sign",
    "|": "bar",
    "-": "minus",
    "*": "star",
    "/": "slash",
    "\\": "backslash",
    ".": "dot",
    "_": "underscore",
    '"': "quote",
}


def _in_category(category: str) -> Callable[[str], bool]:
    return lambda token: len(token) == 1 and unicodedata.category(token) == category


_KINDS: dict[str, Callable[[str], bool]] = {
    "opening": _in_category("Ps"),
    "closing": _in_category("Pe"),
    "digit": _in_category("Nd"),
    "upper": _in_category("Lu"),
    "lower": _in_category("Ll"),
    "operator": lambda token: token in tuple("+-*/%^"),
    "even": lambda token: re.fullmatch("-?[0-9]*[02468]", token) is not None,
    "odd": lambda token: re.fullmatch("-?[0-9]*[13579]", token) is not None,
    "vowel": lambda token: token in tuple("aeiouAEIOU"),
}
# Fewer members are as quickly listed as described.
_LEAST_OF_A_KIND = {"even": 3, "odd": 3, "vowel": 3}


def spelt(operand: Operand) -> str:
    if isinstance(operand, Symbol):
        text = operand.text
        if len(text) == 1 and not (text.isascii() and text.isalnum()):
            text = _CHARACTERS.get(text) or unicodedata.name(text, "").removesuffix(" SIGN")
        return "_".join(re.findall("[a-z0-9]+", text.lower())) or "symbol"
    if isinstance(operand, Marker):
        return operand.name
    return str(operand).replace("-", "minus_")


def either(values: Iterable[Value], conjunction: str = "or") -> str:
    return f"_{conjunction}_".join(spelt(constant_operand(value)) for value in values)


def kind_of(members: Collection[Value], symbols: Iterable[Value]) -> str | None:
    """The word, such as "digit", for just these among the symbols."""
    tokens = [symbol for symbol in symbols if isinstance(symbol, str)]
    for word, belongs in _KINDS.items():
        is_enough = len(members) >= _LEAST_OF_A_KIND.get(word, 2)
        if is_enough and set(filter(belongs, tokens)) == set(members):
            return word
    return None


def are_brackets_of_a_pair(values: Iterable[Value]) -> bool:
    """Whether Unicode gives two characters the same name, but for LEFT and RIGHT."""
    names = {unicodedata.name(x, "") for x in values if isinstance(x, str) and len(x) == 1}
    return len(names) == 2 and len({name.replace("RIGHT", "LEFT") for name in names}) == 1
