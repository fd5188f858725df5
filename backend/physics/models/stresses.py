"""The mean flow with its Reynolds stresses, which are measured at the probes.

Between the probes the stresses are small and smooth, and they act behind the body.
"""

from itertools import combinations, combinations_with_replacement

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.models.base import Model, sparse_vorticity
from flowmend.backend.physics.models.forcing import ripple_cost, sparse_curl
from flowmend.backend.physics.regime import Regime
from flowmend.backend.physics.term import Columns, Prior, Stage, Term, sparse_cost
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars, Tensors

START = 0.3  # added to a stored network's root, so that it starts positive definite


def root(flow: Flow) -> Jet:
    return flow.tensor("root").plus(START * jnp.eye(len(flow.space)))


def stress(flow: Flow) -> Jet:
    """<u'u'>, as the square of a symmetric tensor: realisable, and with no favoured direction."""
    found: Jet = flow.once(_square)
    return found


def _square(flow: Flow) -> Jet:
    own = root(flow)
    return own @ own


def entries(tensor: Tensors, flow: Flow) -> dict[str, Array]:
    """By name. With no mean motion along an axis, there is no shear along it either."""
    moving = len(flow.kinematics.moving)
    return {
        "uvw"[i] + "uvw"[j]: tensor[i, j]
        for i, j in combinations_with_replacement(range(len(tensor)), 2)
        if i == j or j < moving
    }


def calm_upstream(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return at["upstream"] * squared(stress(flow).divergence.value)


def small_stresses(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return jnp.trace(stress(flow).value)


def smooth_stresses(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return squared(stress(flow).curvature)


def layered_stresses(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Smooth, but for thin layers."""
    return sparse_cost(smooth_stresses(flow, at, stage), stage.plan.costs.stress_curvature)


def positive_root(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """An eigenvalue that changed sign would leave a line of zero stress."""
    value = root(flow).value
    least = [] if flow.kinematics.volume else list(value[2:, -1])
    for i, j in combinations(range(2 + flow.kinematics.volume), 2):
        a, b, c = value[i, i], value[i, j], value[j, j]
        least.append((a + c) / 2 - jnp.sqrt((a - c) ** 2 / 4 + b**2 + 1e-12))
    return squared(jnp.minimum(jnp.stack(least), 0))


def ripples(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return ripple_cost(flow, -stress(flow).divergence, stage)


class Stresses(Model):
    name = "stresses"
    stresses = True

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        if regime.volume:
            return tunings.volume_stresses
        laminar = tunings.stresses.towards(tunings.dense_stresses, regime.dense)
        sparse, dense = tunings.turbulent_stresses, tunings.dense_turbulent_stresses
        if regime.leaky:
            sparse, dense = tunings.leaky_stresses, tunings.dense_leaky_stresses
        return laminar.towards(sparse.towards(dense, regime.dense), regime.turbulent)

    def closure(self, kinematics: Kinematics) -> tuple[str, ...]:
        return kinematics.tensor_outputs("root")

    def momentum_residual(self, flow: Flow) -> Field:
        """(u·∇)u + ∇p - ν∇²u + ∇·<u'u'>"""
        return flow.steady_momentum + stress(flow).divergence.value

    def terms(self) -> tuple[Term, ...]:
        of_stresses = small_stresses, smooth_stresses, layered_stresses, positive_root
        others = calm_upstream, sparse_vorticity, ripples, sparse_curl
        return tuple(map(Prior, (*of_stresses, *others)))

    def fluctuations(self, flow: Flow) -> Field:
        return root(flow).value

    def quantities(self, flow: Flow) -> dict[str, Array]:
        return super().quantities(flow) | entries(stress(flow).value, flow)

    def fields(self, flow: Flow) -> dict[str, Array]:
        return super().fields(flow) | flow.named("f", -stress(flow).divergence.value)

    def curl_of_forcing(self, flow: Flow) -> Scalars:
        return -stress(flow).divergence.curl.value
