"""A box in space, cut by shells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from flowmend.backend.geometry.boxes import TOLERANCE, even_sequence, size, within
from flowmend.backend.geometry.corners import Corner
from flowmend.backend.geometry.queries import Queries
from flowmend.backend.geometry.region import Region, WallPoints
from flowmend.backend.geometry.shell import Shell, stacked, unit
from flowmend.backend.plan.posing import Corners
from flowmend.backend.shapes import Bounds, Cloud, Mask, Points, Values
from flowmend.backend.tables import Table

FIRST_CELLS, MOST_CELLS, MOST_HALVINGS = 4096, 8000, 4
SOLID, CUT, FLUID = range(3)
DETAILS = ("body", "slip", "velocity", "of_body", "closed")


class Cells(NamedTuple):
    """A grid over the bounds, fine enough that few points are drawn in the solid."""

    kinds: np.ndarray
    wet: np.ndarray  # the indices of those that are not solid
    sides: np.ndarray


@dataclass(frozen=True)
class Triangles(Region):
    name = "triangles"
    walls: tuple[Shell, ...]

    @property
    def is_duct(self) -> bool:
        """Walls face each other, as a floor's faces do not."""
        areas = [wall.areas for wall in self.walls if not (wall.of_body or wall.slip)]
        together = np.vstack([np.zeros((0, 3)), *areas])
        return bool(np.linalg.norm(together.sum(0)) < np.linalg.norm(together, axis=1).sum() / 2)

    @property
    def bodies(self) -> list[Shell]:
        return [wall for wall in self.walls if wall.of_body]

    @property
    def widths(self) -> list[float]:
        ducts = sum(wall.area for wall in self.walls if not (wall.of_body or wall.slip))
        hydraulic = [4 * self.measure / ducts] if self.is_duct else []
        return [body.width for body in self.bodies] or hydraulic

    def holds_whole(self, wall: Shell) -> bool:
        return wall.closed

    def wetted(self, wall: Shell) -> float:
        return wall.area

    def cropped(self, bounds: Bounds) -> Region:
        return self if np.array_equal(bounds, self.bounds) else replace(self, bounds=bounds)

    @cached_property
    def measure(self) -> float:
        tried = self.candidates(even_sequence(8192, 3, np.random.default_rng(0)))
        return self.searched * float(self.contains(tried).mean()) if self.searched else 0.0

    @property
    def span(self) -> Bounds:
        return self.bounds

    @property
    def searched(self) -> float:
        return float(len(self._cells.wet) * self._cells.sides.prod())

    def candidates(self, unit: Points) -> Points:
        _, wet, sides = self._cells
        if not self.walls or not len(wet):
            return super().candidates(unit)
        cell, across = np.divmod(unit[:, 0] * len(wet), 1)
        within_cell = np.c_[across, unit[:, 1:]]
        return np.asarray(self.bounds[:, 0] + sides * (wet[cell.astype(int)] + within_cell))

    def contains(self, points: Points) -> Mask:
        inside = within(self.bounds, points)
        if self.walls:
            places, (kinds, _, sides) = points[inside, :3], self._cells
            index = ((places - self.bounds[:, 0]) // sides).astype(int)
            kind = kinds[*index.clip(0, np.subtract(kinds.shape, 1)).T]
            fluid, cut = kind == FLUID, kind == CUT
            fluid[cut] = self._queries.clearance(places[cut]) > -self._slack
            inside[inside] = fluid
        return inside

    @cached_property
    def _slack(self) -> float:
        """A point of the true wall lies this far behind the triangles that stand for it."""
        sags = [TOLERANCE * size(self.bounds)]
        for wall in self.walls:
            a, b = wall.edges[0].T
            bend = ((wall.normals[a] - wall.normals[b]) * (wall.points[a] - wall.points[b])).sum(1)
            sags.append(float(np.quantile(abs(bend), 0.75)) / 4)
        return min(max(sags), 200 * sags[0])

    def on_walls(self, fractions: Values, times: Values | None = None) -> WallPoints:
        corners, areas, owner = self._faces
        if not len(fractions):
            none = np.zeros((0, 3))
            return WallPoints(none, none, none, np.zeros(0, int), np.zeros(0, bool))
        wet = within(self.bounds, corners.mean(1))
        ends = (np.linalg.norm(areas, axis=1) * (wet | ~wet.any())).cumsum()
        face = np.searchsorted(ends, fractions * ends[-1]).clip(np.argmax(ends > 0), len(ends) - 1)
        a, b = even_sequence(len(face), 2, np.random.default_rng(0)).T
        shares = np.c_[1 - a**0.5, a**0.5 * b, a**0.5 * (1 - b)]
        points = (shares[..., None] * corners[face]).sum(1)
        velocity = np.array([wall.velocity for wall in self.walls])[owner[face]]
        normals = unit(areas[face])
        return WallPoints(points, normals, velocity, owner[face], within(self.bounds, points))

    def on_bounds(self, fractions: Values) -> tuple[Points, Points]:
        low, sides = self.bounds[:, 0], np.ptp(self.bounds, axis=1)
        ends = np.tile(1 / sides, 2).cumsum()
        end, axis = np.divmod(np.searchsorted(ends[:-1], fractions * ends[-1]), 3)
        shares = even_sequence(len(axis), 3, np.random.default_rng(0))
        shares[np.arange(len(axis)), axis] = end
        return low + sides * shares, np.eye(3)[axis] * (1 - 2 * end[:, None])

    def nearest_wall(self, points: Points) -> tuple[Points, Values]:
        if not self.walls:
            return points[:, :3], np.full(len(points), np.inf)
        found = self._queries.nearest(points[:, :3])[0]
        return found, np.linalg.norm(found - points[:, :3], axis=1)

    def corners(self, length: float, plan: Corners) -> list[Corner]:
        """Points along the sharp edges. None has a pole."""
        found = []
        for wall in self.walls:
            (edges, opposite), normals = wall.edges, unit(wall.areas)
            uses = np.bincount(opposite.ravel())
            sums, across = np.zeros((2, len(edges), 3))
            np.add.at(sums, opposite, normals[:, None])
            np.add.at(across, opposite, wall.points[wall.faces] / 2)
            ends = wall.points[edges]
            turn = 2 * np.arccos(np.minimum(np.linalg.norm(sums, axis=1) / 2, 1))
            juts = ((across - ends.mean(1)) * sums).sum(1) < 0
            for i in np.flatnonzero((uses == 2) & juts & (turn > plan.least_turn)):
                count = int(np.linalg.norm(ends[i, 1] - ends[i, 0]) / (plan.least_radius * length))
                found += [Corner(turn[i], p, 0.0, p) for p in np.linspace(*ends[i], count + 2)]
        return found

    def inset(self, clearance: float) -> Cloud:
        points = self.candidates(even_sequence(4096, 3, np.random.default_rng(0)))
        margin = np.minimum(clearance, np.ptp(self.bounds, axis=1) / 4)
        points = points.clip(self.bounds[:, 0] + margin, self.bounds[:, 1] - margin)
        return np.asarray(points[self.contains(points)])

    def hull(self, points: Cloud) -> Callable[[Any], Any]:
        centre, whole = self.bounds.mean(1), size(self.bounds)
        # A few hundred of the outermost points span it, and keep the test quick.
        outward = unit(np.random.default_rng(0).normal(size=(300, 3)))
        outward = np.vstack([outward, list(product((-1, 0, 1), repeat=3))])
        scaled = (points - centre) / whole
        outermost = scaled[np.unique([(scaled @ own).argmax() for own in outward])]
        blurred = outermost[:, None] + TOLERANCE * np.vstack([np.eye(3), -np.eye(3)])
        planes = np.unique(ConvexHull(blurred.reshape(-1, 3)).equations.round(7), axis=0)

        def among(others: np.ndarray) -> np.ndarray:
            parts = np.array_split((others[:, :3] - centre) / whole, len(others) // 4096 + 1)
            heights = [(own @ planes[:, :3].T + planes[:, 3]).max(1) for own in parts]
            return np.asarray(np.concatenate(heights) <= TOLERANCE)

        return among

    def pack(self) -> tuple[dict[str, Any], Table]:
        arrays = {"bounds": self.bounds}
        for i, wall in enumerate(self.walls):
            arrays |= {f"walls.{i}": wall.points, f"faces.{i}": wall.faces}
        return {"walls": [{name: getattr(w, name) for name in DETAILS} for w in self.walls]}, arrays

    @classmethod
    def unpack(cls, description: dict[str, Any], arrays: Table) -> Region:
        details = [own | {"velocity": tuple(own["velocity"])} for own in description["walls"]]
        walls = (
            Shell(arrays[f"walls.{i}"], arrays[f"faces.{i}"], **own)
            for i, own in enumerate(details)
        )
        return cls(arrays["bounds"], tuple(walls))

    @cached_property
    def _faces(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of all walls: corners, areas, and the wall that each belongs to."""
        corners = np.vstack([np.zeros((0, 3, 3)), *(w.points[w.faces] for w in self.walls)])
        areas = np.vstack([np.zeros((0, 3)), *(wall.areas for wall in self.walls)])
        counts = [len(wall.faces) for wall in self.walls]
        return corners, areas, np.repeat(np.arange(len(counts)), counts)

    @cached_property
    def _queries(self) -> Queries:
        return Queries(*stacked([(wall.points, wall.faces) for wall in self.walls]))

    @cached_property
    def _cells(self) -> Cells:
        low, sides = self.bounds[:, 0], np.ptp(self.bounds, axis=1)
        if not self.walls:
            return Cells(np.full((1, 1, 1), FLUID), np.zeros((1, 3), int), sides)
        counts = np.ceil(sides / (sides.prod() / FIRST_CELLS) ** (1 / 3)).astype(int)
        wet = np.indices(counts).reshape(3, -1).T
        for halving in range(MOST_HALVINGS + 1):
            if halving:
                counts, eighths = 2 * counts, np.indices((2, 2, 2)).reshape(3, -1).T
                wet = (2 * wet[:, None] + eighths).reshape(-1, 3)
            reach = np.linalg.norm(sides / counts) / 2 + self._slack
            clearance = self._queries.clearance(low + sides / counts * (wet + 0.5))
            wet, clearance = wet[clearance > -reach], clearance[clearance > -reach]
            if len(wet) > MOST_CELLS or 2 * np.count_nonzero(clearance > reach) >= len(wet):
                break
        kinds = np.full(counts, SOLID, np.int8)
        kinds[*wet.T] = np.where(clearance > reach, FLUID, CUT)
        return Cells(kinds, wet, sides / counts)
