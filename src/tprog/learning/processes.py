"""Jobs in child processes, for work that holds the interpreter's lock.

A child is a fresh interpreter that talks over its standard streams. Unlike the pools of
`multiprocessing` and joblib, it never imports the user's script, can be told to stop one job, and
ends as soon as its parent does, even by a kill. The run's own process is one of the workers, so
nothing waits for a child to start, and nothing is lost if one dies.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import IO, Any

from tprog.learners.jobs import Job, Task, Workers
from tprog.support.monitor import Monitor

_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
# Each child has one core, so its libraries should start no threads.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_BROKEN_STREAM = (EOFError, OSError, ValueError, pickle.UnpicklingError)


class Processes:
    """One job at a time on the workers `at_home`, and others on children as they become ready."""

    local = True

    def __init__(self, at_home: Workers) -> None:
        self._at_home = at_home
        self._children: list[_Child] = []
        self._job_at_home: Job | None = None

    def for_python(self, jobs: int, warm_up: Callable[[], object]) -> Workers:
        # In a frozen application, the executable is the application and no interpreter.
        if sys.executable and not getattr(sys, "frozen", False):
            with suppress(OSError):  # with fewer children, it only takes longer
                while len(self._children) < jobs - 1:
                    self._children.append(_Child(warm_up))
        return self

    def capacity(self) -> int:
        return 1 + sum(child.is_ready for child in self._children)

    def start(self, task: Task, shared: Any, argument: Any, monitor: Monitor) -> Job:
        """At home if nothing runs there, since a child must first be sent the data."""
        start_at_home = partial(self._at_home.start, task, shared, argument, monitor)
        if self._job_at_home and not self._job_at_home.done():
            for child in self._children:
                if child.is_ready and child.reply.done():
                    child.start(task, shared, argument)
                    return _ChildJob(child, start_at_home)
        self._job_at_home = start_at_home()
        return self._job_at_home

    def close(self) -> None:
        for child in self._children:
            child.close()


class _Child:
    """`reply` is that to its latest job. Threads read and write, so the caller never waits."""

    def __init__(self, warm_up: Callable[[], object]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _SERVE, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
            # Ctrl-C is for the parent, which asks for what the child has. Each system has its way.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.is_ready = False
        self.reply: Future = Future()
        self._shared: Any = None
        self._outbox: queue.SimpleQueue[tuple[str, Any] | None] = queue.SimpleQueue()
        self._outbox.put(("warm up", warm_up))
        threading.Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        threading.Thread(target=self._read, args=[self._process.stdout], daemon=True).start()

    def start(self, task: Task, shared: Any, argument: Any) -> None:
        self.reply = Future()
        if shared is not self._shared:
            self._shared = shared
            self._outbox.put(("share", shared))
        self._outbox.put(("run", (task, argument)))

    def stop_job(self) -> None:
        self._outbox.put(("stop", None))

    def close(self) -> None:
        self._outbox.put(None)
        self._process.kill()
        self._process.wait()

    def _write(self, stream: IO[bytes]) -> None:
        # Whatever goes wrong, closing the stream ends the child, and its job is run at home.
        with suppress(Exception), stream:
            for kind, content in iter(self._outbox.get, None):
                _send((kind, pickle.dumps(content)), stream)

    def _read(self, stream: IO[bytes]) -> None:
        with suppress(*_BROKEN_STREAM), stream:
            while True:
                result = pickle.load(stream)
                self.reply.set_result(result)
                self.is_ready = True
        self.is_ready = False


class _ChildJob:
    """If the child dies or fails, the job is run again at home, where an error shows as usual."""

    def __init__(self, child: _Child, start_at_home: Callable[[], Job]) -> None:
        self._child = child
        self._reply = child.reply
        self._start_at_home = start_at_home
        self._again: Job | None = None
        self._stopped = False

    def done(self) -> bool:
        if not self._again and not self._child.is_ready and not self._reply.done():
            self._again = self._start_at_home()
            if self._stopped:
                self._again.stop()
        return (self._again or self._reply).done()

    def result(self) -> Any:
        return (self._again or self._reply).result()

    def stop(self) -> None:
        if self._again:
            self._again.stop()
        elif not self._stopped and not self._reply.done():
            self._child.stop_job()
        self._stopped = True


def _send(message: Any, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def serve() -> None:
    """The life of a child. It ends at the first error, or when the parent's stream closes."""
    # The replies get a stream of their own, which nothing else can print to.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    inbox: queue.SimpleQueue[tuple[str, bytes, Monitor]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[inbox], daemon=True).start()
    shared = None
    try:
        while True:
            kind, pickled, monitor = inbox.get()
            content = pickle.loads(pickled)
            if kind == "warm up":
                content()
                _send(None, replies)
            elif kind == "share":
                shared = content
            else:
                task, argument = content
                _send(task(shared, argument, monitor), replies)
    finally:
        os._exit(1)


def _listen(inbox: queue.SimpleQueue[tuple[str, bytes, Monitor]]) -> None:
    monitor = Monitor()
    with suppress(*_BROKEN_STREAM):
        while True:
            kind, pickled = pickle.load(sys.stdin.buffer)
            if kind == "stop":
                monitor.stop("no longer needed")
            else:
                monitor = Monitor()
                inbox.put((kind, pickled, monitor))
    os._exit(0)
