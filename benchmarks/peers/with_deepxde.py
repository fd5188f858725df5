"""DeepXDE on its JAX backend, with small fresh batches. See race.py and race_volumes.py."""

import os
import sys
from importlib import import_module
from pathlib import Path

import given
import jax
import jax.numpy as jnp
import numpy as np
import optax
from given import OPTIONS, TASK

os.environ["DDE_BACKEND"] = "jax"
sys.path.append(str(Path(__file__).resolve().parents[2]))  # Flowmend is not installed here

import deepxde as dde

from flowmend.backend.plan.training import Schedule, Soap
from flowmend.backend.training.soap import DriftingSoap

equations = import_module("volume" if given.SPACE == 3 else "plane")


class Net:
    """DeepXDE asks a net for its outputs at the batch. Here the loss does that itself."""

    regularizer = auxiliary_vars = None

    def init(self, *_):
        return {"layers": given.initial_layers(equations.OUTPUTS), "trained": jnp.zeros((1, 2))}

    def apply(self, parameters, inputs, training):
        return parameters


class Batches(dde.data.Data):
    rng = np.random.default_rng(0)

    pools = (TASK["interior"], TASK["wall"], np.c_[TASK["probes"], TASK["values"]])
    sizes = (OPTIONS["batch"], 64, OPTIONS.get("probes", 256))

    def train_next_batch(self, batch_size=None):
        return [
            pool[self.rng.integers(0, len(pool), size)] if len(pool) > size else pool
            for pool, size in zip(self.pools, self.sizes, strict=True)
        ], None

    test = train_next_batch

    def losses(self, targets, outputs, loss_fn, inputs, model, aux=None):
        layers, (interior, wall, probes) = outputs["layers"], inputs
        parts = [
            jax.vmap(lambda x: equations.residuals(layers, outputs["trained"], x))(interior),
            jax.vmap(lambda x: equations.measured(layers, x))(probes[:, : given.AXES])
            - equations.SCALE * probes[:, given.AXES :],
        ]
        if len(wall) and given.SPACE == 2:  # in a volume, no slip is built into the network
            parts.append(jax.vmap(lambda x: equations.on_wall(layers, x))(wall))
        return [(part**2).sum(1).mean() for part in parts]


class Clock(dde.callbacks.Callback):
    """The rate falls to zero as the steps or the seconds run out."""

    def on_epoch_end(self):
        model, step = self.model, self.model.train_state.step
        if step % 50 == 0:
            counted = "steps" in OPTIONS
            left = 1 - (step / OPTIONS["steps"] if counted else record.seconds / OPTIONS["seconds"])
            rate = OPTIONS["rate"] * np.clip(left / decay, 0, 1) ** power
            model.opt_state.hyperparams["learning_rate"] = jnp.asarray(rate, jnp.float32)
            model.stop_training = left <= 0
            if left <= 0 or (not counted and record.due):
                record.keep(model.params[0]["layers"], model.params[0]["trained"])


def soap(learning_rate):
    """Neither DeepXDE nor optax has SOAP, so it is lent Flowmend's, with its schedule."""
    lent = DriftingSoap(Soap())

    def update(gradients, state, _=None):
        directions, moments = lent.directions(gradients, state[1], state[0])
        moments = jax.lax.cond(state[0] % lent.period == 0, lent.renewed, list, moments)
        directions[0]["trained"] *= jnp.array(Schedule.coefficient_rates[:2])
        return jax.tree.map(lambda d: -learning_rate * d, directions), (state[0] + 1, moments)

    return optax.GradientTransformation(lambda own: (jnp.ones(()), lent.start(own)), update)


optimiser, decay, power = {
    "adam": (optax.adam, 0.7, 1),
    "soap": (soap, Schedule.decay, Schedule.decay_power),
}[OPTIONS["optimiser"]]
record = given.Record()
model = dde.Model(Batches(), Net())
model._test = lambda **_: None  # its own reports would only cost it time
model.compile(optax.inject_hyperparams(optimiser)(OPTIONS["rate"] / 10), verbose=0)
model.train(iterations=10**9, callbacks=[Clock()], verbose=0)
record.save(equations.results)
