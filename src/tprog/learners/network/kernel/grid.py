"""A Numba type for a matrix that lies in someone else's memory.

A cell holds `Lanes` (activations) or one float (weights). Unlike an array, a grid has no reference
count and no checks, which keeps the kernel quick to compile. `grid.T`, `.rows` and `.cols` are as
in NumPy. Steps and addresses are in bytes.
"""

import copy
import operator
from collections.abc import Callable
from typing import Any, Self

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

from tprog.learners.network.kernel.lanes import LANES, lanes_type, widen
from tprog.learners.network.kernel.routines import inlined, intrinsic

# For annotations.
Grid = Any
FLOAT = 4
INDEX = 8
VECTOR = 4 * LANES
# Columns of a multiple of this height would fall on the same few cache sets, so they are padded.
_ALIASING = 32
PADDING = 2
_ROWS, _COLUMNS = range(2)
_FIELDS = ("address", "rows", "cols", "row_step", "col_step")


class _GridType(types.Type):
    """`picked` is the axis, if any, of which the grid has only some indices, as `x[:, picks]`."""

    def __init__(self, cell: Any, picked: int | None = None) -> None:
        self.cell = cell
        self.picked = picked
        super().__init__(f"grid({cell}, {picked})")

    @property
    def transposed(self) -> "_GridType":
        return self if self.picked is None else _GridType(self.cell, 1 - self.picked)


@register_model(_GridType)
class _GridModel(models.StructModel):
    def __init__(self, manager: Any, kind: _GridType) -> None:
        fields = _FIELDS if kind.picked is None else (*_FIELDS, "picks")
        super().__init__(manager, kind, [(field, types.intp) for field in fields])


for _field in _FIELDS:
    make_attribute_wrapper(_GridType, _field, _field)
_OF_LANES = _GridType(lanes_type)
_OF_FLOATS = _GridType(types.float32)
_OF_INDICES = _GridType(types.int64)


def _fields(builder: Any, grid: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, grid, len(grid.type.elements))


class Cells:
    """A grid, for an intrinsic that emits the code to reach its cells."""

    def __init__(self, context: Any, builder: Any, kind: _GridType, grid: Any) -> None:
        self._builder = builder
        self._pointer_type = context.get_value_type(kind.cell).as_pointer()
        self._picked = kind.picked
        self._address, self.rows, self.cols, *rest = _fields(builder, grid)
        self._steps = rest[:2]
        self._picks = rest[2:]
        self.cell = kind.cell

    @property
    def picks_columns(self) -> bool:
        return self._picked == _COLUMNS

    def upright(self) -> Self:
        """The same cells, for activations that are known not to be transposed."""
        known = copy.copy(self)
        known._steps = [self.rows.type(VECTOR), self._steps[_COLUMNS]]
        return known

    @property
    def T(self) -> Self:
        flipped = copy.copy(self)
        flipped.rows = self.cols
        flipped.cols = self.rows
        flipped._steps = self._steps[::-1]
        flipped._picked = None if self._picked is None else 1 - self._picked
        return flipped

    def at(self, *indices: Any) -> Any:
        builder = self._builder
        pointer = builder.inttoptr(self._address, cgutils.voidptr_t)
        for axis, index in enumerate(indices):
            if axis == self._picked:
                picks = builder.inttoptr(self._picks[0], index.type.as_pointer())
                index = builder.load(builder.gep(picks, [index]))
            pointer = builder.gep(pointer, [builder.mul(index, self._steps[axis])])
        return builder.bitcast(pointer, self._pointer_type)


def _indexed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    grid, index = signature.args[:2]
    pairs = zip(cgutils.unpack_tuple(builder, args[1]), index, strict=True)
    i, j = (context.cast(builder, value, kind, types.intp) for value, kind in pairs)
    return Cells(context, builder, grid, args[0]).at(i, j)


@type_callable(operator.getitem)
def _type_get(context: Any) -> Any:
    return lambda grid, index: grid.cell if isinstance(grid, _GridType) else None


@type_callable(operator.setitem)
def _type_set(context: Any) -> Any:
    return lambda grid, index, value: types.none if isinstance(grid, _GridType) else None


@lower_builtin(operator.getitem, _GridType, types.BaseTuple)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_indexed(context, builder, signature, args), align=FLOAT)


@lower_builtin(operator.setitem, _GridType, types.BaseTuple, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    grid, _, given = signature.args
    if grid.cell == lanes_type:
        value = widen(context, builder, given, args[2])
    else:
        value = context.cast(builder, args[2], given, grid.cell)
    builder.store(value, _indexed(context, builder, signature, args), align=FLOAT)
    return context.get_dummy_value()


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _GridType

    def resolve_T(self, grid: _GridType) -> _GridType:
        return grid.transposed


@lower_getattr(_GridType, "T")
def _transpose(context: Any, builder: Any, kind: Any, grid: Any) -> Any:
    address, rows, cols, row_step, col_step, *picks = _fields(builder, grid)
    return cgutils.make_anonymous_struct(builder, [address, cols, rows, col_step, row_step, *picks])


def _maker(result: _GridType, given: tuple[Any, ...], fields: Callable[..., list[Any]]) -> Any:
    """The signature and code of an intrinsic whose `fields` get any grid's fields unpacked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for kind, arg in zip(signature.args, args, strict=True):
            values += _fields(builder, arg) if isinstance(kind, _GridType) else [arg]
        return cgutils.make_anonymous_struct(builder, fields(builder, *values))

    return result(*(kind if isinstance(kind, _GridType) else types.intp for kind in given)), emit


def padded(rows: int) -> int:
    """The vectors that a column of activations takes up."""
    return rows + PADDING if rows % _ALIASING == 0 else rows


@intrinsic
def activations(typing: Any, address: Any, rows: Any, cols: Any) -> Any:
    """Lanes, column after column, so that any range of columns is one stretch of memory."""

    def fields(builder: Any, address: Any, rows: Any, cols: Any) -> list[Any]:
        number = rows.type
        aliases = builder.icmp_signed("==", builder.urem(rows, number(_ALIASING)), number(0))
        height = builder.select(aliases, builder.add(rows, number(PADDING)), rows)
        return [address, rows, cols, number(VECTOR), builder.mul(height, number(VECTOR))]

    return _maker(_OF_LANES, (address, rows, cols), fields)


@intrinsic
def matrix(typing: Any, address: Any, offset: Any, rows: Any, cols: Any) -> Any:
    """Floats, row after row, from `offset` floats past `address`."""

    def fields(builder: Any, address: Any, offset: Any, rows: Any, cols: Any) -> list[Any]:
        size = rows.type(FLOAT)
        start = builder.add(address, builder.mul(offset, size))
        return [start, rows, cols, builder.mul(cols, size), size]

    return _maker(_OF_FLOATS, (address, offset, rows, cols), fields)


@intrinsic
def columns(typing: Any, grid: Any, first: Any, count: Any) -> Any:
    assert grid.picked != _COLUMNS

    def fields(builder: Any, *values: Any) -> list[Any]:
        address, rows, _, row_step, col_step, *picks, first, count = values
        start = builder.add(address, builder.mul(first, col_step))
        return [start, rows, count, row_step, col_step, *picks]

    return _maker(grid, (grid, first, count), fields)


@intrinsic
def rows(typing: Any, grid: Any, first: Any, count: Any) -> Any:
    def fields(builder: Any, *values: Any) -> list[Any]:
        address, _, cols, row_step, col_step, first, count = values
        return [builder.add(address, builder.mul(first, row_step)), count, cols, row_step, col_step]

    return _maker(grid, (grid, first, count), fields)


@intrinsic
def repeated(typing: Any, grid: Any, rows: Any) -> Any:
    """A grid of one row as if it had `rows`, like NumPy's broadcasting. Others stay as they are."""

    def fields(builder: Any, *values: Any) -> list[Any]:
        address, before, cols, row_step, col_step, rows = values
        is_one = builder.icmp_signed("==", before, before.type(1))
        return [address, rows, cols, builder.select(is_one, rows.type(0), row_step), col_step]

    return _maker(grid, (grid, rows), fields)


@intrinsic
def flat(typing: Any, grid: Any) -> Any:
    """Activations as a single column, padding included. The next column is what follows them."""

    def fields(builder: Any, address: Any, rows: Any, cols: Any, *steps: Any) -> list[Any]:
        size = builder.mul(cols, steps[1])
        vector = rows.type(VECTOR)
        return [address, builder.udiv(size, vector), rows.type(1), vector, size]

    return _maker(grid, (grid,), fields)


@intrinsic
def floats(typing: Any, grid: Any, first: Any, stride: Any) -> Any:
    """Activations as floats: every `stride`th down each column, from the `first` on."""

    def fields(builder: Any, *values: Any) -> list[Any]:
        address, rows, cols, _, col_step, first, stride = values
        size = rows.type(FLOAT)
        count = builder.udiv(builder.mul(rows, rows.type(LANES)), stride)
        start = builder.add(address, builder.mul(first, size))
        return [start, count, cols, builder.mul(stride, size), col_step]

    return _maker(_OF_FLOATS, (grid, first, stride), fields)


@intrinsic
def rows_as_lanes(typing: Any, grid: Any) -> Any:
    """A `matrix` as activations, with a column for each of its rows. Only whole vectors count."""

    def fields(builder: Any, *values: Any) -> list[Any]:
        address, rows, cols, row_step, _, *picks = values
        vectors = builder.udiv(cols, cols.type(LANES))
        return [address, vectors, rows, cols.type(VECTOR), row_step, *picks]

    return _maker(_GridType(lanes_type, grid.transposed.picked), (grid,), fields)


@intrinsic
def indices(typing: Any, address: Any, count: Any) -> Any:
    """A column of 64-bit integers."""

    def fields(builder: Any, address: Any, count: Any) -> list[Any]:
        return [address, count, count.type(1), count.type(INDEX), count.type(0)]

    return _maker(_OF_INDICES, (address, count), fields)


@intrinsic
def pick_columns(typing: Any, grid: Any, picks: Any) -> Any:
    """`grid[:, picks]` as a view, for some `indices`. It can be indexed and transposed."""

    def fields(builder: Any, *values: Any) -> list[Any]:
        address, rows, _, row_step, col_step, picks, count, *_ = values
        return [address, rows, count, row_step, col_step, picks]

    return _maker(_GridType(grid.cell, _COLUMNS), (grid, picks), fields)


@inlined
def pick_rows(grid: Grid, picks: Grid) -> Grid:
    return pick_columns(grid.T, picks).T
