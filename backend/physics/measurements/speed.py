"""The speed alone, as a single hot wire gives it."""

from dataclasses import dataclass

import jax.numpy as jnp

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.shapes import Scalars


@dataclass(frozen=True)
class Speed(Measurement):
    of_velocity = True

    def serves(self, model: Model, kinematics: Kinematics) -> bool:
        return True

    def read(self, model: Model, flow: Flow) -> Scalars:
        return jnp.sqrt(squared(flow.velocity.value) + 1e-10)  # the root has no slope at 0
