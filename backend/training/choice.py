"""From a problem to a solution, by the strongest model that its data support.

Closed equations give the most, so they are tried first: those of a steady flow, then those of a
periodic one. A free closure fits anything, and is the last resort.
"""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from flowmend.backend.analysis.agreement import Agreement
from flowmend.backend.analysis.cross_validation import unfitted_noise
from flowmend.backend.analysis.identification import undetermined
from flowmend.backend.analysis.verdict import assess
from flowmend.backend.physics.models import MODELS
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.screening import Screening, screen
from flowmend.backend.runtime.compilation import compilations_kept
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import rms, stress_sizes
from flowmend.backend.training import objections, shedding
from flowmend.backend.training.objections import DIES, early_objection, imbalance, objection
from flowmend.backend.training.trainer import HERE, Hint, Report, Site, Trainer
from flowmend.backend.training.warm_start import in_fitting_scales

STEADY = "the steady equations hold"
MISSES = "it misses the probes"
PERIODIC = "the probes show the mean of a wake that sheds periodically"
STOPPED_EARLY = "The training was stopped before it had found whether the flow is steady."
Outcome = tuple[Solution, str | None]  # with any reason against it that its training has found


@compilations_kept()
def train(
    problem: Problem,
    report: Report = lambda _: False,
    start: Solution | None = None,
    site: Site = HERE,
) -> Solution:
    """`start` is an earlier solution whose weights to begin with."""
    if start:
        problem = in_fitting_scales(problem, start)
    search = _Search(problem, screen(problem, refusing=True), report, start, site)
    if problem.settings.model == "auto":
        solution, failure = search.strongest()
    elif problem.model.periodic:
        solution, failure = search.steady_or_periodic()
    elif problem.model.name == "steady":
        solution, failure = search.steady()
    else:
        solution, failure = search.as_posed(), None
    solution = replace(solution, undetermined=undetermined(solution))
    return replace(solution, assessment=assess(solution, failure))


@dataclass(frozen=True)
class _Search:
    problem: Problem
    screening: Screening
    report: Report
    start: Solution | None
    site: Site
    began: float = field(default_factory=time.perf_counter)

    def strongest(self) -> Outcome:
        plan, may_shed = self.problem.plan.choice, self._may_shed()
        if not (may_shed or self._may_be_steady()):
            return self.as_posed(), None
        trial = self._steady_trial()
        # In a duct the terms are so small that halfway, the optimiser's own noise outweighs them.
        limits = (plan.surely_steady, plan.promising) if may_shed else (plan.steady, plan.hopeless)
        if steady := self._if_steady(trial, *limits):
            return steady, None
        against: list[str] = []
        if may_shed and self._may_search() and not trial.stopped:
            periodic, against = self._periodic(trial.solution(), plan.default_starts)
            if periodic:
                return replace(periodic, model_reason=PERIODIC), None
        if trial.stopped:
            return trial.finish(), STOPPED_EARLY
        found = self.as_posed()
        # Noise spoils the balance too, but then no closure predicts the held-out probes better.
        limit = plan.steady if may_shed and set(against) != {DIES} else self._noisy_steady
        if found.check and trial.held_out and self._may_be_steady():
            own = trial.solution().check
            if own and own.error <= plan.no_worse * found.check.error:
                steady = self._if_steady(trial, limit, plan.hopeless)
        if steady or found.problem.leaky:
            return steady or found, None
        to_steady = objection(trial.solution(), plan.surely_steady) or MISSES
        tried = f"no steady flow fits ({to_steady})"
        tried += f" and no periodic one ({against[0]})" if against else ""
        tried += ", and shedding was not looked for" * (may_shed and not against)
        return replace(found, model_reason=tried), None

    def steady(self) -> Outcome:
        solution = self._trainer(self.problem).finish()
        against = objection(solution, self._noisy_steady)
        if not against and self._may_shed():
            against = objection(solution, self.problem.plan.choice.steady)
        return solution, against and objections.failure(self.problem, None, against)

    def steady_or_periodic(self) -> Outcome:
        """Waves can ride on almost any flow, so they count only if a steady one does much worse."""
        plan, trial = self.problem.plan.choice, self._steady_trial()
        if self.screening.slip:
            return trial.finish(), None
        if steady := self._if_steady(trial, plan.surely_steady, plan.promising):
            return replace(steady, model_reason=""), None
        if trial.stopped:
            return trial.finish(), STOPPED_EARLY
        periodic, against = self._periodic(trial.solution(), len(self.problem.plan.shedding.starts))
        if periodic:
            return periodic, None
        limit = plan.noisy_steady if set(against) == {DIES} else plan.steady
        if steady := self._if_steady(trial, limit, np.inf):
            return replace(steady, model_reason=""), None
        to_steady = objection(trial.solution(), limit) or MISSES
        return trial.finish(), objections.failure(self.problem, against[0], to_steady)

    def as_posed(self) -> Solution:
        """Equations that predict little better than a spline are not quite those of the flow."""
        trainer, leaky = self._trainer(self.problem), replace(self.problem, leaky=True)
        trainer.run_to_check()
        may_leak = leaky.tuning != self.problem.tuning and not trainer.stopped
        if may_leak and _disappoints(trainer.solution()):
            trainer = self._trainer(leaky, "as a leaking plane")
        return trainer.finish()

    def _trainer(self, problem: Problem, title: str = "", hint: Hint | None = None) -> Trainer:
        """Of the models that are tried, only that of the start begins with its weights."""
        start = self.start
        if start and start.problem.model.name != problem.model.name and self._tries(start):
            start = None
        trainer = Trainer(
            problem,
            self.screening,
            lambda progress: self.report(replace(progress, attempt=title)),
            start,
            hint,
            self.site,
        )
        trainer.started = self.began
        return trainer

    def _tries(self, start: Solution) -> bool:
        name, asked = start.problem.model.name, self.problem.settings.model
        closed = asked in ("auto", "harmonic") and name in ("steady", "harmonic")
        return not self.problem.model.unsteady and (closed or name == self.problem.model.name)

    def _steady_trial(self) -> Trainer:
        """The cheapest training that tells: without error bars, and as if the probes were few."""
        settings, plan = self.problem.settings, self.problem.plan
        effort = "quick" if settings.effort == "quick" else "standard"
        trial = replace(
            self.problem,
            model=MODELS["steady"],
            settings=replace(settings, uncertainty=False, effort=effort, polish=None),
            plan=replace(plan, tunings=replace(plan.tunings, dense_steady=plan.tunings.steady)),
        )
        trainer = self._trainer(trial, "as a steady flow")
        trainer.run_to_check()
        return trainer

    def _if_steady(self, trial: Trainer, limit: float, worth_finishing: float) -> Solution | None:
        if not self._may_be_steady() and self.problem.settings.model == "auto":
            return None
        if imbalance(trial.solution()) > worth_finishing:
            return None
        found, full = trial.finish(), replace(self.problem, model=MODELS["steady"])
        probes = Agreement(found)
        misses = probes.of_velocity.fitted > full.plan.choice.steady_misfit * probes.variation
        if misses or objection(found, limit):
            return None
        same = (full.settings, full.tuning) == (found.problem.settings, found.problem.tuning)
        if not (same or trial.stopped):
            found = self._trainer(full, "steady").finish()
        return replace(found, model_reason=STEADY)

    def _periodic(self, steady: Solution, starts: int) -> tuple[Solution | None, list[str]]:
        """The first start that holds, and what spoke against those before it."""
        problem, plan = replace(self.problem, model=MODELS["harmonic"]), self.problem.plan.choice
        limit = min(plan.periodic_over_steady * imbalance(steady), plan.periodic)
        against: list[str] = []
        for number, hint in enumerate(shedding.hints(problem)[:starts], 1):
            search = self if number == 1 else replace(self, start=None)
            if search.start and search.start.frequency:
                hint = hint._replace(coefficients={"frequency": search.start.frequency})
            trainer = search._trainer(problem, f"shedding, start {number}", hint)
            trainer.run_to(plan.judged)
            reason = early_objection(trainer.solution(), plan.hopeless)
            if not reason or trainer.stopped:
                solution = shedding.in_phase(trainer.finish())
                if trainer.stopped:  # nothing has confirmed a period, so the mean stands alone
                    none = {"frequency": 0 * solution.coefficients["frequency"]}
                    return replace(solution, coefficients=solution.coefficients | none), against
                if not (reason := objection(solution, limit)):
                    return solution, against
            against.append(reason)
        return None, against

    @property
    def _noisy_steady(self) -> float:
        plan = self.problem.plan.choice
        return plan.noisy_steady_volume if self.problem.volume else plan.noisy_steady

    def _starts_from(self, *models: str) -> bool:
        return self.start is not None and self.start.problem.model.name in models

    def _may_close(self) -> bool:
        problem, settings = self.problem, self.problem.settings
        long_enough = (settings.steps or np.inf) >= problem.plan.schedule.fewest_steps
        open_start = self._starts_from(problem.model.name)
        contradictory = self.screening.slip or self.screening.leak > problem.plan.verdict.most_leak
        excluded = problem.model.unsteady or open_start or contradictory
        long_enough = long_enough or self._starts_from("steady", "harmonic")
        return long_enough and settings.recipe == "flowmend" and not excluded

    def _may_be_steady(self) -> bool:
        problem, stresses = self.problem, stress_sizes(self.problem.probes, self.problem.space)
        most = problem.plan.choice.steady_stress * problem.scales.speed**2
        calm = not len(stresses) or rms(stresses) < most
        return (
            self._may_close() and calm and problem.reynolds < problem.plan.choice.laminar_reynolds
        )

    def _may_shed(self) -> bool:
        problem, regime = self.problem, self.problem.regime
        plane = not (problem.domain.axis or problem.volume)
        wake = problem.has_stream and (regime.bodies or not regime.walls) and plane
        brisk = problem.reynolds > problem.plan.verdict.steady_reynolds
        return self._may_close() and wake and brisk and not regime.turbulent

    def _may_search(self) -> bool:
        """Dense probes fix the velocity better without the harmonic model's narrow network."""
        regime = self.problem.regime
        return (not regime.hasty or self._starts_from("harmonic")) and regime.dense < 1


def _disappoints(solution: Solution) -> bool:
    if not (check := solution.check):
        return False
    plan = solution.problem.plan.choice
    limit = max(
        plan.little_better * check.spline_error, plan.negligible * solution.problem.scales.speed
    )
    return check.error**2 - 2 * (unfitted_noise(solution) or 0) ** 2 > limit**2
