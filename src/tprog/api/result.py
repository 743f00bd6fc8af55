"""What learning returns, and the folder that it is saved as."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tprog.api.folder import (
    EVIDENCE_FILE,
    METRICS_FILE,
    model_file,
    open_program,
    read_record,
    write_result,
)
from tprog.api.program import Program
from tprog.support.errors import TprogError
from tprog.support.locking import locked

if TYPE_CHECKING:
    from tprog.analysis.evidence import Evidence
    from tprog.data.dataset import Dataset


@dataclass(frozen=True)
class Result:
    """A learned program, with the contents of its `metrics.json`."""

    program: Program
    metrics: dict[str, Any] = field(repr=False)
    # What the report shows, or the named split to gather it from when it is first wanted.
    _evidence: "Evidence | tuple[str, Dataset] | None" = field(default=None, repr=False)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the program, the model and the metrics, in place of any result in the folder."""
        with locked(Path(folder)):
            self._write(Path(folder))

    def report(self, *, quote_data: bool = True) -> str:
        """The text of `report.html`. Without `quote_data` it shows no example from the data."""
        from tprog.analysis.report import render_report

        return render_report(
            self.program, self.metrics or None, self._gathered(), quote_data=quote_data
        )

    def _repr_html_(self) -> str:
        from tprog.analysis.notebook import program_html

        return program_html(self.program, self.metrics)

    def _write(self, folder: Path) -> None:
        records = {METRICS_FILE: self.metrics}
        if (evidence := self._gathered()) is not None:
            records[EVIDENCE_FILE] = msgspec.to_builtins(evidence)
        write_result(folder, self.program, self.program.to_python(), records)

    def _gathered(self) -> "Evidence | None":
        if isinstance(self._evidence, tuple):
            from tprog.analysis.evidence import gather

            split, dataset = self._evidence
            return gather(self.program, dataset, split=split)
        return self._evidence


def read_result(path: Path) -> Result:
    """A saved result. A program that was saved alone has no metrics."""
    from tprog.analysis.evidence import Evidence

    program = open_program(path, Program)
    model = model_file(path)
    fields = read_record(model, EVIDENCE_FILE, program)
    try:
        evidence = None if fields is None else msgspec.convert(fields, Evidence)
    except msgspec.ValidationError as error:
        raise TprogError(
            f"Cannot read {model.with_name(EVIDENCE_FILE)}: {error}. Restore it, or delete it."
        ) from None
    return Result(program, read_record(model, METRICS_FILE, program) or {}, evidence)
