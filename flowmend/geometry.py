"""The walls and taps that go with the data, in the data's units and plane."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import meshio
import numpy as np

from flowmend.converters import walls
from flowmend.converters.formats import blaming
from flowmend.converters.meshes import table_of
from flowmend.converters.series import Paths
from flowmend.errors import InputError
from flowmend.files import Source, files_of, mesh_of
from flowmend.plane import Plane
from flowmend.settings import Reading, Settings

Walls: TypeAlias = Source | np.ndarray | Sequence[np.ndarray]


@dataclass(frozen=True)
class Geometry:
    field: meshio.Mesh
    plane: Plane
    settings: Settings
    reading: Reading

    def read(self, source: Source, what: str, mesh: Paths | None = None) -> meshio.Mesh:
        reading = Reading(length_unit=self.settings.wall_unit, flip_y=self.reading.flip_y)
        found = mesh_of(source, mesh, reading, as_listed=True)
        unit, data = found.info["units"].get("x"), self.field.info
        if unit == "px" and self.reading.pixel_scale:
            return mesh_of(found, None, Reading(pixel_scale=self.reading.pixel_scale))
        if unit not in (None, "m") or (unit is None and data["to_metres"] != 1):
            raise InputError(
                f"The data's positions were converted to metres, but the {what} state no unit "
                "that can be. Give theirs (--wall-unit)."
            )
        if found.info["to_metres"] != 1 and "x" not in data["units"]:
            raise InputError(
                f"The {what} were converted to metres, but the data state no units. "
                "Give theirs (--length-unit and --velocity-unit)."
            )
        return found

    def outlines(self, wall: Walls | None, mesh: Paths | None) -> list[np.ndarray]:
        """Those given, and those that the data bring along, unless they lie beyond the bounds."""
        implied = []
        if self.settings.holes_are_walls:
            implied = walls.holes(self.plane.flatten(table_of(self.field)), self.field.cells)
        elif wall is None:
            implied = self._lines(self._session_walls())
        given = [self.read(source, "walls", mesh) for source in _sources(wall)]
        return [*filter(self._reaches_bounds, implied), *self._lines(given)]

    def _lines(self, meshes: list[meshio.Mesh]) -> list[np.ndarray]:
        found = (walls.outlines(self.plane.flatten(table_of(own)), own.cells) for own in meshes)
        return [line for lines in found for line in lines]

    def _reaches_bounds(self, line: np.ndarray) -> bool:
        bounds = np.array(self.settings.bounds or (-np.inf, np.inf) * 2)
        return bool((line.max(0) >= bounds[::2]).all() and (line.min(0) <= bounds[1::2]).all())

    def _session_walls(self) -> list[meshio.Mesh]:
        if "source" not in self.field.info:
            return []
        from flowmend.converters import nektar

        path, meshes = self.field.info["source"]
        with blaming(path):
            found = nektar.walls(path, meshes)
        reading = replace(self.reading, average=False, velocity=None)
        return [mesh_of(own, None, reading) for own in found]


def _sources(wall: Any) -> list[Source]:
    if wall is None:
        return []
    listed = isinstance(wall, list | tuple)
    if isinstance(wall, np.ndarray) or (listed and wall and np.ndim(wall[0]) == 1):
        wall, listed = [wall], True
    if listed and all(np.ndim(line) == 2 for line in wall):
        return [dict(zip("xy", np.transpose(line), strict=False)) for line in wall]
    return [*files_of(wall)] or [wall]
