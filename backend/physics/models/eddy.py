"""A turbulent mean flow, closed by an eddy viscosity and a small corrective forcing.

The isotropic stress and the correction's potential part hide in the pressure.
"""

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.physics.models.base import Model, Tuning, sparse_cost
from flowmend.backend.physics.models.forcing import forcing
from flowmend.backend.physics.regime import Regime

TYPICAL = 0.005  # eddy viscosity, at which training starts


def eddy_viscosity(flow: Flow) -> tuple[Array, Array]:
    """ν_t and its gradient. As a square, it is never negative."""
    root = flow.outputs["root_nu"].plus(1.0)
    return TYPICAL * root.value**2, 2 * TYPICAL * root.value * root.gradient


def eddy_forcing(flow: Flow) -> Array:
    """∇·(2 ν_t S)"""
    nu_t, slope = eddy_viscosity(flow)
    return nu_t * flow.velocity.laplacian + 2 * (flow.strain * slope).sum(1)


class Eddy(Model):
    name = "eddy"
    closure = ("f_x", "f_y", "root_nu")
    pressure_name = "p_modified"

    def tuning(self, regime: Regime) -> Tuning:
        return Tuning(
            steps=8_000 if regime.dense else 1_800,
            # Trained for longer, they force the plane equations on real, leaking flows.
            replicas=2 if regime.dense else 4,
            wavenumber=2.0 if regime.dense else 1.0,
            momentum_weight=3.0,
            heaviest_data_weight=100.0,
            leak_weight=0.3,
            through_wall=0.02,  # the probes see neither the layer's displacement nor a poor outline
        )

    def momentum_residual(self, flow: Flow) -> Array:
        """(u·∇)u + ∇p - ν∇²u - ∇·(2 ν_t S) - f"""
        return flow.steady_momentum - eddy_forcing(flow) - forcing(flow).value

    def prior(self, flow: Flow, upstream: Array, regime: Regime) -> Array:
        root = flow.outputs["root_nu"]
        correction = sparse_cost(squared(forcing(flow).value), 0.01)
        return correction + 1e-3 * squared(root.gradient) + 1e-4 * root.value**2

    def fluctuations(self, flow: Flow) -> Array:
        return jnp.vstack([forcing(flow).value, flow.outputs["root_nu"].plus(1.0).value])

    def fields(self, flow: Flow) -> dict[str, Array]:
        nu_t, _ = eddy_viscosity(flow)
        whole = eddy_forcing(flow) + forcing(flow).value
        return (
            super().fields(flow)
            | {f"f_{axis}": whole[i] for i, axis in enumerate(flow.space)}
            | {"nu_t": nu_t, "uv": -2 * nu_t * flow.strain[0, 1], "curl_f": flow.steady_vorticity}
        )
