"""What the harmonic model comes to if nothing oscillates."""

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.physics.models.base import Model, Tuning
from flowmend.backend.physics.models.stresses import COMPONENTS
from flowmend.backend.physics.regime import Regime


class Steady(Model):
    name = "steady"
    measured = ("u", "v", *COMPONENTS)

    def tuning(self, regime: Regime) -> Tuning:
        return Tuning(steps=4_000, wavenumber=1.5, momentum_weight=1.0, heaviest_data_weight=10.0)

    def momentum_residual(self, flow: Flow) -> Array:
        return flow.steady_momentum

    def quantities(self, flow: Flow) -> dict[str, Array]:
        stresses = dict.fromkeys(COMPONENTS, jnp.zeros_like(flow.pressure.value))
        return super().quantities(flow) | stresses
