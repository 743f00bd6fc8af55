"""What kind of data a problem holds, and so which learners suit it.

Every judgement of that kind is made here. A learner may have limits of capacity, such as how many
tokens it can tell apart, but it does not guess at what its data is.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Self

from tprog.data.dataset import FEW_EXAMPLES, Dataset, Problem
from tprog.data.labels import labels_are_values
from tprog.program.graph import terms_of
from tprog.program.program import Program
from tprog.program.syntax import Scores, Weights
from tprog.program.text import is_decimal
from tprog.program.values import Label, label_key, ordered_as_numbers, sort_tokens
from tprog.settings import Settings
from tprog.support.errors import as_flag

# Tokens are symbols, rather than words, if there are few and each is seen often.
MOST_SYMBOLS = 128
MOST_NUMBERS = 1_000
SIGHTINGS_PER_SYMBOL = 10
# Labels are copies of tokens if so many distinct ones are, and if all but a share of the others
# are a few constants, such as padding.
LEAST_COPIED_LABELS = 8
MOST_CONSTANT_LABELS = 8
MOST_STRAY_LABEL_SHARE = 0.02
# Labels follow from which tokens are equal if no two inputs with one pattern of repeats disagree,
# and either so many agree or this share of tokens are repeats, which is far more than in prose.
LEAST_AGREEING_INPUTS = 20
LEAST_REPEAT_SHARE = 0.25
# So many examples are enough to tell either.
EXAMINED_EXAMPLES = 2_000
# Symbols beyond these are more likely to be natural, like letters or bases, than to follow a rule.
MOST_FORMAL_SYMBOLS = 40
MOST_FORMAL_SYMBOLS_IF_OPEN_ENDED = 20
LONGEST_FORMAL_INPUT = 40
# A network's time grows with the square of the length.
LONGEST_NETWORK_INPUT = 32
# The greatest length is rare if fewer examples have it than this count, or than one in so many.
RARE_LENGTH_COUNT = 5
RARE_LENGTH_ONE_IN = 200
# Tokens have no spelling worth reading if so few are each seen so often, or if this share of them
# are single characters.
MOST_UNSPELT_TOKENS = 100
SIGHTINGS_PER_UNSPELT_TOKEN = 20
UNSPELT_CHARACTER_SHARE = 0.9


@dataclass(frozen=True)
class Profile:
    """The few facts about a problem that decide how it is learned."""

    # The distinct tokens of the training data, and how many tokens it has in all.
    vocabulary: frozenset[str]
    token_count: int
    longest: int
    # Where the greatest length is rare, longer inputs will come and must get an answer.
    open_ended: bool
    train: Dataset = field(repr=False, compare=False)
    follows_a_rule: bool = False

    @classmethod
    def of(cls, problem: Problem) -> Self:
        sequences = problem.train.sequences
        lengths = [len(tokens) for tokens in chain(sequences, problem.valid.sequences)]
        longest = max(lengths, default=0)
        rare = max(RARE_LENGTH_COUNT, len(lengths) / RARE_LENGTH_ONE_IN)
        return cls(
            vocabulary=frozenset(chain.from_iterable(sequences)),
            token_count=sum(map(len, sequences)),
            longest=longest,
            open_ended=problem.extrapolates or lengths.count(longest) < rare,
            follows_a_rule=problem.extrapolates,
            train=problem.train,
        )

    @property
    def why_not_search(self) -> str | None:
        """The search suits symbols, numbers, and words whose spelling does not matter."""
        return None if self._why_despite_words else self._why_words

    @property
    def why_search(self) -> str:
        return self._why_despite_words or (
            f"the tokens are symbols ({len(self.vocabulary):,} distinct)"
        )

    @property
    def suits_pieces(self) -> bool:
        """Whether to search for pieces of the output: of a transduction, or of a few tags."""
        train = self.train
        if train.kind != "tagging" or len(train) >= FEW_EXAMPLES:
            return train.kind == "transduction"
        if {type(label) for labels in train.targets for label in labels} not in ({str}, {int}):
            return False
        return self._is_spelt or not self.why_not_search or labels_are_values(train)

    @property
    def suits_pieces_later(self) -> bool:
        """Whether many examples' tags look like an output, so that pieces may follow the search."""
        if self.train.kind != "tagging" or len(self.train) < FEW_EXAMPLES:
            return False
        labels = {label for _, each in _examined(self.train) for label in each}
        if set(map(type, labels)) not in ({str}, {int}):
            return False
        are_letters = all(len(str(label)) == 1 for label in labels)
        is_respelt = self._is_spelt and are_letters and len(labels) >= LEAST_COPIED_LABELS
        return is_respelt or self._labels_are_copies

    @property
    def _is_spelt(self) -> bool:
        return bool(self.vocabulary) and all(len(token) == 1 for token in self.vocabulary)

    @property
    def why_search_anyway(self) -> str | None:
        """A few examples cannot show that their tokens are symbols."""
        if self.train.kind == "transduction":
            return "the answers are outputs of any length"
        is_few = len(self.train) < FEW_EXAMPLES and (self._is_spelt or self.suits_pieces)
        return "the examples are few" if is_few and self.why_not_search else None

    @property
    def ignores_spelling(self) -> bool:
        """Whether the labels seem to need only the equality and order of tokens."""
        return self._labels_are_copies or self._labels_follow_equality

    @cached_property
    def _why_despite_words(self) -> str | None:
        if not self._why_words or not self.vocabulary:
            return None
        if self._labels_are_copies:
            return "the labels are copies of tokens"
        if all(map(is_decimal, self.vocabulary)):
            return "the tokens are numbers"
        if self._labels_follow_equality:
            return "the labels follow from which tokens are equal"
        return None

    @cached_property
    def _labels_are_copies(self) -> bool:
        return constant_labels(self.train) is not None

    @cached_property
    def _labels_follow_equality(self) -> bool:
        return self.longest <= LONGEST_FORMAL_INPUT and _follow_equality(self.train)

    @property
    def _why_words(self) -> str | None:
        distinct = len(self.vocabulary)
        most = MOST_NUMBERS if ordered_as_numbers(self.vocabulary) else MOST_SYMBOLS
        if distinct > most:
            return f"{distinct:,} distinct tokens are more than the {most:,} that count as symbols"
        if not distinct or self.token_count < SIGHTINGS_PER_SYMBOL * distinct:
            return f"tokens seen under {SIGHTINGS_PER_SYMBOL} times each on average count as words"
        return None

    @property
    def why_not_network(self) -> str | None:
        """Beside other learners, a network is only worth its time on short inputs of symbols."""
        if self._why_words:
            return "the tokens are words"
        if self.longest > LONGEST_NETWORK_INPUT:
            return f"some inputs have more than {LONGEST_NETWORK_INPUT} tokens"
        return None

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        """The symbols in order, or None if the tokens are words."""
        return None if self._why_words else sort_tokens(self.vocabulary)

    @property
    def is_natural(self) -> bool:
        """Whether a short exact rule is unlikely, so that the search should give up early."""
        if self.follows_a_rule:
            return False
        most = MOST_FORMAL_SYMBOLS_IF_OPEN_ENDED if self.open_ended else MOST_FORMAL_SYMBOLS
        return len(self.vocabulary) > most or self.longest > LONGEST_FORMAL_INPUT


def _examined(data: Dataset) -> Iterator[tuple[Sequence[str], list[Label | None]]]:
    pairs = islice(zip(data.sequences, data.targets, strict=True), EXAMINED_EXAMPLES)
    return ((tokens, data.labels_of(target)) for tokens, target in pairs)


def constant_labels(data: Dataset) -> set[Label] | None:
    """If labels are copies of their input's tokens, the few that are not; otherwise None."""
    copies: Counter[Label] = Counter()
    others: Counter[Label] = Counter()
    for tokens, labels in _examined(data):
        present = set(tokens)
        for label in labels:
            if label is not None:
                (copies if str(label) in present else others)[label] += 1
    constants = dict(others.most_common(MOST_CONSTANT_LABELS))
    strays = others.total() - sum(constants.values())
    if len(copies.keys() - others.keys()) < LEAST_COPIED_LABELS:
        return None
    if strays > MOST_STRAY_LABEL_SHARE * (copies.total() + others.total()):
        return None
    return set(constants)


def _follow_equality(data: Dataset) -> bool:
    by_pattern: dict[tuple[int, ...], list[Label | None]] = {}
    inputs = set()
    repeats = 0
    for tokens, labels in _examined(data):
        pattern = tuple(map(tokens.index, tokens))
        if by_pattern.setdefault(pattern, labels) != labels:
            return False
        inputs.add(tuple(tokens))
        repeats += len(tokens) - len(set(tokens))
    # Labels that the length alone decides say nothing about equality.
    answers = {(len(pattern), tuple(labels)) for pattern, labels in by_pattern.items()}
    if len(answers) == len({length for length, _ in answers}):
        return False
    agreeing = len(inputs) - len(by_pattern)
    return agreeing >= LEAST_AGREEING_INPUTS or repeats >= LEAST_REPEAT_SHARE * sum(
        map(len, inputs)
    )


def has_word_forms(problem: Problem) -> bool:
    """Whether the text learner should read the case, shape and affixes of tokens."""
    counts = Counter(chain(*problem.train.sequences, *problem.valid.sequences))
    total = counts.total()
    if len(counts) <= MOST_UNSPELT_TOKENS and total >= SIGHTINGS_PER_UNSPELT_TOKEN * len(counts):
        return False
    characters = sum(count for token, count in counts.items() if len(token) == 1)
    return characters < UNSPELT_CHARACTER_SHARE * total


def why_not_update(problem: Problem, settings: Settings) -> str | None:
    """The text learner goes on only from a classifier of its own, under the same rules."""
    start = settings.init
    if not isinstance(start, Program) or not start.kind == problem.train.kind == "classification":
        return "the text learner goes on only from a classifier"
    readout = start.readout
    is_voting = isinstance(readout, Scores) and readout.pooling != "mean"
    has_tables = all(isinstance(term, Weights) for term in terms_of(readout))
    if not (is_voting and has_tables and start.markers == "none" and start.max_length is None):
        return "the saved program does not come from the text learner"
    if start.tokenizer != problem.train.tokenizer:
        return "the saved program splits text in another way"
    if not set(map(label_key, start.labels)) <= set(map(label_key, problem.labels)):
        return "the saved program has a label that the data lacks"
    if settings.max_entries is not None:
        return "a program under --max-entries is learned afresh"
    for name in ("rules", "whole_words"):
        if (settings.record().get(name) or None) != (start.provenance.settings.get(name) or None):
            return f"{as_flag(name)} is not that of the saved program"
    return None
