import pytest
from support.cases import cases, interpreted
from support.written import BRACKETS, HIST, LETTERS, NAMES, POSITION, SORT, returning

from tprog.program import syntax as s
from tprog.program.naming import name_variables, with_names
from tprog.program.program import Program, Provenance
from tprog.program.rewrite import PASSES, simplify
from tprog.program.size import entries


def names(program):
    return [variable.name for variable in program.variables]


@pytest.mark.parametrize("rewrite", [*PASSES, simplify, name_variables])
def test_rewrites_keep_every_answer(rewrite):
    for name, program, inputs in cases(generated=400 if rewrite is simplify else 80):
        rewritten = rewrite(program)
        assert entries(rewritten) <= entries(program) + len(program.labels), name
        if rewritten is not program:
            assert interpreted(rewritten, inputs) == interpreted(program, inputs), name


def test_dead_duplicate_and_constant_variables_go():
    same = s.Selector("token", "token", s.Relation("=="))
    program = returning(
        LETTERS,
        POSITION,
        s.Ones("ones"),
        s.Sum("first", same, "ones"),
        s.Sum("second", same),
        s.Table.of("zero", "position", {}, 0),
        s.Formula("padded", "second", "+", "zero"),
        s.Formula("twice", "first", "+", "padded"),
    )
    assert simplify(program).variables == (
        LETTERS,
        s.Sum("first", same),
        s.Formula("twice", "first", "+", "first"),
    )


def test_values_that_no_reader_tells_apart_are_merged():
    program = Program(
        variables=(LETTERS, s.Table.of("kind", "token", {"a": 1, "b": 2, "c": 3}, 0)),
        readout=s.Scores((0, 0), (s.Weights.of("kind", {1: (0, 5), 2: (0, 5), 9: (0, 1)}),)),
        labels=("x", "y"),
    )
    simple = simplify(program)
    assert simple.variables[1] == s.Table.of("kind", "token", {"a": 1, "b": 1}, 0)
    assert simple.readout.terms == (s.Weights.of("kind", {1: (0, 5)}),)


def test_names_say_what_a_variable_does():
    assert names(name_variables(HIST)) == ["token", "count"]
    assert names(name_variables(SORT)) == ["token", "position", "rank", "answer"]
    assert names(name_variables(NAMES))[-2:] == ["guess", "previous_guess"]
    assert names(name_variables(BRACKETS))[1:3] == ["step", "depth"]


def test_a_chosen_name_is_kept_and_no_earlier_variable_takes_it():
    program = with_names(name_variables(SORT), {"rank": "place", "answer": "rank"})
    program = program.replace(provenance=Provenance(named=("rank",)))
    *_, other, answer = names(name_variables(program))
    assert answer == "rank"
    assert other not in ("rank", "place")


def test_a_sum_of_all_positions_does_not_read_a_key_that_it_ignores():
    everywhere = s.Selector(0, "depth", s.Relation("any"), "upto")
    variables = (*BRACKETS.variables[:3], s.Sum("again", everywhere, "step"))
    program = BRACKETS.replace(variables=variables, readout=s.Return("again", "F"))
    assert len(simplify(program).variables) == 3
