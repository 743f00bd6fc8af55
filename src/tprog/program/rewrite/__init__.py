"""Rewrites that keep a program's answer on every input: a module for each pass."""

from tprog.program.program import Program
from tprog.program.rewrite.constants import fold_constants
from tprog.program.rewrite.dead import drop_dead_variables
from tprog.program.rewrite.duplicates import merge_duplicates
from tprog.program.rewrite.unreachable import drop_unreachable_rows
from tprog.program.rewrite.values import merge_values

PASSES = (
    drop_dead_variables,
    drop_unreachable_rows,
    fold_constants,
    merge_duplicates,
    merge_values,
)


def simplify(program: Program) -> Program:
    """Apply every pass until none changes anything."""
    while True:
        before = program
        for rewrite in PASSES:
            program = rewrite(program)
        if program is before:
            return program
