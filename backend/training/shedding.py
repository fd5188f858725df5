"""How the harmonic model is started, and whether what it found is real."""

from dataclasses import dataclass, replace

import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, magnitude
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.models.harmonic import HARMONICS, MODES
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import survey
from flowmend.backend.shapes import Points
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, coordinates, velocities
from flowmend.backend.training.trainer import Hint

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

    def __call__(self, points: Points) -> Points:
        """The cosine and sine parts of the stream function, scaled."""
        scales, plan = self.problem.scales, self.problem.plan.shedding
        along, across = _stream_axes(self.problem) @ (points - self.origin).T / self.width
        envelope = (1 + np.tanh((along - plan.formation) / plan.onset)) / 2
        envelope *= np.exp(-((across / plan.half_width) ** 2))
        envelope *= self.strength * self.speed * self.width / (scales.speed * scales.length)
        phase = self.frequency * along * self.width / (plan.drift * self.speed)
        return np.asarray(envelope[:, None] * np.column_stack([np.cos(phase), np.sin(phase)]))


def hints(problem: Problem) -> list[Hint]:
    """Streets behind the widest body or, without one, along the slowest probes."""
    plan = problem.plan.shedding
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
        deviation = np.average((places[:, 1] - middle) ** 2, weights=deficit) ** 0.5
        width = float(plan.deficit_widths * deviation)
        origin = [places[:, 0].min() - plan.distance * width, middle]
    stated = problem.settings.frequency
    streets = [
        Street(
            problem,
            origin @ axes,
            width,
            speed,
            2 * np.pi * (stated or strouhal * speed / width),
            strength,
        )
        for strouhal, strength in plan.starts
    ]
    return [Hint(street, {"frequency": street.frequency}) for street in streets]


def _stream_axes(problem: Problem) -> np.ndarray:
    heading = problem.scales.heading
    return np.array([heading, heading[::-1] * [-1, 1]])


def imbalance(solution: Solution) -> float:
    """The equations' typical residual over their convective and viscous terms."""
    return max(float(np.median(s["residual"]) / np.median(s["inertia"])) for s in _sizes(solution))


def early_objection(solution: Solution, limit: float) -> str | None:
    """Why the solution is not to be believed, as far as that shows before it is finished."""
    if solution.problem.model.periodic:
        amplitude = min(np.quantile(own["fluctuation"], 0.95) for own in _sizes(solution))
        if amplitude < solution.problem.plan.choice.least_amplitude * solution.problem.scales.speed:
            return DIES
    if (found := imbalance(solution)) > limit:
        return f"the equations are missed by {found:.0%} of their terms"
    return None


def objection(solution: Solution, limit: float) -> str | None:
    check, speed, plan = solution.check, solution.problem.scales.speed, solution.problem.plan.choice
    if found := early_objection(solution, limit):
        return found
    if check and check.error > check.spline_error and check.error > plan.worse_than_spline * speed:
        return "a spline predicts held-out probes better"
    if np.ptp(solution.coefficients["frequency"]) > plan.most_disagreement * solution.frequency:
        return "the replicas find different periods"
    return None


def failure(problem: Problem, to_periodic: str, to_steady: str) -> str:
    other = "eddy" if problem.regime.turbulent else "forcing"
    other = "stresses" if {"uu", "uv", "vv"} <= set(problem.measured) else other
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
        for modes in self.model.parts(flow)[1:]:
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
    weights, begin = [], solution.network.outputs.index(f"psi_modes:{MODES[0]}")
    for layers, first in zip(solution.weights, firsts, strict=True):
        turns = np.exp(1j * np.angle(np.vdot(first, firsts[0])) * np.arange(1, HARMONICS + 1))
        last = layers[-1].copy()
        columns = last[:, begin : begin + 2 * len(MODES)]  # cosine and sine, of ψ and then of p
        turned = (columns[:, ::2] + 1j * columns[:, 1::2]) * np.tile(turns, 2)
        columns[:, ::2], columns[:, 1::2] = turned.real, turned.imag
        weights.append([*layers[:-1], last])
    return replace(solution, weights=weights)
