"""A program as source in RASP (Weiss, Goldberg and Yahav, 2021)."""

from tprog.export.rasp.translate import to_rasp

__all__ = ["to_rasp"]
