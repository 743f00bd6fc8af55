"""Code for the variables that read the tokens themselves."""

from typing import assert_never

from tprog.export.python.expressions import Expr, applied, compared, conditional
from tprog.export.python.layout import Code, Group, flat, prefixed
from tprog.export.python.markers import casts_votes
from tprog.export.python.scope import Definition, Scope
from tprog.program import syntax as s
from tprog.program.text import Form
from tprog.program.values import END, START, UNKNOWN

_SHORT_LITERAL = 50


class Inputs:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._vocabularies: list[tuple[str, s.Token]] = []

    def token(self, token: s.Token) -> Definition:
        scope = self.scope
        form = form_of_token(scope, token.form)
        if token.name in scope.raw:
            return self._framed(form)
        vocabulary = self._vocabulary(token)
        if not casts_votes(scope.program):
            is_known = compared(form, "in", Expr(vocabulary))
            return self._framed(conditional(is_known, form, scope.constant(UNKNOWN)))
        words = scope.plain(form) or scope.listed(form).code
        return self._between_markers(scope.call("known", words, vocabulary))

    def word_class(self, variable: s.WordClass) -> Definition:
        scope = self.scope
        classes = [
            Group(f"{scope.value(name)}: [", list(map(scope.value, words)), "]", packed=True)
            for name, words in variable.classes
        ]
        listing = Group(f"{scope.helper('classes_by_word')}({{", classes, "})")
        table = scope.table(f"{variable.name}_of", listing)
        found = applied(f"{table}.get", form_of_token(scope, variable.form), scope.value(UNKNOWN))
        return self._between_markers(scope.listed(found).code)

    def write_vocabularies(self) -> None:
        """Called last, so that a vocabulary can reuse the keys of a table of votes."""
        for name, token in self._vocabularies:
            words = set(token.vocabulary)
            sources = []
            unlisted = dict.fromkeys(token.vocabulary)
            for table, term in self.scope.listed_in.get(token.name, []):
                keys = {key for (key,), _ in term.rows if isinstance(key, str)}
                if keys <= words and keys & unlisted.keys():
                    sources.append(f"*{table}")
                    unlisted = {word: None for word in unlisted if word not in keys}
            items = [*sources, *map(self.scope.value, unlisted)]
            self.scope.define(name, Group("{", items, "}", packed=True))

    def _vocabulary(self, token: s.Token) -> str:
        if not casts_votes(self.scope.program) and token.form == "exact" and token.vocabulary:
            alphabet = Group("{", list(map(self.scope.value, token.vocabulary)), "}", packed=True)
            name = self.scope.table("alphabet", alphabet)
            self.scope.alphabets[frozenset(token.vocabulary)] = name
            return name
        listed = ", ".join(map(self.scope.value, token.vocabulary[:_SHORT_LITERAL]))
        if len(listed) <= _SHORT_LITERAL:
            return f"{{{listed}}}" if listed else "()"
        name = self.scope.reserve(f"{token.name}_vocabulary")
        self._vocabularies.append((name, token))
        return name

    def _framed(self, value: Expr) -> Definition:
        scope = self.scope
        return self._between_markers(scope.plain(value) or scope.listed(value).code)

    def _between_markers(self, values: Code) -> Definition:
        scope = self.scope
        if count := scope.program.marker_count:
            items = [scope.value(START), prefixed("*", values), scope.value(END)]
            values = Group("[", items[: count + 1], "]")
        return Definition(Expr(values), "list")


def form_of_token(scope: Scope, form: Form) -> Expr:
    token = scope.token()
    return Expr(_spelling(scope, form, str(token)), reads=token.reads)


def _spelling(scope: Scope, form: Form, token: str) -> str:
    match form:
        case "exact":
            return token
        case "lower":
            return f"{token}.lower()"
        case "upper":
            return f"{token}.upper()"
        case "digits":
            return flat(scope.call("fold_digits", token))
        case "folded":
            return flat(scope.call("fold_digits", f"{token}.lower()"))
        case "shape":
            return flat(scope.call("shape_of", token))
        case "prefix1" | "prefix2" | "prefix3" | "prefix4":
            return f"{token}.lower()[:{form[-1]}]"
        case "suffix1" | "suffix2" | "suffix3" | "suffix4":
            return f"{token}.lower()[-{form[-1]}:]"
        case _:
            assert_never(form)
