"""Pressure from velocity alone, where Bernoulli's law holds.

The total head changes by at most |u||ω| per unit of length, and in a duct's core by ν|∇ω|. So the
law reaches as far from the pressure's origin as some path does along which those add up to little.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.interpolate import RegularGridInterpolator
from scipy.sparse.csgraph import dijkstra

from flowmend.backend.problem.problem import Problem
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import vectors, velocities

CELLS = 10_000


@dataclass(frozen=True)
class Bernoulli:
    head: float  # p + |u|²/2, with p zero at the pressure's origin
    loss: RegularGridInterpolator
    most_loss: float

    @staticmethod
    def of(solution: Solution) -> "Bernoulli":
        problem, origin = solution.problem, solution.pressure_origin
        sides = np.ptp(problem.domain.bounds, axis=1)
        step = (sides.prod() / CELLS) ** (1 / len(sides))
        axes = [np.linspace(a, b, int((b - a) / step) + 2) for a, b in problem.domain.bounds]
        grid = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
        points = grid.reshape(-1, len(axes))
        found = solution.derived(np.vstack([points, origin]), problem.model.fields)
        speed = np.linalg.norm(velocities(found, problem.kinematics.moving), axis=1)
        most_loss = problem.plan.loads.most_head_loss * problem.scales.speed**2 / 2
        omega = vectors(found, "vorticity", problem.space)[:-1]
        cost = step * speed[:-1] * np.linalg.norm(omega, axis=1)
        if problem.domain.is_duct:
            slopes = [np.gradient(own.reshape(grid.shape[:-1]), *axes) for own in omega.T]
            slope = np.sqrt(np.square(slopes).sum((0, 1)))
            cost += step * (solution.viscosity + found.get("nu_t", 0 * speed))[:-1] * slope.ravel()
        cost = np.where(problem.domain.contains(points), cost + 1e-9 * most_loss, most_loss)
        index = np.arange(len(points)).reshape(grid.shape[:-1])
        first, second = (
            np.concatenate([np.delete(index, end, axis).ravel() for axis in range(len(axes))])
            for end in (0, -1)
        )
        links = sparse.csr_array(
            ((cost[first] + cost[second]) / 2, (first, second)), (len(cost),) * 2
        )
        source = np.linalg.norm(points - origin, axis=1).argmin()
        loss = dijkstra(links, directed=False, indices=source).reshape(index.shape)
        between = RegularGridInterpolator(axes, loss, bounds_error=False, fill_value=None)
        return Bernoulli(float(speed[-1] ** 2 / 2), between, most_loss)

    def pressure(self, points: np.ndarray, velocity: np.ndarray) -> np.ndarray:
        """NaN in wakes and layers."""
        holds = self.loss(points[:, : len(self.loss.grid)]) < self.most_loss
        return np.where(holds, self.head - (velocity**2).sum(1) / 2, np.nan)


def applies(solution: Solution) -> bool:
    problem = solution.problem
    if solution.assessment.withholds("p"):
        return False
    return problem.has_stream and (
        problem.model.pressure_name != "p" or _for_want_of_stresses(problem)
    )


def _for_want_of_stresses(problem: Problem) -> bool:
    """The default gives it from any mean velocity, whichever model it then chooses."""
    return (
        problem.settings.model == "auto"
        and not (problem.model.unsteady or problem.volume)
        and "uv" not in problem.measured
    )
