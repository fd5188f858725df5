"""A periodic flow: a mean and a few harmonics of one frequency, each with its own equation.

The harmonics give the Reynolds stresses, so the mean equations are closed and the pressure is true.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.models.base import Model, sparse_vorticity
from flowmend.backend.physics.models.stresses import entries
from flowmend.backend.physics.regime import Regime
from flowmend.backend.physics.term import Columns, Number, Prior, Stage, Term
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars
from flowmend.backend.tables import Table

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


def small_modes(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """Mean values do not show an oscillation that is free of vorticity."""
    return squared(modes(flow).velocity.value)


@dataclass(frozen=True)
class Seed(Term):
    """Draws the first harmonic to a guess while the flow takes shape."""

    points = "interior"

    def cost(self, flow: Flow, at: Columns, stage: Stage) -> Scalars:
        return squared(modes(flow).outputs["psi"].value[:2] - at["guess"].T)

    def weight(self, stage: Stage) -> Number:
        return stage.plan.shedding.weight * stage.early


class Harmonic(Model):
    name = "harmonic"
    closed = True
    stresses = True
    periodic = True

    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning:
        tuning, confined = tunings.harmonic, regime.slip or regime.walls and not regime.free_stream
        if confined or regime.hasty:  # with a margin, their shedding is apt to be lost
            tuning = replace(tuning, margin=0.0)
        # Between walls, vorticity is everywhere.
        return tuning if regime.free_stream else replace(tuning, sparse_vorticity=0.0)

    def closure(self, kinematics: Kinematics) -> tuple[str, ...]:
        return tuple(f"{name}_modes:{mode}" for name in ("psi", "p") for mode in MODES)

    def terms(self) -> tuple[Term, ...]:
        return Prior(small_modes), Prior(sparse_vorticity), Seed()

    def momentum_residual(self, flow: Flow) -> Field:
        """The unsteady equation's mean and modes. Their squares add up to its mean square."""
        basis = jnp.vstack([jnp.ones(len(PHASES)), np.sqrt(2, dtype=np.float32) * waves(PHASES)])
        return (basis / len(PHASES)) @ at_phase(flow, PHASES[:, None]).momentum

    def emphasis(self, flow: Flow, at: Columns, stage: Stage) -> Array:
        """The modes' residuals count for less the faster their vorticity changes.

        Otherwise a weaker, slower wake would have the smaller loss, and training would drift there.
        A fully relative residual overshoots, so this goes only part of the way.
        """
        first = jnp.sqrt(squared(modes(flow).vorticity.value[:2]) + 1e-6)
        # A mean of squares could be raised cheaply, by a spurious spot of strong vorticity.
        rate, plan = flow.frequency * jnp.mean((1 - at["upstream"]) * first), stage.plan.shedding
        power = jnp.where(stage.tuning.margin > 0, plan.power_with_margin, plan.relative_power)
        relative = (plan.usual_rate / (rate + plan.least_rate)) ** power
        return jnp.where(jnp.arange(1 + len(MODES))[:, None] > 0, relative, 1)

    def parts(self, flow: Flow) -> tuple[Flow, ...]:
        return flow, modes(flow)

    def inlet_residual(self, flow: Flow) -> Field:
        return modes(flow).velocity.value

    def quantities(self, flow: Flow) -> dict[str, Array]:
        u = modes(flow).velocity.value
        return super().quantities(flow) | entries((u[:, None] * u).sum(2) / 2, flow)

    def seen(self, flow: Flow) -> Flow:
        return flow if flow.time is None else at_phase(flow, flow.frequency * flow.time)

    def fields(self, flow: Flow) -> dict[str, Array]:
        u = modes(flow).velocity
        fields = super().fields(flow) | flow.named("f", -u.along(u.value).sum(1) / 2)
        fields |= {"p_modified": flow.pressure.value}
        shapes = modes(flow).components | {"p": modes(flow).pressure.value}
        shapes["vorticity"] = modes(flow).vorticity.value
        return fields | {
            f"{name}_{mode}": shape[i]
            for i, mode in enumerate(MODES)
            for name, shape in shapes.items()
        }

    def levelled(self, fields: Table, at_origin: Callable[[], Table]) -> Table:
        """The pressure's origin holds at every phase."""
        names = (f"p_{mode}" for mode in MODES)
        return fields | {name: fields[name] - at_origin()[name][0] for name in names}

    def shown(self, fields: Table, phase: np.ndarray | None) -> Table:
        shown = {name: own for name, own in fields.items() if not name.startswith("vorticity_")}
        if phase is None:
            return shown
        shown |= {f"{name}_mean": fields[name] for name in "uvp"}
        basis = waves(phase, xp=np)
        for name in (*"uvp", "vorticity"):
            moving = (
                wave * fields[f"{name}_{mode}"] for wave, mode in zip(basis, MODES, strict=True)
            )
            shown[name] = sum(moving, fields[name])
        return shown

    def reported(self, coefficients: dict[str, float]) -> dict[str, float]:
        return {"period": 2 * np.pi / coefficients["frequency"]} if coefficients else {}
