"""The data sets of the text benchmark: published ones, and others of kinds that users bring.

The others are generated, or made from the published training files alone.
"""

import itertools
import random
import string
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tprog.data.sources import ReadOptions, Splits, load, load_splits

VECTORS = "vectors/en_core_web_lg.300d.subset.txt.gz"
Examples = list[tuple[Any, Any]]
Maker = Callable[[Path, random.Random], tuple[Examples, Examples]]


@dataclass(frozen=True)
class Published:
    """Files in the data folder. Without a `test` file, one is cut from the training files."""

    train: str
    valid: str | None = None
    test: str | None = None
    vectors: bool = False
    max_entries: int | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    def splits(self, folder: Path, seed: int) -> Splits:
        valid, test = (name and folder / name for name in (self.valid, self.test))
        train = sorted(folder.glob(self.train)) or folder / self.train
        return load_splits(train, ReadOptions(**self.reading), valid=valid, test=test, seed=seed)


@dataclass(frozen=True)
class Made:
    make: Maker
    vectors: bool = False
    max_entries: int | None = None

    def splits(self, folder: Path, seed: int) -> Splits:
        train, test = self.make(folder, random.Random(seed))
        return load_splits(train, test=test, seed=seed)


def drawn(draw: Callable[[random.Random], tuple[Any, Any]], count: int) -> Made:
    return Made(lambda _, rng: tuple([draw(rng) for _ in range(n)] for n in (count, 2_000)))


def dna_motif(rng: random.Random) -> tuple[str, str]:
    """Either of two motifs anywhere, often with a mutation, or neither."""
    bases = rng.choices("ACGT", k=rng.randint(60, 100))
    label, motif = rng.choice([("tata", "TATAAAGG"), ("caat", "GGCCAATCT"), ("none", "")])
    start = rng.randrange(len(bases) - len(motif))
    for i, base in enumerate(motif):
        bases[start + i] = base if rng.random() < 0.95 else rng.choice("ACGT")
    return "".join(bases), label


def dna_site(rng: random.Random) -> tuple[str, str]:
    """A weak consensus at a fixed place, as around a splice site."""
    bases = rng.choices("ACGT", k=60)
    sites = [("donor", 27, "CAGGTAAGT"), ("acceptor", 20, "TTTTTTTCAGG"), ("neither", 0, "")]
    label, start, consensus = rng.choice(sites)
    for i, base in enumerate(consensus):
        if rng.random() < 0.65:
            bases[start + i] = base
    return "".join(bases), label


def code(rng: random.Random) -> tuple[str, str]:
    """A part number whose class follows from its second letter and its fifth digit."""
    letters, digits = rng.choices(string.ascii_uppercase, k=3), rng.choices(string.digits, k=6)
    label = "recalled" if digits[4] in "07" else f"plant {ord(letters[1]) % 5}"
    return f"{''.join(letters)}-{''.join(digits)}", label if rng.random() < 0.97 else "plant 0"


def topics(rows: int, labels: int) -> Made:
    """Ten words by Zipf's law, of which about three are among the twenty of the text's label."""
    words = [f"{number * 7_919:x}" for number in range(50_000)]
    commonness = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def draw(rng: random.Random) -> tuple[str, str]:
        label = rng.randrange(labels)
        own = words[500 + 10 * label : 520 + 10 * label]
        text = rng.choices(words, cum_weights=commonness, k=10)
        return " ".join(rng.choice(own) if rng.random() < 0.3 else w for w in text), f"t{label}"

    return drawn(draw, rows)


def shuffled(path: Path, rng: random.Random) -> Examples:
    data = load(path).dataset
    examples = [(" ".join(x), y) for x, y in zip(data.sequences, data.targets, strict=True)]
    return rng.sample(examples, len(examples))


def no_spaces(folder: Path, rng: random.Random) -> tuple[Examples, Examples]:
    rows = [(x.replace(" ", ""), y) for x, y in shuffled(folder / "subj/train.jsonl", rng)]
    return rows[:4_000], rows[4_000:]


def tiny(folder: Path, rng: random.Random) -> tuple[Examples, Examples]:
    rows = shuffled(folder / "user_files/youtube_spam/Youtube03-LMFAO.csv", rng)
    return rows[:20], rows[20:]


def long_documents(folder: Path, rng: random.Random) -> tuple[Examples, Examples]:
    """Ten to sixty review sentences, two in three of them with the document's label."""
    rows = shuffled(folder / "mr/train.jsonl", rng)

    def documents(pool: Examples, count: int) -> Examples:
        by_label = [[x for x, y in pool if y == label] for label in (0, 1)]
        made = []
        for label in rng.choices((0, 1), k=count):
            sides = rng.choices((label, 1 - label), (2, 1), k=rng.randint(10, 60))
            made.append((" ".join(rng.choice(by_label[side]) for side in sides), label))
        return made

    return documents(rows[:6_000], 1_000), documents(rows[6_000:], 1_000)


def skewed(folder: Path, rng: random.Random) -> tuple[Examples, Examples]:
    """One class of news in twenty-five."""
    rows = shuffled(folder / "ag_news/train_subset.csv.gz", rng)[:16_000]
    rare = rows[0][1]
    rows = [(x, y == rare) for x, y in rows if y != rare or rng.random() < 0.12]
    return rows[:5_000], rows[5_000:]


_TREC = {"train": "trec/train_5500.label", "test": "trec/TREC_10.label"}
_ATIS = "user_files/ud_english_atis/en_atis-ud-"
_CLINC = "user_files/clinc150/"
_TWEETS = "user_files/twitter_entities/"
_FRENCH = "user_files/french_syllables/"

SETS: dict[str, Published | Made] = {
    "trec": Published(**_TREC, vectors=True),
    "mr": Published("mr/train.jsonl", "mr/validation.jsonl", "mr/test.jsonl", vectors=True),
    "subj": Published("subj/train.jsonl", test="subj/test.jsonl", vectors=True),
    "ag_news": Published("ag_news/train_subset.csv.gz", test="ag_news/test.csv", vectors=True),
    "conll2003": Published(
        "conll2003/train.txt.gz", "conll2003/valid.txt", "conll2003/test.txt", vectors=True
    ),
    "trec_small": Published(**_TREC, max_entries=3_500),
    "trec_fine": Published(**_TREC, reading={"label_column": "fine"}),
    "clinc150": Published(f"{_CLINC}train.csv", f"{_CLINC}valid.csv", f"{_CLINC}test.csv"),
    "twitter_entities": Published(f"{_TWEETS}train.conll", test=f"{_TWEETS}test.conll"),
    "youtube_spam": Published("user_files/youtube_spam/*.csv"),
    "atis": Published(f"{_ATIS}train.conllu.gz", f"{_ATIS}dev.conllu", f"{_ATIS}test.conllu"),
    "syllables": Published(f"{_FRENCH}train.txt.gz", f"{_FRENCH}dev.txt", f"{_FRENCH}test.txt"),
    "dna_motif": drawn(dna_motif, 3_000),
    "dna_site": drawn(dna_site, 3_000),
    "codes": drawn(code, 2_000),
    "no_spaces": Made(no_spaces),
    "tiny": Made(tiny),
    "long_documents": Made(long_documents),
    "skewed": Made(skewed),
}

# For the study of scaling: a tenth of a set, and all of it.
SCALED = {
    "rows": (topics(30_000, 10), topics(300_000, 10)),
    "labels": (topics(20_000, 100), topics(20_000, 1_000)),
    "labels_and_rows": (topics(2_000, 100), topics(20_000, 1_000)),
}
