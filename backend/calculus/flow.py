"""The flow that a network's outputs stand for at some points, in scaled units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.shapes import Field, Inputs, Scalars, Tensors
from flowmend.backend.tables import COMPONENT


@dataclass(frozen=True)
class Flow:
    kinematics: Kinematics
    outputs: Outputs
    points: Inputs
    stream: Array | np.ndarray  # a uniform velocity in the data's space, to which the network adds
    viscosity: Array | float
    convection: Array | float = 1.0
    frequency: Array | float = 0.0  # angular, of a periodic flow

    def at(self, rows: slice) -> "Flow":
        outputs = {name: jet[..., rows] for name, jet in self.outputs.items()}
        return replace(self, outputs=outputs, points=self.points[rows])

    @cached_property
    def once(self) -> Callable[[Callable[["Flow"], Any]], Any]:
        """Calls a function of this flow, or gives what it gave before: tracing takes time."""
        return cache(lambda function: function(self))

    def scalar(self, name: str) -> Jet:
        return self.kinematics.scalar(self.outputs, self.points, name)

    def vector(self, name: str) -> Jet:
        return self.kinematics.vector(self.outputs, self.points, name)

    def tensor(self, name: str) -> Jet:
        return self.kinematics.tensor(self.outputs, self.points, name)

    def in_space(self, vectors: Array | np.ndarray) -> Array:
        """Vectors of the data's plane, with zeros for the components that it lacks."""
        missing = len(self.space) - len(vectors)
        return jnp.pad(vectors, [(0, missing)] + [(0, 0)] * (vectors.ndim - 1))

    @property
    def space(self) -> str:
        return self.kinematics.space

    @property
    def time(self) -> Scalars | None:
        return self.points[:, -1] if self.points.shape[1] > len(self.stream) else None

    @property
    def leaks(self) -> bool:
        """Whether the velocity has a potential part, for the flow through the plane."""
        return "leak" in self.outputs

    @property
    def layered(self) -> bool:
        """Whether the network knows walls, at which the velocity then vanishes by construction."""
        return "hold" in self.outputs

    @cached_property
    def _held(self) -> Outputs:
        if not self.layered:
            return self.outputs
        held = self.kinematics.held(self.outputs, self.points, jnp.asarray(self.stream))
        if self.leaks:
            held["leak"] = self.outputs["leak"] * self.outputs["hold"]
        return self.outputs | held

    @cached_property
    def velocity(self) -> Jet:
        u = self.kinematics.velocity(self._held, self.points)
        if self.leaks:
            leak = self.kinematics.scalar(self._held, self.points, "leak")
            u += Jet.vector([leak.d(axis) for axis in self.space])
        return u.plus(self.in_space(self.stream))

    @property
    def components(self) -> dict[str, Array]:
        """Of the velocity, by name."""
        u = self.velocity.value
        return {COMPONENT[axis]: u[i] for i, axis in enumerate(self.kinematics.moving)}

    def named(self, name: str, field: Field) -> dict[str, Array]:
        """A scalar, or the components of a vector along which the fluid moves."""
        if field.ndim == 1:
            return {name: field}
        return {f"{name}_{axis}": field[i] for i, axis in enumerate(self.kinematics.moving)}

    @cached_property
    def vorticity(self) -> Jet:
        """In a volume the vector, and in a plane its component along z."""
        return self.kinematics.vorticity(self._held, self.points)

    @property
    def strain(self) -> Tensors:
        gradient = self.velocity.gradient
        return (gradient + gradient.swapaxes(0, 1)) / 2

    @property
    def q_criterion(self) -> Scalars:
        """(|Ω|² - |S|²) / 2, which is positive in vortices."""
        return (squared(self.velocity.gradient - self.strain) - squared(self.strain)) / 2

    @property
    def pressure(self) -> Jet:
        return self.scalar("p")

    @cached_property
    def steady_momentum(self) -> Field:
        """λ (u·∇)u + ∇p - ν∇²u, where λ is 1 unless it is being identified."""
        u, p, nu = self.velocity, self.pressure, self.viscosity
        return self.convection * u.along(u.value) + p.gradient - nu * u.laplacian

    @property
    def momentum(self) -> Field:
        """∂u/∂t + λ (u·∇)u + ∇p - ν∇²u"""
        return self.velocity.rate + self.steady_momentum

    @property
    def vorticity_convection(self) -> Field:
        """λ (u·∇ω - ω·∇u)"""
        u = self.velocity
        carried = self.vorticity.along(u.value)
        if "z" in self.space:
            carried -= (u if self.kinematics.volume else u[2]).along(u.whole_curl.value)
        return self.convection * carried

    @cached_property
    def steady_vorticity(self) -> Field:
        """The curl of `steady_momentum`, which needs no pressure."""
        return self.vorticity_convection - self.viscosity * self.vorticity.laplacian


def squared(field: Field) -> Scalars:
    """The squared magnitude at each point."""
    return (field**2).reshape(-1, field.shape[-1]).sum(0)


def magnitude(field: Field) -> Scalars:
    return jnp.sqrt(squared(field))
