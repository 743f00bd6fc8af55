"""Generated text whose labels follow known rules."""

import random
import string

import pytest


class Prose:
    """Made-up words, of which some decide a label and the rest are filler."""

    def __init__(self):
        rng = random.Random(0)
        words = sorted({"".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(420)})
        rng.shuffle(words)
        self.topics = {"art": words[:40], "law": words[40:80], "sea": words[80:120]}
        self.names, self.filler = [word.title() for word in words[120:160]], words[160:]

    def reviews(self, count, seed=0, known=slice(None)):
        """Two words of one topic among filler; `known` limits which topic words appear."""
        rng, examples = random.Random(seed), []
        for topic in rng.choices(list(self.topics), k=count):
            words = [*rng.choices(self.topics[topic][known], k=2), *rng.choices(self.filler, k=5)]
            examples.append((rng.sample(words, len(words)), topic))
        return examples

    def sentences(self, count, seed=0):
        """A run of names is a place after "in", a firm before "inc", and otherwise a person."""
        rng, examples = random.Random(seed), []
        for kind in rng.choices(["PER", "LOC", "ORG"], k=count):
            names = rng.choices(self.names, k=rng.randint(1, 2))
            before = [*rng.choices(self.filler, k=rng.randint(0, 3)), *["in"] * (kind == "LOC")]
            after = [*["inc"] * (kind == "ORG"), *rng.choices(self.filler, k=rng.randint(0, 3))]
            tags = [f"B-{kind}", *[f"I-{kind}"] * (len(names) - 1)]
            examples.append(
                (before + names + after, ["O"] * len(before) + tags + ["O"] * len(after))
            )
        return examples


@pytest.fixture(scope="session")
def prose():
    return Prose()
