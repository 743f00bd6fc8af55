"""Jobs in child processes: the same results as at home, and no process left behind."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from support.command import examples, metrics, wait_until, write_examples
from support.searching import search_alone, search_on, tangled
from support.tasks import die_away_from, nap

from tprog.learners.jobs import Errand, Inline, JobQueue
from tprog.learners.search.steps import warm_up
from tprog.learning.workers import open_workers
from tprog.support.monitor import Monitor


def with_children(workers, count, warm_up=int):
    processes = workers.for_python(count + 1, warm_up)
    wait_until(lambda: processes.capacity() == count + 1)
    return processes


def queue_of(workers, task, shared, planned):
    queue = JobQueue(workers, task, shared, Monitor())
    for argument, duration in planned.items():
        queue.add(argument, duration)
    return queue


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_come_in_the_planned_order_however_long_they_take():
    planned = {0.0: 3, 0.3: 1, 0.1: 2}
    with open_workers(2, None) as workers:
        for each, processes in ((Inline(), 1), (with_children(workers, 1), 2)):
            queue = queue_of(each, nap, None, planned)
            naps, pids = zip(*(queue.take() for _ in planned), strict=True)
            assert naps == (0.3, 0.1, 0.0) and len(set(pids)) == processes
    assert not any(map(psutil.pid_exists, set(pids) - {os.getpid()}))


def test_one_job_runs_nothing_that_is_dropped_and_starts_no_process():
    before = psutil.Process().children()
    with open_workers(1, None) as workers:
        queue = queue_of(workers.for_python(2, int), nap, None, {999: 2, 0.3: 1})
        assert queue.take() == (0.3, os.getpid())
        queue.drop(queue.pending)
        assert psutil.Process().children() == before


def test_a_spare_worker_begins_an_expected_job_which_counts_only_once_it_is_added():
    with open_workers(2, None) as workers:
        queue = queue_of(with_children(workers, 1), nap, None, {0.2: 1})
        expected = 0.0
        queue.expect(expected)
        assert queue.take() == (0.2, os.getpid()) and not queue.pending
        queue.add(expected, 1)
        seconds, pid = queue.take()
        assert seconds == expected and pid != os.getpid()


def test_an_errand_is_begun_by_a_second_worker_and_otherwise_done_when_it_is_wanted():
    with open_workers(2, None) as workers:
        for each, is_begun in ((Inline(), False), (with_children(workers, 1), True)):
            queue = queue_of(each, nap, None, {0.2: 1})
            queue.errand = errand = Errand(nap, None, 0.1, Monitor())
            assert queue.take() == (0.2, os.getpid())
            assert (errand.job is not None) == is_begun
            assert (errand.result(Monitor()) != os.getpid()) == is_begun


def test_an_errand_stops_when_its_time_runs_out_or_it_is_not_wanted():
    late = Monitor()
    late.limit_time(0)
    with open_workers(2, None) as workers:
        waited_for, unwanted = (Errand(nap, None, 999, Monitor()) for _ in range(2))
        waited_for.begin(workers)
        assert waited_for.result(late) == os.getpid()
        job = unwanted.begin(workers)
        unwanted.close()
        wait_until(job.done)


def test_children_give_what_they_have_when_time_runs_out():
    with open_workers(2, None) as workers:
        monitor = Monitor()
        queue = JobQueue(with_children(workers, 1), nap, None, monitor)
        for seconds in (997, 998, 999):
            queue.add(seconds, 1)
        monitor.limit_time(0.3)
        # The job at home sees the limit itself, so it may end before the queue gives up on it.
        taken = filter(None, [queue.take(), *queue.take_started()])
        assert [seconds for seconds, _ in taken] == [997, 998]


def test_the_job_of_a_child_that_dies_is_done_again():
    with open_workers(2, None) as workers:
        processes = with_children(workers, 1)
        queue = queue_of(processes, die_away_from, os.getpid(), {"a": 1, "b": 2})
        assert [queue.take(), queue.take()] == [("a", "done"), ("b", "done")]
        assert processes.capacity() == 1


def test_an_error_in_a_child_is_raised_as_it_would_be_at_home():
    with open_workers(2, None) as workers:
        queue = queue_of(with_children(workers, 1), nap, None, {0.3: 1, None: 2})
        queue.take()
        with pytest.raises(TypeError):
            queue.take()


def test_a_search_gives_the_same_programs_on_three_processes_as_on_one():
    with open_workers(3, None) as workers:
        before = psutil.Process().children()
        processes = with_children(workers, 2, warm_up)
        children = [child for child in psutil.Process().children() if child not in before]
        idle = [child.cpu_times().user for child in children]
        assert search_on(workers) == search_alone()
        assert processes.capacity() == 3
        assert all(c.cpu_times().user > 0.1 + was for c, was in zip(children, idle, strict=True))


@pytest.fixture
def hard(tmp_path):
    return write_examples(tmp_path / "hard.jsonl", examples(tangled, 2000, longest=9))


def busy_child_of(process):
    parent = psutil.Process(process.pid)
    wait_until(lambda: any(child.cpu_times().user > 1 for child in parent.children()))
    (child,) = parent.children()
    return child


def test_an_unguarded_script_runs_once_and_its_kill_leaves_no_orphan(hard, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"import tprog\nprint('ran', flush=True)\ntprog.learn({str(hard)!r}, jobs=2)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as process:
        try:
            child = busy_child_of(process)
        finally:
            process.kill()
        wait_until(lambda: has_ended(child), seconds=20)
        assert process.stdout.read() == "ran\n"


def test_sigterm_saves_the_best_program_and_ends_the_children(hard, tmp_path):
    # Progress is otherwise logged so seldom that a fast machine ends the search first.
    command = "import tprog.support.progress as p; p._LOG_EVERY = 0; import tprog.__main__"
    arguments = ["learn", hard, "--jobs", "2", "-o", tmp_path / "run"]
    process = subprocess.Popen(
        [sys.executable, "-c", command, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    # A round has been merged, so there is a program to save.
    next(line for line in process.stderr if "right)" in line)
    child = busy_child_of(process)
    process.send_signal(signal.SIGTERM)
    _, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors and has_ended(child)
    assert metrics(tmp_path / "run")["stopped_by"] == "interrupt"
