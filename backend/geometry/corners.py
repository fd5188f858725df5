"""Where a wall juts into the fluid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flowmend.backend.geometry.wall import Wall
from flowmend.backend.plan.posing import Corners


class Corner(NamedTuple):
    turn: float
    point: np.ndarray
    radius: float  # over the length scale
    pole: np.ndarray  # a point in the solid behind it,
    clearance: float = 0.0  # and its distance from the fluid, over the length scale


def corners_along(wall: Wall, length: float, plan: Corners) -> Iterator[Corner]:
    count, reach = int(wall.arc[-1] / (plan.step * length)) + 1, round(plan.reach / plan.step)
    arc = (np.arange(-3 * reach, count + 3 * reach) + 0.5) * wall.arc[-1] / count
    points, normals = wall.at(arc % wall.arc[-1] if wall.closed else arc.clip(0, wall.arc[-1]))
    # The fluid is on the left, so a wall that juts into it turns right.
    bends = np.r_[0, -np.diff(np.unwrap(np.arctan2(normals[:, 1], normals[:, 0])))]
    turn = np.convolve(bends, np.hanning(4 * reach + 1), "same")
    for i in 3 * reach + np.flatnonzero(turn[3 * reach : -3 * reach] > plan.least_turn):
        around = turn[i - 2 * reach : i + 2 * reach + 1]
        if around.argmax() == 2 * reach and np.ptp(around) > plan.least_turn / 4:
            outward = normals[i - reach : i + reach].mean(0)
            nearest = bends[i - reach // 2 : i + reach // 2 + 1]
            radius = len(nearest) * plan.step / max(nearest.sum(), 1e-9)
            depth = np.clip(radius, *plan.depths) * length
            pole = points[i] - depth * outward / np.linalg.norm(outward)
            yield Corner(turn[i], points[i], radius, pole)
