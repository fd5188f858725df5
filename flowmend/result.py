"""A solution in the user's own plane and units: its fields, walls and forces."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import meshio
import numpy as np

from flowmend import grids
from flowmend.backend.analysis.fields import Fields
from flowmend.backend.analysis.misfits import misfits
from flowmend.backend.analysis.suggestion import suggest
from flowmend.backend.problem.symmetry import swirl_converted
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import coordinates
from flowmend.converters.meshes import Table, make_mesh, table_of
from flowmend.converters.names import KINDS, SYNONYMS
from flowmend.converters.series import Paths
from flowmend.errors import InputError
from flowmend.files import Source, mesh_of
from flowmend.geometry import require_same_units
from flowmend.loads import Loads
from flowmend.plane import Plane
from flowmend.references import References
from flowmend.settings import Settings, split_options

FRAMES_PER_TIME_SCALE = 4
MOST_DEFAULT_FRAMES = 1000
PERIOD_FRAMES = 24


@dataclass(frozen=True)
class Result:
    solution: Solution
    plane: Plane

    def evaluate(
        self,
        at: Source | np.ndarray,
        time: float | None = None,
        mesh: Paths | None = None,
        **options: Any,
    ) -> Table:
        """Positions and fields at rows of x, y and perhaps z and t, or at a dict, mesh or file.

        The options are those of `Reading`, such as the `length_unit` of the positions.
        """
        return table_of(self.on(self.target(at, mesh, **options), time))

    def on(
        self,
        at: Source | np.ndarray,
        time: float | None = None,
        mesh: Paths | None = None,
        whole: bool = True,
    ) -> meshio.Mesh:
        """As `evaluate`, but as a mesh with the cells of `at`."""
        target = self.target(at, mesh)
        places = {name: c for name, c in table_of(target).items() if name in ("x", "y", "z", "t")}
        flat = dict(self.plane.flatten(places))
        if target.info.get("format") == "csv":  # a table keeps its other columns, such as numbers
            known = {*KINDS, *SYNONYMS.values()}
            places |= {k: c for k, c in table_of(target).items() if k not in known}
        if self.unsteady and time is None and "t" not in flat:
            if "time" not in target.info:
                span = "{:.6g} to {:.6g}".format(*self.solution.problem.time_span)
                raise InputError(f"The flow is unsteady. Give a time from {span}.")
            time = target.info["time"]
        if time is not None and (self.unsteady or self.period):
            flat["t"] = np.full(len(flat["x"]), time)
            places.pop("t", None)
        fields = self.plane.restore({"x": flat["x"]} | self._fields(flat, whole))
        fields = {name: c for name, c in fields.items() if name not in ("x", "y", "z")}
        info = {key: target.info.get(key) for key in ("grid_shape", "regular")} | {"blanked": True}
        info["units"] = {"x": "m", "u": "m/s"} if self.plane.si else {}
        return make_mesh(
            places | fields, target.cells, **info, **({} if time is None else {"time": time})
        )

    def target(
        self, at: Source | np.ndarray, mesh: Paths | None = None, **options: Any
    ) -> meshio.Mesh:
        reading = split_options(options)[1]
        if isinstance(at, np.ndarray) or (isinstance(at, list | tuple) and np.ndim(at) == 2):
            points, axes = np.atleast_2d(at), self.solution.problem.axes + "t" * bool(self.period)
            if points.shape[1] not in (len(self.plane.space), len(axes)):
                raise InputError(
                    f"The points have shape {points.shape}. Give rows of {', '.join(axes)}."
                )
            return mesh_of(dict(zip(axes, points.T, strict=False)), None, reading)
        if isinstance(at, meshio.Mesh) and "axes" in (at.info or ()) and not options:
            return at
        found = mesh_of(at, mesh, reading, as_listed=True)
        require_same_units(found, self.plane, self.solution.problem.domain.bounds)
        return found

    def grid(self, time: float | None = None, resolution: int | None = None) -> meshio.Mesh:
        """The fields on a regular grid over the bounds. Solids are NaN."""
        return self.on(self.grid_points(resolution, time), time)

    def grid_points(self, resolution: int | None = None, time: float | None = None) -> meshio.Mesh:
        problem, resolution = self.solution.problem, resolution or self.settings.resolution
        resolution = resolution or grids.default_resolution(problem, time is not None)
        return grids.grid(problem.domain.bounds, resolution, self.plane)

    def section(
        self, time: float | None = None, resolution: int = 129, normal: str | None = None
    ) -> meshio.Mesh:
        """The fields in a plane through the middle of a volume, with the normal x, y or z."""
        return self.on(grids.section(self.solution.problem, resolution, normal), time)

    def series(
        self, at: Source | np.ndarray | None = None, mesh: Paths | None = None
    ) -> Iterator[meshio.Mesh]:
        """The grid, or `at`, at each output time; once for a mean flow or for timed points."""
        target = None if at is None else self.target(at, mesh)
        timed = target is not None and (
            "t" in target.point_data or (self.unsteady and "time" in target.info)
        )
        for time in [None] if self.times is None or timed else self.times.tolist():
            yield self.grid(time) if target is None else self.on(target, time)

    @property
    def settings(self) -> Settings:
        return self.solution.problem.settings

    @property
    def unsteady(self) -> bool:
        return self.solution.problem.model.unsteady

    @property
    def period(self) -> float | None:
        """Of the shedding that the harmonic model found."""
        return 2 * np.pi / self.solution.frequency if self.solution.frequency else None

    @cached_property
    def times(self) -> np.ndarray | None:
        """The output times of an unsteady flow, or of one period."""
        if self.period:
            return np.linspace(
                0, self.period, self.settings.frames or PERIOD_FRAMES, endpoint=False
            )
        if not self.unsteady:
            return None
        problem = self.solution.problem
        first, last = problem.time_span
        needed = int(FRAMES_PER_TIME_SCALE * (last - first) / problem.scales.time) + 1
        return np.linspace(
            first, last, self.settings.frames or np.clip(needed, 11, MOST_DEFAULT_FRAMES)
        )

    @property
    def history(self) -> Table:
        return self.solution.history

    @cached_property
    def probes(self) -> Table:
        """The probes that were used, the reconstruction minus each, and which are wild."""
        problem = self.solution.problem
        table = problem.probes | misfits(self.solution)
        return swirl_converted(table, coordinates(table, problem.space), problem.domain.axis)

    def suggest(self, count: int | None = None) -> Table:
        """The best places for further probes, in falling order of use."""
        settings = self.settings if count is None else Settings(suggestions=count)
        return self.plane.restore(suggest(self.solution, settings.suggestions))

    @cached_property
    def suggestions(self) -> Table:
        return self.suggest()

    @cached_property
    def replicas(self) -> list[Result]:
        """The runs whose spread gives the error bars; none without them."""
        each = self.solution.replicas if self.settings.uncertainty else []
        return [Result(own, self.plane) for own in each]

    @cached_property
    def loads(self) -> Loads:
        return Loads(self._known, self._references, self.times)

    @cached_property
    def wall(self) -> Table:
        """Friction and pressure along every wall, at every output time if the flow is unsteady."""
        return self.loads.wall_table(self.times if self.unsteady else None)

    def walls(self, time: float | None = None) -> meshio.Mesh:
        """The same as lines or, in a volume, as triangles. An unsteady flow needs a time."""
        walls = [surface.wall for surface in self.loads.surfaces]
        if not walls:
            raise InputError("This run has no walls.")
        if time is None and self.unsteady:
            raise InputError("The flow is unsteady. Give a time.")
        timed = time is not None and self.times is not None
        table = self.loads.wall_table(np.array([time])) if timed else self.wall
        found = grids.as_walls({k: c for k, c in table.items() if k != "t"}, walls, self.plane)
        found.info |= {"time": time} if timed else {}
        return found

    @cached_property
    def forces(self) -> Table:
        """The loads on each closed body at each output time."""
        return self.loads.over_time()

    @cached_property
    def _references(self) -> References:
        return References.of(self.solution)

    @cached_property
    def _known(self) -> Fields:
        return Fields(self.solution)

    def _fields(self, places: Table, whole: bool) -> Table:
        axes = self.solution.problem.axes + "t" * (bool(self.period) and "t" in places)
        fields = self._known(coordinates(places, axes), whole)
        return fields | self._references.of_stresses(fields)
