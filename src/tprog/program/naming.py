"""Naming variables after what they mean."""

from typing import TypeVar, assert_never

from msgspec.structs import replace

from tprog.program import conditions
from tprog.program import syntax as s
from tprog.program.counters import as_counter
from tprog.program.graph import inputs_of, masked_by, position_offset, rename
from tprog.program.idioms import MIRROR_IMAGE, Idioms, has_fixed_query
from tprog.program.operators import OPERATORS
from tprog.program.program import Program
from tprog.program.rule_names import RuleNames
from tprog.program.spelling import are_brackets_of_a_pair, either, kind_of, spelt
from tprog.program.values import Operand, Symbol, constant_operand

P = TypeVar("P", bound=Program)

_LONGEST = 24
# A condition's name is all that the list of them shows.
_LONGEST_CONDITION = 36
# Votes are read by the names of their tables alone, so these may say more.
_LONGEST_WITH_VOTES = 28
_FORMS = {"exact": "token", "lower": "word", "digits": "cased_word", "folded": "word"}
_SIGNS = {"==": "zero", "!=": "nonzero", "<": "negative", ">": "positive"}
_RELATIVE = {"==": "same", "!=": "other", "<": "smaller", ">": "larger"}
_COUNTERS = {"%": "remainder", "//": "carry", "clamp": "level"}


def name_variables(program: Program) -> Program:
    """The same program, with each variable named for what it computes, if no name was chosen."""
    namer = _Namer(program)
    for variable in program.variables:
        if variable.name not in program.provenance.named:
            namer.add(variable)
    return with_names(program, namer.names)


def with_names(program: P, names: dict[str, str]) -> P:
    """The same program, in which these variables have other names."""
    variables = [
        replace(rename(variable, names), name=names.get(variable.name, variable.name))
        for variable in program.variables
    ]
    return program.replace(variables=variables, readout=rename(program.readout, names))


class _Namer:
    """Each method offers names, from the most telling to the plainest."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.idioms = Idioms(program)
        self.names = {name: name for name in program.provenance.named}
        self._taken = set(self.names)
        self._returned = program.readout.variable if isinstance(program.readout, s.Return) else None
        self._longest = _LONGEST if self._returned else _LONGEST_WITH_VOTES
        heads = [v.selector for v in program.variables if isinstance(v, s.Attend)]
        self._ranked = {head.key for head in heads if _seeks_an_extreme(head)}
        self._shifts = {head.query for head in heads if self.idioms.shift_by(head)}
        self._rules = RuleNames(self.idioms, self.names)

    def add(self, variable: s.Variable) -> None:
        for_rule = self._rules.options(variable.name)
        options = [*for_rule, *self._options(variable)]
        longest = _LONGEST_CONDITION if for_rule else self._longest
        is_telling = isinstance(variable, s.Token | s.Position | s.Sum | s.Scan)
        if variable.name == self._returned and not is_telling:
            is_verdict = self.program.kind == "classification" and self.idioms.is_flag(
                variable.name
            )
            options = ["holds" if is_verdict else "answer"]
        fitting = [name for name in options if len(name) <= longest and name.isidentifier()]
        name = next((name for name in fitting if name not in self._taken), None)
        number = 1
        while name is None or name in self._taken:
            number += 1
            name = f"{(fitting or options[-1:])[0]}_{number}"
        self.names[variable.name] = name
        self._taken.add(name)

    def _options(self, variable: s.Variable) -> list[str]:
        match variable:
            case s.Token(_, _, form):
                return [_FORMS.get(form, form)]
            case s.WordClass(_, _, form):
                return [f"{_FORMS.get(form, form)}_class"]
            case s.Position():
                return ["position"]
            case s.Ones():
                return ["ones"]
            case s.Attend():
                return [*self._attend(variable), "found"]
            case s.Sum(_, selector, value):
                return self._count(selector) if value is None else self._total(variable, value)
            case s.Table():
                return self._table(variable)
            case s.Intervals(_, inputs):
                return ["_with_".join(map(self._word, inputs)) + "_range", "band"]
            case s.Formula():
                return self._formula(variable)
            case s.Choose(_, _, 1, -1) | s.Choose(_, _, -1, 1):
                return ["step", f"{self._subject(variable.condition)}_step"]
            case s.Choose() if shown := masked_by(variable):
                return [f"heeded_{self._word(shown)}", "heeded"]
            case s.Choose(_, condition, then, _):
                place = self._rules.place(condition) or f"if_{self._subject(condition)}"
                noun = "bit" if self._word(then) == "is_1" else self._word(then)
                return [f"{noun}_{place}", f"value_{place}", "choice", "chosen"]
            case s.Occurrences():
                return [f"{self._spelling(variable)}_count", "pattern_count"]
            case s.Scan():
                return self._scan(variable)
            case s.Number(_, read):
                return ["number", f"{self._word(read)}_number"]
            case s.Vote():
                return ["guess"]
            case _:
                assert_never(variable)

    def _word(self, operand: Operand) -> str:
        """An operand as part of a name."""
        return self.names[operand] if isinstance(operand, str) else spelt(operand)

    def _subject(self, flag: str) -> str:
        """What a flag marks: the "digit" of "is_digit"."""
        return self.names[flag].removeprefix("is_")

    def _suffix(self, span: s.Span) -> str:
        """A classifier reads its sums at the end, where "so far" is all there is."""
        if span == "upto":
            return "" if self.program.kind == "classification" else "_so_far"
        return "" if span == "all" else f"_{span}"

    def _spelling(self, pattern: s.Occurrences) -> str:
        words = [[spelt(constant_operand(x)) for x in piece] for piece in pattern.pieces]
        joint = "" if all(len(word) == 1 for piece in words for word in piece) else "_"
        return "_then_".join(joint.join(piece) for piece in words)

    def _scan(self, scan: s.Scan) -> list[str]:
        counter = as_counter(self.idioms, scan)
        noun = _COUNTERS[counter.ending] if counter else "state"
        moment = "after" if scan.inclusive else "before"
        side = "right" if scan.backward else "left"
        return [noun, f"{noun}_{moment}", f"{self._word(scan.inputs[0])}_{noun}", f"{side}_{noun}"]

    def _attend(self, head: s.Attend) -> list[str]:
        selector = head.selector
        value = self._word(head.value)
        key = self._word(selector.key)
        offset = position_offset(selector, self.program.variables)
        if offset in (-1, 1):
            side = "previous" if offset == -1 else "next"
            return [f"{side}_{value}", f"{side}_value"]
        if offset:
            side = f"{abs(offset)}_{'before' if offset < 0 else 'after'}"
            return [f"{value}_{side}", f"value_{side}"]
        if verb := self._rearrangement(head):
            thing = value.removeprefix(f"{verb}_")
            return [f"{verb}_{thing}", f"re{verb}_{thing}", f"{verb}_value"]
        relation = selector.predicate
        if not isinstance(relation, s.Relation):
            return [f"{value}_by_{key}", f"found_{value}"]
        if _seeks_an_extreme(selector):
            return self._extreme(head, largest=relation.prefer == "largest")
        if self.idioms.shift_by(selector):
            return [f"shifted_{value}", f"moved_{value}", "shifted_value"]
        if self.idioms.reads_by_position(selector):
            return [f"{value}_at_{self._word(selector.query)}", f"found_{value}"]
        side = {"before": "last", "upto": "last", "after": "next"}.get(selector.span, "nearest")
        if has_fixed_query(selector):
            marked = self._subject(selector.key)
            if isinstance(selector.query, Symbol):
                marked = self._word(selector.query)
            return [f"{value}_at_{side}_{marked}", f"{side}_{marked}_{value}", f"{side}_{value}"]
        if self.idioms.enclosing(head):
            return ["opener" if value == "token" else f"enclosing_{value}"]
        if value == "token" and self._is_depth(selector.query) and self._is_depth(selector.key):
            return ["closer" if selector.span == "after" else "opener"]
        if selector.query == selector.key and relation.op in _RELATIVE and side != "nearest":
            alike = f"{side}_{_RELATIVE[relation.op]}"
            if relation.prefer == "closest" and not relation.offset:
                return [f"{alike}_{value}" if value == key else f"{value}_at_{alike}", alike]
        return [f"{value}_at_match", f"{side}_match", f"{value}_by_{key}"]

    def _rearrangement(self, head: s.Attend) -> str | None:
        if self.idioms.sorting(head):
            return "sorted"
        if flag := self.idioms.filtering(head):
            return "distinct" if self.idioms.unrepeated(self.idioms.variable(flag)) else "kept"
        return "mirrored" if self.idioms.place(head.selector) == MIRROR_IMAGE else None

    def _extreme(self, head: s.Attend, largest: bool) -> list[str]:
        value = self._word(head.value)
        if self.idioms.is_position(head.selector.key):
            return [f"{'last' if largest else 'first'}_{value}"]
        end = "max" if largest else "min"
        extreme = f"{end}_{self._word(head.selector.key)}"
        if head.value == head.selector.key:
            return [extreme, extreme + self._suffix(head.selector.span), f"{end}imum"]
        return [f"{value}_at_{extreme}", f"{value}_at_{end}"]

    def _is_depth(self, operand: Operand) -> bool:
        """Whether it is a depth of nesting, or one step from it."""
        variable = self.idioms.variable(operand)
        if variable is None:
            return False
        return any(self.names[name] == "depth" for name in (variable.name, *inputs_of(variable)))

    def _count(self, selector: s.Selector) -> list[str]:
        relation = selector.predicate
        query = selector.query
        key = self._word(selector.key)
        span = selector.span
        suffix = self._suffix(span)
        if not isinstance(relation, s.Relation):
            return [f"{key}_count{suffix}", f"count{suffix}"]
        if relation.op == "any":
            sizes = {"all": "length", "before": "index", "after": "remaining"}
            return [sizes.get(span, "length_so_far")]
        if not isinstance(query, str):
            counted = f"{key}_{OPERATORS[relation.op].word}_{self._word(query)}"
            if relation.op == "==" and not isinstance(query, int):
                counted = self._word(query)
            return [f"{counted}_count{suffix}", f"count_of_{counted}", f"{key}_count", "count"]
        if query != selector.key or relation.offset:
            return [f"{key}_count{suffix}", f"match_count{suffix}", "match_count"]
        if relation.op == "==":
            noun = {"before": "repeat_count", "upto": "count_so_far"}.get(span, f"count{suffix}")
            return [noun, f"{key}_{noun}", "group_size" if span == "all" else "tie_count"]
        if relation.op == "!=":
            return [f"other_count{suffix}", f"other_{key}_count"]
        return [f"rank{suffix}", f"{key}_rank{suffix}", f"{key}_rank"]

    def _total(self, total: s.Sum, value: str) -> list[str]:
        selector = total.selector
        if stretch := conditions.measured_stretch(self.idioms, total):
            return [f"length_{self._rules.place(value)}", f"length_{stretch.side}"]
        if window := self.idioms.window(total):
            return [f"sum_of_last_{window.width}", "window_sum"]
        suffix = self._suffix(selector.span)
        is_running = selector.span == "upto" and has_fixed_query(selector)
        if self.idioms.unrepeated(self.idioms.variable(value)):
            return ["distinct_count", f"distinct{suffix}"]
        if self.idioms.is_flag(value):
            counted = self._subject(value)
            so_far = [f"{counted}_count_so_far"] if selector.span == "upto" else []
            named = [f"{counted}_count{suffix}", *so_far, f"{counted}_count"]
            return [*named, f"count{suffix}", "flag_count"]
        if self.idioms.possible[value].ends() == (-1, 1):
            return ["depth", "balance"] if is_running else [f"balance{suffix}"]
        plain = "running_total" if is_running and suffix else f"total{suffix}"
        if plain.startswith("running") and self.names[value] == plain:
            return ["total_of_totals"]
        return [plain, f"{self._word(value)}_total"]

    def _table(self, table: s.Table) -> list[str]:
        words = list(map(self._word, table.inputs))
        if len(words) == 2 and _joins_text(table):
            return ["phrase"]
        results = {table.default, *(value for _, value in table.rows)}
        if self._returned and results == {0, 1}:
            return self._flag(table)
        if self._returned and results - {0} == {-1, 1}:
            return ["step", f"{words[0]}_step"]
        noun = "value" if isinstance(table.default, int) else "kind"
        if len(words) == 1:
            return [f"{words[0]}_{noun}", noun]
        return ["_with_".join(words), f"pair_{noun}", noun]

    def _flag(self, table: s.Table) -> list[str]:
        if {"opener", "closer"} & set(map(self._word, table.inputs)) and len(table.inputs) == 2:
            pairs = [key for key, value in table.rows if value != table.default]
            if not any(map(are_brackets_of_a_pair, pairs)):
                return ["matched" if table.default else "mismatched"]
        if len(table.inputs) == 2:
            return ["is_listed_pair", "is_marked"]
        listed = [key for (key,), value in table.rows if value != table.default]
        read = self._word(table.inputs[0])
        kind = kind_of(listed, self.idioms.types[table.inputs[0]].symbols or ())
        if table.default:
            words = [f"not_{kind}"] if kind else [f"not_{either(listed, 'nor')}", "other"]
        else:
            words = [kind] if kind else [either(listed)]
        subjects = ["is"] if read == "token" else [f"{read}_is", "is"]
        return [*(f"{who}_{word}" for word in words for who in subjects), "is_listed", "is_marked"]

    def _formula(self, formula: s.Formula) -> list[str]:
        idioms = self.idioms
        op = formula.op
        left = self._word(formula.left)
        right = self._word(formula.right)
        if names := self._question(formula):
            return names
        if stretch := conditions.located_stretch(idioms, formula):
            return [f"place_of_{spelt(stretch.separator)}", "separator_place"]
        if formula.name in self._shifts:
            return ["source_position"]
        if formula.name in self._ranked and op in ("+", "-"):
            return ["merit", OPERATORS[op].noun]
        if idioms.stable_rank(formula):
            return ["place", "new_place"]
        if idioms.linear(formula.name) == MIRROR_IMAGE:
            return ["position_from_end"]
        if op in ("min", "max") and idioms.is_flag(formula.left) and idioms.is_flag(formula.right):
            return self._junction(formula)
        if opposite := conditions.negation_of(idioms, formula.name):
            flag = self.names[opposite]
            return [flag.replace("is_", "is_not_", 1) if "is_" in flag else f"not_{flag}", "is_not"]
        if op == "==" and formula.right in (0, 1) and self._is_parity_of_position(formula.left):
            return [f"is_{'odd' if formula.right else 'even'}_position"]
        if op == "-" and left == "depth" and idioms.is_flag(formula.right):
            return ["outer_depth"]
        if (op, formula.right) == ("%", 2):
            return ["parity", f"{left}_parity"]
        if formula.right == 0 and op in _SIGNS:
            return [f"{left}_is_{_SIGNS[op]}", f"is_{_SIGNS[op]}"]
        tail = f"{OPERATORS[op].word}_{right}"
        short = [] if isinstance(formula.right, str) else [tail]
        if left == "token" and op in ("==", "!="):
            return [*short, f"{'same_as' if op == '==' else 'unlike'}_{right}", OPERATORS[op].noun]
        if left == "token" and op in s.ORDERINGS:
            return [f"is_{tail.removesuffix('_token')}", OPERATORS[op].noun]
        return [f"{left}_{tail}", *short, OPERATORS[op].noun]

    def _junction(self, formula: s.Formula) -> list[str]:
        """Names for "and" and "or"."""
        left = self._word(formula.left)
        right = self._word(formula.right)
        if formula.op == "max":
            return [f"{left}_or_{right}", "either", "one_holds"]
        sides = [conditions.stretch(self.idioms, flag) for flag in (formula.left, formula.right)]
        if all(sides):
            return ["is_between"]
        verdicts = conditions.conjuncts(self.idioms, self._returned) if self._returned else []
        joined = conditions.conjuncts(self.idioms, formula.name)
        if joined == verdicts[: len(joined)]:
            return [f"first_{len(joined)}_hold"]
        return [f"{left}_and_{right}", "both", "all_hold"]

    def _is_parity_of_position(self, operand: Operand) -> bool:
        match self.idioms.variable(operand):
            case s.Formula(_, read, "%", 2):
                return self.idioms.is_position(read)
            case _:
                return False

    def _question(self, formula: s.Formula) -> list[str]:
        """Names for a comparison that asks whether something occurs."""
        idioms = self.idioms
        spans: dict[s.Span, str] = {"before": "first", "after": "last", "all": "only"}
        for span, word in spans.items():
            if key := idioms.unrepeated(formula, span):
                return [f"is_{word}", f"is_{word}_{self._word(key)}"]
        counted = idioms.compared(idioms.variable(formula.left), "==", "before")
        if counted and formula.right == 0 and formula.op in ("!=", ">"):
            return ["is_repeat", f"is_repeated_{self._word(counted)}"]
        if asked := idioms.asks_for_pattern(formula):
            pattern, wanted = asked
            verb = "has" if wanted else "lacks"
            return [f"{verb}_{self._spelling(pattern)}", f"{verb}_pattern"]
        if conditions.stretch(idioms, formula.name):
            return [f"is_{self._rules.place(formula.name)}", "is_in_stretch"]
        if question := idioms.existence(formula):
            total = question.total
            asked_for = total.selector.query if total.value is None else total.value
            thing = (
                self._subject(asked_for) if isinstance(asked_for, str) else self._word(asked_for)
            )
            word = "any" if question.wanted else "no"
            suffix = self._suffix(total.selector.span)
            if suffix == "_so_far":
                word = "ever" if question.wanted else "never"
                suffix = ""
            plain = "any_found" if question.wanted else "none_found"
            return [f"{word}_{thing}{suffix}", f"{word}_{thing}", plain]
        return []


def _seeks_an_extreme(selector: s.Selector) -> bool:
    relation = selector.predicate
    return (
        isinstance(relation, s.Relation) and relation.op == "any" and relation.prefer != "closest"
    )


def _joins_text(table: s.Table) -> bool:
    """Whether each entry spells out the words of its key."""
    return (
        bool(table.rows)
        and all(
            isinstance(value, str) and all(part in value for part in key if isinstance(part, str))
            for key, value in table.rows
        )
        and any(isinstance(part, str) for key, _ in table.rows for part in key)
    )
