"""From a problem to a solution: one training or, for the harmonic model, as many as it takes."""

import time
from dataclasses import replace

from flowmend.backend import shedding
from flowmend.backend.compilation import compilations_kept
from flowmend.backend.identification import undetermined
from flowmend.backend.models import MODELS
from flowmend.backend.problem import Problem
from flowmend.backend.screening import Screening, screen
from flowmend.backend.solution import Solution
from flowmend.backend.trainer import Report, Trainer
from flowmend.backend.verdict import assess
from flowmend.backend.warm_start import in_fitting_scales

JUDGED = 0.4  # the share of the steps after which a start may be given up


@compilations_kept()
def train(
    problem: Problem, report: Report = lambda _: False, start: Solution | None = None
) -> Solution:
    """`start` is an earlier solution whose weights to begin with."""
    if start:
        problem = in_fitting_scales(problem, start)
    screening = screen(problem)
    if problem.model.periodic:
        solution = _steady_or_periodic(problem, screening, report, start)
    else:
        solution = Trainer(problem, screening, report, start).finish()
        solution = replace(solution, undetermined=undetermined(solution))
    return replace(solution, assessment=assess(solution))


def _steady_or_periodic(
    problem: Problem, screening: Screening, report: Report, start: Solution | None
) -> Solution:
    """Waves can ride on almost any flow, so they count only if a steady one does much worse."""
    began, periodic_start = time.perf_counter(), start and start.problem.model.periodic

    def titled(title: str) -> Report:
        return lambda progress: report(replace(progress, attempt=title))

    at_rest = replace(problem, model=MODELS["steady"])
    trainer = Trainer(
        at_rest, screening, titled("without shedding"), None if periodic_start else start
    )
    steady = trainer.finish()
    if trainer.stopped or not shedding.objection(steady, shedding.SURELY_STEADY):
        return steady
    limit, objections = min(shedding.imbalance(steady) / 2, shedding.MOST_IMBALANCE), []
    for number, street in enumerate(shedding.streets(problem), 1):
        warm = start if periodic_start and number == 1 else None
        trainer = Trainer(problem, screening, titled(f"shedding, start {number}"), warm, street)
        trainer.started = began
        trainer.run_to(JUDGED)
        objection = shedding.early_objection(trainer.solution())
        if not objection or trainer.stopped:
            solution = shedding.in_phase(trainer.finish())
            if trainer.stopped:  # nothing has confirmed a period, so the mean stands alone
                none = {"frequency": 0 * solution.coefficients["frequency"]}
                return replace(solution, coefficients=solution.coefficients | none)
            if not (objection := shedding.objection(solution, limit)):
                return solution
        objections.append(objection)
    limit = shedding.NOISY_STEADY if set(objections) == {shedding.DIES} else shedding.STEADY
    if objection := shedding.objection(steady, limit):
        raise shedding.failure(problem, objections[0], objection)
    return steady
