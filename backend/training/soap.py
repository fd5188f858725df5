"""SOAP (Vyas et al. 2024): Adam in the eigenbases of Shampoo's two factors.

The equations make narrow valleys, along which SOAP alone creeps. So its steps are followed by a
long memory of themselves, in which the swings across a valley cancel and the drift adds up.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import sequential_vmap

from flowmend.backend.plan.training import Soap
from flowmend.backend.runtime.programs import storable
from flowmend.backend.training.optimiser import Optimiser

TINY = 1e-30


@storable
class Moments(NamedTuple):
    """The statistics of one matrix's gradient. All but the drift are held in the current bases."""

    mean: Array
    square: Array
    left_factor: Array
    right_factor: Array
    left_basis: Array
    right_basis: Array
    drift: Array


@dataclass(frozen=True)
class DriftingSoap(Optimiser):
    """For a tree of matrices."""

    plan: Soap

    def start(self, parameters: Any) -> list[Moments]:
        return list(map(_start, jax.tree.leaves(parameters)))

    def directions(self, gradients: Any, state: list[Moments], step: Array) -> tuple[Any, Any]:
        plan, (leaves, tree) = self.plan, jax.tree.flatten(gradients)
        gain = plan.drift_gain * jnp.minimum(1, step / plan.drift_onset)
        directions, moments, share = [], [], 1 / plan.drift_steps
        for old, gradient in zip(state, leaves, strict=True):
            m = _accumulate(old, gradient, step, plan)
            direction = _direction(m, step, plan)
            m = m._replace(drift=share * direction + (1 - share) * m.drift)
            # Where every step agrees with the last, the whole gain would throw the weights away.
            most = plan.most_drift / jnp.sqrt((m.drift**2).mean() + TINY)
            directions.append(direction + jnp.minimum(gain, most) * m.drift)
            moments.append(m)
        return jax.tree.unflatten(tree, directions), moments

    @property
    def period(self) -> int:
        return self.plan.period

    def renewed(self, state: list[Moments]) -> list[Moments]:
        factors = [f for m in state for f in (m.left_factor, m.right_factor)]
        factors = [f / (jnp.trace(f) + TINY) for f in factors]
        # On a CPU, a batched eigh waits for XLA's own threads, and two trainings side by side then
        # block each other for good.
        turns = jax.lax.platform_dependent(
            cpu=lambda: [sequential_vmap(lambda f: jnp.linalg.eigh(f)[1])(f) for f in factors],
            default=lambda: _eigenvectors_at_once(factors),
        )
        return list(map(_rebase, state, turns[::2], turns[1::2]))


def _start(matrix: Array) -> Moments:
    left, right = (jnp.eye(size, dtype=matrix.dtype) for size in matrix.shape)
    return Moments(0 * matrix, 0 * matrix, 0 * left, 0 * right, left, right, 0 * matrix)


def _accumulate(m: Moments, gradient: Array, step: Array, plan: Soap) -> Moments:
    g = m.left_basis.T @ gradient @ m.right_basis
    # One point in a sharp spot would otherwise be felt for as long as the drift lasts.
    known = (step > plan.clipped_from) & (m.square > 0)
    limit = jnp.where(known, plan.clip * jnp.sqrt(m.square), jnp.inf)
    g = jnp.clip(g, -limit, limit)
    square = plan.memory * m.square + (1 - plan.memory) * g**2
    # Each factor sees the gradient whitened by the other one, as in KL-Shampoo.
    # Adam's second moment stands in for their eigenvalues.
    share = (square + TINY) / (square + TINY).mean()
    rows = (share / share.mean(0)).mean(1, keepdims=True)
    columns = (share / rows).mean(0)
    for_left, for_right = g / jnp.sqrt(columns + 1e-7), g / jnp.sqrt(rows + 1e-7)
    return m._replace(
        mean=plan.momentum * m.mean + (1 - plan.momentum) * g,
        square=square,
        left_factor=plan.factor_memory * m.left_factor + for_left @ for_left.T,
        right_factor=plan.factor_memory * m.right_factor + for_right.T @ for_right,
    )


def _direction(m: Moments, step: Array, plan: Soap) -> Array:
    size = jnp.sqrt(m.square / (1 - plan.memory**step)) + 1e-12
    direction = m.mean / (1 - plan.momentum**step) / size
    if len(direction) > 1:
        # Small gradients mark flat directions. Newton would stride further there than Adam does.
        stride = 1 / jnp.sqrt(jnp.sqrt(size / size.mean() + 1e-6))
        direction *= stride / jnp.sqrt((stride**2).mean())
    return m.left_basis @ direction @ m.right_basis.T


def _eigenvectors_at_once(factors: list[Array]) -> list[Array]:
    """Smaller factors are filled up with eigenvalues above their own, which therefore come last."""
    size = max(map(len, factors))
    filled = [(2 * jnp.eye(size, dtype=f.dtype)).at[: len(f), : len(f)].set(f) for f in factors]
    vectors = jnp.linalg.eigh(jnp.stack(filled))[1]
    return [own[: len(f), : len(f)] for own, f in zip(vectors, factors, strict=True)]


def _rebase(m: Moments, left: Array, right: Array) -> Moments:
    return m._replace(
        mean=left.T @ m.mean @ right,
        square=(left**2).T @ m.square @ right**2,
        left_factor=left.T @ m.left_factor @ left,
        right_factor=right.T @ m.right_factor @ right,
        left_basis=_orthogonal(m.left_basis @ left),
        right_basis=_orthogonal(m.right_basis @ right),
    )


def _orthogonal(basis: Array) -> Array:
    """One Newton-Schulz step, so that rounding does not pile up over many rotations."""
    return 1.5 * basis - 0.5 * basis @ (basis.T @ basis)
