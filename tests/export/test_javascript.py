"""The exported module, run in Node, against `program.py`."""

import json
import random
import shutil
import subprocess

import pytest
from support.cases import cases
from support.generated import AWKWARD
from support.written import NAMES, SENTIMENT, SORT, sorting

from tprog.export.javascript import to_javascript
from tprog.export.python import to_python
from tprog.program import syntax as s
from tprog.program.confidence import with_min_confidence
from tprog.program.interpreter import predict
from tprog.program.program import Program, Provenance
from tprog.program.text import TOKENIZERS
from tprog.support.errors import TprogError

pytestmark = [
    pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed"),
    pytest.mark.filterwarnings("ignore:this program was not learned on"),
]

DRIVER = """
import { readFileSync } from "node:fs";
const results = [];
for (const [number, calls] of JSON.parse(readFileSync(0, "utf8")).entries()) {
  const module = await import(`./${number}.mjs`);
  results.push(calls.map(([name, input]) => {
    try {
      return name in module ? module[name](input) : "not exported";
    } catch (error) {
      return `refused: ${error.message}`;
    }
  }));
}
console.log(JSON.stringify(results));
"""


def in_node(folder, jobs):
    """The result of each (function, input) of each (program, calls), and the warnings."""
    for number, (program, _) in enumerate(jobs):
        (folder / f"{number}.mjs").write_text(to_javascript(program), encoding="utf-8")
    (folder / "driver.mjs").write_text(DRIVER)
    calls = json.dumps([calls for _, calls in jobs])
    command = ["node", folder / "driver.mjs"]
    done = subprocess.run(command, input=calls, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def in_python(program, calls):
    file = {"__name__": "program"}
    exec(to_python(program), file)
    for name, given in calls:
        try:
            yield file[name](given) if name in file else "not exported"
        except ValueError as error:
            yield f"refused: {error}"


def comparable(result):
    """As JSON, which keeps true apart from 1, with probabilities to six places."""
    if isinstance(result, list | tuple):
        return json.dumps(list(map(comparable, result)))
    if isinstance(result, dict):
        chances = json.loads(json.dumps(result)).items()
        return json.dumps(sorted((label, f"{chance + 1e-9:.6f}") for label, chance in chances))
    return json.dumps(result)


def assert_agree(folder, jobs):
    results, _ = in_node(folder, jobs)
    for number, ((program, calls), given) in enumerate(zip(jobs, results, strict=True)):
        for call, ours, theirs in zip(calls, in_python(program, calls), given, strict=True):
            labels = program.labels
            is_ambiguous = len(set(labels)) != len(set(map(str, labels)))
            if "pass 2**53" in str(theirs) or (call[0] == "probabilities" and is_ambiguous):
                continue
            assert comparable(theirs) == comparable(ours), (number, call)


def test_agrees_with_python_on_every_case(tmp_path):
    jobs = []
    for _, program, inputs in cases(generated=120):
        calls = [(name, tokens) for name in ("run", "probabilities") for tokens in inputs]
        jobs.append((program, calls))
        if isinstance(program.readout, s.Scores):
            jobs.append((with_min_confidence(program, 0.61), calls[: len(inputs)]))
    assert_agree(tmp_path, jobs)


def test_offsets_count_characters_as_python_does(tmp_path):
    rng = random.Random(0)
    pieces = ["Ada", "𝐀da", "😀", "é", "e\u0301", "on", "İ", ".", " ", " ", "\n", "\u200b", "\x85"]
    pieces += ["—", "❤\ufe0f", "\u200d", "\ufeff", ",", " , ", "Mr."]
    texts = ["😀 Ada 𝐀da.", *("".join(rng.choices(pieces, k=12)) for _ in range(60))]
    calls = [(name, text) for text in texts for name in ("entities", "tokenize")]
    programs = [NAMES.replace(tokenizer=name) for name in TOKENIZERS]
    marks = s.Marks(("(", "@"), ("'s", ".", ",", ")", "!"), ("Mr.",))
    programs.append(NAMES.replace(tokenizer="whitespace", marks=marks))
    programs += [with_min_confidence(NAMES, 0.6), SENTIMENT]
    assert_agree(tmp_path, [(program, calls) for program in programs])
    assert in_node(tmp_path, [(NAMES, calls[:1])])[0] == [[[[2, 9, "PER"]]]]


def test_votes_that_go_on_from_earlier_ones_agree(tmp_path):
    own = s.Weights.of("token", {"a": (3, 0), "b": (0, 2)})
    first = s.Vote("first", ("x", "y"), (0, 1), (own,))
    second = s.Vote("second", ("x", "y"), (1, 0), (own, s.Weights.of("first", {"y": (0, 4)})))
    readout = s.Scores((0, 0), (*second.terms, s.Weights.of("second", {"x": (0, 5)})))
    variables = (s.Token("token", ("a", "b"), open=True), first, second)
    program = Program(variables=variables, readout=readout, labels=("x", "y"))
    tokens = ["a", "b", "c"]
    assert_agree(tmp_path, [(program, [("probabilities", tokens)])])
    assert in_node(tmp_path, [(program, [("run", tokens)])])[0] == [predict(program, [tokens])]


def test_users_text_stays_text(tmp_path):
    words = sorted({*AWKWARD, "\ud800", "\u2028", "</script>", "`${1}`", "*/", "__proto__"})
    about = Provenance(version="1", method="m", source="\nthrow 1\u2028throw 2 </script>")
    program = sorting(tuple(words)).replace(provenance=about)
    voting = SENTIMENT.replace(labels=("__proto__", "constructor"))
    assert "</script" not in to_javascript(program)
    calls = [("run", words[::-1]), ("probabilities", ["toString", "good"])]
    assert_agree(tmp_path, [(program, calls), (voting, calls)])


def test_it_warns_of_unseen_tokens_and_refuses_what_it_cannot_do(tmp_path):
    results, warned = in_node(tmp_path, [(SORT, [("run", ["1", "x"]), ("run", "1 2")])])
    assert 'not learned on "x"' in warned
    assert "array of strings" in results[0][1]
    with pytest.raises(TprogError, match="cannot hold exactly"):
        to_javascript(SENTIMENT.replace(labels=(0, 2**53 + 1)))
