"""A periodic flow: a mean and a few harmonics of one frequency, each with its own equation.

The harmonics give the Reynolds stresses, so the mean equations are closed and the pressure is true.
"""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.physics.models.base import Model, Tuning, sparse_cost
from flowmend.backend.physics.models.stresses import COMPONENTS
from flowmend.backend.physics.regime import Regime

HARMONICS = 4  # with three, the errors on a cylinder double
MODES = tuple(f"{part}{k}" for k in range(1, HARMONICS + 1) for part in ("cos", "sin"))
ORDERS = np.repeat(np.arange(1, HARMONICS + 1, dtype=np.float32), 2)[:, None]
# With this many phases, no product of two modes is mistaken for one of the modes.
PHASES = np.linspace(0, 2 * np.pi, 3 * HARMONICS + 1, endpoint=False, dtype=np.float32)


def waves(phase: Array | np.ndarray, derivatives: int = 0, xp: Any = jnp) -> Any:
    """cos φ, sin φ, cos 2φ... or their derivatives, with a row per mode."""
    quarter_turns = derivatives - xp.arange(len(MODES))[:, None] % 2
    return ORDERS**derivatives * xp.cos(ORDERS * phase + quarter_turns * np.pi / 2)


def modes(flow: Flow) -> Flow:
    """The outputs are scaled as the harmonics are expected to fall."""
    outputs = {name: flow.outputs[f"{name}_modes"].times(ORDERS**-2.0) for name in ("psi", "p")}
    return replace(flow, outputs=outputs, stream=0 * flow.stream)


def at_phase(flow: Flow, phase: Array | np.ndarray) -> Flow:
    """`phase` has an entry per point, or is a column of phases that apply to all points."""

    def field(name: str) -> Jet:
        def derivative(axes: str) -> Array:
            in_time, in_space = axes.count("t"), axes.replace("t", "")
            parts = modes(flow).outputs[name].derivative(in_space)
            if phase.ndim == 2:
                moving: Array = waves(phase[:, 0], in_time).T @ parts
            else:
                moving = (waves(phase, in_time) * parts).sum(0)
            if in_time:
                return flow.frequency**in_time * moving
            return flow.outputs[name].derivative(in_space) + moving

        return Jet(derivative, flow.space)

    return replace(flow, outputs={name: field(name) for name in ("psi", "p")})


class Harmonic(Model):
    name = "harmonic"
    closure = tuple(f"{name}_modes:{mode}" for name in ("psi", "p") for mode in MODES)
    measured = ("u", "v", *COMPONENTS)
    periodic = True

    def tuning(self, regime: Regime) -> Tuning:
        return Tuning(
            steps=12_000,
            wavenumber=1.5,
            momentum_weight=1.0,
            heaviest_data_weight=10.0,
            near_wall=0.3,
            width=56,  # wider, XLA would share out each product, and replicas fight for the cores
            early=0.2,
            least_widening=3.0,
        )

    def momentum_residual(self, flow: Flow) -> Array:
        """The unsteady equation's mean and modes. Their squares add up to its mean square."""
        basis = jnp.vstack([jnp.ones(len(PHASES)), np.sqrt(2, dtype=np.float32) * waves(PHASES)])
        return (basis / len(PHASES)) @ at_phase(flow, PHASES[:, None]).momentum

    def emphasis(self, flow: Flow, upstream: Array) -> Array:
        """The modes' residuals count for less the faster their vorticity changes.

        Otherwise a weaker, slower wake would have the smaller loss, and training would drift there.
        A fully relative residual overshoots, so this goes only part of the way.
        """
        first = jnp.sqrt(squared(modes(flow).vorticity.value[:2]) + 1e-6)
        # A mean of squares could be raised cheaply, by a spurious spot of strong vorticity.
        relative = (0.6 / (flow.frequency * jnp.mean((1 - upstream) * first) + 0.03)) ** 0.6
        return jnp.where(jnp.arange(1 + len(MODES))[:, None] > 0, relative, 1)

    def prior(self, flow: Flow, upstream: Array, regime: Regime) -> Array:
        # Mean values do not show an oscillation that is free of vorticity, so keep those small.
        calm = 1e-4 * squared(modes(flow).velocity.value)
        return calm + 0.01 * sparse_cost(squared(flow.vorticity.value), 0.01) * regime.free_stream

    def oscillation(self, flow: Flow) -> Flow:
        return modes(flow)

    def inlet_residual(self, flow: Flow) -> Array:
        return modes(flow).velocity.value

    def quantities(self, flow: Flow) -> dict[str, Array]:
        u = modes(flow).velocity.value
        stresses = {name: (u[i] * u[j]).sum(0) / 2 for name, (i, j) in COMPONENTS.items()}
        return super().quantities(flow) | stresses

    def seen(self, flow: Flow) -> Flow:
        return flow if flow.phase is None else at_phase(flow, flow.phase)

    def fields(self, flow: Flow) -> dict[str, Array]:
        fields = super().fields(flow) | {"curl_f": flow.steady_vorticity}
        shapes = super().quantities(modes(flow)) | {"p": modes(flow).pressure.value}
        if flow.phase is not None:
            now = self.seen(flow)
            fields |= {f"{name}_mean": fields[name] for name in shapes}
            fields |= super().quantities(now)
            fields |= {"p": now.pressure.value, "vorticity": now.vorticity.value}
        return fields | {
            f"{name}_{mode}": shape[i]
            for i, mode in enumerate(MODES)
            for name, shape in shapes.items()
        }
