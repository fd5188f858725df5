"""scipy's L-BFGS-B in double precision, on one fixed batch."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from scipy.optimize import minimize

from flowmend.backend.loss import Constants, Loss, Parameters, Terms
from flowmend.backend.sampling import Batch


def polish(
    loss: Loss,
    start: list[Parameters],
    balances: list[Terms],
    batches: list[Batch],
    constants: Constants,
    iterations: int,
    after_iteration: Callable[[list[Parameters], list[Terms]], bool],
) -> str:
    """Improve all networks at once, with shared coefficients, and say why it ended."""

    def objective(parameters: Parameters, balance: Terms, batch: Batch) -> tuple[Array, Terms]:
        terms = loss.terms(parameters, batch, constants)
        total = loss.total(terms, balance, constants, jnp.zeros(()))
        return total, terms | {"loss": total}

    with jax.enable_x64(True):
        batches = _as(np.float64, batches)
        flat, unravel = ravel_pytree(
            _as(np.float64, ([own.weights for own in start], start[0].coefficients))
        )
        gradient_of = jax.jit(jax.grad(objective, has_aux=True))
        latest: list[Terms] = []

        def split(vector: np.ndarray) -> list[Parameters]:
            weights, coefficients = unravel(jnp.asarray(vector))
            return [Parameters(own, coefficients) for own in weights]

        def value_and_gradient(vector: np.ndarray) -> tuple[float, np.ndarray]:
            gradients, terms = zip(*map(gradient_of, split(vector), balances, batches), strict=True)
            latest[:] = terms
            joined = [g.weights for g in gradients], sum(g.coefficients for g in gradients)
            return sum(float(own["loss"]) for own in terms), np.asarray(ravel_pytree(joined)[0])

        def callback(vector: np.ndarray) -> None:
            parameters = _as(np.float32, split(vector))
            with jax.enable_x64(False):
                if after_iteration(parameters, latest):
                    raise StopIteration

        result = minimize(
            value_and_gradient,
            np.asarray(flat),
            jac=True,
            method="L-BFGS-B",
            callback=callback,
            options={
                "maxiter": iterations,
                "maxcor": 50,
                "ftol": np.finfo(float).eps,
                "gtol": 1e-10,
            },
        )
    return f"L-BFGS-B: {result.message.lower()}"


def _as(dtype: type, tree: Any) -> Any:
    return jax.tree.map(lambda array: np.asarray(array, dtype), tree)
