import pytest
from support.written import DIGITS, FRAMED, POSITION, SENTIMENT, SORT, TOKEN, returning

from tprog.program import syntax as s
from tprog.program.naming import name_variables
from tprog.program.size import entries, loc
from tprog.support.errors import TprogError

SAME = s.Selector("token", "token", s.Relation("=="))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ((TOKEN, s.Attend("found", SAME, "tokn")), "'found'.*Did you mean 'token'"),
        ((TOKEN, s.Position("token")), "'token'"),
        ((s.Position("import os"),), "'import os'"),
        ((s.Position("lambda"),), "'lambda'"),
        ((TOKEN, s.Sum("total", SAME, "token")), "'total'.*number"),
        ((POSITION, s.Formula("rest", "position", "%", 0)), "'rest'"),
        ((TOKEN, s.Table.of("mixed", "token", {"0": 1, "1": "a"}, 0)), "'mixed'"),
    ],
)
def test_a_program_that_could_not_run_is_refused_with_the_variable(variables, message):
    with pytest.raises(TprogError, match=message):
        returning(*variables)


def test_weights_must_fit_the_labels():
    with pytest.raises(TprogError, match="readout"):
        SENTIMENT.replace(labels=DIGITS)


def test_entries_count_every_word_cell_and_weight():
    assert entries(SORT) == 4 + len(DIGITS)
    variables, words, bias, weights = 4, 3 + 3, 1, 2 + 1
    assert entries(SENTIMENT) == variables + words + bias + weights


def test_loc_counts_a_branch_and_a_return_for_each_result():
    heads, table, readout = 4 + 4, 3, 3
    assert loc(FRAMED) == heads + table + readout


def test_loc_leaves_out_what_the_papers_programs_do_not_print():
    ranking = s.Ranking.of({"1": ["1", "2", "3"], "2": ["1", "3", "2"], "3": ["2", "1", "3"]})
    ranked = s.Attend("ranked", s.Selector("token", "token", ranking), "token")
    assert loc(returning(TOKEN, ranked)) == 2 + 2 * 2 + 1

    table = s.Table.of("encoding", "position", {1: 4, 2: 5}, 0)
    counted = (TOKEN, s.Position("position"), s.Sum("count", SAME), table)
    encoded = (*counted, s.Formula("value", "count", "+", "encoding"), s.Sum("sum", SAME, "value"))
    assert loc(returning(*encoded)) == 3 + 3 + 1
    # A table that something else reads is no mere encoding.
    assert loc(returning(*encoded, s.Formula("other", "encoding", "+", 1))) == 3 + 3 + 1 + 5 + 1


def test_variables_are_named_for_what_they_do():
    previous = s.Attend("v2", s.Selector("v1", "v1", s.Relation("==", -1)), "token")
    program = name_variables(returning(TOKEN, s.Position("v1"), previous, s.Sum("v3", SAME)))
    names = [variable.name for variable in program.variables]
    assert names == ["token", "position", "previous_token", "count"]
