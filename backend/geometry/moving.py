"""A box in a plane in which some walls move. `fluid` is what the walls at rest leave of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from flowmend.backend.geometry.boxes import TOLERANCE, size
from flowmend.backend.geometry.polygons import Polygons
from flowmend.backend.geometry.wall import Wall, leftward
from flowmend.backend.shapes import Bounds, Mask, Point, Points, Values

INSTANTS = 2048  # more different times than this are rounded to as many


@dataclass(frozen=True)
class Moving(Polygons):
    name = "moving"

    @cached_property
    def measure(self) -> float:
        return float(np.mean([own.area for own in self._fluids]))

    def contains(self, points: Points) -> Mask:
        """A point without a time need only be clear of the walls at rest."""
        inside = super().contains(points)
        if points.shape[1] > 2:
            inside &= np.isfinite(points[:, 2])
            for wall in self.walls:
                if wall.motion:
                    inside[inside] = on_fluid_side(wall, points[inside], self.bounds)
        return inside

    def nearest_wall(self, points: Points) -> tuple[np.ndarray, Values]:
        if points.shape[1] == 2:
            return super().nearest_wall(points)
        times, back = np.unique(points[:, 2], return_inverse=True)
        lines = np.broadcast_arrays(*(shapely.linestrings(wall.over(times)) for wall in self.walls))
        walls = shapely.multilinestrings(np.column_stack(lines))
        paths = shapely.shortest_line(shapely.points(points[:, :2]), walls[back])
        return shapely.get_coordinates(paths)[1::2], shapely.length(paths)

    def far_upstream(self, heading: Point, clearance: float) -> Point:
        always = shapely.intersection_all(self._fluids)
        still = replace(self, fluid=self.fluid if always.is_empty else always)
        return Polygons.far_upstream(still, heading, clearance)

    @cached_property
    def _fluids(self) -> np.ndarray:
        """At some instants."""
        known = [wall.motion.times for wall in self.walls if wall.motion]
        times = np.linspace(max(own[0] for own in known), min(own[-1] for own in known), 128)
        fluids = np.full(len(times), self.fluid)
        for wall in self.walls:
            if wall.motion:
                shapes, solid = _shapes(wall, times, self.bounds)
                cut = shapely.difference if solid else shapely.intersection
                fluids = cut(fluids, shapely.make_valid(shapes))
        return fluids


def on_fluid_side(wall: Wall, points: Points, bounds: Bounds) -> Mask:
    """Of a wall that moves, at each point's own time."""
    times, back = np.unique(points[:, 2], return_inverse=True)
    if len(times) > INSTANTS:
        times, step = np.linspace(times[0], times[-1], INSTANTS, retstep=True)
        back = ((points[:, 2] - times[0]) / step).round().astype(int)
    shapes, solid = _shapes(wall, times, bounds)
    shapely.prepare(shapes)
    return np.asarray(shapely.contains_xy(shapes[back], points[:, 0], points[:, 1]) != solid)


def _shapes(wall: Wall, times: np.ndarray, bounds: Bounds) -> tuple[np.ndarray, bool]:
    """A polygon for each time, and whether that is the solid. The wall itself counts as fluid."""
    outlines = wall.over(times)
    steps = np.diff(outlines, axis=1)
    steps /= np.linalg.norm(steps, axis=2, keepdims=True)
    ends = (steps[:, -1:], steps[:, :1]) if wall.closed else (steps[:, :1], steps[:, -1:])
    tangents = np.concatenate([ends[0], steps], 1) + np.concatenate([steps, ends[1]], 1)
    outlines = outlines - TOLERANCE * size(bounds) * leftward(tangents) / 2
    if wall.closed:
        return shapely.polygons(outlines), wall.of_body
    chord = outlines[:, -1:] - outlines[:, :1]
    far = 10 * size(bounds) * chord / np.linalg.norm(chord, axis=2, keepdims=True)
    after, before = outlines[:, -1:] + far, outlines[:, :1] - far
    behind = [after, after - leftward(far), before - leftward(far), before]
    return shapely.polygons(np.concatenate([outlines, *behind], 1)), True
