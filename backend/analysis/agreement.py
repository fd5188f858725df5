"""How well a solution agrees with its probes, once noise and wild ones are set aside."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.analysis.cross_validation import unfitted_noise
from flowmend.backend.analysis.misfits import is_wild
from flowmend.backend.problem.noise import stated_variance
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import survey
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, columns, rms, stress_names

SAMPLE = 2000  # probes


class Misses(NamedTuple):
    """Root mean squares of a vector or tensor."""

    noise: float
    fitted: float  # beyond the noise, at probes that the networks were trained on
    unseen: float  # beyond the noise, at held-out probes


@dataclass(frozen=True)
class Agreement:
    solution: Solution

    @property
    def problem(self) -> Problem:
        return self.solution.problem

    @cached_property
    def variation(self) -> float:
        """Of the measured velocity about its mean: what there is to reconstruct."""
        problem = self.problem
        velocity = columns(problem.probes, problem.measured_velocity)[~problem.absurd]
        least = problem.plan.check.least_variation * problem.scales.speed
        return max(float(np.sqrt(np.nanvar(velocity, axis=0).sum())), least)

    def reach(self, points: np.ndarray) -> float:
        """How far the points are from the probes, over how far the held-out ones were."""
        if not self.solution.held_out:
            return 1.0
        gaps = self._tree.query(self.problem.scaled(points))[0]
        return min(
            rms(gaps) / rms(self.solution.held_out["gap"]), self.problem.plan.check.farthest_reach
        )

    @cached_property
    def of_velocity(self) -> Misses:
        known = max(stated_variance(self.problem), (unfitted_noise(self.solution) or 0) ** 2)
        known = stated_variance(self.problem) if self.problem.has_many_probes else known
        names = self.problem.measured_velocity
        return self._misses(names, len(names) * known)

    @cached_property
    def of_stresses(self) -> Misses:
        names = stress_names(self.problem.space)
        return self._misses(names, 0.0) if self.problem.regime.stresses else Misses(0.0, 0.0, 0.0)

    @cached_property
    def of_stereo(self) -> Misses:
        return self._misses(("w",), 0.0)

    def _misses(self, names: tuple[str, ...], known_noise: float) -> Misses:
        """Among many probes, noise is the part of the misfit that neighbours do not share."""
        own, neighbour, held = (
            np.column_stack([table.get(name, ()) for name in names]) for table in self._tame_misses
        )
        noise = known_noise
        if self.problem.has_many_probes:
            noise = max(noise, _mean_square(own - neighbour) / 2)

        def beyond_noise(misses: np.ndarray, weights: np.ndarray | None = None) -> float:
            squares = np.nansum(misses[known := np.isfinite(misses).any(1)] ** 2, axis=1)
            if not len(squares):
                return 0.0
            # One probe deep in a layer must not speak for the whole flow.
            squares = np.minimum(squares, np.quantile(squares, self.problem.plan.check.tame))
            square = np.average(squares, weights=None if weights is None else weights[known])
            return float(np.sqrt(max(square - (1 + 2 / np.sqrt(len(squares))) * noise, 0)))

        return Misses(noise**0.5, beyond_noise(own), beyond_noise(held, self._held_shares))

    @cached_property
    def _held_shares(self) -> np.ndarray | None:
        """Of a volume, that each held-out probe stands for: people probe where the flow is hard."""
        problem, held = self.problem, self.solution.held_out
        if not (problem.volume and held):
            return None
        tree = KDTree(problem.scaled_probes[held["row"]])
        nearest = tree.query(problem.scaled(survey(problem, 10 * len(held["row"]))))[1]
        return np.asarray(np.bincount(nearest, minlength=len(held["row"])) + 1.0)

    @cached_property
    def _tame_misses(self) -> tuple[Table, Table, Table]:
        """At some probes, at the nearest neighbour of each, and at the held-out ones."""
        solution, points = self.solution, self.problem.scaled_probes
        some = np.random.default_rng(0).permutation(len(points))[:SAMPLE]
        rows = [
            some,
            self._tree.query(points[some], 2)[1][:, 1],
            solution.held_out.get("row", some[:0]),
        ]
        found = [solution.misses(own) for own in rows]
        sizes = [self.problem.speeds(own) for own in found]
        wild = [
            is_wild(size, sizes[0], self.problem) | np.isin(own, solution.discounted)
            for size, own in zip(sizes, rows, strict=True)
        ]
        own, neighbour, held = (
            {name: np.where(odd, np.nan, column) for name, column in table.items()}
            for table, odd in zip((*found[:2], solution.held_out), wild, strict=True)
        )
        return own, neighbour, held

    @cached_property
    def wild_share(self) -> float:
        own = columns(self._tame_misses[0], self.problem.measured_velocity)
        return float(np.isnan(own).all(1).mean())

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.problem.scaled_probes, balanced_tree=False)


def _mean_square(rows: np.ndarray) -> float:
    """Of vectors with gaps."""
    counts = np.maximum(np.isfinite(rows).sum(0), 1)
    return float((np.nansum(rows**2, axis=0) / counts).sum())
