"""A whole program: variables, a readout, and how input reaches them."""

from typing import Any, Literal, Self

from msgspec import Struct, field, structs

from tprog.program.check import check_program
from tprog.program.syntax import Parts, Token, Variable
from tprog.program.text import TOKENIZERS
from tprog.support.errors import TprogError, did_you_mean

# How a note of the provenance begins that gives one of a person's rules.
RULE_NOTE = "Rule: "


class Checked(Struct, frozen=True, omit_defaults=True):
    """How far a program's answers were compared with labels. `claims.py` puts it into words.

    `how` holds for all of `max_length`, which is None after a proof. `symbols` are those of the
    inputs that were compared, or None if the tokens are words.
    """

    max_length: int | None
    how: Literal["proof", "exhaustive", "sample", "held-out", "training"]
    symbols: tuple[str, ...] | None = None
    # The shortest of them, if the tokens are symbols.
    min_length: int = 1
    # Whether a task takes only some of the strings of its symbols, so that no others were compared.
    restricted: bool = False
    # The longest held-out example, where examples are the only check.
    held_out_length: int | None = None
    # On how many hard inputs it agreed with its function, if it failed on none.
    hard_inputs: int = 0
    # The shortest input found on which it differs from its function. It may pass `max_length`.
    first_failure: tuple[str, ...] | None = None
    # Symbols outside its alphabet that it was also tried on, within the stated length.
    other_symbols: tuple[str, ...] = ()
    fails_on_other_symbols: bool = False
    cut_short: bool = False


class Provenance(Struct, frozen=True, omit_defaults=True):
    """Where a program came from. It heads the exports and never affects a label."""

    version: str | None = None
    method: str | None = None
    source: str | None = None
    data_hash: str | None = None
    examples: int | None = None
    lengths: tuple[int, int] | None = None
    alphabet: tuple[str, ...] | None = None
    accuracy: dict[str, float] = field(default_factory=dict)
    verified: str | None = None
    checked: Checked | None = None
    # On held-out labels. A program that returns a variable takes its probabilities from it.
    error_rate: float | None = None
    notes: tuple[str, ...] = ()
    # The variables whose names were chosen: tidying keeps them, and `program.py` always shows them.
    # A candidate lists its learner's, and a saved program those that a person gave.
    named: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)  # the format and columns of its data


class Program(Parts, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Checked when it is made, so every `Program` can run.

    With `markers`, variables are also computed at a START position before the tokens ("start")
    and an END position after them ("both"). Input longer than `max_length` tokens is refused,
    or if `windowed` is cut into consecutive pieces of that length that run separately; a
    classifier then adds up the votes of all pieces, and the bias as for unbroken input.
    """

    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        for name in ("variables", "labels"):
            structs.force_setattr(self, name, tuple(getattr(self, name)))
        check_program(self)

    @property
    def marker_count(self) -> int:
        return ("none", "start", "both").index(self.markers)

    @property
    def alphabet(self) -> tuple[str, ...]:
        """The symbols it was learned on, or else the tokens that it lists; maybe none."""
        tokens = (v for v in self.variables if isinstance(v, Token) and v.form == "exact")
        return self.provenance.alphabet or next((token.vocabulary for token in tokens), ())

    @property
    def gap(self) -> str:
        """What stands between tokens that are written as a text."""
        is_spelt = self.tokenizer == "chars" and all(len(str(x)) == 1 for x in self.labels)
        return "" if is_spelt else " "

    def refuses(self, length: int) -> bool:
        """Whether an input of so many tokens is too long."""
        return not self.windowed and self.max_length is not None and length > self.max_length

    def replace(self, **changes: Any) -> Self:
        """A checked copy with other fields."""
        return type(self)(**{**structs.asdict(self), **changes})

    def variable(self, name: str) -> Variable:
        for variable in self.variables:
            if variable.name == name:
                return variable
        names = (variable.name for variable in self.variables)
        raise TprogError(f"The program has no variable {name!r}. {did_you_mean(name, names)}")

    def tokenize(self, text: str) -> list[str]:
        return self.marks.split(text) if self.marks else TOKENIZERS[self.tokenizer](text)
