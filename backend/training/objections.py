"""Whether a closed model holds: a network can fit few probes with almost any of them."""

from dataclasses import dataclass

import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, magnitude
from flowmend.backend.physics.models import Model
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import survey
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table

DIES = "the shedding dies away"


def imbalance(solution: Solution) -> float:
    """The equations' typical residual over their convective and viscous terms."""
    # Round a body, most of a volume is so calm that its median shows only the optimiser's noise.
    usual = np.mean if solution.problem.volume else np.median
    return max(float(usual(own["residual"]) / usual(own["inertia"])) for own in _sizes(solution))


def early_objection(solution: Solution, limit: float) -> str | None:
    """Why the solution is not to be believed, as far as that shows before it is finished."""
    if solution.problem.model.periodic:
        amplitude = min(np.quantile(own["fluctuation"], 0.95) for own in _sizes(solution))
        if amplitude < solution.problem.plan.choice.least_amplitude * solution.problem.scales.speed:
            return DIES
    if (found := imbalance(solution)) > limit:
        return f"the equations are missed by {found:.0%} of their terms"
    return None


def objection(solution: Solution, limit: float) -> str | None:
    check, speed, plan = solution.check, solution.problem.scales.speed, solution.problem.plan.choice
    if found := early_objection(solution, limit):
        return found
    if check and check.error > check.spline_error and check.error > plan.worse_than_spline * speed:
        return "a spline predicts held-out probes better"
    if 2 * solution.coefficients["frequency"].std() > plan.most_disagreement * solution.frequency:
        return "the replicas find different periods"
    return None


def failure(problem: Problem, to_periodic: str | None, to_steady: str) -> str:
    other = "turbulent" if problem.regime.turbulent else "forcing"
    other = "stresses" if other == "forcing" and problem.regime.stresses else other
    found = (
        f"no periodic flow ({to_periodic}) and no steady one" if to_periodic else "no steady flow"
    )
    doubt = "fluctuate" if problem.volume else "fluctuate otherwise or not be plane"
    return (
        f"These probes fit {found} ({to_steady}). The flow may {doubt}, "
        f"or the viscosity may be wrong. Use the {other} model."
    )


def _sizes(solution: Solution) -> list[Table]:
    points = survey(solution.problem, 2000)
    return [own.derived(points, _Sizes(solution.problem.model)) for own in solution.replicas]


@dataclass(frozen=True)
class _Sizes:
    model: Model

    def __call__(self, flow: Flow) -> dict[str, Array]:
        u = flow.velocity
        sizes = {
            "residual": magnitude(self.model.momentum_residual(flow)),
            "inertia": magnitude(u.along(u.value)) + magnitude(flow.viscosity * u.laplacian),
        }
        for modes in self.model.parts(flow)[1:]:
            sizes["fluctuation"] = magnitude(modes.velocity.value) / np.sqrt(2)
        return sizes
