"""What the trainer needs from a flow model."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from flowmend.backend.flow import Flow, magnitude
from flowmend.backend.scales import COMPONENT


class Regime(NamedTuple):
    """What kind of problem it is, as far as the probes and walls tell."""

    dense: bool = False  # the probes resolve the flow by themselves
    walls: bool = False
    free_stream: bool = False  # there are bodies, and no other walls


class Tuning(NamedTuple):
    """How a model trains best, in scaled units. One rule for all flows."""

    steps: int
    collocation: int
    wavenumber: float
    momentum_weight: float
    heaviest_data_weight: float
    first_data_weight: float = 100.0
    replicas: int = 2


class Model(ABC):
    name: ClassVar[str]
    closure: ClassVar[tuple[str, ...]] = ()  # the outputs besides velocity and pressure
    measured: ClassVar[tuple[str, ...]] = ("u", "v")
    pressure_name: ClassVar[str] = "p"
    unsteady: ClassVar[bool] = False
    dense_spacing: ClassVar[float] = 0.12  # of the length scale

    @abstractmethod
    def tuning(self, regime: Regime) -> Tuning: ...

    @abstractmethod
    def momentum_residual(self, flow: Flow) -> Array: ...

    def constraints(self, flow: Flow) -> dict[str, Array]:
        """The other residuals of the papers' formulation, in primitive variables."""
        return {"continuity": flow.velocity.divergence}

    def prior(self, flow: Flow, upstream: Array, regime: Regime) -> Array | float:
        """A cost at each point that chooses among the flows that the equations allow.

        `upstream` is 1 ahead of the middle of the first body, and 0 elsewhere.
        """
        return 0.0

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
