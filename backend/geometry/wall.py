"""A wall in a plane."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from flowmend.backend.shapes import Cloud, Point, Points, Values


@dataclass(frozen=True)
class Wall:
    """Wetted wall, with the fluid on its left. A closed one repeats its first point."""

    points: Cloud
    body: int
    slip: bool = False
    speed: float = 0.0  # in the order of the points
    whole: Cloud | None = None  # the outline of the body, if the bounds clip it

    @property
    def closed(self) -> bool:
        return bool((self.points[0] == self.points[-1]).all())

    @property
    def of_body(self) -> bool:
        """Whether it has solid inside and fluid all round, in the bounds or beyond them."""
        return self.whole is not None or self.closed and not shapely.LinearRing(self.points).is_ccw

    @cached_property
    def arc(self) -> np.ndarray:
        return np.append(0, np.linalg.norm(np.diff(self.points, axis=0), axis=1).cumsum())

    @property
    def centroid(self) -> Point:
        shape = shapely.Polygon(self.points) if self.closed else shapely.LineString(self.points)
        return np.asarray(shapely.get_coordinates(shape.centroid)[0])

    def at(self, arc: Values) -> tuple[Points, Points]:
        """The points at these distances along the wall, and their normals into the fluid."""
        segment = np.searchsorted(self.arc[1:-1], arc)
        tangent = (np.diff(self.points, axis=0) / np.diff(self.arc)[:, None])[segment]
        points = self.points[segment] + (arc - self.arc[segment])[:, None] * tangent
        return points, leftward(tangent)

    def refined(self, longest: float) -> "Wall":
        """With no step between its points longer than that."""
        line = shapely.LineString(self.points).segmentize(longest)
        return replace(self, points=shapely.get_coordinates(line))


def leftward(vectors: np.ndarray) -> np.ndarray:
    """Turned anticlockwise by a right angle."""
    return np.asarray(vectors[..., ::-1] * [-1, 1])
