"""What is known of a solution's errors without its truth, in the user's units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flowmend.backend.analysis.agreement import Agreement
from flowmend.backend.analysis.surface import Surface, surfaces
from flowmend.backend.geometry.corners import regularity
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Table, coordinates, rms, velocities
from flowmend.backend.solution.solution import Solution
from flowmend.backend.training.sampling import survey, upstream

POINTS, INSTANTS = 2000, 8  # of the survey; an unsteady flow's pressure has a level at each instant


@dataclass(frozen=True)
class Evidence:
    solution: Solution

    @property
    def problem(self) -> Problem:
        return self.solution.problem

    @cached_property
    def times(self) -> np.ndarray | None:
        if not self.problem.model.unsteady:
            return None
        return np.linspace(*self.problem.time_span, 2 * INSTANTS + 1)[1::2]

    @cached_property
    def points(self) -> np.ndarray:
        points = survey(self.problem, POINTS)
        if self.times is not None:
            points[:, -1] = np.resize(self.times, len(points))
        return points

    @cached_property
    def replicas(self) -> Table:
        """Each field at the points, with a row per replica. The pressure is about its mean."""
        each = [replica.fields(self.points) for replica in self.solution.replicas]
        found = {name: np.stack([own[name] for own in each]) for name in each[0]}
        for first in range(instants := 1 if self.times is None else INSTANTS):
            if "p" in found:
                at_once = found["p"][:, first::instants]
                at_once -= at_once.mean(1, keepdims=True)
        return found

    @cached_property
    def velocity(self) -> np.ndarray:
        """By replica, component and point."""
        return np.stack([self.replicas[name] for name in "uv"], 1)

    @cached_property
    def regularity(self) -> np.ndarray:
        return regularity(self.problem.domain, self.problem.scales, self.points[:, :2])

    @cached_property
    def residual(self) -> float:
        """Of the momentum equation, away from corners where it cannot hold."""
        return rms(self.replicas["residual"] * self.regularity)

    @cached_property
    def surfaces(self) -> list[list[Surface]]:
        """For each replica."""
        return [surfaces(replica, self.times) for replica in self.solution.replicas]

    @cached_property
    def balance(self) -> float:
        """The size of the momentum equation's terms: inertia, or friction if that is larger."""
        scales = self.problem.scales
        return scales.unit("residual") * (
            1 + 3 * self.solution.viscosity / scales.unit("viscosity")
        )

    def forcing(self, ahead: bool = False) -> float:
        """Of the Reynolds stresses: everywhere, or upstream of the first body's middle."""
        rows = upstream(self.problem, self.points[:, :2]) | (not ahead)
        if "f_x" not in self.replicas or not rows.any():
            return 0.0
        return rms(
            (np.hypot(self.replicas["f_x"], self.replicas["f_y"]) * self.regularity)[:, rows]
        )

    @property
    def wall_slip(self) -> float:
        """How fast the flow slips along the walls whose layers it resolves."""
        return self._against_walls[0]

    @property
    def wall_flux(self) -> float:
        """How fast it moves through any wall."""
        return self._against_walls[1]

    @cached_property
    def _against_walls(self) -> tuple[float, float]:
        problem, domain = self.problem, self.problem.domain
        if not domain.walls:
            return 0.0, 0.0
        points, normals, owner = domain.along_walls(np.linspace(0, 1, 400))
        grips = np.array([problem.resolves(w) and not w.slip for w in domain.walls])[owner]
        tangents = normals[:, ::-1] * [1, -1]
        own = np.array([w.speed for w in domain.walls])[owner, None] * tangents
        regular = regularity(domain, problem.scales, points)[:, None]
        if self.times is not None:
            points = np.c_[points, np.resize(self.times, len(points))]
        slip = regular * (velocities(self.solution.fields(points), problem.space) - own)
        # The facets of a moving wall's polygon push fluid to and fro, so only slip along it counts.
        along = (slip * tangents).sum(1)[grips]
        return rms(along) if grips.any() else 0.0, rms((slip * normals).sum(1))

    @cached_property
    def wall_imbalance(self) -> float:
        """Between the pressure that the vorticity's flux gives along walls, and the networks'."""
        differences = [np.zeros(0)]
        for surface, *others in zip(*self.surfaces, strict=True):
            pressure = np.mean([own.pressure[0] for own in (surface, *others)], axis=0)
            if np.isfinite(pressure).all():
                own = pressure - self.solution.fields(surface.wall.points)["p_modified"]
                differences.append(own - own.mean())
        return rms(np.concatenate(differences))

    @cached_property
    def tap_misfit(self) -> float:
        taps, problem = self.problem.taps, self.problem
        if not problem.tapped:
            return 0.0
        rows = slice(None, None, len(taps["p"]) // POINTS + 1)
        found = self.solution.fields(coordinates(taps, problem.axes)[rows])
        return rms(found.get(problem.model.pressure_name, taps["p"][rows]) - taps["p"][rows])

    @cached_property
    def probes(self) -> Agreement:
        return Agreement(self.solution)
