import json

import pytest
from support.command import contents, refusal, start, tprog, wait_until
from support.released import REPRODUCTION, assert_shape

from tprog.data.dataset import Dataset
from tprog.data.sources import ReadOptions, load_splits
from tprog.experiments.case_study import starting_point
from tprog.experiments.cells import Outcome
from tprog.experiments.measures import score_measures
from tprog.experiments.papers import EXPERIMENTS, PARTS
from tprog.experiments.protocols import Protocol
from tprog.experiments.results import summarise
from tprog.experiments.running import Request
from tprog.experiments.tables import to_markdown
from tprog.program.interpreter import predict

HIST = ["reproduce", "table1", "--rows", "hist", "--seeds", 2]


def test_a_killed_experiment_resumes_and_writes_ours_beside_the_published(tmp_path):
    process = start(*HIST, "--jobs", 1, "-o", tmp_path)
    wait_until(lambda: list(tmp_path.glob(".checkpoints/hist-*.json")))
    process.kill()
    process.communicate()
    kept = [json.loads(path.read_text()) for path in tmp_path.glob(".checkpoints/hist-*.json")]
    assert "--seeds was 2 and is 3" in refusal(*HIST[:-1], 3, "-o", tmp_path, "--resume")
    done = tprog(*HIST, "-o", tmp_path, "--resume")
    assert f"{6 - len(kept)} runs to do" in done.stderr and "Estimate" in done.stderr
    files = contents(tmp_path)
    assert files["results.png"].startswith(b"\x89PNG")
    assert files["results.md"].decode() == done.stdout
    assert_shape(json.loads(files["results.json"]), REPRODUCTION)
    rows = {row["column"]: row for row in json.loads(files["results.json"])["results"]}
    assert rows["atp"]["published"] == {"accuracy": 99.95, "loc": 189}
    assert f"| {rows['atp']['ours']['physical_lines']['best']} (189) |" in done.stdout
    assert rows["auto"]["ours"]["accuracy"]["min"] == 100
    seconds = [run["seconds"] for row in rows.values() for run in row["runs"]]
    assert all(outcome["seconds"] in seconds for outcome in kept)
    assert "--overwrite" in refusal(*HIST, "-o", tmp_path)
    assert tprog(*HIST, "-o", tmp_path, "--resume").stdout == done.stdout


def test_an_estimate_trains_and_writes_nothing(tmp_path):
    done = tprog(*HIST, "--protocol", "paper", "--estimate", "-o", tmp_path / "run")
    assert "34 runs to do" in done.stdout
    assert not (tmp_path / "run").exists()


def test_only_an_estimate_needs_no_folder(tmp_path):
    assert "6 runs to do" in tprog(*HIST, "--estimate", cwd=tmp_path).stdout
    assert "--output" in refusal(*HIST, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_unknown_name_is_refused(tmp_path):
    assert "Did you mean 'case-study'" in refusal("reproduce", "case_study", "-o", tmp_path)
    assert "--rows" in refusal("reproduce", "table2", "--rows", "sort", "-o", tmp_path)


def test_the_best_seed_is_chosen_on_validation_not_on_test():
    (experiment,), protocol = Request("table1", rows=("hist",)).experiments(), Protocol(seeds=3)
    splits = {experiment.entries[0].data: load_splits("hist", ReadOptions(max_length=3))}
    figures = [(90, 70), (80, 99), (85, 60)]
    outcomes = {
        cell.name: Outcome(figures[cell.seed][0], {"accuracy": figures[cell.seed][1]}, 0)
        for entry in experiment.entries
        for cell in protocol.cells(entry, splits[entry.data].problem)[0]
    }
    ours = summarise(experiment, protocol, splits, outcomes)["results"][0]["ours"]
    assert ours["accuracy"] == {"best": 70, "median": 70, "min": 60, "max": 99}


def test_published_entity_scores_stand_beside_ours_taken_in_the_same_way():
    short, long = ["B-PER", "O", "B-LOC"], ["B-PER", *["O"] * 30]
    test = Dataset("tagging", [["w"] * 3, ["w"] * 31], [short, long])
    measures = score_measures(lambda _: [["B-PER", "O", "I-LOC"], ["O"] * 31], test)
    assert (measures["paper_precision"], measures["paper_recall"]) == (100, 50)
    assert measures["f1"] == 80

    experiment, protocol = EXPERIMENTS["table3"], Protocol()
    splits = {experiment.entries[0].data: load_splits("hist", ReadOptions(max_length=3))}
    outcomes = {
        cell.name: Outcome(0, measures, 0)
        for entry in experiment.entries
        for cell in protocol.cells(entry, splits[entry.data].problem)[0]
    }
    about = {"settings": {"vectors": None, "protocol": "quick", "version": ""}, "hardware": ""}
    table = to_markdown(summarise(experiment, protocol, splits, outcomes) | about)
    header, atp = (next(r for r in table.split("\n") if x in r) for x in ("| model |", "| atp |"))
    row = dict(zip(header.split(" | "), atp.split(" | "), strict=True))
    assert (row["F1"], row["published"], row["precision"]) == ("66.67", "75.10", "100 (77.20)")
    assert row["F1, all sentences |"] == "80.00 |"


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_has_published_figures_and_a_column_for_auto(name):
    entries = EXPERIMENTS[name].entries
    assert any(entry.published for entry in entries)
    assert {e.row for e in entries if e.method == "auto"} == {e.row for e in entries}
    assert len({(entry.row, entry.column) for entry in entries}) == len(entries)


def test_the_case_study_starts_from_a_program_that_reverses():
    problem = load_splits("reverse", ReadOptions(max_length=4)).problem
    start = starting_point(problem, PARTS[1:])
    assert predict(start.program, problem.valid.sequences) == list(problem.valid.targets)
    assert set(start.random) == {"end.reads", "target.table", "readout"}
