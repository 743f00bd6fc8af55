"""Running the installed command, and small files to give it."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

TPROG = str(Path(sys.executable).with_name("tprog"))
# A network that trains in a fraction of a second, and is far from exact.
TINY = ["--method", "atp", "--layers", "1", "--heads", "2", "--mlps", "2", "--batch-size", "32"]


def tprog(*arguments, stdin="", status=0, **options):
    command = [TPROG, *map(str, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", timeout=400, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def refusal(*arguments, **options):
    """The message of a command that must fail as bad input."""
    done = tprog(*arguments, status=2, **options)
    assert done.stdout == ""
    return done.stderr[done.stderr.index("Error") :]


def start(*arguments):
    command = [TPROG, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def examples(function, count=400, alphabet="abcd", longest=6, seed=0):
    rng = random.Random(seed)
    inputs = (rng.choices(alphabet, k=rng.randint(1, longest)) for _ in range(count))
    return [(tokens, function(tokens)) for tokens in inputs]


def write_examples(path, pairs):
    rows = ({"tokens": x, "labels" if isinstance(y, list) else "label": y} for x, y in pairs)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def reviews(count=300, seed=0):
    """Made-up sentences, each labelled by the one word in it that has a mood."""
    rng = random.Random(seed)
    moods = {"praise": ["great", "lovely", "superb"], "blame": ["awful", "dull", "broken"]}
    filler = [a + b for a in "bcdfghjklmnprst" for b in ("an", "el", "or", "ix", "um", "ay", "oo")]
    filler += [word + "s" for word in filler]
    pairs = []
    for _ in range(count):
        label = rng.choice(list(moods))
        words = [*rng.choices(filler, k=5), rng.choice(moods[label])]
        pairs.append((" ".join(rng.sample(words, len(words))), label))
    return pairs
