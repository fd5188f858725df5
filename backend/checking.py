"""A check that needs no truth: the errors at probes that the networks have not seen."""

import numpy as np
from scipy.interpolate import RBFInterpolator

from flowmend.backend.problem import Problem
from flowmend.backend.replicas import FOLDS, stated_variance
from flowmend.backend.scales import coordinates, take, velocities
from flowmend.backend.solution import Check, Solution

NEIGHBOURS = 60


def check(solution: Solution, fold: np.ndarray) -> Check | None:
    """None if there are too few probes to spare any."""
    problem = solution.problem
    measured = velocities(problem.probes, problem.space)
    whole = np.isfinite(measured).all(1)
    errors, spline_errors, spreads = [], [], []
    for number in range(min(FOLDS, len(solution.replicas))):
        rows = np.flatnonzero((fold == number) & whole)
        rows = rows[:: len(rows) // 1000 + 1]
        points = coordinates(take(problem.probes, rows), problem.axes)
        found = np.stack(
            [
                velocities(replica.derived(points, problem.model.quantities), problem.space)
                for replica in solution.replicas[number::FOLDS]
            ]
        )
        errors.append(found.mean(0) - measured[rows])
        spreads.append(np.linalg.norm(found.std(0), axis=1))
        spline_errors.append(_spline(problem, (fold != number) & whole, points) - measured[rows])
    error = np.concatenate(errors)
    if not len(error):
        return None
    widening = problem.tuning.least_widening
    if problem.settings.uncertainty:
        # A probe's own noise is no error of the reconstruction.
        noise = max(solution.history["misfit"][-1] ** 2, stated_variance(problem))
        excess = np.sqrt(np.maximum((error**2).sum(1) - 9 * noise, 0))
        widening = max(
            widening, float(np.quantile(excess / (np.concatenate(spreads) + 1e-30), 0.8))
        )
    return Check(len(error), _typical(error), _typical(np.concatenate(spline_errors)), widening)


def _typical(errors: np.ndarray) -> float:
    """The root mean square, without the worst twentieth: those may be wild vectors."""
    squares = np.sort((errors**2).sum(1))
    return float(np.sqrt(squares[: len(squares) - len(squares) // 20].mean()))


def _spline(problem: Problem, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A thin-plate spline. NaN if there is none, as through probes on a line."""
    known, scales = take(problem.probes, rows), problem.scales
    epoch = problem.time_span[0] if problem.model.unsteady else 0.0
    try:
        spline = RBFInterpolator(
            scales.position(coordinates(known, problem.axes), epoch),
            velocities(known, problem.space),
            neighbors=NEIGHBOURS,
        )
        return np.asarray(spline(scales.position(points, epoch)))
    except (np.linalg.LinAlgError, ValueError):
        return np.full((len(points), len(problem.space)), np.nan)
