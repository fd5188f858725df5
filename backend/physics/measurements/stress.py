"""One Reynolds stress."""

from dataclasses import dataclass

from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Number, Stage


@dataclass(frozen=True)
class Stress(Measurement):
    @property
    def shear(self) -> bool:
        return self.name[0] != self.name[1]

    def serves(self, model: Model, kinematics: Kinematics) -> bool:
        axes = kinematics.moving if self.shear else kinematics.space
        return model.stresses and "uvw".index(self.name[1]) < len(axes)

    def weight(self, stage: Stage) -> Number:
        # With uv counted for vu too, the stresses' misfit does not depend on the flow's direction.
        return stage.tuning.stress_weight * (1 + self.shear)
