"""The results of numbered jobs that each give a network, kept so that a run can be resumed."""

from msgspec import Struct

from tprog.learners.base import Slot, Store
from tprog.learners.network.training import Trained
from tprog.support.monitor import Monitor


class _Kept(Struct, frozen=True):
    """A job that ran to its end; one that met a NaN has no result."""

    trained: Trained | None


class Ledger:
    """Of `count` jobs, those up to the first that is exact matter, and some are still `needed`.

    Each is worth `units` of progress. Unless jobs are `local`, they can neither report that nor
    save half-finished work in `slots`.
    """

    def __init__(
        self,
        name: str,
        count: int,
        units: int,
        checkpoints: Store | None,
        local: bool,
        monitor: Monitor,
    ) -> None:
        self._name = name
        self._checkpoints = checkpoints
        self._unreported = 0 if local else units
        self._monitor = monitor
        self._results: dict[int, Trained | None] = {}
        self.needed: list[int] = []
        for number in range(count):
            kept = checkpoints.get(f"{name}-{number}", _Kept) if checkpoints else None
            if kept is None:
                self.needed.append(number)
                continue
            self._results[number] = kept.trained
            if kept.trained and kept.trained.is_exact:
                break
        self.slots: dict[int, Slot | None] = {}
        if checkpoints and local:
            self.slots = {number: checkpoints.slot(f"{name}-{number}") for number in self.needed}

    def enter(self, number: int, trained: Trained | None) -> bool:
        """Take a job's result, and say whether that makes the later jobs needless."""
        self._results[number] = trained
        ran_to_its_end = trained.finished if trained else not self._monitor.should_stop()
        if self._checkpoints and ran_to_its_end:
            self._checkpoints.put(f"{self._name}-{number}", _Kept(trained))
        self._monitor.advance(self._unreported)
        return trained is not None and trained.is_exact

    def results(self) -> dict[int, Trained]:
        """In order, up to the first that is exact."""
        results = {}
        for number, trained in sorted(self._results.items()):
            if trained:
                results[number] = trained
                if trained.is_exact:
                    break
        return results
