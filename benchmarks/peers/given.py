"""What the peers on JAX are given: a task, a network like Flowmend's, and a clock.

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

AXES, SPACE = TASK["probes"].shape[1], len(TASK["stream"])


def initial_layers(outputs):
    rng, sizes = np.random.default_rng(0), (AXES, *OPTIONS["widths"], outputs)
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
    layers[0][SPACE:AXES] *= 0.6
    layers[-1] *= 0.1
    return list(map(jnp.asarray, layers))


def network(layers, x):
    h = jnp.sin((x - TASK["centre"]) @ layers[0][:-1] + layers[0][-1])
    for layer in layers[1:-1]:
        h = jnp.tanh(h @ layer[:-1] + layer[-1])
    return h @ layers[-1][:-1] + layers[-1][-1]


def along(function, axis):
    return lambda x: jax.jvp(function, (x,), (jnp.eye(AXES, dtype=x.dtype)[axis],))[1]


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

    def save(self, results):
        evaluate = jax.jit(results)
        found = [evaluate(*parameters) for _, parameters in self.snapshots]
        columns = {name: [own[name] for own in found] for name in found[0]}
        np.savez(sys.argv[2], seconds=[seconds for seconds, _ in self.snapshots], **columns)
