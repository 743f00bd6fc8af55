import pytest

from tprog.program.program import Program
from tprog.program.syntax import Scores


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test sees the user's cache or data."""
    monkeypatch.setenv("TPROG_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TPROG_DATA", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def program():
    """A program that always gives its first label."""

    def program(labels, kind="classification", tokenizer="words"):
        readout = Scores(bias=(0,) * len(labels), terms=())
        return Program(variables=(), readout=readout, labels=labels, kind=kind, tokenizer=tokenizer)

    return program
