"""What is known of a solution's errors without its truth, in the user's units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flowmend.backend.analysis.agreement import Agreement
from flowmend.backend.analysis.skin import Skin, surfaces
from flowmend.backend.analysis.surface import Surface
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import regularity, survey, upstream
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import COMPONENT, Table, coordinates, rms, velocities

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
        problem = self.problem
        points = survey(problem, POINTS)
        if self.times is not None:
            points[:, -1] = np.resize(self.times, len(points))
        return np.asarray(points[self.solution.contains(points)])  # walls may have moved

    @cached_property
    def replicas(self) -> Table:
        """Each field at the points, with a row per replica. The pressure is about its mean."""
        each = [replica.fields(self.points) for replica in self.solution.replicas]
        found = {name: np.stack([own[name] for own in each]) for name in each[0]}
        for instant in (
            [slice(None)] if self.times is None else self.points[:, -1] == self.times[:, None]
        ):
            if "p" in found:
                found["p"][:, instant] -= found["p"][:, instant].mean(1, keepdims=True)
        return found

    @cached_property
    def velocity(self) -> np.ndarray:
        """By replica, component and point."""
        return np.stack([self.replicas[COMPONENT[a]] for a in self.problem.kinematics.moving], 1)

    @cached_property
    def regularity(self) -> np.ndarray:
        return regularity(self.problem, self.points)

    @cached_property
    def residual(self) -> float:
        """Of the momentum equation, away from corners where it cannot hold."""
        return rms(self.replicas["residual"] * self.regularity)

    @cached_property
    def surfaces(self) -> list[list[Surface | Skin]]:
        """For each replica."""
        return [surfaces(replica, self.times) for replica in self.solution.replicas]

    @cached_property
    def balance(self) -> float:
        """The size of the momentum equation's terms: inertia, or friction if that is larger."""
        scales, viscous = self.problem.scales, self.problem.plan.expectation.viscous_terms
        viscous *= self.solution.viscosity / scales.unit("viscosity")
        return scales.unit("residual") * (1 + viscous)

    def forcing(self, ahead: bool = False) -> float:
        """Of the Reynolds stresses: everywhere, or upstream of the first body's middle."""
        rows = upstream(self.problem, self.points) | (not ahead)
        if "f_x" not in self.replicas or not rows.any():
            return 0.0
        f = np.linalg.norm([self.replicas[f"f_{axis}"] for axis in self.problem.space], axis=0)
        return rms((f * self.regularity)[:, rows])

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
        fractions = np.linspace(0, 1, 400)
        times = None if self.times is None else np.resize(self.times, len(fractions))
        on = domain.on_walls(fractions, times)
        points = on.points if times is None else np.c_[on.points, times]
        moving, grips = problem.kinematics.moving, problem.grips[on.wall] * on.wet
        free = ~np.array([problem.holds(wall) for wall in domain.walls])[on.wall]
        slip = velocities(self.solution.fields(points), moving) - on.velocity[:, : len(moving)]
        slip *= (regularity(problem, points) * on.wet * free)[:, None]
        # The facets of a moving wall's polygon push fluid to and fro, so only slip along it counts.
        through = (slip[:, : len(problem.space)] * on.normals).sum(1)
        along = np.maximum((slip**2).sum(1) - through**2, 0)
        return float(np.sqrt(grips**2 @ along / max(np.count_nonzero(grips), 1))), rms(through)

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
