"""Choosing features and regularisation on held-out examples."""

from dataclasses import dataclass

from tprog.search.text.features import Design
from tprog.search.text.judge import Judge, Verdict
from tprog.search.text.linear import Fitter, Model
from tprog.search.text.templates import candidate_groups

# More features must remove this share of the loss, and this much of it, to pay for their lines.
_WORTHWHILE, _NOTICEABLE = 0.01, 2e-4
_STRENGTH_STEP, _MAX_STRENGTH_STEPS = 3.0, 3


@dataclass(frozen=True)
class Setting:
    """A design and a strength, with the model that they gave in each trial."""

    design: Design
    strength: float
    models: list[Model]
    verdict: Verdict


def tune(judge: Judge, fitter: Fitter) -> Setting:
    """Add each group of features that helps, then walk the strength up or down."""
    monitor = fitter.monitor

    def attempt(design: Design, strength: float) -> Setting:
        models = fitter.fit_each(design, [trial.fit for trial in judge.trials], strength)
        scores = [m.scores(trial.held) for m, trial in zip(models, judge.trials, strict=True)]
        monitor.advance()
        return Setting(design, strength, models, judge.verdict(scores))

    first, *groups = candidate_groups(judge.corpus)
    monitor.stage("Choosing features", len(groups) + 2 + _MAX_STRENGTH_STEPS)
    best = attempt(Design(judge.corpus, ()).extended(first), 1.0)
    for group in groups:
        if monitor.should_stop():
            return best
        wider = attempt(best.design.extended(group), best.strength)
        if not monitor.should_stop() and improves(wider.verdict, best.verdict, _WORTHWHILE):
            best = wider
    start = best
    for factor in (_STRENGTH_STEP, 1 / _STRENGTH_STEP):
        for _ in range(_MAX_STRENGTH_STEPS):
            if monitor.should_stop():
                return best
            other = attempt(best.design, best.strength * factor)
            if monitor.should_stop() or not improves(other.verdict, best.verdict, 0):
                break
            best = other
        if best is not start:
            break
    return best


def improves(new: Verdict, old: Verdict, share: float) -> bool:
    """Whether the loss falls by `share` of itself, and by more than chance would often give."""
    return old.loss - new.loss > max(share * old.loss, _NOTICEABLE, new.doubt(old))
