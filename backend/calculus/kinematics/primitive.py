"""The velocity's components are outputs themselves, so continuity has to be asked for."""

from dataclasses import dataclass

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics.base import Kinematics
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.shapes import Inputs
from flowmend.backend.tables import COMPONENT


@dataclass(frozen=True)
class Primitive(Kinematics):
    name = "primitive"
    conserves_mass = False

    @property
    def velocity_outputs(self) -> tuple[str, ...]:
        return tuple(COMPONENT[axis] for axis in self.space)

    def velocity(self, outputs: Outputs, points: Inputs) -> Jet:
        return Jet.vector([outputs[name] for name in self.velocity_outputs])


@dataclass(frozen=True)
class PrimitiveVolume(Primitive):
    """It needs half the derivatives of a vector potential."""

    name = "primitive volume"
    space = "xyz"
    volume = True
