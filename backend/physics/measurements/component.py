"""One component of the velocity."""

from dataclasses import dataclass

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.shapes import Scalars


@dataclass(frozen=True)
class Component(Measurement):
    of_velocity = True

    def serves(self, model: Model, kinematics: Kinematics) -> bool:
        return "uvw".index(self.name) < len(kinematics.moving)

    def read(self, model: Model, flow: Flow) -> Scalars:
        return flow.components[self.name]  # a model's other quantities may need more derivatives
