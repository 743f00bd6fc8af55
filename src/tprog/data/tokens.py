"""Choosing the tokeniser that a program will carry."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set

from tprog.data.dataset import Dataset
from tprog.program.syntax import Marks
from tprog.program.text import TOKENIZERS, Tokenizer, split_words

_SAMPLE = 2_000
# Unicode's names for the scripts that put no spaces between words.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# What data may part from the start and from the end of a word. Longer marks are tried first.
_BEFORE = tuple("([{\"'“‘„«*¿¡@#$£€")
_CLITICS = ("n't", "'s", "'S", "'re", "'ve", "'ll", "'m", "'d")
_AFTER = ("...", *_CLITICS, *(each.replace("'", "’") for each in _CLITICS), *".,;:!?)]}%\"'”’“»*")
# A curly quote is parted where a straight one is.
_STRAIGHT = str.maketrans("“”„‘’", '"""' + "''")
# A token such as "Mr." keeps its mark if it is at least this common, beside the bare word.
_WHOLE_SHARE = 0.25
_MOST_KEPT_WHOLE = 300


def split_all(
    inputs: Iterable[str | list[str]], tokenizer: Tokenizer, marks: Marks | None = None
) -> list[list[str]]:
    """Each input's tokens. Equal tokens share one string, which saves most of a corpus's memory."""
    split = _split_words_quickly if tokenizer == "words" else TOKENIZERS[tokenizer]
    if marks:
        split = marks.split
    shared: dict[str, str] = {}
    sequences = (split(given) if isinstance(given, str) else given for given in inputs)
    return [[*map(shared.setdefault, tokens, tokens)] for tokens in sequences]


def _split_words_quickly(text: str) -> list[str]:
    chunks = text.split()
    return chunks if "".join(chunks).isalnum() else split_words(text)


def tokenizer_for_tokens(sequences: Iterable[Sequence[str]]) -> Tokenizer:
    """For data that is already split: the tokeniser that best recovers such tokens from text."""
    vocabulary: set[str] = set()
    for tokens in sequences:
        if not vocabulary.issuperset(tokens) and any(len(token) != 1 for token in tokens):
            return "whitespace"
        vocabulary.update(tokens)
    return "chars" if any(token.isspace() for token in vocabulary) else "symbols"


def for_raw_text(dataset: Dataset) -> Tokenizer:
    """The tokeniser that a program carries. Where the data parts full stops from words, so does it.

    That holds only if it leaves every token of the data whole.
    """
    if dataset.tokenizer != "whitespace":
        return dataset.tokenizer
    vocabulary = set(itertools.chain.from_iterable(dataset.sequences))
    whole = _is_prose(vocabulary) and all(split_words(token) == [token] for token in vocabulary)
    return "words" if whole else "whitespace"


def marks_of(dataset: Dataset) -> Marks | None:
    """For tagged prose that no tokeniser recovers: the marks that it mostly parts from words.

    A mark that the data never shows is parted too, since no word that bears it can be known.
    """
    if dataset.kind != "tagging" or dataset.tokenizer != "whitespace":
        return None
    counts = Counter(itertools.chain.from_iterable(dataset.sequences))
    if not _is_prose(counts.keys()):
        return None
    marked = {token: count for token, count in counts.items() if not token.isalnum()}
    straight = Counter(token.translate(_STRAIGHT) for token in Counter(marked).elements())
    words = [token for token in straight if any(map(str.isalnum, token)) and token not in _AFTER]

    def parted(marks: Iterable[str], has: Callable[[str, str], bool]) -> tuple[str, ...]:
        def is_parted(mark: str) -> bool:
            return straight[mark] >= sum(straight[word] for word in words if has(word, mark))

        return tuple(mark for mark in marks if is_parted(mark.translate(_STRAIGHT)))

    marks = Marks(parted(_BEFORE, str.startswith), parted(_AFTER, str.endswith), ())

    def stays_whole(token: str) -> bool:
        pieces = marks.split(token)
        bare = max(pieces, key=len, default=token)
        is_usual = not bare.isalnum() or counts[token] >= _WHOLE_SHARE * counts[bare]
        return len(pieces) > 1 and counts[token] > 1 and is_usual

    commonest_first = sorted(marked, key=lambda token: (-counts[token], token))
    whole = itertools.islice(filter(stays_whole, commonest_first), _MOST_KEPT_WHOLE)
    return Marks(marks.before, marks.after, tuple(whole))


def _is_prose(vocabulary: Set[str]) -> bool:
    words = sum(len(token) > 1 and token.isalpha() for token in vocabulary)
    return 2 * words > len(vocabulary) and not vocabulary.isdisjoint(".,!?")


def tokenizer_for_text(texts: Sequence[str]) -> Tokenizer:
    """Words, unless the text has no spaces to find them by: Chinese, DNA, codes, names."""
    sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if text.strip()]
    if not sample:
        return "words"
    if sum(len(text.split(None, 1)) == 1 for text in sample) >= 0.8 * len(sample):
        return "chars"
    words = [word for text in sample for word in split_words(text[:200]) if word[0].isalpha()]
    unspaced = sum(len(w) for w in words if unicodedata.name(w[0], "").startswith(_UNSPACED))
    return "chars" if 3 * unspaced > sum(map(len, words)) else "words"
