"""Flowmend's stream function, equations and main priors for a plane flow, in plain JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from given import AXES, OPTIONS, TASK, along, network

MODEL = str(TASK["model"])
OUTPUTS = {"forcing": 4, "stresses": 5, "unsteady": 2}[MODEL]
# The square roots of the weights
MOMENTUM = {"forcing": 1.7, "stresses": 5.0, "unsteady": 1.0}[MODEL]
DATA = OPTIONS.get("data", {"forcing": 5.0, "stresses": 10.0, "unsteady": 1.2}[MODEL])
SCALE = DATA * np.array([1, 1, 3, 3, 3])[: TASK["values"].shape[1]]


def fields(layers, x):
    """u, v, the closure, and last the pressure."""
    (out, d_x), d_y = (
        jax.jvp(lambda x: network(layers, x), (x,), (jnp.eye(AXES)[0],)),
        along(lambda x: network(layers, x), 1)(x),
    )
    velocity = jnp.array([d_y[0], -d_x[0]]) + TASK["stream"]
    return jnp.concatenate([velocity, out[2:] * (0.1 if MODEL == "stresses" else 1), out[1:2]])


def measured(layers, x):
    return SCALE * fields(layers, x)[: len(SCALE)]


def on_wall(layers, x):
    """The last two entries of `x` are the normal. A turbulent wall lets the fluid slip."""
    found = fields(layers, x[:AXES])
    if MODEL == "stresses":
        return DATA / 2 * (found[:2] @ x[AXES:])[None]
    return jnp.concatenate([DATA / 2 * found[:2], found[2:4]])


def coefficients(trained):
    if MODEL == "unsteady":
        return 0.01 * jnp.exp(trained[0, 0] + 0.5), 1 + trained[0, 1]  # starts 65 % off
    return TASK["viscosity"], 1.0


def residuals(layers, trained, x):
    def at(x):
        return fields(layers, x)

    nu, convection = coefficients(trained)
    f, (f_x, f_y) = at(x), (along(at, axis)(x) for axis in (0, 1))
    laplacian = sum(along(along(at, axis), axis)(x) for axis in (0, 1))
    momentum = convection * (f[0] * f_x[:2] + f[1] * f_y[:2]) - nu * laplacian[:2]
    momentum += jnp.array([f_x[-1], f_y[-1]])
    if MODEL == "unsteady":
        return MOMENTUM * (momentum + along(at, 2)(x)[:2])
    if MODEL == "stresses":
        return MOMENTUM * (momentum + f_x[2:4] + f_y[3:5])
    vorticity = f_x[1] - f_y[0]
    sparse = 0.1 * vorticity / (1 + vorticity**2 / 0.01) ** 0.35
    return jnp.concatenate(
        [MOMENTUM * (momentum - f[2:4]), 1.7 * (x[0] < 0) * f[2:4], sparse[None]]
    )


def results(layers, trained):
    def at(x):
        return fields(layers, x)

    found = jax.vmap(at)(TASK["points"])
    vorticity = jax.vmap(lambda x: along(at, 0)(x)[1] - along(at, 1)(x)[0])(TASK["surface"])
    scalars = dict(zip(("viscosity", "convection"), coefficients(trained), strict=True))
    columns = {"u": 0, "v": 1, "uv": -3, "p": -1}
    return {name: found[:, i] for name, i in columns.items()} | {"vorticity": vorticity} | scalars
