"""The mean flow, closed by an unknown forcing f = -∇·<u'u'>.

Velocity cannot tell pressure from the potential part of f, so the model's pressure is p - φ.
"""

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.physics.models.base import Model, Tuning, sparse_cost
from flowmend.backend.physics.regime import Regime


def forcing(flow: Flow) -> Jet:
    return Jet.vector([flow.outputs[f"f_{axis}"] for axis in flow.space])


def ripple_cost(flow: Flow, f: Jet) -> Array:
    """Dense probes can be fitted with ripples too faint for the momentum, but not for its curl."""
    curl_f = flow.steady_vorticity
    # The cost flattens, or the few points at a sharp nose would drown all the others.
    return 0.1 * sparse_cost(squared(curl_f - f.curl.value), 1.0) + 0.03 * sparse_cost(
        curl_f**2, 1.0
    )


class Forcing(Model):
    name = "forcing"
    closure = ("f_x", "f_y")
    pressure_name = "p_modified"

    def tuning(self, regime: Regime) -> Tuning:
        return Tuning(
            steps=18_000 if regime.dense else 6_000,
            wavenumber=2.0 if regime.dense else 1.0,
            momentum_weight=1.0 if regime.dense else 3.0,
            heaviest_data_weight=30_000.0 if regime.dense else 300.0,
        )

    def momentum_residual(self, flow: Flow) -> Array:
        """(u·∇)u + ∇(p - φ) - ν∇²u - f"""
        return flow.steady_momentum - forcing(flow).value

    def constraints(self, flow: Flow) -> dict[str, Array]:
        return super().constraints(flow) | {"solenoidal": forcing(flow).divergence}

    def prior(self, flow: Flow, upstream: Array, regime: Regime) -> Array:
        # Any velocity meets the equations with some f. Fluctuations are made by the body and
        # carried downstream, and they and the vorticity fill only a part of the flow.
        f = forcing(flow)
        calm_upstream = upstream * squared(f.value)
        if regime.dense:
            return calm_upstream + ripple_cost(flow, f)
        if regime.walls and not regime.bodies:
            # Between walls vorticity is everywhere, and with no body to shed, little fluctuates.
            return sparse_cost(squared(f.value), 0.1)
        return 3 * calm_upstream + 0.01 * sparse_cost(squared(flow.vorticity.value), 0.01)

    def fluctuations(self, flow: Flow) -> Array:
        return forcing(flow).value

    def inlet_residual(self, flow: Flow) -> Array:
        return jnp.vstack([forcing(flow).value, forcing(flow).curl.value])

    def fields(self, flow: Flow) -> dict[str, Array]:
        f = dict(zip(self.closure, forcing(flow).value, strict=True))
        curl_f = forcing(flow).curl.value if flow.primitive else self.curl_of_forcing(flow)
        return super().fields(flow) | f | {"curl_f": curl_f}

    def curl_of_forcing(self, flow: Flow) -> Array:
        """The stream function follows the data more closely than the forcing outputs do, but in a
        thin layer its fourth derivatives run wild. Where the two differ much, the outputs count."""
        smooth = forcing(flow).curl.value
        detail = flow.steady_vorticity - smooth
        return smooth + detail / (1 + detail**2)
