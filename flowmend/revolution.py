"""An axisymmetric run as the volume and the surfaces that it stands for."""

from dataclasses import dataclass
from itertools import product

import meshio
import numpy as np

from flowmend.converters.meshes import grid_cells, make_mesh, table_of, without_solids
from flowmend.converters.revolving import revolved
from flowmend.errors import InputError
from flowmend.result import Result
from flowmend.settings import Settings

RESOLUTION = 97  # the volume has 48 times the points of its half plane
ON_THE_AXIS = 1e-9  # of the size


@dataclass(frozen=True)
class Revolution:
    run: Result
    degrees: float

    def __post_init__(self) -> None:
        if not self.run.settings.axis:
            raise InputError("Only an axisymmetric flow can be revolved. Give its --axis.")
        if not 0 < self.degrees <= 360:
            raise InputError(f"Revolve by more than 0 and up to 360 degrees, not {self.degrees}.")

    def field(self, time: float | None = None, resolution: int | None = None) -> meshio.Mesh:
        """From the side of the axis that reaches further. Scalars keep their values there."""
        origin, frame = self._frame()
        corners = self._corners() @ frame.T
        low, high = np.maximum(corners.min(0), [-np.inf, 0]), corners.max(0)
        most = Settings(resolution=resolution).resolution or RESOLUTION
        shape = [max(2, round((most - 1) * side / max(high - low)) + 1) for side in high - low]
        grid = np.stack(np.meshgrid(*map(np.linspace, low, high, shape, strict=True)), -1).reshape(
            -1, 2
        )
        # Cells that turn from the axis towards the radius sweep to positive volumes.
        half = self._mesh(origin + grid @ frame, grid_cells(shape))
        return self._swept(without_solids(self.run.on(half, time), cropped=True))

    def walls(self, lines: meshio.Mesh) -> meshio.Mesh:
        """Of walls on both sides of the axis, those on the side of the field."""
        (origin, frame), flat = self._frame(), self.run.plane.flatten(table_of(lines))
        radius = (np.column_stack([flat["x"], flat["y"]]) - origin) @ frame[1]
        edges, least = lines.cells[0].data, ON_THE_AXIS * abs(self._corners()).max()
        near = (radius[edges] > least).any(1)
        kept = edges[near] if near.any() else edges
        used, kept = np.unique(kept, return_inverse=True)
        data = {name: array[used] for name, array in lines.point_data.items()}
        cells = [meshio.CellBlock("line", kept.reshape(-1, 2))]
        return self._swept(meshio.Mesh(lines.points[used], cells, data, info=lines.info))

    def _ends(self) -> np.ndarray:
        return np.reshape(self.run.settings.axis or (), (2, 2))

    def _corners(self) -> np.ndarray:
        bounds = self.run.solution.problem.domain.bounds
        return np.asarray(np.array(list(product(*bounds))) - self._ends()[0])

    def _frame(self) -> tuple[np.ndarray, np.ndarray]:
        """A point on the axis, and as rows its direction and that of the radius."""
        origin, end = self._ends()
        along = (end - origin) / np.linalg.norm(end - origin)
        across = np.array([-along[1], along[0]])
        radii = self._corners() @ across
        return origin, np.array([along, across if radii.max() >= -radii.min() else -across])

    def _mesh(self, points: np.ndarray, cells: list[meshio.CellBlock]) -> meshio.Mesh:
        places = self.run.plane.restore(dict(zip("xy", points.T, strict=True)))
        return make_mesh(places, cells, units={})

    def _swept(self, half: meshio.Mesh) -> meshio.Mesh:
        return revolved(half, self._mesh(self._ends(), []).points, self.degrees)
