"""The points at which the terms of the loss are taken, and what is known there, in scaled units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.boxes import even_sequence
from flowmend.backend.geometry.region import Region
from flowmend.backend.problem.probes import likely_velocities
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import fluid_points, regularity, upstream, with_times
from flowmend.backend.shapes import Cloud, Points, Values
from flowmend.backend.tables import Table, coordinates, take

Guess = Callable[[np.ndarray], np.ndarray]  # from places to what a model's term wants to start with


@dataclass(frozen=True)
class Pools:
    """For one network, which covers `window`. A pool is a table with `points`."""

    problem: Problem
    window: np.ndarray

    @cached_property
    def domain(self) -> Region:
        return self.problem.domain.cropped(self.window[: len(self.problem.space)])

    @property
    def size(self) -> int:
        plan = self.problem.plan.sampling
        return plan.volume_pool if self.problem.volume else plan.pool

    def spread(self, rng: np.random.Generator) -> Cloud:
        """Over the fluid and any margin, which narrows to nothing where a wall meets the bounds."""
        domain, margin = self.domain, self.problem.tuning.margin * self.problem.scales.length
        if not margin:
            return fluid_points(domain, self.size, rng, self.window)
        low, high = domain.span.T
        points = low - margin + (high - low + 2 * margin) * even_sequence(self.size, len(low), rng)
        within = points.clip(low, high)
        usable = domain.contains(within)
        if domain.walls:
            on_walls = KDTree(domain.on_walls(np.linspace(0, 1, 4000)).points)
            beyond = np.linalg.norm(points - within, axis=1)
            usable[beyond > 0] &= (
                on_walls.query(within[beyond > 0], eps=0.2)[0] > beyond[beyond > 0]
            )
        return np.asarray(points[usable])

    def interior(self, points: Cloud, guess: Guess | None) -> Table:
        places = points[:, : len(self.problem.space)]
        return self._pool(
            points,
            upstream=upstream(self.problem, points),
            oncoming=self._oncoming(places),
            regularity=regularity(self.problem, points),
            **({"distance": self._distance(places)} if self._slips_round_bodies else {}),
            **({"guess": guess(places)} if guess else {}),
        )

    def walls(self, rng: np.random.Generator) -> tuple[Table, Cloud]:
        """The pool on them, and points in the fluid near them."""
        problem, walls, plan = self.problem, self.problem.domain.walls, self.problem.plan.sampling
        timed = problem.model.unsteady
        unit = even_sequence(self.size * bool(walls), 2 + timed, rng).T
        along, away, when = unit[0], unit[1], unit[-1]
        times = self.window[-1, 0] + np.ptp(self.window[-1]) * when if timed else None
        on = self.domain.on_walls(along, times)
        pool = self._pool(
            with_times(on.points, when, self.window),
            normals=on.normals,
            velocity=on.velocity / problem.scales.speed,
            grip=problem.grips[on.wall] ** 2,
            free=np.array([wall.slip for wall in walls])[on.wall],
        )
        held = np.array([problem.holds(wall) for wall in walls], bool)[on.wall]
        distance = -plan.wall_layer * np.log1p(-away)
        if held.any():  # as many in each decade of the layer
            inner, most = problem.inner_length / 2, problem.plan.layers.sampled
            distance = np.where(held, inner * np.expm1(away * np.log1p(most / inner)), distance)
        near = on.points + problem.scales.length * distance[:, None] * on.normals
        near = with_times(near, when, self.window)
        if problem.tiles > 1 and len(along) and not on.wet.any():  # all need batches of one shape
            return {name: 0 * column[:1] for name, column in pool.items()}, near[:0]
        return take(pool, on.wet & ~held), near[self.domain.contains(near)]

    def inlet(self, rng: np.random.Generator) -> Table:
        """The bounds where the nearest probes say that the flow comes in."""
        problem, cosine = self.problem, self.problem.plan.sampling.entering
        along, when = even_sequence(4096 * problem.settings.steady_inlet, 2, rng).T
        places, normals = problem.domain.on_bounds(along)
        nearest, points = problem.nearest(places)[1], with_times(places, when, self.window)
        names = tuple("uvw"[: len(problem.space)])
        velocity = np.nan_to_num(
            likely_velocities(problem.probes, names, problem.settings)[nearest]
        )
        entering = (velocity * normals).sum(1) > cosine * np.linalg.norm(velocity, axis=1)
        entering &= (normals @ problem.scales.stream > 0) & problem.domain.contains(points)
        return self._pool(points[entering])

    def measured(self, table: Table, names: tuple[str, ...], offset: float = 0.0) -> Table:
        """The `trust` in each of the `values` is 1 as a rule, and 0 where nothing was measured."""
        scales, ones = self.problem.scales, np.ones(len(table["x"]))
        values = np.column_stack([(table[name] - offset) / scales.unit(name) for name in names])
        trust = np.column_stack([table.get(f"trust_{name}", ones) for name in names])
        return self._pool(
            coordinates(table, self.problem.axes),
            values=np.nan_to_num(values),
            trust=trust * np.isfinite(values),
        )

    def _pool(self, points: Cloud, **known: np.ndarray) -> Table:
        known["points"] = self.problem.in_window(points, self.window)
        return {name: column.astype(np.float32) for name, column in known.items()}

    @property
    def _slips_round_bodies(self) -> bool:
        return (
            self.problem.model.layered and self.problem.regime.bodies and not self.problem.layered
        )

    @cached_property
    def _on_bodies(self) -> KDTree:
        domain = self.problem.domain
        on = domain.on_walls(np.linspace(0, 1, 500 * 10**self.problem.volume))
        of_body = np.array([wall.of_body for wall in domain.walls])[on.wall]
        return KDTree(on.points[of_body | ~of_body.any()])

    def _distance(self, places: Points) -> Values:
        """From the bodies, roughly."""
        return np.asarray(self._on_bodies.query(places, eps=0.2)[0] / self.problem.scales.length)

    def _oncoming(self, places: Points) -> Values:
        """1 ahead of the first body's front, and outside its layer."""
        problem, scales, plan = self.problem, self.problem.scales, self.problem.plan.sampling
        weights = np.zeros(len(places))
        if problem.regime.free_stream and problem.has_stream and problem.tuning.oncoming:
            bodies = np.concatenate([body.points for body in problem.domain.bodies])
            ahead = places @ scales.heading < (bodies @ scales.heading).min()
            factor, least = plan.oncoming_layer
            reynolds = problem.reynolds or plan.usual_reynolds
            layer = scales.length * max(factor / np.sqrt(reynolds), least)
            gaps = self._on_bodies.query(places[ahead], distance_upper_bound=1.5 * layer)[0]
            weights[ahead] = np.clip(2 * gaps / layer - 2, 0, 1)
        return weights
