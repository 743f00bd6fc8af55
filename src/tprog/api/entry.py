"""Learning a program, and opening a saved one."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from tprog.api.folder import open_program
from tprog.api.program import Program
from tprog.api.result import Result
from tprog.settings import Options, ReadOptions, Settings
from tprog.settings.declaration import check_names, declared, stated
from tprog.support.errors import TprogError, require_extra
from tprog.support.monitor import Monitor

PathLike = str | os.PathLike[str]
DEFAULTS = Settings()


def learn(
    source: Any = None,
    *,
    method: str = DEFAULTS.method,
    seed: int = DEFAULTS.seed,
    valid: Any = None,
    test: Any = None,
    max_entries: int | None = None,
    vectors: PathLike | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    causal: bool | None = None,
    init: Program | PathLike | None = None,
    time: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    resume: bool = False,
    progress: bool | Monitor = False,
    **options: Any,
) -> Result:
    """Learn a program from a built-in name, files, a function or (input, label) pairs.

    Every option of `tprog learn` is a keyword, as in `text_column="title"` or `layers=2`. With
    `output`, the result is saved in that folder, and an interrupted run can go on with `resume`.
    With a finished model or a function as `teacher`, the source may be left out.
    """
    from tprog.api.running import run

    check_names(options, [*declared(Settings), *declared(ReadOptions), *declared(Options)])
    options |= {
        "method": method,
        "seed": seed,
        "max_entries": max_entries,
        "vectors": vectors,
        "class_weight": class_weight,
        "causal": causal,
        "init": load(init) if isinstance(init, str | os.PathLike) else init,
        "time": time,
        "jobs": jobs,
        "scheduler": scheduler,
    }
    if isinstance(options["init"], Program):  # a person's corrections outlive retraining
        for name in ("rules", "whole_words", "min_confidence"):
            if options.get(name) is None:
                options[name] = options["init"].provenance.settings.get(name)
    settings = Settings(**stated(Settings, options), network=stated(Options, options))
    read = ReadOptions(**stated(ReadOptions, options))
    with _monitor(progress) as monitor:
        folder = None if output is None else Path(output)
        return run((source, valid, test), read, settings, monitor, folder, overwrite, resume)


def load(path: PathLike) -> Program:
    """Open the folder that a program was saved in, or its `model.json`."""
    return open_program(Path(path), Program)


def load_transformer(path: PathLike) -> Any:
    """Open weights from `Program.to_weights` or `to_softmax` as a PyTorch module."""
    require_extra("torch", "torch", "Running exported weights")
    from tprog.export import loading

    if os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        raise TprogError(
            f"{path} is a folder. Write its weights with `tprog export {path} --to weights -o "
            "FILE`, and give that file."
        )
    return loading.load_transformer(path)


def _monitor(progress: bool | Monitor) -> AbstractContextManager[Monitor]:
    if progress and not isinstance(progress, Monitor):
        from tprog.support.progress import ProgressDisplay

        return ProgressDisplay()
    return nullcontext(progress or Monitor())
