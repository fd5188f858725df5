"""How the harmonic model is started, and whether what it found is real."""

from dataclasses import dataclass, replace

import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, magnitude
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.models.harmonic import HARMONICS, MODES
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Table, coordinates, velocities
from flowmend.backend.solution.solution import Solution
from flowmend.backend.training.sampling import survey

# Strouhal number and strength of each start. Bluff bodies shed at 0.12 to 0.25.
STARTS = ((0.18, 0.3), (0.13, 0.45), (0.24, 0.3))
DRIFT = 0.7  # the vortices' speed over the stream's
LEAST_AMPLITUDE = 0.1  # of the speed, in the twentieth of the area that fluctuates most
MOST_DISAGREEMENT = 0.04  # between the replicas' frequencies
# Limits on the imbalance. Steady flows reach 0.001 to 0.03, or 0.1 with noise. Shedding wakes leave
# 0.07 to 0.13 without their harmonics and 0.02 with them, and turbulent flows over 0.3.
SURELY_STEADY, STEADY, NOISY_STEADY, MOST_IMBALANCE, HOPELESS = 0.02, 0.05, 0.15, 0.08, 0.35
DIES = "the shedding dies away"


@dataclass(frozen=True)
class Street:
    """A guess at a vortex street, in the user's units."""

    problem: Problem
    origin: np.ndarray
    width: float
    speed: float
    frequency: float  # angular
    strength: float

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The cosine and sine parts of the stream function, scaled."""
        scales = self.problem.scales
        along, across = _stream_axes(self.problem) @ (points - self.origin).T / self.width
        envelope = (1 + np.tanh(2 * (along - 0.8))) / 2 * np.exp(-((across / 0.9) ** 2))
        envelope *= self.strength * self.speed * self.width / (scales.speed * scales.length)
        phase = self.frequency * along * self.width / (DRIFT * self.speed)
        return np.asarray(envelope[:, None] * np.column_stack([np.cos(phase), np.sin(phase)]))


def streets(problem: Problem) -> list[Street]:
    """Behind the widest body or, without one, along the slowest probes."""
    axes, velocity = _stream_axes(problem), velocities(problem.probes, problem.space)
    speed = float(np.nanmedian(velocity @ axes[0]))
    if bodies := [wall.points @ axes.T for wall in problem.domain.bodies]:
        outline = max(bodies, key=lambda points: np.ptp(points[:, 1]))
        width = float(np.ptp(outline[:, 1]))
        origin = [outline[:, 0].max(), outline[:, 1].min() + width / 2]
    else:
        places = coordinates(problem.probes, problem.space) @ axes.T
        deficit = np.nan_to_num(np.maximum(speed - velocity @ axes[0], 0)) ** 2 + 1e-30
        middle = np.average(places[:, 1], weights=deficit)
        width = 3 * np.average((places[:, 1] - middle) ** 2, weights=deficit) ** 0.5
        origin = [places[:, 0].min() - 2 * width, middle]
    stated = problem.settings.frequency
    return [
        Street(
            problem,
            origin @ axes,
            width,
            speed,
            2 * np.pi * (stated or strouhal * speed / width),
            strength,
        )
        for strouhal, strength in STARTS
    ]


def _stream_axes(problem: Problem) -> np.ndarray:
    heading = problem.scales.heading
    return np.array([heading, heading[::-1] * [-1, 1]])


def imbalance(solution: Solution) -> float:
    """The equations' typical residual over their convective and viscous terms."""
    return max(float(np.median(s["residual"]) / np.median(s["inertia"])) for s in _sizes(solution))


def early_objection(solution: Solution, limit: float = HOPELESS) -> str | None:
    """Why the solution is not to be believed, as far as that shows before it is finished."""
    if solution.problem.model.periodic:
        amplitude = min(np.quantile(own["fluctuation"], 0.95) for own in _sizes(solution))
        if amplitude < LEAST_AMPLITUDE * solution.problem.scales.speed:
            return DIES
    if (found := imbalance(solution)) > limit:
        return f"the equations are missed by {found:.0%} of their terms"
    return None


def objection(solution: Solution, limit: float) -> str | None:
    check, speed = solution.check, solution.problem.scales.speed
    if found := early_objection(solution, limit):
        return found
    if check and check.error > check.spline_error and check.error > 0.03 * speed:
        return "a spline predicts held-out probes better"
    if np.ptp(solution.coefficients["frequency"]) > MOST_DISAGREEMENT * solution.frequency:
        return "the replicas find different periods"
    return None


def failure(problem: Problem, to_periodic: str, to_steady: str) -> str:
    other = "eddy" if problem.regime.turbulent else "forcing"
    other = "stresses" if len(problem.measured) == len(problem.model.measured) else other
    return (
        f"These probes fit no periodic flow ({to_periodic}) and no steady one ({to_steady}). The "
        f"flow may be turbulent or not plane, or the viscosity wrong. Use the {other} model."
    )


def _sizes(solution: Solution) -> list[Table]:
    points = survey(solution.problem, 2000)
    return [own.derived(points, _Sizes(solution.problem.model)) for own in solution.replicas]


@dataclass(frozen=True)
class _Sizes:
    model: Model

    def __call__(self, flow: Flow) -> dict[str, Array]:
        u = flow.velocity
        sizes = {
            "residual": magnitude(self.model.momentum_residual(flow)),
            "inertia": magnitude(u.along(u.value)) + magnitude(flow.viscosity * u.laplacian),
        }
        if modes := self.model.oscillation(flow):
            parts = modes.velocity.value
            sizes["fluctuation"] = magnitude(parts) / np.sqrt(2)
            sizes |= {f"{c}_{MODES[j]}": parts[i, j] for i, c in enumerate("uv") for j in (0, 1)}
        return sizes


def in_phase(solution: Solution) -> Solution:
    """Shift each replica in time to match the first, or their mean would lose amplitude."""
    found = _sizes(solution)
    firsts = [
        np.r_[own["u_cos1"], own["v_cos1"]] + 1j * np.r_[own["u_sin1"], own["v_sin1"]]
        for own in found
    ]
    weights = []
    for layers, first in zip(solution.weights, firsts, strict=True):
        turns = np.exp(1j * np.angle(np.vdot(first, firsts[0])) * np.arange(1, HARMONICS + 1))
        last = layers[-1].copy()
        columns = last[:, -2 * len(MODES) :]  # pairs of cosine and sine, of ψ and then of p
        turned = (columns[:, ::2] + 1j * columns[:, 1::2]) * np.tile(turns, 2)
        columns[:, ::2], columns[:, 1::2] = turned.real, turned.imag
        weights.append([*layers[:-1], last])
    return replace(solution, weights=weights)
