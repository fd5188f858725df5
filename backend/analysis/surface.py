"""Friction and pressure along the walls, where the flow separates, and the forces."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from jax import Array

from flowmend.backend.analysis.wall_layer import Layer, layer_on, tangents
from flowmend.backend.calculus.flow import Flow
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.shell import Shell
from flowmend.backend.geometry.wall import Wall, leftward
from flowmend.backend.physics.models import Model
from flowmend.backend.problem.survey import regularity
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table


@dataclass(frozen=True)
class Surface:
    """One wall. Stresses are over density, with a row per time; NaN if unknown."""

    domain: Region
    wall: Wall
    points: np.ndarray  # by time, point and axis; of one time only if the wall is at rest
    friction: np.ndarray  # the fluid's pull in the wall's direction
    pressure: np.ndarray
    resolved: bool = True  # whether the reconstruction has the wall layer
    suction: np.ndarray | None = None  # the viscous pull off a wall that stretches
    swirl_friction: np.ndarray | None = None  # along z
    layer: Layer | None = None  # if it is turbulent, and the network follows it

    def loads(self, centre: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Forces, and the anticlockwise moment about `centre` or the centroid, over density.

        They are per unit span. In a round flow they are on whole rings, and the moment is about
        the axis.
        """
        places, axis = _midway(self.points, 1), self.domain.axis
        breadths = self.domain.breadths(places.reshape(-1, 2)).reshape(*places.shape[:2], 1)
        along = breadths * np.diff(self.points, axis=1)
        friction = _midway(self.friction)[..., None] * along
        if self.suction is not None:
            friction += _midway(self.suction)[..., None] * leftward(along)
        pressure = -_midway(self.pressure)[..., None] * leftward(along)
        if axis:
            onto = np.outer(axis.direction, axis.direction)
            friction, pressure = friction @ onto, pressure @ onto
            swirl = 0 * self.friction if self.swirl_friction is None else self.swirl_friction
            moment = _midway(swirl) * axis.offsets(places) * np.linalg.norm(along, axis=2)
        else:
            centres = self.wall.centroids(self.points)[:, None] if centre is None else centre
            moment = (leftward(places - centres) * (friction + pressure)).sum(2)
        return {
            "friction_force": friction.sum(1),
            "pressure_force": pressure.sum(1),
            "force": (friction + pressure).sum(1),
            "moment": moment.sum(1),
        }

    def evenly(self, name: str, spacing: float) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced points, and the friction or the pressure there."""
        arc = np.arange(0, self.wall.arc[-1], spacing)
        rows = [np.interp(arc, self.wall.arc, row) for row in getattr(self, name)]
        return self.wall.at(arc)[0], np.array(rows)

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


def surface_of(solution: Solution, wall: Wall, times: np.ndarray | None) -> Surface:
    problem = solution.problem
    resolution = problem.resolution(wall)
    resolved = resolution > 0
    wall = wall.refined(problem.plan.loads.spacing * problem.scales.length)
    if problem.holds(wall):
        return _under_layer(solution, wall)
    outlines, shape = wall.over(times), (-1, len(wall.points))
    points = outlines[0]
    if times is not None:
        places = np.broadcast_to(outlines, (len(times), *points.shape)).reshape(-1, 2)
        points = np.c_[places, np.repeat(times, len(wall.points))]
    found = solution.fields(points)
    dry = np.where(problem.domain.contains(points[:, :2]) | (not wall.motion), 0, np.nan).reshape(
        shape
    )
    pressure = dry + found.get(problem.model.pressure_name, np.full(len(points), np.nan)).reshape(
        shape
    )
    pulls = {"friction": -found["vorticity"].reshape(shape)}
    if wall.speed or wall.motion or "z" in problem.kinematics.moving:
        pulls |= _pulls(solution, wall, outlines, points)
    factor = solution.viscosity * (not wall.slip) if gives_friction(solution, resolved) else np.nan
    pulls = {name: dry + factor * own for name, own in pulls.items()}

    def by_flux(modified: np.ndarray) -> np.ndarray:
        return modified.mean() + _pressure_from_vorticity_flux(solution, wall, modified) - modified

    pressure = true_pressure(solution, wall, resolution, pressure, by_flux)
    return Surface(problem.domain, wall, outlines, pressure=pressure, resolved=resolved, **pulls)


def gives_friction(solution: Solution, resolved: bool) -> bool:
    unknown = "viscosity" in solution.undetermined or solution.assessment.withholds("friction")
    return resolved and not unknown


def true_pressure(
    solution: Solution,
    wall: Wall | Shell,
    resolution: float,
    pressure: np.ndarray,
    by_flux: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """From the model's own, or NaN. `by_flux` gives what a modified one lacks on a no-slip wall."""
    problem = solution.problem
    modified = problem.model.pressure_name != "p"
    hidden = wall.slip or not (resolution or problem.plan.loads.pressure_under_layers)
    if solution.assessment.withholds("p") or modified and hidden:
        return np.full_like(pressure, np.nan)
    if modified and resolution and not problem.tapped:
        return np.asarray(pressure + resolution * by_flux(pressure[0]))
    return pressure


def _under_layer(solution: Solution, wall: Wall) -> Surface:
    layer = layer_on(solution, wall)
    known = np.full((1, 1), np.nan if solution.assessment.withholds("friction") else 1.0)
    return Surface(
        solution.problem.domain,
        wall,
        wall.points[None],
        known * layer.friction,
        layer.pressure[None],
        swirl_friction=None if layer.swirl_friction is None else known * layer.swirl_friction,
        layer=layer,
    )


def _pulls(solution: Solution, wall: Wall, outlines: np.ndarray, points: np.ndarray) -> Table:
    """From the strain, over the viscosity: a wall that turns has vorticity even without shear."""
    found = solution.derived(points, Strain(solution.problem.model))
    strain = {name[-2:]: 2 * own.reshape(-1, len(wall.points)) for name, own in found.items()}
    x, y = np.moveaxis(tangents(outlines, wall), 2, 0)
    pulls = {}
    if wall.speed or wall.motion:
        pulls["friction"] = (strain["yy"] - strain["xx"]) * x * y + strain["xy"] * (x**2 - y**2)
    if wall.motion:
        pulls["suction"] = strain["xx"] * y**2 - 2 * strain["xy"] * x * y + strain["yy"] * x**2
    if "z" in solution.problem.kinematics.moving:
        pulls["swirl_friction"] = strain["yz"] * x - strain["xz"] * y
    return pulls


@dataclass(frozen=True)
class Strain:
    model: Model

    def __call__(self, flow: Flow) -> dict[str, Array]:
        strain, axes = self.model.seen(flow).strain, list(enumerate(flow.space))
        return {f"shear_{a}{b}": strain[i, j] for i, a in axes for j, b in axes[i:]}


def _pressure_from_vorticity_flux(
    solution: Solution, wall: Wall, modified: np.ndarray
) -> np.ndarray:
    """The whole forcing vanishes at a no-slip wall, which leaves ∇p = ν∇²u there.

    That has no integral across a singular corner. The modified pressure gets round it in the fluid.
    """
    problem = solution.problem
    found = solution.derived(wall.points, viscous_force)
    gradient = np.stack([found[f"f_{axis}"] for axis in problem.space])
    rises = (_midway(gradient) * np.diff(wall.points.T)).sum(0)
    regular = _midway(regularity(problem, wall.points)) == 1
    pressure = np.r_[0, np.where(regular, rises, np.diff(modified)).cumsum()]
    if wall.closed:
        pressure -= pressure[-1] * wall.arc / wall.arc[-1]
    return np.asarray(pressure - pressure.mean())


def viscous_force(flow: Flow) -> dict[str, Array]:
    return flow.named("f", flow.viscosity * flow.velocity.laplacian)


def _midway(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return np.asarray(np.delete(values, -1, axis) + np.diff(values, axis=axis) / 2)
