"""The network's entry point: plan, train several restarts, and refine the best."""

import msgspec

from tprog.data.dataset import Problem
from tprog.learners.base import NO_CONTEXT, Candidate, Context, Training
from tprog.learners.network.refining import refine_best
from tprog.learners.network.restarts import train_restarts
from tprog.learners.network.restating import restate
from tprog.learners.network.training import Trained, plan
from tprog.settings import Options, Settings
from tprog.support.monitor import Monitor


def learn(
    problem: Problem, settings: Settings, monitor: Monitor, context: Context = NO_CONTEXT
) -> list[Candidate]:
    """A candidate for each restart that met no NaN, up to the first that is exact on validation."""
    options = Options(**{"method": settings.method, **context.network_defaults, **settings.network})
    planned = plan(problem, options, context.vectors, settings.init, monitor, context.workers.local)
    restarts = train_restarts(planned, settings.seed, context.workers, context.checkpoints, monitor)
    if planned.options.refine and not monitor.should_stop():
        restarts = refine_best(
            planned, settings.seed, restarts, context.workers, context.checkpoints, monitor
        )
        restarts = _with_best_restated(restarts, problem, planned.options, monitor)
    return [_candidate(trained, planned.options) for trained in restarts]


def _with_best_restated(
    restarts: list[Trained], problem: Problem, options: Options, monitor: Monitor
) -> list[Trained]:
    if not restarts or monitor.should_stop():
        return restarts
    best = max(restarts, key=lambda trained: trained.valid_accuracy)
    examples = problem.train + problem.valid
    program = restate(best.program, examples, monitor, only_ranks=options.attention == "score")
    restated = msgspec.structs.replace(best, program=program)
    return [restated if trained is best else trained for trained in restarts]


def _candidate(trained: Trained, options: Options) -> Candidate:
    training = Training(
        options=msgspec.to_builtins(options),
        relaxed_accuracy=trained.relaxed_accuracy,
        loss=trained.loss,
        seconds_per_step=trained.seconds_per_step,
        sparsity=trained.sparsity,
        refining_gain=trained.refining_gain,
    )
    return Candidate(trained.program, training=training)
