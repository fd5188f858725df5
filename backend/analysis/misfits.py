"""How far a solution is from each probe, and which of them are wild."""

import numpy as np

from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Mask, Values
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table


def is_wild(misfits: Values, usual: np.ndarray, problem: Problem) -> Mask:
    plan = problem.plan.check
    limit = max(plan.wild * np.median(usual), plan.least_wild * problem.scales.speed)
    return np.asarray(misfits > limit)


def misfits(solution: Solution) -> Table:
    """The reconstruction minus the measurement at each probe, and `wild` for the discounted."""
    problem, misfit = solution.problem, solution.misses(slice(None))
    size = problem.speeds(misfit)
    wild = is_wild(size, size, problem)
    wild[solution.discounted] = True
    return {f"{name}_misfit": own for name, own in misfit.items()} | {"wild": wild.astype(float)}
