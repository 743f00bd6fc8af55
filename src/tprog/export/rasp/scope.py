"""What the translation of every construct shares: names, operands and lookup tables."""

from collections.abc import Iterable, Mapping, Sequence

from tprog.export.rasp.loading import LoadingCost
from tprog.export.rasp.source import Source, escape, grouped, literal
from tprog.program import syntax as s
from tprog.program.check import infer_types, operand_type
from tprog.program.program import Program
from tprog.program.values import Operand, Value, constant_value, sort_tokens

# `highest` in library.rasp raises 3 to a position, and that must fit in a float.
MAX_POSITIONS = 640


class Scope:
    """The source so far, the RASP name of each variable, and which one is being defined."""

    def __init__(self, program: Program, known: Sequence[str]) -> None:
        self.program = program
        self.types = infer_types(program)
        self.source = Source()
        self.names = {v.name: self.source.fresh(v.name) for v in program.variables}
        self.known = known  # the tokens whose forms are listed
        self.subject = "output"  # the variable being defined, which its tables are named after
        self.cost = LoadingCost(program)
        self.owner = ""  # the same variable by its name in the program, and what it reads
        self.reads: Sequence[str] = ()

    def operand(self, operand: Operand) -> str:
        return self.names[operand] if isinstance(operand, str) else literal(constant_value(operand))

    def listing(self, suffix: str, items: Sequence[str]) -> str:
        return self.source.listing(f"{self.subject}_{suffix}", items)

    def table(self, suffix: str, rows: Sequence[str]) -> str:
        """A listing of which each item makes s-ops."""
        self.cost.add_table(self.owner, self.reads, len(rows))
        return self.listing(suffix, rows)

    def members(self, values: Sequence[Value]) -> str:
        return self.source.members(f"{self.subject}_list", values)

    def rows(self, pairs: Iterable[tuple[tuple[Value, ...], Value]]) -> list[str]:
        """`[*head, [members]]` for the (head, member) pairs that share a head."""
        return [
            f"[{', '.join(map(literal, head))}, {self.members(members)}]"
            for head, members in grouped(pairs).items()
        ]

    def lookup(self, inputs: Sequence[str], cells: Mapping[s.Key, Value], default: Value) -> str:
        listed = self.rows(((value, *key[:-1]), key[-1]) for key, value in cells.items())
        function = "lookup" if len(inputs) == 1 else "lookup_pair"
        table = self.table("table", listed)
        return f"{function}({', '.join(inputs)}, {table}, {literal(default)})"

    def named(self, suffix: str, expression: str) -> str:
        name = self.source.fresh(f"{self.subject}_{suffix}")
        self.source.assign(name, expression)
        return name

    def ordered(self, operand: Operand) -> str:
        """An operand that RASP's `<` sorts as the program does."""
        token = operand_type(operand, self.types).token
        words = sort_tokens(token.vocabulary) if token else ()
        if list(words) == sorted(words, key=escape):
            return self.operand(operand)
        ranks: dict[s.Key, Value] = {(word,): rank for rank, word in enumerate(words)}
        return self.lookup([self.operand(operand)], ranks, -1)
