"""Replacing subterms: how holes are filled, and how pruning changes a program."""

from collections.abc import Mapping
from typing import assert_never

from tprog.learners.search.primitives import choose, formula, negate, number
from tprog.learners.search.terms import ProgramTerm


def substitute(term: ProgramTerm, changes: Mapping[ProgramTerm, ProgramTerm]) -> ProgramTerm:
    """The term with some of its parts replaced by others of a sort that fits."""
    made: dict[ProgramTerm, ProgramTerm] = {}
    for part in term.parts:
        if part in changes:
            made[part] = changes[part]
        elif not made.keys().isdisjoint(part.args):
            made[part] = _with_args(part, tuple(map(made.get, part.args, part.args)))
    return made.get(term, term)


def unsettled(term: ProgramTerm) -> ProgramTerm:
    """The term with each settled leaf written out."""
    while leaf := next((part for part in term.parts if part.op == "settled"), None):
        term = substitute(term, {leaf: leaf.detail.term})
    return term


def fits_in_place_of(new: ProgramTerm, old: ProgramTerm) -> bool:
    """Whether every reader of `old` could read `new`."""
    return new.sort == old.sort or (old.sort, new.sort) in (("number", "flag"), ("symbol", "token"))


def _with_args(term: ProgramTerm, args: tuple[ProgramTerm, ...]) -> ProgramTerm:
    """The same operation on other arguments, from which its sort may follow."""
    match term.op:
        case "formula":
            left, right = args
            if term.detail == "==" and left.sort == "flag" and right == number(0):
                return negate(left)
            return formula(left, term.detail, right)
        case "choose":
            return choose(*args)
        case "attend":
            return ProgramTerm("attend", args[2].sort, args, term.detail)
        case "pattern" | "sum" | "table" | "vote" | "scan" | "product":
            return ProgramTerm(term.op, term.sort, args, term.detail)
        case "token" | "position" | "constant" | "given" | "settled" | "hole":
            return term
        case _:
            assert_never(term.op)
