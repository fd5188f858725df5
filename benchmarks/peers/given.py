"""What both peers are given: a task, and Flowmend's network, equations and priors in plain JAX.

Run in a peer's own environment, which has no Flowmend.
"""

import json
import sys
import time
from itertools import pairwise

STARTED = time.perf_counter()

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

TASK = dict(np.load(sys.argv[1]))
OPTIONS = json.loads(sys.argv[3])
jax.config.update("jax_enable_x64", OPTIONS.get("double", False))

MODEL = str(TASK["model"])
AXES = TASK["probes"].shape[1]
OUTPUTS = {"forcing": 4, "stresses": 5, "unsteady": 2}[MODEL]
# The square roots of the weights
MOMENTUM = {"forcing": 1.7, "stresses": 5.0, "unsteady": 1.0}[MODEL]
DATA = OPTIONS.get("data", {"forcing": 5.0, "stresses": 10.0, "unsteady": 1.2}[MODEL])
SCALE = DATA * np.array([1, 1, 3, 3, 3])[: TASK["values"].shape[1]]


def initial_layers():
    rng, sizes = np.random.default_rng(0), (AXES, *OPTIONS["widths"], OUTPUTS)
    layers = [
        np.vstack([rng.normal(0, (2 / (m + n)) ** 0.5, (m, n)), np.zeros(n)])
        for m, n in pairwise(sizes)
    ]
    layers[0] = np.vstack(
        [
            rng.normal(0, OPTIONS.get("wavenumber", 1), (AXES, sizes[1])),
            rng.uniform(-3, 3, sizes[1]),
        ]
    )
    layers[0][2:AXES] *= 0.6
    layers[-1] *= 0.1
    return list(map(jnp.asarray, layers))


def network(layers, x):
    h = jnp.sin((x - TASK["centre"]) @ layers[0][:-1] + layers[0][-1])
    for layer in layers[1:-1]:
        h = jnp.tanh(h @ layer[:-1] + layer[-1])
    return h @ layers[-1][:-1] + layers[-1][-1]


def along(function, axis):
    return lambda x: jax.jvp(function, (x,), (jnp.eye(AXES, dtype=x.dtype)[axis],))[1]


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


class Record:
    """Snapshots at growing intervals. The clock counts neither their evaluation nor compiling."""

    def __init__(self):
        self.snapshots, self.next, self.compiling = [], 0.0, 0.0
        jax.monitoring.register_event_duration_secs_listener(self._heard)

    def _heard(self, event, seconds, **_):
        self.compiling += seconds * event.endswith("backend_compile_duration")

    @property
    def seconds(self):
        return time.perf_counter() - STARTED - self.compiling

    @property
    def due(self):
        return self.seconds >= min(self.next, OPTIONS["seconds"])

    def keep(self, layers, trained):
        self.snapshots.append((self.seconds, jax.device_get((layers, trained))))
        self.next = 1.15 * self.seconds

    def save(self):
        @jax.jit
        def evaluate(layers):
            def vorticity(x):
                return (
                    along(lambda x: fields(layers, x), 0)(x)[1]
                    - along(lambda x: fields(layers, x), 1)(x)[0]
                )

            return jax.vmap(lambda x: fields(layers, x))(TASK["points"]), jax.vmap(vorticity)(
                TASK["surface"]
            )

        found = [evaluate(layers) for _, (layers, _) in self.snapshots]
        np.savez(
            sys.argv[2],
            seconds=[seconds for seconds, _ in self.snapshots],
            fields=[own for own, _ in found],
            vorticity=[own for _, own in found],
            coefficients=[coefficients(trained) for _, (_, trained) in self.snapshots],
        )
