"""Correcting a learned text program: rules, edits and retraining."""

import itertools
import random

import pytest

import tprog
from tprog.program.syntax import Marks
from tprog.program.values import START
from tprog.support.errors import TprogWarning

RULES = ["ignore: thing", "small print -> ful"]


def stems(count):
    rng = random.Random(0)
    return ["".join(rng.choices("abcdeghkmoprst", k=5)) for _ in range(count)]


ENDINGS = [
    (f"a {stem}{end}", end) for stem, end in zip(stems(300), itertools.cycle(["ing", "ful"]))
]


def learn(examples, **options):
    return tprog.learn(examples, test="none", jobs=1, **options).program


def file_of(program):
    namespace = {"__name__": "program"}
    exec(program.to_python(), namespace)
    return namespace


@pytest.fixture(scope="module")
def corrected():
    return learn(ENDINGS, rules=RULES, min_confidence=0.8)


@pytest.fixture(scope="module")
def tagger():
    rng = random.Random(0)
    words = stems(300)
    examples = []
    for _ in range(120):
        names = [word.title() for word in rng.sample(words[:30], rng.randint(1, 2))]
        before = rng.sample(words[30:], rng.randint(0, 3))
        tags = ["O"] * len(before) + ["B-PER", "I-PER"][: len(names)]
        examples.append(([*before, *names, "left", "."], [*tags, "O", "O"]))
    return learn(examples)


def test_a_form_that_ignored_words_lack_keeps_its_name(corrected):
    masks = [each for each in corrected.variables if isinstance(each, tprog.language.Choose)]
    assert masks
    assert [each.name for each in masks] == [f"heeded_{each.otherwise}" for each in masks]


def test_the_file_holds_no_helper_that_it_never_calls(tagger):
    tagger = tagger.replace(tokenizer="whitespace", marks=Marks(("(",), (".",), ()))
    assert not {"before", "after"} & file_of(tagger).keys()


def test_an_edit_keeps_the_rules_in_the_header_and_reads_through_a_mask(corrected):
    mask = next(each.name for each in corrected.variables if each.name.startswith("heeded_suffix"))
    edited = corrected.set_entry("readout", {mask: "zzzz"}, {"ing": 900})
    assert edited.predict(["zzzz", "zzzz small print"]) == ["ing", "ful"]
    assert all(f"# Rule: {rule}\n" in edited.to_python() for rule in RULES)


def test_an_edited_tagger_still_gives_valid_tags(tagger):
    first, second = (word.title() for word in stems(2))
    assert tagger.predict([[first, second, "left"]]) == [["B-PER", "I-PER", "O"]]
    edited = tagger.set_entry("readout", {"shape": "Xx", "previous_shape": START}, {"O": 900})
    tags = file_of(edited)["run"]([first, second, "left"])
    assert tags[0] == "O"
    assert tags[1] != "I-PER"


def test_an_edit_of_a_taggers_bias_moves_both_votes_alike(tagger):
    at = tagger.labels.index("I-PER")
    edited = tagger.set_entry("readout", "bias", {"I-PER": tagger.readout.bias[at] + 1})
    assert edited.variable("tag").bias[at] == tagger.variable("tag").bias[at] + 1


def test_retraining_keeps_the_threshold_unless_given_another(corrected):
    assert file_of(learn(ENDINGS, init=corrected))["MIN_CONFIDENCE"] == 0.8
    assert "MIN_CONFIDENCE" not in file_of(learn(ENDINGS, init=corrected, min_confidence=0))


def test_rules_are_not_lost_in_silence():
    with pytest.warns(TprogWarning, match="--rules had no effect: the program is a constant"):
        learn(ENDINGS, rules=RULES, max_entries=3)


def test_the_file_refuses_a_text_in_place_of_its_tokens(corrected, tagger):
    for program, name in itertools.product([corrected, tagger], ["run", "probabilities"]):
        with pytest.raises(TypeError, match=r"such as tokenize\(text\)"):
            file_of(program)[name]("small print")
