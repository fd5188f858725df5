"""How the harmonic model is started, and how its replicas are brought into phase."""

from dataclasses import dataclass, replace

import numpy as np

from flowmend.backend.physics.models.harmonic import HARMONICS, MODES
from flowmend.backend.problem.probes import likely_velocities
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import survey
from flowmend.backend.shapes import Points
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import coordinates
from flowmend.backend.training.trainer import Hint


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
    axes = _stream_axes(problem)
    velocity = likely_velocities(problem.probes, ("u", "v"), problem.settings)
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


def in_phase(solution: Solution) -> Solution:
    """Shift each replica in time to match the first, or their mean would lose amplitude."""
    points = survey(solution.problem, 2000)
    found = [own.fields(points) for own in solution.replicas]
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
