"""One component of a particle's acceleration, as its track shows it."""

from dataclasses import dataclass

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Number, Stage
from flowmend.backend.shapes import Scalars


@dataclass(frozen=True)
class Acceleration(Measurement):
    def serves(self, model: Model, kinematics: Kinematics) -> bool:
        # A round flow's tracks would curve out of their plane.
        round_ = "z" in kinematics.space and not kinematics.volume
        return model.unsteady and self.name[-1] in kinematics.space and not round_

    def read(self, model: Model, flow: Flow) -> Scalars:
        u = flow.velocity["xyz".index(self.name[-1])]
        return u.rate + u.along(flow.velocity.value)

    def weight(self, stage: Stage) -> Number:
        return stage.plan.tracks.acceleration_weight
