"""A flow in a volume, as the curl of a vector potential."""

from dataclasses import dataclass

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics.base import Kinematics
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.shapes import Inputs


@dataclass(frozen=True)
class Potential(Kinematics):
    name = "potential"
    space = "xyz"
    volume = True

    @property
    def velocity_outputs(self) -> tuple[str, ...]:
        return self.vector_outputs("psi")

    def velocity(self, outputs: Outputs, points: Inputs) -> Jet:
        return self.vector(outputs, points, "psi").whole_curl
