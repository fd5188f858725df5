"""Where further probes would help most."""

import numpy as np
from jax import Array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from flowmend.backend.calculus.flow import Flow, magnitude
from flowmend.backend.problem.survey import survey
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, velocities

CANDIDATES = 2000


def suggest(solution: Solution, count: int) -> Table:
    """The error is taken as a Gaussian process, and each probe removes as much of it as one can.

    `gain` is the share of the squared error that the probe is expected to remove.
    """
    problem, plan = solution.problem, solution.problem.plan.suggestion
    points = survey(problem, max(CANDIDATES, 3 * count))
    points = points[problem.wanted(points)]
    places = points[:, : len(problem.space)]
    folded = problem.domain.folded(places)
    gaps = problem.nearest(places)[0]
    variance = _variance(solution, points, gaps)
    reach = plan.reach * np.average(gaps, weights=variance)
    size = np.sqrt(variance).astype(np.float32)
    covariance = np.exp(
        -cdist(folded / reach, folded / reach, "sqeuclidean").astype(np.float32) / 2
    )
    covariance *= np.outer(size, size)
    noise, gains = plan.noise * variance.mean(), []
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
    """From the velocity's curvature across the gaps, and from where the replicas differ."""
    problem, plan = solution.problem, solution.problem.plan.suggestion
    if problem.domain.walls:  # a wall tells as much as a row of probes
        walls = KDTree(problem.domain.on_walls(np.linspace(0, 1, 1000 * 5**problem.volume)).points)
        gaps = np.minimum(gaps, walls.query(points[:, : len(problem.space)])[0] / 2)
    each = [own.derived(points, _velocity_and_curvature) for own in solution.replicas]
    differing = np.var([velocities(own, problem.space) for own in each], axis=0).sum(1)
    unseen = (gaps**2 * np.mean([own["curvature"] for own in each], axis=0)) ** 2
    # Fast fluid carries what the probes know downstream; slow fluid is at the closure's mercy.
    speeds = (velocities(each[0], problem.space) ** 2).sum(1) / problem.scales.speed**2
    unseen /= (speeds + plan.slowest) ** 2
    shares = (part / (part.mean() or 1) for part in (unseen, differing))
    return np.asarray(plan.floor + np.dot([1, plan.disagreement], list(shares)))


def _velocity_and_curvature(flow: Flow) -> dict[str, Array]:
    return flow.components | {"curvature": magnitude(flow.velocity.laplacian)}
