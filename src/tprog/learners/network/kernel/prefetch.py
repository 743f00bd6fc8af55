"""Fetching what will be needed next into the cache, while products keep the multipliers busy.

A tile's activations and weights outgrow a core's own cache, and the processor cannot foresee the
jump from one matrix to the next. So `expect` pushes stretches of memory on a stack, and each block
of a product prefetches a little from its top. This changes no result.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from tprog.learners.network.kernel.grid import Grid, indices
from tprog.learners.network.kernel.records import Net
from tprog.learners.network.kernel.routines import inlined

CACHE_LINE = 64
# The stack's rows are stretches of memory. In place of a first, it holds its own height.
STACK_SHAPE = (16, 2)
_START, _END = range(2)
# A block prefetches so many bytes for each of its steps, which is about what the cache can supply.
_BYTES_PER_STEP = 16
_BURST = 4 * CACHE_LINE
# LLVM's arguments for reading data, into the second level of cache.
_PREFETCH_FLAGS = (0, 2, 1)


@inlined
def _stack(net: Net) -> Grid:
    return indices(net.expected, 2 * STACK_SHAPE[0])


@inlined
def expect_nothing(net: Net) -> None:
    _stack(net)[0, 0] = 0


@inlined
def expect(net: Net, grid: Grid) -> None:
    """Have the grid fetched, ahead of those that were expected before."""
    stack = _stack(net)
    height = min(stack[0, 0] + 1, STACK_SHAPE[0] - 1)
    last = (grid.rows - 1) * grid.row_step + (grid.cols - 1) * grid.col_step
    stack[2 * height + _START, 0] = grid.address
    stack[2 * height + _END, 0] = grid.address + last
    stack[0, 0] = height


def emit_prefetch(builder: Any, stack_address: Any, steps: Any) -> None:
    """Emit the code that prefetches from the stack's top, for a block of so many steps."""
    number = stack_address.type
    stack = builder.inttoptr(stack_address, number.as_pointer())
    height = builder.load(stack)
    with builder.if_then(builder.icmp_signed(">", height, number(0))):
        top = builder.gep(stack, [builder.mul(height, number(2))])
        start = builder.load(builder.gep(top, [number(_START)]))
        end = builder.load(builder.gep(top, [number(_END)]))
        size = builder.add(builder.mul(steps, number(_BYTES_PER_STEP)), number(_BURST - 1))
        stop = builder.add(start, builder.and_(size, number(-_BURST)))
        with cgutils.for_range_slice(builder, start, stop, number(_BURST)) as (first, _):
            for line in range(0, _BURST, CACHE_LINE):
                _emit_hint(builder, builder.add(first, number(line)))
        builder.store(stop, builder.gep(top, [number(_START)]))
        is_done = builder.icmp_signed(">", stop, end)
        builder.store(builder.select(is_done, builder.sub(height, number(1)), height), stack)


def _emit_hint(builder: Any, address: Any) -> None:
    arguments = [builder.inttoptr(address, cgutils.voidptr_t)]
    arguments += [cgutils.int32_t(flag) for flag in _PREFETCH_FLAGS]
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    prefetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    builder.call(prefetch, arguments)
