"""The Navier-Stokes equations in a volume, steady or not, in plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from given import AXES, OPTIONS, TASK, along, network

OUTPUTS = 4
SCALE = np.full(3, OPTIONS["data"])  # like the other weights, a square root
if len(TASK["wall"]):  # the body is an ellipsoid about the origin, so x.FORM.x is 1 on it
    corners = TASK["wall"][:500, :3]
    products = np.einsum("ni,nj->nij", corners, corners).reshape(-1, 9)
    FORM = np.linalg.lstsq(products, np.ones(len(corners)), rcond=1e-8)[0].reshape(3, 3)


def height(x):
    """Over the body, in its own radii."""
    return jnp.sqrt((x[:, None] * FORM * x).sum()) - 1


def fields(layers, x):
    """u, v, w and the pressure."""
    out = network(layers, x)
    no_slip = jnp.tanh(height(x) / OPTIONS["layer"]) if len(TASK["wall"]) else 1
    return jnp.concatenate([no_slip * (out[:3] + TASK["stream"]), out[3:]])


def measured(layers, x):
    return SCALE * fields(layers, x)[:3]


def residuals(layers, _, x):
    def at(x):
        return fields(layers, x)

    pairs = [jax.jvp(along(at, i), (x,), (jnp.eye(AXES)[i],)) for i in range(3)]
    gradient, laplacian = jnp.stack([first for first, _ in pairs]), sum(own for _, own in pairs)
    convection = sum(at(x)[i] * gradient[i, :3] for i in range(3))
    momentum = convection + gradient[:, 3] - TASK["viscosity"] * laplacian[:3]
    if AXES > 3:
        momentum += along(at, 3)(x)[:3]
    found = jnp.append(momentum, OPTIONS["mass"] * jnp.trace(gradient))
    if "oncoming" in OPTIONS:  # Flowmend's prior: without it, dead fluid gathers ahead of the nose
        free = (x[0] < 0) * jnp.clip(height(x) / 0.3 - 1.3, 0, 1)
        vorticity = (gradient[:, :3] - gradient[:, :3].T)[(1, 2, 0), (2, 0, 1)]
        found = jnp.append(found, OPTIONS["oncoming"] * free * vorticity)
    return found


def results(layers, _):
    return dict(zip("uvwp", jax.vmap(lambda x: fields(layers, x))(TASK["points"]).T, strict=True))
