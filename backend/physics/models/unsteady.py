"""The Navier-Stokes equations themselves, over space and time."""

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.physics.models.base import Model
from flowmend.backend.physics.regime import Regime
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field


class Unsteady(Model):
    name = "unsteady"
    closed = True
    unsteady = True

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        if regime.volume:
            return tunings.volume_unsteady
        return tunings.walled_unsteady if regime.walls else tunings.unsteady

    def momentum_residual(self, flow: Flow) -> Field:
        return flow.momentum

    def inlet_residual(self, flow: Flow) -> Field:
        return flow.velocity.rate
