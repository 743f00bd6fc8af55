"""Compiling with Numba, into tprog's own cache. Whatever is damaged there is compiled again."""

import hashlib
import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys

from tprog.support.files import cache_folder

_DIGEST_BYTES = hashlib.sha256().digest_size
_setting_folder = threading.Lock()


def cached(function: Callable[..., Any], folder: Path, **options: Any) -> Any | None:
    """`function`, to be compiled once and kept in `folder`; None if nothing can be kept there."""
    config: Any = numba.config
    if config.DISABLE_JIT:
        return function
    with _setting_folder:
        usual_folder = config.CACHE_DIR
        config.CACHE_DIR = str(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            cache = _Cache(function)
        except (OSError, RuntimeError):
            return None
        finally:
            config.CACHE_DIR = usual_folder
    compiled: Any = numba.njit(nogil=True, **options)(function)
    compiled._cache = cache
    return compiled


def loops_folder() -> Path:
    return cache_folder() / "loops"


def loop(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator for a hot loop that calls only its own module, whose edits Numba notices."""

    def decorate(function: Callable[..., Any]) -> Any:
        kept = cached(function, loops_folder(), **options)
        return kept or numba.njit(nogil=True, **options)(function)

    return decorate


class _Cache(FunctionCache):
    """Numba's cache of one function, in checked files, and quicker to load."""

    _impl: Any

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler, and SciPy, which takes half a second.
        # Machine code needs only the runtime.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _CheckedFiles(IndexDataCacheFile):
    """Numba's index and data files, each ending in a checksum. One that fails counts as missing.

    Catching errors would not do: damaged machine code loads, and then crashes or gives wrong
    answers.
    """

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # on a full disk, the code still runs
            super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        # The index is written first, so after a kill it can point at another signature's code.
        saved_key, data = super().load(key) or (None, None)
        return data if saved_key == key else None

    def _load_index(self) -> dict[Any, str]:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        draft = io.BytesIO()
        yield draft
        content = draft.getvalue()
        with super()._open_for_write(filepath) as file:
            file.write(content + hashlib.sha256(content).digest())  # pickle ignores the ending


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_DIGEST_BYTES]).digest() == content[-_DIGEST_BYTES:]
