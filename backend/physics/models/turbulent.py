"""A turbulent mean flow, followed down to its walls.

The network gives the whole stress T = 2νS - <u'u'> beside the true pressure. The momentum balance
holds firmly, and the closure that ties T to an eddy viscosity only loosely, since it is a model.
"""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.lax import stop_gradient
from jax.nn import softplus

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics import spalart_allmaras
from flowmend.backend.physics.models.base import Model
from flowmend.backend.physics.models.stresses import entries
from flowmend.backend.physics.regime import Regime
from flowmend.backend.physics.term import Columns, Number, Prior, Stage, Term, sparse_cost
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars, Tensors

# The units of a stored network's stress and eddy viscosity, and the length at which a wall's
# layer ends as far as the residual's weight goes
STRESS, VISCOSITY, LAYER = 0.02, 0.004, 0.2
FAR = 1e3  # the distance to a wall that is not there


def whole_stress(flow: Flow) -> Jet:
    return flow.tensor("stress").times(STRESS)


def nu_tilde(flow: Flow) -> Jet:
    """The eddy viscosity before its damping. It rises linearly from a wall."""
    own = flow.scalar("root_nu").through(_nearly_square).times(VISCOSITY)
    return own * flow.scalar("eddy_size") if flow.layered else own


def _nearly_square(output: Array) -> Array:
    """A plain square has no slope at 0, from where the eddy viscosity would never recover."""
    return (softplus(4 + 4 * output) / 4) ** 2


class Place(NamedTuple):
    distance: Scalars  # from the nearest wall
    fineness: Scalars  # from 1 in the outer flow down to the inner length's share at a wall


def place(flow: Flow) -> Place:
    if not flow.layered:
        return Place(jnp.full(len(flow.points), FAR), jnp.ones(len(flow.points)))
    inner = flow.outputs["inner"].value[0]
    distance = jnp.maximum(flow.outputs["distances"].value.min(0), 0.01 * inner)
    return Place(distance, (distance + inner) / (distance + inner + LAYER))


def _size(field: Field) -> Scalars:
    return jnp.sqrt(squared(field) + 1e-12)


def _eddies(flow: Flow) -> Scalars:
    return jnp.maximum(flow.once(nu_tilde).value, 0)


def _closure(flow: Flow, stage: Stage) -> tuple[Scalars, Scalars, Scalars]:
    """The squares by which T misses the model's, along the strain and otherwise, and of its size.

    The normal stresses are those of a shear layer, in proportion to its shear stress.
    """
    plan, strain, slopes = stage.plan.closure, flow.strain, flow.velocity.gradient
    nu_t = spalart_allmaras.eddy_viscosity(_eddies(flow), flow.viscosity)
    turning = ((strain - slopes)[:, :, None] * strain).sum(1)
    streamwise = 2 * (turning + turning.swapaxes(0, 1)) / (squared(slopes) + 1e-4)
    normal = plan.isotropic * jnp.eye(len(flow.space))[..., None] + plan.streamwise * streamwise
    modelled = 2 * (flow.viscosity + nu_t) * strain - nu_t * 2**0.5 * _size(strain) * normal
    stress = flow.once(whole_stress).value
    direction = stop_gradient(strain / jnp.sqrt(squared(strain) + 1e-4))
    size = stop_gradient(squared(modelled) + squared(stress)) / 2 + stage.tuning.least_stress**2
    along = ((stress - modelled) * direction).sum((0, 1)) ** 2
    return along, jnp.maximum(squared(stress - modelled) - along, 0), size


def _inner(flow: Flow, stage: Stage) -> Scalars:
    """From 1 at a wall to 0 outside the part of its layer that knows nothing but the wall."""
    return jnp.reciprocal(1 + (flow.once(place).distance / stage.plan.closure.inner_reach) ** 4)


def shear_closure(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    weight = 1 + stage.tuning.inner_closure * _inner(flow, stage)
    along, _, size = _closure(flow, stage)
    return weight * sparse_cost(
        along / size, stage.plan.closure.firm_miss * stage.plan.closure.first_miss**stage.early
    )


def normal_closure(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    _, across, size = _closure(flow, stage)
    return sparse_cost(across / size, stage.plan.closure.loose_miss)


def small_correction(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Relative costs flatten, and would let any stress stand in for the pressure."""
    along, across, _ = _closure(flow, stage)
    return along + across


def inner_eddies(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """The law of the wall: ν̃ = κ d √τ.

    A flow without stress would meet that too, so τ is at least a part of a mixing length's.
    """
    stress, nu = flow.once(whole_stress).value, flow.viscosity
    length, strain = spalart_allmaras.KAPPA * flow.once(place).distance, _size(flow.strain)
    shear = abs((stress * flow.strain).sum((0, 1))) / strain / 2**0.5
    shear = jnp.maximum(shear, stage.plan.closure.least_mixing * 2 * (length * strain) ** 2)
    miss = jnp.log((_eddies(flow) + nu) / stop_gradient(length * jnp.sqrt(shear) + nu))
    return (
        (1 - stage.early) ** 2
        * _inner(flow, stage)
        * sparse_cost(miss**2, stage.plan.closure.firm_miss)
    )


def transport(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Per unit of ν̃, or a flow without any would meet it best."""
    own, slopes = flow.once(nu_tilde), flow.velocity.gradient
    vorticity = stop_gradient(_size(slopes - flow.strain) * 2**0.5)
    u, distance = stop_gradient(flow.velocity.value), flow.once(place).distance
    amount = _eddies(flow) + flow.viscosity + stage.plan.closure.least_eddies
    terms = jnp.stack(spalart_allmaras.budget(own, flow.viscosity, u, vorticity, distance)) / amount
    size = stop_gradient(squared(terms)) + stage.plan.closure.least_rate**2
    # Until the flow has shear, the equation would only destroy the eddies.
    return (1 - stage.early) ** 4 * sparse_cost(
        terms.sum(0) ** 2 / size, stage.plan.closure.loose_miss
    )


def smooth_eddies(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    return squared(flow.scalar("root_nu").gradient * flow.once(place).fineness)


def calm_eddies(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Nothing shows them where the flow has no shear."""
    return sparse_cost(_nearly_square(flow.scalar("root_nu").value), 1.0)


def usual_eddies(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """They keep their first size while the flow takes shape."""
    return jnp.asarray(
        (stage.early + stage.plan.closure.lasting) * flow.scalar("root_nu").value ** 2
    )


def smooth_flow(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """A streak between two rows of probes meets the equations, and would stay once it is there."""
    fineness = flow.once(place).fineness
    share = stage.early + stage.plan.closure.lasting_smoothness * fineness**4
    return jnp.asarray(share * squared(flow.velocity.gradient * fineness))


def layered_stresses(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Smooth, but for thin layers."""
    curvature, fineness = flow.once(whole_stress).curvature, flow.once(place).fineness
    return sparse_cost(squared(curvature * fineness**2), stage.plan.costs.stress_curvature)


def reynolds_stress(flow: Flow) -> Tensors:
    return jnp.asarray(2 * flow.viscosity * flow.strain - flow.once(whole_stress).value)


class Turbulent(Model):
    name = "turbulent"
    stresses = True
    layered = True

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        thick, thin = tunings.turbulent, tunings.thin_turbulent
        if regime.stresses:
            thick, thin = tunings.measured_turbulent, tunings.thin_measured_turbulent
        tuning = thick.towards(thin, regime.thin)
        if regime.volume:
            tuning = tunings.volume_turbulent
        elif regime.leaky and regime.bodies:
            tuning = (
                tunings.lifting_measured_turbulent if regime.stresses else tunings.lifting_turbulent
            )
        elif regime.leaky:
            tuning = (
                tunings.leaky_measured_turbulent if regime.stresses else tunings.leaky_turbulent
            )
        return tuning if regime.transport else replace(tuning, transport=0.0)

    def closure(self, kinematics: Kinematics) -> tuple[str, ...]:
        return (*kinematics.tensor_outputs("stress"), "root_nu")

    def momentum_residual(self, flow: Flow) -> Field:
        """(u·∇)u + ∇p - ∇·T. Near a wall it counts by the distance, over which alone it acts."""
        u, stress = flow.velocity, flow.once(whole_stress)
        residual = u.along(u.value) + flow.pressure.gradient - stress.divergence.value
        return jnp.asarray(flow.once(place).fineness * residual)

    def emphasis(self, flow: Flow, at: Columns, stage: Stage) -> Number:
        if flow.layered or "distance" not in at:
            return jnp.power(flow.once(place).fineness, stage.tuning.wall_leniency)
        return jnp.power(at["distance"] / (at["distance"] + LAYER), stage.tuning.wall_leniency)

    def terms(self) -> tuple[Term, ...]:
        closure = shear_closure, normal_closure, small_correction, inner_eddies, transport
        eddies = smooth_eddies, calm_eddies, usual_eddies
        return tuple(map(Prior, (*closure, *eddies, smooth_flow, layered_stresses)))

    def quantities(self, flow: Flow) -> dict[str, Array]:
        return super().quantities(flow) | entries(reynolds_stress(flow), flow)

    def fields(self, flow: Flow) -> dict[str, Array]:
        fields, stress = super().fields(flow), reynolds_stress(flow)
        f = flow.once(whole_stress).divergence.value - flow.viscosity * flow.velocity.laplacian
        return (
            fields
            | {name: jnp.maximum(fields[name], 0) for name in fields.keys() & {"uu", "vv", "ww"}}
            | flow.named("f", f)
            | {
                "nu_t": spalart_allmaras.eddy_viscosity(_eddies(flow), flow.viscosity),
                "p_modified": fields["p"] + jnp.trace(stress) / len(stress),
            }
        )
