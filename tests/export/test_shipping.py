"""What a program that votes gives besides its labels: probabilities, spans and a threshold."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace
from support.cases import cases
from support.written import NAMES, SENTIMENT, SORT

import tprog
from tprog.analysis.edit import set_entry
from tprog.data.scores import score
from tprog.export.python import to_python
from tprog.program import syntax as s
from tprog.program.confidence import sure_answers, with_min_confidence
from tprog.program.entities import entity_spans
from tprog.program.interpreter import probabilities
from tprog.program.storage import from_json, to_json
from tprog.program.strongest import strongest_words
from tprog.support.errors import TprogError, TprogWarning

pytestmark = pytest.mark.filterwarnings("ignore:this program was not learned on")


def load(program):
    namespace = {"__name__": "program"}
    exec(to_python(program), namespace)
    return namespace


def test_probabilities_and_thresholds_agree_with_the_interpreter():
    unsure = 0
    for name, program, inputs in cases(generated=120):
        if not isinstance(program.readout, s.Scores):
            assert "def probabilities" not in to_python(program)
            continue
        careful = with_min_confidence(program, 0.61)
        file = load(careful)
        inputs = [tokens for tokens in inputs if not program.refuses(len(tokens))]
        for tokens, expected in zip(inputs, probabilities(program, inputs), strict=True):
            given = file["probabilities"](tokens)
            rows = given if program.kind == "tagging" else [given]
            flat = [chance for row in rows for chance in row.values()]
            assert np.allclose(flat, expected.ravel()), name
        answers = repr(sure_answers(careful, inputs))
        assert repr(list(map(file["run"], inputs))) == answers, name
        unsure += answers.count("None")
    assert unsure


@pytest.mark.parametrize("pooling", ["sum", "mean", "once"])
def test_large_tables_are_packed_and_give_the_same_probabilities(pooling):
    rng = random.Random(0)
    words = tuple(f"w{number}" for number in range(900))
    votes = s.Weights.of("word", {word: rng.choices(range(-99, 99), k=6) for word in words})
    program = SENTIMENT.replace(
        variables=[s.Token("word", words)],
        readout=s.Scores((3, -2, 0, 0, 1, 0), (votes,), 50, pooling),
        labels="abcdef",
    )
    program = set_entry(program, "readout", {"word": "w1"}, {"a": 2**20, "b": -(2**20)})
    file = load(program)
    assert "tally_packed" in file
    inputs = [rng.choices([*words[:9], "other"], k=length) for length in range(12)]
    inputs.append(["w1"] * 3000)
    given = [list(file["probabilities"](tokens).values()) for tokens in inputs]
    assert np.allclose(given, probabilities(program, inputs))


def test_labels_that_are_one_key_stay_apart():
    run = load(SENTIMENT.replace(labels=(1, True)))["run"]
    assert repr([run(["bad"]), run(["good"])]) == "[1, True]"


@pytest.mark.parametrize(
    ("program", "shown"), [(SENTIMENT, "unsure\nnegative\n"), (NAMES, "unsure\nunsure unsure\n")]
)
def test_the_script_says_unsure(program, shown):
    command = [sys.executable, "-I", "-c", to_python(with_min_confidence(program, 0.8))]
    done = subprocess.run(command, input="so\nbad bad\n", capture_output=True, text=True)
    assert done.stdout == shown


def test_a_threshold_is_saved_in_format_2_and_other_exports_say_that_they_ignore_it():
    text = to_json(with_min_confidence(SENTIMENT, 0.8))
    assert json.loads(text)["format_version"] == 2
    program = from_json(text, tprog.Program)
    assert program.predict(["so", "bad"]) == [None, "negative"]
    assert json.loads(to_json(with_min_confidence(program, 0)))["format_version"] == 1
    for export in (program.to_rasp, lambda: program.to_weights(3), lambda: program.to_softmax(3)):
        with pytest.warns(TprogWarning, match="even below --min-confidence 0.8"):
            export()
    with pytest.raises(TprogError, match="casts no votes"):
        with_min_confidence(SORT, 0.5)


def test_entities_are_found_in_raw_text():
    text = "😀 see\u200b Ada  Byron, or Ada."
    spans = tprog.Program._of(NAMES).entities(text)
    assert [(text[start:end], kind) for start, end, kind in spans] == [
        ("Ada  Byron", "PER"),
        ("Ada", "PER"),
    ]
    assert load(NAMES)["entities"](text) == spans
    with pytest.raises(TprogError, match="Only a tagger"):
        tprog.Program._of(SENTIMENT).entities(text)


def test_spans_are_the_entities_that_are_scored():
    rng = random.Random(0)
    choices = ["O", *(f"{place}-{kind}" for place in "BIESLUM" for kind in "XY")]
    for _ in range(100):
        tags = ["B-X", *rng.choices(choices, k=7)]
        plain = ["O"] * len(tags)
        for start, end, kind in entity_spans("a" * len(tags), ["a"] * len(tags), tags):
            plain[start:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - start - 1)]
        assert score("tagging", [tags], [plain]).f1 == 1


def test_an_equal_table_is_written_once():
    shapes = s.Weights.of("shape", {"Xx": (0, 777, 0)})
    guess = s.Vote("guess", NAMES.labels, (1, 0, 0), (shapes,))
    terms = (shapes, s.Weights.of("guess", {"B-PER": (0, 0, 900)}))
    program = NAMES.replace(
        variables=(NAMES.variables[0], guess), readout=replace(NAMES.readout, terms=terms)
    )
    assert to_python(program).count('{"B-PER": 777}') == 1
    assert load(program)["run"](["Ada", "ran"]) == ["I-PER", "O"]


def test_the_file_opens_with_the_strongest_words_through_all_their_forms():
    prefix = s.Token("prefix", ("fin", "awf"), "prefix3")
    terms = (*SENTIMENT.readout.terms, s.Weights.of("prefix", {"fin": (0, 2), "awf": (1, 0)}))
    program = SENTIMENT.replace(
        variables=(*SENTIMENT.variables, prefix), readout=replace(SENTIMENT.readout, terms=terms)
    )
    leads = {label: [(w.shown, w.lead) for w in words] for label, words in strongest_words(program)}
    assert leads == {"negative": [("bad", 3), ("awf*", 1)], "positive": [("fine", 5), ("good", 3)]}
    source = to_python(program)
    assert source.index("#   positive: fine good\n") < source.index("def run")


@pytest.fixture(scope="module")
def newswire():
    """A tagger learned from tokens that hold only ASCII, as those of CoNLL do."""
    rng = random.Random(0)
    filler = ["".join(rng.choices("abcdefgh", k=4)) for _ in range(300)]
    examples = []
    for _ in range(80):
        mark = rng.choice(['"', "'", "'s", "n't", ",", "U.N."])
        tokens = [*rng.sample(filler, rng.randint(1, 12)), rng.choice(["Oslo", "Lima"]), mark, "."]
        rng.shuffle(tokens)
        examples.append((tokens, ["B-LOC" if t in ("Oslo", "Lima") else "O" for t in tokens]))
    return tprog.learn(examples, jobs=1).program


@pytest.mark.parametrize(
    "text",
    [
        "we left “Oslo” for ‘Lima’.",
        "we left 'Oslo' for **Lima**",
        "\ufeffOslo\u200b and\r\nLima’s old town…",
        "Oslo😀❤\ufe0f then—Lima",
        "and , we left Oslo. then Lima, then the town.",
    ],
)
def test_marks_that_the_data_never_showed_do_not_hide_an_entity(newswire, text):
    spans = load(newswire)["entities"](text)
    assert spans == newswire.entities(text)
    assert [text[start:end] for start, end, _ in spans] == ["Oslo", "Lima"]
