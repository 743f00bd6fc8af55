"""From tokens back to the text that the user wrote, which is what a teacher should read."""

from collections.abc import Iterable, Sequence

from tprog.program.text import TOKENIZERS, Tokenizer


class Spellings:
    def __init__(self, texts: Iterable[str], tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._written: dict[tuple[str, ...], str] = {}
        # Of two texts with the same tokens, the one that is kept must not depend on their order.
        for text in sorted(texts, reverse=True):
            self.split(text)

    def split(self, text: str) -> tuple[str, ...]:
        """The text's tokens, by which it can be found from now on."""
        tokens = tuple(TOKENIZERS[self._tokenizer](text))
        self._written.setdefault(tokens, text)
        return tokens

    def text_of(self, tokens: Sequence[str]) -> str:
        space = "" if self._tokenizer == "chars" else " "
        return self._written.get(tuple(tokens)) or space.join(tokens)
