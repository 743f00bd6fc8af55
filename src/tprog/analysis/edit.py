"""Changing a program by hand. Each function returns a new, checked program."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence, Set
from typing import Any, TypeVar, assert_never, cast

from msgspec.structs import replace

from tprog.program import syntax as s
from tprog.program.check import Type, infer_types, operand_type
from tprog.program.entities import tags_entities
from tprog.program.graph import inputs_of, masked_by
from tprog.program.naming import with_names
from tprog.program.program import RULE_NOTE, Program
from tprog.program.text import token_form
from tprog.program.values import UNKNOWN, Label, Operand, Value, label_key, value_order
from tprog.support.errors import TprogError, did_you_mean

P = TypeVar("P", bound=Program)
Voting = TypeVar("Voting", s.Vote, s.Scores)
READOUT = "readout"
# How the names of tables of votes end in `program.py`.
_PRINTED_VOTES = ("_VOTES", "BIAS")
_EDIT_NOTE = "Edited after learning"
# How the notes begin that an edit keeps. Others may quote scores, which no longer hold.
_LASTING_NOTES = (RULE_NOTE, _EDIT_NOTE)
_FOR_VOTES = f"set_entry({READOUT!r}, {{variable: value}}, {{label: weight}})"


def lost_with(program: Program, name: str) -> set[str]:
    """The variable and all that cannot be computed without it. A vote only loses voters."""
    lost = {program.variable(name).name}
    for variable in program.variables:
        if not isinstance(variable, s.Vote) and not lost.isdisjoint(inputs_of(variable)):
            lost.add(variable.name)
    return lost


def remove_variable(program: P, name: str) -> P:
    """Drop the variable, the variables computed from it, and all their votes.

    If the returned variable is among them, what is left always gives the default label.
    """
    lost = lost_with(program, name)
    readout = program.readout
    variables = [
        _without(variable, lost) if isinstance(variable, s.Vote) else variable
        for variable in program.variables
        if variable.name not in lost
    ]
    match readout:
        case s.Scores():
            readout = _without(readout, lost)
        case s.Return(returned, default):
            if returned in lost:
                bias = (1 if label_key(x) == label_key(default) else 0 for x in program.labels)
                readout = s.Scores(tuple(bias), ())
        case s.Emit(pieces):
            kept = (
                replace(piece, cells=tuple(c for c in piece.cells if lost.isdisjoint(inputs_of(c))))
                for piece in pieces
            )
            readout = replace(readout, pieces=tuple(piece for piece in kept if piece.cells))
        case _:
            assert_never(readout)
    return _edited(program, variables, readout, f"removed {name}")


def _without(node: Voting, lost: set[str]) -> Voting:
    return replace(node, terms=tuple(t for t in node.terms if lost.isdisjoint(inputs_of(t))))


def rename_variable(program: P, old: str, new: str) -> P:
    """Give a variable another name. No answer changes, so its scores and checks still hold."""
    program.variable(old)
    if not isinstance(new, str):
        raise TprogError(f"A variable's name is a string, not {new!r}.")
    if new != old and any(variable.name == new for variable in program.variables):
        raise TprogError(f"The program has a variable {new!r} already. Choose another name.")
    named = (*(name for name in program.provenance.named if name != old), new)
    provenance = replace(program.provenance, named=named)
    return with_names(program, {old: new}).replace(provenance=provenance)


def set_entry(program: P, name: str, key: Any, value: Any) -> P:
    """Change or add one entry of the variable `name`, or of "readout".

    - A table: `key` is its input's value, or a pair of values; for interval rules, numbers
      inside the interval.
    - A scan: `key` is (state, *input values) and `value` the next state.
    - Word classes: `key` is a word and `value` a class, or None to unlist the word.
    - A head with a listed predicate: `key` is a query value and `value` the keys that match it.
    - The readout or a vote: `key` is "bias", {variable: value} for one or two variables, or the
      name of a number that votes in proportion; `value` is {label: weight}. A text program
      adds a word that it does not list.
    """
    if isinstance(key, Mapping):
        program, key = _with_words(program, key)
    types = infer_types(program)
    variables = list(program.variables)
    readout = program.readout
    if name == READOUT and name not in types:
        match readout:
            case s.Scores():
                before = readout.bias
                readout = _set_votes(readout, program.labels, key, value, types)
                if tag := _likeliest_tag(program, key):
                    edited = _set_votes(tag, program.labels, key, value, types)
                    # Only the readout's bias forbids I- tags, so the two keep their distance.
                    biases = zip(tag.bias, before, readout.bias, strict=True)
                    bias = tuple(own + new - old for own, old, new in biases)
                    variables[variables.index(tag)] = replace(edited, bias=bias)
            case s.Return(returned):
                raise TprogError(f"The readout has no weights: it returns {returned}.")
            case s.Emit():
                raise TprogError("The readout has no weights: it emits variables.")
            case _:
                assert_never(readout)
    elif name not in types and str(name).upper().endswith(_PRINTED_VOTES):
        raise TprogError(f"{name} is only a name in program.py. Set votes with {_FOR_VOTES}.")
    else:
        variable = program.variable(name)
        lists_words = isinstance(variable, s.WordClass) and program.tokenizer == "words"
        if lists_words and isinstance(key, str) and value is not None:
            _check_one_token(program, name, key)
        variables[variables.index(variable)] = _set(variable, key, value, types)
    return _edited(program, variables, readout, f"changed an entry of {name}")


def _likeliest_tag(program: Program, key: Any) -> s.Vote | None:
    """The vote from which a scan finds the open entity, if it can read the key.

    It repeats the readout's votes, and must go on doing so, or an I- tag could follow an O.
    """
    variables = program.variables
    votes = [variable for variable in variables if isinstance(variable, s.Vote)]
    if not votes or not tags_entities(program):
        return None
    tag = votes[-1]
    later = variables[variables.index(tag) :]
    reads = set(key) if isinstance(key, Mapping) else {key}
    is_scanned = any(isinstance(variable, s.Scan) for variable in later)
    can_read = reads.isdisjoint(variable.name for variable in later)
    return tag if is_scanned and can_read and tag.choices == program.labels else None


def _check_one_token(program: Program, name: str, word: str) -> None:
    if program.tokenize(word) != [word] and program.tokenizer != "symbols":
        raise TprogError(
            f"{name} is never {word!r}, which is not one token. For a phrase, learn with --rules."
        )


def _with_words(program: P, key: Mapping[str, Any]) -> tuple[P, dict[str, Any]]:
    """A text program that lists the key's words, and the key in the forms that it reads."""
    spelt = dict(key)
    if program.provenance.alphabet is not None:
        return program, spelt
    variables = list(program.variables)
    for name, word in key.items():
        token = program.variable(name)
        while source := token.value if isinstance(token, s.Attend) else masked_by(token):
            token = program.variable(source)
        if not isinstance(token, s.Token) or not isinstance(word, str) or word in token.vocabulary:
            continue
        _check_one_token(program, name, word)
        spelt[name] = token_form(word, token.form)
        at = program.variables.index(token)
        listed = cast(s.Token, variables[at]).vocabulary
        variables[at] = replace(token, vocabulary=tuple(dict.fromkeys((*listed, spelt[name]))))
    return program.replace(variables=variables), spelt


def _edited(program: P, variables: Sequence[s.Variable], readout: s.Readout, change: str) -> P:
    note = f"{_EDIT_NOTE}, and not scored since: {change}."
    kept = [each for each in program.provenance.notes if each.startswith(_LASTING_NOTES)]
    notes = tuple(dict.fromkeys([*kept, note]))
    provenance = replace(program.provenance, accuracy={}, verified=None, checked=None, notes=notes)
    return program.replace(variables=variables, readout=readout, provenance=provenance)


def _set(variable: s.Variable, key: Any, value: Any, types: dict[str, Type]) -> s.Variable:
    match variable:
        case s.Table(_, inputs, rows, default):
            cells = dict(rows) | {_key(inputs, key, types): _one_value(value)}
            return replace(variable, rows=tuple((k, v) for k, v in cells.items() if v != default))
        case s.Scan():
            return _set_move(variable, key, value, types)
        case s.Intervals(_, inputs, cuts, listed):
            index = 0
            for edges, number in zip(cuts, _key(inputs, key, types), strict=True):
                index = index * (len(edges) + 1) + bisect_right(edges, number)
            cell = _one_value(value)
            return replace(variable, cells=(*listed[:index], cell, *listed[index + 1 :]))
        case s.WordClass():
            return _set_class(variable, key, value)
        case s.Vote(_, choices):
            return _set_votes(variable, choices, key, value, types)
        case s.Attend(_, selector) | s.Sum(_, selector):
            if not isinstance(selector.predicate, s.Relation):
                keys = value if isinstance(value, list | tuple | Set) else [value]
                keys = [_held(selector.key, each, types) for each in keys]
                if isinstance(value, Set):
                    keys.sort(key=value_order)
                matches = dict(selector.predicate.rows) | {_held(selector.query, key, types): keys}
                predicate = selector.predicate.of(matches)
                return replace(variable, selector=replace(selector, predicate=predicate))
        case s.Token() | s.Position() | s.Ones() | s.Number() | s.Formula() | s.Choose():
            pass
        case s.Occurrences():
            pass
        case _:
            assert_never(variable)
    raise TprogError(
        f"{variable.name} has no entries to set. Choose a table, a scan, word classes, a vote, a "
        f"head with a listed predicate, or {READOUT!r}. Set a word's votes with {_FOR_VOTES}."
    )


def _one_value(value: Any) -> Value:
    if type(value) is bool or not isinstance(value, Value):
        raise TprogError(f"{value!r} cannot be a value: give a string, an integer or a marker.")
    return value


def _held(operand: Operand, value: Any, types: dict[str, Type]) -> Value:
    """The value, if the operand can have it; an entry for any other would never be read."""
    kind = operand_type(operand, types)
    symbols = kind.symbols
    if kind.open and isinstance(value, str):
        return value
    if symbols is None and type(value) is not int:
        raise TprogError(f"{operand} holds integers, so it is never {value!r}.")
    if symbols is not None and _one_value(value) not in symbols:
        known = [each for each in sorted(symbols, key=value_order) if isinstance(each, str)]
        raise TprogError(f"{operand} is never {value!r}. {did_you_mean(str(value), known)}")
    return value


def _key(inputs: Sequence[str], key: Any, types: dict[str, Type]) -> Any:
    values = tuple(key) if isinstance(key, tuple | list) else (key,)
    if len(values) != len(inputs):
        raise TprogError(f"The key {key!r} needs a value for {' and '.join(inputs)}.")
    return tuple(_held(name, value, types) for name, value in zip(inputs, values, strict=True))


def _set_move(scan: s.Scan, key: Any, state: Any, types: dict[str, Type]) -> s.Scan:
    moves = dict(scan.rows) | {_key((scan.name, *scan.inputs), key, types): _one_value(state)}
    return replace(scan, rows=tuple((k, after) for k, after in moves.items() if after != k[0]))


def _set_class(variable: s.WordClass, token: Any, chosen: Any) -> s.WordClass:
    names = [name for name, _ in variable.classes]
    if not isinstance(token, str):
        raise TprogError(f"{variable.name} lists words, so the key must be a string.")
    if chosen not in (*names, None, UNKNOWN):
        hint = did_you_mean(str(chosen), names)
        raise TprogError(f"{variable.name} has no class {chosen!r}. {hint}")
    word = token_form(token, variable.form)
    classes = []
    for name, words in variable.classes:
        others = tuple(each for each in words if each != word)
        classes.append((name, (*others, word) if name == chosen else others))
    return replace(variable, classes=tuple(classes))


def _set_votes(
    node: Voting, labels: Sequence[Label], key: Any, weights: Any, types: dict[str, Type]
) -> Voting:
    changes = _by_index(weights, labels)

    def changed(old: Sequence[int]) -> tuple[int, ...]:
        return tuple(changes.get(index, weight) for index, weight in enumerate(old))

    if key == "bias":
        return replace(node, bias=changed(node.bias))
    if not isinstance(key, Mapping) and not (isinstance(key, str) and key in types):
        raise TprogError(f"The key must be 'bias', {{variable: value}} or a name, not {key!r}.")
    kind, reads = (s.Linear, {key}) if isinstance(key, str) else (s.Weights, set(key))
    terms = list(node.terms)
    found = (i for i, t in enumerate(terms) if isinstance(t, kind) and set(inputs_of(t)) == reads)
    if (at := next(found, len(terms))) == len(terms):
        blank = (0,) * len(labels)
        terms.append(s.Linear(key, blank) if isinstance(key, str) else s.Weights(tuple(key), ()))
    term = terms[at]
    if isinstance(term, s.Linear):
        terms[at] = replace(term, weights=changed(term.weights))
    elif isinstance(key, Mapping):
        rows = dict(term.rows)
        row = _key(term.inputs, [key[name] for name in term.inputs], types)
        votes = dict(rows.get(row, ())) | changes
        rows[row] = tuple((index, weight) for index, weight in sorted(votes.items()) if weight)
        terms[at] = replace(term, rows=tuple(each for each in rows.items() if each[1]))
    return replace(node, terms=tuple(terms))


def _by_index(weights: Any, labels: Sequence[Label]) -> dict[int, int]:
    if not isinstance(weights, Mapping):
        raise TprogError(f"Give weights as {{label: weight}}, not {weights!r}.")
    index = {label_key(label): i for i, label in enumerate(labels)}
    for label in weights:
        if label_key(label) not in index:
            spelt_alike = [each for each in labels if str(each) == str(label)]
            hint = did_you_mean(str(label), map(str, labels))
            if spelt_alike:
                hint = f"Did you mean {spelt_alike[0]!r}?"
            raise TprogError(f"{label!r} is not one of the labels. {hint}")
    return {index[label_key(label)]: weight for label, weight in weights.items()}
