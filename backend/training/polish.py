"""scipy's L-BFGS-B in double precision, on one fixed batch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from scipy.optimize import minimize

from flowmend.backend.training.loss import COEFFICIENTS, Constants, Loss, Parameters
from flowmend.backend.training.sampling import Batch
from flowmend.backend.training.weighting import Costs


def polish(
    loss: Loss,
    start: list[Parameters],
    balances: list[Costs],
    batches: list[Batch],
    constants: list[Constants],
    windows: int,
    iterations: int,
    after_iteration: Callable[[list[Parameters], list[Costs]], bool],
) -> str:
    """Improve all networks at once, and say why it ended. Windows share their coefficients."""
    with jax.enable_x64(True):
        batches = _as(np.float64, batches)
        flat, unravel = ravel_pytree(
            _as(
                np.float64,
                ([own.weights for own in start], [own.coefficients for own in start[::windows]]),
            )
        )
        gradient_of = partial(jax.jit(jax.grad(loss, has_aux=True)), early=jnp.zeros(()))
        latest: list[Costs] = []

        def split(vector: np.ndarray) -> list[Parameters]:
            weights, coefficients = unravel(jnp.asarray(vector))
            return [Parameters(own, coefficients[i // windows]) for i, own in enumerate(weights)]

        def value_and_gradient(vector: np.ndarray) -> tuple[float, np.ndarray]:
            gradients, terms = zip(
                *map(gradient_of, split(vector), batches, constants, balances), strict=True
            )
            latest[:] = terms
            shared = np.reshape(
                [g.coefficients for g in gradients], (-1, windows, len(COEFFICIENTS))
            ).sum(1)
            joined = [g.weights for g in gradients], shared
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
