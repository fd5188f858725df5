"""The mean flow with its Reynolds stresses, which are measured at the probes."""

from itertools import product

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.physics.models.base import Model, Tuning, sparse_cost
from flowmend.backend.physics.models.forcing import ripple_cost
from flowmend.backend.physics.regime import Regime

COMPONENTS = {"uu": (0, 0), "uv": (0, 1), "vv": (1, 1)}
START = 0.3  # so that the root starts positive definite


def root(flow: Flow) -> Jet:
    a, b, c = (flow.outputs[f"root_{name}"] for name in COMPONENTS)
    return Jet.vector([Jet.vector([a.plus(START), b]), Jet.vector([b, c.plus(START)])])


def stress(flow: Flow) -> Jet:
    """<u'u'>, as the square of a symmetric tensor: realisable, and with no favoured direction."""
    return root(flow) @ root(flow)


def wrong_sign(flow: Flow) -> Array:
    """The root's negative eigenvalue. One that changed sign would leave a line of zero stress."""
    (a, b), (_, c) = root(flow).value
    return jnp.minimum((a + c) / 2 - jnp.sqrt((a - c) ** 2 / 4 + b**2 + 1e-12), 0)


def forcing(flow: Flow) -> Jet:
    """-∇·<u'u'>"""
    return -stress(flow)[0].d("x") - stress(flow)[1].d("y")


class Stresses(Model):
    name = "stresses"
    closure = tuple(f"root_{name}" for name in COMPONENTS)
    measured = ("u", "v", *COMPONENTS)

    def tuning(self, regime: Regime) -> Tuning:
        if regime.turbulent and regime.leaky:  # the plane's equations hold only roughly
            return Tuning(
                steps=8_000 if regime.dense else 1_800,
                wavenumber=2.0 if regime.dense else 1.0,
                momentum_weight=0.5,
                heaviest_data_weight=100.0,
                stress_weight=10.0,
                leak_weight=0.3,
                leak_gain=0.05,
                through_wall=0.02,
                replicas=2 if regime.dense else 4,
            )
        if regime.turbulent:  # the stresses are a tenth of those in a laminar wake
            return Tuning(
                steps=12_000 if regime.dense else 6_000,
                wavenumber=2.0 if regime.dense else 1.0,
                momentum_weight=60.0,
                heaviest_data_weight=1000.0,
                stress_weight=10.0,
                leak_weight=30.0,
                leak_gain=0.05,
                least_widening=3.0,  # the priors, which all replicas share, are weak here
            )
        if regime.dense:
            return Tuning(
                14_000,
                wavenumber=2.0,
                momentum_weight=3.0,
                heaviest_data_weight=30_000.0,
            )
        return Tuning(
            steps=5_000,
            wavenumber=1.0,
            momentum_weight=3.0,
            heaviest_data_weight=100.0,
            first_data_weight=10.0,
            replicas=4,  # between few probes, seeds differ by more than longer training would gain
        )

    def momentum_residual(self, flow: Flow) -> Array:
        """(u·∇)u + ∇p - ν∇²u + ∇·<u'u'>"""
        return flow.steady_momentum + stress(flow).divergence

    def prior(self, flow: Flow, upstream: Array, regime: Regime) -> Array:
        # Between the probes the stresses are small and smooth, and they act behind the body.
        tau = stress(flow)
        curvature = jnp.stack([tau.d(a + b).value for a, b in product(flow.space, repeat=2)])
        calm_upstream = 3 * upstream * squared(tau.divergence)
        if regime.turbulent:
            # This must outweigh the probes, or they hold a root that has once changed sign.
            positive = 1000 * wrong_sign(flow) ** 2
            smooth = 1e-5 * sparse_cost(squared(curvature), 3.0)  # but for thin layers
            return calm_upstream + positive + 1e-4 * jnp.trace(tau.value) + smooth
        laminar = calm_upstream + 5e-5 * squared(curvature) + 10 * wrong_sign(flow) ** 2
        if regime.dense:
            return laminar + ripple_cost(flow, forcing(flow))
        vorticity = sparse_cost(squared(flow.vorticity.value), 0.01)
        return laminar + 2e-3 * jnp.trace(tau.value) + 0.01 * vorticity

    def fluctuations(self, flow: Flow) -> Array:
        return root(flow).value

    def quantities(self, flow: Flow) -> dict[str, Array]:
        tau = stress(flow).value
        return super().quantities(flow) | {name: tau[at] for name, at in COMPONENTS.items()}

    def fields(self, flow: Flow) -> dict[str, Array]:
        f = forcing(flow)
        parts = {f"f_{axis}": f.value[i] for i, axis in enumerate(flow.space)}
        return super().fields(flow) | parts | {"curl_f": f.curl.value}
