"""jinns with its natural gradient, which beat its SSBroyden, on one fixed batch. See race.py."""

import threading

import equinox as eqx
import given
import jax
import jax.numpy as jnp
import jinns
import numpy as np
import optax
import plane
from given import AXES, OPTIONS, TASK


class Net(eqx.Module):
    """The coefficients count as weights, so that the second-order steps cover them too."""

    layers: list
    trained: jax.Array

    def __call__(self, x):
        return plane.measured(self.layers, x) if len(x) == AXES else plane.on_wall(self.layers, x)


class Equations(jinns.loss.PDEStatio):
    def equation(self, x, u, params):
        return plane.residuals(params.nn_params.layers, params.nn_params.trained, x)


def watched(optimiser):
    """jinns runs all its steps in one compiled loop, so the clock is read from inside."""

    def look(net):
        if record.due:
            record.keep(net.layers, net.trained)
            if record.seconds > OPTIONS["seconds"]:
                finished.set()

    def update(gradients, state, params, **details):
        jax.debug.callback(look, params.nn_params)
        updates, state = optimiser.update(gradients, state, params, **details)
        over = jax.experimental.io_callback(
            lambda: np.bool_(finished.is_set()), jax.ShapeDtypeStruct((), bool)
        )
        return jax.tree.map(
            lambda u: jnp.where(over, jnp.nan, u), updates
        ), state  # jinns stops at NaN

    return optax.GradientTransformationExtraArgs(
        optimiser.init, lambda g, s, p, **extra: update(g, s, p, **extra)
    )


record, key, finished = given.Record(), jax.random.key(0), threading.Event()
u = jinns.nn.PINN(
    eq_type="PDEStatio",
    eqx_network=Net(given.initial_layers(plane.OUTPUTS), jnp.zeros((1, 2))),
    slice_solution=slice(None),
)
params = jinns.parameters.Params(nn_params=u.init_params, eq_params={})
count, probes = OPTIONS["batch"], slice(OPTIONS.get("probes"))
data = jinns.data.CubicMeshPDEStatio(
    key=key, n=count, dim=AXES, min_pts=(0,) * AXES, max_pts=(1,) * AXES
)
data = eqx.tree_at(lambda own: own.omega, data, jnp.asarray(TASK["interior"][:count], float))
observed = [(TASK["probes"][probes], plane.SCALE * TASK["values"][probes])]
if len(wall := TASK["wall"][:200]):
    observed.append(
        (
            wall,
            np.zeros((len(wall), len(plane.on_wall(given.initial_layers(plane.OUTPUTS), wall[0])))),
        )
    )
inputs, values = (
    tuple(jnp.asarray(own, float) for own in part) for part in zip(*observed, strict=True)
)
observations = jinns.data.DataGeneratorObservations(
    key=key, observed_pinn_in=inputs, observed_values=values
)
loss = jinns.loss.LossPDEStatio(
    u=u,
    dynamic_loss=Equations(),
    loss_weights=jinns.loss.LossWeightsPDEStatio(dyn_loss=1.0, observations=(1.0,) * len(observed)),
    obs_slice=(...,) * len(observed),
    params=params,
)
search = optax.scale_by_backtracking_linesearch(max_backtracking_steps=15)
optimiser = jinns.optimizers.vanilla_ngd(gram_reg=OPTIONS["ridge"], linesearch=search)
jinns.solve(
    n_iter=200_000,
    init_params=params,
    data=data,
    obs_data=observations,
    loss=loss,
    optimizer=watched(optimiser),
    verbose=False,
)
record.save(plane.results)
