"""The folder that a run writes to: what is there already, and what an interruption leaves."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tprog.learning.checkpoints import FOLDER_NAME, Checkpoints, check_same_run
from tprog.support.errors import TprogError
from tprog.support.locking import locked


@dataclass(frozen=True)
class OutputFolder:
    """`results` names the files that a finished run leaves, and that only --overwrite replaces."""

    path: Path
    results: tuple[str, ...]
    overwrite: bool
    resume: bool

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for a whole run, unless it has work that the run would destroy."""
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise TprogError(f"{self.path} is not a folder. Choose another with -o.")
        with locked(self.path):
            if not (self.overwrite or self.resume):
                self._refuse_earlier_work()
            yield

    @property
    def finished(self) -> bool:
        """Whether --resume has nothing left to do."""
        return self.resume and self._holds_result and not self.has_begun

    @property
    def has_begun(self) -> bool:
        """Whether the folder holds a run that has not ended."""
        return os.path.lexists(self.path / FOLDER_NAME)

    @contextmanager
    def running(self, manifest: Mapping[str, Any]) -> Iterator[Checkpoints]:
        """The run's checkpoints: with --resume those that it left, and otherwise new ones."""
        checkpoints = Checkpoints(self.path / FOLDER_NAME)
        earlier = checkpoints.manifest() if self.resume else None
        if earlier is not None:
            check_same_run(self.path, earlier, manifest)
        resumable = earlier is not None and earlier.get("data") is not None
        try:
            yield checkpoints.resume() if resumable else checkpoints.begin(manifest)
        except BaseException:
            with suppress(OSError):
                # Beside a result that was cut short, the manifest tells that it is unfinished.
                if earlier is None and not checkpoints.holds_work():
                    checkpoints.discard()
            raise

    @property
    def _holds_result(self) -> bool:
        return any(os.path.lexists(self.path / name) for name in self.results)

    def _refuse_earlier_work(self) -> None:
        was_cut_short = self.has_begun and self._holds_result
        if was_cut_short or Checkpoints(self.path / FOLDER_NAME).holds_work():
            raise TprogError(
                f"{self.path} holds an interrupted run. Go on with --resume, start afresh with "
                "--overwrite, or choose another folder."
            )
        if self._holds_result:
            raise TprogError(
                f"{self.path} already holds a result. Replace it with --overwrite, or choose "
                "another folder."
            )
