"""What keeps a text program dependable: repeats, row order, rules, updates and valid tags."""

import itertools
import random

import pytest

import tprog
from tprog.api.options import with_tokenizer
from tprog.program import syntax as s
from tprog.settings import ReadOptions
from tprog.support.errors import TprogWarning


def learn(examples, **options):
    return tprog.learn(examples, test="none", jobs=1, **options)


def answers(program, sequences):
    """Those of the exported file, which the interpreter must share."""
    module = {}
    exec(program.to_python(), module)
    given = list(map(module["run"], sequences))
    assert given == program.predict(sequences)
    return given


def forms(program):
    return {v.form for v in program.variables if isinstance(v, s.Token | s.WordClass)}


@pytest.fixture(scope="module")
def reviews(prose):
    return prose.reviews(240)


@pytest.fixture(scope="module")
def topics(reviews):
    return learn(reviews)


@pytest.fixture(scope="module")
def endings(prose):
    """The label shows only in the ending of a word that never comes again."""
    rng = random.Random(0)
    labels = rng.choices(["ing", "ful"], k=120)
    return [([rng.choice(prose.filler[:9]), word + y], y) for word, y in zip(prose.filler, labels)]  # noqa: B905


def test_repeats_cast_no_more_votes(prose, topics):
    sea, law = prose.topics["sea"][0], prose.topics["law"][0]
    opening = prose.filler[:6]
    twice, often = topics.program.predict_proba(
        [[*opening, sea, *[law] * count] for count in (3, 30)]
    )
    assert list(twice) == list(often)


def test_a_text_without_a_known_word_gets_no_confidence(prose):
    program = learn(prose.reviews(90, known=slice(2))).program
    assert program.predict_proba([["unheard"], []]).max() < 0.6


def test_a_small_sample_of_many_classes_is_learned():
    examples = [
        ([f"word{number % 32}", f"no{number}"], f"intent{number % 32}") for number in range(40)
    ]
    with pytest.warns(TprogWarning, match="learned as classes"):
        assert learn(examples).program.predict([["word7"]]) == ["intent7"]


def test_shuffled_rows_give_the_same_file(reviews, topics):
    shuffled = random.Random(1).sample(reviews, len(reviews))
    assert learn(shuffled).program.to_python() == topics.program.to_python()


def test_small_data_is_cross_validated_and_the_front_shows_the_loss(topics):
    (chosen,) = (point for point in topics.metrics["front"] if point["chosen"])
    assert chosen["held_out"] == topics.metrics["cross_validated"] > 0.7
    assert 0 < chosen["loss"] < 0.3
    assert chosen["entries"] == topics.metrics["entries"]
    assert "on 240 examples" in topics.program.to_python()


def test_without_validation_data_only_folds_are_scored(prose):
    rng = random.Random(0)
    noise = [([word], rng.choice("ab")) for word in prose.filler[:40]]
    metrics = learn(noise).metrics
    assert metrics["cross_validated"] < 0.7
    assert metrics["train"]["accuracy"] == 1, "chance differences must not choose a near constant"


def test_whole_words_leaves_affixes_out(endings):
    assert answers(learn(endings).program, [["unhearding"], ["unheardful"]]) == ["ing", "ful"]
    assert forms(learn(endings, whole_words=True).program) <= {"lower", "shape"}


def test_an_ignored_word_votes_in_no_form(endings):
    program = learn(endings, rules=["ignore: Zzzing zzzful"]).program
    assert answers(program, [["unhearding"], ["unheardful"]]) == ["ing", "ful"]
    inputs = [["zzzing"], ["ZZZFUL"], []]
    assert len(set(answers(program, inputs))) == 1
    assert len(set(map(tuple, program.predict_proba(inputs)))) == 1


def test_a_phrase_decides_and_survives_retraining(prose, reviews, tmp_path):
    path = tmp_path / "rules.txt"
    path.write_text("# from support\r\n\r\nSmall Print -> law\r\n", encoding="utf-8-sig")
    first = learn(reviews[:200], rules=path).program
    sea = prose.topics["sea"][:9]
    for program in (first, learn(reviews, init=first).program):
        inputs = [[*sea, "small", "PRINT", "x"], [*sea, "print", "small"]]
        assert answers(program, inputs) == ["law", "sea"]
        assert program.variable("rule_word").vocabulary == ("small", "print")
        assert "# Rule: Small Print -> law" in program.to_python().split("import")[0]
    with pytest.warns(TprogWarning, match="--rules is not that of the saved program"):
        assert "Small Print" not in learn(reviews[:60], init=first, rules=[]).program.to_python()


def test_init_keeps_the_answers_and_learns_a_new_label(prose, reviews, topics):
    more = [(["orbit", word], "air") for word in prose.filler[:8]]
    program = learn([*reviews, *more], init=topics.program).program
    inputs = [tokens for tokens, _ in prose.reviews(200, seed=1)]
    pairs = zip(answers(program, inputs), topics.program.predict(inputs), strict=True)
    assert sum(new != old for new, old in pairs) <= 4
    assert answers(program, [["orbit"]]) == ["air"]


def test_init_warns_only_when_the_data_has_outgrown_the_program(reviews, topics, recwarn):
    learn(reviews, init=topics.program)
    assert not [each for each in recwarn if "--init" in str(each.message)]
    with pytest.warns(TprogWarning, match="from 30 examples, and there are now 240"):
        learn(reviews, init=learn(reviews[:30]).program)


def test_a_tagger_gives_only_valid_tags_and_holds_each_table_once(prose, tmp_path):
    result = learn(prose.sentences(150))
    rng = random.Random(0)
    words = [*prose.names[:5], "in", "inc", "Unheard", prose.filler[0]]
    tagged = answers(result.program, [rng.choices(words, k=8) for _ in range(300)])
    pairs = {pair for tags in tagged for pair in itertools.pairwise(["O", *tags])}
    continued = [(before, tag) for before, tag in pairs if tag.startswith("I-")]
    assert continued and all(before[2:] == tag[2:] for before, tag in continued)
    assert result.program.to_python().count("votes_for(shape, ") == 1
    result.program.save(tmp_path)
    assert (tmp_path / "model.json").read_text().count('"inputs":["shape"]') == 1
    assert tprog.load(tmp_path).readout == result.program.readout
    (chosen,) = (point for point in result.metrics["front"] if point["chosen"])
    assert chosen["loss"] == pytest.approx(1 - chosen["held_out"])


def test_a_tagger_splits_raw_text_as_its_data_was_split(prose):
    examples = [
        (["Mr.", "@", *tokens, "'s", "(", "3.5", ")", "."], ["O", "O", *tags, *"OOOOO"])
        for tokens, tags in prose.sentences(80)
    ]
    program = learn(examples).program
    module = {}
    exec(program.to_python(), module)
    text = "Mr. @ada's (3.5) in Oslo."
    tokens = ["Mr.", "@", "ada", "'s", "(", "3.5", ")", "in", "Oslo", "."]
    assert program.tokenize(text) == module["tokenize"](text) == tokens
    assert program.entities(text) == module["entities"](text) == [(20, 24, "LOC")]
    assert program.tokenize("Dr. Who left .") == ["Dr.", "Who", "left", "."]
    assert program.score(examples, tokenize="words")["accuracy"] > 0.9
    unmarked = with_tokenizer(program, ReadOptions(tokenize="whitespace"))
    assert unmarked.tokenize(text) == text.split()
