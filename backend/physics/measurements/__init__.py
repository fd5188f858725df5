"""What a probe can measure. Each kind is one file."""

from flowmend.backend.physics.measurements.acceleration import Acceleration
from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.measurements.component import Component
from flowmend.backend.physics.measurements.speed import Speed
from flowmend.backend.physics.measurements.stereo import Stereo
from flowmend.backend.physics.measurements.stress import Stress

__all__ = ["MEASUREMENTS", "STRESSES", "Measurement"]

STRESSES = ("uu", "uv", "vv", "uw", "vw", "ww")
MEASUREMENTS: tuple[Measurement, ...] = (
    *map(Component, "uvw"),
    Speed("speed"),
    Stereo("w"),
    *map(Stress, STRESSES),
    *(Acceleration(f"a_{axis}") for axis in "xyz"),
)
