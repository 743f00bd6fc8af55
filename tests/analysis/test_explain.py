import io
import json

import msgspec
import pytest
from rich.console import Console
from support.cases import cases
from support.written import FRAMED, NAMES, SENTIMENT, SORT, returning

from tprog.analysis.explain import explain
from tprog.program import syntax as s
from tprog.program.interpreter import predict
from tprog.program.values import END, START
from tprog.support.errors import TprogError

HOSTILE = ["</script><img src=x onerror=alert(1)>", "\x1b[31m", "[bold]x[/red]", ":smile:"]


def printed(explanation, width=100):
    console = Console(file=io.StringIO(), width=width)
    console.print(explanation)
    return console.file.getvalue()


def explained_cases():
    for _, program, inputs in cases(60):
        for tokens in inputs:
            if program.windowed or len(tokens) <= (program.max_length or len(tokens)):
                yield program, explain(program, tokens)


def test_contributions_add_up_exactly_to_the_scores():
    decisions = 0
    for program, explanation in explained_cases():
        assert explanation.answer == predict(program, [explanation.tokens])[0]
        json.dumps(msgspec.to_builtins(explanation))
        for decision in explanation.decisions if isinstance(program.readout, s.Scores) else ():
            votes = [[0] * len(program.labels), *(each.votes for each in decision.contributions)]
            assert list(map(sum, zip(*votes, strict=True))) == decision.scores
            assert sum(each.margin for each in decision.contributions) == decision.margin >= 0
            decisions += 1
    assert decisions > 500


def test_each_head_has_the_value_of_what_it_looked_at():
    for program, explanation in explained_cases():
        values = {variable.name: variable.values for variable in explanation.variables}
        for variable, shown in zip(program.variables, explanation.variables, strict=True):
            for value, columns in zip(shown.values, shown.looked_at or (), strict=False):
                found = [values[variable.value][at] if variable.value else 1 for at in columns]
                if isinstance(variable, s.Sum):
                    assert value == sum(found)
                else:
                    assert found in ([], [value])


def test_the_table_shows_values_markers_and_where_heads_looked():
    text = printed(explain(SORT, ["3", "1", "2"]))
    assert "1 ←2" in text
    assert "3 ←1-3" in text
    assert "Answer: 1 2 3" in text
    assert [column.token for column in explain(FRAMED, ["a"]).columns] == [START, "a", END]


def test_a_classifier_names_its_strongest_reason_first():
    explanation = explain(SENTIMENT, ["not", "good"])
    strongest = explanation.decisions[0].contributions[0]
    assert (strongest.values, strongest.column, strongest.margin) == (("not", "good"), 1, 6)
    assert "Why negative beat positive" in printed(explanation)


def test_a_long_input_continues_in_blocks_that_fit():
    words = [f"Word{i}" for i in range(40)]
    text = printed(explain(NAMES, words), width=60)
    assert max(map(len, text.splitlines())) <= 60
    assert all(text.split().count(word) >= 2 for word in words[:-1])


@pytest.mark.parametrize("kind", ["tagging", "classification"])
def test_hostile_text_stays_text(kind):
    token = s.Token("token", tuple(HOSTILE))
    votes = s.Weights.of("token", {word: [word == x for x in HOSTILE] for word in HOSTILE})
    program = returning(token, labels=HOSTILE).replace(
        readout=s.Scores((0,) * 4, (votes,)), kind=kind
    )
    explanation = explain(program, HOSTILE)
    text = printed(explanation, width=200)
    assert "\x1b" not in text
    assert all(word in text for word in (r"\x1b[31m", "[bold]x[/red]", ":smile:"))
    assert "<img" not in explanation._repr_html_()
    assert "&lt;img" in explanation._repr_html_()


def test_empty_input_is_explained_and_overlong_input_refused():
    assert "no labels" in printed(explain(SORT, []))
    assert "bias" in printed(explain(SENTIMENT, []))
    with pytest.raises(TprogError, match="at most 4 tokens"):
        explain(FRAMED, list("aaaaa"))
