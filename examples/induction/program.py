# This program labels each token. It needs only Python's standard library.
# Call run(tokenize(text)), or give it one input as arguments or many as UTF-8 on stdin.
#
# Learned by tprog 0.2.0 from induction, with method auto.
# Data: 18,000 examples of 9 tokens, hash 84984547857956e3.
# Accuracy: train 100%, valid 100%, test 100%.
# Verification: Agrees with induction on all 209,304 inputs of up to 9 tokens over 8 symbols.
# Those are inputs of the task's form, not every string of its symbols.
# Proved equal to the task's written program on inputs of every length over the symbols 0 1 2 3 a b
# c d.
# Other symbols are unchecked.

import os
import sys


def run(tokens):
    previous_tokens = [None, *tokens][:-1]
    # The token at the closest earlier position whose previous_token is this token.
    latest = {}
    answers = []
    for token, previous_token in zip(tokens, previous_tokens):
        answers.append(latest.get(token, "unk"))
        latest[previous_token] = token
    return answers


def tokenize(text):
    """Split at spaces, or into characters if there are none."""
    tokens = text.split()
    return list(tokens[0]) if len(tokens) == 1 else tokens


if __name__ == "__main__":
    try:
        for text in [" ".join(sys.argv[1:])] if sys.argv[1:] else open(0, encoding="utf-8-sig"):
            print(*run(tokenize(text)), flush=True)
    except BrokenPipeError:
        os._exit(0)
    except UnicodeError as error:
        sys.exit(error)
