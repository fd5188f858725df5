"""The points of each training step, drawn on the host so that shapes never depend on the data."""

from dataclasses import replace
from typing import NamedTuple

import jax
import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.problem import Problem
from flowmend.backend.recipes import Batches
from flowmend.backend.scales import Table, coordinates, take, velocities

POOL = 2**17
WALL_LAYER = 0.15  # of the length scale: the mean distance of the points drawn near walls


class Measured(NamedTuple):
    points: np.ndarray
    values: np.ndarray  # NaN where nothing was measured


class Interior(NamedTuple):
    points: np.ndarray
    upstream: np.ndarray


class Boundary(NamedTuple):
    points: np.ndarray
    normals: np.ndarray


class Batch(NamedTuple):
    """In scaled units. A part that the problem lacks has no rows."""

    interior: Interior
    wall: Boundary
    inlet: Boundary
    probes: Measured
    taps: Measured


def even_sequence(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Roberts's sequence in the unit cube: every run of consecutive points covers it evenly."""
    ratio = max(np.roots([1, *[0] * (dimensions - 1), -1, -1]).real)
    strides = ratio ** -np.arange(1.0, dimensions + 1)
    return np.asarray((rng.random(dimensions) + np.arange(count)[:, None] * strides) % 1)


def fluid_points(problem: Problem, count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` points spread over the fluid, then a fraction of the time as last column."""
    domain = problem.domain
    low, high = np.reshape(domain.fluid.bounds, (2, -1))
    tries = int(count * min(np.prod(high - low) / domain.fluid.area, 30))
    points = even_sequence(tries, len(low) + 1, rng)
    points[:, :-1] = low + (high - low) * points[:, :-1]
    return np.asarray(points[domain.contains(points)])


class Sampler:
    """Feeds one network, which covers the times in `window`."""

    def __init__(self, problem: Problem, window: np.ndarray, rng: np.random.Generator) -> None:
        self._problem, self._window, self._rng = problem, window, rng
        spread = fluid_points(problem, POOL, rng)
        wall, near_wall = self._along_walls(spread)
        self._spread, self._near_wall = self._interior(spread), self._interior(near_wall)
        self._wall, self._inlet = wall, self._inflow()
        self._probes = self._measured(problem.probes, problem.model.measured, 0.0)
        self._taps = self._measured(problem.taps, ("p",), problem.scales.pressure_offset)

    def batches(self, sizes: Batches, first: int, steps: int) -> Batch:
        """The batches of `steps` steps, stacked. Each pool is read round and round."""

        def read(pool: np.ndarray, size: int) -> np.ndarray:
            size *= len(pool) > 0
            rows = np.arange(first * size, (first + steps) * size) % max(len(pool), 1)
            return pool[rows].reshape(steps, size, *pool.shape[1:]).astype(np.float32)

        def measured(pool: Measured, size: int) -> Measured:
            points, values = (read(part, size) for part in pool)
            values[:, len(pool.points) :] = np.nan  # a probe counts once in a step
            return Measured(points, values)

        half = sizes.interior // 2
        pairs = zip(self._spread, self._near_wall, strict=True)
        return Batch(
            Interior(*(np.concatenate([read(a, half), read(b, half)], 1) for a, b in pairs)),
            Boundary(*(read(part, sizes.wall) for part in self._wall)),
            Boundary(*(read(part, sizes.inlet) for part in self._inlet)),
            measured(self._probes, sizes.probes),
            measured(self._taps, sizes.taps),
        )

    def batch(self, sizes: Batches) -> Batch:
        """One batch, with no more rows of measurements than there are."""
        probes, taps = len(self._probes.points), len(self._taps.points)
        sizes = replace(sizes, probes=min(sizes.probes, probes), taps=min(sizes.taps, taps))
        batch: Batch = jax.tree.map(lambda part: part[0], self.batches(sizes, 0, 1))
        return batch

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        """From positions with a last column that runs from 0 to 1 over the window."""
        if not len(self._window):
            return self._problem.scales.position(points[:, :-1])
        times = self._window[0] + np.ptp(self._window) * points[:, -1]
        return self._problem.scales.position(np.c_[points[:, :-1], times], self._window.mean())

    def _interior(self, points: np.ndarray) -> Interior:
        stream = np.array(self._problem.scales.stream)
        bodies = [wall.centroid @ stream for wall in self._problem.domain.bodies]
        ahead = points[:, :-1] @ stream < min(bodies, default=-np.inf)
        return Interior(self._scaled(points), ahead & self._has_stream)

    @property
    def _has_stream(self) -> bool:
        """Whether the flow runs one way, so that "upstream" means something."""
        return bool(np.linalg.norm(self._problem.scales.stream) > 0.5)

    def _along_walls(self, spread: np.ndarray) -> tuple[Boundary, np.ndarray]:
        domain = self._problem.domain
        if not domain.walls:
            return Boundary(self._scaled(spread[:0]), spread[:0, :-1]), np.roll(
                spread, POOL // 3, 0
            )
        along, away, when = even_sequence(POOL, 3, self._rng).T
        points, normals = domain.along_walls(along)
        distance = -WALL_LAYER * self._problem.scales.length * np.log1p(-away)
        near = np.c_[points + distance[:, None] * normals, when]
        return Boundary(self._scaled(np.c_[points, when]), normals), near[domain.contains(near)]

    def _inflow(self) -> Boundary:
        """The bounds where the nearest probes say that the flow comes in."""
        problem = self._problem
        along, when = even_sequence(4096, 2, self._rng).T
        points, normals = problem.domain.frame.at(along * problem.domain.frame.arc[-1])
        velocity = np.nan_to_num(velocities(problem.probes, problem.space))
        nearest = KDTree(coordinates(problem.probes, problem.space)).query(points)[1]
        inward = (velocity[nearest] * normals).sum(1)
        entering = inward > 0.5 * np.linalg.norm(velocity[nearest], axis=1)
        entering &= (normals @ problem.scales.stream > 0) & problem.domain.contains(points)
        entering &= not problem.model.unsteady
        return Boundary(self._scaled(np.c_[points, when][entering]), normals[entering])

    def _measured(self, table: Table, names: tuple[str, ...], offset: float) -> Measured:
        scales = self._problem.scales
        if len(self._window):
            table = take(table, (table["t"] >= self._window[0]) & (table["t"] <= self._window[1]))
        table = take(table, self._rng.permutation(len(table["x"])))
        epoch = self._window.mean() if len(self._window) else 0.0
        values = [(table[name] - offset) / scales.unit(name) for name in names]
        points = scales.position(coordinates(table, self._problem.axes), epoch)
        return Measured(points, np.column_stack(values))
