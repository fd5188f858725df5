"""The axis of a round flow, and the walls on its other side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from flowmend.backend.geometry.boxes import describe, extent, size
from flowmend.backend.geometry.wall import leftward
from flowmend.backend.plan.posing import Cutting
from flowmend.backend.shapes import Cloud, Point, Points, Values
from flowmend.errors import InputError


@dataclass(frozen=True)
class Axis:
    origin: tuple[float, ...]
    direction: tuple[float, ...]
    side: int = 1  # the sign of the offsets on which most of the data lie
    even_swirl: bool = False  # the data's w has one sign on both sides, unlike the velocity along z

    @staticmethod
    def through(ends: Sequence[float], places: Cloud) -> "Axis":
        step = np.subtract(ends[2:], ends[:2])
        axis = Axis(tuple(ends[:2]), tuple(((step / np.hypot(*step)).round(12) + 0).tolist()))
        offsets = axis.offsets(places)
        return Axis(axis.origin, axis.direction, -1 if offsets.max() < -offsets.min() else 1)

    @property
    def normal(self) -> Point:
        return leftward(np.array(self.direction))

    @property
    def reflection(self) -> np.ndarray:
        return np.asarray(np.eye(2) - 2 * np.outer(self.normal, self.normal))

    def offsets(self, points: np.ndarray) -> np.ndarray:
        """The distance from the axis, positive on its left."""
        return np.asarray((points[..., :2] - self.origin) @ self.normal)

    def mirrored(self, points: Points) -> Points:
        return self._moved(points, 2 * self.offsets(points))

    def folded(self, points: Points) -> Points:
        """Each point, or its mirror image, on the side of the data."""
        offsets = self.offsets(points)
        return self._moved(points, offsets - self.side * abs(offsets))

    def projected(self, points: Points) -> Points:
        return self._moved(points, self.offsets(points))

    def _moved(self, points: Points, distances: Values) -> Points:
        return np.hstack([points[:, :2] - distances[:, None] * self.normal, points[:, 2:]])

    def holds(self, outline: Cloud, plan: Cutting) -> bool:
        """Whether the outline is the axis itself, and so no wall."""
        return not self._sides(outline, plan).any()

    def completed(
        self, outline: Cloud, others: Sequence[np.ndarray], plan: Cutting
    ) -> list[np.ndarray]:
        """The outline with its mirror image, unless that is among the others."""
        sides = self._sides(outline, plan)
        if not sides.any():
            return []
        if sides.min() < 0 < sides.max():
            if not self._mirrors(outline, [outline], plan):
                raise InputError(
                    f"A wall with {describe(extent(outline))} crosses the axis, but is not "
                    "symmetric about it. Check the axis, or give the wall on one side only."
                )
            return [outline]
        if (outline[0] == outline[-1]).all() and not sides.all():  # drawn closed along the axis
            order = np.roll(np.arange(len(outline) - 1), -np.flatnonzero(sides[:-1] == 0)[0])
            outline, sides = outline[np.r_[order, order[0]]], sides[np.r_[order, order[0]]]
        off = np.flatnonzero(sides)
        kept = slice(max(off[0] - 1, 0), off[-1] + 2)
        half, sides = outline[kept], sides[kept]
        if sides[0] and sides[-1]:
            return [half] if self._mirrors(half, others, plan) else [half, self.mirrored(half)]
        half = np.where(sides[:, None] == 0, self.projected(half), half)
        half = half[::-1] if sides[-1] else half
        whole = np.vstack([half, self.mirrored(half[-2::-1])])
        return [np.vstack([whole[:-1], whole[:1]]) if not (sides[0] or sides[-1]) else whole]

    def _sides(self, outline: Cloud, plan: Cutting) -> np.ndarray:
        offsets = self.offsets(outline)
        near = plan.on_axis * max(abs(offsets).max(), plan.on_axis * size(extent(outline)))
        return np.asarray(np.sign(offsets) * (abs(offsets) > near))

    def _mirrors(self, outline: Cloud, others: Sequence[np.ndarray], plan: Cutting) -> bool:
        image = shapely.LineString(self.mirrored(outline))
        some = shapely.line_interpolate_point(image, np.linspace(0, 1, 50), normalized=True)
        radius = abs(self.offsets(shapely.get_coordinates(some))).mean()
        gaps = (np.median(shapely.distance(some, shapely.LineString(own))) for own in others)
        return bool(min(gaps, default=np.inf) < plan.asymmetry * radius)
