"""Names that say what a recogniser's rule demands, and where."""

from tprog.program import conditions
from tprog.program import syntax as s
from tprog.program.graph import inputs_of, position_offset
from tprog.program.idioms import Idioms
from tprog.program.spelling import either, kind_of, spelt

_MOST_SPELT_MEMBERS = 2


class RuleNames:
    """`names` has those that are given so far, which include all that a variable reads."""

    def __init__(self, idioms: Idioms, names: dict[str, str]) -> None:
        self.idioms = idioms
        self.names = names
        formulas = (v for v in idioms.program.variables if isinstance(v, s.Formula))
        self._rules = {v.name: rule for v in formulas if (rule := conditions.rule(idioms, v))}

    def options(self, name: str) -> list[str]:
        """Names for a rule, for the flag and the count of its breaches, and for what it expects."""
        for verdict, rule in self._rules.items():
            if name == verdict:
                return self._demands(rule)
            if name == rule.total.value:
                return [*(f"breaks_{demand}" for demand in self._demands(rule)), "is_breach"]
            if name == rule.total.name:
                return [f"{self.names[str(rule.total.value)]}_count", "breach_count"]
            if name == self._expected(rule):
                return [
                    "expected_number" if self.idioms.types[name].is_number else "expected_token"
                ]
        return []

    def _expected(self, rule: conditions.Rule) -> str | None:
        """The variable that the token, or what it spells, must equal."""
        match self.idioms.variable(rule.fault):
            case s.Formula(_, str(actual), "!=", str(expected)):
                read = self.idioms.variable(actual)
                if isinstance(read, s.Number | s.Table) and len(inputs_of(read)) == 1:
                    read = self.idioms.variable(inputs_of(read)[0])
                return expected if isinstance(read, s.Token) else None
            case _:
                return None

    def _demands(self, rule: conditions.Rule) -> list[str]:
        """What a rule asks for and where, such as "only_digit_after_hash"."""
        demand = f"no_{self._subject(rule.fault)}"
        if self._expected(rule):
            demand = "as_expected"
        elif test := conditions.membership(self.idioms, rule.fault):
            members = self._members(test)
            others = self._others(test)
            if members or others:
                is_barred = test.wanted == bool(members)
                demand = f"{'no' if is_barred else 'only'}_{members or others}"
        place = self.place(rule.place) or f"if_{self._subject(rule.place)}"
        return [f"{demand}_{place}", f"right_{place}", demand]

    def _members(self, test: conditions.Membership) -> str | None:
        kind = kind_of(test.members, self.idioms.types[test.read].symbols or ())
        is_short = 0 < len(test.members) <= _MOST_SPELT_MEMBERS
        return kind or (either(test.members) if is_short else None)

    def _others(self, test: conditions.Membership) -> str | None:
        symbols = self.idioms.types[test.read].symbols or ()
        others = sorted(x for x in symbols if isinstance(x, str) and x not in test.members)
        return self._members(conditions.Membership(test.read, tuple(others)))

    def place(self, flag: str) -> str | None:
        """Where a flag is set, if that can be said as "after_hash" is."""
        if stretch := conditions.stretch(self.idioms, flag):
            return f"{stretch.side}_{spelt(stretch.separator)}"
        both = self.idioms.variable(flag)
        if self.names[flag] == "is_between" and isinstance(both, s.Formula):
            return self.place(str(both.left))
        if self.names[flag] in ("is_odd_position", "is_even_position"):
            return f"at_{self._subject(flag)}s"
        test = conditions.membership(self.idioms, flag)
        if test is None or not test.wanted or not (members := self._members(test)):
            return None
        read = self.idioms.variable(test.read)
        if isinstance(read, s.Attend):
            offset = position_offset(read.selector, self.idioms.program.variables)
            steps = {-2: "two_after", -1: "just_after", 1: "just_before", 2: "two_before"}
            return f"{steps[offset]}_{members}" if offset in steps else None
        return f"at_{members}" if isinstance(read, s.Token) else None

    def _subject(self, flag: str) -> str:
        return self.names[flag].removeprefix("is_")
