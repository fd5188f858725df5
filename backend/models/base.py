"""What the trainer needs from a flow model."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from flowmend.backend.flow import Flow, magnitude, squared
from flowmend.backend.scales import COMPONENT


class Place(NamedTuple):
    """What is known of each collocation point, and of the moment in training."""

    upstream: Array  # 1 ahead of the middle of the first body, else 0
    early: Array  # falls from 1 at the start to 0 once the flow has taken shape


class Tuning(NamedTuple):
    """How a model trains best, in scaled units. One rule for all flows."""

    steps: int
    collocation: int
    wavenumber: float
    momentum_weight: float
    heaviest_data_weight: float


class Model(ABC):
    name: ClassVar[str]
    closure: ClassVar[tuple[str, ...]] = ()  # the outputs besides velocity and pressure
    measured: ClassVar[tuple[str, ...]] = ("u", "v")
    pressure_name: ClassVar[str] = "p"
    unsteady: ClassVar[bool] = False

    @abstractmethod
    def tuning(self, dense: bool) -> Tuning:
        """`dense` says that the probes resolve the flow by themselves."""

    @abstractmethod
    def momentum_residual(self, flow: Flow) -> Array: ...

    def constraints(self, flow: Flow) -> dict[str, Array]:
        """The other residuals of the papers' formulation, in primitive variables."""
        return {"continuity": flow.velocity.divergence}

    def prior(self, flow: Flow, place: Place, dense: bool) -> Array | float:
        """A cost at each point that chooses among the flows that the equations allow."""
        return 0.0

    def inlet_prior(self, flow: Flow) -> Array:
        """Vorticity comes from the walls, unless the probes show that it enters."""
        return sparse_cost(squared(flow.vorticity.value), 0.1)

    def fluctuations(self, flow: Flow) -> Array:
        """What vanishes where the flow is steady: at a wall, and at a steady inlet."""
        return jnp.zeros_like(flow.pressure.value)

    def inlet_residual(self, flow: Flow) -> Array:
        return self.fluctuations(flow)

    def quantities(self, flow: Flow) -> dict[str, Array]:
        """What a probe can measure."""
        names = (COMPONENT[axis] for axis in flow.space)
        return dict(zip(names, flow.velocity.value, strict=True))

    def fields(self, flow: Flow) -> dict[str, Array]:
        return self.quantities(flow) | {
            self.pressure_name: flow.pressure.value,
            "vorticity": flow.vorticity.value,
            "residual": magnitude(self.momentum_residual(flow)),
        }


def sparse_cost(square: Array, scale: float) -> Array:
    """Like `square` up to `scale` and nearly flat beyond, so that the data can overrule it."""
    return scale * jnp.log1p(square / scale)
