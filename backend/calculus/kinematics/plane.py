"""A plane flow from a stream function."""

from dataclasses import dataclass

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
