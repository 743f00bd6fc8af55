"""How long-running work reports to its caller, and learns that it should stop."""

import threading
import time
import warnings

from tprog.support.errors import TprogWarning


class Monitor:
    """Shows nothing but warnings; subclasses display the rest. Safe to share between threads."""

    def __init__(self) -> None:
        self._stop = threading.Event()
        self._deadline: float | None = None
        self._stopped_at: float | None = None
        self.stopped_by: str | None = None
        # For how many seconds past the time limit work that has begun may still be finished.
        self.grace = 0.5

    def limit_time(self, seconds: float | None) -> None:
        """Make `should_stop` true from `seconds` from now on."""
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def seconds_left(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def seconds_over(self) -> float:
        """How long ago the time ran out or a stop was asked for. Asking stops nothing."""
        now = time.monotonic()
        moments = (now, self._deadline, self._stopped_at)
        return now - min(moment for moment in moments if moment is not None)

    @property
    def interrupted(self) -> bool:
        return self.stopped_by == "interrupt"

    def cut_short(self, reason: str) -> None:
        """Record that some work was left undone, while the rest goes on."""
        self.stopped_by = self.stopped_by or reason

    def stop(self, reason: str) -> None:
        if not self._stop.is_set():
            self.stopped_by = reason
            self._stopped_at = time.monotonic()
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
        warnings.warn(message, TprogWarning, stacklevel=2)


class SubMonitor(Monitor):
    """Reports to its parent and stops with it, but can also be stopped alone."""

    def __init__(self, parent: Monitor) -> None:
        super().__init__()
        self._parent = parent

    def seconds_left(self) -> float | None:
        limits = (super().seconds_left(), self._parent.seconds_left())
        return min((left for left in limits if left is not None), default=None)

    def should_stop(self) -> bool:
        if self._parent.should_stop():
            self.stop(self._parent.stopped_by or "stopped")
        return super().should_stop()

    def stage(self, name: str, total: float | None = None) -> None:
        self._parent.stage(name, total)

    def advance(self, amount: float = 1, status: str | None = None) -> None:
        self._parent.advance(amount, status)

    def note(self, message: str) -> None:
        self._parent.note(message)

    def warn(self, message: str) -> None:
        self._parent.warn(message)


class SilentMonitor(SubMonitor):
    """For work within or beside other work, whose progress is the one that is shown."""

    def stage(self, name: str, total: float | None = None) -> None:
        """The parent stays in its stage."""

    def advance(self, amount: float = 1, status: str | None = None) -> None:
        """The units are not those of the parent's stage."""
