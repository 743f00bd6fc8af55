"""How long-running work reports to its caller, and learns that it should stop."""

import threading
import time
import warnings


class Monitor:
    """Shows nothing but warnings; subclasses display the rest. Safe to share between threads."""

    def __init__(self) -> None:
        self._stop = threading.Event()
        self._deadline: float | None = None
        self.stopped_by: str | None = None

    def limit_time(self, seconds: float | None) -> None:
        """Make `should_stop` true from `seconds` from now on."""
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def seconds_left(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def stop(self, reason: str) -> None:
        self.stopped_by = self.stopped_by or reason
        self._stop.set()

    def should_stop(self) -> bool:
        """Poll this a few times a second; when it is true, return the best result so far."""
        if self._deadline is not None and time.monotonic() >= self._deadline:
            self.stop("time")
        return self._stop.is_set()

    def stage(self, name: str, total: float | None = None) -> None:
        """A new stage begins, of `total` units of work if that is known."""

    def advance(self, amount: float = 1, status: str | None = None) -> None:
        """Some units of the current stage are done."""

    def note(self, message: str) -> None:
        """Something the user would like to know, such as how a file was read."""

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)
