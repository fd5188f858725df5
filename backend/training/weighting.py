"""The weights of the loss's terms: Flowmend's own, which follow the noise, and the papers'."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.physics.models.base import Tuning

Terms = dict[str, Array]
Weights = Mapping[str, jax.typing.ArrayLike]  # 1 for a term that is not named

WATCHED = ("variance", "residual")  # terms that are no part of the loss
DATA_WEIGHT_TIMES_VARIANCE = 0.1
WILD = 5.0  # deviations of the noise, beyond which a misfit is discounted
LEAST_WILD = 0.05  # of the speed


class Constants(NamedTuple):
    """Numbers that differ between problems. As arguments, they need no new compilation."""

    poles: np.ndarray
    stream: np.ndarray
    viscosity: np.ndarray
    frequency: np.ndarray
    variance: np.ndarray  # of the measurements, as stated; 0 if it is not
    prior_weight: np.ndarray


@dataclass(frozen=True)
class Equal:
    """`balance` is the state behind the weights, and `early` falls from 1 to 0."""

    published: ClassVar[bool] = True  # a paper's: Adam on one fixed batch, and no priors

    def start(self, names: Iterable[str]) -> Terms:
        return {}

    def next(self, balance: Terms, terms: Terms) -> Terms:
        return balance

    def weights(self, balance: Terms, constants: Constants, early: Array) -> Weights:
        return balance

    def wild(self, balance: Terms, constants: Constants, early: Array) -> Array | float:
        """The squared misfit beyond which a measurement is discounted."""
        return 1e9


@dataclass(frozen=True)
class Dynamic(Equal):
    def start(self, names: Iterable[str]) -> Terms:
        return {name: jnp.float32(1 if _is_equation(name) else 10) for name in names}

    def next(self, balance: Terms, terms: Terms) -> Terms:
        typical = jnp.stack([term for name, term in terms.items() if _is_equation(name)]).mean()
        return {
            name: 0.7 * weight + 0.3 * jnp.maximum(1, terms[name] / typical)
            for name, weight in balance.items()
        }


def _is_equation(name: str) -> bool:
    return name.startswith(("momentum", "continuity", "solenoidal"))


@dataclass(frozen=True)
class ByNoise(Equal):
    """Until the flow has taken shape, a large misfit is the network's fault and not noise."""

    published: ClassVar[bool] = False
    tuning: Tuning

    def start(self, names: Iterable[str]) -> Terms:
        return {"variance": jnp.float32(0.1)}

    def next(self, balance: Terms, terms: Terms) -> Terms:
        return {"variance": 0.98 * balance["variance"] + 0.02 * terms["variance"]}

    def wild(self, balance: Terms, constants: Constants, early: Array) -> Array:
        variance = jnp.maximum(balance["variance"], constants.variance)
        return jnp.power(WILD**2 * variance + LEAST_WILD**2, 1 - early) * 4.0**early

    def weights(self, balance: Terms, constants: Constants, early: Array) -> Weights:
        tuning, variance = self.tuning, jnp.maximum(balance["variance"], constants.variance)
        settled = 1 / (1 / tuning.heaviest_data_weight + variance / DATA_WEIGHT_TIMES_VARIANCE)
        first = min(tuning.first_data_weight, tuning.heaviest_data_weight)
        data = settled ** (1 - early) * first**early
        wall = jnp.maximum(0.3 * data, 10)
        return {
            "momentum": tuning.momentum_weight,
            "data": data,
            "taps": data,
            "prior": constants.prior_weight,
            "leak": tuning.leak_weight * constants.prior_weight,
            "wave": 3 * early,
            "wall_normal": wall * tuning.through_wall,
            # The walls slip at first, so that their layers grow as after an impulsive start.
            # With no slip from the outset, the network wraps blunt bodies in dead fluid.
            "wall_tangential": wall * 1e-3**early,
        }
