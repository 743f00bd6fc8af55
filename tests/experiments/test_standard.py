import pytest
from support.command import examples, reviews

from tprog.data.sources import load_splits
from tprog.learning.checkpoints import Slot
from tprog.support.monitor import Monitor

pytest.importorskip("torch")
from tprog.experiments.standard import StandardOptions, train_standard


class StopsAfter(Monitor):
    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def should_stop(self):
        self.steps -= 1
        return self.steps < 0


def train(splits, options, monitor=None, checkpoint=None):
    model = train_standard(splits.problem, options, None, 0, monitor or Monitor(), checkpoint)
    return model.evaluate(splits.problem.valid), model.evaluate(splits.test)


def test_learns_to_classify_text():
    _, test = train(
        load_splits(reviews()), StandardOptions(layers=1, heads=4, steps=40, checks=2, window=8)
    )
    assert test.accuracy > 0.9


def test_tags_long_input_in_windows():
    splits = load_splits(examples(lambda tokens: [token.upper() for token in tokens]))
    _, test = train(splits, StandardOptions(layers=1, heads=4, steps=20, checks=1, window=4))
    assert test.accuracy == 1


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    splits, options = (
        load_splits(examples(sorted)),
        StandardOptions(layers=1, heads=4, steps=12, checks=3, width=32, dropout=0.5),
    )
    slot = Slot(tmp_path / "state")
    stopped = train(splits, options, StopsAfter(5), slot)
    assert train(splits, options, StopsAfter(8), slot) == train(splits, options) != stopped
