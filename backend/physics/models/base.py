"""What the trainer needs from a flow model."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow, magnitude
from flowmend.backend.physics.regime import Regime
from flowmend.backend.problem.scales import COMPONENT


class Tuning(NamedTuple):
    """How a model trains best, in scaled units. One rule for all flows."""

    steps: int
    wavenumber: float
    momentum_weight: float
    heaviest_data_weight: float
    rate: float = 6e-3  # at its peak, for that many steps
    first_data_weight: float = 100.0
    leak_weight: float = 0.0  # on the squared divergence; with 0, the flow has none at all
    leak_gain: float = 1.0  # a smaller one keeps the optimiser's noise out of a plane flow
    stress_weight: float = 1.0  # of measured stresses, beside the velocity
    through_wall: float = 1.0  # of the flow through a wall, beside the flow along it
    near_wall: float = 0.5  # the share of the points that are drawn near walls
    replicas: int = 2
    least_widening: float = 5.0  # of their spread, since they share most of their error
    width: int = 48
    early: float = 0.4  # the share of the steps in which the flow takes shape


class Model(ABC):
    name: ClassVar[str]
    closure: ClassVar[tuple[str, ...]] = ()  # the outputs besides velocity and pressure
    measured: ClassVar[tuple[str, ...]] = ("u", "v")
    pressure_name: ClassVar[str] = "p"
    unsteady: ClassVar[bool] = False  # the network takes the time
    periodic: ClassVar[bool] = False  # it trains a frequency, and has a flow at every phase

    @abstractmethod
    def tuning(self, regime: Regime) -> Tuning: ...

    @abstractmethod
    def momentum_residual(self, flow: Flow) -> Array: ...

    def constraints(self, flow: Flow) -> dict[str, Array]:
        """The other residuals of the papers' formulation, in primitive variables."""
        return {"continuity": flow.velocity.divergence}

    def emphasis(self, flow: Flow, upstream: Array) -> Array | float:
        """A factor on the momentum residual in the loss."""
        return 1.0

    def prior(self, flow: Flow, upstream: Array, regime: Regime) -> Array | float:
        """A cost at each point that chooses among the flows that the equations allow.

        `upstream` is 1 ahead of the middle of the first body, and 0 elsewhere.
        """
        return 0.0

    def oscillation(self, flow: Flow) -> Flow | None:
        """The modes that oscillate about `flow`, along an axis before that of the points."""
        return None

    def fluctuations(self, flow: Flow) -> Array:
        """What vanishes where the flow is steady: at a wall, and at a steady inlet."""
        return jnp.zeros_like(flow.pressure.value)

    def inlet_residual(self, flow: Flow) -> Array:
        return self.fluctuations(flow)

    def quantities(self, flow: Flow) -> dict[str, Array]:
        """What a probe can measure."""
        names = (COMPONENT[axis] for axis in flow.space)
        return dict(zip(names, flow.velocity.value, strict=True))

    def seen(self, flow: Flow) -> Flow:
        """The flow at the times of the points, if they have any."""
        return flow

    def fields(self, flow: Flow) -> dict[str, Array]:
        fields = self.quantities(flow) | {
            self.pressure_name: flow.pressure.value,
            "vorticity": flow.vorticity.value,
            "residual": magnitude(self.momentum_residual(flow)),
        }
        return fields | ({"divergence": flow.velocity.divergence} if flow.leaks else {})


def sparse_cost(square: Array, scale: Array | float) -> Array:
    """Like `square` up to `scale` and nearly flat beyond, so that the data can overrule it."""
    return scale * jnp.log1p(square / scale)
