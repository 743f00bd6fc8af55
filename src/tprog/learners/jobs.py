"""Running jobs side by side, with a result that does not depend on how many run at once."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from tprog.support.monitor import Monitor, SilentMonitor

T = TypeVar("T")
A = TypeVar("A")
# Takes the data that all jobs share, the job's own argument, such as its number, and a monitor.
Task = Callable[[Any, Any, Monitor], T]

_POLL_SECONDS = 0.01
# How long a queue waits for what its stopped jobs have.
_STOPPING_SECONDS = 1.0


class Job(Protocol):
    def done(self) -> bool: ...

    def result(self) -> Any: ...

    def stop(self) -> None:
        """Ask for the best result so far."""


class Workers(Protocol):
    # Whether jobs see this process's disk and monitor.
    local: bool

    def capacity(self) -> int: ...

    def start(self, task: Task, shared: Any, argument: Any, monitor: Monitor) -> Job: ...

    def for_python(self, jobs: int, warm_up: Callable[[], object]) -> "Workers":
        """Workers for up to so many jobs at once that hold the interpreter's lock.

        Their capacity may grow later, as new processes finish `warm_up`.
        """
        ...


@dataclass(frozen=True)
class _FinishedJob:
    value: Any

    def done(self) -> bool:
        return True

    def result(self) -> Any:
        return self.value

    def stop(self) -> None:
        """There is nothing left to stop."""


class Inline:
    """Runs each job as it is started, in the caller's thread."""

    local = True

    def capacity(self) -> int:
        return 1

    def start(self, task: Task, shared: Any, argument: Any, monitor: Monitor) -> Job:
        return _FinishedJob(task(shared, argument, monitor))

    def for_python(self, jobs: int, warm_up: Callable[[], object]) -> Workers:
        return self


def run_jobs(
    workers: Workers,
    task: Task[T],
    shared: Any,
    numbers: Sequence[int],
    monitor: Monitor,
    finished: Callable[[int, T], bool],
) -> dict[int, T]:
    """Results by number. `finished` sees each as it comes, and says if later jobs are needless.

    Earlier jobs always run to their end, and later ones never count, so the results are those of
    running one job at a time. When the monitor says stop, running jobs give what they have.
    """
    waiting = sorted(numbers, reverse=True)
    running: dict[int, Job] = {}
    results: dict[int, T] = {}
    last = max(numbers, default=0)
    try:
        while waiting or running:
            if monitor.should_stop():
                waiting.clear()
                for job in running.values():
                    job.stop()
            while waiting and len(running) < workers.capacity():
                number = waiting.pop()
                running[number] = workers.start(task, shared, number, monitor)
            ready = [number for number, job in running.items() if job.done()]
            for number in ready:
                result = running.pop(number).result()
                if number <= last:
                    results[number] = result
                    last = number if finished(number, result) else last
            waiting = [number for number in waiting if number <= last]
            for number, job in running.items():
                if number > last:
                    job.stop()
            if not ready:
                time.sleep(_POLL_SECONDS)
    finally:
        for job in running.values():
            job.stop()
    return {number: results[number] for number in sorted(results) if number <= last}


class Errand(Generic[T]):
    """Work that may be wanted after a queue's jobs. Beside the last of them, it costs less time."""

    def __init__(self, task: Task[T], shared: Any, argument: Any, monitor: Monitor) -> None:
        self._call = task, shared, argument
        self._monitor = monitor
        self.job: Job | None = None

    def begin(self, workers: Workers) -> Job:
        self.job = workers.start(*self._call, SilentMonitor(self._monitor))
        return self.job

    def result(self, monitor: Monitor) -> T:
        """Wait for the work, or do it now if no worker began it."""
        if self.job is None:
            task, shared, argument = self._call
            return task(shared, argument, monitor)
        while not self.job.done():
            if monitor.should_stop():
                self.job.stop()
            time.sleep(_POLL_SECONDS)
        return self.job.result()

    def close(self) -> None:
        if self.job and not self.job.done():
            self.job.stop()


@dataclass(eq=False)
class _Entry(Generic[A]):
    argument: A
    due: float = math.inf
    job: Job | None = None

    @property
    def is_added(self) -> bool:
        """Otherwise it is only expected."""
        return self.due < math.inf


class JobQueue(Generic[A, T]):
    """Jobs that start in the order in which they were added, and are taken when they are due.

    A job is due its planned duration after the one that was last taken when it was added, so the
    order of results owes nothing to timing. Without a second worker a job only runs when it is
    taken, and one that is dropped costs nothing.
    """

    def __init__(self, workers: Workers, task: Task[T], shared: Any, monitor: Monitor) -> None:
        self.workers = workers
        self._task = task
        self._shared = shared
        self._monitor = monitor
        self._entries: list[_Entry[A]] = []
        # The next worker that the awaited job does not need begins this.
        self.errand: Errand[Any] | None = None
        # Jobs that hold a worker, though nothing here waits for them.
        self._others: list[Job] = []
        self._now = 0.0

    @property
    def pending(self) -> list[A]:
        """The arguments of the jobs that were added and have not been taken, the oldest first."""
        return [entry.argument for entry in self._entries if entry.is_added]

    def expect(self, argument: A) -> None:
        """Let a worker that has nothing else to do begin a job which may be added later."""
        self._entries.append(_Entry(argument))

    def add(self, argument: A, duration: float) -> None:
        begun = next((entry.job for entry in self._entries if entry.argument is argument), None)
        self._entries = [entry for entry in self._entries if entry.argument is not argument]
        self._entries.append(_Entry(argument, self._now + duration, begun))

    def take(self) -> tuple[A, T] | None:
        """The job that is due first, and its result; None if the monitor says stop before that."""
        first = min(self._entries, key=lambda entry: entry.due)
        is_alone = len(self._entries) == 1 and not self.errand
        if first.job is None and (is_alone or isinstance(self.workers, Inline)):
            first.job = Inline().start(self._task, self._shared, first.argument, self._monitor)
        while first.job is None or not first.job.done():
            if self._monitor.should_stop():
                return None
            self._start_waiting(first)
            time.sleep(_POLL_SECONDS)
        self._entries.remove(first)
        self._now = first.due
        return first.argument, first.job.result()

    def take_started(self) -> list[tuple[A, T]]:
        """Stop the pending jobs that have started, for what they have, and forget all others."""
        jobs = [(each.argument, each.job) for each in self._entries if each.job and each.is_added]
        self.clear()
        deadline = time.monotonic() + _STOPPING_SECONDS
        while time.monotonic() < deadline and not all(job.done() for _, job in jobs):
            time.sleep(_POLL_SECONDS)
        return [(argument, job.result()) for argument, job in jobs if job.done()]

    def drop(self, arguments: Sequence[A]) -> None:
        """Forget some jobs, and stop those of them that are running."""
        for entry in [entry for entry in self._entries if entry.argument in arguments]:
            self._entries.remove(entry)
            if entry.job and not entry.job.done():
                entry.job.stop()
                self._others.append(entry.job)

    def clear(self) -> None:
        self.drop([entry.argument for entry in self._entries])

    def _start_waiting(self, first: _Entry[A]) -> None:
        """Give free workers the awaited job, the errand, the oldest others, then the expected."""
        self._others = [job for job in self._others if not job.done()]
        running = [entry.job for entry in self._entries if entry.job and not entry.job.done()]
        free = self.workers.capacity() - len(running) - len(self._others)
        if free > 0 and first.job and self.errand and not self.errand.job:
            self._others.append(self.errand.begin(self.workers))
            free -= 1
        waiting = [entry for entry in self._entries if entry.job is None]
        waiting.sort(key=lambda entry: (entry is not first, not entry.is_added))
        for entry in waiting[: max(free, 0)]:
            entry.job = self.workers.start(self._task, self._shared, entry.argument, self._monitor)
