"""The equations, at points in the fluid."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax.lax import stop_gradient

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Columns, Number, Stage, Term, sparse_cost
from flowmend.backend.shapes import Field, Scalars


@dataclass(frozen=True)
class Momentum(Term):
    points = "interior"
    model: Model

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        costs, residual = stage.plan.costs, flow.once(self.model.momentum_residual)
        # In a creeping flow the terms grow with the viscosity, and would outweigh the probes.
        size = jnp.hypot(1, stop_gradient(flow.viscosity) * costs.creeping_reynolds)
        emphasis = self.model.emphasis(flow, at, stage) * at["regularity"] / size
        square, large = squared(residual * emphasis), costs.large_residual
        # Large residuals count only by their size, or the few at corners would drown the others.
        return 2 * square / (1 + jnp.sqrt(1 + square / large**2))

    def weight(self, stage: Stage) -> Number:
        return stage.tuning.momentum_weight


@dataclass(frozen=True)
class Residual(Term):
    points = "interior"
    watched = True
    model: Model

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return squared(flow.once(self.model.momentum_residual) * at["regularity"])


@dataclass(frozen=True)
class Continuity(Term):
    """Where the kinematics do not meet it by construction."""

    points = "interior"

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return flow.velocity.divergence.value**2

    def weight(self, stage: Stage) -> Number:
        return stage.tuning.leak_weight


@dataclass(frozen=True)
class Leak(Term):
    points = "interior"

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        small = stage.plan.costs.leak / stage.tuning.leak_weight
        return sparse_cost(flow.velocity.divergence.value**2, small)

    def weight(self, stage: Stage) -> Number:
        return stage.tuning.leak_weight * stage.prior_weight


@dataclass(frozen=True)
class Oncoming(Term):
    """Few probes let the network invent shear layers ahead of a blunt body. So a free stream has
    no vorticity, unless the probes still insist once it has taken shape."""

    points = "interior"
    model: Model

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        costs = stage.plan.costs
        enstrophy = jnp.stack([squared(own.vorticity.value) for own in self.model.parts(flow)])
        scale = costs.oncoming * costs.first_oncoming**stage.early
        return at["oncoming"] * sparse_cost(enstrophy.sum(0), scale)

    def weight(self, stage: Stage) -> Number:
        return stage.tuning.oncoming


@dataclass(frozen=True)
class Inlet(Term):
    """The inflow does not fluctuate."""

    points = "inlet"
    model: Model

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return squared(self.model.inlet_residual(flow))


@dataclass(frozen=True)
class Plain(Term):
    """One equation's plain square, as the papers have it."""

    points = "interior"
    model: Model
    equation: str  # momentum_x and so on, or one of the model's constraints

    @property
    def name(self) -> str:
        return self.equation

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        if self.equation.startswith("momentum"):
            residual: Field = flow.once(self.model.momentum_residual)
            return residual[flow.space.index(self.equation[-1])] ** 2
        return self.model.constraints[self.equation](flow) ** 2
