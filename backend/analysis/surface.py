"""Friction and pressure along the walls, where the flow separates, and the forces."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.physics.models import Model
from flowmend.backend.problem.survey import regularity
from flowmend.backend.solution.solution import Solution


@dataclass(frozen=True)
class Surface:
    """One wall. Friction and pressure are over density, with a row per time; NaN if unknown."""

    wall: Wall
    friction: np.ndarray  # the fluid's pull in the wall's direction
    pressure: np.ndarray
    resolved: bool = True  # whether the reconstruction has the wall layer

    def loads(self, centre: np.ndarray) -> dict[str, np.ndarray]:
        """Forces, and the anticlockwise moment about `centre`, per unit span and density."""
        along = np.diff(self.wall.points, axis=0)
        into_fluid = along[:, ::-1] * [-1, 1]
        friction = _midway(self.friction)[..., None] * along
        pressure = -_midway(self.pressure)[..., None] * into_fluid
        arm, force = _midway(self.wall.points.T).T - centre, friction + pressure
        return {
            "friction_force": friction.sum(1),
            "pressure_force": pressure.sum(1),
            "force": force.sum(1),
            "moment": (arm[:, 0] * force[..., 1] - arm[:, 1] * force[..., 0]).sum(1),
        }

    def turning_points(self, weakest: float) -> dict[str, np.ndarray]:
        """Where the mean flow next to the wall converges and leaves, or arrives and divides."""
        friction, arc = self.friction.mean(0), self.wall.arc
        clear = np.flatnonzero(abs(friction) > weakest * abs(friction).max())
        length = arc[-1]
        if self.wall.closed and len(clear):
            clear = np.r_[clear, clear[0] + len(arc)]
            friction, arc = np.tile(friction, 2), np.r_[arc, arc + length]
        found: dict[str, list[float]] = {"separation": [], "reattachment": []}
        for start, end in pairwise(clear):
            if friction[start] * friction[end] < 0:
                i = start + np.flatnonzero(friction[start : end + 1] * friction[start] <= 0)[0] - 1
                zero = arc[i] + (arc[i + 1] - arc[i]) * friction[i] / (
                    friction[i] - friction[i + 1]
                )
                found["separation" if friction[start] > 0 else "reattachment"].append(zero % length)
        return {name: self.wall.at(np.array(arcs))[0] for name, arcs in found.items()}


def surfaces(solution: Solution, times: np.ndarray | None = None) -> list[Surface]:
    return [_surface(solution, wall, times) for wall in solution.problem.domain.walls]


def _surface(solution: Solution, wall: Wall, times: np.ndarray | None) -> Surface:
    problem, withholds = solution.problem, solution.assessment.withholds
    resolution = problem.resolution(wall)
    resolved = resolution > 0
    wall = wall.refined(problem.plan.loads.spacing * problem.scales.length)
    points, shape = wall.points, (-1, len(wall.points))
    if times is not None:
        points = np.c_[np.tile(points, (len(times), 1)), np.repeat(times, len(points))]
    found = solution.fields(points)
    pressure = found.get(problem.model.pressure_name, np.full(len(points), np.nan)).reshape(shape)
    shear = -found["vorticity"].reshape(shape)
    if wall.speed:  # a curved wall that moves has vorticity even without shear
        strain = solution.derived(points, _Strain(problem.model))
        x, y = np.gradient(wall.points, wall.arc, axis=0).T
        stretch, skew = (strain[name].reshape(shape) for name in ("shear_stretch", "shear_skew"))
        shear = 2 * (skew * (x**2 - y**2) - 2 * stretch * x * y) / (x**2 + y**2)
    friction = solution.viscosity * shear * (not wall.slip)
    modified = problem.model.pressure_name != "p"
    hidden = wall.slip or not (resolved or problem.plan.loads.pressure_under_layers)
    if withholds("p") or modified and hidden:
        pressure = np.full_like(pressure, np.nan)
    elif modified and resolved and not problem.tapped:
        by_flux = pressure.mean() + _pressure_from_vorticity_flux(solution, wall, pressure[0])
        pressure = pressure + resolution * (by_flux - pressure)
    if "viscosity" in solution.undetermined or not resolved or withholds("friction"):
        friction = np.full_like(friction, np.nan)
    return Surface(wall, friction, pressure, resolved)


@dataclass(frozen=True)
class _Strain:
    model: Model

    def __call__(self, flow: Flow) -> dict[str, Array]:
        strain = self.model.seen(flow).strain
        return {"shear_stretch": strain[0, 0], "shear_skew": strain[0, 1]}


def _pressure_from_vorticity_flux(
    solution: Solution, wall: Wall, modified: np.ndarray
) -> np.ndarray:
    """The whole forcing vanishes at a no-slip wall, which leaves ∇p = ν∇²u there.

    That has no integral across a singular corner. The modified pressure gets round it in the fluid.
    """
    problem = solution.problem
    found = solution.derived(wall.points, _viscous_force)
    gradient = np.stack([found[f"f_{axis}"] for axis in problem.space])
    rises = (_midway(gradient) * np.diff(wall.points.T)).sum(0)
    regular = _midway(regularity(problem, wall.points)) == 1
    pressure = np.r_[0, np.where(regular, rises, np.diff(modified)).cumsum()]
    if wall.closed:
        pressure -= pressure[-1] * wall.arc / wall.arc[-1]
    return np.asarray(pressure - pressure.mean())


def _viscous_force(flow: Flow) -> dict[str, Array]:
    force = flow.viscosity * flow.velocity.laplacian
    return {f"f_{axis}": force[i] for i, axis in enumerate(flow.space)}


def _midway(values: np.ndarray) -> np.ndarray:
    return np.asarray((values[..., 1:] + values[..., :-1]) / 2)
