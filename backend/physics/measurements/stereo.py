"""The velocity through a plane flow's plane. No equation knows it, so it is only fitted."""

from dataclasses import dataclass, replace

import numpy as np

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.measurements.base import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Columns, Number, Stage, Term, sparse_cost
from flowmend.backend.shapes import Scalars


@dataclass(frozen=True)
class SmoothW(Term):
    points = "interior"

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        curvature = flow.scalar("w").curvature
        return sparse_cost(squared(curvature), stage.plan.costs.stereo_curvature)

    def weight(self, stage: Stage) -> Number:
        return stage.plan.costs.smooth_stereo


@dataclass(frozen=True)
class Stereo(Measurement):
    outputs = ("w",)
    terms = (SmoothW(),)
    size: float = 1.0  # across a streamwise vortex, w far exceeds the speed in the plane

    def serves(self, model: Model, kinematics: Kinematics) -> bool:
        return "z" not in kinematics.space

    def fitted_to(self, values: np.ndarray) -> Measurement:
        largest = max(float(np.nanquantile(abs(values), 0.9)), 1)
        return replace(self, size=2.0 ** round(np.log2(largest)))

    def read(self, model: Model, flow: Flow) -> Scalars:
        return self.size * flow.scalar("w").value

    def weight(self, stage: Stage) -> Number:
        return stage.plan.costs.stereo / self.size**2
