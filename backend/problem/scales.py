"""The user's units to the network's and back, in double precision."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from flowmend.backend.geometry.region import Region
from flowmend.backend.plan.posing import Scaling
from flowmend.backend.shapes import Mask, Point, Points

# Powers of speed and of length in each field's unit
DIMENSIONS = {
    **dict.fromkeys(("u", "v", "w", "speed", "fluctuation"), (1, 0)),
    **dict.fromkeys(("p", "p_modified", "uu", "uv", "vv", "uw", "vw", "ww", "stress"), (2, 0)),
    **dict.fromkeys(("f_x", "f_y", "f_z", "a", "residual", "inertia"), (2, -1)),
    **dict.fromkeys(("vorticity", "divergence", "frequency", "shear"), (1, -1)),
    **dict.fromkeys(("curl_f", "Q", "rate_term", "convection_term", "viscosity_term"), (2, -2)),
    **dict.fromkeys(("viscosity", "nu_t"), (1, 1)),
    "curvature": (1, -2),
    "convection": (0, 0),
}
PAIRED, PAIRS = 1500, 100  # probes that are compared, and the fewest pairs to a mean


def dimensions(name: str) -> tuple[int, int]:
    """A name such as u_mean has those of u."""
    return DIMENSIONS.get(name) or DIMENSIONS[name.rpartition("_")[0]]


def absurd(points: Points, velocity: Points, plan: Scaling) -> Mask:
    """Placeholders and the like, which must not set the scales. A jet is fast at several probes."""
    speeds = np.linalg.norm(np.nan_to_num(velocity), axis=1)
    some = np.random.default_rng(0).permutation(len(points))[:5000]
    near = KDTree(points[some]).query(points[some], min(5, len(some)))[1]
    fastest = np.quantile(np.median(speeds[some][near], axis=1), 0.99, method="higher")
    return np.asarray(speeds > plan.absurd * (fastest or np.inf))


def radii(domain: Region) -> tuple[float, float]:
    """The least and the greatest of a round flow."""
    assert domain.axis
    offsets = domain.axis.offsets(np.array(list(product(*domain.span))))
    return float(max(offsets.min(), -offsets.max(), 0)), float(abs(offsets).max())


def _eddy_length(
    points: Points, velocity: Points, speed: float, volume: float, plan: Scaling
) -> float:
    """From the distance at which two velocities differ half as much as unrelated ones do."""
    rows = np.random.default_rng(0).permutation(len(points))
    lags = abs(points[rows, 3:] - np.median(points[:, 3:], axis=0)).sum(1)
    rows = rows[np.argsort(lags, kind="stable")[:PAIRED]]
    gaps = pdist(points[rows] * [1, 1, 1, speed][: points.shape[1]])
    order = np.argsort(gaps)
    squares = pdist(np.nan_to_num(velocity[rows]), "sqeuclidean")
    ends = np.unique(np.geomspace(min(PAIRS, len(gaps)), len(gaps), 40).astype(int))
    means = np.add.reduceat(squares[order], np.r_[0, ends[:-1]]) / np.diff(ends, prepend=0)
    half = gaps[order[ends[np.argmax(means >= (means.min() + squares.mean()) / 2)] - 1]]
    gap = (volume / len(points)) ** (1 / 3)
    return float(max(plan.eddy_lengths * half, plan.eddy_gaps * gap))


@dataclass(frozen=True)
class Scales:
    centre: tuple[float, ...]
    length: float
    speed: float
    stream: tuple[float, ...]  # the probes' mean velocity, over `speed`
    pressure_offset: float = 0.0  # the mean of the measured pressures

    @staticmethod
    def of(domain: Region, points: Points, velocity: Points, plan: Scaling) -> "Scales":
        """The length is that of the flow's features: a body's width, or a part of the window."""
        sides, centre = np.ptp(domain.bounds, axis=1), domain.bounds.mean(1)
        stream, spins = np.nanmean(velocity[:, : len(sides)], axis=0), []
        if axis := domain.axis:
            sides = np.array([sides @ np.abs(axis.direction), np.ptp(radii(domain))])
            centre, stream = (
                axis.projected(centre[None])[0],
                stream @ axis.direction * np.array(axis.direction),
            )
            spins = [abs(w.spin * axis.offsets(w.points)).max() for w in domain.walls]
        window = sides.prod() ** (1 / len(sides)) / plan.window_lengths
        speed = np.sqrt(np.nanmean(velocity**2, axis=0).sum())
        widths = domain.widths
        if len(sides) > 2 and not widths:
            widths = [_eddy_length(points, velocity, float(speed), domain.measure, plan)]
        share = min(max(widths, default=window) / window, 1)
        if not all(wall.of_body or wall.slip for wall in domain.walls) and (
            domain.bodies or len(sides) == 2
        ):
            share = max(share, min(plan.thin_body**2 / share, 1))  # a wire hardly marks a channel
        of_walls = max([0, *spins, *(abs(wall.speed) for wall in domain.walls)])
        speed = max(speed, plan.wall_speed_share * of_walls)
        return Scales(
            centre=tuple(centre.tolist()),
            length=float(share * window),
            speed=float(speed),
            stream=tuple((stream / speed).tolist()),
        )

    @property
    def time(self) -> float:
        return self.length / self.speed

    @property
    def heading(self) -> Point:
        return np.asarray(np.divide(self.stream, max(float(np.linalg.norm(self.stream)), 1e-30)))

    def unit(self, name: str) -> float:
        of_speed, of_length = dimensions(name)
        return self.speed**of_speed * self.length**of_length

    def position(self, points: Points, epoch: float = 0.0) -> Points:
        """Scaled coordinates. A column beyond those of space is the time, counted from `epoch`."""
        origin = np.array([*self.centre, epoch])[: points.shape[1]]
        unit = np.array([*[self.length] * len(self.centre), self.time])[: points.shape[1]]
        return np.asarray((points - origin) / unit)
