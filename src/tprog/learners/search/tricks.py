"""Ways of saying a rule that are often shorter than a person's, and harder to read.

Each function looks at one variable. A search leaves out those that its configuration has `avoided`.
"""

from collections.abc import Callable, Collection

from tprog.learners.search.config import Trick
from tprog.learners.search.primitives import LENGTH
from tprog.learners.search.terms import POSITION, START_CODE, TOKEN, ProgramTerm
from tprog.program.syntax import ORDERINGS


def names_symbols(part: ProgramTerm) -> bool:
    """Whether it treats some token apart, as a table or a comparison with a constant does."""
    reads_symbols = any(not arg.is_number and not arg.is_constant for arg in part.args)
    if part.op in ("table", "vote", "scan", "pattern"):
        return reads_symbols
    compared = part.args[:2] if part.op in ("formula", "attend", "sum") else ()
    constants = (arg.detail for arg in compared if arg.is_constant and not arg.is_number)
    return reads_symbols and any(code > START_CODE for code in constants)


def reads_digits(part: ProgramTerm) -> bool:
    return part.op == "table" and part.detail.reads_digits


def orders_tokens(part: ProgramTerm) -> bool:
    """Whether it goes by which of two tokens is smaller."""
    if part.op == "formula":
        return part.detail in ORDERINGS and part.args[0].sort == "token"
    if part.op not in ("attend", "sum") or part.args[1].sort != "token":
        return False
    return part.detail.op in ORDERINGS or part.detail.prefer != "closest"


def matches_computed_values(part: ProgramTerm) -> bool:
    """Whether it compares a computed value across positions, such as a count with the others."""
    if part.op not in ("attend", "sum"):
        return False
    query, key, _ = part.args
    is_input = key in (TOKEN, POSITION) or reads_digits(key)
    return not is_input and not query.is_constant


def divides(part: ProgramTerm) -> bool:
    """Whether it takes a quotient or remainder of a count, which can stand in for a threshold."""
    is_division = part.op == "formula" and part.detail in ("//", "%")
    return is_division and part.args[0] not in (POSITION, LENGTH)


_TESTS: dict[Trick, Callable[[ProgramTerm], bool]] = {
    "naming symbols": names_symbols,
    "ordering tokens": orders_tokens,
    "matching computed values": matches_computed_values,
    "dividing": divides,
}


def uses_any(tricks: Collection[Trick], term: ProgramTerm) -> bool:
    return any(_TESTS[trick](part) for trick in tricks for part in term.parts)
