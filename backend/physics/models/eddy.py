"""A turbulent mean flow, closed by an eddy viscosity and a small corrective forcing.

The isotropic stress and the correction's potential part hide in the pressure.
"""

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.models.base import Model
from flowmend.backend.physics.models.stresses import entries
from flowmend.backend.physics.regime import Regime
from flowmend.backend.physics.term import Columns, Prior, Stage, Term, sparse_cost
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars, Vectors

TYPICAL = 0.005  # the unit of a stored network's eddy viscosity, at which training starts


def eddy_viscosity(flow: Flow) -> tuple[Scalars, Vectors]:
    """ν_t and its gradient. As a square, it is never negative."""
    root = flow.scalar("root_nu").plus(1.0)
    return TYPICAL * root.value**2, 2 * TYPICAL * root.value * root.gradient


def eddy_forcing(flow: Flow) -> Vectors:
    """∇·(2 ν_t S)"""
    nu_t, slope = eddy_viscosity(flow)
    return nu_t * flow.velocity.laplacian + 2 * (flow.strain * slope).sum(1)


def small_correction(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return sparse_cost(squared(flow.vector("f").value), stage.plan.costs.correction)


def smooth_eddies(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return squared(flow.scalar("root_nu").gradient)


def usual_eddies(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return flow.scalar("root_nu").value ** 2


class Eddy(Model):
    name = "eddy"
    pressure_name = "p_modified"

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        if regime.volume:
            return tunings.volume_eddy
        onset = tunings.onset_eddy.towards(tunings.dense_onset_eddy, regime.dense)
        return onset.towards(
            tunings.eddy.towards(tunings.dense_eddy, regime.dense), regime.turbulent
        )

    def closure(self, kinematics: Kinematics) -> tuple[str, ...]:
        return (*kinematics.vector_outputs("f"), "root_nu")

    def momentum_residual(self, flow: Flow) -> Field:
        """(u·∇)u + ∇p - ν∇²u - ∇·(2 ν_t S) - f"""
        return flow.steady_momentum - eddy_forcing(flow) - flow.vector("f").value

    def terms(self) -> tuple[Term, ...]:
        return tuple(map(Prior, (small_correction, smooth_eddies, usual_eddies)))

    def fluctuations(self, flow: Flow) -> Field:
        return jnp.vstack([flow.vector("f").value, flow.scalar("root_nu").plus(1.0).value])

    def fields(self, flow: Flow) -> dict[str, Array]:
        nu_t, _ = eddy_viscosity(flow)
        stresses = entries(-2 * nu_t * flow.strain, flow)
        shear = ("uv", "uw", "vw") if flow.kinematics.volume else ("uv",)
        return (
            super().fields(flow)
            | flow.named("f", eddy_forcing(flow) + flow.vector("f").value)
            | {"nu_t": nu_t}
            | {name: stresses[name] for name in shear}
        )
