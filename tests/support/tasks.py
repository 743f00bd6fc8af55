"""Tasks for workers. They stand here because another process cannot import a test module."""

import os
import time


def nap(_, seconds, monitor):
    end = time.monotonic() + seconds
    while time.monotonic() < end and not monitor.should_stop():
        time.sleep(0.002)
    return os.getpid()


def die_away_from(home, _, monitor):
    if os.getpid() != home:
        os._exit(9)
    nap(None, 0.2, monitor)  # so that the next job finds this process busy
    return "done"
