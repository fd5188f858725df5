"""An outline that moves, between the times at which it is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from flowmend.backend.shapes import Points, Values


@dataclass(frozen=True)
class Motion:
    times: np.ndarray
    outlines: np.ndarray  # by time, point and axis
    material: bool  # whether a point is the same bit of the body at all times

    def __call__(self, times: np.ndarray, derivative: int = 0) -> np.ndarray:
        """Whole outlines, or their velocities."""
        return np.asarray(self._spline(times, derivative))

    def of_points(self, index: np.ndarray, times: Values) -> tuple[Points, Points]:
        """The place and the velocity of one point of the outline at each time."""
        interval = np.searchsorted(self.times[1:-1], times, "right")
        lag = (times - self.times[interval])[:, None]
        a, b, c, d = self._spline.c[:, interval, index]
        return ((a * lag + b) * lag + c) * lag + d, (3 * a * lag + 2 * b) * lag + c

    @cached_property
    def _spline(self) -> Any:
        return CubicSpline(self.times, self.outlines)
