"""Matrix products of grids, block by block, with each block's sums in registers.

A block's shape must be known when compiling, so these loops are emitted as LLVM code.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tprog.learners.network.kernel.grid import FLOAT, Cells, Grid
from tprog.learners.network.kernel.lanes import FLOATS, LANES, call, four_totals, widen
from tprog.learners.network.kernel.routines import inlined, intrinsic, routine

# The widths of a product's blocks, by height. Eight sums keep two multipliers busy.
_PRODUCT_BLOCKS = {4: (2, 1), 3: (4, 1), 2: (4, 1), 1: (4, 1)}
# The heights of a gradient's blocks, by width. Four sums at a time are totalled over the lanes.
_GRADIENT_BLOCKS = {4: (3, 2, 1), 3: (4, 1), 2: (4, 1), 1: (4, 1)}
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


def _block(
    context: Any, builder: Any, a: Cells, b: Cells, rows: list[Any], cols: list[Any]
) -> list[Any]:
    """Emit these rows and columns of a @ b, and return their sums, row by row."""
    number = a.cols.type
    before = builder.block
    body = builder.append_basic_block("block")
    after = builder.append_basic_block("block.done")
    builder.cbranch(builder.icmp_signed(">", a.cols, number(0)), body, after)
    builder.position_at_end(body)
    inner = builder.phi(number)
    inner.add_incoming(number(0), before)
    cells = list(itertools.product(rows, cols))
    so_far = {cell: builder.phi(FLOATS) for cell in cells}

    @functools.cache
    def operand(grid: Cells, i: Any, j: Any) -> Any:
        return widen(context, builder, grid.cell, builder.load(grid.at(i, j), align=FLOAT))

    # The shorter side's operands stay in registers, while the longer side's pass through one.
    order = cells if len(rows) >= len(cols) else [(i, j) for j in cols for i in rows]
    sums = {
        (i, j): call(
            builder, "llvm.fmuladd", operand(a, i, inner), operand(b, inner, j), so_far[i, j]
        )
        for i, j in order
    }
    following = builder.add(inner, number(1))
    inner.add_incoming(following, body)
    builder.cbranch(builder.icmp_signed("<", following, a.cols), body, after)
    builder.position_at_end(after)
    results = [builder.phi(FLOATS) for _ in cells]
    for cell, result in zip(cells, results, strict=True):
        for phi in (so_far[cell], result):
            phi.add_incoming(_ZERO, before)
            phi.add_incoming(sums[cell], body)
    return results


def _blocks(
    builder: Any, outer: Any, inner: Any, shapes: Mapping[int, tuple[int, ...]]
) -> Iterator[tuple[list[Any], list[Any]]]:
    """Emit loops that cover `outer` by `inner` indices. The outer run's operands stay in cache."""
    for first in _runs(builder, outer, tuple(shapes)):
        for second in _runs(builder, inner, shapes[len(first)]):
            yield first, second


def _add_to(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(builder.fadd(builder.load(pointer, align=FLOAT), value), pointer, align=FLOAT)


@intrinsic
def _emit_product(typing: Any, out: Any, a: Any, b: Any, adds: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, a, b = (Cells(context, builder, signature.args[i], args[i]) for i in range(3))
        for rows, cols in _blocks(builder, a.rows, b.cols, _PRODUCT_BLOCKS):
            sums = _block(context, builder, a, b, rows, cols)
            cells = [out.at(i, j) for i in rows for j in cols]
            with builder.if_else(args[3]) as (adding, writing):
                with adding:
                    for cell, value in zip(cells, sums, strict=True):
                        _add_to(builder, cell, value)
                with writing:
                    for cell, value in zip(cells, sums, strict=True):
                        builder.store(value, cell, align=FLOAT)
        return context.get_dummy_value()

    return types.none(out, a, b, types.boolean), emit


@intrinsic
def _emit_gradient(typing: Any, out: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, a, b = (Cells(context, builder, signature.args[i], args[i]) for i in range(3))
        for cols, rows in _blocks(builder, b.cols, a.rows, _GRADIENT_BLOCKS):
            sums = _block(context, builder, a, b, rows, cols)
            cells = [out.at(i, j) for i in rows for j in cols]
            values = sums + [_ZERO] * 3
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
