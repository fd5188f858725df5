"""What training and analysis ask of the space that the fluid fills."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from flowmend.backend.geometry.corners import Corner
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.plan.posing import Corners
from flowmend.backend.shapes import Bounds, Cloud, Mask, Point, Points, Values
from flowmend.backend.tables import Table


class WallPoints(NamedTuple):
    points: np.ndarray
    normals: np.ndarray  # into the fluid
    velocity: np.ndarray  # the wall's own, in all three directions
    wall: np.ndarray  # an index into the region's walls


@dataclass(frozen=True)
class Region(ABC):
    name: ClassVar[str]
    bounds: Bounds
    walls: tuple[Wall, ...]

    @property
    def space(self) -> str:
        return "xyz"[: len(self.bounds)]

    @property
    def bodies(self) -> list[Wall]:
        """Their whole outlines, which may reach beyond the bounds."""
        found = {wall.body: wall for wall in self.walls if wall.of_body}
        return [w if w.whole is None else Wall(w.whole, w.body) for w in found.values()]

    @property
    def is_duct(self) -> bool:
        return sum(not (wall.of_body or wall.slip) for wall in self.walls) > 1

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
    def far_upstream(self, heading: Point, clearance: float) -> Point:
        """A point near the inflow, as far from the walls as the inflow allows."""

    @abstractmethod
    def hull(self, points: Cloud) -> Callable[[Any], Any]:
        """A test of whether other points lie among these."""

    @abstractmethod
    def pack(self) -> tuple[dict[str, Any], Table]:
        """As plain numbers and arrays."""

    @classmethod
    @abstractmethod
    def unpack(cls, description: dict[str, Any], arrays: Table) -> "Region": ...
