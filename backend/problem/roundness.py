"""Whether probes that are given as a plane flow are those of a round one."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from flowmend.backend.geometry.wall import leftward
from flowmend.backend.plan.posing import Screening
from flowmend.backend.problem import kriging
from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Point, Points
from flowmend.errors import InputError

NEAREST = 1e-3  # to the axis, where terms in 1/r would cancel no longer


def about(points: Points, direction: Point, offset: float = 0.0) -> Points:
    """Scaled points, along and across an axis."""
    across = points[:, :2] @ leftward(direction) - offset
    across = np.copysign(np.maximum(abs(across), NEAREST), across)
    return np.column_stack([points[:, :2] @ direction, across, points[:, 2:]])


def turned(velocity: np.ndarray, direction: Point) -> np.ndarray:
    return np.asarray(velocity @ np.column_stack([direction, leftward(direction)]))


def refuse_round_flow(
    problem: Problem, points: Points, velocity: np.ndarray, plane: kriging.Process
) -> None:
    """`plane` is the likeliest plane flow through these scaled probes, leak and all."""
    plan = problem.plan.screening
    extent = float(np.hypot(*np.ptp(points[:, :2], axis=0)))
    quick = replace(plan, leaks=(0.0,), lengths=(plane.length / extent,))

    def evidence(
        direction: np.ndarray, offset: float, symmetry: str = "round", plan: Screening = quick
    ) -> float:
        own = [turned(velocity, direction)]
        found = kriging.fit(about(points, direction, offset), own, plan, symmetry)[0]
        return float(max(found.values()).evidence)

    direction, offset = max(_guesses(problem, points, velocity), key=lambda own: evidence(*own))
    reach = np.ptp(points[:, :2] @ leftward(direction)) / 8
    nearby = minimize_scalar(
        lambda own: -evidence(direction, own),
        bounds=(offset - reach, offset + reach),
        options={"xatol": reach / 100},
    )
    offset = nearby.x if -nearby.fun > evidence(direction, offset) + plan.roundness else offset
    as_round = evidence(direction, offset, plan=replace(plan, leaks=plan.leaks[:2]))
    if as_round > max(plane.evidence, evidence(direction, offset, "mirror", plan)) + plan.decisive:
        scales = problem.scales
        start = scales.centre + scales.length * offset * leftward(direction)
        digits = 3 - int(np.floor(np.log10(scales.length)))
        ends = np.r_[start, start + 10 * scales.length * direction].round(digits) + 0
        raise InputError(
            "The probes do not conserve mass as a plane flow, but they do as an axisymmetric one. "
            "Give two points on its axis, which seems to be "
            f"--axis {' '.join(f'{end:.12g}' for end in ends)}."
        )


def _guesses(
    problem: Problem, points: Points, velocity: np.ndarray
) -> list[tuple[np.ndarray, float]]:
    """Along x, y or the stream: at the bounds, and amid them, the walls and a jet or wake."""
    directions = list(np.eye(2))
    if problem.has_stream and abs(problem.scales.heading).max() < 0.999:
        directions.append(problem.scales.heading)
    corners = problem.scales.position(problem.domain.bounds.T)
    walls = [problem.scales.position(wall.points) for wall in problem.domain.walls]
    found = []
    for direction in directions:
        normal, axial = leftward(direction), velocity @ direction
        excess = (axial - np.median(axial)) ** 2 + 1e-30
        offsets = [*corners @ normal, 0.0, np.average(points[:, :2] @ normal, weights=excess)]
        if walls:
            across = np.concatenate(walls) @ normal
            offsets.append((across.min() + across.max()) / 2)
        found += [(direction, float(own)) for own in np.unique(np.round(offsets, 9))]
    return found
