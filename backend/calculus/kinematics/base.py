"""What a flow needs from its kinematics. Unless that says otherwise, outputs are Cartesian."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import ClassVar

from jax import Array

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.shapes import Inputs
from flowmend.backend.tables import COMPONENT


@dataclass(frozen=True)
class Kinematics(ABC):
    name: ClassVar[str]
    space: ClassVar[str] = "xy"  # in which the fields have components and derivatives
    conserves_mass: ClassVar[bool] = True
    volume: ClassVar[bool] = False  # the network takes z too

    @property
    def moving(self) -> str:
        """The axes along which the fluid moves."""
        return self.space

    @property
    @abstractmethod
    def velocity_outputs(self) -> tuple[str, ...]: ...

    @abstractmethod
    def velocity(self, outputs: Outputs, points: Inputs) -> Jet: ...

    def vorticity(self, outputs: Outputs, points: Inputs) -> Jet:
        """In a volume the vector, and in a plane its component along z."""
        return self.curl(self.velocity(outputs, points))

    def curl(self, vector: Jet) -> Jet:
        return vector.whole_curl if self.volume else vector.curl

    def held(self, outputs: Outputs, points: Inputs, stream: Array) -> Outputs:
        """The velocity's outputs, such that with the stream it vanishes at the network's walls."""
        raise NotImplementedError

    def inputs(self, points: Inputs) -> Inputs:
        """What the network is given at these points."""
        return points

    def scalar(self, outputs: Outputs, points: Inputs, name: str) -> Jet:
        return outputs[name]

    def vector_outputs(self, name: str) -> tuple[str, ...]:
        return tuple(f"{name}_{axis}" for axis in self.space)

    def vector(self, outputs: Outputs, points: Inputs, name: str) -> Jet:
        return Jet.vector([outputs[own] for own in self.vector_outputs(name)])

    def tensor_outputs(self, name: str) -> tuple[str, ...]:
        """Of a symmetric tensor."""
        return tuple(_entry(name, *pair) for pair in combinations_with_replacement(self.space, 2))

    def tensor(self, outputs: Outputs, points: Inputs, name: str) -> Jet:
        rows = ([outputs[_entry(name, a, b)] for b in self.space] for a in self.space)
        return Jet.vector([Jet.vector(row) for row in rows])


def _entry(name: str, *axes: str) -> str:
    return f"{name}_{''.join(COMPONENT[axis] for axis in sorted(axes))}"
