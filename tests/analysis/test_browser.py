import json
import random
from typing import get_args

import msgspec
import pytest
from analysis.reports import HOSTILE, critic, hostile, router, sorter, with_results
from support.cases import REFUSED, cases, interpreted
from support.generated import AWKWARD
from support.written import FRAMED, NAMES, SENTIMENT, SORT, sorting

from tprog.analysis.explain import explain
from tprog.export.python import to_python
from tprog.program import syntax as s
from tprog.program.confidence import sure_answers, with_min_confidence
from tprog.program.program import Program
from tprog.program.text import TOKENIZERS, Form, token_form

# Arguments and results travel as JSON text, which keeps every string and type as it is.
RUN = """(text) => {
  const [program, inputs] = JSON.parse(text);
  const machine = new Machine(program);
  return JSON.stringify(inputs.map((tokens) => {
    try {
      const { answer, lookedAt, decisions } = machine.run(tokens);
      return { answer, lookedAt: [...lookedAt], scores: decisions.map((d) => d.scores ?? []) };
    } catch (error) {
      return { refusal: error.message };
    }
  }));
}"""
TEXTS = (
    *AWKWARD,
    "Don't stop\u00a0at 3.14, O'Neil-2!", "cafe\u0301 \u0301x",
    "नमस्ते दुनिया १२३", "می\u200cخواهم \u200cx",
    "ΟΔΟΣ ǅ ß ²½Ⅷ", "a\x1cb\x85c\ufeffd\u200be\x00f", "👩\u200d💻 𝐀𝐁", "你好，世界。", " 312 ",
)  # fmt: skip


def test_the_script_agrees_with_the_interpreter(open_report):
    page = open_report(SORT)
    astral = ("astral", sorting(("\uff21", "😀", "a", "ab")), [["😀", "ab", "\uff21", "a"]])
    for name, program, inputs in (*cases(120), astral):
        results = json.loads(page.evaluate(RUN, json.dumps([msgspec.to_builtins(program), inputs])))
        outcomes = [
            repr(each["answer"]) if "answer" in each else f"{REFUSED}: {each['refusal']}"
            for each in results
        ]
        assert outcomes == interpreted(program, inputs), name
        if "answer" in results[-1]:
            expected = explain(program, inputs[-1])
            heads = [[v.name, v.looked_at] for v in expected.variables if v.looked_at is not None]
            assert results[-1]["lookedAt"] == heads, name
            assert results[-1]["scores"] == [each.scores for each in expected.decisions], name


def test_the_page_warns_of_a_token_that_the_program_never_saw(open_report):
    page = open_report(SORT)
    page.fill("#input", "3 x 1")
    assert "not learned on 'x'" in page.inner_text("#unseen")
    page.fill("#input", "3 1")
    assert page.is_hidden("#unseen")


def test_the_script_reads_text_as_python_does(open_report):
    page = open_report(SORT)
    rng = random.Random(0)
    mixed = ["".join(rng.choices("a1字𝐀\u0301\u200c\u200d\ufeff\0, ", k=6)) for _ in range(500)]
    texts = [*TEXTS, *mixed]
    for name, split in TOKENIZERS.items():
        script = "([name, texts]) => texts.map((text) => TOKENIZERS[name](text))"
        assert page.evaluate(script, [name, texts]) == list(map(split, texts)), name
    for form in get_args(Form):
        script = "([form, texts]) => texts.map((text) => tokenForm(text, form))"
        expected = [token_form(text, form) for text in TEXTS]
        assert page.evaluate(script, [form, list(TEXTS)]) == expected, form


def test_the_script_splits_a_very_long_unspaced_run(open_report):
    script = "(n) => TOKENIZERS.words('字'.repeat(n) + ',𝐀').map((token) => token.length)"
    assert open_report(SORT).evaluate(script, 10_000_000) == [10_000_000, 1, 2]


def test_the_script_refuses_a_construct_that_it_does_not_know(open_report):
    selector = s.Selector("count", "count", s.Relation("<", prefer="smallest"), "before")
    variables = [
        s.Position("position"),
        s.Sum("count", s.Selector(0, "position", s.Relation("any"))),
        s.Attend("found", selector, "position"),
        s.Formula("more", "found", "+", 1),
    ]
    readout = s.Scores((0,), (s.Weights.of("found", {1: [1]}), s.Linear("more", (1,))))
    program = Program(variables=variables, readout=readout, labels=["a"])
    page = open_report(SORT)
    for known in ("sum", "relation", "weights", "linear", "scores", "before", "<", "+", "smallest"):
        text = json.dumps(msgspec.to_builtins(program)).replace(f'"{known}"', '"novel"')
        with pytest.raises(Exception, match=r"unknown \w+: novel"):
            page.evaluate("(text) => new Machine(JSON.parse(text)).run(['a'])", text)


def test_the_page_of_any_program_opens_and_answers(open_report):
    for name, program, _ in list(cases(6))[-8:]:
        page = open_report(program)
        page.fill("#input", "")
        page.fill("#input", "a")
        expected = explain(program, ["a"])
        assert page.locator("#trace .values").count() == len(expected.variables), name
        assert page.locator("#answer .label").count() == 1, name


def test_typing_shows_the_variables_and_arrows_at_once(open_report):
    page = open_report(*sorter())
    page.fill("#input", "4 0 2")
    assert page.inner_text("#answer").split() == ["0", "2", "4"]
    assert page.locator("[data-name=rank] .values td").all_inner_texts() == ["3", "1", "2"]
    assert page.locator("[data-name=answer] .arrow").count() == 3
    page.click("[data-name=answer] button")
    assert page.locator("[data-name=answer] .arrow").count() == 0


def test_input_that_is_too_long_gets_a_reason(open_report):
    page = open_report(FRAMED)
    page.fill("#input", "a b c a b")
    assert "at most 4 tokens" in page.inner_text("#answer")
    page.fill("#input", "a b")
    assert page.inner_text("#answer").split() == ["b", "none"]


def test_the_keyboard_chooses_tokens_and_variables(open_report):
    page = open_report(NAMES)
    page.fill("#input", "see Ada Byron go")
    page.focus("#trace [aria-pressed=true]")
    assert "Why B-PER beat O at Ada" in page.inner_text("#why")
    page.keyboard.press("ArrowRight")
    assert "Why I-PER beat B-PER at Byron, by 1 vote" in page.inner_text("#why")
    assert page.locator("#why .amount").all_inner_texts() == ["+3", "-2"]
    page.focus("#graph [tabindex='0']")
    page.keyboard.press("Enter")
    assert "shape = " in page.inner_text("#code .lit")
    page.keyboard.press("ArrowDown")
    assert "suffix = " in page.inner_text("#code .lit")


def test_the_code_points_back_at_the_graph_and_can_be_saved(open_report):
    page = open_report(*sorter())
    page.click("#code [data-variable=rank]")
    assert page.get_attribute("#graph [aria-pressed=true]", "data-variable") == "rank"
    assert page.locator("#edges .lit").count() == 2
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text(encoding="utf-8") == to_python(SORT)


def test_words_can_be_searched_and_an_error_explained(open_report):
    page = open_report(*critic())
    assert page.locator("#word-classes .card").count() == 2
    page.fill("#word-search", "FINE")
    assert page.inner_text("#word-classes").split() == ["happy", "mood", "fine"]
    page.click("#mistakes button")
    assert page.input_value("#input") == "Confidential bad news"
    assert "Why negative beat positive, by 4 votes" in page.inner_text("#why")


def test_weighted_words_are_grouped_by_what_they_vote_for(open_report):
    weights = {f"word{i}": (i, 0) if i % 2 else (0, -i) for i in range(1, 101)}
    program = SENTIMENT.replace(
        variables=(s.Token("word", tuple(weights)),),
        readout=s.Scores((0, 0), (s.Weights.of("word", weights),)),
    )
    page = open_report(program)
    first, second = page.locator("#word-classes .card").all()
    assert first.inner_text().split()[:4] == ["for", "negative", "50", "word99"]
    assert second.inner_text().split()[:4] == ["against", "positive", "50", "word100"]
    first.locator("button").click()
    assert first.locator("bdi").count() == 50


@pytest.mark.parametrize("kind", ["tagging", "classification"])
def test_hostile_text_stays_text(open_report, kind):
    page = open_report(*hostile(kind))
    for section in ("#try", "#program", "#scores", "#words", "#errors", "footer"):
        assert HOSTILE[0] in page.text_content(section), section
    assert page.locator("img, [onclick]").count() == 0
    assert page.locator("script").count() == 2


def test_the_page_fits_a_phone_and_follows_the_theme(open_report):
    page = open_report(*hostile("tagging"))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light


PHONE = {"width": 360, "height": 640}
# Whether the middle of the element is on the screen, with nothing over it.
IS_IN_SIGHT = """(element) => {
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def test_a_variable_opens_to_its_table_with_the_entry_in_use_marked(open_report):
    moves = {(0, "a"): 1, (1, "a"): 0}
    variables = (
        s.Token("token", ("a", "b")),
        s.Position("position"),
        s.Scan.of("odd", "token", moves, 0),
        s.Scan.of("odd_after", "token", moves, 0, backward=True, inclusive=False),
        s.Intervals("part", ("position",), ((2, 4),), ("early", "middle", "late")),
        s.Table.of("answer", ("odd", "part"), {(1, "middle"): "yes"}, "no"),
    )
    readout = s.Return("answer", "no")
    page = open_report(Program(variables=variables, readout=readout, labels=("no", "yes")))
    page.fill("#input", "a b a a")
    for name in ("odd_after", "part", "answer"):
        page.click(f"[data-name={name}] button")
    used = {
        1: ["otherwise → unchanged", "otherwise → unchanged", "2 to 3 → middle", "1, middle → yes"],
        2: ["1, a → 0", "1, a → 0", "2 to 3 → middle", "otherwise → no"],
        3: ["0, a → 1", "0, a → 1", "≥ 4 → late", "otherwise → no"],
    }
    for column, rules in used.items():
        page.locator("#trace thead button").nth(column).click()
        assert page.locator("#trace mark").all_inner_texts() == rules
    page.click("#graph [data-variable=answer]")
    assert "1, middle → yes" in page.inner_text("#about")


def test_every_variable_of_any_program_opens(open_report):
    for name, program, _ in list(cases(6))[-8:]:
        page = open_report(program)
        page.evaluate("all('#trace [aria-expanded=false]').forEach((name) => name.click())")
        assert page.locator("#trace .meaning").count() == len(program.variables), name


def test_a_cell_lists_its_errors_and_why_compares_with_the_right_label(open_report):
    page = open_report(*router())
    assert "rare" not in page.inner_text("#mistakes")
    page.click("#confusion [title='travel taken for bank']")
    assert page.inner_text("#mistakes").split() == ["rare", "paying", "bank", "travel", "Why?"]
    page.click("#mistakes button:visible")
    assert "Why bank beat travel, by 9 votes" in page.inner_text("#why")
    assert page.inner_text("#expected").strip() == "travel"
    page.fill("#input", "paying")
    assert "Why bank beat food, by 5 votes" in page.inner_text("#why")
    assert page.is_hidden("#expected")


def test_a_search_shows_the_votes_of_every_form_of_a_word(open_report):
    page = open_report(*router())
    page.fill("#word-search", "Paying")
    assert [text.split() for text in page.locator("#word-votes li").all_inner_texts()] == [
        ["its", "own", "forms,", "in", "all", "+7", "bank", "+2", "food", "-2", "travel"],
        ["word", "=", "paying", "+7", "bank"],
        ["ending", "=", "ing", "+2", "food", "-2", "travel"],
        ["previous", "=", "paying,", "word", "=", "lunch", "+3", "food"],
    ]
    page.fill("#word-search", "unlisting")
    assert "ending = ing" in page.inner_text("#word-votes")
    page.fill("#word-search", "zzz")
    assert "No vote is listed for zzz" in page.inner_text("#word-votes")


def test_a_search_shows_a_phrase_for_its_own_words_only(open_report):
    program = router()[0]
    phrase = s.Occurrences("lunch_abroad", "word", (("lunch", "abroad"),), at_end=True)
    terms = (*program.readout.terms, s.Weights.of("lunch_abroad", {1: (0, 0, 900)}))
    page = open_report(
        program.replace(variables=(*program.variables, phrase), readout=s.Scores((0, 0, 0), terms))
    )
    page.fill("#word-search", "Lunch")
    assert "+900 travel" in page.inner_text("#word-votes")
    assert "+900" not in "".join(page.locator("#word-votes .total").all_inner_texts())
    page.fill("#word-search", "paying")
    assert "lunch_abroad" not in page.inner_text("#word-votes")


def test_entities_are_marked_on_their_words(open_report):
    tokens = ["see", "Ada", "Byron", "go"]
    page = open_report(*with_results(NAMES, [tokens], [[None, "B-PER", "B-PER", "O"]]))
    page.click("#mistakes button")
    assert page.locator("#entities mark").all_inner_texts() == ["Ada Byron PER"]
    assert page.locator("#expected mark").all_inner_texts() == ["Ada PER", "Byron PER"]
    assert "The right label is B-PER" in page.inner_text("#why")


def test_the_input_and_the_place_outlast_back_and_reload(open_report):
    page = open_report(*router())
    page.fill("#input", "lunch abroad")
    page.locator("#trace thead button").last.click()
    page.click("nav [href='#errors']")
    page.reload()
    assert page.input_value("#input") == "lunch abroad"
    assert "abroad" in page.inner_text("#trace [aria-pressed=true]")
    page.click("#confusion [title='travel taken for bank']")
    place = page.evaluate("scrollY")
    page.click("#mistakes button:visible")
    page.reload()
    assert "Why bank beat travel" in page.inner_text("#why")
    page.go_back()
    page.wait_for_function("(place) => scrollY === place", arg=place)
    assert page.input_value("#input") == "lunch abroad"
    assert "travel taken for bank" in page.inner_text("#mistakes-title")
    assert "lunch" not in page.url


def test_on_a_phone_the_focus_and_the_explanation_stay_in_sight(open_report):
    page = open_report(NAMES)
    page.set_viewport_size(PHONE)
    page.fill("#input", "see Ada Byron go and see Grace Hopper go")
    page.locator("#trace thead button").first.click()
    assert page.locator("#why li").last.evaluate(IS_IN_SIGHT)
    for key in ["ArrowRight"] * 8 + ["ArrowLeft"] * 8 + ["Tab"] * 12 + ["Shift+Tab"] * 12:
        page.keyboard.press(key)
        if page.locator("button:focus").count():
            assert page.locator(":focus").evaluate(IS_IN_SIGHT), key


def test_the_page_opens_with_the_strongest_words_which_lead_to_their_votes(open_report):
    page = open_report(*router())
    assert page.locator("section").first.locator("dd").first.inner_text().split() == [
        "paying",
        "+5",
    ]
    page.click("#strongest [data-word=lunch]")
    assert "+20 food" in page.inner_text("#word-votes")


def test_the_page_is_unsure_where_the_program_is(open_report):
    program = with_min_confidence(router()[0], 0.97)
    page = open_report(program)
    texts = ["lunch", "abroad", "zzz"]
    assert sure_answers(program, [[text] for text in texts]) == ["food", None, None]
    for text, answer in zip(texts, ["food", "unsure", "unsure"], strict=True):
        page.fill("#input", text)
        assert page.inner_text("#answer").strip() == answer


def test_an_error_of_a_transducer_shows_the_right_output(open_report):
    program = next(each for _, each, _ in cases(0) if each.kind == "transduction")
    page = open_report(*with_results(program, [["a", "a"]], [["x", "y", "z"]]))
    page.click("#mistakes button")
    assert page.inner_text("#expected").strip() == program.gap.join("xyz")
