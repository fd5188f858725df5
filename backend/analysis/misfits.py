"""What the probes say about a solution: where it extrapolates, and which of them are wild."""

import numpy as np
import shapely

from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Table, velocities
from flowmend.backend.solution.solution import Solution

WIDEST_GAP = 1.2  # of the probes' spacing
WILD = 6.0  # medians of the misfit
LEAST_WILD = 0.1  # of the speed


def extrapolated(problem: Problem, points: np.ndarray, reach: float = WIDEST_GAP) -> np.ndarray:
    """True outside the probes' hull, and further than `reach` spacings from any of them."""
    places, reach = points[:, : len(problem.space)], reach * problem.spacing
    far = np.isinf(problem.places.query(places, distance_upper_bound=reach, workers=-1)[0])
    return np.asarray(far | ~shapely.intersects_xy(problem.hull, *places.T))


def is_wild(misfits: np.ndarray, usual: np.ndarray, problem: Problem) -> np.ndarray:
    return np.asarray(misfits > max(WILD * np.median(usual), LEAST_WILD * problem.scales.speed))


def misfits(solution: Solution) -> Table:
    """The reconstruction minus the measurement at each probe, and `wild` for the discounted."""
    problem, misfit = solution.problem, solution.misses(slice(None))
    size = np.linalg.norm(np.nan_to_num(velocities(misfit, problem.space)), axis=1)
    wild = is_wild(size, size, problem)
    wild[solution.discounted] = True
    return {f"{name}_misfit": own for name, own in misfit.items()} | {"wild": wild.astype(float)}
