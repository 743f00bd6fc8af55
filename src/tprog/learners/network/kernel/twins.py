"""Two rows of a grid as one row of `Twins`, for routines that work along rows."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from tprog.learners.network.kernel.grid import FLOAT, Cells
from tprog.learners.network.kernel.lanes import LANES, shuffle, twins_type, widen
from tprog.learners.network.kernel.routines import intrinsic

# For annotations.
TwoRows = Any


class _TwoRowsType(types.Type):
    def __init__(self, grid: Any) -> None:
        self.grid = grid
        super().__init__(f"two_rows({grid})")


@register_model(_TwoRowsType)
class _TwoRowsModel(models.StructModel):
    def __init__(self, manager: Any, kind: _TwoRowsType) -> None:
        members = [("grid", kind.grid), ("upper", types.intp), ("lower", types.intp)]
        super().__init__(manager, kind, members)


@intrinsic
def two_rows(typing: Any, grid: Any, i: Any) -> Any:
    """Rows i and i + 1, to be indexed by column. The last row is its own twin."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cells, upper = args
        below = builder.add(upper, upper.type(1))
        exists = builder.icmp_signed("<", below, Cells(context, builder, grid, cells).rows)
        lower = builder.select(exists, below, upper)
        return cgutils.make_anonymous_struct(builder, [cells, upper, lower])

    return _TwoRowsType(grid)(grid, types.intp), emit


def _pointers(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    grid, *rows = cgutils.unpack_tuple(builder, args[0], 3)
    cells = Cells(context, builder, signature.args[0].grid, grid)
    return [
        cells.at(i, context.cast(builder, args[1], signature.args[1], types.intp)) for i in rows
    ]


@type_callable(operator.getitem)
def _type_get(context: Any) -> Any:
    return lambda rows, j: twins_type if isinstance(rows, _TwoRowsType) else None


@type_callable(operator.setitem)
def _type_set(context: Any) -> Any:
    return lambda rows, j, value: types.none if isinstance(rows, _TwoRowsType) else None


@lower_builtin(operator.getitem, _TwoRowsType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cell = signature.args[0].grid.cell
    loaded = [builder.load(p, align=FLOAT) for p in _pointers(context, builder, signature, args)]
    upper, lower = (widen(context, builder, cell, value) for value in loaded)
    return shuffle(builder, upper, lower, range(2 * LANES))


@lower_builtin(operator.setitem, _TwoRowsType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = widen(context, builder, signature.args[2], args[2], twins_type)
    for half, pointer in enumerate(_pointers(context, builder, signature, args)):
        lanes = range(half * LANES, (half + 1) * LANES)
        builder.store(shuffle(builder, value, value, lanes), pointer, align=FLOAT)
    return context.get_dummy_value()
