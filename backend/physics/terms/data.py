"""The misfit to the probes and the taps."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.physics.measurements import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Columns, Number, Stage, Term, sparse_cost


@dataclass(frozen=True)
class Data(Term):
    """A wild probe is discounted as a whole."""

    points = "probes"
    model: Model
    measurements: tuple[Measurement, ...]

    def squares(self, flow: Flow, at: Columns) -> Array:
        """A row for each measurement, weighted by the trust in each value."""
        found = jnp.stack([own.read(self.model, flow) for own in self.measurements])
        return at["trust"].T * (found - at["values"].T) ** 2

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Array:
        weights = jnp.array([own.weight(stage) for own in self.measurements])
        return sparse_cost(weights @ self.squares(flow, at), stage.wild).sum() / _count(at)

    def weight(self, stage: Stage) -> Number:
        return stage.data_weight


@dataclass(frozen=True)
class Variance(Data):
    """Of one component of the velocity, without the wild probes."""

    watched = True

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Array:
        rows = jnp.array([i for i, own in enumerate(self.measurements) if own.of_velocity])
        square = self.squares(flow, at)[rows].sum(0)
        tame = square / (1 + (square / stage.wild) ** 2)
        return tame.sum() / jnp.maximum((at["trust"][:, rows] > 0).sum(), 1)


@dataclass(frozen=True)
class Taps(Term):
    points = "taps"

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Array:
        squares = at["trust"].T * (flow.pressure.value - at["values"].T) ** 2
        return squares.sum() / _count(at)

    def weight(self, stage: Stage) -> Number:
        return stage.data_weight


def _count(at: Columns) -> Array:
    """Of the points at which anything was measured."""
    return jnp.maximum((at["trust"] > 0).any(1).sum(), 1)
