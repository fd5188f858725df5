"""A plane flow from a stream function."""

from dataclasses import dataclass

from jax import Array

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics.base import Kinematics
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.shapes import Inputs


@dataclass(frozen=True)
class Plane(Kinematics):
    name = "plane"

    @property
    def velocity_outputs(self) -> tuple[str, ...]:
        return ("psi",)

    def velocity(self, outputs: Outputs, points: Inputs) -> Jet:
        return Jet.vector([outputs["psi"].d("y"), -outputs["psi"].d("x")])

    def vorticity(self, outputs: Outputs, points: Inputs) -> Jet:
        return -outputs["psi"].d("L")  # whole, the Laplacian is far cheaper to carry

    def held(self, outputs: Outputs, points: Inputs, stream: Array) -> Outputs:
        place = Jet.position(points, self.space)
        on_walls = outputs["flux"] - place[1].times(stream[0]) + place[0].times(stream[1])
        return {"psi": on_walls + outputs["hold"] * (outputs["psi"] - on_walls)}
