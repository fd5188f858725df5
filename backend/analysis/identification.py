"""Whether the data fix the coefficients that were trained."""

import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.problem.survey import survey
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import vectors

TERMS = ("rate", "convection", "viscosity")


def undetermined(solution: Solution) -> tuple[str, ...]:
    """The coefficients whose terms could be left out without spoiling the equations."""
    least = solution.problem.plan.check.least_signal
    return tuple(name for name, signal in _signals(solution).items() if not signal >= least)


def possible_bias(solution: Solution) -> dict[str, float]:
    """By how much the residual may have pulled each coefficient, in all replicas alike."""
    signals, cosine = _signals(solution).items(), solution.problem.plan.check.alignment
    return {name: cosine * abs(getattr(solution, name)) / signal for name, signal in signals}


def _signals(solution: Solution) -> dict[str, float]:
    """The size of each trained coefficient's term, over that of the residual.

    Pressure absorbs any gradient, so only the vorticity equation counts. A term that the other
    trained term can stand in for counts only with what is left of it.
    """
    problem, names = solution.problem, solution.problem.settings.identify
    if not names:
        return {}
    found = solution.derived(survey(problem, 4096), _vorticity_terms)
    terms = {name: vectors(found, f"{name}_term", problem.space).ravel() for name in TERMS}
    residual = np.linalg.norm(np.sum(list(terms.values()), axis=0))

    def signal(name: str) -> float:
        term = terms[name]
        for other in (terms[other] for other in names if other != name):
            term = term - other * (other @ term) / (other @ other)
        return float(np.linalg.norm(term) / residual)

    return {name: signal(name) for name in names}


def _vorticity_terms(flow: Flow) -> dict[str, Array]:
    omega = flow.vorticity
    terms = omega.rate, flow.vorticity_convection, -flow.viscosity * omega.laplacian
    named = (flow.named(f"{name}_term", own) for name, own in zip(TERMS, terms, strict=True))
    return {name: own for part in named for name, own in part.items()}
