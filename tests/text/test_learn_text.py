import itertools
import random

import numpy as np
import pytest
from support.learners import selected

from tprog.data.dataset import Dataset, Problem
from tprog.data.labels import count_labels
from tprog.data.scores import evaluate
from tprog.export.python import to_python
from tprog.learners.base import Context
from tprog.learners.text.classes import group_words
from tprog.learners.text.learn import learn
from tprog.program import syntax as s
from tprog.program.interpreter import predict, probabilities
from tprog.program.size import entries
from tprog.settings import Settings, Vectors
from tprog.support.errors import TprogError
from tprog.support.monitor import Monitor


def dataset(examples):
    sequences, targets = zip(*examples, strict=True)
    kind = "tagging" if isinstance(targets[0], list) else "classification"
    return Dataset(kind, [list(tokens) for tokens in sequences], list(targets))


def learned(examples, causal=False, monitor=None, vectors=None, **settings):
    whole, cut = dataset(examples), len(examples) * 9 // 10
    train, valid = whole.take(range(cut)), whole.take(range(cut, len(whole)))
    labels = tuple(label for label, _ in count_labels(whole))
    problem = Problem(train, valid, labels, causal)
    return selected(
        learn, problem, Settings(**settings), monitor or Monitor(), Context(vectors=vectors)
    )


def accuracy(program, examples):
    return evaluate(program, dataset(examples)).accuracy


@pytest.fixture(scope="module")
def topics(prose):
    return learned(prose.reviews(600))


def test_a_classifier_keeps_the_telling_words_and_little_else(prose, topics):
    for program in (topics.best, topics.refitted):
        assert accuracy(program, prose.reviews(300, seed=1)) >= 0.97
        assert entries(program) < 400


def test_word_classes_are_named_for_their_vote(prose, topics):
    (variable,) = (v for v in topics.best.variables if isinstance(v, s.WordClass))
    name_of = {word: name for name, words in variable.classes for word in words}
    for topic, words in prose.topics.items():
        assert sum(name_of.get(word, "").startswith(f"{topic} +") for word in words) >= 35


def test_many_words_with_small_votes_for_two_labels_get_classes():
    """Rounding then loses more than an entry costs, with classes or without."""
    for seed in range(5):
        rng = np.random.default_rng(seed)
        votes = rng.laplace(0, 1.7, (20_000, 1, 1)) * [1, -1]
        stakes = rng.lognormal(-1, 1, (20_000, 1, 1)) * [1, 1]
        assert group_words(votes, stakes, 0.04, seed) is not None


def test_a_clear_label_outweighs_more_that_the_teacher_doubted(prose):
    examples = [(["hm", word], "sea") for word in prose.filler[:30]]
    examples += [(["hm", word], "art") for word in prose.filler[30:50]]
    clarity = {tuple(tokens): 0.2 if label == "sea" else 2.2 for tokens, label in examples}
    data = dataset(examples)
    for known, expected in (({}, "sea"), (clarity, "art")):
        problem = Problem(data, data.take([]), ("art", "sea"), clarity=known)
        best, *_ = learn(problem, Settings(), Monitor())
        assert predict(best.program, [["hm"]]) == [expected]


def test_the_front_rises_from_a_constant(prose, topics):
    sizes = list(map(entries, topics.front))
    scores = [accuracy(program, prose.reviews(600)[540:]) for program in topics.front]
    assert sizes[0] == 1 and len(sizes) >= 4
    assert sizes == sorted(set(sizes)) and scores == sorted(set(scores))


def test_the_exported_file_agrees_and_answers_anything(prose, topics):
    module = {}
    exec(to_python(topics.refitted), module)
    inputs = [[], ["unheard", "of"], ["x"] * 5_000, *(x for x, _ in prose.reviews(50, seed=2))]
    assert list(map(module["run"], inputs)) == predict(topics.refitted, inputs)


def test_one_seed_gives_one_program_whatever_the_jobs(prose, topics):
    assert learned(prose.reviews(600), jobs=3) == topics


@pytest.mark.parametrize(("limit", "least"), [(1, 0.25), (12, 0.3), (100, 0.8)])
def test_every_program_respects_max_entries(prose, limit, least):
    found = learned(prose.reviews(300), max_entries=limit)
    assert all(
        entries(p) <= limit for p in (found.best, found.refitted or found.best, *found.front)
    )
    assert accuracy(found.best, prose.reviews(300, seed=1)) >= least


def test_only_the_refitted_program_learns_from_validation_data(prose):
    found = learned([*prose.reviews(270), *[(["kraken"], "sea"), (["sonnet"], "art")] * 15])
    assert "kraken" not in to_python(found.best)
    assert predict(found.refitted, [["kraken"], ["sonnet"]]) == ["sea", "art"]


def test_vectors_carry_votes_to_words_that_the_data_lacks(prose):
    words = [*itertools.chain(*prose.topics.values()), *prose.filler]
    matrix = np.random.default_rng(0).normal(0, 0.15, (len(words), 12)).astype(np.float32)
    matrix[np.arange(120), np.arange(120) // 40] += 1
    found = learned(prose.reviews(120, known=slice(30)), vectors=Vectors(words, matrix))
    assert accuracy(found.best, prose.reviews(200, seed=1, known=slice(30, 40))) >= 0.8


def test_vectors_carry_votes_in_the_opening_too(prose):
    """Every text has words of all topics, and only the first of them tells the label."""
    words = [*itertools.chain(*prose.topics.values()), *prose.filler]
    matrix = np.random.default_rng(0).normal(0, 0.15, (len(words), 12)).astype(np.float32)
    matrix[np.arange(120), np.arange(120) // 40] += 1
    rng = random.Random(0)

    def texts(count, known):
        for _ in range(count):
            order = rng.sample(list(prose.topics), len(prose.topics))
            first, *others = (rng.choice(prose.topics[topic][known]) for topic in order)
            yield [first, *rng.choices(prose.filler, k=5), *others], order[0]

    found = learned(list(texts(200, slice(30))), vectors=Vectors(words, matrix))
    assert accuracy(found.best, list(texts(200, slice(30, 40)))) >= 0.8


def test_the_first_words_that_are_not_stop_words_vote_again(prose):
    """Every text has words of all topics. The first tells the label, wherever it stands."""
    rng = random.Random(0)
    stops = prose.filler[:4]
    rare = {topic: [w + end for w in ws for end in "abcd"] for topic, ws in prose.topics.items()}

    def texts(count):
        for _ in range(count):
            order = rng.sample(list(rare), len(rare))
            tokens = []
            for topic in order:
                tokens += [*rng.choices(stops, k=rng.randint(1, 9)), rng.choice(rare[topic])]
            yield tokens, order[0]

    program = learned(list(texts(3_400))).best
    test = list(texts(200))
    assert accuracy(program, test) >= 0.95
    assert accuracy(program, [(["“", *tokens], label) for tokens, label in test]) >= 0.95
    module = {}
    exec(to_python(program), module)
    inputs = [[], stops, ["unheard"], *(tokens for tokens, _ in test)]
    assert list(map(module["run"], inputs)) == predict(program, inputs)


def test_fragments_show_which_word_a_label_comes_from():
    """In whole texts each word of a pair goes with the label as well as the other."""
    pairs = [(f"fine{i}", f"thing{i}") for i in range(20)]
    examples = [(list(pair), "good") for pair in pairs] + [(["dull"], "bad")] * 20
    fragments = {pair: [(pair[:1], "good"), (pair[1:], "bad")] for pair in pairs}
    data = dataset(examples)
    for given, expected in (({}, "good"), (fragments, "bad")):
        problem = Problem(data, data.take([]), ("bad", "good"), fragments=given)
        best, *_ = learn(problem, Settings(whole_words=True), Monitor())
        assert predict(best.program, [["fine3"], ["thing3"]]) == ["good", expected]


def test_fragments_of_a_held_out_text_do_not_betray_its_label(prose):
    rng = random.Random(0)
    data = dataset([([word, "x"], rng.choice("ab")) for word in prose.filler[:200]])
    examples = zip(data.sequences, data.targets, strict=True)
    fragments = {tuple(tokens): [((tokens[0],), label)] for tokens, label in examples}
    train, valid = data.take(range(150)), data.take(range(150, 200))
    best, *_ = learn(Problem(train, valid, ("a", "b"), fragments=fragments), Settings(), Monitor())
    assert best.held_out.score < 0.65
    assert evaluate(best.refitted, valid).accuracy > 0.9


def test_probabilities_match_the_noise_in_the_labels(prose):
    rng = random.Random(0)
    noisy = [
        (x, y if rng.random() < 0.7 else rng.choice(list(prose.topics)))
        for x, y in prose.reviews(1_400)
    ]
    program = learned(noisy[:1_000]).best
    confidence = np.max(probabilities(program, [x for x, _ in noisy[1_000:]]), axis=1).mean()
    assert confidence == pytest.approx(accuracy(program, noisy[1_000:]), abs=0.08)


def test_word_order_is_learned_through_pairs(prose):
    rng, examples = random.Random(0), []
    for good, negated in (rng.choices([True, False], k=2) for _ in range(400)):
        phrase = (
            ["not", "good" if good else "bad"] if negated else ["good" if good else "bad", "not"]
        )
        examples.append(
            ([*rng.choices(prose.filler, k=7), *phrase, rng.choice(prose.filler)], good != negated)
        )
    assert accuracy(learned(examples[:300]).best, examples[300:]) == 1


def test_a_motif_is_found_anywhere_in_a_string():
    rng, examples = random.Random(0), []
    for _ in range(500):
        bases, at = "".join(rng.choices("ACGT", k=16)), rng.randrange(17)
        bases = bases[:at] + rng.choice(["GATTAC", "ATGCTA"]) + bases[at:]
        examples.append((bases, "GATTAC" in bases))
    assert accuracy(learned(examples[:300]).best, examples[300:]) >= 0.97


def test_a_fixed_layout_is_read_by_position():
    rng = random.Random(0)
    codes = ["".join(rng.choices("0123456789", k=8)) for _ in range(500)]
    examples = [(code, int(code[2]) % 3) for code in codes]
    program = learned(examples[:400]).best
    assert accuracy(program, examples[400:]) == 1
    assert entries(program) < 60


def test_a_tagger_uses_shape_and_neighbours(prose):
    program = learned(prose.sentences(400)).refitted
    assert evaluate(program, dataset(prose.sentences(200, seed=1))).f1 >= 0.97
    assert predict(program, [["in", "Atlantis"], []]) == [["O", "B-LOC"], []]


def test_a_tagger_knows_a_name_from_its_vector_in_any_case(prose):
    rng = random.Random(0)
    names = {"B-PER": prose.topics["art"], "B-LOC": prose.topics["sea"]}

    def sentences(count, known, spelling):
        examples = []
        for tag in rng.choices(list(names), k=count):
            before, after = rng.choices(prose.filler, k=2)
            name = spelling(rng.choice(names[tag][known]))
            examples.append(([before, name, after], ["O", tag, "O"]))
        return examples

    words = [*map(str.title, itertools.chain(*names.values())), *prose.filler]
    matrix = np.random.default_rng(0).normal(0, 0.1, (len(words), 12)).astype(np.float32)
    matrix[np.arange(80), np.arange(80) // 40] += 1
    examples = sentences(60, slice(25), str.upper) + sentences(140, slice(25), str.title)
    program = learned(examples, vectors=Vectors(words, matrix)).best
    for spelling in (str.title, str.upper):
        assert evaluate(program, dataset(sentences(60, slice(25, 40), spelling))).f1 >= 0.9


def test_a_word_that_is_common_in_lower_case_is_no_name_when_capitalised(prose):
    rng = random.Random(0)
    names = ("".join(rng.choices("abcdefgh", k=6)).title() for _ in itertools.count())

    def sentences(count, capitalised):
        for is_name in rng.choices([True, False], k=count):
            word = next(names) if is_name else rng.choice(capitalised).title()
            tokens = [*rng.choices(common, k=3), word, *rng.choices(common, k=3)]
            yield tokens, ["O"] * 3 + ["B-PER" if is_name else "O"] + ["O"] * 3

    common = [next(names).lower() for _ in range(150)]
    program = learned(list(sentences(400, common[:100]))).best
    assert evaluate(program, dataset(list(sentences(200, common[100:])))).f1 >= 0.95


def test_a_causal_tagger_ignores_later_tokens(prose):
    found = learned(prose.sentences(200), causal=True)
    sentences = [tokens for tokens, _ in prose.sentences(60, seed=1)]
    for program in (found.best, found.refitted):
        for size in (1, 2, 3):
            whole = [tags[:size] for tags in predict(program, sentences)]
            assert predict(program, [tokens[:size] for tokens in sentences]) == whole


def test_neighbours_guesses_reach_further_than_the_words_do(prose):
    rng, examples = random.Random(0), []
    for topic in rng.choices(list(prose.topics), k=300):
        words = [rng.choice(prose.filler) for _ in range(12)]
        for at in rng.sample(range(12), 3):
            words[at] = rng.choice(prose.topics[topic][:5])
        examples.append((words, [topic] * 12))
    program = learned(examples[:200]).best
    assert any(isinstance(variable, s.Vote) for variable in program.variables)
    assert accuracy(program, examples[200:]) >= 0.85


def test_a_guess_is_paired_with_its_neighbours_where_that_finds_more_entities(prose):
    """After a firm, a person's name is a place and a place's a person: no sum of votes says so."""
    rng = random.Random(0)
    names = {"PER": prose.topics["art"], "LOC": prose.topics["sea"]}

    def sentences(count):
        for is_swapped in rng.choices([True, False], [1, 3], k=count):
            kind, other = rng.sample(list(names), 2)
            before = rng.choice(prose.topics["law"] if is_swapped else prose.filler)
            tags = ["B-ORG", f"B-{other}"] if is_swapped else ["O", f"B-{kind}"]
            yield [before, rng.choice(names[kind]), "."], [*tags, "O"]

    program = learned(list(sentences(1_500))).best
    assert evaluate(program, dataset(list(sentences(200)))).f1 >= 0.9
    assert any(len(t.inputs) == 2 and "guess" in t.inputs for t in program.readout.terms)


def test_unscored_tokens_are_context_only(prose):
    examples = [(x, [None if tag == "O" else tag for tag in y]) for x, y in prose.sentences(300)]
    assert accuracy(learned(examples[:200]).best, examples[200:]) >= 0.95


@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 10}])
def test_class_weights_favour_the_rare_label(prose, class_weight):
    rng, examples = random.Random(0), []
    for hint in rng.choices(["maybe", "never"], [1, 3], k=500):
        label = "rare" if hint == "maybe" and rng.random() < 0.3 else "common"
        examples.append(([hint, rng.choice(prose.filler[:3])], label))
    inputs = [["maybe"], ["never"]]
    assert predict(learned(examples).best, inputs) == ["common", "common"]
    assert predict(learned(examples, class_weight=class_weight).best, inputs) == ["rare", "common"]


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [({"lwa": 2}, "Did you mean 'law'"), ({"law": -1}, "above 0"), ("even", "balanced")],
)
def test_bad_class_weights_are_refused(prose, class_weight, message):
    with pytest.raises(TprogError, match=message):
        learned(prose.reviews(20), class_weight=class_weight)


@pytest.mark.parametrize(
    "examples",
    [
        [([], "a"), ([], "b")] * 5,
        [(["same"], "a"), (["same"], "b")] * 5,
        [([f"only{i}"], f"label{i}") for i in range(12)],
        [(["x"], 1), (["y"], "1"), (["z"], True), ([], 1)] * 5,
        [(["a", "b"], [1, "1"]), ([], []), (["c"], [None])] * 5,
        [(["a"], ["x"]), (["b"], ["y"])],
    ],
)
def test_degenerate_data_still_gives_a_program(examples):
    data = dataset(examples)
    assert evaluate(learned(examples).best, data).accuracy >= 1 / len(count_labels(data))


class Impatient(Monitor):
    def __init__(self, polls):
        super().__init__()
        self.polls = polls

    def should_stop(self):
        self.polls -= 1
        if self.polls < 0:
            self.stop("interrupt")
        return super().should_stop()


@pytest.mark.parametrize("polls", [0, 60, 250, 350])
def test_stopping_returns_the_best_so_far(prose, polls):
    monitor = Impatient(polls)
    found = learned(prose.reviews(300), monitor=monitor, max_entries=300)
    assert monitor.stopped_by and monitor.polls > -40
    assert entries(found.best) <= 300
    assert polls == 0 or accuracy(found.best, prose.reviews(200, seed=1)) >= 0.8
