"""How a network's outputs become fields in space. Each kind of geometry is one file."""

from flowmend.backend.calculus.kinematics.base import Kinematics
from flowmend.backend.calculus.kinematics.plane import Plane
from flowmend.backend.calculus.kinematics.potential import Potential
from flowmend.backend.calculus.kinematics.primitive import Primitive, PrimitiveVolume
from flowmend.backend.calculus.kinematics.round import Round

__all__ = [
    "KINEMATICS",
    "Kinematics",
    "Plane",
    "Potential",
    "Primitive",
    "PrimitiveVolume",
    "Round",
]

KINEMATICS: dict[str, type[Kinematics]] = {
    kind.name: kind for kind in (Plane, Potential, Primitive, PrimitiveVolume, Round)
}
