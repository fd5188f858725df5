"""The terms of the loss, and the weights that balance them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.flow import Flow, squared
from flowmend.backend.models import Model, Regime
from flowmend.backend.models.base import sparse_cost
from flowmend.backend.network import Network, Weights
from flowmend.backend.sampling import Batch

Terms = dict[str, Array]
T = TypeVar("T")

CONDITIONS = ("data", "taps", "wall_normal", "wall_tangential", "wall_closure", "inlet", "prior")
DATA_WEIGHT_TIMES_VARIANCE = 0.1


class Parameters(NamedTuple):
    weights: Weights
    coefficients: Array  # one row: the logarithm of a factor on the viscosity, and λ - 1


class Constants(NamedTuple):
    """Numbers that differ between problems. As arguments, they need no new compilation."""

    stream: np.ndarray
    viscosity: np.ndarray
    variance: np.ndarray  # of the measurements; NaN to estimate it from the misfit


@dataclass(frozen=True)
class Loss:
    model: Model
    network: Network
    weighting: str
    priors: bool
    regime: Regime
    identify: tuple[str, ...]
    steady_inlet: bool

    def coefficients(self, trained: Array, constants: Constants) -> tuple[Array, Array]:
        viscosity = constants.viscosity * jnp.exp(trained[0, 0] * ("viscosity" in self.identify))
        return viscosity, 1 + trained[0, 1] * ("convection" in self.identify)

    def terms(self, parameters: Parameters, batch: Batch, constants: Constants) -> Terms:
        viscosity, convection = self.coefficients(parameters.coefficients, constants)

        def at(points: Array | np.ndarray, use: Callable[[Flow], T]) -> T:
            return self.network.apply(
                parameters.weights,
                points,
                lambda outputs: use(Flow(outputs, constants.stream, viscosity, convection)),
            )

        upstream = jnp.asarray(batch.interior.upstream)
        terms = at(batch.interior.points, lambda flow: self._equations(flow, upstream))
        points = jnp.concatenate([batch.probes.points, batch.wall.points, batch.taps.points])
        terms |= at(points, lambda flow: self._measurements(flow, batch))
        if self.steady_inlet and len(batch.inlet.points):
            terms["inlet"] = squared(at(batch.inlet.points, self.model.inlet_residual)).mean()
        sparse_wake = self.regime.free_stream and not self.regime.dense
        if sparse_wake and len(batch.inlet.points):
            # Few probes let the network invent shear layers ahead of a blunt body. So in a free
            # stream no vorticity enters, unless the probes insist.
            entering = at(batch.inlet.points, lambda flow: squared(flow.vorticity.value))
            terms["prior"] += sparse_cost(entering, 0.1).mean()
        return terms

    def _equations(self, flow: Flow, upstream: Array) -> Terms:
        names = (f"momentum_{axis}" for axis in flow.space)
        residuals = dict(zip(names, self.model.momentum_residual(flow), strict=True))
        if flow.primitive:
            residuals |= self.model.constraints(flow)
        terms = {name: squared(residual).mean() for name, residual in residuals.items()}
        if self.priors:
            terms["prior"] = jnp.mean(self.model.prior(flow, upstream, self.regime))
        return terms

    def _measurements(self, flow: Flow, batch: Batch) -> Terms:
        """Probes, wall points and taps share one pass, in that order."""
        probes, wall = len(batch.probes.points), len(batch.wall.points)
        on_wall = slice(probes, probes + wall)
        quantities = self.model.quantities(flow)
        found = jnp.stack([quantities[name][:probes] for name in self.model.measured])
        misfits = _mean_squares(found, batch.probes.values.T)
        terms = {"data": misfits.sum(), "variance": misfits[: len(flow.space)].mean()}
        if wall:
            slip = flow.velocity.value[:, on_wall]
            through = (slip * batch.wall.normals.T).sum(0)
            terms["wall_normal"] = squared(through).mean()
            terms["wall_tangential"] = squared(slip - through * batch.wall.normals.T).mean()
            terms["wall_closure"] = squared(self.model.fluctuations(flow)[..., on_wall]).mean()
        if len(batch.taps.points):
            pressure = flow.pressure.value[None, probes + wall :]
            terms["taps"] = _mean_squares(pressure, batch.taps.values.T).sum()
        return terms

    def start_balance(self, terms: Terms) -> Terms:
        """The state behind the weights: the weights themselves, or a running variance."""
        if self.weighting == "dynamic":
            return {name: jnp.float32(10 if name in CONDITIONS else 1) for name in terms}
        return {"variance": jnp.float32(0.1)}

    def next_balance(self, balance: Terms, terms: Terms) -> Terms:
        if self.weighting != "dynamic":
            return {"variance": 0.98 * balance["variance"] + 0.02 * terms["variance"]}
        equations = [
            value for name, value in terms.items() if name not in (*CONDITIONS, "variance")
        ]
        typical = jnp.stack(equations).mean()
        return {
            name: 0.7 * weight + 0.3 * jnp.maximum(1, terms[name] / typical)
            for name, weight in balance.items()
        }

    def total(self, terms: Terms, balance: Terms, constants: Constants, early: Array) -> Array:
        weights: dict[str, Array | float] = {}
        if self.weighting == "dynamic":
            weights |= balance
        elif self.weighting == "noise":
            weights |= self._noise_weights(balance["variance"], constants.variance, early)
        weights["variance"] = 0.0
        return jnp.stack([weights.get(name, 1.0) * term for name, term in terms.items()]).sum()

    def _noise_weights(
        self, misfit: Array, stated: np.ndarray, early: Array
    ) -> dict[str, Array | float]:
        tuning = self.model.tuning(self.regime)
        variance = jnp.where(jnp.isnan(stated), misfit, stated)
        settled = 1 / (1 / tuning.heaviest_data_weight + variance / DATA_WEIGHT_TIMES_VARIANCE)
        # An early misfit is not noise. Trusting it would let the network give up on the data.
        data = (
            settled ** (1 - early)
            * min(tuning.first_data_weight, tuning.heaviest_data_weight) ** early
        )
        wall = jnp.maximum(0.3 * data, 10)
        return {
            **{f"momentum_{axis}": tuning.momentum_weight for axis in self.network.space},
            "data": data,
            "taps": data,
            "wall_normal": wall,
            # The walls slip at first, so that their layers grow as after an impulsive start.
            # With no slip from the outset, the network wraps blunt bodies in dead fluid.
            "wall_tangential": wall * 1e-3**early,
        }


def _mean_squares(found: Array, measured: jax.typing.ArrayLike) -> Array:
    """For each quantity, over the points where it was measured."""
    known = ~jnp.isnan(measured)
    errors = jnp.where(known, found - jnp.nan_to_num(measured), 0)
    return (errors**2).sum(1) / jnp.maximum(known.sum(1), 1)
