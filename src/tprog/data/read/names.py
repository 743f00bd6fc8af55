"""What people call their columns."""

import re
from collections.abc import Collection, Iterable

from tprog.settings import ColumnKey


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


OUTPUT = "output"
PLAIN = ("text", "tokens", "label", "labels")
TOKENS = _names("tokens words token word form char character chars characters symbols")
TEXT = TOKENS | _names(
    """text texts sentence sentences content body review comment message msg sms tweet post question
    query utterance document doc input inputs x sequence seq string phrase description abstract
    headline title summary article email narrative feedback prompt complaint comments dna
    texte texto testo tekst satz frase commentaire comentario kommentar nachricht mensaje avis
    текст 文本 内容 评论 テキスト 本文"""
)
LABEL = _names(
    """label labels class classes category categories target targets y tag tags gold output outputs
    sentiment polarity intent topic emotion genre language lang type spam rating stars score
    outcome answer verdict stance priority urgency department team queue gender nationality toxic
    truth ner pos upos xpos chunk entity slots iob bio classification annotation entities
    spans ents cats étiquette etiquette etiqueta etichetta classe clase klasse catégorie
    categorie categoria categoría kategorie метка класс 标签 类别 ラベル"""
)
# With one value throughout, these describe the file; other label names mean a single class.
INCIDENTAL = _names("language lang type score gender team")
TRAITS = _names("language lang gender")  # as often a writer's as a label: no better than no name
# Metadata that people do classify by, where a table has nothing else.
ORIGINS = _names("author source year")
# These say what a column is for, and so cannot be one class among others, as "spam" can.
ROLES = _names("label labels class target y gold category sentiment polarity")
_IDS = _names("id ids idx index no nr number")
_METADATA = _IDS | _names(
    """uid uuid guid key row unnamed date time timestamp datetime created updated year month day
    author user username url link split fold source file filename confidence length count
    by at hash prediction"""
)
_PEOPLE = _names("annotator annotators labeler labeller rater reviewer coder worker")
_UNMISTAKABLE = (TEXT | LABEL) - _names("x y pos spam toxic truth")  # often labels themselves


def words_of(name: str) -> list[str]:
    """Each of reviewText, Review text and review_text gives ["review", "text"]."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def plain(name: str) -> str:
    return " ".join(words_of(name))


def is_metadata(name: str) -> bool:
    """Ids, dates, people and the like; but not intent_id, which numbers labels."""
    *first, last = [word for word in words_of(name) if not word.isdigit()] or [""]
    if LABEL.intersection([last, *first] if last in _IDS else [last]) or last in TEXT - {"email"}:
        return False
    return last in _METADATA or not _PEOPLE.isdisjoint([*first, last])


def suggests(name: str, known: frozenset[str]) -> bool:
    return not is_metadata(name) and not known.isdisjoint(words_of(name))


def is_known(name: str) -> bool:
    """Whether a cell is, as a whole, a usual name for a column of texts or labels."""
    words = words_of(name) if len(name) <= 30 else []
    return len(words) == 1 and words[0] in _UNMISTAKABLE


def is_header(cells: Iterable[str], wanted: Collection[ColumnKey] = ()) -> bool:
    """Whether a row holds a name that is wanted, or a usual name among short cells."""
    cells = [cell.strip(' "') for cell in cells]
    given = {plain(name) for name in wanted if isinstance(name, str) and not name.isdigit()}
    needed = 1 if all(len(cell.split()) <= 4 for cell in cells) else 2
    return (
        bool((given - {""}) & {plain(cell[:200]) for cell in cells})
        or sum(map(is_known, cells)) >= needed
    )
