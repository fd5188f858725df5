"""Whether probes that are given as a plane flow are those of a round one."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.optimize import minimize_scalar

from flowmend.backend.geometry.wall import leftward
from flowmend.backend.plan.posing import Screening
from flowmend.backend.problem import kriging
from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Point, Points
from flowmend.errors import InputError

NEAREST = 1e-3  # to the axis, where terms in 1/r would cancel no longer
PROFILE = 4  # radii along a duct that change its flow as much as one across it
Line = tuple[np.ndarray, float]  # a direction, and an offset to its left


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
    if line := _axis(problem, points, velocity, plane, _guesses(problem, points, velocity)):
        raise _refusal(problem, *line)


def refuse_round_duct(problem: Problem, points: Points, velocity: np.ndarray) -> None:
    """Few probes show no leak between them. With the walls, they show that the flow rate changes.

    Only a duct that narrows can tell: a parallel flow conserves mass either way.
    """
    domain, plan = problem.domain, problem.plan.screening
    gripping = all(wall.at_rest and not wall.of_body for wall in domain.walls)
    if not (domain.walls and gripping) or problem.model.unsteady or problem.regime.turbulent:
        return
    on = domain.on_walls((np.arange(plan.on_walls) + 0.5) / plan.on_walls)
    places = problem.scales.position(on.points)

    def narrows(direction: np.ndarray, offset: float) -> bool:
        radii = abs(places @ leftward(direction) - offset)
        change = max(np.ptp(radii[on.wall == own]) for own in np.unique(on.wall))
        return bool(
            change > plan.narrowing * radii.max() and radii.min() > plan.throat * radii.max()
        )

    if guesses := [own for own in _guesses(problem, points, velocity) if narrows(*own)]:
        known = np.vstack([points, places]), np.vstack([velocity, 0 * places])
        plane = max(kriging.fit(known[0], [known[1]], plan)[0].values())
        line = _axis(problem, *known, plane, guesses)
        # The likelihood alone favours a round flow for its profile's shape too.
        if line and narrows(*line) and _keeps_its_rate(problem, points, velocity, line):
            raise _refusal(problem, *line)


def _keeps_its_rate(problem: Problem, points: Points, velocity: np.ndarray, line: Line) -> bool:
    """Whether the flow through the duct's sections is more even if they are round."""
    on_walls = problem.domain.on_walls(np.linspace(0, 1, 400)).points
    wall, probes = (about(own, *line) for own in (problem.scales.position(on_walls), points))
    wall = wall[wall[:, 0].argsort()]
    radii = np.interp(probes[:, 0], wall[:, 0], abs(wall[:, 1]))
    along, shares = probes[:, 0] / (PROFILE * radii.max()), np.linspace(0, 1, 21)
    places = np.r_[np.c_[along, abs(probes[:, 1]) / radii], np.c_[along, np.ones(len(along))]]
    spline = RBFInterpolator(places, np.r_[velocity @ line[0], 0 * along], smoothing=1e-3)
    profiles = np.array([spline(np.c_[along, np.full(len(along), own)]) for own in shares])
    flat, round_ = (
        radii ** (1 + power) * np.trapezoid(profiles * shares[:, None] ** power, axis=0)
        for power in (0, 1)
    )
    return bool(round_.std() * abs(flat.mean()) < flat.std() * abs(round_.mean()))


def _axis(
    problem: Problem,
    points: Points,
    velocity: np.ndarray,
    plane: kriging.Process,
    guesses: list[Line],
) -> Line | None:
    """If a round flow is decisively likelier than any plane one."""
    plan = problem.plan.screening
    extent = float(np.hypot(*np.ptp(points[:, :2], axis=0)))
    quick = replace(plan, leaks=(0.0,), lengths=(plane.length / extent,))

    def evidence(
        direction: np.ndarray, offset: float, symmetry: str = "round", plan: Screening = quick
    ) -> float:
        own = [turned(velocity, direction)]
        found = kriging.fit(about(points, direction, offset), own, plan, symmetry)[0]
        return float(max(found.values()).evidence)

    direction, offset = max(guesses, key=lambda own: evidence(*own))
    reach = np.ptp(points[:, :2] @ leftward(direction)) / 8
    nearby = minimize_scalar(
        lambda own: -evidence(direction, own),
        bounds=(offset - reach, offset + reach),
        options={"xatol": reach / 100},
    )
    offset = nearby.x if -nearby.fun > evidence(direction, offset) + plan.roundness else offset
    as_round = evidence(direction, offset, plan=replace(plan, leaks=plan.leaks[:2]))
    if as_round < plane.evidence + plan.decisive:
        return None
    decisive = as_round > evidence(direction, offset, "mirror", plan) + plan.decisive
    return (direction, float(offset)) if decisive else None


def _refusal(problem: Problem, direction: np.ndarray, offset: float) -> InputError:
    scales = problem.scales
    start = scales.centre + scales.length * offset * leftward(direction)
    digits = 3 - int(np.floor(np.log10(scales.length)))
    ends = np.r_[start, start + 10 * scales.length * direction].round(digits) + 0
    return InputError(
        "The probes do not conserve mass as a plane flow, but they do as an axisymmetric one. "
        "Give two points on its axis, which seems to be "
        f"--axis {' '.join(f'{end:.12g}' for end in ends)}."
    )


def _guesses(problem: Problem, points: Points, velocity: np.ndarray) -> list[Line]:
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
