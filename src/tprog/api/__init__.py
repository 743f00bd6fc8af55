"""The public functions and classes. Heavy modules are imported where they are first needed."""

from tprog.api.entry import learn, load, load_transformer
from tprog.api.program import Program
from tprog.api.result import Result

__all__ = ["Program", "Result", "learn", "load", "load_transformer"]
