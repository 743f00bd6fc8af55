"""Compiling the kernel once, and loading it from the cache after that."""

import hashlib
import sys
import threading
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba import types

from tprog.learners.network.kernel import records, step
from tprog.learners.network.kernel.lanes import config, cpu_features
from tprog.learners.network.kernel.routines import LEAN
from tprog.support.compiling import cached
from tprog.support.files import cache_folder
from tprog.support.garbage import collecting_seldom
from tprog.support.monitor import Monitor

_lock = threading.Lock()
_loaded: list[Any] = []


def cache_path() -> Path:
    """Numba's own key misses edits to imported modules, so the folder's name covers them all."""
    here = Path(__file__).parent
    constants = (here.parent / "architecture.py", here.parent / "schedule.py")
    digest = hashlib.sha256()
    for source in (*sorted(here.glob("*.py")), *constants):
        digest.update(source.read_bytes())
    cpu = config.CPU_NAME or binding.get_host_cpu_name()
    digest.update(repr((cpu, cpu_features(), numba.__version__, sys.version, str(here))).encode())
    return cache_folder() / "kernel" / digest.hexdigest()[:16]


def load_kernel(monitor: Monitor | None = None) -> Any:
    """The compiled `run_steps`. It releases the GIL."""
    with _lock:
        if not _loaded:
            _loaded.append(_compile(monitor or Monitor()))
        return _loaded[0]


def _compile(monitor: Monitor) -> Any:
    folder = cache_path()
    if not any(folder.glob("*/*.nbc")):
        monitor.stage("Compiling the kernel (once)")
    if (kernel := cached(step.run_steps, folder, **LEAN)) is None:
        kernel = numba.njit(nogil=True, **LEAN)(step.run_steps)
        monitor.warn(f"Cannot keep the compiled kernel in {folder}. Set TPROG_CACHE to a folder.")
    with collecting_seldom():
        kernel.compile(_signature())
    kernel.disable_compile()
    return kernel


def _signature() -> tuple[Any, ...]:
    def array(cell: Any, dimensions: int, readonly: bool = True) -> Any:
        return types.Array(cell, dimensions, "C", readonly=readonly)

    f32 = types.float32
    i32 = types.int32
    i64 = types.int64
    return (
        array(numba.from_dtype(records.NET), 1, readonly=False),
        array(numba.from_dtype(records.MODULE), 1),
        array(i64, 2),
        array(f32, 2, readonly=False),
        array(i32, 2),
        array(i32, 2),
        array(i64, 1),
        array(i64, 3),
        array(f32, 1),
        array(i64, 3),
        array(f32, 2),
        array(f32, 3),
        array(types.boolean, 1, readonly=False),
        array(f32, 2, readonly=False),
        array(i32, 2, readonly=False),
        i64,
        i64,
        i64,
    )
