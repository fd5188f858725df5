"""XDMF through meshio, as one XML file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import meshio
import numpy as np

from flowmend.converters.labelled import Labelled
from flowmend.errors import InputError


def read(path: Path) -> Iterator[Labelled]:
    def converted(
        points: np.ndarray,
        cells: list[meshio.CellBlock],
        data: dict[str, np.ndarray],
        **info: Any,
    ) -> Labelled:
        cells = [block for block in cells if block.type != "vertex"]
        return Labelled.of_arrays(points, data, cells, format="xdmf", **info)

    if b'"Temporal"' not in path.read_bytes():
        mesh = meshio.xdmf.read(path)
        yield converted(mesh.points, mesh.cells, mesh.point_data)
        return
    with meshio.xdmf.TimeSeriesReader(path) as series:
        points, cells = series.read_points_cells()
        for step in range(series.num_steps):
            time, data, _ = series.read_data(step)
            yield converted(points, cells, data, time=time)


def write(path: Path, frames: list[meshio.Mesh]) -> None:
    first = frames[0]
    for frame in frames:  # meshio has no name for bytes
        frame.point_data |= {
            k: a.astype(np.int32) for k, a in frame.point_data.items() if a.dtype == np.uint8
        }
    cells = first.cells or [meshio.CellBlock("vertex", np.arange(len(first.points))[:, None])]
    if len(frames) == 1:
        meshio.xdmf.write(
            path, meshio.Mesh(first.points, cells, first.point_data), data_format="XML"
        )
        return
    if not all(np.array_equal(frame.points, first.points) for frame in frames):
        raise InputError("An XDMF series needs the same points at every time. Write .pvd.")
    with meshio.xdmf.TimeSeriesWriter(path, data_format="XML") as series:
        series.write_points_cells(first.points, cells)
        for frame in frames:
            series.write_data(frame.info["time"], point_data=frame.point_data)
