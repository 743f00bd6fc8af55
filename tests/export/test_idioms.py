"""What `program.py` looks like. That it is right is tested in `test_python.py`."""

import ast
import re
import runpy
import sys
import warnings
from pathlib import Path

import pytest
from support.cases import cases, interpreted, outcome
from support.written import BRACKETS, HIST, REVERSE, SORT, returning

import tprog
from tprog.export.python import count_lines, to_blocks, to_python
from tprog.program import syntax as s
from tprog.program.alphabet import unseen_warning
from tprog.program.naming import name_variables
from tprog.program.values import Symbol

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT = ("sort", "reverse", "hist", "induction")
LONGER = ("double_hist", "most_freq", "dyck1", "dyck2")
ANY_TOKEN = s.Token("token", ("a", "b"), open=True)


def logic(program):
    return to_blocks(program).logic[0].text()


def opened(program):
    token, *others = program.variables
    return program.replace(variables=(s.Token(token.name, ("a", "b"), open=True), *others))


def load(source):
    namespace = {"__name__": "program"}
    exec(source, namespace)
    return namespace["run"]


def lines_executed(run, tokens):
    """Work that a clock need not measure. Loops inside Python's own functions are not seen."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        run(tokens)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    ("program", "line"),
    [
        (opened(SORT), "return sorted(tokens)"),
        (opened(REVERSE), "return list(reversed(tokens))"),
        (opened(HIST), "count_of = Counter(tokens)"),
        (BRACKETS, "depths = list(accumulate("),
    ],
)
def test_a_head_prints_as_the_plainest_code_for_it(program, line):
    assert line in logic(program)
    assert "select" not in to_python(program)
    assert "Marker" not in to_python(program)


@pytest.mark.parametrize("task", [*SHORT, *LONGER])
def test_an_example_is_short_and_has_no_numbered_names(task):
    program = tprog.load(EXAMPLES / task)
    assert count_lines(program.to_python()) <= (40 if task in SHORT else 60)
    assert count_lines(logic(program)) <= (8 if task in SHORT else 16)
    names = {node.id for node in ast.walk(ast.parse(logic(program))) if isinstance(node, ast.Name)}
    assert not [name for name in names if re.search(r"_\d+$", name)]


@pytest.mark.parametrize("task", [*SHORT, *LONGER])
def test_an_examples_work_grows_in_step_with_its_input(task):
    run = runpy.run_path(str(EXAMPLES / task / "program.py"))["run"]
    alphabet = list(tprog.load(EXAMPLES / task).alphabet)
    assert lines_executed(run, alphabet * 200) <= 11 * lines_executed(run, alphabet * 20)


def test_a_recogniser_prints_one_condition_a_line():
    patterns = {"twice": (("a", "a"),), "late": (("b", "b", "b"), ("a",)), "run": (("b",) * 4,)}
    variables = [ANY_TOKEN]
    for name, pieces in patterns.items():
        variables += [s.Occurrences(name, "token", pieces), s.Formula(f"no_{name}", name, "==", 0)]
    variables.append(s.Formula("both", "no_twice", "min", "no_late"))
    variables.append(s.Formula("member", "both", "min", "no_run"))
    program = returning(*variables, labels=(False, True), kind="classification")
    assert logic(program).split("\n")[-5:] == [
        "    return (",
        '        not contains(tokens, ["a", "a"])',
        '        and not contains(tokens, ["b", "b", "b"], ["a"])',
        '        and not contains(tokens, ["b", "b", "b", "b"])',
        "    )",
    ]


def everywhere(name, value, span="all"):
    return s.Sum(name, s.Selector(0, value, s.Relation("any"), span), value)


def test_a_rule_is_named_for_what_it_demands_and_reads_a_slice():
    variables = [
        s.Token("token", ("#", "0", "1", "a"), open=True),
        s.Formula("v1", "token", "==", Symbol("#")),
        everywhere("v2", "v1", "before"),
        s.Formula("v3", "v2", ">", 0),
        s.Table.of("v4", "token", {"0": 0, "1": 0}, 1),
        s.Formula("v5", "v3", "min", "v4"),
        everywhere("v6", "v5"),
        s.Formula("v7", "v6", "==", 0),
        everywhere("v8", "v1"),
        s.Formula("v9", "v8", "==", 1),
        s.Formula("v10", "v9", "min", "v7"),
    ]
    program = name_variables(returning(*variables, labels=(False, True), kind="classification"))
    assert logic(program).split("\n")[-3:] == [
        '    hash_position = position_of("#", tokens)',
        '    only_digit_after_hash = all(token in {"0", "1"} for token in tokens[hash_position:])',
        '    return tokens.count("#") == 1 and only_digit_after_hash',
    ]


@pytest.mark.parametrize(
    ("move", "line"),
    [
        (lambda state, n: (state + n) // 2, "carry = (carry + number) // 2"),
        (lambda state, n: (2 * state + n) % 3, "remainder = (2 * remainder + number) % 3"),
        (lambda state, n: min(state + n, 2), "level = min(max(level + number, 0), 2)"),
        (lambda state, n: state * n % 3 or n, "state = next_state[state][number]"),
    ],
)
def test_a_scan_prints_as_the_arithmetic_that_its_table_spells(move, line):
    digit = s.Table.of("number", "token", {"a": 1, "b": 2}, 0)
    moves = {(state, n): move(state, n) for state in range(3) for n in range(3)}
    program = returning(ANY_TOKEN, digit, s.Scan.of("v", "number", moves, 0), labels=(0, 1, 2))
    assert line in logic(name_variables(program)).replace("token_value", "number")


def test_a_scan_and_its_output_print_as_one_loop_over_one_table():
    carry = s.Scan.of("carry", "token", {(1, "0"): 0}, 1, inclusive=False)
    digit = s.Table.of("digit", ("carry", "token"), {(1, "0"): "1", (0, "1"): "1"}, "0")
    code = logic(returning(s.Token("token", ("0", "1")), carry, digit))
    assert '1: {"0": ("1", 0), "1": ("0", 1)}' in code
    assert code.count("for ") == 1


def test_a_total_is_worked_out_once():
    total = s.Sum("total", s.Selector(Symbol("a"), "token", s.Relation("==")))
    early = s.Formula("early", "position", "<=", "total")
    program = returning(ANY_TOKEN, s.Position("position"), total, early, labels=(False, True))
    assert '    total = tokens.count("a")\n' in logic(program)


def test_an_unseen_token_gives_the_packages_own_warning():
    run = load(to_python(BRACKETS))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run(["(", ")"])
    with pytest.warns(UserWarning) as caught:
        assert run(["(", "x", "\x1b", "x"]) == ["P"] * 4
    assert [str(each.message) for each in caught] == [unseen_warning(["x", "\x1b"])]


@pytest.mark.filterwarnings("ignore:this program was not learned on")
def test_general_heads_and_new_names_give_the_same_answers():
    for name, program, inputs in cases(generated=60):
        expected = interpreted(program, inputs)
        for source in (to_python(program, general_heads=True), to_python(name_variables(program))):
            run = load(source)
            assert [outcome(run, tokens) for tokens in inputs] == expected, name
