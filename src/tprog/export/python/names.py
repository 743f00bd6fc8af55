"""What variables, their lists and their elements are called in `program.py`."""

import re

from tprog.export.python.helpers import helper_names
from tprog.program.program import Program

# Every name that the code in `run` relies on, apart from the program's own.
RESERVED = helper_names() | {
    *("tokens", "votes", "scores", "rows", "here", "there", "ValueError"),
    *("abs", "all", "any", "bool", "dict", "enumerate", "float", "int", "isinstance", "len"),
    *("list", "map", "max", "min", "next", "range", "reversed", "set", "sorted", "str", "sum"),
    *("zip", "sys", "run", "tokenize", "__debug__"),
}
_FILLERS = {"is", "has", "so", "far", "at", "of", "by", "in", "with", "if", "to", "the"}
# Words that make a name a statement, which has no plural.
_STATEMENT = re.compile(
    r"^(has|any|ever|never|no|not|both|either|unlike|same)(_|$)"
    r"|(^|_)(is|and|or|above|below|at_most|reaches)_"
)
# What may follow the noun of a name, as in "count_so_far" and "token_2_before".
_QUALIFIER = re.compile(r"(.+?)(_so_far|(_\d+)?_(before|after)(_.+)?|_(at|if|by|with|of)_.+)")
# Endings of a name whose last word is no singular noun.
_NO_PLURAL = re.compile(r"(\d|_|s|ed|ing|est|found|chosen|(^|_)[a-zA-Z])$")


def python_names(program: Program) -> dict[str, str]:
    """What each variable is called in `program.py`: its own name, unless Python needs that."""
    taken = RESERVED | {variable.name for variable in program.variables}
    names: dict[str, str] = {}
    for variable in program.variables:
        name = variable.name
        if name in RESERVED:
            while name in taken:
                name += "_"
            taken |= {name}
        names[variable.name] = name
    return names


def list_names(name: str, is_flag: bool) -> list[str]:
    """Names for the list of a variable's values: the plural, where there is one."""
    plain = f"{name.rstrip('_')}_{'at' if is_flag else 'values'}"
    phrase = _QUALIFIER.fullmatch(name)
    noun = phrase[1] if phrase else name
    if _STATEMENT.search(name) or _NO_PLURAL.search(noun):
        return [plain]
    return [_plural(noun) + name.removeprefix(noun), plain]


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def element_names(column: str) -> list[str]:
    """One word of the list's name if it has several, and else its initials."""
    words = [word for word in column.lower().split("_") if word[:1].isalpha()] or ["x"]
    telling = [word for word in words if word not in _FILLERS] or words
    if telling[0] not in ("previous", "next"):
        telling.reverse()
    initials = "".join(word[0] for word in words)
    whole_words = [word for word in telling if word != "token"]
    return [*whole_words, telling[0][0], initials, telling[0][:3], f"{column}_here"]
