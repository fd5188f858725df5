"""The user's units to the network's and back, in double precision."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.region import Region
from flowmend.backend.plan.posing import Scaling
from flowmend.backend.shapes import Cloud, Mask, Point, Points

# Powers of speed and of length in each field's unit
DIMENSIONS = {
    **dict.fromkeys(("u", "v", "w", "fluctuation"), (1, 0)),
    **dict.fromkeys(("p", "p_modified", "uu", "uv", "vv"), (2, 0)),
    **dict.fromkeys(("f_x", "f_y", "residual", "inertia"), (2, -1)),
    **dict.fromkeys(("vorticity", "divergence", "frequency", "shear"), (1, -1)),
    **dict.fromkeys(("curl_f", "rate_term", "convection_term", "viscosity_term"), (2, -2)),
    **dict.fromkeys(("viscosity", "nu_t"), (1, 1)),
    "curvature": (1, -2),
    "convection": (0, 0),
}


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


@dataclass(frozen=True)
class Scales:
    centre: tuple[float, ...]
    length: float
    speed: float
    stream: tuple[float, ...]  # the probes' mean velocity, over `speed`
    pressure_offset: float

    @staticmethod
    def of(domain: Region, velocity: Cloud, pressure: np.ndarray, plan: Scaling) -> "Scales":
        """The length is that of the flow's features: a body's width, or a part of the window."""
        sides = np.ptp(domain.bounds, axis=1)
        window = sides.prod() ** (1 / len(sides)) / plan.window_lengths
        widths = [wall.arc[-1] / np.pi for wall in (*domain.walls, *domain.bodies) if wall.closed]
        share = min(max(widths, default=window) / window, 1)
        if not all(wall.of_body or wall.slip for wall in domain.walls):
            share = max(share, min(plan.thin_body**2 / share, 1))  # a wire hardly marks a channel
        speed = np.sqrt(np.nanmean(velocity**2, axis=0).sum())
        speed = max([speed, *(plan.wall_speed_share * abs(wall.speed) for wall in domain.walls)])
        return Scales(
            centre=tuple(domain.bounds.mean(1).tolist()),
            length=float(share * window),
            speed=float(speed),
            stream=tuple((np.nanmean(velocity, axis=0) / speed).tolist()),
            pressure_offset=float(pressure.mean()) if len(pressure) else 0.0,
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
