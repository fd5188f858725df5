"""A run's results as the files and tables of the filter's output ports."""

from pathlib import Path
from typing import Any

import meshio
import numpy as np

from flowmend.backend.geometry.wall import Wall
from flowmend.backend.problem.problem import Problem
from flowmend.converters import writers
from flowmend.converters.meshes import Table, in_fluid, make_mesh
from flowmend.converters.names import VELOCITIES
from flowmend.headlines import headlines
from flowmend.plane import Plane
from flowmend.run import Run

LIVE_RESOLUTION = 129
MOST_PROBES_SHOWN = 200_000
MOST_HISTORY_ROWS = 1000


def write_preview(folder: Path, problem: Problem, plane: Plane) -> None:
    _write_probes(folder, problem.probes, plane)
    if walls := problem.domain.walls:
        points = np.concatenate([wall.points for wall in walls])
        _write_walls(folder, dict(zip("xy", points.T, strict=True)), list(walls), plane)


def write_results(folder: Path, run: Run, view: dict[str, Any], live: bool) -> dict[str, Any]:
    """`view` has the time and the file of the output mesh. Returns the tables."""
    time = None if run.times is None else float(np.clip(view["time"] or 0, *run.times[[0, -1]]))
    if live:
        field = run.on(run.grid_points(LIVE_RESOLUTION), time, whole=False)
    else:
        field = run.on(view["mesh"] or run.grid_points(time=time), time)
    write_field(folder / "Field.vtu", field)
    rows = slice(None, None, len(run.history.get("step", ())) // MOST_HISTORY_ROWS + 1)
    tables: dict[str, Any] = {
        "History": {name: column[rows].tolist() for name, column in run.history.items()}
    }
    if live:
        write_preview(folder, run.solution.problem, run.plane)
        return tables
    _write_probes(folder, run.probes, run.plane)
    times = None if time is None else np.array([time])
    if walls := [surface.wall for surface in run.loads.surfaces]:
        _write_walls(folder, run.loads.wall_table(times), walls, run.plane)
    writers.write(folder / "Suggestions.vtu", [make_mesh(run.suggestions)])
    lines = headlines(run.summary)
    return tables | {"Summary": {"quantity": list(lines), "value": list(lines.values())}}


def write_field(path: Path, field: meshio.Mesh, cropped: bool = False) -> None:
    """Solids are left without cells and, if `cropped`, without points."""
    fluid = in_fluid(field)
    cells = [
        meshio.CellBlock(block.type, block.data[fluid[block.data].all(1)]) for block in field.cells
    ]
    kept = fluid if cropped else np.ones_like(fluid)
    cells = [meshio.CellBlock(block.type, (kept.cumsum() - 1)[block.data]) for block in cells]
    data = {name: array[kept] for name, array in field.point_data.items()}
    writers.write(path, [meshio.Mesh(field.points[kept], cells, data, info={"axes": "xyz"})])


def _write_probes(folder: Path, probes: Table, plane: Plane) -> None:
    rows = slice(None, None, len(probes["x"]) // MOST_PROBES_SHOWN + 1)
    shown = {name: column[rows] for name, column in probes.items()}
    if misfits := [shown[key] for name in VELOCITIES if (key := f"{name}_misfit") in shown]:
        shown["misfit"] = np.linalg.norm(np.nan_to_num(misfits), axis=0)
    writers.write(folder / "Probes.vtu", [make_mesh(plane.restore(shown))])


def _write_walls(folder: Path, table: Table, walls: list[Wall], plane: Plane) -> None:
    ends = np.cumsum([len(wall.points) for wall in walls])
    starts = np.delete(np.arange(ends[-1]), ends - 1)
    lines = [meshio.CellBlock("line", np.column_stack([starts, starts + 1]))]
    writers.write(folder / "Walls.vtu", [make_mesh(plane.restore(table), lines)])
