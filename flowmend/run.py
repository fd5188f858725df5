"""A finished reconstruction: its result, its summary and its folder."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import Any

import meshio
import numpy as np
from numpy.typing import ArrayLike

from flowmend import display, exports, storage
from flowmend.backend.solution import archive
from flowmend.backend.training.workers import Workers
from flowmend.converters import tables, writers
from flowmend.plane import Plane
from flowmend.result import Result
from flowmend.revolution import Revolution
from flowmend.summary import summarise

FRAMES_AT_ONCE = 4  # from each worker


@dataclass(frozen=True)
class Run(Result):
    sources: tuple[Path, ...] = ()  # the files that it was made from, which no output may replace

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summarise(self)

    def revolved(
        self, degrees: float = 360, time: float | None = None, resolution: int | None = None
    ) -> meshio.Mesh:
        """The fluid of an axisymmetric flow as a volume, with its vectors turned."""
        return Revolution(self, degrees).field(time, resolution or self.settings.resolution)

    def to_xarray(self, time: ArrayLike | None = None, resolution: int | None = None) -> Any:
        """The grid as an `xarray.Dataset`, with NaN in solids.

        Several times make a dimension `t`. An unsteady flow has all its `times` by default.
        """
        return exports.as_xarray(self, time, resolution)

    def to_pyvista(
        self, time: float | None = None, resolution: int | None = None, revolve: float = 0
    ) -> Any:
        """The fluid as a `pyvista.UnstructuredGrid`, perhaps swept `revolve` degrees."""
        return exports.as_pyvista(
            self.revolved(revolve, time, resolution) if revolve else self.grid(time, resolution)
        )

    def plot(
        self, field: str = "speed", time: float | None = None, ax: Any = None, **colours: Any
    ) -> Any:
        """Draw a field with the walls and probes, and return Matplotlib's axes.

        What is extrapolated is hatched. `colours`, such as `cmap` and `vmax`, go to `imshow`.
        """
        return display.plot(self, field, time, ax, colours)

    def __repr__(self) -> str:
        return display.as_line(self)

    def _repr_html_(self) -> str:
        return display.as_html(self.summary)

    def save(
        self, folder: str | PathLike[str], results: bool = True, workers: Workers | None = None
    ) -> None:
        """Without `results`, only what `load` needs. `workers` share the frames of a series."""
        description, arrays = archive.pack(self.solution)
        description |= {"plane": asdict(self.plane)}
        with storage.new_run(Path(folder), description, arrays, self.sources, results) as new:
            if results:
                self._write_results(new, self._series_on(workers) if workers else self.series())

    def _series_on(self, workers: Workers) -> Iterator[meshio.Mesh]:
        times, count = [] if self.times is None else self.times.tolist(), workers.count()
        call = workers.host(partial(_unpacked, archive.pack(self.solution)), [self.plane] * count)
        for some in batched(times, count * FRAMES_AT_ONCE, strict=False):
            shares = (own.tolist() for own in np.array_split(some, count))
            for frames in call([partial(_grids, times=own) for own in shares]):
                yield from frames

    def _write_results(self, folder: Path, series: Iterator[meshio.Mesh]) -> None:
        from flowmend.picture import draw_summary

        if not self.unsteady:
            writers.write(folder / "fields.vti", [self.grid()])
        if self.times is not None:
            writers.write(folder / "fields.pvd", series)
        if self.plane.volume and self.loads.surfaces and self.times is None:
            writers.write(folder / "walls.vtu", [self.walls()])
        elif self.plane.volume and self.loads.surfaces and self.times is not None:
            writers.write(folder / "walls.pvd", map(self.walls, self.times.tolist()))
        named = {
            "wall": {} if self.plane.volume and self.unsteady else self.wall,
            "forces": self.forces,
            "history": self.history,
            "probes": self.probes,
        }
        for name, table in named.items():
            if table:
                tables.write(folder / f"{name}.csv", table)
        (folder / "summary.json").write_text(json.dumps(self.summary, indent=1))
        draw_summary(self, self.summary, folder / "summary.png")


def _unpacked(packed: Any, plane: Plane) -> Result:
    return Result(archive.unpack(*packed), plane)


def _grids(result: Result, times: list[float]) -> list[meshio.Mesh]:
    return list(map(result.grid, times))


def load(folder: str | PathLike[str]) -> Run:
    """Open a saved run."""
    description, arrays = storage.open_run(Path(folder))
    with storage.damage_reported(Path(folder)):
        sources = tuple(storage.sources_of(Path(folder)))
        return Run(archive.unpack(description, arrays), Plane(**description["plane"]), sources)
