"""Spelling tables out as a program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from tprog.learners.text.context import guess_handicaps
from tprog.learners.text.corpus import LAST_POSITION, EncodedText, Source
from tprog.learners.text.features import Atom, Template
from tprog.learners.text.linear import Model
from tprog.learners.text.names import name_classes, unused
from tprog.learners.text.pruning import word_rows
from tprog.learners.text.quantise import Tables, rounded
from tprog.learners.text.spans import OUTSIDE, entity_type, inside_tags
from tprog.learners.text.zones import Zone, zone_variables
from tprog.program import syntax as s
from tprog.program.program import Program, Provenance
from tprog.program.text import Form
from tprog.program.values import START, UNKNOWN, Symbol, Value

# Variables whose purpose says more than a name for what they compute would.
NAMED = (
    *("tag", "entity", "role", "same_entity", "is_open", "open_entity"),
    *("stop_word", "is_stop_word", "key_phrase"),
    *("rule_word", "ignorable", "ignored"),
)
_POSITION = "position"
# More votes than the learned ones add up to, yet few enough for exported weights to hold exactly.
_DECISIVE = 100_000
Votes = tuple[tuple[int, int], ...]
Rows = dict[tuple[str, ...], list[tuple[s.Key, Votes]]]


def write(tables: Tables, context: Model | None = None, eagerness: float = 0) -> Program:
    """With a `context`, the tables give a first guess, and then vote again beside it.

    `eagerness` is in margins, which a tagger of entities takes from the label "O".
    """
    corpus = tables.model.design.corpus
    writer = _Writer(corpus)
    rows: Rows = {}
    for form in tables.classes:
        writer.add_classes(rows, tables, form)
    writer.add_weights(rows, tables.model, tables.own)
    bias = tables.own[0].copy()
    terms = writer.add_phrases() + _weight_tables(rows)
    if context is not None:
        eager = bias - np.rint(guess_handicaps(corpus) * tables.unit).astype(int)
        writer.variables["guess"] = s.Vote("guess", corpus.choices, tuple(eager.tolist()), terms)
        weights = rounded(context, context.weights, tables.unit)
        more = Rows()
        writer.add_weights(more, context, weights)
        bias += weights[0]
        terms += _weight_tables(more)
    if eagerness:
        bias[corpus.choices.index(OUTSIDE)] -= round(eagerness * tables.unit)
    if terms and (inside := inside_tags(corpus)):
        tag = s.Vote("tag", corpus.choices, tuple(bias.tolist()), terms)
        terms += (writer.add_continuations(tag, inside),)
        bias[list(inside.values())] -= _DECISIVE
    pooling: Literal["once", "sum"] = "once" if corpus.votes_once else "sum"
    readout = s.Scores(tuple(bias.tolist()), terms, tables.unit, pooling)
    return _program(corpus, writer.finish(), readout)


def _program(corpus: EncodedText, variables: Sequence[s.Variable], readout: s.Scores) -> Program:
    problem = corpus.problem
    return Program(
        variables=tuple(variables),
        readout=readout,
        labels=problem.labels,
        kind=problem.train.kind,
        tokenizer=problem.train.tokenizer,
        provenance=Provenance(named=NAMED),
    )


def _weight_tables(rows: Rows) -> tuple[s.Term, ...]:
    return tuple(s.Weights(inputs, tuple(listed)) for inputs, listed in rows.items() if listed)


def _votes(weights: np.ndarray) -> list[Votes]:
    """For each row of (rows, labels) weights, those that are not 0."""
    rows, labels = np.nonzero(weights)
    votes = tuple(zip(labels.tolist(), weights[rows, labels].tolist(), strict=True))
    ends = np.searchsorted(rows, np.arange(len(weights) + 1)).tolist()
    return [votes[start:end] for start, end in pairwise(ends)]


@dataclass
class _Phrases:
    """A variable that names the listed pairs of two others, so that a feature can read more."""

    name: str
    inputs: tuple[str, ...]
    names: dict[s.Key, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)


class _Writer:
    """Makes each variable when it is first needed. Those that list values are filled in last."""

    def __init__(self, corpus: EncodedText) -> None:
        self.corpus = corpus
        self.variables: dict[str, s.Variable | None] = {}
        self._listed: dict[Source, dict[Value, None]] = {}
        self._phrases: dict[Template, _Phrases] = {}
        self._parts: dict[tuple[Template, s.Key], tuple[str, Value]] = {}
        self._inside: dict[Zone, Value] = {}

    def add_phrases(self) -> tuple[s.Term, ...]:
        """The votes of the rules' phrases."""
        phrases = self.corpus.rules.phrases
        if not phrases:
            return ()
        words = tuple(dict.fromkeys(word for phrase, _ in phrases for word in phrase))
        self.variables["rule_word"] = s.Token("rule_word", words, "lower")
        terms = []
        for number, (phrase, label) in enumerate(phrases, 1):
            name = f"rule_{number}"
            self.variables[name] = s.Occurrences(name, "rule_word", (phrase,), at_end=True)
            terms.append(s.Weights((name,), (((1,), ((label, _DECISIVE),)),)))
        return tuple(terms)

    def add_continuations(self, tag: s.Vote, inside: Mapping[str, int]) -> s.Term:
        """Votes that allow an I- tag, which the bias forbids, after an entity of its type.

        An entity is open from its B- tag on. The readout can differ from `tag` only where that is
        a stray I- tag, which opens nothing, so its own sequence is always valid.
        """
        tags = [choice for choice in tag.choices if choice != OUTSIDE]
        types = {each: entity_type(each) for each in tags}
        self.variables[tag.name] = tag
        self.variables["entity"] = s.Table.of("entity", tag.name, types, OUTSIDE)
        self.variables["role"] = s.Table.of("role", tag.name, {t: t[0] for t in tags}, OUTSIDE)
        self.variables["same_entity"] = s.Formula(
            "same_entity", "entity", "==", self._shifted("entity", -1)
        )
        moves = {(0, "B", 0): 1, (0, "B", 1): 1, (1, "I", 0): 0, (1, OUTSIDE, 0): 0}
        self.variables["is_open"] = s.Scan.of("is_open", ("role", "same_entity"), moves, start=0)
        self.variables["open_entity"] = s.Choose(
            "open_entity", "is_open", "entity", Symbol(OUTSIDE)
        )
        rows = tuple(((kind,), ((label, _DECISIVE),)) for kind, label in inside.items())
        return s.Weights((self._shifted("open_entity", -1),), rows)

    def add_classes(self, rows: Rows, tables: Tables, form: Form) -> None:
        model = tables.model
        classes = tables.classes[form]
        spans = model.design.lexicons[form]
        own_rows = word_rows(model)[form]
        first_feature = next(iter(spans.values())).start
        words = self.corpus.column(form).values[1:]
        word_ids = model.features[own_rows[:, 0]] - first_feature
        commonest_first = np.argsort(-model.usage[own_rows].sum(axis=1), kind="stable")
        members: dict[int, list[str]] = {}
        for word, number in zip(
            word_ids[commonest_first].tolist(),
            classes.of_word[commonest_first].tolist(),
            strict=True,
        ):
            members.setdefault(number, []).append(str(words[word]))
        voting = {n: classes.votes[n] for n in members if classes.votes[n].any()}
        names = name_classes(voting, list(spans), self.corpus.choices)
        if not names:
            return
        listing = tuple((name, tuple(members[number])) for number, name in names.items())
        variable = f"{form}_class"
        self.variables[variable] = s.WordClass(variable, listing, form)
        for slot, atom in enumerate(spans):
            of_class = _votes(classes.votes[:, slot])
            for number, name in names.items():
                if votes := of_class[number]:
                    inputs, key = self._alone(atom, self._shifted(variable, atom.offset), name)
                    rows.setdefault(inputs, []).append((key, votes))

    def add_weights(self, rows: Rows, model: Model, weights: np.ndarray) -> None:
        design = model.design
        worth = model.usage * np.square(weights).sum(axis=1)
        for block, span in zip(design.blocks, design.spans, strict=True):
            chosen = model.rows_in(span)
            chosen = chosen[weights[chosen].any(axis=1)]
            chosen = chosen[np.argsort(-worth[chosen], kind="stable")]
            columns = [design.corpus.column(atom.source).values for atom in block.template]
            keys = block.keys[model.features[chosen] - span.start].tolist()
            for ids, votes in zip(keys, _votes(weights[chosen]), strict=True):
                values = tuple(column[i] for column, i in zip(columns, ids, strict=True))
                inputs, key = self._key(block.template, values)
                rows.setdefault(inputs, []).append((key, votes))

    def finish(self) -> list[s.Variable]:
        for source, values in self._listed.items():
            if source == "position":
                last = max(value for value in values if isinstance(value, int))
                cap = min(last + 1, LAST_POSITION)
                self.variables["place"] = s.Formula("place", _POSITION, "min", cap)
            elif source != "guess":
                words = tuple(value for value in values if isinstance(value, str))
                self.variables[source] = s.Token(source, words, source)
                if self._is_masked(source):
                    name = f"heeded_{source}"
                    self.variables[name] = s.Choose(name, "ignored", UNKNOWN, source)
        for phrases in self._phrases.values():
            table = s.Table(phrases.name, phrases.inputs, tuple(phrases.names.items()), UNKNOWN)
            self.variables[phrases.name] = table
        return [variable for variable in self.variables.values() if variable is not None]

    def _key(self, template: Template, values: s.Key) -> tuple[tuple[str, ...], s.Key]:
        """One or two variables, and the values that they take just where this feature occurs."""
        if len(template) == 1:
            atom = template[0]
            value = values[0]
            if value == START and (classes := f"{atom.source}_class") in self.variables:
                return self._alone(atom, self._shifted(classes, atom.offset), value)
            return self._alone(atom, self._atom(atom, value), value)
        half = (len(template) + 1) // 2
        left, first = self._part(template[:half], values[:half])
        right, second = self._part(template[half:], values[half:])
        return (left, right), (first, second)

    def _alone(self, atom: Atom, name: str, value: Value) -> tuple[tuple[str, ...], s.Key]:
        if not atom.zone:
            return (name,), (value,)
        if atom.zone not in self._inside:
            variables, self._inside[atom.zone] = zone_variables(self.corpus, atom.zone)
            self.variables |= {variable.name: variable for variable in variables}
        return (atom.zone, name), (self._inside[atom.zone], value)

    def _part(self, template: Template, values: s.Key) -> tuple[str, Value]:
        """One variable, and the value that it takes just where the atoms have these values."""
        if (known := self._parts.get((template, values))) is None:
            known = self._parts[template, values] = self._new_part(template, values)
        return known

    def _new_part(self, template: Template, values: s.Key) -> tuple[str, Value]:
        if len(template) == 1:
            return self._atom(template[0], values[0]), values[0]
        # An earlier phrase is the one that ends here, shifted; before the input it is START.
        back = min(template[-1].offset, 0)
        template = tuple(atom.moved(-back) for atom in template)
        inputs, key = self._key(template, values)
        if template not in self._phrases:
            name = f"phrase_{len(self._phrases)}"
            self._phrases[template] = _Phrases(name, inputs)
            self.variables[name] = None
        phrases = self._phrases[template]
        if back and values[-1] == START:
            return self._shifted(phrases.name, back), START
        if key not in phrases.names:
            parts = ["|" if value == START else str(value) for value in values]
            text = ("" if all(len(part) == 1 for part in parts) else " ").join(parts)
            phrases.names[key] = unused([text], phrases.taken)
        return self._shifted(phrases.name, back), phrases.names[key]

    def _atom(self, atom: Atom, value: Value) -> str:
        name: str = "place" if atom.source == "position" else atom.source
        if name == "place":
            self.variables.setdefault(_POSITION, s.Position(_POSITION))
        self.variables.setdefault(name, None)
        self._listed.setdefault(atom.source, {})[value] = None
        if self._is_masked(atom.source):
            words = self.corpus.rules.ignored
            self.variables["ignorable"] = s.Token("ignorable", words, "lower")
            self.variables["ignored"] = s.Formula("ignored", "ignorable", "!=", UNKNOWN)
            name = f"heeded_{name}"
            self.variables.setdefault(name, None)
        return self._shifted(name, atom.offset)

    def _is_masked(self, source: Source) -> bool:
        """Whether an ignored word may share this form with one that is heeded."""
        is_shared = source not in ("position", "guess", "exact", "lower")
        return is_shared and bool(self.corpus.rules.ignored)

    def _shifted(self, name: str, offset: int) -> str:
        if not offset:
            return name
        shifted = f"{name}_{abs(offset)}_{'before' if offset < 0 else 'after'}"
        if shifted not in self.variables:
            self.variables.setdefault(_POSITION, s.Position(_POSITION))
            selector = s.Selector(_POSITION, _POSITION, s.Relation("==", offset))
            self.variables[shifted] = s.Attend(shifted, selector, name)
        return shifted
