"""The mean flow, closed by an unknown forcing f = -∇·<u'u'>.

Velocity cannot tell pressure from the potential part of f, so the model's pressure is p - φ.
Any velocity meets the equations with some f, and the priors choose among them.
"""

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.models.base import Model, sparse_vorticity
from flowmend.backend.physics.regime import Regime
from flowmend.backend.physics.term import Columns, Prior, Stage, Term, sparse_cost
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars


def calm_upstream(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Fluctuations are made by the body, and carried downstream."""
    return at["upstream"] * squared(flow.vector("f").value)


def sparse_forcing(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return sparse_cost(squared(flow.vector("f").value), stage.plan.costs.forcing)


def sparse_curl(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return sparse_cost(flow.steady_vorticity**2, stage.plan.costs.curl)


def ripples(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return ripple_cost(flow, flow.vector("f"), stage)


def ripple_cost(flow: Flow, f: Jet, stage: Stage) -> Scalars:
    """Dense probes can be fitted with ripples too faint for the momentum, but not for its curl."""
    # The cost flattens, or the few points at a sharp nose would drown all the others.
    return sparse_cost(squared(flow.steady_vorticity - f.curl.value), stage.plan.costs.curl)


class Forcing(Model):
    name = "forcing"
    pressure_name = "p_modified"
    constraints = Model.constraints | {"solenoidal": lambda flow: flow.vector("f").divergence.value}

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        if regime.volume:
            return tunings.volume_forcing
        sparse = tunings.duct_forcing if regime.walls and not regime.bodies else tunings.forcing
        return sparse.towards(tunings.dense_forcing, regime.dense)

    def closure(self, kinematics: Kinematics) -> tuple[str, ...]:
        return kinematics.vector_outputs("f")

    def momentum_residual(self, flow: Flow) -> Field:
        """(u·∇)u + ∇(p - φ) - ν∇²u - f"""
        return flow.steady_momentum - flow.vector("f").value

    def terms(self) -> tuple[Term, ...]:
        priors = calm_upstream, sparse_vorticity, sparse_forcing, ripples, sparse_curl
        return tuple(map(Prior, priors))

    def fluctuations(self, flow: Flow) -> Field:
        return flow.vector("f").value

    def inlet_residual(self, flow: Flow) -> Field:
        f = flow.vector("f")
        return jnp.vstack([f.value, flow.kinematics.curl(f).value])

    def fields(self, flow: Flow) -> dict[str, Array]:
        return super().fields(flow) | flow.named("f", flow.vector("f").value)

    def curl_of_forcing(self, flow: Flow) -> Scalars:
        """The stream function follows the data more closely than the forcing outputs do, but in a
        thin layer its fourth derivatives run wild. Where the two differ much, the outputs count."""
        smooth = flow.vector("f").curl.value
        if not flow.kinematics.conserves_mass:
            return smooth
        detail = flow.steady_vorticity - smooth
        return smooth + detail / (1 + detail**2)
