"""What a probe can measure. Each kind is one file."""

from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.measurements.component import Component
from flowmend.backend.physics.measurements.stress import Stress

__all__ = ["MEASUREMENTS", "Measurement"]

MEASUREMENTS: tuple[Measurement, ...] = (
    *map(Component, "uvw"),
    *map(Stress, ("uu", "uv", "vv", "uw", "vw", "ww")),
)
