"""Friction and pressure on the walls of a volume, and the forces."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from flowmend.backend.analysis.surface import (
    Surface,
    gives_friction,
    surface_of,
    true_pressure,
    viscous_force,
)
from flowmend.backend.analysis.wall_layer import Layer, law_error, near_wall, probed_height
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.shell import Shell, unit
from flowmend.backend.physics import wall_law
from flowmend.backend.problem.survey import regularity
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, columns, stress_names, vectors, velocities

COARSER = 4  # than along a line, where errors are sampled


@dataclass(frozen=True)
class Skin:
    """Stresses are over density, by time and point; NaN if unknown."""

    domain: Region
    wall: Shell
    friction: np.ndarray  # the fluid's pull, as a vector
    pressure: np.ndarray
    resolved: bool = True
    layer: Layer | None = None  # if the friction comes from the law of the wall

    def loads(self, centre: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """Forces, and the moment about `centre` or the centroid, over density."""
        wall, pressure = self.wall, self.pressure
        if wall.closed:  # or its holes would let the pressure's level push
            pressure = pressure - np.average(pressure, 1, wall.shares, keepdims=True)
        friction = self.friction * wall.shares[:, None]
        push = -pressure[..., None] * wall.onto_points(wall.areas)
        arms = wall.points - (wall.centroid if centre is None else centre)
        return {
            "friction_force": friction.sum(1),
            "pressure_force": push.sum(1),
            "force": (friction + push).sum(1),
            "moment": np.cross(arms, friction + push).sum(1),
        }

    def evenly(self, name: str, spacing: float) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spread points, and the pressure there, or the friction's components. Those are
        scaled so that their root mean square is the vector's."""
        rows = self.wall.evenly(int(self.wall.area / (COARSER * spacing) ** 2) + 1)
        scale = 3**0.5 if name == "friction" else 1
        return self.wall.points[rows], scale * getattr(self, name)[:, rows]


def surfaces(solution: Solution, times: np.ndarray | None = None) -> list[Surface | Skin]:
    of_wall = _skin if solution.problem.volume else surface_of
    return [of_wall(solution, wall, times) for wall in solution.problem.domain.walls]


def _skin(solution: Solution, wall: Shell, times: np.ndarray | None) -> Skin:
    problem = solution.problem
    points, shape = wall.points, (-1, len(wall.points))
    if times is not None:
        points = np.c_[np.tile(points, (len(times), 1)), times.repeat(len(points))]
    found, resolution = solution.fields(points), problem.resolution(wall)
    pressure = found.get(problem.model.pressure_name, np.nan * points[:, 0]).reshape(shape)
    vorticity = vectors(found, "vorticity", "xyz").reshape(*shape, 3)
    friction = solution.viscosity * np.cross(vorticity, wall.normals) * (not wall.slip)
    layer = _layer(solution, wall, found) if problem.model.layered and resolution < 1 else None
    if layer:
        friction, pressure = layer.friction[None], pressure - layer.pressure
    resolved = resolution > 0 or bool(layer)
    if not gives_friction(solution, resolved):
        friction = np.nan * friction
    by_flux = partial(_by_vorticity_flux, solution, wall)
    pressure = true_pressure(solution, wall, resolution, pressure, by_flux)
    return Skin(problem.domain, wall, friction, pressure, resolved, layer)


def _layer(solution: Solution, wall: Shell, on_wall: Table) -> Layer:
    """The network slips on the wall, so the law of the wall carries the flow down to it. Its
    `pressure` is the normal stress above the layer, which the wall feels too."""
    problem, normals, height = solution.problem, wall.normals, probed_height(solution.problem, wall)

    def from_height(height: float) -> tuple[np.ndarray, np.ndarray]:
        above = solution.derived(wall.points + height * normals, near_wall)
        u = velocities(above, "xyz") - wall.velocity
        along = unit(u - (u * normals).sum(1, keepdims=True) * normals)
        speed, gradient = ((own * along).sum(1) for own in (u, vectors(above, "f", "xyz")))
        size = wall_law.friction(speed, height, gradient, solution.viscosity)
        return size[:, None] * along, law_error(problem, size, height, gradient)

    friction, error = from_height(height)
    higher = from_height(problem.plan.layers.second_height * height)[0]
    doubt = np.hypot(error, np.linalg.norm(friction - higher, axis=1))
    stress = columns(on_wall, stress_names("xyz")).reshape(-1, 3, 3)
    return Layer(
        friction, -np.einsum("ni,nij,nj->n", normals, stress, normals), doubt, height, None
    )


def _by_vorticity_flux(solution: Solution, wall: Shell, modified: np.ndarray) -> np.ndarray:
    """What to add to the modified pressure, so that ∇p = ν∇²u along a no-slip wall."""
    (start, end), count = wall.edges[0].T, len(wall.points)
    gradient = vectors(solution.derived(wall.points, viscous_force), "f", "xyz")
    rises = ((gradient[start] + gradient[end]) * (wall.points[end] - wall.points[start])).sum(1) / 2
    regular = regularity(solution.problem, wall.points) == 1
    misses = (rises - modified[end] + modified[start]) * (regular[start] & regular[end])
    each = sparse.eye_array(count, format="csr")
    steps = each[end] - each[start]
    return np.asarray(spsolve((steps.T @ steps + 1e-9 * each).tocsc(), steps.T @ misses))
