"""Every option, declared and checked once for the command, the API and the estimators.

`declaration.py` tells how an option is declared.
"""

from tprog.settings.declaration import declared
from tprog.settings.network import NETWORK_METHODS, Attention, Options, Sampler
from tprog.settings.reading import FOR_SPECS, ColumnKey, ReadOptions
from tprog.settings.run import Settings, count_jobs
from tprog.settings.values import Start, Vectors
from tprog.settings.verifying import VerifyOptions

__all__ = [
    "FOR_SPECS",
    "NETWORK_METHODS",
    "Attention",
    "ColumnKey",
    "Options",
    "ReadOptions",
    "Sampler",
    "Settings",
    "Start",
    "Vectors",
    "VerifyOptions",
    "count_jobs",
    "declared",
]
