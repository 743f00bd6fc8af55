"""The one table of cases: every runtime must give these answers."""

from support.generated import random_inputs, random_program
from support.written import WRITTEN
from tprog.program.interpreter import predict

REFUSED = "refused"


def cases(generated=40):
    """(name, program, inputs) for each written program, and for so many random ones."""
    for name, (program, answers) in WRITTEN.items():
        yield name, program, [text.split() for text in answers] + random_inputs(program, 0, 6)
    for seed in range(generated):
        program = random_program(seed)
        yield f"random {seed}", program, random_inputs(program, seed)


def outcome(run, tokens):
    """An answer as its repr, which keeps True apart from 1, or the words of a refusal."""
    try:
        return repr(run(tokens))
    except ValueError as error:
        return f"{REFUSED}: {error}"


def interpreted(program, inputs):
    return [outcome(lambda t: predict(program, [t])[0], tokens) for tokens in inputs]
