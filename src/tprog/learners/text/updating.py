"""Going on from a saved classifier: its features and votes stay, and words mend its errors."""

import numpy as np
from msgspec.structs import replace

from tprog.learners.base import Candidate
from tprog.learners.text.corpus import EncodedText
from tprog.learners.text.features import Atom, Design
from tprog.learners.text.linear import Fitter, Regularisation
from tprog.learners.text.pruning import centred
from tprog.learners.text.writer import NAMED
from tprog.program import syntax as s
from tprog.program.graph import inputs_of
from tprog.program.interpreter import probabilities
from tprog.program.program import Program
from tprog.program.values import label_key

# A margin, in logits. It is narrow, so that only examples that are wrong or nearly so move votes.
_MARGIN = 1.0
# However wrong an example is, it pulls no harder than one that is off by so many logits.
_MOST_BEHIND = 12.0
# A smaller change, in logits, is not worth an entry.
_LEAST_CHANGE = 0.15


def update(start: Program, corpus: EncodedText, fitter: Fitter) -> Candidate:
    about = replace(start.provenance, named=(*start.provenance.named, *NAMED))
    start = _with_labels(start, corpus).replace(provenance=about)
    chances = np.vstack(probabilities(start, corpus.sequences))
    logits = np.log(chances / chances.max(axis=1, keepdims=True) + np.exp(-_MOST_BEHIND))
    head_start = (logits / _MARGIN).astype(np.float32)
    design = Design(corpus, ()).extended([(Atom(corpus.word_form),)])
    fitter.monitor.stage("Mending the saved program", 2)

    def mended(examples: np.ndarray) -> Program:
        model = fitter.fit(design, examples, Regularisation(), head_start, moves_bias=False)
        fitter.monitor.advance()
        return _with_votes(start, corpus, centred(model.weights[1:]) * _MARGIN)

    return Candidate(mended(corpus.train), refitted=mended(corpus.scored))


def _with_labels(start: Program, corpus: EncodedText) -> Program:
    """The program with the data's labels, of which it has some. New ones have no votes yet."""
    labels = corpus.problem.labels
    index = {label_key(label): at for at, label in enumerate(labels)}
    moved = [index[label_key(label)] for label in start.labels]
    readout = start.readout
    assert isinstance(readout, s.Scores)
    bias = np.full(len(labels), min(readout.bias))
    bias[moved] = readout.bias
    terms = []
    for term in readout.terms:
        assert isinstance(term, s.Weights)
        rows = ((key, tuple(sorted((moved[i], w) for i, w in votes))) for key, votes in term.rows)
        terms.append(replace(term, rows=tuple(rows)))
    readout = replace(readout, bias=tuple(bias.tolist()), terms=tuple(terms))
    return start.replace(labels=labels, readout=readout)


def _with_votes(start: Program, corpus: EncodedText, changes: np.ndarray) -> Program:
    """With more votes for words: `changes` is (values of the word column, labels), in logits."""
    readout = start.readout
    assert isinstance(readout, s.Scores)
    form = corpus.word_form
    votes = np.rint(np.where(abs(changes) < _LEAST_CHANGE, 0, changes) * readout.scale)
    words = corpus.column(form).values
    rows = {str(words[i]): votes[i] for i in np.flatnonzero(votes.any(axis=1)).tolist()}
    if not rows:
        return start
    variables = list(start.variables)
    voters = {name for term in readout.terms for name in inputs_of(term)}
    tokens = (v for v in variables if isinstance(v, s.Token) and v.name in voters)
    token = next((each for each in tokens if each.form == form), None)
    if token is None:
        token = s.Token("_".join(["word", *(v.name for v in variables)]), (), form)
        variables.insert(0, token)
    vocabulary = tuple(dict.fromkeys([*token.vocabulary, *rows]))
    variables[variables.index(token)] = replace(token, vocabulary=vocabulary)
    terms = (*readout.terms, s.Weights.of(token.name, rows))
    return start.replace(variables=variables, readout=replace(readout, terms=terms))
