"""A steady laminar flow. Nothing fluctuates, so the equations are closed and the pressure true."""

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.physics.models.base import Model
from flowmend.backend.physics.models.stresses import entries
from flowmend.backend.physics.regime import Regime
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars


class Steady(Model):
    name = "steady"
    closed = True
    stresses = True

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        if regime.volume:
            return tunings.volume_steady
        return tunings.steady.towards(tunings.dense_steady, regime.dense)

    def momentum_residual(self, flow: Flow) -> Field:
        return flow.steady_momentum

    def fields(self, flow: Flow) -> dict[str, Array]:
        none, p = jnp.zeros_like(flow.velocity.value), flow.pressure.value
        forcing = flow.named("f", none) | {"nu_t": none[0]}
        return super().fields(flow) | forcing | {"p_modified": p}

    def curl_of_forcing(self, flow: Flow) -> Scalars:
        return jnp.zeros(len(flow.points))

    def quantities(self, flow: Flow) -> dict[str, Array]:
        none = jnp.zeros((len(flow.space), len(flow.space), len(flow.points)))
        return super().quantities(flow) | entries(none, flow)
