"""The Navier-Stokes equations themselves, over space and time."""

from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.physics.models.base import Model, Tuning
from flowmend.backend.physics.regime import Regime


class Unsteady(Model):
    name = "unsteady"
    unsteady = True

    def tuning(self, regime: Regime) -> Tuning:
        return Tuning(
            steps=8_000,
            wavenumber=2.0 if regime.walls else 3.0,
            momentum_weight=1.0,
            # Wall layers add to the residual, and the data must keep up with it.
            heaviest_data_weight=4.0 if regime.walls else 1.5,
            rate=1.5e-2,
            least_widening=3.0,  # the equations are closed, so no prior misleads all replicas alike
        )

    def momentum_residual(self, flow: Flow) -> Array:
        return flow.momentum

    def inlet_residual(self, flow: Flow) -> Array:
        return flow.velocity.rate
