"""Choosing the tokeniser that a program will carry."""

import itertools
import unicodedata
from collections.abc import Iterable, Sequence

from tprog.data.dataset import Dataset
from tprog.program.text import TOKENIZERS, Tokenizer, split_words

_SAMPLE = 2_000
# Unicode's names for the scripts that put no spaces between words.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def split_all(inputs: Iterable[str | list[str]], tokenizer: Tokenizer) -> list[list[str]]:
    """Each input's tokens. Equal tokens share one string, which saves most of a corpus's memory."""
    split = _split_words_quickly if tokenizer == "words" else TOKENIZERS[tokenizer]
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
    words = sum(len(token) > 1 and token.isalpha() for token in vocabulary)
    is_prose = 2 * words > len(vocabulary) and not vocabulary.isdisjoint(".,!?")
    whole = is_prose and all(split_words(token) == [token] for token in vocabulary)
    return "words" if whole else "whitespace"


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
