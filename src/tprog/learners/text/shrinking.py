"""Ever smaller programs from one linear model, and the choice among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, inf, log2

from msgspec import structs

from tprog.learners.text.context import eagerness
from tprog.learners.text.linear import Fitter, Model
from tprog.learners.text.pruning import count_items, prune
from tprog.learners.text.quantise import Tables, quantise
from tprog.learners.text.trials import HARD_LOSS, CrossValidation, Verdict
from tprog.learners.text.tuning import Setting, improves
from tprog.learners.text.writer import write
from tprog.program.program import Program
from tprog.program.size import entries
from tprog.program.syntax import Scores

_MOST_ITEMS = 40_000
# A tagger's word also votes on its neighbours, so an item takes more entries.
_MOST_TAGGER_ITEMS = 30_000
# The weakest items add nothing, unless examples are few and hard, so the first round drops some.
_FIRST_SHARE = 0.75
_MOST_IN_A_HURRY = 10_000
# Twice the entries must remove this share of the loss, and this much more. Past `HARD_LOSS` that
# price stays the same, or a hard task would get a near constant.
_DOUBLING_SHARE = 0.012
_DOUBLING_LOSS = 2e-4
# Of few held-out examples, it must also mend this share of one: a single near miss proves nothing.
_DOUBLING_EXAMPLES = 0.25
# By how many standard errors a smaller program's loss is taken to be higher than measured.
_CAUTION = 0.5
# Where losses differ mostly by chance, a smaller program must remove this share of the loss.
_CLEAR_GAIN = 0.1
# Beside so many items a second vote adds little, so the program is not tried without it.
_CONTEXT_IS_SMALL = 4_000
_ROUNDS_PAST_THE_BEST = 3
# Past the best size a rough fit will do: with many labels, a close one is slowest there.
_ROUGH_TOLERANCE = 3e-2
# Halving ends below this share of the best score: such programs are useless, and slow to fit.
_LEAST_OF_THE_BEST = 0.7
# Doubling matters little to a reader while a program is small, or once it is too long to read
# through and is searched instead.
_SMALL = 100
_UNREAD = 10_000
# It still has to be loaded: so many entries count as another doubling, and twice as many as four.
_LARGE = 35_000
# More data has more to say, so that size is at least this for each training sequence.
_LARGE_A_SEQUENCE = 2
# Among the largest programs the price rises so fast that halving would step over the best size.
_MANY_ITEMS = 20_000
_SHORT_STEP = 0.7
# Entries fall less than evenly with items, so a round aims at this share of the limit.
_AIM = 0.92


@dataclass(frozen=True)
class Shrunk:
    """A program fitted on the training data, its held-out loss, and how to make it again.

    `path` is the number of items that each round of pruning kept.
    """

    program: Program
    entries: int
    verdict: Verdict
    path: tuple[int, ...]
    context: Model | None
    eagerness: float
    validation: CrossValidation


def shrink(
    setting: Setting,
    contexts: Sequence[Model] | None,
    validation: CrossValidation,
    fitter: Fitter,
    wanted_size: int | None,
) -> Iterator[Shrunk]:
    """Prune each trial's model again and again; programs start from just under `wanted_size`.

    When told to stop, it first makes one program if it has none, from the first trial alone.
    """
    monitor = fitter.monitor
    limit = wanted_size or inf
    models = [model.with_stakes() for model in setting.models]
    items = count_items(models[0])
    if not validation.is_noisy(setting.verdict.loss):
        items = ceil(_FIRST_SHARE * items)
    items = min(items, _MOST_TAGGER_ITEMS if validation.corpus.tagging else _MOST_ITEMS)
    path = tuple[int, ...]()
    monitor.stage("Shrinking the program", items.bit_length())
    rivals: list[Shrunk] = []
    shift = eagerness(models, validation)
    context_shift = eagerness(contexts, validation) if contexts else 0
    while items:
        if hurried := monitor.should_stop():
            if rivals:
                return
            items = int(min(items, _MOST_IN_A_HURRY, limit))
            models = models[:1]
            validation = validation.first_only()
        path = (*path, items)
        pruned = [prune(model, items, fitter) for model in models]
        models = [each.model for each in pruned]
        size = items
        # An item takes about one entry or more, so much larger models are only steps down.
        if items <= 2 * limit:
            tables = [
                quantise(each, fitter) for each in pruned if hurried or not monitor.should_stop()
            ]
            if not hurried and monitor.should_stop():
                continue
            options = []
            if not contexts or items < _CONTEXT_IS_SMALL or wanted_size:
                options.append(_candidate(tables, [None] * len(tables), shift, validation, path))
            if contexts:
                options.append(_candidate(tables, contexts, context_shift, validation, path))
            fitting = [option for option in options if option.entries <= limit]
            rivals += fitting
            yield from fitting
            size = choose(options).entries
            if rivals:
                best = choose(rivals)
                if choose(options).verdict.score < _LEAST_OF_THE_BEST * best.verdict.score:
                    return
                if best.path != path:
                    fitter = replace(fitter, tolerance=_ROUGH_TOLERANCE)
                # Still smaller programs only fill the table of sizes, for which one trial will do.
                if len(path) - len(best.path) >= _ROUNDS_PAST_THE_BEST:
                    models = models[:1]
                    validation = validation.first_only()
        monitor.advance(status=f"{size:,} entries")
        items = _fewer(items, size, limit)


def choose(candidates: Sequence[Shrunk]) -> Shrunk:
    """The best trade of loss for size. The first, and largest, gets the benefit of any doubt."""
    validation = candidates[0].validation
    candidates = [each for each in candidates if each.validation is validation]
    largest = candidates[0].verdict
    surest = min(candidates, key=lambda candidate: candidate.verdict.loss)
    if validation.is_noisy(surest.verdict.loss):
        return surest if improves(surest.verdict, largest, _CLEAR_GAIN) else candidates[0]
    least_gain = max(_DOUBLING_LOSS, _DOUBLING_EXAMPLES / max(len(largest.losses), 1))
    per_doubling = _DOUBLING_SHARE * min(surest.verdict.loss, HARD_LOSS) + least_gain
    large = max(_LARGE, _LARGE_A_SEQUENCE * len(validation.corpus.problem.train))

    def cost(candidate: Shrunk) -> float:
        verdict = candidate.verdict
        doubt = 0 if verdict is largest else _CAUTION * verdict.doubt(largest)
        size = candidate.entries
        bulk = log2(min(size, _UNREAD) + _SMALL) + (size / large) ** 2
        return verdict.loss + doubt + per_doubling * bulk

    return min(candidates, key=cost)


def remake(
    candidate: Shrunk, model: Model, fitter: Fitter, wanted_size: int | None
) -> Program | None:
    """The candidate again from another model; None if stopped, or if nothing is small enough."""
    *steps, items = candidate.path
    for step in steps:
        model = prune(model, step, fitter).model
        fitter.monitor.advance()
    while items and not fitter.monitor.should_stop():
        pruned = prune(model, items, fitter)
        program = write(quantise(pruned, fitter), candidate.context, candidate.eagerness)
        if wanted_size is None or entries(program) <= wanted_size:
            return None if fitter.monitor.should_stop() else _calibrated(program, candidate.verdict)
        model = pruned.model
        items = _fewer(items, entries(program), wanted_size)
    return None


def _fewer(items: int, size: int, limit: float) -> int:
    """A step down, or a shorter one if that should bring `size` entries within the limit."""
    just_enough = int(_AIM * items * limit / size) if size > limit else 0
    share = _SHORT_STEP if items > _MANY_ITEMS else 0.5
    return max(int(share * items), just_enough)


def _candidate(
    tables: Sequence[Tables],
    contexts: Sequence[Model | None],
    shift: float,
    validation: CrossValidation,
    path: tuple[int, ...],
) -> Shrunk:
    programs = [
        write(each, context, shift) for each, context in zip(tables, contexts, strict=False)
    ]
    verdict = validation.verdict_on_programs(programs)
    program = _calibrated(programs[0], verdict)
    return Shrunk(program, entries(program), verdict, path, contexts[0], shift, validation)


def _calibrated(program: Program, verdict: Verdict) -> Program:
    """With the scale at which its probabilities were most truthful on held-out examples."""
    readout = program.readout
    assert isinstance(readout, Scores)
    scale = max(1, round(readout.scale / verdict.sharpness))
    return program.replace(readout=structs.replace(readout, scale=scale))
