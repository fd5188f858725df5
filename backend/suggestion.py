"""Where further probes would help most."""

import numpy as np
from scipy.spatial.distance import cdist

from flowmend.backend.sampling import fluid_points
from flowmend.backend.scales import Table, velocities
from flowmend.backend.solution import Solution

CANDIDATES = 2000
REACH = 1.5  # of the gap to the nearest probe: how far a new probe tells about the error


def suggest(solution: Solution, count: int) -> Table:
    """The error is taken as a Gaussian process, and each probe removes as much of it as one can.

    `gain` is the share of the squared error that the probe is expected to remove.
    """
    problem = solution.problem
    points = fluid_points(problem, max(CANDIDATES, 3 * count), np.random.default_rng(0))
    places = points[:, :-1]
    if problem.model.unsteady:
        first, last = problem.time_span
        points[:, -1] = first + (last - first) * points[:, -1]
    gaps = problem.places.query(places)[0]
    variance = _variance(solution, points[:, : len(problem.axes)], gaps)
    reach = REACH * np.average(gaps, weights=variance)
    size = np.sqrt(variance).astype(np.float32)
    covariance = np.exp(
        -cdist(places / reach, places / reach, "sqeuclidean").astype(np.float32) / 2
    )
    covariance *= np.outer(size, size)
    noise, gains = 0.05 * variance.mean(), []
    chosen: list[int] = []
    removed = np.zeros((count, len(places)), np.float32)  # a Cholesky factor of what is explained
    left, squares = variance.copy(), (covariance**2).sum(0, float)
    for number in range(count):
        gain = squares / (left + noise)
        gain[chosen] = -np.inf
        best = int(gain.argmax())
        chosen.append(best)
        gains.append(max(gain[best], 0) / variance.sum())
        row = (covariance[best] - removed[:, best] @ removed) / np.float32(
            np.sqrt(left[best] + noise)
        )
        overlap = covariance @ row - removed.T @ (removed @ row)
        squares += row**2 * (row @ row) - 2 * row * overlap
        left, removed[number] = np.maximum(left - row**2, 0), row
    columns = dict(zip(problem.space, places[chosen].T, strict=True))
    return columns | {"rank": np.arange(1.0, count + 1), "gain": np.array(gains)}


def _variance(solution: Solution, points: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Half from where the replicas differ, half from vortical flow that is far from any probe."""
    problem = solution.problem
    each = [replica.fields(points) for replica in solution.replicas]
    vorticity = np.mean([own["vorticity"] for own in each], axis=0)
    differing = np.var([velocities(own, problem.space) for own in each], axis=0).sum(1)
    # A laminar wall layer follows from the equations, however strong its vorticity.
    unseen = gaps**2 * np.minimum(vorticity**2, np.quantile(vorticity**2, 0.9))
    return np.asarray(0.01 + sum(part / (part.mean() or 1) for part in (differing, unseen)))
