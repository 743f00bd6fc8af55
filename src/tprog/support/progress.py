"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

from tprog.support.monitor import Monitor
from tprog.support.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_EVERY = 10.0


class ProgressDisplay(Monitor):
    """A `quiet` one shows only warnings."""

    def __init__(self, quiet: bool = False) -> None:
        super().__init__()
        self._quiet = quiet
        self._lock = threading.RLock()
        self._bar: Progress | None = None
        self._name = ""
        self._total: float | None = None
        self._done = 0.0
        self._begun = 0.0
        self._logged = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def stage(self, name: str, total: float | None = None) -> None:
        if self._quiet:
            return
        with self._lock:
            repeated = name == self._name
            self._name = name
            self._total = total
            self._done = 0
            self._begun = time.monotonic()
            self._logged = self._begun
            if self._bar or sys.stderr.isatty() or "ipykernel" in sys.modules:
                self._bar = self._bar or _start_bar()
                for task in self._bar.task_ids:
                    self._bar.remove_task(task)
                self._bar.add_task(printable(name), total=total, status="")
            elif not repeated:
                self._say(f"{name}...")

    def advance(self, amount: float = 1, status: str | None = None) -> None:
        if self._quiet:
            return
        with self._lock:
            self._done += amount
            now = time.monotonic()
            if self._bar is not None:
                for task in self._bar.task_ids:
                    self._bar.advance(task, amount)
                    if status is not None:
                        self._bar.update(task, status=printable(status))
            elif now - self._logged >= _LOG_EVERY and self._total and self._done:
                self._logged = now
                share = min(self._done / self._total, 1)
                left = (now - self._begun) * (1 / share - 1)
                left = min(left, max(self.seconds_left() or left, 0))
                aside = f" ({status})" if status else ""
                self._say(f"{self._name}: {share:.0%}, up to {left:.0f} s left{aside}")

    def note(self, message: str) -> None:
        if not self._quiet:
            self._say(message)

    def warn(self, message: str) -> None:
        self._say(f"Warning: {message}")

    def _say(self, message: str) -> None:
        with self._lock:
            if self._bar is None:
                print(printable(message), file=sys.stderr, flush=True)
            else:
                self._bar.console.out(printable(message), highlight=False)


def _start_bar() -> "Progress":
    from rich import progress as p
    from rich.console import Console

    bar = p.Progress(
        p.TextColumn("{task.description}", markup=False),
        p.BarColumn(bar_width=24),
        p.TaskProgressColumn(),
        # Most stages end well before their allowance, so a time left would mislead.
        p.TimeElapsedColumn(),
        p.TextColumn("{task.fields[status]}", markup=False, style="dim"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    bar.start()
    return bar
