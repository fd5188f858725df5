"""A box in a plane, cut by walls."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError

from flowmend.backend.geometry.axis import Axis
from flowmend.backend.geometry.boxes import TOLERANCE, size, within
from flowmend.backend.geometry.corners import Corner, corners_along
from flowmend.backend.geometry.motion import Motion
from flowmend.backend.geometry.region import Region, WallPoints
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.plan.posing import Corners
from flowmend.backend.shapes import Bounds, Cloud, Mask, Points, Values
from flowmend.backend.tables import Table


@dataclass(frozen=True)
class Polygons(Region):
    name = "polygons"
    walls: tuple[Wall, ...]
    fluid: shapely.Geometry

    @property
    def bodies(self) -> list[Wall]:
        """Their whole outlines, which may reach beyond the bounds."""
        found = {wall.body: wall for wall in self.walls if wall.of_body}
        return [w if w.whole is None else Wall(w.whole, w.body) for w in found.values()]

    @property
    def is_duct(self) -> bool:
        return sum(not (wall.of_body or wall.slip) for wall in self.walls) > (self.axis is None)

    def holds_whole(self, wall: Wall) -> bool:
        if wall.whole is None and not wall.closed:
            return False
        points = wall.motion.outlines.reshape(-1, 2) if wall.motion else wall.whole
        images = self.images(wall.points if points is None else points)
        return bool(np.any([within(self.bounds, own) for own in images], axis=0).all())

    @property
    def widths(self) -> list[float]:
        return [wall.arc[-1] / np.pi for wall in (*self.walls, *self.bodies) if wall.closed]

    def wetted(self, wall: Wall) -> float:
        return float(np.trapezoid(self.breadths(wall.points), wall.arc))

    @property
    def measure(self) -> float:
        return float(self.fluid.area)

    @property
    def span(self) -> Bounds:
        return np.reshape(self.fluid.bounds, (2, -1)).T

    def contains(self, points: Points) -> Mask:
        return np.asarray(shapely.contains_xy(self._padded_fluid, points[:, 0], points[:, 1]))

    def on_walls(self, fractions: Values, times: Values | None = None) -> WallPoints:
        starts = np.r_[0, np.cumsum([wall.arc[-1] for wall in self.walls])]
        arc = fractions * starts[-1]
        owner = np.searchsorted(starts[1:-1], arc)
        points, normals = np.empty((2, len(arc), 2))
        velocity = np.zeros((len(arc), 3))
        for i, wall in enumerate(self.walls):
            own = owner == i
            found = wall.sampled(arc[own] - starts[i], None if times is None else times[own])
            points[own], normals[own], velocity[own, :2] = found
            velocity[own, 2] = wall.spin * self.axis.offsets(points[own]) if self.axis else 0
        still = np.array([wall.motion is None for wall in self.walls], bool)[owner]
        return WallPoints(points, normals, velocity, owner, still | Polygons.contains(self, points))

    def on_bounds(self, fractions: Values) -> tuple[Points, Points]:
        frame = Wall(shapely.get_coordinates(shapely.box(*self.bounds.T.ravel(), ccw=True)), -1)
        return frame.at(fractions * frame.arc[-1])

    def nearest_wall(self, points: Points) -> tuple[Points, Values]:
        if not self.walls:
            return points[:, :2], np.full(len(points), np.inf)
        walls = shapely.MultiLineString([wall.points for wall in self.walls])
        paths = shapely.shortest_line(shapely.points(points[:, :2]), walls)
        return shapely.get_coordinates(paths)[1::2], shapely.length(paths)

    def corners(self, length: float, plan: Corners) -> list[Corner]:
        still = (wall for wall in self.walls if wall.motion is None)
        found = (own for wall in still for own in corners_along(wall, length, plan))
        return [
            own._replace(clearance=shapely.Point(own.pole).distance(self.fluid) / length)
            for own in sorted(found, key=lambda corner: -corner.turn)
        ]

    def inset(self, clearance: float) -> Cloud:
        inner = self.fluid.buffer(-clearance, join_style="mitre")
        outline = (self.fluid if inner.is_empty else inner).boundary
        return np.asarray(shapely.get_coordinates(outline.segmentize(clearance)))

    def hull(self, points: Cloud) -> Callable[[Any], Any]:
        hull = self._padded(shapely.linestrings(np.concatenate(self.images(points))).convex_hull)
        return lambda others: shapely.intersects_xy(hull, others[:, 0], others[:, 1])

    def pack(self) -> tuple[dict[str, Any], Table]:
        details = [
            {"body": w.body, "slip": w.slip, "speed": w.speed, "spin": w.spin} for w in self.walls
        ]
        arrays = {"bounds": self.bounds}
        for i, wall in enumerate(self.walls):
            arrays[f"walls.{i}"] = wall.points
            arrays |= {} if wall.whole is None else {f"wholes.{i}": wall.whole}
            for name, own in (asdict(wall.motion) if wall.motion else {}).items():
                arrays[f"motion_{name}.{i}"] = np.asarray(own)
        axis = self.axis and asdict(self.axis)
        return {"walls": details, "fluid": self.fluid.wkb_hex, "axis": axis}, arrays

    @classmethod
    def unpack(cls, description: dict[str, Any], arrays: Table) -> Region:
        def motion(i: int) -> Motion | None:
            if f"motion_times.{i}" not in arrays:
                return None
            material = bool(arrays[f"motion_material.{i}"])
            return Motion(arrays[f"motion_times.{i}"], arrays[f"motion_outlines.{i}"], material)

        walls = tuple(
            Wall(arrays[f"walls.{i}"], **details, whole=arrays.get(f"wholes.{i}"), motion=motion(i))
            for i, details in enumerate(description["walls"])
        )
        axis = description.get("axis")
        axis = axis and Axis(**axis | {name: tuple(axis[name]) for name in ("origin", "direction")})
        try:
            return cls(arrays["bounds"], walls, shapely.from_wkb(description["fluid"]), axis=axis)
        except ShapelyError as error:
            raise ValueError(str(error)) from error

    @cached_property
    def _padded_fluid(self) -> shapely.Geometry:
        return self._padded(self.fluid)

    def _padded(self, shape: shapely.Geometry) -> shapely.Geometry:
        """With a margin for rounding."""
        padded = shape.buffer(TOLERANCE * size(self.bounds), join_style="mitre")
        shapely.prepare(padded)
        return padded
