"""The manual's commands, code and links, and the examples, as a newcomer meets them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tprog
from tprog.data.builtin.tasks import TASKS

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for folder in (".", "docs", "examples", "benchmarks")
    for page in sorted((ROOT / folder).glob("*.md"))
]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tutorial_runs_as_written(tmp_path):
    (tmp_path / "examples").mkdir()
    shutil.copy(ROOT / "examples" / "tickets.csv", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "check": True}
    script = "".join(blocks("docs/tutorial.md", "sh"))
    shown = subprocess.run(["sh", "-ec", script], stdout=subprocess.PIPE, text=True, **options)
    assert '\ndelivery\n{"label": "billing"' in shown.stdout
    assert "\ndelivery\nunsure\n" in shown.stdout
    assert " of 120 answers changed: " in shown.stdout
    assert (tmp_path / "tickets.mjs").exists()
    subprocess.run([sys.executable, "-c", blocks("docs/tutorial.md", "python")[-1]], **options)
    assert (tmp_path / "runs" / "mended" / "program.py").exists()


def test_the_dozen_pairs_and_the_added_one_give_the_program_shown(tmp_path):
    page = "docs/transduction.md"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    shown = subprocess.check_output(["sh", "-ec", "".join(blocks(page, "sh"))], **options)
    assert blocks(page, "text")[0].removesuffix(" ...\n") in shown
    assert "\nbanana\n" in shown
    assert shown.endswith("\nban\n")
    assert blocks(page, "python")[0] in (tmp_path / "runs/second/program.py").read_text()


@pytest.mark.parametrize("page", ["docs/language.md", "docs/usage.md"])
def test_the_python_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    assert "assert" in code
    exec(code, {})


def test_the_readme_opens_with_a_learned_program():
    assert blocks("README.md", "python")[0] in (ROOT / "examples/sort/program.py").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("task", TASKS)
def test_each_example_is_its_model_exported(task):
    folder = ROOT / "examples" / task
    program = tprog.load(folder)
    assert program.to_python() == (folder / "program.py").read_text()
    assert program.score(task)["accuracy"] > 0.95
