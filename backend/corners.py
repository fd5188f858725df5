"""Corners hold a flow's finest features, so the network gets coordinates that centre on them."""

import numpy as np
import shapely
from scipy.signal import find_peaks

from flowmend.backend.domain import Domain, Wall
from flowmend.backend.scales import Scales

STEP = 0.01  # this and the next three are of the length scale
REACH = 0.08
DEPTHS = (0.05, 0.15)
LEAST_RADIUS = 0.02
LEAST_TURN = 0.7  # radians, within the reach on either side
MOST = 8


def poles(domain: Domain, scales: Scales) -> tuple[tuple[float, ...], ...]:
    """Points in the solid behind the sharpest corners, each with its distance from the fluid."""
    found = [row for wall in domain.walls for row in _behind_corners(wall, scales.length)]
    points = np.reshape([point for _, point in sorted(found, key=lambda row: -row[0])], (-1, 2))
    radii = shapely.distance(shapely.points(points), domain.fluid) / scales.length
    rows = np.c_[scales.position(points), radii][radii > LEAST_RADIUS]
    return tuple(map(tuple, rows[:MOST].round(4).tolist()))


def _behind_corners(wall: Wall, length: float) -> list[tuple[float, np.ndarray]]:
    count, reach = int(wall.arc[-1] / (STEP * length)) + 1, round(REACH / STEP)
    arc = (np.arange(-3 * reach, count + 3 * reach) + 0.5) * wall.arc[-1] / count
    points, normals = wall.at(arc % wall.arc[-1] if wall.closed else arc.clip(0, wall.arc[-1]))
    # The fluid is on the left, so a wall that juts into it turns right.
    bends = -np.diff(np.unwrap(np.arctan2(normals[:, 1], normals[:, 0])), prepend=np.nan)
    bends[0] = 0
    window = np.hanning(4 * reach + 1)
    turn = np.convolve(bends, window, "same")
    found = []
    for i in find_peaks(turn, LEAST_TURN, distance=2 * reach, prominence=LEAST_TURN / 4)[0]:
        if 0 <= i - 3 * reach < count:
            outward = normals[i - reach : i + reach].mean(0)
            radius = 9 * STEP / max(bends[i - 4 : i + 5].sum(), 1e-9)
            depth = np.clip(radius, *DEPTHS) * length
            found.append((turn[i], points[i] - depth * outward / np.linalg.norm(outward)))
    return found
