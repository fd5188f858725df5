"""A term of the loss: its points, its cost there, and its weight."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.plan import Plan
from flowmend.backend.plan.tunings import Tuning
from flowmend.backend.shapes import Scalars

Columns = dict[str, Array]  # what is known at a term's points, with a row for each
Number = Array | float


class Stage(NamedTuple):
    """Where the training stands."""

    plan: Plan
    tuning: Tuning
    early: Number  # falls from 1 to 0 while the flow takes shape
    data_weight: Number = 1.0
    prior_weight: Number = 1.0
    wild: Number = 1e9  # the squared misfit beyond which a measurement is discounted


@dataclass(frozen=True)
class Term(ABC):
    points: ClassVar[str]  # the name of a pool in training/pools.py
    watched: ClassVar[bool] = False  # it is recorded, but is no part of the loss

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @abstractmethod
    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Array:
        """At each point, or already the mean over them."""

    def weight(self, stage: Stage) -> Number:
        return 1.0


@dataclass(frozen=True)
class Prior(Term):
    """It chooses among the flows that the equations allow. The tuning has its weight by name."""

    points = "interior"
    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return jnp.asarray(self.function(flow, at, stage))

    def weight(self, stage: Stage) -> Number:
        return stage.prior_weight * jnp.asarray(getattr(stage.tuning, self.name))


def sparse_cost(square: Scalars, scale: Number) -> Scalars:
    """Like `square` up to `scale` and nearly flat beyond, so that the data can overrule it."""
    return scale * jnp.log1p(square / scale)
