"""From a problem to a solution: one training, or more if the first finds its model wrong."""

import time
from dataclasses import replace

from flowmend.backend.analysis.cross_validation import unfitted_noise
from flowmend.backend.analysis.identification import undetermined
from flowmend.backend.analysis.verdict import assess
from flowmend.backend.physics.models import MODELS
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.screening import Screening, screen
from flowmend.backend.runtime.compilation import compilations_kept
from flowmend.backend.solution.solution import Solution
from flowmend.backend.training import shedding
from flowmend.backend.training.trainer import Report, Trainer
from flowmend.backend.training.warm_start import in_fitting_scales


@compilations_kept()
def train(
    problem: Problem, report: Report = lambda _: False, start: Solution | None = None
) -> Solution:
    """`start` is an earlier solution whose weights to begin with."""
    if start:
        problem = in_fitting_scales(problem, start)
    screening = screen(problem)
    if problem.model.periodic:
        solution, failure = _steady_or_periodic(problem, screening, report, start)
    else:
        solution, failure = _plane_or_leaky(problem, screening, report, start), None
        solution = replace(solution, undetermined=undetermined(solution))
    return replace(solution, assessment=assess(solution, failure))


def _titled(report: Report, title: str) -> Report:
    return lambda progress: report(replace(progress, attempt=title))


def _plane_or_leaky(
    problem: Problem, screening: Screening, report: Report, start: Solution | None
) -> Solution:
    """Equations that predict little better than a spline are not quite those of the flow."""
    trainer, leaky = Trainer(problem, screening, report, start), replace(problem, leaky=True)
    trainer.run_to_check()
    if leaky.tuning != problem.tuning and not trainer.stopped and _disappoints(trainer.solution()):
        began = trainer.started
        trainer = Trainer(leaky, screening, _titled(report, "as a leaking plane"), start)
        trainer.started = began
    return trainer.finish()


def _disappoints(solution: Solution) -> bool:
    if not (check := solution.check):
        return False
    plan = solution.problem.plan.choice
    limit = max(
        plan.little_better * check.spline_error, plan.negligible * solution.problem.scales.speed
    )
    return check.error**2 - 2 * (unfitted_noise(solution) or 0) ** 2 > limit**2


def _steady_or_periodic(
    problem: Problem, screening: Screening, report: Report, start: Solution | None
) -> tuple[Solution, str | None]:
    """Waves can ride on almost any flow, so they count only if a steady one does much worse.

    If neither holds, the steady one comes with a sentence that says so.
    """
    began, periodic_start = time.perf_counter(), start and start.problem.model.periodic
    at_rest, plan = replace(problem, model=MODELS["steady"]), problem.plan.choice
    trainer = Trainer(
        at_rest, screening, _titled(report, "without shedding"), None if periodic_start else start
    )
    steady = trainer.finish()
    if screening.slip or not shedding.objection(steady, plan.surely_steady):
        return steady, None
    if trainer.stopped:
        return steady, "The training was stopped before it had found a steady or a shedding flow."
    limit = min(plan.periodic_over_steady * shedding.imbalance(steady), plan.periodic)
    objections = []
    for number, hint in enumerate(shedding.hints(problem), 1):
        warm = start if periodic_start and number == 1 else None
        if warm and warm.frequency:
            hint = hint._replace(coefficients={"frequency": warm.frequency})
        trainer = Trainer(
            problem, screening, _titled(report, f"shedding, start {number}"), warm, hint
        )
        trainer.started = began
        trainer.run_to(plan.judged)
        objection = shedding.early_objection(trainer.solution(), plan.hopeless)
        if not objection or trainer.stopped:
            solution = shedding.in_phase(trainer.finish())
            if trainer.stopped:  # nothing has confirmed a period, so the mean stands alone
                none = {"frequency": 0 * solution.coefficients["frequency"]}
                return replace(solution, coefficients=solution.coefficients | none), None
            if not (objection := shedding.objection(solution, limit)):
                return solution, None
        objections.append(objection)
    limit = plan.noisy_steady if set(objections) == {shedding.DIES} else plan.steady
    objection = shedding.objection(steady, limit)
    return steady, objection and shedding.failure(problem, objections[0], objection)
