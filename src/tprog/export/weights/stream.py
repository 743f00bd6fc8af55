"""Where each variable of a program lies in the residual stream."""

from tprog.export.weights.circuit import ONE, ZERO, Circuit, Form, constant, total
from tprog.program.bounds import Range, bounds
from tprog.program.check import infer_types, operand_type
from tprog.program.program import Program
from tprog.program.values import Operand, Value, constant_value, sort_tokens

OneHot = dict[Value, Form]


class Stream:
    def __init__(self, program: Program, length: int, circuit: Circuit) -> None:
        self.circuit = circuit
        self.has_start = program.marker_count > 0
        self.slots = length + program.marker_count
        self.types = infer_types(program)
        self.ranges = bounds(program, length)
        self.values: dict[str, Form | OneHot] = {}

    def read(self, operand: Operand) -> Form | OneHot:
        if isinstance(operand, str):
            return self.values[operand]
        return constant(operand) if isinstance(operand, int) else {constant_value(operand): ONE}

    def flag(self, operand: Operand, value: Value) -> Form:
        """1 where the operand has the value, and 0 elsewhere."""
        held = self.read(operand)
        if not isinstance(held, Form):
            return held.get(value, ZERO)
        low, high = self.range(operand)
        if isinstance(value, int) and low <= value <= high:
            return self.circuit.equals(held, value)
        return ZERO

    def number(self, operand: Operand) -> Form:
        """A number, or a token's rank from 0; a marker counts as 0."""
        held = self.read(operand)
        if isinstance(held, Form):
            return held
        return total(held.get(word, ZERO) * rank for rank, word in enumerate(self._words(operand)))

    def range(self, operand: Operand) -> Range:
        """The least and greatest value of `number`."""
        if isinstance(operand, int):
            return operand, operand
        if isinstance(operand, str) and operand in self.ranges:
            return self.ranges[operand]
        return 0, max(len(self._words(operand)) - 1, 0)

    def is_marker(self, operand: Operand) -> Form:
        held = self.read(operand)
        if isinstance(held, Form):
            return ZERO
        return total(flag for value, flag in held.items() if not isinstance(value, str))

    def _words(self, operand: Operand) -> tuple[str, ...]:
        token = operand_type(operand, self.types).token
        return sort_tokens(token.vocabulary) if token else ()
