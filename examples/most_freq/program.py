# This program labels each token. It needs only Python's standard library.
# Call run(tokenize(text)), or give it one input as arguments or many as UTF-8 on stdin.
#
# Learned by tprog 0.2.0 from most_freq, with method auto.
# Data: 18,000 examples of 1 to 7 tokens, hash c9bab0449e4e219e.
# Accuracy: train 100%, valid 100%, test 100%.
# Verification: Agrees with most_freq on all 335,922 inputs of up to 7 tokens over 6 symbols.
# It also agrees on a sample of 3,490 hard inputs, such as long ones, runs, ties and near misses.
# Checked on a sample of inputs of up to 56 tokens over the symbols 0 1 2 3 4 5.
# It agrees on a sample of inputs with the new symbols 6 7 12 71 813.
# Longer input and other symbols are unchecked.

import os
import sys
from collections import Counter


def run(tokens):
    count_of = Counter(tokens)
    sorted_tokens = sorted(tokens, key=lambda token: count_of[token], reverse=True)
    answers = list(dict.fromkeys(sorted_tokens))
    answers += ["-"] * (len(tokens) - len(answers))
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
