"""One whole run: the stages, the choice, the final scores and the record of them."""

import time
from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, structs

from tprog.analysis.answering import THRESHOLDS, Thresholds, answered_at
from tprog.analysis.metrics import FrontPoint, Metrics, NetworkMetrics
from tprog.data.builtin.functions import Spec
from tprog.data.builtin.oracle import FunctionOracle
from tprog.data.dataset import FEW_EXAMPLES, Dataset
from tprog.data.scores import Scores, score_all
from tprog.data.sources import Splits
from tprog.learners.base import HeldOut
from tprog.learning import extent
from tprog.learning.checkpoints import Checkpoints
from tprog.learning.counterexamples import Tested, learn_from_failures
from tprog.learning.rivals import note_on_rivals
from tprog.learning.selection import Scored, Shortlist, constant_program
from tprog.learning.stages import Stages
from tprog.learning.workers import open_workers
from tprog.program import syntax
from tprog.program.confidence import with_min_confidence
from tprog.program.describe import percent
from tprog.program.graph import min_confidence, terms_of
from tprog.program.program import RULE_NOTE, Checked, Program, Provenance
from tprog.program.size import entries
from tprog.settings import Settings
from tprog.support.errors import TprogError, as_flag
from tprog.support.monitor import Monitor
from tprog.support.preemption import optional
from tprog.version import __version__

_LISTED_COUNTEREXAMPLES = 10
_UNSPLIT = "The examples are few, so none was held out for validation."
_NOTHING_HELD_OUT = (
    "The examples are few, so nothing was held out: the accuracy is on those that it learned from."
)
_REFITTED = (
    "Fitted again on the training and validation data together; "
    "the validation score is from before that."
)


def learn_program(
    splits: Splits,
    settings: Settings,
    sizes: Mapping[str, Any],
    checkpoints: Checkpoints,
    monitor: Monitor,
    started: float | None = None,
) -> tuple[Program, Metrics]:
    """The program and its metrics, but for `lines`, which are counted where it is printed.

    `started` is from `time.monotonic`.
    """
    started = time.monotonic() if started is None else started
    if settings.method == "search" and settings.network:
        unused = ", ".join(map(as_flag, settings.network))
        monitor.warn(f"--method search trains no network, so it does not use {unused}.")
    held_out = splits.test.sequences if splits.test else ()
    oracle = FunctionOracle(splits.spec, monitor, held_out) if splits.spec else None
    with open_workers(settings.job_count, settings.scheduler) as workers:
        stages = Stages(splits.problem, settings, workers, checkpoints, monitor, sizes, oracle)
        stages.run()
        tested = Tested(stages, _choose(stages))
        if settings.method == "auto" and splits.spec is not None:
            tested = learn_from_failures(stages, tested.chosen, splits.spec)
    stopped_by = monitor.stopped_by or ("exact" if tested.chosen.valid.accuracy == 1 else "budget")
    cut_short = monitor.stopped_by is not None
    monitor.stage("Scoring")
    test = _unrevealed(splits.test, oracle)
    attempted = _scores(tested, test, monitor)
    scores = {name: each for name, each in attempted.items() if each is not None}
    provenance = _provenance(tested, scores, splits, stages)
    if unscored := [name for name in attempted if name not in scores]:
        stopped_by = monitor.stopped_by or stopped_by
        cut_short = True
        note = f"It has no {' or '.join(unscored)} score, as the run had to end first."
        provenance = structs.replace(provenance, notes=(*provenance.notes, note))
    if checked := _checked(tested, scores, test, splits.spec):
        checked = structs.replace(checked, cut_short=cut_short)
        provenance = structs.replace(provenance, checked=checked)
    program = tested.chosen.final.replace(provenance=provenance, marks=splits.marks)
    program = _with_threshold(program, stages)
    metrics = _with_training(_metrics(program, tested, scores, stages), stages.shortlist)
    if not monitor.stopped_by:
        held = test if "test" in scores else None
        confidence = optional(lambda: _thresholds(program, tested.chosen, held), monitor)
        metrics = structs.replace(metrics, confidence=confidence or UNSET)
    seconds = round(time.monotonic() - started, 2)
    return program, structs.replace(metrics, stopped_by=stopped_by, seconds=seconds)


def _choose(stages: Stages) -> Scored:
    best = stages.shortlist.best()
    stopped_by = stages.monitor.stopped_by
    # A constant answer is no reason to replace an earlier result.
    if stopped_by == "interrupt" and (best is None or not best.program.variables):
        raise KeyboardInterrupt
    if stopped_by == "time" and (best is None or not best.program.variables):
        stages.monitor.warn("The time ran out too soon, so the answer is a constant. Raise --time.")
    if best is not None:
        return best
    if stopped_by == "time":
        stages.shortlist.add("constant", [], constant_program(stages.problem))
        return stages.shortlist.answers[0]
    stages.checkpoints.discard()  # they would stand in the way of the remedy
    raise TprogError("Every restart ended with a NaN. Lower --learning-rate.")


def _with_threshold(program: Program, stages: Stages) -> Program:
    least = stages.settings.min_confidence
    if isinstance(program.readout, syntax.Scores):
        return with_min_confidence(program, least or 0)
    if least:
        stages.monitor.warn("--min-confidence had no effect: the program casts no votes.")
    return program


def _thresholds(program: Program, chosen: Scored, test: Dataset | None) -> Thresholds | None:
    """On validation, which is for choosing, unless the program then learned from that too."""
    least = min_confidence(program)
    if not least and not terms_of(program.readout):
        return None
    levels = sorted({*THRESHOLDS, least})
    problem = chosen.problem
    if test is not None and (chosen.is_refitted or problem.is_unsplit):
        return Thresholds("test", answered_at(program, test, levels))
    if problem.is_unsplit:
        return None
    return Thresholds("valid", answered_at(chosen.program, problem.valid, levels))


def _unrevealed(test: Dataset | None, oracle: FunctionOracle | None) -> Dataset | None:
    """The test examples that no learner asked about, if there are any."""
    if test is None or oracle is None:
        return test
    inputs = enumerate(map(tuple, test.sequences))
    return test.take(index for index, tokens in inputs if tokens not in oracle.revealed) or None


def _scores(tested: Tested, test: Dataset | None, monitor: Monitor) -> dict[str, Scores | None]:
    """By the name of the split: the score on all of it, or None if there was no time for that.

    Learning from failures within the stated length spends the test inputs.
    """
    chosen = tested.chosen
    program = chosen.final

    def on_training_data() -> Scores:
        return score_all(program, chosen.problem.train) if chosen.is_refitted else chosen.train

    scores: dict[str, Scores | None] = {"train": None}
    if not chosen.problem.is_unsplit:
        scores["valid"] = chosen.valid
    if test is not None and not tested.spent_test:
        scores["test"] = optional(lambda: score_all(program, test), monitor)
        if refused := [tokens for tokens in test.sequences if program.refuses(len(tokens))]:
            monitor.warn(
                f"{len(refused):,} test inputs are longer than the {program.max_length} tokens "
                "that the program covers. They count as wrong."
            )
    is_scored = chosen.problem.is_unsplit and not chosen.is_refitted
    scores["train"] = chosen.valid if is_scored else optional(on_training_data, monitor)
    return scores


def _checked(
    tested: Tested, scores: Mapping[str, Scores], test: Dataset | None, spec: Spec | None
) -> Checked | None:
    chosen = tested.chosen
    # A refitted program is not the one that was scored on validation.
    valid = None if chosen.is_refitted else chosen.problem.valid
    splits = {"train": chosen.problem.train, "valid": valid, "test": test}
    scored = {name: split for name, split in splits.items() if split and name in scores}
    checked = extent.on_examples(chosen.final, scored, tested.stages.profile.alphabet is not None)
    return extent.against_function(tested, spec, checked) if spec else checked


def _provenance(
    tested: Tested, scores: Mapping[str, Scores], splits: Splits, stages: Stages
) -> Provenance:
    notes = []
    entity_scores = {name: each for name, each in scores.items() if each.average == "entity"}
    if entity_scores:
        listed = (f"{name} {percent(each.f1 or 0)}" for name, each in entity_scores.items())
        notes.append(f"Entity F1: {', '.join(listed)}.")
    if folds := _cross_validation(tested.chosen):
        measure = "entity F1" if entity_scores else "accuracy"
        notes.append(
            f"Cross-validated {measure}: {percent(folds.score)} on {folds.examples:,} examples, "
            "which also chose the features and the size."
        )
    if tested.chosen.stage == "text":
        notes += _text_notes(tested.chosen, stages)
    problem = tested.chosen.problem
    if problem.is_unsplit:
        notes.append(_UNSPLIT if "test" in scores else _NOTHING_HELD_OUT)
    elif tested.chosen.is_refitted:
        notes.append(_REFITTED)
    notes += filter(None, [tested.chosen.candidate.doubt])
    if len(problem.train) < FEW_EXAMPLES and splits.spec is None:
        offered = tested.stages.shortlist.offered
        notes += filter(None, [note_on_rivals(tested.chosen, offered, stages.settings.seed)])
    if tested.spent_test:
        notes.append(f"It has no test score, as it also learned from {tested.added} failures.")
    elif stages.oracle and (revealed := len(stages.oracle.revealed)):
        notes.append(f"The test leaves out {revealed:,} inputs that the learner was told about.")
    if tested.added and not tested.spent_test:
        notes.append(f"It also learned from {tested.added} failures on longer input.")
    seen = problem.train if problem.is_unsplit else problem.train + problem.valid
    lengths = list(map(len, seen.sequences))
    if splits.spec:  # the default length of `verify` and of the weights stays the stated one
        lengths = [length for length in lengths if length <= splits.spec.max_length]
    return Provenance(
        version=__version__,
        method=stages.settings.method,
        source=splits.name,
        data_hash=splits.data_hash,
        examples=len(lengths),
        lengths=(min(lengths), max(lengths)),
        accuracy={name: each.accuracy for name, each in scores.items()},
        verified=tested.verification.summary if tested.verification else None,
        error_rate=extent.error_rate(scores.get("test") or tested.chosen.valid),
        notes=tuple(notes),
        alphabet=tested.stages.profile.alphabet,
    )


def _cross_validation(chosen: Scored) -> HeldOut | None:
    held_out = chosen.candidate.held_out
    return held_out if held_out and held_out.fits > 1 else None


def _text_notes(chosen: Scored, stages: Stages) -> list[str]:
    if not chosen.program.variables:
        return []
    notes = [RULE_NOTE + line for line in stages.settings.rules or ()]
    if stages.settings.init is not None and stages.why_not_update is None:
        notes.append(
            "It goes on from a saved program. Its scores are too high if that one learned from "
            "examples that are held out here."
        )
    return notes


def _metrics(
    program: Program, tested: Tested, scores: Mapping[str, Scores], stages: Stages
) -> Metrics:
    chosen = tested.chosen
    verified = tested.verification
    if verified is not None:
        listed = verified.counterexamples[:_LISTED_COUNTEREXAMPLES]
        verified = structs.replace(verified, counterexamples=listed)
    # Without held-out examples, a front would only show how well each size memorises.
    front = [] if chosen.problem.is_unsplit else tested.stages.shortlist.front(chosen)
    return Metrics(
        train=scores.get("train"),
        valid=scores.get("valid"),
        test=scores.get("test"),
        cross_validated=folds.score if (folds := _cross_validation(chosen)) else UNSET,
        refitted=chosen.is_refitted,
        verified=verified,
        checked=program.provenance.checked,
        counterexamples_added=tested.added,
        loc=chosen.loc,
        variables=len(program.variables),
        entries=entries(program),
        front=[_point(each, each is chosen) for each in front],
        method=stages.settings.method,
        stage=chosen.stage,
        learners=stages.learners,
        seed=stages.settings.seed,
    )


def _point(scored: Scored, chosen: bool) -> FrontPoint:
    valid = scored.valid
    held_out = scored.candidate.held_out
    return FrontPoint(
        entries=scored.entries,
        variables=len(scored.final.variables),
        accuracy=valid.accuracy,
        f1=(valid.f1 or 0.0) if valid.average == "entity" else UNSET,
        stage=scored.stage,
        chosen=chosen,
        held_out=held_out.score if held_out else UNSET,
        loss=held_out.loss if held_out else UNSET,
    )


def _with_training(metrics: Metrics, shortlist: Shortlist) -> Metrics:
    """With the figures of the restart that was chosen, or else of the best, if any was trained."""
    restarts = {
        each: each.candidate.training for each in shortlist.offered if each.candidate.training
    }
    if not restarts:
        return metrics
    chosen = shortlist.best()
    best = max(restarts, key=lambda each: (each is chosen, each.valid.accuracy))
    training = restarts[best]
    network = NetworkMetrics(
        options=training.options,
        restart_accuracies=[each.valid.accuracy for each in restarts],
        relaxed_accuracy=training.relaxed_accuracy,
        discretising_loss=training.relaxed_accuracy - best.valid.accuracy + training.refining_gain,
        sparsity=training.sparsity,
        refining_gain=training.refining_gain,
    )
    return structs.replace(
        metrics, seconds_per_step=training.seconds_per_step, loss=training.loss, network=network
    )
