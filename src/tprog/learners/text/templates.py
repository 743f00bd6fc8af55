"""The kinds of feature to try, in groups that are taken or left together."""

from tprog.learners.text.corpus import EncodedText, Source
from tprog.learners.text.features import Atom, Template

Group = list[Template]

_POSITION = Atom("position")


def candidate_groups(corpus: EncodedText) -> list[Group]:
    """The first group is always used; the others come in the order in which to try them."""
    if corpus.symbolic:
        groups = _symbol_tagger() if corpus.tagging else _symbol_classifier()
    else:
        groups = (_word_tagger if corpus.tagging else _word_classifier)(corpus.word_form)
    if corpus.is_scarce:
        groups = _scarce_word_classifier(corpus.word_form)
    return [allowed for group in groups if (allowed := _allowed(group, corpus))]


def context_group(corpus: EncodedText) -> Group:
    """The features of a tagger's second vote."""
    return _at("guess", -2, -1) if corpus.problem.causal else _at("guess", -2, -1, 1, 2)


def guess_pairs(corpus: EncodedText) -> Group:
    """A token's own guess with each neighbour's, so that a vote can settle two that disagree."""
    return _runs("guess", 2, -1) if corpus.problem.causal else _runs("guess", 2, -1, 0)


def _word_classifier(word: Source) -> list[Group]:
    return [
        _at(word, 0),
        _runs(word, 2, -1),
        [(Atom(word, zone="opening"),)],
        [(Atom(word, zone="key_phrase"),)],
        [(Atom("position", zone="opening"), Atom(word))],
        _at("prefix4", 0),
        [(Atom("position", zone="opening"), Atom("shape")), (Atom(word, -1), Atom("shape"))],
        [(Atom("shape", -1), Atom(word))],
        _at("shape", 0),
        _at("suffix3", 0),
        _runs(word, 3, -2),
        _here("prefix2", "prefix3", "suffix2", "suffix4"),
    ]


def _scarce_word_classifier(word: Source) -> list[Group]:
    affixes = _here("prefix2", "prefix3", "prefix4", "suffix2", "suffix3", "suffix4")
    return [
        _at(word, 0),
        [*_runs(word, 2, -1), *affixes],
        [(Atom(word, zone="opening"),), (Atom("position", zone="opening"), Atom(word))],
        _at("shape", 0),
    ]


def _symbol_classifier() -> list[Group]:
    return [
        _at("exact", 0),
        [(_POSITION, Atom("exact"))],
        *(_runs("exact", size, 1 - size) for size in (2, 3, 4, 5, 6, 8)),
        [ending for size in (2, 3, 4) for ending in _runs("exact", size, 2 - size)],
        [(Atom("exact", -1), Atom("exact"), _POSITION)],
    ]


def _word_tagger(word: Source) -> list[Group]:
    # One list of words serves every spelling, since the shape tells the case.
    other_case: Source = "digits" if word == "folded" else "lower"
    return [
        [*_at(word, -1, 0, 1), *_at("shape", 0)],
        [*_at("shape", -2, -1, 1, 2), *_runs("shape", 2, -2, -1, 0, 1)],
        [
            *_here(other_case, "prefix1", "prefix2", "prefix3", "prefix4"),
            *_here("suffix1", "suffix2", "suffix3", "suffix4"),
        ],
        [
            *_at(word, -2, 2),
            *_runs(word, 2, -1, 0),
            *_at("prefix3", -1, 1),
            *_at("suffix3", -1, 1),
        ],
        [(_POSITION,)],
    ]


def _symbol_tagger() -> list[Group]:
    return [
        _at("exact", -1, 0, 1),
        _at("exact", -2, 2),
        [(_POSITION,), (_POSITION, Atom("exact"))],
        _runs("exact", 2, -1, 0),
        [*_runs("exact", 2, -2, 1), (Atom("exact", -1), Atom("exact", 1))],
        _runs("exact", 3, -2, -1, 0),
        _at("exact", -4, -3, 3, 4),
        _runs("exact", 4, -3, -2, -1, 0),
    ]


def _at(source: Source, *offsets: int) -> Group:
    return [(Atom(source, offset),) for offset in offsets]


def _here(*sources: Source) -> Group:
    return [(Atom(source),) for source in sources]


def _runs(source: Source, size: int, *starts: int) -> Group:
    return [tuple(Atom(source, start + i) for i in range(size)) for start in starts]


def _allowed(group: Group, corpus: EncodedText) -> Group:
    """Without affixes if so asked. For causal data, what looks ahead is moved back."""
    if corpus.whole_words:
        group = [each for each in group if not each[0].source.startswith(("prefix", "suffix"))]
    if not corpus.problem.causal:
        return group
    moved = []
    for template in group:
        ahead = max(0, *(atom.offset for atom in template))
        moved.append(tuple(atom.moved(-ahead) for atom in template))
    return list(dict.fromkeys(moved))
