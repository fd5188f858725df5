"""The meshes on which a run is shown: grids, sections and walls."""

from collections.abc import Sequence
from typing import Any

import meshio
import numpy as np

from flowmend.backend.geometry.shell import stacked
from flowmend.backend.problem.problem import Problem
from flowmend.converters.meshes import Table, grid_cells, make_mesh, polylines
from flowmend.errors import InputError
from flowmend.plane import Plane

SERIES_RESOLUTION, MEAN_RESOLUTION = 129, 257
# Of a volume's grid: in the fluid of each tile, and the most in all
SERIES_POINTS, MEAN_POINTS, MOST_DEFAULT_POINTS = 15_000, 60_000, 1_000_000
MOST_POINTS = 20_000_000


def default_resolution(problem: Problem, series: bool) -> int:
    if not problem.volume:
        return SERIES_RESOLUTION if series else MEAN_RESOLUTION
    sides = np.ptp(problem.domain.bounds, axis=1)
    wanted = (SERIES_POINTS if series else MEAN_POINTS) * problem.tiles
    cell = max(problem.domain.measure / wanted, sides.prod() / MOST_DEFAULT_POINTS)
    return int(sides.max() / cell ** (1 / 3)) + 1


def grid(bounds: np.ndarray, resolution: int, plane: Plane) -> meshio.Mesh:
    """With x running fastest. An axis along which the bounds have no extent gets one point."""
    sides = np.ptp(bounds, axis=1)
    counts = [
        max(1 + bool(side), round((resolution - 1) * side / sides.max()) + 1) for side in sides
    ]
    if np.prod(counts, dtype=float) > MOST_POINTS:
        raise InputError(
            f"A resolution of {resolution} makes a grid of {' by '.join(map(str, counts))} points, "
            f"and the most is {MOST_POINTS:,}. Choose a lower one."
        )
    axes = map(np.linspace, bounds[::-1, 0], bounds[::-1, 1], counts[::-1], strict=True)
    columns = (own.ravel() for own in np.meshgrid(*axes, indexing="ij")[::-1])
    places, shape = dict(zip("xyz", columns, strict=False)), [n for n in counts if n > 1]
    cells = grid_cells(shape)
    return make_mesh(plane.restore(places), cells, grid_shape=shape, regular=True, units={})


def section(problem: Problem, resolution: int, normal: str | None) -> meshio.Mesh:
    """Through the largest body, or amid the probes. Without a `normal`, it shows much fluid."""
    domain = problem.domain
    if not problem.volume or normal not in (None, *"xyz"):
        raise InputError("Only a volume has a section, and its normal is x, y or z.")
    middle = np.median(problem.places.data, axis=0)
    middle = max(domain.bodies, key=domain.wetted).centroid if domain.bodies else middle

    def across(axis: str, resolution: int) -> meshio.Mesh:
        cut = np.array([own == axis for own in "xyz"])[:, None]
        return grid(np.where(cut, middle[:, None], domain.bounds), resolution, Plane())

    def wet_area(axis: str) -> float:
        sides = np.delete(np.ptp(domain.bounds, axis=1), "xyz".index(axis))
        return float(sides.prod() * domain.contains(across(axis, 40).points).mean())

    areas = {axis: wet_area(axis) for axis in "zyx"}
    best = next(axis for axis, area in areas.items() if area >= 0.8 * max(areas.values()))
    return across(normal or best, resolution)


def as_walls(table: Table, walls: Sequence[Any], plane: Plane) -> meshio.Mesh:
    """`table` has a row for each of their points."""
    if not plane.volume:
        return make_mesh(plane.restore(table), polylines([len(wall.points) for wall in walls]))
    faces = stacked([(wall.points, wall.faces) for wall in walls])[1]
    return make_mesh(table, [meshio.CellBlock("triangle", faces)])
