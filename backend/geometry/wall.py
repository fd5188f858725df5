"""A wall in a plane."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from flowmend.backend.geometry.motion import Motion
from flowmend.backend.shapes import Cloud, Point, Points, Values


@dataclass(frozen=True)
class Wall:
    """Wetted wall, with the fluid on its left. A closed one repeats its first point."""

    points: Cloud
    body: int
    slip: bool = False
    speed: float = 0.0  # in the order of the points
    whole: Cloud | None = None  # the outline of the body, if the bounds clip it
    spin: float = 0.0  # about the axis of a round flow, in radians per unit of time
    motion: Motion | None = None  # if it moves, `points` is its first outline, wetted or not

    @property
    def closed(self) -> bool:
        return bool((self.points[0] == self.points[-1]).all())

    @property
    def at_rest(self) -> bool:
        """And so is the fluid on it."""
        return not (self.slip or self.speed or self.spin or self.motion)

    @property
    def of_body(self) -> bool:
        """Whether it has solid inside and fluid all round, in the bounds or beyond them."""
        return self.whole is not None or self.closed and not shapely.LinearRing(self.points).is_ccw

    @cached_property
    def arc(self) -> np.ndarray:
        return np.append(0, np.linalg.norm(np.diff(self.points, axis=0), axis=1).cumsum())

    @property
    def shares(self) -> np.ndarray:
        """Each point's share of the length."""
        return np.asarray(np.gradient(self.arc))

    @property
    def centroid(self) -> Point:
        return np.asarray(self.centroids(self.points[None])[0])

    def centroids(self, outlines: np.ndarray) -> Cloud:
        shapes = (shapely.polygons if self.closed else shapely.linestrings)(outlines)
        return np.asarray(shapely.get_coordinates(shapely.centroid(shapes)))

    def over(self, times: np.ndarray | None) -> np.ndarray:
        """Its points at each time. There is just one row if it is at rest."""
        return self.motion(times) if self.motion and times is not None else self.points[None]

    def at(self, arc: Values) -> tuple[Points, Points]:
        """The points at these distances along the wall, and their normals into the fluid."""
        segment = np.searchsorted(self.arc[1:-1], arc)
        tangent = (np.diff(self.points, axis=0) / np.diff(self.arc)[:, None])[segment]
        points = self.points[segment] + (arc - self.arc[segment])[:, None] * tangent
        return points, leftward(tangent)

    def curvatures(self, reach: float) -> Values:
        """At each point, from the chords to `reach` before and behind it, which span any facets."""
        length = self.arc[-1]
        reach = min(reach, length / 4)
        middle = self.arc if self.closed else self.arc.clip(reach, length - reach)
        arcs = middle + reach * np.array([[-1], [0], [1]])
        before, here, behind = (self.at(own % length if self.closed else own)[0] for own in arcs)
        return np.asarray(np.linalg.norm(before - 2 * here + behind, axis=1) / reach**2)

    def spread(self, count: int) -> Cloud:
        return self.at(np.linspace(0, self.arc[-1], count))[0]

    def sampled(self, arc: Values, times: Values | None) -> tuple[Points, Points, Points]:
        """As `at`, but each at its time, and with the wall's velocity there."""
        if self.motion is None or times is None:
            points, normals = self.at(arc)
            return points, normals, -self.speed * leftward(normals)
        segment = np.searchsorted(self.arc[1:-1], arc)
        share = ((arc - self.arc[segment]) / np.diff(self.arc)[segment])[:, None]
        start, end = (np.array(self.motion.of_points(segment + i, times)) for i in (0, 1))
        points, velocity = start + share * (end - start)
        tangent = (end[0] - start[0]) / np.linalg.norm(end[0] - start[0], axis=1, keepdims=True)
        return points, leftward(tangent), velocity + self.speed * tangent

    def refined(self, longest: float) -> "Wall":
        """With no step between its points longer than that."""
        if self.motion is None:
            line = shapely.LineString(self.points).segmentize(longest)
            return replace(self, points=shapely.get_coordinates(line))
        outlines = self.motion.outlines
        parts = np.ceil(np.linalg.norm(np.diff(outlines, axis=1), axis=2).max(0) / longest)
        segment = np.repeat(np.arange(len(parts)), parts.astype(int))
        share = np.concatenate([np.arange(count) / count for count in parts])[:, None]
        inner = outlines[:, segment] + share * np.diff(outlines, axis=1)[:, segment]
        outlines = np.concatenate([inner, outlines[:, -1:]], 1)
        return replace(self, points=outlines[0], motion=replace(self.motion, outlines=outlines))


def leftward(vectors: np.ndarray) -> np.ndarray:
    """Turned anticlockwise by a right angle."""
    return np.asarray(vectors[..., ::-1] * [-1, 1])
