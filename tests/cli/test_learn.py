"""`tprog learn`, from the command line to the exported file."""

import json
import os
import resource
import signal
import subprocess
import sys

import pytest
from support.command import (
    TINY,
    contents,
    examples,
    metrics,
    refusal,
    reviews,
    start,
    tprog,
    wait_until,
    write_examples,
)

SMALL = ["sort", "--max-length", "4"]


def run_exported(folder, text):
    command = [sys.executable, "-I", "-S", str(folder / "program.py"), text]
    return subprocess.run(command, capture_output=True, text=True, cwd="/", check=True).stdout


@pytest.fixture
def earlier(tmp_path):
    """A folder with a result in it."""
    tprog("learn", *SMALL, *TINY, "--steps", 5, "--restarts", 1, "-o", tmp_path / "run")
    return tmp_path / "run"


def test_learns_from_a_function_in_a_file(tmp_path):
    (tmp_path / "spec.py").write_text("def first(tokens):\n    return [tokens[0]] * len(tokens)\n")
    source = f"{tmp_path}/spec.py:first"
    tprog("learn", source, "--alphabet", "xyz", "--max-length", 5, "-o", tmp_path / "run")
    assert run_exported(tmp_path / "run", "z x y") == "z z z\n"
    assert "all 363 inputs" in tprog("verify", tmp_path / "run", "--against", source).stdout
    assert str(tmp_path) not in (tmp_path / "run" / "model.json").read_text()


def test_what_was_checked_is_said_once(tmp_path):
    shown = tprog("learn", "hist", "--max-length", 4, "--jobs", 1, "-o", tmp_path).stdout
    assert shown.count("Verification: ") == shown.count(" are unchecked.") == 1


def test_a_header_of_many_rules_still_ends_with_what_was_checked(tmp_path):
    rules = tmp_path / "rules.txt"
    rules.write_text("".join(f"word{number} -> praise\n" for number in range(170)))
    file = tmp_path / "reviews.csv"
    file.write_text("text,label\n" + "".join(f"{x},{y}\n" for x, y in reviews()))
    shown = tprog("learn", file, "--rules", rules, "-o", tmp_path / "run").stdout
    assert "lines more in" in shown
    assert shown.count(" are unchecked.") == 1


def test_learns_a_classifier_from_a_csv_file(tmp_path):
    file = tmp_path / "reviews.csv"
    file.write_text(
        "review,mood,other\n" + "".join(f"{x},{y},{len(x) % 2}\n" for x, y in reviews())
    )
    done = tprog("learn", file, "--label-column", "mood", "-o", tmp_path / "run")
    assert "majority baseline" in done.stdout
    assert run_exported(tmp_path / "run", "Simply lovely!") == "praise\n"
    # The columns are remembered from training.
    assert json.loads(tprog("eval", tmp_path / "run", file, "--json").stdout)["accuracy"] > 0.95


def test_a_network_reports_its_training_and_scores_the_program(earlier):
    figures = metrics(earlier)
    assert figures["seconds_per_step"] > 0 and figures["loss"]
    assert 0 <= figures["network"]["relaxed_accuracy"] <= 1
    assert json.loads(tprog("eval", earlier, "sort", "--json").stdout) == figures["test"]


@pytest.mark.parametrize("method", [[*TINY, "--steps", 60, "--restarts", 3], ["--method", "auto"]])
def test_one_seed_gives_one_program_whatever_the_jobs(tmp_path, method):
    for jobs in ("1", "3"):
        hashing = os.environ | {"PYTHONHASHSEED": jobs}
        tprog("learn", *SMALL, *method, "--jobs", jobs, "-o", tmp_path / jobs, env=hashing)
    assert contents(tmp_path / "1")["program.py"] == contents(tmp_path / "3")["program.py"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["srot"], "Did you mean 'sort'"),
        (["sort", "--method", "apt"], "--method"),
        (["sort", "--sampler", "sparse"], "Did you mean 'sparsemax'"),
        (["sort", "--time", "0"], "--time"),
        (["sort", "--jobs", "0"], "--jobs"),
        (["sort", "--seed", "-1"], "--seed"),
        (["sort", "--temperature", "hot"], "--temperature"),
        (["sort", "--method", "tp", "--max-entries", "9"], "--max-entries"),
        ([*SMALL, "--method", "atp", "--cardinality", "60000"], "memory"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, arguments, words):
    assert words in refusal("learn", *arguments, "-o", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_missing_extra_is_named(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('not installed')")
    without = os.environ | {"PYTHONPATH": str(tmp_path)}
    small = [*SMALL, *TINY, "--steps", 5, "-o", tmp_path / "run"]
    assert ".[torch]" in refusal("learn", *small, "--backend", "torch", env=without)
    tprog("learn", *small, env=without)


def test_an_earlier_result_survives_refusals_and_a_full_disk(earlier, tmp_path):
    def little_space():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    before, again = contents(earlier), [*SMALL, *TINY, "--steps", 9, "-o", earlier]
    assert "--overwrite" in refusal("learn", *again)
    file = write_examples(tmp_path / "one.jsonl", examples(lambda tokens: "same"))
    assert "one.jsonl" in refusal("learn", file, "-o", earlier, "--overwrite")
    assert "Cannot write" in refusal("learn", *again, "--overwrite", preexec_fn=little_space)
    assert contents(earlier) == before
    tprog("learn", *again, "--overwrite")
    assert contents(earlier) != before


def test_an_unwritable_folder_is_found_before_training(tmp_path):
    (tmp_path / "file").write_text("mine")
    done = tprog("learn", *SMALL, *TINY, "-o", tmp_path / "file" / "run", status=2)
    assert "Cannot write" in done.stderr and "Training" not in done.stderr


@pytest.mark.parametrize("seconds", [0.001, 3])
def test_a_time_cap_returns_the_best_program_so_far(tmp_path, seconds):
    tprog("learn", *SMALL, *TINY, "--steps", 10**8, "--time", seconds, "-o", tmp_path)
    assert metrics(tmp_path)["stopped_by"] == "time"
    assert len(run_exported(tmp_path, "2 1").split()) == 2


def test_ctrl_c_keeps_the_best_program_so_far(tmp_path):
    process = start("learn", *SMALL, *TINY, "--steps", 10**8, "-o", tmp_path)
    wait_until((tmp_path / ".checkpoints" / "restart-0.state").exists)
    process.send_signal(signal.SIGINT)
    shown, _ = process.communicate(timeout=60)
    assert process.returncode == 0 and "Interrupted" in shown
    assert metrics(tmp_path)["stopped_by"] == "interrupt"


def test_ctrl_c_while_refining_resumes_to_the_same_program(tmp_path):
    command = ["learn", "hist", "--max-length", 4, *TINY, "--steps", 1, "--restarts", 1, "--refine"]
    folder = tmp_path / "interrupted"
    process = start(*command, "-o", folder)
    wait_until((folder / ".checkpoints" / "restart-0.json").exists)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 0 and metrics(folder)["stopped_by"] == "interrupt"
    tprog(*command, "-o", folder, "--resume")
    tprog(*command, "-o", tmp_path / "unbroken")
    assert contents(folder)["program.py"] == contents(tmp_path / "unbroken")["program.py"]
    assert metrics(folder)["network"]["refining_gain"] > 0


def test_a_killed_run_resumes_to_the_same_program(tmp_path):
    command = ["learn", "most_freq", "--max-length", 4, *TINY, "--steps", 800, "--restarts", 3]
    folder = tmp_path / "killed"
    process = start(*command, "--jobs", 1, "-o", folder)
    wait_until((folder / ".checkpoints" / "restart-0.json").exists)
    process.kill()
    process.communicate()
    assert "--resume" in refusal(*command, "-o", folder)
    assert "--seed was 0 and is 1" in refusal(*command, "-o", folder, "--resume", "--seed", 1)
    kept = json.loads((folder / ".checkpoints" / "restart-0.json").read_text())
    tprog(*command, "--jobs", 2, "-o", folder, "--resume")
    tprog(*command, "-o", tmp_path / "unbroken")
    assert contents(folder)["program.py"] == contents(tmp_path / "unbroken")["program.py"]
    assert metrics(folder)["network"]["restart_accuracies"][0] == kept["trained"]["valid_accuracy"]
    assert "already finished" in tprog(*command, "-o", folder, "--resume").stderr
    assert "hash" in refusal(*command, "-o", folder, "--resume", "--vocab-size", 5)
