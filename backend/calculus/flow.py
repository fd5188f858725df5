"""The flow that a network's outputs stand for, in scaled units."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.network import Outputs
from flowmend.backend.problem.scales import COMPONENT


@dataclass(frozen=True)
class Flow:
    outputs: Outputs
    stream: Array | np.ndarray  # a uniform velocity, to which the network adds
    viscosity: Array | float
    convection: Array | float = 1.0
    frequency: Array | float = 0.0  # angular, of a periodic flow
    phase: Array | None = None  # at each point, if a periodic flow is seen at an instant

    @property
    def primitive(self) -> bool:
        """Whether the velocity is an output itself, so that continuity has to be asked for."""
        return "psi" not in self.outputs

    @property
    def leaks(self) -> bool:
        """Whether the velocity has a potential part, for the flow through the plane."""
        return "leak" in self.outputs

    @property
    def space(self) -> str:
        return self.pressure.space

    @property
    def velocity(self) -> Jet:
        if self.primitive:
            return Jet.vector([self.outputs[COMPONENT[a]] for a in self.space]).plus(self.stream)
        u = Jet.vector([self.outputs["psi"].d("y"), -self.outputs["psi"].d("x")])
        if self.leaks:
            u += Jet.vector([self.outputs["leak"].d(axis) for axis in self.space])
        return u.plus(self.stream)

    @property
    def vorticity(self) -> Jet:
        return self.velocity.curl if self.primitive else -self.outputs["psi"].d("L")

    @property
    def strain(self) -> Array:
        gradient = self.velocity.gradient
        return (gradient + gradient.swapaxes(0, 1)) / 2

    @property
    def pressure(self) -> Jet:
        return self.outputs["p"]

    @property
    def steady_momentum(self) -> Array:
        """λ (u·∇)u + ∇p - ν∇²u, where λ is 1 unless it is being identified."""
        u, p, nu = self.velocity, self.pressure, self.viscosity
        return self.convection * u.along(u.value) + p.gradient - nu * u.laplacian

    @property
    def momentum(self) -> Array:
        """∂u/∂t + λ (u·∇)u + ∇p - ν∇²u"""
        return self.velocity.rate + self.steady_momentum

    @property
    def steady_vorticity(self) -> Array:
        """The curl of `steady_momentum`, which needs no pressure."""
        u, omega, nu = self.velocity, self.vorticity, self.viscosity
        return self.convection * omega.along(u.value) - nu * omega.laplacian


def squared(field: Array) -> Array:
    """The squared magnitude at each point."""
    return (field**2).reshape(-1, field.shape[-1]).sum(0)


def magnitude(field: Array) -> Array:
    return jnp.sqrt(squared(field))
