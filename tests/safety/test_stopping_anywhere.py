"""--time, Ctrl-C and SIGTERM hold in work that never ends by itself, so no test needs a clock."""

import os
import signal
import subprocess
import sys

import pytest
from support.command import TINY, metrics, refusal, start, tprog, wait_until

from tprog import learn

SIGNALS = [signal.SIGINT, signal.SIGTERM]


def test_a_function_that_stalls_leaves_a_program_that_says_so(tmp_path, first, stall_at):
    folder = tmp_path / "run"
    stall_at(41)
    done = tprog("learn", *first, "--time", 3, "-o", folder)
    figures = metrics(folder)
    examples = sum(figures[split]["examples"] for split in ("train", "valid", "test"))
    assert examples in (39, 40)  # the first call may have been drawn again
    sentence = f"only {examples} of 363 inputs"
    assert sentence in done.stderr and sentence in (folder / "program.py").read_text()
    assert (figures["stopped_by"], figures["verified"]) == ("time", None)

    stall_at(11)
    assert "it is kept" in tprog("learn", *first, "--time", 1, "-o", folder, "--resume").stderr
    assert metrics(folder) == figures

    other = ["hist", "--max-length", 5, "-o", folder, "--resume"]
    assert "the source was" in refusal("learn", *other)

    stall_at(10**9)
    tprog("learn", *first, "-o", folder, "--resume")
    assert metrics(folder)["verified"]["exhaustive"]
    assert "inputs;" not in (folder / "program.py").read_text()


def test_a_few_examples_give_a_program_without_a_test_score(tmp_path, first, stall_at):
    stall_at(6)
    tprog("learn", *first, "--time", 1, "-o", tmp_path / "run")
    figures = metrics(tmp_path / "run")
    assert (figures["train"]["examples"], figures["valid"]["examples"]) == (4, 1)
    assert figures["test"] is None


@pytest.mark.parametrize("call", [1, 2])
def test_without_examples_the_time_limit_is_an_error(tmp_path, first, stall_at, call):
    stall_at(call)
    assert "Raise --time" in refusal("learn", *first, "--time", 0.1, "-o", tmp_path / "new" / "run")
    assert not (tmp_path / "new").exists()


def test_the_time_limit_holds_while_reading(tmp_path):
    os.mkfifo(tmp_path / "endless.csv")
    message = refusal("learn", tmp_path / "endless.csv", "--time", 0.1, "-o", tmp_path / "run")
    assert "reading endless.csv" in message


def test_ctrl_c_holds_while_reading(tmp_path):
    os.mkfifo(tmp_path / "endless.csv")
    process = start("learn", tmp_path / "endless.csv", "-o", tmp_path / "run")
    with (tmp_path / "endless.csv").open("w"):  # it opens once the command reads
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_ends_a_call_for_examples(tmp_path, first, stall_at, number):
    stall_at(20)
    process = start("learn", *first, "-o", tmp_path / "run")
    wait_until((tmp_path / "stalled").exists)
    process.send_signal(number)
    _, messages = process.communicate(timeout=60)
    assert process.returncode == 130 and "before there was a result" in messages
    assert len((tmp_path / "calls").read_text()) == 20
    assert not (tmp_path / "run").exists()


def test_sigterm_while_verifying_saves_a_program_that_is_not_called_verified(
    tmp_path, first, stall_at
):
    stall_at(1 + 363 + 30)
    process = start("learn", *first, "-o", tmp_path / "run")
    wait_until((tmp_path / "stalled").exists)
    process.terminate()
    process.terminate()  # as `timeout` does
    shown, _ = process.communicate(timeout=60)
    figures = metrics(tmp_path / "run")
    assert (process.returncode, figures["stopped_by"]) == (0, "interrupt")
    assert 0 < figures["verified"]["checked"] < 30 and not figures["verified"]["exhaustive"]
    assert "stopped early" in shown
    assert len((tmp_path / "calls").read_text()) == 1 + 363 + 30


def run_with_endless(step, *arguments):
    """The command, in which one step computes for ever."""
    module, _, name = step.rpartition(".")
    script = (
        f"import {module}, tprog.cli\n"
        "def endless(*_, **__):\n"
        "    while True: pass\n"
        f"{module}.{name} = endless\n"
        "tprog.cli.main()"
    )
    command = [sys.executable, "-c", script, "learn", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)


@pytest.mark.parametrize(
    ("step", "words", "unscored"),
    [
        ("tprog.learning.run.score_all", "no test score", ["test"]),
        ("tprog.analysis.evidence.gather", "no time to gather", []),
        ("tprog.learners.network.learn.plan", "the answer is a constant", []),
    ],
)
def test_what_there_is_no_time_for_is_left_out_and_named(tmp_path, step, words, unscored):
    small = ["sort", "--max-length", 3, *TINY, "--steps", 5, "--restarts", 1]
    done = run_with_endless(step, *small, "--time", 0.5, "-o", tmp_path)
    figures = metrics(tmp_path)
    assert words in done.stdout + done.stderr
    assert [split for split in ("train", "valid", "test") if figures[split] is None] == unscored
    assert figures["stopped_by"] == "time"
    tprog("report", tmp_path)


def test_a_network_is_not_begun_without_the_time_to_discretise_it(monkeypatch):
    from tprog.learning import stages

    monkeypatch.setattr(stages, "_FINISHING_SECONDS_PER_TOKEN", 1_000)
    with pytest.warns(UserWarning, match="Raise --time"):
        figures = learn("hist", max_length=3, method="tp", time=600).metrics
    assert (figures["stopped_by"], figures["stage"]) == ("time", "constant")
