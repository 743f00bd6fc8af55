"""Keeping Python's garbage collector from walking the examples again and again."""

import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextlib.contextmanager
def collecting_seldom() -> Iterator[None]:
    """Examples are millions of small lists without cycles, so a collection finds nothing there."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def skip_last_collection() -> None:
    """For a process that is about to end, and would walk all its objects once more."""
    gc.freeze()
