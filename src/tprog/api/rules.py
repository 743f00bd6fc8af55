"""From rules as a person types them to the plain lines that a program follows and saves."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from tprog.data.dataset import Problem
from tprog.data.labels import brief, label_text
from tprog.data.read.table import Report, Request
from tprog.data.read.text import whole_source
from tprog.learners.text.rules import IGNORE, MEANS
from tprog.program.text import TOKENIZERS
from tprog.settings import ReadOptions
from tprog.support.errors import TprogError, did_you_mean
from tprog.support.monitor import Monitor

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")
_QUOTED = r"""(?:["“„«](?!\s).+?(?<!\s)["”“»]|['‘`](?!\s).+?(?<!\s)['’`])"""
# Word processors turn --> into a dash and a >, or into a private sign of their own.
_ARROW = "(?:[-–—=]+>|[→⇒⟶➔➜\uf0e0])"
_PHRASE_RULE = re.compile(rf"({_QUOTED}|.*?)\s*{_ARROW}\s*(.+)")
_IGNORE_RULE = re.compile(r"(?is)ignore\s*[:：](.*)")
# Commas part the words to ignore, but for one that stands alone or within a number.
_WORD = re.compile(rf"{_QUOTED}(?![^\s,;])|(?:\d,(?=\d)|[^\s,;，、])+|(?<!\S)[,;，、](?!\S)")
_LISTED_UNSEEN = 5
# This parts tokens in one long string, which is quick to search for a phrase.
_GAP = "\0"


def read_rules(given: str | Sequence[str]) -> tuple[str, Sequence[str]]:
    """A name for messages, and the lines."""
    if not isinstance(given, str):
        return "--rules", given
    source = whole_source(Path(given), Request(ReadOptions()))
    try:
        return given, [line for _, line in source.lines()]
    except TprogError as error:  # its remedy, --encoding, is for the data
        raise TprogError(f"--rules {given} is not plain text. Save it as UTF-8.") from error


def plain_rules(
    name: str, lines: Sequence[str], problem: Problem, monitor: Monitor
) -> tuple[str, ...]:
    """A line that could mean two things is refused, and one that may do nothing is warned of."""
    reader = _Reader(Report(name), problem)
    plain = [rule for number, line in enumerate(lines, 1) for rule in reader.read(number, line)]
    reader.check_together(monitor)
    return tuple(dict.fromkeys(plain))


class _Reader:
    """Words and phrases are compared by their `_key`."""

    def __init__(self, report: Report, problem: Problem) -> None:
        self._report = report
        self._problem = problem
        self._split = TOKENIZERS[problem.train.tokenizer]
        self._data = "".join(map(_joined, (problem.train + problem.valid).sequences))
        self._number = 0
        self._ignored: dict[str, int] = {}
        self._phrases: dict[str, tuple[int, str]] = {}
        self._unseen: list[str] = []

    def read(self, number: int, line: str) -> list[str]:
        self._number = number
        line = _INVISIBLE.sub("", line).strip()
        if not line or re.match(r"#[#\s]", line):
            return []
        if found := _IGNORE_RULE.fullmatch(line):
            return [" ".join([IGNORE, *self._words(found[1])])]
        if found := _PHRASE_RULE.fullmatch(line):
            return self._phrase(found[1], found[2])
        if line.startswith("#"):
            return []
        raise self._error(f"{brief(line)} is neither 'ignore: WORD ...' nor 'PHRASE -> LABEL'.")

    def check_together(self, monitor: Monitor) -> None:
        for key, (number, _) in self._phrases.items():
            if key in self._ignored:
                message = f"this gives a label to a word that line {self._ignored[key]} ignores."
                raise self._report.error(number, f"{message} Keep one.")
        ties = {
            (number, other): None
            for key, (number, label) in self._phrases.items()
            for part, (other, rival) in self._phrases.items()
            if rival != label and part in key
        }
        for number, other in ties:
            monitor.warn(
                f"{self._report.place(number)}: this phrase holds that of line {other}, which has "
                "another label, so the two tie and the learned votes decide. Lengthen that one."
            )
        if self._unseen:
            more = len(self._unseen) - _LISTED_UNSEEN
            listed = ", ".join(self._unseen[:_LISTED_UNSEEN])
            listed += f" and {more:,} more" if more > 0 else ""
            monitor.warn(
                f"{self._report.name}: no training text holds {listed}. Each is kept for later "
                "texts, and matches only as it is spelt. Give each phrase a line of its own, and "
                "begin a comment with '# '."
            )

    def _words(self, text: str) -> list[str]:
        text = re.split(r"\s#+\s(?=.*\w)", text)[0]
        if re.search(_ARROW, text):
            raise self._error("an ignored word takes no label. Give each rule a line of its own.")
        if re.search(r"\w\s+[,;]\s+\w", text):
            raise self._error("a lone ',' or ';' is unclear. Remove it, or quote it to ignore it.")
        words = []
        for typed in _WORD.findall(text):
            word = self._literal(typed)
            tokens = self._split(word)
            if len(tokens) > 1:
                comment = " A comment begins with '# '." if word.startswith("#") else ""
                raise self._error(
                    f"the program reads {brief(word)} as {brief(tokens)}, and can ignore only "
                    f"single tokens. List those that may be ignored everywhere.{comment}"
                )
            words += self._spellings(word)
        if not words:
            raise self._error("no word follows 'ignore:'. List them on the same line.")
        self._ignored |= dict.fromkeys(map(self._key, words), self._number)
        return list(dict.fromkeys(words))

    def _phrase(self, typed: str, typed_label: str) -> list[str]:
        if typed.startswith("#") and self._key(typed.split()[0]) not in self._data:
            raise self._error(
                f"{brief(typed)} may be a comment or a hashtag. Begin a comment with '# ', or put "
                "the phrase in quotes."
            )
        if self._problem.train.kind != "classification":
            raise self._error("this gives a phrase a label, but a tagger takes only 'ignore:'.")
        phrase = self._literal(typed)
        if phrase.lower().startswith(IGNORE):
            raise self._error("a phrase cannot begin with 'ignore:'. Leave that out.")
        label = self._label(typed_label)
        spellings = self._spellings(phrase)
        for key in map(self._key, spellings):
            number, first = self._phrases.setdefault(key, (self._number, label))
            if first != label:
                raise self._error(
                    f"this gives the phrase of line {number} a second label. Keep one."
                )
        return [f"{spelling} {MEANS} {label}" for spelling in spellings]

    def _literal(self, typed: str) -> str:
        text = _unquoted(typed)
        if not self._split(text):
            raise self._error("a word or phrase is missing, or invisible. Type it again.")
        if (
            text == typed
            and re.search(r"\w\*|\*\w|\s\*\s", text)
            and self._key(text) not in self._data
        ):
            raise self._error(
                f"the star in {brief(text)} is no wildcard. List each form, or use quotes to mean "
                "a star."
            )
        return text

    def _label(self, typed: str) -> str:
        labels = list(map(label_text, self._problem.labels))
        # A label may hold quotes or a # of its own, so the whole is tried first.
        bare = re.split(r"\s+#", typed)[0]
        for text in map(label_text, (typed, _unquoted(typed), bare, _unquoted(bare))):
            alike = [label for label in labels if label.casefold() == text.casefold()]
            if text in alike or len(alike) == 1:
                return text if text in alike else alike[0]
        raise self._error(f"{brief(bare)} is no label of the data. {did_you_mean(bare, labels)}")

    def _spellings(self, text: str) -> list[str]:
        """With either apostrophe, and with accents composed or not as they are in the data."""
        typed = [text, text.replace("’", "'"), text.replace("'", "’")]
        normal = [unicodedata.normalize(form, each) for form in ("NFC", "NFD") for each in typed]
        seen = [each for each in dict.fromkeys(typed + normal) if self._key(each) in self._data]
        if not seen:
            self._unseen.append(f"{brief(text)} (line {self._number})")
        return list(dict.fromkeys(typed + seen))

    def _key(self, text: str) -> str:
        return _joined(self._split(text))

    def _error(self, message: str) -> TprogError:
        return self._report.error(self._number, message)


def _joined(tokens: Sequence[str]) -> str:
    return _GAP.join(["", *tokens, ""]).lower()


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text
