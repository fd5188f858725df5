"""What training and analysis ask of the space that the fluid fills."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from flowmend.backend.geometry.axis import Axis
from flowmend.backend.geometry.boxes import within
from flowmend.backend.geometry.corners import Corner
from flowmend.backend.plan.posing import Corners
from flowmend.backend.shapes import Bounds, Cloud, Mask, Point, Points, Values
from flowmend.backend.tables import Table


class WallPoints(NamedTuple):
    points: np.ndarray
    normals: np.ndarray  # into the fluid
    velocity: np.ndarray  # the wall's own, in all three directions
    wall: np.ndarray  # an index into the region's walls
    wet: np.ndarray  # a wall that moves may leave the bounds


@dataclass(frozen=True)
class Region(ABC):
    name: ClassVar[str]
    bounds: Bounds
    walls: tuple[Any, ...]  # each a Wall in a plane, or a Shell in a volume
    axis: Axis | None = field(default=None, kw_only=True)

    @property
    def space(self) -> str:
        return "xyz"[: len(self.bounds)]

    @property
    def moves(self) -> bool:
        return any(wall.motion for wall in self.walls)

    def folded(self, points: Points) -> Points:
        """Points that see the same flow by symmetry become one."""
        return self.axis.folded(points) if self.axis else points

    def images(self, points: Cloud) -> list[np.ndarray]:
        """The points, and those that see the same flow."""
        return [points, self.axis.mirrored(points)] if self.axis else [points]

    def breadths(self, points: Points) -> Values:
        """How much wall a unit of its length stands for: a unit span, or its share of a ring."""
        if self.axis is None:
            return np.ones(len(points))
        seen = 1 + within(self.bounds, self.axis.mirrored(points))
        return np.asarray(2 * np.pi * abs(self.axis.offsets(points)) / seen)

    def cropped(self, bounds: Bounds) -> "Region":
        """Its part within these bounds. Only a volume is ever cut."""
        return self

    @property
    def searched(self) -> float:
        """The area or volume that `candidates` covers."""
        return float(np.ptp(self.span, axis=1).prod())

    def candidates(self, unit: Points) -> Points:
        """From points in the unit square or cube to ones that may be fluid, and cover all of it."""
        low, high = self.span.T
        return np.asarray(low + (high - low) * unit)

    def far_upstream(self, heading: Point, clearance: float) -> Point:
        """A point near the inflow, as far from the walls as the inflow allows."""
        points = self.inset(clearance)
        points = points[points @ heading <= (points @ heading).min() + clearance]
        if self.walls:
            return np.asarray(points[self.nearest_wall(points)[1].argmax()])
        return np.asarray(points[np.linalg.norm(points - points.mean(0), axis=1).argmin()])

    @property
    @abstractmethod
    def bodies(self) -> list[Any]:
        """The walls that have fluid all round."""

    @property
    @abstractmethod
    def is_duct(self) -> bool: ...

    @property
    @abstractmethod
    def widths(self) -> list[float]:
        """Of the walls that set the size of the flow's features."""

    @abstractmethod
    def holds_whole(self, wall: Any) -> bool:
        """Whether it is closed, and the bounds cut nothing off."""

    @abstractmethod
    def wetted(self, wall: Any) -> float:
        """Its area or, in a plane flow, its length."""

    @property
    @abstractmethod
    def measure(self) -> float:
        """The fluid's area, or its volume."""

    @property
    @abstractmethod
    def span(self) -> Bounds:
        """Of the fluid."""

    @abstractmethod
    def contains(self, points: Points) -> Mask:
        """Whether each point is fluid, at its time if it has one."""

    @abstractmethod
    def on_walls(self, fractions: Values, times: Values | None = None) -> WallPoints:
        """Evenly spread fractions from 0 to 1 give evenly spread points."""

    @abstractmethod
    def on_bounds(self, fractions: Values) -> tuple[Points, Points]:
        """Likewise, with their inward normals. They need not be fluid."""

    @abstractmethod
    def nearest_wall(self, points: Points) -> tuple[Points, Values]:
        """The nearest point on a wall, and the distance to it."""

    @abstractmethod
    def corners(self, length: float, plan: Corners) -> list[Corner]:
        """That jut into the fluid, the sharpest first."""

    @abstractmethod
    def inset(self, clearance: float) -> Cloud:
        """Points in the fluid that reach to about this far from the bounds."""

    @abstractmethod
    def hull(self, points: Cloud) -> Callable[[Any], Any]:
        """A test of whether other points lie among these."""

    @abstractmethod
    def pack(self) -> tuple[dict[str, Any], Table]:
        """As plain numbers and arrays."""

    @classmethod
    @abstractmethod
    def unpack(cls, description: dict[str, Any], arrays: Table) -> "Region": ...
