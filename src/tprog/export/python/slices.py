"""Flags that hold on one stretch of positions, so that what they keep is a slice."""

from typing import NamedTuple

from tprog.export.python import expressions as e
from tprog.export.python.conditions import boundary
from tprog.export.python.expressions import Expr
from tprog.export.python.scope import Scope
from tprog.program import syntax as s
from tprog.program.conditions import conjuncts, stretch
from tprog.program.idioms import Idioms, Linear
from tprog.program.values import Operand

_SWAPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


class _Bound(NamedTuple):
    """Where a slice starts or stops: an index, or so far on from the separator of a flag."""

    is_start: bool
    offset: int
    beside: Operand | None = None


def slice_of(scope: Scope, flag: str) -> str | None:
    """The brackets that keep the flagged positions of a list, in a program without markers."""
    found = [_bounds(scope.idioms, part) for part in conjuncts(scope.idioms, flag)]
    bounds = [bound for each in found for bound in each]
    if not all(found) or len({bound.is_start for bound in bounds}) < len(bounds):
        return None
    ends = {bound.is_start: _written(scope, bound) for bound in bounds}
    start, stop = (ends.get(is_start, Expr("")) for is_start in (True, False))
    colon = " : " if " " in f"{start}{stop}" else ":"
    return f"[{f'{start}{colon}{stop}'.strip()}]"


def _written(scope: Scope, bound: _Bound) -> Expr:
    if part := stretch(scope.idioms, bound.beside):
        return e.plus(boundary(scope, part), bound.offset)
    return Expr("" if bound.is_start and not bound.offset else str(bound.offset))


def _bounds(idioms: Idioms, flag: Operand) -> list[_Bound]:
    if part := stretch(idioms, flag):
        return [_Bound(True, 0, flag) if part.side == "after" else _Bound(False, -1, flag)]
    test = idioms.variable(flag)
    if not isinstance(test, s.Formula) or test.op not in _SWAPPED:
        return []
    left = idioms.linear(test.left)
    right = idioms.linear(test.right)
    if left is None or right is None:
        return []
    op: str = test.op
    limit = right.plus(left, times=-1)
    if limit.position == 1:
        op = _SWAPPED[op]
        limit = Linear().plus(limit, times=-1)
    if limit.position != -1 or limit.length not in (0, 1):
        return []
    # The position is compared with the constant, which counts from the end if there is a length.
    bounds = []
    if op in (">", ">=", "=="):
        bounds.append(_Bound(True, limit.constant - (0 if op == ">" else 1)))
    if op in ("<", "<=", "=="):
        bounds.append(_Bound(False, limit.constant - (1 if op == "<" else 0)))
    counts_as_meant = all((bound.offset < 0) == bool(limit.length) for bound in bounds)
    return bounds if counts_as_meant else []
