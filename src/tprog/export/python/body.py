"""The steps of `run`: which variables get lines of their own, and which are folded into a reader.

Each variable is written twice. The first draft folds nothing, and only shows what mentions what.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import assert_never

from tprog.export.python.answers import Answer
from tprog.export.python.blocks import Step
from tprog.export.python.conditions import define_rule, define_stretch, place_of_separator
from tprog.export.python.copies import Copy
from tprog.export.python.expressions import Binding, Expr, negated, number
from tprog.export.python.inputs import Inputs
from tprog.export.python.layout import INDENT, Code, block, comment, flat, prefixed
from tprog.export.python.markers import casts_votes
from tprog.export.python.occurrences import define_occurrences, occurs
from tprog.export.python.outputs import Output
from tprog.export.python.pointwise import Pointwise
from tprog.export.python.scans import define_scan, define_transducer, transducer_of
from tprog.export.python.scope import Definition, Draft, Scope, Use
from tprog.export.python.sums import define_existence, define_sum, define_unrepeated
from tprog.export.python.votes import Ballot
from tprog.program import conditions
from tprog.program import syntax as s
from tprog.program.describe import describe
from tprog.program.graph import inputs_of, needed_by
from tprog.program.idioms import Idioms

# Folding must not make code dense, so only short expressions are folded. These are characters.
_ROOM_IN_AN_EXPRESSION = 60
_LONGEST_FOLDED = 44
_LONGEST_REPEATED = 22
_LONGEST_REPEATED_IF_CHEAP = 32
_ROOM_ON_A_LINE = 84

_ONE_WAY: tuple[s.Span, ...] = ("before", "after")
_Pointwise = s.Formula | s.Choose | s.Table | s.Intervals | s.Number
# Stands for the readout among a variable's readers. No variable can have this name.
_READOUT = ""


@dataclass(frozen=True)
class Body:
    """The steps that compute the variables, and last the readout's: empty if it counts votes."""

    scope: Scope
    steps: list[Step]
    inputs: Inputs


def write_body(idioms: Idioms, general_heads: bool) -> Body:
    readers = _readers(idioms.program)
    survey = _Writer(Scope(idioms, general_heads), readers)
    mentions = survey.mentions()
    writer = _Writer(Scope(idioms, general_heads), readers)
    steps = writer.steps(mentions, survey.scope.single)
    return Body(writer.scope, steps, writer.inputs)


def _readers(program: s.Parts) -> dict[str, list[str]]:
    """For each variable that the answer depends on, the others of those that read it."""
    needed = needed_by(program.variables, inputs_of(program.readout))
    readers: dict[str, list[str]] = {v.name: [] for v in program.variables if v.name in needed}
    for variable in program.variables:
        for name in inputs_of(variable) if variable.name in needed else ():
            readers[name].append(variable.name)
    for name in inputs_of(program.readout):
        readers[name].append(_READOUT)
    return readers


class _Writer:
    def __init__(self, scope: Scope, readers: dict[str, list[str]]) -> None:
        self.scope = scope
        self.idioms = scope.idioms
        self.program = scope.program
        self.readers = readers
        self.named = set(self.program.provenance.named)
        self.variables = [v for v in self.program.variables if v.name in readers]
        self.inputs = Inputs(self.scope)
        readout = self.program.readout
        self.answer = Answer(self.scope, readout) if isinstance(readout, s.Return) else None
        self.output = Output(self.scope, readout) if isinstance(readout, s.Emit) else None
        self.last_only = self._read_at_the_last_token_only()

    def _read_at_the_last_token_only(self) -> set[str]:
        if not (self.output or (self.answer and self.answer.reads_last_token)):
            return set()
        if self.program.marker_count:
            return set()
        pieces = self.output.readout.pieces if self.output else ()
        everywhere = {name for piece in pieces if not piece.once for name in inputs_of(piece)}
        last_only = {_READOUT}
        for variable in reversed(self.variables):
            name = variable.name
            readers = self.readers[name]
            is_read_in_place = all(self._reads_in_place(reader, name) for reader in readers)
            if name not in everywhere and last_only.issuperset(readers) and is_read_in_place:
                last_only.add(name)
        return last_only - {_READOUT}

    def _reads_in_place(self, reader_name: str, name: str) -> bool:
        """Whether the code for a reader at one position needs the variable only at that one."""
        reader = self.idioms.variable(reader_name or None)
        if isinstance(reader, s.Attend) and not self.scope.general_heads:
            is_place = name not in (reader.value, reader.selector.key)
            return is_place and self.idioms.reads_by_position(reader.selector)
        return reader is None or isinstance(reader, _Pointwise)

    def mentions(self) -> dict[str, list[tuple[str, Use]]]:
        """For each variable that the code needs, who mentions it and how."""
        scope = self.scope
        uses: dict[str, list[Use]] = {}
        for variable in self.variables:
            scope.draft = Draft()
            if isinstance(variable, s.Vote | s.Token | s.WordClass):  # their tables may be huge
                scope.draft.uses = [Use(name, can_fold=False) for name in inputs_of(variable)]
            else:
                self._note(variable.name, self._define(variable))
            uses[variable.name] = scope.draft.uses
        scope.draft = Draft([Use(name, can_fold=False) for name in inputs_of(self.program.readout)])
        if self.answer:
            scope.draft = Draft()
            self.answer.value()
        if self.output:
            scope.draft = Draft()
            self.output.statements()
        mentions = defaultdict(list)
        for use in scope.draft.uses:
            mentions[use.name].append((_READOUT, use))
        for variable in reversed(self.variables):
            for use in uses[variable.name] if variable.name in mentions else ():
                mentions[use.name].append((variable.name, use))
        return dict(mentions)

    def steps(self, mentions: dict[str, list[tuple[str, Use]]], single: set[str]) -> list[Step]:
        scope = self.scope
        written: list[tuple[str, list[Code]]] = []
        explained = set()
        whole_lists: dict[str, Expr] = {}
        for variable in self.variables:
            name = variable.name
            if name not in mentions or self.idioms.is_position(name):
                continue
            if name in scope.raw and scope.list_of(name) == "tokens":
                continue
            scope.draft = Draft()
            definition = self._define(variable)
            self._note(name, definition)
            statements = scope.draft.setup
            if definition.shape == "each" and self._folds(name, definition, mentions[name], single):
                scope.folded[name] = definition.value
            else:
                statements += self._statements(name, definition)
            if definition.shape == "list" and len(mentions[name]) == 1 and name not in self.named:
                whole_lists[scope.list_of(name)] = definition.value
            if definition.needs_comment or self._is_feature(variable):
                explained.add(name)
            if statements:
                written.append((name, statements))
        if self.answer:
            scope.draft = Draft()
            answer = self.answer.value()
            if (
                written
                and str(answer) in whole_lists
                and str(answer) == scope.list_of(written[-1][0])
            ):
                written[-1][1][-1] = prefixed("return ", whole_lists[str(answer)].code)
            else:
                written.append(
                    (_READOUT, [*scope.draft.setup, prefixed("return ", answer.breakable())])
                )
        elif self.output:
            scope.draft = Draft()
            statements = self.output.statements()
            written.append((_READOUT, [*scope.draft.setup, *statements]))
        else:
            written.append((_READOUT, []))
        return self._as_steps(written, explained)

    def _is_feature(self, variable: s.Variable) -> bool:
        """Votes say nothing of what they weigh, so each variable that is no formula says it."""
        is_plain = isinstance(variable, _Pointwise | s.Ones)
        return casts_votes(self.program) and not is_plain

    def _note(self, name: str, definition: Definition) -> None:
        self.scope.held[name] = definition.value.held
        if definition.shape == "last" or (
            definition.shape == "each" and not definition.value.reads
        ):
            self.scope.single.add(name)

    def _folds(
        self, name: str, definition: Definition, mentions: list[tuple[str, Use]], single: set[str]
    ) -> bool:
        value = definition.value
        if name in self.named:
            return False
        if str(value) == "len(tokens)" or str(value).isdigit():
            return True
        tests_the_token = value.binding == Binding.COMPARISON and value.reads == ("tokens",)
        is_short_test = tests_the_token and len(str(value)) <= _LONGEST_REPEATED
        if is_short_test or (definition.is_cheap and len(str(value)) <= _LONGEST_REPEATED_IF_CHEAP):
            return all(use.can_fold for _, use in mentions)
        (reader_name, use), *others = mentions
        if others or not use.can_fold or (definition.needs_name and reader_name != _READOUT):
            return False
        if reader_name == _READOUT and self.output:
            is_short = len(str(value)) <= _ROOM_IN_AN_EXPRESSION
            return is_short and value.binding != Binding.CONDITIONAL and bool(value.reads)
        if reader_name == _READOUT:
            is_verdict = not value.reads and self.idioms.is_flag(name)
            if is_verdict and len(str(value)) > _ROOM_IN_AN_EXPRESSION:
                return all(isinstance(label, bool) for label in self.program.labels)
            return bool(value.reads) or self.program.kind == "classification"
        reader = self.idioms.variable(reader_name)
        assert reader is not None
        size = len(str(value))
        if isinstance(reader, s.Attend) and self.idioms.shift_by(reader.selector) == name:
            return size <= _LONGEST_FOLDED
        if not isinstance(reader, _Pointwise) or self._loops(reader):
            # One value for all positions would be worked out again at each.
            fits = size <= _ROOM_IN_AN_EXPRESSION
            return bool(value.reads) and fits and self._suits_head(reader, name, value, single)
        if not value.reads and reader_name not in single:
            return False
        if not value.reads and self._is_a_list_of_conditions(reader):
            return all(len(str(part)) <= _ROOM_ON_A_LINE for part in value.chained or [value])
        room = min(_LONGEST_FOLDED, _ROOM_IN_AN_EXPRESSION // len(inputs_of(reader)))
        return size <= room and value.binding != Binding.CONDITIONAL

    def _loops(self, variable: s.Variable) -> bool:
        """Whether a formula's code also does the work of the head that it reads."""
        is_unrepeated = any(self.idioms.unrepeated(variable, span) for span in _ONE_WAY)
        return is_unrepeated or self._asks_existence(variable)

    def _asks_existence(self, variable: s.Variable) -> bool:
        if self.scope.general_heads:
            return False
        if not isinstance(variable, s.Formula) or not self.idioms.existence(variable):
            return False
        return isinstance(variable.left, str) and len(self.readers[variable.left]) == 1

    def _suits_head(self, reader: s.Variable, name: str, value: Expr, single: set[str]) -> bool:
        """Whether the value stays clear inside a head: the term of a sum, or a short key."""
        is_term = isinstance(reader, s.Sum) and reader.value == name
        is_short = len(str(value)) <= _LONGEST_REPEATED and value.binding != Binding.CONDITIONAL
        return is_term or is_short or (isinstance(reader, s.Formula) and reader.name in single)

    def _is_a_list_of_conditions(self, variable: s.Variable) -> bool:
        if isinstance(variable, s.Choose):
            operands = (variable.condition, variable.then, variable.otherwise)
            has_constant = not all(isinstance(operand, str) for operand in operands)
            return has_constant and all(map(self.idioms.is_flag, operands))
        if not isinstance(variable, s.Formula) or variable.op not in ("min", "max"):
            return False
        return self.idioms.is_flag(variable.left) and self.idioms.is_flag(variable.right)

    def _statements(self, name: str, definition: Definition) -> list[Code]:
        value = definition.value
        if definition.shape in ("statements", "last"):
            return list(definition.statements)
        if name in self.scope.single:
            return [prefixed(f"{self.scope.names[name]} = ", value.breakable())]
        if definition.shape == "each":
            value = self.scope.listed(value)
        return [*definition.statements, prefixed(f"{self.scope.list_of(name)} = ", value.code)]

    def _as_steps(self, written: list[tuple[str, list[Code]]], explained: set[str]) -> list[Step]:
        own = {name for name, _ in written}
        hosts = self._hosts(own)
        if _READOUT not in own:  # the last step returns its own list
            hosts[_READOUT] = {written[-1][0]}
        folded = defaultdict(list)
        for name, steps_of_it in reversed(hosts.items()):
            for host in steps_of_it - {name}:
                folded[host].append(name or None)
        sentences = describe(self.program, self.scope.raw) if explained or self.named else {}
        words = set(re.findall(r"\w+", " ".join(flat(x) for _, each in written for x in each)))
        unshown = self.named - words
        steps = []
        for name, statements in written:
            remark = []
            if name in explained:
                remark = comment(self._with_folded(name, sentences[name]), INDENT)
            for other in (name, *folded[name]):
                if other in unshown:
                    unshown.remove(other)
                    remark += comment(f"{other}: {sentences[other]}", INDENT)
            steps.append(Step(remark + block(statements), name or None, tuple(folded[name])))
        return steps

    def _with_folded(self, name: str, sentence: str) -> str:
        """A variable's sentence, with the code for any name in it that the file does not have."""
        folded = self.scope.folded
        unnamed = [read for read in inputs_of(self.program.variable(name)) if read in folded]
        meanings = " and ".join(f"{read} is `{folded[read]}`" for read in unnamed)
        return f"{sentence.removesuffix('.')}, where {meanings}." if unnamed else sentence

    def _hosts(self, own: set[str]) -> dict[str, set[str]]:
        """For each variable, the steps that do its work."""
        hosts = {_READOUT: {_READOUT}}
        for variable in reversed(self.variables):
            name = variable.name
            hosts[name] = {name} & own
            if name not in own or name in self.scope.folded:
                hosts[name].update(*(hosts[reader] for reader in self.readers[name]))
        return hosts

    def _question(self, formula: s.Formula, last_only: bool) -> Definition | None:
        """Whether something occurs, in place of a count that is only compared with 0."""
        if last_only and (asked := self.idioms.asks_for_pattern(formula)):
            pattern, wanted = asked
            found = occurs(self.scope, pattern)
            return Definition(found if wanted else negated(found))
        if not self.scope.general_heads:
            if stretch := conditions.stretch(self.idioms, formula.name):
                return define_stretch(self.scope, stretch, last_only)
            if stretch := conditions.located_stretch(self.idioms, formula):
                return place_of_separator(self.scope, stretch)
            if self._asks_existence(formula) and (rule := conditions.rule(self.idioms, formula)):
                return define_rule(self.scope, rule)
        is_only_use = isinstance(formula.left, str) and len(self.readers[formula.left]) == 1
        for span in _ONE_WAY if is_only_use and not self.scope.general_heads else ():
            if key := self.idioms.unrepeated(formula, span):
                return define_unrepeated(self.scope, formula.name, key, span)
        question = self.idioms.existence(formula) if self._asks_existence(formula) else None
        return define_existence(self.scope, question, last_only) if question else None

    def _define(self, variable: s.Variable) -> Definition:
        scope = self.scope
        last_only = variable.name in self.last_only
        pointwise = Pointwise(scope, scope.last if last_only else scope.each)
        match variable:
            case s.Token():
                return self.inputs.token(variable)
            case s.WordClass():
                return self.inputs.word_class(variable)
            case s.Position():
                return Definition(scope.position())
            case s.Ones():
                return Definition(number(1))
            case s.Attend():
                is_answer = self.answer and self.readers[variable.name] == [_READOUT]
                fallback = self.answer.fallback_of(variable) if self.answer and is_answer else None
                return Copy(scope, variable, fallback).define(last_only)
            case s.Sum():
                return define_sum(scope, variable, last_only)
            case s.Scan():
                return define_scan(scope, variable, last_only)
            case s.Table():
                scan = transducer_of(scope, variable)
                if scan and self.readers[scan.name] == [variable.name] and not last_only:
                    return define_transducer(scope, variable, scan)
                return Definition(pointwise.table(variable))
            case s.Occurrences():
                return define_occurrences(scope, variable, last_only)
            case s.Formula():
                name = variable.name
                is_cheap = conditions.negation_of(self.idioms, name) or self.idioms.linear(name)
                return self._question(variable, last_only) or Definition(
                    pointwise.formula(variable), is_cheap=bool(is_cheap)
                )
            case s.Intervals():
                return Definition(pointwise.intervals(variable))
            case s.Choose():
                return Definition(pointwise.choose(variable))
            case s.Number():
                return Definition(pointwise.number(variable))
            case s.Vote(name, choices, bias, terms):
                statements, winners = Ballot(scope, f"{name}_", choices, bias, terms).winners()
                return Definition(Expr(winners), "list", statements)
            case _:
                assert_never(variable)
