"""The points of each training step, drawn on the host so that shapes never depend on the data."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import jax
import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.corners import regularity
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Table, coordinates, take, velocities
from flowmend.backend.training.recipes import Batches

POOL = 2**17
WALL_LAYER = 0.15  # of the length scale: the mean distance of the points drawn near walls


class Measured(NamedTuple):
    points: np.ndarray
    values: np.ndarray
    trust: np.ndarray  # in each value: 1 as a rule, and 0 where nothing was measured


class Interior(NamedTuple):
    points: np.ndarray
    upstream: np.ndarray  # 1 ahead of the first body's middle
    oncoming: np.ndarray  # 1 ahead of its front, and outside its layer
    regularity: np.ndarray
    wave: np.ndarray  # a first guess at a periodic flow's first harmonic; else no columns


class Boundary(NamedTuple):
    points: np.ndarray
    normals: np.ndarray
    velocity: np.ndarray
    grip: np.ndarray  # 1 where the fluid moves with the wall
    free: np.ndarray  # 1 where it has no shear


class Inlet(NamedTuple):
    points: np.ndarray


class Batch(NamedTuple):
    """In scaled units. A part that the problem lacks has no rows."""

    interior: Interior
    wall: Boundary
    inlet: Inlet
    probes: Measured
    taps: Measured


Pool = TypeVar("Pool", Interior, Boundary, Inlet, Measured)
Wave = Callable[[np.ndarray], np.ndarray]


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


def survey(problem: Problem, count: int) -> np.ndarray:
    """About `count` points over the fluid and its times, the same at every call."""
    points = fluid_points(problem, count, np.random.default_rng(0))
    if not problem.model.unsteady:
        return points[:, :-1]
    first, last = problem.time_span
    points[:, -1] = first + (last - first) * points[:, -1]
    return points


def upstream(problem: Problem, places: np.ndarray) -> np.ndarray:
    """True ahead of the first body's middle."""
    scales = problem.scales
    middles = [wall.centroid @ scales.heading for wall in problem.domain.bodies]
    return np.asarray((places @ scales.heading < min(middles, default=-np.inf)) & scales.has_stream)


class Sampler:
    """Feeds one network, which covers the times in `window`.

    `probes` are the problem's, with a column `trust_` for each measured one.
    """

    def __init__(
        self,
        problem: Problem,
        probes: Table,
        window: np.ndarray,
        rng: np.random.Generator,
        wave: Wave | None = None,
    ) -> None:
        self._problem, self._window, self._rng, self._wave = problem, window, rng, wave
        spread = fluid_points(problem, POOL, rng)
        wall, near_wall = self._along_walls(spread)
        self._spread, self._near_wall = self._interior(spread), self._interior(near_wall)
        self._wall, self._inlet = _single(wall), _single(self._inflow())
        probes = self._shuffled(probes | {"row": np.arange(len(probes["x"]))})
        self._rows = probes["row"]
        self._probes = self._all_probes = self._measured(probes, problem.measured, 0.0)
        taps = self._shuffled(problem.taps)
        if problem.tapped and not len(taps["p"]):  # all windows need batches of one shape
            taps = take(problem.taps, slice(1)) | {"p": np.full(1, np.nan)}
        self._taps = self._measured(taps, ("p",), problem.scales.pressure_offset)

    def withhold(self, probes: np.ndarray) -> None:
        """From now on, the network sees all of the problem's probes but those marked."""
        self._probes = Measured(*(part[~probes[self._rows]] for part in self._all_probes))

    def batches(self, sizes: Batches, first: int, steps: int) -> Batch:
        """The batches of `steps` steps, stacked. Each pool is read round and round."""

        def read(pool: Pool, size: int) -> Pool:
            size *= len(pool.points) > 0
            rows = np.arange(first * size, (first + steps) * size) % max(len(pool.points), 1)
            return type(pool)(*(part.take(rows.reshape(steps, size), 0) for part in pool))

        def measured(pool: Measured, size: int) -> Measured:
            found = read(pool, size)
            found.trust[:, len(pool.points) :] = 0  # a probe counts once in a step
            return found

        near = int(sizes.interior * self._problem.tuning.near_wall)
        halves = read(self._spread, sizes.interior - near), read(self._near_wall, near)
        return Batch(
            Interior(*(np.concatenate(pair, 1) for pair in zip(*halves, strict=True))),
            read(self._wall, sizes.wall),
            read(self._inlet, sizes.inlet),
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
        scales, places = self._problem.scales, points[:, :-1]
        wave = self._wave(places) if self._wave else places[:, :0]
        return _single(
            Interior(
                self._scaled(points),
                upstream(self._problem, places),
                self._oncoming(places),
                regularity(self._problem.domain, scales, places),
                wave,
            )
        )

    def _oncoming(self, places: np.ndarray) -> np.ndarray:
        problem, scales = self._problem, self._problem.scales
        weights = np.zeros(len(places))
        if problem.regime.free_stream and scales.has_stream:
            walls = problem.domain.along_walls(np.linspace(0, 1, 500))[0]
            bodies = np.concatenate([body.points for body in problem.domain.bodies])
            ahead = places @ scales.heading < (bodies @ scales.heading).min()
            layer = scales.length * max(3 / np.sqrt(problem.reynolds or 100), 0.1)
            gaps = KDTree(walls).query(places[ahead], distance_upper_bound=1.5 * layer)[0]
            weights[ahead] = np.clip(2 * gaps / layer - 2, 0, 1)
        return weights

    def _along_walls(self, spread: np.ndarray) -> tuple[Boundary, np.ndarray]:
        problem, walls = self._problem, self._problem.domain.walls
        along, away, when = even_sequence(POOL * bool(walls), 3, self._rng).T
        points, normals, owner = problem.domain.along_walls(along)
        speed, free, grip = (
            np.array(values, float)[owner]
            for values in (
                [wall.speed / problem.scales.speed for wall in walls],
                [wall.slip for wall in walls],
                [problem.resolves(wall) and not wall.slip for wall in walls],
            )
        )
        velocity = speed[:, None] * normals[:, ::-1] * [1, -1]
        boundary = Boundary(self._scaled(np.c_[points, when]), normals, velocity, grip, free)
        if not walls:
            return boundary, np.roll(spread, POOL // 3, 0)
        distance = -WALL_LAYER * problem.scales.length * np.log1p(-away)
        near = np.c_[points + distance[:, None] * normals, when]
        return boundary, near[problem.domain.contains(near)]

    def _inflow(self) -> Inlet:
        """The bounds where the nearest probes say that the flow comes in."""
        problem = self._problem
        along, when = even_sequence(4096 * problem.settings.steady_inlet, 2, self._rng).T
        points, normals = problem.domain.frame.at(along * problem.domain.frame.arc[-1])
        nearest = problem.places.query(points)[1]
        velocity = np.nan_to_num(velocities(take(problem.probes, nearest), problem.space))
        entering = (velocity * normals).sum(1) > 0.5 * np.linalg.norm(velocity, axis=1)
        entering &= (normals @ problem.scales.stream > 0) & problem.domain.contains(points)
        return Inlet(self._scaled(np.c_[points, when][entering]))

    def _shuffled(self, table: Table) -> Table:
        rows = np.arange(len(table["x"]))
        if len(self._window):
            rows = rows[(table["t"] >= self._window[0]) & (table["t"] <= self._window[1])]
        return take(table, self._rng.permutation(rows))

    def _measured(self, table: Table, names: tuple[str, ...], offset: float) -> Measured:
        scales = self._problem.scales
        epoch = self._window.mean() if len(self._window) else 0.0
        values = np.column_stack([(table[name] - offset) / scales.unit(name) for name in names])
        trust = np.column_stack(
            [table.get(f"trust_{name}", np.ones(len(values))) for name in names]
        )
        points = scales.position(coordinates(table, self._problem.axes), epoch)
        return _single(Measured(points, np.nan_to_num(values), trust * np.isfinite(values)))


def _single(pool: Pool) -> Pool:
    return type(pool)(*(part.astype(np.float32) for part in pool))
