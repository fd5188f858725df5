"""The terms of the loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.network import Network, Weights
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.models.base import Tuning, sparse_cost
from flowmend.backend.physics.regime import Regime
from flowmend.backend.training.sampling import Batch, Boundary, Interior, Measured
from flowmend.backend.training.weighting import WATCHED, Constants, Equal, Terms

T = TypeVar("T")

COEFFICIENTS = ("viscosity", "convection", "frequency")
LARGE_RESIDUAL = 0.1
SMALL_LEAK = 3e-3  # a weighted cost, beyond which the probes may overrule continuity


class Parameters(NamedTuple):
    weights: Weights
    coefficients: Array  # one row, of changes to the constants: logarithmic, except for λ


@dataclass(frozen=True)
class Loss:
    model: Model
    network: Network
    weighting: Equal
    regime: Regime
    measured: tuple[str, ...]
    trained: tuple[str, ...]  # coefficients

    @property
    def tuning(self) -> Tuning:
        return self.model.tuning(self.regime)

    def coefficients(self, changes: Any, constants: Constants, xp: Any = jnp) -> dict[str, Any]:
        nu, convection, frequency = changes[0] * np.isin(COEFFICIENTS, self.trained)
        return {
            "viscosity": constants.viscosity * xp.exp(nu),
            "convection": 1 + convection,
            "frequency": constants.frequency * xp.exp(frequency),
        }

    def terms(
        self,
        parameters: Parameters,
        batch: Batch,
        constants: Constants,
        balance: Terms,
        early: Array,
    ) -> Terms:
        coefficients = self.coefficients(parameters.coefficients, constants)

        def at(points: Array | np.ndarray, use: Callable[[Flow], T]) -> T:
            return self.network.with_poles(constants.poles).apply(
                parameters.weights,
                points,
                lambda outputs: use(Flow(outputs, constants.stream, **coefficients)),
            )

        wild = self.weighting.wild(balance, constants, early)
        terms = at(batch.interior.points, lambda flow: self._equations(flow, batch.interior, early))
        points = jnp.concatenate([batch.probes.points, batch.wall.points, batch.taps.points])
        terms |= at(points, lambda flow: self._measurements(flow, batch, wild))
        if len(batch.inlet.points):
            terms["inlet"] = squared(at(batch.inlet.points, self.model.inlet_residual)).mean()
        return terms

    def _enstrophy(self, flow: Flow) -> Array:
        parts = (own for own in (flow, self.model.oscillation(flow)) if own)
        return jnp.stack([squared(own.vorticity.value) for own in parts]).sum(0)

    def _equations(self, flow: Flow, interior: Interior, early: Array) -> Terms:
        momentum = self.model.momentum_residual(flow)
        terms = {"residual": squared(momentum * interior.regularity).mean()}
        if self.weighting.published:
            residuals = {f"momentum_{axis}": momentum[i] for i, axis in enumerate(flow.space)}
            residuals |= self.model.constraints(flow) if flow.primitive else {}
            return terms | {name: squared(own).mean() for name, own in residuals.items()}
        upstream = jnp.asarray(interior.upstream)
        square = squared(momentum * self.model.emphasis(flow, upstream) * interior.regularity)
        # Large residuals count only by their size, or the few at corners would drown the others.
        terms["momentum"] = jnp.mean(2 * square / (1 + jnp.sqrt(1 + square / LARGE_RESIDUAL**2)))
        terms["prior"] = jnp.mean(self.model.prior(flow, upstream, self.regime))
        if self.regime.free_stream and not self.regime.dense and not self.model.unsteady:
            # Few probes let the network invent shear layers ahead of a blunt body. So a free
            # stream has no vorticity, unless the probes still insist once it has taken shape.
            cost = sparse_cost(self._enstrophy(flow), 0.1 * 100**early)
            terms["oncoming"] = 10 * jnp.mean(interior.oncoming * cost)
        if modes := self.model.oscillation(flow):
            terms["wave"] = squared(modes.outputs["psi"].value[:2] - interior.wave.T).mean()
        if flow.leaks:
            terms["leak"] = sparse_cost(
                flow.velocity.divergence**2, SMALL_LEAK / self.tuning.leak_weight
            ).mean()
        return terms

    def _measurements(self, flow: Flow, batch: Batch, wild: Array | float) -> Terms:
        """Probes, wall points and taps share one pass, in that order."""
        probes, wall = len(batch.probes.points), len(batch.wall.points)
        quantities = self.model.quantities(flow)
        found = jnp.stack([quantities[name][:probes] for name in self.measured])
        squares, count = _squares(found, batch.probes)
        # With uv counted for vu too, the stresses' misfit does not depend on the flow's direction.
        stress = self.tuning.stress_weight
        times = jnp.array(
            [{"uu": stress, "uv": 2 * stress, "vv": stress}.get(n, 1.0) for n in self.measured]
        )
        of_velocity = squares[: len(flow.space)].sum(0)
        tame = of_velocity / (1 + (of_velocity / wild) ** 2)
        terms = {
            "data": sparse_cost(times @ squares, wild).sum() / count,
            "variance": tame.sum() / (count * len(flow.space)),
        }
        if wall:
            terms |= self._walls(flow, batch.wall, slice(probes, probes + wall), wild)
        if len(batch.taps.points):
            squares, count = _squares(flow.pressure.value[None, probes + wall :], batch.taps)
            terms["taps"] = squares.sum() / count
        return terms

    def _walls(self, flow: Flow, wall: Boundary, rows: slice, wild: Array | float) -> Terms:
        normal = wall.normals.T[:, None]
        slip = (flow.velocity.value[:, rows] - wall.velocity.T)[:, None]
        if modes := self.model.oscillation(flow):
            slip = jnp.concatenate([slip, modes.velocity.value[..., rows]], 1)
        through = (slip * normal).sum(0)
        # Where the probes contradict a wall, its outline may be what is wrong.
        terms = {
            "wall_normal": sparse_cost(squared(through), 4 * wild),
            "wall_tangential": wall.grip * sparse_cost(squared(slip - through * normal), 4 * wild),
            "wall_closure": wall.grip * squared(self.model.fluctuations(flow)[..., rows]),
        }
        if self.regime.slip:
            traction = (flow.strain[..., rows] * normal).sum(0)
            shear = traction - (traction * wall.normals.T).sum(0) * wall.normals.T
            terms["wall_shear"] = wall.free * squared(shear)
        return {name: term.mean() for name, term in terms.items()}

    def total(self, terms: Terms, balance: Terms, constants: Constants, early: Array) -> Array:
        weights = self.weighting.weights(balance, constants, early)
        counted = (name for name in terms if name not in WATCHED)
        return jnp.stack([terms[name] * weights.get(name, 1.0) for name in counted]).sum()


def _squares(found: Array, measured: Measured) -> tuple[Array, Array]:
    """Squared misfits, weighted by the trust in each value, and how many points have any."""
    squares = measured.trust.T * (found - measured.values.T) ** 2
    return squares, jnp.maximum((measured.trust > 0).any(1).sum(), 1)
