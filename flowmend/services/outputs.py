"""A run's results as the files and tables of the filter's output ports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import meshio
import numpy as np

from flowmend import grids
from flowmend.backend.problem.problem import Problem
from flowmend.converters import vtk_files, writers
from flowmend.converters.meshes import Table, make_mesh, without_solids
from flowmend.converters.names import VELOCITIES
from flowmend.headlines import headlines
from flowmend.plane import Plane
from flowmend.revolution import Revolution
from flowmend.run import Run
from flowmend.settings import Settings

MOST_PROBES_SHOWN = 200_000
MOST_HISTORY_ROWS = 1000


def write_preview(folder: Path, problem: Problem, plane: Plane, time: float | None) -> None:
    _write_probes(folder, problem.probes, plane)
    if walls := problem.domain.walls:
        times = np.array([_within(time, problem.time_span)]) if wall_times(problem) else None
        points = [own.over(times)[0] if own.motion else own.points for own in walls]
        table = dict(zip(problem.space, np.concatenate(points).T, strict=True))
        writers.write(folder / "Walls.vtu", [grids.as_walls(table, walls, plane)])


def wall_times(problem: Problem) -> list[float]:
    """Those at which moving walls are given, and which the data span."""
    given = [wall.motion.times for wall in problem.domain.walls if wall.motion]
    return sorted({_within(time, problem.time_span) for times in given for time in times})


def _within(time: float | None, span: Sequence[float]) -> float:
    return float(np.clip(time or 0, span[0], span[-1]))


def write_results(folder: Path, run: Run, view: dict[str, Any], live: bool) -> dict[str, Any]:
    """`view` has the time, the output mesh's file, and how the grid is made. Returns the tables."""
    time = None if run.times is None else _within(view["time"], run.times.tolist())
    resolution = Settings(resolution=view["resolution"]).resolution or run.settings.resolution
    revolution = Revolution(run, view["revolve"]) if view["revolve"] and not live else None
    if live:
        coarse = grids.default_resolution(run.solution.problem, series=True)
        field = run.on(run.grid_points(coarse), time, whole=False)
    elif revolution:
        field = revolution.field(time, resolution)
    else:
        field = run.on(view["mesh"] or run.grid_points(resolution, time), time)
    write_field(folder / "Field.vtu", field)
    if run.plane.volume:
        write_field(folder / "Section.vtu", run.section(time, 65 if live else 129))
    rows = slice(None, None, len(run.history.get("step", ())) // MOST_HISTORY_ROWS + 1)
    tables: dict[str, Any] = {
        "History": {name: column[rows].tolist() for name, column in run.history.items()}
    }
    if live:
        write_preview(folder, run.solution.problem, run.plane, time)
        return tables
    _write_probes(folder, run.probes, run.plane)
    if run.solution.problem.domain.walls:
        outlines = run.walls(time)
        outlines.info.pop("time", None)  # it would reach the filters downstream
        writers.write(
            folder / "Walls.vtu", [revolution.walls(outlines) if revolution else outlines]
        )
    writers.write(folder / "Suggestions.vtu", [make_mesh(run.suggestions)])
    lines = headlines(run.summary)
    return tables | {
        "Summary": {"quantity": list(lines), "value": list(lines.values())},
        "Forces": {name: column.tolist() for name, column in run.forces.items()},
    }


def write_field(path: Path, field: meshio.Mesh, cropped: bool = False) -> None:
    shown = without_solids(field, cropped)
    shown.info = {"axes": "xyz"}  # a time in the file would reach the filters downstream
    vtk_files.write_unstructured(path, shown, raw=True)


def _write_probes(folder: Path, probes: Table, plane: Plane) -> None:
    rows = slice(None, None, len(probes["x"]) // MOST_PROBES_SHOWN + 1)
    shown = {name: column[rows] for name, column in probes.items()}
    if misfits := [shown[key] for name in VELOCITIES if (key := f"{name}_misfit") in shown]:
        shown["misfit"] = np.linalg.norm(np.nan_to_num(misfits), axis=0)
    writers.write(folder / "Probes.vtu", [make_mesh(plane.restore(shown))])
