"""What the search's compiled loops share: their cache, and rows of labels as the kernel's lanes."""

import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils

from tprog.learners.network.kernel.lanes import FLOATS, LANES, lanes_type
from tprog.learners.network.kernel.routines import LEAN, intrinsic
from tprog.support.compiling import cached, loops_folder

_FLOAT_BYTES = 4
_CACHE_LINE_BYTES = 64
# What the loops import. Numba's own key misses edits to these, so the folder's name covers them.
_IMPORTED = (
    "kernel/lanes.py",
    "kernel/routines.py",
    "refine/compiled.py",
    "refine/network.py",
    "refine/running.py",
)
_SOURCES = b"".join((Path(__file__).parents[1] / name).read_bytes() for name in _IMPORTED)
_FOLDER = loops_folder() / hashlib.sha256(_SOURCES).hexdigest()[:16]


def loop(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It cannot allocate, and it releases the GIL."""
    return cached(function, _FOLDER, **LEAN) or numba.njit(nogil=True, **LEAN)(function)


def padded(labels: int) -> int:
    """The length of a row that holds so many labels in whole vectors."""
    return -(-labels // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """Floats that start on a cache line, as adding into a vector that straddles two is slow."""
    count = math.prod(shape)
    floats = np.zeros(count + _CACHE_LINE_BYTES // _FLOAT_BYTES, np.float32)
    start = -floats.ctypes.data % _CACHE_LINE_BYTES // _FLOAT_BYTES
    return floats[start : start + count].reshape(shape)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index = signature.args[:2]
    array = context.make_array(kind)(context, builder, args[0])
    pairs = zip(cgutils.unpack_tuple(builder, args[1]), index, strict=True)
    indices = [context.cast(builder, value, given, types.intp) for value, given in pairs]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(pointer, FLOATS.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The `LANES` floats that start at `array[index]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=_FLOAT_BYTES)

    return lanes_type(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=_FLOAT_BYTES)
        return context.get_dummy_value()

    return types.none(array, index, value), emit
