"""Translating each part of a program into RASP statements."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from tprog.export.rasp.source import Source, escape, grouped, in_pieces, literal, rows
from tprog.program import syntax as s
from tprog.program.bounds import bounds
from tprog.program.check import infer_types, operand_type
from tprog.program.describe import describe, header
from tprog.program.graph import position_offset
from tprog.program.program import Program
from tprog.program.quoting import visible
from tprog.program.text import Form, token_form
from tprog.program.values import UNKNOWN, Label, Operand, Value, constant_value, sort_tokens

# `highest` in library.rasp raises 3 to a position, and that must fit in a float.
MAX_POSITIONS = 640
_SPANS = {"before": "<", "after": ">", "upto": "<="}


def to_rasp(program: Program, vocabulary: Iterable[str] = ()) -> str:
    """RASP source whose s-op `output` holds the program's answer.

    RASP cannot look inside a token, so its lower case, shape and affixes become maps over the
    words that the program lists, their capitalised forms, and `vocabulary`.
    """
    translator = _Translator(program, vocabulary)
    translator.layout()
    sentences = describe(program)
    for variable in program.variables:
        translator.define(variable, sentences[variable.name])
    translator.readout()
    return translator.source.text(_header(program, len(translator.known)))


def _inputs(program: Program) -> list[tuple[Form, Sequence[str]]]:
    """The form that each input variable reads, and the words it lists."""
    return [
        (v.form, v.vocabulary if isinstance(v, s.Token) else [w for _, c in v.classes for w in c])
        for v in program.variables
        if isinstance(v, s.Token | s.WordClass)
    ]


def _known_tokens(program: Program, extra: Iterable[str]) -> list[str]:
    inputs = _inputs(program)
    if all(form == "exact" for form, _ in inputs):
        return []
    listed = [word for _, words in inputs for word in words]
    cased = chain(map(str.capitalize, listed), map(str.upper, listed))
    return list(dict.fromkeys(chain(listed, cased, extra)))


def _header(program: Program, known: int) -> Iterable[str]:
    start, end = '"<s>", ' * (program.markers != "none"), ', "</s>"' * (program.markers == "both")
    yield "A program exported by tprog, for the interpreter at https://github.com/tech-srl/RASP"
    yield from header(program)
    yield ""
    yield f'Save it as program.rasp, then:  load "program";  output([{start}"a", "b"{end}]);'
    if start:
        yield "Any string can stand for a marker; only its position counts."
    if program.windowed and start:
        yield f"Put markers like these around every {program.max_length} tokens, and the rest."
    if program.kind == "classification":
        yield "`output` holds the label at every position."
    else:
        yield f"`output` holds each token's label{'; ignore it at markers' if start else ''}."
    if program.max_length is not None and not program.windowed:
        yield f"RASP cannot refuse input: ignore `output` on over {program.max_length} tokens."
    yield f"RASP's floats limit attention to {MAX_POSITIONS} positions."
    yield "Write a double quote or invisible character in a token as its code: {U+0022}."
    if known:
        yield f"Case, shape and affixes are listed for {known:,} tokens, and UNKNOWN for others."


class _Translator:
    def __init__(self, program: Program, vocabulary: Iterable[str]) -> None:
        self.program, self.types, self.source = program, infer_types(program), Source()
        self.names = {v.name: self.source.fresh(v.name) for v in program.variables}
        self.known = _known_tokens(program, vocabulary)
        self.subject = "output"  # the variable being defined, which its tables are named after

    def layout(self) -> None:
        program, assign = self.program, self.source.assign
        at_end = "indices == length - 1"
        if program.windowed and program.max_length:
            size = program.max_length + program.marker_count
            assign("start_index", f"indices - indices % {size}")
            assign("same_window", "select(start_index, start_index, ==)")
            at_end = f"({at_end}) or (indices % {size} == {size - 1})"
        elif program.marker_count:
            assign("start_index", "0")
        if program.marker_count:
            assign("at_start", "indices == start_index")
        if program.markers == "both":
            assign("at_end", at_end)

    def define(self, variable: s.Variable, sentence: str) -> None:
        self.subject = self.names[variable.name]
        self.source.add(f"\n# {visible(sentence)}")
        self.source.assign(self.subject, self._expression(variable))

    def readout(self) -> None:
        program, readout, assign = self.program, self.program.readout, self.source.assign
        self.subject = "output"
        self.source.add("")
        if program.kind == "classification":
            flags = ("everywhere(True)", "not at_start", "not (at_start or at_end)")
            assign("is_token", flags[program.marker_count])
        if isinstance(readout, s.Return):
            assign("output", self._returned(readout))
            if program.kind == "classification":
                last = f"select(indices, length - {2 if program.markers == 'both' else 1}, ==)"
                default = literal(self._label(readout.default))
                assign("output", f"aggregate({last} and keys_where(is_token), output, {default})")
            return
        pooling = readout.pooling if program.kind == "classification" else None
        labels = list(map(self._label, program.labels))
        assign("output", self._winner(labels, readout.bias, readout.terms, pooling))

    def _label(self, label: Label) -> Value:
        """A RASP sequence has one type, so labels of mixed types all become strings."""
        return label if len(set(map(type, self.program.labels))) == 1 else str(label)

    def _returned(self, readout: s.Return) -> str:
        name = readout.variable
        if not self.types[name].is_number:
            labels = reversed(self.program.labels)  # the first of two spelt alike wins
            spelt: dict[s.Key, Value] = {(str(label),): self._label(label) for label in labels}
            return self._lookup([self.names[name]], spelt, self._label(readout.default))
        if isinstance(readout.default, str):
            places = len(str(max(map(abs, bounds(self.program, MAX_POSITIONS)[name]))))
            return f"spell({self.names[name]}, {places})"
        number = self.names[name]
        return f"not ({number} == 0)" if isinstance(readout.default, bool) else number

    def _expression(self, variable: s.Variable) -> str:
        match variable:
            case s.Token(_, vocabulary, "exact"):
                listed = self._listing("vocabulary", list(map(literal, vocabulary)))
                return self._with_markers(f"tokens if (tokens in {listed}) else UNKNOWN")
            case s.Token(_, vocabulary, form):
                return self._feature({word: word for word in vocabulary}, form)
            case s.WordClass(_, classes, form):
                return self._feature({w: name for name, words in classes for w in words}, form)
            case s.Position():
                place = "indices - start_index" if self.program.windowed else "indices"
                return place if self.program.marker_count else f"{place} + 1"
            case s.Ones():
                return "everywhere(1)"
            case s.Attend():
                return self._attend(variable)
            case s.Sum(_, selector, None):
                return f"selector_width({self._selector(selector)})"
            case s.Sum(_, selector, value):
                return f"total({self._selector(selector)}, {self._operand(value or 1)})"
            case s.Table(_, inputs, cells, default):
                return self._lookup([self.names[name] for name in inputs], dict(cells), default)
            case s.Intervals():
                return self._intervals(variable)
            case s.Formula():
                return self._formula(variable)
            case s.Choose(_, condition, then, otherwise):
                test, first, second = map(self._operand, (condition, then, otherwise))
                return f"{second} if ({test} == 0) else {first}"
            case s.Vote(_, choices, bias, terms):
                return self._winner(choices, bias, terms, None)

    def _operand(self, operand: Operand) -> str:
        return self.names[operand] if isinstance(operand, str) else literal(constant_value(operand))

    def _listing(self, suffix: str, items: Sequence[str]) -> str:
        return self.source.listing(f"{self.subject}_{suffix}", items)

    def _lookup(self, inputs: Sequence[str], cells: Mapping[s.Key, Value], default: Value) -> str:
        listed = rows(((value, *key[:-1]), key[-1]) for key, value in cells.items())
        function = "lookup" if len(inputs) == 1 else "lookup_pair"
        table = self._listing("table", listed)
        return f"{function}({', '.join(inputs)}, {table}, {literal(default)})"

    def _feature(self, meanings: Mapping[str, str], form: Form) -> str:
        tokens = meanings if form == "exact" else self.known
        forms = ((token, token_form(token, form)) for token in tokens)
        cells: dict[s.Key, Value] = {(t,): meanings[word] for t, word in forms if word in meanings}
        return self._with_markers(self._lookup(["tokens"], cells, UNKNOWN))

    def _with_markers(self, expression: str) -> str:
        for marker in ("START", "END")[: self.program.marker_count]:
            self.source.assign(self.subject, expression)
            expression = f"{marker} if at_{marker.lower()} else {self.subject}"
        return expression

    def _intervals(self, variable: s.Intervals) -> str:
        places = [
            f"interval({self.names[name]}, {self._listing('cuts', list(map(str, cuts)))})"
            for name, cuts in zip(variable.inputs, variable.cuts, strict=True)
        ]
        index = f" * {len(variable.cuts[-1]) + 1} + ".join(places)
        first = variable.cells[0]
        cells: dict[s.Key, Value] = {(i,): c for i, c in enumerate(variable.cells) if c != first}
        return self._lookup([index], cells, first)

    def _ordered(self, operand: Operand) -> str:
        """An operand that RASP's `<` sorts as the program does."""
        token = operand_type(operand, self.types).token
        words = sort_tokens(token.vocabulary) if token else ()
        if list(words) == sorted(words, key=escape):
            return self._operand(operand)
        ranks: dict[s.Key, Value] = {(word,): rank for rank, word in enumerate(words)}
        return self._lookup([self._operand(operand)], ranks, -1)

    def _formula(self, formula: s.Formula) -> str:
        op, left, right = formula.op, self._operand(formula.left), self._operand(formula.right)
        if not isinstance(formula.left, str) and not isinstance(formula.right, str):
            left = f"everywhere({left})"
        if op in s.ORDERINGS and not operand_type(formula.left, self.types).is_number:
            test = f"{self._ordered(formula.left)} {op} {self._ordered(formula.right)}"
            return f"indicator(({test}) and not (is_marker({left}) or is_marker({right})))"
        match op:
            case "!=":
                return f"indicator(not ({left} == {right}))"
            case "//":
                return f"round(({left} - {left} % {right}) / {right})"
            case "min" | "max":
                return f"{left} if ({left} {'<' if op == 'min' else '>'} {right}) else {right}"
        expression = f"{left} {op} {right}"
        return f"indicator({expression})" if op in s.COMPARISONS else expression

    def _attend(self, variable: s.Attend) -> str:
        picked, value = self._selector(variable.selector), self.names[variable.value]
        if position_offset(variable.selector, self.program.variables) is None:
            picked = f"closest({picked})"
        if self.program.marker_count:
            return f"aggregate(or_start({picked}), {value})"
        nothing = "0" if self.types[variable.value].is_number else "START"
        return f"aggregate({picked}, {value}, {nothing})"

    def _selector(self, selector: s.Selector) -> str:
        """Define the selector, and give its name."""
        span = ["same_window"] * self.program.windowed
        if selector.span in _SPANS:
            span.append(f"select(indices, indices, {_SPANS[selector.span]})")
        both = f"{self._operand(selector.query)}, {self.names[selector.key]}"
        match selector.predicate:
            case s.Relation() as relation:
                expression = self._relation(selector, relation, span)
            case s.Match(listed):
                table = self._listing("table", _match_rows(listed))
                expression = _all_of([f"matches({both}, {table})", *span])
            case s.Ranking(listed):
                table = self._listing("table", _ranking_rows(listed))
                expression = f"best_ranked({_all_of(span)}, {both}, {table})"
        name = self.source.fresh(f"{self.subject}_selector")
        self.source.assign(name, expression)
        return name

    def _relation(self, selector: s.Selector, relation: s.Relation, span: list[str]) -> str:
        op, parts = relation.op, []
        if op != "any":
            read = self._ordered if op in s.ORDERINGS else self._operand
            offset = f" {'+' if relation.offset > 0 else '-'} {abs(relation.offset)}"
            query = read(selector.query) + (offset if relation.offset else "")
            parts.append(f"select({read(selector.key)}, {query}, {op})")
        if not self.types[selector.key].is_number:
            parts.append(f"keys_where(not is_marker({self.names[selector.key]}))")
            if op not in ("any", "=="):
                parts.append(f"queries_where(not is_marker({self._operand(selector.query)}))")
        selected = _all_of([*parts, *span])
        if relation.prefer == "closest":
            return selected
        key, beats = self._ordered(selector.key), "<" if relation.prefer == "largest" else ">"
        return f"prefer({selected}, select({key}, {key}, {beats}))"

    def _winner(
        self,
        choices: Sequence[Value],
        bias: Sequence[int],
        terms: Sequence[s.Term],
        pooling: str | None,
    ) -> str:
        assign = self.source.assign
        scores = [self.source.fresh(f"{self.subject}_score_{i}") for i in range(len(bias))]
        for score, start in zip(scores, bias, strict=True):
            assign(score, "0" if pooling else str(start))
        for term in terms:
            for index, votes in self._votes(term):
                assign(scores[index], f"{scores[index]} + {votes}")
        if pooling:
            self._pool(scores, bias, pooling)
        listed = self._listing("choices", list(map(literal, choices)))
        return f"winner({listed}, {self._listing('scores', scores)})"

    def _pool(self, scores: Sequence[str], bias: Sequence[int], pooling: str) -> None:
        assign, times = self.source.assign, ""
        if pooling == "mean":
            count = self.source.fresh("token_count")
            assign(count, "selector_width(keys_where(is_token))")
            times = f" * ({count} if ({count} > 0) else 1)"
        for score, start in zip(scores, bias, strict=True):
            assign(score, f"total(keys_where(is_token), {score}) + {start}{times}")

    def _votes(self, term: s.Term) -> Iterable[tuple[int, str]]:
        """(index of a label, its votes) for each label that the term votes on."""
        if isinstance(term, s.Linear):
            name = self.names[term.input]
            return [(i, f"{name} * {weight}") for i, weight in enumerate(term.weights) if weight]
        by_label: dict[int, dict[s.Key, Value]] = {}
        for key, votes in term.rows:
            for index, weight in votes:
                by_label.setdefault(index, {})[key] = weight
        inputs = [self.names[name] for name in term.inputs]
        return ((index, self._lookup(inputs, by_label[index], 0)) for index in sorted(by_label))


def _all_of(selectors: Sequence[str]) -> str:
    return " and ".join(selectors) or "select(1, 1, ==)"


def _match_rows(listed: Sequence[tuple[Value, tuple[Value, ...]]]) -> list[str]:
    return [
        f"[{some_queries}, {some_keys}]"
        for keys, queries in grouped((keys, query) for query, keys in listed).items()
        for some_queries in in_pieces(queries)
        for some_keys in in_pieces(keys)
    ]


def _ranking_rows(listed: Sequence[tuple[Value, tuple[Value, ...]]]) -> list[str]:
    """Every query's worst choice first, and its best last."""
    depth = max((len(keys) for _, keys in listed), default=0)
    return [
        row
        for rank in reversed(range(depth))
        for row in rows(((keys[rank],), query) for query, keys in listed if rank < len(keys))
    ]
