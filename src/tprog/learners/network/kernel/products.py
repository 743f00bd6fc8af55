"""Matrix products of grids, block by block, with each block's sums in registers.

A block's shape must be known when compiling, so these loops are emitted as LLVM code. Grids of
activations must not be transposed, but for b. Their rows are then a constant step apart, which
spares most of the arithmetic on addresses.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tprog.learners.network.kernel.grid import FLOAT, Cells, Grid
from tprog.learners.network.kernel.lanes import (
    FLOATS,
    LANES,
    call,
    emit_relu,
    emit_sign_test,
    emit_union,
    four_totals,
    widen,
)
from tprog.learners.network.kernel.prefetch import emit_prefetch
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined, intrinsic, routine

# The widths of a product's blocks, by height. Twelve sums and their operands fill AVX2's registers.
_PRODUCT_BLOCKS = {4: (3, 2, 1), 3: (4, 1), 2: (4, 1), 1: (4, 1)}
# With picks to look up at each step, LLVM runs out of registers for twelve.
_PICKED_BLOCKS = {4: (2, 1), 1: (4, 1)}
# The heights of the blocks of `add_totals`, by width. Four sums at a time are totalled.
_TOTAL_BLOCKS = {4: (3, 2, 1), 3: (4, 1), 2: (4, 1), 1: (4, 1)}
_FOUR_FLOATS = ir.VectorType(ir.FloatType(), 4)
_ZERO = FLOATS([0.0] * LANES)
# A block's sums by row and column.
_Block = dict[tuple[Any, Any], Any]


def _runs(builder: Any, count: Any, sizes: tuple[int, ...]) -> Iterator[list[Any]]:
    """Emit a loop for each size in turn, over the runs of so many indices that `count` has left."""
    number = count.type
    done = cgutils.alloca_once(builder, number)
    builder.store(number(0), done)
    for size in sizes:
        last = builder.sub(count, number(size - 1))
        if sizes[:2] == (3, 2) and size == 3:
            # Threes come in pairs, so that twos can finish an even count, and not at all below 9.
            pairs = builder.sdiv(builder.sub(count, number(3)), number(6))
            last = builder.mul(pairs, number(6))
        with cgutils.for_range_slice(builder, builder.load(done), last, number(size)) as (first, _):
            yield [builder.add(first, number(i)) for i in range(size)]
            builder.store(builder.add(first, number(size)), done)


def _blocks(
    builder: Any, outer: Any, inner: Any, shapes: Mapping[int, tuple[int, ...]]
) -> Iterator[tuple[list[Any], list[Any]]]:
    """Emit loops that cover `outer` by `inner` indices. The outer run's operands stay in cache."""
    for first in _runs(builder, outer, tuple(shapes)):
        for second in _runs(builder, inner, shapes[len(first)]):
            yield first, second


def _load(context: Any, builder: Any, grid: Cells, i: Any, j: Any) -> Any:
    return widen(context, builder, grid.cell, builder.load(grid.at(i, j), align=FLOAT))


def _block(
    context: Any,
    builder: Any,
    a: Cells,
    b: Cells,
    rows: list[Any],
    cols: list[Any],
    biased: bool = False,
) -> _Block:
    """Emit these rows and columns of a @ b, row by row. `a` must have a column.

    If `biased`, the sums start from the row that follows b.
    """
    number = a.cols.type
    starts = {j: _load(context, builder, b, b.rows, j) if biased else _ZERO for j in cols}
    before = builder.block
    body = builder.append_basic_block("block")
    builder.branch(body)
    builder.position_at_end(body)
    inner = builder.phi(number)
    cells = list(itertools.product(rows, cols))
    so_far = {cell: builder.phi(FLOATS) for cell in cells}
    operand = functools.cache(functools.partial(_load, context, builder))
    # The shorter side's operands stay in registers, while the longer side's pass through one.
    order = cells if len(rows) >= len(cols) else [(i, j) for j in cols for i in rows]
    sums = {
        (i, j): call(
            builder, "llvm.fmuladd", operand(a, i, inner), operand(b, inner, j), so_far[i, j]
        )
        for i, j in order
    }
    following = builder.add(inner, number(1))
    inner.add_incoming(number(0), before)
    inner.add_incoming(following, body)
    for i, j in cells:
        so_far[i, j].add_incoming(starts[j], before)
        so_far[i, j].add_incoming(sums[i, j], body)
    after = builder.append_basic_block("block.done")
    builder.cbranch(builder.icmp_signed("!=", following, a.cols), body, after)
    builder.position_at_end(after)
    return {cell: sums[cell] for cell in cells}


def _emit_blocks(
    context: Any,
    builder: Any,
    stack: Any,
    a: Cells,
    b: Cells,
    finish: Callable[[_Block], None],
    biased: bool = False,
) -> Any:
    """Emit a @ b, and prefetch from the `stack` meanwhile. `finish` stores each block."""
    shapes = _PICKED_BLOCKS if a.picks_columns else _PRODUCT_BLOCKS
    for rows, cols in _blocks(builder, a.rows, b.cols, shapes):
        emit_prefetch(builder, stack, a.cols)
        finish(_block(context, builder, a, b, rows, cols, biased))
    return context.get_dummy_value()


def _operands(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Cells, Cells, Cells]:
    """An intrinsic's out, a and b, which follow the prefetcher's stack."""
    out, a, b = (Cells(context, builder, signature.args[i], args[i]) for i in (1, 2, 3))
    return out.upright(), a.upright(), b


def _add_to(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(builder.fadd(builder.load(pointer, align=FLOAT), value), pointer, align=FLOAT)


def _product_emitter(transposes: bool) -> Any:
    @intrinsic
    def emit_product(typing: Any, stack: Any, out: Any, a: Any, b: Any, adds: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            out, a, b = _operands(context, builder, signature, args)

            def finish(block: _Block) -> None:
                sums = {out.at(i, j): value for (i, j), value in block.items()}
                with builder.if_else(args[4]) as (adding, writing):
                    with adding:
                        for cell, value in sums.items():
                            _add_to(builder, cell, value)
                    with writing:
                        for cell, value in sums.items():
                            builder.store(value, cell, align=FLOAT)

            return _emit_blocks(context, builder, args[0], a.T if transposes else a, b, finish)

        return types.none(stack, out, a, b, types.boolean), emit

    return emit_product


_emit_product = _product_emitter(transposes=False)
_emit_transposed_product = _product_emitter(transposes=True)


@intrinsic
def _emit_relu(typing: Any, stack: Any, out: Any, a: Any, b: Any, signs: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, a, b = _operands(context, builder, signature, args)
        signs = Cells(context, builder, signature.args[4], args[4]).upright()

        def finish(block: _Block) -> None:
            for col in dict.fromkeys(j for _, j in block):
                sign = _load(context, builder, signs, col, col.type(0))
                for row in (i for i, j in block if j is col):
                    activity = emit_relu(builder, block[row, col])
                    builder.store(activity, out.at(row, col), align=FLOAT)
                    sign = emit_union(builder, sign, activity)
                builder.store(sign, signs.at(col, col.type(0)), align=FLOAT)

        return _emit_blocks(context, builder, args[0], a, b, finish, biased=True)

    return types.none(stack, out, a, b, signs), emit


@intrinsic
def _emit_relu_backward(typing: Any, stack: Any, out: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, a, b = _operands(context, builder, signature, args)

        def finish(block: _Block) -> None:
            for (i, j), value in block.items():
                fired = emit_sign_test(builder, ">", _load(context, builder, out, i, j))
                builder.store(builder.select(fired, value, _ZERO), out.at(i, j), align=FLOAT)

        return _emit_blocks(context, builder, args[0], a, b, finish)

    return types.none(stack, out, a, b), emit


@intrinsic
def _emit_totals(typing: Any, stack: Any, out: Any, x: Any, d: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, x, d = (Cells(context, builder, signature.args[i], args[i]) for i in (1, 2, 3))
        for cols, rows in _blocks(builder, d.cols, x.cols, _TOTAL_BLOCKS):
            emit_prefetch(builder, args[0], x.rows)
            block = _block(context, builder, x.upright().T, d.upright(), rows, cols)
            cells = [out.at(i, j) for i, j in block]
            values = [*block.values(), _ZERO, _ZERO, _ZERO]
            for first in range(0, len(cells), 4):
                totals = four_totals(builder, values[first : first + 4])
                if len(cols) == 4 and not out.picks_columns:
                    four = builder.bitcast(cells[first], _FOUR_FLOATS.as_pointer())
                    _add_to(builder, four, totals)
                    continue
                for place, cell in enumerate(cells[first : first + 4]):
                    _add_to(builder, cell, builder.extract_element(totals, ir.IntType(32)(place)))
        return context.get_dummy_value()

    return types.none(stack, out, x, d), emit


@routine
def product(net: Net, out: Grid, a: Grid, b: Grid, adds: bool) -> None:
    """Write or add a @ b to `out`, where b holds floats or activations. `a` must have a column."""
    _emit_product(net.expected, out, a, b, adds)


@inlined
def multiply(net: Net, out: Grid, a: Grid, b: Grid) -> None:
    """out = a @ b"""
    product(net, out, a, b, np.bool_(False))


@routine
def transposed_product(net: Net, out: Grid, a: Grid, b: Grid, adds: bool) -> None:
    """Write or add aᵀ @ b to `out`."""
    _emit_transposed_product(net.expected, out, a, b, adds)


@routine
def relu_of_product(net: Net, out: Grid, a: Grid, b: Grid, signs: Grid) -> None:
    """out = relu(a @ b + bias), where the bias is the row that follows b.

    `signs` has a row for each column of `out`, which stops being 0 where that fires.
    """
    _emit_relu(net.expected, out, a, b, signs)


@routine
def product_through_relu(net: Net, out: Grid, a: Grid, b: Grid) -> None:
    """Replace the output `out` of a ReLU by its input's gradient, given its own as a @ b."""
    _emit_relu_backward(net.expected, out, a, b)


@routine
def add_totals(net: Net, out: Grid, x: Grid, d: Grid) -> None:
    """out += xᵀ @ d, summed over the lanes into a `matrix`."""
    _emit_totals(net.expected, out, x, d)
