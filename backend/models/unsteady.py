"""The Navier-Stokes equations themselves, over space and time."""

from jax import Array

from flowmend.backend.flow import Flow
from flowmend.backend.models.base import Model, Tuning


class Unsteady(Model):
    name = "unsteady"
    unsteady = True

    def tuning(self, dense: bool) -> Tuning:
        return Tuning(
            steps=14_000,
            collocation=128,
            wavenumber=3.0,
            momentum_weight=1.0,
            heaviest_data_weight=1.5,
        )

    def momentum_residual(self, flow: Flow) -> Array:
        """∂u/∂t + λ (u·∇)u + ∇p - ν∇²u"""
        return flow.velocity.rate + flow.steady_momentum
