"""The conditions at walls. Where the probes contradict one, the outline may be what is wrong, so
their costs flatten."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Columns, Number, Stage, Term, sparse_cost
from flowmend.backend.shapes import Scalars


@dataclass(frozen=True)
class _AgainstWall(Term):
    points = "wall"
    model: Model

    def slip(self, flow: Flow, at: Columns) -> tuple[Array, Array]:
        """The velocity against the wall's, for each part of the flow: through it, and along it."""
        _, *riding = self.model.parts(flow)
        own = flow.velocity.value - at["velocity"].T[: len(flow.space)]
        slip = jnp.concatenate([own[:, None], *(part.velocity.value for part in riding)], 1)
        normal = flow.in_space(at["normals"].T)[:, None]
        through = (slip * normal).sum(0)
        return through, slip - through * normal

    def weight(self, stage: Stage) -> Number:
        costs = stage.plan.costs
        return jnp.maximum(costs.wall_weight * stage.data_weight, costs.least_wall_weight)


@dataclass(frozen=True)
class NoFlux(_AgainstWall):
    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return sparse_cost(squared(self.slip(flow, at)[0]), stage.plan.costs.wall * stage.wild)

    def weight(self, stage: Stage) -> Number:
        return super().weight(stage) * stage.tuning.through_wall


@dataclass(frozen=True)
class NoSlip(_AgainstWall):
    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        along = squared(self.slip(flow, at)[1])
        return at["grip"] * sparse_cost(along, stage.plan.costs.wall * stage.wild)

    def weight(self, stage: Stage) -> Number:
        # The walls slip at first, so that their layers grow as after an impulsive start.
        # With no slip from the outset, the network wraps blunt bodies in dead fluid.
        return super().weight(stage) * stage.plan.costs.first_grip**stage.early


@dataclass(frozen=True)
class NoFluctuation(Term):
    points = "wall"
    model: Model

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return at["grip"] * squared(self.model.fluctuations(flow))


@dataclass(frozen=True)
class NoShear(Term):
    points = "wall"

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        normal = flow.in_space(at["normals"].T)
        traction = (flow.strain * normal[:, None]).sum(0)
        return at["free"] * squared(traction - (traction * normal).sum(0) * normal)
