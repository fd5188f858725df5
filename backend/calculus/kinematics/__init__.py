"""How a network's outputs become fields in space. Each kind of geometry is one file."""

from flowmend.backend.calculus.kinematics.base import Kinematics
from flowmend.backend.calculus.kinematics.plane import Plane
from flowmend.backend.calculus.kinematics.primitive import Primitive
from flowmend.backend.calculus.kinematics.round import Round

__all__ = ["KINEMATICS", "Kinematics", "Plane", "Primitive", "Round"]

KINEMATICS: dict[str, type[Kinematics]] = {kind.name: kind for kind in (Plane, Primitive, Round)}
