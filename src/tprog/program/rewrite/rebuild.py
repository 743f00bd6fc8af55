"""What the passes share."""

from collections.abc import Callable, Sequence
from typing import Any

from tprog.program import syntax as s
from tprog.program.graph import rename
from tprog.program.program import Program


def rebuilt(program: Program, variables: Sequence[s.Variable], readout: s.Readout) -> Program:
    """The program with these parts; the very same object if they are what it has."""
    if tuple(variables) == program.variables and readout == program.readout:
        return program
    return program.replace(variables=variables, readout=readout)


def rewritten(program: Program, rewrite: Callable[[Any], Any]) -> Program:
    """Rewrite each variable in turn, then the readout.

    Where `rewrite` returns a name, the variable is dropped and its readers read that one.
    """
    aliases: dict[str, str] = {}
    variables = []
    for variable in program.variables:
        result = rewrite(rename(variable, aliases))
        if isinstance(result, str):
            aliases[variable.name] = result
        else:
            variables.append(result)
    return rebuilt(program, variables, rewrite(rename(program.readout, aliases)))
