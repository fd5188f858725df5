"""The walls and taps that go with the data, in the data's units and plane."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple

import meshio
import numpy as np

from flowmend.backend.geometry.boxes import describe, extent, meeting, size
from flowmend.backend.geometry.cutting import forward_speed
from flowmend.converters import motion, walls
from flowmend.converters.formats import blaming
from flowmend.converters.labelled import Labelled, notice
from flowmend.converters.meshes import table_of
from flowmend.converters.series import Paths, join
from flowmend.converters.slabs import flattened
from flowmend.errors import InputError
from flowmend.files import Source, files_of, frames_of, mesh_of
from flowmend.plane import Plane
from flowmend.settings import Reading, Settings

type Walls = Source | np.ndarray | Sequence[np.ndarray]


class Outline(NamedTuple):
    points: np.ndarray  # rows of x and y, and t if it moves; in a volume, triangles
    given: bool = False  # by the user, not by the data
    condition: str = "0"  # as the data state it
    shown: bool = False  # a mesh's own flow shows that it slides or slips


@dataclass(frozen=True)
class Geometry:
    field: meshio.Mesh
    plane: Plane
    settings: Settings
    reading: Reading

    def read(self, source: Source, what: str, mesh: Paths | None = None) -> meshio.Mesh:
        if isinstance(source, np.ndarray) and source.shape[1:] == (len(self.plane.space) + 1,):
            source = dict(zip(self.plane.space + "p", source.T, strict=True))
        return join(self._frames(source, what, mesh))

    def _frames(self, source: Source, what: str, mesh: Paths | None) -> list[meshio.Mesh]:
        reading = Reading(length_unit=self.settings.wall_unit, flip_y=self.reading.flip_y)
        try:
            frames = frames_of(source, mesh, reading, as_listed=True)
            found = list(map(self._flat, frames))
        except InputError as error:
            message = str(error).replace("--length-unit", "--wall-unit")
            renaming = f" Those options are for the data: in the {what}, rename the columns."
            raise InputError(message + renaming * ("--columns" in message)) from error
        self._require_same_clock(found[0], what)
        return [self._in_the_data_units(frame, what) for frame in found]

    def _flat(self, mesh: meshio.Mesh) -> meshio.Mesh:
        return mesh if self.plane.volume else flattened(mesh, self.plane.axes[2])

    def _require_same_clock(self, found: meshio.Mesh, what: str) -> None:
        own, data = (mesh.info.get("to_seconds") for mesh in (found, self.field))
        if len(np.unique(found.point_data.get("t", ()))) < 2:
            return
        if own is None and data not in (None, 1):
            raise InputError(
                f"The data's times were converted to seconds, but those of the {what} state no "
                "unit. Label their column with it, as in t [ms]."
            )
        if own not in (None, 1) and data is None and not self.plane.si:
            raise InputError(
                f"The times of the {what} were converted to seconds, but the data state no "
                "units. State a unit for the times of both, or of neither."
            )

    def _in_the_data_units(self, found: meshio.Mesh, what: str) -> meshio.Mesh:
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

    def outlines(self, wall: Walls | None, mesh: Paths | None) -> list[Outline]:
        """Those that the data bring along, unless they lie beyond the bounds, and those given."""
        found = []
        if self.settings.holes_are_walls and self.plane.volume:
            found = self._of_meshes([self.field])
        elif self.settings.holes_are_walls:
            holes = walls.holes(self.plane.flatten(table_of(self.field)), self.field.cells)
            found = list(map(Outline, holes))
        elif wall is None:
            found = [*self._of_meshes(self._session_walls()), *self._patches()]
        read = [(own, self._frames(own, "walls", mesh)) for own in _sources(wall)]
        given = self._of_meshes(motion.walls_over_time(read, self.field, self.reading))
        found += [own._replace(given=not own.shown) for own in given]
        kept = [own for own in found if own.given or self._reaches_bounds(own)]
        if len(kept) < len(found):
            notice(
                f"Left out {len(found) - len(kept)} of the {len(found)} walls, which the data "
                "bring along but which lie beyond the bounds."
            )
        return sorted(kept, key=lambda own: own.shown)

    def _of_meshes(self, meshes: list[meshio.Mesh]) -> list[Outline]:
        if not self.plane.volume:
            flat = (walls.outlines(self.plane.flatten(table_of(own)), own.cells) for own in meshes)
            return [Outline(line) for lines in flat for line in lines]
        from flowmend.converters.surfaces import STILL, triangles

        if any(len(np.unique(own.point_data.get("t", ()))) > 1 for own in meshes):
            raise InputError(
                "The walls change with time, but in a volume they must keep their place. Give "
                "one surface, and the data in the body's own frame."
            )
        return [
            Outline(corners, condition=_condition(corners, velocity), shown=velocity != STILL)
            for own in meshes
            for velocity, corners in triangles(own).items()
        ]

    def _reaches_bounds(self, outline: Outline) -> bool:
        """By each triangle or step, since a tunnel's walls surround bounds that they never meet."""
        space = len(self.plane.space)
        if len(self.settings.bounds or ()) != 2 * space:
            return True
        places, bounds = outline.points[..., :space], np.reshape(self.settings.bounds, (-1, 2))
        parts = places if self.plane.volume else np.stack([places[:-1], places[1:]], 1)
        return bool(meeting(bounds, parts).any())

    def _standard(self, found: Labelled) -> meshio.Mesh:
        reading = replace(self.reading, average=False, velocity=None, columns=None)
        return self._flat(mesh_of(found.mesh(reading), None, reading))

    def _session_walls(self) -> list[meshio.Mesh]:
        if "source" not in self.field.info:
            return []
        from flowmend.converters import nektar

        path, meshes = self.field.info["source"]
        with blaming(path):
            return list(map(self._standard, nektar.walls(path, meshes, self.plane.volume)))

    def _patches(self) -> list[Outline]:
        if "case" not in self.field.info:
            return []
        from flowmend.converters import openfoam

        with blaming(self.field.info["case"]):
            patches = openfoam.walls(self.field.info["case"])
        signs = [1, -1 if self.reading.flip_y else 1, 1]
        in_space = ["xyz".index(axis) for axis in self.plane.axes[: len(self.plane.space)]]
        found = []
        for velocity, faces in patches.items():
            own = None if velocity is None else np.multiply(velocity, signs)[in_space]
            for part in self._of_meshes([self._standard(faces)]):
                found.append(part._replace(condition=_condition(part.points, own)))
        return found


def _condition(line: np.ndarray, velocity: np.ndarray | tuple[float, ...] | None) -> str:
    if velocity is None:
        return "slip"
    if len(velocity) == 2:
        return f"{forward_speed(line, np.asarray(velocity)):.9g}"
    return "velocity=" + ",".join(f"{own:.9g}" for own in velocity) if any(velocity) else "0"


def require_same_units(points: meshio.Mesh, plane: Plane, bounds: np.ndarray) -> None:
    """For the points at which a run with these bounds is evaluated or compared."""
    unit, to_metres = points.info["units"].get("x"), points.info["to_metres"]
    if unit not in (None, "m"):
        raise InputError(
            f"The positions are in {unit} units, and Flowmend does not guess. "
            f"Give {'--pixel-scale' if unit == 'px' else '--length-unit'}."
        )
    flat = plane.flatten(table_of(points))
    if plane.volume and not flat.keys() >= {*"xyz"}:
        raise InputError("The run fills a volume. Give x, y and z.")
    if not flat.keys() >= {"x", "y"}:
        raise InputError(f"The run lies in the plane of {' and '.join(plane.axes[:2])}. Give both.")
    places = np.column_stack([flat[axis] for axis in plane.space])
    if not len(places := places[np.isfinite(places).all(1)]):
        return

    def inside(places: np.ndarray) -> int:
        return int(((places >= bounds[:, 0]) & (places <= bounds[:, 1])).all(1).sum())

    found = f"The positions span {describe(extent(places))}, the run {describe(bounds)}"
    vast = size(extent(places)) > 200 * size(bounds)
    if plane.si and unit is None and (vast or not inside(places)):
        raise InputError(f"{found}, in metres. Give their unit (--length-unit).")
    if not plane.si and to_metres != 1 and inside(places / to_metres) >= inside(places):
        raise InputError(
            f"{found}. They were converted to metres, but the run's data stated no units. "
            "Give them in the run's units, and state none."
        )


def _sources(wall: Any) -> list[Source]:
    """In the order given, since the walls' conditions follow it."""
    if wall is None:
        return []
    listed = isinstance(wall, list | tuple)
    if isinstance(wall, np.ndarray) or (listed and wall and np.ndim(wall[0]) == 1):
        wall, listed = [wall], True
    sources: list[Source] = []
    for own in wall if listed else [wall]:
        if isinstance(own, str | PathLike):
            sources += [path for path in files_of(own) if path not in sources]
        else:
            plain = isinstance(own, list | tuple) or (isinstance(own, np.ndarray) and own.ndim > 1)
            sources += [_as_columns(np.asarray(own)) if plain else own]
    return sources


def _as_columns(rows: np.ndarray) -> Source:
    if rows.shape[1:] == (3, 3):
        faces = np.arange(3 * len(rows)).reshape(-1, 3)
        return meshio.Mesh(rows.reshape(-1, 3), [("triangle", faces)])
    if rows.ndim != 2 or rows.shape[1] not in (2, 3):
        raise InputError(
            f"A wall has shape {rows.shape}. Give rows of x and y, or of x, y and t if it moves; "
            "in a volume, the three corners of each triangle."
        )
    return dict(zip("xyt", rows.T, strict=False))
