"""SOAP (Vyas et al. 2024): Adam in the eigenbases of Shampoo's two factors."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.custom_batching import sequential_vmap


class Moments(NamedTuple):
    """The statistics of one matrix's gradient, all held in the current bases."""

    mean: Array
    square: Array
    left_factor: Array
    right_factor: Array
    left_basis: Array
    right_basis: Array


def scale_by_soap(b1: float, b2: float) -> Any:
    """An optax transformation for a tree of matrices. `update` takes the `step`, counted from 1.

    The caller has its state `rebased` now and then. As a branch within each step, that would make
    a GPU wait for the host.
    """

    def init(parameters: Any) -> list[Moments]:
        return list(map(_start, jax.tree.leaves(parameters)))

    def update(gradients: Any, state: list[Moments], _: Any = None, *, step: Array) -> Any:
        leaves, tree = jax.tree.flatten(gradients)
        moments = [_accumulate(*pair, b1, b2) for pair in zip(state, leaves, strict=True)]
        unbias = jnp.sqrt(1 - b2**step) / (1 - b1**step)
        directions = [
            m.left_basis @ (unbias * m.mean / (jnp.sqrt(m.square) + 1e-12)) @ m.right_basis.T
            for m in moments
        ]
        return jax.tree.unflatten(tree, directions), moments

    return optax.GradientTransformationExtraArgs(init, update)


def _start(matrix: Array) -> Moments:
    left, right = (jnp.eye(size, dtype=matrix.dtype) for size in matrix.shape)
    return Moments(0 * matrix, 0 * matrix, 0 * left, 0 * right, left, right)


def _accumulate(m: Moments, gradient: Array, b1: float, b2: float) -> Moments:
    g = m.left_basis.T @ gradient @ m.right_basis
    square = b2 * m.square + (1 - b2) * g**2
    # Each factor sees the gradient whitened by the other one, as in KL-Shampoo.
    # Adam's second moment stands in for their eigenvalues.
    share = (square + 1e-30) / (square + 1e-30).mean()
    rows = (share / share.mean(0)).mean(1, keepdims=True)
    columns = (share / rows).mean(0)
    for_left, for_right = g / jnp.sqrt(columns + 1e-7), g / jnp.sqrt(rows + 1e-7)
    return m._replace(
        mean=b1 * m.mean + (1 - b1) * g,
        square=square,
        left_factor=b2 * m.left_factor + for_left @ for_left.T,
        right_factor=b2 * m.right_factor + for_right.T @ for_right,
    )


def rebased(moments: list[Moments]) -> list[Moments]:
    factors = [f / (jnp.trace(f) + 1e-30) for m in moments for f in (m.left_factor, m.right_factor)]
    # On a CPU, a batched eigh waits for XLA's own threads, and two trainings side by side then
    # block each other for good.
    turns = jax.lax.platform_dependent(
        cpu=lambda: [sequential_vmap(lambda f: jnp.linalg.eigh(f)[1])(f) for f in factors],
        default=lambda: _eigenvectors_at_once(factors),
    )
    return list(map(_rebase, moments, turns[::2], turns[1::2]))


def _eigenvectors_at_once(factors: list[Array]) -> list[Array]:
    """Smaller factors are filled up with eigenvalues above their own, which therefore come last."""
    size = max(map(len, factors))
    filled = [(2 * jnp.eye(size, dtype=f.dtype)).at[: len(f), : len(f)].set(f) for f in factors]
    vectors = jnp.linalg.eigh(jnp.stack(filled))[1]
    return [own[: len(f), : len(f)] for own, f in zip(vectors, factors, strict=True)]


def _rebase(m: Moments, left: Array, right: Array) -> Moments:
    return Moments(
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
