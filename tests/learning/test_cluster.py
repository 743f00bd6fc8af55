"""A real Dask scheduler and workers, on the loopback interface."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from network.networks import task_problem
from support.command import TINY, contents, refusal, start, tprog, wait_until
from support.searching import search_alone, search_on

from tprog.learners.base import Context
from tprog.learners.network.learn import learn
from tprog.learning.workers import open_workers
from tprog.settings import Settings
from tprog.support.monitor import Monitor

distributed = pytest.importorskip("distributed")
DASK = str(Path(sys.executable).with_name("dask"))
LEARN = ["learn", "most_freq", "--max-length", 4, *TINY, "--steps", 1000, "--restarts", 4]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and two worker processes by name, each in its own folder."""
    processes = {}

    def launch(name, *arguments):
        (tmp_path / name).mkdir()
        command = [DASK, *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        processes[name] = subprocess.Popen(command, cwd=tmp_path / name, stderr=subprocess.DEVNULL)

    try:
        file = tmp_path / "scheduler.json"
        launch("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for name in ("first", "second"):
            launch(name, "worker", address, "--nthreads", "1", "--no-nanny", "--name", name)
        yield address, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_program_as_a_local_run(cluster, tmp_path):
    address, processes = cluster
    tprog(*LEARN, "-o", tmp_path / "local")
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        workers = client.scheduler_info()["workers"]
        (first,) = (where for where, worker in workers.items() if worker["name"] == "first")
        learner = start(*LEARN, "--scheduler", address, "-o", tmp_path / "remote")
        wait_until(lambda: any("data" not in key for key in client.processing()[first]))
    processes["first"].kill()
    _, errors = learner.communicate(timeout=300)
    assert learner.returncode == 0, errors
    assert contents(tmp_path / "remote")["program.py"] == contents(tmp_path / "local")["program.py"]


def test_a_search_on_a_cluster_gives_the_programs_of_a_local_one(cluster):
    address, _ = cluster
    with open_workers(1, address) as workers:
        workers.client.wait_for_workers(2)
        with distributed.get_task_stream(workers.client) as stream:
            assert search_on(workers) == search_alone()
    assert len({task["worker"] for task in stream.data if "data" not in task["key"]}) == 2


def test_refining_on_a_cluster_gives_the_programs_of_a_local_run(cluster):
    address, _ = cluster
    problem = task_problem("hist", train=400, valid=100, max_length=5)
    options = {"layers": 1, "heads": 2, "mlps": 2, "steps": 1, "restarts": 2, "refine": True}
    settings = Settings(method="atp", network=options)
    local = learn(problem, settings, Monitor())
    with open_workers(1, address) as workers:
        remote = learn(problem, settings, Monitor(), Context(workers=workers))
    assert [each.program for each in remote] == [each.program for each in local]
    assert max(each.training.refining_gain for each in remote) > 0.3


def test_an_unreachable_scheduler_is_reported(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        message = refusal(*LEARN, "--scheduler", address, "-o", tmp_path / "run")
    assert address in message and "dask scheduler" in message
