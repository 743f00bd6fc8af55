"""Matrix products of grids, block by block, with each block's sums in registers.

A block's shape must be known when compiling, so these loops are emitted as LLVM code.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tprog.learners.network.kernel.grid import FLOAT, Cells, Grid
from tprog.learners.network.kernel.lanes import FLOATS, LANES, four_totals, widen
from tprog.learners.network.kernel.routines import inlined, intrinsic, routine

# The widths of blocks, by height. Twelve sums and their operands fill AVX2's sixteen registers.
_PRODUCT_BLOCKS = {4: (3, 2, 1), 3: (4, 2, 1), 2: (4, 2, 1), 1: (4, 1)}
_GRADIENT_BLOCKS = {3: (4, 3, 2, 1), 2: (4, 2, 1), 1: (4, 1)}
_FUSED = ("contract",)
_FOUR_FLOATS = ir.VectorType(ir.FloatType(), 4)
_ZERO = FLOATS([0.0] * LANES)


def _runs(builder: Any, count: Any, sizes: tuple[int, ...]) -> Iterator[list[Any]]:
    """Emit a loop for each size in turn, over the runs of so many indices that `count` has left."""
    number = count.type
    done = cgutils.alloca_once(builder, number)
    builder.store(number(0), done)
    for size in sizes:
        last = builder.sub(count, number(size - 1))
        with cgutils.for_range_slice(builder, builder.load(done), last, number(size)) as (first, _):
            yield [builder.add(first, number(i)) for i in range(size)]
            builder.store(builder.add(first, number(size)), done)


def _block(context: Any, builder: Any, a: Cells, b: Cells, rows: list, cols: list) -> list[Any]:
    """Emit these rows and columns of a @ b, and return the variables that hold them, by rows."""
    sums = [cgutils.alloca_once(builder, FLOATS) for _ in range(len(rows) * len(cols))]
    for variable in sums:
        builder.store(_ZERO, variable)
    with cgutils.for_range(builder, a.cols) as inner:

        @functools.cache
        def operand(grid: Cells, i: Any, j: Any) -> Any:
            return widen(context, builder, grid.cell, builder.load(grid.at(i, j), align=FLOAT))

        # The shorter side's operands stay in registers, while the longer side's pass through one.
        terms = list(zip(itertools.product(rows, cols), sums, strict=True))
        if len(cols) > len(rows):
            terms.sort(key=lambda term: cols.index(term[0][1]))
        for (i, j), variable in terms:
            term = builder.fmul(
                operand(a, i, inner.index), operand(b, inner.index, j), flags=_FUSED
            )
            builder.store(builder.fadd(builder.load(variable), term, flags=_FUSED), variable)
    return sums


def _blocks(
    context: Any, builder: Any, a: Cells, b: Cells, shapes: dict[int, tuple[int, ...]]
) -> Iterator[tuple[list[Any], list[Any], list[Any]]]:
    """Emit a @ b, giving each block's rows, columns and sums. A few rows of `a` stay in cache."""
    for rows in _runs(builder, a.rows, tuple(shapes)):
        for cols in _runs(builder, b.cols, shapes[len(rows)]):
            yield rows, cols, _block(context, builder, a, b, rows, cols)


def _add_to(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(builder.fadd(builder.load(pointer, align=FLOAT), value), pointer, align=FLOAT)


@intrinsic
def _emit_product(typing: Any, out: Any, a: Any, b: Any, adds: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, a, b = (Cells(context, builder, signature.args[i], args[i]) for i in range(3))
        for rows, cols, sums in _blocks(context, builder, a, b, _PRODUCT_BLOCKS):
            cells = [out.at(i, j) for i in rows for j in cols]
            with builder.if_then(args[3], likely=False):
                for cell, variable in zip(cells, sums, strict=True):
                    _add_to(builder, variable, builder.load(cell, align=FLOAT))
            for cell, variable in zip(cells, sums, strict=True):
                builder.store(builder.load(variable), cell, align=FLOAT)
        return context.get_dummy_value()

    return types.none(out, a, b, types.boolean), emit


@intrinsic
def _emit_gradient(typing: Any, out: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, a, b = (Cells(context, builder, signature.args[i], args[i]) for i in range(3))
        for rows, cols, sums in _blocks(context, builder, a, b, _GRADIENT_BLOCKS):
            cells = [out.at(i, j) for i in rows for j in cols]
            values = [builder.load(variable) for variable in sums] + [_ZERO] * 3
            for first in range(0, len(cells), 4):
                totals = four_totals(builder, values[first : first + 4])
                if len(cols) == 4 and not out.picks_columns:
                    _add_to(
                        builder, builder.bitcast(cells[first], _FOUR_FLOATS.as_pointer()), totals
                    )
                    continue
                for place, cell in enumerate(cells[first : first + 4]):
                    _add_to(builder, cell, builder.extract_element(totals, ir.IntType(32)(place)))
        return context.get_dummy_value()

    return types.none(out, a, b), emit


@routine
def product(out: Grid, a: Grid, b: Grid, adds: bool) -> None:
    """Write or add a @ b to `out`, where b holds weights or activations."""
    _emit_product(out, a, b, adds)


@inlined
def multiply(out: Grid, a: Grid, b: Grid) -> None:
    """out = a @ b"""
    product(out, a, b, np.bool_(False))


@routine
def add_gradient(out: Grid, a: Grid, b: Grid) -> None:
    """out += a @ b, summed over the lanes into a `matrix`."""
    _emit_gradient(out, a, b)
