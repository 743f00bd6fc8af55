"""A transducer's stretches and fixed places print as slices and indices, and mean the same."""

import random

import pytest

import tprog
from tprog.program import syntax as s
from tprog.program.values import Symbol

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def total(name, value=None, span="all"):
    return s.Sum(name, s.Selector(0, "position", s.Relation("any"), span), value)


BASICS = [
    s.Token("token", ("1", "2", "-"), open=True),
    s.Position("position"),
    total("length"),
    s.Formula("to_come", "length", "-", "position"),
    s.Formula("is_cut", "token", "==", Symbol("-")),
    total("cuts_so_far", "is_cut", "upto"),
    total("cuts_before", "is_cut", "before"),
    s.Formula("is_left", "cuts_so_far", "==", 0),
    s.Formula("is_right", "cuts_before", ">", 0),
]


def transducer(variables, pieces, labels=("1", "2")):
    readout = s.Emit(tuple(pieces))
    return tprog.Program(
        variables=[*BASICS, *variables], readout=readout, labels=labels, kind="transduction"
    )


def drawn(rng):
    variables = []
    for name in ("first", "second"):
        sides = rng.sample([rng.choice(("position", "to_come")), rng.randint(-1, 3)], 2)
        variables.append(s.Formula(name, sides[0], rng.choice(s.COMPARISONS), sides[1]))
    flags = ["first", "second", "is_left", "is_right"]
    variables.append(s.Formula("both", rng.choice(flags), "min", rng.choice(flags)))
    place = s.Selector(rng.choice(("length", 1)), "position", s.Relation("==", rng.randint(-3, 3)))
    variables.append(s.Attend("item", place, "token"))
    pieces = [s.Piece((s.Cell("token", flag),)) for flag in ("both", *flags)]
    pieces += [s.Piece((s.Cell(value),), once=True) for value in ("item", Symbol("]"))]
    cells = [s.Cell("token", "cuts_so_far"), s.Cell("token", "is_left"), s.Cell(Symbol("]"))]
    pieces.append(s.Piece(tuple(rng.choices(cells, k=3)), once=True))
    return transducer(variables, rng.sample(pieces, rng.randint(1, 3)), rng.choice(((1,), ("1",))))


def test_random_slices_agree_with_the_interpreter():
    rng = random.Random(0)
    inputs = [rng.choices("12-", k=length) for length in range(7) for _ in range(3)]
    for _ in range(100):
        program = drawn(rng)
        module = {"__name__": "program"}
        exec(program.to_python(), module)
        assert [module["run"](tuple(x)) for x in inputs] == program.predict(inputs), program


def test_fields_are_slices_in_one_list():
    pieces = [
        s.Piece((s.Cell("token", "is_right"),)),
        s.Piece((s.Cell(Symbol(",")),), once=True),
        s.Piece((s.Cell("token", "is_early"),)),
    ]
    source = transducer([s.Formula("is_early", "position", "<=", 2)], pieces).to_python()
    assert 'return [*tokens[minus_position:], ",", *tokens[:2]]' in source
