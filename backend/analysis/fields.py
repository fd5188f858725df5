"""Everything that is known at a point: the networks' fields, and what follows from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flowmend.backend.analysis import bernoulli
from flowmend.backend.analysis.helmholtz import Potential, fit_potential
from flowmend.backend.problem.survey import extrapolated
from flowmend.backend.problem.symmetry import swirl_converted
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, velocities

CHUNK = 2**18  # points at a time, so that memory goes to the result alone
CERTAIN = ("residual",)


@dataclass(frozen=True)
class Fields:
    solution: Solution

    def __call__(self, points: np.ndarray, whole: bool = True) -> Table:
        """NaN inside solids and outside the bounds and times. `whole` adds what needs a fit."""
        fields: Table = {}
        for start in range(0, max(len(points), 1), CHUNK):
            rows = start + np.flatnonzero(self.solution.contains(points[start : start + CHUNK]))
            for name, values in self._inside(points[rows], whole).items():
                if name not in fields:
                    fields[name] = np.full(len(points), np.nan)
                fields[name][rows] = values
        return fields

    def of_flow(self, points: np.ndarray) -> Table:
        """At points in the fluid: the networks' fields, and Bernoulli's pressure."""
        found = self.solution.fields(points)
        return found | self._outer_pressure(points, found)

    def _inside(self, points: np.ndarray, whole: bool) -> Table:
        problem = self.solution.problem
        found = (
            self._with_deviations(points)
            if problem.settings.uncertainty
            else self.solution.fields(points)
        )
        if whole:
            found |= self._outer_pressure(points, found)
        if whole and "f_x" in found and not problem.volume:
            gradient = self._potential.gradient(points[:, : len(problem.space)])
            found |= {f"fs_{a}": found[f"f_{a}"] - gradient[i] for i, a in enumerate(problem.space)}
        found = swirl_converted(found, points, problem.domain.axis)
        return found | {"extrapolated": extrapolated(problem, points)}

    def _with_deviations(self, points: np.ndarray) -> Table:
        each = [replica.fields(points) for replica in self.solution.replicas]
        stacked = {name: np.stack([own[name] for own in each]) for name in each[0]}
        deviations = {
            f"{name}_std": self.solution.deviation(name, own)
            for name, own in stacked.items()
            if name not in CERTAIN
        }
        return {name: own.mean(0) for name, own in stacked.items()} | deviations

    def _outer_pressure(self, points: np.ndarray, found: Table) -> Table:
        if not bernoulli.applies(self.solution):
            return {}
        mean = {
            name.removesuffix("_mean"): c for name, c in found.items() if name.endswith("_mean")
        }
        velocity = velocities(found | mean, self.solution.problem.kinematics.moving)
        return {"p_bernoulli": self._bernoulli.pressure(points, velocity)}

    @cached_property
    def _bernoulli(self) -> bernoulli.Bernoulli:
        return bernoulli.Bernoulli.of(self.solution)

    @cached_property
    def _potential(self) -> Potential:
        problem = self.solution.problem

        def forcing(points: np.ndarray) -> np.ndarray:
            found = self.solution.fields(points)
            f = np.stack([found[f"f_{axis}"] for axis in problem.space])
            return np.where(problem.domain.contains(points), f, np.nan)

        return fit_potential(problem.domain.bounds, forcing, problem.domain.breadths)
