"""The user's units to the network's and back, in double precision."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.domain import Domain

Table = dict[str, np.ndarray]  # columns of equal length; NaN is "not measured"
COMPONENT = {"x": "u", "y": "v", "z": "w"}
ABSURD = 5.0  # times the fastest flow that neighbouring probes bear out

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


def coordinates(table: Table, axes: str) -> np.ndarray:
    return np.column_stack([table[axis] for axis in axes])


def velocities(table: Table, space: str) -> np.ndarray:
    return np.column_stack([table[COMPONENT[axis]] for axis in space])


def stress_sizes(table: Table, suffix: str = "") -> np.ndarray:
    """The norm of the stress tensor, in the rows that have all of it."""
    parts = [table.get(name + suffix, np.nan) for name in ("uu", "uv", "uv", "vv")]
    sizes = np.atleast_1d(np.sqrt(sum(part**2 for part in parts)))
    return np.asarray(sizes[np.isfinite(sizes)])


def take(table: Table, rows: np.ndarray | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def typical(errors: np.ndarray) -> float:
    """The root mean square, without the worst twentieth: those may be wild vectors."""
    return rms(np.sort(abs(errors))[: len(errors) - len(errors) // 20])


def absurd(points: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Placeholders and the like, which must not set the scales. A jet is fast at several probes."""
    speeds = np.linalg.norm(np.nan_to_num(velocity), axis=1)
    some = np.random.default_rng(0).permutation(len(points))[:5000]
    near = KDTree(points[some]).query(points[some], min(5, len(some)))[1]
    fastest = np.quantile(np.median(speeds[some][near], axis=1), 0.99, method="higher")
    return np.asarray(speeds > ABSURD * (fastest or np.inf))


@dataclass(frozen=True)
class Scales:
    centre: tuple[float, ...]
    length: float
    speed: float
    stream: tuple[float, ...]  # the probes' mean velocity, over `speed`
    pressure_offset: float

    @staticmethod
    def of(domain: Domain, velocity: np.ndarray, pressure: np.ndarray) -> "Scales":
        """The length is that of the flow's features: a body's width, or a part of the window."""
        sides = np.ptp(domain.bounds, axis=1)
        window = sides.prod() ** (1 / len(sides)) / 3.5
        widths = [wall.arc[-1] / np.pi for wall in (*domain.walls, *domain.bodies) if wall.closed]
        speed = np.sqrt(np.nanmean(velocity**2, axis=0).sum())
        # A lid drives a cavity far faster than most of its fluid moves.
        speed = max([speed, *(abs(wall.speed) / 2 for wall in domain.walls)])
        return Scales(
            centre=tuple(domain.bounds.mean(1).tolist()),
            length=float(min(window, max(widths, default=window))),
            speed=float(speed),
            stream=tuple((np.nanmean(velocity, axis=0) / speed).tolist()),
            pressure_offset=float(pressure.mean()) if len(pressure) else 0.0,
        )

    @property
    def time(self) -> float:
        return self.length / self.speed

    @property
    def has_stream(self) -> bool:
        """Whether the flow runs one way, so that "upstream" means something."""
        return bool(np.linalg.norm(self.stream) > 0.5)

    @property
    def heading(self) -> np.ndarray:
        return np.asarray(np.divide(self.stream, max(float(np.linalg.norm(self.stream)), 1e-30)))

    def unit(self, name: str) -> float:
        of_speed, of_length = dimensions(name)
        return self.speed**of_speed * self.length**of_length

    def position(self, points: np.ndarray, epoch: float = 0.0) -> np.ndarray:
        """Scaled coordinates. A column beyond those of space is the time, counted from `epoch`."""
        origin = np.array([*self.centre, epoch])[: points.shape[1]]
        unit = np.array([*[self.length] * len(self.centre), self.time])[: points.shape[1]]
        return np.asarray((points - origin) / unit)
