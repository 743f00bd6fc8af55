"""Dropping variables that the answer does not depend on."""

from tprog.program.graph import inputs_of, needed_by
from tprog.program.program import Program
from tprog.program.rewrite.rebuild import rebuilt


def drop_dead_variables(program: Program) -> Program:
    needed = needed_by(program.variables, inputs_of(program.readout))
    return rebuilt(program, [v for v in program.variables if v.name in needed], program.readout)
