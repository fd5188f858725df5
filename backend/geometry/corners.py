"""Corners hold a flow's finest features, so the network gets coordinates that centre on them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from flowmend.backend.geometry.domain import Domain, Wall
from flowmend.backend.problem.scales import Scales

STEP = 0.01  # this and the next five are of the length scale
REACH = 0.08
DEPTHS = (0.05, 0.15)
LEAST_RADIUS = 0.02
SHARP = 0.075  # a radius; that of a right angle comes out as 0.06
SINGULAR = 0.15
LEAST_TURN = 0.7  # radians, within the reach on either side
MOST = 8


class Corner(NamedTuple):
    turn: float
    point: np.ndarray
    outward: np.ndarray
    radius: float  # over the length scale


def poles(domain: Domain, scales: Scales) -> tuple[tuple[float, ...], ...]:
    """Points in the solid behind the sharpest corners, each with its distance from the fluid."""
    behind = [
        corner.point - np.clip(corner.radius, *DEPTHS) * scales.length * corner.outward
        for corner in _corners(domain, scales)
    ]
    points = np.reshape(behind, (-1, 2))
    radii = shapely.distance(shapely.points(points), domain.fluid) / scales.length
    rows = np.c_[scales.position(points), radii][radii > LEAST_RADIUS]
    return tuple(map(tuple, rows[:MOST].round(4).tolist()))


def regularity(domain: Domain, scales: Scales, points: np.ndarray) -> np.ndarray:
    """1, but falling to 0 where the stress is infinite: at sharp corners, and at a lid's ends.

    Made to meet the equations there, a network wraps the corner in dead fluid.
    """
    singular = [corner.point for corner in _corners(domain, scales) if corner.radius < SHARP]
    singular += [end for w in domain.walls if w.speed and not w.closed for end in w.points[[0, -1]]]
    if not singular:
        return np.ones(len(points))
    return np.asarray(
        np.minimum(KDTree(singular).query(points)[0] / (SINGULAR * scales.length), 1) ** 2
    )


def _corners(domain: Domain, scales: Scales) -> list[Corner]:
    found = (corner for wall in domain.walls for corner in _along(wall, scales.length))
    return sorted(found, key=lambda corner: -corner.turn)


def _along(wall: Wall, length: float) -> Iterator[Corner]:
    count, reach = int(wall.arc[-1] / (STEP * length)) + 1, round(REACH / STEP)
    arc = (np.arange(-3 * reach, count + 3 * reach) + 0.5) * wall.arc[-1] / count
    points, normals = wall.at(arc % wall.arc[-1] if wall.closed else arc.clip(0, wall.arc[-1]))
    # The fluid is on the left, so a wall that juts into it turns right.
    bends = np.r_[0, -np.diff(np.unwrap(np.arctan2(normals[:, 1], normals[:, 0])))]
    turn = np.convolve(bends, np.hanning(4 * reach + 1), "same")
    for i in 3 * reach + np.flatnonzero(turn[3 * reach : -3 * reach] > LEAST_TURN):
        around = turn[i - 2 * reach : i + 2 * reach + 1]
        if around.argmax() == 2 * reach and np.ptp(around) > LEAST_TURN / 4:
            outward = normals[i - reach : i + reach].mean(0)
            radius = 9 * STEP / max(bends[i - 4 : i + 5].sum(), 1e-9)
            yield Corner(turn[i], points[i], outward / np.linalg.norm(outward), radius)
